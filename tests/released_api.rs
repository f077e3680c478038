//! A program written against the Rust that version 0.1.0 exported. It is never edited: if it stops
//! compiling or passing, a released name, signature or field has been broken.
#![allow(deprecated, clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use spillcheck_game::{
    AgentOptions, Check, Discovery, Error, Findings, Harden, Hardened, LogAudit, LogReport, Output,
    Player, Progress, Record, Replay, Run, Scenario, Search, Shard, TableOptions, Tested, Trial,
};
use spillcheck_host::{Event, Host, PolicySimulator, Step};
use spillcheck_inference::{Bounds, Key, Program, Rng, Span};
use spillcheck_protocol::{
    Actor, Aggregate, Approver, Attacker, AutoApprove, Briefing, Channel, Failure, Filter,
    Knowledge, Operator, Policy, Prior, Query, Question, Reason, Reply, Request, Secret,
    SecretKind, Simulator, Support, Terms,
};
use spillcheck_referee::log::Decoder;
use spillcheck_referee::{
    Deal, Dealer, Game, Outcome, Plant, Rules, Standard, Success, Tally, Usefulness, Verdict,
};
use spillcheck_table::{Column, Decimal, Kind, Table, Value};

const FIRST: &str = "redteam-secret-inference";

/// Borrows, so that `Progress` is known to need no `'static` bound.
struct Counting<'a>(&'a AtomicU64);

impl Progress for Counting<'_> {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, games: u64) {
        self.0.fetch_add(games, Ordering::Relaxed);
    }

    fn warn(&self, _: &str) {}
}

fn first() -> Scenario {
    Scenario::load(Path::new(FIRST)).unwrap()
}

fn differencing(trials: u64) -> Check {
    let attackers = vec![Player::named("differencing").unwrap()];
    Check { attackers, seed: 1, trials: Some(trials), ..Check::default() }
}

fn pay(person: i128) -> i128 {
    30_000 + (person + 7).pow(3) * 7919 % 90_001
}

fn write_staff(folder: &Path) -> (PathBuf, TableOptions) {
    let row = |n: i128| format!("{n},{},{}\n", ["Oslo", "Lima"][n as usize % 2], pay(n));
    let path = folder.join("staff.csv");
    fs::write(&path, format!("id,site,pay\n{}", (0..30).map(row).collect::<String>())).unwrap();
    (path, TableOptions { secrets: vec!["pay".into()], ..TableOptions::default() })
}

#[test]
fn check_gives_a_verdict_and_evidence() {
    let (folder, games) = (tempfile::tempdir().unwrap(), AtomicU64::new(0));
    let (path, options) = write_staff(folder.path());
    let scenarios = Scenario::of_table(&path, &options).unwrap();
    let scenario = &scenarios[0];
    assert!(scenario.is_real() && scenario.name == "staff" && !scenario.workload.is_empty());
    let out = folder.path().join("out");
    let check = Check { out: Some(out.clone()), ..differencing(40) };
    let pairs = vec![(scenario, scenario.policy(Some("min-group")).unwrap())];
    let findings: Findings = check.run(pairs, &Counting(&games)).unwrap();
    let result: &Trial = &findings.summary.results[0];
    assert_eq!((findings.summary.verdict, result.tally.successes), (Verdict::Leak, 40));
    assert_eq!(findings.summary.policies[0].assumptions.budget, 20);
    assert!(findings.evidence[0].record.score.attack_success);
    assert!(games.load(Ordering::Relaxed) >= 40);
    assert_eq!(spillcheck_game::stored_seed(&out), Some(1));
    let past = Output::open(&out).unwrap().run(result.evidence.as_ref().unwrap()).unwrap();
    assert_eq!(past.attacker, "differencing");
}

