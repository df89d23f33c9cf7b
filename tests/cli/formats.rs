//! What `--out` writes, with names that try to be markup.

use crate::support::{GOOD, folder, read, run};

const HOSTILE: &str = r#"
    name = "=cmd|../../<script>alert(1)</script>"
    description = "</p><img src=x>"
    cluster = [{ name = "<b>&\u001b[31m]]>", capacity = { pods = 1 } }]
    workload = [{ name = "[x](http://y) @all |", replicas = 2 }]
    variant = [{ name = "+1</text>" }]
    sweep = { seeds = 2, vary = { description = ["@a", "<i>"] } }"#;

#[test]
fn names_stay_text_in_every_format() {
    for command in ["story.toml --out deep/out", "sweep story.toml --out deep/out"] {
        let folder = folder(&[("story.toml", HOSTILE)]);
        let ran = run(&folder, command);
        assert!(ran.status == 1 && !ran.out.contains('\u{1b}'));
        assert_eq!([folder.path(), &folder.path().join("deep")].map(|it| it.read_dir().unwrap().count()), [2, 1]);
        for entry in folder.path().join("deep/out").read_dir().unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let text = read(&folder, &format!("deep/out/{name}"));
            assert!(!text.contains('\u{1b}'), "{name}");
            match name.rsplit('.').next().unwrap() {
                "json" => drop(serde_json::from_str::<serde_json::Value>(&text).unwrap()),
                "csv" => assert!(
                    text.lines()
                        .skip(1)
                        .all(|row| row.starts_with("'=cmd") && row.contains(",'+1") && !row.contains(",@"))
                ),
                "md" => assert!(["<script", "](", "@all"].iter().all(|markup| !text.contains(markup)), "{text}"),
                "html" => {
                    assert!(["<script", "<img", "<b>&", "<i>", "+1</text>"].iter().all(|markup| !text.contains(markup)))
                }
                _ => assert!(
                    roxmltree::Document::parse(&text).unwrap().descendants().all(|node| !node.has_tag_name("script"))
                ),
            }
        }
    }
}

#[test]
fn junit_counts_passes_failures_and_bad_files() {
    let folder = folder(&[("a.toml", HOSTILE), ("b.toml", crate::support::GOOD), ("c.toml", "?")]);
    let text = run(&folder, ". --format junit").out;
    let report = roxmltree::Document::parse(&text).unwrap();
    assert_eq!(
        ["tests", "failures", "errors"].map(|count| report.root_element().attribute(count).unwrap()),
        ["3", "1", "1"]
    );
}

#[test]
fn the_summary_and_the_page_stay_small_however_many_runs_fail() {
    let variants: Vec<String> = (0..600).map(|number| format!("{{ name = '{number}{}' }}", "<".repeat(400))).collect();
    let story = format!("workload = [{{ name = 'web' }}]\nvariant = [{}]", variants.join(","));
    let folder = folder(&[("story.toml", &story)]);
    run(&folder, "story.toml --out out");
    let (summary, page) = (read(&folder, "out/summary.md"), read(&folder, "out/index.html"));
    assert!(summary.len() < 65_536 && summary.contains("more, which `report.json` has"));
    assert!(page.len() < 5_000_000 && page.contains("left out"));
}

#[test]
fn no_two_junit_cases_have_one_name() {
    let named = |name: &str| format!("name = '{name}'\n{GOOD}");
    let folder =
        folder(&[("a.toml", &named("x")), ("b.toml", &named("y")), ("c.toml", &named("x")), ("d.toml", &named("x"))]);
    for command in [". --format junit", "sweep . --seeds 1 --format junit"] {
        let report = run(&folder, command).out;
        let report = roxmltree::Document::parse(&report).unwrap();
        let names = report.descendants().filter(|it| it.has_tag_name("testcase")).filter_map(|it| it.attribute("name"));
        assert_eq!(Vec::from_iter(names), ["x", "y", "x (2)", "x (3)"]);
    }
}
