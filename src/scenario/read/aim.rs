//! Which targets an event names, and whether any of them can ever exist.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use super::table::{self, Table};
use super::{Context, policy};
use crate::fleet::{Catalog, DemandKind, Labels, Name, TargetKind};
use crate::profiles::ProfileName;
use crate::profiles::openmcp::create::{self as openmcp, Naming};
use crate::profiles::openmcp::options::Template;
use crate::scenario::document::Node;
use crate::scenario::{
    Action, DemandAction, Diagnostic, PlannedDemand, PlannedEvent, PlannedTarget, Result, TargetAction, TargetChange,
    TargetSelection, nearest,
};
use crate::scheduler::parts::names::{RANDOM_SUFFIX_LENGTH, hashed_suffix, nth_hashed_suffix};

const FURTHER_NAMES: u32 = 16;
pub const KEYS: [&str; 4] = ["cluster", "shard", "cluster_of", "selector"];

/// The names that clusters made on demand can get.
pub struct OnDemand {
    foreseen: BTreeSet<String>,
    /// A random suffix follows each.
    prefixes: BTreeSet<String>,
    /// Each request with its prefix. One that moves while its first cluster still exists gets a further name.
    requests: Vec<(String, Name)>,
}

impl OnDemand {
    pub fn new(demands: &[PlannedDemand], catalog: &Catalog, profile: ProfileName) -> Self {
        let mut names = Self { foreseen: BTreeSet::new(), prefixes: BTreeSet::new(), requests: Vec::new() };
        for PlannedDemand { record, .. } in demands {
            let Some(purpose) = &record.policy.purpose else { continue };
            let (request, prefix) = (&catalog.demands[record.id].name, format!("{}-", purpose.name));
            let naming =
                if profile == ProfileName::OpenMcp { openmcp::naming(purpose) } else { Naming::Prefix(prefix) };
            let name = match naming {
                Naming::Fixed(name) => name.to_string(),
                Naming::Prefix(prefix) => {
                    names.prefixes.insert(prefix.clone());
                    names.requests.push((prefix.clone(), request.clone()));
                    prefix + &hashed_suffix(request)
                }
            };
            // Where two namespaces have clusters of one name, the later goes by `namespace/name`.
            let namespace = purpose.profile_data.get::<Template>().and_then(|template| template.namespace.as_deref());
            if profile == ProfileName::OpenMcp {
                names
                    .foreseen
                    .extend(namespace.or(request.split('/').next()).map(|namespace| format!("{namespace}/{name}")));
            }
            names.foreseen.insert(name);
        }
        names
    }

    pub fn can_match(&self, pattern: &str) -> bool {
        let glob = WildMatch::new(pattern);
        let random = |prefix: &String| {
            pattern.strip_prefix(prefix).is_some_and(|suffix| suffix.chars().count() == RANDOM_SUFFIX_LENGTH)
        };
        let further = |(prefix, request): &(String, Name)| {
            pattern
                .strip_prefix(prefix)
                .is_some_and(|suffix| (1..FURTHER_NAMES).any(|attempt| nth_hashed_suffix(request, attempt) == suffix))
        };
        self.prefixes.iter().any(random)
            || self.foreseen.iter().any(|name| glob.matches(name))
            || self.requests.iter().any(further)
    }

