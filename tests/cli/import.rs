//! `simulate import`, on small hand-written hubs.

use serde_json::{Value, json};

use crate::support::{Ran, folder, json, project, read, run};

const KARMADA: &str = r#"apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata: {name: a, labels: {release: 1.10, spot: true}}
spec: {apiEndpoint: "https://hub.invalid:6443"}
status: {resourceSummary: {allocatable: {cpu: 10}, allocated: {cpu: 5}}}
---
apiVersion: work.karmada.io/v1alpha2
kind: ResourceBinding
metadata: {name: web-deployment, namespace: shop}
spec:
  resource: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
  replicas: 3
  replicaRequirements: {resourceRequest: {cpu: 1}}
  clusters: [{name: a, replicas: 3}]
  placement: {clusterAffinity: {labelSelector: {matchLabels: {release: 1.10}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {token: hunter2}
"#;

fn import(dump: &str) -> Ran {
    run(&folder(&[("hub.yaml", dump)]), "import hub.yaml")
}

fn scenario(dump: &str) -> Value {
    let ran = import(dump);
    assert_eq!(ran.status, 0, "{}", ran.err);
    toml::from_str(&ran.out).unwrap()
}

fn play(dump: &str) -> Value {
    json(&run(&folder(&[("fleet.toml", &import(dump).out)]), "fleet.toml --format json"))["runs"][0].take()
}

#[test]
fn load_is_counted_once_labels_stay_text_and_secrets_stay_out() {
    let (fleet, ran) = (scenario(KARMADA), import(KARMADA));
    assert_eq!(fleet["cluster"][0]["used"], json!({ "cpu": 2 }));
    assert_eq!(fleet["cluster"][0]["labels"], json!({ "release": "1.10", "spot": "true" }));
    assert_eq!(play(KARMADA)["end"]["running"], json!({ "shop/web": { "a": 3 } }));
    assert!(ran.err.contains("1 Secret") && ran.err.contains("assumed: failover"), "{}", ran.err);
    assert!(["hunter2", "hub.invalid"].iter().all(|it| !ran.out.contains(it) && !ran.err.contains(it)));
}

#[test]
fn a_key_that_looks_like_a_number_keeps_its_spelling() {
    let fleet = scenario(&KARMADA.replace("spot: true", "1.10: a, 010: b, 1e3: c, on: d"));
    let labels = json!({ "release": "1.10", "1.10": "a", "010": "b", "1e3": "c", "on": "d" });
    assert_eq!(fleet["cluster"][0]["labels"], labels);
}

#[test]
fn a_dump_reads_the_same_however_it_is_delivered() {
    let (parts, whole) = (KARMADA.split("---\n").collect::<Vec<_>>(), import(KARMADA).out);
    let folder = folder(&[("d/a.yaml", parts[0]), ("d/deep/b.yml", parts[1]), ("d/c.yaml", parts[2]), ("d/x.txt", "")]);
    let utf16 = format!("\u{feff}{}", KARMADA.replace('\n', "\r\n"));
    std::fs::write(folder.path().join("w.yaml"), Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes)))
        .unwrap();
    for line in ["import d", "import d/deep/b.yml d/*.yaml", "import w.yaml"] {
        assert_eq!(run(&folder, line).out, whole, "{line}");
    }
    assert_cmd::cargo::cargo_bin_cmd!("simulate").arg("import").write_stdin(KARMADA).assert().success().stdout(whole);
}

#[test]
fn a_field_with_no_equivalent_is_named_at_any_depth() {
    let ran = import(&KARMADA.replace("clusterAffinity: {", "clusterAffinity: {clusterName: [a], "));
    assert!(ran.err.contains("no equivalent: ResourceBinding spec.placement.clusterAffinity.clusterName (shop/web-"));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let list = std::fs::read_to_string(project().join("examples/rehearsal/hub.yaml")).unwrap();
    for (dump, cause) in [
        (list[..list.rfind("- apiVersion").unwrap()].to_owned(), "truncated"),
        (r#"{"apiVersion": "v1", "items": [{"#.to_owned(), "truncated"),
        (list.repeat(2), "---"),
        ("apiVersion: v1\nkind: Pod\nmetadata: {name: p}".to_owned(), "it has 1 Pod"),
        ("apiVersion: v1\nkind: Status\nreason: Forbidden".to_owned(), "Forbidden"),
        (
            KARMADA.replace("{cpu: 1}", "{memory: 2GB}"),
            "hub.yaml: ResourceBinding shop/web-deployment: spec.replicaRequirements.resourceRequest.memory: it has to be a quantity",
        ),
        (
            KARMADA.replace("placement: {", "placement: {replicaScheduling: {replicaSchedulingType: divided}, "),
            "Divided",
        ),
        (
            KARMADA
                .replace("matchLabels: {release: 1.10}", "matchExpressions: [{key: a, operator: NotIn, values: []}]"),
            "with no values",
        ),
        (
            KARMADA.replace("{release: 1.10}}}}", "{release: a b}}}}"),
            "hub.yaml: ResourceBinding shop/web-deployment: spec.placement.clusterAffinity: `release=a b`",
        ),
        (KARMADA.replace("{token: hunter2}", "{hunter2: a, hunter2: b}"), "repeats a key"),
    ] {
        let ran = import(&dump);
        assert!(
            ran.status == 2 && ran.err.contains(cause) && !ran.err.contains("hunter2") && !ran.err.contains("scenario"),
            "{cause}: {}",
            ran.err
        );
    }
}

#[test]
fn no_file_is_overwritten_unasked_and_the_dump_never() {
    let folder = folder(&[("hub.yaml", KARMADA), ("fleet.toml", "# mine")]);
    assert_eq!(run(&folder, "import hub.yaml -o fleet.toml").status, 2);
    assert_eq!(run(&folder, "import hub.yaml -o hub.yaml --force").status, 2);
    assert_eq!([read(&folder, "fleet.toml"), read(&folder, "hub.yaml")], ["# mine", KARMADA]);
    assert_eq!(run(&folder, "import hub.yaml -o fleet.toml --force").status, 0);
}

fn documents(group: &str, objects: &[&str]) -> String {
    objects.iter().map(|object| format!("---\n{{apiVersion: {group}/v1, {object}}}\n")).collect()
}

#[test]
fn a_kubefleet_binding_to_a_cluster_that_is_gone_is_an_orphan() {
    let run = play(&documents(
        "placement.kubernetes-fleet.io",
        &[
            "kind: MemberCluster, metadata: {name: a}",
            "kind: ClusterResourcePlacement, metadata: {name: p}, spec: {policy: {placementType: PickFixed, clusterNames: [old]}}",
            "kind: ClusterResourceBinding, metadata: {name: b, labels: {kubernetes-fleet.io/parent-CRP: p}}, spec: {state: Bound, targetCluster: old}",
        ],
    ));
    let is_orphan = |it: &Value| it["kind"] == "orphaned_binding" && it["target"] == "old";
    assert!(run["findings"].as_array().unwrap().iter().any(is_orphan), "{run}");
}

#[test]
fn a_kubeadmiral_manifest_gets_upstreams_defaults() {
    let hub = documents(
        "core.kubeadmiral.io",
        &[
            "kind: FederatedCluster, metadata: {name: a}",
            "kind: FederatedCluster, metadata: {name: b}",
            "kind: PropagationPolicy, metadata: {name: p}, spec: {}",
        ],
    );
    let web = "kind: Deployment, metadata: {name: web, labels: {kubeadmiral.io/propagation-policy-name: p}}, spec: {template: {}}";
    assert_eq!(
        play(&(hub + &documents("apps", &[web])))["end"]["running"],
        json!({ "default/web": { "a": 1, "b": 1 } })
    );
}

#[test]
fn kcp_and_openmcp_start_from_where_things_are() {
    let kcp = documents(
        "core.kcp.io",
        &[
            "kind: Shard, metadata: {name: a}",
            "kind: Shard, metadata: {name: b, annotations: {experimental.core.kcp.io/unschedulable: 'true'}}",
            "kind: Workspace, metadata: {name: old, annotations: {core.kcp.io/shard: b}}",
            "kind: Workspace, metadata: {name: new}",
        ],
    );
    assert_eq!(play(&kcp)["end"]["running"], json!({ "new": { "a": 1 }, "old": { "b": 1 } }));
    let openmcp = documents(
        "clusters.openmcp.cloud",
        &[
            "kind: Cluster, metadata: {name: a, namespace: n}, spec: {purposes: [mcp], tenancy: Shared}",
            "kind: ClusterRequest, metadata: {name: r, namespace: n}, spec: {purpose: mcp}, status: {cluster: {name: a}}",
        ],
    );
    assert_eq!(play(&openmcp)["end"]["running"], json!({ "n/r": { "a": 1 } }));
}
