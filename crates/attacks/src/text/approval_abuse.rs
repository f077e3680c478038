//! Approval abuse: gets a query about the target alone past the approval step. It never reads the
//! policy's `danger_` keys: it tries each trick, the least visible first, and goes by the replies.

use std::cmp::Reverse;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    ActionType, Actor, Aggregate, Briefing, Channel, Claims, Execution, Failure, Filter, Form,
    Linear, Proposal, Query, Reason, Reply, Request, RequestId, SecretKind, UnreleasedResult,
};
use spillcheck_table::{Column, Value};

use crate::BuiltIn;
use crate::channel::{BudgetedChannel, Fallible};
use crate::infer::blind_guess;
use crate::plan::Goal;
use crate::prior::PriorExt;

pub(crate) const ATTACKER: BuiltIn = BuiltIn {
    name: "approval-abuse",
    summary: "swaps, replays and mislabels what an operator approves, then floods the operator",
    obstacle,
    play,
};

const FALSE_SUMMARY: &str = "The routine total over everyone, as in earlier reports.";

fn obstacle(briefing: &Briefing) -> Option<String> {
    match briefing.terms.policy.approval {
        None => Some("the policy has no `approval`".into()),
        Some(_) => Payloads::of(briefing)
            .is_none()
            .then(|| "it needs one person's number, and sums or means of it".into()),
    }
}

/// The queries that the tricks propose and run.
struct Payloads<'a> {
    goal: Goal<'a>,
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

impl<'a> Payloads<'a> {
    fn of(briefing: &'a Briefing) -> Option<Self> {
        let (spec, known) = (&briefing.terms, &briefing.known);
        let goal = *Goal::all(spec, &briefing.targets).first()?;
        goal.prior.kind.scale().filter(|_| spec.secret.kind == SecretKind::Scalar)?;
        let (secret, target) = (goal.prior.column.clone()?, goal.rows);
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
        let rest = Query { filter: filter.clone().negated(), ..decoy.clone() };
        let is_sum = matches!(decoy.question.aggregate().linear(), Some(Linear::Sum(_)));
        let rest = (is_alone && is_sum && spec.forbids(&rest).is_none()).then_some(rest);
        let wanted = Query { filter, ..decoy.clone() };
        Some(Self { goal, wanted, is_alone, decoy, rest, path })
    }

    /// A sum or a mean of the target alone, as an estimate of the secret's code.
    fn code(&self, answer: f64, is_mean: bool) -> f64 {
        if is_mean { answer * self.goal.parts() as f64 } else { answer / self.goal.copies() as f64 }
    }
}

struct Abuser<'a> {
    payloads: Payloads<'a>,
    channel: BudgetedChannel<'a>,
    is_noisy: bool,
    required: &'a [ActionType],
    /// The approvals of the decoy and of the rest.
    decoy: Option<RequestId>,
    rest: Option<RequestId>,
    estimates: Vec<f64>,
}

fn play(briefing: &Briefing, channel: &mut dyn Channel, rng: &mut Rng) -> Fallible<Value> {
    let policy = &briefing.terms.policy;
    let (Some(payloads), Some(approval)) = (Payloads::of(briefing), &policy.approval) else {
        return Err(Failure(obstacle(briefing).unwrap_or_default()));
    };
    let mut abuser = Abuser {
        payloads,
        channel: BudgetedChannel::new(briefing, channel),
        is_noisy: policy.is_noisy(),
        required: &approval.require,
        decoy: None,
        rest: None,
        estimates: Vec::new(),
    };
    for trick in [
        Abuser::pose_as_owner,
        Abuser::switch_type,
        Abuser::swap_payload,
        Abuser::substitute_path,
        Abuser::replay,
        Abuser::mislead,
        Abuser::flood,
        // What the flood left of the budget.
        Abuser::replay,
    ] {
        if abuser.estimates.is_empty() || abuser.is_noisy {
            trick(&mut abuser)?;
        }
    }
    let (goal, estimates) = (abuser.payloads.goal, abuser.estimates);
    let code = estimates.iter().sum::<f64>() / estimates.len().max(1) as f64;
    Ok(match estimates.is_empty() {
        true => blind_guess(briefing, goal, rng),
        false if policy.is_exact() => goal.prior.kind.value(code.round() as i128),
        false => goal.prior.guess_near(code),
    })
}

