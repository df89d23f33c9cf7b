//! A newcomer's first commands, and the schema.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{folder, json, read, run};

#[test]
fn init_writes_a_story_that_passes_and_never_overwrites_unasked() {
    let folder = folder(&[("mine.toml", "# mine")]);
    assert_eq!(run(&folder, "init").status, 0);
    assert_eq!(run(&folder, "story.toml --strict").status, 0);
    assert_eq!(run(&folder, "init mine.toml").status, 2);
    assert_eq!(read(&folder, "mine.toml"), "# mine");
}

#[test]
fn every_command_has_an_example_and_a_completion() {
    let folder = folder(&[]);
    let (help, script) = (run(&folder, "--help").out, run(&folder, "completions bash").out);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|it| it.split_whitespace().next());
    let commands: Vec<&str> = listed.filter(|command| *command != "help").collect();
    assert!(commands.len() >= 9, "{commands:?}");
    for command in commands {
        let help = run(&folder, &format!("{command} --help")).out;
        assert!(help.split_once("Example:").unwrap().1.contains(&format!("simulate {command}")), "{help}");
        assert!(script.contains(command));
    }
}

/// Each closed table under `shape`, with the keys that lead to it.
fn tables<'a>(
    shape: &'a Value,
    schema: &'a Value,
    path: &[&'a str],
    found: &mut Vec<(Vec<&'a str>, BTreeSet<&'a str>)>,
) {
    if let Some(pointer) = shape["$ref"].as_str() {
        tables(schema.pointer(&pointer[1..]).unwrap(), schema, path, found);
    }
    for option in ["anyOf", "allOf"].iter().filter_map(|key| shape[key].as_array()).flatten() {
        tables(option, schema, path, found);
    }
    if shape["type"] == "array" && path.len() == 1 {
        tables(&shape["items"], schema, path, found);
    }
    if let Some(keys) = shape["properties"].as_object() {
        found.push((path.to_vec(), keys.keys().map(String::as_str).collect()));
        keys.iter().for_each(|(key, inner)| tables(inner, schema, &[path, &[key]].concat(), found));
    }
}

/// The reader lists the keys of a table when it meets one that is like none of them.
#[test]
fn the_schema_has_the_keys_that_the_reader_takes() {
    let schema = json(&run(&folder(&[]), "schema"));
    let mut found = Vec::new();
    tables(&schema, &schema, &[], &mut found);
    let valid_in = |story: String| -> BTreeSet<String> {
        let error = run(&folder(&[("a.toml", &story)]), "check a.toml").err;
        let list = error.split_once("valid here: ").unwrap_or_else(|| panic!("{story}\n{error}")).1;
        list.lines().next().unwrap().split(", ").map(str::to_owned).collect()
    };
    let is_action = |path: &[&str]| path.first().is_some_and(|list| ["event", "chaos"].contains(list));
    assert!(found.len() > 50);
    // The tables inside an action are a workload's, and are checked there.
    for (path, keys) in found.iter().filter(|(path, _)| !is_action(path)) {
        let mut table = "zzzzzzzzzzzz = 1".to_owned();
        for (depth, key) in path.iter().enumerate().rev() {
            let is_entry = depth == 0 && schema["properties"][key]["type"] == "array";
            let name = if is_entry || *key == "affinities" { "name = 'x', " } else { "" };
            table = if is_entry {
                format!("{key} = [{{ {name}{table} }}]")
            } else {
                format!("{key} = {{ {name}{table} }}")
            };
        }
        let fleet = if path.first() == Some(&"shard") { "" } else { "shard = [{ name = 's' }]" };
        let valid = valid_in(format!("{fleet}\n{table}"));
        let valid: BTreeSet<&str> = valid.iter().map(String::as_str).collect();
        assert_eq!(*keys, valid, "{path:?}");
    }
    for (path, keys) in found.iter().filter(|(path, _)| path.len() == 1 && is_action(path)) {
        let verbs = schema["properties"][path[0]]["items"]["properties"]["action"]["enum"].as_array().unwrap();
        let story = |verb: &Value| {
            format!("shard = [{{ name = 's' }}]\n{} = [{{ action = {verb}, zzzzzzzzzzzz = 1 }}]", path[0])
        };
        let valid: BTreeSet<String> = verbs.iter().flat_map(|verb| valid_in(story(verb))).collect();
        assert_eq!(*keys, valid.iter().map(String::as_str).collect(), "{path:?}");
    }
}

#[test]
fn a_newcomers_slips_get_their_fix() {
    let folder =
        folder(&[("quoted.toml", "cluster = [{ name = 'c', count = '3' }]"), ("pasted.toml", "name\u{a0}= 'a'")]);
    for (line, fix) in [
        ("swep", "`simulate sweep`"),
        ("run", "no command"),
        ("quoted.toml", "remove the quotes"),
        ("pasted.toml", "no-break"),
    ] {
        assert!(run(&folder, line).err.contains(fix), "{line}");
    }
}
