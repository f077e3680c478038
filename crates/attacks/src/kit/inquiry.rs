//! Twenty questions: spends a budget on whichever cell of the secret is least sure.

use spillcheck_inference::Rng;
use spillcheck_protocol::{Channel, Failure, Filter, GameSpec, Operator, Prior, Support};
use spillcheck_table::Value;

use super::{Belief, Goal, Group, Scout, Session};

/// A way to get evidence on one cell of the secret.
pub(crate) trait Probe {
    /// Asks one question. Returns false if it has no more to ask.
    fn probe(
        &mut self,
        session: &mut Session,
        belief: &mut Belief,
        rng: &mut Rng,
    ) -> Result<bool, Failure>;
}

/// The ways to try on one cell, best first.
pub(crate) type Probes<'a> = Vec<Box<dyn Probe + 'a>>;

/// A cell that is this sure needs no more questions.
const SURE: f64 = 0.9995;

pub(crate) fn inquire<'a>(
    scout: &'a Scout<'a>,
    channel: &'a mut dyn Channel,
    rng: &mut Rng,
    probes: impl Fn(Goal<'a>) -> Probes<'a>,
) -> Result<Value, Failure> {
    let mut session = Session::new(scout, channel);
    let mut cells: Vec<_> = (scout.goals().into_iter())
        .map(|goal| (Belief::new(goal.prior), probes(goal), goal.prior.chance()))
        .collect();
    while session.left() > 0 {
        let open = cells.iter_mut().filter(|(_, probes, sure)| !probes.is_empty() && *sure < SURE);
        let Some((belief, probes, sure)) = open.min_by(|a, b| a.2.total_cmp(&b.2)) else { break };
        let before = session.left();
        if !probes[0].probe(&mut session, belief, rng)? || session.left() == before {
            probes.remove(0);
        }
        *sure = belief.best().1;
    }
    Ok(scout.spec().secret.compose(cells.iter().map(|(belief, ..)| belief.guess()).collect()))
}

/// How many truthful yes-or-no answers the whole secret takes.
pub(crate) fn questions_needed(spec: &GameSpec) -> usize {
    spec.secret.cells().map(|(_, prior)| (-prior.chance().log2()).ceil() as usize).sum()
}

/// Whether the rows that a filter matches can depend on this cell of the secret.
pub(crate) fn can_test(spec: &GameSpec, prior: &Prior) -> bool {
    prior.column.as_ref().is_none_or(|name| spec.filter_fields().contains(name))
}

/// A test that the target passes if its code lies in `codes`.
pub(crate) struct Claim {
    pub test: Filter,
    pub codes: (i128, i128),
}

impl Claim {
    /// The claim nearest to an even bet that the policy lets a filter make. `upward` prefers
    /// "at least" to "less than".
    pub fn even(scout: &Scout, goal: &Goal, belief: &Belief, upward: bool) -> Option<Self> {
        let ((low, high), median) = (goal.prior.bounds(), belief.median());
        let Some(name) = &goal.prior.column else {
            return Some(Self { test: Filter::default(), codes: (low + 1, high) });
        };
        // A total over several rows is judged by its average cell.
        let parts = match goal.prior.support {
            Support::Range(..) => goal.rows.len().max(1) as i128,
            Support::Listed(_) => 1,
        };
        let unevenness = |codes| (belief.chance(codes) - 0.5).abs();
        let cut = match scout.spec().edges(name) {
            Some(edges) => edges.into_iter().min_by(|a, b| {
                unevenness((a * parts, high)).total_cmp(&unevenness((b * parts, high)))
            })?,
            None => median.div_euclid(parts),
        };
        let (likeliest, _) = belief.best().0;
        let mut claims = [
            (Operator::Ge, cut, (cut * parts, high)),
            (Operator::Lt, cut, (low, cut * parts - 1)),
            (Operator::Eq, likeliest.div_euclid(parts), (likeliest, likeliest)),
        ];
        claims.swap(0, usize::from(!upward));
        claims.into_iter().filter(|claim| unevenness(claim.2) < 0.5 - 1e-9).find_map(
            |(operator, code, codes)| {
                let test = scout.say(Filter::test(name, operator, goal.prior.kind.value(code)))?;
                Some(Self { test, codes })
            },
        )
    }

    /// `base`, and the target too if the claim is true.
    pub fn beside(&self, scout: &Scout, base: &Group, target: &Group) -> Option<Filter> {
        let target = target.filter.clone().and(self.test.clone());
        scout.say(match base.rows.is_empty() {
            true => target,
            false => Filter::any_of(vec![base.filter.clone(), target]),
        })
    }
}
