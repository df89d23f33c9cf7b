//! Small stories, each run through the whole simulator. Most carry their own `[expect]`.

mod chaos;
mod chooser;
mod default_profile;
mod detectors;
mod determinism;
mod faults;
mod format;
mod generated;
mod incidents;
mod karmada;
mod kcp;
mod kubeadmiral;
mod kubefleet;
mod openmcp;
mod profile_keys;
mod promises;
mod random_story;
mod requests;
mod support;
mod sweeps;
mod waves;
