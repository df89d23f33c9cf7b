//! An external scheduler's answer, and the edits that follow from it.

use std::collections::BTreeMap;

use super::WakeOn;
use crate::fleet::{
    Binding, BindingId, BindingMemo, Claim, Claims, Demand, DemandKind, Duration, Name, Note, Notes, Outcome, Problem,
    ProfileData, Records, Replicas, TargetId, TargetSpec, Time,
};
use crate::scheduler::parts::claims;
use crate::scheduler::parts::placement::{self, Placement};

use crate::scheduler::{BindTarget, Conventions, Decision, Edit, Recheck};

const MAX_REPLICAS: Replicas = 1_000_000_000;
const MAX_NAME_LENGTH: usize = 512;
const MAX_ERROR_CHARS: usize = 500;
const ERROR: Problem = Problem { code: "error", text: "an error" };

#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// The whole placement. Absent: it stays as it is.
    pub assign: Option<BTreeMap<Name, Replicas>>,
    /// A cluster to make for a request, if there is none of that name.
    pub create: Option<Name>,
    pub reasons: BTreeMap<Name, String>,
    pub again: Option<Duration>,
    pub wake: Option<Vec<WakeOn>>,
    pub memo: Option<ProfileData>,
    /// Why the cycle failed. It is tried again after a back-off.
    pub error: Option<String>,
    /// The targets whose unscheduled bindings it has made up for. Absent: all, if it assigns all that is wanted.
    pub acknowledge: Option<Vec<Name>>,
    /// Whether a count of 0 keeps a binding.
    pub keeps_empty: bool,
    /// The built-in scheduler's decision that this began as, and what that assigned.
    pub origin: Option<(Decision, BTreeMap<Name, Replicas>)>,
}

/// Takes the request's claim off every cluster that it does not keep, and deletes those that this leaves unused.
pub fn release_claims(view: &Records, demand: &Demand, keeps: impl Fn(TargetId) -> bool) -> Vec<Edit> {
    if demand.policy.purpose.is_some() {
        claims::release(view, demand.id, |claim| claim.demand == demand.id, keeps)
    } else {
        Vec::new()
    }
}

impl Answer {
    /// What the demand has once the decision is stored.
    pub fn of(decision: Decision, view: &Records, demand: &Demand) -> Self {
        let (name, count) = (
            |id: TargetId| view.target_name(id).clone(),
            |replicas: Option<Replicas>| replicas.unwrap_or(demand.replicas),
        );
        let mut assign: BTreeMap<Name, Replicas> =
            view.placement(demand).map(|it| (name(it.target), count(it.replicas))).collect();
        let mut create: Option<Name> = None;
        for edit in &decision.edits {
            match edit {
                Edit::Bind { place: BindTarget::Known(target), replicas, .. } => {
                    assign.insert(name(*target), count(*replicas))
                }
                Edit::Bind { place: BindTarget::New(made), replicas, .. } => {
                    assign.insert(made.clone(), count(*replicas))
                }
                Edit::Resize { binding, replicas } => assign.insert(name(binding.target), count(*replicas)),
                Edit::Renew { binding, .. } => assign.insert(name(binding.target), count(binding.replicas)),
                Edit::Unbind { binding } | Edit::Unschedule { binding } => assign.remove(&name(binding.target)),
                Edit::MakeCluster { name, .. } => create.replace(name.clone()).and(None),
                _ => None,
            };
        }
        assign.retain(|_, replicas| *replicas > 0);
        Self { assign: Some(assign.clone()), create, origin: Some((decision, assign)), ..Self::default() }
    }

    pub fn into_decision(
        mut self,
        view: &Records,
        demand: &Demand,
        now: Time,
        conventions: &Conventions,
        notes: &mut Notes,
    ) -> Result<Decision, String> {
        if let Some(name) = self.acknowledge.iter().flatten().find(|name| view.target_id(name).is_none()) {
            return Err(format!("it acknowledged `{name:.80}`, and there never was a target of that name"));
        }
        for (name, reason) in &self.reasons {
            view.target_id(name).into_iter().for_each(|id| notes.add(id, || Note::Remark(reason.clone())));
        }
        let mut decision = match (self.origin.take(), self.assign.take()) {
            (Some((decision, assigned)), Some(assign)) if assigned == assign => decision,
            (origin, Some(assign)) => {
                let (outcome, edits) = edits(view, demand, conventions, &self, assign, notes)?;
                Decision { outcome, edits, ..origin.map(|(decision, _)| decision).unwrap_or_default() }
            }
            (_, None) => {
                let placed: Replicas = view.placement(demand).map(|it| it.share(demand)).sum();
                let outcome = if placed < demand.wanted() { Outcome::Partial } else { Outcome::Placed };
                Decision::new(outcome, self.acknowledgements(view, demand, false, &[]))
            }
        };
        if let Some(error) = self.error {
            (decision.outcome, decision.again) = (Outcome::Failed(ERROR), Recheck::AfterBackoff);
            notes.error = notes.are_wanted().then(|| format!("{error:.MAX_ERROR_CHARS$}").into());
        }
        decision.again = self.again.map_or(decision.again, |wait| Recheck::At(now + wait.max(Duration::millis(1))));
        decision.memo = self.memo.or(decision.memo);
        Ok(decision)
    }

