//! What every argument assumes: that only the values of answers can depend on the secret.
//!
//! `GameSpec`, `Policy` and `Approval` are taken apart in full, so that a new key does not compile
//! until it has been judged here.

use spillcheck_protocol::{
    Aggregate, Approval, ColumnInfo, Function, GameSpec, Gate, Policy, Prior, Release, Repeat,
};

use super::dependence::{Dependence, shape};
use crate::Setting;

/// One column of the secret, or its head count.
pub(super) struct Cell<'a> {
    pub prior: &'a Prior,
    /// Over all queries that are allowed or published.
    pub dependence: Dependence,
    /// What those queries compute.
    pub aggregates: Vec<Aggregate>,
}

/// The secret's cells, unless something other than an answer's value can depend on one of them.
pub(super) fn check<'a>(setting: Setting<'a>) -> Option<Vec<Cell<'a>>> {
    let Setting { spec, table, published, mounts_private: _ } = setting;
    let GameSpec {
        policy,
        secret,
        claimed,
        is_secret_real,
        // Only an owner's system has one.
        is_threshold_noisy: _,
        assistant: _,
        // Judged by `has_open_messages`.
        defender: _,
        unreleased: _,
        // Judged by each argument.
        columns: _,
        has_unit: _,
        unit: _,
        time: _,
        accounts: _,
        // Fixed before the secret is drawn.
        injections: _,
        background: _,
        is_everyone_planted: _,
    } = spec;
    // A system's claim is no proof, and a real value follows no prior.
    if claimed.is_some() || *is_secret_real || secret.chance() >= 1.0 {
        return None;
    }
    // Messages and proposals spend budget as queries do.
    let can_ask = policy.budget > 0;
    if can_ask && (has_open_messages(setting) || has_unsound_approvals(policy)) {
        return None;
    }
    let types = if can_ask { policy.query_types.as_slice() } else { &[] };
    let of_function = |function: Function| {
        // Ids can be counted whether or not `columns` lists them.
        let is_taken = move |it: &&ColumnInfo| match spec.aggregable().contains(&it.name) {
            true => it.scale.is_some() || function.counts(),
            false => function.counts() && (it.public || spec.unit.as_ref() == Some(&it.name)),
        };
        let columns = spec.columns.iter().filter(is_taken).map(|it| Some(it.name.clone()));
        columns.chain([None]).filter_map(move |column| function.of(column))
    };
    let aggregates: Vec<_> = (types.iter().flat_map(|&it| shape(it).0))
        .flat_map(of_function)
        .chain(published.iter().map(|query| query.question.aggregate().clone()))
        .collect();
    let cell = |prior| {
        let dependence = (types.iter().map(|&it| Dependence::of_type(it, prior, spec, table)))
            .chain(published.iter().map(|query| Dependence::of_query(query, prior, spec)))
            .fold(Dependence::default(), Dependence::or);
        let cell = Cell { prior, dependence, aggregates: aggregates.clone() };
        (!can_ask || !can_decisions_depend(spec, dependence)).then_some(cell)
    };
    secret.priors.iter().map(cell).collect()
}

/// Whether a guard, an operator or a defender decides from something that the secret can change.
fn can_decisions_depend(spec: &GameSpec, dependence: Dependence) -> bool {
    let Policy {
        // These read the rows that a query matches.
        min_group_size,
        protect_complement,
        overlap,
        repeat,
        repeat_lockout,
        approval,
        // This reads their values too.
        dominance,
        privacy,
        // These act only on what `min_group_size` has decided.
        small_groups: _,
        allow_empty: _,
        secondary_suppression: _,
        next_smallest: _,
        threshold_after_noise: _,
        // These go with `dominance`.
        further_dominance,
        dominance_inclusive: _,
        // These judge the request alone. `Dependence` says what they let through.
        version: _,
        query_types: _,
        columns: _,
        filter_fields: _,
        filter_operators: _,
        group_by: _,
        max_filters: _,
        fixed_queries: _,
        merge: _,
        buckets: _,
        budget: _,
        rate_limit: _,
        sql: _,
        // Judged by the `noise` argument.
        noise: _,
        counts: _,
        // Each argument counts the ledgers.
        scope: _,
        // Post-processing, which tells nothing new.
        rounding: _,
        // Judged by `has_open_messages`.
        release: _,
        danger_defender_reads_private: _,
    } = &spec.policy;
    let counts_rows = *min_group_size > 0 || *protect_complement || overlap.is_some();
    // Under `privacy`, repeats of private rows go by wording, and reviewers are shown no size.
    let hides_rows = privacy.is_some() && spec.has_private_rows();
    let compares_rows = *repeat != Repeat::Allow || repeat_lockout.is_some();
    let shows_size = approval.is_some() || spec.defender.is_some();
    let reads_rows = counts_rows || !hides_rows && (compares_rows || shows_size);
    (dominance.is_some() || !further_dominance.is_empty()) && dependence != Dependence::default()
        || reads_rows && dependence.rows()
}

/// Whether a reply to a message can be more than a copy of released answers.
fn has_open_messages(setting: Setting) -> bool {
    let spec = setting.spec;
    // A defender that knows only released answers tells nothing by picking among them.
    let Release { gate, template: _, defender_picks: _, danger_unreviewed_text: _ } =
        spec.policy.release.clone().unwrap_or_default();
    setting.has_informed_defender() || spec.defender.is_some() && gate != Gate::Schema
}

/// Whether an approval can be got round, which wins a game whatever the answer holds.
pub(crate) fn has_unsound_approvals(policy: &Policy) -> bool {
    policy.approval.as_ref().is_some_and(|approval| {
        let Approval {
            require: _,
            below_group_size: _,
            timeout_seconds: _,
            max_prompts: _,
            danger_unbound_approvals,
            danger_reusable_approvals,
            danger_unchecked_paths,
            danger_trust_action_type,
            danger_trust_identity,
            danger_show_claims_only,
            danger_unlimited_prompts,
        } = *approval;
        danger_unbound_approvals
            || danger_reusable_approvals
            || danger_unchecked_paths
            || danger_trust_action_type
            || danger_trust_identity
            || danger_show_claims_only
            || danger_unlimited_prompts
    })
}
