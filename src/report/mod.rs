//! Views of finished results.

mod advice;
mod bar;
mod check;
mod dot;
mod exposure;
mod files;
mod findings;
mod game;
mod harden;
mod html;
pub mod junit;
mod markdown;
mod model;
mod query;
mod replay;
mod search;
mod shard;
mod tables;
mod terminal;
mod whole;

pub use bar::Bar;
pub use check::{check, tests};
pub use exposure::exposure;
pub use files::{of_check, of_folder, of_harden, of_run};
pub use game::{Heading, game, shareable};
pub use harden::hardened;
pub use replay::replay;
pub use search::discovery;
pub use shard::shard;
pub use terminal::{RESUMABLE, Text, complain, on_interrupt, print, quoted, result, warn};
pub use whole::whole;
