//! The test of the detectors: each bug that is planted in the scheduler is caught in some random story.

use std::sync::Arc;

use fleetsim::internals::experiment::RunConfig;
use fleetsim::internals::fleet::{Change, Demand, DemandId, PolicyId, Records, Target, Time};
use fleetsim::internals::scenario::Plan;
use fleetsim::internals::scheduler::{Cycle, Decision, Edit, Scheduler, WakeEvent};
use rayon::prelude::*;

use crate::planted_bugs::{BUGS, Bug};
use crate::random_story::{RandomStory, seeds};
use crate::support::{findings, plan};

#[derive(Clone)]
struct Planted {
    bug: Bug,
    inner: Box<dyn Scheduler>,
    decisions: usize,
}

fn misread_targets(view: &Records, misread: fn(&mut Target)) -> Records {
    let mut seen = view.clone();
    for old in view.targets() {
        let mut new = Target::clone(old);
        misread(&mut new);
        new.version.0 += 1;
        seen.apply(&Change::Target { old: Some(old.clone()), new: Arc::new(new), gone: false });
    }
    seen
}

impl Scheduler for Planted {
    fn wake(&mut self, view: &Records, event: WakeEvent, now: Time, woken: &mut Vec<DemandId>) {
        let before = woken.len();
        self.inner.wake(view, event, now, woken);
        if matches!((self.bug, event), (Bug::SleepsThrough(ignores), WakeEvent::Change(change)) if ignores(change)) {
            woken.truncate(before);
        }
    }

    fn decide(&mut self, cycle: &mut Cycle) -> Decision {
        let (mut demand, mut view) = (cycle.demand.clone(), None);
        // Verdicts are cached by the policy's id, and the cache must not outlive a misread view.
        self.decisions += 1;
        Arc::make_mut(&mut demand.policy).id = PolicyId::from(self.decisions);
        match self.bug {
            Bug::MisreadsTarget(misread) => view = Some(misread_targets(cycle.view, misread)),
            Bug::MisreadsDemand(misread) => misread(&mut demand),
            Bug::MisreadsPolicy(misread) => misread(Arc::make_mut(&mut demand.policy)),
            _ => {}
        }
        let view = view.as_ref().unwrap_or(cycle.view);
        let misread = &mut Cycle { view, demand: &demand, now: cycle.now, random: cycle.random, notes: cycle.notes };
        let mut decision = self.inner.decide(misread);
        if let Bug::Decides(spoil) = self.bug {
            spoil(cycle, &mut decision);
        }
        decision
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        let edits = self.inner.release(view, demand);
        if matches!(self.bug, Bug::ReleasesNothing) { Vec::new() } else { edits }
    }
}

pub fn planted(plan: &Plan, bugs: &[Bug]) -> Box<dyn Scheduler> {
    bugs.iter().fold(plan.profile.scheduler(), |inner, bug| Box::new(Planted { bug: *bug, inner, decisions: 0 }))
}

fn avoidable_findings(plan: &Plan, bug: Bug) -> Vec<String> {
    let scheduler = || planted(plan, &[bug]);
    let result = RunConfig { scheduler: Some(&scheduler), ..RunConfig::new(plan) }.run().unwrap();
    findings(&result).into_iter().filter(|it| it.ends_with('!')).collect()
}

fn stories() -> Vec<Plan> {
    seeds(1000).into_par_iter().map(|seed| plan(&RandomStory::text(seed), &[])).collect()
}

#[test]
fn each_planted_bug_is_caught_by_the_finding_that_was_listed_for_it() {
    let stories = stories();
    let is_caught = |bug: Bug, listed: &[&str]| {
        let is_listed = |finding: &String| listed.iter().any(|it| finding.starts_with(it));
        stories.par_iter().any(|plan| avoidable_findings(plan, bug).iter().any(is_listed))
    };
    let missed: Vec<_> = BUGS.iter().filter(|(_, bug, listed)| !is_caught(*bug, listed)).map(|it| it.0).collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn the_planting_itself_gives_no_avoidable_finding() {
    stories().par_iter().for_each(|plan| {
        let found = avoidable_findings(plan, Bug::MisreadsTarget(|_| {}));
        assert!(found.is_empty(), "seed {}: {found:?}", plan.seed);
    });
}
