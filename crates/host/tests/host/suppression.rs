//! What a histogram and its total give away together, to one who knows the rule.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use spillcheck_table::{Column, Kind, RowSet, Table};

use crate::support::{answered, ask, column, count, denied, histogram, host, staff, words};

const MOST: usize = 14;

/// Every way to put `total` rows in `cells` cells.
fn splits(total: usize, cells: usize) -> Vec<Vec<usize>> {
    if cells == 1 {
        return vec![vec![total]];
    }
    let with = |own| splits(total - own, cells - 1).into_iter().map(move |rest| [vec![own], rest]);
    (0..=total).flat_map(with).map(|parts| parts.concat()).collect()
}

/// A table whose `n` has these counts. One row for each key is out of play, to fix the domain.
fn table(counts: &[usize]) -> Table {
    let live = counts.iter().enumerate().flat_map(|(key, &rows)| vec![key; rows]);
    let keys: Vec<_> = (0..counts.len()).chain(live).collect();
    let columns = vec![
        column("n", keys.iter().map(|key| json!(key))),
        column("pay", keys.iter().map(|_| json!(0))),
        Column::new("status", words(&["ill"]), keys.iter().map(|_| Some(0))),
    ];
    Table::new(columns).unwrap().with_live(RowSet::of(keys.len(), counts.len()..keys.len()))
}

/// As `table`, where the rows of the last count have a blank key.
fn table_with_blanks(counts: &[usize]) -> Table {
    let table = table(counts);
    let keys = table.column("n").unwrap();
    let keys = keys.codes().map(|key| key.filter(|&key| key + 1 < counts.len() as i128));
    let keys = Column::new("n", Kind::WHOLE, keys.collect::<Vec<_>>());
    table.with_column(keys)
}

/// The tables in which a hidden cell has one value in all that give the same two replies.
fn given_back(policy: &Json, cells: usize) -> Vec<Vec<usize>> {
    let mut alike: BTreeMap<_, Vec<Vec<usize>>> = BTreeMap::new();
    for counts in (0..=MOST).flat_map(|total| splits(total, cells)) {
        let mut host = host(table(&counts), policy.clone());
        let shown = ask(&mut host, histogram("n")).unwrap();
        let shown: Vec<_> = shown.as_object().unwrap().values().map(Json::as_u64).collect();
        let least = policy["min_group_size"].as_u64().unwrap();
        assert!(shown.iter().flatten().all(|count| !(1..least).contains(count)));
        if let Ok(total) = ask(&mut host, count(json!({}))) {
            alike.entry((total.as_u64(), shown)).or_default().push(counts);
        }
    }
    assert!(alike.keys().any(|(_, shown)| shown.contains(&None)));
    assert!(alike.keys().any(|(_, shown)| shown.iter().flatten().any(|&count| count > 0)));
    let pinned = |((_, shown), tables): ((_, Vec<Option<u64>>), Vec<Vec<usize>>)| {
        let is_fixed = |cell: usize| tables.iter().all(|other| other[cell] == tables[0][cell]);
        (0..cells).any(|cell| shown[cell].is_none() && is_fixed(cell)).then(|| tables[0].clone())
    };
    alike.into_iter().filter_map(pinned).collect()
}

#[test]
fn a_total_never_gives_back_a_suppressed_cell() {
    for (least, cells) in [2, 3, 5].into_iter().flat_map(|k| (2..=4).map(move |n| (k, n))) {
        for allow_empty in [false, true] {
            let policy = json!({"min_group_size": least, "allow_empty": allow_empty});
            // Two people in two cells: the only other way to place them hides nothing.
            let unavoidable = (allow_empty && (least, cells) == (2, 2)).then(|| vec![1, 1]);
            assert_eq!(given_back(&policy, cells), Vec::from_iter(unavoidable), "{policy}");
        }
    }
}

#[test]
fn without_secondary_suppression_a_total_gives_a_cell_back() {
    let policy = json!({"min_group_size": 3, "secondary_suppression": false});
    assert!(given_back(&policy, 3).contains(&vec![4, 1, 6]));
}

