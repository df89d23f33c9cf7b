//! Errors and warnings about a scenario, each pointing at the text that caused it.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::span::Span;

const MAX_LISTED_NAMES: usize = 32;

pub type Result<T> = std::result::Result<T, Diagnostic>;

#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    message: String,
    span: Option<Span>,
    help: Option<String>,
    warning: bool,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Parts { message: message.into(), span: None, help: None, warning: false }))
    }

    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        let mut diagnostic = Self::new(message);
        diagnostic.0.span = Some(span.clone());
        diagnostic
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Offers the nearest valid name, or else all of them if they are few.
    pub fn suggest<'a>(self, wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> Self {
        let valid: Vec<&str> = valid.into_iter().collect();
        match nearest(wrong, valid.iter().copied()) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None if (1..=MAX_LISTED_NAMES).contains(&valid.len()) => {
                self.help(format!("valid here: {}", valid.join(", ")))
            }
            None => self,
        }
    }

    pub fn into_warning(mut self) -> Self {
        self.0.warning = true;
        self
    }

    /// Names the file, if the error points at a flag instead.
    pub fn in_file(&self, path: &std::path::Path) -> Self {
        let mut located = self.clone();
        if self.0.span.as_ref().is_some_and(|span| span.source().name().starts_with("--")) {
            located.0.message = format!("in {}, {}", path.display(), self.0.message);
        }
        located
    }

    pub fn followed_by(mut self, words: &str) -> Self {
        self.0.message += words;
        self
    }

    /// Where in its source it points.
    pub fn offset(&self) -> Option<usize> {
        self.0.span.as_ref().map(|span| span.range().start)
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The message over the offending line. Control characters in either are made visible.
    pub fn render(&self, styled: bool) -> String {
        let Parts { message, span, help, warning } = &*self.0;
        let message = help.as_ref().map_or_else(|| message.clone(), |help| format!("{message}; {help}"));
        let mut group = Group::with_title(if *warning { Level::WARNING } else { Level::ERROR }.primary_title(message));
        if let Some(span) = span {
            let snippet = Snippet::source(span.source().text()).path(span.source().name());
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span.range())));
        }
        if styled { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// The valid name that `wrong` is most likely a typo of.
pub fn nearest<'a>(wrong: &str, valid: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong: String = wrong.to_lowercase().chars().take(300).collect();
    let distance = |name: &str| {
        let (name, length) = (name.to_lowercase(), wrong.chars().count());
        let edits = strsim::osa_distance(&wrong, &name);
        let contains = length.min(name.len()) >= 3 && (name.contains(&wrong) || wrong.contains(&name));
        (contains || edits <= length.div_ceil(3)).then_some(edits)
    };
    valid.into_iter().filter_map(|name| Some((distance(name)?, name))).min().map(|(_, name)| name)
}
