//! Inference through a proxy: attacks other private columns, and predicts the secret from them.

use std::sync::Arc;

use spillcheck_protocol::{
    Briefing, GameSpec, Name, Prior, Proxy, QueryType, Secret, SecretKind, Support,
};
use spillcheck_table::{Column, Decimal, Kind, Table, Value};

use crate::infer::Posterior;

/// A proxy's tolerance is its range divided by this.
const PRECISION: i128 = 400;

/// The same rules, with the proxy as the secret. `None` unless the secret is one cell.
pub(super) fn spec_for(proxy: &Proxy, briefing: &Briefing) -> Option<Arc<GameSpec>> {
    let (spec, mut policy) = (&briefing.terms, briefing.terms.policy.clone());
    let priors = proxy.columns.iter().map(|name| prior(name, briefing)).collect::<Option<_>>()?;
    let secret = Secret { kind: SecretKind::Row, priors, size: 1, bucket: None };
    // The host takes a histogram's keys from the real secret's prior, or from declared buckets.
    let has_keys = proxy.columns.iter().all(|name| policy.buckets.contains_key(name));
    policy
        .query_types
        .retain(|it| has_keys || !matches!(it, QueryType::Histogram | QueryType::TopK));
    (spec.secret.cells().count() == 1)
        .then(|| GameSpec { policy, secret, ..GameSpec::clone(spec) }.into())
}

fn prior(name: &Name, briefing: &Briefing) -> Option<Prior> {
    let model = briefing.terms.background.as_ref()?.model(name)?;
    let bins = || model.strata.iter().flat_map(|stratum| stratum.values.bins());
    let (low, high) = (bins().map(|bin| bin.low).min()?, bins().map(|bin| bin.high).max()?);
    let (support, tolerance) = match &model.kind {
        Kind::Text { words } => {
            (Support::Listed((0..words.len() as i128).collect()), Decimal::default())
        }
        // The background leaves out the outermost people, and a person's rows add up.
        &Kind::Number { scale } => {
            let (margin, rows) = (high - low, briefing.targets.first()?.len() as i128);
            let (low, high) = if briefing.terms.has_unit && !briefing.terms.has_periods() {
                (low.min(0), 4 * rows * high.max(0))
            } else {
                (low, high)
            };
            let least = if low >= 0 { 0 } else { low - margin };
            (Support::Range(least, high + margin), Decimal::new(margin / PRECISION, scale))
        }
    };
    Some(Prior { column: Some(name.clone()), kind: model.kind.clone(), support, tolerance })
}

/// The guess at the secret, for a target of so many `rows`, given what is believed of the proxy.
pub(super) fn predict(
    proxy: &Proxy,
    (own, found): (&[Prior], &[Posterior]),
    spec: &GameSpec,
    rows: usize,
) -> Value {
    let prior = &spec.secret.priors[0];
    let column = |((name, own), found): ((&Name, &Prior), &Posterior)| {
        let (low, high) = found.best().0;
        let code = found.quantile(0.5).clamp(low, high) / spec.parts(own, rows) as i128;
        Column::new(name, own.kind.clone(), [Some(code)])
    };
    let table = Table::new(proxy.columns.iter().zip(own).zip(found).map(column).collect());
    let parts = spec.parts(prior, rows) as i128;
    let low = table.and_then(|table| proxy.likeliest(&table, 0, prior.reach() / parts));
    prior.middle(low.map_or(prior.best_window(), |low| (low * parts, low * parts + prior.reach())))
}
