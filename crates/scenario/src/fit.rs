//! The parts of a policy that must fit a table's cells, and not only its columns.

use spillcheck_protocol::{GameSpec, QueryType};
use spillcheck_table::Table;

use crate::error::Flaw;

/// A variance squares its values, and has to fit the 38 digits of an answer.
const MAX_SPREAD_DIGITS: u32 = 15;

pub(crate) fn flaw(spec: &GameSpec, table: &Table) -> Option<Flaw> {
    let policy = &spec.policy;
    for (tile, number) in policy.fixed_queries.iter().flatten().zip(1..) {
        let tile = spec.spell_out(tile.clone());
        let cause = tile.validate(table).err().map(|it| it.0);
        let ungrouped = || {
            spec.grouping(&tile.question, table).is_none().then(|| "it has too many groups".into())
        };
        if let Some(cause) = cause.or_else(ungrouped) {
            return Some(("fixed_queries", format!("`fixed_queries` query {number}: {cause}")));
        }
    }
    for (name, categories) in &policy.merge.0 {
        let kind = table.column(name)?.kind();
        let is_value =
            |it: &String| kind.scale().is_none() && kind.code(&it.as_str().into()).is_some();
        if categories.values().flatten().any(|it| kind.around(it).is_none()) {
            return Some((
                "merge",
                format!("`merge` must list values of the type of `{name}`: {}", kind.name()),
            ));
        }
        if categories
            .iter()
            .any(|(it, values)| is_value(it) && !values.contains(&it.as_str().into()))
        {
            return Some((
                "merge",
                format!(
                    "a category of `{name}` in `merge` has the name of a value that is not in it"
                ),
            ));
        }
    }
    let has_spread = policy.allows(QueryType::Variance) || policy.allows(QueryType::Stddev);
    let is_wide = |name: &&spillcheck_protocol::Name| {
        let own = table
            .column(name)
            .into_iter()
            .flat_map(|it| it.domain().first().into_iter().chain(it.domain().last()))
            .copied();
        let planted =
            spec.secret.prior(name).into_iter().flat_map(|it| <[i128; 2]>::from(it.bounds()));
        own.chain(planted).any(|code| code.unsigned_abs() >= 10u128.pow(MAX_SPREAD_DIGITS))
    };
    let wide = spec.aggregable().iter().filter(|_| has_spread).find(is_wide)?;
    Some((
        "query_types",
        format!(
            "`variance` and `stddev` take values of at most {MAX_SPREAD_DIGITS} digits, and `{wide}` has more"
        ),
    ))
}
