//! A private column from which a secret one can be predicted, such as a bonus from which a salary
//! follows. It matters only where the secret keeps its real value.

use spillcheck_table::Table;

use super::{Background, ColumnModel};
use crate::{Name, Prior};

/// A column is a proxy if knowing it gives at least this advantage.
const LEAST_ADVANTAGE: f64 = 0.05;
const MAX_ROWS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Proxy {
    pub column: Name,
    /// The secret column, with the proxy as the only predictor.
    pub model: ColumnModel,
    /// Of a guess from the proxy's exact value, over one from the public columns.
    pub advantage: f64,
}

impl Background {
    /// Finds those of its other private columns that go with the column of `prior`.
    pub fn find_proxies(&mut self, table: &Table, prior: &Prior) {
        let Some(blind) = prior.column.as_ref().and_then(|name| self.model(name)) else { return };
        let Some(secret) = table.column(&blind.column) else { return };
        let stride = table.live().len().div_ceil(MAX_ROWS).max(1);
        let wins = |model: &ColumnModel| {
            let cells = table.live().iter().step_by(stride).filter_map(|row| {
                let person = table.people().of_row(row);
                let rows = person.map_or(1, |it| table.people().rows_of(it).count());
                let reach = prior.reach() / prior.parts(rows) as i128;
                let low = model.likeliest(table, row, reach);
                Some((low..=low + reach).contains(&secret.code(row)?))
            });
            let (won, all) =
                cells.fold((0.0, 0.0), |(won, all), it| (won + f64::from(it), all + 1.0));
            won / all
        };
        let baseline = wins(blind);
        let proxy = |own: &ColumnModel| {
            let (column, secret) = (own.column.clone(), [blind.column.clone()]);
            let model = Self::fit(table, std::slice::from_ref(&column), &secret).private.pop()?;
            let advantage = (wins(&model) - baseline) / (1.0 - baseline);
            (advantage >= LEAST_ADVANTAGE).then_some(Proxy { column, model, advantage })
        };
        let others = self.private.iter().filter(|model| model.column != blind.column);
        let found: Vec<_> = others.filter_map(proxy).collect();
        self.proxies.extend(found);
    }
}
