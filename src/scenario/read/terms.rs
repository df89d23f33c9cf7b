//! Descriptions of clusters: `affinity`, `prefer`, and the tests on properties in them.

use strum::VariantNames;

use super::table::{self, Table};
use super::{Context, ignored, policy};
use crate::fleet::{Comparison, Preference, Property, PropertyTest, ReportedResource, TargetKind, Term};
use crate::profiles::ProfileName;
use crate::scenario::Result;
use crate::scenario::document::Node;

pub const KEYS: [&str; 4] = ["selector", "only", "except", "properties"];
pub const HEAVIEST: i64 = 1_000_000;

/// A selector's text, or a table of [`KEYS`].
pub fn term(node: &Node, context: &mut Context) -> Result<Term> {
    if !node.is_table() {
        return Ok(Term { selector: table::parsed(node)?, ..Term::default() });
    }
    read(&Table::open(node, "an affinity", &[&KEYS])?, context)
}

/// From a table that may have other keys too.
pub fn read(table: &Table<'_>, context: &mut Context) -> Result<Term> {
    let clusters = |key: &str| table.optional(key, |node| context.targets.resolve(node, TargetKind::Cluster));
    let (only, except) = (clusters("only")?, clusters("except")?.unwrap_or_default());
    let properties = table.optional("properties", |node| table::each(node, |item| test(item, context)))?;
    let selector = table.optional("selector", policy::selector)?.unwrap_or_default();
    Ok(Term { selector, only, except, properties: properties.unwrap_or_default() })
}

pub fn preference(node: &Node, context: &mut Context) -> Result<Preference> {
    let table = Table::open(node, "`prefer`", &[&KEYS, &["weight", "sort_by", "order"]])?;
    let order = table.optional("order", |node| match table.get("sort_by") {
        Some(_) => table::choice(node, "order"),
        None => Err(node.error("there is nothing to put in order").help("add `sort_by`")),
    })?;
    let sort = table.optional("sort_by", |node| property(&table::name(node)?, node, context))?;
    Ok(Preference {
        weight: table.required("weight", |node| table::whole(node, -HEAVIEST..=HEAVIEST))?,
        term: read(&table, context)?,
        sort: sort.map(|property| (property, order.unwrap_or_default())),
    })
}

fn test(node: &Node, context: &mut Context) -> Result<PropertyTest> {
    let text = table::text(node)?;
    let malformed = || {
        let signs = Comparison::VARIANTS.join(" ");
        node.error(format!("`{text}` is not a test"))
            .help(format!(r#"write it like "node-count >= 3", with one of {signs}"#))
    };
    let is_sign = |c: char| "<>=!".contains(c);
    let (name, rest) = text.split_at(text.find(is_sign).ok_or_else(malformed)?);
    let (sign, value) = rest.split_at(rest.find(|c: char| !is_sign(c)).ok_or_else(malformed)?);
    let name = Some(name.trim()).filter(|name| !name.is_empty()).ok_or_else(malformed)?;
    let property = property(name, node, context)?;
    if property.reported.is_some() && context.profile.name != ProfileName::KubeFleet {
        ignored::warn(&node.span, &format!("tests on `{name}`"), context);
    }
    Ok(PropertyTest {
        property,
        comparison: if sign == "=" { Comparison::Equal } else { sign.parse().map_err(|_| malformed())? },
        value: value.parse().map_err(|error| node.error(format!("`{}`: {error}", value.trim())))?,
    })
}

fn property(name: &str, node: &Node, context: &mut Context) -> Result<Property> {
    let short = name.strip_prefix("resources.kubernetes-fleet.io/").unwrap_or(name);
    let reported = match short.split_once('-') {
        Some(("total" | "allocatable", resource)) => {
            Some(ReportedResource::Capacity(context.amounts.column(resource, &node.span)?))
        }
        Some(("available", resource)) => {
            Some(ReportedResource::Available(context.amounts.column(resource, &node.span)?))
        }
        _ => None,
    };
    Ok(Property { name: name.into(), reported })
}
