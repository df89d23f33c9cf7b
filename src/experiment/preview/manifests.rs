//! From a hub and some manifests to two scenarios, and what each manifest has to do with the difference.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use crate::experiment::imported_hub;
use crate::import::{self, Applied, Change, Dump, Imported, Object, Outcome, System};
use crate::keys::Diagnostic;
use crate::profile::Registry;
use crate::results::{Manifest, ManifestEffect, Preview};
use crate::scenario::{Plan, Scenario, Setting};

/// How many manifests are left out in turn, to see whether they matter. Each takes an import.
const MAX_LEFT_OUT: usize = 20;

pub struct Proposal {
    pub before: Scenario,
    pub after: Scenario,
    /// Without what only a run can show.
    pub preview: Preview,
    /// What the import of the hub itself has to say.
    pub summary: Vec<String>,
}

impl Proposal {
    /// Those that do not name something which only the change adds.
    pub(super) fn settings_before(&self, settings: &[Setting]) -> Vec<Setting> {
        settings.iter().filter(|it| self.before.draft(None, std::slice::from_ref(it)).is_ok()).cloned().collect()
    }

    /// The text of `after`, as it is run.
    pub fn scenario(&self, settings: &[Setting], plan: &Plan) -> Result<String, Diagnostic> {
        let mut draft = self.after.draft(None, settings)?;
        draft.keep_only_the_run(plan, false);
        draft.describe("An imported hub. The events at 1m are what the manifests change.");
        Ok(draft.to_toml())
    }
}

struct Edits<'a> {
    hub: &'a Dump,
    before: &'a Imported,
    system: System,
    /// Each with whether it is to be deleted.
    manifests: Vec<(&'a Object, bool)>,
}

impl Edits<'_> {
    /// The hub with all of them but the one at that position.
    fn apply(&self, left_out: Option<usize>) -> Result<(Dump, Imported, Vec<Applied>), Diagnostic> {
        let is_target = |object: &Object| {
            let mut targets = self.before.origins.iter().filter(|it| ["cluster", "shard"].contains(&&*it.list));
            object.group.ends_with(self.system.1.group) && targets.any(|it| it.objects.first() == Some(&object.id()))
        };
        let (mut dump, mut applied) = (self.hub.clone(), Vec::<Applied>::new());
        for (_, (object, is_deleted)) in self.manifests.iter().enumerate().filter(|(at, _)| Some(*at) != left_out) {
            applied.push(match is_deleted {
                true => import::delete(&mut dump, object, is_target),
                false => import::apply(&mut dump, object, self.system.1)?,
            });
        }
        let imported = import::read(&dump, self.system, None)?;
        Ok((dump, imported, applied))
    }
}

/// The entries that are made from any of the objects, by list and name.
fn dependants<'a>(imported: &'a Imported, ids: &'a [String]) -> impl Iterator<Item = (String, String)> + 'a {
    imported
        .origins
        .iter()
        .filter(|it| it.objects.iter().any(|id| ids.contains(id)))
        .map(|it| (it.list.clone(), it.name.clone()))
}

