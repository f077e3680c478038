//! The workspace's source files, tests left out.

use std::fs;
use std::path::{Path, PathBuf};

pub struct SourceFile {
    /// From the workspace's root.
    pub path: String,
    /// Its module's path within the crate. Empty for `lib.rs`.
    pub module: Vec<String>,
    pub syntax: syn::File,
}

impl SourceFile {
    /// `path` is within a crate's `src`.
    pub fn new(path: &str, text: &str) -> Self {
        let within = path.rsplit("src/").next().unwrap().trim_end_matches(".rs");
        let names = within.split('/').filter(|name| !["lib", "mod"].contains(name));
        let mut syntax = syn::parse_file(text).unwrap();
        syntax.items.retain(|item| !matches!(item, syn::Item::Mod(it) if it.ident == "tests"));
        Self { path: path.into(), module: names.map(String::from).collect(), syntax }
    }
}

/// Each crate's files.
pub fn crates() -> Vec<Vec<SourceFile>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: PathBuf| {
        let relative = path.strip_prefix(root).unwrap().to_str().unwrap();
        SourceFile::new(relative, &fs::read_to_string(&path).unwrap())
    };
    let folders = entries(&root.join("crates")).into_iter().chain([root.into()]);
    folders.map(|folder| files(folder.join("src")).into_iter().map(read).collect()).collect()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        return entries(&path).into_iter().flat_map(files).collect();
    }
    let is_source = path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs");
    Vec::from_iter(is_source.then_some(path))
}
