//! Plays the scenario: joins, arrivals, events and their undoing.

mod actions;
mod agenda;
mod chaos;
mod demands;
mod faults;
mod targets;
mod upgrades;
mod waves;

pub use agenda::Driver;
