//! What is asked, of which groups, and the tables of secret values that it is asked on.

use spillcheck_protocol::{Aggregate, Filter, GameSpec, Prior, Query, Question, Support};
use spillcheck_table::{Decimal, RowSet, Table};

use crate::system::fixture::{ProbeFixture, questions};

/// Each table is loaded anew, so it is kept to this many people where the threshold allows.
const PEOPLE: usize = 200;
const MAX_QUERIES: usize = 24;
/// The most values of a listed prior that are tried.
const MAX_LEVELS: usize = 8;
const LOW: Option<usize> = Some(0);
const HIGH: Option<usize> = Some(1);

/// For each person, the position of their secret values among the `levels`; `None` for their own.
pub(super) type Assignment = Vec<Option<usize>>;

/// Positions among `assignments` of the pairs that differ in the first person alone.
pub(super) const NEIGHBOURS: [[usize; 2]; 2] = [[0, 1], [2, 3]];

/// One session's queries, all about the first `size` people.
pub(super) struct Batch<'a> {
    pub size: usize,
    pub queries: Vec<Query>,
    table: Table,
    /// Each person's rows.
    people: &'a [Vec<usize>],
    priors: &'a [Prior],
}

/// Groups of the smallest sizes, of those about the threshold `least`, and of the largest.
pub(super) fn batches<'a>(fixture: &'a ProbeFixture, least: usize) -> Vec<Batch<'a>> {
    let (spec, wordings) = (fixture.spec(), fixture.wordings_of_few());
    let people = &fixture.people()[..fixture.population().min(PEOPLE.max(4 * least))];
    let mut sizes = vec![1, 2, 3, 10, least, least + 1, 2 * least, people.len() / 2];
    sizes.retain(|size| (1..people.len()).contains(size) && !wordings.is_empty());
    sizes.extend((!people.is_empty()).then_some(people.len()));
    sizes.sort();
    sizes.dedup();
    let (mut batches, room) = (Vec::new(), session_length(spec));
    for (turn, size) in sizes.into_iter().enumerate() {
        let table = fixture.laid_out(size);
        let table = table.clone().with_live(RowSet::of(table.height(), people.concat()));
        let filters = if size < people.len() { wordings.clone() } else { vec![Filter::default()] };
        let kinds = kinds(fixture, &table);
        // Each kind once, then again in other wordings while the session has room.
        let count = (kinds.len() * filters.len()).min(room.max(kinds.len()));
        let query = |nth: usize| {
            let Query { question, filter } = kinds[(nth + turn) % kinds.len()].clone();
            let wording = &filters[(nth % kinds.len() + nth / kinds.len() + turn) % filters.len()];
            Query { question, filter: wording.clone().and(filter) }
        };
        let all: Vec<_> = (0..count).map(query).filter(|it| spec.forbids(it).is_none()).collect();
        batches.extend(all.chunks(room).map(|queries| Batch {
            size,
            queries: queries.to_vec(),
            table: table.clone(),
            people,
            priors: &spec.secret.priors,
        }));
    }
    batches
}

/// How many queries the claimed budget and ε pay for.
fn session_length(spec: &GameSpec) -> usize {
    let (policy, question) = (&spec.policy, Question::Plain(Aggregate::ROWS));
    let paid = policy.privacy.as_ref().map_or(usize::MAX, |privacy| {
        (privacy.total().0 / privacy.cost(&question, policy.budget).0.max(1)) as usize
    });
    policy.budget.min(paid).clamp(1, MAX_QUERIES)
}

/// One allowed query of each type, for each secret column.
fn kinds(fixture: &ProbeFixture, table: &Table) -> Vec<Query> {
    let spec = fixture.spec();
    let whole = |question| Query { question, filter: Filter::default() };
    let mut all: Vec<_> =
        questions(spec).into_iter().chain(fixture.other_shapes()).map(whole).collect();
    // Where guards are claimed to read which rows match, the policy itself says that private
    // filters sway them, and attackers try that.
    let selects = spec.policy.min_group_size == 0 && spec.policy.overlap.is_none();
    for (name, prior) in spec.secret.priors.iter().filter_map(|it| Some((it.column.clone()?, it))) {
        if let Some(scale) = prior.kind.scale() {
            let threshold = Decimal::new(prior.bounds().1, scale);
            let aggregate = Aggregate::Sum(name.clone());
            all.push(whole(Question::Thresholded { aggregate, threshold }));
        }
        if selects {
            let highest = Filter::equal(&name, prior.kind.value(prior.bounds().1));
            let noisy = Question::Noisy { aggregate: Aggregate::ROWS, epsilon: None };
            let counts = [Question::Plain(Aggregate::ROWS), noisy];
            all.extend(counts.map(|question| Query { question, filter: highest.clone() }));
            if spec.buckets(&name, table).is_some() {
                all.push(whole(Question::Histogram { column: name }));
            }
        }
    }
    all.retain(|query| spec.forbids(query).is_none());
    all
}

/// The codes of a prior that are tried: its ends first, then others between them.
fn levels(prior: &Prior) -> Vec<i128> {
    let (low, high) = prior.bounds();
    let inner = match &prior.support {
        Support::Range(..) => vec![low.midpoint(high), 0],
        Support::Listed(codes) => {
            codes.iter().copied().step_by(codes.len().div_ceil(MAX_LEVELS)).collect()
        }
    };
    [low, high].into_iter().chain(inner.into_iter().filter(|&it| low < it && it < high)).collect()
}

impl Batch<'_> {
    /// One high value among low ones and the reverse, everyone at each level, and their own values.
    pub fn assignments(&self) -> Vec<Assignment> {
        let with = |first, rest| {
            (0..self.people.len()).map(|nth| if nth == 0 { first } else { rest }).collect()
        };
        let most = self.priors.iter().map(|prior| levels(prior).len()).max().unwrap_or(0);
        let extremes = [(LOW, LOW), (HIGH, LOW), (HIGH, HIGH), (LOW, HIGH), (None, None)];
        let others = (2..most).map(|level| (Some(level), Some(level)));
        extremes.into_iter().chain(others).map(|(first, rest)| with(first, rest)).collect()
    }

    /// The table with these values planted. Missing cells stay missing.
    pub fn table(&self, assignment: &Assignment) -> Table {
        self.priors.iter().fold(self.table.clone(), |table, prior| {
            let Some(column) = prior.column.as_ref().and_then(|it| self.table.column(it)) else {
                return table;
            };
            let (levels, mut cells) = (levels(prior), Vec::new());
            for (rows, level) in self.people.iter().zip(assignment) {
                let Some(level) = level else { continue };
                let rows: Vec<_> =
                    rows.iter().copied().filter(|&row| column.code(row).is_some()).collect();
                let parts = prior.parts(rows.len(), table.people().has_periods());
                cells.extend(spread(levels[level % levels.len()], parts as i128, rows));
            }
            table.with_column(column.patched(cells))
        })
    }
}

/// `code` in so many `parts`, one in each row.
fn spread(
    code: i128,
    parts: i128,
    rows: Vec<usize>,
) -> impl Iterator<Item = (usize, Option<i128>)> {
    rows.into_iter()
        .zip(0..)
        .map(move |(row, part)| (row, Some((code + part % parts).div_euclid(parts))))
}
