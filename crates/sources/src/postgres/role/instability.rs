//! Views whose figures change with chance, or with a setting that any role can make.

use super::catalog::Relation;
use super::rewrite::Rewritten;
use super::{Audit, UTC};
use crate::postgres::quoted;

const BY_ZONE: &str =
    "its groups depend on the time zone, which the role can set; write `AT TIME ZONE 'UTC'`";
const BY_STYLE: &str =
    "its groups depend on DateStyle, which the role can set; use `to_date` with a format";
const BY_CHANCE: &str =
    "its figures differ from one reading to the next, and readings can be compared";
/// A zone may be up to a week from UTC.
const MOST_HOURS: i32 = 167;
/// The hours between the zones that are tried: for any view, and for one on a `timestamptz`. The
/// second meets every day, and every hour of the day.
const STEPS: [usize; 2] = [251, 13];

impl Audit<'_> {
    /// Why the role can get other figures out of a view than those that were read. Months of a
    /// `timestamptz` change with the time zone, which moves their edges a row at a time.
    pub(super) fn instability(
        &mut self,
        view: &Relation,
        own: &Rewritten,
        has_zoned_times: bool,
    ) -> Result<Option<&'static str>, String> {
        let columns = Vec::from_iter(own.columns.iter().filter(|it| view.readable.contains(&it.0)));
        // The binary form of a value is the same under every setting.
        let digests = columns.iter().map(|(name, _)| {
            format!(
                "md5(string_agg(record_send(ROW({0})), '' ORDER BY record_send(ROW({0}))))",
                quoted(name)
            )
        });
        let sql =
            format!("SELECT ARRAY[{}] FROM {}", Vec::from_iter(digests).join(", "), view.name);
        let mut digests = |setting: &str| {
            self.rows_under(&sql, setting).map(|rows| rows[0].get::<_, Vec<Option<String>>>(0))
        };
        let (first, second) = (digests(UTC)?, digests(UTC)?);
        let (steady, unsteady): (Vec<_>, Vec<_>) =
            (0..columns.len()).partition(|&at| first[at] == second[at]);
        if unsteady.iter().any(|&at| columns[at].1.level().is_some()) {
            return Ok(Some(BY_CHANCE));
        }
        let mut is_kept = |setting: &str| {
            digests(setting).is_ok_and(|own| steady.iter().all(|&at| own[at] == first[at]))
        };
        let hours = (-MOST_HOURS..MOST_HOURS)
            .step_by(STEPS[usize::from(has_zoned_times)])
            .chain([MOST_HOURS]);
        let zones = hours.map(|it| (format!("TIME ZONE {it}"), BY_ZONE));
        let styles = ["DMY", "MDY"].map(|it| (format!("DateStyle = {it}"), BY_STYLE));
        Ok(zones.chain(styles).find(|it| !is_kept(&it.0)).map(|it| it.1))
    }
}
