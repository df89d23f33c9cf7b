//! The `kubefleet` sub-tables.

use std::sync::Arc;

use crate::fleet::{ProfileData, RolloutLimits, Target, Time};
use crate::profiles::ProfileChoice;
use crate::profiles::kubefleet::options::ClusterOptions;
use crate::scenario::document::Node;
use crate::scenario::read::Context;
use crate::scenario::read::table::{self, Table, flag};
use crate::scenario::{PolicyEdit, Result};

pub fn settings(node: &Node, _: &mut Context, profile: &mut ProfileChoice) -> Result<()> {
    let table = Table::open(node, "[scheduler.kubefleet]", &[&["wake_on", "force_delete"]])?;
    table.update("wake_on", &mut profile.kubefleet.wake_on, |node| table::choice(node, "moment"))?;
    table.update("force_delete", &mut profile.kubefleet.force_delete, |node| {
        table::unless("never", node, table::duration)
    })
}

pub fn workload(node: &Node, _: &mut Context, edit: &mut PolicyEdit) -> Result<()> {
    let table = Table::open(node, "`kubefleet`", &[&["max_unavailable", "max_surge"]])?;
    let rollout = edit.rollout.insert(RolloutLimits::default());
    table.update("max_unavailable", &mut rollout.max_unavailable, table::parsed)?;
    table.update("max_surge", &mut rollout.max_surge, table::parsed)
}

pub fn cluster(node: &Node, _: &mut Context, record: &mut Target) -> Result<()> {
    let table = Table::open(node, "`kubefleet`", &[&["joined", "unhealthy_for"]])?;
    Arc::make_mut(&mut record.spec).profile_data = ProfileData::new(ClusterOptions {
        joined: table.optional("joined", flag)?.unwrap_or(true),
        unhealthy_since: table.optional("unhealthy_for", table::duration)?.map(|age| Time::ZERO - age),
    });
    Ok(())
}
