//! No files of a crate import each other in a cycle. A re-export is followed to the file that
//! defines the name, and is not itself an import.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;

use crate::source::{SourceFile, crates};

type ItemPath = Vec<String>;

/// Every path such as `a::b`, with each of a `use`'s braces multiplied out.
fn paths(tokens: TokenStream, prefix: &[String], found: &mut Vec<ItemPath>) {
    let (mut path, mut continues) = (prefix.to_vec(), true);
    let finish = |path: &mut ItemPath, found: &mut Vec<ItemPath>| {
        let whole = std::mem::replace(path, prefix.to_vec());
        found.extend((whole.len() > prefix.len().max(1)).then_some(whole));
    };
    let mut is_joined = false;
    for token in tokens {
        match token {
            TokenTree::Ident(name) => {
                if !continues {
                    finish(&mut path, found);
                }
                path.push(name.to_string());
                continues = false;
            }
            TokenTree::Punct(sign) if sign.as_char() == ':' => {
                continues = is_joined;
                is_joined = sign.spacing() == proc_macro2::Spacing::Joint;
            }
            TokenTree::Group(group) if continues && path.len() > prefix.len() => {
                paths(group.stream(), &std::mem::replace(&mut path, prefix.to_vec()), found);
            }
            other => {
                finish(&mut path, found);
                if let TokenTree::Group(group) = other {
                    paths(group.stream(), &[], found);
                }
            }
        }
    }
    finish(&mut path, found);
}

#[derive(Default)]
struct Module<'a> {
    path: &'a str,
    /// All that its `use` items name.
    aliases: Vec<ItemPath>,
    imports: Vec<ItemPath>,
}

impl<'a> Module<'a> {
    fn of(file: &'a SourceFile) -> Self {
        let mut module = Self { path: &file.path, ..Self::default() };
        for item in &file.syntax.items {
            if let syn::Item::Use(item) = item {
                paths(item.tree.to_token_stream(), &[], &mut module.aliases);
                if !matches!(item.vis, syn::Visibility::Inherited) {
                    continue;
                }
            }
            paths(item.to_token_stream(), &[], &mut module.imports);
        }
        module
    }
}

/// The module that defines what `path` names in the module `from`; for another crate's, `from` itself.
fn home(
    modules: &BTreeMap<ItemPath, Module>,
    from: &[String],
    path: &[String],
) -> Option<ItemPath> {
    let (name, rest) = path.split_first()?;
    let child = [from, std::slice::from_ref(name)].concat();
    let next = match name.as_str() {
        "crate" => Vec::new(),
        "super" => from.split_last()?.1.to_vec(),
        "self" => from.to_vec(),
        _ if modules.contains_key(&child) && !rest.is_empty() => child,
        _ => {
            let aliases = &modules.get(from)?.aliases;
            return match aliases.iter().find(|alias| alias.last() == Some(name)) {
                Some(alias) if alias[0] != *name || modules.contains_key(&child) => {
                    home(modules, from, &[alias.as_slice(), rest].concat())
                }
                _ if modules.contains_key(&child) => Some(child),
                _ => Some(from.to_vec()),
            };
        }
    };
    home(modules, &next, rest)
}

/// The imports, as `a.rs -> b.rs`, that lie on a cycle.
fn cyclic_imports(files: &[SourceFile]) -> Vec<String> {
    let modules: BTreeMap<_, _> =
        files.iter().map(|file| (file.module.clone(), Module::of(file))).collect();
    let mut edges = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, module) in &modules {
        let homes = module.imports.iter().filter_map(|path| home(&modules, name, path));
        let others = homes.filter(|home| home != name).map(|home| modules[&home].path);
        edges.entry(module.path).or_default().extend(others);
    }
    let reaches = |from: &str, goal: &str| {
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![from]);
        while let Some(next) = waiting.pop() {
            waiting.extend(edges[next].iter().filter(|to| seen.insert(**to)));
        }
        seen.contains(goal)
    };
    let all = edges.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    all.filter(|(from, to)| reaches(to, from)).map(|(from, to)| format!("{from} -> {to}")).collect()
}

#[test]
fn no_files_import_each_other_in_a_cycle() {
    let found: Vec<_> = crates().iter().flat_map(|files| cyclic_imports(files)).collect();
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_seen_through_re_exports_macros_and_parents() {
    let cycles = |low: &str| {
        cyclic_imports(&[
            SourceFile::new(
                "src/lib.rs",
                "mod high; mod low; pub use high::{A, B}; pub use low::C;",
            ),
            SourceFile::new("src/high/mod.rs", "mod b; pub use b::B; pub struct A(crate::C);"),
            SourceFile::new("src/high/b.rs", "use super::A; pub struct B(A);"),
            SourceFile::new("src/low.rs", low),
        ])
    };
    assert_eq!(cycles("use std::fmt::{self, Write}; pub struct C;").len(), 0);
    assert_eq!(cycles("use crate::{Version, A}; pub struct C;").len(), 2);
    assert_eq!(cycles("fn f() { vec![crate::B::new()]; }").len(), 3);
    assert_eq!(cycles("use crate::high; fn f(_: high::B) {}").len(), 4);
}
