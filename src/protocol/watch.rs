//! The events that a controller's program has yet to be sent.

use rustc_hash::{FxHashMap, FxHashSet};

use super::messages::records::{Demand, Target};
use super::messages::step::Event;
use crate::fleet::{Change, DemandId, Incarnation, Name, Records, Subject, Time};
use crate::scheduler::WriteResult;
use crate::scheduler::own_keys::OwnKeys;

#[derive(Clone)]
enum Unsent {
    /// The record is read when the event is sent, so the changes of one instant come as one event.
    Changed(Subject),
    Gone(Subject),
    Written(u64, WriteResult),
}

#[derive(Clone, Default)]
pub struct Watch {
    unsent: Vec<Unsent>,
    changed: FxHashSet<Subject>,
    /// What the program believes to exist.
    shown: FxHashSet<Subject>,
    /// Every demand that it has been shown, as it was last shown.
    demands: FxHashMap<Name, (DemandId, Incarnation)>,
}

impl Watch {
    pub fn is_empty(&self) -> bool {
        self.unsent.is_empty()
    }

    pub fn demand_named(&self, name: &Name) -> Result<(DemandId, Incarnation), String> {
        let known = self.demands.get(name).copied();
        known.ok_or_else(|| format!("it named the demand `{name:.80}`, which it was never shown"))
    }

    pub fn observe(&mut self, change: &Change) {
        let (subject, is_gone) = match change {
            Change::Target { old: Some(old), new, gone: false } if !Target::differs(old, new, true) => return,
            Change::Target { gone, .. } => (change.subject(), *gone),
            Change::Demand { new, gone, .. } => (change.subject(), *gone || new.is_deleting()),
            Change::Binding { .. } => (change.subject(), false),
        };
        if is_gone {
            self.changed.remove(&subject);
            self.unsent.push(Unsent::Gone(subject));
        } else if self.changed.insert(subject) {
            self.unsent.push(Unsent::Changed(subject));
        }
    }

    pub fn write_finished(&mut self, id: u64, result: WriteResult) {
        self.unsent.push(Unsent::Written(id, result));
    }

    pub fn take(&mut self, view: &Records, now: Time, own_keys: &dyn OwnKeys) -> Vec<Event> {
        self.changed.clear();
        // A worker that goes on at the answer to its write must not miss an event that has arrived by then.
        self.unsent.sort_by_key(|it| matches!(it, Unsent::Written(..)));
        std::mem::take(&mut self.unsent).into_iter().filter_map(|it| self.event(it, view, now, own_keys)).collect()
    }

    fn event(&mut self, unsent: Unsent, view: &Records, now: Time, own_keys: &dyn OwnKeys) -> Option<Event> {
        Some(match unsent {
            Unsent::Written(write, result) => Event::Written { write, result },
            Unsent::Gone(subject) if !self.shown.remove(&subject) => return None,
            Unsent::Gone(Subject::Target(id)) => Event::TargetGone { name: view.target_name(id).clone() },
            Unsent::Gone(Subject::Demand(id)) => Event::DemandGone { name: view.demand_name(id).clone() },
            Unsent::Changed(subject @ Subject::Target(id)) => {
                let target = Box::new(Target::new(view, view.target(id)?, Some(own_keys)));
                self.shown.insert(subject);
                Event::Target { target }
            }
            Unsent::Changed(subject @ Subject::Demand(id)) => {
                let demand = view.active_demand(id)?;
                self.shown.insert(subject);
                self.demands.insert(view.demand_name(id).clone(), (id, demand.incarnation));
                Event::Demand { demand: Box::new(Demand::new(view, demand, now, Some(own_keys))) }
            }
        })
    }
}
