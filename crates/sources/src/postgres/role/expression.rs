//! The lineage of an expression, within one SELECT.

use std::collections::HashSet;

use spillcheck_protocol::{Aggregate, Name};
use spillcheck_table::Decimal;
use sqlparser::ast::{
    BinaryOperator, CaseWhen, DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr,
    FunctionArguments, UnaryOperator,
};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::lineage::{Affine, Level, Lineage};
use crate::postgres::quoted;

pub(super) const ROW: &str = "spillcheck_member";
pub(super) const IS_REAL: &str = "spillcheck_is_real";
const LISTS: [&str; 7] = [
    "array_agg",
    "string_agg",
    "json_agg",
    "jsonb_agg",
    "json_object_agg",
    "jsonb_object_agg",
    "xmlagg",
];

/// The secret, and how a view is being rewritten.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub secret: &'a Name,
    pub is_numeric: bool,
    /// Each row stands once for every value that its secret could have.
    pub supposes: bool,
    pub aggregates: &'a HashSet<String>,
}

pub(super) struct Scope<'a> {
    pub subject: Subject<'a>,
    /// Each source that depends on the table: its alias, and its columns.
    pub sources: Vec<(String, Vec<(String, Lineage)>)>,
    /// The alias of the one that has the table's rows.
    pub rows: Option<String>,
    /// Which rows take part, or how they are grouped, depends on their secrets.
    pub is_conditional: bool,
    pub has_aggregate: bool,
    /// Some count depends on the secret.
    pub counts_by_secret: bool,
}

pub(super) fn parsed(text: &str) -> Option<Expr> {
    Parser::new(&PostgreSqlDialect {}).try_with_sql(text).ok()?.parse_expr().ok()
}

fn arguments(function: &mut Function) -> Vec<&mut Expr> {
    let FunctionArguments::List(list) = &mut function.args else { return Vec::new() };
    let plain = list.args.iter_mut().filter_map(|it| match it {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(it)) => Some(it),
        _ => None,
    });
    plain.collect()
}

