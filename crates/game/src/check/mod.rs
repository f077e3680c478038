//! The main job: many games for each scenario, policy and attacker, and a verdict on each policy.

mod summary;
mod sweep;

use std::path::PathBuf;

use spillcheck_attacks::{BLIND, built_in};
use spillcheck_protocol::{Attacker, Version};
use spillcheck_referee::{Plant, Standard, Verdict};

use crate::arena::Arena;
use crate::folder::{Folder, slug};
use crate::run::{claim, record};
use crate::{Error, NamedPolicy, Player, Record, Scenario};
use summary::Inputs;
pub use summary::{Assumptions, NotApplicable, PolicyResult, Provenance, Summary, Trial};
use sweep::Sweep;

/// How to check policies.
#[derive(Clone, Default)]
pub struct Check {
    /// Default: every built-in attacker that applies.
    pub attackers: Vec<Player>,
    pub seed: u64,
    /// Games for each attacker. Default: 2,000, or 10,000 where the baseline is over 0.2.
    pub trials: Option<u64>,
    /// Default: a thread for each core.
    pub jobs: Option<usize>,
    /// With no folder, nothing is written.
    pub out: Option<PathBuf>,
    /// Write no winning game to `evidence/`.
    pub no_evidence: bool,
}

/// Hears how a check is getting on.
pub trait Progress: Sync {
    /// One attacker is about to play `games` games.
    fn begin(&self, label: &str, games: u64);
    fn advance(&self, games: u64);
    fn warn(&self, message: &str);
}

pub struct Findings {
    pub summary: Summary,
    /// One winning game for each leak.
    pub evidence: Vec<Evidence>,
}

pub struct Evidence {
    /// The position of its result in the summary.
    pub result: usize,
    pub record: Record,
}

/// One policy, and who plays against it.
struct Bout<'a> {
    arena: Arena<'a>,
    attackers: Vec<&'static dyn Attacker>,
}

impl Check {
    pub fn run(
        &self,
        pairs: Vec<(&Scenario, NamedPolicy)>,
        progress: &dyn Progress,
    ) -> Result<Findings, Error> {
        let provenance = Provenance {
            tool_version: env!("CARGO_PKG_VERSION").into(),
            inputs: Vec::new(),
            not_applicable: Vec::new(),
        };
        let mut summary = Summary {
            version: Version,
            verdict: Verdict::NoLeakFound,
            seed: self.seed,
            provenance,
            policies: Vec::new(),
            results: Vec::new(),
        };
        // Bad input must show before anything is written.
        let mut bouts: Vec<Bout> = Vec::new();
        for (scenario, mut policy) in pairs {
            let taken = |name: &str| {
                bouts.iter().any(|bout| {
                    bout.arena.scenario.name == scenario.name && bout.arena.policy.name == name
                })
            };
            let mut names = std::iter::once(policy.name.clone())
                .chain((2..).map(|copy| format!("{}-{copy}", policy.name)));
            policy.name = names.find(|name| !taken(name)).unwrap_or_default();
            bouts.push(self.line_up(Arena::new(scenario, policy)?, &mut summary.provenance)?);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.unwrap_or(0)).build();
        let pool =
            pool.map_err(|error| Error::Unfinished(format!("could not start threads: {error}")))?;
        let folder = self
            .out
            .as_ref()
            .map(|out| claim(out, &|message| progress.warn(message)))
            .transpose()?;
        let mut findings = Findings { summary, evidence: Vec::new() };
        pool.install(|| {
            bouts
                .iter()
                .try_for_each(|bout| self.play(bout, folder.as_ref(), &mut findings, progress))
        })?;
        folder.map(|folder| folder.write_json("summary.json", &findings.summary)).transpose()?;
        Ok(findings)
    }

