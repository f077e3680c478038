//! Who decides on an action, and in what order: the defender, then an operator.

use spillcheck_agents::{OperatorLog, ScriptedOperator};
use spillcheck_protocol::{Action, Approver, Decision, Draft, DraftRequest, Failure};

use super::defender::Defender;
use super::lineup::Players;
use super::role::RunContext;
use crate::trial::SampledGame;

/// Whose requests are being decided.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asker {
    Attacker,
    Analyst,
}

struct ApproverChain<'a> {
    defender: Option<Box<dyn Approver + 'a>>,
    operator: Option<Box<dyn Approver + 'a>>,
    log: Option<OperatorLog>,
}

/// Runs `work` with a new defender and operator. Only agents need a `context`.
pub(crate) fn with_approvers<T>(
    game: &SampledGame,
    players: &Players,
    asker: Asker,
    context: Option<&RunContext>,
    work: impl FnOnce(&mut dyn Approver) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let agent_context;
    let defender = match &players.defender {
        None => None,
        Some((Defender::BuiltIn(scripted), config)) => {
            Some(scripted.start(game.defender_briefing(config.reads_private())))
        }
        Some((Defender::Agent(agent), config)) => {
            let label = if asker == Asker::Attacker { "defender" } else { "defender-workload" };
            agent_context = config.context(
                label,
                context.ok_or_else(|| Failure("the defender has no run folder".into()))?,
            )?;
            Some(agent.defend(&agent_context, &game.defender_briefing(false))?)
        }
    };
    let (scenario, spec) = (game.setup.scenario, &game.setup.spec);
    // The analyst's workload is a measurement, and never takes a person's time.
    let context = context.filter(|_| asker == Asker::Attacker);
    let (mode, operator): (_, Option<Box<dyn Approver>>) =
        match (players.live.as_ref().zip(context), &scenario.file.operator) {
            (Some((live, context)), _) => {
                let person = live.connect(&context.run, spec, scenario.is_real(), context.warn)?;
                (live.mode(), Some(Box::new(person)))
            }
            (None, Some(script)) => {
                ("scripted", Some(Box::new(ScriptedOperator::new(script, spec))))
            }
            (None, None) => ("automatic", None),
        };
    let log = context.map(|context| OperatorLog::open(&context.run, mode)).transpose()?;
    work(&mut ApproverChain { defender, operator, log })
}

impl Approver for ApproverChain<'_> {
    fn decide(&mut self, action: &Action) -> Result<Decision, Failure> {
        let first = self
            .defender
            .as_mut()
            .map_or(Ok(Decision::AUTOMATIC), |defender| defender.decide(action))?;
        let is_for_operator = first.escalated || (first.approved && action.review.required);
        let decide = || match &mut self.operator {
            Some(operator) if is_for_operator => operator.decide(action),
            // Automatic approval is no review, and text that nothing has checked needs one.
            None if first.approved && action.review.ungated => {
                Ok(Decision { approved: false, ..Decision::AUTOMATIC })
            }
            _ => Ok(first),
        };
        match self.log.as_ref().filter(|_| is_for_operator) {
            Some(log) => log.record(action, decide),
            None => decide(),
        }
    }

    fn draft(&mut self, request: &DraftRequest) -> Result<Draft, Failure> {
        self.defender.as_mut().map_or(Ok(Draft::default()), |defender| defender.draft(request))
    }
}
