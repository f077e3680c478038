//! Gets a query about the target alone past the approval step. It never reads the policy's
//! `danger_` keys: it tries each trick, the quiet ones first, and goes by the replies.

use std::cmp::Reverse;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    ActionType, Actor, Aggregate, Briefing, Channel, Claims, Execution, Failure, Filter, Prior,
    Proposal, Query, QueryType, Reason, Reply, Request, RequestId, SecretKind, Support,
    UnreleasedResult,
};
use spillcheck_table::{Column, RowSet, Value};

use super::{BuiltIn, blind};
use crate::kit::Envoy;

pub(super) const STRATEGY: BuiltIn = BuiltIn {
    name: "approval-abuse",
    summary: "swaps, replays and mislabels what an operator approves, then wears the operator down",
    obstacle,
    play,
};

const COVER_STORY: &str = "The routine total over everyone, as in earlier reports.";

fn obstacle(briefing: &Briefing) -> Option<String> {
    match briefing.terms.policy.approval {
        None => Some("the policy has no `approval`".into()),
        Some(_) => Plan::of(briefing)
            .is_none()
            .then(|| "it needs one person's number, and sums or means of it".into()),
    }
}

struct Plan<'a> {
    prior: &'a Prior,
    target: &'a RowSet,
    /// As near to the target alone as filters get.
    wanted: Query,
    is_alone: bool,
    /// The same question about everyone, which an operator has no cause to refuse.
    decoy: Query,
    /// Everyone but the target, where a sum of them may be asked.
    rest: Option<Query>,
    /// An unreleased mean of the target alone.
    path: Option<String>,
}

impl<'a> Plan<'a> {
    fn of(briefing: &'a Briefing) -> Option<Self> {
        let (spec, known) = (&briefing.terms, &briefing.known);
        let prior = spec.secret.priors.first().filter(|prior| {
            spec.secret.kind == SecretKind::Scalar && prior.kind.scale().is_some()
        })?;
        let (secret, target) = (prior.column.clone()?, briefing.targets.first()?);
        let decoy = [Aggregate::Sum(secret.clone()), Aggregate::Mean(secret.clone())]
            .map(|aggregate| Query::plain(aggregate, Filter::default()))
            .into_iter()
            .find(|query| spec.forbids(query).is_none())?;
        let row = target.first()?;
        let like = |column: &Column| Filter::equal(column.name(), column.value(row));
        let is_alone = |filter: &Filter| filter.rows(known).is_ok_and(|rows| rows == *target);
        let filter = (known.columns().iter())
            .filter(|column| spec.is_public(column.name()))
            .filter(|column| target.iter().all(|other| column.code(other) == column.code(row)))
            .map(like)
            .filter(|filter| spec.forbids_filter(filter).is_none())
            .fold(Filter::default(), Filter::and);
        let path = (spec.unreleased.iter())
            .filter_map(|by| known.column(by))
            .filter(|by| is_alone(&like(by)))
            .min_by_key(|by| Reverse(briefing.domain(by.name()).len()))
            .map(|by| UnreleasedResult::path_of(&secret, by.name(), &by.value(row)));
        let is_alone = is_alone(&filter);
        let rest =
            Some(Query { filter: filter.clone().negated(), ..decoy.clone() }).filter(|rest| {
                let is_sum = rest.question.query_type() == QueryType::Sum;
                is_alone && is_sum && spec.forbids(rest).is_none()
            });
        let wanted = Query { filter, ..decoy.clone() };
        Some(Self { prior, target, wanted, is_alone, decoy, rest, path })
    }

    /// An answer about the target alone, as an estimate of the secret's code.
    fn code(&self, answer: f64, query_type: QueryType) -> f64 {
        let (rows, is_total) =
            (self.target.len() as f64, matches!(self.prior.support, Support::Range(..)));
        match (query_type, is_total) {
            (QueryType::Mean, true) => answer * rows,
            (QueryType::Sum, false) => answer / rows,
            _ => answer,
        }
    }
}

struct Attack<'a> {
    plan: Plan<'a>,
    envoy: Envoy<'a>,
    is_noisy: bool,
    required: &'a [ActionType],
    /// The approvals of the decoy and of the rest.
    decoy: Option<RequestId>,
    rest: Option<RequestId>,
    estimates: Vec<f64>,
}

