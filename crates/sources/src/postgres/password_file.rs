//! The password file, `.pgpass`: lines of `host:port:database:user:password`, with `*` for any.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The password on the first line that fits. A file that others can read is refused.
pub(super) fn look_up(path: &Path, wanted: [&str; 4]) -> Result<Option<String>, String> {
    let Ok(metadata) = path.metadata() else { return Ok(None) };
    let name = path.display();
    if metadata.permissions().mode() & 0o077 != 0 {
        return Err(format!("{name} was not used, since others can read it; run chmod 600 on it"));
    }
    let text = std::fs::read_to_string(path).map_err(|error| format!("{name}: {error}"))?;
    let fits = |fields: &Vec<String>| {
        fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted)
    };
    let lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    Ok(lines.filter(fits).find_map(|fields| fields.into_iter().nth(wanted.len())))
}

/// A backslash escapes a colon or itself.
fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut characters) = (Vec::new(), String::new(), line.chars());
    while let Some(character) = characters.next() {
        match character {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(characters.next().unwrap_or('\\')),
            other => field.push(other),
        }
    }
    fields.push(field);
    fields
}
