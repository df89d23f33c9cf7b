//! Follows one demand or target through a run, and writes down what concerns it.

use std::collections::BTreeMap;

use super::journal::{Entry, Journal, Role};
use super::{causes, decisions, deviations, words};
use crate::fleet::{
    Actor, Change, ControllerName, DemandId, Finding, Name, Notes, Outcome, Records, Replicas, Subject, TargetId, Time,
    Verb,
};
use crate::results::{Explanation, Story, VerdictRow, Verdicts};
use crate::trace::{Fact, UpdateStage};

/// How many lines are kept about a target that the demand is not on, in case it goes there.
const BACKLOG: usize = 2;

#[derive(Clone, Default)]
struct Placement {
    name: Name,
    verdict: VerdictRow,
    share: Option<Replicas>,
    running: Replicas,
    is_bound: bool,
}

pub struct StoryBuilder {
    name: Name,
    /// A cluster made on demand has no id until it is made.
    subject: Option<Subject>,
    journal: Journal,
    /// For a demand, by target. For a target, by demand.
    placements: BTreeMap<Subject, Placement>,
    backlog: BTreeMap<TargetId, Vec<Entry>>,
    /// When the latest decision was made, and how it ended.
    decided: Option<(Time, Outcome)>,
    table_due: Option<Time>,
    verdicts: Option<Verdicts>,
}

impl StoryBuilder {
    pub fn new(name: &Name, demand: Option<DemandId>, table_due: Option<Time>) -> Self {
        let (name, subject, (journal, placements, backlog)) =
            (name.clone(), demand.map(Subject::Demand), Default::default());
        Self { name, subject, journal, placements, backlog, decided: None, table_due, verdicts: None }
    }

    pub fn has_seen_subject(&self) -> bool {
        self.subject.is_some()
    }

    fn demand(&self) -> Option<DemandId> {
        self.subject?.demand()
    }

    /// Of a demand and a target, the one that is not the subject, if the other is.
    fn other(&self, demand: DemandId, target: TargetId) -> Option<Subject> {
        match self.subject? {
            Subject::Demand(id) => (id == demand).then_some(Subject::Target(target)),
            Subject::Target(id) => (id == target).then_some(Subject::Demand(demand)),
        }
    }

    fn placement(&mut self, other: Subject, records: &Records) -> &mut Placement {
        self.placements
            .entry(other)
            .or_insert_with(|| Placement { name: records.name(other).clone(), ..Placement::default() })
    }

    fn is_on(&self, target: TargetId) -> bool {
        self.subject == Some(Subject::Target(target))
            || self
                .placements
                .get(&Subject::Target(target))
                .is_some_and(|placement| placement.is_bound || placement.running > 0)
    }

    fn add_about_target(&mut self, target: TargetId, entry: Entry) {
        if let Some(placement) = self.placements.get_mut(&Subject::Target(target)).filter(|_| self.table_due.is_some())
        {
            placement.verdict.differences.push(format!(
                "later, {} at {}",
                entry.line.text,
                entry.line.at.to_the_second()
            ));
        }
        if self.is_on(target) {
            self.journal.add(entry);
        } else if self.demand().is_some() {
            let backlog = self.backlog.entry(target).or_default();
            backlog.push(entry);
            backlog.drain(..backlog.len().saturating_sub(BACKLOG));
        }
    }

    fn add_backlog(&mut self, target: TargetId) {
        self.journal.entries.extend(self.backlog.remove(&target).unwrap_or_default());
    }

