//! The `karmada` sub-tables.

use std::sync::Arc;

use crate::fleet::{ProfileData, Target, Term};
use crate::profiles::ProfileChoice;
use crate::profiles::karmada::options::{Affinity, ClusterOptions, Grade, Options};
use crate::scenario::document::Node;
use crate::scenario::read::table::{self, Table, flag};
use crate::scenario::read::{Context, policy, terms};
use crate::scenario::{PolicyEdit, Result};

const MOST_NODES: i64 = 1_000_000;

pub fn settings(node: &Node, _: &mut Context, profile: &mut ProfileChoice) -> Result<()> {
    let keys = ["failover", "purge", "eviction_timeout", "descheduler", "keep_empty"];
    let (table, settings) = (Table::open(node, "[scheduler.karmada]", &[&keys])?, &mut profile.karmada);
    table.update("failover", &mut settings.failover, flag)?;
    table.update("purge", &mut settings.purge, |node| table::choice(node, "purge mode"))?;
    table.update("eviction_timeout", &mut settings.eviction_timeout, table::duration)?;
    table.update("descheduler", &mut settings.descheduler, flag)?;
    table.update("keep_empty", &mut settings.keep_empty, flag)
}

pub fn workload(node: &Node, context: &mut Context, edit: &mut PolicyEdit) -> Result<()> {
    let table = Table::open(node, "`karmada`", &[&["strategy", "weights", "affinities", "uid", "priority"]])?;
    let mut affinities: Vec<Affinity> = Vec::new();
    for table in table.list("affinities", "an affinity", &[&terms::KEYS, &["name", "overflow"]])? {
        let name = table.required("name", |node| match table::name(node)? {
            name if affinities.iter().any(|known| known.name == name) => {
                Err(node.error(format!("an affinity is already named `{name}`")).help("rename one of the two"))
            }
            name => Ok(name),
        })?;
        let overflow: Option<Vec<Term>> =
            table.optional("overflow", |node| table::each(node, |it| terms::term(it, context)))?;
        affinities.push(Affinity {
            name,
            tiers: [vec![terms::read(&table, context)?], overflow.unwrap_or_default()].concat(),
        });
    }
    let priority = table.optional("priority", |node| table::whole(node, i32::MIN.into()..=i32::MAX.into()))?;

    edit.profile_data = Some(ProfileData::new(Options {
        strategy: table.optional("strategy", |node| table::choice(node, "strategy"))?,
        weights: table.optional("weights", |node| table::each(node, |item| weight(item, context)))?,
        affinities,
        priority: priority.unwrap_or(0) as i32,
        uid: table.optional("uid", table::text)?,
    }));
    Ok(())
}

fn weight(node: &Node, context: &mut Context) -> Result<(Term, i64)> {
    let table = Table::open(node, "a weight", &[&terms::KEYS, &["weight"]])?;
    Ok((terms::read(&table, context)?, table.required("weight", policy::replicas)?))
}

pub fn cluster(node: &Node, context: &mut Context, record: &mut Target) -> Result<()> {
    let models = Table::open(node, "`karmada`", &[&["models"]])?.list("models", "a grade", &[&["free", "nodes"]])?;
    let grade = |table: &Table<'_>| {
        let nodes = table.required("nodes", |node| table::whole(node, 0..=MOST_NODES))?;
        Ok(Grade { nodes, floor: table.required("free", |node| context.amounts.request(node))? })
    };
    Arc::make_mut(&mut record.spec).profile_data =
        ProfileData::new(ClusterOptions { grades: models.iter().map(grade).collect::<Result<_>>()? });
    Ok(())
}
