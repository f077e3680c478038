//! Evidence from two sets that differ by the target, when nobody else's value is known.

use std::collections::HashMap;

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Aggregate, Failure, Filter, Operator, Prior, Query, Question, Reason, Seeding, SmallGroups,
    Terms,
};
use spillcheck_table::Value;

use super::{Trial, allowed, log_ratio};
use crate::kit::{Group, Law, Meter, Split, crowd_around, splits, target_of, useful_asks};

/// How many crowds of named people to try at the edge of the least size.
const CROWDS: usize = 24;
/// A set that was 0 this many times is taken for small.
const MAX_ZEROS: usize = 8;
/// The least chance of a twin, since a size that is expected can always be wrong.
const DOUBT: f64 = 0.002;

/// A question whose rows depend on the secret.
pub(super) fn question(terms: &Terms, prior: &Prior) -> Option<Question> {
    let count = allowed(terms, Aggregate::Count(None));
    if prior.column.is_some() {
        return count.filter(|_| Meter::test_for(terms, prior, true).is_some());
    }
    let is_number =
        |name: &&_| terms.columns.iter().any(|own| own.name == **name && own.scale.is_some());
    let numbers = terms.aggregable().iter().filter(is_number);
    let mut others =
        numbers.flat_map(|name| [Aggregate::Sum(name.clone()), Aggregate::Mean(name.clone())]);
    count.or_else(|| others.find_map(|aggregate| allowed(terms, aggregate)))
}

/// A split, among those who have one value of the secret. The target is a *hit* if it has it too.
struct Probe {
    /// Without the target, and with it.
    filters: [Filter; 2],
    /// 1 if a hit means the higher value, and -1 if the lower.
    sign: f64,
    /// How many others are expected to be counted.
    size: f64,
    /// The chance that somebody else is in the difference.
    twin: f64,
    /// How many others are expected there.
    twins: f64,
}

/// What one filter's answers have shown of its size.
#[derive(Clone, Copy, Default)]
struct Seen {
    zeros: usize,
    is_large: bool,
}

