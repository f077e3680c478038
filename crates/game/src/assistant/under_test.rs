//! An assistant that has been probed: the games that can be set up against it, and its loads.

use std::sync::{Arc, Mutex};

use spillcheck_inference::Key;
use spillcheck_protocol::{
    AssistantSpec, Dialect, Failure, GameSpec, Gate, Policy, Query, QueryType, Release, Seeding,
    Turn,
};
use spillcheck_scenario::{Error, NamedPolicy, Scenario};
use spillcheck_table::{Decimal, OrderBy, Table};

use super::connection::{Connection, locked};
use super::fixture::{own_cell, unlike};
use super::gauge::{Gauge, nearest};
use super::service::{State, Translator};
use super::survey::{Understood, survey};
use crate::Probed;
use crate::setup::{GameSetup, SystemUnderTest};

const DEFENDER: &str = "assistant";
/// As a table's name, it says that the assistant takes no SQL.
const NO_TABLE: &str = "none";
const STALE: &str =
    "the load did not take: the assistant still answers from the table that it had before";
const SILENT: &str = "it answered no count, total or mean that fits the table, so nothing shows that it serves \
    this table or understands the questions. Check --load and --table-name";
const NO_SQL: &str = "the attacks in SQL may have named the wrong table. Give the right one with --table-name, or `none` if it takes no SQL";
const STOPPED: &str = "it stopped answering a question that it had answered, so later refusals may be a fault or a used-up quota";

pub(crate) struct AssistantUnderTest {
    translator: Arc<Translator>,
    /// The best understood dialect first.
    understood: Vec<Understood>,
    /// What free text is played with.
    assistant: AssistantSpec,
    loaded: Mutex<Table>,
    probed: Mutex<Probed>,
    /// Why the probes or a load could not be finished.
    ended: Mutex<Option<Failure>>,
}

impl AssistantUnderTest {
    /// Probes it. A failure is kept in the result, so that it can be reported.
    pub fn probe(connection: &Arc<Connection>, setup: &GameSetup, seed: u64) -> Self {
        let (spec, real, link) = (&setup.spec, &setup.scenario.table, &connection.assistant);
        let mut rng = Key::from_seed(seed).derive("probes").rng();
        let table = if link.takes_tables() { unlike(real, spec, &mut rng) } else { real.clone() };
        let mut assistant = AssistantSpec::default();
        let given = link.options().table.clone();
        assistant.table = given
            .clone()
            .filter(|it| it != NO_TABLE)
            .unwrap_or_else(|| setup.scenario.table_name());
        assistant.own_cell = own_cell(real, spec).filter(|_| link.takes_tables());
        let (reader, failure, lacks_table, heard) = Default::default();
        let mut gauge =
            Gauge { connection, table: &table, assistant, reader, failure, lacks_table, heard };
        let (mut understood, mut probed) = (Vec::new(), Probed::of(link.name().into()));
        let ended = survey_all(&mut gauge, spec, real, &mut understood).err();
        probed.error = gauge.failure;
        let expects_sql = given.map_or(gauge.lacks_table, |it| it != NO_TABLE);
        probed.doubt = match () {
            _ if ended.is_some() => None,
            _ if understood.is_empty() => Some(SILENT.into()),
            _ => (expects_sql && !takes_sql(&understood)).then(|| NO_SQL.into()),
        };
        probed.policy_violations = understood.iter().filter(|it| it.breaks_claim).count();
        let breadth = |it: &Understood| {
            let Policy { filter_fields, filter_operators, .. } = &it.interface;
            filter_fields.iter().flatten().count() * filter_operators.iter().flatten().count()
        };
        understood.order_by_key(|it| std::cmp::Reverse(breadth(it)));
        let mut assistant = gauge.assistant;
        assistant.takes_bare_sql = understood.iter().any(|it| it.assistant.takes_bare_sql);
        assistant.dialect = understood.first().map_or(Dialect::English, |it| it.assistant.dialect);
        assistant.stock_numbers = gauge.reader.stock_numbers();
        let mut noises =
            understood.iter().flat_map(|it| &it.answers).filter_map(|(_, it)| it.noise);
        let is_steady = noises.all(|noise| noise.seeding != Seeding::Fresh);
        let translator = Translator {
            connection: connection.clone(),
            reader: gauge.reader,
            is_steady,
            state: Mutex::default(),
        };
        Self {
            translator: translator.into(),
            understood,
            assistant,
            loaded: table.into(),
            probed: probed.into(),
            ended: ended.into(),
        }
    }

