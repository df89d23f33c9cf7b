//! From resources' names to their columns.

use super::collections::Leaf;
use super::diagnostic::{Diagnostic, Result};
use super::span::Span;
use crate::fleet::{Amount, Name, Quantity, ResourceId, ResourceRequests};

const MAX_RESOURCES: usize = 64;

/// Gives each resource a column when it is first named. The digest depends on that order.
pub struct Resources {
    names: Vec<Name>,
    pub capacity_scale: Option<Quantity>,
}

impl Resources {
    pub fn new(capacity_scale: Option<Quantity>) -> Self {
        Self { names: ResourceId::BUILT_IN.map(Name::from).into(), capacity_scale }
    }

    pub fn request(&mut self, amounts: &[Leaf<Amount>]) -> Result<ResourceRequests> {
        self.resolve(amounts, |amount| *amount)
    }

    /// Scaled by `capacity_scale`. A resource for which `limit` gives nothing is unlimited.
    pub fn capacity<T>(
        &mut self,
        limits: &[Leaf<T>],
        limit: impl Fn(&T) -> Option<Amount>,
    ) -> Result<ResourceRequests> {
        let scale = self.capacity_scale;
        self.resolve(limits, |value| {
            let limit = limit(value).unwrap_or(Amount::UNLIMITED);
            scale.map_or(limit, |scale| limit.scaled(scale))
        })
    }

    /// About what a limit was before `capacity_scale`.
    pub fn unscaled(&self, limit: Amount) -> Amount {
        match self.capacity_scale.map(Quantity::to_f64) {
            Some(scale) if scale > 0.0 => {
                Amount::from_millis((limit.as_millis() as f64 / scale).round() as i64).min(Amount::MAX)
            }
            _ => limit,
        }
    }

    fn resolve<T>(&mut self, leaves: &[Leaf<T>], amount: impl Fn(&T) -> Amount) -> Result<ResourceRequests> {
        leaves.iter().map(|leaf| Ok((self.column(&leaf.name, &leaf.key_span)?, amount(&leaf.value)))).collect()
    }

    pub fn column(&mut self, name: &str, span: &Span) -> Result<ResourceId> {
        let column = self.names.iter().take_while(|known| ***known != *name).count();
        if column == self.names.len() {
            // Any name could be a device, but one this close to a built-in resource is a typo.
            if let Some(known) = ResourceId::BUILT_IN.into_iter().find(|known| is_typo_of(name, known)) {
                return Err(
                    Diagnostic::at(span, format!("unknown resource `{name}`")).help(format!("did you mean `{known}`?"))
                );
            }
            if column == MAX_RESOURCES {
                return Err(Diagnostic::at(
                    span,
                    format!("the scenario has more than the limit of {MAX_RESOURCES} resources"),
                ));
            }
            self.names.push(name.into());
        }
        Ok(ResourceId(column as u8))
    }

    pub fn into_names(self) -> Vec<Name> {
        self.names
    }
}

fn is_typo_of(name: &str, known: &str) -> bool {
    let name = name.to_lowercase();
    let another_processor = name.len() == 3 && name.ends_with("pu") && name != "cpu";
    !another_processor && (strsim::osa_distance(&name, known) <= 1 || (name == "mem" && known == "memory"))
}
