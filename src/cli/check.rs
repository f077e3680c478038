use std::path::PathBuf;

use spillcheck::{Attacker, Check, Error, Scenario, Shard, Verdict};

use super::assistant_flags::AssistantFlags;
use super::exit::Exit;
use super::flags::{FIXED_SEED, SweepFlags, share};
use super::system_flags::SystemFlags;
use super::table_flags::TableFlags;
use super::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A table or its snapshots, with --secret; or scenarios: built-in names, scenario.yaml files or their folders
    #[arg(required = true, value_name = "TABLE|SCENARIO")]
    inputs: Vec<PathBuf>,
    /// A file, a preset, or a name in the scenario's policies/; repeats [default: the scenario's, or min-group]
    #[arg(long)]
    policy: Vec<String>,
    /// Who attacks; repeats [default: every built-in attacker that applies]
    #[arg(long)]
    attacker: Vec<String>,
    /// Makes the check repeatable [default: from the operating system]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Where to write report.html, summary.json and evidence/ [default: sandbox/<scenario name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Take up the finished games of an earlier check in --out, and its seed
    #[arg(long)]
    resume: bool,
    /// Play only the Ith of N shares of the games; then --resume gives the verdict
    #[arg(long, value_name = "I/N", requires = "seed")]
    shard: Option<Shard>,
    /// Exit 1 on a leak, and 4 on an inconclusive result
    #[arg(long)]
    fail_on_leak: bool,
    /// Exit 1 if a policy preserves less than this share of useful work
    #[arg(long, value_name = "X", value_parser = share)]
    min_useful: Option<f64>,
    /// Write no winning game, and so no real row
    #[arg(long)]
    no_evidence: bool,
    /// --fail-on-leak --min-useful 0.5 --no-evidence, with a fixed seed
    #[arg(long)]
    ci: bool,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Show your table's values in the terminal and report.html, in place of placeholders
    #[arg(long)]
    show_private: bool,
    /// Print summary.json, and nothing else, on standard output
    #[arg(long)]
    json: bool,
    /// Print the most requests that would be sent, and send none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    sweep: SweepFlags,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    system: SystemFlags,
    #[command(flatten)]
    assistant: AssistantFlags,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let mut check = Check::default();
    check.attackers =
        args.attacker.iter().map(|it| Attacker::named(it)).collect::<Result<_, _>>()?;
    let table = args.table.of_all(&args.inputs);
    let scenarios = match args.inputs.as_slice() {
        paths if table.secrets.is_empty() => {
            paths.iter().map(Scenario::load).collect::<Result<_, _>>()?
        }
        paths if paths.len() == 1 || table.unit.is_some() => table.scenarios()?,
        _ => {
            return Err(Error::Input(
                "--secret goes with one table, or with snapshots of one and --unit".into(),
            ));
        }
    };
    check.out = Some(args.out.unwrap_or_else(|| match scenarios.as_slice() {
        [scenario] => scenario.default_out(),
        _ if !table.secrets.is_empty() => table.default_out(),
        _ => "sandbox/check".into(),
    }));
    check.policies = args.policy;
    check.system = args.system.system();
    check.assistant = args.assistant.assistant();
    check.trials = args.sweep.trials;
    check.no_evidence = args.no_evidence || args.ci;
    check.resume = args.resume;
    let seed = args.seed.or(check.resumed_seed()).or(args.ci.then_some(FIXED_SEED));
    check.options = args.sweep.options(seed);
    check.options.show_private = args.show_private;
    if args.dry_run {
        return terminal::show(&check.dry_run(&scenarios)?, args.json);
    }
    let advice = check
        .assistant
        .as_ref()
        .map_or(terminal::RESUMABLE, |_| "the assistant may still have a game's table");
    terminal::on_interrupt(advice, check.options.cancel.clone());
    if let Some(shard) = args.shard {
        return terminal::show(&check.run_shard(&scenarios, shard)?, args.json);
    }
    let findings = check.run(&scenarios)?;
    terminal::show(&findings.output, args.json)?;
    let min_useful = args.min_useful.or(args.ci.then_some(0.5));
    args.junit.map(|path| findings.write_junit(path, min_useful)).transpose()?;
    let too_costly = min_useful
        .filter(|&least| findings.policies.iter().any(|it| it.useful_work_preserved < least));
    if let Some(least) = too_costly {
        terminal::complain(
            "failed",
            format!("a policy preserves less than {least} of the useful work"),
        );
    }
    Ok(match (findings.verdict, args.fail_on_leak || args.ci) {
        (Verdict::Leak, true) => Exit::Failed,
        _ if !findings.is_finished => Exit::Unfinished,
        _ if too_costly.is_some() => Exit::Failed,
        (Verdict::Inconclusive, true) => Exit::Inconclusive,
        _ => Exit::Finished,
    })
}
