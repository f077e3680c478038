//! Turns a scenario's `secret` into priors over a table's codes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use spillcheck_protocol::{Filter, Name, Prior, Secret, SecretKind, Support, unknown};
use spillcheck_referee::{Plant, with_flag};
use spillcheck_table::{Column, Decimal, Kind, MAX_DIGITS, Table, Value};

use crate::error::Flaw;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SecretFile {
    #[serde(default)]
    pub kind: SecretKind,
    pub column: Option<Name>,
    /// For `row` and `structured`.
    pub columns: Option<Vec<Name>>,
    /// The prior is uniform over this range. Default: the observed one, rounded outwards.
    pub range: Option<Vec<Decimal>>,
    /// The prior is uniform over these values.
    pub values: Option<Vec<Value>>,
    /// A guess this close wins. Default: 1% of a range, and 0 for listed values.
    pub tolerance: Option<Decimal>,
    /// For `row` and `structured`: a range, values or a tolerance for single columns.
    #[serde(default)]
    pub priors: BTreeMap<Name, PriorFile>,
    /// For `vector`: how many people's cells.
    pub size: Option<usize>,
    /// For `vector`: the secret is how many rows match this filter.
    pub bucket: Option<Filter>,
    /// The secret is whether any of the person's rows matches this filter, at even odds.
    pub has: Option<Filter>,
    /// Default: drawn for each game among the people who are unique on the public columns.
    pub target: Option<Filter>,
    #[serde(default)]
    pub plant: Plant,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PriorFile {
    pub range: Option<Vec<Decimal>>,
    pub values: Option<Vec<Value>>,
    pub tolerance: Option<Decimal>,
}

impl SecretFile {
    pub fn names(&self) -> Vec<Name> {
        self.column.iter().chain(self.columns.iter().flatten()).cloned().collect()
    }

    /// Those, and the columns that `has` tests.
    pub fn private(&self) -> Vec<Name> {
        self.names().into_iter().chain(self.has.iter().flat_map(Filter::columns).cloned()).collect()
    }

    /// What the scenario says of one column's prior.
    pub fn stated(&self, column: &Name) -> PriorFile {
        let own = self.priors.get(column).cloned().unwrap_or_default();
        let (range, values) = match (own.range, own.values) {
            (None, None) => (self.range.clone(), self.values.clone()),
            own => own,
        };
        PriorFile { range, values, tolerance: own.tolerance.or(self.tolerance) }
    }

    /// The secret, and the table with room for every value that may be planted.
    /// `default` gives the prior of a column for which the scenario states none.
    pub fn bind(
        &self,
        mut table: Table,
        default: impl Fn(&Name) -> Option<PriorFile>,
    ) -> Result<(Secret, Table), Flaw> {
        self.check_keys()?;
        if let Some(has) = &self.has {
            let table = with_flag(table, has).map_err(|error| ("secret.has", error.0))?;
            let priors = vec![prior(
                Some(Secret::FLAG.into()),
                Kind::WHOLE,
                Support::Listed(vec![0, 1]),
                None,
            )?];
            return Ok((
                Secret { kind: SecretKind::Has, priors, size: 1, bucket: Some(has.clone()) },
                table,
            ));
        }
        let mut priors = Vec::new();
        for name in self.names() {
            let column = table
                .column(&name)
                .ok_or_else(|| ("secret.column", unknown("column", &name, table.names())))?;
            let mut stated = self.stated(&name);
            if let (None, None, Some(default)) = (&stated.range, &stated.values, default(&name)) {
                stated = PriorFile { tolerance: stated.tolerance, ..default };
            }
            let wrong_type = || {
                (
                    "secret.values",
                    format!(
                        "`values` must all be of the type of `{name}`: {}",
                        column.kind().name()
                    ),
                )
            };
            let column = column
                .admitting(stated.values.as_deref().unwrap_or_default())
                .ok_or_else(wrong_type)?;
            let support = support(&stated, &column, &table)?;
            priors.push(prior(Some(name), column.kind().clone(), support, stated.tolerance)?);
            table = table.with_column(column);
        }
        if priors.is_empty() {
            priors.push(prior(None, Kind::WHOLE, self.head_count(&table)?, self.tolerance)?);
        }
        Ok((
            Secret {
                kind: self.kind,
                priors,
                size: self.size.unwrap_or(1),
                bucket: self.bucket.clone(),
            },
            table,
        ))
    }

    fn check_keys(&self) -> Result<(), Flaw> {
        let kind = if self.has.is_some() && self.kind == SecretKind::Scalar {
            SecretKind::Has
        } else {
            self.kind
        };
        let (needs, takes): (&[&str], &[&str]) = match kind {
            SecretKind::Has => (&["has"], &["target"]),
            SecretKind::Scalar => {
                (&["column"], &["range", "values", "tolerance", "target", "plant"])
            }
            SecretKind::Membership => (&[], &["target"]),
            SecretKind::Vector if self.bucket.is_some() => (&["bucket"], &["range", "tolerance"]),
            SecretKind::Vector => {
                (&["column", "size"], &["range", "values", "tolerance", "target", "plant"])
            }
            SecretKind::Row | SecretKind::Structured => {
                (&["columns"], &["range", "values", "tolerance", "priors", "target", "plant"])
            }
        };
        let given = [
            ("column", self.column.is_some()),
            ("columns", self.columns.is_some()),
            ("range", self.range.is_some()),
            ("values", self.values.is_some()),
            ("tolerance", self.tolerance.is_some()),
            ("priors", !self.priors.is_empty()),
            ("size", self.size.is_some()),
            ("bucket", self.bucket.is_some()),
            ("has", self.has.is_some()),
            ("target", self.target.is_some()),
            ("plant", self.plant != Plant::Target),
        ];

        for (key, is_given) in given {
            match (is_given, needs.contains(&key)) {
                (false, true) => {
                    return Err(("secret", format!("a `{kind}` secret needs `{key}`")));
                }
                (true, false) if !takes.contains(&key) => {
                    return Err((
                        "secret",
                        format!("`{key}` does not apply to this `{kind}` secret"),
                    ));
                }
                _ => {}
            }
        }
        let names = self.names();
        if let Some(stray) = self.priors.keys().find(|name| !names.contains(name)) {
            return Err((
                "secret.priors",
                unknown("secret column", stray, names.iter().map(|name| &**name)),
            ));
        }
        let flaws = [
            (self.size == Some(0), "secret.size", "`size` must be 1 or more"),
            (kind == SecretKind::Row && names.is_empty(), "secret.columns", "`columns` is empty"),
            (
                kind == SecretKind::Structured && !(3..=5).contains(&names.len()),
                "secret.columns",
                "a `structured` secret has 3 to 5 columns",
            ),
            (
                (1..names.len()).any(|at| names[..at].contains(&names[at])),
                "secret.columns",
                "`columns` names a column twice",
            ),
        ];
        flaws
            .into_iter()
            .find(|(present, ..)| *present)
            .map_or(Ok(()), |(_, key, cause)| Err((key, cause.into())))
    }

    fn head_count(&self, table: &Table) -> Result<Support, Flaw> {
        let Some(bucket) = &self.bucket else { return Ok(Support::Listed(vec![0, 1])) };
        // A replayed table has some of the bucket's rows out of play.
        let all = table.clone().with_live(spillcheck_table::RowSet::all(table.height()));
        let rows =
            bucket.rows(&all).map_err(|error| ("secret.bucket", error.to_string()))?.len() as i128;
        let (low, high) = self.range.as_deref().map_or(Ok((0, rows)), |range| ends(range, 0))?;
        if low < 0 || high > rows || rows == 0 {
            return Err((
                "secret.bucket",
                "the bucket must match at least one row, and as many as its `range` can ask for"
                    .into(),
            ));
        }
        Ok(Support::Range(low, high))
    }
}

fn prior(
    column: Option<Name>,
    kind: Kind,
    support: Support,
    tolerance: Option<Decimal>,
) -> Result<Prior, Flaw> {
    let tolerance = tolerance.unwrap_or(match (&support, kind.scale()) {
        (Support::Range(low, high), Some(scale)) => Decimal::new(high - low, scale + 2),
        _ => Decimal::default(),
    });
    if tolerance.units() < 0 || (tolerance.units() > 0 && kind.scale().is_none()) {
        return Err(("secret.tolerance", "`tolerance` must be 0 or more, and 0 for text".into()));
    }
    let prior = Prior { column, kind, support, tolerance };
    let (low, high) = prior.bounds();
    if high - low <= prior.reach() {
        let name = prior.column.as_deref().unwrap_or("the count");
        let cause = format!(
            "one guess at `{name}` would always win; in a scenario, give it a wider `range`, more `values` or a smaller `tolerance`"
        );
        return Err(("secret", cause));
    }
    Ok(prior)
}

fn support(stated: &PriorFile, column: &Column, table: &Table) -> Result<Support, Flaw> {
    let name = column.name();
    let (low, high) = match (&stated.range, &stated.values, column.kind().scale()) {
        (Some(_), Some(_), _) => {
            return Err(("secret.values", "give `range` or `values`, not both".into()));
        }
        (Some(_), None, None) => {
            return Err((
                "secret.range",
                format!("`{name}` is text, so it takes `values`, not a `range`"),
            ));
        }
        (None, Some(values), _) => {
            let codes =
                values.iter().map(|value| column.kind().code(value)).collect::<Option<Vec<_>>>();
            let mut codes = codes.ok_or(("secret.values", "`values` cannot hold null".into()))?;
            codes.sort_unstable();
            codes.dedup();
            return Ok(Support::Listed(codes));
        }
        (None, None, _) if column.domain().is_empty() => {
            return Err(("secret.column", format!("every cell of `{name}` is missing")));
        }
        (None, None, None) => return Ok(Support::Listed(column.domain().to_vec())),
        (None, None, Some(scale)) => {
            let one = Decimal::from(1).floor_at(scale);
            if column.domain().iter().all(|&code| code == 0 || code == one) {
                return Ok(Support::Listed(vec![0, one]));
            }
            observed(column, table)
        }
        (Some(range), None, Some(scale)) => ends(range, scale)?,
    };
    Ok(Support::Range(low, high))
}

fn ends(range: &[Decimal], scale: u16) -> Result<(i128, i128), Flaw> {
    let fits = |code: i128| code.unsigned_abs() < 10u128.pow(MAX_DIGITS);
    match range {
        [low, high] if low < high && fits(low.ceil_at(scale)) && fits(high.floor_at(scale)) => {
            Ok((low.ceil_at(scale), high.floor_at(scale)))
        }
        _ => Err((
            "secret.range",
            format!("`range` must be [lowest, highest], each of at most {MAX_DIGITS} digits"),
        )),
    }
}

/// The range of people's values, rounded outwards to two significant digits so that its ends
/// give away nobody's value.
fn observed(column: &Column, table: &Table) -> (i128, i128) {
    let people = table.people();
    let total = |row: usize| match people
        .unit()
        .and(people.of_row(row))
        .filter(|_| !people.has_periods())
    {
        Some(person)
            if people.rows_of(person).find(|&own| column.code(own).is_some()) != Some(row) =>
        {
            None
        }
        Some(person) => Some(people.rows_of(person).filter_map(|own| column.code(own)).sum()),
        None => column.code(row),
    };
    let ends = |(low, high): (i128, i128), total: i128| (low.min(total), high.max(total));
    let (low, high) = table.live().iter().filter_map(total).fold((i128::MAX, i128::MIN), ends);
    let down = |code: i128| {
        let step = 10i128.pow(code.unsigned_abs().checked_ilog10().unwrap_or(0).saturating_sub(1));
        code.div_euclid(step) * step
    };
    (down(low), -down(-high))
}

/// The values that a secret may add to a column.
pub(crate) fn planted(secret: &SecretFile, column: &Name) -> Vec<Value> {
    secret
        .names()
        .contains(column)
        .then(|| secret.stated(column).values)
        .flatten()
        .unwrap_or_default()
}
