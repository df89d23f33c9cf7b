//! The source keeps to the layout that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use petgraph::graph::DiGraph;
use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};

/// What each module may use, from the table in the docs.
fn may_use() -> BTreeMap<String, BTreeSet<String>> {
    let docs = include_str!("../docs/architecture.md");
    let rows = docs
        .lines()
        .skip_while(|line| !line.starts_with("| Module |"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let modules = |cell: &str| -> BTreeSet<String> {
        cell.split('`').skip(1).step_by(2).map(|name| name.split([':', '/']).next().unwrap().to_owned()).collect()
    };
    rows.map(|row| row.split('|').collect::<Vec<_>>())
        .map(|cells| (modules(cells[1]).pop_first().unwrap(), modules(cells[3])))
        .collect()
}

/// From the crate's root, as in `["world", "hub", "Hub"]`.
type ItemPath = Vec<String>;

/// One file, without its unit tests.
#[derive(Default)]
struct Module {
    path: ItemPath,
    text: String,
    children: BTreeSet<String>,
    /// Its modules that only tests compile.
    tests: BTreeSet<String>,
    /// What each `use` makes a name stand for.
    imports: BTreeMap<String, ItemPath>,
    /// Every path in it, as it is written.
    mentions: Vec<ItemPath>,
    /// The types that it has an `impl` block for, other than of a trait.
    extends: Vec<String>,
    macros: BTreeSet<String>,
    /// The names of the methods that it calls.
    methods: BTreeSet<String>,
}

impl Module {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: ItemPath) {
        let (item, name) = match tree {
            syn::UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.add_use(&it.tree, path);
            }
            syn::UseTree::Group(it) => return it.items.iter().for_each(|tree| self.add_use(tree, path.clone())),
            syn::UseTree::Glob(_) => return self.mentions.push([path, vec!["*".into()]].concat()),
            syn::UseTree::Name(it) => (it.ident.to_string(), it.ident.to_string()),
            syn::UseTree::Rename(it) => (it.ident.to_string(), it.rename.to_string()),
        };
        path.extend((item != "self").then_some(item));
        self.imports.insert(if name == "self" { path.last().unwrap().clone() } else { name }, path.clone());
        self.mentions.push(path);
    }

    /// The arguments of a macro are not parsed, so their paths are found among the tokens.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Vec::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Ident(it) if colons == 2 => path.push(it.to_string()),
                TokenTree::Ident(it) => self.mentions.push(std::mem::replace(&mut path, vec![it.to_string()])),
                TokenTree::Punct(it) if it.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Group(it) => self.add_tokens(it.stream()),
                _ => {}
            }
            colons = 0;
        }
        self.mentions.push(path);
    }
}

fn is_test_only(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|it| it.path().is_ident("cfg") && it.parse_args::<syn::Ident>().is_ok_and(|it| it == "test"))
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if is_test_only(&item.attrs) {
            self.tests.insert(item.ident.to_string());
        } else if item.content.is_none() {
            self.children.insert(item.ident.to_string());
        } else {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new());
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        if let (None, syn::Type::Path(it)) = (&item.trait_, &*item.self_ty) {
            self.extends.push(it.path.segments[0].ident.to_string());
        }
        visit::visit_item_impl(self, item);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        self.methods.insert(call.method.to_string());
        visit::visit_expr_method_call(self, call);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, it: &syn::Macro) {
        self.visit_path(&it.path);
        self.macros.extend(it.path.segments.last().map(|it| it.ident.to_string()));
        self.add_tokens(it.tokens.clone());
    }
}

struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    /// Every module but the root, the program's `main` and files of unit tests.
    fn read() -> Self {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let files = walkdir::WalkDir::new(&src).into_iter().map(Result::unwrap);
        let files = files.filter(|it| it.path().extension().is_some_and(|extension| extension == "rs"));
        let modules = files.map(|file| {
            let stem = file.path().strip_prefix(&src).unwrap().with_extension("");
            let path: ItemPath = stem.iter().map(|it| it.to_str().unwrap().into()).filter(|it| it != "mod").collect();
            let mut module = Module { path, text: fs::read_to_string(file.path()).unwrap(), ..Module::default() };
            module.visit_file(&syn::parse_file(&module.text).unwrap());
            (module.path.clone(), module)
        });
        let mut modules: BTreeMap<ItemPath, Module> =
            modules.filter(|(path, _)| !["lib", "main"].contains(&&*path[0])).collect();
        let tests = modules
            .values()
            .flat_map(|it| it.tests.iter().map(|name| [&it.path[..], std::slice::from_ref(name)].concat()));
        tests.collect::<Vec<_>>().iter().for_each(|path| drop(modules.remove(path)));
        Self(modules)
    }

    fn under<'a>(&'a self, top: &'a str) -> impl Iterator<Item = &'a Module> {
        self.0.values().filter(move |module| module.path[0] == top)
    }

    /// What a path that is written in `from` means. Absent if it is local, or of another crate.
    fn absolute(from: &Module, path: &[String]) -> Option<ItemPath> {
        let (first, rest) = path.split_first()?;
        let supers = path.iter().take_while(|it| *it == "super").count();
        match &**first {
            "crate" => Some(rest.to_vec()),
            "super" => Some([&from.path[..from.path.len() - supers], &path[supers..]].concat()),
            "self" if !rest.is_empty() => Some([&from.path, rest].concat()),
            _ if from.children.contains(first) && !rest.is_empty() => Some([&from.path, path].concat()),
            _ => None,
        }
    }

    /// The module that defines the item, however it is re-exported.
    fn home(&self, item: &[String]) -> Option<&Module> {
        let module = (1..=item.len()).rev().find_map(|length| self.0.get(&item[..length]))?;
        match item.get(module.path.len()).and_then(|name| module.imports.get(name)) {
            Some(import) => self.home(&Self::absolute(module, import)?),
            None => Some(module),
        }
    }

    /// The items of this crate that a module names.
    fn uses(module: &Module) -> impl Iterator<Item = ItemPath> {
        module.mentions.iter().filter_map(|path| match path.first().and_then(|name| module.imports.get(name)) {
            Some(import) if path.len() > 1 && import[0] != path[0] => {
                Self::absolute(module, &[import, &path[1..]].concat())
            }
            _ => Self::absolute(module, path),
        })
    }

    /// The folders in `profiles`.
    fn profiles(&self) -> &BTreeSet<String> {
        &self.0[&["profiles".to_owned()][..]].children
    }
}

fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: BTreeSet<String> = faults.into_iter().collect();
    assert!(faults.is_empty(), "\n{}", Vec::from_iter(faults).join("\n"));
}

/// Each use by those modules that breaks the rule.
fn breaking<'a>(modules: impl Iterator<Item = &'a Module>, rule: impl Fn(&[String], &[String]) -> bool) -> Vec<String> {
    let uses = modules.flat_map(|module| Crate::uses(module).map(|item| (&module.path, item)));
    let broken = uses.filter(|(from, item)| !item.is_empty() && !rule(from, item));
    broken.map(|(from, item)| format!("{} uses {}", from.join("::"), item.join("::"))).collect()
}

#[test]
fn a_module_uses_only_what_the_table_allows() {
    let table = may_use();
    assert_none(breaking(Crate::read().0.values(), |from, item| {
        item[0] == from[0] || table[&from[0]].contains(&item[0])
    }));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let (source, mut graph) = (Crate::read(), DiGraph::<String, ()>::new());
    let nodes: BTreeMap<_, _> = source.0.keys().map(|path| (path, graph.add_node(path.join("::")))).collect();
    for module in source.0.values() {
        for home in Crate::uses(module).filter_map(|item| source.home(&item)) {
            graph.update_edge(nodes[&module.path], nodes[&home.path], ());
        }
    }
    let circles = petgraph::algo::tarjan_scc(&graph).into_iter().filter(|files| files.len() > 1);
    assert_none(circles.map(|files| files.iter().map(|file| &*graph[*file]).collect::<Vec<_>>().join(", ")));
}

