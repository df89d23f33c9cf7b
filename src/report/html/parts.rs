//! The small parts that the page's sections share.

use maud::{Markup, html};

use crate::report::truncated;

/// Each section stops at its share of 5 MB.
pub const TABLE_BYTES: usize = 300_000;
pub const CHART_BYTES: usize = 2_500_000;
const MAX_TEXT_LENGTH: usize = 400;

pub fn text(text: &str) -> String {
    truncated(text, MAX_TEXT_LENGTH)
}

pub fn badge(word: &str, is_bad: Option<bool>) -> Markup {
    html! { span.badge.bad[is_bad == Some(true)].good[is_bad == Some(false)] { (word) } }
}

pub fn verdict(passed: bool) -> Markup {
    badge(if passed { "pass" } else { "FAIL" }, Some(!passed))
}

/// The first of the parts that fit in that many bytes, and a note on how many do not.
pub fn within_size(bytes: usize, parts: impl ExactSizeIterator<Item = Markup>, what: &str) -> (Markup, Markup) {
    let (all, mut used) = (parts.len(), 0);
    let fits = |part: &Markup| {
        used += part.0.len();
        used <= bytes
    };
    let shown: Vec<Markup> = parts.take_while(fits).collect();
    let note = html! { @if shown.len() < all { p.quiet { (all - shown.len()) " more " (what) " are left out; report.json has them all." } } };
    (html! { @for part in shown { (part) } }, note)
}

pub fn lines(lines: impl IntoIterator<Item = (Markup, Markup)>) -> Markup {
    html! { ul.lines { @for (word, line) in lines { li { (word) span { (line) } } } } }
}
