//! The samplers against their distribution functions, and the discrete Laplace against OpenDP's.
#![allow(clippy::unwrap_used)]

use std::io::Write;
use std::process::Command;

use spillcheck_inference::{Key, Rng};
use statrs::distribution::{ContinuousCDF, Laplace, Normal};

const DRAWS: usize = 100_000;
/// How often a sample from the right distribution may lie past `limit`.
const FALSE_ALARM: f64 = 1e-8;
/// Scales as fractions: below 1, not whole, and that of a sum.
const SCALES: [(u128, u128); 4] = [(1, 2), (1, 1), (5, 2), (200_000, 1)];

/// The Dvoretzky-Kiefer-Wolfowitz bound on `distance`. It holds for discrete distributions too.
fn limit() -> f64 {
    ((2.0 / FALSE_ALARM).ln() / (2.0 * DRAWS as f64)).sqrt()
}

fn sample(draw: impl Fn(&mut Rng) -> f64) -> Vec<f64> {
    let mut rng = Key::from_seed(11).rng();
    sorted((0..DRAWS).map(|_| draw(&mut rng)).collect())
}

fn sorted(mut draws: Vec<f64>) -> Vec<f64> {
    assert_eq!(draws.len(), DRAWS);
    draws.sort_by(f64::total_cmp);
    draws
}

fn share_up_to(sample: &[f64], x: f64) -> f64 {
    sample.partition_point(|&draw| draw <= x) as f64 / DRAWS as f64
}

/// The largest gap between a sample's distribution function and `cdf`, at and just below a draw.
fn distance(sample: &[f64], cdf: impl Fn(f64) -> f64) -> f64 {
    let points = sample.iter().flat_map(|&x| [x.next_down(), x]);
    points.map(|x| (share_up_to(sample, x) - cdf(x)).abs()).fold(0.0, f64::max)
}

/// `cdf` takes a factor on the scale. The sample must fit it at 1, and not at 1.2.
fn assert_follows(sample: &[f64], cdf: impl Fn(f64, f64) -> f64) {
    let [right, wrong] = [1.0, 1.2].map(|factor| distance(sample, |x| cdf(factor, x)));
    assert!(right < limit() && wrong > limit(), "{right} and {wrong}, against {}", limit());
}

fn discrete_laplace_cdf(scale: f64, x: f64) -> f64 {
    let tail = |from: f64| (-from / scale).exp() / (1.0 + (-1.0 / scale).exp());
    if x < 0.0 { tail(-x.floor()) } else { 1.0 - tail(x.floor() + 1.0) }
}

#[test]
fn gaussian_follows_its_distribution() {
    assert_follows(&sample(Rng::gaussian), |scale, x| Normal::new(0.0, scale).unwrap().cdf(x));
}

#[test]
fn laplace_follows_its_distribution() {
    assert_follows(&sample(Rng::laplace), |scale, x| Laplace::new(0.0, scale).unwrap().cdf(x));
}

#[test]
fn uniform_follows_its_distribution_at_every_width() {
    assert_follows(&sample(Rng::unit), |scale, x| x / scale);
    // One for each size of word that the sampler draws, and none near a power of two.
    for most in [2, 1000, 3 << 40, 3 << 100] {
        let cdf = |factor: f64, x: f64| {
            let most = most as f64 * factor;
            (x.floor() + most + 1.0) / (2.0 * most + 1.0)
        };
        assert_follows(&sample(|rng| rng.between(-most, most) as f64), cdf);
    }
}

#[test]
fn discrete_laplace_follows_its_distribution() {
    // The host gives ε in billionths, so its fractions are large.
    let large = [(10u128.pow(9), 3 * 10u128.pow(8)), (10u128.pow(33), 1)];
    for (numerator, denominator) in SCALES.into_iter().chain(large) {
        let scale = numerator as f64 / denominator as f64;
        let draws = sample(|rng| rng.discrete_laplace(numerator, denominator) as f64);
        assert_follows(&draws, |factor, x| discrete_laplace_cdf(scale * factor, x));
    }
}

fn opendp(python: &str, scale: f64) -> Vec<f64> {
    let script = format!(
        "import opendp.prelude as dp
dp.enable_features('contrib')
space = dp.vector_domain(dp.atom_domain(T='i64')), dp.l1_distance(T='i64')
print(*dp.m.make_laplace(*space, scale={scale:?})([0] * {DRAWS}))"
    );
    let output = Command::new(python).args(["-I", "-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap();
    sorted(text.split_whitespace().map(|draw| draw.parse().unwrap()).collect())
}

/// OpenDP cannot be seeded. Two samples that each lie within `limit` of one distribution lie
/// within twice that of each other, so the false alarms of all scales add up to under 1e-7.
#[test]
fn discrete_laplace_agrees_with_opendp_and_a_wrong_scale_does_not() {
    let Ok(python) = std::env::var("SPILLCHECK_OPENDP_PYTHON") else {
        // Written directly, since the test runner hides `eprintln!` when a test passes.
        let note = "skipped: the comparison with OpenDP needs SPILLCHECK_OPENDP_PYTHON";
        return writeln!(std::io::stderr(), "{note}; scripts/test sets it").unwrap();
    };
    for (numerator, denominator) in SCALES {
        let theirs = opendp(&python, numerator as f64 / denominator as f64);
        let [right, wrong] = [4, 5].map(|quarters| {
            let ours =
                sample(|rng| rng.discrete_laplace(numerator * quarters, denominator * 4) as f64);
            distance(&ours, |x| share_up_to(&theirs, x))
        });
        println!("scale {numerator}/{denominator}: {right:.4} apart; a quarter wider, {wrong:.4}");
        assert!(right < 2.0 * limit() && wrong > 2.0 * limit());
    }
}
