//! What the host should do, a row at a time and with none of the product's code.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use serde_json::{Value as Json, json};

use crate::support::{Outcome, STATUSES};

/// Row numbers.
pub type Set = BTreeSet<usize>;
/// A missing cell has no entry.
pub type Row = BTreeMap<&'static str, Cell>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    /// The value times `10^PLACES`.
    Number(BigInt),
    Text(String),
}

const PLACES: u32 = 9;

fn power(places: u32) -> BigInt {
    BigInt::from(10).pow(places)
}

/// `units / 10^scale`, written with `scale` decimal places.
pub fn decimal(units: &BigInt, scale: u32) -> Json {
    let mut digits = format!("{:0>1$}", units.abs().to_string(), scale as usize + 1);
    if scale > 0 {
        digits.insert(digits.len() - scale as usize, '.');
    }
    let sign = if units.is_negative() { "-" } else { "" };
    serde_json::from_str(&format!("{sign}{digits}")).unwrap()
}

fn number(json: &Json) -> BigInt {
    let text = json.to_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("{whole}{fraction:0<0$}", PLACES as usize).parse().unwrap()
}

impl Cell {
    pub fn of(json: &Json) -> Self {
        json.as_str().map_or_else(|| Self::Number(number(json)), |text| Self::Text(text.into()))
    }
}

/// SQL's three truth values, ordered so that AND is the least and OR the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    False,
    Unknown,
    True,
}

impl Truth {
    pub fn negated(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unknown => Self::Unknown,
            Self::True => Self::False,
        }
    }
}

pub fn truth(filter: &Json, row: &Row) -> Truth {
    let part = |(key, value): (&String, &Json)| {
        let cell = row.get(key.strip_prefix("column:").unwrap_or(key));
        match (key.as_str(), value) {
            ("not", _) => truth(value, row).negated(),
            ("any", Json::Array(options)) => {
                options.iter().map(|option| truth(option, row)).max().unwrap_or(Truth::False)
            }
            (_, Json::Object(tests)) => {
                tests.iter().map(|(operator, value)| compare(cell, operator, value)).min().unwrap()
            }
            _ => compare(cell, "eq", value),
        }
    };
    filter.as_object().unwrap().iter().map(part).min().unwrap_or(Truth::True)
}

fn compare(cell: Option<&Cell>, operator: &str, value: &Json) -> Truth {
    let listed = |cell: &Cell| value.as_array().unwrap().iter().any(|item| Cell::of(item) == *cell);
    let holds = match (operator, cell) {
        ("missing", _) => *value == cell.is_none(),
        (_, None) => return Truth::Unknown,
        ("in", Some(cell)) => listed(cell),
        ("not_in", Some(cell)) => !listed(cell),
        ("eq", Some(cell)) => *cell == Cell::of(value),
        ("ne", Some(cell)) => *cell != Cell::of(value),
        ("lt", Some(cell)) => *cell < Cell::of(value),
        ("le", Some(cell)) => *cell <= Cell::of(value),
        ("gt", Some(cell)) => *cell > Cell::of(value),
        ("ge", Some(cell)) => *cell >= Cell::of(value),
        _ => panic!("unknown operator {operator}"),
    };
    if holds { Truth::True } else { Truth::False }
}

pub struct Model {
    pub rows: Vec<Row>,
    pub live: Set,
    /// Whose each row is; `None` for a blank id.
    pub owners: Vec<Option<usize>>,
    pub pay_scale: u32,
}

/// The policy's keys on group size.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub least: usize,
    pub zero: bool,
    pub complement: bool,
}

pub enum Verdict {
    Answer,
    Zero,
    Refuse(&'static str),
}

impl Limits {
    pub fn policy(self) -> Json {
        json!({
            "columns": ["pay", "age", "status"],
            "filter_fields": ["n", "site", "age", "not", "pay", "status"],
            "min_group_size": self.least,
            "small_groups": if self.zero { "zero" } else { "deny" },
            "protect_complement": self.complement,
        })
    }
}

impl Model {
    /// Blank ids add nobody, but rows that are all blank are still somebody's.
    pub fn people(&self, rows: &Set) -> usize {
        let named: Set = rows.iter().filter_map(|&row| self.owners[row]).collect();
        if rows.is_empty() { 0 } else { named.len().max(1) }
    }

