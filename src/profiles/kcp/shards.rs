//! Workspace to shard. The choice is recorded once, and no other shard is ever tried.

use super::hashes;
use crate::fleet::{Note, Outcome, Rejection};
use crate::profile::{Safeguards, Terminating};
use crate::scheduler::parts::filter::{candidates, policy_rejection, reject_if};
use crate::scheduler::{Cycle, Decision, Edit};

pub fn decide(safeguards: &Safeguards, cycle: &mut Cycle<'_>) -> Decision {
    let demand = cycle.demand;
    if cycle.view.placement(demand).next().is_some() {
        return Decision::default();
    }
    let skip_terminating = safeguards.terminating.is_some_and(|it| it != Terminating::Ignore);
    // Health and load are not looked at, so a dead shard keeps getting its share.
    let shards = candidates(cycle, |shard| {
        policy_rejection(&demand.policy, shard)
            .or_else(|| reject_if(safeguards.skip_cordoned && shard.spec.cordoned, Rejection::Cordoned))
            .or_else(|| reject_if(skip_terminating && shard.is_terminating(), Rejection::Terminating))
    });
    let Some(shard) = cycle.random.pick(&shards) else { return Decision::new(Outcome::NothingFits, Vec::new()) };
    cycle.notes.add(shard.id, || Note::Remark(format!("recorded as {}", hashes::shard_hash(&shard.name))));
    Decision::new(Outcome::Placed, vec![Edit::bind(shard.id, Some(1))])
}
