//! Virtual time, in whole milliseconds.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::ParseError;

/// An instant, counted from the start of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Time(i64);

impl Time {
    pub const ZERO: Self = Self(0);
    /// The start time of every state that holds at time 0. It is further back than any timer reaches.
    pub const LONG_AGO: Self = Self(-(1 << 60));
    /// After the end of any run.
    pub const NEVER: Self = Self(1 << 60);

    pub const fn as_millis(self) -> i64 {
        self.0
    }

    /// The start time of a state that begins now. One that holds at time 0 has always held.
    pub fn as_start_of_state(self) -> Self {
        if self > Self::ZERO { self } else { Self::LONG_AGO }
    }

    /// Rounded down, except in the first second.
    pub fn to_the_second(self) -> Self {
        if self.0 < 1000 { self } else { Self(self.0 - self.0 % 1000) }
    }

    /// The first tick after this instant of a timer that has run since time 0.
    pub fn next_multiple(self, period: Duration) -> Self {
        self + Duration(period.0 - self.0.checked_rem_euclid(period.0).unwrap_or(0))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Duration(i64);

impl Duration {
    pub const ZERO: Self = Self(0);
    /// The longest duration that a user may write.
    pub const MAX: Self = Self::minutes(60 * 24 * 3650);

    pub const fn millis(count: i64) -> Self {
        Self(count)
    }

    pub const fn seconds(count: i64) -> Self {
        Self(count.saturating_mul(1000))
    }

    pub const fn minutes(count: i64) -> Self {
        Self::seconds(count.saturating_mul(60))
    }

    pub const fn as_millis(self) -> i64 {
        self.0
    }

    /// Rounded down, except below a second.
    pub fn to_the_second(self) -> Self {
        Self(Time(self.0).to_the_second().0)
    }

    pub const fn times(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0.saturating_sub(earlier.0))
    }
}

impl Add for Duration {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Go also takes `+5s`, `.5s` and `5.s`.
fn with_plain_numbers(text: &str) -> String {
    let text = text.strip_prefix('+').unwrap_or(text);
    let is_digit = |c: char| c.is_ascii_digit();
    let number = |(at, c): (usize, char)| match c {
        '.' => match (text[..at].ends_with(is_digit), text[at + 1..].starts_with(is_digit)) {
            (false, true) => "0.",
            (true, false) => ".0",
            _ => ".",
        },
        _ => &text[at..at + c.len_utf8()],
    };
    text.char_indices().map(number).collect()
}

impl FromStr for Duration {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let text = text.trim();
        if text.contains('M') {
            return Err(ParseError::new("`M` could mean minutes or months; write `m` for minutes or `d` for days"));
        }
        let parsed = humantime::parse_duration(&with_plain_numbers(text))
            .map_err(|_| ParseError::new(r#"not a duration; write a number and a unit, like "250ms" or "1h30m""#))?;
        if parsed.subsec_nanos() % 1_000_000 != 0 {
            return Err(ParseError::new("the clock counts whole milliseconds"));
        }
        i64::try_from(parsed.as_millis())
            .ok()
            .map(Self)
            .filter(|duration| *duration <= Self::MAX)
            .ok_or_else(|| ParseError(format!("longer than the limit of {}", Self::MAX)))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 <= 0 {
            return out.write_str("0s");
        }
        let mut left = self.0;
        for (unit, length) in [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if left >= length {
                write!(out, "{}{unit}", left / length)?;
                left %= length;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Duration(self.0).fmt(out)
    }
}

/// A duration that is drawn anew each time, uniformly from a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub min: Duration,
    pub max: Duration,
}

impl Delay {
    pub const fn fixed(duration: Duration) -> Self {
        Self::between(duration, duration)
    }

    pub fn is_fixed(self) -> bool {
        self.min >= self.max
    }

    pub const fn between(min: Duration, max: Duration) -> Self {
        Self { min, max }
    }
}

impl fmt::Display for Delay {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_fixed() { self.min.fmt(out) } else { write!(out, "{}..{}", self.min, self.max) }
    }
}

impl FromStr for Delay {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let Some((min, max)) = text.split_once("..") else { return text.parse().map(Self::fixed) };
        let delay = Self::between(min.parse()?, max.parse()?);
        if delay.min > delay.max {
            return Err(ParseError::new("this range runs backwards; put the shorter time first"));
        }
        Ok(delay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_kubernetes_users_write_them() {
        for (text, ms) in [("1h30m", 5_400_000), ("250ms", 250), ("1m 30s", 90_000), ("1.5h", 5_400_000), ("0s", 0)] {
            assert_eq!(text.parse(), Ok(Duration::millis(ms)), "{text}");
        }
    }

    #[test]
    fn numbers_may_be_written_as_go_takes_them() {
        for (text, ms) in [(".5s", 500), ("5.s", 5000), ("+5s", 5000), ("1m.25s", 60_250), ("0", 0), ("2000µs", 2)] {
            assert_eq!(text.parse(), Ok(Duration::millis(ms)), "{text}");
        }
        assert_eq!(".5s...75s".parse(), Ok(Delay::between(Duration::millis(500), Duration::millis(750))));
    }

    #[test]
    fn doubtful_durations_are_refused() {
        for text in [
            "5",
            ".s",
            "++5s",
            "1.2.3s",
            "5M",
            "",
            "-1s",
            "1us",
            "11y",
            "99999999999999999999h",
            "5s..1s",
            "1s..",
            "1s..2s..3s",
        ] {
            assert!(text.parse::<Delay>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_printed_duration_reads_back() {
        let duration = Duration::millis(93_784_005);
        assert_eq!(duration.to_string(), "1d2h3m4s5ms");
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
}
