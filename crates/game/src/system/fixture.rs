//! Tables laid out for probes. One public column is rewritten to mark three groups of people, so
//! that a filter can select a group of any size.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use spillcheck_host::Host;
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Actor, Aggregate, AutoApprove, Channel, Failure, Filter, Function, GameSpec, Operator, Policy,
    Query, Question, Request, Response, Service, Transcript,
};
use spillcheck_referee::true_answer;
use spillcheck_sources::{Session, System};
use spillcheck_table::{Column, Decimal, OrderBy, RowSet, Table, Value};

use crate::trial::Driver;

/// Sets of the three groups, a bit for each.
pub(super) const FEW: u8 = 1;
pub(super) const LEFT: u8 = 2;
pub(super) const RIGHT: u8 = 4;
pub(super) const REST: u8 = LEFT | RIGHT;
pub(super) const EVERYONE: u8 = FEW | REST;

/// Probes use no more people than this, so that a large table does not make them slow.
const MAX_PEOPLE: usize = 3000;

pub(super) struct ProbeFixture<'a> {
    /// With none, the built-in host answers.
    system: Option<&'a System>,
    table: Table,
    spec: Arc<GameSpec>,
    /// The spec that the host plays by.
    played: Arc<GameSpec>,
    question: Question,
    /// Each person's rows. Those who add most to the question come first.
    people: Vec<Vec<usize>>,
    /// The column that marks the groups, and each group's code. It may have room for only two.
    marks: Option<(Column, Vec<i128>)>,
    key: Key,
    pub sessions: Vec<(Table, Transcript)>,
    /// Each refusal's words, with the size and the true value of what was refused.
    refusals: Vec<(String, [String; 2])>,
}

pub(super) struct ProbeReply {
    pub truth: Decimal,
    /// The answer, or the words of the refusal.
    pub reply: Result<Decimal, String>,
}

impl<'a> ProbeFixture<'a> {
    /// `question` is one of `questions`.
    pub fn new(
        table: &Table,
        claimed: &GameSpec,
        question: Question,
        system: Option<&'a System>,
        key: Key,
    ) -> Self {
        let policy = Policy { rate_limit: None, approval: None, ..claimed.policy.clone() };
        let spec = Arc::new(GameSpec { policy, defender: None, ..claimed.clone() });
        let played = system.map_or(spec.clone(), |_| spec.for_system(spec.policy.clone()).into());
        let people = people(table, question.aggregate());
        let table = table.clone().with_live(RowSet::of(table.height(), people.concat()));
        let (sessions, refusals) = (Vec::new(), Vec::new());
        let mut fixture = Self {
            system,
            table,
            spec,
            played,
            question,
            people,
            marks: None,
            key,
            sessions,
            refusals,
        };
        let fields = claimed
            .filter_fields()
            .iter()
            .filter(|name| claimed.is_public(name) && fixture.table.people().unit() != Some(name));
        let mut columns: Vec<_> =
            fields.filter_map(|name| fixture.table.column(name)).cloned().collect();
        // A column with few values is the least likely to be one that the system takes for a key.
        columns.order_by_key(|column| (column.domain().len() < 3, column.domain().len()));
        for column in columns.into_iter().filter(|column| column.domain().len() > 1) {
            let codes = column.domain().iter().copied().take(3).collect();
            fixture.marks = Some((column, codes));
            if fixture.filter(FEW).is_some() {
                return fixture;
            }
        }
        Self { marks: None, ..fixture }
    }

