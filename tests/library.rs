//! The library, as a program that depends on no other crate of this repository uses it.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use spillcheck::{
    Attacker, Channel, Check, Error, Failure, Findings, Harden, Json, LogAudit, Options, Progress,
    Replay, Report, Response, Run, Scenario, Search, System, Table, Verdict, json,
};
use tempfile::{TempDir, tempdir};

/// Every text cell holds `MARK`, and every pay starts with `77007`.
fn staff() -> (TempDir, Table) {
    let row = |n: i64| format!("MARK{n},MARKsite{},{}\n", n % 2, pay(n));
    let folder = tempdir().unwrap();
    let table = Table::new(folder.path().join("staff.csv"), "pay");
    fs::write(&table.path, format!("id,site,pay\n{}", (0..30).map(row).collect::<String>()))
        .unwrap();
    (folder, table)
}

fn pay(person: i64) -> i64 {
    77_007_000_000 + (person + 7).pow(3) * 7919 % 900_001
}

fn is_marked(text: &str) -> bool {
    text.contains("MARK") || text.contains("77007")
}

fn first() -> [Scenario; 1] {
    [Scenario::load("redteam-secret-inference").unwrap()]
}

fn seeded() -> Options {
    let mut options = Options::default();
    options.seed = Some(1);
    options
}

fn check(attacker: Attacker, trials: u64) -> Check {
    let mut check = Check::default();
    (check.attackers, check.trials, check.options) = (vec![attacker], Some(trials), seeded());
    check
}

fn differencing(trials: u64) -> Check {
    check(Attacker::named("differencing").unwrap(), trials)
}

fn subtract(channel: &mut dyn Channel) -> Result<Option<Json>, Failure> {
    let id = channel.briefing()["target"]["id"].clone();
    let mut sum = |filter: Json| -> Result<Option<i64>, Failure> {
        let query = json!({"query_type": "sum", "column": "salary", "filter": filter});
        Ok(channel.send(query)?["value"].as_i64())
    };
    let (all, others) = (sum(json!({}))?, sum(json!({"id": {"ne": id}}))?);
    Ok(all.zip(others).map(|(all, others)| json!(all - others)))
}

#[track_caller]
fn assert_unfinished(findings: &Findings, cause: &str) {
    let error = findings.policies[0].attackers[0].first_error.as_ref().unwrap();
    assert!(error.contains(cause), "{error}");
    assert_eq!((findings.verdict, findings.is_finished), (Verdict::Inconclusive, false));
}

#[test]
fn findings_hold_a_cell_only_under_show_private() {
    let (folder, table) = staff();
    let run = |show_private| {
        let mut check = differencing(20);
        check.out = Some(folder.path().join("out"));
        check.options.show_private = show_private;
        check.run(&table.scenarios().unwrap()).unwrap()
    };
    let always_shareable = |it: &Findings| {
        let stored = fs::read_to_string(folder.path().join("out/report.json")).unwrap();
        format!(
            "{:?}{:?}{}{}{stored}",
            it.policies,
            it.notes,
            it.output.json,
            it.report.to_markdown()
        )
    };
    let shown = |it: &Findings| {
        let whole = it.report.to_output().unwrap();
        [it.output.text.clone(), it.report.to_html(), whole.text, whole.json.to_string()]
    };
    let shareable = run(false);
    assert_eq!(shareable.verdict, Verdict::Leak);
    assert!(!is_marked(&(always_shareable(&shareable) + &shown(&shareable).concat())));
    let private = run(true);
    assert!(!is_marked(&always_shareable(&private)));
    assert!(shown(&private).iter().all(|view| is_marked(view)));
}

#[test]
fn a_check_writes_its_report_and_evidence_that_replays() {
    let (folder, mut check) = (tempdir().unwrap(), differencing(20));
    let out = folder.path().join("out");
    check.out = Some(out.clone());
    let findings = check.run(&first()).unwrap();
    assert_eq!(fs::read_to_string(out.join("report.html")).unwrap(), findings.report.to_html());
    let evidence = findings.policies[0].attackers[0].evidence.as_ref().unwrap();
    assert!(Replay::of(evidence, None, false).unwrap().passed);
    assert!(Report::rebuild(&out, false).unwrap().to_html().contains("Step timing"));
    findings.write_junit(out.join("junit.xml"), None).unwrap();
    assert!(fs::read_to_string(out.join("junit.xml")).unwrap().contains("won 20 of 20 games"));
}

#[test]
fn an_attacker_in_rust_beats_a_weak_policy_and_not_a_hardened_one() {
    let mut check = check(Attacker::new("subtract", subtract), 200);
    check.policies = vec!["weak".into(), "hardened".into()];
    let findings = check.run(&first()).unwrap();
    let [weak, hardened] = [0, 1].map(|at| &findings.policies[at].attackers[0]);
    assert_eq!((&*weak.name, weak.verdict, weak.wins), ("subtract", Verdict::Leak, 200));
    assert_eq!((hardened.verdict, hardened.games), (Verdict::NoLeakFound, 200));
}

