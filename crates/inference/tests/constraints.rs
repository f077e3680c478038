//! The constraint system, held to full enumeration.

use spillcheck_inference::{Bounds, Constraint, ConstraintSystem, Key};

const PAIRS: [&[i8]; 3] = [&[1, 1, 0], &[1, 0, 1], &[0, 1, 1]];

fn system(unknowns: Bounds, sums: &[(&[i8], Bounds)]) -> ConstraintSystem {
    let constraints = sums.iter().map(|(vector, bounds)| Constraint::new(vector, *bounds));
    ConstraintSystem::new(vec![unknowns; sums[0].0.len()], constraints.collect())
}

fn dot(vector: &[i8], values: &[i128]) -> i128 {
    vector.iter().zip(values).map(|(&by, value)| i128::from(by) * value).sum()
}

#[test]
fn three_rough_pairs_bound_an_unknown_that_propagation_cannot() {
    let system = system(Bounds::ANY, &PAIRS.map(|pair| (pair, Bounds::between(98, 102))));
    assert_eq!(system.unknowns()[0], Bounds::ANY);
    assert_eq!(system.range(&[1, 0, 0]), Bounds::between(47, 53));
}

#[test]
fn two_bits_that_sum_to_two_are_pinned_and_cannot_sum_to_three() {
    let bits = |sum| system(Bounds::between(0, 1), &[(PAIRS[0], Bounds::exactly(sum))]);
    assert_eq!(bits(2).unknowns()[..2], [Bounds::exactly(1); 2]);
    assert!(!bits(3).is_consistent());
    assert_eq!(bits(3).range(&[1, 0, 0]), Bounds::between(0, 1));
}

#[test]
fn equations_with_only_a_fractional_solution_contradict_each_other() {
    let system = system(Bounds::ANY, &PAIRS.map(|pair| (pair, Bounds::exactly(1))));
    assert_eq!(system.value(&[1, 0, 0]), None);
    assert!(!system.is_consistent());
}

#[test]
fn values_of_36_digits_are_solved_exactly() {
    let mut rng = Key::from_seed(1).rng();
    let values: Vec<_> = (0..40).map(|_| rng.between(-10i128.pow(36), 10i128.pow(36))).collect();
    let equation = |_| {
        let vector: Vec<_> = values.iter().map(|_| rng.between(-1, 1) as i8).collect();
        Constraint::new(&vector, Bounds::exactly(dot(&vector, &values)))
    };
    let system = ConstraintSystem::new(vec![Bounds::ANY; 40], (0..50).map(equation).collect());
    assert_eq!(system.unknowns(), Vec::from_iter(values.into_iter().map(Bounds::exactly)));
}

#[test]
fn every_range_holds_every_solution_and_nearly_all_are_the_tightest() {
    let (mut rng, mut ranges, mut tightest) = (Key::from_seed(2).rng(), 0, 0);
    let all: Vec<Vec<_>> =
        (0..1024).map(|n| (0..5).map(|at| n >> (2 * at) & 3).collect()).collect();
    for _ in 0..300 {
        let (truth, count) = (&all[rng.index(all.len())], 1 + rng.index(5));
        let sum = |_| {
            let vector: Vec<_> = (0..5).map(|_| [0, 0, 1, 1, -1][rng.index(5)]).collect();
            let bounds = Bounds::exactly(dot(&vector, truth)).widened([0, 0, 1][rng.index(3)]);
            (vector, bounds)
        };
        let sums: Vec<_> = (0..count).map(sum).collect();
        let borrowed: Vec<_> = sums.iter().map(|(vector, bounds)| (&**vector, *bounds)).collect();
        let system = system(Bounds::between(0, 3), &borrowed);
        assert!(system.is_consistent());
        let fits = |values: &&Vec<_>| {
            sums.iter().all(|(vector, bounds)| bounds.contains(dot(vector, values)))
        };
        let solutions: Vec<_> = all.iter().filter(fits).collect();
        for goal in (0..5).map(|at| system.unit(at)).chain([vec![1, -1, 0, 1, 0]]) {
            let each = solutions.iter().map(|values| Bounds::exactly(dot(&goal, values)));
            let (true_range, found) = (each.reduce(Bounds::hull).unwrap(), system.range(&goal));
            assert_eq!(found.meet(true_range), true_range, "{sums:?}");
            (ranges, tightest) = (ranges + 1, tightest + usize::from(found == true_range));
        }
    }
    assert!(tightest * 100 >= ranges * 97, "{tightest} of {ranges}");
}
