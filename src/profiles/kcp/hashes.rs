//! The hashes under which kcp records its choices in annotations.

use num_bigint::BigUint;
use sha2::{Digest, Sha224};

const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn digits(bytes: &[u8], base: u32) -> impl Iterator<Item = char> {
    BigUint::from_bytes_be(bytes).to_radix_be(base).into_iter().map(|digit| char::from(DIGITS[usize::from(digit)]))
}

pub fn shard_hash(shard: &str) -> String {
    let digest = Sha224::digest(shard);
    digest.iter().take_while(|byte| **byte == 0).map(|_| '0').chain(digits(&digest, 36)).take(8).collect()
}

pub fn target_key(workspace: &str, target: &str) -> String {
    digits(&Sha224::new().chain_update(workspace).chain_update(target).finalize(), 62).collect()
}
