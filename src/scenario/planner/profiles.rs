//! Hands each profile its own sub-tables.
//!
//! Every one is resolved, so that a mistake in it shows under any profile. Only the chosen profile's takes effect.

use std::sync::Arc;

use crate::fleet::ProfileData;
use crate::keys::{Resolver, Result, SubTableValues, Written};
use crate::profile::{Profile, Registration, Registry, Settings, Setup, WrittenSettings};
use crate::scenario::typed::ScenarioKeys;

pub struct Profiles {
    pub registration: &'static Registration,
    pub chosen: Arc<dyn Profile>,
    /// With their names.
    all: Vec<(&'static str, Arc<dyn Profile>)>,
}

pub fn chosen(keys: &Written<ScenarioKeys>, registry: &Registry) -> Result<&'static Registration> {
    let name = keys.scheduler.profile;
    registry
        .profiles
        .iter()
        .copied()
        .find(|it| it.name == name)
        .ok_or_else(|| keys.error(format!("unknown profile `{name}`")))
}

/// Resolves another profile's sub-table, with one warning about all of it in place of any about its keys.
fn check_only<T>(
    table: Option<&Written<ProfileData>>,
    resolver: &mut Resolver,
    resolve: impl FnOnce(&mut Resolver) -> Result<T>,
) -> Result<T> {
    let earlier = resolver.warnings.all.len();
    let resolved = resolve(resolver)?;
    resolver.warnings.all.truncate(earlier);
    resolver.warnings.ignores_key(table);
    Ok(resolved)
}

/// One of the `resolve_*` methods of [`Profile`].
pub type Resolve<T> = fn(&(dyn Profile + 'static), &Written<ProfileData>, &mut Resolver, &mut T) -> Result<()>;

impl Profiles {
    pub fn build(
        registry: &Registry,
        registration: &'static Registration,
        settings: Settings,
        written: WrittenSettings<'_>,
        tables: &SubTableValues,
        resolver: &mut Resolver,
    ) -> Result<Self> {
        let mut all: Vec<(&'static str, Arc<dyn Profile>)> = Vec::new();
        for Registration { name, build, .. } in registry.profiles {
            let table = tables.iter().find(|table| table.key() == *name);
            let build =
                |resolver: &mut Resolver| build(Setup { settings, written, own: table.map(|it| &**it) }, resolver);
            all.push((
                name,
                if *name == registration.name { build(resolver)? } else { check_only(table, resolver, build)? },
            ));
        }
        let position = all.iter().take_while(|(name, _)| *name != registration.name).count();
        Ok(Self { registration, chosen: Arc::clone(&all[position].1), all })
    }

    pub fn resolve<T: Clone>(
        &self,
        tables: &SubTableValues,
        resolve: Resolve<T>,
        resolver: &mut Resolver,
        into: &mut T,
    ) -> Result<()> {
        for (name, profile) in &self.all {
            match tables.iter().find(|table| table.key() == *name) {
                None => {}
                Some(table) if *name == self.registration.name => resolve(&**profile, table, resolver, into)?,
                Some(table) => check_only(Some(table), resolver, |resolver| {
                    resolve(&**profile, table, resolver, &mut into.clone())
                })?,
            }
        }
        Ok(())
    }
}
