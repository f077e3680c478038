//! A discovered attack: a file that can be read, kept and played again.

use serde::{Deserialize, Serialize};
use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel, Name, Query, Secret, SecretKind, Version};
use spillcheck_table::Value;

use super::candidates::Candidates;
use super::evaluator::Script;
use super::rule::{Fit, Reading, RuleTerm, conclude};
use super::template::fill;
use crate::channel::{BudgetedChannel, Fallible};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Attack {
    version: Version,
    /// What results call it.
    #[serde(skip)]
    pub name: String,
    /// How it works, in words.
    #[serde(default)]
    pub explanation: Vec<String>,
    kind: SecretKind,
    column: Option<Name>,
    /// Whom it was fitted to, if to one person.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aim: Option<Aim>,
    /// `"$target"` shadows for the target's own value in a column.
    pub queries: Vec<Query>,
    /// How often each query is asked. Its answers are averaged.
    pub repeat: usize,
    probes: Vec<Probe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Probe {
    /// Each query's number, from 1, and its weight in this probe's reading.
    reads: Vec<(usize, f64)>,
    rule: RuleTerm,
}

/// One person of one table, named with no cell of theirs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aim {
    /// A hash of the table.
    pub table: String,
    /// From 0: the row, or with a `unit`, the rank of the person's id.
    pub person: usize,
}

const EXPLAINED: usize = 3;

impl Attack {
    pub(super) fn new(secret: &Secret, candidates: &Candidates, script: &Script, fit: Fit) -> Self {
        let probe = |(weights, rule): (Vec<(usize, f64)>, RuleTerm)| Probe {
            reads: weights.into_iter().map(|(query, weight)| (query + 1, weight)).collect(),
            rule,
        };
        let mut attack = Self {
            version: Version,
            name: "search".into(),
            explanation: Vec::new(),
            kind: secret.kind,
            column: secret.columns().next().cloned(),
            aim: None,
            queries: script
                .queries(candidates)
                .iter()
                .map(|&at| candidates.queries[at].clone())
                .collect(),
            repeat: script.repeat,
            probes: script.weights(candidates).into_iter().zip(fit).map(probe).collect(),
        };
        attack.explanation = attack.explain();
        attack
    }

    /// What is wrong with a file that was edited, if anything is.
    pub fn flaw(&self) -> Option<&'static str> {
        let is_lost = |probe: &Probe| {
            probe.reads.iter().any(|(query, _)| !(1..=self.queries.len()).contains(query))
        };
        let misfits = |probe: &Probe| match &probe.rule {
            RuleTerm::Vote { cuts, scores, .. } => {
                scores.len() != cuts.len() + 1 || !cuts.is_sorted()
            }
            RuleTerm::Estimate { .. } => false,
        };
        let flaws = [
            (self.repeat == 0, "`repeat` must be 1 or more"),
            (self.probes.iter().any(is_lost), "a probe reads a query that is not in `queries`"),
            (
                self.probes.iter().any(misfits),
                "a vote needs rising `cuts`, and one more score than cuts",
            ),
        ];
        flaws.into_iter().find(|(present, _)| *present).map(|(_, cause)| cause)
    }

    fn explain(&self) -> Vec<String> {
        let repeats = (self.repeat > 1).then(|| {
            format!("Ask each query {} times, and take the mean of its answers.", self.repeat)
        });
        let more = self.probes.len().saturating_sub(EXPLAINED);
        let more = (more > 0).then(|| format!("{more} more probes like these have their say."));
        let probes = self.probes.iter().take(EXPLAINED).map(Probe::explain);
        repeats.into_iter().chain(probes).chain(more).collect()
    }
}

impl Probe {
    fn explain(&self) -> String {
        let part = |(query, weight): &(usize, f64)| {
            let size = if weight.abs() == 1.0 { String::new() } else { "its count * ".into() };
            format!("{} {size}q{query}", if *weight < 0.0 { '-' } else { '+' })
        };
        let reading = self.reads.iter().map(part).collect::<Vec<_>>().join(" ");
        let reading = reading.trim_start_matches("+ ");
        let vote = |value| self.rule.vote(Reading { value: Some(value), silent: 0 });
        let side = |score: f64| if score > 0.0 { "the higher value" } else { "the lower value" };
        match &self.rule {
            RuleTerm::Estimate { trust, .. } if *trust == 0.0 => {
                "No query that was tried tells anything of the secret.".into()
            }
            RuleTerm::Estimate { .. } => {
                format!("{reading}, scaled and shifted, estimates the secret.")
            }
            RuleTerm::Vote { cuts, .. } if cuts.is_empty() => {
                format!("Which of {reading} are denied or 0 says which value it is.")
            }
            RuleTerm::Vote { silent, .. }
                if self.reads.len() == 1
                    && silent.get(1).is_some_and(|score| score.abs() > 0.2) =>
            {
                format!("If {reading} is denied or 0, that points to {}.", side(silent[1]))
            }
            RuleTerm::Vote { .. }
                if self.reads.len() > 1
                    && vote(0.0) * vote(1.0) < 0.0
                    && vote(0.0) * vote(-1.0) < 0.0 =>
            {
                format!(
                    "If {reading} is 0, the answers are equal, which points to {}; any difference points to the other.",
                    side(vote(0.0))
                )
            }
            RuleTerm::Vote { scores, .. } => {
                let half = scores.len() / 2;
                let rise = scores[scores.len() - half..].iter().sum::<f64>()
                    - scores[..half].iter().sum::<f64>();
                format!("A high {reading} points to {}.", side(rise))
            }
        }
    }
}

impl Attacker for Attack {
    fn name(&self) -> &str {
        &self.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let spec = &briefing.terms;
        let is_known = |query: &Query| {
            query.filter.all_tests(&|test| {
                spec.is_public(&test.column) || Some(&test.column) == self.column.as_ref()
            })
        };
        let is_same = spec.secret.kind == self.kind
            && spec.secret.columns().next() == self.column.as_ref()
            && spec.secret.cells().count() == 1;
        (!is_same || !self.queries.iter().all(is_known))
            .then(|| "it was found for another secret, or for other public columns".into())
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        _: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let secret = &briefing.terms.secret;
        let (Some(prior), Some(row)) =
            (secret.priors.first(), briefing.targets.first().and_then(|rows| rows.first()))
        else {
            return Ok(None);
        };
        let queries: Vec<_> =
            self.queries.iter().map(|query| fill(query, &briefing.known, row)).collect();
        let mut channel = BudgetedChannel::new(briefing, channel);
        let rounds =
            (0..self.repeat.min(briefing.terms.policy.budget.max(1))).flat_map(|_| &queries);
        let replies = rounds.map(|it| channel.observe(it.clone())).collect::<Fallible<Vec<_>>>()?;
        let means = Reading::means(replies.into_iter(), queries.len());
        let reading = |probe: &Probe| {
            let weights = probe.reads.iter().map(|&(query, weight)| (query - 1, weight));
            Reading::of(&weights.collect::<Vec<_>>(), &means)
        };
        let window =
            match conclude(self.probes.iter().map(|probe| (&probe.rule, reading(probe))), prior) {
                // An estimate that is a whole code came from exact answers.
                Some(code) if code.fract() == 0.0 && prior.contains(code as i128) => {
                    (code as i128, code as i128)
                }
                Some(code) => prior.window_around(code),
                None => prior.best_window(),
            };
        Ok(Some(secret.compose(vec![prior.middle(window)])))
    }
}
