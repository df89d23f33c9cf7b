//! The restarts, lag and API errors that are in force.

use super::env::FaultId;
use crate::fleet::{ControllerName, Delay, Duration, RecordKind, Time};
use crate::scenario::ControlPlaneFault;

#[derive(Clone, Copy, Debug)]
enum Stage {
    Active(ControlPlaneFault),
    /// A lag is over, but changes that it delayed by up to this much are still on their way.
    Backlog(Duration),
}

#[derive(Clone)]
pub struct ControlPlaneFaults {
    faults: Vec<(Option<FaultId>, Stage)>,
    /// The events that deviations hold back: until when, and by how much.
    holds: Vec<(Time, Duration)>,
    last_ended: Time,
}

impl Default for ControlPlaneFaults {
    fn default() -> Self {
        Self { faults: Vec::new(), holds: Vec::new(), last_ended: Time::LONG_AGO }
    }
}

fn covers<T: PartialEq>(named: Option<T>, one: T) -> bool {
    named.is_none_or(|named| named == one)
}

impl ControlPlaneFaults {
    pub fn begin(&mut self, id: Option<FaultId>, fault: ControlPlaneFault) {
        self.faults.push((id, Stage::Active(fault)));
    }

    /// For a lag, returns how long its backlog lasts. The fault has to be ended once more after that.
    pub fn end(&mut self, id: FaultId, now: Time) -> Option<Duration> {
        let index = self.faults.iter().position(|(owner, _)| *owner == Some(id))?;
        if let Stage::Active(ControlPlaneFault::Lag { delay, .. }) = self.faults[index].1 {
            self.faults[index].1 = Stage::Backlog(delay.max);
            return Some(delay.max);
        }
        self.faults.remove(index);
        self.last_ended = now;
        None
    }

    pub fn hold(&mut self, until: Time, delay: Duration) {
        self.holds.push((until, delay));
    }

    /// A deviation is over.
    pub fn end_deviation(&mut self, now: Time) {
        self.holds.retain(|(until, _)| *until > now);
        self.last_ended = now;
    }

    fn active(&self) -> impl Iterator<Item = ControlPlaneFault> + '_ {
        self.faults.iter().filter_map(|(_, stage)| if let Stage::Active(it) = stage { Some(*it) } else { None })
    }

    pub fn is_down(&self, one: ControllerName) -> bool {
        self.active().any(|it| matches!(it, ControlPlaneFault::Restart { controller } if covers(controller, one)))
    }

    /// Of overlapping lags, the longest counts.
    pub fn lag(&self, one: ControllerName, of: RecordKind) -> Option<Delay> {
        let lags = self.active().filter_map(|it| match it {
            ControlPlaneFault::Lag { controller, kind, delay } if covers(controller, one) && covers(kind, of) => {
                Some(delay)
            }
            _ => None,
        });
        lags.max_by_key(|delay| delay.max)
    }

    pub fn errors_per_million(&self, one: ControllerName) -> u64 {
        let rates = self.active().map(|it| match it {
            ControlPlaneFault::ApiErrors { controller, per_million } if covers(controller, one) => per_million,
            _ => 0,
        });
        rates.max().unwrap_or(0)
    }

    pub fn fault_free_since(&self) -> Option<Time> {
        (self.faults.is_empty() && self.holds.is_empty()).then_some(self.last_ended)
    }

    pub fn longest_lag(&self) -> Duration {
        let lags = self.faults.iter().map(|(_, stage)| match stage {
            Stage::Active(ControlPlaneFault::Lag { delay, .. }) => delay.max,
            Stage::Backlog(delay) => *delay,
            Stage::Active(_) => Duration::ZERO,
        });
        lags.max().unwrap_or_default() + self.holds.iter().map(|(_, delay)| *delay).max().unwrap_or_default()
    }
}
