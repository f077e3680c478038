//! The Gram matrix of some sparse lines, factored.

use std::collections::BTreeMap;

use multiversion::multiversion;

use crate::Cholesky;

/// From this size on, lines of ones with the same scale are taken together.
const LARGE: usize = 256;
/// So many rows of bits stay in the cache.
const ROWS_AT_ONCE: usize = 32;

/// Factors `diagonal + Σ scale · line lineᵀ`.
pub(crate) fn factor<'a>(
    lines: impl Iterator<Item = (&'a [(u32, i8)], f64)>,
    diagonal: &[f64],
) -> Cholesky {
    let mut gram: Vec<_> = (1..=diagonal.len()).map(|length| vec![0.0; length]).collect();
    let mut dense = vec![0.0; diagonal.len()];
    let (lines, mut alike) = (Vec::from_iter(lines), BTreeMap::<u64, Vec<_>>::new());
    let is_plain =
        |terms: &[(u32, i8)]| diagonal.len() >= LARGE && terms.iter().all(|it| it.1 == 1);
    lines
        .iter()
        .filter(|it| is_plain(it.0))
        .for_each(|it| alike.entry(it.1.to_bits()).or_default().push(it.0));
    // Counting bits costs a step for each pair of rows and 64 lines, however sparse they are.
    alike.retain(|_, all| {
        all.iter().map(|it| it.len().pow(2)).sum::<usize>()
            > diagonal.len().pow(2) * (all.len() / 2048 + 1)
    });
    alike.iter().for_each(|(&scale, all)| add_by_bits(&mut gram, all, f64::from_bits(scale)));
    for (terms, scale) in
        lines.into_iter().filter(|it| !(alike.contains_key(&it.1.to_bits()) && is_plain(it.0)))
    {
        // Whole rows vectorise, and beat picking out entries unless the line is very sparse.
        let is_sparse = terms.len() * 8 < dense.len();
        for (done, &(at, sign)) in terms.iter().enumerate() {
            let (row, by) = (&mut gram[at as usize], scale * f64::from(sign));
            dense[at as usize] = sign.into();
            if is_sparse {
                terms[..=done]
                    .iter()
                    .for_each(|&(to, sign)| row[to as usize] += by * f64::from(sign));
            } else {
                row.iter_mut().zip(&dense).for_each(|(entry, other)| *entry += by * other);
            }
        }
        terms.iter().for_each(|&(at, _)| dense[at as usize] = 0.0);
    }
    Cholesky::new(diagonal.len(), |i, j| gram[i][j] + if i == j { diagonal[i] } else { 0.0 })
}

/// Adds `scale` for each line that has both of two positions.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512vpopcntdq", "x86_64+avx2+popcnt"))]
fn add_by_bits(gram: &mut [Vec<f64>], lines: &[&[(u32, i8)]], scale: f64) {
    let words = lines.len().div_ceil(64);
    let mut bits = vec![0u64; gram.len() * words];
    for (line, terms) in lines.iter().enumerate() {
        terms.iter().for_each(|&(at, _)| bits[at as usize * words + line / 64] |= 1 << (line % 64));
    }
    for (rows, own) in gram.chunks_mut(ROWS_AT_ONCE).zip(bits.chunks(ROWS_AT_ONCE * words)) {
        for (column, other) in bits.chunks(words).enumerate().take(rows[rows.len() - 1].len()) {
            for (row, own) in
                rows.iter_mut().zip(own.chunks(words)).filter(|it| column < it.0.len())
            {
                // A checked sum would not vectorise.
                let counts = own.iter().zip(other).map(|(a, b)| u64::from((a & b).count_ones()));
                let both = counts.fold(0, u64::wrapping_add);
                row[column] += scale * both as f64;
            }
        }
    }
}