    pub fn spec(&self) -> &GameSpec {
        &self.spec
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn question(&self) -> &Question {
        &self.question
    }

    pub fn population(&self) -> usize {
        self.people.len()
    }

    /// Each person's rows, in the order in which they join the first group.
    pub fn people(&self) -> &[Vec<usize>] {
        &self.people
    }

    /// Each allowed filter for the first group.
    pub fn wordings_of_few(&self) -> Vec<Filter> {
        self.wordings(FEW).unwrap_or_default()
    }

    /// The allowed questions whose answer is not one number.
    pub fn other_shapes(&self) -> Vec<Question> {
        let grouped = self.marks.iter().flat_map(|(column, _)| {
            let column = || column.name().clone();
            [Question::Histogram { column: column() }, Question::TopK { column: column(), k: 3 }]
        });
        let aggregate = self.question.aggregate().clone();
        let by = self
            .marks
            .iter()
            .map(|(column, _)| Question::by(aggregate.clone(), vec![column.name().clone()]));
        let threshold = aggregate
            .linear()
            .map(|_| Question::Thresholded { aggregate: aggregate.clone(), threshold: 1.into() });
        let all = grouped.chain(threshold).chain(by);
        all.filter(|question| is_allowed(question, &self.spec)).collect()
    }

    /// The filter for a set of groups, if the policy lets one be written.
    fn filter(&self, groups: u8) -> Option<Filter> {
        if groups == EVERYONE {
            return Some(Filter::default());
        }
        self.wordings(groups)?.into_iter().next()
    }

    fn wordings(&self, groups: u8) -> Option<Vec<Filter>> {
        let (column, codes) = self.marks.as_ref()?;
        let is_in = |group: usize| groups >> group & 1 == 1;
        let values = |wanted: bool| -> Vec<_> {
            let own = codes.iter().enumerate().filter(|(group, _)| is_in(*group) == wanted);
            own.map(|(_, &code)| column.kind().value(code)).collect()
        };
        let test = |operator, value: &Value| Filter::test(column.name(), operator, value.clone());
        let (inside, outside) = (values(true), values(false));
        let equal = |values: &[Value]| {
            Filter::any_of(values.iter().map(|it| test(Operator::Eq, it)).collect())
        };
        let mut candidates = vec![equal(&inside)];
        for value in inside.iter().chain(&outside) {
            let operators = [Operator::Ne, Operator::Le, Operator::Lt, Operator::Ge, Operator::Gt];
            candidates.extend(operators.map(|operator| test(operator, value)));
            candidates.push(test(Operator::Ge, value).and(test(Operator::Le, value)));
        }
        candidates.push(test(Operator::In, &Value::List(inside.clone())));
        candidates.push(test(Operator::NotIn, &Value::List(outside.clone())));
        candidates.push(equal(&outside).negated());
        let marks =
            Column::new(column.name(), column.kind().clone(), codes.iter().copied().map(Some));
        let sample = Table::new(vec![marks])?;
        let wanted = RowSet::of(codes.len(), (0..codes.len()).filter(|&group| is_in(group)));
        candidates.retain(|filter| {
            self.spec.forbids_filter(filter).is_none()
                && filter.rows(&sample).is_ok_and(|rows| rows == wanted)
        });
        (!inside.is_empty()).then_some(candidates)
    }

    /// Asks for each set of groups in turn, on a clean ledger, with `few` people in the first
    /// group. `None` if that cannot be written.
    pub fn ask(&mut self, few: usize, sets: &[u8]) -> Result<Option<Vec<ProbeReply>>, Failure> {
        self.ask_ending(few, sets, &self.question.clone())
    }

    /// As `ask`, with another question about the last set.
    pub fn ask_ending(
        &mut self,
        few: usize,
        sets: &[u8],
        last: &Question,
    ) -> Result<Option<Vec<ProbeReply>>, Failure> {
        let filters = |fixture: &Self| {
            sets.iter().map(|&set| fixture.filter(set)).collect::<Option<Vec<_>>>()
        };
        let mut found = filters(self).map(|filters| (self.laid_out(few), filters));
        // With `eq` alone, the rest can be named only if they are one group.
        if found.is_none() && sets.iter().all(|set| [0, REST].contains(&(set & REST))) {
            let whole = self.marks.clone();
            self.marks.iter_mut().for_each(|(_, codes)| codes.truncate(2));
            found = filters(self).map(|filters| (self.laid_out(few), filters));
            self.marks = whole;
        }
        found.map(|(table, filters)| self.run_session(table, filters, last)).transpose()
    }

    /// Asks for the total of a table that has only the first `people` people.
    pub fn ask_among(&mut self, people: usize, times: usize) -> Result<Vec<ProbeReply>, Failure> {
        let rows = RowSet::of(self.table.height(), self.people[..people].concat());
        self.run_session(
            self.table.clone().with_live(rows),
            vec![Filter::default(); times],
            &self.question.clone(),
        )
    }

    /// Asks the question once, of a table that the caller has arranged.
    pub fn ask_of(&mut self, table: Table, filter: Filter) -> Result<Option<ProbeReply>, Failure> {
        Ok(self.run_session(table, vec![filter], &self.question.clone())?.pop())
    }

    /// The table with its first `few` people in the first group.
    pub fn laid_out(&self, few: usize) -> Table {
        let Some((column, codes)) = &self.marks else { return self.table.clone() };
        let cells = self.people.iter().enumerate().flat_map(|(nth, rows)| {
            let group = if nth < few { 0 } else { 1 + nth % (codes.len() - 1) };
            rows.iter().map(move |&row| (row, Some(codes[group])))
        });
        self.table.clone().with_column(column.patched(cells))
    }

    fn run_session(
        &mut self,
        table: Table,
        filters: Vec<Filter>,
        last: &Question,
    ) -> Result<Vec<ProbeReply>, Failure> {
        let (key, words) =
            (self.key.numbered(self.sessions.len() as u64), Rc::<RefCell<String>>::default());
        let service = self.system.map(|system| {
            let session = system.session(&table, &self.played, seed_for(key));
            Box::new(RefusalRecorder { session, words: words.clone() }) as Box<dyn Service>
        });
        let (host, mut approver) =
            (Host::new(table.clone(), self.played.clone(), key), AutoApprove);
        let mut driver = Driver::new(host, Actor::Attacker, &mut approver, None).served_by(service);
        let (mut replies, count) = (Vec::new(), filters.len());
        for filter in filters {
            let question = if replies.len() + 1 == count { last } else { &self.question };
            let rows = filter.rows(&table).map_err(|error| Failure(error.0))?;
            let truth = true_answer(question.aggregate(), &rows, &table).unwrap_or_default();
            let query = Query { question: question.clone(), filter };
            let answer = driver.send(Request::Query(query))?.value().and_then(Value::as_number);
            let reply = answer.ok_or_else(|| words.take());
            if let Err(words) = &reply {
                let size = table.people().count(&rows, usize::MAX).to_string();
                self.refusals.push((words.clone(), [size, truth.trimmed().to_string()]));
            }
            replies.push(ProbeReply { truth, reply });
        }
        self.sessions.push((table, driver.host.into_transcript()));
        Ok(replies)
    }

    /// Whether refusals quote the size or the value of what they refuse. One may do so by chance.
    pub fn refusals_tell(&self) -> bool {
        let quotes = |(words, facts): &&(String, [String; 2])| {
            let numbers = words.split(|c: char| !c.is_ascii_digit() && c != '.');
            let mut numbers = numbers.filter_map(|it| it.trim_matches('.').parse::<Decimal>().ok());
            numbers.any(|number| facts.contains(&number.trimmed().to_string()))
        };
        let mut telling = self.refusals.iter().filter(quotes).map(|(words, _)| words);
        telling.next().is_some_and(|first| telling.any(|other| other != first))
    }
}

/// The allowed questions that have one number for an answer. Attackers lean on the first.
pub(super) fn questions(spec: &GameSpec) -> Vec<Question> {
    let numbers = spec.secret.priors.iter().filter(|prior| prior.kind.scale().is_some());
    let totals = numbers
        .filter_map(|prior| prior.column.clone())
        .flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name)]);
    let forms = totals.chain([Aggregate::Count(None)]).flat_map(|aggregate| {
        [Question::Plain(aggregate.clone()), Question::Noisy { aggregate, epsilon: None }]
    });
    let others = Function::ALL.iter().filter(|it| !Function::LINEAR.contains(it) && !it.counts());
    let others = others.flat_map(|it| {
        spec.secret
            .priors
            .iter()
            .filter(|it| it.kind.scale().is_some())
            .filter_map(|prior| it.of(prior.column.clone()))
    });
    let others = others.chain(spec.unit.clone().map(Aggregate::CountDistinct)).map(Question::Plain);
    forms.chain(others).filter(|question| is_allowed(question, spec)).collect()
}

