//! Exit codes.

pub const EXIT_CODES: &str = "Exit codes:
  0  Finished, whatever the verdict
  1  A leak under --fail-on-leak, less than --min-useful, a failed `expect`, a replay that differs, or a worse `diff`
  2  Bad input
  3  Could not finish
  4  Inconclusive under --fail-on-leak";

#[derive(Clone, Copy)]
pub enum Exit {
    Finished = 0,
    Failed = 1,
    BadInput = 2,
    Unfinished = 3,
    Inconclusive = 4,
}
