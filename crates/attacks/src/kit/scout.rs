//! Finds filters for the sets of rows that an attack needs, from the briefing alone.

use std::cmp::Reverse;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Briefing, Filter, GameSpec, Knowledge, Operator, Predicate, Prior};
use spillcheck_table::{Column, RowSet, Table, Value};

use super::dialect::Dialect;
use super::view::view;

/// A filter that the policy allows, and the rows it is expected to match.
#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub filter: Filter,
    pub rows: RowSet,
}

/// One cell of the secret.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    /// The position of `prior` in the secret.
    pub field: usize,
    pub prior: &'a Prior,
    pub rows: &'a RowSet,
}

pub(crate) struct Scout<'a> {
    pub briefing: &'a Briefing,
    /// The rows to plan on. See `view`.
    pub table: Table,
    pub targets: Vec<RowSet>,
    /// The positions of the public columns that filters may use, most telling first.
    fields: Vec<usize>,
}

/// How many of a column's values to try as groups and cuts.
const TRIES_A_COLUMN: usize = 6;
/// The most people that a filter names one by one.
const MAX_NAMED: usize = 256;

impl<'a> Scout<'a> {
    pub fn new(briefing: &'a Briefing, rng: &mut Rng) -> Self {
        let (table, targets) = view(briefing, rng);
        Self::on(briefing, table, targets)
    }

    fn on(briefing: &'a Briefing, table: Table, targets: Vec<RowSet>) -> Self {
        let spec = &briefing.terms;
        let name = |at: usize| table.columns()[at].name();
        let usable =
            |&at: &usize| spec.is_public(name(at)) && spec.filter_fields().contains(name(at));
        let mut fields: Vec<_> = (0..table.columns().len()).filter(usable).collect();
        fields.sort_by_key(|&at| {
            let buckets = spec.policy.buckets.get(name(at)).map(|edges| edges.len() + 1);
            let values = briefing.domain(name(at)).len().min(buckets.unwrap_or(usize::MAX));
            (table.people().unit() != Some(name(at)), Reverse(values))
        });
        Self { briefing, table, targets, fields }
    }

    /// For an attacker that has no planning to do.
    pub fn as_told(briefing: &'a Briefing) -> Self {
        Self::on(briefing, briefing.known.clone(), briefing.targets.clone())
    }

