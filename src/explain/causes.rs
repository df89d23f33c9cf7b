//! Why a finding came about, including what did not happen.

use super::journal::{Entry, Role};
use crate::fleet::{Cause, Duration, Finding, FindingKind, Time};

/// A trigger may be logged this long after the start of the finding that it caused.
const TRIGGER_WINDOW: Duration = Duration::seconds(2);

const LISTED_DEVIATIONS: usize = 3;

fn describe(entry: &Entry) -> String {
    let Entry { line, .. } = entry;
    let actor = if matches!(entry.role, Role::Decision | Role::Skip | Role::NotQueued) { "the scheduler " } else { "" };
    let repeats = if line.times > 1 {
        format!(" ({} times, until {})", line.times, line.last.to_the_second())
    } else {
        String::new()
    };
    format!("at {}, {actor}{}{repeats}", line.at.to_the_second(), line.text)
}

/// The entries are in time order. `is_demand` says whether the story follows a scheduler's work on its subject.
pub fn because(finding: &Finding, all: &[Entry], is_demand: bool) -> Vec<String> {
    let is_an_act = !finding.kind.is_lasting_state();
    // What ends a finding comes before its end and is no part of its cause, so only its first half is looked at.
    let midpoint = |until: Time| finding.since + Duration::millis((until - finding.since).as_millis() / 2);
    let horizon = if is_an_act { Some(finding.since) } else { finding.until.map(midpoint) };
    let entries = &all[..all.partition_point(|entry| horizon.is_none_or(|horizon| entry.line.at <= horizon))];
    let other =
        if is_demand { finding.target.as_ref() } else { finding.detail.about.as_ref().or(Some(&finding.subject)) };
    let concerns = |entry: &Entry| other.is_none() || entry.about.as_ref() == other;
    let last = |test: &dyn Fn(&Entry) -> bool| entries.iter().rposition(test);

    let is_early_trigger = |entry: &Entry| {
        entry.role == Role::Trigger && entry.line.at <= finding.since + TRIGGER_WINDOW && entry.line.by != "scheduler"
    };
    let trigger = last(&is_early_trigger);
    let target_trigger = last(&|it| is_early_trigger(it) && it.about.is_some() && other.is_some() && concerns(it));
    let after = |position: &usize| trigger.is_none_or(|trigger| *position > trigger);
    let cycle = last(&|it| it.role == Role::Decision).filter(after).or(last(&|it| it.role == Role::Skip).filter(after));
    let blocked = last(&|it| {
        it.role == Role::Blocked && it.about.is_some() && (concerns(it) || !is_demand) && it.line.last >= finding.since
    });
    let not_queued = last(&|it| it.role == Role::NotQueued)
        .filter(|position| after(position) && Some(*position) > cycle && !is_an_act);
    let latest = last(&|it| it.role == Role::Trigger && it.about.is_some() && concerns(it)).filter(|_| other.is_some());
    let assigned = last(&|it| it.role == Role::Detail && it.line.by == "scheduler" && other.is_some() && concerns(it))
        .filter(after);
    let mut steps: Vec<usize> =
        [target_trigger, trigger, cycle, assigned, blocked, not_queued, latest].into_iter().flatten().collect();
    let deviations = (0..entries.len()).rev().filter(|position| entries[*position].role == Role::Deviation);
    steps.extend(deviations.take(LISTED_DEVIATIONS));
    steps.sort_unstable();
    steps.dedup();
    let mut because: Vec<String> = steps.iter().map(|position| describe(&entries[*position])).collect();

    // No cycle of the scheduler would help with these.
    let is_elsewhere = finding.kind == FindingKind::StuckRollout
        || matches!(finding.cause, Cause::FailingRevision | Cause::DeleteRefused);
    if is_demand && !is_an_act && !is_elsewhere {
        let since = cycle.or(trigger).map_or(Time::ZERO, |position| entries[position].line.last);
        let queued = entries.iter().any(|entry| entry.role == Role::Queued && entry.line.last > since);
        let next = |horizon: Time| {
            all.iter().find(|it| matches!(it.role, Role::Decision | Role::Skip) && it.line.at > horizon)
        };
        let until =
            horizon.and_then(next).map_or(String::new(), |next| format!(" until {}", next.line.at.to_the_second()));
        because.push(match (queued, cycle) {
            (true, _) => format!("{} was queued, but no cycle ran after that{until}", finding.subject),
            (false, None) => format!("no watcher queued {}; no cycle ran after that{until}", finding.subject),
            (false, Some(position)) if entries[position].line.times > 1 => format!("no other cycle ran{until}"),
            (false, Some(_)) => format!("nothing queued {} again; no other cycle ran{until}", finding.subject),
        });
    }
    because
}
