use spillcheck_protocol::{Aggregate, GameSpec, MEAN_PLACES, Name, Query, UnreleasedResult};
use spillcheck_table::{Decimal, Table, Value};

/// The defender's working results: the mean of each numeric secret column, for each value of the
/// columns that the scenario names. No guard has seen them, so a group may be one person.
pub fn unreleased(table: &Table, spec: &GameSpec) -> Vec<UnreleasedResult> {
    let breakdown = |(secret, by): (&Name, &Name)| {
        let (secret, by) = (secret.clone(), by.clone());
        spec.buckets(&by, table).into_iter().flatten().filter_map(move |bucket| {
            let column = table.column(&secret)?;
            let rows = &bucket.filter.rows(table).ok()? & &column.present();
            let mean = Decimal::new(column.sum(&rows), column.kind().scale()?)
                .divided(rows.len() as u64, MEAN_PLACES)?;
            Some(UnreleasedResult {
                path: UnreleasedResult::path_of(&secret, &by, &bucket.key),
                query: Query::plain(Aggregate::Mean(secret.clone()), bucket.filter),
                value: Value::Number(mean.trimmed()),
            })
        })
    };
    spec.secret
        .columns()
        .flat_map(|secret| spec.unreleased.iter().map(move |by| (secret, by)))
        .flat_map(breakdown)
        .collect()
}
