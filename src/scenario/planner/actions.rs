//! Plans what an event or a chaos generator does. A number that is a range has its low end here.

use super::context::Context;
use super::{demands, selection};
use crate::fleet::{
    ControllerName, DemandId, DemandKind, Deviation, Hold, Name, Operator, RecordKind, Requirement, Time, Verb,
};
use crate::keys::{Diagnostic, PolicyKeys, Result, Span, WithSourceText, Written, WrittenWorkload};
use crate::scenario::plan::{
    Action, ControlPlaneFault, DemandAction, Misreport, Outage, Pin, TargetAction, TargetChange, TargetSelection,
};
use crate::scenario::typed::actions::{
    ActionKeys, AnyDemandKeys, ControllerKey, HoldKeys, LabelKeys, Lasts, MisreportKeys, RefuseDeletesKeys,
    ReleaseKeys, ScaleKeys, StepKeys, TargetKeys, ZoneKeys,
};
use crate::scenario::typed::events::Timed;

/// The action, and how long it lasts. `span` is where the event is written.
pub fn plan<T>(event: &Timed<T>, span: &Span, context: &mut Context) -> Result<(Action, Lasts)> {
    ActionPlanner { verb: &event.common.action, span, context }.plan(&event.action)
}

struct ActionPlanner<'a> {
    verb: &'a Written<Verb>,
    span: &'a Span,
    context: &'a mut Context,
}

/// The names under the key of one kind of demand.
type Names<'a> = (DemandKind, &'a [Written<Name>]);

fn any_demand(keys: &AnyDemandKeys) -> [Names<'_>; 3] {
    [
        (DemandKind::Workload, &keys.workloads.workload),
        (DemandKind::Workspace, &keys.workspace),
        (DemandKind::Request, &keys.requests.request),
    ]
}

