//! KubeFleet: member clusters, placements with their bindings and budgets, and the workloads that they select.

mod clusters;
mod names;
mod overrides;
mod placements;
mod policy;
mod selection;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use self::names::GROUP;
use crate::import::{Dump, DumpRules, FieldRules, Fields, Heading, Importer, ScenarioBuilder, Unlisted, kube};

pub const IMPORTER: Importer = Importer {
    rank: 1,
    dump: DumpRules {
        skipped_fields: &[
            ("status", "placementStatuses"),
            ("status", "selectedResources"),
            ("spec", "applyStrategy"),
            ("spec", "clusterDecision"),
        ],
        skipped_conditions: &[
            "RolloutStarted",
            "Overridden",
            "WorkSynchronized",
            "PlacementApplied",
            "PlacementAvailable",
        ],
        ..DumpRules::NONE
    },
    unlisted: Unlisted::Unknown,
    fields: FieldRules {
        amounts: &["available", "capacity"],
        counts: &["numberOfClusters"],
        choices: &[("placementType", &["PickAll", "PickN", "PickFixed"])],
        check: flaw,
        ..FieldRules::NONE
    },
    defaults: &[
        ("revisionHistoryLimit", "10"),
        ("statusReportingScope", "ClusterScopeOnly"),
        ("strategy.type", "RollingUpdate"),
    ],
    refuses,
    group_key: Some("placement"),
    ..Importer::new("KubeFleet", GROUP, read)
};

fn flaw(table: &Value) -> Option<&'static str> {
    let (has, policy) = (|key: &str| !table[key].is_blank(), &table["policy"]);
    if has("resourceSelectors") && policy["placementType"] == "PickN" && policy["numberOfClusters"].is_null() {
        Some("PickN needs `policy.numberOfClusters`")
    } else if has("minAvailable") && has("maxUnavailable") {
        Some("it takes `minAvailable` or `maxUnavailable`, not both")
    } else {
        table["maxSkew"].number().filter(|skew| *skew < 1).map(|_| "`maxSkew` has to be at least 1")
    }
}

fn refuses(old: &Value, new: &Value) -> Option<&'static str> {
    let [old, new] =
        [old, new].map(|it| it["kind"].text().ends_with("ResourcePlacement").then(|| it.at("spec.policy")));
    let (old, new) = (old?, new?);
    let kind = |policy: &Value| policy["placementType"].word().unwrap_or_else(|| "PickAll".to_owned());
    let tolerated =
        |policy: &Value| policy["tolerations"].items().iter().map(kube::toleration).collect::<BTreeSet<_>>();
    (kind(old) != kind(new))
        .then_some("`spec.policy.placementType` cannot be changed")
        .or((!tolerated(old).is_subset(&tolerated(new)))
            .then_some("tolerations can be added, but not changed or removed"))
}

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    let clusters = clusters::read(dump, builder);
    builder.settings =
        (json!({ "force_delete": "15m" }), "Assumed: the hub's default flags, which a dump does not show.");
    builder.summary.note(
        Heading::Assumed,
        "the hub runs with its default flags, and every cluster serves every API",
        "",
    );
    placements::read(dump, &clusters, builder);
}
