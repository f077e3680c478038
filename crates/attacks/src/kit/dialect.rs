//! Says a filter again with only the operators that a policy allows.

use std::ops::Range;

use spillcheck_protocol::{Briefing, Condition, Filter, Name, Operator, Predicate};
use spillcheck_table::{Table, Value};

pub(super) struct Dialect<'a> {
    pub briefing: &'a Briefing,
    pub table: &'a Table,
}

/// A longer list of values is not worth spelling out.
const MAX_VALUES: usize = 2000;

impl Dialect<'_> {
    /// An allowed filter for the same rows, if there is one.
    pub fn say(&self, predicate: &Predicate) -> Option<Filter> {
        let said = |parts: &[Predicate]| {
            parts.iter().map(|part| self.say(part)).collect::<Option<Vec<_>>>()
        };
        match predicate {
            Predicate::Is(column, condition) => self.condition(column, condition),
            Predicate::All(parts) => {
                self.allowed(said(parts)?.into_iter().fold(Filter::default(), Filter::and))
            }
            Predicate::Any(parts) => self.either(said(parts)?),
        }
    }

    fn allowed(&self, filter: Filter) -> Option<Filter> {
        self.briefing.terms.forbids_filter(&filter).is_none().then_some(filter)
    }

    fn either(&self, options: Vec<Filter>) -> Option<Filter> {
        // One `not` a level: a or b is not (not a and not b), with the second `not` turned round.
        let by_negation =
            |rest: Filter, option: Filter| self.opposite(option).map(|opposite| rest.and(opposite));
        self.allowed(Filter::any_of(options.clone())).or_else(|| {
            self.allowed(options.into_iter().try_fold(Filter::default(), by_negation)?.negated())
        })
    }

    fn opposite(&self, filter: Filter) -> Option<Filter> {
        let negated = filter.negated();
        match Predicate::bind(&negated, self.table).ok()? {
            Predicate::Is(column, condition) => {
                self.comparison(&column, &condition).or(Some(negated))
            }
            _ => Some(negated),
        }
    }

    fn condition(&self, name: &Name, condition: &Condition) -> Option<Filter> {
        let column = self.table.column(name)?;
        let missing = self
            .allowed(Filter::equal(name, Value::Null))
            .filter(|_| condition.matches(None) && !column.is_complete());
        let each = |matching: bool| -> Option<Filter> {
            let codes = self.codes(name, condition, matching)?;
            let can_join =
                codes.len() == 1 || self.briefing.terms.policy.allows_operator(Operator::Any);
            let tests = codes.iter().map(|&code| self.one_value(name, code));
            can_join.then(|| tests.collect::<Option<_>>())?.map(Filter::any_of)
        };
        let can_negate = self.briefing.terms.policy.allows_operator(Operator::Not);
        let present = self
            .comparison(name, condition)
            .or_else(|| self.allowed(can_negate.then(|| each(false))??.negated()))
            .or_else(|| self.allowed(each(true)?));
        match missing {
            Some(missing) if condition.ranges().is_empty() => Some(missing),
            Some(missing) => self.either(vec![present?, missing]),
            None => present,
        }
    }

    /// One value, by whichever of `eq`, `in` and a closed range is allowed.
    fn one_value(&self, name: &Name, code: i128) -> Option<Filter> {
        let equal = Filter::equal(name, self.table.column(name)?.kind().value(code));
        match Predicate::bind(&equal, self.table).ok()? {
            Predicate::Is(_, condition) => self.comparison(name, &condition),
            _ => None,
        }
    }

    /// The runs of positions in the domain whose codes match.
    fn runs(&self, name: &Name, condition: &Condition) -> Vec<Range<usize>> {
        let domain = self.briefing.domain(name);
        let run = |&(low, high): &(i128, i128)| {
            domain.partition_point(|&code| code < low)..domain.partition_point(|&code| code <= high)
        };
        condition.ranges().iter().map(run).filter(|run| !run.is_empty()).collect()
    }

    /// The domain's codes that match, or that do not, unless there are too many to list.
    fn codes(&self, name: &Name, condition: &Condition, matching: bool) -> Option<Vec<i128>> {
        let (domain, runs) = (self.briefing.domain(name), self.runs(name, condition));
        let inside: usize = runs.iter().map(Range::len).sum();
        if (if matching { inside } else { domain.len() - inside }) > MAX_VALUES {
            return None;
        }
        let starts = [0].into_iter().chain(runs.iter().map(|run| run.end));
        let gaps = starts
            .zip(runs.iter().map(|run| run.start).chain([domain.len()]))
            .map(|(start, end)| start..end);
        let wanted = if matching { runs.clone() } else { gaps.collect() };
        Some(wanted.into_iter().flat_map(|run| &domain[run]).copied().collect())
    }

    /// The matching values of the domain, without `any` or `not`.
    fn comparison(&self, name: &Name, condition: &Condition) -> Option<Filter> {
        let (kind, domain) = (self.table.column(name)?.kind(), self.briefing.domain(name));
        let test =
            |operator, code: i128| self.allowed(Filter::test(name, operator, kind.value(code)));
        let listed = |single, list, matching: bool| {
            let may_list = self.briefing.terms.policy.allows_operator(list);
            let codes = self.codes(name, condition, matching)?;
            let values = || Value::List(codes.iter().map(|&code| kind.value(code)).collect());
            let alone = if let [code] = codes.as_slice() { test(single, *code) } else { None };
            alone.or_else(|| self.allowed(Filter::test(name, list, may_list.then(values)?)))
        };
        let range = || {
            let [Range { start, end }] = <[_; 1]>::try_from(self.runs(name, condition)).ok()?;
            let lower = match start {
                0 => Filter::default(),
                _ => test(Operator::Ge, domain[start])
                    .or_else(|| test(Operator::Gt, domain[start - 1]))?,
            };
            let upper = match domain.get(end) {
                None => Filter::default(),
                Some(&next) => {
                    test(Operator::Le, domain[end - 1]).or_else(|| test(Operator::Lt, next))?
                }
            };
            Some(lower.and(upper))
        };
        range()
            .or_else(|| listed(Operator::Ne, Operator::NotIn, false))
            .or_else(|| listed(Operator::Eq, Operator::In, true))
    }
}