    pub fn observe(&mut self, at: Time, fact: &Fact, records: &Records) {
        if let Some(due) = self.table_due.take_if(|due| *due < at) {
            self.verdicts = Some(self.table(due));
        }
        self.subject = self.subject.or_else(|| records.target_id(&self.name).map(Subject::Target));
        let pair = |demand: &DemandId, target: &TargetId| {
            self.other(*demand, *target)
                .map(|other| (other, records.demand_name(*demand), records.target_name(*target)))
        };
        let entry = |by: &'static str, role: Role, text: String| Entry::new(at, by, role, text);
        let (other, entry) = match fact {
            Fact::Deviated { step, deviation, change, .. } => (
                None,
                entry(
                    "deviation",
                    Role::Deviation,
                    deviations::deviation(step, *deviation, change.as_deref(), records),
                ),
            ),
            Fact::Merged { step, .. } => (None, entry("deviation", Role::Detail, deviations::merged(step, records))),
            Fact::Action { verb: verb @ (Verb::Restart | Verb::Lag | Verb::ApiErrors), subject: None, ended } => {
                (None, entry("scenario", Role::Detail, words::control_plane_fault(*verb, *ended).to_owned()))
            }
            Fact::Action { verb, subject: Some(Subject::Target(id)), ended } => {
                let (name, text) = (records.target_name(*id), words::action(*verb, *ended));
                let entry =
                    (!text.is_empty()).then(|| entry("scenario", Role::Trigger, format!("{name} {text}")).about(name));
                return entry.into_iter().for_each(|entry| self.add_about_target(*id, entry));
            }
            Fact::UpgradeCalledOff(id) => {
                let name = records.target_name(*id);
                let entry = entry("scenario", Role::Trigger, format!("the upgrade of {name} was called off"));
                return self.add_about_target(*id, entry.about(name));
            }
            Fact::Write { by, change } => return self.write(at, *by, change, records),
            Fact::WatchEvent { change, woke } => return self.watch_event(at, change, woke, records),
            Fact::Decided { demand, outcome, edits, notes, .. } => {
                return self.decision(at, *demand, (*outcome, *edits), notes, records);
            }
            Fact::Replicas { demand, target, before, after, .. } => {
                let Some((other, demand, target)) = pair(demand, target) else { return };
                self.placement(other, records).running = after.running;
                self.journal.retract_brief_waits(at, records.name(other));
                let Some(text) = words::counts(*before, *after) else { return };
                (
                    Some(other),
                    entry(
                        "member",
                        if after.pending > 0 { Role::Blocked } else { Role::Detail },
                        format!("{demand} on {target}: {text}"),
                    ),
                )
            }
            Fact::Revision { demand, target, revision, stage } => {
                let Some((other, demand, target)) = pair(demand, target) else { return };
                let role = if *stage == UpdateStage::Failing { Role::Blocked } else { Role::Detail };
                (
                    Some(other),
                    entry("member", role, format!("{demand} on {target} {}", words::update(*revision, *stage))),
                )
            }
            Fact::EvictionChecked { demand, target, verdict } => {
                let Some((other, demand, target)) = pair(demand, target) else { return };
                let role = if verdict.evicts() { Role::Detail } else { Role::Blocked };
                (
                    Some(other),
                    entry("eviction", role, format!("evicting {demand} from {target} {}", words::verdict(*verdict))),
                )
            }
            Fact::SyncDeferred { demand, target, why } => {
                let Some((other, demand, target)) = pair(demand, target) else { return };
                (
                    Some(other),
                    entry(
                        "sync",
                        Role::Blocked,
                        format!("sync left {demand} on {target} as it was: {}", words::obstacle(*why)),
                    ),
                )
            }
            Fact::Failed { by, subject, target, why }
                if [Some(*subject), target.map(Subject::Target)].contains(&self.subject) && self.subject.is_some() =>
            {
                let what = target
                    .map_or("store its change".to_owned(), |target| format!("update {}", records.target_name(target)));
                let other = if self.demand().is_some() { target.map(Subject::Target) } else { Some(*subject) };
                (
                    other,
                    entry(
                        by.as_str(),
                        Role::Blocked,
                        format!("{} could not {what}: {}", by.as_str(), words::failure(*why)),
                    ),
                )
            }
            _ => return,
        };
        self.journal.add(Entry { about: other.map(|other| records.name(other).clone()), ..entry });
    }

