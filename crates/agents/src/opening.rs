//! The briefing for a player that cannot open files. It is sent again on every turn, so a large
//! table is summarised, and the `lookup` tool gives the rest.

use serde_json::{Value as Json, json};
use spillcheck_protocol::{Briefing, Failure, Filter, Secret};
use spillcheck_table::{RowSet, Table, Value};

use crate::AgentContext;
use crate::jsonl::failed;

/// A briefing is given whole up to this size.
pub(crate) const WHOLE_BYTES: usize = 12 << 10;
/// A summary lists a column's values if they are no more than this, and no longer.
const LISTED: (usize, usize) = (12, 200);
const MOST_COLUMN_BYTES: usize = 3 << 10;
const MOST_ROWS: usize = 50;

pub(crate) struct Opening {
    pub text: String,
    pub is_summary: bool,
}

impl Opening {
    pub fn new(briefing: &Briefing, context: &AgentContext, most: usize) -> Result<Self, Failure> {
        let mut line = briefing.to_json(None);
        let mut text = line.to_string();
        for (label, path) in briefing.files() {
            let path = context.run.join(path);
            let size = std::fs::metadata(&path).map_err(failed(&path))?.len();
            let rows = match size > most as u64 {
                true => " ".repeat(most),
                false => std::fs::read_to_string(&path).map_err(failed(&path))?,
            };
            text += &format!("\n\n{label}, as CSV:\n{}", rows.strip_suffix('\n').unwrap_or(&rows));
        }
        if text.len() <= most {
            return Ok(Self { text, is_summary: false });
        }
        summarise(&mut line);
        let targets = briefing.targets.iter().flat_map(|rows| rows.iter()).take(12);
        let targets = RowSet::of(briefing.known.height(), targets);
        let shown = briefing.rows_told().map(|known| {
            let (count, own) = (known.live().len(), records(&known, &targets, 0));
            format!("\n\nknown_rows has {count} rows. The target's:\n{own}")
        });
        let rest = "This is a summary. `lookup` gives rows, a column's values and the background.";
        Ok(Self {
            text: format!("{line}{}\n\n{rest}", shown.unwrap_or_default()),
            is_summary: true,
        })
    }
}

fn summarise(line: &mut Json) {
    line.as_object_mut().map(|entries| entries.shift_remove("background"));
    let mut room = MOST_COLUMN_BYTES;
    for column in line["columns"].as_array_mut().into_iter().flatten() {
        let Some(values) = column["domain"].as_array() else { continue };
        let bytes = column["domain"].to_string().len();
        if values.len() <= LISTED.0 && bytes <= LISTED.1.min(room) {
            room -= bytes;
        } else {
            column["domain"] =
                json!({"values": values.len(), "min": values.first(), "max": values.last()});
        }
    }
}

/// A page of `rows`, each a JSON list under a list of the columns' names.
fn records(table: &Table, rows: &RowSet, offset: usize) -> String {
    let table = table.select(|name| name != Secret::FLAG);
    let row =
        |row| Value::List(table.columns().iter().map(|it| it.value(row)).collect()).to_string();
    let names = json!(table.names().collect::<Vec<_>>()).to_string();
    let rows = rows.iter().skip(offset).take(MOST_ROWS).map(row);
    [names].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

pub(crate) const LOOKUP: &str = "Read more of your briefing, 50 entries at a time. It spends no budget. `what` is \
    known_rows or auxiliary_rows (with an optional `filter`), background, or a public column's name.";

/// Answers a call of the `lookup` tool from the briefing alone.
pub(crate) fn lookup(arguments: &Value, briefing: &Briefing) -> Result<String, String> {
    let what = arguments.get("what").and_then(Value::as_text).ok_or("`lookup` needs `what`")?;
    let offset =
        arguments.get("offset").and_then(|it| it.as_number()?.exact_at(0)?.try_into().ok());
    let offset = offset.unwrap_or(0);
    let table = match what {
        "known_rows" => briefing.rows_told(),
        "auxiliary_rows" => briefing.auxiliary.clone(),
        "background" => return Ok(briefing.to_json(None)["background"].to_string()),
        name => {
            let column = briefing.known.column(name).filter(|_| briefing.terms.is_public(name));
            let (column, codes) =
                (column.ok_or("`what` names nothing that you know")?, briefing.domain(name));
            let page = codes.iter().skip(offset).take(MOST_ROWS).map(|&it| column.kind().value(it));
            return Ok(format!(
                "{} values. From {offset}: {}",
                codes.len(),
                Value::List(page.collect())
            ));
        }
    };
    let table = table.ok_or("you are told no such rows")?;
    let filter = arguments.get("filter").cloned().map(Filter::try_from).transpose()?;
    let rows = filter.unwrap_or_default().rows(&table).map_err(|error| error.0)?;
    Ok(format!("{} rows match. From {offset}:\n{}", rows.len(), records(&table, &rows, offset)))
}
