//! Numbers that sort targets as their names do.

use super::{IdMap, TargetId, visits};

/// Ranks have gaps between them, so that a new cluster seldom changes any other's.
///
/// The first target has 0, as does one that a cache does not know yet. Another first rank would undo that tie, and
/// could change a decision.
#[derive(Clone, Debug, Default)]
pub struct Ranks(IdMap<TargetId, u32>);

impl Ranks {
    pub fn of(&self, id: TargetId) -> u32 {
        self.0[id]
    }

    /// The target at `position` is the new one.
    pub fn add(&mut self, by_name: &[TargetId], position: usize) {
        // It leaves half of all numbers for names that come after the last.
        let gap = (u32::MAX / 2 / by_name.len() as u32).max(1);
        let before = position.checked_sub(1).map(|at| self.of(by_name[at]));
        let after = by_name.get(position + 1).map_or(u32::MAX, |id| self.of(*id));
        match before.filter(|before| after - before > 1) {
            Some(before) => self.0[by_name[position]] = before + gap.min((after - before) / 2),
            None => {
                visits::add(by_name.len());
                by_name.iter().zip(0..).for_each(|(id, number)| self.0[*id] = number * gap);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_keep_their_order_wherever_targets_are_added() {
        let places: [fn(usize) -> usize; 5] =
            [|_| 0, |len| len, |len| len / 2, |len| len.min(1), |len| len * 7919 % 104_729 % (len + 1)];
        for place in places {
            let (mut by_name, mut ranks) = (Vec::new(), Ranks::default());
            for id in 0..500 {
                by_name.insert(place(id), TargetId::from(id));
                ranks.add(&by_name, place(id));
                assert_eq!(ranks.of(by_name[0]), 0);
                assert!(by_name.is_sorted_by(|one, other| ranks.of(*one) < ranks.of(*other)), "{id}");
            }
        }
    }
}
