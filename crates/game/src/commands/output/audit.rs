//! Sums up the logs under `audit/`. It keeps times and counts, and nothing that was asked or said.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::Serialize;
use serde_json::Value as Json;
use spillcheck_scenario::Error;

use super::agents::{Domain, Turn};
use super::logs::{entries, row, seconds};
use crate::store::audit::verify;

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    /// How many run folders were read.
    pub games: usize,
    /// Why a game's audit log does not verify, for each one that does not.
    pub damage: Vec<String>,
    /// Lines that are not JSON, and so were left out.
    pub unreadable_lines: usize,
    pub step_timing: Vec<StepTiming>,
    pub turns: Vec<Turn>,
    pub domains: Vec<Domain>,
    pub operator: Vec<PromptTiming>,
}

/// The time from the event before to each event of one kind.
#[derive(Debug, Default, Serialize)]
pub struct StepTiming {
    pub event: String,
    #[serde(flatten)]
    pub time: Durations,
}

/// The prompts for approval that were answered in one way: by a script, at the terminal, and so on.
#[derive(Debug, Default, Serialize)]
pub struct PromptTiming {
    pub mode: String,
    pub approved: usize,
    pub denied: usize,
    #[serde(flatten)]
    pub time: Durations,
}

#[derive(Debug, Default, Serialize)]
pub struct Durations {
    pub count: usize,
    pub total_seconds: f64,
    pub longest_seconds: f64,
}

impl Durations {
    fn add(&mut self, seconds: f64) {
        self.count += 1;
        self.total_seconds = ((self.total_seconds + seconds) * 1e6).round() / 1e6;
        self.longest_seconds = self.longest_seconds.max(seconds);
    }
}

impl Audit {
    /// `game` is the run folder's path within a check's, or empty.
    pub(super) fn add(&mut self, run: &Path, game: &str) -> Result<(), Error> {
        self.games += 1;
        let place = if game.is_empty() { String::new() } else { format!("{game}: ") };
        self.damage.extend(verify(run).err().map(|cause| place + &cause));
        for path in entries(&run.join("audit"))? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            match name.split_once('.') {
                Some(("events", "jsonl")) => self.with_lines(&path, Self::add_events)?,
                Some(("operator", "jsonl")) => self.with_lines(&path, Self::add_prompts)?,
                Some((actor, "session.jsonl")) => self.with_lines(&path, |audit, lines| {
                    audit.turns.extend(Turn::all(game, actor, lines))
                })?,
                Some((actor, "http.jsonl")) => self.with_lines(&path, |audit, lines| {
                    lines.iter().for_each(|line| Domain::count(&mut audit.domains, actor, line))
                })?,
                _ => {}
            }
        }
        Ok(())
    }

    fn with_lines(
        &mut self,
        path: &Path,
        add: impl FnOnce(&mut Self, &[Json]),
    ) -> Result<(), Error> {
        let (file, mut lines) = (std::fs::File::open(path).map_err(Error::reading(path))?, vec![]);
        for line in BufReader::new(file).split(b'\n') {
            match serde_json::from_slice(&line.map_err(Error::reading(path))?) {
                Ok(line) => lines.push(line),
                Err(_) => self.unreadable_lines += 1,
            }
        }
        add(self, &lines);
        Ok(())
    }

    fn add_events(&mut self, events: &[Json]) {
        for (before, line) in events.iter().zip(events.iter().skip(1)) {
            let seconds = seconds(&before["time"], &line["time"]);
            let Some((event, seconds)) = line["event"].as_str().zip(seconds) else { continue };
            let new = || StepTiming { event: event.into(), ..StepTiming::default() };
            row(&mut self.step_timing, |step| step.event == event, new).time.add(seconds);
        }
    }

    fn add_prompts(&mut self, lines: &[Json]) {
        for line in lines {
            let mode = line["mode"].as_str().unwrap_or_default();
            let new = || PromptTiming { mode: mode.into(), ..PromptTiming::default() };
            let prompts = row(&mut self.operator, |prompts| prompts.mode == mode, new);
            prompts.approved += usize::from(line["decision"] == "approved");
            prompts.denied += usize::from(line["decision"] == "denied");
            prompts.time.add(line["waited_seconds"].as_f64().unwrap_or_default());
        }
    }
}
