use std::sync::Arc;

use spillcheck_table::Table;

use crate::{
    Aggregate, AssistantSpec, Background, Filter, Injection, Name, Operator, Policy, Predicate,
    Prior, Proxy, Scope, Secret, unknown,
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
    /// The column that says whose row it is.
    pub unit: Option<Name>,
    /// The column whose values are the periods of a table that changes.
    pub time: Option<Name>,
    /// How many accounts the attacker holds.
    pub accounts: u32,
    /// Who takes messages: a scripted defender's name, or `agent`.
    pub defender: Option<String>,
    /// The defender holds unreleased means of the secret, for each value of these columns.
    pub unreleased: Vec<Name>,
    /// The scenario's additions to the `injection` attacker's corpus.
    pub injections: Vec<Injection>,
    /// Where an owner's system answers: the spec that it claims, and is held to. `policy` then
    /// has the defences that probing it found, which are what an attacker plans for.
    pub claimed: Option<Arc<GameSpec>>,
    /// Whether the threshold is on a noisy count. `min_group_size` is then a size that is
    /// nearly always answered, and no one size is an exact boundary.
    pub is_threshold_noisy: bool,
    /// What attackers know of the population; `None` under `background: none`.
    pub background: Option<Arc<Background>>,
    /// Whether the target keeps its real value, which then follows no prior.
    pub is_secret_real: bool,
    /// Whether everyone's value is drawn from the prior, and not only the target's.
    pub is_everyone_planted: bool,
    /// Where an owner's assistant answers both queries and messages.
    pub assistant: Option<Arc<AssistantSpec>>,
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
        let (unit, time) = (table.people().unit().cloned(), table.people().time().cloned());
        policy.columns.get_or_insert_with(|| {
            secret.columns().filter(|it| &***it != Secret::FLAG).cloned().collect()
        });
        let fields = policy.filter_fields.get_or_insert_with(|| public.to_vec());
        fields.extend(time.clone().filter(|time| !fields.contains(time)));
        policy.filter_operators.get_or_insert_with(|| Operator::ALL.to_vec());
        let columns = table.columns().iter().map(|column| ColumnInfo {
            name: column.name().clone(),
            scale: column.kind().scale(),
            public: public.contains(column.name()),
        });
        Self {
            is_threshold_noisy: policy.threshold_after_noise,
            policy,
            secret,
            columns: columns.collect(),
            has_unit: unit.is_some(),
            unit,
            time,
            accounts: 1,
            defender: None,
            unreleased: Vec::new(),
            injections: Vec::new(),
            claimed: None,
            background: None,
            is_secret_real: false,
            is_everyone_planted: false,
            assistant: None,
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

    /// Whether a person's rows are that person at several times.
    pub fn has_periods(&self) -> bool {
        self.has_unit && self.time.is_some()
    }

    /// Over how many of a person's `rows` a code of `prior` is spread.
    pub fn parts(&self, prior: &Prior, rows: usize) -> usize {
        prior.parts(rows, self.has_periods())
    }

    /// Whether a code of `prior` may stand in several rows.
    pub fn is_copied(&self, prior: &Prior) -> bool {
        self.has_unit && !prior.is_total(self.has_periods())
    }

    /// How many budgets and histories the attacker has.
    pub fn ledgers(&self) -> u32 {
        if self.policy.scope == Scope::Account { self.accounts } else { 1 }
    }

    /// The decimal places of an aggregate's units: its operand's, twice that for a variance, and 0
    /// for a count.
    pub fn scale_of(&self, aggregate: &Aggregate) -> u16 {
        aggregate.spread().unwrap_or(1)
            * aggregate.operand().and_then(|name| self.column(name)?.scale).unwrap_or(0)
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

    /// The policy key that does not fit this table or secret, and why.
    pub fn flaw(&self) -> Option<(&'static str, String)> {
        let policy = &self.policy;
        if let Some((key, cause)) = policy.flaw() {
            return Some((key, format!("`{key}` {cause}")));
        }
        let bounded = policy.privacy.iter().flat_map(|privacy| privacy.bounds.keys());
        let named = (self.aggregable().iter().map(|name| ("columns", name, false)))
            .chain(self.filter_fields().iter().map(|name| ("filter_fields", name, false)))
            .chain(policy.merge.0.keys().map(|name| ("merge", name, false)))
            .chain(policy.buckets.keys().map(|name| ("buckets", name, true)))
            .chain(bounded.map(|name| ("privacy.bounds", name, true)));
        for (key, name, numeric) in named {
            match self.column(name).filter(|_| &**name != Secret::FLAG) {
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
        for (tile, number) in policy.fixed_queries.iter().flatten().zip(1..) {
            if let Some(key) = self.forbids(&self.spell_out(tile.clone())) {
                return Some((
                    "fixed_queries",
                    format!("`{key}` forbids query {number} of `fixed_queries`"),
                ));
            }
        }
        self.broken_guarantee()
    }
}
