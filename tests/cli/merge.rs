//! What `merge` takes on trust, and what it does not.

use crate::support::{GOOD, folder, json, read, run};

const SHORT: &str = "cluster = [{ name = 'c', capacity.pods = 1 }]\nworkload = [{ name = 'web', replicas = 2 }]";
const RELEASED: [&str; 2] = [include_str!("released/partition-1.jsonl"), include_str!("released/partition-2.jsonl")];

#[test]
fn an_edited_partition_is_refused_but_one_with_other_line_endings_is_not() {
    let folder = folder(&[("short.toml", SHORT)]);
    (1..=2).for_each(|index| {
        drop(run(&folder, &format!("sweep short.toml --seeds 4 --partition {index}/2 --out {index}")))
    });
    let text = read(&folder, "2/partition.jsonl");
    let unsealed = |line: &str| format!("{}}}\n", line.rsplit_once(r#","checksum""#).unwrap().0);
    for (edited, status) in [
        (text.replace(r#""passed":false"#, r#""passed":true"#), 2),
        (text.replace(r#""first_seed":0"#, r#""first_seed":9"#), 2),
        (text.lines().map(unsealed).collect(), 2),
        (text.replace('\n', "\r\n"), 1),
    ] {
        assert_ne!(edited, text);
        std::fs::write(folder.path().join("2/partition.jsonl"), edited).unwrap();
        let ran = run(&folder, "merge 1 2");
        assert!(ran.status == status && ran.err.contains("checksum") == (status == 2), "{}", ran.err);
    }
}

#[test]
fn partitions_of_the_first_release_merge() {
    let folder = folder(&[("1/partition.jsonl", RELEASED[0]), ("2/partition.jsonl", RELEASED[1])]);
    let ran = run(&folder, "merge 1 2 --format json");
    assert_eq!((ran.status, json(&ran).to_string().contains(r#""runs":2,"failed":2"#)), (1, true), "{}", ran.out);
}

#[test]
fn partitions_of_two_builds_do_not_merge() {
    let folder = folder(&[("a.toml", GOOD)]);
    (1..=2)
        .for_each(|index| drop(run(&folder, &format!("sweep a.toml --seeds 2 --partition {index}/2 --out {index}"))));
    let as_released = |line: &str| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        fields.retain(|key, _| key != "build" && key != "checksum");
        format!("{}\n", serde_json::Value::Object(fields))
    };
    let older: String = read(&folder, "2/partition.jsonl").lines().map(as_released).collect();
    std::fs::write(folder.path().join("2/partition.jsonl"), older).unwrap();
    let ran = run(&folder, "merge 1 2");
    assert!(ran.status == 2 && ran.err.contains("its build of fleetsim"), "{}", ran.err);
}