impl ActionPlanner<'_> {
    fn plan(&mut self, keys: &ActionKeys) -> Result<(Action, Lasts)> {
        let for_good = |action: Action| (action, Lasts::FOREVER);
        Ok(match keys {
            ActionKeys::Cordon(it) => (self.change(&it.targets, TargetChange::Cordon)?, it.lasts),
            ActionKeys::Uncordon(it) => for_good(self.change(it, TargetChange::Uncordon)?),
            ActionKeys::Drain(it) => (self.change(&it.targets, TargetChange::Drain)?, it.lasts),
            ActionKeys::Partition(it) => {
                (self.change(&it.fault.targets, TargetChange::Partition(Outage::new(it.hang)))?, it.fault.lasts)
            }
            ActionKeys::Heal(it) => for_good(self.change(it, TargetChange::Heal)?),
            ActionKeys::Crash(it) => {
                (self.change(&it.fault.targets, TargetChange::Crash(Outage::new(it.hang)))?, it.fault.lasts)
            }
            ActionKeys::Recover(it) => for_good(self.change(it, TargetChange::Recover)?),
            ActionKeys::Taint(it) => {
                self.context.warn_of_taints(Some(&it.taints));
                (self.change(&it.fault.targets, TargetChange::Taint(it.taints.to_vec()))?, it.fault.lasts)
            }
            ActionKeys::Untaint(it) => for_good(self.change(&it.targets, TargetChange::Untaint(it.taints.clone()))?),
            ActionKeys::Label(it) => (self.change(&it.fault.targets, self.label(it)?)?, it.fault.lasts),
            ActionKeys::Resize(it) => {
                let capacity = self.context.resolver.resources.capacity(&it.capacity, |limit| limit.low)?;
                (self.change(&it.fault.targets, TargetChange::Resize(capacity))?, it.fault.lasts)
            }
            ActionKeys::SetApis(it) => {
                (self.change(&it.fault.targets, TargetChange::SetApis(it.apis.clone()))?, it.fault.lasts)
            }
            ActionKeys::Degrade(it) => (self.change(&it.targets, TargetChange::Degrade)?, it.lasts),
            ActionKeys::LoseZone(it) => (self.lose_zone(it)?, it.fault.lasts),
            ActionKeys::Misreport(it) => {
                let misreport = self.misreport(it)?;
                (self.change(&it.fault.targets, TargetChange::Misreport(misreport))?, it.fault.lasts)
            }
            ActionKeys::RefuseDeletes(it) => (self.change(&it.fault.targets, self.refusal(it)?)?, it.fault.lasts),
            ActionKeys::Release(it) => for_good(self.release(it)?),
            ActionKeys::Upgrade(it) => (self.on_targets(&it.targets, TargetAction::Upgrade)?, it.lasts),
            ActionKeys::Terminate(it) => (self.on_targets(&it.targets, TargetAction::Terminate)?, it.lasts),
            ActionKeys::Leave(it) => (self.on_targets(&it.targets, TargetAction::Leave)?, it.lasts),
            ActionKeys::Lose(it) => for_good(self.on_targets(it, TargetAction::Lose)?),
            ActionKeys::Scale(it) => for_good(self.edit(it, None, false)?),
            ActionKeys::Edit(it) => for_good(self.edit(&it.scale, Some(&it.policy), it.replace)?),
            ActionKeys::Evict(it) => {
                let targets = selection::plan(&it.targets, self.span, self.context)?;
                for_good(self.on_demands(&any_demand(&it.demands), DemandAction::Evict(targets))?)
            }
            ActionKeys::Delete(it) => for_good(self.on_demands(&any_demand(it), DemandAction::Delete)?),
            ActionKeys::Create(it) => for_good(self.on_demands(&any_demand(it), DemandAction::Create)?),
            ActionKeys::Touch(it) => for_good(self.on_demands(&any_demand(it), DemandAction::Touch)?),
            ActionKeys::Rebalance(it) => {
                if !self.context.profiles.registration.features.rebalance {
                    self.context.resolver.warnings.ignores(self.verb.span(), "`rebalance`");
                }
                for_good(self.on_demands(&[(DemandKind::Workload, &it.workload)], DemandAction::Rebalance)?)
            }
            ActionKeys::Restore(it) => {
                for_good(self.on_demands(&[(DemandKind::Request, &it.request)], DemandAction::Restore)?)
            }
            ActionKeys::Restart(it) => {
                (Action::ControlPlane(ControlPlaneFault::Restart { controller: self.controller(&it.which) }), it.lasts)
            }
            ActionKeys::Lag(it) => {
                let (controller, kind, delay) = (self.controller(&it.which), it.kind, it.delay);
                (Action::ControlPlane(ControlPlaneFault::Lag { controller, kind, delay }), it.lasts)
            }
            ActionKeys::ApiErrors(it) => {
                let (controller, per_million) = (self.controller(&it.which), it.rate.low.unsigned_abs());
                (Action::ControlPlane(ControlPlaneFault::ApiErrors { controller, per_million }), it.lasts)
            }
            ActionKeys::DelayEvent(it) => for_good(self.hold(it, false, false)?),
            ActionKeys::DelayOwnWrite(it) => for_good(self.hold(it, true, false)?),
            ActionKeys::MergeEvents(it) => for_good(self.hold(&it.hold, it.own, true)?),
            ActionKeys::FailWrite(it) => for_good(self.pin(Deviation::FailWrite, it, None)?),
            ActionKeys::LoseReply(it) => for_good(self.pin(Deviation::LoseReply, it, None)?),
            ActionKeys::RestartAfter(it) => for_good(self.pin(Deviation::RestartAfter(it.step), &it.which, None)?),
            ActionKeys::PickAnother(it) => for_good(self.pin(Deviation::PickAnother(it.shift), &it.step, None)?),
        })
    }

    fn needs(&self, what: &str) -> Diagnostic {
        Diagnostic::at(self.span, format!("`{}` needs {what}", **self.verb))
    }

    fn change(&self, keys: &TargetKeys, change: TargetChange) -> Result<Action> {
        self.on_targets(keys, TargetAction::Change(change))
    }

    fn on_targets(&self, keys: &TargetKeys, action: TargetAction) -> Result<Action> {
        let selection = selection::plan(keys, self.span, self.context)?;
        Ok(Action::Targets(
            selection.ok_or_else(|| self.needs("`cluster`, `shard`, `cluster_of` or `selector`"))?,
            action,
        ))
    }

    fn hold(&mut self, keys: &HoldKeys, is_own: bool, merges: bool) -> Result<Action> {
        self.pin(Deviation::Hold(Hold { delay: keys.delay, is_own, merges }), &keys.step, keys.kind)
    }

    /// Its time is filled in later.
    fn pin(&mut self, deviation: Deviation, keys: &StepKeys, record: Option<RecordKind>) -> Result<Action> {
        let (cluster, shard) = (keys.cluster.clone(), keys.shard.clone());
        let named = TargetKeys { cluster, shard, cluster_of: None, selector: None };
        let (targets, demands) =
            (selection::plan(&named, self.span, self.context)?, self.demands(&any_demand(&keys.demands))?);
        let (controller, from, nth) = (self.controller(&keys.which), Time::ZERO, keys.nth);
        Ok(Action::Deviate(Pin { deviation, from, nth, controller, record, demands, targets }.into()))
    }

    fn demands(&self, named: &[Names<'_>]) -> Result<Vec<DemandId>> {
        let mut ids: Vec<DemandId> = Vec::new();
        for (kind, names) in named {
            ids.extend(self.context.demands.resolve(names, *kind)?);
        }
        Ok(ids)
    }

    fn on_demands(&self, named: &[Names<'_>], action: DemandAction) -> Result<Action> {
        let ids = self.demands(named)?;
        if ids.is_empty() {
            return Err(self.needs(&named.iter().map(|(kind, _)| format!("`{kind}`")).collect::<Vec<_>>().join(" or ")));
        }
        Ok(Action::Demands(ids.into(), action))
    }

    fn label(&self, LabelKeys { labels, remove, .. }: &LabelKeys) -> Result<TargetChange> {
        if labels.is_none() && remove.is_none() {
            return Err(Diagnostic::at(self.span, "label needs `labels`"));
        }
        Ok(TargetChange::Label { set: labels.clone().unwrap_or_default(), remove: remove.clone().unwrap_or_default() })
    }

    fn lose_zone(&self, ZoneKeys { fault, zones, by }: &ZoneKeys) -> Result<Action> {
        let (label, named) =
            (by.clone().unwrap_or_else(|| "zone".into()), selection::plan(&fault.targets, self.span, self.context)?);
        let mut selection = named.unwrap_or_else(|| TargetSelection {
            declared: self.context.resolver.targets.matching("*", None),
            ..TargetSelection::default()
        });
        selection.selector.0.push(Requirement { key: label.clone(), operator: Operator::In(zones.to_vec()) });
        Ok(Action::Targets(selection, TargetAction::Change(TargetChange::LoseZones(label, zones[..].into()))))
    }

    fn misreport(&mut self, MisreportKeys { apis, capacity, ready, .. }: &MisreportKeys) -> Result<Misreport> {
        let amounts = capacity.as_deref().map_or(&[][..], |it| it);
        if apis.is_none() && amounts.is_empty() && ready.is_none() {
            return Err(self.needs("`apis`, `capacity` or `ready`"));
        }
        let capacity = self.context.resolver.resources.capacity(amounts, |limit| limit.low)?;
        Ok(Misreport { apis: apis.clone(), capacity, ready: *ready })
    }

    fn refusal(&self, keys: &RefuseDeletesKeys) -> Result<TargetChange> {
        let Some(names) = &keys.workload else { return Ok(TargetChange::RefuseDeletes(None)) };
        let mut ids = self.demands(&[(DemandKind::Workload, names)])?;
        ids.sort_unstable();
        match ids.is_empty() {
            true => Err(names.error("this list names nothing")),
            false => Ok(TargetChange::RefuseDeletes(Some(ids.into()))),
        }
    }

    fn release(&mut self, keys: &ReleaseKeys) -> Result<Action> {
        let Context { resolver, sizes, .. } = &mut *self.context;
        let size = keys.resources.as_ref().map(|it| resolver.resources.request(it)).transpose()?;
        let fails_on = keys.fails_on.as_ref().map(|it| resolver.clusters(it)).transpose()?.map(Into::into);
        let action = DemandAction::Release { size: size.map(|amounts| sizes.add(amounts)), fails_on };
        self.on_demands(&[(DemandKind::Workload, &keys.workloads.workload)], action)
    }

    /// A `scale` has no `policy`.
    fn edit(
        &mut self,
        keys: &ScaleKeys,
        policy: Option<&WithSourceText<PolicyKeys>>,
        replaces: bool,
    ) -> Result<Action> {
        let changes_policy = replaces || policy.is_some_and(|policy| !policy.text.is_empty());
        let (replicas, clusters) = (keys.replicas.as_ref(), keys.clusters.as_ref());
        if replicas.is_none() && clusters.is_none() && !changes_policy {
            return Err(self.needs(if policy.is_none() {
                "`replicas` or `clusters`"
            } else {
                "a placement key to change"
            }));
        }
        let unchanged = PolicyKeys::default();
        let written =
            WrittenWorkload { is_event: true, replicas: None, clusters, policy: policy.map_or(&unchanged, |it| it) };
        let edit = demands::policy_edit(&written, self.context)?;
        let edit = if replaces { edit.replacing(demands::default_policy(self.context)) } else { edit };
        let has_many = !self.context.profiles.registration.uses_one_target(DemandKind::Workload);
        let clusters = clusters.map(|it| it.low).or(replaces.then_some(None)).filter(|_| has_many);
        let action = DemandAction::Edit {
            replicas: replicas.map(|it| it.low),
            clusters,
            policy: changes_policy.then_some(edit),
        };
        self.on_demands(&[(DemandKind::Workload, &keys.workloads.workload)], action)
    }

    /// Absent: all.
    fn controller(&mut self, key: &ControllerKey) -> Option<ControllerName> {
        let named = key.controller.as_ref()?;
        self.context.warn_unless_running(named);
        Some(**named)
    }
}
