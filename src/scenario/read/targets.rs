//! `[[cluster]]` and `[[shard]]`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::demands::Purposes;
use super::directory::{Allowance, Group};
use super::table::{self, Table};
use super::{Context, ignored, profiles};
use crate::fleet::{
    Apis, Capacity, Catalog, Labels, Load, Name, Origin, Report, Target, TargetEntry, TargetId, TargetKind, TargetSpec,
    Time,
};
use crate::scenario::document::Node;
use crate::scenario::{PlannedDemand, PlannedTarget, Result};

const MOST_TARGETS: i64 = 20_000;
const SHARD_KEYS: [&str; 7] = ["name", "count", "labels", "capacity", "cordoned", "at", "gone"];
const MORE_CLUSTER_KEYS: [&str; 5] = ["taints", "apis", "properties", "used", "purposes"];

pub fn groups<'a>(root: &Table<'a>) -> Result<Vec<Group<'a, TargetKind>>> {
    let mut allowance = Allowance::new(MOST_TARGETS, "clusters and shards");
    let clusters = root.list("cluster", "[[cluster]]", &[&SHARD_KEYS, &MORE_CLUSTER_KEYS, &profiles::UPSTREAMS])?;
    let shards = root.list("shard", "[[shard]]", &[&SHARD_KEYS])?;
    let kinds = [(TargetKind::Cluster, clusters), (TargetKind::Shard, shards)];
    let tables = kinds.into_iter().flat_map(|(kind, tables)| tables.into_iter().map(move |table| (kind, table)));
    tables.map(|(kind, table)| Group::read(table, kind, &mut allowance)).collect()
}

pub fn read(
    groups: &[Group<'_, TargetKind>],
    purposes: &Purposes,
    context: &mut Context,
    catalog: &mut Catalog,
) -> Result<Vec<PlannedTarget>> {
    let mut targets: Vec<PlannedTarget> = Vec::new();
    for Group { table, kind, members, .. } in groups {
        let gone = table.optional("gone", table::flag)?.unwrap_or(false);
        if let Some(at) = table.get("at").filter(|_| gone) {
            return Err(at.error("a target that is gone never joins").help("remove `at` or `gone`"));
        }
        let joins = Some(context.timeline.start_of(table)?).filter(|_| !gone);
        let labels = Dealt::read(table, "labels", table::text)?;
        let properties = Dealt::read(table, "properties", table::quantity)?;
        let purpose_name = |node: &Node| purposes.named(node).map(|purpose| purpose.name.clone());
        let spec = TargetSpec {
            taints: table.optional("taints", |node| table::each(node, table::parsed))?.unwrap_or_default(),
            purposes: table.optional("purposes", |node| table::each(node, purpose_name))?.unwrap_or_default(),
            cordoned: table.optional("cordoned", table::flag)?.unwrap_or(false),
            ..TargetSpec::default()
        };
        let capacity = table.optional("capacity", |node| context.amounts.capacity(node))?;
        let mut foreign = Load::default();
        foreign.add(&table.optional("used", |node| context.amounts.request(node))?.unwrap_or_default(), 1);
        let report = Report {
            apis: table.optional("apis", apis)?.unwrap_or_default(),
            capacity: capacity.map_or_else(Capacity::default, |amounts| Capacity::listing(&amounts)),
            used: foreign.clone(),
            ..Report::default()
        };
        let mut like = Target { kind: *kind, spec: Arc::new(spec), report, ..Target::default() };
        profiles::cluster(table, context, &mut like)?;
        ignored::taints(table, context);
        for (index, name) in members.iter().enumerate() {
            let (id, name): (TargetId, Name) = (context.targets.id(name), name.clone());
            let mut labels = labels.hand(index);
            if *kind == TargetKind::Shard {
                labels.entry("name".into()).or_insert_with(|| name.clone());
            }
            let spec =
                Arc::new(TargetSpec { labels, properties: properties.hand(index), ..TargetSpec::clone(&like.spec) });
            catalog.targets[id] =
                TargetEntry { name: name.clone(), origin: Origin::Declared, foreign: foreign.clone() };
            if joins > Some(Time::ZERO) {
                context.late_joiners.insert(id, name.clone());
            }
            let record = Target { id, name, spec, ..like.clone() };
            targets.push(PlannedTarget { record, joins });
        }
    }
    targets.sort_by_key(|target| target.record.id);
    Ok(targets)
}

/// A cluster on which a request is `placed` serves that request's purpose.
pub fn host_placed_requests(targets: &mut [PlannedTarget], demands: &[PlannedDemand]) {
    for demand in demands {
        let Some(purpose) = &demand.record.policy.purpose else { continue };
        for (id, _) in demand.placed.iter() {
            let host = targets.get_mut(usize::from(id)).map(|host| &mut host.record.spec);
            if let Some(spec) = host.filter(|spec| !spec.purposes.contains(&purpose.name)) {
                Arc::make_mut(spec).purposes.push(purpose.name.clone());
            }
        }
    }
}

pub fn apis(node: &Node) -> Result<Apis> {
    let served = table::unless("all", node, |node| table::each(node, table::name))?;
    Ok(served.map_or(Apis::All, |served| Apis::Only(Arc::new(served))))
}

pub fn labels(node: &Node) -> Result<Labels> {
    table::leaves(node)?.into_iter().map(|(key, entry)| Ok((key, table::text(&entry.node)?))).collect()
}

/// A table whose lists are dealt round a group's members.
struct Dealt<T>(Vec<(Name, Vec<T>)>);

impl<T: Clone> Dealt<T> {
    fn read(table: &Table<'_>, key: &str, value: fn(&Node) -> Result<T>) -> Result<Self> {
        let leaves = table.optional(key, table::leaves)?.unwrap_or_default();
        let decks = leaves.into_iter().map(|(key, entry)| match entry.node.items().len() {
            0 => Err(entry.node.error("an empty list has nothing to deal")),
            2.. if table.get("count").is_none() => {
                Err(entry.node.error("a list is dealt round a group's members").help("add `count`, or give one value"))
            }
            _ => Ok((key, table::each(&entry.node, value)?)),
        });
        decks.collect::<Result<_>>().map(Self)
    }

    fn hand(&self, member: usize) -> BTreeMap<Name, T> {
        self.0.iter().map(|(key, deck)| (key.clone(), deck[member % deck.len()].clone())).collect()
    }
}
