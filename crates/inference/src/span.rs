use crate::modular::{PRIME, inverse, multiply, wrap};

/// The span of some integer vectors, kept in reduced row echelon form.
///
/// It works modulo the prime 2^61 - 1, which is as fast as floating point and has no rounding.
/// That differs from the rationals only if the prime divides a minor of the matrix: impossible
/// for fewer than 26 vectors of 0 and ±1, and about one chance in 10^18 for each minor beyond.
#[derive(Clone, Debug, Default)]
pub struct Span {
    rows: Vec<Vec<u64>>,
    pivots: Vec<usize>,
}

/// One step of Gauss-Jordan elimination, kept so that it can be repeated on a right-hand side.
#[derive(Clone, Debug)]
pub(crate) struct RowOperation {
    /// What the new row was multiplied by, once the earlier rows had been taken from it.
    pub scale: u64,
    /// The multiple of the new row that was then taken from each earlier one.
    pub factors: Vec<u64>,
}

impl Span {
    pub fn of<'a>(vectors: impl IntoIterator<Item = &'a Vec<i8>>) -> Self {
        let mut span = Self::default();
        for vector in vectors {
            span.insert(vector);
        }
        span
    }

    pub fn rank(&self) -> usize {
        self.rows.len()
    }

    /// Adds a vector. Returns whether the span grew.
    pub fn insert(&mut self, vector: &[i8]) -> bool {
        self.insert_recording(vector).is_some()
    }

    /// Adds a vector. If the span grew, returns what was done to the rows.
    pub(crate) fn insert_recording(&mut self, vector: &[i8]) -> Option<RowOperation> {
        (self.rank() < vector.len()).then(|| self.insert_residues(residues(vector)))?
    }

    pub fn contains(&self, vector: &[i8]) -> bool {
        self.reduce(residues(vector)).iter().all(|&entry| entry == 0)
    }

    /// The coordinates whose unit vector lies in the span.
    pub fn determined(&self) -> impl Iterator<Item = usize> + '_ {
        let alone = |row: &[u64]| row.iter().filter(|&&entry| entry != 0).nth(1).is_none();
        self.rows.iter().zip(&self.pivots).filter(move |(row, _)| alone(row)).map(|(_, &at)| at)
    }

    /// Whether some vector of the span, other than zero, is zero outside `coordinates`.
    pub fn isolates(&self, coordinates: &[usize]) -> bool {
        self.rank_within(coordinates) > 0
    }

    /// How many independent vectors of the span are zero outside `coordinates`.
    pub fn rank_within(&self, coordinates: &[usize]) -> usize {
        let (mut outside, mut rank) = (Self::default(), 0);
        let rows = self.rows.iter().zip(&self.pivots);
        for (row, _) in rows.filter(|(_, pivot)| coordinates.contains(pivot)) {
            let mut row = row.clone();
            coordinates.iter().for_each(|&at| row[at] = 0);
            rank += usize::from(outside.insert_residues(row).is_none());
        }
        rank
    }

    /// The same span over new coordinates, each a copy of an old one or, for `None`, zero.
    /// Every old coordinate must have a copy.
    pub fn split(&self, sources: &[Option<usize>]) -> Self {
        let copy =
            |row: &Vec<u64>| sources.iter().map(|from| from.map_or(0, |at| row[at])).collect();
        let first_copy = |&pivot: &usize| sources.iter().position(|from| *from == Some(pivot));
        Self {
            rows: self.rows.iter().map(copy).collect(),
            pivots: self.pivots.iter().filter_map(first_copy).collect(),
        }
    }

    /// One coordinate for each vector that made the span grow, on which those are independent.
    pub(crate) fn pivots(&self) -> &[usize] {
        &self.pivots
    }

    fn reduce(&self, mut vector: Vec<u64>) -> Vec<u64> {
        for (row, &pivot) in self.rows.iter().zip(&self.pivots) {
            eliminate(&mut vector, row, pivot);
        }
        vector
    }

    fn insert_residues(&mut self, vector: Vec<u64>) -> Option<RowOperation> {
        let mut vector = self.reduce(vector);
        let pivot = vector.iter().position(|&entry| entry != 0)?;
        let factors = self.rows.iter().map(|row| row[pivot]).collect();
        let scale = inverse(vector[pivot]);
        vector.iter_mut().for_each(|entry| *entry = multiply(*entry, scale));
        self.rows.iter_mut().for_each(|row| eliminate(row, &vector, pivot));
        self.rows.push(vector);
        self.pivots.push(pivot);
        Some(RowOperation { scale, factors })
    }
}

fn residues(vector: &[i8]) -> Vec<u64> {
    let residue = |&entry: &i8| {
        if entry < 0 { PRIME - u64::from(entry.unsigned_abs()) } else { entry as u64 }
    };
    vector.iter().map(residue).collect()
}

/// Subtracts the multiple of `row`, which is 1 at `pivot`, that clears `vector` there.
fn eliminate(vector: &mut [u64], row: &[u64], pivot: usize) {
    if vector[pivot] != 0 {
        let factor = PRIME - vector[pivot];
        for (entry, &by) in vector.iter_mut().zip(row) {
            *entry = wrap(entry.wrapping_add(multiply(factor, by)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_pairs_determine_all_three_and_two_determine_none() {
        let mut span = Span::of(&[vec![1, 1, 0], vec![1, 0, 1]]);
        assert_eq!(span.determined().count(), 0);
        assert!(span.isolates(&[1, 2]) && !span.isolates(&[1]));
        assert!(!span.insert(&[0, 1, -1]));
        assert!(span.insert(&[0, 1, 1]));
        assert_eq!(span.determined().count(), 3);
    }

    #[test]
    fn a_split_coordinate_is_no_longer_determined() {
        let span = Span::of(&[vec![1, 0], vec![0, 1]]).split(&[Some(0), Some(0), Some(1), None]);
        assert_eq!(span.determined().collect::<Vec<_>>(), [2]);
        assert!(span.contains(&[1, 1, 1, 0]) && !span.contains(&[1, 0, 0, 0]));
    }
}
