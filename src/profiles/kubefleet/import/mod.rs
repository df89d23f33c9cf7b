//! KubeFleet: member clusters, placements with their bindings and budgets, and the workloads that they select.

mod clusters;
mod names;
mod overrides;
mod placements;
mod policy;
mod selection;

use serde_json::json;

use self::names::GROUP;
use crate::import::{Dump, DumpRules, FieldRules, Heading, Importer, ScenarioBuilder, Unlisted};

pub const IMPORTER: Importer = Importer {
    rank: 1,
    dump: DumpRules {
        skipped_fields: &[
            ("status", "placementStatuses"),
            ("status", "selectedResources"),
            ("spec", "clusterDecision"),
        ],
        ..DumpRules::NONE
    },
    unlisted: Unlisted::Unknown,
    fields: FieldRules {
        amounts: &["available", "capacity"],
        counts: &["numberOfClusters"],
        choices: &[("placementType", &["PickAll", "PickN", "PickFixed"])],
        check: |it| {
            let policy = it.get("resourceSelectors").and(it.get("policy"))?;
            (policy["placementType"] == "PickN" && policy["numberOfClusters"].is_null())
                .then_some("PickN needs `policy.numberOfClusters`")
        },
        ..FieldRules::NONE
    },
    defaults: &[
        ("revisionHistoryLimit", "10"),
        ("statusReportingScope", "ClusterScopeOnly"),
        ("strategy.type", "RollingUpdate"),
    ],
    ..Importer::new("KubeFleet", GROUP, read)
};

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
