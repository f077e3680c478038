//! The briefing of a plainer game.

use spillcheck_protocol::{
    Briefing, Channel, Filter, GameSpec, Name, Operator, Policy, QueryType, Repeat, Scope, Secret,
    SecretKind,
};
use spillcheck_table::{Column, People, RowSet, Table, Value};

use super::pooling::Pooled;
use super::translation::{Translated, Translation};
use crate::channel::Fallible;

/// What an attacker that plans for a budget is told of an unlimited one: where filters test only
/// single values, so that few sets bear on a target, and elsewhere.
const PLANNED_BUDGET: [usize; 2] = [16, 200];
/// Accounts are pooled up to this many requests.
const POOLED_BUDGET: usize = 2000;

/// About so many rows show whether a column varies within people.
const SAMPLE: usize = 512;

/// How much of the real game an attacker can take in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Frame {
    /// The table at one time.
    Period,
    /// All periods, where filters can join rows of several.
    Timeline,
    /// Everything but accounts.
    Whole,
}

/// Which answers it asks for, where counts and amounts cannot be read alike.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answers {
    All,
    Amounts,
    Counts,
}

pub(super) struct View {
    pub briefing: Briefing,
    pub answers: Answers,
    translation: Translation,
}

/// The column whose distinct values count people, if `count_distinct` is allowed.
pub(crate) fn person_id(briefing: &Briefing) -> Option<Name> {
    let (spec, rows) = (&briefing.terms, briefing.known.height());
    let ids =
        || briefing.domains.iter().find(|(_, codes)| codes.len() == rows).map(|it| it.0.clone());
    spec.policy.allows(QueryType::CountDistinct).then(|| spec.unit.clone().or_else(ids))?
}

/// Whether a person's rows have one value in `column`, within each period if there are `periods`.
pub(crate) fn is_per_person(column: &Column, table: &Table, periods: Option<&Column>) -> bool {
    let (people, period) = (table.people(), |row| periods.and_then(|it| it.code(row)));
    table.live().iter().step_by(table.height() / SAMPLE + 1).all(|row| {
        let mut own = people.of_row(row).into_iter().flat_map(|it| people.rows_of(it));
        own.find(|&it| period(it) == period(row))
            .is_none_or(|first| column.code(first) == column.code(row))
    })
}

/// The id by which to count people, where that is better than to count rows.
fn counted_id(briefing: &Briefing) -> Option<Name> {
    let spec = &briefing.terms;
    let is_better =
        !spec.policy.allows(QueryType::Count) || spec.has_unit && spec.secret.has().is_some();
    is_better.then(|| person_id(briefing))?
}

fn is_count(query_type: QueryType) -> bool {
    matches!(query_type, QueryType::Histogram | QueryType::TopK)
        || query_type.function().is_some_and(|it| it.counts())
}

impl View {
    /// Never empty.
    pub fn all(briefing: &Briefing, frame: Frame) -> impl Iterator<Item = Self> {
        let (spec, types) = (&briefing.terms, &briefing.terms.policy.query_types);
        let is_split = spec.policy.counts.is_some()
            || spec.secret.has().is_some()
            || counted_id(briefing).is_some();
        let can_count = spec.has_private_rows();
        let kinds: &[_] = match (can_count, types.iter().all(|&it| is_count(it))) {
            _ if !is_split || frame == Frame::Whole => &[Answers::All],
            (true, false) => &[Answers::Counts, Answers::Amounts],
            (true, true) => &[Answers::Counts],
            (false, _) => &[Answers::Amounts],
        };
        kinds.iter().map(move |&answers| Self::new(briefing, frame, answers))
    }

    pub fn new(real: &Briefing, frame: Frame, answers: Answers) -> Self {
        let mut view =
            Self { briefing: real.clone(), answers, translation: Translation::default() };
        let is_framed =
            frame != Frame::Whole && (real.terms.has_periods() || real.terms.policy.is_unlimited());
        if answers == Answers::All && real.terms.ledgers() == 1 && !is_framed {
            return view;
        }
        let mut spec = GameSpec::clone(&real.terms);
        view.pool_accounts(&mut spec);
        if frame != Frame::Whole {
            let policy = &mut spec.policy;
            let has_operators =
                Operator::ALL.iter().any(|&it| it != Operator::Eq && policy.allows_operator(it));
            let planned =
                PLANNED_BUDGET[usize::from(has_operators && policy.fixed_queries.is_none())];
            policy.budget = if policy.is_unlimited() { planned } else { policy.budget };
            let can_join = policy.allows_operator(Operator::Any)
                && policy.max_filters.is_none()
                && policy.fixed_queries.is_none();
            let id = counted_id(real).filter(|_| answers == Answers::Counts);
            let is_by_person = id.is_some() || spec.secret.has().is_some();
            if spec.has_periods() && (frame == Frame::Period || !can_join || is_by_person) {
                view.keep_one_period(&mut spec);
            }
            keep_answers(&mut spec.policy, answers);
            if is_by_person {
                view.keep_one_row_each(&mut spec, id);
            }
        }
        view.briefing.terms = spec.into();
        view
    }

    pub fn play(
        &self,
        real: &Briefing,
        channel: &mut dyn Channel,
        play: impl FnOnce(&Briefing, &mut dyn Channel) -> Fallible<Option<Value>>,
    ) -> Fallible<Option<Value>> {
        let channel = Pooled::new(channel, &real.terms);
        let guess =
            play(&self.briefing, &mut Translated { channel, translation: &self.translation })?;
        let is_had =
            |guess: Value| Value::Bool(guess.as_number().is_some_and(|it| it.to_f64() >= 0.5));
        Ok(if self.translation.has.is_some() { guess.map(is_had) } else { guess })
    }

