//! Temporary files that outlive neither this process nor, if that is killed, the next one's start.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use fs4::fs_std::FileExt;
use tempfile::TempPath;

const PREFIX: &str = ".tmp-simulate-";

static MADE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// It is locked for as long as it is open, which tells it from one that was left behind.
pub fn create_in(folder: &Path) -> io::Result<(File, TempPath)> {
    let create = |path: &Path| {
        let file = File::create_new(path)?;
        // On a file system without locks nothing is ever taken for a leftover.
        let is_lost = FileExt::lock_exclusive(&file).is_ok() && !path.exists();
        // Another process has cleared it before it was locked. This error makes `make_in` try another name.
        if is_lost { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
    };
    let (file, path) = tempfile::Builder::new().prefix(PREFIX).make_in(folder, create)?.into_parts();
    MADE.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_path_buf());
    Ok((file, path))
}

/// For when this process is about to exit without dropping anything.
pub fn remove_own() {
    MADE.lock().unwrap_or_else(PoisonError::into_inner).iter().for_each(|path| drop(fs::remove_file(path)));
}

/// Removes those of processes that were killed.
pub fn remove_leftovers(folder: &Path) {
    let is_ours = |entry: &fs::DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|it| it.is_file())
    };
    for path in folder.read_dir().into_iter().flatten().flatten().filter(is_ours).map(|entry| entry.path()) {
        if let Ok(file) = File::options().write(true).open(&path)
            && FileExt::try_lock_exclusive(&file).is_ok_and(|is_locked| is_locked)
        {
            drop(fs::remove_file(path));
        }
    }
}
