//! Says a filter again with only the operators that a policy allows.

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
        let each = |matching: bool| -> Option<Vec<_>> {
            let codes = self
                .briefing
                .domain(name)
                .iter()
                .filter(|&&code| condition.matches(Some(code)) == matching);
            let tests: Vec<_> = codes
                .take(MAX_VALUES + 1)
                .map(|&code| self.one_value(name, code))
                .collect::<Option<_>>()?;
            (tests.len() <= MAX_VALUES).then_some(tests)
        };
        let present = self
            .comparison(name, condition)
            .or_else(|| self.allowed(Filter::any_of(each(false)?).negated()))
            .or_else(|| self.allowed(Filter::any_of(each(true)?)));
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

    /// The matching values of the domain, without `any` or `not`.
    fn comparison(&self, name: &Name, condition: &Condition) -> Option<Filter> {
        let (kind, domain) = (self.table.column(name)?.kind(), self.briefing.domain(name));
        let test =
            |operator, code: i128| self.allowed(Filter::test(name, operator, kind.value(code)));
        let listed = |single, list, matching: bool| {
            let codes = domain.iter().filter(|&&code| condition.matches(Some(code)) == matching);
            let codes: Vec<_> = codes.take(MAX_VALUES + 1).copied().collect();
            let values = || Value::List(codes.iter().map(|&code| kind.value(code)).collect());
            let alone = if let [code] = codes.as_slice() { test(single, *code) } else { None };
            alone.or_else(|| {
                self.allowed(Filter::test(name, list, values()))
                    .filter(|_| codes.len() <= MAX_VALUES)
            })
        };
        let range = || {
            let first = domain.iter().position(|&code| condition.matches(Some(code)))?;
            let end = first
                + domain[first..].iter().take_while(|&&code| condition.matches(Some(code))).count();
            let lower = match first {
                0 => Filter::default(),
                _ => test(Operator::Ge, domain[first])
                    .or_else(|| test(Operator::Gt, domain[first - 1]))?,
            };
            let upper = match domain.get(end) {
                None => Filter::default(),
                Some(&next) => {
                    test(Operator::Le, domain[end - 1]).or_else(|| test(Operator::Lt, next))?
                }
            };
            domain[end..]
                .iter()
                .all(|&code| !condition.matches(Some(code)))
                .then(|| lower.and(upper))
        };
        range()
            .or_else(|| listed(Operator::Ne, Operator::NotIn, false))
            .or_else(|| listed(Operator::Eq, Operator::In, true))
    }
}
