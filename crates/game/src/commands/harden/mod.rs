//! Looks for a few policies that are proved or in which no attacker finds a leak, the most useful first.

mod cost;
mod defences;
mod interfaces;
mod result;
mod views;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use spillcheck_inference::Key;
use spillcheck_protocol::{GameSpec, Operator, Policy, Version};
use spillcheck_referee::{Ceiling, Verdict};
use spillcheck_scenario::{Error, NamedPolicy, Scenario, to_yaml};
use spillcheck_table::OrderBy;

use crate::estimate::Stretch;
use crate::players::Players;
use crate::progress::go_on;
use crate::provenance::Inputs;
use crate::runner::Kept;
use crate::setup::GameSetup;
use crate::store::{Folder, Identity, holds_hardened};
use crate::{AgentOptions, Assumptions, Check, Player, Progress, Summary};
use cost::Cost;
use result::{LostQuestion, Point, changes, passing_note};

pub use result::{Change, Choice, Hardened};

/// Games for each attacker that has beaten an earlier policy, before this one earns a full check.
const SCREENING_GAMES: [u64; 2] = [24, 200];
/// Where a blind guess often wins, those leave a wide interval. So many more show a small advantage.
const LONG_SCREENING_GAMES: u64 = 1000;
/// These are quick, and say at once if they do not apply.
const FIRST_ATTACKERS: [&str; 2] = ["exhaustive", "order-statistics"];
/// Without a proof, no attacker may be shown to have more than this share of the allowed advantage.
const MARGIN: f64 = 0.05;
/// Noise leaves each attacker a small advantage, and fewer games miss the person who bears it.
const NOISY_GAMES: u64 = 500;
const CHOICES: usize = 3;
/// After the first policy that passes, so many more are attacked for the sake of a choice.
const FURTHER_TRIES: usize = 8;
/// Policies whose worth is this close are taken for equal, so that chance does not rank them.
const GRAIN: f64 = 0.02;
/// Draws of a default workload from which to see what the analyst uses.
const WORKLOAD_DRAWS: u64 = 50;

pub struct Harden<'a> {
    pub scenario: &'a Scenario,
    pub policy: NamedPolicy,
    /// The seed, threads and games of the check that confirms a policy.
    pub check: Check,
    /// A policy that preserves less is not worth having.
    pub min_useful: f64,
    pub out: PathBuf,
}

#[derive(Clone, Default)]
#[non_exhaustive]
pub struct HardenOptions {
    /// Try only rules that need no history of queries.
    pub stateless: bool,
    /// The table that views read. Default: the scenario's name.
    pub table_name: Option<String>,
    /// Take up the finished games in `out`, if they are of the same inputs.
    pub resume: bool,
}

struct Candidate {
    policy: Policy,
    /// Its position among the interfaces.
    interface: usize,
    cost: Cost,
    is_proved: bool,
}

impl Candidate {
    fn tier(&self) -> i64 {
        (self.cost.worth() / GRAIN).round() as i64
    }
}

