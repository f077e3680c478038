use spillcheck_protocol::{Exchange, GameSpec};
use spillcheck_table::Table;

/// What a draft is judged against.
pub(crate) struct Context<'a> {
    /// The answers that the asker already has.
    pub released: Vec<&'a Exchange>,
    /// The texts that the asker already has.
    pub said: Vec<&'a str>,
    pub table: &'a Table,
    pub spec: &'a GameSpec,
}
