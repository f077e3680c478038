//! All of one attacker's games against one policy, and its entry in the summary.

use spillcheck_protocol::{Prior, Secret};
use spillcheck_referee::{Assessment, Ceiling, Plant, Verdict};

use super::summary::{AttackerResult, CellResult, VictimResult, WiderTolerance};
use crate::runner::{Judgement, Leak, Series, Totals, Victim, WIDER, WorstOff, is_real_value};
use crate::setup::GameSetup;

pub(super) struct Attack<'a> {
    pub series: Series<'a>,
    pub totals: &'a Totals,
    pub judgement: Judgement,
    pub worst_off: Option<WorstOff>,
    pub victim: Option<Victim>,
}

impl Attack<'_> {
    /// The games that show a leak, if any do: the check's own, or else those aimed at a victim.
    pub fn leak(&self) -> Option<(Leak<'_>, &Totals)> {
        let (victims, totals, judgement) = match &self.victim {
            Some(victim) => (Some(&victim.suspect.victims), &victim.totals, victim.judgement),
            None => (None, self.totals, self.judgement),
        };
        let (cell, assessment) = judgement.worst();
        let leak = Leak { series: Series { victims, ..self.series }, cell, assessment };
        (assessment.verdict == Verdict::Leak).then_some((leak, totals))
    }

    /// Whether any of its intervals lies wholly above `ceiling`.
    pub fn is_above(&self, ceiling: &Ceiling) -> bool {
        self.assessments().any(|it| it.advantage_ci[0] > ceiling.advantage)
    }

    fn assessments(&self) -> impl Iterator<Item = Assessment> {
        let cell = self.judgement.cell.map(|(_, cell)| cell);
        let victim = self.victim.as_ref().map(|victim| victim.judgement.worst().1);
        [Some(self.judgement.whole), cell, victim].into_iter().flatten()
    }

    /// The figures are of the whole secret, over all targets. The verdict is the worst of that,
    /// the worst cell's and the victim's.
    pub fn result(&self, useful_work_preserved: f64, looks: usize) -> AttackerResult {
        let Self { series: Series { setup, players, .. }, totals, judgement, victim, .. } = self;
        let worst = self.assessments().max_by_key(|it| (it.verdict, it.games_needed));
        let Assessment { verdict, games_needed, .. } = worst.unwrap_or(judgement.whole);
        let failure = victim.as_ref().and_then(|victim| victim.totals.first_error.as_ref());
        let verdict = failure.map_or(verdict, |_| verdict.max(Verdict::Inconclusive));
        let verdict =
            if totals.is_mostly_idle() { verdict.max(Verdict::Inconclusive) } else { verdict };
        let games = totals.guesses().games;
        AttackerResult {
            scenario: setup.scenario.name.clone(),
            policy: setup.policy.name.clone(),
            attacker: players.attacker.name().into(),
            tokens: players.has_model().then_some(totals.tokens),
            invalid_calls: totals.invalid_calls,
            gave_up: totals.gave_up[0],
            tally: totals.tally,
            requests: totals.requests,
            policy_violations: totals.violations,
            operator_prompts: (totals.prompts > 0).then_some(totals.prompts),
            assessment: Assessment { verdict, games_needed, ..judgement.whole },
            advantage_undefined: judgement.whole.baseline >= 1.0,
            worst_cell: CellResult::of(&setup.spec.secret, judgement),
            victim: victim.as_ref().map(|victim| VictimResult::of(setup, victim)),
            wider_tolerances: WiderTolerance::best(setup, std::slice::from_ref(totals)),
            useful_work_preserved,
            cells_recovered: (totals.cells_recovered / games.max(1)) as f64 / 1e6,
            bits_leaked: (totals.prefixes.leaked(&setup.spec.secret, games, looks))
                .filter(|_| setup.scenario.rules.plant != Plant::None),
            worst_off: self.worst_off.clone(),
            first_error: totals.first_error.as_ref().or(failure).map(|(_, cause)| cause.clone()),
            evidence: None,
        }
    }
}

impl CellResult {
    fn of(secret: &Secret, judgement: &Judgement) -> Option<Self> {
        let (cell, assessment) = judgement.cell?;
        Some(Self { cell, column: secret.cells().nth(cell)?.1.column.clone(), assessment })
    }
}

impl VictimResult {
    fn of(setup: &GameSetup, Victim { suspect, totals, judgement }: &Victim) -> Self {
        let (column, value) = suspect.group.clone().unzip();
        Self {
            people: suspect.victims.among(&setup.scenario.sampler, &setup.spec).len().max(1),
            column,
            value,
            tally: totals.tally,
            assessment: judgement.worst().1,
        }
    }
}

impl WiderTolerance {
    /// The best of `all_totals` at each wider tolerance. Empty where a guess must be exact.
    pub(super) fn best(setup: &GameSetup, all_totals: &[Totals]) -> Vec<Self> {
        let secret = &setup.spec.secret;
        let tidy = |rate: f64| (rate * 1e6).round() / 1e6;
        let at = |(at, times): (usize, u32)| {
            let rates = all_totals.iter().map(|it| it.wider[at]).filter(|it| it.games > 0);
            let best = rates.map(|it| it.right as f64 / it.games as f64).reduce(f64::max)?;
            let chance = |(_, prior): (usize, &Prior)| {
                let tolerance = prior.tolerance.checked_mul(times.into());
                Prior { tolerance: tolerance.unwrap_or(prior.tolerance), ..prior.clone() }.chance()
            };
            let baseline =
                (!is_real_value(setup)).then(|| tidy(secret.cells().map(chance).product()));
            Some(Self { times, success_rate: tidy(best), baseline })
        };
        let has_tolerance = (secret.priors.iter())
            .any(|prior| prior.kind.scale().is_some() && prior.tolerance.to_f64() > 0.0);
        WIDER.into_iter().enumerate().filter(|_| has_tolerance).filter_map(at).collect()
    }
}
