//! Facts as phrases.

use crate::fleet::{
    Binding, Demand, EvictionVerdict, Health, Outcome, Records, Rejection, RevisionNumber, Target, Verb,
};
use crate::trace::{Counts, Failure, SyncBlocker, UpdateStage};

const LISTED: usize = 6;

pub fn listed(mut items: Vec<String>) -> String {
    if items.len() > LISTED + 1 {
        let more = items.split_off(LISTED).len();
        return format!("{} and {more} more", items.join(", "));
    }
    items.join(", ")
}

/// The words after a target's name. Empty if the line about the change of its record covers it.
pub fn action(verb: Verb, ended: bool) -> &'static str {
    match (verb, ended) {
        (Verb::Partition, false) => "became unreachable",
        (Verb::Crash, false) => "went down",
        (Verb::Heal, _) | (Verb::Partition, true) => "was healed",
        (Verb::Recover, _) | (Verb::Crash, true) => "recovered",
        (Verb::Upgrade, false) => "began its upgrade",
        (Verb::Upgrade, true) => "came to the end of its upgrade",
        (Verb::Resize, false) => "was resized",
        (Verb::Resize, true) => "got its capacity back",
        (Verb::SetApis, false) => "changed its APIs",
        (Verb::SetApis, true) => "got its APIs back",
        (Verb::Degrade, false) => "lost its nodes, and stayed ready",
        (Verb::Degrade, true) => "got its nodes back",
        (Verb::LoseZone, false) => "lost its nodes in a zone",
        (Verb::LoseZone, true) => "got its zone back",
        (Verb::Misreport, false) => "began to misreport",
        (Verb::Misreport, true) => "came to the end of a misreport",
        (Verb::RefuseDeletes, false) => "began to refuse deletes",
        (Verb::RefuseDeletes, true) => "came to the end of a refusal of deletes",
        _ => "",
    }
}

pub fn control_plane_fault(verb: Verb, ended: bool) -> &'static str {
    match (verb, ended) {
        (Verb::Restart, false) => "a restart began",
        (Verb::Restart, true) => "the restart was over",
        (Verb::Lag, false) => "watches began to lag",
        (Verb::Lag, true) => "the lag was over",
        (_, false) => "writes to the hub began to fail",
        (_, true) => "writes to the hub worked again",
    }
}

/// What follows the target's name.
pub fn target_change(old: Option<&Target>, new: &Target, gone: bool) -> Option<String> {
    let Some(old) = old else { return Some("appeared".to_owned()) };
    let taints = || Some(listed(new.taints().map(ToString::to_string).collect())).filter(|it| !it.is_empty());
    let labels = || {
        let set = new.spec.labels.iter().filter(|(key, value)| old.spec.labels.get(*key) != Some(*value));
        let removed = old.spec.labels.keys().filter(|key| !new.spec.labels.contains_key(*key));
        listed(set.map(|(key, value)| format!("{key}={value}")).chain(removed.map(|key| format!("no {key}"))).collect())
    };

    Some(match new.health {
        _ if gone && new.spec.leaving => "left the fleet, and lives on".to_owned(),
        _ if gone && new.is_terminating() => "was removed".to_owned(),
        _ if gone => "lost its record".to_owned(),
        _ if new.spec.leaving && !old.spec.leaving => "began leaving".to_owned(),
        _ if old.deleted_at != new.deleted_at => "began terminating".to_owned(),
        _ if new.spec.draining && !old.spec.draining => "began draining".to_owned(),
        _ if old.spec.cordoned != new.spec.cordoned => {
            if new.spec.cordoned { "was cordoned" } else { "was uncordoned" }.to_owned()
        }
        Health::Unready { .. } if old.health != new.health => "was marked unready".to_owned(),
        Health::Ready if old.health != new.health => "was marked ready".to_owned(),
        _ if !old.taints().eq(new.taints()) => {
            taints().map_or("lost its taints".to_owned(), |all| format!("was tainted {all}"))
        }
        _ if old.spec.labels != new.spec.labels => format!("was labelled {}", labels()),
        _ if old.report.apis != new.report.apis => "reported other APIs".to_owned(),
        _ if old.report.capacity != new.report.capacity => "reported another capacity".to_owned(),
        _ if new.report.has_stalled && !old.report.has_stalled => {
            "reported both pending replicas and room for them".to_owned()
        }
        _ if new.heartbeat.is_missed() && !old.heartbeat.is_missed() => "missed a heartbeat".to_owned(),
        _ => return None,
    })
}

