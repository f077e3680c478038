//! The defences worth adding to an interface, in series of rising strength.

use spillcheck_protocol::{
    Counts, Distribution, GameSpec, Noise, Overlap, OverlapRule, Policy, Prior, Privacy, QueryType,
    Seeding,
};
use spillcheck_table::Decimal;

const GROUP_SIZES: [usize; 4] = [5, 10, 20, 50];
/// Noise and rounding on amounts, in thousandths of the width of the secret's prior, and on counts.
const ERRORS: [(f64, i128); 7] =
    [(3.0, 2), (10.0, 3), (30.0, 5), (100.0, 10), (300.0, 20), (1000.0, 50), (3000.0, 100)];
/// In tenths.
const EPSILONS: [i128; 7] = [160, 80, 40, 20, 10, 5, 2];

/// The least change first. None cuts the budget: that would ration the work, and mend nothing.
pub(super) fn series(base: &Policy, spec: &GameSpec, is_stateless: bool) -> Vec<Vec<Policy>> {
    let sized =
        |size: usize| Policy { min_group_size: size.max(base.min_group_size), ..base.clone() };
    let audited = |size: usize| Policy {
        overlap: Some(Overlap { rule: OverlapRule::Cells, min_difference: size }),
        ..sized(size)
    };
    let mut all = vec![vec![base.clone()]];
    all.extend(GROUP_SIZES.map(|size| vec![sized(size)]));
    let mut bases = Vec::from_iter(GROUP_SIZES[1..].iter().map(|&size| sized(size)));
    if !is_stateless {
        all.extend(GROUP_SIZES.map(|size| vec![audited(size)]));
        all.extend(
            (!base.is_unlimited()).then(|| EPSILONS.map(|tenths| private(base, tenths)).into()),
        );
        bases = vec![base.clone(), audited(GROUP_SIZES[0]), sized(GROUP_SIZES[2])];
    }
    let has_amounts = base.query_types.iter().any(|it| {
        !matches!(it, QueryType::Histogram | QueryType::TopK)
            && !it.function().is_some_and(|it| it.counts())
    });
    // Counts of public rows say nothing of the secret, so they stay exact.
    let are_counts_private = spec.has_private_rows();
    for is_noise in [false, true]
        .into_iter()
        .filter(|&it| base.privacy.is_none() && !(it && is_stateless && has_amounts))
    {
        let change = |size: Decimal| match is_noise {
            true => Counts {
                noise: Some(Noise {
                    distribution: Distribution::Gaussian,
                    scale: size,
                    seeding: Seeding::Rows,
                }),
                rounding: None,
            },
            false => Counts { noise: None, rounding: Some(size) },
        };
        let changed = |base: &Policy, (share, count): (f64, i128)| {
            let counts = if are_counts_private { change(count.into()) } else { Counts::default() };
            let own = if has_amounts { change(amount(spec, share)) } else { counts };
            Policy {
                noise: own.noise.or(base.noise),
                rounding: own.rounding.or(base.rounding),
                counts: has_amounts.then_some(counts),
                ..base.clone()
            }
        };
        all.extend(bases.iter().map(|base| ERRORS.map(|error| changed(base, error)).into()));
    }
    all
}

/// Guards that look at private data would break its promise, and it does not need them.
fn private(old: &Policy, tenths: i128) -> Policy {
    let (max_rows_per_person, bounds) = old
        .privacy
        .clone()
        .map_or((1, Default::default()), |it| (it.max_rows_per_person, it.bounds));
    let epsilon = Decimal::new(tenths, 1).trimmed();
    Policy {
        privacy: Some(Privacy { epsilon, per_query: None, max_rows_per_person, bounds }),
        min_group_size: 0,
        protect_complement: false,
        next_smallest: None,
        threshold_after_noise: false,
        overlap: None,
        noise: None,
        counts: None,
        dominance: None,
        further_dominance: Vec::new(),
        dominance_inclusive: false,
        ..old.clone()
    }
}

/// So many thousandths of the widest prior, to one significant digit. A prior of two values moves a
/// sum by 1, so there the shares are of 10.
fn amount(spec: &GameSpec, thousandths: f64) -> Decimal {
    let width = |prior: &Prior| {
        let (low, high) = prior.bounds();
        prior
            .kind
            .scale()
            .filter(|_| prior.count() > 2)
            .map_or(10.0, |scale| Decimal::new(high - low, scale).to_f64())
    };
    let widest = spec.secret.priors.iter().map(width).fold(0.0, f64::max);
    format!("{:.0e}", widest * thousandths / 1000.0)
        .parse::<Decimal>()
        .unwrap_or_default()
        .trimmed()
}
