//! What a profile has to provide. The profiles themselves are in `profiles`.

mod control_plane;
mod interface;
mod safeguards;
mod settings;
mod timing;

pub use control_plane::ControlPlane;
pub use interface::Profile;
pub use safeguards::{Safeguards, Terminating};
pub use settings::Settings;
pub use timing::Timing;