pub fn propose(
    hub: &Dump,
    apply: &Dump,
    delete: &Dump,
    system: Option<&str>,
    registry: &'static Registry,
) -> Result<Proposal, Diagnostic> {
    let system = import::detect(hub, &registry.importers(), system)?;
    let before = imported_hub::import(hub.clone(), Some(system.0), registry)?;
    let manifests = apply.all().map(|it| (it, false)).chain(delete.all().map(|it| (it, true))).collect_vec();
    if manifests.is_empty() {
        return Err(Diagnostic::new("the files of --apply and --delete hold no object"));
    }
    let edits = Edits { hub, before: &before, system, manifests };
    let (dump, after, applied) = edits.apply(None)?;
    imported_hub::plan(&after, registry)?;
    let ids =
        |keeps: fn(&Applied) -> bool| applied.iter().filter(|it| keeps(it)).flat_map(|it| it.ids.clone()).collect();
    let change =
        Change::new(&before, &after, system, &ids(|it| it.outcome == Outcome::Deleted), &ids(|it| it.has_new_template))
            .map_err(|why| Diagnostic::new(format!("cannot compare the two imports: {}", why.message())))?;

    let read: BTreeSet<String> = dump.taken().map(Object::id).collect();
    let mut preview = Preview {
        notes: after.remarks_since(&before),
        assumptions: before.remarks(),
        released: change.released.clone(),
        stopped: change.dropped.iter().map(|it| it.as_str().into()).collect(),
        ..Preview::default()
    };
    let mut imports_left = MAX_LEFT_OUT;
    for (position, ((object, _), applied)) in edits.manifests.iter().zip(&applied).enumerate() {
        let [had, has] = [&before, &after].map(|it| {
            dependants(it, &applied.ids).filter(|(_, name)| !change.stand_ins.contains(name)).collect::<BTreeSet<_>>()
        });
        let changed = had.union(&has).filter(|it| change.changed.contains(it)).collect_vec();
        let is_modelled = read.contains(&applied.ids[0])
            || (applied.outcome == Outcome::Deleted && object.group.ends_with(system.1.group));
        // Such as an override, which no entry names as its source.
        let mut matters = || {
            let is_untraced = had.is_empty() && has.is_empty() && !change.changed.is_empty();
            imports_left = imports_left.saturating_sub(usize::from(is_untraced));
            let is_needed =
                || edits.apply(Some(position)).ok().is_none_or(|(_, without, _)| without.tables != after.tables);
            is_untraced && if imports_left > 0 { is_needed() } else { is_modelled }
        };
        let effect = match applied.outcome {
            Outcome::Absent => ManifestEffect::NotOnHub,
            Outcome::Unchanged => ManifestEffect::Unchanged,
            outcome if !changed.is_empty() || matters() => match outcome {
                Outcome::Created => ManifestEffect::Created,
                Outcome::Deleted => ManifestEffect::Deleted,
                _ => ManifestEffect::Changed,
            },
            // Its API group is misspelt.
            Outcome::Created
                if !is_modelled && dump.taken().any(|it| it.kind == object.kind && it.group != object.group) =>
            {
                ManifestEffect::MatchesNothing
            }
            _ if !is_modelled && had.is_empty() => ManifestEffect::NotModelled,
            Outcome::Created if has.is_empty() => ManifestEffect::MatchesNothing,
            Outcome::Changed if has.is_empty() && !had.is_empty() => ManifestEffect::MatchesNothing,
            _ => ManifestEffect::NoEffect,
        };
        let title = format!("{} {}", object.kind, object.title()).trim_end().to_owned();
        if !applied.kept.is_empty() {
            let kept = applied.kept.join(", ");
            preview
                .notes
                .push(format!("assumed: {title} keeps {kept}, since the dump does not show what was last applied"));
        }
        if object.namespace.is_empty() && matches!(applied.outcome, Outcome::Created | Outcome::Absent) {
            let namesake = hub.all().find(|it| (&it.kind, &it.name) == (&object.kind, &object.name));
            preview
                .notes
                .extend(namesake.map(|it| format!("{title} names no namespace, and the hub has {}", it.key())));
        }
        let subjects = changed
            .iter()
            .map(|(_, name)| name.clone())
            .filter(|it| !it.is_empty() && effect != ManifestEffect::Unchanged);
        preview.manifests.push(Manifest {
            file: object.file.to_string(),
            object: title,
            effect,
            subjects: subjects.collect(),
        });
    }
    preview.manifests.sort_by_key(|it| it.effect);
    preview.notes.extend(change.notes.iter().cloned());
    let parse = |text: &str| Scenario::parse(text, Path::new("preview"), registry);
    Ok(Proposal { before: parse(&before.tables)?, after: parse(&change.toml())?, preview, summary: before.summary() })
}
