//! A hub, as `kubectl get` prints it.

use std::path::Path;

use super::scenario::bad_input;
use super::{Error, Scenario};
use crate::experiment::imported_hub;
use crate::import::{Dump, MAX_DUMP_MIB};
use crate::keys::read_file;
use crate::profiles::registry;
use crate::scenario;

/// What `kubectl get -o yaml` or `-o json` prints about a hub of any system that `simulate import` reads.
#[derive(Clone, Debug)]
pub struct Hub {
    name: String,
    text: String,
}

/// Each text with the name that errors give it.
pub(super) fn dump<'a>(
    texts: impl IntoIterator<Item = (&'a str, &'a str)>,
    keeps_manifests: bool,
) -> Result<Dump, Error> {
    let mut dump = imported_hub::empty_dump(registry());
    dump.keeps_manifests = keeps_manifests;
    texts.into_iter().try_for_each(|(name, text)| dump.add(name, text)).map_err(bad_input)?;
    Ok(dump)
}

impl Hub {
    /// Reads a dump's file. What is wrong in it is an error when the hub is used.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let text = read_file(path.as_ref(), MAX_DUMP_MIB).map_err(bad_input)?;
        Ok(Self { name: path.as_ref().display().to_string(), text })
    }

    /// Takes a dump's text.
    pub fn new(text: &str) -> Self {
        Self { name: "the dump".to_owned(), text: text.to_owned() }
    }

    pub(super) fn dump(&self, keeps_manifests: bool) -> Result<Dump, Error> {
        dump([(&*self.name, &*self.text)], keeps_manifests)
    }

    /// The scenario that `simulate import` writes.
    pub fn import(&self) -> Result<Scenario, Error> {
        let imported = imported_hub::import(self.dump(false)?, None, registry()).map_err(bad_input)?;
        let file = scenario::Scenario::parse(&imported.tables, Path::new("fleet"), registry()).map_err(bad_input)?;
        let mut scenario = Scenario::new(file);
        scenario.assumptions = imported.remarks();
        Ok(scenario)
    }
}
