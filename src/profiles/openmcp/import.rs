//! openMCP: clusters, requests, and the scheduler's settings from the operator's configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::import::{
    CONFIGURATION, Dump, DumpRules, FieldRules, Fields, Heading, Importer, Object, ScenarioBuilder, Target, documents,
    kube,
};

const GROUP: &str = "openmcp.cloud";
const CLAIM: &str = "request.clusters.openmcp.cloud/";
const KNOWN: [&str; 4] = ["scope", "strategy", "selectors.clusters", "purposeMappings"];

/// From a ConfigMap that holds the operator's configuration, or from that file itself.
fn configuration(dump: &Dump) -> Option<Object> {
    dump.peek(&[CONFIGURATION, "ConfigMap"]).into_iter().find_map(|object| {
        let texts =
            object.at("data").entries().map(|(_, text)| text.text()).filter(|text| text.contains("purposeMappings"));
        let mut documents =
            texts.flat_map(|text| documents(&text, Vec::new()).unwrap_or_default()).chain([object.body.clone()]);
        let found = documents.find(|document| document["scheduler"].is_object())?;
        object.read.set(true);
        Some(Object::new("", CONFIGURATION, found))
    })
}

fn purpose(name: &str, mapping: &Value) -> Value {
    let (template, metadata) = (mapping.at("template.spec"), mapping.at("template.metadata"));
    let tenancy = match mapping["tenancyCount"].number() {
        _ if template["tenancy"] != "Shared" => json!("exclusive"),
        Some(tenants @ 1..) => json!(tenants),
        _ => json!("unlimited"),
    };
    json!({
        "name": name, "tenancy": tenancy,
        "openmcp": {
            "mapped": mapping.is_null().then_some(false), "selector": kube::selector(&mapping["selector"]),
            "name": metadata["name"], "generate_name": metadata["generateName"], "namespace": metadata["namespace"],
            "labels": kube::labels(&metadata["labels"]), "purposes": template["purposes"],
        },
    })
}

pub const IMPORTER: Importer = Importer {
    rank: 5,
    makes_clusters: true,
    dump: DumpRules { configuration_key: Some("scheduler"), ..DumpRules::NONE },
    fields: FieldRules { choices: &[("tenancy", &["Exclusive", "Shared"])], ..FieldRules::NONE },
    ..Importer::new("openMCP", GROUP, read)
};

fn read(dump: &Dump, builder: &mut ScenarioBuilder) {
    let (clusters, requests, configuration) =
        (dump.take(GROUP, &["Cluster"]), dump.take(GROUP, &["ClusterRequest"]), configuration(dump));
    let settings = configuration.as_ref().map_or(&Value::Null, |it| it.at("scheduler"));
    let [scope, strategy] = ["scope", "strategy"].map(|key| settings[key].text().to_lowercase());
    match &configuration {
        Some(configuration) => {
            builder.summary.note_other_fields(configuration, "scheduler", &KNOWN);
            builder.settings.0 = json!({ "scope": scope, "strategy": strategy, "selector": kube::selector(settings.at("selectors.clusters")) });
        }
        None => {
            builder.summary.note(
                Heading::Assumed,
                "default settings and no limit on sharing; add the operator's ConfigMap to the dump",
                "",
            );
            builder.settings = (
                json!({ "strategy": "balanced" }),
                "Assumed: the defaults, and no limit on sharing. The dump lacks the operator's configuration.",
            );
        }
    }
    let mut namespaces_by_name: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for cluster in &clusters {
        namespaces_by_name.entry(&cluster.name).or_default().insert(cluster.home());
    }
    let named = |namespace: &str, name: &str| match namespaces_by_name.get(name) {
        Some(namespaces) if namespaces.len() == 1 && namespaces.contains(namespace) => name.to_owned(),
        _ => format!("{namespace}/{name}"),
    };
    let active = requests.iter().filter(|request| !request.is_deleting());
    let claims: BTreeSet<String> =
        requests.iter().map(|request| format!("{CLAIM}{}", request.at("metadata.uid").text())).collect();
    let mut purposes: BTreeSet<String> = settings["purposeMappings"].entries().map(|(name, _)| name.clone()).collect();
    let mut shared: BTreeSet<String> = BTreeSet::new();
    for cluster in &clusters {
        let served = cluster.at("spec.purposes").texts();
        purposes.extend(served.iter().cloned());
        shared.extend(served.iter().filter(|_| cluster.at("spec.tenancy") == "Shared").cloned());
        let stale = cluster
            .at("metadata.finalizers")
            .texts()
            .iter()
            .filter(|it| it.starts_with(CLAIM) && !claims.contains(*it))
            .count();
        let keys = json!({
            "purposes": served, "cordoned": (!kube::selects(settings.at("selectors.clusters"), cluster)).then_some(true),
            "openmcp": { "namespace": cluster.home(), "stale_claims": Some(stale).filter(|count| *count > 0) },
        });
        builder.targets.insert(named(cluster.home(), &cluster.name), Target::of(cluster, keys));
    }
    purposes.extend(active.clone().map(|request| request.at("spec.purpose").text()));
    for name in &purposes {
        let guessed = json!({ "template": { "spec": { "tenancy": if shared.contains(name) { "Shared" } else { "Exclusive" } } } });
        builder.others.push((
            "purpose",
            purpose(name, if configuration.is_some() { &settings["purposeMappings"][name] } else { &guessed }),
        ));
    }
    requests
        .iter()
        .filter(|it| it.is_deleting())
        .for_each(|it| builder.summary.note(Heading::Skipped, "a request that is being deleted", &it.key()));
    for request in active {
        let granted = request.at("status.cluster");
        let placed = granted["name"]
            .as_str()
            .map(|name| builder.mention(named(granted["namespace"].as_str().unwrap_or(request.home()), name)));
        let randomize = request.label("clusters.openmcp.cloud/randomize-cluster-name").is_true().then_some(true);
        builder.others.push(("request", json!({ "name": request.key(), "purpose": request.at("spec.purpose"), "randomize_name": randomize, "placed": placed })));
    }
}
