//! A preview in words that every format shares. None of it is escaped yet.

use super::{counted, drill, findings, first_of, headline};
use crate::fleet::Replicas;
use crate::results::{Failure, Manifest, ManifestEffect, Outage, Preview, Resized, RunResult};

const NAMED: usize = 3;

fn sentence(mut parts: Vec<String>) -> Option<String> {
    let last = parts.pop()?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}

pub fn answer(preview: &Preview, run: &RunResult, outages: &[Outage]) -> String {
    let moved: Replicas = run.moves.iter().map(|it| it.from.values().sum::<Replicas>().min(it.to.values().sum())).sum();
    let named = |verb: &str, all: &[Resized]| {
        (!all.is_empty()).then(|| format!("{verb} {}", first_of(all.iter().map(|it| &it.subject), 1)))
    };
    let deeds = [
        (moved > 0).then(|| {
            let whose = match &run.moves[..] {
                [only] => only.subject.to_string(),
                all => counted(all.len(), "workload"),
            };
            format!("moves {} of {whose}", counted(moved, "replica"))
        }),
        named("adds", &preview.added),
        named("deletes", &preview.deleted),
        preview
            .resized
            .first()
            .map(|it| format!("takes {} from {} to {}", it.subject, it.before, counted(it.after, "replica"))),
        (preview.resized.len() > 1).then(|| format!("resizes {} more", preview.resized.len() - 1)),
        (!preview.released.is_empty()).then(|| format!("rolls out {}", first_of(preview.released.iter(), 1))),
    ];
    let deeds = match sentence(deeds.into_iter().flatten().collect()) {
        Some(deeds) => format!("This change {deeds}."),
        None if !preview.changes_nothing() => "This change moves nothing.".to_owned(),
        None if preview.manifests.iter().all(|it| it.effect == ManifestEffect::Unchanged) => {
            "These manifests change nothing.".to_owned()
        }
        None => "These manifests change nothing that is simulated.".to_owned(),
    };
    let of_outages = |survived: bool, words: &str| {
        let labels: Vec<String> = outages.iter().filter(|it| it.survived == survived).map(Outage::label).collect();
        (!labels.is_empty()).then(|| format!("The fleet {words} {}.", first_of(labels.iter(), NAMED)))
    };
    let unmatched: Vec<&String> = preview.unmatched().map(|it| &it.object).collect();
    let stopped =
        preview.stopped.first().map(|_| format!("{} would have no place", first_of(preview.stopped.iter(), NAMED)));
    let refused = preview.refused.first().filter(|_| run.findings.is_empty());
    let refused = refused.map(|it| format!("{} no longer fits: {}", it.subject, it.why));
    let is_sound = run.failures.iter().all(|it| it.check == Failure::STRICT);
    let worst = stopped.or(refused).or_else(|| headline::worst(run));
    let (first, second) = match is_sound {
        true => (Some(deeds), worst.map(|it| format!("At worst, {it}."))),
        false => (worst.map(|it| format!("With this change, {it}.")), Some(deeds.replacen("This change", "It", 1))),
    };
    let parts = [
        first,
        second,
        of_outages(false, "no longer survives"),
        of_outages(true, "now survives"),
        (preview.outages_compared > 0 && outages.is_empty()).then(|| {
            format!(
                "As before, the fleet survives {} of {}.",
                preview.outages_survived,
                counted(preview.outages_compared, "outage")
            )
        }),
        (!unmatched.is_empty()).then(|| format!("Nothing matches {}.", first_of(unmatched.iter(), NAMED))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn manifest(Manifest { object, effect, subjects, .. }: &Manifest) -> String {
    let affects = if subjects.is_empty() {
        String::new()
    } else {
        format!(", which affects {}", first_of(subjects.iter(), NAMED))
    };
    let what = match effect {
        ManifestEffect::NotOnHub => "is not on the hub, so there is nothing to delete",
        ManifestEffect::MatchesNothing => "matches nothing: no simulated workload or cluster depends on it",
        ManifestEffect::Created => "is created",
        ManifestEffect::Changed => "is changed",
        ManifestEffect::Deleted => "is deleted",
        ManifestEffect::NoEffect => "changes nothing that is simulated",
        ManifestEffect::NotModelled => "is of a kind that is not simulated",
        ManifestEffect::Unchanged => "is unchanged",
    };
    format!("{object} {what}{affects}")
}

/// Each has a word for its lines, a title, and the lines. None is empty.
pub fn sections(preview: &Preview, run: &RunResult) -> Vec<(&'static str, &'static str, Vec<String>)> {
    let found = findings::lines(run).into_iter().map(|it| format!("{} [{}]", it.text, it.tag));
    let unmet = run.failures.iter().filter(|it| !it.is_about_findings()).map(ToString::to_string);
    let each = |all: &[Resized], words: fn(&Resized) -> String| {
        all.iter().map(|it| format!("{}: {}", it.subject, words(it))).collect()
    };
    let all = [
        ("breaks", "What goes wrong, or no longer fits", found.chain(unmet).collect()),
        ("dips", "What dips", run.dips.iter().map(drill::dip).collect()),
        ("moves", "What moves", drill::moves(run).collect()),
        (
            "resizes",
            "What is resized",
            each(&preview.resized, |it| format!("from {} to {} running", it.before, it.after)),
        ),
        ("adds", "What is added", each(&preview.added, |it| format!("{} running", counted(it.after, "replica")))),
        (
            "deletes",
            "What is deleted",
            each(&preview.deleted, |it| format!("{} to stop", counted(it.before - it.after, "replica"))),
        ),
        ("manifest", "Manifests", preview.manifests.iter().map(manifest).collect()),
        (
            "note",
            "Notes",
            preview.notes.iter().cloned().chain(run.notes.iter().map(super::sentence)).collect::<Vec<_>>(),
        ),
    ];
    all.into_iter().filter(|(.., lines)| !lines.is_empty()).collect()
}
