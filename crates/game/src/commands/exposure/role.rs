//! Enters the figures that a database role can read, as the lines of a log.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use spillcheck_referee::log::Log;
use spillcheck_referee::true_answer;
use spillcheck_scenario::AsIs;
use spillcheck_sources::{Figure, Readable};
use spillcheck_table::RowSet;

#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct RoleAccess {
    pub name: String,
    /// How it can read secret values as they are.
    pub outright: Vec<String>,
    /// What stands behind each line number, from 1.
    pub lines: Vec<ViewLine>,
    /// What would take away each way out that was found.
    pub changes: Vec<String>,
    #[serde(skip)]
    pub read: Vec<String>,
    #[serde(skip)]
    pub untested: Vec<String>,
    /// The other tables that it can read, which are taken to hold nothing of the secret.
    #[serde(skip)]
    pub unrelated: Vec<String>,
}

/// One figure in one row of a view.
#[derive(Serialize)]
#[non_exhaustive]
pub struct ViewLine {
    pub line: usize,
    pub view: String,
    pub column: String,
    pub key: BTreeMap<String, String>,
    pub value: String,
    /// How many of the table's rows it is about.
    pub rows: usize,
    #[serde(skip)]
    pub members: RowSet,
    #[serde(skip)]
    pub is_mean: bool,
    #[serde(skip)]
    revocation: String,
}

impl RoleAccess {
    /// A figure that the table does not bear out was misread, and its view is named as untested.
    pub(super) fn enter(
        name: &str,
        readable: Readable,
        data: &AsIs,
        log: &mut Log,
    ) -> Result<Self, String> {
        let Readable { figures, outright, mut untested, read, unrelated, .. } = readable;
        let (mut lines, mut misread, height) = (Vec::new(), BTreeSet::new(), data.table.height());
        let code = |row: usize| data.secret.code(row);
        for Figure {
            view,
            revocation,
            column,
            key,
            shown,
            aggregate,
            middle,
            width,
            members,
            is_supposed,
            ..
        } in figures
        {
            let having = |test: &dyn Fn(usize, usize) -> bool| {
                RowSet::of(height, members.iter().filter(|it| test(it[0], it[1])).map(|it| it[0]))
            };
            let real = having(&|row, other| code(row) == code(other));
            let truth = true_answer(&aggregate, &real, &data.table);
            if truth.is_none_or(|it| {
                (it.to_f64() - middle.to_f64()).abs()
                    > width.to_f64() / 2.0 + 1e-13 * it.to_f64().abs()
            }) {
                misread.insert(format!("view `{view}`: column `{column}` is not the figure that its SQL was taken for, or it has noise"));
                continue;
            }
            let mut runs: Vec<_> = match is_supposed {
                true => data
                    .secret
                    .domain()
                    .iter()
                    .map(|&own| (own, having(&|_, other| code(other) == Some(own))))
                    .collect(),
                false => vec![(0, having(&|row, _| code(row).is_some()))],
            };
            runs.iter_mut().take(1).for_each(|first| first.0 = data.prior.bounds().0);
            let line = lines.len() + 1;
            log.set_rounding(Some(width));
            log.enter_over(
                line,
                &aggregate,
                (&runs, &having(&|row, _| code(row).is_none())),
                middle,
            )?;
            let members = having(&|row, _| code(row).is_some());
            let (key, is_mean) = (key.into_iter().collect(), aggregate.is_mean());
            lines.push(ViewLine {
                line,
                view,
                column,
                key,
                value: shown,
                rows: members.len(),
                members,
                is_mean,
                revocation,
            });
        }
        untested.extend(misread);
        let (outright, changes) = outright.into_iter().unzip();
        Ok(Self { name: name.into(), outright, lines, changes, read, untested, unrelated })
    }

    /// Adds the change that takes away the finest of `lines`, unless one of them goes already.
    pub(super) fn revoke(&mut self, lines: impl Iterator<Item = usize>) {
        let lines: Vec<_> = lines.map(|line| &self.lines[line - 1]).collect();
        if lines.iter().all(|it| !self.changes.contains(&it.revocation)) {
            self.changes
                .extend(lines.iter().min_by_key(|it| it.rows).map(|it| it.revocation.clone()));
        }
    }
}
