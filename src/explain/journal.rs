//! The lines of a story, with repeats folded and with what the endings need to know about each.

use std::collections::BTreeMap;

use crate::fleet::{Name, Time};
use crate::results::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Something that a scheduler might have to react to.
    Shock,
    /// The scheduler learnt of something and did not queue the subject.
    Unheeded,
    Woken,
    Decision,
    /// A cycle that scheduled nothing.
    Skip,
    /// Something that a controller could not do.
    Blocked,
    Detail,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub line: Line,
    pub role: Role,
    /// The target or, in a target's story, the demand that it is about.
    pub about: Option<Name>,
}

impl Entry {
    pub fn new(at: Time, by: &'static str, role: Role, text: String) -> Self {
        Self { line: Line { at, by, text, times: 1, last: at }, role, about: None }
    }

    pub fn about(self, name: &Name) -> Self {
        Self { about: Some(name.clone()), ..self }
    }
}

#[derive(Default)]
pub struct Journal {
    pub entries: Vec<Entry>,
    /// Where each text that may repeat was written, since the last shock.
    repeatable: BTreeMap<String, usize>,
}

impl Journal {
    /// Returns its position, which for a repeat is that of the first.
    pub fn add(&mut self, entry: Entry) -> usize {
        match entry.role {
            Role::Shock => self.repeatable.clear(),
            Role::Blocked | Role::Skip | Role::Woken => return self.add_repeatable(entry),
            Role::Unheeded | Role::Decision | Role::Detail => {}
        }
        self.entries.push(entry);
        self.entries.len() - 1
    }

    pub fn add_repeatable(&mut self, entry: Entry) -> usize {
        let position = *self.repeatable.entry(entry.line.text.clone()).or_insert(self.entries.len());
        match self.entries.get_mut(position) {
            Some(Entry { line, .. }) => (line.times, line.last) = (line.times + 1, entry.line.at),
            None => self.entries.push(entry),
        }
        position
    }
}
