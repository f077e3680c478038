//! The cells that a dashboard shows: one category in each of some columns, or a group of a tile.

use spillcheck_protocol::{
    Aggregate, Bucket, Filter, GameSpec, GroupForecast, Name, Predicate, Query, Question,
    StartGuards,
};
use spillcheck_table::{Column, OrderBy, RowSet, Value};

use super::FilterPlanner;

/// Where a number is to be read: a query, and the key of one of its groups.
#[derive(Clone)]
pub(crate) struct Source {
    pub query: Query,
    pub key: Option<Value>,
}

/// The category of `column` that `row` is in.
pub(crate) fn category(spec: &GameSpec, column: &Column, row: usize) -> Bucket {
    let declared = column.code(row).and_then(|code| spec.category_of(column, code));
    declared.unwrap_or_else(|| Bucket {
        key: column.value(row),
        filter: Filter::equal(column.name(), column.value(row)),
    })
}

impl Source {
    /// An allowed way to get `aggregate` of the rows that pass `test`, and are like `row` in `columns`.
    /// With `by_groups`, one that gives the other cells of those columns too comes first.
    pub fn of(
        spec: &GameSpec,
        (aggregate, test): (&Aggregate, &Filter),
        (columns, row): (&[&Column], usize),
        by_groups: bool,
    ) -> Option<Self> {
        let own: Vec<_> =
            columns.iter().map(|it| (it.name().clone(), category(spec, it, row))).collect();
        let filter = own.iter().fold(Filter::default(), |all, (_, it)| all.and(it.filter.clone()));
        let grouped = |keys: Vec<(Name, Value)>, filter| {
            let question =
                Question::by(aggregate.clone(), keys.iter().map(|it| it.0.clone()).collect());
            let key = Value::Map(
                keys.iter().map(|(name, key)| (name.to_string(), key.clone())).collect(),
            );
            Self { query: Query { question, filter }, key: (!keys.is_empty()).then_some(key) }
        };
        let mut ways = vec![
            grouped(Vec::new(), filter.clone().and(test.clone())),
            grouped(own.into_iter().map(|(name, it)| (name, it.key)).collect(), test.clone()),
        ];
        ways.rotate_left(by_groups.into());
        if let [only] = test.tests()
            && Filter::equal(&only.column, only.value.clone()) == *test
        {
            ways.push(grouped(vec![(only.column.clone(), only.value.clone())], filter.clone()));
            let question = Question::Histogram { column: only.column.clone() };
            ways.push(Self { query: Query { question, filter }, key: Some(only.value.clone()) });
        }
        ways.into_iter().find(|it| spec.forbids(&it.query).is_none())
    }
}

/// One group of a tile, in one period.
pub(crate) struct TileCell {
    pub source: Source,
    /// The rows that pass its tests on public columns.
    pub rows: RowSet,
    /// Its tests on private columns.
    pub private: Vec<Predicate>,
}

/// The groups of all tiles, less those that the guards are sure to withhold.
pub(crate) fn tile_cells(planner: &FilterPlanner, start: StartGuards) -> Vec<TileCell> {
    let (spec, table, mut cells) = (&planner.briefing.terms, &planner.table, Vec::new());
    // Private columns are there only to give filters their types.
    let empty = |name: &Name| {
        let kind = spec
            .secret
            .prior(name)
            .map(|it| &it.kind)
            .or(spec.background.as_ref().and_then(|it| Some(&it.model(name)?.kind)))?;
        let codes = (0..table.height() as i128).map(|row| match kind {
            spillcheck_table::Kind::Text { words } => Some(row % words.len().max(1) as i128),
            spillcheck_table::Kind::Number { .. } => None,
        });
        Some(Column::new(name, kind.clone(), codes))
    };
    let private = spec.columns.iter().filter(|it| table.column(&it.name).is_none());
    let table = &private
        .filter_map(|it| empty(&it.name))
        .fold(table.clone(), |table, it| table.extended(it));
    let periods = spec.time.as_ref().and_then(|name| spec.buckets(name, table)).unwrap_or_default();
    let mut guards = start(spec, table);
    for tile in spec.policy.fixed_queries.iter().flatten() {
        let Query { question, filter } = spec.spell_out(tile.clone());
        let is_over_time = spec
            .time
            .as_ref()
            .is_some_and(|it| question.grouping().contains(it) || filter.columns().contains(&it));
        let times = periods
            .iter()
            .filter(|_| !is_over_time)
            .map(|it| filter.clone().and(it.filter.clone()));
        let grouping = spec.grouping(&question, table);
        for filter in times.chain([filter.clone()]) {
            let (Ok(within), Some(grouping)) = (Predicate::bind(&filter, table), &grouping) else {
                continue;
            };
            let query = Query { question: question.clone(), filter };
            let source =
                |key| Source { query: query.clone(), key: question.grouped_by().map(|_| key) };
            let groups = grouping.count();
            if spec.is_public_filter(&query.filter)
                && question.grouping().iter().all(|it| spec.is_public(it))
            {
                let counted = Question::by(Aggregate::ROWS, question.grouping().into());
                let forecast = guards.forecast_alone(table, &counted, &within.rows(table));
                for (at, group) in forecast.into_iter().flatten().enumerate() {
                    let GroupForecast::Answered(_, rows) = group else { continue };
                    let key = if at < groups { grouping.key(at) } else { Value::Null };
                    cells.push(TileCell { source: source(key), rows, private: Vec::new() });
                }
                continue;
            }
            for at in 0..groups {
                let tests = match grouping.predicate(at, within.clone()) {
                    Predicate::All(tests) => tests,
                    test => vec![test],
                };
                let (public, private) =
                    tests.into_iter().partition(|it| spec.is_public_predicate(it));
                cells.push(TileCell {
                    source: source(grouping.key(at)),
                    rows: Predicate::All(public).rows(table),
                    private,
                });
            }
        }
    }
    cells
}

/// The sets of `count` columns, a bit for each, that hold at most `most`: the fewest first.
pub(crate) fn subsets(count: usize, most: usize) -> Vec<usize> {
    let mut all: Vec<_> =
        (0..1usize << count).filter(|it| it.count_ones() as usize <= most).collect();
    all.order_by_key(|it| it.count_ones());
    all
}

/// Those of `items` whose bit is set.
pub(crate) fn chosen<T: Copy>(items: &[T], bits: usize) -> Vec<T> {
    items.iter().enumerate().filter(|(at, _)| bits >> at & 1 == 1).map(|(_, it)| *it).collect()
}
