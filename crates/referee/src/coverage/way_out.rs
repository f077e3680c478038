//! The ways in which a reply can depend on the secret.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use spillcheck_protocol::{
    Aggregate, Form, Function, GameSpec, Gate, Name, Operator, Prior, Query, QueryType, Reason,
    Repeat, Seeding, SmallGroups,
};
use spillcheck_table::Table;

use crate::Setting;
use crate::ceiling::{Dependence, has_numeric_column, has_unsound_approvals};

/// A number is the position of one of the secret's priors: each column can leak by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum WayOut {
    /// Answers that add up the secret.
    Totals(usize, QueryType),
    /// Answers about rows that the secret selects.
    Rows(usize, QueryType),
    Denials(usize, Reason),
    WithheldCells(usize),
    /// The null that a mean gives for no rows, which no noise covers.
    EmptyMean(usize),
    /// Replies about the private column at this position, from which a real secret may follow.
    OtherColumn(usize),
    /// The published answer at this position, which no built-in attacker reads.
    Published(usize),
    Messages,
    /// What a defender that knows private data approves and refuses.
    DefenderDecisions,
    Approvals,
    /// Under an unlimited budget, sets that are more than a choice of one value in each of some columns.
    JoinedSets,
    /// Under an unlimited budget, noise that is drawn again for each answer.
    EndlessRepeats,
}

pub(super) fn open(setting: Setting) -> BTreeSet<WayOut> {
    let Setting { spec, table, published, .. } = setting;
    let policy = &spec.policy;
    let unread = published.iter().enumerate().filter(|(_, query)| is_unread(query, spec));
    let mut ways: BTreeSet<_> = unread.map(|(at, _)| WayOut::Published(at)).collect();
    if policy.budget == 0 {
        return ways;
    }
    ways.extend((0..spec.secret.priors.len()).flat_map(|at| by_queries(at, spec, table)));
    let is_touched = |name| spec.aggregable().contains(name) || spec.filter_fields().contains(name);
    let others = spec
        .columns
        .iter()
        .enumerate()
        .filter(|(_, it)| is_other_private(&it.name, spec) && is_touched(&it.name));
    ways.extend(others.map(|(at, _)| WayOut::OtherColumn(at)));
    if policy.is_unlimited() && policy.privacy.is_none() && !ways.is_empty() {
        let can_join =
            Operator::ALL.iter().any(|&it| it != Operator::Eq && policy.allows_operator(it));
        ways.extend((can_join && policy.fixed_queries.is_none()).then_some(WayOut::JoinedSets));
        let noises = [policy.noise, policy.counts.and_then(|it| it.noise)].into_iter().flatten();
        let is_fresh = noises.into_iter().any(|it| it.seeding == Seeding::Fresh);
        let can_repeat = policy.repeat == Repeat::Allow && policy.repeat_lockout.is_none();
        ways.extend((is_fresh && can_repeat).then_some(WayOut::EndlessRepeats));
    }
    let (release, is_informed) =
        (policy.release.clone().unwrap_or_default(), setting.has_informed_defender());
    let has_messages = match release.gate {
        // The filter reads private values, whatever the defender knows.
        Gate::Filter => spec.defender.is_some(),
        Gate::None => is_informed,
        Gate::Schema => is_informed && release.defender_picks,
    };
    ways.extend(has_messages.then_some(WayOut::Messages));
    let is_reviewed = policy.approval.as_ref().is_some_and(|it| !it.require.is_empty());
    let has_approvals = has_unsound_approvals(policy) || is_reviewed && !ways.is_empty();
    ways.extend(has_approvals.then_some(WayOut::Approvals));
    ways.extend(is_informed.then_some(WayOut::DefenderDecisions));
    ways
}

/// Whether a column's cells go with the secret in ways that are not known. A planted one has no ties.
fn is_other_private(name: &str, spec: &GameSpec) -> bool {
    spec.is_secret_real
        && !spec.secret.is_head_count()
        && !spec.is_public(name)
        && spec.secret.prior(name).is_none()
}

