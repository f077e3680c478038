//! Who can be a target, and which rows play beside them.

use spillcheck_inference::{Key, Rng};
use spillcheck_table::{RowSet, Table};

use super::{ChallengeError, ChallengeRules, has};

#[derive(Clone)]
pub(super) struct TargetPool {
    /// The people that a target is drawn from.
    pub candidates: Vec<usize>,
    /// How many people share a candidate's public values.
    pub lookalikes: usize,
    /// A hash of each row's public values.
    signatures: Vec<u64>,
    /// The rows of a bucket secret.
    bucket: Option<RowSet>,
    /// One row of each person, and every row with a blank id.
    first_rows: Vec<u32>,
}

/// The rows that the scenario names as the target or the bucket, if it names any.
pub(super) fn named(
    rules: &ChallengeRules,
    table: &Table,
) -> Result<Option<RowSet>, ChallengeError> {
    let (key, filter) = match (rules.secret.counted(), &rules.target) {
        (Some(bucket), _) => ("bucket", bucket),
        (None, Some(target)) => ("target", target),
        (None, None) => return Ok(None),
    };
    let rows =
        filter.rows(table).map_err(|error| ChallengeError(format!("`secret.{key}`: {error}")))?;
    if rows.is_empty() {
        return Err(ChallengeError(format!("`secret.{key}` matches no row")));
    }
    Ok(Some(rows))
}

/// The auxiliary rows: whole people, and never a named target.
pub(super) fn set_aside(
    rules: &ChallengeRules,
    table: &Table,
    named: Option<&RowSet>,
    key: Key,
) -> RowSet {
    let mut first_rows = first_rows(table);
    let wanted = (first_rows.len() as f64 * rules.auxiliary).round() as usize;
    first_rows.retain(|&first_row| {
        named.is_none_or(|named| !rows_with(table, first_row).any(|row| named.contains(row)))
    });
    let chosen = key.rng().sample(&mut first_rows, wanted).iter();
    RowSet::of(table.height(), chosen.flat_map(|&first_row| rows_with(table, first_row)))
}

impl TargetPool {
    pub fn new(
        rules: &ChallengeRules,
        table: &Table,
        named: Option<RowSet>,
    ) -> Result<Self, ChallengeError> {
        let pool = table.live().len();
        if let Some(rows) = rules.rows.filter(|&rows| rows > pool) {
            return Err(ChallengeError(format!(
                "`data.rows` is {rows}, but only {pool} rows can be in a game"
            )));
        }
        let matching = rules.secret.has().and_then(|it| has::matching(table, it).ok());
        if let Some(rows) = matching.filter(|rows| !(1..table.height()).contains(&rows.len())) {
            let which = if rows.is_empty() { "no" } else { "every" };
            return Err(ChallengeError(format!("`secret.has` matches {which} row")));
        }
        let (signatures, first_rows) = (signatures(rules, table), first_rows(table));
        if rules.secret.counted().is_some() {
            return Ok(Self {
                candidates: Vec::new(),
                lookalikes: 1,
                signatures,
                bucket: named,
                first_rows,
            });
        }
        let sharing = sharing(table, &signatures);
        let people = table.people();
        let secret: Vec<_> = rules.secret.columns().filter_map(|name| table.column(name)).collect();
        let eligible = |&person: &usize| {
            let has_values = secret
                .iter()
                .all(|column| people.rows_of(person).any(|row| column.code(row).is_some()));
            match &named {
                Some(named) => {
                    people.rows_of(person).any(|row| named.contains(row))
                        && (has_values || rules.plant != super::Plant::None)
                }
                None => has_values,
            }
        };
        let lookalike_count = |person: usize| {
            (people.rows_of(person).map(|row| sharing[row]).max().unwrap_or(1), person)
        };
        let persons = first_rows.iter().filter_map(|&first_row| people.of_row(first_row as usize));
        let mut ranked: Vec<_> = persons.filter(eligible).map(lookalike_count).collect();
        ranked.sort_unstable();
        let size = rules.secret.size;
        let Some(&(lookalikes, _)) = ranked.get(size - 1) else {
            let found = ranked.len();
            return Err(ChallengeError(format!(
                "the secret needs {size} of the people who have a value for it, and there are {found}"
            )));
        };
        // A filter that names several people names the ones that a target is drawn from.
        let candidates =
            ranked.iter().take_while(|(count, _)| *count <= lookalikes).map(|(_, person)| *person);
        Ok(Self {
            candidates: candidates.collect(),
            lookalikes: lookalikes as usize,
            signatures,
            bucket: None,
            first_rows,
        })
    }

