//! What a shard prints.

use std::path::Path;

use spillcheck_game::{Error, ShardDone};

use super::{Text, quoted, result};

pub fn shard(done: &ShardDone, out: &Path, json: bool) -> Result<(), Error> {
    let mut text = Text::default();
    text.line(format!("Shard {} finished {} games in {}.", done.shard, done.games, quoted(out)));
    text.line("For the result, run the same command with --resume in place of --shard.");
    result(&text, json.then_some(done))
}