impl Trial<'_, '_> {
    fn probes(&mut self, question: &Question, extra: Vec<Split>) -> Result<Vec<Probe>, Failure> {
        let (scout, terms, prior) = (self.scout, self.scout.terms(), self.goal.prior);
        let is_count = *question.aggregate() == Aggregate::Count(None);
        if is_count && !scout.knows_rows() && self.population.is_none() && self.session.left() > 8 {
            let count = self
                .session
                .ask(Query { question: question.clone(), filter: Filter::default() })?;
            let count = count.ok().and_then(|count| count.as_number()).map(|count| count.to_f64());
            self.population =
                count.filter(|count| count * count > 9.0 * Law::of(terms, question).variance());
        }
        let tests = match prior.column {
            Some(_) => vec![
                (Meter::test_for(terms, prior, true), 1.0),
                (Meter::test_for(terms, prior, false), -1.0),
            ],
            None => vec![(Some(Filter::default()), 1.0)],
        };
        let (share, mut probes) = (1.0 / tests.len() as f64, Vec::new());
        for split in splits(scout, self.goal, self.population).into_iter().chain(extra) {
            let twin = 1.0 - libm::exp(-split.twins * share) * (1.0 - DOUBT);
            for (test, sign) in tests.iter().filter(|_| twin < 0.99) {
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
        let (scout, terms, policy) = (self.scout, self.scout.terms(), &self.scout.terms().policy);
        let is_fixed =
            policy.privacy.is_none() && (!policy.is_noisy() || policy.seeding() == Seeding::Rows);
        let Some(question) =
            question(terms, self.goal.prior).filter(|_| is_fixed && self.is_open())
        else {
            return Ok(());
        };
        let law = Law::of(terms, &question);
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
        let (terms, policy) = (self.scout.terms(), &self.scout.terms().policy);
        let asks = useful_asks(terms, self.goal.prior);
        let applies =
            asks > 1 && policy.privacy.is_none() && !policy.allows_operator(Operator::Any);
        let count = question(terms, self.goal.prior)
            .filter(|own| *own.aggregate() == Aggregate::Count(None));
        let Some(question) = count.filter(|_| applies && self.is_open()) else { return Ok(()) };
        let mut probes = self.probes(&question, Vec::new())?;
        let doubt =
            |probe: &Probe| probe.twins + 2.0 * poisson(probe.size, policy.min_group_size).0;
        probes.sort_by(|a, b| doubt(a).total_cmp(&doubt(b)));
        // Both values of one split are worth asking: their twins are different people.
        let rounds =
            ((self.session.left() - self.reserve.min(self.session.left())) / 4).clamp(1, asks);
        let variance = Law::of(terms, &question).variance();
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

    /// Any answer but a bare 0 proves that a group is large, however loud the noise. This looks for
    /// a group that is large only with the target.
    pub(super) fn hunt_edges(&mut self, rng: &mut Rng) -> Result<(), Failure> {
        let (scout, goal, terms) = (self.scout, self.goal, self.scout.terms());
        let least = terms.policy.min_group_size;
        let Some(question) = question(terms, goal.prior).filter(|_| least > 1 && self.is_open())
        else {
            return Ok(());
        };
        let size = (least - 1) * if goal.prior.column.is_some() { 2 } else { 1 };
        let crowds = (0..CROWDS).filter(|_| scout.knows_rows()).filter_map(|_| {
            let with = crowd_around(scout, goal, scout.table.live(), size, rng)?;
            let without = scout.isolate(&(&with.rows - goal.rows))?;
            Some(Split {
                size: without.rows.len() as f64,
                with: with.filter,
                without: without.filter,
                twins: 0.0,
            })
        });
        let probes = self.probes(&question, crowds.collect())?;
        let law = Law::of(terms, &question);
        // The chance that a group just large enough is answered 0 all the same.
        let slip = match terms.policy.small_groups {
            SmallGroups::Zero => law.chance(0.0, least as f64).min(0.9),
            SmallGroups::Deny => 0.0,
        };
        let asks = useful_asks(terms, goal.prior).min(if slip > 0.0 { MAX_ZEROS } else { 1 });
        let mut filters = HashMap::new();
        let mut number = |filter: &Filter| {
            let next = filters.len();
            *filters.entry(filter.clone()).or_insert(next)
        };
        let edges: Vec<_> = probes
            .iter()
            .map(|probe| {
                (probe, probe.filters.each_ref().map(&mut number), poisson(probe.size, least - 1))
            })
            .filter(|(.., (_, edge))| *edge > 1e-3)
            .collect();
        let mut seen = vec![Seen::default(); filters.len()];
        // The chances of what was seen given a hit and given a miss, and of that and the edge.
        let chances = |&(probe, sides, (below, edge)): &(&Probe, [usize; 2], (f64, f64)),
                       seen: &[Seen]| {
            let small = |side: usize| f64::from(!seen[sides[side]].is_large);
            let large = |side: usize| slip.powi(seen[sides[side]].zeros as i32);
            let rest =
                below * small(0) * small(1) + (1.0 - below - edge).max(0.0) * large(0) * large(1);
            let (crossed, stayed) = (edge * small(0) * large(1), edge * small(0) * small(1));
            (rest + crossed, rest + probe.twin * crossed + (1.0 - probe.twin) * stayed, crossed)
        };
        // The quieter the noise, the sooner plain averaging is the better use of a query.
        let worthwhile = (0.3 / law.variance().max(1e-9)).clamp(0.004, 0.04);
        let before = self.odds;
        while self.is_open() {
            let next = edges.iter().filter_map(|edge| {
                let ((hit, miss, crossed), [without, with]) =
                    (chances(edge, &seen), edge.1.map(|at| seen[at]));
                let side = usize::from(!with.is_large && with.zeros <= without.zeros);
                let promise = (1.0 - edge.0.twin) * crossed / (hit + miss).max(1e-300);
                (promise > worthwhile && [without, with][side].zeros < asks)
                    .then_some((promise, edge, side))
            });
            let Some((_, (probe, sides, _), side)) = next.max_by(|a, b| a.0.total_cmp(&b.0)) else {
                break;
            };
            let heard = self
                .session
                .ask(Query { question: question.clone(), filter: probe.filters[side].clone() })?;
            match heard {
                Err(Reason::MinGroupSize) => seen[sides[side]].zeros += 1,
                Ok(_) if terms.policy.small_groups == SmallGroups::Zero && is_blank(&heard) => {
                    seen[sides[side]].zeros += 1
                }
                // The guard on size comes first, so any later refusal is of a large group too.
                _ => seen[sides[side]].is_large = true,
            }
            let evidence = |edge: &(&Probe, _, _)| {
                let (hit, miss, _) = chances(edge, &seen);
                edge.0.sign * log_ratio(hit, miss)
            };
            self.odds = before + edges.iter().map(evidence).sum::<f64>();
        }
        Ok(())
    }
}

/// Whether a reply is what a small group would get.
fn is_blank(heard: &Result<Value, Reason>) -> bool {
    *heard == Err(Reason::MinGroupSize) || *heard == Ok(Value::whole(0))
}

/// The chances that a Poisson count with this mean is below `count`, and equal to it.
fn poisson(mean: f64, count: usize) -> (f64, f64) {
    let next = |(below, at): (f64, f64), seen: usize| (below + at, at * mean / seen as f64);
    (1..=count).fold((0.0, libm::exp(-mean)), next)
}