    fn write(&mut self, at: Time, by: Actor, change: &Change, records: &Records) {
        let who = if by == Actor::Driver { "scenario" } else { by.name() };
        match change {
            Change::Target { old, new, gone } if old.is_some() || at > Time::ZERO => {
                if let Some(text) = words::target_change(old.as_deref(), new, *gone) {
                    let role = if by == Actor::Member { Role::Detail } else { Role::Trigger };
                    self.add_about_target(
                        new.id,
                        Entry::new(at, who, role, format!("{} {text}", new.name)).about(&new.name),
                    );
                }
            }
            Change::Demand { old, new, gone } if self.demand() == Some(new.id) => {
                if let Some(text) = words::demand_change(old.as_deref(), new, *gone) {
                    self.journal.add(Entry::new(at, who, Role::Trigger, format!("{} {text}", self.name)));
                }
            }
            Change::Binding { old, new, gone } => {
                let Some(other) = self.other(new.demand, new.target) else { return };
                let (bindings, demand) = (records.bindings_on(new.demand, new.target), records.demand(new.demand));
                let placement = self.placement(other, records);
                placement.is_bound = !bindings.is_empty();
                placement.share =
                    bindings.iter().find(|it| it.is_live()).zip(demand).map(|(it, demand)| it.share(demand));
                let Some(text) = words::binding_change(old.as_ref(), new, *gone, records) else { return };
                self.add_backlog(new.target);
                let is_forced = old.is_some_and(|old| old.is_live() != new.is_live())
                    && by != Actor::Controller(ControllerName::SCHEDULER);
                let role = if is_forced {
                    Role::Trigger
                } else if new.is_deleting() && !gone && old.is_some_and(|it| it.is_deleting()) {
                    Role::Blocked
                } else {
                    Role::Detail
                };
                let whose = if self.demand().is_some() { "on" } else { "of" };
                self.journal.add(
                    Entry::new(at, who, role, format!("the binding {whose} {} {text}", records.name(other)))
                        .about(records.name(other)),
                );
            }
            _ => {}
        }
    }

    fn watch_event(&mut self, at: Time, change: &Change, woke: &[DemandId], records: &Records) {
        let (name, is_woken) = (records.name(change.subject()), self.demand().is_some_and(|id| woke.contains(&id)));
        let (is_relevant, text) = match change {
            Change::Target { old, new, gone } => {
                let is_short = self.decided.is_some_and(|(_, outcome)| outcome != Outcome::Placed);
                (
                    self.is_on(new.id) || is_short,
                    words::target_change(old.as_deref(), new, *gone).map(|it| format!("{name} {it}")),
                )
            }
            Change::Demand { old, new, gone } => (
                self.demand() == Some(new.id),
                words::demand_change(old.as_deref(), new, *gone).map(|it| format!("{name} {it}")),
            ),
            Change::Binding { old, new, gone } => {
                let text = words::binding_change(old.as_ref(), new, *gone, records)
                    .unwrap_or_else(|| "had a new status".to_owned());
                let whose = if self.demand() == Some(new.demand) { "the".to_owned() } else { format!("{name}'s") };
                (
                    self.demand() == Some(new.demand),
                    Some(format!("{whose} binding on {} {text}", records.target_name(new.target))),
                )
            }
        };
        let (role, text) = match (text, self.demand()) {
            (text, Some(_)) if is_woken => (
                Role::Queued,
                format!("saw that {}, and queued {}", text.unwrap_or_else(|| format!("{name} changed")), self.name),
            ),
            (Some(text), Some(_)) if is_relevant => {
                (Role::NotQueued, format!("saw that {text}, and did not queue {}", self.name))
            }
            (Some(text), None) if is_relevant => {
                let names = words::listed(woke.iter().map(|id| records.demand_name(*id).to_string()).collect());
                (
                    Role::NotQueued,
                    format!("saw that {text}, and queued {}", if woke.is_empty() { "nobody" } else { &names }),
                )
            }
            _ => return,
        };
        self.journal.add(Entry::new(at, "scheduler", role, text));
    }

