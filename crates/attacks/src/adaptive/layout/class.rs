use spillcheck_protocol::Filter;
use spillcheck_table::{RowSet, Table};

use crate::adaptive::model::Population;

/// A larger class is described from this many of its rows.
const SAMPLE: usize = 64;

/// Rows that one filter matches.
#[derive(Clone)]
pub(crate) struct Class {
    pub filter: Filter,
    /// Expected, where the rows are not known.
    pub rows: usize,
    pub people: usize,
    /// All its rows if they are few, and otherwise some. None where the rows are not known.
    pub sample: Vec<usize>,
    /// For each prior, the stratum of each sampled row, or of the whole class.
    pub strata: Vec<Vec<usize>>,
}

impl Class {
    pub fn of(filter: Filter, rows: &RowSet, table: &Table, populations: &[Population]) -> Self {
        let size = rows.len();
        let sample: Vec<_> = rows.iter().step_by(size.div_ceil(SAMPLE).max(1)).collect();
        let strata =
            |it: &Population| sample.iter().map(|&row| it.model.stratum_of(table, row)).collect();
        let (people, strata) =
            (table.people().count(rows, 16 * SAMPLE), populations.iter().map(strata).collect());
        Self {
            filter,
            rows: size,
            people: if people == 16 * SAMPLE { size } else { people },
            sample,
            strata,
        }
    }

    /// About `rows` people who are not listed. `stratum` is theirs under the prior at that position.
    pub fn estimated(
        filter: Filter,
        rows: usize,
        stratum: Option<(usize, usize)>,
        populations: &[Population],
    ) -> Self {
        let own = |(at, it): (usize, &Population)| {
            vec![
                stratum
                    .filter(|(prior, _)| *prior == at)
                    .map_or(it.anyone(), |(_, stratum)| stratum),
            ]
        };
        let strata = populations.iter().enumerate().map(own).collect();
        Self { filter, rows, people: rows, sample: Vec::new(), strata }
    }

    /// Whether `sample` is all of it.
    pub fn is_listed(&self) -> bool {
        self.sample.len() == self.rows
    }
}
