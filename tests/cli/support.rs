use std::fs;
use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

pub const GOOD: &str = "cluster = [{ name = 'a' }]\nworkload = [{ name = 'web', replicas = 2 }]\n";

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn simulate(folder: &Path, args: &[&str]) -> Ran {
    let output =
        cargo_bin_cmd!("simulate").current_dir(folder).env_remove("CLICOLOR_FORCE").args(args).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

pub fn json(ran: &Ran) -> Value {
    serde_json::from_str(&ran.out).unwrap()
}

/// The arguments are split at spaces.
pub fn run(folder: &TempDir, line: &str) -> Ran {
    simulate(folder.path(), &line.split(' ').collect::<Vec<_>>())
}

pub fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

pub fn shipped(name: &str) -> String {
    fs::read_to_string(project().join("scenarios").join(name)).unwrap()
}
