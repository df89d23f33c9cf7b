//! A checksum at the end of each line of JSON, over that line and all before it.

use serde::Serialize;
use sha2::{Digest, Sha256};

const KEY: &str = r#","checksum":""#;

#[derive(Default)]
pub struct Checksums(Sha256);

impl Checksums {
    /// `fields` is an object's text without its closing brace.
    fn sealed(&mut self, fields: &str) -> String {
        self.0.update(fields);
        format!("{fields}{KEY}{}\"}}", data_encoding::HEXLOWER.encode(&self.0.clone().finalize()[..8]))
    }

    /// The next line, for a value that is written as an object.
    pub fn line(&mut self, value: &impl Serialize) -> serde_json::Result<String> {
        serde_json::to_string(value).map(|text| self.sealed(text.strip_suffix('}').unwrap_or(&text)))
    }

    /// Whether this is the next line as it was written.
    pub fn accepts(&mut self, line: &str) -> bool {
        line.rsplit_once(KEY).is_some_and(|(fields, _)| self.sealed(fields) == line)
    }
}
