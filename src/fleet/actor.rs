//! Who acts in a run.

/// Which controller. A profile declares the names of those that only it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ControllerName {
    /// Controllers are served in this order. It is also part of the address of their draws, so it must never change.
    number: u8,
    name: &'static str,
}

impl ControllerName {
    pub const SCHEDULER: Self = Self::new(1, "scheduler");
    pub const SYNC: Self = Self::new(2, "sync");
    pub const EVICTION: Self = Self::new(3, "eviction");
    pub const HEALTH: Self = Self::new(4, "health");
    pub const LIFECYCLE: Self = Self::new(5, "lifecycle");
    pub const PROVISIONER: Self = Self::new(6, "provisioner");
    pub const ROLLOUT: Self = Self::new(7, "rollout");
    pub const MIGRATION: Self = Self::new(9, "migration");

    /// No two controllers of one profile may have the same `number`.
    pub const fn new(number: u8, name: &'static str) -> Self {
        Self { number, name }
    }

    pub const fn number(self) -> u8 {
        self.number
    }

    pub const fn as_str(self) -> &'static str {
        self.name
    }
}

/// The author of a write to the hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// The scenario itself.
    Driver,
    /// A member's periodic report.
    Member,
    Controller(ControllerName),
}

impl Actor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Driver => "operator",
            Self::Member => "member",
            Self::Controller(controller) => controller.as_str(),
        }
    }
}
