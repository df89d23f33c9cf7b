//! Paths such as `workload.web.replicas`, which name a value for `set` and `--set`.

use std::ops::Range;
use std::sync::Arc;

use toml::de::DeValue;
use wildmatch::WildMatch;

use super::merge::{is_entry_list, merge};
use crate::keys::{Diagnostic, Entry, Node, Result, Source, Span, Value, Vocabulary};
use crate::scenario::typed::SHAPE;

const MAX_PATH_PARTS: usize = 32;

/// A path with its new value, held as the nested tables that the path spells out.
#[derive(Clone, Debug)]
pub struct Setting(Entry);

impl Setting {
    /// Reads `PATH=VALUE`. A value that is not TOML is taken as text, so that `timing.watch=5s` needs no quotes.
    pub fn parse(flag: &str, text: &str) -> Result<Self> {
        let (source, equals) = assignment(flag, text)?;
        let text = source.text();
        Self::new(&text[..equals], &Span::new(&source, 0..equals), value(&source, equals + 1..text.len())?)
    }

    /// As [`Self::parse`], for a TOML array or values with commas between them.
    pub(in crate::scenario) fn parse_list(flag: &str, text: &str) -> Result<(String, Span, Vec<Node>)> {
        let (source, equals) = assignment(flag, text)?;
        let (text, first) = (source.text(), equals + 1);
        let values = match value(&source, first..text.len())? {
            Node { value: Value::List(items), .. } => items,
            table if table.is_table() => vec![table],
            _ => {
                let ends = unquoted(&text[first..], ',').map(|at| first + at).chain([text.len()]);
                let parts = ends.scan(first, |start, end| Some(std::mem::replace(start, end + 1)..end));
                parts
                    .filter(|part| !text[part.clone()].trim().is_empty())
                    .map(|part| value(&source, part))
                    .collect::<Result<_>>()?
            }
        };
        Ok((text[..equals].to_owned(), Span::new(&source, 0..equals), values))
    }

