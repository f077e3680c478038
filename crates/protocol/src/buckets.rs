//! The groups that a column may be cut into.

use spillcheck_table::{Column, Decimal, Kind, Table, Value};

use crate::{Bucket, Filter, GameSpec, Name, Operator, Support, Test};

/// A histogram with more keys than this is refused.
const MAX_BUCKETS: usize = 1000;

impl GameSpec {
    /// The cells of a histogram of `column`, in key order. They come from declared buckets, the
    /// public domain or the secret's prior, never from private cells; `None` where none of these
    /// gives a short list.
    pub fn buckets(&self, column: &Name, table: &Table) -> Option<Vec<Bucket>> {
        if let Some(edges) = self.policy.buckets.get(column) {
            return Some(
                (0..=edges.len()).map(|position| declared(column, edges, position)).collect(),
            );
        }
        let (kind, codes) = self.listed_codes(column, table)?;
        let mut buckets: Vec<Bucket> = Vec::new();
        for key in codes.into_iter().map(|code| kind.value(code)) {
            match self.policy.merge.category_of(column, &key) {
                Some(merged) if buckets.iter().any(|it| it.filter == merged.filter) => {}
                Some(merged) => buckets.push(merged),
                None => buckets.push(Bucket { filter: Filter::equal(column, key.clone()), key }),
            }
        }
        Some(buckets)
    }

    /// The values of a column with no declared buckets, before any are merged.
    pub(crate) fn listed_codes<'a>(
        &'a self,
        column: &Name,
        table: &'a Table,
    ) -> Option<(&'a Kind, Vec<i128>)> {
        if let Some(prior) = self.secret.prior(column) {
            let codes = || match &prior.support {
                Support::Range(low, high) => (*low..=*high).collect(),
                Support::Listed(codes) => codes.to_vec(),
            };
            return (prior.count() <= MAX_BUCKETS as u128).then(|| (&prior.kind, codes()));
        }
        let is_listed = self.is_public(column) || self.secret.carriers().contains(&column);
        let public = table.column(column).filter(|_| is_listed)?;
        (public.domain().len() <= MAX_BUCKETS).then(|| (public.kind(), public.domain().into()))
    }

    /// The declared bucket or the merged category that holds `code`.
    pub fn category_of(&self, column: &Column, code: i128) -> Option<Bucket> {
        let merged = || self.policy.merge.category_of(column.name(), &column.kind().value(code));
        self.bucket_of(column.name(), code).or_else(merged)
    }

    /// The first code of each declared bucket but the lowest, if `column` has declared buckets.
    pub fn edges(&self, column: &str) -> Option<Vec<i128>> {
        let edges = self.policy.buckets.get(column)?;
        let scale = self.column(column)?.scale?;
        Some(edges.iter().map(|edge| edge.ceil_at(scale)).collect())
    }

    /// The declared bucket that holds `code`.
    pub fn bucket_of(&self, column: &Name, code: i128) -> Option<Bucket> {
        let position = self.edges(column)?.partition_point(|&edge| edge <= code);
        Some(declared(column, self.policy.buckets.get(column)?, position))
    }

    /// Whether `test` cuts its column only where the policy's `buckets` do.
    pub(crate) fn respects_buckets(&self, test: &Test) -> bool {
        let Some(edges) = self.edges(&test.column) else { return true };
        let scale = self.column(&test.column).and_then(|column| column.scale).unwrap_or(0);
        test.values().iter().filter_map(Value::as_number).all(|value| {
            let below = edges.contains(&value.ceil_at(scale));
            let above = edges.contains(&value.floor_at(scale).saturating_add(1));
            match test.operator {
                Operator::Ge | Operator::Lt => below,
                Operator::Gt | Operator::Le => above,
                _ => below && above,
            }
        })
    }
}

fn declared(column: &Name, edges: &[Decimal], position: usize) -> Bucket {
    let (low, high) = (edges[..position].last(), edges.get(position));
    let end = |operator, edge: Option<&Decimal>| {
        edge.map(|edge| Filter::test(column, operator, Value::Number(*edge))).unwrap_or_default()
    };
    let key = format!(
        "{}, {})",
        low.map_or("(-inf".into(), |low| format!("[{}", low.trimmed())),
        high.map_or("inf".into(), |high| high.trimmed().to_string())
    );
    Bucket { key: key.as_str().into(), filter: end(Operator::Ge, low).and(end(Operator::Lt, high)) }
}
