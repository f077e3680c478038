//! Reads one block's figures, and gives each its key.

use std::collections::{HashMap, HashSet};

use super::axis::{Level, tidy};
use super::blocks::{Block, Grid};
use super::columns::{Columns, row_labels};
use super::entry::{Content, percentage};
use crate::table::{Entry, Figure, Table};
use crate::{Options, Place};

/// One table, or several where its headings each break the same people down in another way.
/// Nothing, if it has no column of counts.
pub(super) fn read(
    grid: &Grid,
    page: usize,
    block: &Block,
    options: &Options,
) -> Result<Vec<Table>, String> {
    let is_heading = |row: usize| grid.filled(row).len() < 2;
    let rows: Vec<_> = block.body.iter().copied().filter(|&row| !is_heading(row)).collect();
    let Some(Columns { labels, counts, unread, names, levels: across }) =
        Columns::of(grid, block, &rows, &options.totals)?
    else {
        return Ok(Vec::new());
    };
    let raw = row_labels(grid, &rows, &labels);
    let mut down: Vec<_> =
        raw.iter().zip(names).map(|(raw, name)| Level::new(name, raw, &options.totals)).collect();
    let headings = headings(grid, block, &rows, &down[0]);
    let has_headings = headings.is_some();
    let groups = match down.as_mut_slice() {
        [only] if !has_headings => only.take_groups(&raw[0]),
        _ => headings,
    };
    down.splice(..0, groups);
    drop_synonyms(&mut down);
    let depth = down.len();
    let inner = down[depth - 1].name.clone().unwrap_or("row".into());
    let made_up = |at: usize| match at {
        _ if at + 1 == depth => "row".into(),
        _ if at < depth => format!("{inner} group"),
        _ if at == depth => "column".into(),
        _ => format!("column {}", at - depth + 1),
    };
    let levels = down.into_iter().chain(across).enumerate();
    let (dimensions, keys): (Vec<_>, Vec<_>) =
        levels.map(|(at, level)| level.into_dimension(made_up(at))).unzip();
    let mut figures = Vec::new();
    for (line, &row) in rows.iter().enumerate() {
        for (position, &(column, share)) in counts.iter().enumerate() {
            let key = keys
                .iter()
                .enumerate()
                .map(|(at, own)| own[if at < depth { line } else { position }])
                .collect();
            figures.push(figure(grid, (row, column), share, key)?);
        }
    }
    let mut table = Table {
        page,
        dimensions,
        figures,
        nested: Vec::new(),
        unread: unread.map(|it| (rows[0], it)),
    };
    table.nested = nested(&table, depth);
    let tables =
        if has_headings && depth == 2 && is_several(&table) { split(table) } else { vec![table] };
    tables.iter().try_for_each(|table| check_keys(grid, table)).map(|()| tables)
}

/// The heading that each row stands under. A total that follows a total is that of all.
fn headings(grid: &Grid, block: &Block, rows: &[usize], first: &Level) -> Option<Level> {
    let all: Vec<_> =
        block.body.iter().copied().filter(|row| rows.binary_search(row).is_err()).collect();
    let totals = first.labels.iter().filter(|it| it.is_none()).count();
    let label = |(at, &row): (usize, &usize)| {
        let is_grand =
            first.labels[at].is_none() && (totals == 1 || at > 0 && first.labels[at - 1].is_none());
        let heading = *all[..all.partition_point(|&it| it < row)].last().filter(|_| !is_grand)?;
        Some(tidy(grid.text((heading, grid.filled(heading)[0]))))
    };
    let own = |(at, row)| label((at, row)).or_else(|| first.labels[at].clone());
    (!all.is_empty())
        .then(|| Level { name: None, labels: rows.iter().enumerate().map(own).collect() })
}

/// Leaves out a column that only names another's labels in a second way, as a code does.
fn drop_synonyms(levels: &mut Vec<Level>) {
    let is_synonym = |a: &Level, b: &Level| {
        let pairs: HashSet<_> = a.labels.iter().zip(&b.labels).collect();
        [a, b].iter().all(|it| it.labels.iter().collect::<HashSet<_>>().len() == pairs.len())
            && pairs.len() > 2
    };
    while let Some(at) = (1..levels.len()).find(|&at| is_synonym(&levels[at - 1], &levels[at])) {
        let gone = levels.remove(at - 1);
        // The total may be marked in either.
        levels[at - 1]
            .labels
            .iter_mut()
            .zip(gone.labels)
            .filter(|(_, it)| it.is_none())
            .for_each(|(own, _)| *own = None);
    }
}

