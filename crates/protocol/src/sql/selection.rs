//! What a statement selects, as a question.

use spillcheck_table::Value;
use sqlparser::ast::{
    BinaryOperator, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArguments,
    GroupByExpr, LimitClause, OrderByKind, OrderBySort, Query, Select, SelectItem,
};

use super::condition::literal;
use super::syntax::{Read, column, describe, none_of, outside};
use crate::{Aggregate, Function, GameSpec, MEAN_PLACES, Question};

const FUNCTIONS: [(&str, Function); 11] = [
    ("count", Function::Count),
    ("sum", Function::Sum),
    ("avg", Function::Mean),
    ("median", Function::Median),
    ("percentile_cont", Function::Percentile),
    ("min", Function::Min),
    ("max", Function::Max),
    ("var_samp", Function::Variance),
    ("variance", Function::Variance),
    ("stddev_samp", Function::Stddev),
    ("stddev", Function::Stddev),
];

pub(super) fn question(query: &Query, select: &Select, spec: &GameSpec) -> Read<Question> {
    let items = select.projection.iter().map(|item| match item {
        SelectItem::UnnamedExpr(expr) => Ok((expr, None)),
        SelectItem::ExprWithAlias { expr, alias } => Ok((expr, Some(alias))),
        _ => outside("SELECT *"),
    });
    let items = items.collect::<Read<Vec<_>>>()?;
    let keys = match &select.group_by {
        GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => keys.as_slice(),
        other => return outside(other),
    };
    let (shown, (total, alias)) = match (keys, items.as_slice()) {
        ([], [(only, _)]) => {
            none_of(&[
                (query.order_by.is_some(), "ORDER BY without GROUP BY"),
                (query.limit_clause.is_some(), "LIMIT without GROUP BY"),
            ])?;
            return single(only, spec);
        }
        ([], _) => return outside("selecting more than one value"),
        (_, [shown @ .., total]) if shown.len() == keys.len() => (shown, total),
        _ => return outside(OTHER_GROUPING),
    };
    let is_place =
        |expr: &Expr, place: usize| literal(expr).is_ok_and(|it| it == Value::whole(place as i128));
    let by = shown.iter().map(|(expr, _)| column(expr, spec)).collect::<Read<Vec<_>>>()?;
    let is_key = |at: usize| {
        keys.iter().any(|key| is_place(key, at + 1) || column(key, spec).as_ref() == Ok(&by[at]))
    };
    if !(0..by.len()).all(|at| is_key(at) && !by[..at].contains(&by[at])) {
        return outside(OTHER_GROUPING);
    }
    let total = aggregate(total, spec)?;
    let counted = by.first().filter(|_| by.len() == 1 && total == Aggregate::ROWS).cloned();
    let is_by_count = |expr: &Expr| match expr {
        Expr::Identifier(name) => alias.as_ref().is_some_and(|alias| alias.value == name.value),
        expr => is_place(expr, 2) || aggregate(expr, spec) == Ok(Aggregate::ROWS),
    };
    match (query.order_by.as_ref().map(|order| &order.kind), &query.limit_clause, counted) {
        (None, None, counted) => {
            let grouped = Question::by(total, by);
            let histogram = counted.map(|column| Question::Histogram { column });
            let is_allowed = |it: &Question| spec.forbids_question(it).is_none();
            Ok(histogram.filter(|it| is_allowed(it) || !is_allowed(&grouped)).unwrap_or(grouped))
        }
        (_, Some(LimitClause::LimitOffset { offset: Some(_), .. }), _) => outside("OFFSET"),
        (
            Some(OrderByKind::Expressions(order)),
            Some(LimitClause::LimitOffset { limit: Some(limit), limit_by, .. }),
            Some(column),
        ) if limit_by.is_empty()
            && matches!(order.as_slice(), [only] if is_by_count(&only.expr)
                && only.options.sort == Some(OrderBySort::Desc)) =>
        {
            let k = literal(limit)?.as_number().and_then(|k| usize::try_from(k.exact_at(0)?).ok());
            let k = k.filter(|&k| k > 0).ok_or("LIMIT takes a whole number above 0")?;
            Ok(Question::TopK { column, k })
        }
        _ => outside("any ORDER BY or LIMIT but `ORDER BY count(*) DESC LIMIT k`"),
    }
}

