//! The `kubeadmiral` sub-tables.

use std::sync::Arc;

use crate::fleet::{Duration, ProfileData, Target};
use crate::profiles::ProfileChoice;
use crate::profiles::kubeadmiral::options::{ClusterOptions, Options, Version};
use crate::scenario::document::Node;
use crate::scenario::read::table::{self, Table, flag};
use crate::scenario::read::{Context, ignored, policy};
use crate::scenario::{PolicyEdit, Result};

const STUCK_AFTER: Duration = Duration::minutes(1);
const SINCE_HEAD: [&str; 3] = ["strategy", "priorities", "limits"];

#[derive(PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Strategy {
    Spread,
    Binpack,
}

pub fn settings(node: &Node, _: &mut Context, profile: &mut ProfileChoice) -> Result<()> {
    let table = Table::open(node, "[scheduler.kubeadmiral]", &[&["version", "resources_fit", "cascading_delete"]])?;
    let settings = &mut profile.kubeadmiral;
    table.update("version", &mut settings.version, |node| table::choice(node, "version"))?;
    table.update("resources_fit", &mut settings.resources_fit, flag)?;
    table.update("cascading_delete", &mut settings.cascading_delete, flag)
}

pub fn workload(node: &Node, context: &mut Context, edit: &mut PolicyEdit) -> Result<()> {
    let keys = ["sticky", "avoid_disruption", "reschedule_when", "auto_migration"];
    let table = Table::open(node, "`kubeadmiral`", &[&keys, &SINCE_HEAD])?;
    let mut options = Options::default();
    table.update("strategy", &mut options.binpack, |node| {
        Ok(table::choice::<Strategy>(node, "strategy")? == Strategy::Binpack)
    })?;
    table.update("priorities", &mut options.priorities, |node| policy::per_cluster(node, context))?;
    table.update("limits", &mut options.limits, |node| policy::per_cluster(node, context))?;
    if context.profile.kubeadmiral.version != Version::Head {
        for entry in SINCE_HEAD.into_iter().filter_map(|key| table.entry(key)) {
            ignored::warn(&entry.key_span, &format!("`{}` in this version", entry.key), context);
        }
        options = Options::default();
    }
    table.update("sticky", &mut options.sticky, flag)?;
    table.update("avoid_disruption", &mut options.avoid_disruption, flag)?;
    table.update("reschedule_when", &mut options.reschedule_when, |node| {
        table::each(node, |it| table::choice(it, "trigger"))
    })?;
    options.migrate_after = table.optional("auto_migration", |node| auto_migration(node, &mut options))?.flatten();
    edit.profile_data = Some(ProfileData::new(options));
    Ok(())
}

fn auto_migration(node: &Node, options: &mut Options) -> Result<Option<Duration>> {
    if !node.is_table() {
        return Ok(flag(node)?.then_some(STUCK_AFTER));
    }
    let table = Table::open(node, "`auto_migration`", &[&["after", "keep_unschedulable"]])?;
    table.update("keep_unschedulable", &mut options.keep_unschedulable, flag)?;
    Ok(table.optional("after", table::duration)?.or(Some(STUCK_AFTER)))
}

pub fn cluster(node: &Node, _: &mut Context, record: &mut Target) -> Result<()> {
    let table = Table::open(node, "`kubeadmiral`", &[&["cascading_delete"]])?;
    let cascading_delete = table.optional("cascading_delete", flag)?.unwrap_or(false);
    Arc::make_mut(&mut record.spec).profile_data = ProfileData::new(ClusterOptions { cascading_delete });
    Ok(())
}
