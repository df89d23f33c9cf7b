//! Which object and field each key of the scenario came from, so that an error can name those.

use super::object::Object;
use crate::keys::Diagnostic;

/// For some of a scenario's keys, the field of a manifest that each is made from.
pub type KeyFields = &'static [(&'static str, &'static str)];

#[derive(Clone)]
pub struct Source {
    object: String,
    pub(super) id: String,
    fields: KeyFields,
}

impl Source {
    pub fn new(object: &Object, fields: KeyFields) -> Self {
        Self { object: object.origin(), id: object.id(), fields }
    }
}

/// By where each table of the scenario begins.
#[derive(Default)]
pub struct Sources(pub Vec<(usize, Vec<Source>)>);

impl Sources {
    /// Words an error in the scenario `text` as one in the dump.
    pub fn blame(&self, error: &Diagnostic, text: &str) -> Diagnostic {
        let place = error.offset().and_then(|offset| {
            let (_, sources) = self.0[..self.0.partition_point(|(start, _)| *start <= offset)].last()?;
            let line = &text[text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1)..];
            let key = line.split([' ', '\n']).next()?;
            let field = |source: &Source| {
                source
                    .fields
                    .iter()
                    .find(|(own, _)| *own == key)
                    .map(|(_, field)| format!("{}: {field}", source.object))
            };
            sources.iter().find_map(field).or(sources.first().map(|source| source.object.clone()))
        });
        Diagnostic::new(format!("cannot import {}: {}", place.as_deref().unwrap_or("the dump"), error.message()))
    }
}
