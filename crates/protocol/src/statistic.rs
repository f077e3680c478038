//! The statistics that are not sums, in exact arithmetic. Results are in millionths of a code.

use num_bigint::BigInt;
use spillcheck_table::Decimal;

pub(crate) const PLACES: u16 = 6;
const MILLION: i128 = 10i128.pow(PLACES as u32);

/// The positions, from 0, of the two sorted values that a percentile of `count` lies between, and
/// how many millionths of the way from the first to the second.
pub(crate) fn ranks(count: usize, share: Decimal) -> Option<(usize, usize, i128)> {
    let place = count.checked_sub(1)? as i128 * share.floor_at(PLACES);
    let (below, part) = ((place / MILLION) as usize, place % MILLION);
    Some((below, below + usize::from(part > 0), part))
}

pub(crate) fn percentile(mut codes: Vec<i128>, share: Decimal) -> Option<i128> {
    let (below, above, part) = ranks(codes.len(), share)?;
    let (lower, &mut high, _) = codes.select_nth_unstable(above);
    let low = if below < above { *lower.iter().max()? } else { high };
    low.checked_mul(MILLION)?.checked_add((high - low).checked_mul(part)?)
}

/// The sample standard deviation, to the power 1 or 2. Halves go up.
pub(crate) fn spread(codes: &[i128], power: u16) -> Option<i128> {
    let count = BigInt::from(Some(codes.len()).filter(|&count| count > 1)?);
    let sum = BigInt::from(codes.iter().sum::<i128>());
    let square = |&code: &i128| i64::try_from(code).ok().map(|it| i128::from(it) * i128::from(it));
    let narrow = codes.iter().try_fold(0_i128, |sum, code| sum.checked_add(square(code)?));
    let wide = || codes.iter().map(|&code| BigInt::from(code) * code).sum();
    let squares: BigInt = narrow.map_or_else(wide, BigInt::from);
    let (above, below): (BigInt, BigInt) = (&count * squares - &sum * &sum, &count * (&count - 1));
    let twice: BigInt = match power {
        1 => (above * 4u8 * MILLION * MILLION / below).sqrt(),
        _ => above * 2u8 * MILLION / below,
    };
    i128::try_from((twice + 1u8) / 2u8).ok()
}

pub(crate) fn distinct(mut codes: Vec<i128>) -> usize {
    codes.sort_unstable();
    codes.dedup();
    codes.len()
}