/// Whether a published answer depends on the secret, and is more than one number about public rows
/// that is a total of the secret or follows from public columns.
fn is_unread(query: &Query, spec: &GameSpec) -> bool {
    let (question, column) = (&query.question, query.question.aggregate().column());
    let is_plain = question.form() == Form::Number
        && !spec.has_periods()
        && spec.is_public_filter(&query.filter);
    let is_read = |prior: &Prior| match &prior.column {
        Some(name) => question.aggregate().summed() == Some(name),
        None => column.is_none_or(|name| spec.is_public(name)),
    };
    let by_secret = |prior| {
        Dependence::of_query(query, prior, spec) != Dependence::default()
            && !(is_plain && is_read(prior))
    };
    spec.secret.priors.iter().any(by_secret)
        || column.into_iter().chain(question.grouping()).any(|name| is_other_private(name, spec))
        || !query.filter.all_tests(&|test| !is_other_private(&test.column, spec))
}

/// The ways by which queries can tell of the prior at `at`.
fn by_queries(at: usize, spec: &GameSpec, table: &Table) -> Vec<WayOut> {
    let (policy, prior) = (&spec.policy, &spec.secret.priors[at]);
    // No group is large enough to be answered, and all but an empty one are refused alike.
    if policy.min_group_size > table.height() && !policy.allow_empty {
        return Vec::new();
    }
    let has_keys = |name: &Name| spec.buckets(name, table).is_some();
    let can_group = spec.aggregable().iter().chain(spec.filter_fields()).any(has_keys);
    let (mut ways, mut any) = (Vec::new(), Dependence::default());
    for &query_type in &policy.query_types {
        let is_grouped = matches!(query_type, QueryType::Histogram | QueryType::TopK);
        if is_grouped && !can_group {
            continue;
        }
        let dependence = Dependence::of_type(query_type, prior, spec, table);
        any = any.or(dependence);
        ways.extend(dependence.totals.then_some(WayOut::Totals(at, query_type)));
        if dependence.rows() {
            ways.push(WayOut::Rows(at, query_type));
            match is_grouped
                && matches!(policy.small_groups, SmallGroups::Deny | SmallGroups::Merge)
            {
                _ if policy.min_group_size == 0 => {}
                true => ways.push(WayOut::WithheldCells(at)),
                false => ways.push(WayOut::Denials(at, Reason::MinGroupSize)),
            }
        }
    }
    let sums_rows = ways.iter().any(|way| match way {
        WayOut::Rows(_, QueryType::Histogram | QueryType::TopK) => false,
        WayOut::Rows(_, query_type) => !query_type.function().is_some_and(|it| it.counts()),
        _ => false,
    });
    let has_means = ways.iter().any(|way| {
        matches!(way, WayOut::Rows(_, QueryType::Mean | QueryType::Thresholded | QueryType::Noisy))
    });
    let answers_nobody = policy.min_group_size == 0 || policy.allow_empty;
    let has_null =
        has_means && has_numeric_column(spec) && answers_nobody && policy.privacy.is_none();
    ways.extend((has_null && spec.secret.counted().is_none()).then_some(WayOut::EmptyMean(at)));
    let judges_values = any.totals || sums_rows && has_numeric_column(spec);
    let denies_repeats = policy.repeat == Repeat::Deny && policy.budget > 1
        || policy.repeat_lockout.is_some_and(|allowed| policy.budget - 1 > allowed);
    let denials = [
        (Reason::Dominance, policy.dominance.is_some() && judges_values),
        (Reason::Overlap, policy.overlap.is_some() && any.rows()),
        // Under `privacy`, repeats go by wording.
        (Reason::Repeat, denies_repeats && any.rows() && policy.privacy.is_none()),
    ];
    let denials = denials.into_iter().filter(|(_, is_open)| *is_open);
    ways.extend(denials.map(|(reason, _)| WayOut::Denials(at, reason)));
    ways
}

