//! The manual points only at things that exist.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { files(&path, ending) } else { vec![path] };
    paths.flat_map(within).filter(|path| path.extension().is_some_and(|it| it == ending)).collect()
}

fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    kept.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = files(&root().join("docs"), "md").into_iter().chain([root().join("README.md")]);
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for page in pages {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("docs/{name}")), "{name}");
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{name}: {link}");
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{name}: {link}");
        }
    }
}

#[test]
fn every_test_that_the_requirements_name_exists() {
    let sources = ["tests", "crates"].iter().flat_map(|folder| files(&root().join(folder), "rs"));
    let code: String = sources.map(|path| fs::read_to_string(path).unwrap()).collect();
    let page = fs::read_to_string(root().join("docs/contributing.md")).unwrap();
    let (_, page) = page.split_once("## Requirements").unwrap();
    let names: Vec<_> =
        page.lines().filter_map(|line| line.strip_suffix("` |")?.rsplit('`').next()).collect();
    assert!(names.len() > 40);
    for name in names {
        assert!(code.contains(&format!("#[test]\nfn {name}()")), "{name}");
    }
}
