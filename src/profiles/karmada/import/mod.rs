//! Karmada: clusters, and workloads with their policies and bindings.

mod clusters;
mod names;
mod overrides;
mod placement;
mod policies;
mod workloads;

use serde_json::{Value, json};

use self::names::GROUP;
use crate::import::{Dump, DumpRules, FieldRules, Fields, Heading, Importer, ScenarioBuilder};

const FAILOVER: &str = "Assumed: failover is off, as it is by default. A dump cannot show that. If your controller manager has the
Failover gate and --enable-no-execute-taint-eviction, and a ClusterTaintPolicy taints unready clusters, set it to true.";

pub const IMPORTER: Importer = Importer {
    rank: 3,

    fields: FieldRules {
        amounts: &["resourceRequest", "allocated", "allocating"],
        counts: &["minGroups", "maxGroups"],
        choices: &[
            ("replicaSchedulingType", &["Duplicated", "Divided"]),
            ("replicaDivisionPreference", &["Aggregated", "Weighted"]),
            ("dynamicWeight", &["AvailableReplicas"]),
            ("spreadByField", &["cluster", "region", "zone", "provider"]),
        ],
        ..FieldRules::NONE
    },
    defaults: &[("conflictResolution", "Abort"), ("preemption", "Never"), ("schedulerName", "default-scheduler")],
    dump: DumpRules {
        skipped_fields: &[
            ("status", "availableReplicas"),
            ("status", "readyReplicas"),
            ("status", "resourceTemplateGeneration"),
        ],
        ..DumpRules::NONE
    },
    refuses: |_, new| {
        let has = |key: &str| !new.at("spec.placement")[key].is_blank();
        let is_backwards = |spread: &Value| {
            spread["maxGroups"].number().is_some_and(|most| most > 0 && spread["minGroups"].number() > Some(most))
        };
        (has("clusterAffinity") && has("clusterAffinities"))
            .then_some("it has both `clusterAffinity` and `clusterAffinities`")
            .or(new
                .at("spec.placement.spreadConstraints")
                .items()
                .iter()
                .any(is_backwards)
                .then_some("`minGroups` is above `maxGroups`"))
    },
    ..Importer::new("Karmada", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    let clusters = clusters::read(dump, builder);
    builder.settings = (json!({ "failover": false, "descheduler": false }), FAILOVER);
    builder.summary.note(Heading::Assumed, "failover and the descheduler are off; see [scheduler.karmada]", "");
    if !dump.peek(&["ClusterTaintPolicy"]).is_empty() {
        builder.summary.note(
            Heading::Assumed,
            "failover is off, although a ClusterTaintPolicy suggests that it is on",
            "",
        );
    }
    workloads::read(dump, &clusters, builder);
}
