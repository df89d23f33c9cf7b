//! `include`: other files' entries come first, and the including file's settings win.

use std::path::{Path, PathBuf};

use super::merge::{is_entry_list, merge, merge_expectations};
use crate::keys::{Entry, Node, Result, Source, Value, Vocabulary, read_file};
use crate::scenario::typed::SHAPE;

const MAX_FILE_MIB: u64 = 32;
const MAX_DEPTH: usize = 32;

struct Includes<'a> {
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
    vocabulary: &'a Vocabulary,
}

pub fn read_source(path: &Path) -> Result<Source> {
    Ok(Source::new(path.display().to_string(), &read_file(path, MAX_FILE_MIB)?))
}

pub fn with_includes(source: Source, path: &Path, vocabulary: &Vocabulary) -> Result<Node> {
    Includes { open: Vec::new(), done: Vec::new(), vocabulary }.expand(source, path)
}

fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Includes<'_> {
    fn expand(&mut self, source: Source, path: &Path) -> Result<Node> {
        let mut own = Node::parse(source)?;
        require_lists(&own, self.vocabulary)?;
        let Some(includes) = own.remove("include") else { return Ok(own) };
        self.open.push(identity(path));
        let mut root = Node::empty_table(&own.span);
        for include in includes.items() {
            if let Some(mut included) = self.read(include, path)? {
                included.remove("name");
                included.remove("description");
                overlay(&mut root, included, self.vocabulary);
            }
        }
        self.open.pop();
        overlay(&mut root, own, self.vocabulary);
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
        if self.open.len() >= MAX_DEPTH {
            return Err(include.error(format!("includes are nested deeper than the limit of {MAX_DEPTH}")));
        }
        if self.done.contains(&identity) {
            return Ok(None);
        }
        self.done.push(identity);
        // A pipe or a device could block for ever.
        if path.exists() && !path.is_file() {
            return Err(include.error(format!("{} is not a regular file", path.display())));
        }
        let source = read_source(&path).map_err(|error| include.error(error.message()))?;
        self.expand(source, &path).map(Some)
    }
}

/// Checked for each file, because merging would drop a table that should have been a list.
fn require_lists(root: &Node, vocabulary: &Vocabulary) -> Result<()> {
    let mut lists = root.entries()?.iter().filter(|entry| is_entry_list(&entry.key, vocabulary));
    match lists.find(|entry| !matches!(entry.node.value, Value::List(_))) {
        Some(Entry { key, node, .. }) => Err(node.expected("a list of entries").help(format!("write `[[{key}]]`"))),
        None => Ok(()),
    }
}

fn overlay(root: &mut Node, later: Node, vocabulary: &Vocabulary) {
    let Value::Table(entries) = later.value else { return };
    for mut entry in entries {
        let known = root.get_mut(&entry.key).filter(|_| is_entry_list(&entry.key, vocabulary));
        match (known.map(|known| &mut known.value), &mut entry.node.value) {
            (Some(Value::List(known)), Value::List(more)) => known.append(more),
            _ if entry.key == "expect" => merge_expectations(root, entry.node, vocabulary),
            _ => merge(root, SHAPE, entry, vocabulary),
        }
    }
}
