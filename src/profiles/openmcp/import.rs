//! openMCP: clusters, requests, and the scheduler's settings from the operator's configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::import::{
    CONFIGURATION, Dump, DumpRules, Entry, FieldRules, Fields, Heading, Importer, KeyFields, Object, ScenarioBuilder,
    Source, Target, documents, kube,
};

const GROUP: &str = "openmcp.cloud";
const CLAIM: &str = "request.clusters.openmcp.cloud/";
const KNOWN: [&str; 5] = ["scope", "strategy", "selectors.clusters", "selectors.requests", "purposeMappings"];

const SETTINGS_FIELDS: KeyFields = &[
    ("scope", "scheduler.scope"),
    ("strategy", "scheduler.strategy"),
    ("selector", "scheduler.selectors.clusters"),
    ("tenancy", "scheduler.purposeMappings"),
    ("openmcp", "scheduler.purposeMappings"),
];
const CLUSTER_FIELDS: KeyFields =
    &[("name", "metadata.name"), ("labels", "metadata.labels"), ("purposes", "spec.purposes")];
const REQUEST_FIELDS: KeyFields =
    &[("name", "metadata.name"), ("purpose", "spec.purpose"), ("placed", "status.cluster")];

/// From a ConfigMap that holds the operator's configuration, or from that file itself.
fn configuration(dump: &Dump) -> Option<Object> {
    dump.peek(&[CONFIGURATION, "ConfigMap"]).into_iter().find_map(|object| {
        let texts =
            object.at("data").entries().map(|(_, text)| text.text()).filter(|text| text.contains("purposeMappings"));
        let mut documents = texts.flat_map(|text| documents(&text).unwrap_or_default()).chain([object.body.clone()]);
        let found = documents.find(|document| document["scheduler"].is_object())?;
        object.read.set(true);
        Some(Object { body: found, ..object.clone() })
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

fn claim_of(request: &Object) -> String {
    format!("{CLAIM}{}", request.at("metadata.uid").text())
}

fn is_handled(request: &Object, settings: &Value) -> bool {
    request.annotation("openmcp.cloud/operation") != "ignore"
        && kube::selects(settings.at("selectors.requests"), request.at("metadata.labels"))
}

/// Whether the scheduler would look at the cluster for that request.
fn is_relevant(cluster: &Object, request: &Object, settings: &Value) -> bool {
    let purpose = request.at("spec.purpose").text();
    let mapping = &settings["purposeMappings"][&purpose];
    let namespace = mapping.at("template.metadata.namespace").word().unwrap_or_else(|| request.home().to_owned());
    cluster.at("spec.purposes").texts().contains(&purpose)
        && (settings.is_null() || !mapping.is_null())
        && (!settings["scope"].text().eq_ignore_ascii_case("namespaced") || cluster.home() == namespace)
        && [settings.at("selectors.clusters"), &mapping["selector"]]
            .iter()
            .all(|it| kube::selects(it, cluster.at("metadata.labels")))
}

pub const IMPORTER: Importer = Importer {
    rank: 5,
    makes_clusters: true,
    dump: DumpRules { configuration_key: Some("scheduler"), ..DumpRules::NONE },
    fields: FieldRules {
        choices: &[("tenancy", &["Exclusive", "Shared"])],
        check: |it| {
            (it["kind"] == "ClusterRequest" && it.at("spec.purpose").is_blank()).then_some("it needs a `spec.purpose`")
        },
        ..FieldRules::NONE
    },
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
            builder.settings_source = Some(Source::new(configuration, SETTINGS_FIELDS));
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
    let mut holders: BTreeMap<String, Vec<&Object>> = BTreeMap::new();
    for cluster in &clusters {
        cluster
            .at("metadata.finalizers")
            .texts()
            .into_iter()
            .for_each(|it| holders.entry(it).or_default().push(cluster));
    }
    let mut purposes: BTreeSet<String> = settings["purposeMappings"].entries().map(|(name, _)| name.clone()).collect();
    // Each claim that is a request's own seat, with its cluster.
    let mut seats: BTreeSet<(String, String)> = BTreeSet::new();
    let mut entries: Vec<Entry> = Vec::new();
    for request in requests {
        let (granted, is_handled) = (request.at("status.cluster"), is_handled(request, settings));
        let claimed = holders
            .get(&claim_of(request))
            .into_iter()
            .flatten()
            .filter(|it| is_handled && is_relevant(it, request, settings));
        let placed = match granted["name"].word() {
            Some(name) => Some(named(&granted["namespace"].word().unwrap_or_else(|| request.home().to_owned()), &name)),
            None => claimed.min_by_key(|it| it.key()).map(|it| named(it.home(), &it.name)),
        };
        if request.is_deleting() || (!is_handled && placed.is_none()) {
            let why = if request.is_deleting() { "is being deleted" } else { "the scheduler is told to ignore" };
            builder.summary.note(Heading::Skipped, &format!("a request that {why}"), &request.key());
            continue;
        }
        if !is_handled {
            builder.summary.note(
                Heading::NoEquivalent,
                "that the scheduler ignores a request which has a cluster",
                &request.key(),
            );
        }
        seats.extend(placed.clone().map(|cluster| (cluster, claim_of(request))));
        purposes.insert(request.at("spec.purpose").text());
        let randomize = request.label("clusters.openmcp.cloud/randomize-cluster-name").is_true().then_some(true);
        let keys = json!({ "name": request.key(), "purpose": request.at("spec.purpose"), "randomize_name": randomize, "placed": placed });
        entries.push(Entry {
            list: "request",
            keys,
            is_on_hub: placed.is_some() || request.is_stored(),
            source: Some(Source::new(request, REQUEST_FIELDS)),
        });
    }
    let mut shared: BTreeSet<String> = BTreeSet::new();
    for cluster in &clusters {
        let (name, served) = (named(cluster.home(), &cluster.name), cluster.at("spec.purposes").texts());
        purposes.extend(served.iter().cloned());
        shared.extend(served.iter().filter(|_| cluster.at("spec.tenancy") == "Shared").cloned());
        let claims = cluster.at("metadata.finalizers").texts().into_iter().filter(|it| it.starts_with(CLAIM));
        let stale = claims.filter(|claim| !seats.contains(&(name.clone(), claim.clone()))).count();
        let keys = json!({
        "purposes": served,
        "cordoned": (!kube::selects(settings.at("selectors.clusters"), cluster.at("metadata.labels"))).then_some(true),
        "openmcp": { "namespace": cluster.home(), "stale_claims": Some(stale).filter(|count| *count > 0) },
        });
        builder.targets.insert(name, Target::of(cluster, CLUSTER_FIELDS, keys));
    }
    seats.into_iter().for_each(|(cluster, _)| _ = builder.mention(cluster));
    for name in &purposes {
        let guessed = json!({ "template": { "spec": { "tenancy": if shared.contains(name) { "Shared" } else { "Exclusive" } } } });
        let keys = purpose(name, if configuration.is_some() { &settings["purposeMappings"][name] } else { &guessed });
        builder.others.push(Entry { list: "purpose", keys, is_on_hub: true, source: builder.settings_source.clone() });
    }
    builder.others.extend(entries);
}
