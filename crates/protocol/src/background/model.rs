use serde_json::{Value as Json, json};
use spillcheck_table::{Column, Kind, Table};

use super::cluster::Cluster;
use super::column::ColumnModel;
use super::factor::Factor;
use super::tree::{Feature, Grower, MIN_STRATUM, PEELS, level_ends, people, rough};
use super::{Bin, Histogram, Proxy, Stratum};
use crate::{Filter, Name, Prior};
use spillcheck_table::People;

/// A larger table is described from about this many of its rows.
const SAMPLE: usize = 40_000;
/// The public columns' own distributions have about this many bins.
const PUBLIC_BINS: usize = 48;

/// What an informed outsider knows of a population. It holds no one person's private value, and is
/// worked out before anything is planted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Background {
    /// About how many rows a game has.
    pub rows: usize,
    /// The rough distribution of each public column.
    pub public: Vec<(Name, Histogram)>,
    pub private: Vec<ColumnModel>,
    pub proxies: Vec<Proxy>,
}

impl Background {
    /// Describes the `private` columns of the rows in play. Those of too few people to describe
    /// are left out.
    pub fn fit(table: &Table, public: &[Name], private: &[Name]) -> Self {
        // Whole people are sampled, so that their rows can be compared.
        let stride = table.live().len().div_ceil(SAMPLE).max(1) as u64;
        let is_sampled = |row: &usize| {
            let person = table.people().of_row(*row).unwrap_or(*row) as u64;
            (person.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32).is_multiple_of(stride)
        };
        let rows: Vec<_> = table.live().iter().filter(is_sampled).collect();
        let columns =
            |names: &[Name]| names.iter().filter_map(|name| table.column(name)).collect::<Vec<_>>();
        let public = columns(public);
        let predictors =
            public.iter().filter(|column| table.people().unit() != Some(column.name()));
        let predictors: Vec<_> = predictors.copied().collect();
        let features: Vec<_> =
            predictors.iter().map(|column| Feature::new(column, &rows)).collect();
        let model = |column: &Column| {
            let valued: Vec<_> =
                rows.iter().copied().filter(|&row| column.code(row).is_some()).collect();
            (people(table, valued.into_iter()) >= MIN_STRATUM).then(|| {
                let factor = Factor::fit(table, &predictors, column, &rows);
                let divided = factor.as_ref().map(|factor| {
                    let code = |row| {
                        Some((column.code(row)? as f64 / factor.of_row(table, row)).round() as i128)
                    };
                    Column::new(column.name(), column.kind().clone(), (0..table.height()).map(code))
                });
                let column = divided.as_ref().unwrap_or(column);
                let is_one_row_each =
                    table.people().unit().is_none() && column.kind().scale().is_some();
                let cluster =
                    is_one_row_each.then(|| Cluster::fit(&predictors, column, &rows)).flatten();
                let alike = cluster
                    .as_ref()
                    .filter(|it| it.total.is_none())
                    .and_then(|it| table.column(&it.column));
                let table = &alike.map_or_else(
                    || table.clone(),
                    |column| table.clone().with_people(People::by(column)),
                );
                let mut grower = Grower::new(table, column, &rows, &features);
                let root = grower.grow((0..rows.len()).collect(), Filter::default(), PEELS);
                let (column, kind) = (column.name().clone(), column.kind().clone());
                ColumnModel { column, kind, strata: grower.strata, cluster, factor, root }
            })
        };
        Self {
            rows: rough(table.live().len() as f64) as usize,
            public: public
                .iter()
                .map(|column| (column.name().clone(), marginal(column, &rows)))
                .collect(),
            private: columns(private).into_iter().filter_map(model).collect(),
            proxies: Vec::new(),
        }
    }

    /// Finds those of its other private columns that go with the column of `prior`.
    pub fn find_proxies(&mut self, table: &Table, prior: &Prior) {
        let Some(blind) = prior.column.as_ref().and_then(|name| self.model(name)) else { return };
        let others = self.private.iter().filter(|model| model.column != blind.column);
        let others: Vec<_> = others.filter_map(|model| table.column(&model.column)).collect();
        let secret = std::slice::from_ref(&blind.column);
        let strata =
            |name: &Name| Self::fit(table, std::slice::from_ref(name), secret).private.pop();
        let found = Proxy::all((table, prior), (blind, &others), strata);
        self.proxies.extend(found);
    }

    pub fn model(&self, column: &str) -> Option<&ColumnModel> {
        self.private.iter().find(|model| &*model.column == column)
    }

    /// For a briefing: each private column's strata.
    pub fn to_json(&self) -> Json {
        let stratum = |kind: &Kind, stratum: &Stratum| {
            let bin = |bin: &Bin| json!({"from": kind.value(bin.low), "to": kind.value(bin.high), "share": rough(bin.share)});
            json!({
                "filter": stratum.filter,
                "share": stratum.share,
                "missing": stratum.missing,
                "values": stratum.values.bins().iter().map(bin).collect::<Vec<_>>(),
                "correlation_within_person": stratum.steadiness.correlation,
                "unchanged_within_person": stratum.steadiness.unchanged,
            })
        };
        let column = |model: &ColumnModel| {
            let strata = model.strata.iter().map(|own| stratum(&model.kind, own));
            (model.column.to_string(), strata.collect::<Json>())
        };
        let relations =
            self.private.iter().filter(|model| model.factor.is_some() || model.cluster.is_some());
        json!({ "rows": self.rows,
            "proxies": self.proxies.iter().map(Proxy::to_json).collect::<Vec<_>>(),
            "columns": self.private.iter().map(column).collect::<serde_json::Map<_, _>>(),
            "relations": relations.map(|model| (model.column.to_string(), model.relations())).collect::<serde_json::Map<_, _>>(),
        })
    }
}

fn marginal(column: &Column, rows: &[usize]) -> Histogram {
    let mut codes: Vec<_> = rows.iter().filter_map(|&row| column.code(row)).collect();
    codes.sort_unstable();
    let mut rest = codes.as_slice();
    Histogram::new(level_ends(codes.clone(), PUBLIC_BINS).into_iter().map(|high| {
        let (own, later) = rest.split_at(rest.partition_point(|&code| code <= high));
        rest = later;
        Bin { low: own[0], high, share: rough(own.len() as f64) }
    }))
}