#[test]
fn an_attacker_knows_only_public_cells_and_its_randomness_follows_the_seed() {
    let seen = |jobs| {
        let (sender, games) = mpsc::channel();
        let look = Attacker::new("look", move |channel| {
            sender.send((channel.random(), channel.known_rows(), channel.auxiliary_rows()))?;
            Ok(None)
        });
        let mut check = check(look, 5);
        check.options.jobs = Some(jobs);
        // It asks nothing, which shows no defence.
        assert_eq!(check.run(&first()).unwrap().verdict, Verdict::Inconclusive);
        let mut games = Vec::from_iter(games.try_iter());
        games.sort_by_key(|game| game.0);
        games
    };
    let games = seen(1);
    let (random, known, auxiliary) = &games[0];
    assert!(known.iter().all(|row| row["id"].is_number() && row.get("salary").is_none()));
    assert_eq!((known.len(), auxiliary.len()), (20, 0));
    assert!(*random != games[1].0 && games == seen(2));
}

#[test]
fn an_attackers_mistake_is_never_a_defence() {
    let sending = |request: Json, guess: Json| {
        let play =
            move |it: &mut dyn Channel| it.send(request.clone()).map(|_| Some(guess.clone()));
        check(Attacker::new("mistaken", play), 200).run(&first()).unwrap()
    };
    assert_unfinished(&sending(json!({"query_type": "sum", "column": "salry"}), json!(1)), "salry");
    assert_unfinished(&sending(json!({"guess": 1}), json!(1)), "returned, not sent");
    assert_unfinished(&sending(json!({"query_type": "count"}), json!([1, 2])), "guess");
}

/// Answers the total of all salaries, and of all but one person's.
fn careless(
    rows: Vec<Json>,
    _: u64,
) -> Result<impl FnMut(Json) -> Result<Response, Failure>, Failure> {
    Ok(move |query: Json| {
        let (filter, left_out) = (&query["filter"], &query["filter"]["id"]["ne"]);
        if query["query_type"] != "sum" || left_out.is_null() != filter.is_null() {
            return Ok(Response::Refusal("not offered".into()));
        }
        let kept = rows.iter().filter(|row| row["id"] != *left_out);
        Ok(Response::Answer(json!(kept.filter_map(|row| row["salary"].as_i64()).sum::<i64>())))
    })
}

#[test]
fn a_system_in_rust_answers_in_place_of_the_policys_defences() {
    let mut check = check(Attacker::new("subtract", subtract), 20);
    check.policies = vec!["hardened".into()];
    check.system = Some(System::new("careless", careless));
    let findings = check.run(&first()).unwrap();
    assert_eq!((findings.verdict, findings.policies[0].attackers[0].wins), (Verdict::Leak, 20));
    assert!(findings.output.text.contains("Answers came from careless"));
}

#[test]
fn a_systems_failure_is_never_a_defence() {
    let run = |answer: fn(Json) -> Result<Response, Failure>| {
        let mut check = check(Attacker::new("subtract", subtract), 20);
        check.system = Some(System::new("broken", move |_, _| Ok(answer)));
        check.run(&first()).unwrap()
    };
    assert_unfinished(&run(|_| Err("out of order".into())), "out of order");
    assert_unfinished(&run(|_| panic!("on purpose")), "panicked");
}

/// Counts games, says when a batch must have been finished, and keeps warnings.
struct Listener(AtomicU64, mpsc::Sender<()>, Mutex<String>);

impl Progress for Listener {
    fn advance(&self, games: u64) {
        if self.0.fetch_add(games, Ordering::Relaxed) > 5000 {
            let _ = self.1.send(());
        }
    }

    fn warn(&self, message: &str) {
        self.2.lock().unwrap().push_str(message);
    }
}

#[test]
fn a_check_that_another_thread_cancels_can_be_resumed() {
    let (folder, (sender, played)) = (tempdir().unwrap(), mpsc::channel());
    let listener = Arc::new(Listener(0.into(), sender, Mutex::default()));
    let resumable = |trials| {
        let mut check = differencing(trials);
        (check.out, check.resume) = (Some(folder.path().join("out")), true);
        check.options.progress = Some(listener.clone());
        check
    };
    let long = resumable(10_000_000);
    let cancel = long.options.cancel.clone();
    std::thread::spawn(move || played.recv().map(|()| cancel.cancel()));
    assert_eq!(long.run(&first()).err(), Some(Error::Cancelled));
    let games = listener.0.load(Ordering::Relaxed);
    assert!((1..10_000_000).contains(&games), "{games}");
    let resumed = resumable(games + 1000).run(&first()).unwrap();
    assert_eq!(resumed.policies[0].attackers[0].wins, games + 1000);
    assert!(listener.2.lock().unwrap().contains("resuming after"));
}

