//! Inference through a proxy: attacks another private column, and predicts the secret from it.

use std::sync::Arc;

use spillcheck_protocol::{
    Briefing, GameSpec, Prior, Proxy, QueryType, Secret, SecretKind, Support,
};
use spillcheck_table::{Column, Decimal, Table, Value};

/// The proxy's tolerance is its range divided by this.
const PRECISION: i128 = 400;

/// The same rules, with the proxy as the secret. `None` unless the secret is one cell.
pub(super) fn spec_for(proxy: &Proxy, briefing: &Briefing) -> Option<Arc<GameSpec>> {
    let spec = &briefing.terms;
    let model = spec.background.as_ref()?.model(&proxy.column)?;
    let bins = || model.strata.iter().flat_map(|stratum| stratum.values.bins());
    let (low, high) = (bins().map(|bin| bin.low).min()?, bins().map(|bin| bin.high).max()?);
    let (support, tolerance) = match model.kind.scale() {
        None => (Support::Listed((low..=high).collect()), Decimal::default()),
        // The background leaves out the outermost people, and a person's rows add up.
        Some(scale) => {
            let (margin, rows) = (high - low, briefing.targets.first()?.len() as i128);
            let (low, high) =
                if spec.has_unit { (low.min(0), 4 * rows * high.max(0)) } else { (low, high) };
            let least = if low >= 0 { 0 } else { low - margin };
            (Support::Range(least, high + margin), Decimal::new(margin / PRECISION, scale))
        }
    };
    let prior =
        Prior { column: Some(proxy.column.clone()), kind: model.kind.clone(), support, tolerance };
    let secret = Secret { kind: SecretKind::Scalar, priors: vec![prior], size: 1, bucket: None };
    let mut policy = spec.policy.clone();
    // The host takes a histogram's keys from the real secret's prior, or from declared buckets.
    let has_keys = policy.buckets.contains_key(&proxy.column);
    policy
        .query_types
        .retain(|it| has_keys || !matches!(it, QueryType::Histogram | QueryType::TopK));
    let derived = GameSpec { policy, secret, ..GameSpec::clone(spec) };
    (spec.secret.cells().count() == 1).then(|| derived.into())
}

/// The guess at `prior`, for a target of so many `rows` whose proxy has the code `found`.
pub(super) fn predict(
    proxy: &Proxy,
    (own, found): (&Prior, i128),
    prior: &Prior,
    rows: usize,
) -> Value {
    let code = Some(found / own.parts(rows) as i128);
    let table = Table::of_column(Column::new(&proxy.column, own.kind.clone(), [code]));
    let parts = prior.parts(rows) as i128;
    let low = proxy.model.likeliest(&table, 0, prior.reach() / parts) * parts;
    prior.middle((low, low + prior.reach()))
}
