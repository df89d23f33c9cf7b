//! Splitting a whole number by weights: Webster's method, also known as Sainte-Laguë.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::fleet::Replicas;

/// Each replica, or seat, in turn goes to the largest `weight / (2 * seats + 1)`. Ties go to fewer seats, then the smaller `order`.
pub fn webster(total: Replicas, weights: &[i64], order: impl Fn(usize) -> i64) -> Vec<Replicas> {
    let sum: i128 = weights.iter().map(|weight| i128::from(*weight)).sum();
    // Rounding adds less than one seat to each recipient, so this many need not be assigned one by one.
    let certain = i128::from((total - weights.len() as Replicas).max(0));
    let mut seats: Vec<Replicas> = match certain.min(sum) {
        0 => vec![0; weights.len()],
        _ => weights.iter().map(|weight| (certain * i128::from(*weight) / sum) as Replicas).collect(),
    };
    // The bits of a double that is not negative sort as the number does.
    let claim = |recipient: usize, seats: Replicas| {
        ((weights[recipient] as f64 / (2 * seats + 1) as f64).to_bits(), Reverse((seats, order(recipient), recipient)))
    };
    let recipients = (0..weights.len()).filter(|recipient| weights[*recipient] > 0);
    let mut claims: Vec<_> = recipients.map(|recipient| claim(recipient, seats[recipient])).collect();
    let left = usize::try_from(total - seats.iter().sum::<Replicas>()).unwrap_or(0);
    // No more recipients than seats can win one.
    if left < claims.len() {
        claims.select_nth_unstable_by_key(left, |it| Reverse(*it));
        claims.truncate(left);
    }
    let mut claims = BinaryHeap::from(claims);
    for _ in 0..left {
        let Some(mut best) = claims.peek_mut() else { break };
        let (_, Reverse((_, _, recipient))) = *best;
        seats[recipient] += 1;
        *best = claim(recipient, seats[recipient]);
    }
    seats
}

#[cfg(test)]
mod tests {
    use super::webster;

    #[test]
    fn a_tie_goes_to_fewer_seats_and_then_by_order() {
        assert_eq!(webster(7, &[3, 1, 1], |recipient| recipient as i64), [4, 2, 1]);
        assert_eq!(webster(7, &[3, 1, 1], |recipient| -(recipient as i64)), [4, 1, 2]);
    }

    #[test]
    fn with_fewer_seats_than_recipients_the_heaviest_win_and_may_win_twice() {
        assert_eq!(webster(3, &[1, 10, 1, 3, 2, 1], |recipient| recipient as i64), [0, 2, 0, 1, 0, 0]);
        assert_eq!(webster(2, &[1, 1, 1, 1], |recipient| -(recipient as i64)), [0, 0, 1, 1]);
    }

    #[test]
    fn a_huge_total_is_dealt_exactly() {
        assert_eq!(webster(100_000_001, &[1, 0, 3], |recipient| recipient as i64), [25_000_000, 0, 75_000_001]);
    }
}
