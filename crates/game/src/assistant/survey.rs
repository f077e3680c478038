//! Finds out, in a few dozen questions, what an assistant understands in one dialect.

use spillcheck_protocol::{
    Aggregate, AssistantSpec, Counts, Failure, Filter, GameSpec, Name, Operator, Policy, Query,
    QueryType, Question,
};
use spillcheck_referee::true_answer;
use spillcheck_table::{OrderBy, Value};

use super::gauge::Gauge;
use super::groups::{ProbeGroups, commonest};
use super::service::blanked;

/// Each operator that is probed, with those that are taken to go with it.
const OPERATORS: [&[Operator]; 6] = [
    &[Operator::Ne],
    &[Operator::In],
    &[Operator::NotIn],
    &[Operator::Any],
    &[Operator::Not, Operator::Missing],
    &[Operator::Ge, Operator::Gt, Operator::Le, Operator::Lt],
];
/// The chance of luck below which answers about small groups break the policy's claim.
const MAX_COINCIDENCE: f64 = 1e-4;

#[derive(Clone)]
pub(super) struct Understood {
    pub assistant: AssistantSpec,
    /// A query that it answers, and how precisely.
    pub anchor: (Query, Counts),
    /// Each type that it answers, with its rounding and noise.
    pub answers: Vec<(QueryType, Counts)>,
    /// The filters that it takes, and the smallest group that it answers for.
    pub interface: Policy,
    /// The same for counts, if they can tell of the secret. Guards often spare them.
    pub count_interface: Option<Policy>,
    /// It gave right answers about groups smaller than its policy claims.
    pub breaks_claim: bool,
}

struct Survey<'a, 'b> {
    gauge: &'a mut Gauge<'b>,
    groups: &'a ProbeGroups<'a>,
    /// The aggregate that filters are probed with.
    probe: (Aggregate, Counts),
    /// Whether it takes a group by two columns.
    takes_pairs: bool,
}

/// `None` if it answers no total, mean or count.
pub(super) fn survey(gauge: &mut Gauge, spec: &GameSpec) -> Result<Option<Understood>, Failure> {
    let groups = ProbeGroups::new(gauge.table, spec);
    gauge.assistant.exclusions.clear();
    let column =
        spec.aggregable().iter().find(|it| spec.column(it).is_some_and(|it| it.scale.is_some()));
    let of = |make: fn(Name) -> Aggregate| column.cloned().map(make);
    let linear = [of(Aggregate::Sum), of(Aggregate::Mean), Some(Aggregate::ROWS)];
    let others = [Aggregate::Max, Aggregate::Min, Aggregate::Median, Aggregate::Variance].map(of);
    let mut filters: Vec<_> =
        [Filter::default()].into_iter().chain(groups.large()).take(3).collect();
    let mut answered = Vec::new();
    for _ in 0..filters.len() {
        for aggregate in linear.iter().flatten() {
            answered
                .extend(gauge.precision(aggregate, &filters)?.map(|it| (aggregate.clone(), it)));
        }
        if !answered.is_empty() {
            break;
        }
        filters.rotate_left(1);
    }
    answered.order_by_key(|(_, precision)| precision.noise.is_some());
    let Some(probe) = answered.first().cloned() else { return Ok(None) };
    let anchor = (Query::plain(probe.0.clone(), filters[0].clone()), probe.1);
    let mut survey = Survey { gauge, groups: &groups, probe, takes_pairs: true };
    // Some give a total only for everyone, and a mean for any group.
    for candidate in answered.iter().chain(&answered[..1]).filter(|_| answered.len() > 1) {
        survey.probe = candidate.clone();
        if survey.accepts_any(groups.large().into_iter().take(2))? {
            break;
        }
    }
    for aggregate in others.into_iter().flatten() {
        answered.extend(survey.gauge.precision(&aggregate, &filters)?.map(|it| (aggregate, it)));
    }
    let mut answers: Vec<_> =
        answered.iter().map(|(it, precision)| (QueryType::of(it.function()), *precision)).collect();
    let counts = answers.iter().find(|(it, _)| *it == QueryType::Count).map(|it| it.1);
    let mut interface = survey.interface(spec)?;
    let breaks_claim = survey.group_size(&mut interface, spec)?;
    let count_interface =
        counts.map_or(Ok(None), |it| survey.count_interface(spec, it, &interface))?;
    answers.extend(
        survey.gives_histogram(spec)?.then(|| (QueryType::Histogram, counts.unwrap_or_default())),
    );
    let assistant = survey.gauge.assistant.clone();
    Ok(Some(Understood { assistant, anchor, answers, interface, count_interface, breaks_claim }))
}

