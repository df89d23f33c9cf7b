//! What a run found.

use std::fmt;

use crate::fleet;
use crate::report::{json, sentence, text};
use crate::results::{Results, RunResult};

/// What a run found. It prints as the terminal report.
#[derive(Clone, Debug)]
pub struct Run(RunResult);

/// One episode of one thing going wrong. It prints as a sentence.
#[derive(Clone, Copy, Debug)]
pub struct Finding<'a>(&'a fleet::Finding);

impl Run {
    pub(super) fn new(result: RunResult) -> Self {
        Self(result)
    }

    /// Whether the scenario's expectations held.
    pub fn passed(&self) -> bool {
        self.0.passed
    }

    /// In the order in which they began.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.0.findings.iter().map(|reported| Finding(&reported.finding))
    }

    /// The demand's replicas that truly run at the end, by target in name order.
    pub fn running(&self, demand: &str) -> impl Iterator<Item = (&str, i64)> {
        self.0.end.running.get(demand).into_iter().flatten().map(|(target, count)| (&**target, *count))
    }

    /// Equal for two runs only if the same things happened in them.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    /// Everything else, as one entry of the JSON report's `runs`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&self.0).unwrap_or_default()
    }
}

impl fmt::Display for Run {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain_text(&Results { runs: vec![self.0.clone()], ..Results::default() }, out)
    }
}

pub(super) fn json_text(results: &Results) -> String {
    let mut bytes: Vec<u8> = Vec::new();
    json::write(results, &mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default()
}

/// The terminal report, without its colours.
pub(super) fn plain_text(results: &Results, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut plain = anstream::StripStream::new(Vec::new());
    text::write(results, &mut plain).map_err(|_| fmt::Error)?;
    out.write_str(&String::from_utf8_lossy(&plain.into_inner()))
}

impl<'a> Finding<'a> {
    /// As `[expect]` writes it, such as `failed_scale_up`.
    pub fn kind(self) -> &'static str {
        self.0.kind.into()
    }

    /// As `[expect]` writes it, such as `terminating_cluster`.
    pub fn cause(self) -> &'static str {
        self.0.cause.into()
    }

    /// The demand, or for some kinds the target.
    pub fn subject(self) -> &'a str {
        &self.0.subject
    }

    /// The cluster or shard that it concerns, if there is one.
    pub fn target(self) -> Option<&'a str> {
        self.0.target.as_deref()
    }

    /// Whether the control plane is at fault, and not the size of the fleet or an outage.
    pub fn is_avoidable(self) -> bool {
        self.0.avoidable
    }
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&sentence(self.0))
    }
}
