//! The spellings of a missing cell.

/// Missing in any column. The case matters: Nan and Null are names.
pub(super) fn always(cell: &str) -> bool {
    matches!(
        cell,
        "" | "?"
            | "N/A"
            | "n/a"
            | "#N/A"
            | "NULL"
            | "null"
            | "(null)"
            | "NaN"
            | "nan"
            | "<NA>"
            | "\\N"
    )
}

/// Missing among numbers or dates. In text, "none" or "unknown" may be an answer.
pub(crate) fn among_figures(cell: &str) -> bool {
    const WORDS: &[&str] = &[
        "na", "n/a", "n.a.", "nan", "nat", "null", "nil", "none", "missing", "unknown", ".", "..",
        "-", "--", "---", "–", "—", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!",
    ];
    match cell.as_bytes().last() {
        Some(byte) if byte.is_ascii_digit() => cell == "0000-00-00",
        _ => always(cell) || WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word)),
    }
}

/// Whether `NA` would be at home beside this cell, as Namibia or North America.
pub(super) fn is_short_code(cell: &str) -> bool {
    (2..=5).contains(&cell.len())
        && cell.bytes().all(|byte| byte.is_ascii_uppercase())
        && !matches!(cell, "NA" | "NULL" | "TRUE" | "FALSE")
}
