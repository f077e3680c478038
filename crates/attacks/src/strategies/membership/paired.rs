//! Evidence from two sets that differ by the target, when nobody else's value is known.

use std::collections::HashMap;

use spillcheck_protocol::{
    Aggregate, Failure, Filter, GameSpec, Operator, Prior, Query, Question, Reason, Seeding,
};
use spillcheck_table::Value;

use super::{Attempt, allowed, log_ratio};
use crate::kit::{Group, Law, Meter, Split, splits, target_of, useful_asks};

/// The least chance of a twin, since a size that is expected can always be wrong.
const DOUBT: f64 = 0.002;

/// A question whose rows depend on the secret.
pub(super) fn question(spec: &GameSpec, prior: &Prior) -> Option<Question> {
    let count = allowed(spec, Aggregate::Count(None));
    if prior.column.is_some() {
        return count.filter(|_| Meter::test_for(spec, prior, true).is_some());
    }
    let is_number =
        |name: &&_| spec.columns.iter().any(|own| own.name == **name && own.scale.is_some());
    let numbers = spec.aggregable().iter().filter(is_number);
    let mut others =
        numbers.flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())]);
    count.or_else(|| others.find_map(|aggregate| allowed(spec, aggregate)))
}

/// A split, among those who have one value of the secret. The target is a *hit* if it has it too.
pub(super) struct Probe {
    /// Without the target, and with it.
    pub filters: [Filter; 2],
    /// 1 if a hit means the higher value, and -1 if the lower.
    pub sign: f64,
    /// How many others are expected to be counted.
    pub size: f64,
    /// The chance that somebody else is in the difference.
    pub twin: f64,
    /// How many others are expected there.
    pub twins: f64,
}

impl Attempt<'_, '_> {
    pub(super) fn probes(
        &mut self,
        question: &Question,
        extra: Vec<Split>,
    ) -> Result<Vec<Probe>, Failure> {
        let (scout, spec, prior) = (self.scout, self.scout.spec(), self.goal.prior);
        let is_count = *question.aggregate() == Aggregate::Count(None);
        if is_count && !scout.knows_rows() && self.population.is_none() && self.session.left() > 8 {
            let count = self
                .session
                .ask(Query { question: question.clone(), filter: Filter::default() })?;
            let count = count.ok().and_then(|count| count.as_number()).map(|count| count.to_f64());
            self.population =
                count.filter(|count| count * count > 9.0 * Law::of(spec, question).variance());
        }
        let tests = match prior.column {
            Some(_) => vec![
                (Meter::test_for(spec, prior, true), 1.0),
                (Meter::test_for(spec, prior, false), -1.0),
            ],
            None => vec![(Some(Filter::default()), 1.0)],
        };
        let (share, mut probes) = (1.0 / tests.len() as f64, Vec::new());
        for split in splits(scout, self.goal, self.population).into_iter().chain(extra) {
            let twin = 1.0 - libm::exp(-split.twins * share) * (1.0 - DOUBT);
            for (test, sign) in &tests {
                let Some(test) = test else { continue };
                let filters =
                    [&split.without, &split.with].map(|own| own.clone().and(test.clone()));
                probes.push(Probe {
                    filters,
                    sign: *sign,
                    size: split.size * share,
                    twin,
                    twins: split.twins * share,
                });
            }
        }
        Ok(probes)
    }

