//! Brings together what the solutions for several quantities say of one row.

use spillcheck_protocol::{Prior, Support};

use super::claims::{Quantity, first_from};
use super::solution::{ProofLine, Solution};

pub(super) struct Found {
    /// The estimate.
    pub code: i128,
    /// The codes that exact answers leave possible lie within these.
    pub low: i128,
    pub high: i128,
    /// Present, though perhaps not written out, where sums alone fix the code.
    pub proof: Option<Vec<ProofLine>>,
}

/// `None` if no answer includes the row.
pub(super) fn conclude(row: usize, solutions: &[Solution], prior: &Prior) -> Option<Found> {
    let shares = solutions.iter().filter_map(|own| Some((&own.quantity, own.share(row)?)));
    let (codes, flags): (Vec<_>, Vec<_>) =
        shares.partition(|(quantity, _)| **quantity == Quantity::Code);
    let own = codes.first().map(|(_, share)| share);
    if own.is_none() && flags.is_empty() {
        return None;
    }
    let (least, most) = own.map_or(prior.bounds(), |share| (share.low, share.high));
    // Runs of codes on which every flag is constant, and those of them that no certainty excludes.
    let mut starts = vec![least];
    for (quantity, _) in &flags {
        if let Quantity::Flag(flips) = quantity {
            starts.extend(flips.iter().filter(|&&flip| least < flip && flip <= most));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let ends = starts.iter().skip(1).map(|next| next - 1).chain([most]);
    let runs = starts.iter().zip(ends).filter_map(|(&start, end)| {
        Some((first_from(prior, start)?, last_to(prior, end)?))
            .filter(|(first, last)| first <= last)
    });
    let is_possible = |&(code, _): &(i128, i128)| {
        flags.iter().all(|(quantity, share)| (share.low..=share.high).contains(&quantity.of(code)))
    };
    let possible: Vec<_> = runs.filter(is_possible).collect();
    let (low, high) =
        possible.first().zip(possible.last()).map_or(prior.bounds(), |(a, b)| (a.0, b.1));

    let near = own.map_or_else(|| fallback(solutions, prior) as f64, |share| share.estimate);
    let pick = |&(first, last): &(i128, i128)| {
        let code = nearest(prior, near.clamp(first as f64, last as f64)).clamp(first, last);
        let gaps = flags.iter().map(|(quantity, share)| quantity.of(code) as f64 - share.estimate);
        (gaps.map(|gap| gap * gap).sum::<f64>(), (code - nearest(prior, near)).abs(), code)
    };
    let best = possible.iter().map(pick).min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let code = match best {
        _ if high - low <= prior.reach() => low + (high - low) / 2,
        Some((.., code)) => code,
        None => nearest(prior, near),
    };
    let telling = own.or(flags.first().map(|(_, share)| share).filter(|_| prior.count() == 2));
    Some(Found { code, low, high, proof: telling.and_then(|share| share.proof.cloned()) })
}

/// The guess for a row that nothing singles out: what the log shows to be usual.
pub(super) fn fallback(solutions: &[Solution], prior: &Prior) -> i128 {
    let (low, high) = prior.bounds();
    match solutions.first() {
        Some(own) if own.quantity == Quantity::Code => nearest(prior, own.mean),
        Some(own) if prior.count() == 2 => {
            nearest(prior, low as f64 + own.mean * (high - low) as f64)
        }
        _ => nearest(prior, (low + high) as f64 / 2.0),
    }
}

fn nearest(prior: &Prior, estimate: f64) -> i128 {
    let sides =
        [last_to(prior, estimate.floor() as i128), first_from(prior, estimate.ceil() as i128)];
    let distance = |code: &i128| (*code as f64 - estimate).abs();
    sides
        .into_iter()
        .flatten()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .unwrap_or_default()
}

/// The prior's last code that is not above `code`.
fn last_to(prior: &Prior, code: i128) -> Option<i128> {
    match &prior.support {
        Support::Range(low, high) => (code >= *low).then_some(code.min(*high)),
        Support::Listed(codes) => {
            codes[..codes.partition_point(|&own| own <= code)].last().copied()
        }
    }
}
