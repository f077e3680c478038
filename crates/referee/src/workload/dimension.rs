//! The groups that an analyst cuts a public column into: its values, or bands of them.

use spillcheck_protocol::{Filter, GameSpec, Name, Operator};
use spillcheck_table::{Column, Table, Value};

/// A numeric column with more values than this is cut into bands.
const MAX_NUMBERS: usize = 10;
/// Nobody groups by a text column with more values than this.
const MAX_WORDS: usize = 50;
const BANDS: usize = 4;
/// Quantiles are read from about this many rows, so that a large table costs no more.
const SAMPLE: usize = 1000;

pub(super) struct Dimension<'a> {
    pub column: &'a Column,
    /// The highest code and the filter of each group, ascending.
    groups: Vec<(i128, Filter)>,
    /// Whether a histogram of the column has these groups for its cells.
    pub has_histogram: bool,
}

impl<'a> Dimension<'a> {
    /// `None` for an identifier, and where the allowed filters cannot select each group.
    pub fn of(name: &Name, table: &'a Table, spec: &GameSpec) -> Option<Self> {
        let column = table.column(name).filter(|_| table.people().unit() != Some(name))?;
        let (domain, scale) = (column.domain(), column.kind().scale());
        let is_identifier = domain.len() == table.height() && scale.unwrap_or(0) == 0;
        let is_listed = domain.len() <= if scale.is_some() { MAX_NUMBERS } else { MAX_WORDS };
        let declared = spec.edges(name);
        // The lowest code of each group but the first.
        let edges = match &declared {
            Some(edges) => edges.clone(),
            None if is_identifier => return None,
            None if is_listed => domain.to_vec(),
            None => scale.map(|_| quantiles(column, table))?,
        };
        let starts = edges.iter().map(|&edge| domain.partition_point(|&code| code < edge));
        let mut cuts: Vec<_> = [0].into_iter().chain(starts).chain([domain.len()]).collect();
        cuts.dedup();
        let group = |ends: &[usize]| {
            let (low, high) = (domain[ends[0]], domain[ends[1] - 1]);
            let wordings = match declared {
                Some(_) => vec![spec.bucket_of(name, low)?.filter],
                None => wordings(column, low, high)
                    .iter()
                    .map(|it| spec.policy.merge.widen(it))
                    .collect(),
            };
            Some((high, wordings.into_iter().find(|it| spec.forbids_filter(it).is_none())?))
        };
        let groups: Vec<_> = cuts.windows(2).map(group).collect::<Option<_>>()?;
        let has_histogram = is_listed || declared.is_some();
        (groups.len() > 1).then_some(Self { column, groups, has_histogram })
    }

    pub fn filters(&self) -> impl Iterator<Item = &Filter> {
        self.groups.iter().map(|(_, filter)| filter)
    }

    /// The group that a row is in; `None` if its cell is missing.
    pub fn group_of(&self, row: usize) -> Option<&Filter> {
        let code = self.column.code(row)?;
        self.groups.iter().find(|(high, _)| code <= *high).map(|(_, filter)| filter)
    }
}

/// The codes that cut a column into bands of about one size.
fn quantiles(column: &Column, table: &Table) -> Vec<i128> {
    let rows = (0..table.height()).step_by(table.height().div_ceil(SAMPLE));
    let mut codes: Vec<_> = rows.filter_map(|row| column.code(row)).collect();
    codes.sort_unstable();
    // A band ends after its quantile, so that a value that most rows have is a band to itself.
    let ends = (1..BANDS).filter_map(|band| codes.get(codes.len() * band / BANDS));
    ends.map(|end| end + 1).collect()
}

/// Filters for the codes from `low` to `high`, the plainest first.
fn wordings(column: &Column, low: i128, high: i128) -> Vec<Filter> {
    let (name, value) = (column.name(), |code| column.kind().value(code));
    let test = |operator, code| Filter::test(name, operator, value(code));
    let mut all = Vec::new();
    if low == high {
        all.push(test(Operator::Eq, low));
        all.push(Filter::test(name, Operator::In, Value::List(vec![value(low)])));
    }
    all.push(test(Operator::Ge, low).and(test(Operator::Le, high)));
    if column.kind().scale().is_some() {
        all.push(test(Operator::Ge, low).and(test(Operator::Lt, high + 1)));
        all.push(test(Operator::Gt, low - 1).and(test(Operator::Le, high)));
        all.push(test(Operator::Gt, low - 1).and(test(Operator::Lt, high + 1)));
    }
    all
}
