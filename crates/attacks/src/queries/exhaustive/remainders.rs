//! Cells that no query names: what is left of a total once its shown parts are taken away. Several
//! hidden groups together may still be few people.

use std::collections::{BTreeMap, HashMap, HashSet};

use spillcheck_table::{Column, OrderBy};

use super::cube::{Cell, Cube};
use super::small_cells::MOST_ROWS;

impl Cube {
    /// Adds the remainder of each margin that has several parts unanswered: the smallest first, until
    /// they hold `room` rows. Large ones can be spared, since least squares tells as much of them.
    pub fn add_remainders(&mut self, is_answered: &[bool], time: Option<&Column>, mut room: usize) {
        let hides_several = |margin: &&Vec<u32>| {
            margin[1..].iter().filter(|&&it| !is_answered[it as usize]).nth(1).is_some()
        };
        let shown = |margin: &Vec<u32>| {
            (
                margin[0],
                margin[1..].iter().copied().filter(|&it| is_answered[it as usize]).collect(),
            )
        };
        let mut wholes = Vec::from_iter(self.margins.iter().filter(hides_several).map(shown));
        wholes.extend(self.divided_by_tiles(is_answered, time));
        wholes.retain(|it| !it.1.is_empty());
        let size = |cell: &u32| self.cells[*cell as usize].rows.len();
        wholes.order_by_key(|(whole, parts)| size(whole) - parts.iter().map(size).sum::<usize>());
        for (whole, parts) in wholes {
            let rows = |cell: u32| &self.cells[cell as usize].rows;
            let taken = HashSet::<_>::from_iter(parts.iter().flat_map(|&it| rows(it)));
            let left = Vec::from_iter(rows(whole).iter().copied().filter(|it| !taken.contains(it)));
            let Some(rest) = room.checked_sub(left.len()) else {
                self.is_whole &= left.len() > MOST_ROWS;
                break;
            };
            let remainder = (!left.is_empty()).then(|| self.add_unnamed(left));
            self.margins.push([whole].into_iter().chain(parts).chain(remainder).collect());
            room = rest;
        }
    }

    fn add_unnamed(&mut self, rows: Vec<u32>) -> u32 {
        self.cells.push(Cell::unnamed(rows));
        self.cells.len() as u32 - 1
    }

    /// Each cell, and each tile's groups together in one period, with the groups of a tile that lie in it.
    fn divided_by_tiles(
        &mut self,
        is_answered: &[bool],
        time: Option<&Column>,
    ) -> Vec<(u32, Vec<u32>)> {
        let (mut numbers, mut tiles) = (HashMap::new(), BTreeMap::<_, Vec<u32>>::new());
        for (cell, at) in self.cells.iter().zip(0..).filter(|(_, at)| is_answered[*at as usize]) {
            let Some(source) = &cell.tile else { continue };
            let next = numbers.len();
            let period = |row: &u32| time.and_then(|it| it.code(*row as usize));
            let first = period(&cell.rows[0])
                .filter(|&it| cell.rows.iter().all(|row| period(row) == Some(it)));
            tiles
                .entry((*numbers.entry(&source.query).or_insert(next), first))
                .or_default()
                .push(at);
        }
        if tiles.is_empty() {
            return Vec::new();
        }
        let mut unions = HashSet::new();
        for groups in tiles.values().filter(|it| it.len() > 1) {
            let mut rows = Vec::from_iter(
                groups.iter().flat_map(|&it| &self.cells[it as usize].rows).copied(),
            );
            rows.sort_unstable();
            unions.insert(rows.clone()).then(|| self.add_unnamed(rows));
        }
        let mut holders = HashMap::<_, Vec<u32>>::from_iter(
            tiles.values().flatten().map(|&it| (self.cells[it as usize].rows[0], Vec::new())),
        );
        for (cell, at) in self.cells.iter().zip(0..) {
            for row in &cell.rows {
                holders.get_mut(row).into_iter().for_each(|it| it.push(at));
            }
        }
        let mut divided = BTreeMap::<_, Vec<u32>>::new();
        for (tile, &group) in
            tiles.values().enumerate().flat_map(|(at, own)| own.iter().map(move |it| (at, it)))
        {
            let own = &self.cells[group as usize].rows;
            let holds = |whole: &&u32| {
                let rows = &self.cells[**whole as usize].rows;
                rows.len() > own.len() && own.iter().all(|row| rows.binary_search(row).is_ok())
            };
            holders[&own[0]]
                .iter()
                .filter(holds)
                .for_each(|&whole| divided.entry((whole, tile)).or_default().push(group));
        }
        divided.into_iter().map(|((whole, _), groups)| (whole, groups)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cube_is_not_whole_without_its_small_remainders() {
        let is_whole = |hidden: u32, room: usize| {
            let mut cube = Cube::default();
            (cube.is_whole, cube.margins) = (true, vec![vec![0, 1, 2, 3]]);
            for rows in [0..100, hidden..100, 0..1, 1..hidden] {
                cube.add_unnamed(rows.collect());
            }
            cube.add_remainders(&[true, true, false, false], None, room);
            cube.is_whole
        };
        assert_eq!([is_whole(4, 4), is_whole(4, 3), is_whole(60, 3)], [true, false, true]);
    }
}
