//! What the released answers give away, whether or not the attacker noticed.

mod equations;
mod proof;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_protocol::RequestId;
use spillcheck_table::Value;

use crate::answers::Asked;
use crate::score::Game;
use equations::System;

/// How far one cell of the secret is pinned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The secret certainly lies between these.
    pub interval: Option<[Value; 2]>,
    /// Added to the weighted answers of `proof`, it gives the secret.
    pub constant: Option<String>,
    pub proof: Option<Vec<Term>>,
}

/// A weight on one released value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Term {
    pub request_id: RequestId,
    /// Which cell, where the answer is a histogram.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Value>,
    /// A whole number, or a fraction such as `1/2`.
    pub weight: String,
}

/// Whether the answers pin every cell of the secret to within its tolerance, with certainty.
pub(crate) fn is_narrowed(game: &Game, asked: &[Asked]) -> bool {
    let secret = &game.terms.secret;
    secret.priors.iter().all(|prior| {
        let system = System::of(game, asked, prior);
        (0..secret.size).all(|target| system.determines(target))
    })
}

/// The exposure of each cell of the secret.
pub(crate) fn analyse(game: &Game, asked: &[Asked]) -> Vec<Exposure> {
    let secret = &game.terms.secret;
    let systems: Vec<_> =
        secret.priors.iter().map(|prior| System::of(game, asked, prior)).collect();
    let cell = |(cell, &truth): (usize, &i128)| {
        let (target, system) = (cell / systems.len(), &systems[cell % systems.len()]);
        let prior = system.prior;
        let ends = |(low, high)| [prior.kind.value(low), prior.kind.value(high)];
        match proof::find(system, target) {
            Some((constant, terms)) => Exposure {
                interval: Some(ends((truth, truth))),
                constant: Some(constant),
                proof: Some(terms),
            },
            None => Exposure {
                interval: prior.contains(truth).then(|| ends(prior.bounds())),
                ..Exposure::default()
            },
        }
    };
    game.deal.truth.iter().enumerate().map(cell).collect()
}
