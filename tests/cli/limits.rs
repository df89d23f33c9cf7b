//! Input past a limit, and output that cannot be written.

use std::process::{Command, Stdio};

use crate::support::{GOOD, folder, read, run};

#[test]
fn what_is_past_a_limit_is_refused_with_its_cause() {
    let deep = format!("description = {}1{}", "[".repeat(5000), "]".repeat(5000));
    let wide = format!("description = [{}]", "1,".repeat(3_000_001));
    let many: String = (0..=10_000).map(|number| format!("[[variant]]\nname = 'v{number}'\n")).collect();
    for (more, cause) in [
        ("shard = [{ name = 's', count = 4000000000 }]", "limit"),
        ("chaos = [{ action = 'restart', every = '0s' }]", "longer than 0s"),
        ("chaos = [{ action = 'restart', every = '1ms', until = '300d' }]", "limit"),
        ("shard = [{ name = 's', capacity = { workspaces = '9999999Ei' } }]", "large"),
        ("duration = '99999999999h'", "limit of 3650d"),
        ("timing.resync = '0s'", "longer than 0s"),
        ("sweep.seeds = 999999999999", "limit"),
        ("duration = '3650d'\ntiming.resync = '1ms'", "limit"),
        ("workspace = [{ name = 'w', count = 1000, every = '3000d' }]", "limit"),
        (&deep, "limit of 80"),
        (&wide, "limit of 3000000"),
        (&many, "limit of 10000 variants"),
    ] {
        let ran = run(&folder(&[("a.toml", &format!("{GOOD}{more}"))]), "check a.toml");
        assert!(ran.status == 2 && ran.err.contains(cause), "{more:.80}: {:.400}", ran.err);
    }
}

#[test]
fn aliases_and_nesting_in_a_dump_are_bounded() {
    let laughs = (1..12).fold("a0: &a0 [x]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(","))
    });
    for dump in [laughs, format!("a: {}", "[".repeat(100_000)), "[".repeat(100_000)] {
        let ran = run(&folder(&[("hub.yaml", &dump)]), "import hub.yaml");
        assert!(ran.status == 2 && ran.err.contains("limit"), "{:.400}", ran.err);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = folder(&[("a.toml", GOOD)]);
    for args in [&["a.toml"][..], &["a.toml", "--format", "junit"], &["schema"], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
        let output = command.current_dir(folder.path()).args(args).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_exits_3_and_leaves_no_part_of_a_report() {
    let folder = folder(&[("a.toml", GOOD), ("out/report.json", "earlier")]);
    std::os::unix::fs::symlink("/dev/full", folder.path().join("out/index.html")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
    let output =
        command.current_dir(folder.path()).args(["a.toml", "--out", "out"]).stdout(Stdio::null()).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
    assert_eq!(read(&folder, "out/report.json"), "earlier");
    assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 2);
}

#[test]
fn too_many_bindings_are_refused_with_the_flag_that_allows_them() {
    let story =
        |keys: &str| format!("cluster = [{{ name = 'c', count = 1000 }}]\nworkload = [{{ name = 'w', {keys} }}]");
    let (huge, divided) = (story("count = 9000, mode = 'duplicate'"), story("replicas = 50"));
    let folder = folder(&[("huge.toml", &huge), ("divided.toml", &divided)]);
    for line in [
        "huge.toml",
        "check huge.toml",
        "sweep huge.toml",
        "divided.toml --max-bindings 49",
        "sweep divided.toml --max-bindings 49",
        "explain divided.toml --subject w --max-bindings 49",
    ] {
        let ran = run(&folder, line);
        assert!(ran.status == 2 && ran.err.contains("--max-bindings raises"), "{line}: {}", ran.err);
    }
    assert_eq!(run(&folder, "divided.toml --max-bindings 50").status, 0);
    assert_eq!(run(&folder, "check huge.toml --max-bindings 9000000").status, 0);
}

#[test]
fn the_next_run_clears_what_a_killed_one_left_but_not_what_a_running_one_has() {
    let folder = folder(&[("a.toml", GOOD), ("out/.tmpMine", "the user's")]);
    let hidden = || {
        let entries = folder.path().join("out").read_dir().unwrap().map(|entry| entry.unwrap());
        let is_written = |entry: &std::fs::DirEntry| entry.metadata().is_ok_and(|it| it.len() > 0);
        entries.filter(|entry| is_written(entry) && entry.file_name().to_string_lossy().starts_with(".tmp")).count()
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_simulate"));
    let args = ["sweep", "a.toml", "--seeds", "90000000", "--jobs", "1", "--out", "out"];
    let mut sweep = command.current_dir(folder.path()).args(args).spawn().unwrap();
    while hidden() < 2 && sweep.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    run(&folder, "a.toml --out out");
    let while_running = hidden();
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    run(&folder, "a.toml --out out");
    assert_eq!((while_running, hidden(), read(&folder, "out/.tmpMine").as_str()), (2, 1, "the user's"));
}
