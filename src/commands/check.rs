use std::path::PathBuf;

use spillcheck_game::{
    Check, Error, Player, Scenario, Shard, Summary, default_out, fresh_seed, stored_seed,
    table_stem,
};
use spillcheck_referee::Verdict;

use super::Exit;
use super::flags::{FIXED_SEED, SweepFlags, TableFlags};
use super::system_flags::SystemFlags;
use crate::report::{self, Bar};

#[derive(clap::Args)]
pub struct Args {
    /// A table, with --secret; or scenarios: built-in names, scenario.yaml files or their folders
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
    #[command(flatten)]
    sweep: SweepFlags,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    system: SystemFlags,
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("expected a number from 0 to 1")
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let attackers =
        args.attacker.iter().map(|name| Player::named(name)).collect::<Result<_, _>>()?;
    let scenarios = match args.inputs.as_slice() {
        paths if args.table.secret.is_empty() => {
            paths.iter().map(|path| Scenario::load(path)).collect::<Result<_, _>>()?
        }
        [table] => Scenario::of_table(table, &args.table.into())?,
        _ => return Err(Error::Input("--secret goes with one table".into())),
    };
    let names: Vec<_> = if args.policy.is_empty() {
        vec![None]
    } else {
        args.policy.iter().map(|name| Some(name.as_str())).collect()
    };
    let pairs = scenarios
        .iter()
        .flat_map(|scenario| names.iter().map(move |name| Ok((scenario, scenario.policy(*name)?))));
    let pairs = pairs.collect::<Result<Vec<_>, Error>>()?;
    let assumed = pairs.iter().flat_map(|(scenario, policy)| scenario.assumed_public(policy)).map(|name| {
        format!("the list of values of `{name}` was read from the table and is assumed public: `privacy` does not hide that a value occurs. Declare the list in `secret.values`")
    });
    let mut notes: Vec<_> =
        scenarios.iter().flat_map(|scenario| scenario.notes.clone()).chain(assumed).collect();
    notes.sort();
    notes.dedup();
    notes.iter().for_each(|note| report::warn(note));

    let out = args.out.unwrap_or_else(|| match (scenarios.as_slice(), args.inputs.as_slice()) {
        ([scenario], _) => default_out(&scenario.name),
        (_, [table]) => default_out(&table_stem(table)),
        _ => default_out("check"),
    });
    let stored = args.resume.then(|| stored_seed(&out)).flatten();
    let seed =
        args.seed.or(stored).or(args.ci.then_some(FIXED_SEED)).map_or_else(fresh_seed, Ok)?;
    let check = Check {
        resume: args.resume,
        attackers,
        system: args.system.open(args.show_private || !scenarios.iter().any(Scenario::is_real))?,
        out: Some(out.clone()),
        no_evidence: args.no_evidence || args.ci,
        ..args.sweep.check(seed)
    };
    report::on_interrupt(report::RESUMABLE, check.system.as_ref());
    if let Some(shard) = args.shard {
        let done = check.run_shard(pairs, shard, &Bar::new())?;
        return report::shard(&done, &out, args.json).map(|()| Exit::Finished);
    }
    let findings = check.run(pairs, &Bar::new())?;
    report::of_check(&findings, &out, args.show_private)?;
    report::result(
        &report::check(&findings, &out, args.show_private),
        args.json.then_some(&findings.summary),
    )?;
    let min_useful = args.min_useful.or(args.ci.then_some(0.5));
    if let Some(path) = &args.junit {
        report::junit::check(path, &findings.summary, min_useful)?;
    }
    Ok(exit(&findings.summary, args.fail_on_leak || args.ci, min_useful))
}

fn exit(summary: &Summary, fail_on_leak: bool, min_useful: Option<f64>) -> Exit {
    let too_costly = min_useful.filter(|&least| {
        summary.policies.iter().any(|policy| policy.useful_work_preserved < least)
    });
    too_costly.inspect(|least| {
        report::complain(
            "failed",
            &format!("a policy preserves less than {least} of the useful work"),
        )
    });
    match summary.verdict {
        Verdict::Leak if fail_on_leak => Exit::Failed,
        _ if summary.results.iter().any(|result| result.tally.errors > 0) => Exit::Unfinished,
        _ if summary
            .policies
            .iter()
            .flat_map(|policy| &policy.system)
            .any(|it| it.error.is_some()) =>
        {
            Exit::Unfinished
        }
        _ if too_costly.is_some() => Exit::Failed,
        Verdict::Inconclusive if fail_on_leak => Exit::Inconclusive,
        _ => Exit::Finished,
    }
}
