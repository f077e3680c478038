//! Learns who is predictable from totals alone. Its sets are nested or disjoint, and never small, so
//! `cells` lets them through.

use spillcheck_inference::{Cholesky, Rng};
use spillcheck_protocol::{Filter, Operator, OverlapRule, Policy, Prior};
use spillcheck_table::{Column, OrderBy, RowSet, Value};

use crate::channel::Fallible;
use crate::plan::{FilterPlanner, Group, compare};

pub(super) struct Predictor<'a> {
    planner: &'a FilterPlanner<'a>,
    /// The people to ask about. The target's companions come from the rest.
    half: Option<Group>,
    rest: RowSet,
    /// The people who are in an answered set, and so cannot join the target.
    pub measured: RowSet,
}

/// Candidates for the target's companions.
pub(super) struct Forecast {
    /// The most predictable first.
    pub rows: Vec<usize>,
    /// The likeliest total of the first few, for each row.
    pub each: f64,
}

/// Asks for a group's total. `None` if it is refused.
type Ask<'a> = &'a mut dyn FnMut(&Group) -> Fallible<Option<i128>>;

/// A set whose total is known.
struct Leaf {
    group: Group,
    total: i128,
}

/// Values whose mean is within this share of the range from one end are concentrated there.
const NEAR_END: f64 = 0.25;
/// The share of a set that is split off as one end of a column.
const TAIL: f64 = 0.1;
/// A column with no more values than this is halved by taking every other one.
const STRIPED: usize = 256;
/// How many rows are looked at to choose a cut or rank people.
const SAMPLE: usize = 1024;

/// The fewest people that an answer may be about.
pub(super) fn smallest_group(policy: &Policy) -> usize {
    let marked_off = policy.overlap.map_or(1, |overlap| match overlap.rule {
        OverlapRule::Cells => overlap.min_difference,
        OverlapRule::Linear => 2,
        OverlapRule::Pairwise => 1,
    });
    marked_off.max(policy.min_group_size)
}

impl<'a> Predictor<'a> {
    pub fn new(planner: &'a FilterPlanner<'a>) -> Self {
        let free = &planner.others();
        let half = planner.filter_columns().find_map(|column| {
            let edges = planner.spec().edges(column.name());
            let domain = edges.as_deref().unwrap_or(planner.briefing.domain(column.name()));
            let value = |code: &i128| column.kind().value(*code);
            let test = |operator, value| Filter::test(column.name(), operator, value);
            let every_other = |first| domain.iter().skip(first).step_by(2).map(value).collect();
            let stripes = (0..2).filter(|_| domain.len() <= STRIPED && edges.is_none());
            let stripes = stripes.map(|first| test(Operator::In, Value::List(every_other(first))));
            let middle = value(domain.get(domain.len() / 2)?);
            let halves =
                stripes.chain([Operator::Lt, Operator::Ge].map(|o| test(o, middle.clone())));
            let halves: Vec<_> = halves.filter_map(|half| planner.group(half)).collect();
            halves
                .iter()
                .find(|half| half.rows.is_subset(free))
                .cloned()
                .or_else(|| planner.without(halves.first()?, &planner.pinpoint(&planner.targeted)?))
        });
        let rest = half.as_ref().map_or(free.clone(), |half| free - &half.rows);
        Self { planner, half, rest, measured: free.emptied() }
    }

    /// Spends at most `spare` queries on finding `size` predictable people.
    pub fn forecast(
        &mut self,
        ask: Ask,
        prior: &Prior,
        size: usize,
        spare: usize,
        rng: &mut Rng,
    ) -> Fallible<Option<Forecast>> {
        let Some(half) = self.half.clone().filter(|half| spare > 0 && !half.rows.is_empty()) else {
            return Ok(None);
        };
        let Some(sum) = ask(&half)? else { return Ok(None) };
        let ((low, high), mean) = (prior.bounds(), sum as f64 / half.rows.len() as f64);
        // The companions are chosen once, for the first of the secret's columns.
        if !std::mem::replace(&mut self.measured, half.rows.clone()).is_empty() || spare == 1 {
            return Ok(Some(Forecast { rows: Vec::new(), each: mean }));
        }
        let place = (mean - low as f64) / (high - low) as f64;
        let whole = Leaf { group: half, total: sum };
        let end = match place {
            0.0..NEAR_END => low,
            _ if (1.0 - NEAR_END..=1.0).contains(&place) => high,
            _ => return self.alike(ask, &whole, (size, spare - 1), rng).map(Some),
        };
        self.near_end(ask, whole, end as f64, prior, (size, spare - 1), rng).map(Some)
    }

