//! What a profile has to provide: a [`Registration`], which builds a [`Profile`]. They themselves are in `profiles`.

mod control_plane;
mod interface;
mod on_demand;
mod registry;
mod settings;

pub use control_plane::ControlPlane;
pub use interface::Profile;
pub use on_demand::{ClusterName, OnDemandNames};
pub use registry::{Features, Registration, Registry, Setup};
pub use settings::{SafeguardKeys, Safeguards, Settings, Terminating, Timing, TimingKeys, WrittenSettings};
