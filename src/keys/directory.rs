//! From the names, groups and globs that users write to ids.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::diagnostic::{Diagnostic, Result};
use super::span::Span;
use super::written::Written;
use crate::fleet::Name;

/// A declared entry, and the names that it stands for.
pub struct Group<K> {
    pub kind: K,
    pub name: Written<Name>,
    /// Whether it has a `count`, and so a name that stands for all its members.
    is_counted: bool,
    pub members: Vec<Name>,
}

impl<K> Group<K> {
    pub fn new(kind: K, name: &Written<Name>, count: Option<i64>) -> Self {
        let members = match count {
            Some(count) => (1..=count).map(|number| format!("{}-{number}", **name).into()).collect(),
            None => vec![Name::clone(name)],
        };
        Self { kind, name: name.clone(), is_counted: count.is_some(), members }
    }
}

/// One namespace. Ids are given out in name order.
pub struct Directory<K, I> {
    members: Vec<(Name, K)>,
    /// Members' and groups' names.
    by_name: FxHashMap<Name, (K, Vec<I>)>,
    groups: Vec<(Name, K)>,
}

impl<K: Copy + PartialEq + std::fmt::Display, I: Copy + Ord + From<usize>> Directory<K, I> {
    pub fn new(groups: &[Group<K>]) -> Result<Self> {
        let mut members: Vec<(Name, K)> =
            groups.iter().flat_map(|group| group.members.iter().map(|name| (name.clone(), group.kind))).collect();
        members.sort_by(|one, other| one.0.cmp(&other.0));
        let mut directory = Self { members, by_name: FxHashMap::default(), groups: Vec::new() };
        for group in groups {
            let ids: Vec<I> = group.members.iter().map(|name| directory.id(name)).collect();
            for (name, id) in group.members.iter().zip(&ids) {
                directory.define(name, group, vec![*id])?;
            }
            if group.is_counted {
                directory.define(&group.name, group, ids)?;
                directory.groups.push((Name::clone(&group.name), group.kind));
            }
        }
        Ok(directory)
    }

    fn define(&mut self, name: &Name, group: &Group<K>, ids: Vec<I>) -> Result<()> {
        match self.by_name.entry(name.clone()) {
            Entry::Vacant(slot) => {
                slot.insert((group.kind, ids));
                Ok(())
            }
            Entry::Occupied(taken) => Err(group
                .name
                .error(format!("a {} is already named `{name}`", taken.get().0))
                .help("rename one of the two")),
        }
    }

    /// The id of a member that is known to exist.
    pub fn id(&self, member: &str) -> I {
        I::from(self.members.partition_point(|(name, _)| **name < *member))
    }

    pub fn is_member(&self, name: &str) -> bool {
        self.members.binary_search_by(|(member, _)| (**member).cmp(name)).is_ok()
    }

    /// The members that a name, a group's name or a glob stands for. Without a `kind`, of any kind.
    pub fn matching(&self, pattern: &str, kind: Option<K>) -> Vec<I> {
        let fits = |found: K| kind.is_none_or(|kind| kind == found);
        if !pattern.contains(['*', '?']) {
            return self
                .by_name
                .get(pattern)
                .filter(|(kind, _)| fits(*kind))
                .map_or(Vec::new(), |(_, ids)| ids.clone());
        }
        let glob = WildMatch::new(pattern);
        let matches = self.members.iter().enumerate().filter(|(_, (name, kind))| fits(*kind) && glob.matches(name));
        matches.map(|(index, _)| I::from(index)).collect()
    }

    pub fn require(&self, pattern: &str, span: &Span, kind: Option<K>) -> Result<Vec<I>> {
        Some(self.matching(pattern, kind))
            .filter(|ids| !ids.is_empty())
            .ok_or_else(|| self.unknown(pattern, span, kind))
    }

    /// Everything that a pattern or a list of patterns names, in name order.
    pub fn resolve(&self, patterns: &[Written<Name>], kind: K) -> Result<Vec<I>> {
        let lists: Vec<Vec<I>> =
            patterns.iter().map(|it| self.require(it, it.span(), Some(kind))).collect::<Result<_>>()?;
        let mut ids = lists.concat();
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    pub fn unknown(&self, pattern: &str, span: &Span, kind: Option<K>) -> Diagnostic {
        let what = kind.map_or("such name".to_owned(), |kind| kind.to_string());
        let error = Diagnostic::at(span, format!("no {what} matches `{pattern}`"));
        match self.by_name.get(pattern) {
            Some((_, ids)) if ids.is_empty() => error.help("that group has `count = 0`"),
            Some((other, _)) => error.help(format!("that is a {other}")),
            None => {
                let all = self.groups.iter().chain(&self.members);
                error.suggest(
                    pattern,
                    all.filter(|(_, of)| kind.is_none_or(|kind| kind == *of)).map(|(name, _)| &**name),
                )
            }
        }
    }
}
