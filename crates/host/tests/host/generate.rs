//! Random tables, filters and queries, the same on every run.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngAlgorithm, TestCaseResult, TestRng, TestRunner};
use serde_json::{Value as Json, json};
use spillcheck_table::{Column, Kind, People, RowSet, Table};

use crate::model::{Cell, Limits, Model, Row, decimal};
use crate::support::{STATUSES, words};

const SITES: [&str; 4] = ["Bergen", "Oslo", "oslo", "Ås"];

pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value) -> TestCaseResult) {
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 300, ..Config::default() };
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    if let Err(failure) = TestRunner::new_with_rng(config, rng).run(&strategy, test) {
        panic!("{failure}");
    }
}

/// Counts the kinds of case that a property met, so that it cannot pass by meeting none.
#[derive(Default)]
pub struct Tally(RefCell<BTreeMap<String, usize>>);

impl Tally {
    pub fn note(&self, kind: impl Into<String>) {
        *self.0.borrow_mut().entry(kind.into()).or_default() += 1;
    }

    pub fn expect_often(&self, kinds: &[&str]) {
        let seen = self.0.borrow();
        for kind in kinds {
            assert!(seen.get(*kind).is_some_and(|&times| times >= 10), "few `{kind}`: {seen:?}");
        }
    }
}

/// One row's codes.
#[derive(Clone, Debug)]
struct Record {
    live: bool,
    id: Option<usize>,
    site: Option<i128>,
    age: Option<i128>,
    not: Option<i128>,
    pay: Option<i128>,
    status: Option<i128>,
}

#[derive(Clone, Debug)]
pub struct Sample {
    records: Vec<Record>,
    pay_scale: u32,
    has_unit: bool,
    patches: Vec<(Index, Option<i128>)>,
}

/// Small values, and values at the edges of a signed integer of `bits + 1` bits.
fn pay(bits: u32) -> impl Strategy<Value = i128> {
    let edge = 1i128 << bits;
    prop_oneof![-3..=3i128, edge - 3..edge, -edge..-edge + 3]
}

const WIDTHS: [u32; 5] = [7, 15, 31, 63, 64];

pub fn sample() -> impl Strategy<Value = Sample> {
    let height = prop_oneof![6 => 1..=20usize, 1 => 62..=70usize, 1 => 126..=140usize];
    (height, select(&WIDTHS[..]), 1..=3usize).prop_flat_map(|(height, bits, rows_each)| {
        let record = (
            prop::bool::weighted(0.9),
            weighted(0.85, 0..=height / rows_each),
            weighted(0.9, 0..4i128),
            weighted(0.9, -2..=3i128),
            weighted(0.8, -3..=3i128),
            weighted(0.85, pay(bits)),
            weighted(0.9, 0..3i128),
        )
            .prop_map(|(live, id, site, age, not, pay, status)| Record {
                live,
                id,
                site,
                age,
                not,
                pay,
                status,
            });
        // The longer lists pass the point where a column copies its cells in place of an overlay.
        let patch = || (any::<Index>(), weighted(0.7, pay(63)));
        let patches = prop_oneof![5 => vec(patch(), 0..4), 1 => vec(patch(), 30..36)];
        (vec(record, height), select(&[0, 2][..]), any::<bool>(), patches).prop_map(
            |(records, pay_scale, has_unit, patches)| Sample {
                records,
                pay_scale,
                has_unit,
                patches,
            },
        )
    })
}

impl Sample {
    fn patches(&self) -> impl Iterator<Item = (usize, Option<i128>)> {
        self.patches.iter().map(|(row, code)| (row.index(self.records.len()), *code))
    }

    fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.records.len()).filter(|&row| self.records[row].live)
    }

    pub fn table(&self) -> Table {
        let height = self.records.len();
        let column = |name, kind, code: fn(&Record) -> Option<i128>| {
            Column::new(name, kind, self.records.iter().map(code))
        };
        let pay = column("pay", Kind::Number { scale: self.pay_scale as u16 }, |row| row.pay);
        let ids = column("id", Kind::WHOLE, |row| row.id.map(|id| id as i128));
        let columns = vec![
            Column::new("n", Kind::WHOLE, (0..height as i128).map(Some)),
            column("site", words(&SITES), |row| row.site),
            column("age", Kind::WHOLE, |row| row.age),
            column("not", Kind::Number { scale: 1 }, |row| row.not),
            column("status", words(&STATUSES), |row| row.status),
            pay.patched(self.patches()),
        ];
        let people = if self.has_unit { People::by(&ids) } else { People::default() };
        Table::new(columns).unwrap().with_live(RowSet::of(height, self.live())).with_people(people)
    }

    pub fn model(&self) -> Model {
        let mut records = self.records.clone();
        self.patches().for_each(|(row, code)| records[row].pay = code);
        let row = |(n, record): (usize, &Record)| -> Row {
            let number = |code: Option<i128>, scale| code.map(|code| decimal(&code.into(), scale));
            let cells = [
                ("n", Some(json!(n))),
                ("site", record.site.map(|code| json!(SITES[code as usize]))),
                ("age", number(record.age, 0)),
                ("not", number(record.not, 1)),
                ("status", record.status.map(|code| json!(STATUSES[code as usize]))),
                ("pay", number(record.pay, self.pay_scale)),
            ];
            cells.into_iter().filter_map(|(name, cell)| Some((name, Cell::of(&cell?)))).collect()
        };
        let owner = |(n, record): (usize, &Record)| if self.has_unit { record.id } else { Some(n) };
        Model {
            rows: records.iter().enumerate().map(row).collect(),
            live: self.live().collect(),
            owners: records.iter().enumerate().map(owner).collect(),
            pay_scale: self.pay_scale,
        }
    }
}

