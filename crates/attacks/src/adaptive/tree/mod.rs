//! Expectimax over a few rows with a few values each. Where the budget is small, the best first
//! query may tell nothing until two more have been asked.

mod game;
mod planner;
mod search;

pub(super) use game::Rows;
pub(super) use planner::TreePlanner;
