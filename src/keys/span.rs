//! The text of a file or a flag, and places in it.

use std::fmt;
use std::ops::Range;

use std::sync::Arc;

pub struct Source {
    name: String,
    text: String,
}

impl Source {
    pub fn new(name: String, text: &str) -> Self {
        let name = name.replace(char::is_control, "\u{fffd}");
        Self { name, text: text.strip_prefix('\u{feff}').unwrap_or(text).to_owned() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}

#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    range: Range<u32>,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        Self { source: Arc::clone(source), range: range.start as u32..range.end as u32 }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Always whole characters of the source.
    pub fn range(&self) -> Range<usize> {
        let text = self.source.text();
        let boundary = |at: u32| (0..=text.len().min(at as usize)).rfind(|at| text.is_char_boundary(*at)).unwrap_or(0);
        boundary(self.range.start)..boundary(self.range.end.max(self.range.start))
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}@{:?}", self.source.name, self.range)
    }
}