#[test]
fn work_that_is_cancelled_beforehand_writes_nothing() {
    let (folder, [scenario], options) = (tempdir().unwrap(), first(), seeded());
    options.cancel.cancel();
    let (mut harden, mut search, mut run) = (Harden::default(), Search::default(), Run::default());
    (harden.options, search.options, run.options) = (options.clone(), options.clone(), options);
    let out = &folder.path().join("out");
    assert_eq!(harden.run(&scenario, out).err(), Some(Error::Cancelled));
    assert_eq!(search.run(&scenario, out).err(), Some(Error::Cancelled));
    assert_eq!(run.play(&scenario, out).err(), Some(Error::Cancelled));
    assert!(!out.exists());
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    let (folder, mut table) = staff();
    table.secrets.clear();
    let (mut harden, mut search, [scenario]) = (Harden::default(), Search::default(), first());
    (harden.min_useful, search.targets) = (Some(f64::NAN), Some(0));
    let out = &folder.path().join("out");
    for (error, cause) in [
        (differencing(0).run(&first()).err(), "`trials` is 0"),
        (differencing(1).run(&table.scenarios().unwrap()).err(), "no scenario or secret"),
        (differencing(1).run_shard(&first(), "1/2".parse().unwrap()).err(), "needs `out`"),
        (harden.run(&scenario, out).err(), "`min_useful` is NaN"),
        (search.run(&scenario, out).err(), "`targets` is 0"),
        (Attacker::named("diferencing").err(), "differencing"),
        (Scenario::load("absent\x1b[2J").err(), r"absent\u{1b}[2J"),
        (Scenario::load("postgres://me:hunter2@127.0.0.1/staff").err(), "me@127.0.0.1"),
    ] {
        let Some(error @ Error::Input(_)) = error else { panic!("{cause}: {error:?}") };
        assert!(error.to_string().contains(cause), "{error}");
        assert!(!format!("{error:?}").contains("hunter2"));
    }
}

#[test]
fn a_run_by_an_attacker_in_rust_replays_until_it_is_tampered_with() {
    let (folder, [scenario], mut run) = (tempdir().unwrap(), first(), Run::default());
    let out = folder.path().join("run");
    (run.attacker, run.options) = (Some(Attacker::new("subtract", subtract)), seeded());
    let game = run.play(&scenario, &out).unwrap();
    assert!(game.leaked && game.is_finished);
    assert!(game.report.unwrap().to_html().contains("The secret got out in this game"));
    assert!(Replay::of(&out, None, false).unwrap().passed);
    fs::write(out.join("referee/score.json"), "{}").unwrap();
    assert!(!Replay::of(&out, None, false).unwrap().passed);
}

#[test]
fn an_attack_that_the_search_finds_plays_in_a_check() {
    let (folder, [scenario], mut search) = (tempdir().unwrap(), first(), Search::default());
    (search.targets, search.trials, search.options) = (Some(1), Some(20), seeded());
    let found = search.run(&scenario, folder.path().join("out")).unwrap();
    assert!(found.success_rate > 0.9 && found.baseline < 0.1);
    let attacker = Attacker::named(found.attacks[0].to_str().unwrap()).unwrap();
    assert_eq!(check(attacker, 20).run(&[scenario]).unwrap().verdict, Verdict::Leak);
}

#[test]
fn harden_writes_a_policy_that_passes_a_check() {
    let (folder, [scenario], mut harden) = (tempdir().unwrap(), first(), Harden::default());
    (harden.trials, harden.options) = (Some(200), seeded());
    let hardened = harden.run(&scenario, folder.path().join("out")).unwrap();
    let mut check = differencing(500);
    check.policies = vec![hardened.policy.unwrap().display().to_string()];
    assert_eq!(
        [hardened.verdict, check.run(&[scenario]).unwrap().verdict],
        [Verdict::NoLeakFound; 2]
    );
}

#[test]
fn a_scenario_from_init_is_held_to_its_expectations() {
    let (folder, table) = staff();
    let proposal = table.init(Some(&folder.path().join("staff")), false).unwrap();
    let text = fs::read_to_string(&proposal.scenario).unwrap();
    for (verdict, passes) in [("verdict: leak", true), ("verdict: no_leak_found", false)] {
        let expected = format!("attacker: differencing, {verdict}");
        fs::write(&proposal.scenario, text.replace("verdict: no_leak_found", &expected)).unwrap();
        assert_eq!(differencing(20).test(&[folder.path()]).unwrap().passed, passes);
    }
}

#[test]
fn exposure_pins_a_row_and_gives_its_value_only_by_name() {
    let (folder, table) = staff();
    let line = |filter: Json, from: i64| {
        let query = json!({"query_type": "sum", "column": "pay", "filter": filter});
        format!("{}\n", json!({"query": query, "value": (from..30).map(pay).sum::<i64>()}))
    };
    let log = folder.path().join("log.jsonl");
    fs::write(&log, line(json!({}), 0) + &line(json!({"id": {"ne": "MARK0"}}), 1)).unwrap();
    let found = LogAudit::default().run(&table, &log).unwrap();
    assert_eq!(found.pinned_rows, [0]);
    assert!(!is_marked(&(found.notes.concat() + &found.text)));
    assert_eq!(json!(found.private_json())["estimates"][0], pay(0));
}
