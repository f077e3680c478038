//! A few lines of arithmetic that show a cell's range.

use spillcheck_inference::{Derivation, Side, Term};
use spillcheck_table::OrderBy;

use crate::solution::Solution;

const MOST_LINES: usize = 6;
/// Further terms of a line are added up.
const MOST_TERMS: usize = 12;

/// Each line rests on those before it, and on the figures.
pub(crate) fn explain(solution: &Solution, unknown: usize) -> Vec<String> {
    let ranges = &solution.ranges;
    let mut steps: Vec<_> =
        Side::BOTH.iter().filter_map(|&side| ranges.last_step(unknown, side)).collect();
    let is_whole = |&step: &usize| {
        let terms = ranges.derivation(step).terms;
        !terms.is_empty() && terms.iter().all(|it| it.is_fixed)
    };
    // Where the other cells are all known, one sum gives both ends.
    steps = steps.iter().copied().find(is_whole).map_or(steps.clone(), |step| vec![step]);
    let (mut lines, mut at) = (Vec::<(usize, String)>::new(), 0);
    while let Some(&step) = steps.get(at).filter(|_| lines.len() < MOST_LINES) {
        let derivation = ranges.derivation(step);
        let line = line(solution, &derivation);
        lines.extend(lines.iter().all(|it| it.1 != line).then_some((step, line)));
        let earlier: Vec<_> = derivation
            .terms
            .iter()
            .filter_map(|it| it.step)
            .filter(|it| !steps.contains(it))
            .collect();
        steps.extend(earlier);
        at += 1;
    }
    lines.order_by_key(|it| it.0);
    let rest = (at < steps.len())
        .then(|| "Other hidden cells that are used here follow in the same way.".into());
    let given =
        Side::BOTH.into_iter().filter(|&side| ranges.last_step(unknown, side).is_none()).count();
    let source = if solution.ratios.iter().any(|(it, _)| it.count == unknown || it.base == unknown)
    {
        "what is shown, percentages included,"
    } else {
        "what is shown,"
    };
    let is_equation =
        lines.last().is_some_and(|it| it.1.starts_with(&format!("{} = ", solution.name(unknown))));
    let given = (given > 0 && !is_equation).then(|| {
        format!(
            "By {source} {} is {}.",
            solution.name(unknown),
            solution.words(solution.given[unknown])
        )
    });
    given.into_iter().chain(rest).chain(lines.into_iter().map(|it| it.1)).collect()
}

fn line(
    solution: &Solution,
    Derivation { unknown, side, end, terms, denominator, .. }: &Derivation,
) -> String {
    let (name, end) = (solution.name(*unknown), solution.number(*end));
    let is_known = |term: &Term| term.is_fixed;
    let relation = match side {
        _ if !terms.is_empty() && terms.iter().all(is_known) => "=",
        Side::Low => ">=",
        Side::High => "<=",
    };
    if terms.is_empty() {
        return format!("{name} {relation} {end}, since no whole numbers fit the totals otherwise");
    }
    let mut shown: Vec<_> = terms.iter().filter(|it| it.end != 0).collect();
    shown.order_by_key(|it| (it.coefficient < 0, it.step.is_none() && is_known(it)));
    let rest = shown.split_off(shown.len().min(MOST_TERMS));
    let weight = |term: &Term| term.coefficient as f64 / *denominator as f64;
    let sign = |amount: f64| if amount < 0.0 { " - " } else { " + " };
    let mut sum = String::new();
    for term in shown {
        let times = Some((weight(term).abs() * 1e3).round() / 1e3)
            .filter(|it| *it != 1.0)
            .map(|it| format!("{it} x "));
        let limit = if is_known(term) {
            ""
        } else if term.side == Side::Low {
            "at least "
        } else {
            "at most "
        };
        sum += &format!(
            "{}{}{} {limit}{}",
            sign(weight(term)),
            times.unwrap_or_default(),
            solution.name(term.unknown),
            solution.number(term.end)
        );
    }
    let more: f64 = rest.iter().map(|it| weight(it) * solution.number(it.end).to_f64()).sum();
    sum.extend((!rest.is_empty()).then(|| {
        format!("{}{} from {} more cells", sign(more), (more.abs() * 1e3).round() / 1e3, rest.len())
    }));
    let sum = sum.strip_prefix(" + ").map_or_else(|| format!("0{sum}"), String::from);
    format!("{name} {relation} {sum}, which gives {end}")
}