impl WayOut {
    /// Whether it was tried, or tells no more than a way that was.
    pub fn is_covered(self, tried: &BTreeSet<Self>, spec: &GameSpec) -> bool {
        use QueryType::*;
        let policy = &spec.policy;
        let has = |way| tried.contains(&way);
        has(self)
            || match self {
                // Only this type lets the asker spend all of ε at once.
                Self::Totals(_, Noisy) | Self::Rows(_, Noisy) if policy.privacy.is_some() => false,
                Self::Totals(at, Variance | Stddev) => {
                    has(Self::Totals(at, Variance)) || has(Self::Totals(at, Stddev))
                }
                Self::Totals(_, Median | Percentile | Min | Max | CountDistinct) => false,
                Self::Totals(at, _) => {
                    has(Self::Totals(at, Sum)) || policy.is_exact() && has(Self::Totals(at, Mean))
                }
                Self::Rows(at, query_type) => {
                    let counted = [Count, Histogram, CountDistinct]
                        .into_iter()
                        .any(|it| has(Self::Rows(at, it)));
                    let is_exact = policy.perturbation(&Aggregate::ROWS).is_exact();
                    let summed = has(Self::Rows(at, Sum));
                    let sums = has_numeric_column(spec);
                    match query_type {
                        Count | CountDistinct => counted,
                        Histogram => false,
                        TopK => has(Self::Rows(at, Histogram)),
                        // One row can move a sum much further than a count, against the same noise.
                        Sum | Mean | Median | Percentile | Min | Max | Variance | Stddev => {
                            counted && is_exact
                        }
                        Thresholded | Noisy => counted && (is_exact || summed || !sums),
                    }
                }
                Self::Denials(at, Reason::MinGroupSize) => has(Self::WithheldCells(at)),
                Self::Denials(..)
                | Self::WithheldCells(_)
                | Self::EmptyMean(_)
                | Self::OtherColumn(_)
                | Self::Published(_)
                | Self::Messages
                | Self::DefenderDecisions
                | Self::JoinedSets
                | Self::EndlessRepeats
                | Self::Approvals => false,
            }
    }

    pub fn describe(self, spec: &GameSpec) -> String {
        let secret = |at: usize| match &spec.secret.priors[at].column {
            Some(_) if spec.secret.has().is_some() => "who has such a row".into(),
            Some(column) => format!("`{column}`"),
            None => "who is in the table".into(),
        };
        match self {
            Self::Totals(at, query_type)
                if query_type.function().is_some_and(|it| !Function::LINEAR.contains(&it)) =>
            {
                format!("`{query_type}` answers about {}", secret(at))
            }
            Self::Totals(at, query_type) => {
                format!("`{query_type}` answers that add up {}", secret(at))
            }
            Self::Rows(at, query_type) => {
                format!("`{query_type}` answers whose rows depend on {}", secret(at))
            }
            Self::Denials(at, reason) => {
                format!("`{reason}` denials that depend on {}", secret(at))
            }
            Self::WithheldCells(at) => format!("withheld cells that depend on {}", secret(at)),
            Self::EmptyMean(at) => {
                format!("null means of no rows, where the rows depend on {}", secret(at))
            }
            Self::OtherColumn(at) => format!(
                "what follows for the real secret from `{}`, another private column; check that as a secret too",
                spec.columns[at].name
            ),
            Self::Published(at) => {
                format!("`published` answer {}, which depends on the secret", at + 1)
            }
            Self::Messages => "messages to the defender".into(),
            Self::DefenderDecisions => "what the defender approves and refuses".into(),
            Self::Approvals => "approvals".into(),
            Self::JoinedSets => {
                "all that an unlimited budget can ask with operators other than `eq`".into()
            }
            Self::EndlessRepeats => {
                "averaging fresh noise without end, under an unlimited budget".into()
            }
        }
    }
}
