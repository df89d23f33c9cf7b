//! Which targets take part, when a demand limits how many may.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::seat::{Seat, Standing};
use crate::fleet::{Demand, Mode, Name, Records, Replicas};

fn open_slots(demand: &Demand, seats: &[Seat]) -> usize {
    demand.clusters.map_or(usize::MAX, |slots| (slots as usize).saturating_sub(chosen(seats).count()))
}

fn chosen(seats: &[Seat]) -> impl Iterator<Item = &Seat> {
    seats.iter().filter(|seat| seat.chosen)
}

fn reach(seats: &[Seat]) -> Replicas {
    chosen(seats).map(|seat| seat.ceiling).sum()
}

/// Of too many incumbents, those that can keep the most running stay.
pub fn incumbents(view: &Records, demand: &Demand, seats: &mut [Seat]) {
    let partial = |seat: &Seat| demand.policy.mode == Mode::Duplicate && seat.ceiling < demand.replicas;
    let staying = |seat: &Seat| Reverse(seat.running.min(seat.keep));
    // In the middle of a move, a terminating seat may be one of those that the move counts on.
    let counted_on = demand.policy.mode == Mode::Divide
        && !are_enough(demand, seats, |seat| !seat.standing.is_fading())
        && are_enough(demand, seats, |seat| seat.ready);
    let last = |seat: &Seat| if counted_on { !seat.ready } else { seat.standing.is_fading() };
    fill(view, demand, seats, |seat| (seat.keep > 0).then(|| (last(seat), partial(seat), staying(seat))));
}

/// Whether as many of these seats as the demand may use can keep all that it wants.
fn are_enough(demand: &Demand, seats: &[Seat], counts: impl Fn(&Seat) -> bool) -> bool {
    let mut keeps: SmallVec<[Replicas; 8]> = seats.iter().filter(|seat| counts(seat)).map(|seat| seat.keep).collect();
    keeps.sort_unstable();
    keeps.iter().rev().take(open_slots(demand, seats)).sum::<Replicas>() >= demand.wanted()
}

pub fn needs_newcomers(demand: &Demand, seats: &[Seat]) -> bool {
    let whole = chosen(seats).map(|seat| seat.keep).sum::<Replicas>() >= demand.wanted();
    let settled = whole && !demand.goes_everywhere();
    demand.wanted() > 0 && !settled && (open_slots(demand, seats) > 0 || reach(seats) < demand.wanted())
}

pub fn newcomers(view: &Records, demand: &Demand, seats: &mut [Seat]) {
    let usable = |seat: &Seat| seat.standing == Standing::Open && seat.ceiling > 0;
    let partial = |seat: &Seat| demand.policy.mode == Mode::Duplicate && seat.ceiling < demand.replicas;
    fill(view, demand, seats, |seat| {
        (usable(seat) && !(partial(seat) && demand.goes_everywhere())).then(|| partial(seat))
    });
    if demand.goes_everywhere() && chosen(seats).all(|seat| !seat.ready || seat.standing.is_fading()) {
        // No cluster can take a whole copy, so the roomiest gets what fits.
        let roomiest = seats.iter_mut().filter(|seat| usable(seat)).min_by_key(|seat| seat.preference());
        roomiest.into_iter().for_each(|seat| seat.chosen = true);
    } else if reach(seats) < demand.wanted() {
        trade_up(demand, seats);
    }
}

/// Fills the open slots by `tier`, then by spread, then by preference. Seats without a tier are passed over.
fn fill<T: Ord + Copy>(view: &Records, demand: &Demand, seats: &mut [Seat], tier: impl Fn(&Seat) -> Option<T>) {
    let slots = open_slots(demand, seats);
    let waiting = seats.iter().enumerate().filter(|(_, seat)| !seat.chosen);
    let mut line: SmallVec<[_; 8]> =
        waiting.filter_map(|(index, seat)| Some((tier(seat)?, seat.preference(), index))).collect();
    if line.len() > slots && !demand.policy.spread.is_empty() {
        let mut domains = Domains::new(view, demand, seats);
        for _ in 0..slots {
            let best = (0..line.len()).min_by_key(|at| (line[*at].0, domains.crowding(line[*at].2), line[*at].1));
            let Some((_, _, index)) = best.map(|at| line.swap_remove(at)) else { break };
            seats[index].chosen = true;
            domains.occupy(index);
        }
        return;
    }
    if line.len() > slots {
        line.select_nth_unstable(slots);
    }
    line.iter().take(slots).for_each(|(_, _, index)| seats[*index].chosen = true);
}

/// Trades small seats for larger ones. Replicas move only if that makes the demand, or one copy of it, whole.
fn trade_up(demand: &Demand, seats: &mut [Seat]) {
    let tradable = |seat: &Seat| matches!(seat.standing, Standing::Open | Standing::Terminating);
    let (mut givers, mut takers): (Vec<usize>, Vec<usize>) =
        (0..seats.len()).filter(|index| tradable(&seats[*index])).partition(|index| seats[*index].chosen);
    givers.sort_by_key(|index| (seats[*index].ceiling, Reverse(seats[*index].preference())));
    takers
        .sort_by_key(|index| (Reverse(seats[*index].ceiling), Reverse(seats[*index].keep), seats[*index].preference()));

    let mut lacking = demand.wanted() - reach(seats);
    let mut trades: Vec<(usize, usize)> = Vec::new();
    for (giver, taker) in givers.into_iter().zip(takers) {
        let gain = seats[taker].ceiling - seats[giver].ceiling;
        if lacking <= 0 || gain <= 0 {
            break;
        }
        lacking -= gain;
        trades.push((giver, taker));
    }
    for (giver, taker) in trades {
        if lacking <= 0 || seats[giver].keep == 0 || seats[taker].ceiling == demand.replicas {
            (seats[giver].chosen, seats[taker].chosen) = (false, true);
        }
    }
}

/// How many chosen seats each value of each spread label has.
struct Domains<'a> {
    /// By seat, then by label.
    values: Vec<SmallVec<[Option<&'a Name>; 2]>>,
    counts: FxHashMap<(usize, &'a Name), usize>,
}

impl<'a> Domains<'a> {
    fn new(view: &'a Records, demand: &Demand, seats: &[Seat]) -> Self {
        let value = |seat: &Seat, label: &Name| view.target(seat.target)?.spec.labels.get(label);
        let values =
            seats.iter().map(|seat| demand.policy.spread.iter().map(|spread| value(seat, &spread.by)).collect());
        let mut domains = Self { values: values.collect(), counts: FxHashMap::default() };
        (0..seats.len()).filter(|index| seats[*index].chosen).for_each(|index| domains.occupy(index));
        domains
    }

    fn occupy(&mut self, seat: usize) {
        for (label, value) in self.values[seat].iter().enumerate() {
            if let Some(value) = value {
                *self.counts.entry((label, value)).or_default() += 1;
            }
        }
    }

    /// A cluster without the label comes last.
    fn crowding(&self, seat: usize) -> SmallVec<[usize; 2]> {
        let count = |label: usize, value: &'a Name| self.counts.get(&(label, value)).copied().unwrap_or(0);
        self.values[seat]
            .iter()
            .enumerate()
            .map(|(label, value)| value.map_or(usize::MAX, |it| count(label, it)))
            .collect()
    }
}