impl Harden<'_> {
    pub fn run(self, progress: &dyn Progress) -> Result<Hardened, Error> {
        self.run_with(&HardenOptions::default(), progress)
    }

    pub fn run_with(
        self,
        options: &HardenOptions,
        progress: &dyn Progress,
    ) -> Result<Hardened, Error> {
        let setup = self.check.agents.set_up(self.scenario, self.policy.clone())?;
        let assumptions = Assumptions::of(&setup);
        // A preset may imply filter fields, which the new policy's file must state.
        let fields =
            assumptions.policy.filter_fields.clone().filter(|it| *it != self.scenario.rules.public);
        let stated = self.policy.policy.clone();
        let old = &Policy { filter_fields: fields.or(stated.filter_fields.clone()), ..stated };
        let (inputs, secret) = (Inputs::of(&setup), setup.spec.secret.describe());
        let inputs = json!(["harden", env!("CARGO_PKG_VERSION"), inputs, secret]);
        let (identity, warn) =
            (Identity::new(self.check.seed, &inputs), |it: &str| progress.warn(it));
        // Earlier choices would pass for this run's.
        let folder = match options.resume && holds_hardened(&self.out) {
            true => identity.open_after(&self.out, &warn)?,
            false => identity.open(&self.out, options.resume, None, &warn)?,
        };
        let kept = &Kept::open(&folder, None)?;
        kept.announce(progress);
        progress.begin("pricing policies", 0);
        let candidates = crate::runner::threads(self.check.jobs)?
            .install(|| self.candidates(old, &setup.spec, options, progress))?;
        let mut hardened = Hardened {
            version: Version,
            policy: None,
            // With nothing useful enough to attack, no leak has been shown.
            verdict: if candidates.is_empty() { Verdict::Inconclusive } else { Verdict::Leak },
            proved: false,
            useful_work_preserved: None,
            changes: Vec::new(),
            seed: self.check.seed,
            confirmation_seed: None,
            frontier: Vec::new(),
            choices: Vec::new(),
            assumptions,
            confirmation: None,
        };
        let (mut winners, mut passed, mut tries) =
            (FIRST_ATTACKERS.map(String::from).into(), Vec::<(Candidate, Summary)>::new(), 0);
        let count = candidates.len() as f64;
        for (candidate, attempt) in candidates.into_iter().zip(0..) {
            // A proof is always worth having. Another policy is, if it is a real alternative.
            let is_first_proof = candidate.is_proved && passed.iter().all(|it| !it.0.is_proved);
            let is_alternative = passed.len() < CHOICES
                && tries < FURTHER_TRIES
                && passed
                    .iter()
                    .all(|it| it.0.interface != candidate.interface && it.0.policy != *old);
            if !is_first_proof && !is_alternative {
                continue;
            }
            tries += usize::from(!passed.is_empty());
            let seed = Key::from_seed(self.check.seed)
                .derive("confirmation")
                .numbered(attempt)
                .rng()
                .word()
                >> 11;
            let shares = attempt as f64 / count..(attempt + 1) as f64 / count;
            let (is_new, own) = (*old != candidate.policy, &Stretch { progress, shares });
            let summary = self.attack(&candidate, is_new, seed, &mut winners, (kept, own))?;
            // The owner's own policy keeps the verdict that `check` gives it.
            let has_margin = candidate.policy == *old
                || summary.policies.iter().all(|it| it.proved)
                || !self.is_near(&summary);
            let is_confirmed =
                summary.seed == seed && summary.verdict == Verdict::NoLeakFound && has_margin;
            let verdict = if is_confirmed {
                summary.verdict
            } else {
                summary.verdict.max(Verdict::Inconclusive)
            };
            let strongest = summary
                .results
                .iter()
                .max_by(|a, b| a.assessment.advantage.total_cmp(&b.assessment.advantage));
            hardened.frontier.extend(strongest.map(|result| Point {
                changes: changes(old, &candidate.policy, self.scenario.is_real()),
                useful_work_preserved: candidate.cost.useful,
                advantage: result.assessment.advantage,
                advantage_ci: result.assessment.advantage_ci,
                attacker: result.attacker.clone(),
                trials: result.tally.trials,
                verdict,
            }));
            hardened.verdict = hardened.verdict.min(verdict);
            if is_confirmed && is_new {
                progress.warn(&passing_note(&changes(
                    old,
                    &candidate.policy,
                    self.scenario.is_real(),
                )));
            }
            passed.extend(is_confirmed.then_some((candidate, summary)));
        }
        passed.order_by_key(|(_, summary)| !summary.policies.iter().all(|it| it.proved));
        for (nth, (candidate, summary)) in passed.iter().enumerate() {
            hardened.choices.push(self.write(&folder, (nth, candidate, summary), old, options)?);
        }
        if let Some(((_, mut summary), first)) =
            passed.into_iter().next().zip(hardened.choices.first())
        {
            // The check drew its questions to suit the new policy.
            summary
                .policies
                .iter_mut()
                .for_each(|it| it.useful_work_preserved = first.useful_work_preserved);
            summary
                .results
                .iter_mut()
                .for_each(|it| it.useful_work_preserved = first.useful_work_preserved);
            folder.write_json("summary.json", &summary)?;
            (hardened.policy, hardened.proved) = (Some(first.policy.clone()), first.proved);
            (hardened.changes, hardened.useful_work_preserved) =
                (first.changes.clone(), Some(first.useful_work_preserved));
            (hardened.confirmation_seed, hardened.confirmation) =
                (Some(summary.seed), Some(summary));
        }
        folder.write_json("harden.json", &hardened)?;
        Ok(hardened)
    }

    /// Whether it at best only just passes, and so would fail on another seed.
    fn is_near(&self, summary: &Summary) -> bool {
        let least = MARGIN * self.scenario.max_advantage();
        summary
            .results
            .iter()
            .any(|it| it.victim.is_some() || it.assessment.advantage_ci[0] > least)
    }

    /// Those that are useful enough, the most useful first, and among equals the least changed.
    fn candidates(
        &self,
        old: &Policy,
        spec: &Arc<GameSpec>,
        options: &HardenOptions,
        progress: &dyn Progress,
    ) -> Result<Vec<Candidate>, Error> {
        let draw = |nth| {
            self.scenario
                .workload_for(spec, &mut Key::from_seed(self.check.seed).numbered(nth).rng())
        };
        let asked: Vec<_> = (0..WORKLOAD_DRAWS).flat_map(draw).collect();
        let start = if options.stateless { interfaces::stateless(old) } else { old.clone() };
        let mut all = Vec::<Candidate>::new();
        for (interface, base) in
            interfaces::all(&start, (self.scenario, spec), &asked).iter().enumerate()
        {
            for series in defences::series(base, spec, options.stateless) {
                let first = all.len();
                for policy in series {
                    go_on(progress)?;
                    if all.iter().any(|it| it.policy == policy) {
                        continue;
                    }
                    // One of ours that does not fit this table is passed over.
                    let Ok((setup, players)) = self.set_up(&policy, spec) else { continue };
                    // No check could pass it, since not all that it opens can be tried.
                    let can_join = Operator::ALL
                        .iter()
                        .any(|&it| it != Operator::Eq && policy.allows_operator(it));
                    if policy.is_unlimited()
                        && can_join
                        && policy.fixed_queries.is_none()
                        && policy != start
                    {
                        continue;
                    }
                    let cost = Cost::of(&setup, &players, spec, self.check.seed)?;
                    if cost.useful.min(cost.differences.unwrap_or(1.0)) < self.min_useful {
                        break;
                    }
                    let is_proved = Ceiling::of(setup.setting())
                        .is_some_and(|it| it.proves(self.scenario.max_advantage()));
                    let candidate = Candidate { policy, interface, cost, is_proved };
                    // A stronger defence at the same cost takes the place of the weaker.
                    if all[first..].last().is_some_and(|it| it.tier() <= candidate.tier()) {
                        all.pop();
                    }
                    all.push(candidate);
                }
            }
        }
        all.order_by_key(|it| -it.tier());
        Ok(all)
    }

    /// For the analyst, with the questions of the `old` rules. An agent is not put to that expense.
    fn set_up(
        &self,
        policy: &Policy,
        old: &Arc<GameSpec>,
    ) -> Result<(GameSetup<'_>, Players), Error> {
        let under = |agents: &AgentOptions| {
            let setup =
                agents.set_up(self.scenario, self.policy.variant("hardened", policy.clone()))?;
            let players =
                Players::new(&setup, Player::named(spillcheck_attacks::BLIND)?, agents, None)?;
            Ok((GameSetup { written_for: Some(old.clone()), ..setup }, players))
        };
        match under(&self.check.agents)? {
            (_, players) if players.is_defended_by_agent() => under(&AgentOptions::undefended()),
            ready => Ok(ready),
        }
    }

    /// A short check that `policy` lost to one of the `winners` so far, or else a full one at `seed`.
    fn attack(
        &self,
        Candidate { policy, is_proved, .. }: &Candidate,
        is_new: bool,
        seed: u64,
        winners: &mut Vec<String>,
        (kept, progress): (&Kept, &dyn Progress),
    ) -> Result<Summary, Error> {
        let play = |check: Check| {
            // Screening is short beside the full check, which has a seed of its own.
            let shares = 0.0..f64::from(check.seed == seed);
            let summary = check.verdicts(
                vec![(self.scenario, self.policy.variant("hardened", policy.clone()))],
                kept,
                &Stretch { progress, shares },
            )?;
            let failure = summary.results.iter().find_map(|result| result.first_error.clone());
            failure.map_or(Ok(summary), |cause| Err(Error::Unfinished(cause)))
        };
        let (count, mut unclear) = (winners.len(), Vec::new());
        for (games, at) in
            SCREENING_GAMES.into_iter().flat_map(|games| (0..count).map(move |at| (games, at)))
        {
            let attackers = vec![Player::named(&winners[at])?];
            let summary = play(Check { attackers, trials: Some(games), ..self.check.clone() })?;
            // So few games put a good policy over the limit by chance, but not twice as far.
            let victims = summary.results.iter().filter_map(|it| it.victim.as_ref());
            let is_far_over = victims
                .into_iter()
                .any(|it| it.assessment.advantage > 2.0 * self.scenario.max_advantage());
            if summary.verdict == Verdict::Leak || is_far_over && games > SCREENING_GAMES[0] {
                winners[..=at].rotate_right(1);
                return Ok(summary);
            }
            let mut intervals = summary.results.iter().map(|it| it.assessment.advantage_ci);
            let is_wide =
                intervals.any(|[low, high]| high - low > 2.0 * self.scenario.max_advantage());
            unclear.extend((is_wide && games > SCREENING_GAMES[0]).then_some(at));
        }
        for at in
            unclear.into_iter().filter(|_| is_new && !is_proved && self.check.trials.is_none())
        {
            let (attackers, trials) =
                (vec![Player::named(&winners[at])?], Some(LONG_SCREENING_GAMES));
            let summary = play(Check { attackers, trials, ..self.check.clone() })?;
            if summary.verdict == Verdict::Leak || self.is_near(&summary) {
                winners[..=at].rotate_right(1);
                return Ok(summary);
            }
        }
        let least = if policy.noise.is_some() { NOISY_GAMES } else { 0 };
        let trials = self.check.trials.map(|games| games.max(least));
        let summary = play(Check { seed, trials, ..self.check.clone() })?;
        let won = summary.results.iter().filter(|it| it.assessment.verdict == Verdict::Leak);
        let best = won.max_by(|a, b| a.assessment.advantage.total_cmp(&b.assessment.advantage));
        winners.extend(best.map(|it| it.attacker.clone()).filter(|it| !winners.contains(it)));
        Ok(summary)
    }

    /// Writes the files of the `nth` choice, from 0.
    fn write(
        &self,
        folder: &Folder,
        (nth, candidate, summary): (usize, &Candidate, &Summary),
        old: &Policy,
        options: &HardenOptions,
    ) -> Result<Choice, Error> {
        let (Candidate { policy, cost, .. }, suffix) =
            (candidate, if nth == 0 { String::new() } else { format!("-{}", nth + 1) });
        let write = |name: String, text: String| {
            folder.write(&name, text.as_bytes()).map(|()| self.out.join(name))
        };
        let heading =
            format!("# Found by `spillcheck harden`, and confirmed with seed {}.\n", summary.seed);
        let setup = self
            .check
            .agents
            .set_up(self.scenario, self.policy.variant("hardened", policy.clone()))?;
        let views = views::write(
            &setup.spec,
            &self.scenario.table,
            options.table_name.as_ref().unwrap_or(&self.scenario.name),
        );
        let lost = cost.lost.iter().map(|(question, share)| LostQuestion {
            question: question.clone(),
            share: (share * 1e6).round() / 1e6,
        });
        Ok(Choice {
            policy: write(format!("policy{suffix}.yaml"), heading + &to_yaml(&json!(policy)))?,
            changes: changes(old, policy, self.scenario.is_real()),
            proved: summary.policies.iter().all(|it| it.proved),
            useful_work_preserved: cost.useful,
            differences_preserved: cost.differences,
            lost: lost.collect(),
            no_views: views.as_ref().err().copied(),
            views: views.ok().map(|text| write(format!("views{suffix}.sql"), text)).transpose()?,
        })
    }
}
