//! Renders results for people and for programs.

pub mod charts;
pub mod csv;
mod drill;
pub mod html;
pub mod json;
pub mod junit;
pub mod markdown;
mod phrases;
mod sentence;
pub mod story;
pub mod text;

pub use sentence::sentence;

/// Makes control characters visible, so that a name cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let is_steering = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_steering(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// `1 replica`, `2 replicas`.
pub fn counted(count: impl TryInto<i64>, noun: &str) -> String {
    match count.try_into().unwrap_or(i64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// As [`printable`], and cut to that many characters.
fn brief(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((cut, _)) => printable(&text[..cut]) + "...",
        None => printable(text),
    }
}