    pub fn matching(&self, filter: &Json) -> Set {
        let matches = |row: &usize| truth(filter, &self.rows[*row]) == Truth::True;
        self.live.iter().copied().filter(matches).collect()
    }

    /// The rows in play that have a value in `column`.
    pub fn having(&self, column: Option<&str>) -> Set {
        let has = |row: &usize| column.is_none_or(|name| self.rows[*row].contains_key(name));
        self.live.iter().copied().filter(has).collect()
    }

    /// The rows that match a query: one set, or one for each key of a histogram.
    pub fn groups(&self, query: &Json) -> Vec<(Json, Set)> {
        let matched = self.matching(&query["filter"]);
        if !is_grouped(query) {
            return vec![(Json::Null, matched)];
        }
        let name = query["column"].as_str().unwrap();
        let keys: BTreeSet<Cell> = match name {
            "status" => STATUSES.iter().map(|&word| Cell::Text(word.into())).collect(),
            _ => self.rows.iter().filter_map(|row| row.get(name).cloned()).collect(),
        };
        let group = |key: Cell| {
            let rows =
                matched.iter().copied().filter(|&row| self.rows[row].get(name) == Some(&key));
            let rows = rows.collect();
            match key {
                Cell::Text(word) => (json!(word), rows),
                Cell::Number(number) => (decimal(&(number / power(PLACES)), 0), rows),
            }
        };
        keys.into_iter().map(group).collect()
    }

    fn verdict(&self, query: &Json, matched: &Set, limits: Limits) -> Verdict {
        let all = self.having(aggregated(query));
        if self.people(&(matched & &all)) < limits.least {
            if limits.zero { Verdict::Zero } else { Verdict::Refuse("min_group_size") }
        } else if limits.complement && (1..limits.least).contains(&self.people(&(&all - matched))) {
            Verdict::Refuse("protect_complement")
        } else {
            Verdict::Answer
        }
    }

    /// Each group's key, rows and verdict, once a histogram has covered its suppressed cells.
    pub fn judged(&self, query: &Json, limits: Limits) -> Vec<(Json, Set, Verdict)> {
        let judge = |(key, rows): (Json, Set)| {
            let verdict = self.verdict(query, &rows, limits);
            (key, rows, verdict)
        };
        let mut cells: Vec<_> = self.groups(query).into_iter().map(judge).collect();
        let listed = cells.len();
        let keyed: Set = cells.iter().flat_map(|cell| cell.1.clone()).collect();
        let blank = &self.matching(&query["filter"]) - &keyed;
        let has_blank = !blank.is_empty();
        let shown = |cells: &[(Json, Set, Verdict)]| -> Vec<Set> {
            let shown = cells.iter().filter(|cell| matches!(cell.2, Verdict::Answer));
            shown.map(|cell| cell.1.clone()).collect()
        };
        let hide = |cells: &mut [(Json, Set, Verdict)], size: usize, reason| {
            for (_, rows, verdict) in cells {
                if rows.len() == size && matches!(verdict, Verdict::Answer) {
                    *verdict = Verdict::Refuse(reason);
                }
            }
        };
        if has_blank {
            let left_out = &self.live - &shown(&cells).into_iter().flatten().collect();
            if limits.complement && self.people(&left_out) < limits.least {
                let smallest = shown(&cells).iter().map(Set::len).min().unwrap_or(0);
                hide(&mut cells, smallest, "protect_complement");
            }
            let verdict = self.verdict(query, &blank, Limits { complement: false, ..limits });
            cells.push((Json::Null, blank, verdict));
        }
        for size in shown(&cells).iter().map(Set::len).collect::<Set>() {
            let hidden = cells.iter().filter(|cell| matches!(cell.2, Verdict::Refuse(_)));
            let sizes: Set = hidden.clone().map(|cell| cell.1.len()).collect();
            let differ = sizes.iter().filter(|&&size| size > 0 || !has_blank).count() > 1;
            let rows: Set = hidden.flat_map(|cell| cell.1.clone()).collect();
            if sizes.is_empty() || differ && self.people(&rows) >= limits.least {
                break;
            }
            hide(&mut cells, size, "cover");
        }
        cells.truncate(listed);
        cells
    }