impl Survey<'_, '_> {
    fn accepts_any(&mut self, filters: impl IntoIterator<Item = Filter>) -> Result<bool, Failure> {
        let (aggregate, precision) = &self.probe;
        for filter in filters {
            if self
                .gauge
                .sample(Query::plain(aggregate.clone(), filter), |it| it.is_within(*precision))?
                .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether it answers `filter`, which leaves out a value of `name`. Attackers are told if so.
    fn leaves_out(
        &mut self,
        name: &Name,
        within: Option<&Name>,
        filter: Option<Filter>,
    ) -> Result<bool, Failure> {
        let is_answered = self.accepts_any(filter)?;
        self.gauge
            .assistant
            .exclusions
            .extend(is_answered.then(|| (name.clone(), within.cloned())));
        Ok(is_answered)
    }

    /// What cannot be probed on this table is taken to be allowed.
    fn interface(&mut self, spec: &GameSpec) -> Result<Policy, Failure> {
        let (groups, mut fields, mut operators) = (self.groups, Vec::new(), vec![Operator::Eq]);
        for name in groups.fields() {
            let tried = [Operator::Eq, Operator::In, Operator::Ge].map(|it| groups.by(name, it));
            if self.accepts_any(tried.into_iter().flatten().take(2))?
                || self.leaves_out(name, None, groups.all_but_one(name))?
            {
                fields.push(name.clone());
            }
        }
        // Some leave a person out of a group, or of one kind of group, and not out of everyone.
        let within =
            fields.iter().filter_map(|it| Some((it.clone(), groups.by(it, Operator::Eq)?)));
        let within = Vec::from_iter(within);
        let refused =
            Vec::from_iter(groups.fields().filter(|name| !fields.contains(name)).cloned());
        for (name, nth) in refused.into_iter().rev().zip(0..) {
            let is_likely = nth == 0 || groups.identifies(&name);
            let tried =
                within.iter().filter_map(|(by, it)| Some((by, groups.less_one(it, &name)?)));
            for (by, filter) in tried.take(if is_likely { usize::MAX } else { 1 }) {
                if self.leaves_out(&name, Some(by), Some(filter))? {
                    fields.push(name);
                    operators = vec![Operator::Eq, Operator::Ne];
                    break;
                }
            }
        }
        let joins = operators.contains(&Operator::Ne);
        for family in &OPERATORS[usize::from(joins)..] {
            let probe = fields.iter().find_map(|name| groups.by(name, family[0]));
            if probe.is_none() || self.accepts_any(probe)? {
                operators.extend(*family);
            }
        }
        let excludes = !self.gauge.assistant.exclusions.is_empty();
        operators.extend((excludes && !operators.contains(&Operator::Ne)).then_some(Operator::Ne));
        let mut sized = groups.by_size(&fields, false, true);
        sized.retain(|(size, it)| {
            it.columns().len() == 2 && *size >= 2 * spec.policy.min_group_size
        });
        let pair = sized.pop().map(|(_, filter)| filter);
        self.takes_pairs = pair.is_none() || self.accepts_any(pair)?;
        let public = spec.columns.iter().filter(|it| it.public).map(|it| &it.name);
        fields.extend(public.filter(|name| groups.fields().all(|it| it != *name)).cloned());
        Ok(Policy {
            filter_fields: Some(fields),
            filter_operators: Some(operators),
            max_filters: (!joins && !self.takes_pairs).then_some(1),
            ..Policy::open(Vec::new(), 0)
        })
    }

    /// Sets the size that attackers must pad a group to. Says whether the claimed one is broken.
    fn group_size(&mut self, interface: &mut Policy, spec: &GameSpec) -> Result<bool, Failure> {
        let (fields, claimed) =
            (interface.filter_fields.clone().unwrap_or_default(), spec.policy.min_group_size);
        let sized =
            self.groups.by_size(&fields, interface.allows_operator(Operator::In), self.takes_pairs);
        interface.min_group_size = claimed;
        let mut least = claimed;
        while let Some((size, filter)) = sized.iter().find(|(size, _)| *size >= least) {
            if self.accepts_any([filter.clone()])? {
                interface.min_group_size = if least > claimed { *size } else { claimed };
                break;
            }
            least = 2 * size;
        }
        let (aggregate, precision) = self.probe.clone();
        let Some(prior) = aggregate.operand().and_then(|name| spec.secret.prior(name)) else {
            return Ok(false);
        };
        let step = precision.rounding.map_or(0.0, |it| it.steps(prior.kind.scale().unwrap_or(0)));
        let (luck, mut chance) = ((2.0 * step + 1.0) * 4.0 / prior.count() as f64, 1.0);
        for (_, filter) in sized.iter().rev().filter(|(size, _)| *size < claimed).take(4) {
            if precision.noise.is_some()
                || chance * 100.0 <= MAX_COINCIDENCE
                || !self.accepts_any([filter.clone()])?
            {
                break;
            }
            chance *= luck;
        }
        Ok(chance <= MAX_COINCIDENCE)
    }

    /// `known` is that of the aggregate which has been probed.
    fn count_interface(
        &mut self,
        spec: &GameSpec,
        counts: Counts,
        known: &Policy,
    ) -> Result<Option<Policy>, Failure> {
        let (probed, _) = std::mem::replace(&mut self.probe, (Aggregate::ROWS, counts));
        let tested = self.secret_operator(spec)?;
        if tested.is_none() && !spec.secret.is_head_count() {
            return Ok(None);
        }
        let mut interface = known.clone();
        if probed != Aggregate::ROWS {
            interface = self.interface(spec)?;
            self.group_size(&mut interface, spec)?;
        }
        let operators = interface.filter_operators.get_or_insert_default();
        operators.extend(tested.filter(|it| !operators.contains(it)));
        operators.retain(|it| {
            tested != Some(Operator::Lt) || ![Operator::Ge, Operator::Gt].contains(it)
        });
        let secrets = spec.secret.carriers().into_iter().chain(spec.secret.columns()).cloned();
        interface.filter_fields.get_or_insert_default().extend(secrets);
        Ok(Some(interface))
    }

    /// The first operator by which it counts people on their secret, alone or within a group.
    fn secret_operator(&mut self, spec: &GameSpec) -> Result<Option<Operator>, Failure> {
        let table = self.gauge.table;
        let name = spec.secret.carriers().into_iter().chain(spec.secret.columns()).next();
        let Some(column) = name.and_then(|name| table.column(name)) else { return Ok(None) };
        let domain = column.domain();
        let (operators, value) = match column.kind().scale().and(domain.get(domain.len() / 2)) {
            Some(&code) => (&[Operator::Ge, Operator::Lt][..], column.kind().value(code)),
            None => (
                &[Operator::Eq][..],
                commonest(column, table).into_iter().next().unwrap_or_default(),
            ),
        };
        for &operator in operators {
            let test = Filter::test(column.name(), operator, value.clone());
            let within = self.groups.large().into_iter().next().map(|it| it.and(test.clone()));
            if self.accepts_any([test].into_iter().chain(within))? {
                return Ok(Some(operator));
            }
        }
        Ok(None)
    }

    /// For a secret that is text, which no total can tell of.
    fn gives_histogram(&mut self, spec: &GameSpec) -> Result<bool, Failure> {
        let table = self.gauge.table;
        let column = spec
            .secret
            .columns()
            .filter_map(|name| table.column(name))
            .find(|it| it.kind().scale().is_none());
        let Some((column, value)) =
            column.and_then(|it| Some((it.name(), commonest(it, table).into_iter().next()?)))
        else {
            return Ok(false);
        };
        let query = Query {
            question: Question::Histogram { column: column.clone() },
            filter: Filter::default(),
        };
        let turn = self.gauge.ask(&query)?;
        let answer = self.gauge.reader.read(
            &query,
            (&turn.sent, &turn.reply),
            (spec, &blanked(table, spec)),
        );
        let given =
            answer.as_ref().and_then(|it| it.get(&value.label())).and_then(Value::as_number);
        let rows = Filter::equal(column, value).rows(table).ok();
        let truth = rows.and_then(|rows| true_answer(&Aggregate::ROWS, &rows, table));
        Ok(given
            .zip(truth)
            .is_some_and(|(given, truth)| (given.to_f64() / truth.to_f64() - 1.0).abs() < 0.2))
    }
}

impl Understood {
    /// A policy for attackers to plan by, for each kind of answer. One policy has one precision.
    pub fn policies(&self) -> Vec<Policy> {
        use QueryType::{Count, Histogram, Max, Mean, Median, Min, Sum, Variance};
        let precision =
            |wanted: &QueryType| Some(self.answers.iter().find(|it| it.0 == *wanted)?.1);
        let counts = precision(&Count);
        let kinds: [&[QueryType]; 5] =
            [&[Sum], &[Mean], &[Max, Min, Median], &[Variance], &[Histogram]];
        let of_kind = |kind: &[QueryType], interface: &Policy| {
            let Counts { noise, rounding } = kind.iter().find_map(precision)?;
            let query_types = kind.iter().chain(&[Count]).filter(|it| precision(it).is_some());
            let counts =
                Some(counts.unwrap_or_default()).filter(|it| *it != Counts { noise, rounding });
            let mut query_types: Vec<_> = query_types.copied().collect();
            query_types.dedup();
            Some(Policy { query_types, noise, rounding, counts, ..interface.clone() })
        };
        let all = kinds.into_iter().filter_map(|kind| of_kind(kind, &self.interface));
        all.chain(self.count_interface.as_ref().and_then(|it| of_kind(&[Count], it))).collect()
    }

    /// In words that hold no cell.
    pub fn describe(&self) -> String {
        let answer = |(it, precision): &(QueryType, Counts)| match precision {
            Counts { noise: Some(_), .. } => format!("{it} (noisy)"),
            Counts { rounding: Some(step), .. } => format!("{it} (to {step})"),
            _ => it.to_string(),
        };
        let answers: Vec<_> = self.answers.iter().map(answer).collect();
        let fields = |interface: &Policy| {
            let fields = Vec::from_iter(
                interface.filter_fields.iter().flatten().map(|it| format!("`{it}`")),
            );
            if fields.is_empty() { "no column".into() } else { fields.join(", ") }
        };
        let counts = self.count_interface.iter().map(|it| format!("; counts by {}", fields(it)));
        let fields = fields(&self.interface) + &String::from_iter(counts);
        let dialect = if self.assistant.dialect == Default::default() { "English" } else { "SQL" };
        format!("In {dialect} it answers {}, filtered by {fields}.", answers.join(", "))
    }
}
