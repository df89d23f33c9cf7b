//! Checks times against `duration`, or finds the last of them.

use crate::fleet::{Duration, Time};
use crate::keys::{Diagnostic, Result, Span, Written};

/// How long a run goes on after its last event, unless it says otherwise.
pub const TIME_TO_SETTLE: Duration = Duration::minutes(30);

pub struct Timeline {
    pub fixed_end: Option<Time>,
    last: Time,
}

impl Timeline {
    pub fn new(fixed_end: Option<Time>) -> Self {
        Self { fixed_end, last: Time::ZERO }
    }

    /// Refuses a time that is after the end.
    pub fn add_at(&mut self, at: Time, span: &Span) -> Result<Time> {
        self.extend_to(at);
        match self.fixed_end {
            Some(end) if at > end => {
                Err(Diagnostic::at(span, format!("this happens at {at}, after the run ends at {end}"))
                    .help("move it earlier, or raise or remove `duration`"))
            }
            _ if at > Time::ZERO + Duration::MAX => {
                Err(Diagnostic::at(span, format!("this happens after the limit of {}", Duration::MAX))
                    .help("move it earlier"))
            }
            _ => Ok(at),
        }
    }

    pub fn add(&mut self, at: &Written<Time>) -> Result<Time> {
        self.add_at(**at, at.span())
    }

    /// A time that is left out is 0.
    pub fn add_or_zero(&mut self, at: Option<&Written<Time>>) -> Result<Time> {
        at.map_or(Ok(Time::ZERO), |at| self.add(at))
    }

    pub fn extend_to(&mut self, at: Time) {
        self.last = self.last.max(at);
    }

    /// Unless the end is fixed, the run goes on for at least that long after its last event.
    pub fn settle_for(&mut self, least: Duration) {
        self.last = self.last.max(self.last + least - TIME_TO_SETTLE).min(self.last.max(Time::ZERO + Duration::MAX));
    }

    pub fn end(&self) -> Time {
        self.fixed_end.unwrap_or(self.last + TIME_TO_SETTLE)
    }
}
