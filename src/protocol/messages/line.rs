//! One message as one line of JSON.

use serde::{Deserialize, Serialize};

use crate::protocol::process::shortened;

pub fn write(message: &impl Serialize) -> Result<String, String> {
    serde_json::to_string(message).map_err(|error| format!("its request could not be written: {error}"))
}

pub fn parse<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, String> {
    serde_json::from_str(line).map_err(|error| {
        format!("its answer `{}` is not understood: {}", shortened(line), shortened(&error.to_string()))
    })
}

pub fn require_id(answered: u64, asked: u64) -> Result<(), String> {
    if answered == asked { Ok(()) } else { Err(format!("it answered request {answered} instead of {asked}")) }
}