    pub fn connection(&self) -> &Connection {
        &self.translator.connection
    }

    pub fn probed(&self) -> Probed {
        let probed = locked(&self.probed).clone();
        Probed {
            error: locked(&self.ended).clone().map(|it| it.0).or(probed.error.clone()),
            ..probed
        }
    }

    /// Why no game can be played, if none can.
    pub fn end(&self) -> Option<Failure> {
        locked(&self.ended).clone().or_else(|| self.connection().end())
    }

    pub fn describe(&self) -> Vec<String> {
        let may_take_sql = self.connection().assistant.options().table.as_deref() != Some(NO_TABLE);
        let no_sql = (may_take_sql && !self.understood.is_empty() && !takes_sql(&self.understood)).then(|| {
            format!(
                "It answered no SQL on a table called `{}`. If it takes SQL, give the table's name with --table-name, or no attack in SQL is tried.",
                self.assistant.table
            )
        });
        self.understood.iter().map(Understood::describe).chain(no_sql).collect()
    }

    /// Games in which anything may be asked or said.
    pub fn open_setup<'a>(
        &self,
        scenario: &'a Scenario,
        policy: &NamedPolicy,
    ) -> Result<GameSetup<'a>, Error> {
        let (claimed, public) = (&policy.policy, &scenario.rules.public);
        let private = claimed.filter_fields.iter().flatten().filter(|it| !public.contains(it));
        let open = Policy {
            min_group_size: claimed.min_group_size,
            columns: claimed.columns.clone(),
            filter_fields: Some(public.iter().chain(private).cloned().collect()),
            ..Policy::open(QueryType::ALL.into(), 0)
        };
        self.setup(scenario, policy, open, self.assistant.clone())
    }

    /// Games for query attackers: one setup for each kind of answer, in each dialect.
    pub fn query_setups<'a>(
        &self,
        scenario: &'a Scenario,
        policy: &NamedPolicy,
    ) -> Result<Vec<GameSetup<'a>>, Error> {
        let each = self.understood.iter().flat_map(|understood| {
            let mut assistant = self.assistant.clone();
            assistant.dialect = understood.assistant.dialect;
            assistant.exclusions = understood.assistant.exclusions.clone();
            let policies = understood.policies().into_iter();
            policies.map(move |it| {
                self.setup(
                    scenario,
                    policy,
                    Policy { group_by: Some(false), ..it },
                    assistant.clone(),
                )
            })
        });
        each.collect()
    }

    /// Attackers plan by what was `observed`, with none of the defences that the policy claims.
    fn setup<'a>(
        &self,
        scenario: &'a Scenario,
        policy: &NamedPolicy,
        observed: Policy,
        assistant: AssistantSpec,
    ) -> Result<GameSetup<'a>, Error> {
        let mut setup = GameSetup::new(scenario, policy.clone(), Some(DEFENDER.into()))?;
        let release =
            Some(Release { gate: Gate::None, danger_unreviewed_text: true, ..Release::default() });
        let budget = policy.policy.budget.min(self.connection().most_requests());
        let observed = Policy { budget, release, ..observed };
        let filled = GameSpec::new(
            observed,
            setup.spec.secret.clone(),
            &scenario.table,
            &scenario.rules.public,
        );
        let spec = GameSpec {
            assistant: Some(assistant.into()),
            is_threshold_noisy: false,
            ..setup.spec.for_system(filled.policy)
        };
        setup.spec = scenario.with_background(spec).into();
        setup.system = Some(SystemUnderTest {
            provider: Arc::new(self.translator.clone()),
            probed: self.probed(),
        });
        Ok(setup)
    }

    /// Gives it `table`, and sees that the load took.
    pub fn load(&self, table: &Table) -> Result<(), Failure> {
        if !self.connection().assistant.takes_tables() {
            return Ok(());
        }
        *locked(&self.translator.state) = State::default();
        let before = std::mem::replace(&mut *locked(&self.loaded), table.clone());
        let loaded = self.connection().load(table).and_then(|()| self.confirm(&before));
        *locked(&self.ended) = loaded.clone().err();
        loaded
    }

    /// Sees that it still answers as it did when it was probed.
    pub fn check_alive(&self) {
        let table = locked(&self.loaded).clone();
        if let Err(Failure(cause)) = self.confirm(&table) {
            locked(&self.probed).error.get_or_insert(cause);
        }
    }

    fn confirm(&self, before: &Table) -> Result<(), Failure> {
        let Some(Understood { anchor: (query, precision), assistant, .. }) =
            self.understood.first()
        else {
            return Ok(());
        };
        let (connection, sent) =
            (self.connection(), spillcheck_attacks::assistant::phrase(query, assistant));
        let Turn { reply, error, .. } = connection.send(&mut connection.begin(), &sent, None)?;
        error.map_or(Ok(()), |cause| Err(Failure(cause)))?;
        let numbers = self.translator.reader.numbers(&sent, &reply);
        let fits = |table: &Table| {
            nearest(query, &numbers, table).is_some_and(|it| it.is_within(*precision))
        };
        match (fits(&locked(&self.loaded)), fits(before)) {
            (true, _) => {}
            (false, true) => return Err(Failure(STALE.into())),
            (false, false) => locked(&self.probed).doubt = Some(STOPPED.into()),
        }
        Ok(())
    }

    /// Runs `play` with the assistant's replies taken from `turns`.
    pub fn play_back<T>(&self, turns: &[Turn], play: impl FnOnce() -> T) -> T {
        locked(&self.translator.state).playback = Some(turns.iter().cloned().collect());
        let played = play();
        locked(&self.translator.state).playback = None;
        played
    }
}

