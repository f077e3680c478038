//! The policies worth trying: the owner's own, with defences added.

use spillcheck_protocol::{
    Distribution, Noise, Overlap, OverlapRule, Policy, Privacy, Secret, Seeding,
};
use spillcheck_table::Decimal;

const GROUP_SIZES: [usize; 4] = [5, 10, 20, 50];
/// Noise and rounding, in hundredths of the width of the secret's prior.
const BLURS: [i128; 5] = [3, 10, 30, 100, 300];
/// In tenths.
const EPSILONS: [i128; 7] = [2, 5, 10, 20, 40, 80, 160];

/// In the order of preference among equally useful ones: the least change first, then those with
/// a guarantee, then blurring. `questions` is the length of the analyst's workload.
pub(super) fn candidates(old: &Policy, secret: &Secret, questions: usize) -> Vec<Policy> {
    let budgets = [old.budget, old.budget.min(questions)];
    let sizes = GROUP_SIZES.map(|size| size.max(old.min_group_size));
    let audited = |size| Policy {
        min_group_size: size,
        overlap: Some(Overlap { rule: OverlapRule::Cells, min_difference: size }),
        ..old.clone()
    };
    let mut all = vec![old.clone(), Policy { min_group_size: sizes[0], ..old.clone() }];
    all.extend(sizes.map(audited));
    for tenths in EPSILONS {
        let known = old.privacy.clone();
        let (max_rows_per_person, bounds) =
            known.map_or((1, Default::default()), |old| (old.max_rows_per_person, old.bounds));
        let privacy = Some(Privacy {
            epsilon: Decimal::new(tenths, 1).trimmed(),
            per_query: None,
            max_rows_per_person,
            bounds,
        });
        // Guards that look at private data would break its promise, and it does not need them.
        let bare = Policy {
            min_group_size: 0,
            protect_complement: false,
            overlap: None,
            noise: None,
            dominance: None,
            ..old.clone()
        };
        all.push(Policy { privacy, budget: budgets[1], ..bare });
    }
    for hundredths in BLURS.into_iter().filter(|_| old.privacy.is_none()) {
        let scale = answer_error(secret, hundredths);
        let noise =
            Some(Noise { distribution: Distribution::Gaussian, scale, seeding: Seeding::Rows });
        for (base, budget) in [audited(sizes[0]), audited(sizes[1]), old.clone()]
            .into_iter()
            .flat_map(|base| budgets.map(|budget| (base.clone(), budget)))
        {
            all.push(Policy { noise, budget, ..base.clone() });
            all.extend((budget == budgets[1]).then_some(Policy {
                rounding: Some(scale),
                budget,
                ..base
            }));
        }
    }
    let mut distinct = Vec::new();
    for policy in all {
        distinct.extend((!distinct.contains(&policy)).then_some(policy));
    }
    distinct
}

/// A share of the widest prior, to two significant digits. A count moves by 1 for a person, so
/// for one the shares are of 10.
fn answer_error(secret: &Secret, hundredths: i128) -> Decimal {
    let width = |prior: &spillcheck_protocol::Prior| {
        let (low, high) = prior.bounds();
        prior
            .kind
            .scale()
            .filter(|_| prior.count() > 2)
            .map_or(10.0, |scale| Decimal::new(high - low, scale).to_f64())
    };
    let widest = secret.priors.iter().map(width).fold(0.0, f64::max);
    format!("{:.1e}", widest * hundredths as f64 / 100.0)
        .parse::<Decimal>()
        .unwrap_or_default()
        .trimmed()
}