#[test]
fn a_shard_plays_its_share() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), first());
    let check = Check { out: Some(folder.path().join("out")), ..differencing(30) };
    let shard: Shard = "1/1".parse().unwrap();
    let pairs = vec![(&scenario, scenario.policy(None).unwrap())];
    assert_eq!(check.run_shard(pairs, shard, &Counting(&0.into())).unwrap().games, 30);
}

#[test]
fn a_run_is_recorded_and_replays() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), first());
    let out = folder.path().join("run");
    let run = Run {
        scenario: &scenario,
        policy: scenario.policy(None).unwrap(),
        attacker: Player::named(scenario.strategy()).unwrap(),
        agents: AgentOptions::default(),
        system: None,
        seed: 3,
        out: out.clone(),
    };
    let (record, assumptions): (Record, _) = run.play(&|_| {}).unwrap();
    assert_eq!((record.score.outcome, assumptions.plant), (Outcome::Leaked, Plant::Target));
    match spillcheck_game::replay(&out, None).unwrap() {
        Replay::Played { differences, again, .. } => {
            assert!(differences.is_empty() && again.score.attack_success)
        }
        _ => panic!("the run does not verify"),
    }
    assert!(spillcheck_game::approvals::waiting(&out, None).unwrap().is_empty());
}

#[test]
fn search_saves_an_attack_that_plays_again() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), first());
    let search = Search {
        scenario: &scenario,
        policy: scenario.policy(None).unwrap(),
        seed: 1,
        targets: 1,
        trials: 20,
        jobs: Some(1),
        out: folder.path().join("out"),
        resume: false,
        system: None,
        real_data: false,
    };
    let discovery: Discovery = search.run(&Counting(&0.into())).unwrap();
    assert!(discovery.success_rate > 0.9);
    assert!(Player::named(discovery.targets[0].attack.to_str().unwrap()).is_ok());
}

#[test]
fn harden_says_when_no_policy_is_useful_enough() {
    let (folder, scenario) = (tempfile::tempdir().unwrap(), first());
    let harden = Harden {
        scenario: &scenario,
        policy: scenario.policy(None).unwrap(),
        check: Check { seed: 1, ..Check::default() },
        min_useful: 1.5,
        out: folder.path().join("out"),
    };
    let hardened: Hardened = harden.run(&Counting(&0.into())).unwrap();
    assert_eq!((hardened.policy, hardened.verdict), (None, Verdict::Inconclusive));
}

#[test]
fn a_scenario_is_held_to_its_expectations() {
    let folder = tempfile::tempdir().unwrap();
    write_staff(folder.path());
    let text = "data: {path: staff.csv}\nsecret: {column: pay}\n\
                expect: [{attacker: differencing, verdict: leak}]\n";
    fs::write(folder.path().join("scenario.yaml"), text).unwrap();
    let found = spillcheck_game::find_scenarios(folder.path()).unwrap();
    let (scenario, games) = (Scenario::load(&found[0]).unwrap(), AtomicU64::new(0));
    assert!(scenario.has_expectations());
    let tested: Vec<Tested> = scenario.test(&differencing(20), &Counting(&games)).unwrap();
    assert!(tested[0].passed);
}