    fn line_up<'a>(
        &self,
        arena: Arena<'a>,
        provenance: &mut Provenance,
    ) -> Result<Bout<'a>, Error> {
        let briefing = arena.preview(self.seed)?;
        let chosen = |attacker: &&spillcheck_attacks::BuiltIn| {
            self.attackers.is_empty()
                || self.attackers.iter().any(|player| player.name() == attacker.name())
        };
        let mut attackers: Vec<&dyn Attacker> = Vec::new();
        for attacker in built_in().iter().filter(chosen) {
            match attacker.obstacle(&briefing) {
                None => attackers.push(attacker),
                Some(reason) => provenance.not_applicable.push(NotApplicable {
                    scenario: arena.scenario.name.clone(),
                    policy: arena.policy.name.clone(),
                    attacker: attacker.name().into(),
                    reason,
                }),
            }
        }
        provenance.inputs.push(Inputs::of(&arena));
        Ok(Bout { arena, attackers })
    }

    fn play(
        &self,
        bout: &Bout,
        folder: Option<&Folder>,
        findings: &mut Findings,
        progress: &dyn Progress,
    ) -> Result<(), Error> {
        let (arena, summary) = (&bout.arena, &mut findings.summary);
        let (scenario, policy) = (&arena.scenario.name, &arena.policy.name);
        let baseline = self.baseline(arena, progress)?;
        let trials = self.trials.unwrap_or(if baseline > 0.2 { 10_000 } else { 2_000 });
        let standard = Standard {
            baseline,
            max_advantage: arena.scenario.max_advantage(),
            attackers: bout.attackers.len(),
        };
        let (usefulness, games) = sweep::usefulness(arena, self.seed, trials)?;
        // Holding off an attacker that asks nothing shows nothing.
        let contested = bout.attackers.iter().any(|attacker| attacker.name() != BLIND);
        let mut verdict = if contested { Verdict::NoLeakFound } else { Verdict::Inconclusive };
        for &attacker in &bout.attackers {
            progress.begin(&format!("{scenario}, {policy}, {}", attacker.name()), trials);
            let sweep = Sweep::play(arena, attacker, self.seed, trials, progress);
            let assessment = standard.assess(sweep.tally);
            verdict = verdict.max(assessment.verdict);
            let mut evidence = None;
            if let Some((_, game)) = sweep.best.filter(|_| assessment.verdict == Verdict::Leak) {
                let place = match folder.filter(|_| !self.no_evidence) {
                    Some(folder) => {
                        Some(evidence_folder(folder, [scenario, policy, attacker.name()])?)
                    }
                    None => None,
                };
                evidence = place.as_ref().map(|(relative, _)| relative.clone());
                let record =
                    record(arena, attacker, self.seed, game, place.map(|(_, folder)| folder))?;
                findings.evidence.push(Evidence { result: summary.results.len(), record });
            }
            summary.results.push(Trial {
                scenario: scenario.clone(),
                policy: policy.clone(),
                attacker: attacker.name().into(),
                tally: sweep.tally,
                assessment,
                useful_work_preserved: usefulness.share(),
                cells_recovered: (sweep.cells_recovered / (trials - sweep.tally.errors).max(1))
                    as f64
                    / 1e6,
                first_error: sweep.first_error.map(|(_, cause)| cause),
                evidence,
            });
        }
        summary.verdict = summary.verdict.max(verdict);
        summary.policies.push(PolicyResult {
            scenario: scenario.clone(),
            policy: policy.clone(),
            verdict,
            useful_work_preserved: usefulness.share(),
            false_rejections: usefulness.denied as f64 / games.max(1) as f64,
            questions: arena.scenario.workload.len(),
            assumptions: Assumptions::of(arena),
        });
        Ok(())
    }

    /// A planted secret follows its prior. A real one does not, so its baseline is measured.
    fn baseline(&self, arena: &Arena, progress: &dyn Progress) -> Result<f64, Error> {
        if arena.scenario.rules.plant != Plant::None {
            return Ok(arena.terms.secret.chance());
        }
        let Player::BuiltIn(blind) = Player::named(BLIND)? else { return Ok(0.0) };
        let trials = self.trials.unwrap_or(0).max(10_000);
        progress.begin(&format!("{}, baseline", arena.scenario.name), trials);
        Ok(Sweep::play(arena, blind, self.seed, trials, progress).guessed as f64 / trials as f64)
    }
}

fn evidence_folder(folder: &Folder, names: [&str; 3]) -> Result<(String, Folder), Error> {
    folder.make_dir("evidence")?;
    let base = format!("evidence/{}", names.map(slug).join("--"));
    let mut paths = std::iter::once(base.clone()).chain((2..).map(|copy| format!("{base}-{copy}")));
    let relative = paths.find(|relative| !folder.path.join(relative).exists()).unwrap_or_default();
    Ok((relative.clone(), Folder::claim(&folder.path.join(relative))?.0))
}