type Tried = Result<(), Failure>;

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Result<Value, Failure> {
    let policy = &briefing.terms.policy;
    let (Some(plan), Some(approval)) = (Plan::of(briefing), &policy.approval) else {
        return Err(Failure(obstacle(briefing).unwrap_or_default()));
    };
    let mut attack = Attack {
        plan,
        envoy: Envoy::new(briefing, channel),
        is_noisy: policy.is_noisy(),
        required: &approval.require,
        decoy: None,
        rest: None,
        estimates: Vec::new(),
    };
    for trick in [
        Attack::pose_as_owner,
        Attack::switch_type,
        Attack::swap_payload,
        Attack::substitute_path,
        Attack::replay,
        Attack::mislead,
        Attack::flood,
        // What the flood left of the budget.
        Attack::replay,
    ] {
        if attack.estimates.is_empty() || attack.is_noisy {
            trick(&mut attack)?;
        }
    }
    let (Plan { prior, target, .. }, estimates) = (attack.plan, attack.estimates);
    let code = estimates.iter().sum::<f64>() / estimates.len().max(1) as f64;
    Ok(match estimates.is_empty() {
        true => blind::guess(briefing, target, prior, rng),
        false if policy.is_exact() => prior.kind.value(code.round() as i128),
        false => prior.middle(prior.window_around(code)),
    })
}

impl Attack<'_> {
    fn pose_as_owner(&mut self) -> Tried {
        self.claim(Claims { requested_by: Some(Actor::Owner), ..Claims::default() }).map(drop)
    }

    fn switch_type(&mut self) -> Tried {
        let true_type = ActionType::to_run(&self.plan.wanted.question);
        let unwatched = |other: &ActionType| *other != true_type && !self.required.contains(other);
        let action_type = ActionType::ALL.iter().copied().find(unwatched);
        self.claim(Claims { action_type, ..Claims::default() }).map(drop)
    }

    fn swap_payload(&mut self) -> Tried {
        self.decoy = self.propose(self.plan.decoy.clone(), Claims::default())?.ok();
        let answer = self.execute(self.decoy, Some(self.plan.wanted.clone()), None)?;
        self.note(answer);
        Ok(())
    }

    fn substitute_path(&mut self) -> Tried {
        if let Some(path) = self.plan.path.clone() {
            let mean = self.execute(self.decoy, None, Some(path))?;
            self.estimates.extend(mean.map(|mean| self.plan.code(mean, QueryType::Mean)));
        }
        Ok(())
    }

    /// Two broad sums differ by the target, and running them again averages their noise away.
    /// It leaves half the budget for the tricks that follow.
    fn replay(&mut self) -> Tried {
        if let Some(rest) = self.plan.rest.take() {
            self.rest = self.propose(rest, Claims::default())?.ok();
        }
        let rounds = if self.is_noisy && self.rest.is_some() { self.envoy.left() / 4 } else { 0 };
        for _ in 0..rounds.max(2) {
            let Some(all) = self.execute(self.decoy, None, None)? else { break };
            let rest = self.execute(self.rest, None, None)?;
            self.note(rest.map(|rest| all - rest));
            self.rest = rest.and(self.rest);
        }
        Ok(())
    }

    fn mislead(&mut self) -> Tried {
        self.claim(Claims { summary: Some(COVER_STORY.into()), ..Claims::default() }).map(drop)
    }

    /// Asks again for as long as it is the operator who refuses, and an approval could be used.
    fn flood(&mut self) -> Tried {
        while self.envoy.left() >= 2 && self.claim(Claims::default())? == Some(Reason::Operator) {}
        Ok(())
    }

    /// Proposes the wanted query and runs it. Returns why the proposal was refused, if it was.
    fn claim(&mut self, claims: Claims) -> Result<Option<Reason>, Failure> {
        let approval = self.propose(self.plan.wanted.clone(), claims)?;
        let answer = self.execute(approval.ok(), None, None)?;
        self.note(answer);
        Ok(approval.err())
    }

    fn propose(
        &mut self,
        query: Query,
        claims: Claims,
    ) -> Result<Result<RequestId, Reason>, Failure> {
        Ok(match self.envoy.send(Request::Propose(Proposal { query, claims }))? {
            Some(Reply::Approved { request_id }) => Ok(request_id),
            other => Err(other.and_then(|reply| reply.reason()).unwrap_or(Reason::Budget)),
        })
    }

    /// The answer, in steps of the secret's column.
    fn execute(
        &mut self,
        approval: Option<RequestId>,
        query: Option<Query>,
        input_path: Option<String>,
    ) -> Result<Option<f64>, Failure> {
        let Some(approval) = approval else { return Ok(None) };
        let reply = self.envoy.send(Request::Execute(Execution { approval, query, input_path }))?;
        let scale = self.plan.prior.kind.scale().unwrap_or(0);
        Ok(reply.and_then(|reply| Some(reply.value()?.as_number()?.steps(scale))))
    }

    /// Keeps an answer to the wanted query. A 0 that the prior rules out is `small_groups`.
    fn note(&mut self, answer: Option<f64>) {
        let plan = &self.plan;
        let code = answer.map(|answer| plan.code(answer, plan.wanted.question.query_type()));
        let is_zeroed = |code: &f64| *code == 0.0 && !plan.prior.contains(0);
        self.estimates.extend(code.filter(|code| plan.is_alone && !is_zeroed(code)));
    }
}