fn figure(
    grid: &Grid,
    place: Place,
    share: Option<usize>,
    key: Vec<u32>,
) -> Result<Figure, String> {
    let Some(Content::Count(entry, own)) = grid.content(place).filter(|_| !grid.is_copy(place))
    else {
        let (cell, text) =
            (grid.page.at(place), grid.text(place).chars().take(40).collect::<String>());
        return Err(format!(
            "{cell}: `{text}` is neither a count of its own nor a known mark for a hidden one. If it is a mark, give it with --mark"
        ));
    };
    let beside =
        share.map(|column| (place.0, column)).and_then(|at| Some((percentage(grid.text(at))?, at)));
    Ok(Figure { place, key, entry, share: own.map(|it| (it, place)).or(beside) })
}

/// The pairs of dimensions along one axis of which the second lies within the first.
fn nested(table: &Table, depth: usize) -> Vec<([usize; 2], HashSet<[u32; 2]>)> {
    let count = table.dimensions.len();
    let pairs = (0..count).flat_map(|outer| (0..count).map(move |inner| [outer, inner]));
    let of = |pair: [usize; 2]| {
        let seen = table.figures.iter().map(|it| pair.map(|at| it.key[at]));
        let seen: HashSet<_> = seen.filter(|labels| !labels.contains(&0)).collect();
        let is_made_up = !table.dimensions[pair[0]].is_named;
        (is_made_up || seen.len() == table.dimensions[pair[1]].labels.len()).then_some((pair, seen))
    };
    pairs
        .filter(|[outer, inner]| outer != inner && (*outer < depth) == (*inner < depth))
        .filter_map(of)
        .collect()
}

/// Whether the groups cannot be parts of one whole: they come to more than it, or each to the same.
fn is_several(table: &Table) -> bool {
    let (mut sums, mut totals) = (HashMap::<_, HashMap<u32, (f64, bool)>>::new(), HashMap::new());
    for Figure { key, entry, .. } in &table.figures {
        let number = if let Entry::Number(number) = entry { Some(number.to_f64()) } else { None };
        if key[0] == 0 {
            totals.extend(number.map(|it| (&key[2..], it)));
        } else if key[1] != 0 {
            let sum = sums.entry(&key[2..]).or_default().entry(key[0]).or_insert((0.0, true));
            *sum = (sum.0 + number.unwrap_or(0.0), sum.1 && number.is_some());
        }
    }
    let exceeds = |(column, groups): (&&[u32], &HashMap<_, (f64, bool)>)| {
        totals
            .get(column)
            .is_some_and(|total| groups.values().map(|it| it.0).sum::<f64>() > 1.5 * total)
    };
    let whole = sums
        .values()
        .map(|groups| Vec::from_iter(groups.values().filter(|it| it.1).map(|it| it.0)));
    let whole: Vec<_> = whole.filter(|sums| sums.len() > 1).collect();
    let are_equal = totals.is_empty()
        && !whole.is_empty()
        && whole.iter().all(|sums| sums.iter().all(|it| *it == sums[0]));
    sums.iter().any(exceeds) || are_equal
}

/// A table for each heading, which names its dimension. The first has the total of all.
fn split(table: Table) -> Vec<Table> {
    let part = |(heading, group): (&String, u32)| {
        let own =
            table.figures.iter().filter(|it| it.key[0] == group || it.key[0] == 0 && group == 1);
        let (mut dimensions, mut figures, mut used) =
            (table.dimensions[1..].to_vec(), Vec::new(), Vec::new());
        for figure in own {
            let mut key = figure.key[1..].to_vec();
            used.extend((key[0] != 0 && !used.contains(&key[0])).then_some(key[0]));
            key[0] = used.iter().position(|&it| it == key[0]).map_or(0, |at| at as u32 + 1);
            figures.push(Figure { key, ..figure.clone() });
        }
        dimensions[0].labels =
            used.iter().map(|&it| table.dimensions[1].labels[it as usize - 1].clone()).collect();
        (dimensions[0].name, dimensions[0].is_named) = (heading.clone(), true);
        let nested = table
            .nested
            .iter()
            .filter(|(pair, _)| pair[0] > 1)
            .map(|(pair, seen)| (pair.map(|it| it - 1), seen.clone()));
        Table {
            page: table.page,
            dimensions,
            figures,
            nested: nested.collect(),
            unread: table.unread,
        }
    };
    table.dimensions[0].labels.iter().zip(1..).map(part).collect()
}

/// Only a total of everything may stand twice.
fn check_keys(grid: &Grid, table: &Table) -> Result<(), String> {
    let mut seen = HashMap::new();
    for figure in table
        .figures
        .iter()
        .filter(|it| it.key[0] != 0 || it.key.len() > 1 && it.key.iter().any(|&it| it != 0))
    {
        if let Some(first) = seen
            .insert(&figure.key, figure)
            .filter(|first| figure.key[0] != 0 || first.entry != figure.entry)
        {
            let (cell, other) = (grid.page.at(figure.place), grid.page.address(first.place));
            return Err(format!(
                "{cell}: it has the same labels as {other}, so it is unclear what each counts. Put each table under a header of its own, after an empty row"
            ));
        }
    }
    Ok(())
}
