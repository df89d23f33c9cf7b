//! `[scheduler]`, `[safeguards]`, `[timing]`, `[checks]` and `[tolerance]`.

use super::profiles;
use super::table::{self, Table, delay, duration, flag, period};
use crate::fleet::{Deadlines, Margin, Time, Tolerance};
use crate::profile::{Safeguards, Timing};
use crate::profiles::ProfileChoice;
use crate::scenario::Result;
use crate::scenario::document::Node;

const MOST_RESYNCS: i64 = 200_000_000;
const SAFEGUARD_KEYS: [&str; 8] = [
    "terminating",
    "skip_cordoned",
    "check_apis",
    "binding_finalizer",
    "binding_watcher",
    "binding_cleanup",
    "deterministic_names",
    "recreate_lost_clusters",
];
const TIMING_KEYS: [&str; 9] =
    ["watch", "reconcile", "apply", "startup", "provision", "heartbeat", "unready", "failover", "resync"];
const CHECK_KEYS: [&str; 5] =
    ["scale_up_deadline", "recovery_deadline", "drain_deadline", "orphan_grace", "view_tolerance"];

pub fn seed(node: &Node) -> Result<u64> {
    table::whole(node, 0..=i64::MAX).map(i64::unsigned_abs)
}

pub fn profile(root: &Table<'_>) -> Result<ProfileChoice> {
    let mut profile = ProfileChoice::default();
    if let Some(node) = root.get("scheduler") {
        let table = Table::open(node, "[scheduler]", &[&["profile"], &profiles::UPSTREAMS])?;
        table.update("profile", &mut profile.name, |node| table::choice(node, "profile"))?;
    }
    profile.timing = profile.name.timing();
    root.optional("safeguards", |node| safeguards(node, &mut profile.safeguards))?;
    root.optional("timing", |node| timing(node, &mut profile.timing))?;
    Ok(profile)
}

fn safeguards(node: &Node, safeguards: &mut Safeguards) -> Result<()> {
    let table = Table::open(node, "[safeguards]", &[&SAFEGUARD_KEYS])?;
    table.update("terminating", &mut safeguards.terminating, |node| table::choice(node, "treatment").map(Some))?;
    table.update("skip_cordoned", &mut safeguards.skip_cordoned, flag)?;
    table.update("check_apis", &mut safeguards.check_apis, flag)?;
    table.update("binding_finalizer", &mut safeguards.binding_finalizer, flag)?;
    table.update("binding_watcher", &mut safeguards.binding_watcher, flag)?;
    table.update("binding_cleanup", &mut safeguards.binding_cleanup, flag)?;
    table.update("deterministic_names", &mut safeguards.deterministic_names, flag)?;
    table.update("recreate_lost_clusters", &mut safeguards.recreate_lost_clusters, flag)
}

fn timing(node: &Node, timing: &mut Timing) -> Result<()> {
    let table = Table::open(node, "[timing]", &[&TIMING_KEYS])?;
    table.update("watch", &mut timing.watch, delay)?;
    table.update("reconcile", &mut timing.reconcile, delay)?;
    table.update("apply", &mut timing.apply, delay)?;
    table.update("startup", &mut timing.startup, delay)?;
    table.update("provision", &mut timing.provision, delay)?;
    table.update("heartbeat", &mut timing.heartbeat, period)?;
    table.update("unready", &mut timing.unready, period)?;
    table.update("failover", &mut timing.failover, duration)?;
    table.update("resync", &mut timing.resync, |node| table::unless("off", node, period))?;
    if timing.unready < timing.heartbeat {
        let Timing { unready, heartbeat, .. } = timing;
        let culprit = table.get("unready").or(table.get("heartbeat")).unwrap_or(node);
        let message = format!("with a heartbeat every {heartbeat}, healthy members would be unready after {unready}");
        return Err(culprit.error(message).help("make `unready` at least as long as `heartbeat`"));
    }
    Ok(())
}

pub fn require_few_resyncs(root: &Table<'_>, profile: &ProfileChoice, end: Time, demands: usize) -> Result<()> {
    let written = root.get("timing").and_then(|timing| timing.get("resync"));
    let Some((node, period)) = written.zip(profile.timing.resync) else { return Ok(()) };
    match (end.as_millis() / period.as_millis()).saturating_mul(demands.max(1) as i64) {
        cycles if cycles > MOST_RESYNCS => {
            let message = format!("this asks for {cycles} scheduling cycles, above the limit of {MOST_RESYNCS}");
            Err(node.error(message).help("raise `resync`, or shorten the run"))
        }
        _ => Ok(()),
    }
}

pub fn deadlines(root: &Table<'_>) -> Result<Deadlines> {
    let mut deadlines = Deadlines::default();
    if let Some(node) = root.get("checks") {
        let table = Table::open(node, "[checks]", &[&CHECK_KEYS])?;
        table.update("scale_up_deadline", &mut deadlines.scale_up, duration)?;
        table.update("recovery_deadline", &mut deadlines.recovery, duration)?;
        table.update("drain_deadline", &mut deadlines.drain, duration)?;
        table.update("orphan_grace", &mut deadlines.orphan_grace, duration)?;
        table.update("view_tolerance", &mut deadlines.view_tolerance, duration)?;
    }
    Ok(deadlines)
}

pub fn tolerance(node: &Node) -> Result<Tolerance> {
    let margin = |node: &Node| {
        let text = table::text(node)?;
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let margin = match text.strip_suffix('%') {
            _ if &*text == "any" => Some(Margin::Any),
            Some(percent) => number(percent).map(Margin::Percent),
            None => number(&text).map(Margin::Absolute),
        };
        margin.ok_or_else(|| {
            node.error("not a tolerance").help(r#"write "10%", a number in the metric's unit, or "any""#)
        })
    };
    let margins =
        node.entries()?.iter().map(|it| Ok((table::word(&it.key, &it.key_span, "metric")?, margin(&it.node)?)));
    margins.collect::<Result<_>>().map(Tolerance)
}
