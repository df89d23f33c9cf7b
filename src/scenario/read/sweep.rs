//! `[sweep]`.

use super::table::{self, Table};
use crate::scenario::document::{Entry, Node};
use crate::scenario::{Axis, MOST_RUNS, Result, SweepKeys};

pub fn sweep(node: &Node) -> Result<SweepKeys> {
    let table = Table::open(node, "[sweep]", &[&["seeds", "vary"]])?;
    let seeds = table.optional("seeds", |node| table::whole(node, 1..=MOST_RUNS as i64))?;
    let mut axes: Vec<Axis> = Vec::new();
    table.optional("vary", |node| gather("", node, &mut axes))?;
    Ok(SweepKeys { seeds: seeds.map(i64::unsigned_abs), axes })
}

/// A path may be one quoted key, or spelt out as nested tables.
fn gather(prefix: &str, node: &Node, axes: &mut Vec<Axis>) -> Result<()> {
    for Entry { key, key_span, node } in node.entries()? {
        let quoted = !prefix.is_empty() && key.contains(['.', '"', '\'']);
        let path =
            if quoted { format!("{prefix}{}", toml::Value::from(key.as_str())) } else { format!("{prefix}{key}") };
        if node.is_table() {
            gather(&format!("{path}."), node, axes)?;
        } else {
            axes.push(Axis::new(&path, key_span, node.items())?);
        }
    }
    Ok(())
}
