//! A fact as one line of `--trace`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::fact::{Awaited, EventWait, Fact};
use crate::fleet::{Change, Finalizers, Health, Name, Note, Notes, Outcome, Records, Step, Time};

fn name(variant: impl Into<&'static str>) -> &'static str {
    variant.into()
}

pub fn to_json(at: Time, fact: &Fact, names: &Records) -> Value {
    match fact {
        Fact::Action { verb, subject, ended } => json!({
            "at_ms": at, "type": if *ended { "action_ended" } else { "action" }, "action": name(verb),
            "subject": subject.map(|subject| names.name(subject)),
        }),
        Fact::ChaosEvent { generator, subject, lasts, draws } => json!({
            "at_ms": at, "type": "chaos", "generator": generator + 1, "subject": subject.map(|subject| names.name(subject)),
            "for_ms": lasts, "numbers": draws,
        }),
        Fact::EventWaits(EventWait { verb, awaited, since, .. }) => {
            let (what, subject) = match *awaited {
                Awaited::Drain(id) => ("drain", names.target_name(id)),
                Awaited::Replicas(id) => ("replicas", names.demand_name(id)),
                Awaited::Return(id) => ("recovery", names.target_name(id)),
            };
            json!({ "at_ms": at, "type": "waiting", "action": name(verb), "for": what, "subject": subject, "since_ms": since })
        }
        Fact::UpgradeCalledOff(target) => {
            json!({ "at_ms": at, "type": "upgrade_called_off", "target": names.target_name(*target) })
        }
        Fact::ActionMissed { verb } => json!({ "at_ms": at, "type": "action_missed", "action": name(verb) }),
        Fact::Write { by, change } => json!({
            "at_ms": at, "type": "write", "by": by.name(), "subject": names.name(change.subject()),
            "record": record(change, names),
        }),
        Fact::WatchEvent { change, woke } => json!({
            "at_ms": at, "type": "notice", "kind": name(change.kind()), "subject": names.name(change.subject()),
            "woke": woke.iter().map(|id| names.demand_name(*id)).collect::<Vec<_>>(),
        }),
        Fact::SyncDeferred { demand, target, why } => json!({
            "at_ms": at, "type": "withheld", "subject": names.demand_name(*demand), "target": names.target_name(*target),
            "why": name(why),
        }),
        Fact::Wanted { demand, replicas } => json!({
            "at_ms": at, "type": "wanted", "subject": names.demand_name(*demand), "replicas": replicas,
        }),
        Fact::Member { target, event, state } => json!({
            "at_ms": at, "type": "member", "subject": names.target_name(*target), "event": name(event), "state": name(state),
        }),
        Fact::Conduct { target, misreports, refuses_deletes } => json!({
            "at_ms": at, "type": "conduct", "subject": names.target_name(*target), "misreports": misreports,
            "refuses_deletes": refuses_deletes,
        }),
        Fact::Revision { demand, target, revision, stage } => json!({
            "at_ms": at, "type": "revision", "subject": names.demand_name(*demand),
            "target": names.target_name(*target), "revision": revision, "stage": name(stage),
        }),
        Fact::Replicas { demand, target, after, changed_by, .. } => json!({
            "at_ms": at, "type": "replicas", "by": name(changed_by), "subject": names.demand_name(*demand),
            "target": names.target_name(*target),
            "pending": after.pending, "starting": after.starting, "running": after.running,
        }),
        Fact::Decided { demand, outcome, edits, notes, .. } => {
            let mut line = json!({
                "at_ms": at, "type": "decision", "subject": names.demand_name(*demand), "outcome": name(outcome),
                "problem": if let Outcome::Failed(problem) = outcome { Some(problem.code) } else { None },
                "edits": edits, "targets": verdicts(notes, names),
            });
            notes.error.iter().for_each(|error| line["error"] = json!(error));
            line
        }
        Fact::EvictionChecked { demand, target, verdict } => json!({
            "at_ms": at, "type": "eviction", "subject": names.demand_name(*demand), "target": names.target_name(*target),
            "verdict": verdict.code(), "valid": verdict.is_valid(), "executed": verdict.is_executed(),
        }),
        // No trace has this today, since a traced run plays every cycle.
        Fact::CyclesSkipped { demand, last, period } => json!({
            "at_ms": at, "type": "cycles_skipped", "subject": names.demand_name(*demand), "last_ms": last, "every_ms": period,
        }),
        Fact::Step { step: it, .. } => step(at, "step", it, names),
        Fact::Merged { step: it, .. } => step(at, "merged", it, names),
        Fact::Deviated { step: it, deviation, .. } => {
            let mut line = step(at, "deviation", it, names);
            line["action"] = json!(name(deviation.verb()));
            line
        }
        Fact::Failed { by, subject, target, why } => json!({
            "at_ms": at, "type": "failure", "by": by.as_str(), "subject": names.name(*subject),
            "target": target.map(|target| names.target_name(target)), "why": name(why),
        }),
    }
}

fn step(at: Time, kind: &str, step: &Step, names: &Records) -> Value {
    let (demand, target) = (step.demand.map(|id| names.demand_name(id)), step.target.map(|id| names.target_name(id)));
    json!({
        "at_ms": at, "type": kind, "step": name(step.kind), "by": step.controller.map(|it| it.as_str()),
        "subject": demand.or(target), "target": demand.and(target),
    })
}

/// What the scheduler made of each target that it looked at.
fn verdicts(notes: &Notes, names: &Records) -> BTreeMap<Name, Map<String, Value>> {
    let mut targets: BTreeMap<Name, Map<String, Value>> = BTreeMap::new();
    for (target, note) in notes.iter() {
        let fields = targets.entry(names.target_name(*target).clone()).or_default();
        let (key, value) = match note {
            Note::Rejected(why) => ("rejected", json!(name(why))),
            Note::Candidate => ("candidate", json!(true)),
            Note::Selected => ("selected", json!(true)),
            Note::Figure(figure, value) => (*figure, json!(value)),
            Note::Remark(text) | Note::Stale(text) => {
                let key = if let Note::Stale(_) = note { "stale" } else { "remarks" };
                (
                    key,
                    json!(
                        fields
                            .get(key)
                            .and_then(Value::as_str)
                            .map_or(text.clone(), |earlier| format!("{earlier}; {text}"))
                    ),
                )
            }
        };
        fields.insert(key.to_owned(), value);
    }
    targets
}

fn record(change: &Change, names: &Records) -> Value {
    let finalizers = |finalizers: Finalizers| finalizers.iter().collect::<Vec<_>>();
    let what = |created: bool, gone: bool| match (created, gone) {
        (_, true) => "removed",
        (true, _) => "created",
        _ => "updated",
    };
    let mut record = match change {
        Change::Target { old, new, gone } => json!({
            "kind": name(new.kind), "change": what(old.is_none(), *gone),
            "health": match new.health {
                Health::Unknown => "unknown",
                Health::Ready => "ready",
                Health::Unready { .. } => "unready",
            },
            "silent": new.heartbeat.is_missed(),
            "cordoned": new.spec.cordoned, "draining": new.spec.draining, "deleting": new.is_terminating(),
            "labels": new.spec.labels, "taints": new.taints().map(ToString::to_string).collect::<Vec<_>>(),
            "claims": new.claims.in_order().map(|claim| names.demand_name(claim.demand)).collect::<Vec<_>>(),
            "finalizers": finalizers(new.finalizers),
        }),
        Change::Demand { old, new, gone } => json!({
            "kind": name(new.kind()), "change": what(old.is_none(), *gone), "generation": new.generation,
            "replicas": new.replicas, "clusters": new.clusters, "deleting": new.is_deleting(),
        }),
        Change::Binding { old, new, gone } => json!({
            "kind": "binding", "change": what(old.is_none(), *gone), "id": new.id,
            "target": names.target_name(new.target), "state": name(new.state), "replicas": new.replicas,
            "running": new.status.running, "pending": new.status.pending,
            "deleting": new.is_deleting(), "evicted": new.is_evicted(), "finalizers": finalizers(new.finalizers),
        }),
    };
    let revision = match change {
        Change::Demand { new, .. } => new.revision.number.released(),
        Change::Binding { new, .. } => new.revision.number.released(),
        Change::Target { .. } => None,
    };
    revision.into_iter().for_each(|number| record["revision"] = json!(number));
    record
}