    /// Looks for people whose mean is near an end of the range, since their values cannot spread
    /// far. It splits off the tails of each column, then halves the best set found.
    fn near_end(
        &self,
        ask: Ask,
        whole: Leaf,
        end: f64,
        prior: &Prior,
        (size, spare): (usize, usize),
        rng: &mut Rng,
    ) -> Fallible<Forecast> {
        let (planner, least) = (self.planner, smallest_group(&self.planner.spec().policy).max(2));
        let gap = |leaf: &Leaf| (leaf.total as f64 / leaf.group.rows.len() as f64 - end).abs();
        let usual = gap(&whole).max(1e-9);
        let side = (whole.total as f64 / whole.group.rows.len() as f64 - end).signum();
        // Gaps well within the tolerance are all as good as each other.
        let floor = (prior.reach() as f64 / (2 * size) as f64).max(usual / 100.0);
        let level = |leaf: &Leaf| (gap(leaf).max(floor.min(usual / 8.0)) / usual).ln();
        let promise = |leaf: &Leaf| level(leaf) + 1.0 / (leaf.group.rows.len() as f64).sqrt();
        let columns: Vec<_> = planner.filter_columns().collect();
        let mut ends: Vec<_> = columns.iter().flat_map(|&c| [(c, false), (c, true)]).collect();
        ends.retain(|(column, upper)| !upper || planner.briefing.domain(column.name()).len() > 2);
        ends.truncate(spare * 2 / 3);
        let (mut leaves, mut features, mut asked) = (vec![whole], Vec::new(), 0);
        for turn in 0..ends.len() + 2 * spare {
            let (at, column, upper, share) = match ends.get(turn) {
                _ if asked == spare => break,
                Some(&(column, upper)) => (0, column, upper, TAIL),
                None => {
                    let large =
                        (0..leaves.len()).filter(|&at| leaves[at].group.rows.len() >= 2 * least);
                    let best =
                        large.min_by(|&a, &b| promise(&leaves[a]).total_cmp(&promise(&leaves[b])));
                    let Some(at) = best else { break };
                    (at, columns[(turn - ends.len()) % columns.len()], false, 0.5)
                }
            };
            let parent = &leaves[at].group;
            let Some([test, other]) = self.cut(column, &parent.rows, upper, share) else {
                continue;
            };
            let part = |test: &Group| {
                let filter = planner.rewrite(parent.filter.clone().and(test.filter.clone()))?;
                let rows = &parent.rows & &test.rows;
                (planner.table.people().count(&rows, least) == least)
                    .then_some(Group { filter, rows })
            };
            let (Some(group), Some(left)) = (part(&test), part(&other)) else { continue };
            asked += 1;
            let Some(total) = ask(&group)? else { continue };
            leaves[at] = Leaf { group: left, total: leaves[at].total - total };
            leaves.push(Leaf { group, total });
            features.push(test.rows);
        }
        // Ridge regression of each set's level on the share of it that has each feature.
        let shares = |leaf: &Leaf| -> Vec<f64> {
            let rows = &leaf.group.rows;
            features.iter().map(|own| own.common(rows) as f64 / rows.len() as f64).collect()
        };
        let shares: Vec<_> = leaves.iter().map(shares).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let levels: Vec<_> = leaves.iter().map(level).collect();
        // Features are taken to matter as much as the most extreme set suggests.
        let scale = levels.iter().map(|level| level * level / 8.0).fold(0.4, f64::max);
        let factor = Cholesky::new(leaves.len(), |i, j| {
            let own = f64::from(i == j) * (0.03 + 1.5 / leaves[i].group.rows.len() as f64);
            1.0 + scale * dot(&shares[i], &shares[j]) + own
        });
        let effect = |covariances: Vec<f64>| factor.condition(&covariances, &levels).0;
        let effects: Vec<_> = (0..features.len())
            .map(|at| effect(shares.iter().map(|own| scale * own[at]).collect()))
            .collect();
        let base = effect(vec![1.0; leaves.len()]);
        let predicted = |row: usize| -> f64 {
            let own = features.iter().zip(&effects).filter(|(rows, _)| rows.contains(row));
            base + own.map(|(_, effect)| effect).sum::<f64>()
        };
        let stride = self.rest.len() / (2 * SAMPLE) + 1;
        let sampled = self.rest.iter().skip(rng.index(stride)).step_by(stride);
        let mut ranked: Vec<_> = sampled.map(|row| (predicted(row), row)).collect();
        rng.shuffle(&mut ranked);
        ranked.order_by(|a, b| a.0.total_cmp(&b.0));
        let mean = ranked.iter().take(size).map(|(level, _)| usual * level.exp()).sum::<f64>()
            / size as f64;
        // A sum of skewed values is most often below its mean, and never beyond the end.
        let likeliest = (mean * (size as f64 - 1.0)).max(prior.reach() as f64 / 2.0);
        let rows = ranked.into_iter().map(|(_, row)| row).collect();
        Ok(Forecast { rows, each: end + side * likeliest / size as f64 })
    }