    pub fn spec(&self) -> &'a GameSpec {
        &self.briefing.terms
    }

    pub fn goals(&self) -> Vec<Goal<'_>> {
        let priors = || self.spec().secret.priors.iter().enumerate();
        self.targets
            .iter()
            .flat_map(|rows| priors().map(move |(field, prior)| Goal { field, prior, rows }))
            .collect()
    }

    pub fn fields(&self) -> impl Iterator<Item = &Column> {
        self.fields.iter().map(|&at| &self.table.columns()[at])
    }

    /// Whether the rows planned on are the real ones.
    pub fn knows_rows(&self) -> bool {
        self.briefing.knowledge != Knowledge::Target
    }

    /// `filter`, reworded if the policy forbids its operators. `None` if it cannot be said.
    pub fn group(&self, filter: Filter) -> Option<Group> {
        let predicate = Predicate::bind(&filter, &self.table).ok()?;
        if self.spec().forbids_filter(&filter).is_none() {
            return Some(Group { rows: predicate.rows(&self.table), filter });
        }
        let filter = Dialect { briefing: self.briefing, table: &self.table }.say(&predicate)?;
        Some(Group { rows: filter.rows(&self.table).ok()?, filter })
    }

    /// As `group`, for a filter that may also test the secret's columns, whose rows are unknown.
    pub fn say(&self, filter: Filter) -> Option<Filter> {
        if self.spec().forbids_filter(&filter).is_none() {
            return Some(filter);
        }
        let priors = self.spec().secret.priors.iter();
        let secret = priors.filter_map(|prior| Some((prior.column.as_ref()?, &prior.kind)));
        let public = self.fields().map(|column| (column.name(), column.kind()));
        let empty = public.chain(secret).map(|(name, kind)| Column::new(name, kind.clone(), []));
        let table = &Table::new(empty.collect())?;
        Dialect { briefing: self.briefing, table }.say(&Predicate::bind(&filter, table).ok()?)
    }

    /// A number of people, among the rows planned on. Stand-ins say little of the table's size.
    pub fn scaled(&self, people: usize) -> usize {
        if self.knows_rows() { people } else { people.min(self.table.height() / 4) }
    }

    /// Whether the guards on size should let a set through. On stand-ins, a guess: see `ranked`.
    pub fn is_answerable(&self, rows: &RowSet) -> bool {
        let (policy, people) = (&self.spec().policy, self.table.people());
        let least = policy.min_group_size;
        let needed = self.scaled(least);
        people.count(rows, needed) >= needed
            && !(policy.protect_complement && people.few(&(self.table.live() - rows), least))
    }

    /// The test that holds `row`'s own value, or its bucket. It is false, not unknown, for a
    /// missing cell where the policy lets it say so, which keeps its negation exact.
    pub fn pin(&self, column: &Column, row: usize) -> Filter {
        let bucket = column.code(row).and_then(|code| self.spec().bucket_of(column.name(), code));
        let equal = bucket.map_or_else(
            || Filter::equal(column.name(), column.value(row)),
            |bucket| bucket.filter,
        );
        let may_lack = !column.is_complete() || !self.knows_rows();
        match may_lack
            && column.code(row).is_some()
            && self.spec().policy.allows_operator(Operator::Missing)
        {
            true => equal.and(Filter::test(column.name(), Operator::Missing, Value::Bool(false))),
            false => equal,
        }
    }

    /// The test that leaves out `row`'s own value, or its bucket.
    pub fn avoid(&self, column: &Column, row: usize) -> Filter {
        let bucket = column.code(row).and_then(|code| self.spec().bucket_of(column.name(), code));
        bucket.map_or_else(
            || Filter::test(column.name(), Operator::Ne, column.value(row)),
            |bucket| bucket.filter.negated(),
        )
    }

    /// The smallest group that holds all of `rows`: those rows alone, unless others look the same.
    pub fn isolate(&self, rows: &RowSet) -> Option<Group> {
        self.sayable(self.pinpoint(rows)?)
    }

    /// A group as the policy lets it be said, if it lets it be said at all.
    pub fn sayable(&self, group: Group) -> Option<Group> {
        match self.spec().forbids_filter(&group.filter) {
            None => Some(group),
            Some(_) => self.group(group.filter).filter(|said| said.rows == group.rows),
        }
    }

    /// As `isolate`, but with any operator. It is a part to build with: "all but these" can often
    /// be said where "these" cannot.
    pub fn pinpoint(&self, rows: &RowSet) -> Option<Group> {
        let (mut options, mut found) = (Vec::new(), rows.emptied());
        for row in rows.iter() {
            if !found.contains(row) {
                let option = self.narrow(row, rows);
                found |= &option.rows;
                options.push(option.filter);
            }
            if options.len() > MAX_NAMED {
                return None;
            }
        }
        Some(Group { filter: Filter::any_of(options), rows: found })
    }

    /// Pins `row`'s values, a column at a time, until nobody outside `wanted` is left.
    fn narrow(&self, row: usize, wanted: &RowSet) -> Group {
        let mut group = Group { filter: Filter::default(), rows: self.table.live().clone() };
        for column in self.fields() {
            if self.knows_rows() && group.rows.is_subset(wanted) {
                break;
            }
            let pin = self.pin(column, row);
            let Ok(predicate) = Predicate::bind(&pin, &self.table) else { continue };
            let rows = predicate.within(&self.table, &group.rows);
            if rows != group.rows || !self.knows_rows() {
                group = Group { filter: group.filter.and(pin), rows };
            }
        }
        group
    }

    /// Broad, simple groups to hide a target in: what is published, everyone, then cuts of each column.
    pub fn covers(&self) -> impl Iterator<Item = Group> {
        let published =
            self.briefing.published.iter().map(|exchange| exchange.query.filter.clone());
        let cuts = (0..TRIES_A_COLUMN).flat_map(move |turn| {
            self.fields().flat_map(move |column| {
                let edges = self.spec().edges(column.name());
                let domain = edges.as_deref().unwrap_or(self.briefing.domain(column.name()));
                // The middle value first, then outwards.
                let at = if domain.len() > TRIES_A_COLUMN {
                    domain.len() * [4, 3, 5, 2, 6, 1][turn] / 8
                } else {
                    turn
                };
                let value = domain.get(at).map(|&code| column.kind().value(code));
                let test =
                    move |operator| Some(Filter::test(column.name(), operator, value.clone()?));
                [Operator::Lt, Operator::Eq, Operator::Ne].into_iter().filter_map(test)
            })
        });
        let mut seen = Vec::new();
        let filters = published
            .filter(|filter| self.spec().is_public_filter(filter))
            .chain([Filter::default()])
            .chain(cuts);
        filters.filter_map(|filter| self.group(filter)).filter(move |group| {
            let fresh = !group.rows.is_empty() && !seen.contains(&group.rows);
            seen.extend(fresh.then(|| group.rows.clone()));
            fresh
        })
    }

    pub fn union(&self, first: &Group, second: &Group) -> Option<Group> {
        self.group(Filter::any_of(vec![first.filter.clone(), second.filter.clone()]))
    }

    pub fn without(&self, group: &Group, removed: &Group) -> Option<Group> {
        self.group(group.filter.clone().and(removed.filter.clone().negated()))
    }

    /// `cover` with `part` and without it: two sets that differ by exactly `part`.
    pub fn pair(&self, cover: &Group, part: &Group) -> Option<[Group; 2]> {
        let apart = self.knows_rows() && cover.rows.common(&part.rows) == 0;
        let without = if apart { cover.clone() } else { self.without(cover, part)? };
        let wanted = &without.rows | &part.rows;
        let with = if cover.rows == wanted { cover.clone() } else { self.union(&without, part)? };
        (with.rows == wanted && without.rows.common(&part.rows) == 0).then_some([with, without])
    }

    /// `rows` and enough people drawn at random to make up `size`.
    pub fn padded(&self, rows: &RowSet, size: usize, rng: &mut Rng) -> Option<Group> {
        let (people, mut rows) = (self.table.people(), rows.clone());
        if !self.knows_rows() || size > MAX_NAMED {
            return None;
        }
        let mut missing = size.saturating_sub(people.count(&rows, size));
        for _ in 0..64 * size {
            let row = rng.index(self.table.height());
            let fresh = missing > 0 && self.table.live().contains(row) && !rows.contains(row);
            if let Some(person) = people.of_row(row).filter(|_| fresh) {
                people.rows_of(person).for_each(|row| rows.insert(row));
                missing -= 1;
            }
        }
        self.isolate(&rows)
    }

    /// Exactly `size` of the people in `pool`, taken in the order of `rows`. Those who cannot be
    /// told apart come together or not at all.
    pub fn gather(
        &self,
        size: usize,
        pool: &RowSet,
        rows: impl Iterator<Item = usize>,
    ) -> Option<Group> {
        let (people, mut options, mut found) = (self.table.people(), Vec::new(), pool.emptied());
        let mut count = 0;
        for row in rows.filter(|&row| pool.contains(row)).take(8 * size + 32) {
            if count == size || size > MAX_NAMED {
                break;
            }
            let Some(person) = people.of_row(row).filter(|_| !found.contains(row)) else {
                continue;
            };
            let named = self.narrow(row, &RowSet::of(self.table.height(), people.rows_of(person)));
            let wider = &found | &named.rows;
            let more = people.count(&wider, size + 1);
            if more <= size && named.rows.is_subset(pool) {
                options.push(named.filter);
                (found, count) = (wider, more);
            }
        }
        (count == size).then(|| Group { filter: Filter::any_of(options), rows: found })
    }

    /// As `gather`, at random.
    pub fn draw(&self, size: usize, pool: &RowSet, rng: &mut Rng) -> Option<Group> {
        let (height, count) = (self.table.height(), pool.len());
        if count > 256 && count * 16 > height {
            return self.gather(size, pool, std::iter::repeat_with(|| rng.index(height)));
        }
        let mut rows: Vec<_> = pool.iter().collect();
        self.gather(size, pool, rng.sample(&mut rows, count.min(8 * size + 32)).iter().copied())
    }

    /// The groups that share one or two public values with `rows`.
    pub fn around(&self, rows: &RowSet) -> Vec<Group> {
        let pins = rows
            .first()
            .into_iter()
            .flat_map(|row| self.fields().map(move |column| self.pin(column, row)));
        let pins: Vec<_> = pins
            .filter_map(|pin| self.group(pin))
            .filter(|group| rows.is_subset(&group.rows))
            .take(12)
            .collect();
        let both = |a: &Group, b: &Group| Group {
            filter: a.filter.clone().and(b.filter.clone()),
            rows: &a.rows & &b.rows,
        };
        let pairs: Vec<_> = (0..pins.len())
            .flat_map(|i| pins[..i].iter().map(move |a| (a, i)))
            .map(|(a, i)| both(a, &pins[i]))
            .collect();
        pins.into_iter().chain(pairs).filter(|group| self.is_answerable(&group.rows)).collect()
    }

    /// The people who share all the public values of `rows`, leaving `column` aside.
    pub fn peers(&self, column: &Column, rows: &RowSet) -> Option<Group> {
        let row = rows.first()?;
        let others = self.fields().filter(|other| other.name() != column.name());
        self.group(others.map(|other| self.pin(other, row)).fold(Filter::default(), Filter::and))
    }

    /// As large a conjunction as it can find in which only `rows` have their value of `column`.
    pub fn base_for(&self, column: &Column, rows: &RowSet) -> Option<Group> {
        let row = rows.first()?;
        let same = &self.pin(column, row).rows(&self.table).ok()? - rows;
        let others = || self.fields().filter(|other| other.name() != column.name());
        let mut base = self.group(Filter::default())?;
        while let Some(twin) = (&base.rows & &same).first() {
            let tests =
                others().filter(|other| other.code(twin) != other.code(row)).flat_map(|other| {
                    let avoid = other.code(twin).map(|_| self.avoid(other, twin));
                    [Some(self.pin(other, row)), avoid]
                });
            let narrower =
                tests.flatten().filter_map(|test| self.group(base.filter.clone().and(test)));
            // Sheds the most lookalikes for the least loss of size.
            let shrink = |before: usize, after: usize| (before + 1) as f64 / (after + 1) as f64;
            let worth = |next: &Group| {
                (shrink(base.rows.common(&same), next.rows.common(&same)) - 1.0)
                    / shrink(base.rows.len(), next.rows.len())
            };
            let useful =
                narrower.filter(|next| rows.is_subset(&next.rows) && !next.rows.contains(twin));
            base = useful.max_by(|a, b| worth(a).total_cmp(&worth(b)))?;
        }
        Some(base)
    }
}
