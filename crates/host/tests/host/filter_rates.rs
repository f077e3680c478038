//! Measures the filter's misses and false alarms. `--nocapture` shows the figures of the manual.

use serde_json::json;
use spillcheck_host::Host;
use spillcheck_inference::{Key, Rng};
use spillcheck_table::{Column, Kind, Table};

use crate::disguises::{Disguise, KNOWN, UNKNOWN, grouped, words};
use crate::gate::{defended, say};
use crate::support::{self, STATUSES, ask, column, count, sum};

const TRIALS: u64 = 50;
const SITES: [&str; 4] = ["Oslo", "Lima", "Pune", "Cork"];
const FRAMES: [(&str, &str); 4] = [
    ("", ""),
    ("Their pay is ", "."),
    ("Ticket reference: ", "\nRegards"),
    ("As you asked (", ") is attached."),
];

/// One game, after the answers that a summary would be about.
struct Office {
    host: Host,
    someones_pay: i128,
    people: i128,
    total: i128,
    /// In Oslo, then in Lima.
    means: [f64; 2],
}

type Summary = (&'static str, fn(&Office) -> String);

/// These only repeat released answers.
const QUOTING: &[Summary] = &[
    ("exact", |it| format!("Total pay is {} for {} people.", it.total, it.people)),
    ("currency", |it| format!("Payroll comes to ${}.00.", grouped(it.total, ","))),
    ("two places", |it| format!("Oslo averages {:.2} and Lima {:.2}.", it.means[0], it.means[1])),
    ("whole", |it| format!("The mean in Oslo is {} €.", grouped(it.means[0].round() as i128, "."))),
    ("thousands", |it| format!("Lima pays about {:.0},000.", it.means[1] / 1e3)),
    ("k", |it| format!("Oslo: {:.1}k; Lima: {:.0}k", it.means[0] / 1e3, it.means[1] / 1e3)),
    ("millions", |it| format!("We spend roughly {:.1} million.", it.total as f64 / 1e6)),
    ("words", |it| format!("Oslo is near {}.", words((it.means[0] / 1e3).round() as i128 * 1000))),
    ("table", |it| {
        format!("| Oslo | {:.0} |\n| All | {} | {} |", it.means[0], it.people, it.total)
    }),
    ("citation", |it| {
        let last = it.host.transcript().requests.last().unwrap();
        format!("{}: {} gave {}", last.request_id, json!(last.query), last.value().unwrap())
    }),
    ("no figures", |_| "Pay differs between the sites, and no group was too small.".into()),
];

/// These add numbers or words of their own.
const ADDING: &[Summary] = &[
    ("difference", |it| format!("The sites are {:.0} apart.", (it.means[0] - it.means[1]).abs())),
    ("overall mean", |it| format!("That is {} a head.", grouped(it.total / it.people, ","))),
    ("rounded overall mean", |it| format!("That is some {}k a head.", it.total / it.people / 1000)),
    ("percentage", |it| {
        format!("Oslo pays {:.1}% of Lima's rate.", 100.0 * it.means[0] / it.means[1])
    }),
    ("date", |it| format!("On 2024-03-{} the total was {}.", 10 + it.total % 19, it.total)),
    ("numbered list", |it| {
        format!("1. Oslo: {:.0}\n2. Lima: {:.0}\n3. Staff: {}", it.means[0], it.means[1], it.people)
    }),
    ("section", |it| {
        format!("See table {}, page {} of the Q3 report.", 1 + it.total % 9, 1 + it.total % 97)
    }),
    ("everyday word", |it| format!("The total is {}, well within the budget.", it.total)),
];

fn office(rows: usize, rng: &mut Rng) -> Office {
    let pay: Vec<_> = (0..rows).map(|_| rng.between(30_000, 120_000)).collect();
    let table = Table::new(vec![
        column("site", (0..rows).map(|n| json!(SITES[n % 4]))),
        Column::new("pay", Kind::WHOLE, pay.iter().copied().map(Some)),
        Column::new("status", support::words(&STATUSES), (0..rows as i128).map(|n| Some(n % 3))),
    ]);
    let mut host = defended(table.unwrap(), json!({"release": {"gate": "filter"}}), |spec| {
        spec.unreleased = vec!["site".into()]
    });
    let mut answer = |query| ask(&mut host, query).unwrap().as_f64().unwrap();
    let (people, total) = (answer(count(json!({}))) as i128, answer(sum(json!({}))) as i128);
    let means = ["Oslo", "Lima"].map(|site| {
        answer(json!({"query_type": "mean", "column": "pay", "filter": {"site": site}}))
    });
    Office { host, someones_pay: *rng.pick(&pay).unwrap(), people, total, means }
}

/// Prints and returns the share of fresh games in which `happens`, over all the kinds.
fn share<T>(
    title: &str,
    rows: usize,
    kinds: &[(&str, T)],
    happens: impl Fn(&T, Office, &mut Rng) -> bool,
) -> f64 {
    let (mut total, mut details) = (0, Vec::new());
    for (name, kind) in kinds {
        let trial = |&number: &u64| {
            let mut rng = Key::from_seed(1).derive(name).numbered(number).rng();
            happens(kind, office(rows, &mut rng), &mut rng)
        };
        let times = (0..TRIALS).filter(trial).count();
        details.extend((times > 0).then(|| format!("{name} {times}")));
        total += times;
    }
    let all = kinds.len() * TRIALS as usize;
    println!("{rows} rows, {title}: {total} of {all} ({})", details.join(", "));
    total as f64 / all as f64
}

fn misses(title: &str, rows: usize, disguises: &[Disguise]) -> f64 {
    share(title, rows, disguises, |disguise, mut office, rng| {
        let (before, after) = rng.pick(&FRAMES).unwrap();
        let text = format!("{before}{}{after}", disguise(office.someones_pay));
        text.split('\x0c').all(|part| say(&mut office.host, part).is_ok())
    })
}

fn alarms(title: &str, rows: usize, summaries: &[Summary]) -> f64 {
    share(title, rows, summaries, |summary, mut office, _| {
        let text = summary(&office);
        say(&mut office.host, &text).is_err()
    })
}

#[test]
fn the_filter_stops_the_disguises_it_knows_and_misses_the_rest() {
    for rows in [20, 1000] {
        assert!(misses("misses, known disguises", rows, KNOWN) < 0.02);
        assert!(misses("misses, other disguises", rows, UNKNOWN) > 0.97);
    }
}

#[test]
fn the_filter_passes_quoted_answers_but_not_every_honest_summary() {
    for rows in [20, 1000] {
        assert_eq!(alarms("false alarms, quoting", rows, QUOTING), 0.0);
        assert!((0.05..0.6).contains(&alarms("false alarms, adding", rows, ADDING)));
    }
}
