//! The manual's commands and TOML, page by page.
//!
//! A `toml` block is a whole scenario; one that starts with `# NAME.toml` is saved under that name. `simulate` lines
//! are run. In a `console` block, the lines that follow one have to appear in its output, in order.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{folder, project, simulate};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(project().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md")).chain([project().join("README.md")]).collect()
}

fn copy_tree(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_tree(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn run_line(folder: &Path, line: &str, shown: &[&str]) {
    let words = shlex::split(line).unwrap();
    let ran = simulate(folder, &words[1..].iter().map(String::as_str).collect::<Vec<_>>());
    let output = format!("{}{}", ran.out, ran.err);
    assert!(ran.status <= i32::from(!line.starts_with("simulate check")) || !shown.is_empty(), "{line}\n{output}");
    let mut lines = output.lines();
    for expected in shown.iter().filter(|it| !["", "..."].contains(&it.trim())) {
        assert!(lines.any(|it| it.trim_end() == *expected), "{line}\nlacks: {expected}\n{output}");
    }
}

#[test]
fn every_command_and_scenario_in_the_docs_works() {
    let mut commands = 0;
    for page in pages() {
        let (folder, text) = (folder(&[]), fs::read_to_string(&page).unwrap());
        let here = folder.path();
        ["scenarios", "examples", "reports"].iter().for_each(|name| copy_tree(&project().join(name), &here.join(name)));
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let runs: Vec<(&str, Vec<&str>)> = match language {
                "toml" => {
                    let named = block.lines().next().and_then(|line| line.strip_prefix("# "));
                    let name = named.filter(|name| name.ends_with(".toml")).unwrap_or("block.toml");
                    fs::write(here.join(name), block).unwrap();
                    run_line(here, &format!("simulate check {name}"), &[]);
                    Vec::new()
                }
                "sh" => block.lines().map(|line| (line, Vec::new())).collect(),
                "console" => (block.strip_prefix("$ ").unwrap().split("\n$ ").map(str::lines))
                    .map(|mut lines| (lines.next().unwrap(), lines.collect()))
                    .collect(),
                _ => Vec::new(),
            };
            for (line, shown) in runs.iter().filter(|(line, _)| line.starts_with("simulate ")) {
                run_line(here, line, shown);
                commands += 1;
            }
        }
    }
    assert!(commands > 20, "{commands}");
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace([',', '`'], "")
            };
            let has_heading =
                || fs::read_to_string(&target).unwrap().lines().any(|it| it.starts_with('#') && slug(it) == anchor);
            assert!(anchor.is_empty() || has_heading(), "{page:?}: {link}");
        }
    }
}
