//! Made-up tables.

mod column;

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_inference::Rng;
use spillcheck_protocol::{Name, unknown};
use spillcheck_table::{Column, ColumnBuilder, Kind, Table, Value};

use crate::secret::PriorFile;
use column::{ColumnFile, Source, between_quantiles};

pub(crate) use column::MAX_ROWS;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Generate {
    rows: usize,
    /// Make one table for all games, which is far quicker for a large one.
    #[serde(default)]
    pub once: bool,
    /// Evenly spaced quantiles of the number of rows that a person has. Default: one row each.
    rows_per_person: Option<Vec<u32>>,
    lookalikes: Option<Lookalikes>,
    columns: Vec<ColumnFile>,
}

/// Columns are drawn independently, which makes more people unique than in a real table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lookalikes {
    /// The share of people who take an earlier person's cells.
    share: f64,
    /// The columns in which they do.
    columns: Vec<Name>,
}

#[derive(Clone)]
pub(crate) struct Generator {
    rows: usize,
    rows_per_person: Option<Vec<i128>>,
    lookalikes: Option<Lookalikes>,
    columns: Vec<(ColumnFile, Kind, Source)>,
}

impl Generate {
    /// The prior that a column is drawn from, which is the default for a secret in it.
    pub fn prior(&self, name: &str) -> Option<PriorFile> {
        self.columns.iter().find(|column| &*column.name == name).map(ColumnFile::prior)
    }

    /// `planted` gives the values that a secret may add to a column.
    pub fn compile(&self, planted: impl Fn(&Name) -> Vec<Value>) -> Result<Generator, String> {
        if !(1..=MAX_ROWS).contains(&self.rows) || self.columns.is_empty() {
            return Err(format!("`generate` needs a column, and from 1 to {MAX_ROWS} rows"));
        }
        let counts = self.rows_per_person.as_deref();
        if counts.is_some_and(|counts| counts.len() < 2 || counts[0] == 0 || !counts.is_sorted()) {
            return Err("`rows_per_person` needs two or more rising numbers above 0".into());
        }
        if let Some(Lookalikes { share, columns }) = &self.lookalikes {
            let names = || self.columns.iter().map(|column| &*column.name);
            if let Some(stray) = columns.iter().find(|name| !names().any(|own| own == &***name)) {
                return Err(unknown("column", stray, names()));
            }
            if !(0.0..1.0).contains(share) {
                return Err("`lookalikes` needs a `share` from 0 to below 1".into());
            }
        }
        let compile = |(at, column): (usize, &ColumnFile)| {
            let repeated = self.columns[..at].iter().any(|earlier| earlier.name == column.name);
            let made = if repeated {
                Err("is listed twice")
            } else {
                column.compile(self.rows, &planted(&column.name))
            };
            let (kind, source) =
                made.map_err(|cause| format!("generated column `{}` {cause}", column.name))?;
            Ok((column.clone(), kind, source))
        };
        Ok(Generator {
            rows: self.rows,
            rows_per_person: counts.map(|counts| counts.iter().map(|&n| n.into()).collect()),
            lookalikes: self.lookalikes.clone(),
            columns: self.columns.iter().enumerate().map(compile).collect::<Result<_, String>>()?,
        })
    }
}

impl Generator {
    pub fn table(&self, rng: &mut Rng) -> Option<Table> {
        self.table_of(self.rows, rng)
    }

    /// A table of the same kind with another number of rows.
    pub fn table_of(&self, rows: usize, rng: &mut Rng) -> Option<Table> {
        let people = self.people(rows, rng);
        let copies =
            self.lookalikes.as_ref().map(|like| (like, source_rows(&people, like.share, rng)));
        let column = |(spec, kind, source): &(ColumnFile, Kind, Source)| {
            let mut cells = ColumnBuilder::default();
            for (person, rows) in people.iter().enumerate() {
                let mut cell = None;
                for row in rows.clone() {
                    if row == rows.start || !spec.per_person {
                        cell = spec.draw(source, if spec.per_person { person } else { row }, rng);
                    }
                    cells.push(cell);
                }
            }
            let drawn = cells.finish(&spec.name, kind.clone());
            match copies.as_ref().filter(|(like, _)| like.columns.contains(&spec.name)) {
                Some((_, source_rows)) => Column::new(
                    &spec.name,
                    kind.clone(),
                    source_rows.iter().map(|&row| drawn.code(row)),
                ),
                None => drawn,
            }
        };
        Table::new(self.columns.iter().map(column).collect())
    }

    /// Each person's rows.
    fn people(&self, rows: usize, rng: &mut Rng) -> Vec<Range<usize>> {
        let (mut people, mut start) = (Vec::new(), 0);
        while start < rows {
            let count = self.rows_per_person.as_ref().map_or(1, |n| between_quantiles(n, rng));
            people.push(start..rows.min(start + count as usize));
            start += count as usize;
        }
        people
    }
}

/// For each row, the row whose cells it takes: itself, or one of an earlier person's.
fn source_rows(people: &[Range<usize>], share: f64, rng: &mut Rng) -> Vec<usize> {
    let mut source_rows = Vec::new();
    for (person, rows) in people.iter().enumerate() {
        if person > 0 && rng.unit() < share {
            for row in people[rng.index(person)].clone().cycle().take(rows.len()) {
                source_rows.push(source_rows[row]);
            }
        } else {
            source_rows.extend(rows.clone());
        }
    }
    source_rows
}
