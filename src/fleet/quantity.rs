//! Kubernetes quantities: `4`, `0.5`, `500m`, `2Gi`, `1e3`.

use std::cmp::Ordering;
use std::str::FromStr;

use super::ParseError;

const FINEST_EXPONENT: i32 = -9;

/// A quantity as it was written: `digits` times ten to the `exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    digits: i128,
    exponent: i32,
    nanos: i128,
}

impl Quantity {
    fn new(digits: i128, exponent: i32) -> Option<Self> {
        let shift = exponent.checked_sub(FINEST_EXPONENT)?;
        let scale = 10_i128.checked_pow(shift.unsigned_abs())?;
        let nanos = if shift >= 0 { digits.checked_mul(scale)? } else { divide_up(digits, scale) };
        Some(Self { digits, exponent, nanos })
    }

    pub fn from_millis(millis: i128) -> Option<Self> {
        let millis = i64::try_from(millis).ok()?;
        let (digits, exponent) = if millis % 1000 == 0 { (millis / 1000, 0) } else { (millis, -3) };
        Some(Self { digits: digits.into(), exponent, nanos: i128::from(millis) * 1_000_000 })
    }

    /// Its digits times a power of ten, as Kubernetes computes it. That can be one step off the nearest double.
    pub fn to_f64(self) -> f64 {
        // Converting 128 bits is slow, and gives the same result where 64 are enough.
        let convert = |number: i128| i64::try_from(number).map_or_else(|_| number as f64, |number| number as f64);
        if self.exponent == 0 {
            return convert(self.digits);
        }
        let power = convert(10_i128.saturating_pow(self.exponent.unsigned_abs()));
        convert(self.digits) * if self.exponent < 0 { 1.0 / power } else { power }
    }

    /// Rounded up.
    pub fn to_millis(self) -> i128 {
        divide_up(self.nanos, 1_000_000)
    }

    /// Rounds up to a thousandth, as Kubernetes does.
    pub fn to_amount(self) -> Result<Amount, ParseError> {
        if self.digits < 0 {
            return Err(ParseError::new("an amount cannot be negative"));
        }
        i64::try_from(self.to_millis())
            .ok()
            .map(Amount)
            .filter(|amount| *amount <= Amount::MAX)
            .ok_or_else(|| ParseError::new("larger than the limit of 4Pi"))
    }
}

fn divide_up(value: i128, divisor: i128) -> i128 {
    value / divisor + i128::from(value % divisor > 0)
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The factor and the power of ten that a suffix stands for.
fn scale_of(suffix: &str) -> Option<(i128, i32)> {
    let position = |list: &[&str]| list.iter().position(|known| *known == suffix);
    if let Some(index) = position(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        return Some((1 << (10 * (index + 1)), 0));
    }
    if let Some(index) = position(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        return Some((1, 3 * index as i32 + FINEST_EXPONENT));
    }
    Some((1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
}

impl FromStr for Quantity {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let malformed = || ParseError::new(r#"not a quantity; write it like 4, 0.5, "500m" or "2Gi""#);
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || whole.len() + fraction.len() == 0 {
            return Err(malformed());
        }
        let (factor, exponent) = scale_of(suffix).ok_or_else(malformed)?;
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let build = || {
            let digits = format!("{whole}{fraction}").parse::<i128>().ok()?.checked_mul(sign * factor)?;
            Self::new(digits, exponent.checked_sub(i32::try_from(fraction.len()).ok()?)?)
        };
        build().ok_or_else(|| ParseError::new("this quantity is out of range"))
    }
}

/// An amount of a resource, in thousandths of its unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Amount(i64);

impl Amount {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1000);
    pub const MAX: Self = Self(1000 << 52);
    pub const UNLIMITED: Self = Self(i64::MAX);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn as_millis(self) -> i64 {
        self.0
    }

    /// Rounds down, and stops at the largest amount.
    pub fn scaled(self, factor: Quantity) -> Self {
        if self == Self::UNLIMITED {
            return self;
        }
        let scaled = i128::from(self.0).saturating_mul(factor.nanos) / 1_000_000_000;
        Self(scaled.clamp(0, i128::from(Self::MAX.0)) as i64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(text: &str) -> Result<i64, ParseError> {
        text.parse::<Quantity>()?.to_amount().map(Amount::as_millis)
    }

    #[test]
    fn every_notation_gives_its_exact_value() {
        let cases = [
            ("4", 4000),
            ("0.5", 500),
            (".5", 500),
            ("1500m", 1500),
            ("1.5Ki", 1_536_000),
            ("2Gi", 2_147_483_648_000),
            ("1M", 1_000_000_000),
            ("1e3", 1_000_000),
            ("100u", 1),
        ];
        for (text, expected) in cases {
            assert_eq!(millis(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn malformed_negative_and_huge_amounts_are_refused() {
        for text in ["", ".", "1.2.3", "2GB", "1 Gi", "-1", "8Ei", "1e99", "1e-2147483648", "Gi", "1é"] {
            assert!(millis(text).is_err(), "{text}");
        }
    }
}
