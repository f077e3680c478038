//! What a count tells by being withheld.
//!
//! Each conclusion is one that a reader may draw, and is kept only if the table bears it out.

use std::collections::BTreeMap;

use spillcheck_inference::Bounds;
use spillcheck_table::Column;

use super::claims::{Claim, LinearForm, Quantity};

#[derive(Default)]
pub(super) struct Withheld {
    /// Each with its line.
    pub counts: Vec<(usize, LinearForm)>,
    /// The smallest count above 0 that was shown, and whether a 0 was.
    least_shown: Option<i128>,
    shows_zeros: bool,
}

impl Withheld {
    pub fn see(&mut self, count: i128) {
        self.shows_zeros |= count == 0;
        self.least_shown = self.least_shown.into_iter().chain((count > 0).then_some(count)).min();
    }

    /// Adds what follows to `claims`, and returns the lines of the counts of which nothing does.
    /// `min_count` is the smallest count that is shown, if the owner has said.
    pub fn add_claims(
        &self,
        min_count: Option<u64>,
        secret: &Column,
        claims: &mut BTreeMap<Quantity, Vec<Claim>>,
    ) -> Vec<usize> {
        let mut truths = BTreeMap::new();
        let mut borne_out = |(line, form): &(usize, LinearForm), total: Bounds| {
            let (quantity, claim) = form.clone().within(*line, total, false)?;
            let truth = truths.entry(quantity.clone()).or_insert_with(|| quantity.column(secret));
            (claim.miss(truth) == 0).then_some((quantity, claim))
        };
        let limit = min_count.map(i128::from).or(self.least_shown);
        let mut small = |least| {
            Vec::from_iter(
                self.counts.iter().map(|it| borne_out(it, Bounds::between(least, limit? - 1))),
            )
        };
        let mut found = Some(small(self.shows_zeros.into()))
            .filter(|all| all.iter().all(Option::is_some))
            .unwrap_or_else(|| small(0));
        // One large count among them shows that the rule is another.
        if min_count.is_none() && found.iter().any(Option::is_none) {
            found.fill_with(|| None);
        }
        let mut unused = Vec::new();
        for (own @ (line, form), small) in self.counts.iter().zip(found) {
            let is_alone = self
                .counts
                .iter()
                .filter(|it| it.0 == *line && it.1.rows() == form.rows())
                .nth(1)
                .is_none();
            let rest = is_alone.then(|| borne_out(own, remainder(*line, form, claims)?)).flatten();
            unused.extend((small.is_none() && rest.is_none()).then_some(*line));
            small
                .into_iter()
                .chain(rest)
                .for_each(|(quantity, claim)| claims.entry(quantity).or_default().push(claim));
        }
        unused
    }
}

/// The rows of one cell of a histogram by the secret, less those that its other cells show.
fn remainder(
    line: usize,
    form: &LinearForm,
    claims: &BTreeMap<Quantity, Vec<Claim>>,
) -> Option<Bounds> {
    let rows = form.rows();
    let all = Bounds::exactly(rows.len() as i128);
    let others = claims
        .values()
        .flatten()
        .filter(|it| it.line == line && it.plus == rows && it.stated.is_some());
    // The count of the lowest value is kept as that of all the others.
    let shown = others.map(|it| if it.is_negated { all.minus(it.bounds) } else { it.bounds });
    Some(all.minus(shown.reduce(Bounds::plus)?))
}
