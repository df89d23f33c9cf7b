//! `include`: other files' entries come first, and the including file's settings win.

use std::path::{Path, PathBuf};

use super::{ENTRY_LISTS, Entry, Node, Source, Value};
use crate::scenario::Result;

const DEEPEST_INCLUDE: usize = 32;

#[derive(Default)]
struct Includes {
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
}

pub fn with_includes(source: Source, path: &Path) -> Result<Node> {
    Includes::default().expand(source, path)
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Includes {
    fn expand(&mut self, source: Source, path: &Path) -> Result<Node> {
        let mut own = Node::parse(source)?;
        require_lists(&own)?;
        let Some(includes) = own.remove("include") else { return Ok(own) };
        self.open.push(identity(path));
        let mut root = Node { value: Value::Table(Vec::new()), span: own.span.clone() };
        for include in includes.items() {
            if let Some(mut included) = self.read(include, path)? {
                included.remove("name");
                included.remove("description");
                overlay(&mut root, included);
            }
        }
        self.open.pop();
        overlay(&mut root, own);
        Ok(root)
    }

    /// A file that is reached twice counts once.
    fn read(&mut self, include: &Node, from: &Path) -> Result<Option<Node>> {
        let Value::Text(name) = &include.value else { return Err(include.expected("a file's name")) };
        let path = from.parent().unwrap_or(Path::new("")).join(name);
        let identity = identity(&path);
        if self.open.contains(&identity) {
            return Err(include
                .error(format!("include cycle: `{name}` leads back to this file"))
                .help("remove one link"));
        }
        if self.open.len() >= DEEPEST_INCLUDE {
            return Err(include.error(format!("includes are nested deeper than the limit of {DEEPEST_INCLUDE}")));
        }
        if self.done.contains(&identity) {
            return Ok(None);
        }
        self.done.push(identity);
        // A pipe or a device could block for ever.
        if path.exists() && !path.is_file() {
            return Err(include.error(format!("{} is not a regular file", path.display())));
        }
        let source = Source::read(&path).map_err(|error| include.error(error.message()))?;
        self.expand(source, &path).map(Some)
    }
}

/// Checked for each file, because merging would drop a table that should have been a list.
fn require_lists(root: &Node) -> Result<()> {
    let mut lists = root.entries()?.iter().filter(|entry| ENTRY_LISTS.contains(&&*entry.key));
    match lists.find(|entry| !matches!(entry.node.value, Value::List(_))) {
        Some(Entry { key, node, .. }) => Err(node.expected("a list of entries").help(format!("write `[[{key}]]`"))),
        None => Ok(()),
    }
}

fn overlay(root: &mut Node, later: Node) {
    let Value::Table(entries) = later.value else { return };
    for mut entry in entries {
        let known = root.get_mut(&entry.key).filter(|_| ENTRY_LISTS.contains(&&*entry.key));
        match (known.map(|known| &mut known.value), &mut entry.node.value) {
            (Some(Value::List(known)), Value::List(more)) => known.append(more),
            _ if entry.key == "expect" => root.merge_expectations(entry),
            _ => root.merge(entry, usize::MAX),
        }
    }
}

impl Node {
    /// Overrides `expect` key by key. Under `running` and its like, each name is a key.
    pub fn merge_expectations(&mut self, expect: Entry) {
        let (Some(known), Value::Table(entries)) =
            (self.get_mut("expect").filter(|it| it.is_table()), &expect.node.value)
        else {
            return self.put(expect);
        };
        for entry in entries {
            let by_name = ["running", "min_running", "metrics", "stats"].contains(&&*entry.key);
            known.merge(entry.clone(), usize::from(by_name));
        }
    }
}
