//! The `openmcp` sub-tables.

use std::sync::Arc;

use crate::fleet::{Claim, DemandId, Incarnation, ProfileData, Target};
use crate::profiles::ProfileChoice;
use crate::profiles::openmcp::options::{ClusterOptions, Template};
use crate::scenario::Result;
use crate::scenario::document::Node;
use crate::scenario::read::table::{self, Table, flag};
use crate::scenario::read::{Context, policy, targets};

const MOST_STALE_CLAIMS: i64 = 1000;

pub fn settings(node: &Node, _: &mut Context, profile: &mut ProfileChoice) -> Result<()> {
    let table = Table::open(node, "[scheduler.openmcp]", &[&["scope", "strategy", "selector", "suffix"]])?;
    let settings = &mut profile.openmcp;
    table.update("scope", &mut settings.scope, |node| table::choice(node, "scope"))?;
    table.update("strategy", &mut settings.strategy, |node| table::choice(node, "strategy"))?;
    table.update("selector", &mut settings.selector, policy::selector)?;
    table.update("suffix", &mut settings.suffix, |node| table::choice(node, "suffix"))
}

pub fn purpose(node: &Node, context: &mut Context, own: &mut ProfileData) -> Result<()> {
    let keys = ["mapped", "selector", "name", "generate_name", "namespace", "labels", "purposes"];
    let table = Table::open(node, "`openmcp`", &[&keys])?;
    let template = Template {
        unmapped: table.optional("mapped", flag)? == Some(false),
        selector: table.optional("selector", policy::selector)?.unwrap_or_default(),
        name: table.optional("name", table::name)?,
        generate_name: table.optional("generate_name", table::name)?,
        namespace: table.optional("namespace", table::name)?,
        labels: table.optional("labels", targets::labels)?.unwrap_or_default(),
        purposes: table.optional("purposes", |node| table::each(node, table::name))?.unwrap_or_default(),
    };
    if !template.unmapped
        && ![&template.selector, &context.profile.openmcp.selector].iter().all(|it| it.matches(&template.labels))
    {
        let error = node.error("clusters made from this template would not pass its own selector or the scheduler's");
        return Err(error.help("add the labels that they ask for to `labels`"));
    }
    *own = ProfileData::new(template);
    Ok(())
}

pub fn cluster(node: &Node, _: &mut Context, record: &mut Target) -> Result<()> {
    let table = Table::open(node, "`openmcp`", &[&["namespace", "stale_claims"]])?;
    let stale = table.optional("stale_claims", |node| table::whole(node, 0..=MOST_STALE_CLAIMS))?.unwrap_or(0) as u32;
    // No request of the scenario has such an id or identity.
    let claim = |number: u32| Claim { demand: DemandId(u32::MAX - number), owner: Incarnation(0), is_finalizer: true };
    record.claims = (0..stale).map(claim).collect();
    let options = ClusterOptions { namespace: table.optional("namespace", table::name)?, exclusive: false };
    Arc::make_mut(&mut record.spec).profile_data = ProfileData::new(options);
    Ok(())
}