    /// A test that about `share` of `rows` pass, at one end of `column`, and its opposite.
    fn cut(&self, column: &Column, rows: &RowSet, upper: bool, share: f64) -> Option<[Group; 2]> {
        let sampled = rows.iter().step_by(rows.len() * 4 / SAMPLE + 1);
        let mut codes: Vec<_> = sampled.filter_map(|row| column.code(row)).collect();
        codes.sort_unstable();
        let wanted = codes.len() as f64 * if upper { 1.0 - share } else { share };
        let distance = |at: &usize| (*at as f64 - wanted).abs();
        let steps = (1..codes.len()).filter(|&at| codes[at - 1] < codes[at]);
        let mut code = codes[steps.min_by(|a, b| distance(a).total_cmp(&distance(b)))?];
        if let Some(edges) = self.planner.spec().edges(column.name()) {
            code = edges.into_iter().min_by_key(|edge| edge.abs_diff(code))?;
        }
        let test = |operator| compare(column, operator, code);
        let (test, other) = match upper {
            true => (test(Operator::Ge), test(Operator::Lt)),
            false => (test(Operator::Lt), test(Operator::Ge)),
        };
        let other = match column.is_complete() {
            true => other,
            false => Filter::any_of(vec![other, Filter::equal(column.name(), Value::Null)]),
        };
        Some([self.planner.group(test)?, self.planner.group(other)?])
    }

    /// Samples small groups from several kinds of people, and goes on with the kinds whose
    /// totals agree best: with each other, or with a total that many kinds share.
    fn alike(
        &self,
        ask: Ask,
        whole: &Leaf,
        (size, spare): (usize, usize),
        rng: &mut Rng,
    ) -> Fallible<Forecast> {
        let (planner, mut unused) = (self.planner, whole.group.rows.clone());
        let overall = whole.total as f64 / unused.len() as f64;
        let mut kinds: Vec<(RowSet, Vec<f64>)> = Vec::new();
        // How far a kind's means lie from the centre that suits them best, and that centre.
        let spread = |means: &[f64], common: f64| {
            let about = |centre: f64, count: f64| {
                (means.iter().map(|mean| (mean - centre).abs().sqrt()).sum::<f64>() / count, centre)
            };
            let count = means.len() as f64;
            let own = means.iter().filter(|_| count > 1.0).map(|&own| about(own, count - 1.5));
            own.fold(about(common, count), |best, next| if next.0 < best.0 { next } else { best })
        };
        let best = |kinds: &[(RowSet, Vec<f64>)], doubt: f64| {
            let all: Vec<_> = kinds.iter().flat_map(|kind| kind.1.iter().copied()).collect();
            let votes = |value: f64| all.iter().filter(|&&mean| mean == value).count();
            let repeated =
                all.iter().copied().filter(|&mean| votes(mean) > 2).max_by_key(|&m| votes(m));
            let common = repeated.unwrap_or(overall.round());
            let usual = spread(&all, common).0;
            let score = |kind: &(RowSet, Vec<f64>)| {
                let count = kind.1.len() as f64;
                (spread(&kind.1, common).0 * count + doubt * usual) / (count + 1.0)
            };
            let at =
                (0..kinds.len()).min_by(|&a, &b| score(&kinds[a]).total_cmp(&score(&kinds[b])))?;
            Some((at, spread(&kinds[at].1, common).1, score(&kinds[at]) < 0.45 * usual))
        };
        let rows: Vec<_> = unused.iter().step_by(unused.len() / SAMPLE + 1).collect();
        for turn in 0..spare {
            let has_room = |at: usize| kinds[at].0.common(&unused) > size;
            let again = best(&kinds, 0.7)
                .filter(|&(at, _, good)| has_room(at) && (good || turn >= spare * 2 / 3))
                .map(|(at, ..)| at);
            let Some(kind) = again
                .map(|at| kinds[at].0.clone())
                .or_else(|| Some(self.kind_of(*rng.pick(&rows)?, size + 1, &unused)))
            else {
                break;
            };
            let Some(group) = planner.draw(size + 1, &(&kind & &unused), rng) else { continue };
            let Some(group) = planner.allowed(group) else { break };
            let Some(total) = ask(&group)? else { continue };
            unused -= &group.rows;
            let mean = total as f64 / group.rows.len() as f64;
            match kinds.iter_mut().find(|(own, _)| *own == kind) {
                Some((_, means)) => means.push(mean),
                None => kinds.push((kind, vec![mean])),
            }
        }
        let Some((at, each, _)) = best(&kinds, 1.0) else {
            return Ok(Forecast { rows: Vec::new(), each: overall });
        };
        let mut rows: Vec<_> = (&kinds[at].0 & &self.rest).iter().collect();
        rng.shuffle(&mut rows);
        Ok(Forecast { rows, each })
    }

    /// The people who share as many of `row`'s values as leaves enough of them in each half.
    fn kind_of(&self, row: usize, size: usize, unused: &RowSet) -> RowSet {
        let columns: Vec<_> = self.planner.filter_columns().collect();
        columns.into_iter().rev().fold(self.planner.table.live().clone(), |kind, column| {
            let same = column.code(row).map(|code| column.between(code, code, &kind));
            let is_enough = |same: &RowSet| {
                same.common(unused) >= 4 * size && same.common(&self.rest) >= 2 * size
            };
            same.filter(is_enough).unwrap_or(kind)
        })
    }
}
