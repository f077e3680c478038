//! What the released answers give away, whether or not the attacker noticed.

mod field;
mod noise;
mod phantoms;
mod proof;
mod readings;
mod shape;
mod system;
mod tallies;
mod totals;
mod unseen;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::Bounds;
use spillcheck_protocol::{Knowledge, RequestId, Support};
use spillcheck_table::{Partition, Value};

use crate::answers::Asked;
use crate::score::Game;
use field::{Field, Target};
pub(crate) use shape::Shape;
use system::Sift;
use tallies::Tallies;
use totals::Totals;
use unseen::Unseen;

/// How far one cell of the secret is pinned down.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Exposure {
    /// The secret certainly lies between these.
    pub interval: Option<[Value; 2]>,
    /// Added to the weighted answers of `proof`, it gives the secret.
    pub constant: Option<String>,
    pub proof: Option<Vec<Term>>,
    /// For a secret with listed values, those that are still possible.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub values: Option<Vec<Value>>,
    /// Of the best unbiased estimate from noisy answers, where they allow one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standard_error: Option<f64>,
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
    (0..game.terms.secret.priors.len()).all(|position| {
        let field = Field::new(*game, position);
        let totals = totals::gather(&field, asked, Sift::Certain);
        let tallies = Tallies::new(&field, asked, Sift::Certain);
        let is_hidden =
            |target| totals.is_empty() || totals::has_distant_twin(&field, &totals, target);
        if tallies.is_none() && field.targets.iter().any(is_hidden) {
            return false;
        }
        let view =
            View { field: &field, totals: Totals::new(&field, &totals), tallies, unseen: None };
        let pins = |view: &View| {
            field
                .targets
                .iter()
                .all(|target| view.possible(target).0.is_within(field.prior.reach()))
        };
        // Knowing the rows can only help, and is much the cheaper to work out.
        pins(&view)
            && (game.knowledge != Knowledge::Target || pins(&view.limited_to_briefing(asked)))
    })
}

/// The exposure of each cell of the secret.
pub(crate) fn analyse(game: &Game, asked: &[Asked]) -> Vec<Exposure> {
    let priors = game.terms.secret.priors.len();
    let mut cells = vec![Exposure::default(); game.deal.truth.len()];
    for position in 0..priors {
        let field = Field::new(*game, position);
        let view = View::new(&field, asked, Sift::Certain).limited_to_briefing(asked);
        let errors = standard_errors(&field, asked);
        for (at, (target, standard_error)) in field.targets.iter().zip(errors).enumerate() {
            cells[at * priors + position] = Exposure { standard_error, ..view.exposure(target) };
        }
    }
    cells
}

/// How many other people have a secret column pinned down for one who knows the public rows.
pub(crate) fn others_exposed(game: &Game, asked: &[Asked]) -> usize {
    let (game, mut people) = (Game { knowledge: Knowledge::PublicRows, ..*game }, BTreeSet::new());
    for position in 0..game.terms.secret.priors.len() {
        let field = Field::new(game, position);
        let view = View::new(&field, asked, Sift::Certain);
        people.extend(view.totals.iter().flat_map(Totals::others_exposed));
        people.extend(view.tallies.iter().flat_map(Tallies::others_exposed));
    }
    people.len()
}

/// The number of people in the smallest group that the answered sets mark off.
pub(crate) fn smallest_group(game: &Game, asked: &[Asked]) -> Option<usize> {
    let table = &game.deal.table;
    let sets = asked.iter().flat_map(Asked::answered).map(|part| &part.contributors);
    let cells = Partition::of(table.height(), sets);
    let fewest = |least, cell| cells.people(cell, table.people(), least);
    (!cells.is_empty()).then(|| (0..cells.len()).fold(usize::MAX, fewest))
}

