//! Modules import only what `docs/architecture.md` allows.

use std::fs;
use std::path::{Path, PathBuf};

const MAY_USE: [(&str, &[&str]); 20] = [
    ("random", &[]),
    ("fleet", &[]),
    ("engine", &["fleet"]),
    ("trace", &["fleet"]),
    ("keys", &["fleet"]),
    ("scheduler", &["fleet", "random"]),
    ("runtime", &["fleet", "trace", "random"]),
    ("controllers", &["runtime", "scheduler", "fleet", "trace", "random"]),
    ("profile", &["import", "keys", "controllers", "runtime", "scheduler", "fleet"]),
    ("profiles", &["import", "keys", "profile", "controllers", "runtime", "scheduler", "fleet"]),
    ("scenario", &["fleet", "keys", "profile"]),
    ("world", &["random", "fleet", "engine", "scheduler", "scenario", "trace", "profile", "runtime"]),
    ("checks", &["fleet", "trace", "world"]),
    ("results", &["fleet"]),
    ("protocol", &["fleet", "scheduler"]),
    (
        "api",
        &[
            "keys",
            "profiles",
            "random",
            "fleet",
            "scheduler",
            "scenario",
            "results",
            "experiment",
            "report",
            "protocol",
        ],
    ),
    ("import", &["fleet", "keys"]),
    ("explain", &["fleet", "trace", "results"]),
    (
        "experiment",
        &["keys", "profiles", "fleet", "scheduler", "scenario", "trace", "world", "checks", "results", "explain"],
    ),
    ("report", &["results", "fleet"]),
];

fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension != "rs") => Vec::new(),
        Err(_) => {
            let path = path.with_extension("rs");
            vec![(path.clone(), fs::read_to_string(path).unwrap())]
        }
    }
}

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

/// The name after each `prefix`. It is empty for a braced group, which no rule allows.
fn names_after<'a>(prefix: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(prefix).skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn every_module_has_a_rule() {
    for entry in fs::read_dir(src()).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(["lib", "main", "cli"].contains(&name) || MAY_USE.iter().any(|(module, _)| *module == name), "{name}");
    }
}

#[test]
fn imports_point_one_way() {
    for (module, allowed) in MAY_USE {
        for (path, text) in sources(&src().join(module)) {
            for used in names_after("crate::", &text) {
                assert!(used == module || allowed.contains(&used), "{} uses `{used}`", path.display());
            }
            assert!(!text.contains("super::super"), "{} hides an import", path.display());
        }
    }
}

#[test]
fn detectors_see_only_the_truth_and_controllers_never_do() {
    for (path, text) in sources(&src().join("checks")) {
        assert!(names_after("crate::world::", &text).all(|name| name == "Truth"), "{}", path.display());
    }
    for (path, text) in sources(&src().join("controllers")) {
        assert!(
            !["Members", "members::", "Truth", "World"].iter().any(|name| text.contains(name)),
            "{}",
            path.display()
        );
    }
}

#[test]
fn the_scheduler_core_has_no_clock_and_does_no_io() {
    for (path, text) in sources(&src().join("scheduler")) {
        let banned = ["time", "fs", "io", "env", "net", "process", "thread"];
        assert!(names_after("std::", &text).all(|name| !banned.contains(&name)), "{}", path.display());
    }
}
