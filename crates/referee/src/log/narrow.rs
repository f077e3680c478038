//! Whole-number reasoning from bounds: what each sum leaves for each of its terms.

/// A signed sum of cells, which lies from `low` to `high`.
pub(super) struct Limit {
    pub terms: Vec<(u32, i8)>,
    pub low: i128,
    pub high: i128,
    /// The line that last narrowed it.
    pub line: usize,
}

/// Two sums can pass a single unit back and forth for a long time.
const MAX_PASSES: usize = 64;

/// Tightens each cell's bounds. Returns false if no values can meet the limits.
pub(super) fn narrow(bounds: &mut [(i128, i128)], limits: &[Limit]) -> bool {
    let signed =
        |(low, high): (i128, i128), sign: i8| if sign > 0 { (low, high) } else { (-high, -low) };
    for _ in 0..MAX_PASSES {
        let mut moved = false;
        for limit in limits {
            let ends = limit.terms.iter().map(|&(at, sign)| signed(bounds[at as usize], sign));
            let (least, most) = ends.fold((0, 0), |sum, ends| (sum.0 + ends.0, sum.1 + ends.1));
            if least.max(limit.low) > most.min(limit.high) {
                return false;
            }
            for &(at, sign) in &limit.terms {
                let (low, high) = signed(bounds[at as usize], sign);
                let next =
                    (low.max(limit.low - (most - high)), high.min(limit.high - (least - low)));
                moved |= next != (low, high);
                bounds[at as usize] = signed(next, sign);
            }
        }
        if !moved {
            break;
        }
    }
    true
}

impl Limit {
    /// A coefficient for each of `cells` cells.
    pub fn vector(&self, cells: usize) -> Vec<i8> {
        let mut vector = vec![0; cells];
        self.terms.iter().for_each(|&(at, sign)| vector[at as usize] = sign);
        vector
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_bits_that_sum_to_two_are_both_set_and_cannot_sum_to_three() {
        let sum = |total| [Limit { terms: vec![(0, 1), (1, 1)], low: total, high: total, line: 1 }];
        let mut bounds = [(0, 1); 2];
        assert!(narrow(&mut bounds, &sum(2)));
        assert_eq!(bounds, [(1, 1); 2]);
        assert!(!narrow(&mut [(0, 1); 2], &sum(3)));
    }
}
