//! Room in the shared records for what only one profile understands.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

trait Key: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<K: PartialEq + Any + Send + Sync> Key for K {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

struct Keyed<T: ?Sized> {
    key: Option<Box<dyn Key>>,
    value: T,
}

/// A value that only the profile that made it can read.
#[derive(Clone, Default)]
pub struct ProfileData(Option<Arc<Keyed<dyn Any + Send + Sync>>>);

impl ProfileData {
    /// It equals only its own clones. That suits a memo, which is made only when there is something new to store.
    pub fn new(value: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(Keyed { key: None, value })))
    }

    /// It equals any other with an equal key.
    pub fn compared_by(key: impl PartialEq + Any + Send + Sync, value: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(Keyed { key: Some(Box::new(key)), value })))
    }

    pub fn compared_by_value(value: impl PartialEq + Clone + Any + Send + Sync) -> Self {
        Self::compared_by(value.clone(), value)
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.value.downcast_ref()
    }
}

impl PartialEq for ProfileData {
    fn eq(&self, other: &Self) -> bool {
        let (Some(one), Some(other)) = (&self.0, &other.0) else { return self.0.is_none() && other.0.is_none() };
        let keys = one.key.as_deref().zip(other.key.as_deref());
        Arc::ptr_eq(one, other) || keys.is_some_and(|(one, other)| one.equals(other))
    }
}

impl fmt::Debug for ProfileData {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("ProfileData")
    }
}