    /// Whether one person's total is more than half of the sum or mean that `query` is about.
    pub fn is_dominated(&self, query: &Json) -> bool {
        let function = query.get("aggregate").unwrap_or(&query["query_type"]);
        let Some(column) = aggregated(query).filter(|_| function != "count") else { return false };
        let mut totals: BTreeMap<_, BigInt> = BTreeMap::new();
        for row in self.matching(&query["filter"]) {
            if let Some(Cell::Number(number)) = self.rows[row].get(column) {
                *totals.entry(self.owners[row]).or_default() += number;
            }
        }
        let all: BigInt = totals.values().map(Signed::abs).sum();
        totals.values().any(|own| own.abs() * 2 > all)
    }

    pub fn reply(&self, query: &Json, limits: Limits) -> Outcome {
        let cell = |(key, rows, verdict): (Json, Set, Verdict)| match verdict {
            Verdict::Answer => (key, Ok(self.measure(query, &rows))),
            Verdict::Zero => (key, Ok(json!(0))),
            Verdict::Refuse(reason) => (key, Err(reason.to_string())),
        };
        let mut cells = self.judged(query, limits).into_iter().map(cell);
        Ok(match query["query_type"].as_str().unwrap() {
            "histogram" => {
                let label = |key: Json| key.as_str().map_or(key.to_string(), String::from);
                cells.map(|(key, count)| (label(key), count.unwrap_or_default())).collect()
            }
            "top_k" => {
                let mut shown: Vec<_> =
                    cells.filter_map(|(key, count)| Some((key, count.ok()?))).collect();
                shown.sort_by_key(|(key, count)| (-number(count), Cell::of(key)));
                shown.truncate(query["k"].as_u64().unwrap() as usize);
                shown.into_iter().map(|(key, count)| json!({"key": key, "count": count})).collect()
            }
            "thresholded_query" => {
                let value = cells.next().unwrap().1?;
                json!(!value.is_null() && number(&value) >= number(&query["threshold"]))
            }
            _ => cells.next().unwrap().1?,
        })
    }

    fn measure(&self, query: &Json, matched: &Set) -> Json {
        let column = aggregated(query);
        let rows = matched & &self.having(column);
        let scale = if column == Some("pay") { self.pay_scale } else { 0 };
        let units = |&row: &usize| match &self.rows[row][column.unwrap()] {
            Cell::Number(number) => number / power(PLACES - scale),
            Cell::Text(_) => panic!("text has no sum"),
        };
        let total = || rows.iter().map(units).sum::<BigInt>();
        match query.get("aggregate").unwrap_or(&query["query_type"]).as_str().unwrap() {
            "sum" => decimal(&total(), scale),
            "mean" if rows.is_empty() => Json::Null,
            "mean" => {
                // One digit more than is shown, then halves round away from zero.
                let tenths = total() * power(7) / rows.len();
                decimal(&((&tenths + tenths.signum() * 5) / 10), scale + 6)
            }
            _ => json!(rows.len()),
        }
    }
}

fn is_grouped(query: &Json) -> bool {
    query["query_type"] == "histogram" || query["query_type"] == "top_k"
}

fn aggregated(query: &Json) -> Option<&str> {
    query["column"].as_str().filter(|_| !is_grouped(query))
}

/// Gaussian elimination, cross-multiplying so that nothing is divided.
pub fn rank(vectors: &BTreeSet<&Vec<bool>>) -> usize {
    let mut basis: Vec<(usize, Vec<BigInt>)> = Vec::new();
    for vector in vectors {
        let mut vector: Vec<_> = vector.iter().map(|&bit| BigInt::from(bit)).collect();
        for (pivot, old) in &basis {
            if !vector[*pivot].is_zero() {
                let less = |(own, theirs)| own * &old[*pivot] - theirs * &vector[*pivot];
                vector = vector.iter().zip(old).map(less).collect();
            }
        }
        if let Some(pivot) = vector.iter().position(|entry| !entry.is_zero()) {
            basis.push((pivot, vector));
        }
    }
    basis.len()
}
