//! `[safeguards]` and `[timing]`: the settings that every profile has.

use super::tuning::ControllerKeys;
use crate::fleet::{ControllerName, Delay, Duration};
use crate::keys::{Defaulted, Off, Or, Period, Warnings, Written, choice, settings};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Terminating {
    /// A terminating cluster keeps what it has, gets no more, and ranks last.
    Cap,
    /// It is no candidate.
    Filter,
    /// It is treated as any other.
    Ignore,
}

choice!(Terminating, "treatment");

settings! {
    /// Upstream fixes that can be turned off, to see the failures that they prevent.
    pub struct Safeguards from SafeguardKeys in "[safeguards]" {
        /// How a terminating cluster is treated; as the profile's system does if left out
        terminating: Option<Terminating> = None,
        /// Nothing new goes to a cordoned target
        skip_cordoned: bool = true,
        /// A candidate serves every API needed
        check_apis: bool = true,
        /// Bindings carry the scheduler's finalizer
        binding_finalizer: bool = true,
        /// A binding that starts deleting wakes the scheduler
        binding_watcher: bool = true,
        /// Deleting a demand frees its bindings
        binding_cleanup: bool = true,
        /// A request's cluster is named from a hash
        deterministic_names: bool = true,
        /// A lost cluster record is made again
        recreate_lost_clusters: bool = true,
    }
}

settings! {
    /// How long things take. A profile may bring other defaults.
    pub struct Timing from TimingKeys in "[timing]" {
        /// From a write to a controller's cache
        watch: Delay = Delay::between(Duration::millis(10), Duration::millis(100)),
        /// Each write of a controller
        reconcile: Delay = Delay::between(Duration::millis(1), Duration::millis(10)),
        /// A call from the hub to a member
        apply: Delay = Delay::between(Duration::millis(100), Duration::seconds(1)),
        /// For replicas to start
        startup: Delay = Delay::between(Duration::seconds(5), Duration::seconds(30)),
        /// For a cluster to be made
        provision: Delay = Delay::between(Duration::minutes(1), Duration::minutes(3)),
        /// Between a member's reports; a profile may have another default
        heartbeat: Period = Duration::seconds(10),
        /// Silence before a member is unready; a profile may have another default
        unready: Period = Duration::seconds(40),
        /// How long replicas stay on an unready target
        failover: Duration = Duration::minutes(5),
        /// Between passes over every demand, or "off"
        resync: Or<Period, Off> = None,
    }
}

/// With the chosen profile's defaults for what the scenario leaves out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub safeguards: Safeguards,
    pub timing: Timing,
}

/// The same as the scenario writes them.
#[derive(Clone, Copy)]
pub struct WrittenSettings<'a> {
    pub safeguards: &'a SafeguardKeys,
    pub timing: &'a TimingKeys,
    pub controllers: &'a [(Written<ControllerName>, ControllerKeys)],
}

impl WrittenSettings<'_> {
    /// Says that the profile ignores a key of `[timing]`, if it is written.
    pub fn ignores_timing<T>(self, key: fn(&TimingKeys) -> &Defaulted<T>, warnings: &mut Warnings) {
        warnings.ignores_key_as(key(self.timing).written(), |name| format!("`timing.{name}`"));
    }

    /// The same for `[safeguards]`.
    pub fn ignores_safeguard<T>(self, key: fn(&SafeguardKeys) -> &Defaulted<T>, warnings: &mut Warnings) {
        warnings.ignores_key_as(key(self.safeguards).written(), |name| format!("`safeguards.{name}`"));
    }
}
