//! Replays the fuzzers' starting inputs, and those with which they found something.

#[path = "../fuzz/src/lib.rs"]
mod targets;

fn replay(name: &str, target: fn(&str)) {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs").join(name);
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        target(&std::fs::read_to_string(path).unwrap());
    }
}

#[test]
fn values() {
    replay("values", targets::values);
}

#[test]
fn scenario() {
    replay("scenario", targets::scenario);
}

#[test]
fn import() {
    replay("import", targets::import);
}

#[test]
fn protocol() {
    replay("protocol", targets::protocol);
}
