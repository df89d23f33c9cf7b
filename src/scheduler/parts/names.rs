//! Names for clusters made on demand.

use data_encoding::BASE32_NOPAD;
use shake::Shake128;
use shake::digest::{ExtendableOutput, Update, XofReader};

use crate::random::Source;

pub const RANDOM_SUFFIX_LENGTH: usize = 5;

/// Eight characters that depend only on `text`, so that a request leads to the same cluster every time.
pub fn hashed_suffix(text: &str) -> String {
    let mut bytes = [0_u8; 5];
    Shake128::default().chain(text).finalize_xof().read(&mut bytes);
    BASE32_NOPAD.encode(&bytes).to_ascii_lowercase()
}

/// For a request whose earlier names are still in use.
pub fn nth_hashed_suffix(text: &str, attempt: u32) -> String {
    if attempt == 0 { hashed_suffix(text) } else { hashed_suffix(&format!("{text}#{attempt}")) }
}

/// What an API server appends to a generated name.
pub fn random_suffix(random: &mut dyn Source) -> String {
    const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    let letters = (0..RANDOM_SUFFIX_LENGTH).filter_map(|_| LETTERS.get(random.noise(LETTERS.len() as u64, 1) as usize));
    letters.map(|letter| char::from(*letter)).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hashed_suffix_has_its_golden_value() {
        assert_eq!(super::hashed_suffix("team/a"), "6ptbi2yp");
    }
}
