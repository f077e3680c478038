//! The people whom an attack may put beside its target, the most useful first.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use spillcheck_protocol::Briefing;
use spillcheck_table::{OrderBy, RowSet};

use super::class::Class;
use super::estimated::estimated_classes;
use crate::adaptive::model::Population;
use crate::plan::FilterPlanner;

/// A pool holds no more people than this, and is chosen from no more classes.
const MAX_PEOPLE: usize = 1000;
const MAX_CLASSES: usize = 1500;
/// A person's further classes are not used. Of a cluster, two are.
const CLASSES_EACH: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    /// Those whose values vary least come first.
    Variance,
    /// Those who most often have one value come first.
    Concentration,
    /// In no order that bears on their values.
    Typical,
}

/// For each person, cluster, or group whom no filter tells apart: their classes, the most predictable first.
pub(super) type Pool = Vec<Vec<Arc<Class>>>;

/// The pools of one table, for each prior and order. Each is made when it is first needed.
pub(crate) struct Pools {
    briefing: Briefing,
    pools: Vec<[OnceLock<Pool>; 3]>,
}

impl Pools {
    pub fn new(briefing: &Briefing) -> Self {
        let pools = briefing.terms.secret.priors.iter().map(|_| Default::default()).collect();
        Self { briefing: briefing.clone(), pools }
    }

    /// Whether a game has the same public rows, so that these pools are its own too.
    pub fn fit(&self, briefing: &Briefing) -> bool {
        let is_unlisted = briefing.knowledge == spillcheck_protocol::Knowledge::Target;
        Arc::ptr_eq(&self.briefing.domains, &briefing.domains)
            && (is_unlisted || self.briefing.known.live() == briefing.known.live())
    }

    /// `size` is the fewest people that the guards answer for.
    pub(super) fn get(
        &self,
        planner: &FilterPlanner,
        populations: &[Population],
        (prior, order): (usize, Order),
        size: usize,
    ) -> &Pool {
        self.pools[prior][order as usize].get_or_init(|| {
            let population = &populations[prior];
            let strata = match order {
                Order::Typical => Vec::new(),
                _ => population.ranked(order == Order::Concentration, size - 1),
            };
            match planner.knows_rows() {
                true => known_classes(planner, populations, prior, &strata, size),
                false => estimated_classes(planner, populations, prior, &strata, size),
            }
        })
    }
}

/// The classes of the people in `strata`, in that order, and then of anyone.
fn known_classes(
    planner: &FilterPlanner,
    populations: &[Population],
    prior: usize,
    strata: &[usize],
    size: usize,
) -> Pool {
    let (table, population) = (&planner.table, &populations[prior]);
    let (height, people) = (table.height(), table.people());
    let cluster = population.cluster(table).filter(|_| !strata.is_empty());
    let wanted = (if strata.is_empty() { 48 } else { 24 } * size + 128).min(MAX_PEOPLE);
    let of_stratum = |at: &usize| population.model.strata[*at].filter.rows(table).ok();
    // A stride that is prime to the height visits every row, in an order unlike the file's.
    let stride =
        (height * 5 / 8..).find(|&stride| num_integer::gcd(stride, height) == 1).unwrap_or(1);
    let anyone =
        (0..height).map(|nth| nth * stride % height).filter(|&row| table.live().contains(row));
    let ranked = strata
        .iter()
        .filter_map(of_stratum)
        .flat_map(|rows| Vec::from_iter(rows.iter().take(4 * MAX_CLASSES)));

    let (mut pool, mut taken, mut seen) = (Pool::new(), RowSet::none(height), HashSet::new());
    let (mut alone, mut left) = (0, table.live().len());
    for row in ranked.chain(anyone) {
        if alone >= wanted || left == 0 || pool.len() >= MAX_CLASSES.min(3 * wanted) {
            break;
        }
        let Some(person) = people.of_row(row).filter(|&it| !taken.contains(row) && seen.insert(it))
        else {
            continue;
        };
        let kin = cluster.and_then(|column| Some((column, column.code(row)?)));
        let kin = kin.map(|(column, code)| column.between(code, code, table.live()));
        let whole = cluster.filter(|_| kin.is_some() && population.whole_cluster().is_some());
        if let Some(group) = whole.and_then(|column| planner.group(planner.matching(column, row))) {
            (taken, alone) = (&taken | &group.rows, alone + group.rows.len());
            pool.push(vec![Arc::new(Class {
                is_cluster: true,
                ..Class::of(group.filter, &group.rows, table, populations)
            })]);
            continue;
        }
        let mut rows: Vec<_> =
            kin.map_or_else(|| people.rows_of(person).collect(), |kin| kin.iter().collect());
        rows.retain(|&own| own != row && table.live().contains(own));
        rows.order_by_key(|&own| {
            strata.iter().position(|&at| at == population.model.stratum_of(table, own))
        });
        let mut classes = Vec::new();
        for own in [row].into_iter().chain(rows) {
            if !taken.contains(own)
                && classes.len() < if cluster.is_some() { 2 } else { CLASSES_EACH }
            {
                let group = planner.narrow(own, &RowSet::of(height, [own]));
                taken |= &group.rows;
                classes.push(Arc::new(Class::of(group.filter, &group.rows, table, populations)));
            }
        }
        alone += usize::from(classes[0].people == 1);
        left = left.saturating_sub(classes.iter().map(|class| class.rows).sum());
        pool.push(classes);
    }
    // Large classes overshoot the sizes that are wanted.
    let overshoot = |class: &Class| {
        if class.people <= size.max(3) / 2 || class.is_cluster { 0 } else { class.people }
    };
    // Someone with no kin cannot be cancelled out.
    pool.order_by_key(|classes| (overshoot(&classes[0]), cluster.is_some() && classes.len() < 2));
    pool
}
