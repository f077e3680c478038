//! Column names: making them distinct, finding one as it was typed, and listing them.

use std::collections::{HashMap, HashSet};

use crate::options::flag;

/// The one of `names` that `given` means: itself, or else the only one that differs from it in
/// nothing but case, padding, and spaces for `_` or `-`.
pub fn find_column<'a>(
    given: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Option<&'a str> {
    let folded = |name: &str| {
        let words = name.split(|c: char| c.is_whitespace() || c == '_' || c == '-');
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
    };
    names.clone().find(|name| *name == given).or_else(|| {
        let given = folded(given);
        let mut alike = names.filter(|name| folded(name) == given);
        alike.next().filter(|_| alike.next().is_none())
    })
}

/// Names the unnamed columns, and refuses or numbers the repeated ones.
pub(crate) fn make_distinct(
    names: &mut [String],
    rename: bool,
    notes: &mut Vec<String>,
) -> Result<(), String> {
    let mut taken: HashSet<_> = names.iter().cloned().collect();
    let (mut seen, mut renamed) = (HashMap::new(), Vec::new());
    for (name, position) in names.iter_mut().zip(1usize..) {
        let (first, count) = seen.entry(name.clone()).or_insert((position, 0usize));
        *count += 1;
        let (stem, mut number) = match *count {
            _ if name.is_empty() => ("column".into(), position),
            1 => continue,
            count if rename => (name.clone(), count),
            // The name is not shown, because a table with no header would have a cell there.
            _ => {
                return Err(format!(
                    "columns {first} and {position} have the same name. Rename one, or number \
                     them with {}",
                    flag("rename_duplicates")
                ));
            }
        };
        while !taken.insert(format!("{stem}_{number}")) {
            number += 1;
        }
        if !std::mem::replace(name, format!("{stem}_{number}")).is_empty() {
            renamed.push(name.clone());
        }
    }
    if !renamed.is_empty() {
        notes.push(format!("numbered the columns whose name repeats: {}", listed(&renamed)));
    }
    Ok(())
}

/// The first few names, for a message.
pub(crate) fn listed(names: &[impl AsRef<str>]) -> String {
    let shown: Vec<_> = names.iter().take(8).map(|name| format!("`{}`", name.as_ref())).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
