//! `[[workload]]`, `[[workspace]]`, `[[purpose]]` and `[[request]]`.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::directory::{Allowance, Group};
use super::table::{self, Table};
use super::{Context, ignored, policy, profiles};
use crate::fleet::{
    Amount, Catalog, Demand, DemandEntry, DemandId, DemandKind, Name, PerTarget, Policy, PolicyId, Purpose, Request,
    ResourceId, Tenancy, Time,
};
use crate::scenario::document::{Node, Value};
use crate::scenario::{PlannedDemand, Result};

const MOST_DEMANDS: i64 = 1_000_000;
const COMMON_KEYS: [&str; 5] = ["name", "count", "at", "every", "placed"];
const WORKLOAD_KEYS: [&str; 3] = ["replicas", "resources", "clusters"];
const REQUEST_KEYS: [&str; 2] = ["purpose", "randomize_name"];

pub struct Purposes(BTreeMap<Name, Arc<Purpose>>);

impl Purposes {
    pub fn named(&self, node: &Node) -> Result<&Arc<Purpose>> {
        let name = table::text(node)?;
        self.0.get(&name).ok_or_else(|| {
            node.error(format!("no [[purpose]] is named `{name}`")).suggest(&name, self.0.keys().map(|name| &**name))
        })
    }
}

pub fn purposes(root: &Table<'_>, context: &mut Context) -> Result<Purposes> {
    let mut purposes: BTreeMap<Name, Arc<Purpose>> = BTreeMap::new();
    for table in root.list("purpose", "[[purpose]]", &[&["name", "tenancy", "openmcp"]])? {
        let name = table.required("name", |node| match table::name(node)? {
            name if purposes.contains_key(&name) => {
                Err(node.error(format!("a purpose is already named `{name}`")).help("rename one of the two"))
            }
            name => Ok(name),
        })?;
        let tenancy = table.optional("tenancy", tenancy)?.unwrap_or_default();
        purposes.insert(
            name.clone(),
            Arc::new(Purpose { name, tenancy, profile_data: profiles::purpose(&table, context)? }),
        );
    }
    Ok(Purposes(purposes))
}

fn tenancy(node: &Node) -> Result<Tenancy> {
    match &node.value {
        Value::Text(word) if word == "exclusive" => Ok(Tenancy::Exclusive),
        Value::Text(word) if word == "unlimited" => Ok(Tenancy::Unlimited),
        Value::Text(word) => {
            Err(node.error(format!("unknown tenancy `{word}`")).suggest(word, ["exclusive", "unlimited", "a number"]))
        }
        _ => table::whole(node, 1..=MOST_DEMANDS).map(|seats| Tenancy::Limited(seats as u32)),
    }
}

pub fn groups<'a>(root: &Table<'a>) -> Result<Vec<Group<'a, DemandKind>>> {
    let mut allowance = Allowance::new(MOST_DEMANDS, "workloads, workspaces and requests");
    let kinds = [
        (DemandKind::Workload, root.list("workload", "[[workload]]", &[&COMMON_KEYS, &WORKLOAD_KEYS, &policy::KEYS])?),
        (DemandKind::Workspace, root.list("workspace", "[[workspace]]", &[&COMMON_KEYS, &["selector"]])?),
        (DemandKind::Request, root.list("request", "[[request]]", &[&COMMON_KEYS, &REQUEST_KEYS])?),
    ];
    let tables = kinds.into_iter().flat_map(|(kind, tables)| tables.into_iter().map(move |table| (kind, table)));
    tables.map(|(kind, table)| Group::read(table, kind, &mut allowance)).collect()
}