/// What follows the demand's name.
pub fn demand_change(old: Option<&Demand>, new: &Demand, gone: bool) -> Option<String> {
    let Some(old) = old else { return Some(format!("was created, asking for {}", new.replicas)) };
    Some(match () {
        () if gone && !new.is_deleting() => "was lost".to_owned(),
        () if gone => "was gone".to_owned(),
        () if old.deleted_at != new.deleted_at => "was deleted".to_owned(),
        () if old.replicas != new.replicas => format!("was scaled from {} to {}", old.replicas, new.replicas),
        () if old.clusters != new.clusters => {
            format!("asked for {} clusters", new.clusters.map_or("all".to_owned(), |it| it.to_string()))
        }
        () if old.revision != new.revision => format!("was released as revision {}", new.revision.number),
        () if old.generation != new.generation => "had its policy edited".to_owned(),
        () if old.rebalances != new.rebalances => "was asked to rebalance".to_owned(),
        () if old.touches != new.touches => "was touched".to_owned(),
        () if old.annotation != new.annotation => new.reported_problem()?.to_owned(),
        () => return None,
    })
}

/// What follows "the binding on X". Its status and its plain promotion are left out.
pub fn binding_change(old: Option<&Binding>, new: &Binding, gone: bool, records: &Records) -> Option<String> {
    let share = |binding: &Binding| {
        records.demand(binding.demand).map_or(binding.replicas.unwrap_or(0), |it| binding.share(it))
    };
    let Some(old) = old else { return Some(format!("was made for {}", share(new))) };
    let holders = || listed(new.finalizers.iter().map(|finalizer| finalizer.to_string()).collect());
    Some(match () {
        () if gone && old.is_deleting() => "was gone".to_owned(),
        () if gone => if new.is_evicted() { "was evicted" } else { "was deleted" }.to_owned(),
        () if new.is_evicted() && !old.is_deleting() => "was evicted and began deleting".to_owned(),
        () if new.is_deleting() && !old.is_deleting() => "began deleting".to_owned(),
        () if new.is_deleting() && old.finalizers != new.finalizers => {
            format!("was still held by the {} finalizer", holders())
        }
        () if new.is_unscheduled() != old.is_unscheduled() => {
            if new.is_unscheduled() { "was unscheduled" } else { "was revived" }.to_owned()
        }
        () if share(old) != share(new) => format!("went from {} to {}", share(old), share(new)),
        () if old.revision != new.revision => format!("was moved to revision {}", new.revision.number),
        () => return None,
    })
}

/// Absent while replicas are only starting, which is noise.
pub fn counts(before: Counts, after: Counts) -> Option<String> {
    let pending = if after.pending > 0 { format!(", {} pending", after.pending) } else { String::new() };
    (before.running != after.running || before.pending != after.pending).then(|| match before.running - after.running {
        stopped @ 1.. => format!("{stopped} stopped, {} running{pending}", after.running),
        _ => format!("{} running{pending}", after.running),
    })
}

pub fn update(revision: RevisionNumber, stage: UpdateStage) -> String {
    match stage {
        UpdateStage::Failing => format!("got revision {revision}, which never becomes ready there"),
        UpdateStage::Begun => format!("got revision {revision}"),
        UpdateStage::Done => format!("finished its update to revision {revision}"),
    }
}

pub fn rejection(why: Rejection) -> &'static str {
    match why {
        Rejection::NotListed => "not listed",
        Rejection::Selector => "not matching",
        Rejection::Taint => "tainted",
        Rejection::MissingApi => "lacking an API",
        Rejection::Unready => "unready",
        Rejection::Terminating => "terminating",
        Rejection::Cordoned => "cordoned",
        Rejection::Evicted => "barred by an eviction",
        Rejection::Full => "full",
        Rejection::NoDomain => "lacking the spread's label",
        Rejection::Skew => "breaking the spread",
    }
}

pub fn outcome(outcome: Outcome) -> String {
    match outcome {
        Outcome::Skipped => "saw no reason to schedule".to_owned(),
        Outcome::Placed => "found a place for all".to_owned(),
        Outcome::Partial => "found a place for only some".to_owned(),
        Outcome::NothingFits => "found no place".to_owned(),
        Outcome::Failed(problem) => format!("gave up: {}", problem.text),
    }
}

pub fn verdict(verdict: EvictionVerdict) -> String {
    match verdict {
        EvictionVerdict::BudgetBlocks { available, total } => {
            format!("was blocked by the budget, with {available} of {total} available")
        }
        _ if verdict.evicts() => "was granted".to_owned(),
        _ => format!("was refused: {}", verdict.code().replace('_', " ")),
    }
}

pub fn failure(why: Failure) -> &'static str {
    match why {
        Failure::Conflict => "the record had changed",
        Failure::NotFound => "the record was gone",
        Failure::ApiError => "the hub returned an error",
        Failure::Unreachable => "it is unreachable",
        Failure::MissingApi => "it lacks an API",
        Failure::DeleteRefused => "it refuses to delete the copy",
    }
}

pub fn obstacle(why: SyncBlocker) -> &'static str {
    match why {
        SyncBlocker::TargetGone => "it has no record",
        SyncBlocker::Terminating => "it is terminating",
        SyncBlocker::Unready => "it is not ready",
        SyncBlocker::Rollout => "the rollout has not let the change through",
        SyncBlocker::Backoff => "its next try is not due yet",
        SyncBlocker::OlderCopy => "an older copy has to go first",
    }
}