fn standard_errors(field: &Field, asked: &[Asked]) -> Vec<Option<f64>> {
    let terms = field.game.terms;
    let Some(scale) = field.prior.kind.scale().filter(|_| terms.policy.is_noisy()) else {
        return vec![None; field.targets.len()];
    };
    let View { totals, tallies, .. } = View::new(field, asked, Sift::Noisy);
    let of_totals =
        totals.as_ref().and_then(|totals| noise::precision(&totals.facts, field.table(), terms));
    let of_tallies =
        tallies.as_ref().and_then(|tallies| noise::precision(&tallies.facts, field.table(), terms));
    let error = |target| {
        let by_totals =
            || noise::standard_error(of_totals.as_ref()?, &totals.as_ref()?.goal(target)?, scale);
        let by_tallies =
            || noise::standard_error(of_tallies.as_ref()?, &tallies.as_ref()?.goal(target)?, scale);
        by_totals().into_iter().chain(by_tallies()).reduce(f64::min)
    };
    field.targets.iter().map(error).collect()
}

/// All that the replies say of one prior.
struct View<'a> {
    field: &'a Field<'a>,
    totals: Option<Totals<'a>>,
    tallies: Option<Tallies<'a>>,
    /// Takes the place of `totals` for an attacker who knows no rows.
    unseen: Option<Unseen<'a>>,
}

impl<'a> View<'a> {
    fn new(field: &'a Field<'a>, asked: &'a [Asked<'a>], sift: Sift) -> Self {
        let totals = Totals::new(field, &totals::gather(field, asked, sift));
        Self { field, totals, tallies: Tallies::new(field, asked, sift), unseen: None }
    }

    /// This view, without the row sets if the attacker was not told them.
    fn limited_to_briefing(self, asked: &'a [Asked<'a>]) -> Self {
        if self.field.game.knowledge != Knowledge::Target || self.totals.is_none() {
            return self;
        }
        Self { totals: None, unseen: Some(Unseen::new(self.field, asked)), ..self }
    }

    fn exposure(&self, target: &Target) -> Exposure {
        let (kind, (bounds, codes)) = (&self.field.prior.kind, self.possible(target));
        let by_totals = |scale| {
            if let Some(unseen) = &self.unseen {
                return proof::find(&unseen.facts, &unseen.goal(target)?, scale);
            }
            let totals = self.totals.as_ref()?;
            proof::find(&totals.facts, &totals.goal(target)?, scale)
        };
        let by_tallies = |scale| {
            let tallies = self.tallies.as_ref()?;
            proof::find(&tallies.facts, &tallies.goal(target)?, scale)
        };
        let scale = kind.scale().filter(|_| bounds.point().is_some());
        let (constant, proof) =
            scale.and_then(|scale| by_totals(scale).or_else(|| by_tallies(scale))).unzip();
        Exposure {
            interval: bounds.ends().map(|(low, high)| [kind.value(low), kind.value(high)]),
            constant,
            proof,
            values: codes.map(|codes| codes.into_iter().map(|code| kind.value(code)).collect()),
            standard_error: None,
        }
    }

    /// Where a target's code certainly lies, and which of a prior's listed codes it may be.
    fn possible(&self, target: &Target) -> (Bounds, Option<Vec<i128>>) {
        let before = self.field.before(target);
        let bounds =
            self.totals.as_ref().map_or(before, |totals| before.meet(totals.bounds(target)));
        let bounds = self.unseen.iter().fold(bounds, |own, unseen| own.meet(unseen.bounds(target)));
        let bands = self.tallies.as_ref().and_then(|tallies| tallies.bands(target));
        let cut = |(low, high)| {
            let (low, high) = (
                Some(low).filter(|&low| low > i128::MIN),
                Some(high).filter(|&high| high < i128::MAX),
            );
            bounds.meet(Bounds { low, high })
        };
        let bands = bands.unwrap_or(vec![(i128::MIN, i128::MAX)]).into_iter().map(cut);
        let bands: Vec<_> = bands.filter(|band| !band.is_empty()).collect();
        // Answers that leave nothing possible contradict each other, and prove nothing.
        match &self.field.prior.support {
            Support::Listed(codes) if before != Bounds::ANY => {
                let is_left = |code: &i128| bands.iter().any(|band| band.contains(*code));
                let left: Vec<_> = codes.iter().copied().filter(is_left).collect();
                match left.first().zip(left.last()) {
                    Some((&low, &high)) => (Bounds::between(low, high), Some(left)),
                    None => (before, Some(codes.clone())),
                }
            }
            _ => (bands.into_iter().reduce(Bounds::hull).unwrap_or(before), None),
        }
    }
}
