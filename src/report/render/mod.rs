//! The formats. Each draws the model and escapes it, and decides nothing.

pub mod dot;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod terminal;