    pub(in crate::scenario) fn new(path: &str, span: &Span, node: Node) -> Result<Self> {
        let malformed = || {
            Diagnostic::at(span, format!("`{path}` is not a path"))
                .help(r#"join keys with dots and quote those that contain one, like `workload."web.v2".replicas`"#)
        };
        let mut keys = split(path).ok_or_else(malformed)?;
        if keys.len() > MAX_PATH_PARTS {
            return Err(Diagnostic::at(span, format!("this path is above the limit of {MAX_PATH_PARTS} parts")));
        }
        let innermost = Entry { key: keys.pop().ok_or_else(malformed)?, key_span: span.clone(), node };
        Ok(Self(keys.into_iter().rfold(innermost, |inner, key| Entry {
            key,
            key_span: span.clone(),
            node: Node { value: Value::Table(vec![inner]), span: span.clone() },
        })))
    }

    pub(in crate::scenario) fn apply(&self, root: &mut Node, vocabulary: &Vocabulary) -> Result<()> {
        let Entry { key, key_span, node } = &self.0;
        if ["include", "variant"].contains(&&**key) {
            return Err(Diagnostic::at(key_span, format!("a path cannot change `{key}`")));
        }
        match &node.value {
            Value::Table(by_name) if is_entry_list(key, vocabulary) => {
                let declared = match root.get_mut(key).map(|list| &mut list.value) {
                    Some(Value::List(declared)) => &mut declared[..],
                    _ => &mut [],
                };
                by_name.iter().try_for_each(|changes| change_entries(key, declared, changes, vocabulary))
            }
            _ => {
                merge(root, SHAPE, self.0.clone(), vocabulary);
                Ok(())
            }
        }
    }
}

/// The flag's text, and where its `=` is.
fn assignment(flag: &str, text: &str) -> Result<(Arc<Source>, usize)> {
    let source = Arc::new(Source::new(flag.to_owned(), text));
    let equals = unquoted(source.text(), '=').next().ok_or_else(|| {
        Diagnostic::at(&Span::new(&source, 0..text.len()), "expected PATH=VALUE").help("for example, `timing.watch=5s`")
    })?;
    Ok((source, equals))
}

fn value(source: &Arc<Source>, range: Range<usize>) -> Result<Node> {
    let written = source.text()[range.clone()].trim_start();
    let offset = range.end - written.len();
    match DeValue::parse(written.trim_end()) {
        Ok(value) => Node::convert(value, source, offset),
        Err(_) => {
            Ok(Node { value: Value::Text(written.trim_end().to_owned()), span: Span::new(source, offset..range.end) })
        }
    }
}

fn name_of(entry: &Node) -> Option<String> {
    entry.text_of("name")
}

fn change_entries(list: &str, declared: &mut [Node], changes: &Entry, vocabulary: &Vocabulary) -> Result<()> {
    let pattern = WildMatch::new(&changes.key);
    let is_named = |entry: &Node| name_of(entry).is_some_and(|name| name == changes.key || pattern.matches(&name));
    if !declared.iter().any(is_named) {
        return Err(unknown_entry(list, declared, changes));
    }
    let Value::Table(keys) = &changes.node.value else {
        let message = format!("this path names a whole {list}");
        return Err(Diagnostic::at(&changes.key_span, message).help(format!("add a key: `{list}.{}.KEY`", changes.key)));
    };
    for entry in declared.iter_mut().filter(|entry| is_named(entry)) {
        keys.iter().for_each(|key| merge(entry, SHAPE.of_key(list, vocabulary), key.clone(), vocabulary));
    }
    Ok(())
}

fn unknown_entry(list: &str, declared: &[Node], changes: &Entry) -> Diagnostic {
    let error = Diagnostic::at(&changes.key_span, format!("no [[{list}]] is named `{}`", changes.key));
    let group =
        changes.key.rsplit_once('-').filter(|(_, number)| number.parse::<u32>().is_ok()).map(|(group, _)| group);
    if let Some(group) = group
        && declared.iter().any(|entry| entry.get("count").is_some() && name_of(entry).as_deref() == Some(group))
    {
        return error.help(format!("a path names a whole group, `{group}`, and not one of its members"));
    }
    let names: Vec<String> = declared.iter().filter_map(name_of).collect();
    error.suggest(&changes.key, names.iter().map(String::as_str))
}

/// Where `wanted` stands outside quotes.
fn unquoted(text: &str, wanted: char) -> impl Iterator<Item = usize> {
    let (mut quote, mut escaped): (Option<char>, bool) = (None, false);
    text.char_indices().filter_map(move |(at, c)| {
        match quote {
            Some(_) if escaped => escaped = false,
            Some('"') if c == '\\' => escaped = true,
            Some(open) if c == open => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            None if c == wanted => return Some(at),
            _ => {}
        }
        None
    })
}

/// As a TOML dotted key, except that globs, slashes and non-ASCII names need no quotes.
fn split(path: &str) -> Option<Vec<String>> {
    let mut keys: Vec<String> = Vec::new();
    let mut start = 0;
    for end in unquoted(path, '.').chain([path.len()]) {
        let key = path[start..end].trim();
        keys.push(if key.contains(['"', '\'']) {
            DeValue::parse(key).ok()?.get_ref().as_str()?.to_owned()
        } else {
            Some(key.to_owned()).filter(|key| !key.is_empty())?
        });
        start = end + 1;
    }
    Some(keys)
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_path_splits_at_dots_outside_quotes() {
        assert_eq!(split(r#"workload."web.v2".replicas"#).unwrap(), ["workload", "web.v2", "replicas"]);
        assert_eq!(split("request.team/a*.'a\\'").unwrap(), ["request", "team/a*", "a\\"]);
        assert_eq!(split(r#""a\".b".c"#).unwrap(), ["a\".b", "c"]);
    }

    #[test]
    fn empty_keys_and_open_quotes_are_refused() {
        for path in ["", "a..b", "a.", ".a", "a.\"b", "a.b\"c\""] {
            assert_eq!(split(path), None, "{path}");
        }
    }
}
