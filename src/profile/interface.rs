//! The [`Profile`] trait.

use std::fmt::Debug;
use std::sync::Arc;

use super::control_plane::ControlPlane;
use super::on_demand::ClusterName;
use super::settings::{Timing, WrittenSettings};
use crate::fleet::{
    Annotation, Binding, Demand, Duration, HardSpread, Policy, PolicyEdit, PolicyRules, ProfileData, Purpose, Records,
    Target, Time,
};
use crate::keys::{Resolver, Result, Warnings, Written, WrittenWorkload, choice};
use crate::scheduler::Scheduler;
use crate::scheduler::own_keys::OwnKeys;

/// The policy under which a workload's scheduler made what is `placed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum PlacedUnder {
    ThisPolicy,
    /// It has been edited since, and the scheduler has yet to act on that.
    EarlierPolicy,
}

choice!(PlacedUnder, "policy");

/// A profile with its settings. One serves any number of runs. The provided methods do what `default` does.
///
/// Each `resolve_*` gets the profile's own sub-table in one section, as the type that it registered for it. Unless
/// overridden, it stores that as the record's `profile_data`. They are called under other profiles too, to find errors,
/// and what they change is then dropped.
pub trait Profile: Debug + Send + Sync {
    /// A new one, for the start of a run or a restart.
    fn scheduler(&self) -> Box<dyn Scheduler>;

    fn control_plane(&self) -> ControlPlane;

    /// What an outside scheduler is told of its own keys.
    fn own_keys(&self) -> Arc<dyn OwnKeys> {
        Arc::new(())
    }

    fn resolve_workload(
        &self,
        keys: &Written<ProfileData>,
        _resolver: &mut Resolver,
        edit: &mut PolicyEdit,
    ) -> Result<()> {
        edit.set(|policy| &mut policy.profile_data, Some(ProfileData::clone(keys)));
        Ok(())
    }

    fn resolve_cluster(
        &self,
        keys: &Written<ProfileData>,
        _resolver: &mut Resolver,
        record: &mut Target,
    ) -> Result<()> {
        Arc::make_mut(&mut record.spec).profile_data = ProfileData::clone(keys);
        Ok(())
    }

    fn resolve_purpose(
        &self,
        keys: &Written<ProfileData>,
        _resolver: &mut Resolver,
        purpose: &mut Purpose,
    ) -> Result<()> {
        purpose.profile_data = ProfileData::clone(keys);
        Ok(())
    }

    /// The `profile_data` of a workload that has no sub-table.
    fn workload_defaults(&self) -> ProfileData {
        ProfileData::default()
    }

    /// Restates what the policy means to this profile in its `rules`, which with its shared keys are all that the
    /// detectors read. It is called again after each edit.
    fn restate_policy(&self, policy: &mut Policy) {
        // To `default` a spread is a preference. An outside scheduler is held to the limits that are written.
        let limits = policy.spread.iter().map(|it| HardSpread {
            by: it.by.clone(),
            max_skew: (it.is_skew_written && !it.soft).then_some(it.max_skew),
            min_values: it.min,
            max_values: it.max,
        });
        let is_limit =
            |it: &HardSpread| *it.by != *"cluster" && it.max_skew.or(it.min_values).or(it.max_values).is_some();
        policy.rules = PolicyRules {
            spread: limits.filter(is_limit).collect(),
            spread_binds_outside_only: true,
            ..PolicyRules::default()
        };
    }

    /// A binding for replicas that already run at time 0, as the profile would have stored it.
    fn initial_binding(&self, binding: Binding, _policy: &Policy, _under: Option<PlacedUnder>) -> Binding {
        binding
    }

    /// The demand's record as its controllers would have left it, once they had made the bindings that it has at time 0.
    fn initial_demand(&self, _view: &Records, demand: Demand, _under: Option<PlacedUnder>) -> Demand {
        demand
    }

    /// What the profile's own controllers write on a demand as soon as it is created.
    fn first_annotation(&self, _demand: &Demand, _created: Time) -> Option<Arc<Annotation>> {
        None
    }

    /// The name that a cluster made for this request gets.
    fn cluster_name(&self, purpose: &Purpose, _request: &str) -> ClusterName {
        ClusterName::generated(format!("{}-", purpose.name))
    }

    /// Settings that may let a fleet survive an outage, as `--set` takes them. The mildest come first.
    fn remedies(&self, timing: &Timing) -> Vec<Vec<String>> {
        let shorter = [300, 120, 60, 0].map(Duration::seconds).into_iter().filter(|it| *it < timing.failover);
        shorter.map(|it| vec![format!("timing.failover={it}")]).collect()
    }

    /// Warns of the settings that it ignores. It is not asked if `default` decides some of the scenario's demands.
    fn warn_of_settings(&self, _settings: WrittenSettings<'_>, _warnings: &mut Warnings) {}

    /// Warns of the shared keys of a workload that it ignores.
    fn warn_of_workload(&self, WrittenWorkload { policy, .. }: &WrittenWorkload<'_>, warnings: &mut Warnings) {
        warnings.ignores_key(policy.prefer.as_ref());
        warnings.ignores_in_each(policy.tolerations.as_ref(), |it| it.lasts.as_ref());
        let outside_only = |name: &str| format!("`spread.{name}`, which binds only an outside scheduler");
        for spread in policy.spread.iter().flat_map(|list| list.iter()) {
            warnings.ignores_key_as(spread.max_skew.written(), outside_only);
            warnings.ignores_key_as(spread.soft.written(), |name| format!("`spread.{name}`"));
            warnings.ignores_key_as(spread.min.as_ref(), outside_only);
            warnings.ignores_key_as(spread.max.as_ref(), outside_only);
        }
        policy.warn_if_duplicated(&[&policy.weights, &policy.min, &policy.max], warnings);
    }
}
