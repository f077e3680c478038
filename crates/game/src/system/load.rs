//! Whether a system answers from the table that it was told to load. One that does not would hold
//! every planted secret, and its errors would pass for noise.

use spillcheck_protocol::{Failure, Filter, Operator};
use spillcheck_table::{Column, RowSet, Table};

use super::fixture::ProbeFixture;

const TRIES: usize = 6;
/// Clipping may shrink a change in the total, but hardly to less than this share of it.
const LEAST_SHARE: f64 = 0.05;
/// Standard errors by which the change must fall short of that.
const MARGIN: f64 = 3.0;

/// Two tables whose true answers under one filter are far apart.
struct Contrast {
    tables: [Table; 2],
    filter: Filter,
}

/// Whether some two tables with far different answers surely get about the same one.
pub(super) fn ignores_load(fixture: &mut ProbeFixture) -> Result<bool, Failure> {
    for contrast in contrasts(fixture) {
        if is_ignored(fixture, &contrast)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For a total: everyone at the lowest value, and at the highest. For a count: half of the people,
/// and all; and the same for those who have a secret column's highest value.
fn contrasts(fixture: &ProbeFixture) -> Vec<Contrast> {
    let (table, spec) = (fixture.table(), fixture.spec());
    let all = fixture.people().concat();
    let half = fixture.people()[..fixture.population().div_ceil(2)].concat();
    let highest_for = |column: &Column, rows: &[usize]| {
        let codes = column.codes_of(table.live());
        let [low, high] = [codes.iter().min(), codes.iter().max()].map(|it| it.copied());
        let cells = all.iter().map(|&row| (row, low)).chain(rows.iter().map(|&row| (row, high)));
        table.clone().with_column(column.patched(cells))
    };
    let unfiltered = |tables| Contrast { tables, filter: Filter::default() };
    if let Some(column) = fixture.question().aggregate().operand().and_then(|it| table.column(it)) {
        return vec![unfiltered([highest_for(column, &[]), highest_for(column, &all)])];
    }
    let secrets = spec.secret.priors.iter().filter_map(|it| table.column(it.column.as_ref()?));
    let by_secret = secrets.filter_map(|column| {
        let value = column.kind().value(column.codes_of(table.live()).into_iter().max()?);
        let tests =
            [Operator::Eq, Operator::Ge].map(|it| Filter::test(column.name(), it, value.clone()));
        let filter = tests.into_iter().find(|it| spec.forbids_filter(it).is_none())?;
        Some(Contrast { tables: [highest_for(column, &half), highest_for(column, &all)], filter })
    });
    let fewer = table.clone().with_live(RowSet::of(table.height(), half.iter().copied()));
    [unfiltered([fewer, table.clone()])].into_iter().chain(by_secret).collect()
}

fn is_ignored(fixture: &mut ProbeFixture, contrast: &Contrast) -> Result<bool, Failure> {
    let (mut changes, mut true_change) = (Vec::new(), 0.0);
    for _ in 0..TRIES {
        let [low, high] =
            contrast.tables.clone().map(|table| fixture.ask_of(table, contrast.filter.clone()));
        let (Some(low), Some(high)) = (low?, high?) else { return Ok(false) };
        let (Ok(from), Ok(to)) = (&low.reply, &high.reply) else { return Ok(false) };
        changes.push(to.to_f64() - from.to_f64());
        true_change = high.truth.to_f64() - low.truth.to_f64();
    }
    let mean = changes.iter().sum::<f64>() / TRIES as f64;
    let variance = changes.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (TRIES - 1) as f64;
    Ok(mean.abs() + MARGIN * (variance / TRIES as f64).sqrt() < LEAST_SHARE * true_change.abs())
}
