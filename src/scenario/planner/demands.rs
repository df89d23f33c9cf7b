//! Plans workloads, workspaces, requests and their purposes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::context::{self, Context};
use crate::fleet::{
    Amount, Catalog, Demand, DemandEntry, DemandId, DemandKind, Name, PerTarget, Policy, PolicyEdit, PolicyId, Purpose,
    Replicas, ResourceId, ResourceRequests, Revision, RevisionNumber, SizeId, TargetId, Time,
};
use crate::keys::{Diagnostic, Group, Leaf, Resolver, Result, Span, Written, WrittenWorkload};
use crate::profile::Profile;
use crate::scenario::plan::{PlannedDemand, ReleaseUnderWay};
use crate::scenario::typed::ScenarioKeys;
use crate::scenario::typed::demands::{
    DemandKeys, MAX_DEMANDS, OverrideKeys, RequestKeys, UnderWayKeys, WorkloadKeys, WorkspaceKeys,
};

pub fn plan_purposes(keys: &ScenarioKeys, context: &mut Context) -> Result<()> {
    for keys in &keys.purpose {
        let name = Name::clone(&keys.name);
        if context.purposes.contains_key(&name) {
            return Err(keys.name.error(format!("a purpose is already named `{name}`")).help("rename one of the two"));
        }
        let mut purpose = Purpose { name: name.clone(), tenancy: keys.tenancy, ..Purpose::default() };
        context.profiles.resolve(&keys.profiles.0, Profile::resolve_purpose, &mut context.resolver, &mut purpose)?;
        context.purposes.insert(name, Arc::new(purpose));
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Entry<'a> {
    Workload(&'a WorkloadKeys),
    Workspace(&'a WorkspaceKeys),
    Request(&'a RequestKeys),
}

/// Workloads, then workspaces, then requests.
fn entries(keys: &ScenarioKeys) -> impl Iterator<Item = (DemandKind, &Span, &DemandKeys, Entry<'_>)> {
    let workloads = keys.workload.iter().map(|it| (DemandKind::Workload, it.span(), &it.demand, Entry::Workload(it)));
    let workspaces =
        keys.workspace.iter().map(|it| (DemandKind::Workspace, it.span(), &it.demand, Entry::Workspace(it)));
    workloads
        .chain(workspaces)
        .chain(keys.request.iter().map(|it| (DemandKind::Request, it.span(), &it.demand, Entry::Request(it))))
}

pub fn groups(keys: &ScenarioKeys) -> Result<Vec<Group<DemandKind>>> {
    let declared = entries(keys).map(|(kind, span, it, _)| (kind, span, &it.name, it.count.as_ref()));
    context::groups(declared, MAX_DEMANDS, "workloads, workspaces and requests")
}

/// What all the members of a group have in common.
struct Template<'a> {
    policy: Policy,
    /// Entries whose placement keys are written alike share one policy.
    policy_text: &'a str,
    replicas: Replicas,
    clusters: Option<u32>,
    /// Without its name.
    entry: DemandEntry,
    placed: Option<Placed<'a>>,
}

#[derive(Clone, Copy)]
enum Placed<'a> {
    Counts(&'a Written<Vec<Leaf<Replicas>>>),
    One(&'a Written<Vec<Written<Name>>>),
}

/// In name order. Also returns the first policy id that was not used.
pub fn plan(
    keys: &ScenarioKeys,
    groups: &[Group<DemandKind>],
    context: &mut Context,
    catalog: &mut Catalog,
) -> Result<(Vec<PlannedDemand>, PolicyId)> {
    let mut demands: Vec<PlannedDemand> = Vec::new();
    let mut policies: FxHashMap<(DemandKind, &str), Arc<Policy>> = FxHashMap::default();
    for ((kind, _, keys, entry), Group { members, .. }) in entries(keys).zip(groups) {
        let placed_under = if let Entry::Workload(keys) = entry { keys.placed_under.as_ref() } else { None };
        let release = if let Entry::Workload(keys) = entry { keys.release.as_ref() } else { None };
        let Template { mut policy, policy_text, replicas, clusters, entry, placed } = match entry {
            Entry::Workload(keys) => workload(keys, context)?,
            Entry::Workspace(keys) => workspace(keys),
            Entry::Request(keys) => request(keys, context)?,
        };
        context.profiles.chosen.restate_policy(&mut policy);
        let id = PolicyId::from(policies.len());
        let policy =
            policies.entry((kind, policy_text)).or_insert_with(|| Arc::new(Policy { id, revision: id, ..policy }));
        let clusters = if context.profiles.registration.uses_one_target(kind) { Some(1) } else { clusters };
        let number = if release.is_some() { RevisionNumber::FIRST.next() } else { RevisionNumber::FIRST };
        let revision = Revision { number, size: SizeId::DECLARED };
        let record = Demand { replicas, clusters, policy: Arc::clone(policy), revision, ..Demand::default() };

        let (first, gap) =
            (context.timeline.add_or_zero(keys.at.as_ref())?, keys.every.as_deref().copied().unwrap_or_default());
        let last = first + gap.times(members.len().saturating_sub(1) as i64);
        if let Some(every) = &keys.every {
            context.timeline.add_at(last, every.span())?;
        }
        if let Some(key) = placed_under.filter(|_| last > Time::ZERO) {
            return Err(key
                .error("`placed_under` is about what runs at time 0")
                .help("remove it, or remove `at` and `every`"));
        }
        let placed =
            placed.map(|placed| resolve_placed(placed, &record.policy, last, context)).transpose()?.unwrap_or_default();
        let release = release.map(|keys| under_way(keys, last, &context.resolver)).transpose()?.map(Arc::new);
        for (index, name) in members.iter().enumerate() {
            let (id, arrives): (DemandId, Time) = (context.demands.id(name), first + gap.times(index as i64));
            catalog.demands[id] = DemandEntry { name: name.clone(), kind, ..entry.clone() };
            if let Some(purpose) = &policy.purpose {
                context.on_demand.add(name, context.profiles.chosen.cluster_name(purpose, name));
            }
            demands.push(PlannedDemand {
                record: Demand { id, ..record.clone() },
                arrives,
                placed: placed.clone(),
                placed_under: placed_under.map(|it| **it),
                release: release.clone(),
            });
        }
    }
    demands.sort_by_key(|demand| demand.record.id);
    super::groups::link(&demands, catalog)?;
    Ok((demands, PolicyId::from(policies.len())))
}

fn under_way(keys: &Written<UnderWayKeys>, arrives: Time, resolver: &Resolver) -> Result<ReleaseUnderWay> {
    if arrives > Time::ZERO {
        let error = keys.error("`release` is about what runs at time 0");
        return Err(error.help(r#"for a later one, write an [[event]] with `action = "release"`"#));
    }
    let fails_on = keys.fails_on.as_ref().map(|it| resolver.clusters(it)).transpose()?.map(Into::into);
    Ok(ReleaseUnderWay { outdated: resolver.clusters(&keys.outdated)?, fails_on })
}

/// Resolves the shared keys and the profiles' sub-tables, and lets the profile warn of what it ignores.
pub fn policy_edit(written: &WrittenWorkload<'_>, context: &mut Context) -> Result<PolicyEdit> {
    let mut edit = written.policy.resolve(&mut context.resolver)?;
    context.profiles.resolve(
        &written.policy.profiles.0,
        Profile::resolve_workload,
        &mut context.resolver,
        &mut edit,
    )?;
    context.profiles.chosen.warn_of_workload(written, &mut context.resolver.warnings);
    Ok(edit)
}

/// Of a workload that has no placement key.
pub fn default_policy(context: &Context) -> Policy {
    Policy {
        kind: DemandKind::Workload,
        profile_data: context.profiles.chosen.workload_defaults(),
        ..Policy::default()
    }
}

fn pod_request(amounts: &[Leaf<Amount>], resolver: &mut Resolver) -> Result<ResourceRequests> {
    let mut request = resolver.resources.request(amounts)?;
    request.set(ResourceId::PODS, request.get(ResourceId::PODS).unwrap_or(Amount::ONE));
    Ok(request)
}

/// Of two overrides for one cluster, the later counts.
fn workload_entry(keys: &WorkloadKeys, resolver: &mut Resolver) -> Result<DemandEntry> {
    let mut entry = DemandEntry { request: pod_request(&keys.resources, resolver)?, ..DemandEntry::default() };
    entry.scheduler_request =
        keys.scheduler_resources.as_ref().map(|it| pod_request(it, resolver)).transpose()?.map(Box::new);
    let mut counts: Vec<(TargetId, Replicas)> = Vec::new();
    for OverrideKeys { cluster, replicas, resources } in &keys.overrides {
        let request = resources.as_ref().map(|it| pod_request(it, resolver)).transpose()?.map(Arc::new);
        for id in resolver.clusters(cluster)? {
            counts.extend(replicas.map(|count| (id, count)));
            entry.request_overrides.extend(request.clone().map(|request| (id, request)));
        }
    }
    Ok(DemandEntry { overrides: counts.into_iter().collect(), ..entry })
}

fn workload<'a>(keys: &'a WorkloadKeys, context: &mut Context) -> Result<Template<'a>> {
    let written = WrittenWorkload {
        is_event: false,
        replicas: keys.replicas.written(),
        clusters: keys.clusters.written(),
        policy: &keys.policy,
    };
    let policy = policy_edit(&written, context)?.applied_to(&default_policy(context));
    let entry = workload_entry(keys, &mut context.resolver)?;
    let placed = keys.placed.as_ref().map(Placed::Counts);
    Ok(Template {
        policy,
        policy_text: &keys.policy.text,
        replicas: keys.replicas.low,
        clusters: keys.clusters.low,
        entry,
        placed,
    })
}

fn workspace(keys: &WorkspaceKeys) -> Template<'_> {
    let policy = Policy { kind: DemandKind::Workspace, selector: keys.policy.selector.clone(), ..Policy::default() };
    let (request, placed) =
        (ResourceRequests::from_iter([(ResourceId::WORKSPACES, Amount::ONE)]), keys.placed.as_ref().map(Placed::One));
    Template {
        policy,
        policy_text: &keys.policy.text,
        replicas: 1,
        clusters: None,
        entry: DemandEntry { request, ..DemandEntry::default() },
        placed,
    }
}

fn request<'a>(keys: &'a RequestKeys, context: &Context) -> Result<Template<'a>> {
    let name = &keys.demand.name;
    if name.split_once('/').is_none_or(|(namespace, name)| namespace.is_empty() || name.is_empty()) {
        return Err(name.error("a request's name needs a namespace").help(r#"write it like "team/a""#));
    }
    let (purpose, randomize_name) =
        (Some(Arc::clone(context.purpose(&keys.policy.purpose)?)), keys.policy.randomize_name);
    let policy = Policy { kind: DemandKind::Request, purpose, randomize_name, ..Policy::default() };
    let placed = keys.placed.as_ref().map(Placed::One);
    Ok(Template {
        policy,
        policy_text: &keys.policy.text,
        replicas: 1,
        clusters: None,
        entry: DemandEntry::default(),
        placed,
    })
}

fn resolve_placed(placed: Placed<'_>, policy: &Policy, arrives: Time, context: &Context) -> Result<PerTarget> {
    let kind = policy.kind;
    let span = match placed {
        Placed::Counts(counts) => counts.span(),
        Placed::One(names) => names.span(),
    };
    let error = |message: String| Diagnostic::at(span, message);
    if arrives > Time::ZERO {
        return Err(
            error("`placed` says what already runs at time 0".to_owned()).help("remove it, or remove `at` and `every`")
        );
    }
    let placed: PerTarget = match placed {
        Placed::Counts(counts) => {
            // One of a group is bound where the others are, even with no replicas.
            let is_bound = |(_, count): &(TargetId, Replicas)| *count > 0 || policy.rules.group.is_some();
            context.resolver.by_cluster(counts, |count| *count)?.iter().filter(is_bound).collect()
        }
        Placed::One(names) => match context.resolver.targets.resolve(names, kind.placed_on())?[..] {
            [target] => [(target, 1)].into_iter().collect(),
            _ => return Err(error(format!("a {kind} is placed on exactly one {}", kind.placed_on()))),
        },
    };
    let late = placed.iter().find_map(|(id, _)| context.late_joiners.get(&id));
    match late {
        Some(name) => Err(error(format!("nothing can run on `{name}` at time 0, because it joins later"))),
        None => Ok(placed),
    }
}
