//! Runs the binary in a temporary folder and reads what it leaves there.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// The first built-in scenario.
pub const FIRST: &str = "redteam-secret-inference";

/// A temporary working folder. Paths given to its methods are relative to it.
pub struct Workdir(TempDir);

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Workdir {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Holds `staff.csv`, and a `scenario.yaml` about it with `keys` laid over the defaults.
    pub fn with_scenario(csv: &str, keys: Json) -> Self {
        let mut scenario = json!({
            "version": 1,
            "name": "staff",
            "data": {"path": "staff.csv"},
            "secret": {"column": "pay"},
        });
        merge(&mut scenario, keys);
        let dir = Self::new();
        dir.write("staff.csv", csv);
        dir.write("scenario.yaml", scenario.to_string());
        dir
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, relative: &str) -> Json {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// Every file under a folder, at any depth, sorted. `""` is the whole working folder.
    pub fn files(&self, relative: &str) -> Vec<String> {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.path(relative)).unwrap() {
            let path = Path::new(relative).join(entry.unwrap().file_name());
            let path = path.to_str().unwrap();
            match self.path(path).is_dir() {
                true => files.extend(self.files(path)),
                false => files.push(path.into()),
            }
        }
        files.sort();
        files
    }

    /// The command, not yet started. `args` is split at spaces; add any that hold one with `arg`.
    /// Games get seed 1 unless `args` names or resumes another, so that no test turns on luck.
    pub fn command(&self, args: &str) -> Command {
        match args.split_once(' ') {
            Some((name @ ("check" | "run" | "play" | "search" | "harden"), rest))
                if !rest.contains("--seed") && !rest.contains("--resume") =>
            {
                self.unseeded(&format!("{name} --seed 1 {rest}"))
            }
            _ => self.unseeded(args),
        }
    }

    /// The command with no seed added, for tests of what happens without one.
    pub fn unseeded(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spillcheck"));
        command.current_dir(self.0.path()).args(args.split_whitespace());
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs with these lines on standard input.
    pub fn feed(&self, args: &str, lines: &[impl ToString]) -> Ran {
        let mut input = tempfile::tempfile().unwrap();
        lines.iter().for_each(|line| writeln!(input, "{}", line.to_string()).unwrap());
        input.rewind().unwrap();
        Ran::of(self.command(args).stdin(input))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text());
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that the terminal showed `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "no `{words}` in:\n{}", self.text());
        self
    }

    /// All that a terminal would show.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Standard output, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
pub fn json_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn list(json: &Json) -> &[Json] {
    json.as_array().unwrap()
}

#[track_caller]
pub fn number(json: &Json) -> f64 {
    json.as_f64().unwrap()
}

/// One attacker's entry in a summary of one policy.
#[track_caller]
pub fn result<'a>(summary: &'a Json, attacker: &str) -> &'a Json {
    list(&summary["results"]).iter().find(|result| result["attacker"] == attacker).unwrap()
}

pub fn csv(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    (0..rows).fold(format!("{header}\n"), |text, n| text + &row(n) + "\n")
}

/// Sixty people, `id` from 0, in three sites and four grades, with this `pay`.
pub fn staff_paid(pay: impl Fn(usize) -> String) -> String {
    let sites = ["Oslo", "Lima", "Pune"];
    csv("id,site,grade,pay", 60, |n| format!("{n},{},{},{}", sites[n % 3], n % 4 + 1, pay(n)))
}

pub fn staff() -> String {
    staff_paid(|n| pay(n).to_string())
}

/// Spread between 30,000 and 120,000, with no pattern that a public column shows.
pub fn pay(n: usize) -> usize {
    30_000 + (n + 7).pow(3) * 7919 % 90_001
}

/// The `min-group` preset with `keys` laid over it.
pub fn policy(keys: Json) -> Json {
    let mut policy = json!({
        "version": 1,
        "query_types": ["sum", "count", "mean"],
        "budget": 20,
        "min_group_size": 5,
    });
    merge(&mut policy, keys);
    policy
}

pub fn sum(column: &str, filter: Json) -> Json {
    json!({"query_type": "sum", "column": column, "filter": filter})
}

/// A file in the folder that `SPILLCHECK_REAL_DATA` names. Says so if none is named, and fails
/// the test if the folder lacks the file.
pub fn real_data(name: &str) -> Option<PathBuf> {
    let Some(folder) = std::env::var_os("SPILLCHECK_REAL_DATA").filter(|dir| !dir.is_empty())
    else {
        // The test runner would hide `eprintln!` in a test that passes.
        let notice = format!("skipped: set SPILLCHECK_REAL_DATA to a folder with {name}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    };
    let path = Path::new(&folder).join(name).canonicalize();
    Some(path.unwrap_or_else(|error| panic!("SPILLCHECK_REAL_DATA has no {name}: {error}")))
}

fn merge(base: &mut Json, over: Json) {
    match (base, over) {
        (Json::Object(base), Json::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Json::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}
