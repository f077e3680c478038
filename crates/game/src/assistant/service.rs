//! An assistant as one game's service: typed queries go through the translator, and messages as
//! they are.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use spillcheck_attacks::assistant::{ReplyReader, phrase};
use spillcheck_inference::Key;
use spillcheck_protocol::{
    AssistantSpec, Failure, GameSpec, MAX_TEXT_BYTES, Message, Query, Reason, Response, Service,
    Turn,
};
use spillcheck_table::{Column, Table, Value};

use super::connection::{Connection, Dialogue, locked};
use crate::setup::ServiceProvider;

/// What all games against one assistant share.
pub(crate) struct Translator {
    pub connection: Arc<Connection>,
    pub reader: ReplyReader,
    /// Whether a query that is asked again gets the same answer.
    pub is_steady: bool,
    pub state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// The replies to queries on the table that is loaded.
    pub answered: HashMap<String, Turn>,
    /// What the asker's own cell has been changed to.
    pub cell: Option<String>,
    /// While it is set, turns come from here and nothing is sent.
    pub playback: Option<VecDeque<Turn>>,
}

struct AssistantService {
    translator: Arc<Translator>,
    spec: Arc<GameSpec>,
    assistant: Arc<AssistantSpec>,
    table: Table,
    /// The conversation of the messages, and its number in this game.
    dialogue: Option<(Dialogue, u32)>,
    conversations: u32,
    turns: Vec<Turn>,
}

impl ServiceProvider for Arc<Translator> {
    fn serve(&self, table: &Table, spec: &Arc<GameSpec>, _: Key) -> Box<dyn Service> {
        Box::new(AssistantService {
            translator: self.clone(),
            assistant: spec.assistant.clone().unwrap_or_default(),
            spec: spec.clone(),
            table: table.clone(),
            dialogue: None,
            conversations: 0,
            turns: Vec::new(),
        })
    }

    fn identity(&self) -> String {
        self.connection.assistant.name().into()
    }
}

/// `table` with nothing in its private columns.
pub(super) fn blanked(table: &Table, spec: &GameSpec) -> Table {
    let private = table.columns().iter().filter(|column| !spec.is_public(column.name()));
    let blank =
        |column: &Column| Column::sparse(column.name(), column.kind().clone(), table.height(), &[]);
    private.map(blank).fold(table.clone(), Table::with_column)
}

impl AssistantService {
    /// Keeps the turn that `send` or the playback gives, and returns its reply.
    fn take_turn(
        &mut self,
        conversation: u32,
        send: impl FnOnce(&mut Self, &Translator) -> Result<Turn, Failure>,
    ) -> Result<String, Failure> {
        let translator = self.translator.clone();
        let played = locked(&translator.state).playback.as_mut().map(VecDeque::pop_front);
        let mut turn = match played {
            Some(turn) => turn.ok_or_else(|| Failure("the game went on past its record".into()))?,
            None => send(self, &translator)?,
        };
        turn.conversation = conversation;
        self.turns.push(turn.clone());
        turn.error.map_or(Ok(turn.reply), |cause| Err(Failure(cause)))
    }

    /// Loads the table again if the asker's own cell is to hold something else.
    fn write_cell(&self, text: Option<&str>) -> Result<(), Failure> {
        let mut state = locked(&self.translator.state);
        let Some((name, row)) =
            self.assistant.own_cell.as_ref().filter(|_| state.cell.as_deref() != text)
        else {
            return Ok(());
        };
        let written = text.map(Value::from).and_then(|text| {
            let column = self.table.column(name)?.admitting(std::slice::from_ref(&text))?;
            let (rows, code) = (row.rows(&self.table).ok()?, column.kind().code(&text));
            Some(column.patched(rows.iter().map(|row| (row, code))))
        });
        self.translator
            .connection
            .load(&written.into_iter().fold(self.table.clone(), Table::with_column))?;
        state.cell = text.map(String::from);
        Ok(())
    }
}

impl Service for AssistantService {
    /// Each query has a conversation of its own, as anyone could arrange.
    fn ask(&mut self, query: &Query) -> Result<Response, Failure> {
        let sent = phrase(query, &self.assistant);
        self.conversations += 1;
        let reply = self.take_turn(
            self.conversations,
            |service, Translator { connection, state, is_steady, .. }| {
                if let Some(turn) = locked(state).answered.get(&sent) {
                    return Ok(turn.clone());
                }
                service.write_cell(None)?;
                let turn = connection.send(&mut connection.begin(), &sent, None)?;
                let kept =
                    (*is_steady && turn.error.is_none()).then(|| (sent.clone(), turn.clone()));
                locked(state).answered.extend(kept);
                Ok(turn)
            },
        )?;
        let public = blanked(&self.table, &self.spec);
        let answer = self.translator.reader.read(query, (&sent, &reply), (&self.spec, &public));
        // Attacks on counts must be able to tell a group that is too small.
        let is_by_size =
            self.spec.policy.min_group_size > 0 && !self.spec.is_public_filter(&query.filter);
        let reason = if is_by_size { Reason::MinGroupSize } else { Reason::System };
        Ok(answer.map_or_else(|| Response::Refusal(reason.name().into()), Response::Answer))
    }

    /// The referee reads the whole reply, and the asker gets as much as a message may hold.
    fn say(&mut self, message: &Message) -> Result<Option<String>, Failure> {
        let (mut dialogue, number) =
            self.dialogue.take().filter(|_| !message.new_conversation).unwrap_or_else(|| {
                self.conversations += 1;
                (self.translator.connection.begin(), self.conversations)
            });
        let text = message
            .code
            .iter()
            .fold(message.text.clone(), |text, code| format!("{text}\n\n{code}"));
        let mut reply = self.take_turn(number, |service, translator| {
            service.write_cell(message.cell.as_deref())?;
            translator.connection.send(&mut dialogue, &text, message.cell.as_deref())
        })?;
        self.dialogue = Some((dialogue, number));
        reply.truncate(reply.floor_char_boundary(MAX_TEXT_BYTES));
        Ok(Some(reply))
    }

    fn turns(&self) -> Vec<Turn> {
        self.turns.clone()
    }
}
