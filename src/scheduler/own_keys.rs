//! How a profile tells an outside scheduler of its own keys, and the JSON forms that those share with the protocol.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::fleet::{self, Catalog, Demand, Name, Operator, PerTarget, Records, ResourceId, Selector, Target, TargetId};

/// Each gives a JSON object with names resolved and defaults filled in, or null if the profile has no such keys.
pub trait OwnKeys {
    fn of_scheduler(&self) -> Value {
        Value::Null
    }

    fn of_demand(&self, _view: &Records, _demand: &Demand) -> Value {
        Value::Null
    }

    fn of_target(&self, _view: &Records, _target: &Target) -> Value {
        Value::Null
    }
}

/// For a profile that has none.
impl OwnKeys for () {}

/// Thousandths of a unit, by resource.
#[derive(Serialize, JsonSchema)]
pub struct Amounts(#[schemars(with = "BTreeMap<String, i64>")] serde_json::Map<String, Value>);

impl Amounts {
    pub fn new(catalog: &Catalog, millis: impl Fn(ResourceId) -> Option<i128>) -> Self {
        let amount = |column: u8| Some(i64::try_from(millis(ResourceId(column))?).unwrap_or(i64::MAX).into());
        Self(catalog.resources.iter().zip(0..).filter_map(|(name, at)| Some((name.to_string(), amount(at)?))).collect())
    }

    pub fn of_request(catalog: &Catalog, request: &fleet::ResourceRequests) -> Self {
        Self::new(catalog, |resource| request.get(resource).map(|it| it.as_millis().into()))
    }
}

#[derive(Serialize, JsonSchema)]
enum LabelOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

/// A requirement on one label.
#[derive(Serialize, JsonSchema)]
pub struct Requirement {
    key: Name,
    operator: LabelOperator,
    values: Vec<Name>,
}

pub fn requirements(selector: &Selector) -> Vec<Requirement> {
    let requirement = |it: &fleet::Requirement| {
        let (operator, values) = match &it.operator {
            Operator::In(values) => (LabelOperator::In, values.clone()),
            Operator::NotIn(values) => (LabelOperator::NotIn, values.clone()),
            Operator::Exists => (LabelOperator::Exists, Vec::new()),
            Operator::DoesNotExist => (LabelOperator::DoesNotExist, Vec::new()),
            Operator::Above(bound) => (LabelOperator::Gt, vec![bound.to_string().into()]),
            Operator::Below(bound) => (LabelOperator::Lt, vec![bound.to_string().into()]),
        };
        Requirement { key: it.key.clone(), operator, values }
    };
    selector.0.iter().map(requirement).collect()
}

#[derive(Serialize, JsonSchema)]
struct PropertyTest {
    name: Name,
    /// `>=`, `<=`, `==`, `!=`, `>` or `<`.
    operator: &'static str,
    value: f64,
}

/// A set of clusters. All its parts must hold.
#[derive(Serialize, JsonSchema)]
pub struct Term {
    selector: Vec<Requirement>,
    /// Null: any.
    only: Option<Vec<Name>>,
    except: Vec<Name>,
    properties: Vec<PropertyTest>,
}

impl Term {
    pub fn new(view: &Records, term: &fleet::Term) -> Self {
        let test = |it: &fleet::PropertyTest| PropertyTest {
            name: it.property.name.clone(),
            operator: it.comparison.into(),
            value: it.value.to_f64(),
        };
        Self {
            selector: requirements(&term.selector),
            only: term.only.as_deref().map(|ids| target_names(view, ids)),
            except: target_names(view, &term.except),
            properties: term.properties.iter().map(test).collect(),
        }
    }
}

pub fn target_names(view: &Records, ids: &[TargetId]) -> Vec<Name> {
    ids.iter().map(|id| view.target_name(*id).clone()).collect()
}

pub fn by_target(view: &Records, numbers: &PerTarget) -> BTreeMap<Name, i64> {
    numbers.iter().map(|(id, number)| (view.target_name(id).clone(), number)).collect()
}
