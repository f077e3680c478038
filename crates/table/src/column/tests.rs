//! Scans, the index and a look at each row must all agree.

use super::Column;
use crate::{Kind, RowSet};

const ROWS: usize = 9_000;

#[test]
fn a_filter_gives_the_same_rows_before_and_after_the_column_earns_an_index() {
    let scatter = |row: usize| (row * 7919 % 4001) as i128 - 2000;
    for (factor, gaps) in [(1, false), (1 << 20, true), (1 << 40, false), (1 << 80, true)] {
        let code = |row: usize| (!gaps || !row.is_multiple_of(7)).then(|| scatter(row) * factor);
        let column = Column::new("", Kind::WHOLE, (0..ROWS).map(code));
        let column = column.patched([(3, Some(5 * factor)), (4, None), (7, Some(0))]);
        let sets = [1, 2, 50, 1500].map(|step| RowSet::of(ROWS, (0..ROWS).step_by(step)));
        for turn in 0..400 {
            let (first, width) = (scatter(turn) * factor, [0, 1, 3, 700][turn % 4] * factor);
            let starts =
                (0..[1, 1, 2, 90, 0][turn % 5]).map(|nth| first + nth * (width + 2 * factor));
            let ranges: Vec<_> = starts.map(|low| (low, low + width)).collect();
            let passes = |code: i128| ranges.iter().any(|it| (it.0..=it.1).contains(&code));
            let rows = &sets[turn / 20 % 4];
            let wanted =
                Vec::from_iter(rows.iter().filter(|&row| column.code(row).is_some_and(passes)));
            let found = column.among(&ranges, rows);
            assert_eq!(Vec::from_iter(found.iter()), wanted);
            let each = ranges.iter().map(|&(low, high)| column.between(low, high, rows));
            assert_eq!(column.split(&ranges, rows), Vec::from_iter(each));
            let codes = rows.iter().filter_map(|row| column.code(row));
            assert_eq!(column.codes_of(rows), Vec::from_iter(codes));
            assert_eq!(
                column.sum(&found),
                wanted.iter().filter_map(|&row| column.code(row)).sum::<i128>()
            );
        }
        assert!(column.store.index.get().is_some());
    }
}
