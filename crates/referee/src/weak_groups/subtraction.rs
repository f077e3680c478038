//! Disclosure by differencing: weak groups that the policy refuses, and that are left when answered
//! parts are taken from an answered whole.

use spillcheck_protocol::{Bucket, Filter, GameSpec, Operator, OverlapRule};
use spillcheck_table::{Column, RowSet, Table, Value};

use super::group::{Split, WeakGroup, pairs, splits};
use crate::violations::breaks_dominance;

/// A weak group, and the answers that mark it off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subtraction {
    pub group: WeakGroup,
    /// The whole, and then the parts to take from it.
    pub filters: Vec<Filter>,
}

/// Within everyone, and within each value of a public column, the weak groups that another column
/// marks off. Each set passes the rules on one answer; whether they are all answered together is
/// for a host to say. It looks at the same pairs of columns as `weak_groups`.
pub fn subtractions(table: &Table, spec: &GameSpec) -> Vec<Subtraction> {
    let (splits, everyone) = (splits(table, spec), Filter::default());
    let (pairs, _) = pairs(&splits, table);
    let nested =
        pairs.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]).flat_map(|(outer, inner)| {
            outer.parts.iter().map(move |(bucket, rows)| (&bucket.filter, rows, inner))
        });
    let mut found = Vec::new();
    for (whole, rows, split) in splits.iter().map(|it| (&everyone, table.live(), it)).chain(nested)
    {
        for column in spec.secret.columns().filter_map(|name| table.column(name)) {
            let rows = rows & &column.present();
            found.extend(Breakdown { table, spec, column, whole, rows, split }.subtractions());
        }
    }
    found
}

/// One total, and its parts by one column.
struct Breakdown<'a> {
    table: &'a Table,
    spec: &'a GameSpec,
    /// What is totalled.
    column: &'a Column,
    whole: &'a Filter,
    rows: RowSet,
    split: &'a Split,
}

impl Breakdown<'_> {
    fn subtractions(&self) -> Vec<Subtraction> {
        if !self.is_answered(&self.rows) {
            return Vec::new();
        }
        let parts = self.split.parts.iter().filter(|(_, rows)| rows.common(&self.rows) > 0);
        let (answered, refused): (Vec<_>, Vec<_>) = parts
            .map(|(bucket, rows)| (bucket, rows & &self.rows))
            .partition(|(_, rows)| self.is_answered(rows));
        let keyed = (answered.iter().chain(&refused))
            .fold(self.rows.emptied(), |all, (_, rows)| &all | rows);
        let singly = refused.iter().filter_map(|(bucket, rows)| self.part(bucket, rows, &keyed));
        self.remainder(&answered, &refused, &keyed).into_iter().chain(singly).collect()
    }

    /// The whole, less each answered part: the refused parts and the blank keys together.
    fn remainder(
        &self,
        answered: &[(&Bucket, RowSet)],
        refused: &[(&Bucket, RowSet)],
        keyed: &RowSet,
    ) -> Option<Subtraction> {
        let rows = answered.iter().fold(self.rows.clone(), |rest, (_, rows)| &rest - rows);
        let filter = || {
            let blank =
                (*keyed != self.rows).then(|| Filter::equal(&self.split.column, Value::Null));
            let options = refused.iter().map(|(bucket, _)| bucket.filter.clone()).chain(blank);
            self.within(Filter::any_of(options.collect()))
        };
        let group = self.weak(filter, &rows).filter(|_| !answered.is_empty())?;
        let parts = answered.iter().map(|(bucket, _)| self.within(bucket.filter.clone()));
        Some(Subtraction {
            group,
            filters: [self.whole.clone()].into_iter().chain(parts).collect(),
        })
    }

    /// The whole, less all its other parts in one query.
    fn part(&self, bucket: &Bucket, rows: &RowSet, keyed: &RowSet) -> Option<Subtraction> {
        // Anyone alone is a weak group, and marking one person off is what the games try.
        if self.table.people().few(rows, 2) {
            return None;
        }
        let group = self.weak(|| self.within(bucket.filter.clone()), rows)?;
        let others = self.all_but(bucket).filter(|_| self.is_answered(&(keyed - rows)))?;
        let whole = match *keyed == self.rows {
            true => self.whole.clone(),
            false => {
                self.within(Filter::test(&self.split.column, Operator::Missing, Value::Bool(false)))
            }
        };
        Some(Subtraction { group, filters: vec![whole, self.within(others)] })
    }

    /// An allowed filter for the other buckets.
    fn all_but(&self, bucket: &Bucket) -> Option<Filter> {
        let name = &self.split.column;
        let others = || self.split.parts.iter().map(|(it, _)| it).filter(|it| it.key != bucket.key);
        let by_key = [
            Filter::test(name, Operator::Ne, bucket.key.clone()),
            Filter::test(name, Operator::NotIn, Value::List(vec![bucket.key.clone()])),
            Filter::test(
                name,
                Operator::In,
                Value::List(others().map(|it| it.key.clone()).collect()),
            ),
        ];
        // A declared bucket's key is a label, and no value of its column.
        let by_key = by_key.into_iter().filter(|_| !self.spec.policy.buckets.contains_key(name));
        let any = || Filter::any_of(others().map(|it| it.filter.clone()).collect());
        let mut wordings =
            by_key.chain([bucket.filter.clone().negated()]).chain(std::iter::once_with(any));
        wordings.find(|filter| self.spec.forbids_filter(filter).is_none())
    }

    /// `None` also for a group that `cells` never lets answers mark off.
    fn weak(&self, filter: impl FnOnce() -> Filter, rows: &RowSet) -> Option<WeakGroup> {
        let cells = self.spec.policy.overlap.filter(|overlap| overlap.rule == OverlapRule::Cells);
        if cells.is_some_and(|cells| self.table.people().few(rows, cells.min_difference)) {
            return None;
        }
        WeakGroup::of(filter, rows, self.column, self.table)
    }

    /// Whether a total of `rows` passes the rules on size and dominance.
    fn is_answered(&self, rows: &RowSet) -> bool {
        let policy = &self.spec.policy;
        let least = policy.min_group_size.max(1);
        let is_number = self.column.kind().scale().is_some();
        self.table.people().count(rows, least) == least
            && !(is_number && breaks_dominance(policy, self.column, rows, self.table))
    }

    fn within(&self, filter: Filter) -> Filter {
        self.whole.clone().and(filter)
    }
}
