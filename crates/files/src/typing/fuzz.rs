//! Seeded property tests of the parsers of numbers and dates.

use jiff::civil::{Date, date};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use spillcheck_table::Decimal;

use super::date::{self as dates, Order};
use super::missing;
use super::number::{self, Mark};

fn grouped(whole: u64, sign: &str) -> String {
    let digits = whole.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap());
    groups.collect::<Vec<_>>().join(sign)
}

fn days() -> impl Strategy<Value = Date> {
    (0..36_000).prop_map(|days| date(1940, 1, 1) + jiff::Span::new().days(days))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_number_reads_back_from_each_spelling(
        whole in prop_oneof![0..2000u64, any::<u64>()],
        cents in 0..100i128,
        comma: bool,
        group in 0..5usize,
        (shape, sign) in prop::sample::select(&[
            ("#", 1), ("+#", 1), ("$#", 1), ("# €", 1), ("CHF #", 1), ("# %", 1), ("-#", -1),
            ("−#", -1), ("#-", -1), ("(#)", -1), ("($#)", -1), ("£ (#)", -1), ("-$#", -1),
        ][..]),
    ) {
        let (mark, point, other) = if comma { (Mark::Comma, ',', ".") } else { (Mark::Point, '.', ",") };
        let digits = grouped(whole, ["", other, " ", "\u{202f}", "'"][group]);
        let cell = shape.replace('#', &format!("{digits}{point}{cents:02}"));
        let wanted = Decimal::new(sign * (i128::from(whole) * 100 + cents), 2);
        prop_assert_eq!(number::parse(&cell, mark).map(|number| number.value), Some(wanted));
    }

    #[test]
    fn a_number_keeps_its_digits_and_is_never_also_missing(cell in "[-−+()$€%., '0-9a]{0,12}") {
        for number in [Mark::Point, Mark::Comma].into_iter().filter_map(|m| number::parse(&cell, m)) {
            let digits: String = cell.chars().filter(char::is_ascii_digit).collect();
            prop_assert_eq!(number.value.units().abs(), digits.parse().unwrap_or(0));
            prop_assert!(!missing::among_figures(&cell));
        }
    }

    #[test]
    fn a_date_reads_back_from_each_spelling(
        day in days(),
        (hour, minute) in (0..24i8, 0..60i8),
        (format, order) in prop::sample::select(&[
            ("%F", Order::Mdy), ("%Y/%-m/%-d", Order::Dmy), ("%d/%m/%Y", Order::Dmy),
            ("%-m/%-d/%y", Order::Mdy), ("%d.%m.%y", Order::Dmy), ("%y-%m-%d", Order::Ymd),
            ("%d-%b-%y", Order::Mdy), ("%B %-d, %Y", Order::Dmy), ("%a, %d %b %Y", Order::Ymd),
            ("%d%^b%Y", Order::Dmy),
        ][..]),
        clock in prop::sample::select(&[" %H:%M", "T%T.000Z", " %-I:%M:%S %p", ", %-I:%M%P"][..]),
    ) {
        let at = day.at(hour, minute, 0, 0);
        let read = |format: &str| dates::parse(&at.strftime(format).to_string(), order).map(|m| m.at);
        prop_assert_eq!(read(format), Some(day.at(0, 0, 0, 0)));
        prop_assert_eq!(read(&format!("{format}{clock}")), Some(at));
    }

    #[test]
    fn whatever_reads_as_a_date_reads_the_same_from_its_iso_form(
        cell in "([0-9]{1,4}|May|é)[-/. ][01]?[0-9][-/. ][0-9]{1,4}([ T][0-2]?[0-9]:[0-9:.]{1,6}( PM|Z|[-+][0-9:]{0,5}|\\PC)?)?",
    ) {
        for moment in Order::ALL.into_iter().filter_map(|order| dates::parse(&cell, order)) {
            let again = dates::parse(&moment.at.to_string(), Order::Mdy);
            prop_assert_eq!(again.map(|again| again.at), Some(moment.at));
        }
    }
}
