//! The scenario that an import builds up.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::dump::Dump;
use super::entries::{Entry, Target, Workload, merged};
use super::imported::{Imported, Origin};
use super::load::{self, Load, Unlisted};
use super::object::Fields;
use super::overrides::Override;
use super::source::{Source, Sources};
use super::summary::{Heading, Summary};
use super::toml_text::{self, amounts};
use crate::fleet::TargetKind;

pub struct ScenarioBuilder {
    profile: &'static str,
    target_kind: TargetKind,
    keeps_empty: &'static [&'static str],
    /// The profile's own, with a comment on them.
    pub settings: (Value, &'static str),
    pub settings_source: Option<Source>,
    pub targets: BTreeMap<String, Target>,
    pub workloads: Vec<Workload>,
    pub others: Vec<Entry>,
    /// Each with the position of the workload that was being read.
    mentioned: BTreeMap<String, usize>,
    pub summary: Summary,
    text: String,
    sources: Sources,
    origins: Vec<Origin>,
}

impl ScenarioBuilder {
    pub fn new(
        profile: &'static str,
        target_kind: TargetKind,
        keeps_empty: &'static [&'static str],
        summary: Summary,
    ) -> Self {
        let (settings, settings_source, targets, workloads, others, mentioned, text, sources) = Default::default();
        Self {
            profile,
            target_kind,
            keeps_empty,
            settings,
            settings_source,
            targets,
            workloads,
            others,
            mentioned,
            summary,
            text,
            sources,
            origins: Vec::new(),
        }
    }

    /// Every target that a demand names goes through here, so that those the dump lacks are declared as gone.
    pub fn mention(&mut self, target: String) -> String {
        if !self.targets.contains_key(&target) {
            self.mentioned.entry(target.clone()).or_insert(self.workloads.len());
        }
        target
    }

    pub fn mention_all(&mut self, names: &Value) -> Vec<String> {
        names.texts().into_iter().map(|name| self.mention(name)).collect()
    }

    /// The names of the targets that pass, given their names and labels.
    pub fn targets_where(&self, passes: impl Fn(&str, &Value) -> bool) -> BTreeSet<String> {
        self.targets
            .iter()
            .filter(|(name, it)| passes(name, &it.keys["labels"]))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn write(&mut self, comment: &str, header: &str, keys: &Value, sources: Vec<Source>) {
        let (list, objects) =
            (header.trim_matches(['[', ']']).to_owned(), sources.iter().map(|it| it.id.clone()).collect());
        self.origins.push(Origin { list, name: keys["name"].text(), objects });
        self.sources.0.push((self.text.len(), sources));
        self.text += &toml_text::table(comment, header, keys, self.keeps_empty);
    }

    fn write_targets(&mut self, mut unlimited: BTreeMap<String, Vec<String>>) {
        let (kind, targets) = (self.target_kind, std::mem::take(&mut self.targets));
        let header = format!("[[{kind}]]");
        for (name, target) in &targets {
            if target.capacity.is_empty() && !self.workloads.is_empty() {
                self.summary.note(Heading::Assumed, "a cluster that reports no capacity has no limit", name);
            }
            let unlimited = unlimited.remove(name).into_iter().flatten().map(|resource| (resource, "unlimited"));
            let capacity = merged(amounts(&target.capacity), unlimited.collect());
            let sizes =
                json!({ "capacity": capacity, "used": amounts(&target.used), "pending": amounts(&target.pending) });
            self.write(
                "",
                &header,
                &merged(merged(json!({ "name": name }), target.keys.clone()), sizes),
                vec![target.source.clone()],
            );
        }
        for (name, by) in std::mem::take(&mut self.mentioned) {
            let sources = self.workloads.get(by).map(|it| it.sources.clone()).unwrap_or_default();
            self.summary.note(Heading::Assumed, &format!("a {kind} that is named but not in the dump is gone"), &name);
            self.write("Only its name is left.", &header, &json!({ "name": name, "gone": true }), sources);
        }
        let states = [
            ("terminate", "a target that is being deleted stays so; to let it go, change `for`"),
            ("partition", "a cluster that is not ready is cut off for good, and what it has runs on"),
        ];
        for (action, assumption) in states {
            let is_so = |target: &Target| if action == "terminate" { target.terminating } else { target.unreachable };
            let names: Vec<&String> =
                targets.iter().filter(|(_, target)| is_so(target)).map(|(name, _)| name).collect();
            names.iter().for_each(|name| self.summary.note(Heading::Assumed, assumption, name));
            if !names.is_empty() {
                let event = json!({ "name": format!("imported-{action}"), "at": "0s", "action": action, kind.to_string(): names, "for": "forever" });
                self.write(&format!("Assumed: {assumption}."), "[[event]]", &event, Vec::new());
            }
        }
    }

    /// Returns the names of those that are only manifests.
    fn write_workloads(&mut self) -> BTreeSet<String> {
        let mut workloads = std::mem::take(&mut self.workloads);
        workloads.sort_by(|one, other| one.name.cmp(&other.name));
        let (mut uses, mut unborn): (BTreeMap<String, u32>, BTreeSet<String>) = Default::default();
        for it in workloads {
            let name = match *uses.entry(it.name.clone()).and_modify(|uses| *uses += 1).or_insert(1) {
                1 => it.name.clone(),
                number => format!("{}#{number}", it.name),
            };
            if name != it.name {
                self.summary.note(Heading::Changed, "a workload whose name was taken has a number added", &name);
            }
            if it.is_edited == Some(true) {
                self.summary.note(Heading::AlreadySo, "an edit that the scheduler has yet to act on", &name);
            }
            if !it.outdated.is_empty() {
                let remark = "a release that is under way goes on; if it is a bad one, set `release.fails_on`";
                self.summary.note(Heading::Assumed, remark, &name);
            }
            let estimated = it.scheduler_requests.filter(|estimated| *estimated != it.requests).as_ref().map(amounts);
            let head = json!({ "name": name, "replicas": it.replicas, "resources": amounts(&it.requests), "scheduler_resources": estimated });
            let patched = |it: &Override| json!({ "cluster": it.clusters, "replicas": it.replicas, "resources": it.requests.as_ref().map(amounts) });
            let under = it.is_edited.map(|is_edited| if is_edited { "earlier_policy" } else { "this_policy" });
            let tail = json!({ "overrides": Value::from_iter(it.overrides.iter().map(patched)), "placed": it.placed, "placed_under": under, "release": { "outdated": it.outdated } });
            self.write(&it.comment, "[[workload]]", &merged(merged(head, it.keys), tail), it.sources);
            unborn.extend((!it.is_on_hub).then_some(name));
        }
        unborn
    }

    /// `dumped_load` is what the workloads took when the clusters were dumped, if they have been edited since.
    pub fn finish(mut self, dump: &Dump, unlisted: Unlisted, dumped_load: Option<&Load>) -> Imported {
        let unlimited = load::match_resources(&mut self.targets, &self.workloads, unlisted, &mut self.summary);
        load::note_unplaced(&self.targets, &self.workloads, &mut self.summary);
        let load = load::of_workloads(&self.workloads);
        load::subtract(&mut self.targets, dumped_load.unwrap_or(&load));
        let (profile, (settings, comment)) = (self.profile, std::mem::take(&mut self.settings));
        self.write("", "[scheduler]", &json!({ "profile": profile }), Vec::new());
        if !settings.is_null() {
            let sources = self.settings_source.take().into_iter().collect();
            self.write(comment, &format!("[scheduler.{profile}]"), &settings, sources);
        }
        self.write_targets(unlimited);
        let mut unborn = self.write_workloads();
        for Entry { list, keys, is_on_hub, source } in std::mem::take(&mut self.others) {
            self.write("", &format!("[[{list}]]"), &keys, source.into_iter().collect());
            unborn.extend((!is_on_hub).then(|| keys["name"].text()));
        }
        self.summary.count_objects(dump);
        Imported {
            profile,
            tables: self.text,
            sources: self.sources,
            origins: self.origins,
            summary: self.summary,
            unborn,
            load,
            before_edits: None,
        }
    }
}
