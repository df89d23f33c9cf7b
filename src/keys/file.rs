//! Reading a file's text, up to a limit.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::diagnostic::{Diagnostic, Result};

pub fn read_file(path: &Path, limit_mib: u64) -> Result<String> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| Diagnostic::new(format!("cannot read {name}: {error}")))?;
    read_text(file, &name, limit_mib)
}

/// Without any byte-order mark.
pub fn read_text(input: impl Read, name: &str, limit_mib: u64) -> Result<String> {
    let failure = |why: &dyn fmt::Display| Diagnostic::new(format!("cannot read {name}: {why}"));
    let mut bytes: Vec<u8> = Vec::new();
    input.take((limit_mib << 20) + 1).read_to_end(&mut bytes).map_err(|error| failure(&error))?;
    if bytes.len() as u64 > limit_mib << 20 {
        return Err(failure(&format!("it is larger than the limit of {limit_mib} MiB")));
    }
    let mut text = decode(bytes).map_err(|why| failure(&why).help("save it as UTF-8"))?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// UTF-8, or UTF-16 with a byte-order mark, as PowerShell writes it.
fn decode(bytes: Vec<u8>) -> std::result::Result<String, String> {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes).map_err(|error| {
                let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                format!("line {} is not UTF-8 text", before.split(|byte| *byte == b'\n').count())
            });
        }
    };
    let (pairs, odd) = bytes.as_chunks::<2>();
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    String::from_utf16(&units).ok().filter(|_| odd.is_empty()).ok_or_else(|| "it is damaged UTF-16".to_owned())
}
