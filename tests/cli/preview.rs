//! `simulate preview`.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{folder, json, project, run};

fn sample(name: &str) -> String {
    fs::read_to_string(project().join("examples/rehearsal").join(name)).unwrap()
}

fn with(manifests: &str) -> TempDir {
    folder(&[("hub.yaml", &sample("hub.yaml")), ("change.yaml", manifests)])
}

fn report(folder: &TempDir, flags: &str) -> Value {
    let ran = run(folder, &format!("preview hub.yaml {flags} --format json"));
    assert!(ran.status < 2, "{}", ran.err);
    json(&ran)
}

fn deployment(name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}, namespace: shop}}, spec: {{{spec}}}}}\n"
    )
}

fn pod(container: &str) -> String {
    format!("template: {{spec: {{containers: [{{name: web, {container}}}]}}}}")
}

#[test]
fn an_edit_moves_replicas_a_minute_in_and_its_scenario_does_the_same() {
    let folder = with(&sample("policy.yaml"));
    let report = report(&folder, "--apply change.yaml -o change.toml");
    let run_with = &report["runs"][0];
    assert_eq!(
        run_with["moves"],
        json!([{ "subject": "pay/api", "from": { "us-1": 2, "us-2": 2 }, "to": { "eu-1": 2, "eu-2": 2 } }])
    );
    let dip = &run_with["dips"][0];
    assert!(dip["since_ms"].as_i64() > Some(60_000) && dip["until_ms"].as_i64() > dip["since_ms"].as_i64(), "{dip}");
    assert_eq!(report["preview"]["manifests"][0]["subjects"], json!(["pay/api"]));
    assert_eq!(json(&run(&folder, "--strict change.toml --format json"))["runs"][0]["digest"], run_with["digest"]);
}

