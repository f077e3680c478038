//! Arithmetic modulo the Mersenne prime 2^61 - 1.

pub(crate) const PRIME: u64 = (1 << 61) - 1;

pub(crate) fn wrap(sum: u64) -> u64 {
    sum.min(sum.wrapping_sub(PRIME))
}

pub(crate) fn multiply(a: u64, b: u64) -> u64 {
    let product = u128::from(a).wrapping_mul(b.into());
    wrap((product as u64 & PRIME).wrapping_add((product >> 61) as u64))
}

/// By Fermat's little theorem.
pub(crate) fn inverse(value: u64) -> u64 {
    if value == 1 || value == PRIME - 1 {
        return value;
    }
    let (mut result, mut square) = (1, value);
    for bit in 0..61 {
        if (PRIME - 2) >> bit & 1 == 1 {
            result = multiply(result, square);
        }
        square = multiply(square, square);
    }
    result
}
