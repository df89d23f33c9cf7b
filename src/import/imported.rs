//! A finished import: the scenario's text, and the summary.

use std::collections::BTreeSet;

use serde_json::Value;

use super::load::Load;
use super::source::Sources;
use super::summary::{Heading, Summary};
use super::toml_text;
use crate::keys::Diagnostic;

const NAMED_ON_SCREEN: usize = 3;
const NAMED_IN_FILE: usize = 100_000;

/// The objects that one entry of the scenario is made from. The first is the thing itself.
pub struct Origin {
    pub list: String,
    pub name: String,
    pub objects: Vec<String>,
}

pub struct Imported {
    pub(super) profile: &'static str,
    /// The scenario, without the summary at its top.
    pub tables: String,
    pub(super) sources: Sources,
    pub origins: Vec<Origin>,
    pub(super) summary: Summary,
    pub(super) unborn: BTreeSet<String>,
    pub(super) load: Load,
    /// The tables and the unborn demands of the hub alone, if edits or manifests came with it.
    pub(super) before_edits: Option<(String, BTreeSet<String>)>,
}

impl Imported {
    /// The scenario of the hub as it was dumped, if that is not [`Self::tables`].
    pub fn tables_before_edits(&self) -> Option<&str> {
        self.before_edits.as_ref().map(|(tables, _)| tables.as_str())
    }

    /// The demands of that scenario which the hub has not seen yet.
    pub fn unborn(&self) -> &BTreeSet<String> {
        self.before_edits.as_ref().map_or(&self.unborn, |(_, unborn)| unborn)
    }

    /// Words an error in [`Self::tables`] as one in the dump.
    pub fn blame(&self, error: &Diagnostic) -> Diagnostic {
        self.sources.blame(error, &self.tables)
    }

    pub fn note_already_so(&mut self, what: &str, subject: &str) {
        self.summary.note(Heading::AlreadySo, what, subject);
    }

    pub fn add_table(&mut self, comment: &str, header: &str, keys: &Value) {
        self.tables += &toml_text::table(comment, header, keys, &[]);
    }

    pub fn summary(&self) -> Vec<String> {
        self.summary.lines(NAMED_ON_SCREEN)
    }

    /// What it left out or had to assume.
    pub fn remarks(&self) -> Vec<String> {
        self.summary().into_iter().filter(|it| !it.starts_with("read:")).collect()
    }

    /// The remarks that the earlier import lacks.
    pub fn remarks_since(&self, earlier: &Self) -> Vec<String> {
        self.summary.since(&earlier.summary).lines(NAMED_ON_SCREEN)
    }

    pub fn toml(&self) -> String {
        let head: String = self.summary.lines(NAMED_IN_FILE).iter().map(|line| format!("# - {line}\n")).collect();
        let advice = "# To rehearse on it, write another file with `include` and events. `used` is load that no workload here explains.";
        format!("# Imported from a hub that runs {}.\n{advice}\n#\n{head}{}", self.profile, self.tables)
    }
}