    fn decision(
        &mut self,
        at: Time,
        demand: DemandId,
        (outcome, edits): (Outcome, usize),
        notes: &Notes,
        records: &Records,
    ) {
        let is_mine = self.demand() == Some(demand);
        if outcome != Outcome::Skipped && notes.iter().next().is_some() && self.table_due.is_some() {
            self.placements
                .values_mut()
                .filter(|_| is_mine)
                .for_each(|placement| placement.verdict = VerdictRow::default());
            for (target, row) in decisions::rows(notes, |target| self.other(demand, target).is_some()) {
                self.other(demand, target)
                    .into_iter()
                    .for_each(|other| self.placement(other, records).verdict = row.clone());
            }
        }
        if !is_mine {
            return;
        }
        let mut text = notes
            .error
            .as_ref()
            .map_or_else(|| words::outcome(outcome), |error| format!("gave up: {}", error.trim_end_matches('.')));
        if outcome == Outcome::Skipped {
            self.journal.add(Entry::new(at, "scheduler", Role::Skip, text));
            return;
        }
        self.decided = Some((at, outcome));

        if edits == 0 {
            text += ", and changed nothing";
        }
        if let Some(rejections) =
            decisions::rejections(notes, records).filter(|_| edits > 0 || outcome != Outcome::Placed)
        {
            text += &format!("; it rejected {rejections}");
        }
        let stale = decisions::rows(notes, |_| edits > 0).into_iter().filter_map(|(target, row)| {
            let difference = row.differences.into_iter().find(|text| !text.starts_with("reported room"))?;
            Some(format!("{} was {difference}", records.target_name(target)))
        });
        text.extend(Some(words::listed(stale.collect())).filter(|all| !all.is_empty()).map(|all| format!("; {all}")));
        let entry = Entry::new(at, "scheduler", Role::Decision, text);
        if edits == 0 {
            self.journal.add_repeatable(entry)
        } else {
            self.journal.add(entry)
        };
    }

    fn table(&self, at: Time) -> Verdicts {
        let row = |placement: &Placement| VerdictRow {
            name: placement.name.clone(),
            verdict: Some(placement.verdict.verdict.clone()).filter(|it| !it.is_empty()).unwrap_or_else(|| {
                if placement.verdict.figures.is_empty() { "not examined" } else { "passed over" }.to_owned()
            }),
            share: placement.share,
            running: placement.running,
            ..placement.verdict.clone()
        };
        let shown =
            self.placements.values().filter(|it| it.is_bound || it.running > 0 || it.verdict != VerdictRow::default());
        let mut rows: Vec<VerdictRow> = shown.map(row).collect();
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        let heading = match (self.demand(), self.decided) {
            (None, _) => format!("each demand's latest verdict on {}", self.name),
            (_, None) => "no decision has been made".to_owned(),
            (_, Some((when, outcome))) => {
                format!("the decision of {when} is in force, which {}", words::outcome(outcome))
            }
        };
        Verdicts { at, heading, rows }
    }

    pub fn finish<'a>(mut self, findings: impl Iterator<Item = &'a Finding>) -> Story {
        let verdicts = self.table_due.map(|due| self.table(due)).or(self.verdicts.take());
        let (is_demand, mut entries) = (self.demand().is_some(), self.journal.entries);
        entries.retain(|entry| entry.line.times > 0);
        entries.sort_by_key(|entry| entry.line.at);
        let own =
            findings.filter(|it| it.subject == self.name || (!is_demand && it.target.as_ref() == Some(&self.name)));
        let endings = own
            .map(|it| Explanation { finding: it.clone(), because: causes::because(it, &entries, is_demand) })
            .collect();
        Story { subject: self.name, lines: entries.into_iter().map(|entry| entry.line).collect(), endings, verdicts }
    }
}
