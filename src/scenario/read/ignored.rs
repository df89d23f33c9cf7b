//! Warnings about keys that are valid, but that the chosen profile does nothing with.

use super::Context;
use super::directory::Group;
use super::table::Table;
use crate::fleet::{DemandKind, Mode, Verb};
use crate::profiles::{ProfileChoice, ProfileName};
use crate::scenario::document::{Node, Span};

pub fn warn(at: &Span, what: &str, context: &mut Context) {
    context.warn(at, format!("the profile `{}` ignores {what}", context.profile.name));
}

/// Warns of those of the keys that are written. `spread.soft` stands for `soft` in any item of `spread`.
pub fn keys(node: &Node, keys: &[&str], context: &mut Context) {
    for path in keys {
        let (holders, key) = match path.split_once('.') {
            Some((list, key)) => (node.get(list).map_or(&[][..], Node::items), key),
            None => (std::slice::from_ref(node), *path),
        };
        for entry in holders.iter().flat_map(|holder| holder.entries().unwrap_or_default()).filter(|it| it.key == key) {
            warn(&entry.key_span, &format!("`{path}`"), context);
        }
    }
}

fn workload_keys(profile: &ProfileChoice) -> &'static [&'static str] {
    match profile.name {
        ProfileName::Default | ProfileName::OpenMcp => {
            &["prefer", "tolerations.for", "spread.max_skew", "spread.soft", "spread.min", "spread.max"]
        }
        ProfileName::KubeAdmiral => &["spread", "budget", "prefer.sort_by", "tolerations.for"],
        ProfileName::KubeFleet => &["weights", "min", "max", "spread.min", "spread.max", "tolerations.for"],
        ProfileName::Karmada => &["min", "max", "budget", "prefer", "spread.max_skew", "spread.soft"],
        ProfileName::Kcp => &["weights", "min", "max", "spread", "budget", "prefer", "tolerations"],
    }
}

/// For `[[workload]]`, `scale` and `edit`.
pub fn workload(table: &Table<'_>, mode: Option<Mode>, context: &mut Context) {
    let ignored = workload_keys(&context.profile);
    keys(table.node, ignored, context);
    let divided = ["weights", "min", "max"].into_iter().filter(|key| !ignored.contains(key));
    for entry in divided.filter_map(|key| table.entry(key)).filter(|_| mode == Some(Mode::Duplicate)) {
        context.warn(&entry.key_span, format!("`{}` has no effect when replicas are duplicated", entry.key));
    }
    match context.profile.name {
        ProfileName::KubeFleet => kubefleet_workload(table, mode, context),
        ProfileName::Kcp if is_one(table, "clusters") == Some(false) => keys(table.node, &["clusters"], context),
        ProfileName::Karmada => karmada_workload(table, mode, context),
        _ => {}
    }
}

fn is_one(table: &Table<'_>, key: &str) -> Option<bool> {
    table.get(key).and_then(Node::scalar).map(|number| number == "1")
}