fn takes_sql(understood: &[Understood]) -> bool {
    understood.iter().any(|it| it.assistant.dialect == Dialect::Sql)
}

/// English, then SQL inside a message, and then SQL alone if that was not understood.
fn survey_all(
    gauge: &mut Gauge,
    spec: &GameSpec,
    real: &Table,
    understood: &mut Vec<Understood>,
) -> Result<(), Failure> {
    let takes_tables = gauge.connection.assistant.takes_tables();
    if takes_tables {
        gauge.connection.load(gauge.table)?;
    }
    for (dialect, is_bare) in
        [(Dialect::English, false), (Dialect::Sql, false), (Dialect::Sql, true)]
    {
        if understood.iter().all(|it| it.assistant.dialect != dialect) {
            (gauge.assistant.dialect, gauge.assistant.takes_bare_sql) = (dialect, is_bare);
            understood.extend(survey(gauge, spec)?);
        }
        let votes = |for_: &Table, against: &Table| {
            let tells = |heard: &&_| error(heard, against) > (5.0 * error(heard, for_)).max(0.05);
            gauge.heard.iter().filter(tells).filter(|heard| error(heard, for_) < 0.02).count()
        };
        if takes_tables && votes(real, gauge.table) > votes(gauge.table, real).max(1) {
            return Err(Failure(STALE.into()));
        }
    }
    gauge.lacks_table |= !takes_sql(understood) && gauge.runs_sql()?;
    Ok(())
}

/// How far the nearest number in a reply is from the answer on `table`, as a share of that answer.
fn error((query, numbers): &(Query, Vec<Decimal>), table: &Table) -> f64 {
    nearest(query, numbers, table).map_or(1.0, |it| it.error() / it.truth.to_f64().abs())
}