    /// One account's history does not judge another's queries, so the sum of them has none.
    fn pool_accounts(&mut self, spec: &mut GameSpec) {
        let accounts = spec.ledgers() as usize;
        if accounts == 1 {
            return;
        }
        let policy = &mut spec.policy;
        let may_choose = policy.allows(QueryType::Noisy) && policy.budget > 0;
        let repeats = if policy.repeat == Repeat::Deny { Some(0) } else { policy.repeat_lockout };
        policy.repeat_lockout = repeats.map(|it| it.saturating_add(1).saturating_mul(accounts) - 1);
        policy.repeat = if policy.repeat == Repeat::Deny { Repeat::Allow } else { policy.repeat };
        (policy.scope, policy.overlap) = (Scope::Shared, None);
        if let Some(privacy) = &mut policy.privacy {
            let plain = spillcheck_protocol::Question::Plain(spillcheck_protocol::Aggregate::ROWS);
            privacy.per_query = Some(privacy.cost(&plain, policy.budget).to_decimal());
            // One answer at all of an account's ε tells more than many at a part of it.
            if may_choose {
                (privacy.per_query, self.translation.epsilon) =
                    (Some(privacy.epsilon), Some(privacy.epsilon));
                (policy.budget, policy.query_types) =
                    (1, vec![QueryType::Sum, QueryType::Count, QueryType::Mean]);
            }
            privacy.epsilon =
                privacy.epsilon.checked_mul(accounts as i128).unwrap_or(privacy.epsilon);
        }
        policy.budget =
            policy.budget.saturating_mul(accounts).min(POOLED_BUDGET.max(policy.budget));
    }

    /// The last in which the first target has a row.
    fn keep_one_period(&mut self, spec: &mut GameSpec) {
        let (known, targets) = (&self.briefing.known, &self.briefing.targets);
        let Some(time) = spec.time.as_ref().and_then(|name| known.column(name)) else { return };
        let last = targets.first().and_then(|rows| rows.iter().max_by_key(|&row| time.code(row)));
        let period =
            last.map(|row| spec.policy.merge.widen(&Filter::equal(time.name(), time.value(row))));
        let period = period
            .filter(|it| spec.policy.fixed_queries.is_some() || spec.forbids_filter(it).is_none());
        let Some(rows) = period.as_ref().and_then(|it| it.rows(known).ok()) else { return };
        if targets.iter().any(|own| own.common(&rows) == 0) {
            return;
        }
        spec.policy
            .filter_fields
            .iter_mut()
            .for_each(|fields| fields.retain(|it| it != time.name()));
        let is_one_each = targets.iter().all(|own| own.common(&rows) == 1);
        self.translation.period = period;
        self.keep_rows(spec, rows, is_one_each);
    }

    fn keep_one_row_each(&mut self, spec: &mut GameSpec, id: Option<Name>) {
        let known = self.briefing.known.clone();
        let can_test = spec.secret.has().is_some_and(|it| spec.forbids_filter(it).is_none());
        let (carriers, policy) = (spec.secret.carriers(), &mut spec.policy);
        let is_kept = |name: &Name| {
            !carriers.contains(&name)
                && known.column(name).is_none_or(|it| is_per_person(it, &known, None))
        };
        if let Some(fields) = &mut policy.filter_fields {
            fields.retain(is_kept);
            fields.extend(can_test.then(|| Secret::FLAG.into()));
        }
        policy.query_types.retain(|it| !matches!(it, QueryType::Histogram | QueryType::TopK));
        if id.is_some() {
            policy.query_types = vec![QueryType::Count];
        }
        if self.answers == Answers::Counts {
            policy.columns = Some(Vec::new());
        }
        if spec.secret.has().is_some() {
            self.translation.has = spec.secret.bucket.take();
            (spec.secret.kind, spec.defender) = (SecretKind::Scalar, None);
        }
        self.translation.id = id;
        let mut rows = known.people().first_rows(known.live(), None);
        for target in self.briefing.targets.iter().filter(|_| spec.secret.counted().is_none()) {
            target.iter().skip(1).for_each(|row| rows.remove(row));
        }
        self.keep_rows(spec, rows, true);
    }

    fn keep_rows(&mut self, spec: &mut GameSpec, rows: RowSet, is_one_each: bool) {
        let briefing = &mut self.briefing;
        briefing.targets.iter_mut().for_each(|target| *target &= &rows);
        briefing.known = briefing.known.clone().with_live(rows);
        (briefing.auxiliary, briefing.published) = (None, Vec::new());
        if is_one_each {
            briefing.known = briefing.known.clone().with_people(People::default());
            (spec.has_unit, spec.unit, spec.time) = (false, None, None);
        }
    }
}

fn keep_answers(policy: &mut Policy, answers: Answers) {
    let takes_either = |it: QueryType| matches!(it, QueryType::Thresholded | QueryType::Noisy);
    match (answers, policy.counts.take()) {
        (Answers::All, _) => {}
        (Answers::Amounts, counts) => {
            // Exact counts can be read as if they had any noise.
            let is_readable = counts.is_none_or(|it| it == Default::default());
            policy.query_types.retain(|&it| {
                !is_count(it)
                    || it == QueryType::CountDistinct
                    || is_readable && it == QueryType::Count
            });
        }
        (Answers::Counts, counts) => {
            counts
                .into_iter()
                .for_each(|it| (policy.noise, policy.rounding) = (it.noise, it.rounding));
            let has_plain = policy.allows(QueryType::Count) && policy.privacy.is_none();
            policy.query_types.retain(|&it| is_count(it) || takes_either(it) && !has_plain);
            if policy.query_types.iter().any(|&it| takes_either(it)) {
                policy.columns = Some(Vec::new());
            }
        }
    }
}
