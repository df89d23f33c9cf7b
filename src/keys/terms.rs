//! Descriptions of clusters: `affinity`, `prefer`, and the tests on properties in them.

use schemars::{Schema, SchemaGenerator};
use strum::VariantNames;

use super::declare::keys;
use super::diagnostic::Result;
use super::format::{Format, Reader, Shape};
use super::node::Node;
use super::resolver::Resolver;
use super::span::Span;
use super::table::{Flatten, TextOr, TextShorthand};
use super::values::{Clusters, Identifier, Text, Whole};
use super::written::{Defaulted, Written};
use crate::fleet::{
    Comparison, Name, Preference, Property, PropertyTest, Quantity, ReportedResource, Selector, SortOrder, Term,
};

keys! {
    pub struct TermKeys in "an affinity" {
        /// Labels that a cluster must have
        selector: Selector = Selector::default(),
        /// Only these clusters
        only: Option<Clusters>,
        /// Not these clusters
        except: Clusters = Vec::new(),
        /// Tests like "node-count >= 3"
        properties: Vec<Written<Test>> = Vec::new(),
    }
}

keys! {
    pub struct PreferenceKeys in "`prefer`" {
        term: Flatten<TermKeys>,
        /// Added to the score of a cluster that matches
        weight: Whole<-1_000_000, 1_000_000>,
        /// A property that scales the weight
        sort_by: Option<Written<Identifier>>,
        /// Which end scores best
        order: Defaulted<SortOrder> = SortOrder::Descending,
    }
}

impl TextShorthand for TermKeys {
    const KEY: &'static str = "selector";
}

/// A table of [`TermKeys`], or just its selector.
pub struct TermOrSelector;

impl Format for TermOrSelector {
    type Value = TermKeys;

    const SHAPE: Shape = TermKeys::SHAPE;
    const DEFINITION: Option<&'static str> = Some("term");

    fn read(node: &Node, reader: Reader<'_>) -> Result<TermKeys> {
        TextOr::<TermKeys>::read(node, reader)
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        TextOr::<TermKeys>::schema(generator)
    }
}

/// Like `node-count >= 3`.
#[derive(Clone, Debug)]
pub struct Test {
    property: Name,
    comparison: Comparison,
    value: Quantity,
}

impl Format for Test {
    type Value = Self;

    fn read(node: &Node, reader: Reader<'_>) -> Result<Self> {
        let text = Text::read(node, reader)?;
        let malformed = || {
            let signs = Comparison::VARIANTS.join(" ");
            node.error(format!("`{text}` is not a test"))
                .help(format!(r#"write it like "node-count >= 3", with one of {signs}"#))
        };
        let is_sign = |c: char| "<>=!".contains(c);
        let (name, rest) = text.split_at(text.find(is_sign).ok_or_else(malformed)?);
        let (sign, value) = rest.split_at(rest.find(|c: char| !is_sign(c)).ok_or_else(malformed)?);
        Ok(Self {
            property: Some(name.trim()).filter(|name| !name.is_empty()).ok_or_else(malformed)?.into(),
            comparison: if sign == "=" { Comparison::Equal } else { sign.parse().map_err(|_| malformed())? },
            value: value.parse().map_err(|error| node.error(format!("`{}`: {error}", value.trim())))?,
        })
    }

    fn schema(generator: &mut SchemaGenerator) -> Schema {
        Text::schema(generator)
    }
}

impl TermKeys {
    pub fn resolve(&self, resolver: &mut Resolver) -> Result<Term> {
        let only = self.only.as_ref().map(|only| resolver.clusters(only)).transpose()?;
        let except = resolver.clusters(&self.except)?;
        let test = |test: &Written<Test>| {
            let property = property(&test.property, test.span(), resolver)?;
            if property.reported.is_some() && !resolver.tests_reported_properties {
                resolver.warnings.ignores(test.span(), &format!("tests on `{}`", test.property));
            }
            Ok(PropertyTest { property, comparison: test.comparison, value: test.value })
        };
        let properties = self.properties.iter().map(test).collect::<Result<_>>()?;
        Ok(Term { selector: self.selector.clone(), only, except, properties })
    }
}

impl PreferenceKeys {
    pub fn resolve(&self, resolver: &mut Resolver) -> Result<Preference> {
        if let (Some(order), None) = (self.order.written(), &self.sort_by) {
            return Err(order.error("there is nothing to put in order").help("add `sort_by`"));
        }
        let sort = self.sort_by.as_ref().map(|name| property(name, name.span(), resolver)).transpose()?;
        Ok(Preference {
            weight: self.weight,
            term: self.term.resolve(resolver)?,
            sort: sort.map(|property| (property, *self.order)),
        })
    }
}

fn property(name: &Name, span: &Span, resolver: &mut Resolver) -> Result<Property> {
    let short = resolver.property_prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    let reported = match short.split_once('-') {
        Some(("total" | "allocatable", resource)) => {
            Some(ReportedResource::Capacity(resolver.resources.column(resource, span)?))
        }
        Some(("available", resource)) => Some(ReportedResource::Available(resolver.resources.column(resource, span)?)),
        _ => None,
    };
    Ok(Property { name: name.clone(), reported })
}
