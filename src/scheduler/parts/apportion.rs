//! Splitting a whole number by weights: the largest-remainder method, with floors and caps.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::fleet::Replicas;

#[derive(Clone, Copy, Debug, Default)]
pub struct Recipient {
    pub weight: i64,
    pub floor: Replicas,
    /// Overrides `floor`.
    pub cap: Replicas,
}

impl Recipient {
    /// Its weight is its cap.
    pub fn up_to(cap: Replicas) -> Self {
        Self { weight: cap.max(0), floor: 0, cap: cap.max(0) }
    }

    fn floor(&self) -> Replicas {
        self.floor.min(self.cap)
    }
}

pub type Shares = SmallVec<[Replicas; 8]>;

/// Each recipient's share of `total`. Equal remainders go to the earlier recipient. What no recipient can take is left over.
pub fn apportion(total: Replicas, recipients: &[Recipient]) -> Shares {
    if recipients.iter().map(Recipient::floor).sum::<Replicas>() > total {
        let floors: Vec<Recipient> = recipients.iter().map(|recipient| Recipient::up_to(recipient.floor())).collect();
        return apportion(total, &floors);
    }
    let mut shares: Shares =
        recipients.iter().map(|recipient| if recipient.weight > 0 { 0 } else { recipient.floor() }).collect();
    let mut open: SmallVec<[usize; 8]> = (0..recipients.len()).filter(|index| recipients[*index].weight > 0).collect();
    loop {
        let left = i128::from(total - shares.iter().sum::<Replicas>());
        let weight: i128 = open.iter().map(|index| i128::from(recipients[*index].weight)).sum();
        // Quotas and bounds are compared multiplied by the total weight, which keeps them whole.
        let quota = |index: usize| left * i128::from(recipients[index].weight);
        let over = |index: usize| (quota(index) - i128::from(recipients[index].cap) * weight).max(0);
        let under = |index: usize| (i128::from(recipients[index].floor()) * weight - quota(index)).max(0);
        let (excess, lack) = open.iter().fold((0, 0), |sums, index| (sums.0 + over(*index), sums.1 + under(*index)));
        if excess == 0 && lack == 0 {
            round(left, weight, recipients, &open, &mut shares);
            return shares;
        }
        // Fixing one side may remove the other's violation, so only the side with the larger total is fixed in this round.
        open.retain(|index| {
            let (violation, bound) = if excess >= lack {
                (over(*index), recipients[*index].cap)
            } else {
                (under(*index), recipients[*index].floor())
            };
            if violation > 0 {
                shares[*index] = bound;
            }
            violation == 0
        });
    }
}

fn round(total: i128, weight: i128, recipients: &[Recipient], open: &[usize], shares: &mut [Replicas]) {
    let mut remainders: SmallVec<[(Reverse<i128>, usize); 8]> = SmallVec::with_capacity(open.len());
    let mut left = total;
    for &index in open {
        let quota = total * i128::from(recipients[index].weight);
        let whole = i64::try_from(quota)
            .ok()
            .zip(i64::try_from(weight).ok())
            .map_or_else(|| quota / weight, |(quota, weight)| (quota / weight).into());
        shares[index] = whole as Replicas;
        left -= whole;
        remainders.push((Reverse(quota - whole * weight), index));
    }
    let left = left as usize;
    if left > 0 && left < remainders.len() {
        remainders.select_nth_unstable(left);
    }
    remainders.iter().take(left).for_each(|(_, index)| shares[*index] += 1);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(total: Replicas, recipients: &[(i64, Replicas, Replicas)]) -> Vec<Replicas> {
        let recipients: Vec<_> =
            recipients.iter().map(|&(weight, floor, cap)| Recipient { weight, floor, cap }).collect();
        apportion(total, &recipients).to_vec()
    }

    #[test]
    fn remainders_go_by_largest_fraction_then_position() {
        assert_eq!(split(10, &[(1, 0, 99), (1, 0, 99), (1, 0, 99)]), [4, 3, 3]);
        assert_eq!(split(4, &[(1, 0, 99), (2, 0, 99), (4, 0, 99)]), [1, 1, 2]);
    }

    #[test]
    fn what_a_capped_party_cannot_take_goes_to_the_others() {
        assert_eq!(split(15, &[(1, 0, 99), (1, 0, 99), (1, 0, 3)]), [6, 6, 3]);
        assert_eq!(split(15, &[(1, 0, 2), (1, 0, 3), (0, 0, 99)]), [2, 3, 0]);
    }

    #[test]
    fn a_floor_raises_a_share_only_when_it_is_too_small() {
        assert_eq!(split(10, &[(1, 4, 99), (1, 0, 99)]), [5, 5]);
        assert_eq!(split(10, &[(1, 8, 99), (1, 0, 99)]), [8, 2]);
        assert_eq!(split(10, &[(1, 6, 99), (8, 0, 1)]), [9, 1]);
        assert_eq!(split(4, &[(1, 6, 99), (1, 2, 99)]), [3, 1]);
    }
}
