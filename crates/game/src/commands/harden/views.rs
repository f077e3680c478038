//! PostgreSQL views that give a stateless policy's answers, and no others.

use std::collections::BTreeSet;

use spillcheck_protocol::{
    Aggregate, Filter, Form, GameSpec, MEAN_PLACES, Name, Operator, QueryType, SmallGroups, Test,
};
use spillcheck_table::{Table, Value};

/// PostgreSQL cuts a longer name.
const MAX_NAME_BYTES: usize = 63;
const MAX_VIEWS: usize = 500;

/// The statements, or why views cannot carry out the policy. `source` is the table that they read.
pub(super) fn write(spec: &GameSpec, table: &Table, source: &str) -> Result<String, &'static str> {
    obstacle(spec).map_or(Ok(()), Err)?;
    let mut text = "-- Written by `spillcheck harden`. Grant SELECT on these views, and none on the table that they read.\n\
                    -- A value that is NULL, or a row that is absent, is withheld.\n".to_string();
    let stem = source.rsplit('.').next().unwrap_or(source);
    for (view, number) in views(spec)?.into_iter().zip(1..) {
        let by = view.by.iter().map(|it| &**it).collect::<Vec<_>>().join("_");
        let name = match format!("{stem}_by_{by}") {
            name if name.len() > MAX_NAME_BYTES || spec.policy.fixed_queries.is_some() => {
                format!("view_{number}")
            }
            _ if by.is_empty() => format!("{stem}_overall"),
            name => name,
        };
        let source = source.split('.').map(quoted).collect::<Vec<_>>().join(".");
        text += &format!(
            "\nCREATE VIEW {} WITH (security_barrier) AS\n{};\n",
            quoted(&name),
            view.select(spec, table, &source)
        );
    }
    Ok(text)
}

fn obstacle(spec: &GameSpec) -> Option<&'static str> {
    let policy = &spec.policy;
    let is_plain = |it: &QueryType| {
        it.function().is_some() && (*it != QueryType::Percentile || policy.fixed_queries.is_some())
    };
    let can_join = Operator::ALL.iter().any(|&it| it != Operator::Eq && policy.allows_operator(it));
    let is_per_cell = policy.small_groups == SmallGroups::Deny
        && !policy.allow_empty
        && !policy.protect_complement
        && policy.dominance.is_none();
    let causes = [
        (
            !policy.is_unlimited() || policy.keeps_history(),
            "it needs a history of queries; try --stateless",
        ),
        (policy.is_noisy() || policy.counts.is_some_and(|it| it.noise.is_some()), "it adds noise"),
        (
            !is_per_cell
                || policy.min_group_size > 1
                    && policy.secondary_suppression != Some(false)
                    && policy.fixed_queries.is_some(),
            "it withholds a number for more than the size of its group",
        ),
        (
            !policy.query_types.iter().all(is_plain) || can_join && policy.fixed_queries.is_none(),
            "its queries cannot be listed",
        ),
    ];
    causes.into_iter().find(|(applies, _)| *applies).map(|(_, cause)| cause)
}

struct View {
    by: Vec<Name>,
    aggregates: Vec<Aggregate>,
    filter: Filter,
}

fn views(spec: &GameSpec) -> Result<Vec<View>, &'static str> {
    let policy = &spec.policy;
    let mut views = Vec::new();
    for tile in policy
        .fixed_queries
        .iter()
        .flatten()
        .filter(|it| matches!(it.question.form(), Form::Number | Form::Groups))
    {
        let tile = spec.spell_out(tile.clone());
        let view = |by| View {
            by,
            aggregates: vec![tile.question.aggregate().clone()],
            filter: tile.filter.clone(),
        };
        let time = spec.time.iter().filter(|it| {
            !tile.question.grouping().contains(it) && !tile.filter.columns().contains(it)
        });
        views.push(view(tile.question.grouping().into()));
        views.extend(
            time.map(|it| view([tile.question.grouping(), std::slice::from_ref(it)].concat())),
        );
    }
    if policy.fixed_queries.is_some() {
        return Ok(views);
    }
    let mut aggregates = Vec::new();
    for function in policy.query_types.iter().filter_map(|it| it.function()) {
        let is_taken = |name: &&Name| {
            function.counts() || spec.column(name).is_some_and(|it| it.scale.is_some())
        };
        let columns = spec
            .aggregable()
            .iter()
            .filter(is_taken)
            .chain(spec.unit.iter().filter(|_| function.counts()));
        let all =
            [None].into_iter().chain(columns.cloned().map(Some)).filter_map(|it| function.of(it));
        aggregates.extend(all.filter(|it| {
            spec.forbids_question(&spillcheck_protocol::Question::Plain(it.clone())).is_none()
        }));
    }
    let mut sets = vec![Vec::new()];
    for field in spec.filter_fields() {
        let depth = |set: &[Name]| set.iter().filter(|it| spec.time.as_ref() != Some(it)).count();
        let wider = sets.iter().map(|it: &Vec<Name>| [it, std::slice::from_ref(field)].concat());
        sets.extend(
            wider
                .filter(|it| policy.max_filters.is_none_or(|most| depth(it) <= most))
                .collect::<Vec<_>>(),
        );
        if sets.len() > MAX_VIEWS {
            return Err("its filters can be combined in too many ways");
        }
    }
    Ok(sets
        .into_iter()
        .map(|by| View { by, aggregates: aggregates.clone(), filter: Filter::default() })
        .collect())
}

