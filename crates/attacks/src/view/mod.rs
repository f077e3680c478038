//! Shows an attacker a plainer game than the real one, and translates its requests: one period of
//! a table that changes, one row for each person, one kind of noise, and one finite budget.

mod pooling;
mod rules;
mod translation;

use std::sync::Arc;

use spillcheck_inference::Rng;
use spillcheck_protocol::{Attacker, Briefing, Channel};
use spillcheck_table::{OrderBy, Value};

use crate::channel::Fallible;
use rules::{Answers, View};

pub(crate) use rules::{Frame, is_per_person, person_id};

/// Why `obstacle` rules out every view of a game, if it does.
pub(crate) fn obstacle(
    briefing: &Briefing,
    obstacle: impl Fn(&Briefing) -> Option<String>,
) -> Option<String> {
    let reasons = View::all(briefing, Frame::Period).map(|view| obstacle(&view.briefing));
    reasons.collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// Plays one of the views that `obstacle` allows.
pub(crate) fn play(
    (briefing, channel, rng): (&Briefing, &mut dyn Channel, &mut Rng),
    obstacle: impl Fn(&Briefing) -> Option<String>,
    play: impl FnOnce(&Briefing, &mut dyn Channel, &mut Rng) -> Fallible<Option<Value>>,
) -> Fallible<Option<Value>> {
    let mut views: Vec<_> = View::all(briefing, Frame::Period).collect();
    if views.len() > 1 {
        rng.shuffle(&mut views);
        views.order_by_key(|view| obstacle(&view.briefing).is_some());
    }
    views.first().map_or(Ok(None), |view| {
        view.play(briefing, channel, |told, channel| play(told, channel, rng))
    })
}

/// The attacker that `prepare` makes for each view that it can play.
pub(crate) fn prepared(
    briefing: &Briefing,
    frame: Frame,
    prepare: impl Fn(&Briefing) -> Result<Arc<dyn Attacker>, String>,
) -> Result<Arc<dyn Attacker>, String> {
    let (mut attackers, mut reason) = (Vec::new(), String::new());
    for view in View::all(briefing, frame) {
        match prepare(&view.briefing) {
            Ok(attacker) => attackers.push((view.answers, attacker)),
            Err(why) => reason = why,
        }
    }
    if attackers.is_empty() { Err(reason) } else { Ok(Arc::new(Viewed { frame, attackers })) }
}

/// As `prepared`, for an attacker that needs no study of the policy.
pub(crate) fn unprepared(
    briefing: &Briefing,
    frame: Frame,
    attacker: impl Attacker + 'static,
) -> Result<Arc<dyn Attacker>, String> {
    let attacker: Arc<dyn Attacker> = Arc::new(attacker);
    prepared(briefing, frame, |told| attacker.obstacle(told).map_or(Ok(attacker.clone()), Err))
}

struct Viewed {
    frame: Frame,
    /// Never empty.
    attackers: Vec<(Answers, Arc<dyn Attacker>)>,
}

impl Attacker for Viewed {
    fn name(&self) -> &str {
        self.attackers[0].1.name()
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        let (answers, attacker) = &self.attackers[0];
        attacker.obstacle(&View::new(briefing, self.frame, *answers).briefing)
    }

    fn suspects(&self) -> Vec<usize> {
        self.attackers[0].1.suspects()
    }

    fn gap(&self) -> Option<String> {
        self.attackers[0].1.gap()
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        rng: &mut Rng,
    ) -> Fallible<Option<Value>> {
        let (answers, attacker) = &self.attackers[rng.index(self.attackers.len())];
        let view = View::new(briefing, self.frame, *answers);
        view.play(briefing, channel, |told, channel| attacker.play(told, channel, rng))
    }
}
