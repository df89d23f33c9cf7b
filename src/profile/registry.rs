//! What is known of a profile before any scenario is read, and the list of all of them.

use std::fmt;
use std::sync::Arc;

use super::control_plane::STANDARD_CONTROLLERS;
use super::interface::Profile;
use super::settings::{Settings, Timing, WrittenSettings};
use crate::fleet::{ControllerName, DemandKind, ProfileData};
use crate::import::Importer;
use crate::keys::{Resolver, Result, SubTable, Vocabulary};

/// What a profile is built from.
pub struct Setup<'a> {
    pub settings: Settings,
    pub written: WrittenSettings<'a>,
    /// Its sub-table of `[scheduler]`, if that is written.
    pub own: Option<&'a ProfileData>,
}

impl Setup<'_> {
    /// `K` is the type that the profile registered for `[scheduler]`.
    pub fn own_settings<K: Clone + Default + 'static>(&self) -> K {
        self.own.and_then(ProfileData::get).cloned().unwrap_or_default()
    }
}

/// Which parts of the shared format the system has. A scenario that uses another gets a warning.
#[derive(Clone, Copy)]
pub struct Features {
    pub taints: bool,
    pub rebalance: bool,
    /// Whether a workload can run on more than one cluster.
    pub many_clusters: bool,
    /// If it can test properties that follow a member's reports, such as `available-cpu`: its own prefix for their names.
    pub reported_properties: Option<&'static str>,
}

impl Features {
    pub const DEFAULT: Self = Self { taints: true, rebalance: true, many_clusters: true, reported_properties: None };
}

pub type Build = fn(Setup<'_>, &mut Resolver) -> Result<Arc<dyn Profile>>;

/// A profile starts from [`Registration::new`], and sets the fields in which it differs.
pub struct Registration {
    pub name: &'static str,
    /// Called for every scenario, whichever profile it chooses, so that errors in the profile's keys show.
    pub build: Build,
    /// The kinds of demand that it schedules itself. It leaves the others to `default`.
    pub kinds: &'static [DemandKind],
    pub timing: fn() -> Timing,
    pub features: Features,
    pub sub_tables: &'static [SubTable],
    /// Those that it may add to the standard ones, so that events can name them.
    pub controllers: &'static [ControllerName],
    pub importer: Option<&'static Importer>,
}

impl Registration {
    pub const fn new(name: &'static str, kinds: &'static [DemandKind], build: Build) -> Self {
        Self {
            name,
            build,
            kinds,
            timing: Timing::default,
            features: Features::DEFAULT,
            sub_tables: &[],
            controllers: &[],
            importer: None,
        }
    }

    /// Whether such a demand always goes on a single target.
    pub fn uses_one_target(&self, kind: DemandKind) -> bool {
        kind != DemandKind::Workload || !self.features.many_clusters
    }
}

/// The profiles that a scenario can choose from.
pub struct Registry {
    pub profiles: &'static [&'static Registration],
    pub vocabulary: Vocabulary,
}

impl Registry {
    pub fn new(profiles: &'static [&'static Registration]) -> Self {
        let mut vocabulary = Vocabulary { controllers: STANDARD_CONTROLLERS.into(), ..Vocabulary::default() };
        for profile in profiles {
            vocabulary.profiles.push(profile.name);
            vocabulary.controllers.extend(profile.controllers);
            vocabulary.sub_tables.extend(profile.sub_tables.iter().map(|table| (profile.name, table)));
        }
        vocabulary.controllers.sort_unstable();
        vocabulary.controllers.dedup();
        Self { profiles, vocabulary }
    }

    /// Each with its profile's name, in the order in which messages list them.
    pub fn importers(&self) -> Vec<(&'static str, &'static Importer)> {
        let mut importers: Vec<_> = self.profiles.iter().filter_map(|it| Some((it.name, it.importer?))).collect();
        importers.sort_by_key(|(_, importer)| importer.rank);
        importers
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.vocabulary.profiles.fmt(out)
    }
}