const OTHER_GROUPING: &str = "GROUP BY with anything but its columns and then one aggregate";

fn single(expr: &Expr, spec: &GameSpec) -> Read<Question> {
    match expr {
        Expr::Nested(inner) => single(inner, spec),
        Expr::BinaryOp { left, op: BinaryOperator::GtEq, right } => {
            let aggregate = aggregate(left, spec)?;
            none_of(&[(
                aggregate.linear().is_none(),
                "a threshold on anything but a count, sum or avg",
            )])?;
            let threshold = literal(right)?.as_number().ok_or("a threshold is a number")?;
            Ok(Question::Thresholded { aggregate, threshold })
        }
        expr => aggregate(expr, spec).map(Question::Plain),
    }
}

fn aggregate(expr: &Expr, spec: &GameSpec) -> Read<Aggregate> {
    let function = match expr {
        Expr::Function(function) => function,
        Expr::Identifier(_) => return outside("selecting a column's own values"),
        expr => return outside(describe(expr)),
    };
    let name = function.name.to_string().to_lowercase();
    let known = FUNCTIONS.iter().find(|(own, _)| *own == name);
    let (Some(&(_, known)), FunctionArguments::List(list)) = (known, &function.args) else {
        return outside(describe(expr));
    };
    let is_count = known.of(None).is_some();
    let is_percentile = crate::QueryType::of(known) == crate::QueryType::Percentile;
    let is_distinct = is_count && list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
    none_of(&[
        (
            list.duplicate_treatment.is_some() && !is_distinct,
            "DISTINCT or ALL in an aggregate other than count(DISTINCT x)",
        ),
        (function.filter.is_some(), "FILTER"),
        (function.over.is_some(), "OVER"),
    ])?;
    let [FunctionArg::Unnamed(argument)] = list.args.as_slice() else {
        return outside(format!("`{function}`"));
    };
    let call =
        format!("{}({}{argument})", function.name, if is_distinct { "DISTINCT " } else { "" });
    let found = match (argument, function.within_group.as_slice()) {
        (FunctionArgExpr::Expr(share), [order]) if is_percentile => {
            let is_share = |it: &_| (0.into()..=1.into()).contains(it);
            let share = literal(share)?
                .as_number()
                .filter(|it| is_share(it) && it.exact_at(MEAN_PLACES).is_some());
            let share =
                share.ok_or("a percentile is from 0 to 1, with at most six decimal places")?;
            let (of, is_median) =
                (column(&order.expr, spec)?, 2 * share.floor_at(MEAN_PLACES) == 1_000_000);
            let is_plain =
                function.to_string() == format!("{call} WITHIN GROUP (ORDER BY {})", order.expr);
            let median = Some(Aggregate::Median(of.clone()))
                .filter(|_| is_median && spec.policy.allows(crate::QueryType::Median));
            is_plain.then(|| median.unwrap_or(Aggregate::Percentile(of, share.trimmed())))
        }
        _ if function.to_string() != call || is_percentile => None,
        (FunctionArgExpr::Wildcard, _) => known.of(None).filter(|_| !is_distinct),
        (FunctionArgExpr::Expr(of), _) if is_distinct => {
            Some(Aggregate::CountDistinct(column(of, spec)?))
        }
        (FunctionArgExpr::Expr(of), _) => known.of(Some(column(of, spec)?)),
        _ => None,
    };
    found.map_or_else(|| outside(format!("`{function}`")), Ok)
}
