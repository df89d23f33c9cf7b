//! Users' text and counts, made fit for a report.

/// Makes control characters visible, so that a name cannot send commands to a terminal.
pub fn printable(text: &str) -> String {
    let is_control = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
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
pub fn truncated(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((cut, _)) => printable(&text[..cut]) + "...",
        None => printable(text),
    }
}

/// Like `a, b and 3 more`.
pub fn first_of(names: impl ExactSizeIterator<Item = impl ToString>, most: usize) -> String {
    let more = names.len().checked_sub(most + 1).map_or(String::new(), |more| format!(" and {} more", more + 1));
    names.take(most).map(|it| it.to_string()).collect::<Vec<_>>().join(", ") + &more
}

/// Quoted, if a shell would read anything into it.
pub fn shell_word(word: &str) -> String {
    match !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=,:+%".contains(c)) {
        true => word.to_owned(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    }
}
