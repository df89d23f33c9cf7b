//! Identifiers, and the dense tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::Serialize;

pub type Name = Arc<str>;

macro_rules! numbered {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub u32);

        impl $name {
            pub const fn next(self) -> Self {
                Self(self.0.wrapping_add(1))
            }
        }

        impl From<$name> for usize {
            fn from(id: $name) -> usize {
                id.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }
    )*};
}

numbered! {
    /// The slot of a cluster's or shard's name. A record that is rebuilt under its name gets the same slot.
    TargetId;
    /// The slot of a demand's name. Slots are given out in name order, so sorting by them is sorting by name.
    DemandId;
    /// Never reused within a run.
    BindingId;
    /// Demands with the same policy share an id, so that work can be cached for all of them.
    PolicyId;
    /// Tells a demand from an earlier one of the same name, as a Kubernetes UID does.
    Incarnation;
    /// Rises with every write to a record.
    Version;
    /// Rises when a record's intent changes, but not its status.
    Generation;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Target(TargetId),
    Demand(DemandId),
}

impl Subject {
    pub fn target(self) -> Option<TargetId> {
        if let Self::Target(id) = self { Some(id) } else { None }
    }

    pub fn demand(self) -> Option<DemandId> {
        if let Self::Demand(id) = self { Some(id) } else { None }
    }
}

/// A table with a value for every id. It grows on writing, and ids that were never written read as the default.
#[derive(Clone, Debug)]
pub struct IdMap<I, T> {
    values: Vec<T>,
    absent: T,
    id: PhantomData<I>,
}

impl<I, T: Default> Default for IdMap<I, T> {
    fn default() -> Self {
        Self { values: Vec::new(), absent: T::default(), id: PhantomData }
    }
}

impl<I, T: Default> IdMap<I, T> {
    /// It need not move for the first that many ids.
    pub fn with_capacity(length: usize) -> Self {
        Self { values: Vec::with_capacity(length), ..Self::default() }
    }
}

impl<I: From<usize>, T> IdMap<I, T> {
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (I, &T)> {
        self.values.iter().enumerate().map(|(index, value)| (I::from(index), value))
    }
}

impl<I: Into<usize>, T> Index<I> for IdMap<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        self.values.get(id.into()).unwrap_or(&self.absent)
    }
}

impl<I: Into<usize>, T: Default> IndexMut<I> for IdMap<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        let index = id.into();
        if index >= self.values.len() {
            grow(&mut self.values, index + 1);
        }
        &mut self.values[index]
    }
}

#[cold]
fn grow<T: Default>(values: &mut Vec<T>, length: usize) {
    values.resize_with(length, T::default);
}
