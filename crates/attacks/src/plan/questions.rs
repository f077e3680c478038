//! The questions, and the tests on the secret, that a policy allows.

use spillcheck_protocol::Operator::{Eq, Ge, Gt, In, Le, Lt, Ne, NotIn};
use spillcheck_protocol::{
    Aggregate, Filter, Function, GameSpec, Name, Operator, Prior, Query, Question,
};
use spillcheck_table::Value;

use crate::prior::PriorExt;

pub(crate) fn is_allowed(spec: &GameSpec, question: &Question) -> bool {
    spec.forbids(&Query { question: question.clone(), filter: Filter::default() }).is_none()
}

/// The two questions whose answer is the value of `aggregate`: plain, then noisy.
pub(crate) fn numeric_forms(aggregate: Aggregate) -> [Question; 2] {
    [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }]
}

/// The first of `numeric_forms` that the policy allows.
pub(crate) fn allowed_form(spec: &GameSpec, aggregate: Aggregate) -> Option<Question> {
    numeric_forms(aggregate).into_iter().find(|question| is_allowed(spec, question))
}

/// The sum and the mean of each numeric column that may be aggregated.
pub(crate) fn amounts(spec: &GameSpec) -> impl Iterator<Item = Aggregate> {
    let names = spec.aggregable().iter();
    let numeric = names.filter(|name| spec.column(name).is_some_and(|it| it.scale.is_some()));
    numeric.flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())])
}

/// The aggregates of a column that are not linear, and whose type is allowed. Percentiles are the
/// two ends and the middle.
pub(crate) fn statistics(spec: &GameSpec, name: &Name) -> Vec<Aggregate> {
    let is_number = spec.column(name).is_some_and(|it| it.scale.is_some());
    let ends = [0, 1].map(|share| Aggregate::Percentile(name.clone(), share.into()));
    let all = Function::ALL.iter().filter_map(|it| it.of(Some(name.clone()))).chain(ends);
    let is_open = |it: &Aggregate| {
        it.linear().is_none()
            && (is_number || it.operand().is_none())
            && spec.forbids_question(&Question::Plain(it.clone())).is_none()
    };
    all.filter(is_open).collect()
}

/// Whether the rows that a filter matches can depend on a cell with this prior.
pub(crate) fn can_filter_on(spec: &GameSpec, prior: &Prior) -> bool {
    prior.column.as_ref().is_none_or(|name| spec.filter_fields().contains(name))
}

/// An allowed filter that, of the prior's codes, only `code` passes.
pub(crate) fn value_test(spec: &GameSpec, prior: &Prior, code: i128) -> Option<Filter> {
    let (low, high) = prior.bounds();
    let (other, within) = if code == high { (low, Ge) } else { (high, Le) };
    let tests = [(Eq, code), (In, code), (Ne, other), (NotIn, other), (within, code)];
    let mut tests = tests.into_iter().take(if prior.count() == 2 { 5 } else { 2 });
    tests.find_map(|(operator, code)| allowed_test(spec, prior, operator, code))
}

/// An allowed filter for the higher, or the lower, of a prior's two values.
pub(crate) fn binary_test(spec: &GameSpec, prior: &Prior, higher: bool) -> Option<Filter> {
    let (low, high) = prior.bounds();
    let (own, beyond, other) = if higher { (high, Gt, low) } else { (low, Lt, high) };
    value_test(spec, prior, own).or_else(|| allowed_test(spec, prior, beyond, other))
}

fn allowed_test(spec: &GameSpec, prior: &Prior, operator: Operator, code: i128) -> Option<Filter> {
    let value = prior.kind.value(code);
    let value = if matches!(operator, In | NotIn) { Value::List(vec![value]) } else { value };
    let test = Filter::test(prior.column.as_ref()?, operator, value);
    spec.forbids_filter(&test).is_none().then_some(test)
}

/// The test for the prior's values from one code to another.
pub(crate) fn value_filter(prior: &Prior, (low, high): (i128, i128)) -> Option<Filter> {
    let name = prior.column.as_ref()?;
    let test = |operator, code| Filter::test(name, operator, prior.kind.value(code));
    Some(match prior.kind.scale() {
        _ if low == high => test(Operator::Eq, low),
        Some(_) if high == i128::MAX => test(Operator::Ge, low),
        Some(_) => test(Operator::Ge, low).and(test(Operator::Le, high)),
        None => Filter::any_of(
            prior
                .codes()
                .filter(|code| (low..=high).contains(code))
                .map(|code| test(Operator::Eq, code))
                .collect(),
        ),
    })
}
