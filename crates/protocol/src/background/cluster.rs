//! Small groups, such as households or firms, whose members' values go together.

use spillcheck_table::Column;

use super::Histogram;
use super::tree::MIN_STRATUM;
use crate::Name;

/// Groups are kept if they leave less than this share of the variance that chance would.
const LEFT: f64 = 0.2;
/// On average, a group has no more rows than this.
const MAX_SIZE: usize = 40;

/// The groups of one public column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cluster {
    pub column: Name,
    /// Of a group's total, where that varies little. Otherwise it is its members' values that are
    /// alike, as a stratum's `steadiness` says.
    pub total: Option<Histogram>,
}

impl Cluster {
    pub(super) fn fit(public: &[&Column], private: &Column, rows: &[usize]) -> Option<Self> {
        let fits = public.iter().filter_map(|column| fit(column, private, rows));
        fits.min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(left, _)| *left < LEFT)
            .map(|(_, cluster)| cluster)
    }
}

fn variance(codes: &[i128]) -> f64 {
    let mean = codes.iter().map(|&code| code as f64).sum::<f64>() / codes.len() as f64;
    codes.iter().map(|&code| (code as f64 - mean).powi(2)).sum::<f64>() / codes.len() as f64
}

fn fit(column: &Column, private: &Column, rows: &[usize]) -> Option<(f64, Cluster)> {
    let mut cells: Vec<_> =
        rows.iter().filter_map(|&row| column.code(row).zip(private.code(row))).collect();
    cells.sort_by_key(|(group, _)| *group);
    let groups: Vec<_> = cells.chunk_by(|a, b| a.0 == b.0).collect();
    let shared = groups.iter().filter(|group| group.len() > 1).count();
    if shared < MIN_STRATUM || cells.len() > MAX_SIZE * groups.len() {
        return None;
    }
    let each = variance(&Vec::from_iter(cells.iter().map(|it| it.1)));
    let changes =
        groups.iter().flat_map(|group| group.windows(2).map(|pair| (pair[1].1 - pair[0].1) as f64));
    let within = changes.map(|change| change * change / 2.0).sum::<f64>()
        / (cells.len() - groups.len()) as f64
        / each;
    let mut totals: Vec<i128> =
        groups.iter().map(|group| group.iter().map(|it| it.1).sum()).collect();
    totals.sort_unstable();
    let of_totals = variance(&totals) / (each * cells.len() as f64 / groups.len() as f64);
    let total = (of_totals < within).then(|| Histogram::coarse(&totals, 1));
    (each > 0.0).then(|| (within.min(of_totals), Cluster { column: column.name().clone(), total }))
}