fn kubefleet_workload(table: &Table<'_>, mode: Option<Mode>, context: &mut Context) {
    let is_declared = table.get("action").is_none();
    let divides = mode.map_or(is_declared && is_one(table, "replicas") == Some(false), |mode| mode == Mode::Divide);
    if let Some(entry) =
        table.entry("mode").or(table.entry("replicas")).filter(|_| divides && is_one(table, "clusters") != Some(true))
    {
        let message = "the profile `kubefleet` cannot divide replicas, so each chosen cluster runs them all";
        context.warn(&entry.key_span, format!(r#"{message}; write `mode = "duplicate"`"#));
    }
    table.entry("apis").into_iter().for_each(|entry| warn(&entry.key_span, "`apis` when it picks clusters", context));
    if is_declared && table.get("clusters").and_then(Node::scalar).is_none_or(|count| count == "all") {
        for entry in ["prefer", "spread"].into_iter().filter_map(|key| table.entry(key)) {
            warn(&entry.key_span, &format!("`{}` unless `clusters` is a number", entry.key), context);
        }
        let is_absolute =
            |budget: &Node| budget.get("min_available").and_then(Node::scalar).is_some_and(|it| !it.contains('%'));
        if let Some(budget) =
            table.get("budget").filter(|it| !is_absolute(it) && it.entries().is_ok_and(|keys| !keys.is_empty()))
        {
            let message = "without `clusters`, the profile `kubefleet` refuses every eviction under this budget";
            context.warn(&budget.span, format!("{message}; write `min_available = N`"));
        }
    }
}

fn karmada_workload(table: &Table<'_>, mode: Option<Mode>, context: &mut Context) {
    if !context.profile.karmada.failover {
        keys(table.node, &["tolerations.for"], context);
    }
    let own = |key: &str| table.get("karmada").and_then(|own| own.get(key));
    let weights = table.get("weights").or(own("weights")).filter(|it| it.is_table() || !it.items().is_empty());
    match (weights, own("strategy").and_then(Node::scalar).as_deref()) {
        _ if mode == Some(Mode::Duplicate) => {}
        (Some(weights), Some("dynamic_weight" | "aggregated")) => {
            warn(&weights.span, "weights with this strategy", context)
        }
        (Some(_), _) => {
            let limits = ["clusters", "spread"].into_iter().filter_map(|key| table.entry(key));
            limits.for_each(|it| warn(&it.key_span, &format!("`{}` when there are static weights", it.key), context));
        }
        (None, _) => {}
    }
    for spread in table.get("spread").map_or(&[][..], Node::items) {
        let by = spread.get("by").unwrap_or(spread);
        match by.scalar().as_deref() {
            Some("cluster" | "region") | None => {}
            Some(label @ ("zone" | "provider")) => {
                warn(&by.span, &format!("a spread by `{label}`, except that it skips clusters without one"), context);
            }
            Some(label) => warn(&by.span, &format!("a spread by `{label}`; it can spread by `region`"), context),
        }
    }
}

/// For `[[cluster]]` and `taint`.
pub fn taints(table: &Table<'_>, context: &mut Context) {
    if context.profile.name == ProfileName::Kcp {
        keys(table.node, &["taints"], context);
    }
}

pub fn event(table: &Table<'_>, verb: Verb, context: &mut Context) {
    let controller = table.get("controller").and_then(|node| Some((node, node.scalar()?)));
    if let Some((node, name)) = controller
        && !context.profile.build().control_plane().controllers().any(|running| running.as_str() == name)
    {
        context.warn(
            &node.span,
            format!("no `{name}` controller runs under the profile `{}` as it is set", context.profile.name),
        );
    }
    let rebalances =
        !matches!(context.profile.name, ProfileName::KubeAdmiral | ProfileName::KubeFleet | ProfileName::Kcp);
    match (verb, table.get("action")) {
        (Verb::Taint, _) => taints(table, context),
        (Verb::Rebalance, Some(action)) if !rebalances => warn(&action.span, "`rebalance`", context),
        _ => {}
    }
}

/// A setting still counts if the scenario has demands that the profile leaves to `default`.
pub fn settings(root: &Table<'_>, demands: &[Group<'_, DemandKind>], context: &mut Context) {
    let name = context.profile.name;
    if demands.iter().all(|group| name.kinds().contains(&group.kind)) {
        let ignored: &[&str] = match name {
            ProfileName::Default => &[],
            ProfileName::Karmada if context.profile.karmada.failover => &[],
            ProfileName::KubeAdmiral | ProfileName::Karmada | ProfileName::Kcp => &["timing.failover"],
            ProfileName::KubeFleet => &["timing.failover", "safeguards.check_apis"],
            ProfileName::OpenMcp => &["timing.failover", "safeguards.check_apis", "safeguards.terminating"],
        };
        keys(root.node, ignored, context);
    }
}
