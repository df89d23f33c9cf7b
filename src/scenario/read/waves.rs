//! An event's `batch`, `batch_by`, `every` and `wait`.

use super::table::{self, Table};
use crate::fleet::IntOrPercent;
use crate::scenario::document::Node;
use crate::scenario::{Action, Batch, PlannedEvent, PlannedTarget, Result, TargetAction, TargetChange, Waves};

pub const KEYS: [&str; 4] = ["batch", "batch_by", "every", "wait"];

#[derive(strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Wait {
    Settled,
}

pub fn read(table: &Table<'_>, action: &Action) -> Result<Option<Waves>> {
    let Some(first) = KEYS.iter().find_map(|key| table.get(key)) else { return Ok(None) };
    let size = |node: &Node| match table::parsed(node)? {
        IntOrPercent::Count(0) | IntOrPercent::Percent(0) => Err(node.error("a wave needs at least one target")),
        share => Ok(Batch::Size(share)),
    };
    let label = |node: &Node| match action {
        Action::OnTargets(..) => table::name(node).map(Batch::ByLabel),
        _ => Err(node.error("only clusters and shards have labels").help("use `batch`")),
    };
    let batch = match (action, table.optional("batch", size)?, table.optional("batch_by", label)?) {
        (Action::OnControlPlane(_), ..) => return Err(first.error("this action has no targets to split into waves")),
        (_, Some(_), Some(_)) => return Err(first.error("an event takes `batch` or `batch_by`, not both")),
        (_, Some(batch), _) | (_, _, Some(batch)) => batch,
        _ => return Err(first.error("waves need `batch` or `batch_by`").help("to repeat an action, write [[chaos]]")),
    };
    let every = table.optional("every", table::period)?;
    let settled = table.optional("wait", |node| table::choice::<Wait>(node, "condition"))?.is_some();
    if every.is_none() && !settled {
        return Err(first
            .error("nothing says when the next wave starts")
            .help(r#"add `every`, or `wait = "settled"`"#));
    }
    Ok(Some(Waves { batch, every: every.unwrap_or_default(), settled }))
}

/// A label that no target ever has is a slip, and would put them all in one wave.
pub fn require_known_labels(nodes: &[Node], script: &[PlannedEvent], fleet: &[PlannedTarget]) -> Result<()> {
    let set_later = script.iter().filter_map(|event| match &event.action {
        Action::OnTargets(_, TargetAction::Change(TargetChange::Label { set, .. })) => Some(set),
        _ => None,
    });
    let labels = fleet.iter().map(|target| &target.record.spec.labels).chain(set_later);
    let known: std::collections::BTreeSet<&str> = labels.flat_map(|labels| labels.keys()).map(|key| &**key).collect();
    for node in nodes.iter().filter_map(|node| node.get("batch_by")) {
        let label = table::name(node)?;
        if !known.contains(&*label) {
            return Err(node.error(format!("no target has the label `{label}`")).suggest(&label, known));
        }
    }
    Ok(())
}