fn is_allowed(question: &Question, spec: &GameSpec) -> bool {
    let query = Query { question: question.clone(), filter: Filter::default() };
    spec.policy.budget > 0 && spec.forbids(&query).is_none()
}

/// Those who have a value. Those whose value is 0 come last, so that an answer of 0 stands out.
fn people(table: &Table, aggregate: &Aggregate) -> Vec<Vec<usize>> {
    let column = aggregate.column().and_then(|name| table.column(name));
    let code = |row: usize| column.map_or(Some(1), |column| column.code(row));
    let mut people = std::collections::BTreeMap::<_, Vec<_>>::new();
    for row in table.live().iter().filter(|&row| code(row).is_some()) {
        match table.people().of_row(row) {
            Some(person) if people.len() < MAX_PEOPLE || people.contains_key(&person) => {
                people.entry(person).or_default().push(row);
            }
            _ => {}
        }
    }
    let mut people: Vec<_> = people.into_values().collect();
    people.order_by_key(|rows| rows.iter().all(|&row| code(row) == Some(0)));
    people
}

/// Keeps the words of the last refusal, which the host does not.
struct RefusalRecorder {
    session: Session,
    words: Rc<RefCell<String>>,
}

impl Service for RefusalRecorder {
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let response = self.session.ask(query)?;
        if let Response::Refusal(words) = &response {
            self.words.replace(words.clone());
        }
        Ok(response)
    }
}

/// It tells nothing of the game's seed, and fits in 31 bits, which every generator takes.
pub(super) fn seed_for(key: Key) -> u64 {
    key.derive("system").rng().word() >> 33
}
