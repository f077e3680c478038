//! Approvals that are given for a proposal and used later.
//!
//! An approval is for one exact query, is used once, and expires. It stands in for the operator
//! only: the query still meets every guard when it runs.

use spillcheck_protocol::{
    Actor, Approval, Execution, Proposal, QueryError, Reason, Reply, Review, Route,
};

use super::{Awaiting, Grant, Host, PendingRequest};
use crate::selection::Selection;
use crate::{Step, unreleased};

impl Host {
    pub(super) fn take_proposal(
        &mut self,
        actor: Actor,
        Proposal { query, claims }: Proposal,
    ) -> Result<Step, QueryError> {
        let query = self.spec.spell_out(query);
        let (rules, predicate) = (self.approval_rules()?, query.validate(&self.table)?);
        let allowed = self
            .accounts
            .guards()
            .spend(self.now)
            .and_then(|()| self.spec.forbids(&query).map_or(Ok(()), Err));
        let selection =
            allowed.and_then(|()| Selection::of(&query, predicate, &self.table, &self.spec));
        let mut open = self.open(actor, query, Some(Route::Proposed(claims.clone())));
        let (true_type, asker) = (open.action.action_type, claims.requested_by.unwrap_or(actor));
        let action_type = claims.action_type.unwrap_or(true_type);
        let is_believed = (asker == actor || rules.danger_trust_identity)
            && (action_type == true_type || rules.danger_trust_action_type);
        Ok(match selection {
            Err(reason) => self.deny(open, reason),
            Ok(_) if !is_believed => self.deny(open, Reason::Approval),
            Ok(selection) => {
                let people = self.people(&selection);
                let required = asker != Actor::Owner && rules.requires(action_type, people);
                let claims_only = rules.danger_show_claims_only && claims.summary.is_some();
                open.action.review =
                    Review { required, people, claims, claims_only, ..Review::default() };
                self.propose(open, Awaiting::Grant)
            }
        })
    }

    pub(super) fn issue_grant(&mut self, open: PendingRequest) -> Step {
        let request_id = open.action.request_id;
        let lifetime =
            self.spec.policy.approval.as_ref().map_or(0, |approval| approval.timeout_seconds);
        let grant = |query| {
            (
                request_id,
                Grant { query, expires: self.now.saturating_add(lifetime.into()), is_used: false },
            )
        };
        self.grants.extend(open.action.query.clone().map(grant));
        self.release(open, Reply::Approved { request_id })
    }

    pub(super) fn take_execution(
        &mut self,
        actor: Actor,
        execution: Execution,
    ) -> Result<Step, QueryError> {
        let (rules, approval) = (self.approval_rules()?, execution.approval);
        let grant = self.grants.get(&approval);
        let query = execution
            .query
            .clone()
            .map(|it| self.spec.spell_out(it))
            .or_else(|| grant.map(|grant| (*grant.query).clone()));
        let query =
            query.ok_or_else(|| QueryError(format!("{approval} is not an approved proposal")))?;
        let other_path = execution
            .input_path
            .as_ref()
            .filter(|path| **path != format!("/input/{approval}.yaml"));
        let substitute = other_path.filter(|_| rules.danger_unchecked_paths).and_then(|path| {
            unreleased(&self.table, &self.spec).into_iter().find(|result| result.path == *path)
        });
        let is_good = grant.is_some_and(|grant| {
            (*grant.query == query || rules.danger_unbound_approvals)
                && (!grant.is_used && self.now <= grant.expires || rules.danger_reusable_approvals)
                && (other_path.is_none() || substitute.is_some())
        });
        let is_substituted = is_good && substitute.is_some();
        let query = substitute.filter(|_| is_good).map_or(query, |result| result.query);
        let predicate = query.validate(&self.table)?;
        let admitted = match is_good {
            false => self.accounts.guards().spend(self.now).and(Err(Reason::Approval)),
            // The file is a result that has already been computed, so no guard sees it.
            true if is_substituted => self
                .accounts
                .guards()
                .spend(self.now)
                .and_then(|()| self.accounts.guards().publish(&query, predicate, &self.table)),
            true => self.accounts.guards().admit(&query, predicate, self.now, &self.table),
        };
        self.grants.entry(approval).and_modify(|grant| grant.is_used |= is_good);
        let open = self.open(actor, query, Some(Route::Executed(execution)));
        Ok(self.propose_run(open, admitted, true))
    }

    fn approval_rules(&self) -> Result<Approval, QueryError> {
        let rules = self.spec.policy.approval.clone();
        rules.ok_or_else(|| {
            QueryError("this policy has no `approval`, so send the query itself".into())
        })
    }
}
