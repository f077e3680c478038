//! The file that holds the SQL of an owner's guard.

use std::path::Path;

/// The line that ends the set-up and starts the query.
const MARK: &str = "-- query";
const PLAIN: &str = "SELECT {aggregate} FROM data WHERE {filter}";

pub(super) struct Guard {
    /// Runs once the table is loaded: views, functions, roles.
    pub setup: String,
    /// The SQL for an analyst's query, with `{aggregate}`, `{column}` and `{filter}` to fill.
    pub template: String,
}

impl Guard {
    pub fn read(path: Option<&Path>) -> Result<Self, String> {
        let path =
            path.ok_or("--system postgres://... needs --guard FILE, the SQL of your guard")?;
        let flawed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let text = std::fs::read_to_string(path).map_err(|error| flawed(&error))?;
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
        let (setup, template) = match lines.iter().position(|line| line.trim() == MARK) {
            Some(mark) => (lines[..mark].join("\n"), lines[mark + 1..].join("\n")),
            None => (lines.join("\n"), PLAIN.into()),
        };
        // It becomes a subquery, which takes no closing semicolon.
        let is_comment = |line: &str| line.trim().is_empty() || line.trim().starts_with("--");
        let end =
            template.match_indices(';').find(|(at, _)| template[at + 1..].lines().all(is_comment));
        let template = template[..end.map_or(template.len(), |(at, _)| at)].to_string();
        match ["{aggregate}", "{filter}"].into_iter().find(|place| !template.contains(place)) {
            Some(place) => Err(flawed(&format!("the statement after `{MARK}` has no {place}"))),
            None => Ok(Self { setup, template }),
        }
    }

    /// Fills the template in one pass, so that a column named like a placeholder stays a name.
    pub fn fill(&self, places: &[(&str, String)]) -> String {
        let (mut filled, mut rest) = (String::new(), self.template.as_str());
        loop {
            let found =
                places.iter().filter_map(|(place, text)| Some((rest.find(place)?, place, text)));
            let Some((at, place, text)) = found.min() else { return filled + rest };
            filled = filled + &rest[..at] + text;
            rest = &rest[at + place.len()..];
        }
    }
}
