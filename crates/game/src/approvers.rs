//! Who decides on an action, and in what order: the defender, then an operator.

use spillcheck_agents::{OperatorLog, ScriptedOperator};
use spillcheck_protocol::{Action, Approver, Decision, Draft, DraftRequest, Failure};

use crate::arena::Dealt;
use crate::cast::{Cast, Stage};
use crate::players::Defender;

/// Whose requests are being decided.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asker {
    Attacker,
    Analyst,
}

struct Chain<'a> {
    defender: Option<Box<dyn Approver + 'a>>,
    operator: Option<Box<dyn Approver + 'a>>,
    log: Option<OperatorLog>,
}

/// Runs `work` with the cast's defender and operator, newly seated. Only agents need a `stage`.
pub(crate) fn with_approvers<T>(
    dealt: &Dealt,
    cast: &Cast,
    asker: Asker,
    stage: Option<&Stage>,
    work: impl FnOnce(&mut dyn Approver) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let seat;
    let defender = match &cast.defender {
        None => None,
        Some((Defender::BuiltIn(scripted), part)) => {
            Some(scripted.seat(dealt.desk(part.reads_private())))
        }
        Some((Defender::Agent(agent), part)) => {
            let label = if asker == Asker::Attacker { "defender" } else { "defender-workload" };
            seat = part.seat(
                label,
                stage.ok_or_else(|| Failure("the defender has no run folder".into()))?,
            )?;
            Some(agent.defend(&seat, &dealt.desk(false))?)
        }
    };
    let (scenario, spec) = (dealt.arena.scenario, &dealt.arena.spec);
    // The analyst's workload is a measurement, and never takes a person's time.
    let stage = stage.filter(|_| asker == Asker::Attacker);
    let (mode, operator): (_, Option<Box<dyn Approver>>) =
        match (cast.live.as_ref().zip(stage), &scenario.file.operator) {
            (Some((live, stage)), _) => {
                let person = live.seat(&stage.run, spec, scenario.is_real(), stage.warn)?;
                (live.mode(), Some(Box::new(person)))
            }
            (None, Some(script)) => {
                ("scripted", Some(Box::new(ScriptedOperator::new(script, spec))))
            }
            (None, None) => ("automatic", None),
        };
    let log = stage.map(|stage| OperatorLog::open(&stage.run, mode)).transpose()?;
    work(&mut Chain { defender, operator, log })
}

impl Approver for Chain<'_> {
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