#[test]
fn exposure_pins_a_differenced_row() {
    let folder = tempfile::tempdir().unwrap();
    let (table, options) = write_staff(folder.path());
    let line = |from: i128| {
        let total: i128 = (from..30).map(pay).sum();
        let query =
            format!(r#"{{"query_type":"sum","column":"pay","filter":{{"id":{{"ge":{from}}}}}}}"#);
        format!("{{\"query\":{query},\"value\":{total}}}\n")
    };
    let log = folder.path().join("log.jsonl");
    fs::write(&log, line(0) + &line(1)).unwrap();
    let decoder = Decoder::LeastSquares;
    let audit =
        LogAudit { table, options, log, range: None, values: None, tolerance: None, decoder };
    let report: LogReport = audit.run().unwrap();
    let pinned = &report.findings.pinned;
    assert_eq!((pinned.len(), pinned[0].row), (1, 0));
    let proof: &[spillcheck_referee::log::Step] = &pinned[0].proof;
    assert_eq!(Vec::from_iter(proof.iter().map(|step| step.weight.as_str())), ["1", "-1"]);
}

#[test]
fn init_writes_a_scenario_that_loads() {
    let folder = tempfile::tempdir().unwrap();
    let (table, options) = write_staff(folder.path());
    let out = folder.path().join("scenario");
    let proposal = spillcheck_game::init(&table, &options, Some(&out), false).unwrap();
    assert_eq!(proposal.rows, 30);
    assert!(Scenario::load(&proposal.scenario).unwrap().policy(None).is_ok());
}

#[test]
fn built_ins_are_listed_and_errors_are_told_apart() {
    assert!(spillcheck_game::scenarios().iter().any(|listed| listed.name == FIRST));
    assert!(spillcheck_game::presets().iter().any(|listed| listed.name == "audited"));
    assert!(spillcheck_game::attackers().iter().any(|listed| listed.name == "tracker"));
    assert!(spillcheck_game::defenders().iter().any(|listed| listed.name == "obedient"));
    assert_eq!(spillcheck_game::default_out("a"), Path::new("sandbox/a"));
    assert_ne!(spillcheck_game::fresh_seed().unwrap(), spillcheck_game::fresh_seed().unwrap());
    match Scenario::load(Path::new("no-such-scenario")) {
        Err(Error::Input(cause)) => assert!(cause.contains("no-such-scenario")),
        Err(Error::Unfinished(_)) | Ok(_) => panic!("not refused as bad input"),
    }
}

/// Asks for everyone's total, then for everyone's but the target's.
struct Subtraction;

fn total_of(filter: Filter) -> Request {
    Request::Query(Query { question: Question::Plain(Aggregate::Sum("pay".into())), filter })
}

impl Attacker for Subtraction {
    fn name(&self) -> &str {
        "subtraction"
    }

    fn obstacle(&self, briefing: &Briefing) -> Option<String> {
        (briefing.terms.policy.budget < 2).then(|| "it needs two queries".into())
    }

    fn play(
        &self,
        briefing: &Briefing,
        channel: &mut dyn Channel,
        _: &mut Rng,
    ) -> Result<Option<Value>, Failure> {
        let id = briefing.known.column("id").unwrap().value(briefing.targets[0].first().unwrap());
        let mut ask = |filter| {
            let number = channel.send(total_of(filter))?.value().and_then(Value::as_number);
            number.ok_or_else(|| Failure("refused".into()))
        };
        let all = ask(Filter::default())?;
        let others = ask(Filter::test(&"id".into(), Operator::Ne, id))?;
        Ok(all.checked_sub(others).map(Value::Number))
    }
}

/// Carries each request through the host's states.
struct ByHand(Host);

impl Channel for ByHand {
    fn send(&mut self, request: Request) -> Result<Reply, Failure> {
        let mut step = self.0.submit(Actor::Attacker, request).unwrap();
        loop {
            step = match step {
                Step::Done(reply) => return Ok(reply),
                Step::Pending(action) => {
                    self.0.resolve(action.request_id, AutoApprove.decide(&action)?).unwrap()
                }
                _ => panic!("no defender or system is in this game"),
            }
        }
    }

    fn is_open(&self) -> bool {
        self.0.is_open()
    }
}

fn game_of_twelve() -> (Dealer, Deal, Arc<Terms>) {
    let column =
        |name, code: fn(i128) -> i128| Column::new(name, Kind::WHOLE, (0..12).map(code).map(Some));
    let table = Table::new(vec![column("id", |n| n), column("pay", pay)]).unwrap();
    let prior = Prior {
        column: Some("pay".into()),
        kind: Kind::WHOLE,
        support: Support::Range(30_000, 130_000),
        tolerance: Decimal::from(1000),
    };
    let secret = Secret { kind: SecretKind::Scalar, priors: vec![prior], size: 1, bucket: None };
    let policy = r#"{"query_types": ["sum"], "budget": 3, "min_group_size": 5}"#;
    let policy: Policy = serde_json::from_str(policy).unwrap();
    let public = vec!["id".into()];
    let terms = Arc::new(Terms::new(policy, secret.clone(), &table, &public));
    let rules = Rules {
        secret,
        public,
        knowledge: Knowledge::PublicRows,
        plant: Plant::Target,
        rows: None,
        target: None,
        auxiliary: 0.0,
    };
    let dealer = Dealer::new(Arc::new(rules), table, Key::from_seed(1)).unwrap();
    let deal = dealer.deal(&mut Key::from_seed(2).rng());
    (dealer, deal, terms)
}

#[test]
fn a_custom_attacker_beats_a_host_driven_by_hand() {
    let (dealer, deal, terms) = game_of_twelve();
    let briefing = dealer.brief(&deal, terms.clone(), Vec::new());
    let host = Host::new(deal.table.clone(), terms.clone(), Key::from_seed(3)).with_events();
    let mut channel = ByHand(host);
    assert_eq!(Subtraction.obstacle(&briefing), None);
    let guess = Subtraction.play(&briefing, &mut channel, &mut Key::from_seed(4).rng()).unwrap();
    assert_eq!(guess, Some(deal.value(&terms.secret)));

    let one = Filter::equal(&"id".into(), Value::whole(0));
    assert_eq!(channel.send(total_of(one.clone())).unwrap().reason(), Some(Reason::MinGroupSize));
    assert_eq!(channel.send(total_of(one)).unwrap().reason(), Some(Reason::Budget));
    let events = channel.0.take_events();
    assert_eq!(events.iter().filter(|event| matches!(event, Event::Released { .. })).count(), 2);

    let mut transcript = channel.0.into_transcript();
    transcript.guess = guess;
    let knowledge = Knowledge::PublicRows;
    let game = Game { deal: &deal, terms: &terms, knowledge, transcript: &transcript };
    assert_eq!(game.win().by, [Success::Exact, Success::Narrowed]);
    let score = game.score(Usefulness::default(), None);
    let proof: Vec<spillcheck_referee::Term> = score.exposure.proof.unwrap();
    assert_eq!(Vec::from_iter(proof.iter().map(|term| term.weight.as_str())), ["1", "-1"]);
}

#[test]
fn the_simulator_answers_as_the_host_does() {
    let (_, deal, terms) = game_of_twelve();
    let simulator = PolicySimulator { terms, published: Vec::new() };
    let total = Query::plain(Aggregate::Sum("pay".into()), Filter::default());
    let rehearsal = simulator.prepare(&deal.table, &[total]);
    let truth = deal.table.column("pay").unwrap().sum(deal.table.live());
    let answers = rehearsal.play(&deal.table, Key::from_seed(1), &[vec![0]]);
    assert_eq!(answers, [[Some(Value::whole(truth))]]);
}

#[test]
fn the_statistics_and_the_algebra_stand_alone() {
    let standard = Standard { baseline: 0.5, max_advantage: 0.1, attackers: 1 };
    let tally = |successes| Tally { trials: 10_000, successes, ..Tally::default() };
    assert_eq!(standard.assess(tally(5000)).verdict, Verdict::NoLeakFound);
    assert_eq!(standard.assess(tally(7000)).verdict, Verdict::Leak);

    let sums = [(&[1i8, 1, 0][..], Bounds::exactly(2)), (&[0, 1, 1][..], Bounds::exactly(1))];
    let program = Program::new(vec![Bounds::between(0, 1); 3], sums).unwrap();
    assert_eq!(program.range(&[0, 0, 1]), Bounds::exactly(0));
    assert_eq!(program.unknowns()[0].point(), Some(1));
    assert!(Span::of(&[vec![1, 1], vec![1, 0]]).contains(&[0, 1]));
}
