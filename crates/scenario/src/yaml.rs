//! Writes YAML with every text quoted.

use serde_json::{Map, Value as Json};

/// Nested maps in block style, and a top-level list of maps with one to a line. Everything else is
/// written as JSON, which YAML also reads.
pub fn to_yaml(value: &Json) -> String {
    value.as_object().map(|map| block(map, 0)).unwrap_or_default()
}

fn block(map: &Map<String, Json>, indent: usize) -> String {
    // Only our own plain keys go unquoted.
    let is_plain = |key: &String| {
        key.starts_with(|c: char| c.is_ascii_lowercase())
            && key.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
    };
    let entry = |(key, value): (&String, &Json)| {
        let rest = match value {
            Json::Object(inner)
                if indent < 4
                    && key != "filter"
                    && !inner.is_empty()
                    && inner.keys().all(is_plain) =>
            {
                format!("\n{}", block(inner, indent + 2))
            }
            Json::Array(items) if indent == 0 && items.first().is_some_and(Json::is_object) => {
                items.iter().fold("\n".into(), |lines, item| format!("{lines}  - {}\n", flow(item)))
            }
            _ => format!(" {}\n", flow(value)),
        };
        format!("{:indent$}{key}:{rest}", "")
    };
    map.iter().map(entry).collect()
}

/// A value on one line. YAML forbids some characters that JSON leaves bare.
pub fn flow(value: &Json) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", c as u32)
        }
        c => c.into(),
    };
    value.to_string().chars().map(escape).collect()
}
