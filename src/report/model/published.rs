//! The report of `tables`.

use itertools::Itertools;
use spillcheck_game::{Protected, TablesReport};
use spillcheck_published::{Cell, Finding, Options, Status};
use spillcheck_referee::Verdict;

use super::card::Card;
use super::drawing::{Drawing, Mark, Marks};
use super::redaction::Redaction;
use super::report::{Command, Deduction, Report};
use crate::report::text::quoted;
use crate::report::words::{count, listed};

const MAX_DEDUCTIONS: usize = 200;
const MAX_FINDINGS: usize = 5;

pub fn report(found: &TablesReport, options: &Options) -> Report {
    let name = listed(&found.pages.iter().map(|it| &it.file).dedup().collect_vec(), 5);
    let having = |status| found.audit.cells.iter().filter(|it| it.status == status).count() as u64;
    let [pinned, small, unsettled, narrowed] =
        [Status::Pinned, Status::Small, Status::Unsettled, Status::Narrowed].map(having);
    let parts = [
        (pinned, "pinned to one value"),
        (small, "proved small"),
        (unsettled, "not settled"),
        (narrowed, "narrowed to a range"),
    ];
    let parts = parts
        .iter()
        .filter(|it| it.0 > 0)
        .map(|(number, words)| format!("{} {words}", count(*number)))
        .join(", ");
    let finding = match (found.audit.cells.len(), &*parts) {
        (0, _) => "No figure is hidden or rounded.".into(),
        (all, "") => format!(
            "Hidden or rounded figures: {}. The others tell nothing more of them.",
            count(all as u64)
        ),
        (all, _) => format!("Hidden or rounded figures: {}; {parts}.", count(all as u64)),
    };
    let verdict = found.verdict();
    let headline = match verdict {
        Verdict::Leak => {
            format!("{} of the protected figures can be worked out", count(pinned + small))
        }
        Verdict::Inconclusive => "Some hidden figures could not be settled".into(),
        Verdict::NoLeakFound => "No hidden figure can be worked out".into(),
    };
    let mut card = Card::of_audit(name, verdict, finding, advice(found).into(), assumed(options));
    let unexplained = found.leaks().count() > 10;
    card.brief
        .remarks
        .extend(unexplained.then(|| "The report and --json explain more of them.".into()));
    found.protected.iter().for_each(|it| card.remark(protection(it)));
    let doubts = found.audit.doubts.iter().map(|it| format!("Not analysed: {it}."));
    doubts.clone().take(MAX_FINDINGS).for_each(|it| card.remark(it));
    let flagged = [
        ("Small counts that are shown", &found.audit.small),
        ("Cells that hold everyone in their row", &found.audit.unanimous),
    ];
    for (title, all) in flagged.into_iter().filter(|it| !it.1.is_empty()) {
        let line = |it: &Finding| format!("  {}: {}", found.pages[it.page].at(it.place), it.words);
        card.notes.push(format!("{title}: {}.", count(all.len() as u64)));
        card.notes.extend(all.iter().take(MAX_FINDINGS).map(line));
    }
    let mut report = Report::of_audit(Command::Tables, headline, card, Redaction::Derived);
    let deduction = |cell: &Cell| Deduction {
        conclusion: conclusion(found, cell),
        steps: cell.explanation.clone(),
    };
    report.deductions = found.leaks().take(MAX_DEDUCTIONS).map(deduction).collect();
    let marks = marks(found);
    let pages = found.pages.iter().zip(&marks).sorted_by_key(|(_, marks)| marks.is_empty());
    report.drawings = pages.map(|(page, marks)| Drawing::of(page, marks)).collect();
    report.read = found.audit.read.clone();
    let loose =
        found.audit.cells.iter().chain(&found.audit.inner).filter(|it| !it.is_tightest).count()
            as u64;
    let loose = (loose > 0).then(|| {
        format!("Ranges that hold the truth, but may not be the tightest: {}.", count(loose))
    });
    report.verdicts[0].brief.figures.extend(loose.clone());
    report.not_tested = doubts.chain(loose).chain(NOT_TESTED.map(String::from)).collect();
    report
}

const NOT_TESTED: [&str; 3] = [
    "What a reader knows from elsewhere, such as their own row, an earlier edition or another table.",
    "What the choice of hidden cells tells a reader who knows the rule, beyond what each mark says.",
    "A workbook's pictures and document properties.",
];

fn advice(found: &TablesReport) -> &'static str {
    match (found.verdict(), found.protected.is_some()) {
        (Verdict::Leak, false) => {
            "run this again with --protect DIR, which hides more cells until none follows."
        }
        (Verdict::Leak, true) => {
            "hiding cells cannot mend these. Merge their categories, or leave out a table."
        }
        (Verdict::Inconclusive, _) if !found.audit.doubts.is_empty() => {
            "mend or remove what was not analysed, and run this again."
        }
        (Verdict::Inconclusive, _) => {
            "publish fewer linked tables, or coarser ones, so that each cell can be settled."
        }
        (Verdict::NoLeakFound, _) if !found.audit.small.is_empty() => {
            "decide whether the small counts that are shown should be hidden too."
        }
        (Verdict::NoLeakFound, _) => {
            "check what was read, and audit these together with every other table about the same people."
        }
    }
}

fn assumed(options: &Options) -> Vec<String> {
    let rounded =
        options.rounding.map_or("exact".into(), |step| format!("the nearest multiple of {step}"));
    vec![format!(
        "every figure that is shown is {rounded}, none is negative, and a count under {} is small.",
        options.min_count
    )]
}

fn protection(Protected { files, leaks_before, hidden, blurred, .. }: &Protected) -> String {
    let blurred = if *blurred > 0 {
        format!(" Marks and percentages that told too much, and were changed: {blurred}.")
    } else {
        String::new()
    };
    let files = files.iter().map(|it| quoted(it)).join(", ");
    format!(
        "Cells that leaked before: {leaks_before}. More cells hidden: {hidden}.{blurred} Wrote {files}."
    )
}

pub fn range(cell: &Cell) -> String {
    match cell.high {
        None => format!("{} or more", cell.low),
        Some(high) if high == cell.low => high.to_string(),
        Some(high) => format!("{} to {high}", cell.low),
    }
}

pub fn conclusion(found: &TablesReport, cell: &Cell) -> String {
    let labels = cell.key.iter().map(|it| &it.1).join(", ");
    let place = cell.place.map(|(page, place)| format!(" ({})", found.pages[page].at(place)));
    format!("[{labels}] is {}{}", range(cell), place.unwrap_or_default())
}

/// For each page.
fn marks(found: &TablesReport) -> Vec<Marks> {
    let mut all = vec![Marks::new(); found.pages.len()];
    for it in found.audit.small.iter().chain(&found.audit.unanimous) {
        all[it.page].insert(it.place, (Mark::Flagged, None));
    }
    for (cell, (page, place)) in found.audit.cells.iter().filter_map(|it| Some((it, it.place?))) {
        let (mark, sign) = match cell.status {
            Status::Pinned => (Mark::Pinned, "= "),
            Status::Small => (Mark::Small, "is "),
            Status::Unsettled => (Mark::Unsettled, "is "),
            Status::Narrowed => (Mark::Narrowed, "is "),
            Status::Safe => (Mark::Safe, "is "),
        };
        all[page].insert(place, (mark, Some(format!("{sign}{}", range(cell)))));
    }
    for edit in found.protected.iter().flat_map(|it| &it.edits) {
        let (mark, _) = all[edit.page].entry(edit.place).or_insert((Mark::Added, None));
        *mark = Mark::Added.min(*mark);
    }
    all
}
