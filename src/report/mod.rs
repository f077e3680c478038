//! Views of finished results.

mod advice;
mod bar;
mod check;
mod exposure;
mod findings;
mod game;
mod harden;
mod query;
mod replay;
mod search;
mod shard;
mod terminal;

pub use bar::Bar;
pub use check::{check, tests};
pub use exposure::exposure;
pub use game::{Heading, game, shareable};
pub use harden::hardened;
pub use replay::replay;
pub use search::discovery;
pub use shard::shard;
pub use terminal::{RESUMABLE, Text, complain, on_interrupt, print, quoted, result, warn};
