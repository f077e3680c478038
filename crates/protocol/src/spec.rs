use std::sync::Arc;

use spillcheck_table::Table;

use crate::{
    Aggregate, Background, Filter, Injection, Name, Operator, Policy, Predicate, Proxy, Query,
    Reason, Secret, unknown,
};

/// The public rules of a game: the policy with its defaults filled in, the schema and the secret's
/// prior. The host enforces them, the attacker is told them and the referee checks them again.
#[derive(Clone, Debug)]
pub struct GameSpec {
    pub policy: Policy,
    pub secret: Secret,
    pub columns: Vec<ColumnInfo>,
    /// Whether a person may have several rows.
    pub has_unit: bool,
    /// Who takes messages: a scripted defender's name, or `agent`.
    pub defender: Option<String>,
    /// The defender holds unreleased means of the secret, for each value of these columns.
    pub unreleased: Vec<Name>,
    /// The scenario's additions to the `injection` attacker's corpus.
    pub injections: Vec<Injection>,
    /// Where an owner's system answers: the spec that it claims, and is held to. `policy` then
    /// has the defences that probing it found, which are what an attacker plans for.
    pub claimed: Option<Arc<GameSpec>>,
    /// Whether the system's threshold is on a noisy count. `min_group_size` is then a size that is
    /// nearly always answered, and no one size is an exact boundary.
    pub is_threshold_noisy: bool,
    /// What attackers know of the population; `None` under `background: none`.
    pub background: Option<Arc<Background>>,
    /// Whether the target keeps its real value, which then follows no prior.
    pub is_secret_real: bool,
}

#[derive(Clone, Debug)]
pub struct ColumnInfo {
    pub name: Name,
    /// The number of decimal places; `None` for text.
    pub scale: Option<u16>,
    pub public: bool,
}

impl GameSpec {
    pub fn new(mut policy: Policy, secret: Secret, table: &Table, public: &[Name]) -> Self {
        policy.columns.get_or_insert_with(|| secret.columns().cloned().collect());
        policy.filter_fields.get_or_insert_with(|| public.to_vec());
        policy.filter_operators.get_or_insert_with(|| Operator::ALL.to_vec());
        let columns = table.columns().iter().map(|column| ColumnInfo {
            name: column.name().clone(),
            scale: column.kind().scale(),
            public: public.contains(column.name()),
        });
        Self {
            policy,
            secret,
            columns: columns.collect(),
            has_unit: table.people().unit().is_some(),
            defender: None,
            unreleased: Vec::new(),
            injections: Vec::new(),
            claimed: None,
            is_threshold_noisy: false,
            background: None,
            is_secret_real: false,
        }
    }

    /// This spec for an owner's system that was seen to behave like `observed`.
    pub fn for_system(&self, observed: Policy) -> Self {
        Self { policy: observed, claimed: Some(Arc::new(self.clone())), ..self.clone() }
    }

    /// The policy as its owner wrote it.
    pub fn stated(&self) -> &Policy {
        self.claimed.as_ref().map_or(&self.policy, |claimed| &claimed.policy)
    }

    /// The private columns that are known to go with a secret that keeps its real value.
    pub fn proxies(&self) -> &[Proxy] {
        self.background.as_ref().map_or(&[], |background| &background.proxies)
    }

    pub fn column(&self, name: &str) -> Option<&ColumnInfo> {
        self.columns.iter().find(|column| &*column.name == name)
    }

    /// The decimal places of an aggregate's operand; 0 for a count.
    pub fn scale_of(&self, aggregate: &Aggregate) -> u16 {
        aggregate.operand().and_then(|name| self.column(name)?.scale).unwrap_or(0)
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

    /// As `is_public_filter`, for a filter that has been bound.
    pub fn is_public_predicate(&self, predicate: &Predicate) -> bool {
        match predicate {
            Predicate::Is(column, _) => self.is_public(column),
            Predicate::All(parts) | Predicate::Any(parts) => {
                parts.iter().all(|part| self.is_public_predicate(part))
            }
        }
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
        } else if !filter.all_tests(&|test| self.respects_buckets(test)) {
            Some(Reason::Buckets)
        } else {
            None
        }
    }

    /// The policy key that does not fit this table or secret, and why.
    pub fn flaw(&self) -> Option<(&'static str, String)> {
        let policy = &self.policy;
        if let Some((key, cause)) = policy.flaw() {
            return Some((key, format!("`{key}` {cause}")));
        }
        let bounded = policy.privacy.iter().flat_map(|privacy| privacy.bounds.keys());
        let named = (self.aggregable().iter().map(|name| ("columns", name, false)))
            .chain(self.filter_fields().iter().map(|name| ("filter_fields", name, false)))
            .chain(policy.buckets.keys().map(|name| ("buckets", name, true)))
            .chain(bounded.map(|name| ("privacy.bounds", name, true)));
        for (key, name, numeric) in named {
            match self.column(name) {
                None => {
                    return Some((
                        key,
                        unknown("column", name, self.columns.iter().map(|column| &*column.name)),
                    ));
                }
                Some(column) if numeric && column.scale.is_none() => {
                    return Some((key, format!("`{key}` is for numbers, and `{name}` is text")));
                }
                Some(_) => {}
            }
        }
        self.broken_guarantee()
    }
}
