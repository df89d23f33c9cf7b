//! The `kcp` sub-tables.

use std::sync::Arc;

use crate::fleet::{Api, Labels, Name, ProfileData, Selector, Target};
use crate::profiles::ProfileChoice;
use crate::profiles::kcp::apis::{self, SyncState};
use crate::profiles::kcp::options::{ClusterOptions, Location, Options};
use crate::scenario::document::Node;
use crate::scenario::read::table::{self, Table};
use crate::scenario::read::{Context, policy, targets, terms};
use crate::scenario::{PolicyEdit, Result};

pub fn settings(node: &Node, context: &mut Context, _: &mut ProfileChoice) -> Result<()> {
    let settings = Table::open(node, "[scheduler.kcp]", &[&["locations"]])?;
    let mut locations: Vec<(Labels, Location)> = Vec::new();
    for table in settings.list("locations", "a location", &[&terms::KEYS, &["name", "labels", "workspace"]])? {
        let name = table.required("name", |node| match table::name(node)? {
            name if locations.iter().any(|(_, known)| known.name == name) => {
                Err(node.error(format!("a location is already named `{name}`")).help("rename one of the two"))
            }
            name => Ok(name),
        })?;
        let workspace = table.optional("workspace", table::name)?.unwrap_or_else(|| "root".into());
        let location = Location { name, workspace, targets: terms::read(&table, context)? };
        locations.push((table.optional("labels", targets::labels)?.unwrap_or_default(), location));
    }
    locations.sort_by(|one, other| one.1.name.cmp(&other.1.name));
    context.locations = settings.get("locations").map(|_| locations);
    Ok(())
}

fn selected(selectors: &[Selector], context: &Context) -> Option<Vec<Location>> {
    let matching =
        context.locations.as_ref()?.iter().filter(|(labels, _)| selectors.iter().any(|it| it.matches(labels)));
    Some(matching.map(|(_, location)| location.clone()).collect())
}

pub fn anywhere(context: &Context) -> ProfileData {
    ProfileData::new(Options { locations: selected(&[Selector::default()], context), api_bindings: Vec::new() })
}

pub fn workload(node: &Node, context: &mut Context, edit: &mut PolicyEdit) -> Result<()> {
    let table = Table::open(node, "`kcp`", &[&["locations", "api_bindings"]])?;
    let selectors = table.optional("locations", |node| match context.locations {
        Some(_) => table::each(node, policy::selector),
        None => Err(node.error("there are no locations to select from").help("add `locations` to [scheduler.kcp]")),
    })?;
    let mut api_bindings: Vec<(Name, Vec<Api>)> = Vec::new();
    for (name, entry) in table.optional("api_bindings", table::leaves)?.unwrap_or_default() {
        api_bindings.push((name, table::each(&entry.node, table::name)?));
    }
    let locations = selected(&selectors.unwrap_or_else(|| vec![Selector::default()]), context);
    edit.profile_data = Some(ProfileData::new(Options { locations, api_bindings }));
    Ok(())
}

fn synced(node: &Node) -> Result<(Api, SyncState)> {
    if !node.is_table() {
        return Ok((table::name(node)?, SyncState::Accepted));
    }
    let table = Table::open(node, "a synced resource", &[&["api", "state"]])?;
    Ok((
        table.required("api", table::name)?,
        table.optional("state", |node| table::choice(node, "state"))?.unwrap_or_default(),
    ))
}

pub fn cluster(node: &Node, _: &mut Context, record: &mut Target) -> Result<()> {
    let table = Table::open(node, "`kcp`", &[&["synced", "evict_after"]])?;
    table.update("synced", &mut record.report.apis, |node| {
        table::each(node, synced).map(|all: Vec<_>| apis::served(&all))
    })?;
    Arc::make_mut(&mut record.spec).profile_data =
        ProfileData::new(ClusterOptions { evict_after: table.optional("evict_after", table::time)? });
    Ok(())
}