/// Also returns the first policy id that was not used.
pub fn read(
    groups: &[Group<'_, DemandKind>],
    purposes: &Purposes,
    context: &mut Context,
    catalog: &mut Catalog,
) -> Result<(Vec<PlannedDemand>, PolicyId)> {
    let mut demands: Vec<PlannedDemand> = Vec::new();
    let mut policies: FxHashMap<String, Arc<Policy>> = FxHashMap::default();
    for group in groups {
        let Group { table, kind, members, .. } = group;
        let policy = read_policy(group, purposes, context)?;
        let id = PolicyId::from(policies.len());
        let policy =
            policies.entry(policy_text(group)).or_insert_with(|| Arc::new(Policy { id, revision: id, ..policy }));
        let single = context.profile.name.uses_one_target(*kind);
        let record = Demand {
            replicas: table.optional("replicas", policy::replicas)?.unwrap_or(1),
            clusters: table
                .optional("clusters", policy::clusters)?
                .flatten()
                .filter(|_| !single)
                .or(single.then_some(1)),
            policy: Arc::clone(policy),
            ..Demand::default()
        };
        let request = read_request(group, context)?;
        let first = context.timeline.start_of(table)?;
        let gap = table.optional("every", table::duration)?.unwrap_or_default();
        let last = first + gap.times(members.len().saturating_sub(1) as i64);
        table.optional("every", |node| context.timeline.admit(last, node))?;
        let placed = table.optional("placed", |node| placed(node, *kind, last, context))?.unwrap_or_default();
        for (index, name) in members.iter().enumerate() {
            let id: DemandId = context.demands.id(name);
            catalog.demands[id] = DemandEntry { name: name.clone(), kind: *kind, request: request.clone() };
            let arrives = first + gap.times(index as i64);
            demands.push(PlannedDemand { record: Demand { id, ..record.clone() }, arrives, placed: placed.clone() });
        }
    }
    demands.sort_by_key(|demand| demand.record.id);
    Ok((demands, PolicyId::from(policies.len())))
}

/// Entries whose placement keys read the same share one policy.
fn policy_text(group: &Group<'_, DemandKind>) -> String {
    let written = policy::KEYS.iter().chain(&REQUEST_KEYS).filter_map(|key| Some((key, group.table.get(key)?)));
    written.fold(group.kind.to_string(), |text, (key, node)| format!("{text} {key}={node}"))
}

fn read_policy(group: &Group<'_, DemandKind>, purposes: &Purposes, context: &mut Context) -> Result<Policy> {
    let table = &group.table;
    let (edit, mut policy) = (policy::read(table, context)?, Policy { kind: group.kind, ..Policy::default() });
    if group.kind == DemandKind::Workload {
        policy.profile_data = profiles::workload_defaults(context);
        ignored::workload(table, edit.mode, context);
    }
    policy = edit.applied_to(&policy);
    context.profile.build().complete(&mut policy);
    if group.kind == DemandKind::Request {
        table.required("name", |node| match group.name.split_once('/') {
            Some((namespace, name)) if !namespace.is_empty() && !name.is_empty() => Ok(()),
            _ => Err(node.error("a request's name needs a namespace").help(r#"write it like "team/a""#)),
        })?;
        policy.purpose = Some(Arc::clone(table.required("purpose", |node| purposes.named(node))?));
        table.update("randomize_name", &mut policy.randomize_name, table::flag)?;
    }
    Ok(policy)
}

fn read_request(group: &Group<'_, DemandKind>, context: &mut Context) -> Result<Request> {
    let mut request = group.table.optional("resources", |node| context.amounts.request(node))?.unwrap_or_default();
    match group.kind {
        DemandKind::Workload if request.get(ResourceId::PODS).is_none() => request.set(ResourceId::PODS, Amount::ONE),
        DemandKind::Workspace => request.set(ResourceId::WORKSPACES, Amount::ONE),
        DemandKind::Workload | DemandKind::Request => {}
    }
    Ok(request)
}

fn placed(node: &Node, kind: DemandKind, arrives: Time, context: &Context) -> Result<PerTarget> {
    if arrives > Time::ZERO {
        return Err(node
            .error("`placed` says what already runs at time 0")
            .help("remove it, or remove `at` and `every`"));
    }
    let placed: PerTarget = match kind {
        DemandKind::Workload => policy::per_cluster(node, context)?.iter().filter(|(_, count)| *count > 0).collect(),
        _ => match context.targets.resolve(node, kind.placed_on())?[..] {
            [target] => [(target, 1)].into_iter().collect(),
            _ => return Err(node.error(format!("a {kind} is placed on exactly one {}", kind.placed_on()))),
        },
    };
    let late = placed.iter().find_map(|(id, _)| context.late_joiners.get(&id));
    match late {
        Some(name) => Err(node.error(format!("nothing can run on `{name}` at time 0, because it joins later"))),
        None => Ok(placed),
    }
}