/// Either would be a dependency that the test of circles cannot see.
#[test]
fn no_file_imports_with_a_glob_or_adds_methods_to_a_type_of_another() {
    let source = Crate::read();
    assert_none(breaking(source.0.values(), |_, item| item.last().unwrap() != "*"));
    assert_none(source.0.values().flat_map(|module| {
        let foreign = module
            .extends
            .iter()
            .filter(|name| module.imports.contains_key(*name) || ["crate", "super"].contains(&name.as_str()));
        foreign.map(|name| format!("{} has `impl {name}`", module.path.join("::")))
    }));
}

#[test]
fn a_profile_uses_no_other_but_default() {
    assert_none(breaking(Crate::read().under("profiles"), |from, item| {
        item[0] != "profiles" || from.len() == 1 || item[1] == from[1] || item[1] == "default"
    }));
}

#[test]
fn an_upstream_is_named_only_in_its_folder_and_in_two_lines_of_the_list() {
    let source = Crate::read();
    let upstreams = source.profiles().iter().filter(|name| *name != "default");
    assert_none(upstreams.flat_map(|name| {
        let outside = source.0.values().filter(move |module| module.path.get(1) != Some(name));
        outside.filter_map(move |module| {
            let has_word = |line: &&str| line.split(|c: char| !c.is_alphanumeric()).any(|word| word.starts_with(name));
            let lines = module.text.to_lowercase().lines().filter(has_word).count();
            let allowed = if module.path == ["profiles"] { 2 } else { 0 };
            (lines > allowed).then(|| format!("{} names {name}", module.path.join("::")))
        })
    }));
}

#[test]
fn detectors_see_nothing_of_the_world_but_the_truth() {
    assert_none(breaking(Crate::read().under("checks"), |_, item| {
        item[0] != "world" || ["Truth", "Deadlines", "MemberCopy"].contains(&&*item[1])
    }));
}

/// The schedulers' predicates are methods of `fleet`'s types, which the table of modules has to allow.
#[test]
fn detectors_call_no_predicate_of_a_scheduler() {
    let banned = "accepts admits applies_to counted_replicas exceeded filters_differently free goes_everywhere has_affinity has_free \
    has_untolerated_taint left matches max_assigned max_kept max_tenants mismatch of room selects serve \
    tolerates wanted";
    let source = Crate::read();
    for name in banned.split(' ') {
        let is_defined = |module: &Module| module.text.contains(&format!("pub fn {name}("));
        assert!(source.under("fleet").any(is_defined), "`fleet` no longer has `{name}`");
    }
    assert_none(source.under("checks").flat_map(|module| {
        let of_types = module.mentions.iter().filter(|path| path.len() > 1 && path[0].starts_with(char::is_uppercase));
        let called = module.methods.iter().chain(of_types.filter_map(|path| path.last()));
        let shared = called.filter(|name| banned.split(' ').any(|banned| banned == *name));
        shared.map(|name| format!("{} calls {name}", module.path.join("::")))
    }));
}

#[test]
fn what_runs_in_virtual_time_has_no_clock_and_does_no_io() {
    let pure = "random fleet engine trace scheduler runtime controllers profile profiles world checks";
    let banned = "std::time std::fs std::io std::env std::net std::process std::thread std::collections::HashMap \
    std::collections::HashSet rand::rng crate::keys::read_file";
    let source = Crate::read();
    // An importer reads the timestamps in a dump.
    let modules =
        pure.split(' ').flat_map(|top| source.under(top)).filter(|it| !it.path.iter().any(|part| part == "import"));
    assert_none(modules.flat_map(|module| {
        let paths = module.mentions.iter().map(|path| path.join("::"));
        let paths = paths.filter(|path| banned.split(' ').any(|banned| path.starts_with(banned)));
        let macros = module.macros.iter().filter(|name| name.contains("print") || *name == "dbg").cloned();
        paths.chain(macros).map(|used| format!("{} uses {used}", module.path.join("::")))
    }));
}
