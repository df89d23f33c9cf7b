//! What controller-runtime is: caches, watches, work queues and retries, around the [`Controller`] trait.
//!
//! It has no clock and draws nothing. Its [`Host`] tells it the time, sets its timers, and carries out its writes.

mod call;
mod config;
mod controller;
mod controller_runtime;
mod informer;
mod job;
mod queue;
mod rate_limit;
mod write;

pub use call::{Call, CallKey, MachineOrder, Work};
pub use config::{ControllerConfig, OwnWrites, Queues, Read};
pub use controller::{Controller, EventContext, Occasion, ReconcileContext};
pub use controller_runtime::{CallState, ControllerRuntime, Host, Interest, RunningJob, Task};
pub use informer::{Merge, list};
pub use job::{Job, Requeue};
pub use queue::{AfterConflict, Pace, QueueConfig};
pub use rate_limit::{Backoff, Rate, TokenBucket};
pub use write::{Op, Write};
