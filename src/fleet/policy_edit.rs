//! A change to a policy.

use std::fmt;
use std::sync::Arc;

use super::Policy;

type Step = dyn Fn(&mut Policy) + Send + Sync;

/// Changes some fields, and leaves the others as they are.
#[derive(Clone, Default)]
pub struct PolicyEdit(Vec<Arc<Step>>);

impl PolicyEdit {
    pub fn push(&mut self, step: impl Fn(&mut Policy) + Send + Sync + 'static) {
        self.0.push(Arc::new(step));
    }

    /// Replaces the field, if there is a value for it.
    pub fn set<T: Clone + Send + Sync + 'static>(&mut self, field: fn(&mut Policy) -> &mut T, value: Option<T>) {
        if let Some(value) = value {
            self.push(move |policy| field(policy).clone_from(&value));
        }
    }

    /// The same, but the fields that it does not change are taken from `defaults`.
    pub fn replacing(mut self, defaults: Policy) -> Self {
        let reset = move |policy: &mut Policy| {
            *policy = Policy { id: policy.id, revision: policy.revision, ..defaults.clone() }
        };
        self.0.insert(0, Arc::new(reset));
        self
    }

    /// The result still has the id of `policy`.
    pub fn applied_to(&self, policy: &Policy) -> Policy {
        let mut edited = policy.clone();
        self.0.iter().for_each(|step| step(&mut edited));
        edited
    }
}

impl fmt::Debug for PolicyEdit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "PolicyEdit({} steps)", self.0.len())
    }
}
