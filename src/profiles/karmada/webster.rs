//! Splitting a whole number by weights: Webster's method, also known as Sainte-Laguë.

use std::cmp::Reverse;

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
    // Rounding takes at most half a seat from each, so shares of this larger number include every claim that wins.
    let scale = (total as f64 + weights.len() as f64 / 2.0 + 1.0) / sum.max(1) as f64;
    let mut claims = Vec::with_capacity(2 * weights.len());
    for (recipient, weight) in weights.iter().enumerate() {
        let most = (*weight as f64 * scale + 0.5) as Replicas;
        claims.extend((seats[recipient]..most).map(|seats| claim(recipient, seats)));
    }
    let left = usize::try_from(total - seats.iter().sum::<Replicas>()).unwrap_or(0);
    if left < claims.len() {
        claims.select_nth_unstable_by_key(left, |it| Reverse(*it));
    }
    claims.iter().take(left).for_each(|(_, Reverse((_, _, recipient)))| seats[*recipient] += 1);
    seats
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Stream, SubjectKey};

    #[test]
    fn it_equals_giving_out_seats_one_by_one() {
        for case in 0..3000 {
            let mut random = Stream::new(case, "webster").open(SubjectKey::default(), 0);
            let (total, heaviest) = (random.between(0, 60), 1 << random.between(0, 40));
            let weights: Vec<i64> = (0..random.between(1, 30)).map(|_| random.between(0, heaviest)).collect();
            let mut seats = vec![0; weights.len()];
            for _ in 0..total {
                let claim = |at: &usize| {
                    ((weights[*at] as f64 / (2 * seats[*at] + 1) as f64).to_bits(), Reverse((seats[*at], *at)))
                };
                if let Some(best) = (0..weights.len()).filter(|at| weights[*at] > 0).max_by_key(claim) {
                    seats[best] += 1;
                }
            }
            assert_eq!(webster(total, &weights, |at| at as i64), seats, "{total} by {weights:?}");
        }
    }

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