    /// Whether a run could end with a cluster of this name. A request that moves gets one that is hard to foresee.
    pub fn can_name(&self, name: &str) -> bool {
        self.foreseen.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    fn improve(&self, error: Diagnostic, pattern: &str) -> Diagnostic {
        match nearest(pattern, self.foreseen.iter().map(String::as_str)).filter(|_| self.can_name(pattern)) {
            Some(name) => error.help(format!("did you mean `{name}`?")),
            None => error,
        }
    }
}

/// `None` if the event names no target.
pub fn read(table: &Table<'_>, context: &Context, on_demand: &OnDemand) -> Result<Option<TargetSelection>> {
    let mut named = KEYS[..3].iter().filter_map(|key| table.entry(key));
    let first = named.next();
    if let Some((first, second)) = first.zip(named.next()) {
        let message = format!("an event takes `{}` or `{}`, not both", first.key, second.key);
        return Err(Diagnostic::at(&second.key_span, message).help("write two events"));
    }
    let selector = table.optional("selector", policy::selector)?;
    let mut targets = TargetSelection { selector: selector.clone().unwrap_or_default(), ..TargetSelection::default() };
    match first.map(|entry| (&*entry.key, &entry.node)) {
        Some((_, node)) if node.items().is_empty() => return Err(node.error("this list names nothing")),
        Some(("shard", node)) => targets.declared = context.targets.resolve(node, TargetKind::Shard)?,
        Some(("cluster_of", node)) => targets.clusters_of = context.demands.resolve(node, DemandKind::Request)?,
        Some((_, node)) => {
            for item in node.items() {
                add_clusters(&table::text(item)?, item, context, on_demand, &mut targets)?;
            }
        }
        None if selector.is_none() => return Ok(None),
        None => add_clusters(&Name::from("*"), table.node, context, on_demand, &mut targets)?,
    }
    Ok(Some(targets))
}

fn add_clusters(
    pattern: &Name,
    node: &Node,
    context: &Context,
    on_demand: &OnDemand,
    to: &mut TargetSelection,
) -> Result<()> {
    let declared = context.targets.matching(pattern, Some(TargetKind::Cluster));
    if on_demand.can_match(pattern) {
        to.patterns.push(WildMatch::new(pattern));
    } else if declared.is_empty() {
        return Err(on_demand.improve(context.targets.unknown(pattern, &node.span, Some(TargetKind::Cluster)), pattern));
    }
    to.declared.extend(declared);
    Ok(())
}

/// A selector is a slip if it matches none of its targets, neither as declared nor as any event could label them.
pub fn require_matchable_selectors(events: &[(&Node, &PlannedEvent)], fleet: &[PlannedTarget]) -> Result<()> {
    let mut relabelled: BTreeSet<(&Name, Option<&str>)> = BTreeSet::new();
    for (_, event) in events {
        if let Action::OnTargets(_, TargetAction::Change(TargetChange::Label { set, remove })) = &event.action {
            relabelled.extend(
                set.iter().map(|(key, value)| (key, Some(&**value))).chain(remove.iter().map(|key| (key, None))),
            );
        }
    }
    let can_match = |targets: &TargetSelection, labels: &Labels| {
        targets.selector.0.iter().all(|requirement| {
            let later = relabelled.iter().filter(|(key, _)| **key == requirement.key).map(|(_, value)| *value);
            later.chain([labels.get(&requirement.key).map(|value| &**value)]).any(|it| requirement.operator.accepts(it))
        })
    };
    for (node, event) in events {
        let (Action::OnTargets(targets, _) | Action::OnDemands(_, DemandAction::Evict(Some(targets)))) = &event.action
        else {
            continue;
        };
        let Some(selector) = node.get("selector") else { continue };
        let hosts = fleet.iter().filter(|it| !targets.clusters_of.is_empty() && !it.record.spec.purposes.is_empty());
        let declared = targets.declared.iter().filter_map(|id| fleet.get(usize::from(*id))).chain(hosts);
        let labels: Vec<&Labels> = declared.map(|target| &target.record.spec.labels).collect();
        let made = !targets.patterns.is_empty() || !targets.clusters_of.is_empty();
        if !(labels.iter().any(|labels| can_match(targets, labels)) || (made && can_match(targets, &Labels::new()))) {
            let pairs: BTreeSet<String> =
                labels.iter().flat_map(|it| it.iter().map(|(k, v)| format!("{k}={v}"))).collect();
            let error = selector.error("this selector can never match any of the event's targets");
            return Err(error.suggest(&selector.scalar().unwrap_or_default(), pairs.iter().map(String::as_str)));
        }
    }
    Ok(())
}