#[test]
fn it_lists_the_outages_that_are_survived_only_before() {
    let more_room = "--set scheduler.karmada.failover=true --set capacity_scale=2 --each region --seeds 2";
    let report = report(&with(&sample("policy.yaml")), &format!("--apply change.yaml {more_room}"));
    let [outage] = &report["outages"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(
        [&outage["values"][0], &outage["survived_before"], &outage["advice"]],
        [&json!("eu-west"), &json!(true), &json!("pinned")]
    );
}

#[test]
fn the_hub_applied_to_itself_changes_nothing() {
    let ran = run(&with(&sample("hub.yaml")), "preview hub.yaml --apply change.yaml");
    assert!(ran.status == 0 && ran.out.starts_with("These manifests change nothing."), "{}", ran.out);
}

#[test]
fn a_manifest_is_merged_as_kubectl_merges_it() {
    for (spec, released, running) in [
        (pod("image: 'shop/web:1.0', resources: {requests: {cpu: 2000m}}"), json!([]), 30),
        (pod("image: 'shop/web:2.0'"), json!(["shop/web"]), 30),
        ("replicas: 20".to_owned(), json!([]), 20),
    ] {
        let report = report(&with(&deployment("web", &spec)), "--apply change.yaml");
        let end = report["runs"][0]["end"]["running"]["shop/web"]
            .as_object()
            .unwrap()
            .values()
            .map(|it| it.as_i64().unwrap());
        assert_eq!((&report["preview"]["released"], end.sum::<i64>()), (&released, running), "{spec}");
    }
}

#[test]
fn a_field_that_was_applied_last_and_is_left_out_now_is_removed() {
    let last = r#"{"spec": {"placement": {"clusterAffinity": {}}}}"#;
    let annotated = format!(
        "{{name: eu-and-us, namespace: pay, annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{last}'}}}}"
    );
    let policy = "{apiVersion: policy.karmada.io/v1alpha1, kind: PropagationPolicy, metadata: {name: eu-and-us, namespace: pay}, spec: {placement: {}}}";
    let folder = folder(&[
        ("hub.yaml", &sample("hub.yaml").replace("{name: eu-and-us, namespace: pay}", &annotated)),
        ("change.yaml", policy),
    ]);
    let moved = &report(&folder, "--apply change.yaml")["runs"][0]["moves"][0];
    assert_eq!(moved["to"].as_object().unwrap().keys().collect::<Vec<_>>(), ["ap-1", "ap-2"]);
}

#[test]
fn what_no_longer_fits_fails_the_change() {
    let ran =
        run(&with(&deployment("search", "replicas: 90")), "preview hub.yaml --apply change.yaml --format markdown");
    assert!(
        ran.status == 1 && ran.out.contains("With this change, shop/search is 78 replicas short from 1m on"),
        "{}",
        ran.out
    );
}

#[test]
fn what_is_added_and_deleted_is_listed() {
    let policy = sample("policy.yaml").replace("eu-and-us", "new").replace("api,", "new,").replace("pay", "shop");
    let added = report(&with(&(policy + &deployment("new", "replicas: 2"))), "--apply change.yaml");
    assert_eq!(added["preview"]["added"], json!([{ "subject": "shop/new", "before": 0, "after": 2 }]));
    let deleted = report(&with(&deployment("web", "")), "--delete change.yaml");
    assert_eq!(deleted["preview"]["deleted"], json!([{ "subject": "shop/web", "before": 30, "after": 0 }]));
}

#[test]
fn a_cluster_can_be_relabelled_or_deleted() {
    let cluster =
        "{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {name: ap-1, labels: {env: dev}}}";
    let relabelled = report(&with(cluster), "--apply change.yaml");
    assert_eq!(relabelled["preview"]["manifests"][0]["subjects"], json!(["ap-1"]));
    let deleted = report(&with(cluster), "--delete change.yaml");
    assert!(!deleted["runs"][0]["end"]["clusters"].as_array().unwrap().contains(&json!("ap-1")));
}

#[test]
fn a_manifest_that_matches_nothing_or_would_be_refused_is_named() {
    let stray = with(&sample("policy.yaml").replace("eu-and-us", "stray").replace("api,", "apj,"));
    for (flags, status) in
        [("--apply change.yaml", 0), ("--delete change.yaml", 0), ("--apply change.yaml --strict", 1)]
    {
        let ran = run(&stray, &format!("preview hub.yaml {flags}"));
        assert!(
            ran.status == status && ran.out.contains("Nothing matches PropagationPolicy pay/stray."),
            "{}",
            ran.out
        );
    }
    for (manifest, message) in [
        (
            deployment("web", "selector: {matchLabels: {app: other}}"),
            "Deployment shop/web: `spec.selector` cannot be changed",
        ),
        (deployment("web", "replica: 3"), "it has no field `spec.replica`"),
        (deployment("web", "replicas: '3'"), "without quotes"),
        (deployment("web", &pod("resources: {limits: {cpu: 1}}")), "requests more than its limit"),
        (sample("policy.yaml").replace("Divided", "Divide"), "PropagationPolicy pay/eu-and-us: spec.placement"),
    ] {
        let ran = run(&with(&manifest), "preview hub.yaml --apply change.yaml");
        assert!(ran.status == 2 && ran.err.contains(message), "{}", ran.err);
    }
}

fn annotated(metadata: &str, last: &str) -> String {
    let annotation = format!("annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{last}'}}");
    let hub = sample("hub.yaml");
    assert!(hub.contains(&format!("metadata: {{{metadata}}}")));
    hub.replace(&format!("metadata: {{{metadata}}}"), &format!("metadata: {{{metadata}, {annotation}}}"))
}

#[test]
fn a_count_that_is_no_longer_applied_falls_to_one() {
    let hub = annotated("name: web, namespace: shop", r#"{"spec": {"replicas": 30}}"#);
    let report = report(&folder(&[("hub.yaml", &hub), ("change.yaml", &deployment("web", ""))]), "--apply change.yaml");
    assert_eq!(report["preview"]["resized"], json!([{ "subject": "shop/web", "before": 30, "after": 1 }]));
}

#[test]
fn a_list_that_has_drifted_on_the_hub_is_put_back() {
    let selector = r#"{"matchExpressions": [{"key": "region", "operator": "In", "values": ["eu-west"]}]}"#;
    let last = format!(r#"{{"spec": {{"placement": {{"clusterAffinity": {{"fieldSelector": {selector}}}}}}}}}"#);
    let hub = annotated("name: eu-and-us, namespace: pay", &last);
    let report = report(&folder(&[("hub.yaml", &hub), ("change.yaml", &sample("policy.yaml"))]), "--apply change.yaml");
    assert_eq!(report["runs"][0]["moves"][0]["subject"], "pay/api");
}

#[test]
fn a_label_with_an_empty_value_selects() {
    let hub = sample("hub.yaml");
    let ran = run(
        &with(&hub.replace("matchLabels: {env: prod}", "matchLabels: {env: prod, pci: ''}")),
        "preview hub.yaml --apply change.yaml",
    );
    assert!(ran.status == 1 && ran.out.contains("shop/web"), "{}", ran.out);
}

#[test]
fn a_floor_holds_against_a_scale_to_nothing_but_not_if_it_was_broken_already() {
    let folder = with(&deployment("web", "replicas: 0"));
    for (floor, status) in
        [("", 0), (" --set expect.min_running.shop/web=20", 1), (" --set expect.min_running.shop/search=20", 0)]
    {
        let ran = run(&folder, &format!("preview hub.yaml --apply change.yaml{floor}"));
        assert_eq!(ran.status, status, "{}{}", ran.out, ran.err);
    }
}

#[test]
fn a_policy_that_the_scheduler_refuses_no_longer_fits() {
    let spread = "  placement:\n    spreadConstraints: [{spreadByField: region, minGroups: 5, maxGroups: 5}, {spreadByField: cluster, minGroups: 5, maxGroups: 5}]\n";
    let policy = sample("policy.yaml").replace("[eu-west]", "[eu-west, us-east]").replace("  placement:\n", spread);
    let policy = policy.replace(": Divided", ": Divided\n      weightPreference: {dynamicWeight: AvailableReplicas}");
    let ran = run(&with(&policy), "preview hub.yaml --apply change.yaml");
    assert!(ran.status == 1 && ran.out.starts_with("With this change, pay/api no longer fits: "), "{}", ran.out);
}