/// Numbers on, between and far beyond the values that cells hold.
fn number() -> BoxedStrategy<Json> {
    let units = prop_oneof![4 => -4..=4i128, 1 => select(&WIDTHS[..]).prop_flat_map(pay)];
    (units, select(&[0, 0, 1, 2, 3][..]))
        .prop_map(|(units, scale)| decimal(&units.into(), scale))
        .boxed()
}

fn condition(value: BoxedStrategy<Json>) -> BoxedStrategy<Json> {
    let test = prop_oneof![
        6 => (select(&["eq", "ne", "lt", "le", "gt", "ge"][..]), value.clone()),
        3 => (select(&["in", "not_in"][..]), vec(value.clone(), 0..6).prop_map(Json::Array)),
        1 => (Just("missing"), any::<bool>().prop_map(Json::Bool)),
    ];
    prop_oneof![1 => value, 4 => vec(test, 1..3).prop_map(Json::from_iter)].boxed()
}

pub fn filter() -> BoxedStrategy<Json> {
    let words = ["", "Bergen", "Os", "Oslo", "oslo", "Ås", "ill", "well", "Ø"];
    let text = select(words.to_vec()).prop_map(Json::from).boxed();
    let entry = prop_oneof![
        2 => (select(&["site", "status"][..]), condition(text)),
        3 => (select(&["age", "column:not", "pay"][..]), condition(number())),
    ]
    .boxed();
    let leaf = entry.clone().prop_map(|entry| Json::from_iter([entry]));
    let nested = leaf.prop_recursive(3, 10, 2, move |inner| {
        let part = prop_oneof![
            entry.clone(),
            (Just("not"), inner.clone()),
            (Just("any"), vec(inner, 0..4).prop_map(Json::Array)),
        ];
        vec(part, 0..3).prop_map(Json::from_iter)
    });
    nested.boxed()
}

/// Sets that often differ by a row or two, some of them across the edge of a 64-row word.
pub fn close_filter() -> BoxedStrategy<Json> {
    let cut = || select(&[0, 0, 2, 3, 4, 6, 7, 8, 10, 12, 16, 63, 64, 65, 127, 129, 200][..]);
    prop_oneof![
        3 => (cut(), cut()).prop_map(|(a, b)| json!({"n": {"ge": a.min(b), "lt": a.max(b)}})),
        2 => vec(0..10, 2..8).prop_map(|rows| json!({"n": {"in": rows}})),
        1 => vec(cut(), 0..4).prop_map(|rows| json!({"n": {"not_in": rows}})),
        2 => filter(),
    ]
    .boxed()
}

pub fn query(filter: BoxedStrategy<Json>) -> impl Strategy<Value = Json> {
    let aggregate = || {
        let on_numbers = (select(&["sum", "mean"][..]), select(&[Some("pay"), Some("age")][..]));
        let counts = (Just("count"), select(&[None, Some("pay"), Some("status")][..]));
        prop_oneof![2 => on_numbers, 1 => counts]
    };
    let grouped = || select(&["site", "age", "status"][..]);
    let question = prop_oneof![
        6 => aggregate().prop_map(|(kind, column)| json!({"query_type": kind, "column": column})),
        1 => grouped().prop_map(|column| json!({"query_type": "histogram", "column": column})),
        1 => (grouped(), 1..6)
            .prop_map(|(column, k)| json!({"query_type": "top_k", "column": column, "k": k})),
        2 => (aggregate(), number()).prop_map(|((kind, column), threshold)| json!({
            "query_type": "thresholded_query",
            "aggregate": kind,
            "column": column,
            "threshold": threshold,
        })),
        1 => aggregate().prop_map(|(kind, column)| {
            json!({"query_type": "noisy_query", "aggregate": kind, "column": column})
        }),
    ];
    (question, filter).prop_map(|(mut query, filter)| {
        query["filter"] = filter;
        query
    })
}

pub fn limits() -> impl Strategy<Value = Limits> {
    (2..6usize, any::<bool>(), any::<bool>()).prop_map(|(least, zero, complement)| Limits {
        least,
        zero,
        complement,
    })
}
