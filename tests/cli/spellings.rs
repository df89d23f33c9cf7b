//! Different ways to write the same story give the same run.

use crate::support::{folder, json, run};

const STORY: &str = r#"
cluster = [
    { name = "42", capacity = { cpu = "1500m" }, labels = { "k8s.io/version" = "1.10", spot = "true" } },
    { name = "zürich.1", capacity = { cpu = 4 }, labels = { "k8s.io/version" = "1.10", spot = "true" } },
]
workload = [{ name = "web.v2", replicas = 4, resources = { cpu = 0.5 }, selector = "k8s.io/version=1.10,spot=true" }]
event = [
    { at = "90s", action = "drain", cluster = "42" },
    { at = "10m", action = "scale", workload = "web.v2", replicas = 6 },
]
"#;

fn digest(story: &str) -> String {
    let ran = run(&folder(&[("a.toml", story)]), "*.toml --strict --format json");
    assert_eq!(ran.status, 0, "{}{}", ran.out, ran.err);
    json(&ran)["runs"][0]["digest"].to_string()
}

#[test]
fn values_read_the_same_however_they_are_spelt() {
    let lines: Vec<&str> = STORY.lines().filter(|line| line.contains("action")).collect();
    let (in_order, reversed) = (lines.join("\n"), [lines[1], lines[0]].join("\n"));
    for (usual, other) in [
        (r#""1500m""#, "1.5"),
        (r#""90s""#, r#""1m 30s""#),
        (r#""1.10""#, "1.10"),
        (r#""true""#, "true"),
        (r#""42""#, "42"),
        (r#""k8s.io/version" ="#, r#"k8s."io/version" ="#),
        (&in_order, &reversed),
    ] {
        assert!(STORY.contains(usual));
        assert_eq!(digest(&STORY.replace(usual, other)), digest(STORY), "{other}");
    }
}
