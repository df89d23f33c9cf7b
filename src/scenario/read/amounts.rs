//! Tables of resource amounts, such as `capacity` and `resources`.

use super::table;
use crate::fleet::{Amount, Name, Quantity, Request, ResourceId};
use crate::scenario::document::{Node, Span};
use crate::scenario::{Diagnostic, Result};

const MOST_RESOURCES: usize = 64;

/// Gives each resource's name a column.
pub struct Amounts {
    names: Vec<Name>,
    pub scale: Option<Quantity>,
}

pub fn amount(node: &Node) -> Result<Amount> {
    table::quantity(node)?.to_amount().map_err(|error| node.error(error.0))
}

impl Amounts {
    pub fn new(capacity_scale: Option<&Node>) -> Result<Self> {
        let scale = capacity_scale.map(|node| amount(node).and_then(|_| table::quantity(node))).transpose()?;
        Ok(Self { names: ResourceId::BUILT_IN.map(Name::from).into(), scale })
    }

    pub fn request(&mut self, node: &Node) -> Result<Request> {
        self.read(node, amount)
    }

    /// Scaled by `capacity_scale`.
    pub fn capacity(&mut self, node: &Node) -> Result<Request> {
        let scale = self.scale;
        self.read(node, |node| {
            let limit = table::unless("unlimited", node, amount)?.unwrap_or(Amount::UNLIMITED);
            Ok(scale.map_or(limit, |scale| limit.scaled(scale)))
        })
    }

    fn read(&mut self, node: &Node, amount: impl Fn(&Node) -> Result<Amount>) -> Result<Request> {
        let mut amounts = Request::default();
        for (name, entry) in table::leaves(node)? {
            amounts.set(self.column(&name, &entry.key_span)?, amount(&entry.node)?);
        }
        Ok(amounts)
    }

    pub fn column(&mut self, name: &str, span: &Span) -> Result<ResourceId> {
        let column = self.names.iter().take_while(|known| ***known != *name).count();
        if column == self.names.len() {
            // Any name could be a device, but one this close to a built-in resource is a slip.
            if let Some(known) = ResourceId::BUILT_IN.into_iter().find(|known| is_slip_for(name, known)) {
                return Err(
                    Diagnostic::at(span, format!("unknown resource `{name}`")).help(format!("did you mean `{known}`?"))
                );
            }
            if column == MOST_RESOURCES {
                return Err(Diagnostic::at(
                    span,
                    format!("the scenario has more than the limit of {MOST_RESOURCES} resources"),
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

fn is_slip_for(name: &str, known: &str) -> bool {
    let name = name.to_lowercase();
    let another_processor = name.len() == 3 && name.ends_with("pu") && name != "cpu";
    !another_processor && (strsim::osa_distance(&name, known) <= 1 || (name == "mem" && known == "memory"))
}
