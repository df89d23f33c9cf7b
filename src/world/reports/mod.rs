//! Heartbeats and reports on copies: the only ways in which the hub learns about members.

mod copy_timers;
mod probes;
mod schedule;
mod status;

pub use schedule::Reports;
pub use status::report_initial_state;
