//! Plans each part of a scenario in turn. The order decides that of the warnings, and of the resources' columns.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::Context;
use super::profiles::{self, Profiles};
use super::timeline::{TIME_TO_SETTLE, Timeline};
use super::{chaos, demands, events, expect, groups, selection, targets};
use crate::fleet::{Catalog, Duration, Name, ReleasedSizes, Time, Tolerance, Verb};
use crate::keys::{Diagnostic, Directory, Resolver, Resources, Result, Warnings, Written};
use crate::profile::{OnDemandNames, Registry, Settings, Timing, TimingKeys, WrittenSettings};
use crate::scenario::plan::Plan;
use crate::scenario::typed::ScenarioKeys;

const MAX_RESYNCS: i64 = 200_000_000;

/// `warnings` are those that reading the keys gave.
pub fn plan(
    keys: &Written<ScenarioKeys>,
    warnings: Vec<Diagnostic>,
    stem: &str,
    variant: Option<Name>,
    registry: &Registry,
) -> Result<Plan> {
    let registration = profiles::chosen(keys, registry)?;
    let timing = keys.timing.over((registration.timing)());
    require_timely_heartbeats(&keys.timing, &timing)?;
    let settings = Settings { safeguards: keys.safeguards.over(Default::default()), timing };

    let (target_groups, demand_groups) = (targets::groups(keys)?, demands::groups(keys)?);
    if target_groups.is_empty() && demand_groups.is_empty() {
        return Err(keys.error("this scenario declares nothing").help("add a [[cluster]] and a [[workload]]"));
    }
    let mut resolver = Resolver {
        targets: Directory::new(&target_groups)?,
        resources: Resources::new(keys.capacity_scale),
        warnings: Warnings::new(registration.name, warnings),
        property_prefixes: registry.profiles.iter().filter_map(|it| it.features.reported_properties).collect(),
        tests_reported_properties: registration.features.reported_properties.is_some(),
    };
    let demand_directory = Directory::new(&demand_groups)?;
    let written = WrittenSettings { safeguards: &keys.safeguards, timing: &keys.timing, controllers: &keys.controller };
    let profiles =
        Profiles::build(registry, registration, settings, written, &keys.scheduler.profiles.0, &mut resolver)?;
    if demand_groups.iter().all(|group| registration.kinds.contains(&group.kind)) {
        profiles.chosen.warn_of_settings(written, &mut resolver.warnings);
    }
    let mut control_plane = profiles.chosen.control_plane();
    let verbs = keys.event.iter().map(|it| &it.common).chain(keys.chaos.iter().map(|it| &it.event.common));
    let has_releases = verbs.map(|it| *it.action).any(|verb| verb == Verb::Release)
        || keys.workload.iter().any(|it| it.release.is_some());
    if has_releases {
        control_plane.prepare_for_releases();
    }
    let mut context = Context {
        control_plane,
        sizes: ReleasedSizes::default(),
        profiles,
        resolver,
        demands: demand_directory,
        purposes: BTreeMap::new(),
        late_joiners: BTreeMap::new(),
        on_demand: OnDemandNames::default(),
        timeline: Timeline::new(keys.duration),
    };

    for (name, written) in &keys.controller {
        context.warn_unless_running(name);
        context.control_plane.configure(**name, |config| written.apply(config));
    }
    let mut catalog = Catalog::default();
    demands::plan_purposes(keys, &mut context)?;
    let mut targets = targets::plan(keys, &target_groups, &mut context, &mut catalog)?;
    let (demands, spare_policy) = demands::plan(keys, &demand_groups, &mut context, &mut catalog)?;
    targets::host_placed_requests(&mut targets, &demands);
    targets::load_with_placed(&targets, &demands, &mut catalog);
    let mut script = events::plan(&keys.event, &mut context, &targets)?;
    let chaos = chaos::plan(&keys.chaos, &mut context)?;
    let actions = keys.event.iter().map(|it| &it.action).chain(keys.chaos.iter().map(|it| &it.event.action));
    let events: Vec<_> = actions.zip(script.iter().chain(chaos.iter().map(|chaos| &chaos.event))).collect();
    selection::require_matchable_selectors(&events, &targets)?;
    script.iter().try_for_each(|event| groups::require_whole(&event.action, false, &catalog))?;
    chaos.iter().try_for_each(|chaos| groups::require_whole(&chaos.event.action, true, &catalog))?;
    let asserts = expect::plan_asserts(&keys.assert, &mut context)?;
    let pins = events::take_pins(&keys.event, &mut script, &mut context.timeline)?;
    script.sort_by_key(|event| event.at);
    let expect = expect::plan(&keys.expect, &keys.already_so, &context)?;

    let Context { profiles, control_plane, resolver, mut timeline, sizes, .. } = context;
    (catalog.resources, catalog.sizes) = (resolver.resources.into_names(), sizes);
    let rollout = if has_releases { keys.checks.rollout } else { Duration::ZERO };
    timeline.settle_for(rollout);
    let (deadlines, end) = (keys.checks, timeline.end());
    require_few_resyncs(&keys.timing, end, demands.len())?;
    Ok(Plan {
        name: keys.name.clone().unwrap_or_else(|| stem.into()),
        description: keys.description.clone(),
        variant,
        seed: keys.seed,
        end,
        end_after_waves: keys.duration.is_none().then_some(TIME_TO_SETTLE.max(deadlines.drain).max(rollout)),
        profile: profiles.chosen,
        profile_name: registration.name,
        control_plane: Arc::new(control_plane),
        timing,
        deadlines,
        has_releases,
        catalog: Arc::new(catalog),
        targets,
        demands,
        spare_policy,
        script,
        pins,
        chaos,
        tolerance: Tolerance(keys.tolerance.iter().copied().collect()),
        expect,
        asserts,
        warnings: resolver.warnings.into_distinct(),
    })
}

fn require_timely_heartbeats(keys: &TimingKeys, Timing { unready, heartbeat, .. }: &Timing) -> Result<()> {
    match keys.unready.written().or(keys.heartbeat.written()) {
        Some(written) if unready < heartbeat => {
            let message =
                format!("with a heartbeat every {heartbeat}, healthy members would be unready after {unready}");
            Err(written.error(message).help("make `unready` at least as long as `heartbeat`"))
        }
        _ => Ok(()),
    }
}

fn require_few_resyncs(keys: &TimingKeys, end: Time, demands: usize) -> Result<()> {
    let Some((written, period)) = keys.resync.written().zip(*keys.resync) else { return Ok(()) };
    match (end.as_millis() / period.as_millis()).saturating_mul(demands.max(1) as i64) {
        cycles if cycles > MAX_RESYNCS => {
            let message = format!("this asks for {cycles} scheduling cycles, above the limit of {MAX_RESYNCS}");
            Err(written.error(message).help("raise `resync`, or shorten the run"))
        }
        _ => Ok(()),
    }
}
