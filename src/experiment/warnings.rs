//! What a run did not get to test.

use crate::checks::{CheckResults, Undecided};
use crate::fleet::{FindingKind, Verb};
use crate::scenario::Plan;
use crate::world::World;

const LISTED_WARNINGS: usize = 5;

pub fn warnings(plan: &Plan, world: &World<'_>, mut misses: Vec<String>, checked: &CheckResults) -> Vec<String> {
    let mut warnings: Vec<String> = plan.warnings.iter().map(|warning| warning.message().to_owned()).collect();
    misses.extend(world.unused_pins().map(|(verb, at)| format!("`{verb}` at {at} found no step to act on")));
    if misses.len() > LISTED_WARNINGS {
        let more = misses.split_off(LISTED_WARNINGS).len();
        misses.push(format!("{more} more events found nothing to act on"));
    }
    warnings.extend(misses);
    let stalls = || checked.findings.iter().filter(|it| it.kind == FindingKind::StalledEvent);
    let is_reported =
        |verb: Verb| stalls().any(|it| it.detail.want.is_some() && it.detail.about.as_deref() == Some(verb.into()));
    let draining = world.unfinished_upgrades().filter(|name| stalls().all(|it| it.subject != **name));
    warnings.extend(
        draining
            .take(LISTED_WARNINGS)
            .map(|name| format!("the run ended at {} before {name} was drained for its upgrade", world.end())),
    );
    warnings.extend(world.unfinished_waves().filter(|(verb, ..)| !is_reported(*verb)).map(|(verb, started, all)| {
        format!("the run ended at {} with only {started} of the {all} waves of `{verb}` begun", world.end())
    }));
    for alike in checked.undecided.chunk_by(|one, other| one.0 == other.0) {
        let Some(((what, first), others)) = alike.split_first() else { continue };
        let what = match what {
            Undecided::Shortfall => "replicas are missing",
            Undecided::Breach => "replicas break its policy",
            Undecided::Rollout => "copies lack its newest revision",
        };
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        let name = &plan.catalog.demands[*first].name;
        warnings.push(format!(
            "the run is too short to judge {name}{others}: {what} at {}, but their deadline is later; raise `duration`",
            world.end()
        ));
    }
    warnings
}
