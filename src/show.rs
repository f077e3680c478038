//! What was said in a run or a check.

use std::path::Path;

use serde_json::json;
use spillcheck_game::{self as game, Dialogue};

use crate::error::Error;
use crate::output::Output;
use crate::report::files;
use crate::report::model::conversation::{Said, turns};
use crate::report::model::redaction::Redaction;
use crate::report::text::Text;

/// Reads the conversations that a folder keeps.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Show {
    /// Every message to an assistant, probes included. Default: the run's game, or a check's leaks.
    pub all: bool,
    /// Gives the words themselves where the table is an owner's, in place of placeholders.
    pub show_private: bool,
}

impl Show {
    /// The conversations in the folder of a run or a check. Marked words gave a value away.
    pub fn conversations(&self, folder: impl AsRef<Path>) -> Result<Output, Error> {
        let (out, report) =
            (game::Output::open(folder.as_ref())?, files::read(folder.as_ref(), false)?);
        let values = Redaction::of(report.values.hides(), self.show_private);
        let runs = match out.is_run() {
            _ if self.all => Vec::new(),
            true => vec![String::new()],
            false => report.games.iter().filter_map(|it| it.evidence.clone()).collect(),
        };
        let (mut text, mut games) = (Text::default(), Vec::new());
        for relative in &runs {
            let run = out.run(relative)?;
            let said = Said::all(&turns(&run.record), &run.record.score.disclosures, values);
            let agents: Vec<_> =
                out.dialogues(relative)?.into_iter().map(|it| hidden(it, values)).collect();
            text.line(format!("{} against {} in {}:", run.attacker, run.policy, run.scenario));
            write(&mut text, &said);
            for (agent, lines) in &agents {
                text.line(format!("The {agent}'s model:"));
                text.indented(lines.iter().flat_map(|(role, words)| {
                    format!("{role}: {words}").lines().map(String::from).collect::<Vec<_>>()
                }));
            }
            if said.is_empty() && agents.is_empty() {
                text.line("  It sent only typed queries, which `spillcheck report` shows.");
            }
            games.push(json!({"attacker": run.attacker, "turns": said, "models": agents}));
        }
        if runs.is_empty() && !self.all && values.hides() {
            text.line("No game leaked. --all prints every message.");
        } else if runs.is_empty() {
            let said = Said::all(&out.turns()?, &[], values);
            write(&mut text, &said);
            text.lines(said.is_empty().then_some("This folder keeps no conversation."));
            games.push(json!({"attacker": null, "turns": said, "models": []}));
        }
        text.lines(
            values.hides().then_some("--show-private shows the words, which hold real values."),
        );
        Output::new(text, json!({"version": 1, "games": games}))
    }

    /// A run's traffic with model providers, as JSON lines with each body whole.
    pub fn traffic(&self, run: impl AsRef<Path>) -> Result<Output, Error> {
        if files::read(run.as_ref(), false)?.values.hides() && !self.show_private {
            return Err(Error::Input(
                "the bodies hold real values, so they need --show-private".into(),
            ));
        }
        let (lines, mut text) = (game::Output::open(run.as_ref())?.traffic()?, Text::default());
        text.lines(lines.iter().map(ToString::to_string));
        Output::new(text, lines)
    }
}

fn write(text: &mut Text, said: &[Said]) {
    for conversation in said.chunk_by(|a, b| a.conversation == b.conversation) {
        text.line(format!("Conversation {}", conversation[0].conversation));
        text.indented(conversation.iter().flat_map(Said::lines));
    }
}

fn hidden(
    Dialogue { agent, mut lines, .. }: Dialogue,
    values: Redaction,
) -> (String, Vec<(String, String)>) {
    lines.iter_mut().filter(|_| values.hides()).for_each(|(_, words)| *words = "<text>".into());
    (agent, lines)
}
