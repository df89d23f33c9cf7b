//! Placement to location to sync target. New and old placements face the same filters, so a cordon evicts.

use super::hashes;
use super::keys::ClusterKeys;
use super::options::{Location, Options};
use crate::fleet::{Name, Note, Outcome, Problem, ProfileData, Rejection, Target};
use crate::profile::{Safeguards, Terminating};
use crate::scheduler::parts::filter::{candidates, policy_rejection, reject_if};
use crate::scheduler::parts::placement::binding_on;
use crate::scheduler::{Cycle, Decision, Edit};

pub const NO_LOCATION: Problem = Problem { code: "no_location", text: "no location" };
pub const LOCATION_GONE: Problem = Problem { code: "location_gone", text: "location gone" };

/// The memo: the name of the location that was drawn.
#[derive(Clone, Debug)]
pub struct Selection(pub Name);

/// A location is drawn with no regard to its targets, and kept while it qualifies. Also returns a new memo.
fn locate<'a>(cycle: &mut Cycle<'a>) -> (Result<Option<&'a Location>, Problem>, Option<ProfileData>) {
    let demand = cycle.demand;
    let Some(locations) = demand.policy.profile_data.get::<Options>().and_then(|it| it.locations.as_ref()) else {
        return (Ok(None), None);
    };
    let selection = demand.memo.get::<Selection>();
    if let Some(kept) = locations.iter().find(|it| selection.is_some_and(|Selection(name)| *name == it.name)) {
        return (Ok(Some(kept)), None);
    }
    let is_home = |it: &&Location| {
        cycle.view.placement(demand).filter_map(|held| cycle.view.target(held.target)).any(|at| it.targets.matches(at))
    };
    // A workload that was placed before the run began has always been in its target's location.
    let home = locations.iter().find(is_home).filter(|_| selection.is_none());
    match home.or_else(|| cycle.random.pick(locations)) {
        Some(drawn) => (Ok(Some(drawn)), Some(ProfileData::new(Selection(drawn.name.clone())))),
        None if selection.is_some() => (Err(LOCATION_GONE), Some(ProfileData::default())),
        None => (Err(NO_LOCATION), None),
    }
}

pub fn decide(safeguards: &Safeguards, cycle: &mut Cycle<'_>) -> Decision {
    let (view, demand) = (cycle.view, cycle.demand);
    let (location, memo) = locate(cycle);
    let targets = location.map(|location| valid_targets(safeguards, cycle, location)).unwrap_or_default();
    let kept = targets.iter().find(|target| binding_on(view, demand, target.id).is_some());
    let chosen = kept.or_else(|| cycle.random.pick(&targets));
    let mut edits: Vec<Edit> = Vec::new();
    if let (Some(target), None) = (chosen, kept) {
        let workspace = location.ok().flatten().map_or("root", |location| &location.workspace);
        cycle
            .notes
            .add(target.id, || Note::Remark(format!("recorded as {}", hashes::target_key(workspace, &target.name))));
        edits.push(Edit::bind(target.id, None));
    }
    let left = view.placement(demand).filter(|binding| Some(binding.target) != chosen.map(|target| target.id));
    edits.extend(left.map(|&binding| Edit::Unschedule { binding }));
    let outcome = match (location, chosen) {
        (Err(problem), _) => Outcome::Failed(problem),
        (_, None) => Outcome::NothingFits,
        (_, Some(_)) => Outcome::Placed,
    };
    Decision { memo, ..Decision::new(outcome, edits) }
}

fn valid_targets<'a>(safeguards: &Safeguards, cycle: &mut Cycle<'a>, location: Option<&Location>) -> Vec<&'a Target> {
    let (view, demand, policy, now) = (cycle.view, cycle.demand, &cycle.demand.policy, cycle.now);
    let outside = |target: &Target| {
        policy_rejection(policy, target)
            .or_else(|| reject_if(location.is_some_and(|it| !it.targets.matches(target)), Rejection::Selector))
    };
    let targets = candidates(cycle, |target| {
        // No timer is set for `evict_after`: it takes effect at the first reconcile from then on.
        let evicting = target.spec.draining
            || target
                .spec
                .profile_data
                .get()
                .is_some_and(|it: &ClusterKeys| it.evict_after.is_some_and(|at| at <= now));
        let filters_terminating = match safeguards.terminating {
            None | Some(Terminating::Ignore) => false,
            Some(Terminating::Filter) => true,
            Some(Terminating::Cap) => binding_on(view, demand, target.id).is_none(),
        };
        outside(target)
            .or_else(|| {
                reject_if(safeguards.check_apis && !target.report.apis.serve(&policy.apis), Rejection::MissingApi)
            })
            .or_else(|| reject_if(!target.is_ready(), Rejection::Unready))
            .or_else(|| reject_if(safeguards.skip_cordoned && target.spec.cordoned, Rejection::Cordoned))
            .or_else(|| reject_if(evicting, Rejection::Evicted))
            .or_else(|| reject_if(filters_terminating && target.is_terminating(), Rejection::Terminating))
    });
    if let Some(options) =
        policy.profile_data.get::<Options>().filter(|_| safeguards.check_apis && cycle.notes.are_wanted())
    {
        for target in view.clusters().filter(|target| outside(target).is_none()) {
            for (name, _) in options.api_bindings.iter().filter(|(_, apis)| !target.report.apis.serve(apis)) {
                cycle.notes.add(target.id, || Note::Remark(format!("cannot serve API binding {name}")));
            }
        }
    }
    targets
}