    fn acknowledgements(&self, view: &Records, demand: &Demand, assigns_all: bool, edits: &[Edit]) -> Vec<Edit> {
        let is_renewed =
            |id: BindingId| edits.iter().any(|edit| matches!(edit, Edit::Renew { binding, .. } if binding.id == id));
        let is_meant = |it: &Binding| {
            self.acknowledge.as_ref().map_or(assigns_all, |names| names.contains(view.target_name(it.target)))
        };
        let tasks =
            view.bindings(demand.id).iter().filter(|it| it.is_unacknowledged() && is_meant(it) && !is_renewed(it.id));
        tasks.map(|&binding| Edit::Acknowledge { binding }).collect()
    }
}

/// The id of a target that an assignment names, if that entry is valid.
pub fn assigned_target(view: &Records, kind: DemandKind, name: &Name, count: Replicas) -> Result<TargetId, String> {
    require_count(name, count)?;
    let kind = kind.placed_on();
    let id = view.target_id(name).filter(|id| view.target(*id).is_none_or(|target| target.kind == kind));
    id.ok_or_else(|| format!("it assigned replicas to `{name:.80}`, and there never was a {kind} of that name"))
}

fn require_count(name: &Name, count: Replicas) -> Result<(), String> {
    match count {
        0..=MAX_REPLICAS => Ok(()),
        _ => Err(format!("it assigned {count} replicas to `{name:.80}`, and a count goes from 0 to {MAX_REPLICAS}")),
    }
}

fn edits(
    view: &Records,
    demand: &Demand,
    conventions: &Conventions,
    answer: &Answer,
    mut assign: BTreeMap<Name, Replicas>,
    notes: &mut Notes,
) -> Result<(Outcome, Vec<Edit>), String> {
    assign.iter().try_for_each(|(name, count)| require_count(name, *count))?;
    let assigned: Replicas = assign.values().sum();
    let mine = Claim { demand: demand.id, owner: demand.incarnation, is_finalizer: conventions.claims_are_finalizers };
    let mut edits: Vec<Edit> = Vec::new();
    if let Some(name) =
        answer.create.clone().filter(|name| view.target_id(name).is_none_or(|id| view.target(id).is_none()))
    {
        let purpose = demand.policy.purpose.as_ref().ok_or("it made a cluster for something that is not a request")?;
        if name.is_empty() || name.len() > MAX_NAME_LENGTH {
            return Err(format!("it made a cluster whose name does not have from 1 to {MAX_NAME_LENGTH} bytes"));
        }
        let spec = TargetSpec { purposes: vec![purpose.name.clone()], ..TargetSpec::default() };
        edits.push(Edit::MakeCluster { name: name.clone(), spec, claims: Claims::from_iter([mine]) });
        if view.target_id(&name).is_none() {
            let replicas = assign.remove(&name).filter(|count| *count > 0);
            edits.extend(replicas.map(|_| Edit::Bind {
                place: BindTarget::New(name),
                replicas,
                memo: BindingMemo::default(),
            }));
        }
    }
    let mut placement = Placement::new();
    for (name, count) in assign {
        let id = assigned_target(view, demand.kind(), &name, count)?;
        if count > 0 || answer.keeps_empty {
            notes.add(id, || Note::Selected);
            placement.push((id, Some(count)));
        }
    }
    let hosts = placement
        .iter()
        .filter_map(|(id, _)| view.target(*id))
        .filter(|it| demand.policy.purpose.is_some() && !it.claims.contains(&mine));
    edits.extend(hosts.map(|host| {
        let claims = host.claims.without(demand.id, |_| true).with(mine);
        Edit::SetClaims { target: host.id, claims }
    }));
    edits.extend(release_claims(view, demand, |id| placement.iter().any(|(kept, _)| *kept == id)));
    let unschedules = conventions.unschedules_first[demand.kind()];
    let unscheduled_on = |target: TargetId| {
        view.bindings_on(demand.id, target).iter().find(|it| it.is_unscheduled() && !it.is_deleting())
    };
    edits.extend(placement::replace(view, demand, placement).into_iter().map(|edit| match edit {
        Edit::Unbind { binding } if unschedules => Edit::Unschedule { binding },
        Edit::Bind { place: BindTarget::Known(target), replicas, memo } => match unscheduled_on(target) {
            Some(old) => Edit::Renew { binding: Binding { replicas, ..*old }, memo },
            None => Edit::bind(target, replicas),
        },
        other => other,
    }));
    let acknowledged = answer.acknowledgements(view, demand, assigned >= demand.wanted(), &edits);
    let outcome = match assigned {
        _ if assigned >= demand.wanted() => Outcome::Placed,
        0 => Outcome::NothingFits,
        _ => Outcome::Partial,
    };
    Ok((outcome, [edits, acknowledged].concat()))
}
