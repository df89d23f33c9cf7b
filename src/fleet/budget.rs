//! Disruption budgets, counted in bindings.

use std::str::FromStr;

use super::ParseError;

/// A number, or a percentage of some total.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntOrPercent {
    Count(i64),
    /// In hundredths of a percent.
    Percent(i64),
}

impl IntOrPercent {
    /// Percentages round up, as in Kubernetes.
    pub fn of(self, total: i64) -> i64 {
        match self {
            Self::Count(count) => count,
            Self::Percent(hundredths) => ((i128::from(hundredths) * i128::from(total) + 9999) / 10_000) as i64,
        }
    }
}

impl std::fmt::Display for IntOrPercent {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Count(count) => write!(out, "{count}"),
            Self::Percent(hundredths) => write!(out, "{}%", *hundredths as f64 / 100.0),
        }
    }
}

impl FromStr for IntOrPercent {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => (percent.trim().parse::<f64>().ok())
                .filter(|percent| (0.0..=100.0).contains(percent))
                .map(|percent| Self::Percent((percent * 100.0).round() as i64)),
            None => text.trim().parse::<u32>().ok().map(|count| Self::Count(count.into())),
        };
        share.ok_or_else(|| ParseError::new(r#"write a whole number, or a percentage from "0%" to "100%""#))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    MinAvailable(IntOrPercent),
    MaxUnavailable(IntOrPercent),
}
