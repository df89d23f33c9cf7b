//! From the command line's files to Kubernetes objects.

use std::path::{Path, PathBuf};

use super::inputs::{self, Depth};
use crate::experiment::imported_hub::empty_dump;
use crate::import::{Dump, MAX_DUMP_MIB};
use crate::keys::{Diagnostic, read_file, read_text};
use crate::profiles::registry;

/// Also returns the files that were read. `-` is standard input, and is read first.
pub fn read(arguments: &[PathBuf], keeps_manifests: bool) -> Result<(Dump, Vec<PathBuf>), Diagnostic> {
    let (mut dump, mut paths) = (empty_dump(registry()), Vec::<PathBuf>::new());
    dump.keeps_manifests = keeps_manifests;
    let (standard_input, files): (Vec<_>, Vec<_>) = arguments.iter().partition(|path| *path == Path::new("-"));
    if !standard_input.is_empty() {
        dump.add("standard input", &read_text(std::io::stdin(), "standard input", MAX_DUMP_MIB)?)?;
    }
    for argument in files {
        for path in inputs::expand(argument, &["yaml", "yml", "json"], Depth::Subfolders)? {
            dump.add(&path.display().to_string(), &read_file(&path, MAX_DUMP_MIB)?)?;
            paths.push(path);
        }
    }
    Ok((dump, paths))
}