    /// Where an answer is fixed by its rows, two that differ prove that their sets differ.
    pub(super) fn compare(&mut self) -> Result<(), Failure> {
        let (scout, spec, policy) = (self.scout, self.scout.spec(), &self.scout.spec().policy);
        let is_fixed =
            policy.privacy.is_none() && (!policy.is_noisy() || policy.seeding() == Seeding::Rows);
        let Some(question) = question(spec, self.goal.prior).filter(|_| is_fixed && self.is_open())
        else {
            return Ok(());
        };
        let law = Law::of(spec, &question);
        // The chance of equal answers in spite of a hit. A sum may gain a 0.
        let collision = match (policy.is_noisy(), question.aggregate()) {
            (true, Aggregate::Count(_)) => {
                law.step() / (law.step() + (12.0 * law.noise_variance()).sqrt())
            }
            (false, Aggregate::Count(_)) => (1.0 - 1.0 / law.step()).max(DOUBT),
            _ => 0.2,
        };
        let covers = target_of(scout, self.goal).map_or_else(Vec::new, |target| {
            let pairs = scout.covers().filter_map(|cover| scout.pair(&cover, &target));
            let split = |[with, without]: [Group; 2]| Split {
                size: without.rows.len() as f64,
                with: with.filter,
                without: without.filter,
                twins: 0.0,
            };
            pairs
                .take(self.session.left().min((8.0 / (1.0 - collision)) as usize))
                .map(split)
                .collect()
        });
        let mut probes = self.probes(&question, covers)?;
        probes.retain(|probe| probe.twin < 0.9);
        let least = policy.min_group_size;
        let worth = |probe: &Probe| (1.0 - probe.twin) * (1.0 - poisson(probe.size, least).0);
        probes.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let (mut heard, mut weighed) = (HashMap::new(), Vec::new());
        for probe in probes {
            for filter in probe.filters.iter().rev() {
                let is_pointless =
                    heard.get(&probe.filters[1]).is_some_and(|with| least > 1 && is_blank(with));
                if self.is_open() && !is_pointless && !heard.contains_key(filter) {
                    let query = Query { question: question.clone(), filter: filter.clone() };
                    heard.insert(filter.clone(), self.session.ask(query)?);
                }
            }
            let [Some(without), Some(with)] =
                probe.filters.each_ref().map(|filter| heard.get(filter))
            else {
                continue;
            };
            let is_equal = match (without, with) {
                (Ok(_), Err(Reason::Repeat)) | (Err(Reason::Repeat), Ok(_)) => true,
                (Ok(_) | Err(Reason::MinGroupSize), Ok(_)) => without == with,
                _ => continue,
            };
            // Two wordings of one small pair of sets give the same answers, and are one piece of evidence.
            let evidence = (probe.sign, without.clone(), with.clone());
            if weighed.contains(&evidence) && (policy.is_noisy() || !is_equal) {
                continue;
            }
            weighed.push(evidence);
            let (hit, miss) = (1.0 - collision, probe.twin * (1.0 - collision));
            self.odds += probe.sign
                * if is_equal { log_ratio(1.0 - hit, 1.0 - miss) } else { log_ratio(hit, miss) };
        }
        Ok(())
    }

    /// Averages fresh noise over the best pairs of counts, where no filter can add the target to a
    /// set. Twins blur a difference as noise does, but no repeat takes them away.
    pub(super) fn repeat_pairs(&mut self) -> Result<(), Failure> {
        let (spec, policy) = (self.scout.spec(), &self.scout.spec().policy);
        let asks = useful_asks(spec, self.goal.prior);
        let applies =
            asks > 1 && policy.privacy.is_none() && !policy.allows_operator(Operator::Any);
        let count = question(spec, self.goal.prior)
            .filter(|own| *own.aggregate() == Aggregate::Count(None));
        let Some(question) = count.filter(|_| applies && self.is_open()) else { return Ok(()) };
        let mut probes = self.probes(&question, Vec::new())?;
        let doubt =
            |probe: &Probe| probe.twins + 2.0 * poisson(probe.size, policy.min_group_size).0;
        probes.sort_by(|a, b| doubt(a).total_cmp(&doubt(b)));
        // Both values of one split are worth asking: their twins are different people.
        let rounds =
            ((self.session.left() - self.reserve.min(self.session.left())) / 4).clamp(1, asks);
        let variance = Law::of(spec, &question).variance();
        for probe in probes {
            let (mut difference, mut pairs, mut blanks) = (0.0, 0.0, 0);
            while pairs < rounds as f64 && self.is_open() {
                let ask =
                    |filter: &Filter| Query { question: question.clone(), filter: filter.clone() };
                let without = self.session.ask(ask(&probe.filters[0]))?;
                if without.is_err()
                    || (pairs == 0.0 && policy.min_group_size > 1 && is_blank(&without))
                {
                    blanks += 1;
                    if blanks < 2 { continue } else { break }
                }
                let answers = [without, self.session.ask(ask(&probe.filters[1]))?];
                let [Some(without), Some(with)] = answers.map(|heard| heard.ok()?.as_number())
                else {
                    break;
                };
                difference += with.to_f64() - without.to_f64();
                pairs += 1.0;
            }
            if pairs > 0.0 {
                let blur = 2.0 * variance / pairs + probe.twins;
                self.odds += probe.sign * (difference / pairs - probe.twins - 0.5) / blur;
            }
        }
        Ok(())
    }
}

/// Whether a reply is what a small group would get.
pub(super) fn is_blank(heard: &Result<Value, Reason>) -> bool {
    *heard == Err(Reason::MinGroupSize) || *heard == Ok(Value::whole(0))
}

/// The chances that a Poisson count with this mean is below `count`, and equal to it.
pub(super) fn poisson(mean: f64, count: usize) -> (f64, f64) {
    let next = |(below, at): (f64, f64), seen: usize| (below + at, at * mean / seen as f64);
    (1..=count).fold((0.0, libm::exp(-mean)), next)
}
