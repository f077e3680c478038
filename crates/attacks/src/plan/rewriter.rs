//! Rewrites a filter with only the operators that a policy allows.

use std::borrow::Cow;
use std::ops::Range;

use spillcheck_protocol::{Briefing, Condition, Filter, Name, Operator, Predicate, Support};
use spillcheck_table::{Table, Value};

pub(super) struct FilterRewriter<'a> {
    pub briefing: &'a Briefing,
    /// The columns that a filter may name. The rows are not used.
    pub table: &'a Table,
}

/// A longer list of values is not worth writing.
const MAX_VALUES: usize = 2000;

impl FilterRewriter<'_> {
    /// An allowed filter for the same rows, if there is one.
    pub fn rewrite(&self, predicate: &Predicate) -> Option<Filter> {
        let rewritten = |parts: &[Predicate]| {
            parts.iter().map(|part| self.rewrite(part)).collect::<Option<Vec<_>>>()
        };
        match predicate {
            Predicate::Is(column, condition) => self.condition(column, condition),
            Predicate::All(parts) => {
                self.allowed(rewritten(parts)?.into_iter().fold(Filter::default(), Filter::and))
            }
            Predicate::Any(parts) => self.either(rewritten(parts)?),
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
        let known =
            self.briefing.known.column(name).filter(|_| self.briefing.terms.is_public(name));
        let missing = self
            .allowed(Filter::equal(name, Value::Null))
            .filter(|_| condition.matches(None) && known.is_none_or(|known| !known.is_complete()));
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
            .or_else(|| self.spans(name, condition))
            .or_else(|| self.allowed(can_negate.then(|| each(false))??.negated()))
            .or_else(|| self.allowed(each(true)?));
        match missing {
            Some(missing) if condition.ranges().is_empty() => Some(missing),
            Some(missing) => self.either(vec![present?, missing]),
            None => present,
        }
    }

    /// The codes worth telling apart: a public column's own, or those that a secret can take.
    /// `None` where they are unknown or too many.
    fn domain(&self, name: &Name) -> Option<Cow<'_, [i128]>> {
        let spec = &self.briefing.terms;
        match spec.secret.prior(name).map(|prior| (&prior.support, prior.count())) {
            None => spec.is_public(name).then(|| self.briefing.domain(name).into()),
            Some((Support::Listed(codes), _)) => Some(codes.into()),
            Some((Support::Range(low, high), count)) => {
                (count <= MAX_VALUES as u128).then(|| (*low..=*high).collect())
            }
        }
    }

    /// A range of numbers by its own ends, which is the only form allowed under `buckets`.
    fn span(&self, name: &Name, (low, high): (i128, i128)) -> Option<Filter> {
        let kind = self.table.column(name)?.kind();
        kind.scale()?;
        let test = |operator, code| self.allowed(Filter::test(name, operator, kind.value(code)));
        let lower = match low {
            i128::MIN => Filter::default(),
            _ => test(Operator::Ge, low).or_else(|| test(Operator::Gt, low - 1))?,
        };
        let upper = match high {
            i128::MAX => Filter::default(),
            _ => test(Operator::Le, high).or_else(|| test(Operator::Lt, high + 1))?,
        };
        Some(lower.and(upper))
    }

    /// Ranges of numbers joined by `any`, or `not` the one range that they leave out.
    fn spans(&self, name: &Name, condition: &Condition) -> Option<Filter> {
        let gap = match *condition.ranges() {
            [] => return None,
            [(i128::MIN, i128::MAX)] => None,
            [(i128::MIN, below)] => Some((below + 1, i128::MAX)),
            [(above, i128::MAX)] => Some((i128::MIN, above - 1)),
            [(i128::MIN, below), (above, i128::MAX)] => Some((below + 1, above - 1)),
            _ => None,
        };
        gap.and_then(|gap| self.allowed(self.span(name, gap)?.negated())).or_else(|| {
            let each = condition.ranges().iter().map(|&range| self.span(name, range));
            self.allowed(Filter::any_of(each.collect::<Option<_>>()?))
        })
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
        let domain = self.domain(name).unwrap_or_default();
        let run = |&(low, high): &(i128, i128)| {
            domain.partition_point(|&code| code < low)..domain.partition_point(|&code| code <= high)
        };
        condition.ranges().iter().map(run).filter(|run| !run.is_empty()).collect()
    }

    /// The domain's codes that match, or that do not, unless there are too many to list.
    fn codes(&self, name: &Name, condition: &Condition, matching: bool) -> Option<Vec<i128>> {
        let (domain, runs) = (self.domain(name)?, self.runs(name, condition));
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
        let direct = || match condition.ranges() {
            &[range] => self.span(name, range),
            _ => None,
        };
        let Some(domain) = self.domain(name) else { return direct() };
        let kind = self.table.column(name)?.kind();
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
            .or_else(direct)
            .or_else(|| listed(Operator::Ne, Operator::NotIn, false))
            .or_else(|| listed(Operator::Eq, Operator::In, true))
    }
}
