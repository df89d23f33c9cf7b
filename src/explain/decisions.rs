//! The decision in force, target by target.

use std::collections::BTreeMap;

use super::words;
use crate::fleet::{Name, Note, Notes, Records, Rejection, TargetId};
use crate::results::VerdictRow;

/// What the notes say of each target that `wanted` lets through.
pub fn rows(notes: &Notes, wanted: impl Fn(TargetId) -> bool) -> BTreeMap<TargetId, VerdictRow> {
    let mut rows: BTreeMap<TargetId, VerdictRow> = BTreeMap::new();
    for (target, note) in notes.iter().filter(|(target, _)| wanted(*target)) {
        let row = rows.entry(*target).or_default();
        match note {
            Note::Rejected(why) => row.verdict = format!("rejected: {}", words::rejection(*why)),
            Note::Candidate => "candidate".clone_into(&mut row.verdict),
            Note::Selected => "selected".clone_into(&mut row.verdict),
            Note::Figure(name, value) => row.figures.push(format!("{name} {value}")),
            Note::Remark(text) => row.figures.push(text.clone()),
            Note::Stale(text) => row.differences.push(text.clone()),
        }
    }
    rows
}

/// Like `eu-3 terminating; us-1, us-2 full`. Targets that the policy itself rules out are only counted.
pub fn rejections(notes: &Notes, records: &Records) -> Option<String> {
    let mut by_reason: BTreeMap<&str, Vec<&Name>> = BTreeMap::new();
    let mut ruled_out: usize = 0;
    for (target, note) in notes.iter() {
        match note {
            Note::Rejected(Rejection::NotListed | Rejection::Selector) => ruled_out += 1,
            Note::Rejected(why) => {
                by_reason.entry(words::rejection(*why)).or_default().push(records.target_name(*target))
            }
            _ => {}
        }
    }
    let named = by_reason
        .into_iter()
        .map(|(why, names)| format!("{} as {why}", words::listed(names.iter().map(ToString::to_string).collect())));
    let parts: Vec<String> = named.chain((ruled_out > 0).then(|| format!("{ruled_out} as not matching"))).collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}
