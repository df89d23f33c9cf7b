//! The build script. It names the build after its sources, so that builds of one commit agree on every platform.

use std::error::Error;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = Sha256::new();
    for root in ["Cargo.toml", "Cargo.lock", "src"].into_iter().filter(|root| std::path::Path::new(root).exists()) {
        println!("cargo::rerun-if-changed={root}");
        let entries = WalkDir::new(root).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry?.into_path();
            if path.extension().is_some_and(|it| ["rs", "toml", "lock"].iter().any(|wanted| it == *wanted)) {
                // Git may check files out with either line ending.
                std::fs::read_to_string(path)?.lines().for_each(|line| hasher.update(format!("{line}\n")));
            }
        }
    }
    let digest: String = hasher.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    println!("cargo::rustc-env=FLEETSIM_BUILD={}+{digest}", env!("CARGO_PKG_VERSION"));
    Ok(())
}
