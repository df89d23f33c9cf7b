//! The lines of a story, with repeats folded and with the role of each in explaining a finding.

use std::collections::BTreeMap;

use crate::fleet::{Duration, Name, Time};
use crate::results::Line;

const BRIEF: Duration = Duration::seconds(2);
const RECENT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Something that a scheduler might have to react to.
    Trigger,
    /// The scheduler learnt of something and did not queue the subject.
    NotQueued,
    Queued,
    Decision,
    /// A cycle that scheduled nothing.
    Skip,
    /// Something that a controller could not do.
    Blocked,
    /// A step that was pinned to go otherwise.
    Deviation,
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
        let is_key = matches!(role, Role::Trigger | Role::Decision | Role::Deviation);
        Self { line: Line { at, by, text, times: 1, last: at, is_key }, role, about: None }
    }

    pub fn about(self, name: &Name) -> Self {
        Self { about: Some(name.clone()), ..self }
    }
}

#[derive(Default)]
pub struct Journal {
    pub entries: Vec<Entry>,
    /// Where each text that may repeat was written, since the last trigger or change of placement.
    repeatable: BTreeMap<String, usize>,
}

impl Journal {
    /// Returns its position, which for a repeat is that of the first.
    pub fn add(&mut self, entry: Entry) -> usize {
        match entry.role {
            Role::Trigger | Role::Decision => self.repeatable.clear(),
            Role::Blocked | Role::Skip | Role::Queued => return self.add_repeatable(entry),
            Role::NotQueued | Role::Deviation | Role::Detail => {}
        }
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// Drops the lines about work that sync put off and then did a moment later.
    pub fn retract_brief_waits(&mut self, now: Time, about: &Name) {
        let recent = self.entries.iter_mut().rev().take_while(|entry| now - entry.line.at < BRIEF).take(RECENT);
        for entry in
            recent.filter(|it| it.role == Role::Blocked && it.line.by == "sync" && it.about.as_ref() == Some(about))
        {
            entry.line.times = 0;
            self.repeatable.remove(&entry.line.text);
        }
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
