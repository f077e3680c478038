use spillcheck_table::{Table, Value};

use crate::{Filter, Name, Operator, Policy, Query, Reason, Secret, Support};

/// The public rules of a game: the policy with its defaults filled in, the schema and the secret's
/// prior. The host enforces them, the attacker is told them and the referee checks them again.
#[derive(Clone, Debug)]
pub struct Terms {
    pub policy: Policy,
    pub secret: Secret,
    pub columns: Vec<ColumnInfo>,
}

#[derive(Clone, Debug)]
pub struct ColumnInfo {
    pub name: Name,
    /// The number of decimal places; `None` for text.
    pub scale: Option<u16>,
    pub public: bool,
}

/// One cell of a histogram.
#[derive(Clone, Debug)]
pub struct Bucket {
    pub key: Value,
    pub filter: Filter,
}

/// A histogram with more keys than this is refused.
const MAX_BUCKETS: usize = 1000;

impl Terms {
    pub fn new(mut policy: Policy, secret: Secret, table: &Table, public: &[Name]) -> Self {
        policy.columns.get_or_insert_with(|| secret.columns().cloned().collect());
        policy.filter_fields.get_or_insert_with(|| public.to_vec());
        policy.filter_operators.get_or_insert_with(|| Operator::ALL.to_vec());
        let columns = table.columns().iter().map(|column| ColumnInfo {
            name: column.name().clone(),
            scale: column.kind().scale(),
            public: public.contains(column.name()),
        });
        Self { policy, secret, columns: columns.collect() }
    }

    pub fn column(&self, name: &str) -> Option<&ColumnInfo> {
        self.columns.iter().find(|column| &*column.name == name)
    }

    pub fn is_public(&self, name: &str) -> bool {
        self.column(name).is_some_and(|column| column.public)
    }

    /// The columns that may be aggregated.
    pub fn aggregable(&self) -> &[Name] {
        self.policy.columns.as_deref().unwrap_or_default()
    }

    pub fn filter_fields(&self) -> &[Name] {
        self.policy.filter_fields.as_deref().unwrap_or_default()
    }

    /// Whether `filter` looks at public columns only.
    pub fn is_public_filter(&self, filter: &Filter) -> bool {
        filter.all_tests(&|test| self.is_public(&test.column))
    }

    /// The key that forbids this query whatever the table holds, if one does.
    pub fn forbids(&self, query: &Query) -> Option<Reason> {
        let question = &query.question;
        let may_group =
            |name| self.aggregable().contains(name) || self.filter_fields().contains(name);
        let may_aggregate = |name| self.aggregable().contains(name);
        if !self.policy.allows(question.query_type()) {
            Some(Reason::QueryTypes)
        } else if !(question.grouped_by().is_none_or(may_group)
            && question.aggregate().column().is_none_or(may_aggregate))
        {
            Some(Reason::Columns)
        } else {
            self.forbids_filter(&query.filter)
        }
    }

    pub fn forbids_filter(&self, filter: &Filter) -> Option<Reason> {
        if !filter.all_tests(&|test| self.filter_fields().contains(&test.column)) {
            Some(Reason::FilterFields)
        } else if !filter.all_operators(&|operator| self.policy.allows_operator(operator)) {
            Some(Reason::FilterOperators)
        } else {
            None
        }
    }

    /// The cells of a histogram of `column`, in key order. They come from the public domain or
    /// the secret's prior, never from private cells; `None` where neither gives a short list.
    pub fn buckets(&self, column: &Name, table: &Table) -> Option<Vec<Bucket>> {
        let keys: Vec<_> = match self.secret.prior(column) {
            Some(prior) if prior.count() > MAX_BUCKETS as u128 => return None,
            Some(prior) => match &prior.support {
                Support::Range(low, high) => {
                    (*low..=*high).map(|code| prior.kind.value(code)).collect()
                }
                Support::Listed(codes) => {
                    codes.iter().map(|&code| prior.kind.value(code)).collect()
                }
            },
            None => {
                let public = table.column(column).filter(|_| self.is_public(column))?;
                let codes = Some(public.domain()).filter(|codes| codes.len() <= MAX_BUCKETS)?;
                codes.iter().map(|&code| public.kind().value(code)).collect()
            }
        };
        Some(
            keys.into_iter()
                .map(|key| Bucket { filter: Filter::equal(column, key.clone()), key })
                .collect(),
        )
    }
}
