//! Groups of people who are chosen one by one. These need the real rows.

use spillcheck_inference::Rng;
use spillcheck_protocol::Filter;
use spillcheck_table::RowSet;

use super::planner::MAX_NAMED;
use super::{FilterPlanner, Goal, Group};

impl FilterPlanner<'_> {
    /// `rows` and enough people drawn at random to make up `size`.
    pub fn padded(&self, rows: &RowSet, size: usize, rng: &mut Rng) -> Option<Group> {
        let (people, mut rows) = (self.table.people(), rows.clone());
        if !self.knows_rows() || size > MAX_NAMED {
            return None;
        }
        let mut missing = size.saturating_sub(people.count(&rows, size));
        for _ in 0..64 * size {
            let row = rng.index(self.table.height());
            let fresh = missing > 0 && self.table.live().contains(row) && !rows.contains(row);
            if let Some(person) = people.of_row(row).filter(|_| fresh) {
                people.rows_of(person).for_each(|row| rows.insert(row));
                missing -= 1;
            }
        }
        self.isolate(&rows)
    }

    /// Exactly `size` of the people in `pool`, taken in the order of `rows`. Those who cannot be
    /// told apart come together or not at all.
    pub fn gather(
        &self,
        size: usize,
        pool: &RowSet,
        rows: impl Iterator<Item = usize>,
    ) -> Option<Group> {
        let (people, mut options, mut found) = (self.table.people(), Vec::new(), pool.emptied());
        let mut count = 0;
        for row in rows.filter(|&row| pool.contains(row)).take(8 * size + 32) {
            if count == size || size > MAX_NAMED {
                break;
            }
            let Some(person) = people.of_row(row).filter(|_| !found.contains(row)) else {
                continue;
            };
            let named = self.narrow(row, &RowSet::of(self.table.height(), people.rows_of(person)));
            let wider = &found | &named.rows;
            let more = people.count(&wider, size + 1);
            if more <= size && named.rows.is_subset(pool) {
                options.push(named.filter);
                (found, count) = (wider, more);
            }
        }
        (count == size).then(|| Group { filter: Filter::any_of(options), rows: found })
    }

    /// As `gather`, at random.
    pub fn draw(&self, size: usize, pool: &RowSet, rng: &mut Rng) -> Option<Group> {
        let (height, count) = (self.table.height(), pool.len());
        if count > 256 && count * 16 > height {
            return self.gather(size, pool, std::iter::repeat_with(|| rng.index(height)));
        }
        let mut rows: Vec<_> = pool.iter().collect();
        self.gather(size, pool, rng.sample(&mut rows, count.min(8 * size + 32)).iter().copied())
    }

    /// The goal's rows and `size` more, drawn from `pool`.
    pub fn draw_around(
        &self,
        goal: Goal,
        size: usize,
        pool: &RowSet,
        rng: &mut Rng,
    ) -> Option<Group> {
        let (mut rows, mut left, height) =
            (goal.rows.clone(), pool - goal.rows, self.table.height());
        for _ in 0..size {
            let mut draws = (0..64).map(|_| rng.index(height));
            let row = draws.find(|&row| left.contains(row));
            let row = row.or_else(|| left.iter().nth(rng.index(left.len().max(1))))?;
            left.remove(row);
            rows.insert(row);
        }
        self.isolate(&rows)
    }
}