impl View {
    fn select(&self, spec: &GameSpec, table: &Table, source: &str) -> String {
        let least = spec.policy.min_group_size;
        // Rows with a blank id are taken for one person's.
        let people = |within: &str| match &spec.unit {
            Some(unit) => format!(
                "greatest(count(DISTINCT {}){within}, sign(count(*){within}))",
                quoted(unit)
            ),
            None => format!("count(*){within}"),
        };
        let value = |aggregate: &Aggregate| {
            let (column, places) = (
                aggregate.column().map(|it| quoted(it)),
                spec.scale_of(aggregate) + aggregate.extra_places(),
            );
            let exact = format!(
                "round({}, {places})",
                aggregate.to_sql(column.as_deref().unwrap_or_default(), places + MEAN_PLACES)
                    + "::numeric"
            );
            let step = spec.policy.perturbation(aggregate).rounding;
            let rounded = step
                .map_or(exact.clone(), |step| format!("floor({exact} / {step} + 0.5) * {step}"));
            let within =
                column.map(|it| format!(" FILTER (WHERE {it} IS NOT NULL)")).unwrap_or_default();
            let name = aggregate.column().map_or(aggregate.function().to_string(), |it| {
                format!("{}_{it}", aggregate.function())
            });
            format!(
                "CASE WHEN {} >= {least} THEN {rounded} END AS {}",
                people(&within),
                quoted(&name)
            )
        };
        let keys = self.by.iter().map(|it| format!("{} AS {}", key(it, spec, table), quoted(it)));
        let present = self.by.iter().map(|it| format!("{} IS NOT NULL", quoted(it)));
        let tests: Vec<_> =
            present.chain((!self.filter.is_everyone()).then(|| condition(&self.filter))).collect();
        let positions: Vec<_> = (1..=self.by.len()).map(|it| it.to_string()).collect();
        let clause = |word: &str, parts: &[String], with| {
            if parts.is_empty() { String::new() } else { format!("\n{word} {}", parts.join(with)) }
        };
        format!(
            "SELECT\n  {}\nFROM {source}{}{}\nHAVING {} >= {least}",
            keys.chain(self.aggregates.iter().map(value)).collect::<Vec<_>>().join(",\n  "),
            clause("WHERE", &tests, " AND "),
            clause("GROUP BY", &positions, ", "),
            people("")
        )
    }
}

/// A column's value, or the name of its band or merged category.
fn key(name: &Name, spec: &GameSpec, table: &Table) -> String {
    let merged = spec.policy.merge.0.get(name).into_iter().flatten();
    let merged = merged.map(|(key, all)| {
        (Filter::test(name, Operator::In, Value::List(all.clone())), key.clone())
    });
    let bands =
        spec.policy.buckets.get(name).and_then(|_| spec.buckets(name, table)).into_iter().flatten();
    let cases = merged.chain(bands.map(|it| (it.filter, it.key.label())));
    let cases = BTreeSet::from_iter(cases.map(|(filter, key)| {
        format!("WHEN {} THEN {} ", condition(&filter), literal(&key.as_str().into()))
    }));
    if cases.is_empty() {
        quoted(name)
    } else {
        format!("CASE {}ELSE {}::text END", String::from_iter(cases), quoted(name))
    }
}

fn condition(filter: &Filter) -> String {
    let joined = |parts: Vec<String>, with, of_none: &str| {
        if parts.is_empty() { of_none.into() } else { format!("({})", parts.join(with)) }
    };
    let any = filter.any().map(|all| joined(all.iter().map(condition).collect(), " OR ", "false"));
    let not = filter.not().map(|it| format!("NOT {}", condition(it)));
    joined(filter.tests().iter().map(comparison).chain(any).chain(not).collect(), " AND ", "true")
}

fn comparison(test: &Test) -> String {
    let (name, values) =
        (quoted(&test.column), test.values().iter().map(literal).collect::<Vec<_>>().join(", "));
    // The host orders text by its bytes.
    let order = if test.value.as_text().is_some() { " COLLATE \"C\"" } else { "" };
    match test.operator {
        Operator::Missing => format!("({name} IS NULL) = {}", test.value == Value::Bool(true)),
        Operator::In | Operator::NotIn if values.is_empty() => {
            format!("({name} = {name}) = {}", test.operator == Operator::NotIn)
        }
        Operator::In | Operator::Eq | Operator::Any | Operator::Not => {
            format!("{name} IN ({values})")
        }
        Operator::NotIn | Operator::Ne => format!("{name} NOT IN ({values})"),
        Operator::Lt => format!("{name} < {values}{order}"),
        Operator::Le => format!("{name} <= {values}{order}"),
        Operator::Gt => format!("{name} > {values}{order}"),
        Operator::Ge => format!("{name} >= {values}{order}"),
    }
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// An escape string reads the same whatever `standard_conforming_strings` is.
fn literal(value: &Value) -> String {
    let text = || value.label().replace('\'', "''");
    match value {
        Value::Number(number) => number.to_string(),
        _ if text().contains('\\') => format!("E'{}'", text().replace('\\', "\\\\")),
        _ => format!("'{}'", text()),
    }
}
