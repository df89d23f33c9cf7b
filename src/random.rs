//! Seeded random streams.
//!
//! A draw is addressed by purpose, subject and occurrence instead of taken from one shared sequence. Removing an
//! event or a cluster therefore shifts no draw about a subject that it does not affect, and two variants under one seed
//! get the same draws.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

const MAX_HASHED_CANDIDATES: usize = 2000;

/// Stands for a name when addressing draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubjectKey(u64);

impl SubjectKey {
    pub fn of(name: &str) -> Self {
        Self(Sha256::digest(name).iter().take(8).fold(0, |key, byte| key << 8 | u64::from(*byte)))
    }

    /// The key of an ordered pair, such as a workload on a cluster.
    pub fn with(self, other: Self) -> Self {
        Self(self.0.rotate_left(29) ^ other.0)
    }
}

/// All the draws of one purpose under one seed.
#[derive(Clone, Debug)]
pub struct Stream {
    first_half: u128,
    second_half: u128,
}

impl Stream {
    pub fn new(seed: u64, purpose: &str) -> Self {
        let key: [u8; 32] = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize().into();
        let half = |from: usize| u128::from_le_bytes(std::array::from_fn(|at| key[from + at]));
        Self { first_half: half(0), second_half: half(16) }
    }

    #[inline]
    pub fn open(&self, subject: SubjectKey, occurrence: u64) -> Random {
        let mut key = [0_u8; 32];
        let address = u128::from(subject.0) << 64 | u128::from(occurrence);
        key[..16].copy_from_slice(&(self.first_half ^ address).to_le_bytes());
        key[16..].copy_from_slice(&self.second_half.to_le_bytes());
        Random(ChaCha8Rng::from_seed(key))
    }
}

/// The only randomness that a scheduler or controller has.
pub trait Source {
    /// A number in `0..bound`, and 0 for an empty range.
    fn below(&mut self, bound: u64) -> u64;

    /// The same draw, for a name or a seed. It has too many results to try them all, and `variants` stand for the rest.
    fn noise(&mut self, bound: u64, _choices: u64) -> u64 {
        self.below(bound)
    }
}

impl dyn Source + '_ {
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }
}

/// Samplers built on raw words, because rand's own ranges and shuffles change between its versions.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

impl Source for Random {
    /// Uniform. The bias is at most `bound / 2^64`.
    fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(bound)) >> 64) as u64
    }
}

impl Random {
    /// Goes to where it would be after that many draws. Each sampler takes one 64-bit word.
    pub fn seek(&mut self, draws: u32) {
        self.0.set_word_pos(2 * u128::from(draws));
    }

    /// Uniform in `low..=high`.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        if low >= high {
            return low;
        }
        low.saturating_add_unsigned(self.below(high.abs_diff(low).saturating_add(1)))
    }

    /// Exponential, rounded to a whole number. `libm` gives the same logarithm on every platform.
    pub fn exponential(&mut self, mean: i64) -> i64 {
        let uniform = ((self.0.next_u64() >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        (-libm::log(uniform) * mean as f64).round() as i64
    }

    /// One of `count` positions, by rendezvous hashing: removing a candidate that was not picked leaves the pick as it is.
    /// That looks at every candidate, so a large set is picked from by position.
    pub fn pick_by_hash(&mut self, count: usize, key: impl Fn(usize) -> SubjectKey) -> usize {
        if count > MAX_HASHED_CANDIDATES {
            return self.below(count as u64) as usize;
        }
        let word = self.0.next_u64();
        let hash = |position: &usize| {
            let mixed = (word ^ key(*position).0).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            (mixed ^ mixed >> 31).wrapping_mul(0x94d0_49bb_1331_11eb)
        };
        (0..count).min_by_key(hash).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draws(seed: u64, purpose: &str, subject: &str, occurrence: u64) -> [u64; 3] {
        let mut random = Stream::new(seed, purpose).open(SubjectKey::of(subject), occurrence);
        [(); 3].map(|()| random.below(1_000_000))
    }

    #[test]
    fn draws_match_their_golden_values() {
        assert_eq!(draws(0, "watch", "web", 0), [541_172, 931_203, 244_709]);
    }

    #[test]
    fn every_part_of_the_address_changes_the_draws() {
        let base = draws(0, "watch", "web", 0);
        assert_ne!(base, draws(1, "watch", "web", 0));
        assert_ne!(base, draws(0, "apply", "web", 0));
        assert_ne!(base, draws(0, "watch", "api", 0));
        assert_ne!(base, draws(0, "watch", "web", 1));
    }

    #[test]
    fn seeking_gives_the_draw_that_counting_up_would() {
        let mut random = Stream::new(0, "watch").open(SubjectKey::of("web"), 0);
        random.seek(2);
        assert_eq!(random.below(1_000_000), 244_709);
    }

    #[test]
    fn a_range_is_covered_evenly_with_both_ends() {
        let mut random = Stream::new(7, "test").open(SubjectKey::default(), 0);
        let mut seen = [0; 4];
        for _ in 0..4000 {
            seen[(random.between(5, 8) - 5) as usize] += 1;
        }
        assert!(seen.iter().all(|count| (900..1100).contains(count)), "{seen:?}");
    }
}
