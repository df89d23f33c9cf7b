//! Room in the shared records for what only one profile understands.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// A value that only the profile that made it can read. Two are equal only if one is a copy of the other.
#[derive(Clone, Default)]
pub struct ProfileData(Option<Arc<dyn Any + Send + Sync>>);

impl ProfileData {
    pub fn new(value: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(value)))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }
}

impl PartialEq for ProfileData {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some(one), Some(other)) => Arc::ptr_eq(one, other),
            (one, other) => one.is_none() && other.is_none(),
        }
    }
}

impl fmt::Debug for ProfileData {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("ProfileData")
    }
}
