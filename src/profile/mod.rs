//! What a profile has to provide: a [`Registration`], which builds a [`Profile`]. The profiles are in `profiles`.

mod control_plane;
mod interface;
mod member_link;
mod on_demand;
mod registry;
mod settings;
mod tuning;

pub use control_plane::ControlPlane;
#[cfg(feature = "internals")]
pub use control_plane::STANDARD_CONTROLLERS;
pub use interface::{PlacedUnder, Profile};
pub use member_link::{Calls, CopyReports};
pub use on_demand::{ClusterName, OnDemandNames};
pub use registry::{Features, Registration, Registry, Setup};
pub use settings::{SafeguardKeys, Safeguards, Settings, Terminating, Timing, TimingKeys, WrittenSettings};
pub use tuning::ByController;
