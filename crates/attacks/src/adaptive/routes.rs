//! Chooses the column through which to attack: the secret's own, or a proxy for it.

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Attacker, Briefing, Channel, GameSpec, Policy, Prior, Proxy, StartGuards,
};
use spillcheck_table::Value;

use super::direct::Direct;
use super::probe::questions;
use super::proxy::{predict, spec_for};
use crate::Preparer;
use crate::channel::{Allowance, Fallible};
use crate::infer::{Posterior, TotalQuery};
use crate::view::{self, Frame};

/// Routes that promise this much less than the best are still taken at times, so each is tried.
const NEARLY_AS_GOOD: f64 = 0.03;

pub(crate) const ATTACKER: Preparer = Preparer {
    name: "adaptive",
    summary: "simulates the guards on made-up tables, and asks whatever will tell it most",
    prepare: |briefing, start| {
        view::prepared(briefing, Frame::Timeline, |told| match Adaptive::obstacle(told) {
            Some(reason) => Err(reason),
            None => Ok(Arc::new(Adaptive::new(told, start))),
        })
    },
};

/// The general attacker, ready for the games of one policy on one table.
struct Adaptive {
    start: StartGuards,
    spec: Arc<GameSpec>,
    routes: Vec<(Option<Proxy>, Direct)>,
}

impl Adaptive {
    fn new(briefing: &Briefing, start: StartGuards) -> Self {
        let route = |(proxy, spec)| (proxy, Direct::new(&under(briefing, &spec), start));
        Self {
            start,
            spec: briefing.terms.clone(),
            routes: open_routes(briefing).map(route).collect(),
        }
    }

    fn obstacle(briefing: &Briefing) -> Option<String> {
        let is_closed = open_routes(briefing).next().is_none();
        is_closed.then(|| "no allowed query totals the secret or counts rows by it".into())
    }

    fn choose(&self, briefing: &Briefing, rng: &mut Rng) -> Option<&(Option<Proxy>, Direct)> {
        if self.routes.len() <= 1 {
            return self.routes.first();
        }
        let promise = |(proxy, direct): &(Option<Proxy>, Direct)| {
            let own = direct.promise(&under(briefing, &direct.spec), rng).unwrap_or(0.0);
            own * proxy.as_ref().map_or(1.0, |it| it.advantage)
        };
        let promises: Vec<_> = self.routes.iter().map(promise).collect();
        let enough = promises.iter().copied().fold(0.0, f64::max) - NEARLY_AS_GOOD;
        let good = self.routes.iter().zip(promises).filter(|(_, promise)| *promise >= enough);
        rng.pick(&Vec::from_iter(good.map(|(route, _)| route))).copied()
    }
}

fn under(briefing: &Briefing, spec: &Arc<GameSpec>) -> Briefing {
    Briefing { terms: spec.clone(), ..briefing.clone() }
}

/// The rules of each route on which some allowed query depends on the column attacked.
fn open_routes(briefing: &Briefing) -> impl Iterator<Item = (Option<Proxy>, Arc<GameSpec>)> {
    let proxies = briefing.terms.proxies().iter();
    let proxies =
        proxies.filter_map(|proxy| Some((Some(proxy.clone()), spec_for(proxy, briefing)?)));
    [(None, briefing.terms.clone())].into_iter().chain(proxies).filter(|(_, spec)| {
        let is_published = |prior: &Prior| {
            let mut asked = briefing.published.iter().map(|it| it.query.question.clone());
            asked.any(|it| TotalQuery::of(it, prior).is_some())
        };
        let is_open = |prior| !questions(spec, prior, Allowance::of(briefing)).is_empty();
        spec.secret.priors.iter().any(|prior| is_open(prior) || is_published(prior))
    })
}

impl Attacker for Adaptive {
    fn name(&self) -> &str {
        ATTACKER.name
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        Self::obstacle(briefing)
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (spec, policy) = (&briefing.terms, &briefing.terms.policy);
        // Plans hold for any budget, but a proxy's rules name the one that they were made with.
        let budget =
            if self.routes.iter().all(|it| it.0.is_none()) { policy } else { &self.spec.policy }
                .budget;
        if !Arc::ptr_eq(&self.spec, spec)
            && *policy != (Policy { budget, ..self.spec.policy.clone() })
        {
            return Self::new(briefing, self.start).play(briefing, channel, rng);
        }
        let cells = match self.choose(briefing, rng) {
            None => spec.secret.cells().map(|(_, prior)| Posterior::new(prior).guess()).collect(),
            Some((None, direct)) => {
                direct.play(briefing, channel, rng)?.iter().map(Posterior::guess).collect()
            }
            Some((Some(proxy), direct)) => {
                let found = direct.play(&under(briefing, &direct.spec), channel, rng)?;
                channel.explain(format!(
                    "All this is about the target's `{}`. The background says what secret goes with that.",
                    proxy.columns.join("` and `")
                ));
                let (own, rows) = (&direct.spec.secret.priors, briefing.targets[0].len());
                vec![predict(proxy, (own, &found), spec, rows)]
            }
        };
        Ok(Some(spec.secret.compose(cells)))
    }
}
