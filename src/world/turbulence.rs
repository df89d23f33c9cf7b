//! The restarts, lag and API errors that are in force.

use super::env::HoldId;
use crate::fleet::{Controller, Delay, Duration, RecordKind, Time};
use crate::scenario::ControlPlaneFault;

#[derive(Clone, Copy, Debug)]
enum Trouble {
    Active(ControlPlaneFault),
    /// A lag is over, but changes that it delayed by up to this much are still on their way.
    Backlog(Duration),
}

pub struct Turbulence {
    troubles: Vec<(Option<HoldId>, Trouble)>,
    last_ended: Time,
}

impl Default for Turbulence {
    fn default() -> Self {
        Self { troubles: Vec::new(), last_ended: Time::LONG_AGO }
    }
}

fn covers<T: PartialEq>(named: Option<T>, one: T) -> bool {
    named.is_none_or(|named| named == one)
}

impl Turbulence {
    pub fn begin(&mut self, hold: Option<HoldId>, disturbance: ControlPlaneFault) {
        self.troubles.push((hold, Trouble::Active(disturbance)));
    }

    /// For a lag, returns how long its backlog lasts. The hold has to be ended once more after that.
    pub fn end(&mut self, hold: HoldId, now: Time) -> Option<Duration> {
        let index = self.troubles.iter().position(|(holder, _)| *holder == Some(hold))?;
        if let Trouble::Active(ControlPlaneFault::Lag { delay, .. }) = self.troubles[index].1 {
            self.troubles[index].1 = Trouble::Backlog(delay.max);
            return Some(delay.max);
        }
        self.troubles.remove(index);
        self.last_ended = now;
        None
    }

    fn active(&self) -> impl Iterator<Item = ControlPlaneFault> + '_ {
        self.troubles.iter().filter_map(|(_, trouble)| if let Trouble::Active(it) = trouble { Some(*it) } else { None })
    }

    pub fn is_down(&self, one: Controller) -> bool {
        self.active().any(|it| matches!(it, ControlPlaneFault::Restart { controller } if covers(controller, one)))
    }

    /// Of overlapping lags, the longest counts.
    pub fn lag(&self, one: Controller, of: RecordKind) -> Option<Delay> {
        let lags = self.active().filter_map(|it| match it {
            ControlPlaneFault::Lag { controller, kind, delay } if covers(controller, one) && covers(kind, of) => {
                Some(delay)
            }
            _ => None,
        });
        lags.max_by_key(|delay| delay.max)
    }

    pub fn errors_per_million(&self, one: Controller) -> u64 {
        let rates = self.active().map(|it| match it {
            ControlPlaneFault::ApiErrors { controller, per_million } if covers(controller, one) => per_million,
            _ => 0,
        });
        rates.max().unwrap_or(0)
    }

    pub fn calm_since(&self) -> Option<Time> {
        self.troubles.is_empty().then_some(self.last_ended)
    }

    pub fn longest_lag(&self) -> Duration {
        let lags = self.troubles.iter().map(|(_, trouble)| match trouble {
            Trouble::Active(ControlPlaneFault::Lag { delay, .. }) => delay.max,
            Trouble::Backlog(delay) => *delay,
            Trouble::Active(_) => Duration::ZERO,
        });
        lags.max().unwrap_or_default()
    }
}
