//! The attacker's model of everyone else's values in the column of one prior.

use spillcheck_inference::Rng;
use spillcheck_protocol::{
    Background, Bin, Briefing, ColumnModel, Histogram, Knowledge, Prior, Stratum, Support,
};

use spillcheck_table::{Column, OrderBy, Table};

/// The error of a stratum's mean, as a share of its variance, where a background gives it.
const FITTED_MEAN_ERROR: f64 = 0.01;

pub(crate) struct Population {
    pub prior: Prior,
    pub model: ColumnModel,
    /// The model's strata, then their mixture, then the prior, then a cluster's total.
    strata: Vec<StratumModel>,
    /// How far a stratum's mean may be out, as a share of its variance.
    pub mean_error: f64,
    /// Whether the attacker is told what everyone but the targets adds to a total.
    pub others_known: bool,
    /// Whether it is told which rows a filter matches.
    pub rows_known: bool,
}

pub(crate) struct StratumModel {
    pub stratum: Stratum,
    /// Of what one row adds to a total, a missing cell being 0.
    pub mean: f64,
    pub variance: f64,
    /// The part of `variance` that all of a person's rows have in common.
    pub shared: f64,
}

impl StratumModel {
    fn new(stratum: Stratum) -> Self {
        let ((mean, variance), present) = (stratum.values.moments(), 1.0 - stratum.missing);
        Self {
            mean: present * mean,
            variance: present * (variance + stratum.missing * mean * mean),
            shared: present * present * variance * stratum.steadiness.correlation,
            stratum,
        }
    }

    /// One row of a person. `person` is the same stream for all their rows.
    pub fn draw(&self, is_first: bool, person: &mut Rng, row: &mut Rng) -> Option<i128> {
        let Stratum { values, missing, steadiness, .. } = &self.stratum;
        let own = values.draw(person);
        let value = match steadiness.correlation {
            _ if is_first => own,
            0.5.. => own + self.stratum.change(2.0 * self.variance, row).round() as i128,
            _ => values.draw(row),
        };
        (*missing == 0.0 || row.unit() >= *missing).then_some(value)
    }
}

impl Population {
    /// From the background, or else from the rows that the attacker may study, or else the prior.
    pub fn of(briefing: &Briefing, prior: &Prior) -> Self {
        let rows_known = briefing.knowledge != Knowledge::Target;
        let described = prior.column.as_ref().and_then(|name| {
            let told = briefing.terms.background.as_ref().and_then(|it| it.model(name).cloned());
            told.or_else(|| {
                let public: Vec<_> = briefing.domains.iter().map(|(it, _)| it.clone()).collect();
                let rows = briefing.auxiliary.as_ref()?;
                Background::fit(rows, &public, std::slice::from_ref(name)).private.pop()
            })
        });
        let uniform = ColumnModel::of_prior(prior);
        let mean_error = match &described {
            Some(model) if *model == uniform => 0.0,
            Some(_) => FITTED_MEAN_ERROR,
            None => 1.0,
        };
        // In a head count, every other row adds 1.
        let ones =
            || ColumnModel::of_prior(&Prior { support: Support::Range(1, 1), ..prior.clone() });
        let model = described
            .unwrap_or_else(|| if prior.column.is_some() { uniform.clone() } else { ones() });
        let strata =
            model.strata.iter().cloned().chain([mixture(&model.strata)]).chain(uniform.strata);
        let strata =
            strata.chain(model.cluster.iter().filter_map(|it| it.total.clone()).map(|total| {
                let mut whole = Stratum::of(total);
                whole.steadiness.correlation = 1.0;
                whole
            }));
        Self {
            strata: strata.map(StratumModel::new).collect(),
            others_known: match prior.column {
                Some(_) => briefing.knowledge == Knowledge::AllButTarget,
                None => rows_known,
            },
            prior: prior.clone(),
            model,
            mean_error,
            rows_known,
        }
    }

    pub fn stratum(&self, at: usize) -> &StratumModel {
        &self.strata[at]
    }

    /// The position of the stratum for a row of which nothing is known.
    pub fn anyone(&self) -> usize {
        self.model.strata.len()
    }

    /// The position of the stratum for another target's rows.
    pub fn planted(&self) -> usize {
        self.model.strata.len() + 1
    }

    /// The position of the stratum for a whole cluster's total, if that is predictable.
    pub fn whole_cluster(&self) -> Option<usize> {
        Some(self.planted() + 1).filter(|&at| at < self.strata.len())
    }

    /// The public column whose groups have values that go together.
    pub fn cluster<'t>(&self, table: &'t Table) -> Option<&'t Column> {
        table.column(&self.model.cluster.as_ref()?.column)
    }

    /// The model's strata, the most predictable first: by variance, or by the chance that `people`
    /// values all lie close enough to the likeliest one to leave a guess within the tolerance.
    pub fn ranked(&self, by_concentration: bool, people: usize) -> Vec<usize> {
        let reach = self.prior.reach() / people.max(1) as i128;
        let doubt = |at: &usize| {
            let StratumModel { stratum, variance, .. } = &self.strata[*at];
            let concentration = stratum.values.likeliest(reach).1 * (1.0 - stratum.missing);
            // A row with no value does not count towards a group's size.
            let variance = variance / (1.0 - stratum.missing).powi(4).max(1e-9) + stratum.missing;
            if by_concentration { (-concentration, variance) } else { (variance, 0.0) }
        };
        let mut ranked: Vec<_> = (0..self.anyone()).map(|at| (doubt(&at), at)).collect();
        ranked.order_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        ranked.into_iter().map(|(_, at)| at).collect()
    }
}

fn mixture(strata: &[Stratum]) -> Stratum {
    let bins = strata.iter().flat_map(|own| {
        own.values
            .bins()
            .iter()
            .map(|bin| Bin { share: bin.share * own.share * (1.0 - own.missing), ..*bin })
    });
    let mut mixed = Stratum::of(Histogram::new(bins));
    let total: f64 = strata.iter().map(|own| own.share).sum();
    mixed.missing = strata.iter().map(|own| own.missing * own.share / total).sum();
    mixed
}
