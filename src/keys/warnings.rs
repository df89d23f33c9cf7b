//! Warnings about keys that are valid, but have no effect.

use std::collections::BTreeMap;

use super::diagnostic::Diagnostic;
use super::span::Span;
use super::written::Written;

pub struct Warnings {
    /// The chosen profile.
    profile: &'static str,
    pub all: Vec<Diagnostic>,
}

impl Warnings {
    pub fn new(profile: &'static str, earlier: Vec<Diagnostic>) -> Self {
        Self { profile, all: earlier }
    }

    pub fn add(&mut self, at: &Span, message: String) {
        self.all.push(Diagnostic::at(at, message).into_warning());
    }

    /// Says that the profile ignores `what`.
    pub fn ignores(&mut self, at: &Span, what: &str) {
        self.add(at, format!("the profile `{}` ignores {what}", self.profile));
    }

    /// Says that the profile ignores the key, if it is written.
    pub fn ignores_key<T>(&mut self, key: Option<&Written<T>>) {
        self.ignores_key_as(key, |name| format!("`{name}`"));
    }

    /// As [`Self::ignores_key`], in words that are made from the key's name.
    pub fn ignores_key_as<T>(&mut self, key: Option<&Written<T>>, what: impl FnOnce(&str) -> String) {
        if let Some(key) = key {
            self.ignores(key.key_span(), &what(key.key()));
        }
    }

    /// As [`Self::ignores_key`], for one key of each table in a list.
    pub fn ignores_in_each<I, T>(&mut self, list: Option<&Written<Vec<I>>>, key: impl Fn(&I) -> Option<&Written<T>>) {
        let Some(list) = list else { return };
        list.iter().for_each(|item| self.ignores_key_as(key(item), |name| format!("`{}.{name}`", list.key())));
    }

    /// One for each message, at the first place that it is about.
    pub fn into_distinct(self) -> Vec<Diagnostic> {
        let mut places: BTreeMap<String, usize> = BTreeMap::new();
        self.all.iter().for_each(|it| *places.entry(it.message().to_owned()).or_default() += 1);
        let first = |warning: Diagnostic| {
            Some(match places.remove(warning.message())? {
                1 => warning,
                count => warning.followed_by(&format!(" (written in {count} places)")),
            })
        };
        self.all.into_iter().filter_map(first).collect()
    }
}
