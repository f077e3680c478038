use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng as _, SeedableRng};
use sha2::{Digest, Sha256};

/// The root of a random stream. A derived key tells nothing of its parent or its siblings.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

impl Key {
    pub fn from_seed(seed: u64) -> Self {
        Self([0; 32]).derive("seed").numbered(seed)
    }

    pub fn derive(&self, label: &str) -> Self {
        Self(self.hasher(b'l').chain_update(label).finalize().into())
    }

    pub fn numbered(&self, number: u64) -> Self {
        self.absorb(&[number])
    }

    /// A key that depends on every one of `words`.
    pub fn absorb(&self, words: &[u64]) -> Self {
        let mut hasher = self.hasher(b'w');
        let mut buffer = [[0u8; 8]; 64];
        for chunk in words.chunks(buffer.len()) {
            buffer.iter_mut().zip(chunk).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
            hasher.update(buffer[..chunk.len()].as_flattened());
        }
        Self(hasher.finalize().into())
    }

    fn hasher(&self, tag: u8) -> Sha256 {
        Sha256::new().chain_update(self.0).chain_update([tag])
    }

    pub fn rng(&self) -> Rng {
        Rng(ChaCha20Rng::from_seed(self.0))
    }
}

/// ChaCha20, with samplers that give the same values on every platform and in every release.
#[derive(Clone)]
pub struct Rng(ChaCha20Rng);

impl Rng {
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on `0..bound`, exactly. A bound of 0 gives 0.
    #[inline]
    pub fn below(&mut self, bound: u128) -> u128 {
        let Ok(bound @ 2..) = u32::try_from(bound) else { return self.below_any(bound) };
        let mask = u32::MAX >> (bound - 1).leading_zeros();
        loop {
            let bits = self.0.next_u32() & mask;
            if bits < bound {
                return bits.into();
            }
        }
    }

    fn below_any(&mut self, bound: u128) -> u128 {
        if bound <= 1 {
            return 0;
        }
        let mask = u128::MAX >> (bound - 1).leading_zeros();
        loop {
            let bits = match mask {
                ..=0xffff_ffff => self.0.next_u32().into(),
                0x1_0000_0000..=0xffff_ffff_ffff_ffff => self.word().into(),
                _ => u128::from(self.word()) << 64 | u128::from(self.word()),
            };
            if bits & mask < bound {
                return bits & mask;
            }
        }
    }

    #[inline]
    pub fn index(&mut self, length: usize) -> usize {
        self.below(length as u128) as usize
    }

    /// Uniform on `low..=high`.
    #[inline]
    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        low.wrapping_add_unsigned(self.below(high.abs_diff(low) + 1))
    }

    pub fn coin(&mut self) -> bool {
        self.below(2) == 1
    }

    /// Uniform on the open interval from 0 to 1.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        ((self.word() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    /// Standard normal, by the Box-Muller transform.
    pub fn gaussian(&mut self) -> f64 {
        let radius = libm::sqrt(-2.0 * libm::log(self.unit()));
        radius * libm::cos(std::f64::consts::TAU * self.unit())
    }

    /// Laplace with scale 1.
    pub fn laplace(&mut self) -> f64 {
        let size = -libm::log(self.unit());
        if self.coin() { size } else { -size }
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.index(items.len()))
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        self.sample(items, items.len());
    }

    /// Moves a uniform sample of up to `size` items to the front, and returns it.
    pub fn sample<'a, T>(&mut self, items: &'a mut [T], size: usize) -> &'a [T] {
        let size = size.min(items.len());
        for at in 0..size {
            items.swap(at, at + self.index(items.len() - at));
        }
        &items[..size]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_with_different_labels_differ_and_each_repeats() {
        let word = |seed, label| Key::from_seed(seed).derive(label).rng().word();
        assert_eq!(word(1, "noise"), word(1, "noise"));
        assert_ne!(word(1, "noise"), word(1, "secret"));
        assert_ne!(word(1, "noise"), word(2, "noise"));
    }

    #[test]
    fn between_covers_its_ends_evenly() {
        let mut rng = Key::from_seed(3).rng();
        let mut counts = [0i32; 5];
        (0..50_000).for_each(|_| counts[(rng.between(-2, 2) + 2) as usize] += 1);
        assert!(counts.iter().all(|count| (count - 10_000).abs() < 400), "{counts:?}");
    }
}
