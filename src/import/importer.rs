//! What a profile provides to have its system's hubs imported, and the choice among the importers.

use serde_json::Value;

use super::builder::ScenarioBuilder;
use super::dump::{Dump, DumpRules};
use super::imported::Imported;
use super::load::{Load, Unlisted};
use super::summary::{self, Summary};
use super::validate::{self, FieldRules};
use crate::fleet::TargetKind;
use crate::keys::Diagnostic;

/// A profile starts from [`Importer::new`], and sets the fields in which it differs.
pub struct Importer {
    /// The system's name, as it writes it.
    pub title: &'static str,
    /// The end of its API groups. A dump that has an object of such a group is of this system.
    pub group: &'static str,
    pub read: fn(&Dump, &mut ScenarioBuilder),
    /// Its place where messages list the systems.
    pub rank: u8,
    pub target_kind: TargetKind,
    /// Whether it makes clusters on demand, so that a hub without any is still worth importing.
    pub makes_clusters: bool,
    pub unlisted: Unlisted,
    pub dump: DumpRules,
    pub fields: FieldRules,
    /// The paths of fields that its API server fills in, each with the value that changes nothing.
    pub defaults: &'static [(&'static str, &'static str)],
    /// Its own keys that are written even when their list is empty.
    pub keeps_empty: &'static [&'static str],
    /// Why its webhooks refuse an object, given the hub's copy, which is null for a new one.
    pub refuses: fn(&Value, &Value) -> Option<&'static str>,
    /// The key in its sub-table of a workload that names those that are placed as one.
    pub group_key: Option<&'static str>,
}

impl Importer {
    pub const fn new(title: &'static str, group: &'static str, read: fn(&Dump, &mut ScenarioBuilder)) -> Self {
        Self {
            title,
            group,
            read,
            rank: u8::MAX,
            target_kind: TargetKind::Cluster,
            makes_clusters: false,
            unlisted: Unlisted::Zero,
            dump: DumpRules::NONE,
            fields: FieldRules::NONE,
            defaults: &[],
            keeps_empty: &[],
            refuses: |_, _| None,
            group_key: None,
        }
    }
}

/// An importer with its profile's name.
pub type System = (&'static str, &'static Importer);

pub fn detect(dump: &Dump, systems: &[System], wanted: Option<&str>) -> Result<System, Diagnostic> {
    let present =
        systems.iter().filter(|(name, importer)| wanted.is_none_or(|it| it == *name) && dump.has_group(importer.group));
    match present.collect::<Vec<_>>()[..] {
        [only] => Ok(*only),
        [] => {
            let titles: Vec<&str> = systems.iter().map(|(_, importer)| importer.title).collect();
            let systems = wanted.map_or_else(|| summary::alternatives(&titles), str::to_owned);
            let kinds = Some(summary::counts(dump.kinds(|_| true))).filter(|kinds| !kinds.is_empty());
            Err(Diagnostic::new(format!("the dump has no objects of {systems}"))
                .help(kinds.map_or("it is empty".to_owned(), |it| format!("it has {it}"))))
        }
        ref several => {
            let names: Vec<&str> = several.iter().map(|(name, _)| *name).collect();
            Err(Diagnostic::new(format!("the dump has objects of {}", names.join(", ")))
                .help("choose one with --system"))
        }
    }
}

/// `wanted` is a profile's name, for a dump that has the objects of several systems.
pub fn import(dump: &Dump, systems: &[System], wanted: Option<&str>) -> Result<Imported, Diagnostic> {
    let system = detect(dump, systems, wanted)?;
    let Some(earlier) = dump.before_edits() else { return read(dump, system, None) };
    // If the hub alone makes no scenario, nothing is known to be already so.
    let earlier = read(&earlier, system, None).ok();
    let imported = read(dump, system, earlier.as_ref().map(|it| &it.load))?;
    Ok(Imported { before_edits: Some(earlier.map(|it| (it.tables, it.unborn)).unwrap_or_default()), ..imported })
}

/// `load` is what the workloads took when the clusters were dumped, if they have been edited since.
pub fn read(dump: &Dump, (profile, importer): System, load: Option<&Load>) -> Result<Imported, Diagnostic> {
    let mut builder =
        ScenarioBuilder::new(profile, importer.target_kind, importer.keeps_empty, Summary::new(importer.defaults));
    (importer.read)(dump, &mut builder);
    dump.taken().try_for_each(|object| validate::validate(object, &importer.fields))?;
    if builder.targets.is_empty() && (!importer.makes_clusters || builder.others.is_empty()) {
        return Err(Diagnostic::new(format!("the dump has {profile} objects, but no clusters or shards"))
            .help("add them to `kubectl get`"));
    }
    Ok(builder.finish(dump, importer.unlisted, load))
}
