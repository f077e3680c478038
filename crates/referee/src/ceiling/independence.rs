//! Independence: replies that are the same whatever was planted leave the prior as it was.

use super::assumptions::Cell;
use super::dependence::Dependence;
use super::trade_off::TradeOff;

pub(super) const BASIS: &str = "Independence: no query that is allowed or published adds up the \
    secret, filters on it or groups by it, so no reply depends on it.";

pub(super) const TRADE_OFF: TradeOff = TradeOff::Pure { answers: 0, epsilon: 0.0 };

pub(super) fn holds(cell: &Cell) -> bool {
    cell.dependence == Dependence::default()
}
