//! The `default` profile: this project's own scheduler.
//!
//! A decision takes stock of each binding ([`seat`]), picks the targets ([`choose`]), sets a goal for each
//! ([`divide`]), and then lets go of what the goals leave over only as replacements come up ([`retire`]).

mod choose;
mod divide;
mod filter;
mod notes;
mod requests;
mod retire;
mod seat;
mod shortlist;
mod waits;

use smallvec::SmallVec;

use self::filter::Filter;
use self::seat::Seat;
use self::waits::{Wait, Waits};
use super::{Cycle, Decision, Edit, Notice, Safeguards, Scheduler};
use crate::fleet::{
    Binding, Demand, DemandId, DemandKind, Duration, Mode, Opaque, Outcome, PerTarget, Records, Replicas, Sieve,
    TargetId, Time,
};

pub struct DefaultScheduler {
    filter: Filter,
    sieve: Sieve,
    waits: Waits,
    /// Kept between decisions to spare its allocation.
    seats: Vec<Seat>,
}

/// The memo: what the placement last settled under.
struct Balance {
    weights: PerTarget,
    min: PerTarget,
    rebalances: u32,
}

impl Balance {
    fn is_outdated(demand: &Demand) -> bool {
        let differs = |memo: &Self| {
            memo.weights != demand.policy.weights
                || memo.min != demand.policy.min
                || memo.rebalances != demand.rebalances
        };
        demand.memo.get().is_some_and(differs)
    }

    fn of(Demand { policy, rebalances, .. }: &Demand) -> Opaque {
        Opaque::new(Self { weights: policy.weights.clone(), min: policy.min.clone(), rebalances: *rebalances })
    }
}

/// Whether a target from which the demand was just evicted may have it back.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evicted {
    Avoid,
    /// It may have this many replicas.
    UpTo(Replicas),
}

impl DefaultScheduler {
    pub fn new(safeguards: Safeguards, failover: Duration) -> Self {
        let filter = Filter { safeguards, failover };
        Self { filter, sieve: Sieve::default(), waits: Waits::default(), seats: Vec::new() }
    }

    /// Fills `self.seats` with a goal for each target. Returns whether some target lacked only the room.
    fn set_goals(&mut self, view: &Records, demand: &Demand, now: Time, evicted: Evicted) -> bool {
        let (filter, seats) = (&self.filter, &mut self.seats);
        let rebalance = Balance::is_outdated(demand);
        seats.clear();
        seats.extend(view.placement(demand).map(|binding| Seat::held(filter, view, demand, binding, now)));
        for seat in seats.iter_mut().filter(|_| rebalance && demand.policy.mode == Mode::Divide) {
            let most = demand.policy.most_given(seat.target);
            (seat.keep, seat.ceiling) = (seat.keep.min(most), seat.ceiling.min(most));
        }
        choose::incumbents(view, demand, seats);
        if rebalance || choose::needs_newcomers(demand, seats) {
            let barred =
                |binding: &Binding| binding.serves(demand) || (binding.is_evicted() && evicted == Evicted::Avoid);
            let admitted = self.sieve.passing(view, demand.policy.id, |target| filter.admits(&demand.policy, target));
            let taken: SmallVec<[TargetId; 8]> =
                view.bindings(demand.id).iter().filter(|it| barred(it)).map(|it| it.target).collect();
            shortlist::add_vacant(view, demand, admitted.filter(|id| taken.binary_search(id).is_err()), seats);
            if let Evicted::UpTo(most) = evicted {
                let was_left = |seat: &Seat| view.bindings_on(demand.id, seat.target).iter().any(Binding::is_evicted);
                let returning = seats.iter_mut().filter(|seat| seat.binding.is_none() && was_left(seat));
                returning.for_each(|seat| seat.ceiling = seat.ceiling.min(most));
            }
            choose::newcomers(view, demand, seats);
        }
        let cramped = seats.iter().any(|seat| seat.cramped);
        seats.retain(|seat| seat.chosen || seat.binding.is_some());
        match demand.policy.mode {
            Mode::Divide => divide::set_goals(view, demand, seats, rebalance),
            Mode::Duplicate => seats.iter_mut().filter(|seat| seat.chosen).for_each(|seat| seat.goal = seat.ceiling),
        }
        cramped
    }

    fn planned(&self) -> Replicas {
        self.seats.iter().map(|seat| seat.goal).sum()
    }

    fn place(&mut self, view: &Records, demand: &Demand, now: Time) -> Decision {
        let anywhere = Evicted::UpTo(demand.replicas);
        let mut cramped =
            self.set_goals(view, demand, now, if demand.goes_everywhere() { anywhere } else { Evicted::Avoid });
        if view.bindings(demand.id).iter().any(Binding::is_evicted) {
            // Only what fits nowhere else goes back, unless a limit on clusters makes that too little.
            for evicted in [Evicted::UpTo(demand.wanted() - self.planned()), anywhere] {
                if self.planned() < demand.wanted() {
                    cramped = self.set_goals(view, demand, now, evicted);
                }
            }
        }
        let planned = self.planned();
        let short = planned < demand.wanted();
        let settling = retire::hold_until_replaced(demand, &mut self.seats);
        retire::keep_the_homeless(demand, &mut self.seats);
        let open_ended = demand.goes_everywhere() && demand.wanted() > 0;
        self.waits.set(demand, Wait { target: short || open_ended, room: cramped && (short || open_ended), settling });

        let remember = demand.kind() == DemandKind::Workload
            && (demand.memo.get::<Balance>().is_none() || (Balance::is_outdated(demand) && !settling));
        Decision {
            outcome: match planned {
                _ if !short => Outcome::Placed,
                0 => Outcome::NothingFits,
                _ => Outcome::Partial,
            },
            edits: self.seats.iter().filter_map(|seat| seat.edit(view, demand)).collect(),
            again: seat::next_failover(&self.seats),
            memo: remember.then(|| Balance::of(demand)),
        }
    }
}

impl Scheduler for DefaultScheduler {
    fn wake(&mut self, view: &Records, notice: Notice<'_>, _now: Time, woken: &mut Vec<DemandId>) {
        self.waits.wake(&self.filter, view, notice, woken);
    }

    fn decide(&mut self, cycle: &mut Cycle<'_>) -> Decision {
        if cycle.notes.are_wanted() {
            notes::take(&self.filter, cycle);
        }
        if cycle.demand.kind() != DemandKind::Request {
            return self.place(cycle.view, cycle.demand, cycle.now);
        }
        let (decision, settling) = requests::decide(&self.filter, cycle);
        self.waits.set(cycle.demand, Wait { settling, ..Wait::default() });
        decision
    }

    fn release(&mut self, view: &Records, demand: &Demand) -> Vec<Edit> {
        self.waits.set(demand, Wait::default());
        if demand.kind() == DemandKind::Request {
            requests::vacate(&self.filter, view, demand, &[])
        } else {
            Vec::new()
        }
    }
}