impl Scope<'_> {
    /// Where rows are supposed, it changes each aggregate to take only the real ones.
    pub fn lineage(&mut self, expr: &mut Expr) -> Lineage {
        match expr {
            Expr::Identifier(name) => self.column(None, &name.value),
            Expr::CompoundIdentifier(names) if names.len() == 2 => {
                self.column(Some(&names[0].value), &names[1].value)
            }
            Expr::Nested(inner) | Expr::Collate { expr: inner, .. } => self.lineage(inner),
            // A reader is taken to know which cells are missing.
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => match self.lineage(inner) {
                Lineage::Affine(_) => Lineage::Public,
                other => Lineage::mixed([other]),
            },
            Expr::Cast { expr, data_type, .. } => {
                let inner = self.lineage(expr);
                self.cast(inner, &data_type.to_string().to_lowercase())
            }
            Expr::Floor { expr, .. } => self.lineage(expr).map(|it| it.rounded("0", -1)),
            Expr::Ceil { expr, .. } => self.lineage(expr).map(|it| it.rounded("0", 1)),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
                self.lineage(expr).map(|it| it.scaled('*', "-1"))
            }
            Expr::UnaryOp { expr, .. } => Lineage::mixed([self.lineage(expr)]),
            Expr::BinaryOp { left, op, right } => self.arithmetic(left, op, right),
            Expr::Case { operand: None, conditions, else_result, .. } => {
                self.case(conditions, else_result.as_deref_mut())
            }
            Expr::Function(function) => self.function(function),
            other => self.mentioned(&other.to_string()),
        }
    }

    fn column(&self, alias: Option<&str>, name: &str) -> Lineage {
        let sources = self.sources.iter().filter(|it| alias.is_none_or(|alias| it.0 == alias));
        let found = sources.flat_map(|it| &it.1).find(|it| it.0 == name).map(|it| it.1.clone());
        let is_whole_row = alias.is_none() && self.sources.iter().any(|it| it.0 == name);
        found.unwrap_or(if is_whole_row { Lineage::Derived(Level::Other) } else { Lineage::Public })
    }

    /// That of any SQL, from the names in it.
    pub fn mentioned(&mut self, sql: &str) -> Lineage {
        let Ok(mut tokens) = Tokenizer::new(&PostgreSqlDialect {}, sql).tokenize() else {
            return Lineage::Derived(Level::Other);
        };
        tokens.retain(|it| !matches!(it, Token::Whitespace(_)));
        let (mut parts, mut is_beyond_a_row) = (Vec::new(), false);
        for (at, token) in tokens.iter().enumerate() {
            let Token::Word(word) = token else { continue };
            let lower = word.value.to_lowercase();
            match &tokens[at + 1..] {
                _ if word.quote_style.is_none() && lower == "select" => {
                    parts.push(Lineage::Derived(Level::Other))
                }
                [Token::LParen, ..] => {
                    is_beyond_a_row |= self.subject.aggregates.contains(&lower) || lower == "over"
                }
                [Token::Period, Token::Word(name), ..] => {
                    parts.push(self.column(Some(&word.value), &name.value))
                }
                _ if at > 0 && matches!(tokens[at - 1], Token::Period | Token::DoubleColon) => {}
                _ => parts.push(self.column(None, &word.value)),
            }
        }
        match Lineage::mixed(parts) {
            Lineage::Public
                if !(is_beyond_a_row && (self.is_conditional || self.subject.supposes)) =>
            {
                Lineage::Public
            }
            _ if is_beyond_a_row => Lineage::Derived(Level::Other),
            other => other,
        }
    }

    fn cast(&self, inner: Lineage, target: &str) -> Lineage {
        let is = |names: &[&str]| names.iter().any(|it| target.starts_with(it));
        let places = target.split_once(',').map_or("0", |(_, rest)| rest.trim_end_matches(')'));
        match inner {
            _ if is(&["text", "character varying", "varchar"]) => inner,
            _ if !self.subject.is_numeric && inner.level() == Some(Level::Row) => {
                Lineage::Derived(Level::Row)
            }
            _ if is(&["integer", "bigint", "smallint", "numeric("]) => {
                inner.map(|it| it.rounded(places, 0))
            }
            _ if is(&["numeric", "double"]) => inner,
            _ => Lineage::mixed([inner]),
        }
    }

    fn arithmetic(
        &mut self,
        left: &mut Expr,
        operator: &BinaryOperator,
        right: &mut Expr,
    ) -> Lineage {
        use BinaryOperator::{Divide, Minus, Multiply, Plus};
        use Lineage::{Affine as Of, Public};
        let pair = (self.lineage(left), self.lineage(right));
        let (left, right) = (left.to_string(), right.to_string());
        match (operator, pair) {
            (Plus, (Of(it), Public)) => Of(it.shifted(&right)),
            (Plus, (Public, Of(it))) => Of(it.shifted(&left)),
            (Minus, (Of(it), Public)) => Of(it.shifted(&format!("-({right})"))),
            (Minus, (Public, Of(it))) => Of(it.scaled('*', "-1").shifted(&left)),
            (Multiply, (Of(it), Public)) => Of(it.scaled('*', &right)),
            (Multiply, (Public, Of(it))) => Of(it.scaled('*', &left)),
            (Divide, (Of(it), Public)) => Of(it.scaled('/', &right)),
            (_, (a, b)) => Lineage::mixed([a, b]),
        }
    }

    /// One branch may give a figure, as where a small group's is withheld.
    fn case(&mut self, branches: &mut [CaseWhen], otherwise: Option<&mut Expr>) -> Lineage {
        let (mut tests, mut results, mut earlier) = (Vec::new(), Vec::new(), String::from("true"));
        for CaseWhen { condition, result } in branches {
            tests.push(self.lineage(condition));
            results.push((self.lineage(result), format!("{earlier} AND ({condition})")));
            earlier = format!("{earlier} AND ({condition}) IS NOT TRUE");
        }
        results.extend(otherwise.map(|it| (self.lineage(it), earlier)));
        results.retain(|it| it.0.level().is_some());
        let test = Lineage::mixed(tests);
        match results.as_slice() {
            [(only, taken)] if test.level() <= Some(Level::Counts) => {
                only.clone().map(|it| it.only_where(taken))
            }
            _ => Lineage::mixed(results.into_iter().map(|it| it.0).chain([test])),
        }
    }

    fn function(&mut self, function: &mut Function) -> Lineage {
        let name = function.name.to_string().to_lowercase().replace('"', "");
        let plain = arguments(function).len();
        let is_whole = matches!(&function.args, FunctionArguments::List(it) if it.args.len() == plain || name == "count");
        if function.over.is_some() || !is_whole {
            return self.mentioned(&function.to_string());
        } else if name.rsplit('.').next().is_some_and(|it| self.subject.aggregates.contains(it)) {
            return self.aggregate(&name, function);
        }
        let mut given = arguments(function);
        let all: Vec<_> = given.iter_mut().map(|it| self.lineage(it)).collect();
        let places = given.get(1).map_or("0".into(), ToString::to_string);
        match (&*name, all.as_slice()) {
            ("round", [first] | [first, Lineage::Public]) => {
                first.clone().map(|it| it.rounded(&places, 0))
            }
            ("trunc", [first] | [first, Lineage::Public]) => {
                first.clone().map(|it| it.rounded(&places, -1))
            }
            ("coalesce", [first, Lineage::Public]) => {
                first.clone().map(|it| it.only_where(&format!("({}) IS NOT NULL", given[0])))
            }
            _ => Lineage::mixed(all),
        }
    }

    fn aggregate(&mut self, name: &str, function: &mut Function) -> Lineage {
        self.has_aggregate = true;
        let test = function.filter.as_deref_mut().and_then(|it| self.lineage(it).level());
        let filter = function.filter.as_ref().map_or("true".into(), ToString::to_string);
        let is_distinct = matches!(&function.args, FunctionArguments::List(it) if it.duplicate_treatment == Some(DuplicateTreatment::Distinct));
        let mut operands: Vec<_> =
            arguments(function).into_iter().map(|it| (self.lineage(it), it.to_string())).collect();
        let share = operands.first().and_then(|it| {
            it.1.split("::").next()?.trim_matches(['(', ')']).parse::<Decimal>().ok()
        });
        operands.splice(
            ..0,
            function
                .within_group
                .iter_mut()
                .map(|it| (self.lineage(&mut it.expr), it.expr.to_string())),
        );
        let is_descending = function.within_group.iter().any(|it| it.to_string().contains(" DESC"));
        let clauses = if let FunctionArguments::List(it) = &function.args {
            it.clauses.iter().map(ToString::to_string).collect()
        } else {
            String::new()
        };
        let is_ordered_by_secret = self.mentioned(&clauses).level().is_some();
        let real = self
            .rows
            .as_ref()
            .filter(|_| self.subject.supposes)
            .map_or("true".into(), |it| format!("{}.{IS_REAL} IS NOT FALSE", quoted(it)));
        function.filter = parsed(&format!("({filter}) AND {real}")).map(Box::new);

        let is_conditional = self.is_conditional || test == Some(Level::Row);
        let (operand, text) = operands.first().cloned().unwrap_or((Lineage::Public, "1".into()));
        let is_row_value = |it: &(Lineage, String)| {
            matches!(&it.0, Lineage::Affine(Affine { quantity: None, .. }))
        };
        let present = format!("({text}) IS NOT NULL");
        let unknown = Lineage::Derived(Level::Other);
        match (name, operand) {
            _ if LISTS.contains(&name) && operands.iter().any(is_row_value) => Lineage::Listed,
            _ if test > Some(Level::Row)
                || is_ordered_by_secret
                || operands.iter().skip(1).any(|it| it.0.level().is_some()) =>
            {
                unknown
            }
            (_, Lineage::Public) if !is_conditional => Lineage::Public,
            ("count", Lineage::Affine(_)) if !is_conditional && !is_distinct => Lineage::Public,
            // People are counted as rows, which the table must then bear out.
            ("count", Lineage::Public) => self.count(&filter, &present),
            _ if is_distinct => unknown,
            ("count", Lineage::Affine(_) | Lineage::Derived(Level::Row)) => {
                self.count(&filter, &present)
            }
            ("sum", Lineage::Derived(Level::Row)) => self.count(&filter, &format!("({text}) = 1")),
            ("avg", Lineage::Derived(Level::Row)) if !is_conditional => {
                let size = format!("count({text}) FILTER (WHERE ({filter}) AND {real})");
                self.count(&filter, &format!("({text}) = 1")).map(|it| it.scaled('/', &size))
            }
            (_, Lineage::Affine(of)) => {
                self.counts_by_secret |= is_conditional;
                let share = share.and_then(|it| {
                    if is_descending { Decimal::from(1).checked_sub(it) } else { Some(it) }
                });
                let taken = format!("FILTER (WHERE ({filter}) AND {} IS NOT NULL)", of.scale);
                let over = |how: &str, part: &str| {
                    format!(
                        "{how}({part}) FILTER (WHERE ({filter}) AND {real} AND {present} AND {} IS NOT NULL)",
                        of.scale
                    )
                };
                let how = if name == "sum" { "sum" } else { "max" };
                let Some(quantity) = self.quantity(name, of.quantity.as_ref(), share) else {
                    return unknown;
                };
                let members = format!("string_agg({}, ' ') {taken}", of.members);
                Lineage::Affine(Affine {
                    quantity: Some(quantity),
                    members,
                    scale: over("max", &of.scale),
                    shift: over(how, &of.shift),
                    slack: over(how, &of.slack),
                })
            }
            _ => unknown,
        }
    }

    /// The count of the rows that pass both tests.
    fn count(&mut self, filter: &str, test: &str) -> Lineage {
        self.counts_by_secret = true;
        let members = |rows: &String| {
            format!("string_agg({}.{ROW}, ' ') FILTER (WHERE ({filter}) AND {test})", quoted(rows))
        };
        self.rows.as_ref().map_or(Lineage::Derived(Level::Other), |rows| {
            Lineage::Affine(Affine::plain(Some(Aggregate::ROWS), members(rows)))
        })
    }

    /// What a function makes of rows' secrets, or of their groups' aggregates.
    fn quantity(
        &self,
        name: &str,
        of: Option<&Aggregate>,
        share: Option<Decimal>,
    ) -> Option<Aggregate> {
        let secret = self.subject.secret.clone();
        let own = match name {
            "min" => Aggregate::Min(secret),
            "max" => Aggregate::Max(secret),
            "sum" => Aggregate::Sum(secret),
            "avg" => Aggregate::Mean(secret),
            "percentile_cont" => Aggregate::Percentile(secret, share?),
            "variance" | "var_samp" => Aggregate::Variance(secret),
            "stddev" | "stddev_samp" => Aggregate::Stddev(secret),
            _ => return None,
        };
        // Of the aggregates of subgroups, only these give that of the whole.
        let composes = |inner: &&Aggregate| match inner {
            Aggregate::Sum(_) | Aggregate::Count(_) => name == "sum",
            Aggregate::Min(_) | Aggregate::Max(_) => inner.function() == own.function(),
            Aggregate::Mean(_)
            | Aggregate::Median(_)
            | Aggregate::Percentile(..)
            | Aggregate::Variance(_)
            | Aggregate::Stddev(_)
            | Aggregate::CountDistinct(_) => false,
        };
        if of.is_some() { of.filter(composes).cloned() } else { Some(own) }
    }
}
