//! A workbook stores the value of a merged range in its first cell alone.

use calamine::Dimensions;

use crate::cells::Cells;
use crate::error::Fault;
use crate::names::counted;
use crate::sheet::Sheet;

/// Gives every cell of a range its value. Ranges that start in a title or the header are left.
pub(super) fn fill(sheet: &mut Sheet, ranges: &[Dimensions]) -> Result<(), Fault> {
    let used = || (0..sheet.columns.len()).filter(|&column| !sheet.columns[column].is_blank());
    let (Some(leftmost), Some(rightmost)) = (used().next(), used().next_back()) else {
        return Ok(());
    };
    let mut spans = vec![Vec::new(); sheet.columns.len()];
    let (mut filled, mut headings) = (Vec::new(), Vec::new());
    for Dimensions { start, end } in ranges {
        let (line, left, right) = (u64::from(start.0) + 1, start.1 as usize, end.1 as usize);
        let Ok(top) = sheet.lines.binary_search(&line) else { continue };
        let rows = top..sheet.lines.partition_point(|&line| line <= u64::from(end.0) + 1);
        let value = sheet.columns.get(left).map_or("", |cells| cells.get(top));
        let columns = left..right.min(rightmost) + 1;
        if value.is_empty() || rows.len() * columns.len() < 2 {
            continue;
        }
        if columns.len() > 1 && columns == (leftmost..rightmost + 1) {
            headings.push(line);
            continue;
        }
        // A span takes memory too, however short its value.
        sheet.quota.spend((((value.len() + 1) * rows.len() + 32) * columns.len()) as u64)?;
        spans[columns].iter_mut().for_each(|own| own.push((rows.clone(), left)));
        filled.push(line);
    }
    // From the right, so that a range's first column is still as the file has it.
    for (column, mut spans) in
        spans.into_iter().enumerate().rev().filter(|(_, own)| !own.is_empty())
    {
        spans.sort_unstable_by_key(|(rows, _)| std::cmp::Reverse(rows.start));
        let mut cells = Cells::default();
        for (row, own) in sheet.columns[column].iter().enumerate() {
            while spans.pop_if(|(rows, _)| rows.end <= row).is_some() {}
            let span = spans.last().filter(|(rows, _)| own.is_empty() && rows.contains(&row));
            cells.push(span.map_or(own, |(rows, left)| sheet.columns[*left].get(rows.start)));
        }
        sheet.columns[column] = cells;
    }
    if let Some(first) = filled.iter().min() {
        let ranges = counted(filled.len(), "merged range");
        sheet.notes.push(format!("repeated the value in each cell of {ranges}, from row {first}"));
    }
    if let Some(first) = headings.iter().min() {
        sheet.notes.push(format!(
            "read {} merged across the whole table as people, from row {first}; remove headings",
            counted(headings.len(), "row")
        ));
    }
    Ok(())
}