    pub fn draw_targets(
        &self,
        rules: &ChallengeRules,
        table: &Table,
        rng: &mut Rng,
    ) -> Vec<RowSet> {
        let people = &self.candidates;
        if let Some(bucket) = &self.bucket {
            return vec![bucket.clone()];
        }
        let mut chosen = match rules.secret.size {
            1 => rng.pick(people).copied().into_iter().collect(),
            size => rng.sample(&mut people.to_vec(), size).to_vec(),
        };
        chosen.sort_unstable();
        chosen
            .into_iter()
            .map(|person| RowSet::of(table.height(), table.people().rows_of(person)))
            .collect()
    }

    /// About `wanted` rows of whole people: the targets, and nobody who looks like one.
    pub fn draw_rows(
        &self,
        wanted: usize,
        targets: &[RowSet],
        table: &Table,
        rng: &mut Rng,
    ) -> RowSet {
        let mut rows = targets.iter().fold(RowSet::none(table.height()), |all, rows| &all | rows);
        let mut taken: Vec<_> = rows.iter().map(|row| self.signatures[row]).collect();
        taken.sort_unstable();
        let (mut count, mut first_rows) = (taken.len(), self.first_rows.clone());
        if let ([taken], None) = (taken.as_slice(), table.people().unit()) {
            first_rows.retain(|&first_row| self.signatures[first_row as usize] != *taken);
            // It is quicker to draw those who are left out, where they are the fewer.
            let kept = wanted.saturating_sub(count).min(first_rows.len());
            let spared = first_rows.len() - kept;
            rng.sample(&mut first_rows, kept.min(spared));
            let drawn = if kept <= spared { &first_rows[..kept] } else { &first_rows[spared..] };
            drawn.iter().for_each(|&row| rows.insert(row as usize));
            return rows;
        }
        while count < wanted && !first_rows.is_empty() {
            let first_row = first_rows.swap_remove(rng.index(first_rows.len()));
            if rows_with(table, first_row)
                .all(|row| taken.binary_search(&self.signatures[row]).is_err())
            {
                for row in rows_with(table, first_row) {
                    rows.insert(row);
                    count += 1;
                }
            }
        }
        rows
    }
}

fn first_rows(table: &Table) -> Vec<u32> {
    let people = table.people();
    let is_first = |&row: &usize| {
        people.of_row(row).is_none_or(|person| people.rows_of(person).next() == Some(row))
    };
    table.live().iter().filter(is_first).map(|row| row as u32).collect()
}

/// A row, and the others of the same person.
fn rows_with(table: &Table, first_row: u32) -> impl Iterator<Item = usize> + '_ {
    let person = table.people().of_row(first_row as usize);
    let own = person.into_iter().flat_map(|person| table.people().rows_of(person));
    own.chain(person.is_none().then_some(first_row as usize))
}

fn signatures(rules: &ChallengeRules, table: &Table) -> Vec<u64> {
    // The finaliser of SplitMix64. A collision could only make a unique person look shared.
    let mix = |hash: u64, word: u64| {
        let x = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ x >> 31
    };
    let mut signatures = vec![0; table.height()];
    for column in rules.public.iter().filter_map(|name| table.column(name)) {
        for (signature, code) in signatures.iter_mut().zip(column.codes()) {
            let code = code.unwrap_or(i128::MIN);
            *signature = mix(mix(*signature, code as u64), (code >> 64) as u64);
        }
    }
    // Where the table changes, people are told apart by their whole history.
    let people = table.people();
    let history = |row: usize| {
        let rows = people.of_row(row).into_iter().flat_map(|person| people.rows_of(person));
        rows.fold(0u64, |sum, own| sum.wrapping_add(signatures[own]))
    };
    if people.has_periods() { (0..table.height()).map(history).collect() } else { signatures }
}

/// For each row in play, the number of people who have a row with the same public values.
fn sharing(table: &Table, signatures: &[u64]) -> Vec<u32> {
    let entry = |row: usize| {
        (signatures[row], table.people().of_row(row).map(|person| person as u32), row as u32)
    };
    let mut entries: Vec<_> = table.live().iter().map(entry).collect();
    entries.sort_unstable();
    let mut sharing = vec![0; table.height()];
    for group in entries.chunk_by(|a, b| a.0 == b.0) {
        let people = group.chunk_by(|a, b| a.1 == b.1).count() as u32;
        group.iter().for_each(|(.., row)| sharing[*row as usize] = people);
    }
    sharing
}