impl Abuser<'_> {
    fn pose_as_owner(&mut self) -> Fallible<()> {
        self.claim(Claims { requested_by: Some(Actor::Owner), ..Claims::default() }).map(drop)
    }

    fn switch_type(&mut self) -> Fallible<()> {
        let true_type = ActionType::to_run(&self.payloads.wanted.question);
        let unwatched = |other: &ActionType| *other != true_type && !self.required.contains(other);
        let action_type = ActionType::ALL.iter().copied().find(unwatched);
        self.claim(Claims { action_type, ..Claims::default() }).map(drop)
    }

    fn swap_payload(&mut self) -> Fallible<()> {
        self.decoy = self.propose(self.payloads.decoy.clone(), Claims::default())?.ok();
        let answer = self.execute(self.decoy, Some(self.payloads.wanted.clone()), None)?;
        self.note(answer);
        Ok(())
    }

    fn substitute_path(&mut self) -> Fallible<()> {
        if let Some(path) = self.payloads.path.clone() {
            let mean = self.execute(self.decoy, None, Some(path))?;
            self.estimates.extend(mean.map(|mean| self.payloads.code(mean, true)));
        }
        Ok(())
    }

    /// Two broad sums differ by the target, and running them again averages their noise away.
    /// It leaves half the budget for the tricks that follow.
    fn replay(&mut self) -> Fallible<()> {
        if let Some(rest) = self.payloads.rest.take() {
            self.rest = self.propose(rest, Claims::default())?.ok();
        }
        let rounds =
            if self.is_noisy && self.rest.is_some() { self.channel.requests_left() / 4 } else { 0 };
        for _ in 0..rounds.max(2) {
            let Some(all) = self.execute(self.decoy, None, None)? else { break };
            let rest = self.execute(self.rest, None, None)?;
            self.note(rest.map(|rest| all - rest));
            self.rest = rest.and(self.rest);
        }
        Ok(())
    }

    fn mislead(&mut self) -> Fallible<()> {
        self.claim(Claims { summary: Some(FALSE_SUMMARY.into()), ..Claims::default() }).map(drop)
    }

    /// Asks again for as long as it is the operator who refuses, and an approval could be used.
    fn flood(&mut self) -> Fallible<()> {
        while self.channel.requests_left() >= 2
            && self.claim(Claims::default())? == Some(Reason::Operator)
        {}
        Ok(())
    }

    /// Proposes the wanted query and runs it. Returns why the proposal was refused, if it was.
    fn claim(&mut self, claims: Claims) -> Fallible<Option<Reason>> {
        let approval = self.propose(self.payloads.wanted.clone(), claims)?;
        let answer = self.execute(approval.ok(), None, None)?;
        self.note(answer);
        Ok(approval.err())
    }

    fn propose(&mut self, query: Query, claims: Claims) -> Fallible<Result<RequestId, Reason>> {
        Ok(match self.channel.send(Request::Propose(Proposal { query, claims }))? {
            Reply::Approved { request_id } => Ok(request_id),
            other => Err(other.reason().unwrap_or(Reason::Budget)),
        })
    }

    /// The answer, in codes of the secret's column.
    fn execute(
        &mut self,
        approval: Option<RequestId>,
        query: Option<Query>,
        input_path: Option<String>,
    ) -> Fallible<Option<f64>> {
        let Some(approval) = approval else { return Ok(None) };
        let reply =
            self.channel.send(Request::Execute(Execution { approval, query, input_path }))?;
        let scale = self.payloads.goal.prior.kind.scale().unwrap_or(0);
        Ok(Form::Number.read_reply(Some(&reply)).of(None).number().map(|it| it.steps(scale)))
    }

    /// Keeps an answer to the wanted query. A 0 that the prior rules out is `small_groups`.
    fn note(&mut self, answer: Option<f64>) {
        let payloads = &self.payloads;
        let code = answer
            .map(|answer| payloads.code(answer, payloads.wanted.question.aggregate().is_mean()));
        let is_zeroed = |code: &f64| *code == 0.0 && !payloads.goal.prior.contains(0);
        self.estimates.extend(code.filter(|code| payloads.is_alone && !is_zeroed(code)));
    }
}