#[test]
fn the_smallest_cells_are_the_cover_and_equal_ones_go_together() {
    for (counts, shown) in [
        ([9, 5, 1, 7], json!([9, null, null, 7])),
        ([5, 5, 3, 7], json!([null, null, null, 7])),
        ([2, 4, 5, 7], json!([null, null, 5, 7])),
        ([6, 5, 5, 7], json!([6, 5, 5, 7])),
    ] {
        let reply = ask(&mut host(table(&counts), json!({"min_group_size": 5})), histogram("n"));
        let cells: Json = reply.unwrap().as_object().unwrap().values().cloned().collect();
        assert_eq!(cells, shown);
    }
}

#[test]
fn only_an_audit_stops_asking_for_the_cover_itself() {
    let cells = json!({"rule": "cells", "min_difference": 3});
    for (overlap, last) in [(Json::Null, answered(5)), (cells, denied("overlap"))] {
        let mut host = host(staff(), json!({"min_group_size": 3, "overlap": overlap}));
        let shown = json!({"Bergen": null, "Oslo": 6, "Tromso": null});
        assert_eq!(ask(&mut host, histogram("site")), Ok(shown));
        assert_eq!(ask(&mut host, count(json!({}))), answered(12));
        assert_eq!(ask(&mut host, count(json!({"site": "Bergen"}))), last);
    }
}

#[test]
fn a_total_gives_back_neither_a_few_blank_keys_nor_the_cell_that_covers_them() {
    for (least, cells) in [2, 3, 5].into_iter().flat_map(|k| (2..=3).map(move |n| (k, n))) {
        for allow_empty in [false, true] {
            let policy = json!({"min_group_size": least, "allow_empty": allow_empty});
            let mut alike: BTreeMap<_, Vec<Vec<usize>>> = BTreeMap::new();
            for total in least.max(3)..=MOST {
                for counts in splits(total, cells + 1) {
                    let mut host = host(table_with_blanks(&counts), policy.clone());
                    let shown = ask(&mut host, histogram("n")).unwrap();
                    let shown: Vec<_> =
                        shown.as_object().unwrap().values().map(Json::as_u64).collect();
                    alike.entry((total, shown)).or_default().push(counts);
                }
            }
            for ((_, shown), tables) in alike {
                let is_fixed = |cell: usize| tables.iter().all(|it| it[cell] == tables[0][cell]);
                let is_hidden = |cell: usize| match shown.get(cell) {
                    Some(count) => count.is_none(),
                    None => (1..least).contains(&tables[0][cell]),
                };
                let pinned = (0..=cells).find(|&cell| is_hidden(cell) && is_fixed(cell));
                assert_eq!(pinned, None, "{policy}: {:?} gives {shown:?}", tables[0]);
            }
        }
    }
}

#[test]
fn a_few_blank_keys_are_covered_by_secondary_suppression_or_by_the_complement() {
    for (secondary, complement, blank, shown) in [
        (true, false, 2, json!([9, null])),
        (false, true, 2, json!([9, null])),
        (false, false, 2, json!([9, 7])),
        (true, true, 5, json!([9, 7])),
    ] {
        let policy = json!({
            "min_group_size": 5,
            "secondary_suppression": secondary,
            "protect_complement": complement,
        });
        let reply = ask(&mut host(table_with_blanks(&[9, 7, blank]), policy), histogram("n"));
        let cells: Json = reply.unwrap().as_object().unwrap().values().cloned().collect();
        assert_eq!(cells, shown);
    }
}

#[test]
fn where_one_small_cell_refuses_all_so_do_a_few_blank_keys() {
    let policy = json!({"min_group_size": 5, "small_groups": "deny_all"});
    for (blank, is_answered) in [(0, true), (1, false), (4, false), (5, true)] {
        let reply =
            ask(&mut host(table_with_blanks(&[9, 7, blank]), policy.clone()), histogram("n"));
        assert_eq!(reply.is_ok(), is_answered, "{blank}");
    }
}
