//! The names that clusters made on demand can get, so that a scenario can be checked before it runs.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use crate::fleet::Name;
use crate::keys::{Diagnostic, nearest};
use crate::scheduler::parts::names::{RANDOM_SUFFIX_LENGTH, hashed_suffix, nth_hashed_suffix};

/// How many of the names that a request gets when it moves are looked through.
const FURTHER_NAMES: u32 = 16;

pub struct ClusterName {
    pub text: String,
    /// Whether a suffix follows `text`.
    pub is_prefix: bool,
    /// Present if the cluster may also go by `namespace/name`.
    pub namespace: Option<Name>,
}

impl ClusterName {
    pub fn generated(prefix: String) -> Self {
        Self { text: prefix, is_prefix: true, namespace: None }
    }
}

#[derive(Default)]
pub struct OnDemandNames {
    /// The name that each request leads to first.
    expected: BTreeSet<String>,
    /// A random suffix may follow each.
    prefixes: BTreeSet<String>,
    /// Each request with its prefix. One that moves while its first cluster still exists gets a further name.
    requests: Vec<(String, Name)>,
}

impl OnDemandNames {
    pub fn add(&mut self, request: &Name, ClusterName { text: mut name, is_prefix, namespace }: ClusterName) {
        if is_prefix {
            self.prefixes.insert(name.clone());
            self.requests.push((name.clone(), request.clone()));
            name += &hashed_suffix(request);
        }
        self.expected.extend(namespace.map(|namespace| format!("{namespace}/{name}")));
        self.expected.insert(name);
    }

    pub fn can_match(&self, pattern: &str) -> bool {
        let glob = WildMatch::new(pattern);
        let random = |prefix: &String| {
            pattern.strip_prefix(prefix).is_some_and(|suffix| suffix.chars().count() == RANDOM_SUFFIX_LENGTH)
        };
        let further = |(prefix, request): &(String, Name)| {
            pattern
                .strip_prefix(prefix)
                .is_some_and(|suffix| (1..FURTHER_NAMES).any(|attempt| nth_hashed_suffix(request, attempt) == suffix))
        };
        self.prefixes.iter().any(random)
            || self.expected.iter().any(|name| glob.matches(name))
            || self.requests.iter().any(further)
    }

    /// Whether a run could end with a cluster of this name. A request that moves gets one that is hard to foresee.
    pub fn can_name(&self, name: &str) -> bool {
        self.expected.contains(name) || self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Offers the nearest of these names, if the pattern looks like one of them.
    pub fn suggest(&self, error: Diagnostic, pattern: &str) -> Diagnostic {
        match nearest(pattern, self.expected.iter().map(String::as_str)).filter(|_| self.can_name(pattern)) {
            Some(name) => error.help(format!("did you mean `{name}`?")),
            None => error,
        }
    }
}
