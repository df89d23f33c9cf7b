//! A key is with one worker at most.

use super::violation::{Checked, require};
use crate::world::state::State;

/// Between events, each busy worker waits for a write of its own key.
///
/// A second worker on a key would either replace the first one's job, or release the key while that job still runs.
pub fn check(state: &State<'_>) -> Checked {
    for process in &state.processes {
        let (Some(runtime), controller) = (&process.runtime, process.name.as_str()) else { continue };
        let (workers, jobs) = (runtime.busy_workers(), runtime.running_keys().count());
        require!(workers == jobs, "{controller} has {workers} busy workers for {jobs} keys");
        for key in runtime.running_keys() {
            let name = state.hub.records().name(key);
            require!(runtime.is_processing(key), "{controller} could give {name} to a second worker");
        }
    }
    Ok(())
}
