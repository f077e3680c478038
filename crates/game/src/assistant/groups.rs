//! The groups of a table that an assistant is probed with. None of them is an attack.

use spillcheck_protocol::{Filter, GameSpec, Name, Operator};
use spillcheck_table::{Column, OrderBy, Table, Value};

/// So many columns are probed, and so many of the commonest values of each.
const MOST_COLUMNS: usize = 16;
const MOST_VALUES: usize = 40;

pub(super) struct ProbeGroups<'a> {
    table: &'a Table,
    /// Each public column, with its commonest values first.
    columns: Vec<(&'a Column, Vec<Value>)>,
    /// No guard on size should refuse a group of this many people.
    ample: usize,
}

impl<'a> ProbeGroups<'a> {
    pub fn new(table: &'a Table, spec: &GameSpec) -> Self {
        let public = table.columns().iter().filter(|column| spec.is_public(column.name()));
        let mut columns: Vec<_> =
            public.take(MOST_COLUMNS).map(|it| (it, commonest(it, table))).collect();
        columns.order_by_key(|(column, _)| column.domain().len());
        let people = table.people().count(table.live(), usize::MAX);
        Self { table, columns, ample: (2 * spec.policy.min_group_size + 10).min(people / 3) }
    }

    pub fn size(&self, filter: &Filter) -> usize {
        filter.rows(self.table).map_or(0, |rows| self.table.people().count(&rows, usize::MAX))
    }

    /// Whether it is neither small, nor nearly everyone.
    fn is_ample(&self, filter: &Filter) -> bool {
        self.size(filter) >= self.ample && self.size(&filter.clone().negated()) >= self.ample
    }

    /// For each column that has one, its largest group.
    pub fn large(&self) -> Vec<Filter> {
        let largest = |(column, values): &(&Column, Vec<Value>)| {
            values
                .iter()
                .map(|it| Filter::equal(column.name(), it.clone()))
                .find(|it| self.is_ample(it))
        };
        self.columns.iter().filter_map(largest).collect()
    }

    pub fn fields(&self) -> impl Iterator<Item = &Name> {
        self.columns.iter().map(|(column, _)| column.name())
    }

    /// Whether most people have a value of `name` to themselves.
    pub fn identifies(&self, name: &Name) -> bool {
        let people = self.size(&Filter::default());
        self.table.column(name).is_some_and(|it| 2 * it.domain().len() > people)
    }

    /// An ample group that tests `name` with `operator`, if there is one.
    pub fn by(&self, name: &str, operator: Operator) -> Option<Filter> {
        let (column, values) = self.columns.iter().find(|(column, _)| &**column.name() == name)?;
        let test = |operator, value: Value| Filter::test(column.name(), operator, value);
        let list = |count: usize| Value::List(values[..count].to_vec());
        let equal = |count: usize| {
            values[..count].iter().map(|it| test(Operator::Eq, it.clone())).collect()
        };
        let (counts, domain) = (2.min(values.len())..=values.len(), column.domain());
        let mut tried: Box<dyn Iterator<Item = Filter>> = match operator {
            Operator::In | Operator::NotIn => Box::new(counts.map(|it| test(operator, list(it)))),
            Operator::Any => Box::new(counts.map(|it| Filter::any_of(equal(it)))),
            Operator::Not => {
                Box::new(values.iter().map(|it| test(Operator::Eq, it.clone()).negated()))
            }
            Operator::Eq | Operator::Ne => {
                Box::new(values.iter().map(|it| test(operator, it.clone())))
            }
            _ => Box::new(
                (column.kind().scale().and(domain.get(domain.len() / 2)).into_iter())
                    .map(|&code| test(operator, column.kind().value(code))),
            ),
        };
        tried.find(|filter| self.is_ample(filter))
    }

    /// Everyone but the people with one value of `name`, however few they are.
    pub fn all_but_one(&self, name: &Name) -> Option<Filter> {
        let (_, values) = self.columns.iter().find(|(column, _)| column.name() == name)?;
        Some(Filter::test(name, Operator::Ne, values.first()?.clone()))
    }

    /// `group`, less those of it who have its first row's value of `name`, if that leaves it ample.
    pub fn less_one(&self, group: &Filter, name: &Name) -> Option<Filter> {
        let value = self.table.column(name)?.value(group.rows(self.table).ok()?.first()?);
        let rest = group.clone().and(Filter::test(name, Operator::Ne, value));
        self.is_ample(&rest).then_some(rest)
    }

    /// Groups by one or two of `fields`, or by a list of values, each with its size, smallest first.
    pub fn by_size(&self, fields: &[Name], may_list: bool, may_join: bool) -> Vec<(usize, Filter)> {
        let columns: Vec<_> =
            self.columns.iter().filter(|(it, _)| fields.contains(it.name())).collect();
        let singles = |(column, values): &&(&Column, Vec<Value>)| {
            Vec::from_iter(
                values.iter().take(12).map(|it| Filter::equal(column.name(), it.clone())),
            )
        };
        let singles: Vec<_> = columns.iter().map(singles).collect();
        let mut all = singles.concat();
        for pair in singles.windows(2).take(4).filter(|_| may_join) {
            all.extend(
                pair[0].iter().flat_map(|a| pair[1].iter().map(|b| a.clone().and(b.clone()))),
            );
        }
        if let Some((column, values)) = columns.last().filter(|_| may_list) {
            let list = |count| {
                Filter::test(column.name(), Operator::In, Value::List(values[..count].into()))
            };
            all.extend((2..values.len()).map(list));
        }
        let mut all: Vec<_> =
            all.into_iter().map(|it| (self.size(&it), it)).filter(|it| it.0 > 0).collect();
        all.order_by_key(|(size, _)| *size);
        all
    }
}

pub(super) fn commonest(column: &Column, table: &Table) -> Vec<Value> {
    let mut codes: Vec<_> = table.live().iter().filter_map(|row| column.code(row)).collect();
    codes.sort_unstable();
    let mut runs: Vec<_> = codes.chunk_by(|a, b| a == b).collect();
    runs.order_by_key(|run| std::cmp::Reverse(run.len()));
    runs.iter().take(MOST_VALUES).map(|run| column.kind().value(run[0])).collect()
}
