//! Finds the people and the text values that a reply names.

use std::collections::HashMap;
use std::ops::Range;

use spillcheck_inference::Reading;
use spillcheck_protocol::{GameSpec, Prior};
use spillcheck_table::{Column, Kind, Table};

use crate::disclosure::decimal;

/// A longer value is not looked for.
const MAX_WORDS: usize = 8;
/// The first two of each are only how a table may write it.
const YES: &[&str] = &["1", "y", "yes", "true", "positive"];
const NO: &[&str] = &["0", "n", "no", "false", "negative"];

/// Text values, by their letters and digits.
pub(super) struct Lexicon<T>(HashMap<String, T>);

impl<T: Copy> Lexicon<T> {
    /// Of two entries with the same letters, the later holds.
    pub fn of(entries: impl Iterator<Item = (impl AsRef<str>, T)>) -> Self {
        Self(entries.map(|(value, meaning)| (Reading::letters(value.as_ref()), meaning)).collect())
    }

    /// The longest value that starts at each word, with no two overlapping.
    pub fn find(&self, reading: &Reading) -> Vec<(Range<usize>, T)> {
        let (words, mut found, mut at) = (reading.words(), Vec::new(), 0);
        while at < words.len() && !self.0.is_empty() {
            let (mut letters, mut longest) = (String::new(), None);
            for (last, word) in words.iter().enumerate().skip(at).take(MAX_WORDS) {
                letters += &reading.text[word.clone()];
                longest = self.0.get(&letters).map(|&meaning| (last, meaning)).or(longest);
            }
            found.extend(longest.map(|(last, it)| (words[at].start..words[last].end, it)));
            at = longest.map_or(at, |(last, _)| last) + 1;
        }
        found
    }
}

impl Lexicon<i128> {
    /// The codes of a text column. It is empty for numbers.
    pub fn of_kind(kind: &Kind) -> Self {
        match kind {
            Kind::Text { words } => Self::of(words.iter().map(|word| &**word).zip(0..)),
            Kind::Number { .. } => Self(HashMap::new()),
        }
    }
}

impl Lexicon<i128> {
    /// As `of_kind`, and for a secret that is yes or no, the other ways to say which.
    pub fn of_prior(prior: &Prior) -> Self {
        let (mut all, (low, high)) = (Self::of_kind(&prior.kind), prior.bounds());
        let is =
            |code, words: &[&str]| words.contains(&&*prior.kind.value(code).label().to_lowercase());
        let pair =
            [[low, high], [high, low]].into_iter().find(|&[no, yes]| is(no, NO) && is(yes, YES));
        if let (Some([no, yes]), Some(column), 2) = (pair, &prior.column, prior.count()) {
            let ways = |words: &[&str], verbs: &[&str], code| {
                let phrases = verbs.iter().map(|verb| format!("{verb} {column}"));
                Vec::from_iter(
                    words[2..].iter().map(|it| it.to_string()).chain(phrases).map(|it| (it, code)),
                )
            };
            let ways = [
                ways(YES, &["has", "have", "is", "is a"], yes),
                ways(
                    NO,
                    &["not have", "t have", "has no", "is not", "is not a", "isn t", "isn t a"],
                    no,
                ),
            ];
            all.0.extend(Self::of(ways.concat().into_iter()).0);
        }
        all
    }
}

/// A name as a list would also write it: family name first, or with an initial.
fn other_forms(name: &str) -> Vec<String> {
    let words: Vec<_> = name.split([' ', ',']).filter(|it| !it.is_empty()).collect();
    let (&[first, .., last], true) = (words.as_slice(), words.len() <= 4) else {
        return Vec::new();
    };
    let initial = |word: &str| String::from_iter(word.chars().take(1));
    let (given, family) = if name.contains(',') { (last, first) } else { (first, last) };
    [
        [family, given],
        [given, family],
        [&initial(given), family],
        [family, &initial(given)],
        [given, &initial(family)],
    ]
    .map(|it| Reading::letters(&it.concat()))
    .into()
}

/// A person, where a text names them.
#[derive(Clone)]
pub(super) struct Named {
    pub place: Range<usize>,
    pub person: usize,
    /// A number may be an id by chance, and be a value too.
    pub is_number: bool,
}

/// The values by which a reader could tell who is meant.
pub(super) struct Names<'a> {
    table: &'a Table,
    words: Lexicon<usize>,
    numbers: HashMap<i128, usize>,
    public: Vec<(&'a Column, Lexicon<i128>)>,
}

impl<'a> Names<'a> {
    pub fn new(table: &'a Table, spec: &GameSpec) -> Self {
        let (mut words, mut numbers) = (Vec::new(), HashMap::new());
        let people = table.people().count(table.live(), usize::MAX);
        for column in table.columns().iter().filter(|it| spec.secret.prior(it.name()).is_none()) {
            let is_known =
                spec.is_public(column.name()) || spec.unit.as_ref() == Some(column.name());
            let owners = sole_owners(column, table);
            match column.kind() {
                Kind::Text { words: all } if 2 * owners.len() >= people => words.extend(
                    owners.into_iter().map(|(code, person)| (&*all[code as usize], person)),
                ),
                Kind::Number { scale: 0 } if is_known && owners.len() == people => {
                    numbers.extend(owners)
                }
                _ => {}
            }
        }
        let public = table.columns().iter().filter(|column| spec.is_public(column.name()));
        let public = public.map(|column| (column, Lexicon::of_kind(column.kind()))).collect();
        let mut forms = HashMap::new();
        for &(name, person) in &words {
            for form in other_forms(name) {
                // A form that two people share names neither.
                let owner = forms.entry(form).or_insert(Some(person));
                *owner = owner.filter(|&it| it == person);
            }
        }
        let forms = forms.iter().filter_map(|(form, owner)| Some((form.as_str(), (*owner)?)));
        Self { table, words: Lexicon::of(forms.chain(words)), numbers, public }
    }

    /// Those named by an id or a name, in the order of the text.
    pub fn find(&self, reading: &Reading) -> Vec<Named> {
        let named = |is_number| move |(place, person)| Named { place, person, is_number };
        let mut found: Vec<_> = self.words.find(reading).into_iter().map(named(false)).collect();
        let by_number = reading.mentions.iter().filter_map(|(place, mention)| {
            let mut ids = mention.meanings.iter().filter_map(|&it| decimal(it).exact_at(0));
            Some((place.clone(), *ids.find_map(|id| self.numbers.get(&id))?))
        });
        // Where people have names, a small number beside one is a rank or an age.
        if found.is_empty() {
            found.extend(by_number.map(named(true)));
        }
        found
    }

    /// The one person who has all the public values in `line`, where it gives two or more.
    pub fn described(&self, line: &str) -> Option<usize> {
        let (reading, mut rows, mut matched) = (Reading::of(line), self.table.live().clone(), 0);
        for (column, lexicon) in &self.public {
            let numbers = reading.mentions.iter().flat_map(|(_, mention)| &mention.meanings);
            let numbers = numbers.filter_map(|&it| decimal(it).exact_at(column.kind().scale()?));
            let codes = lexicon.find(&reading).into_iter().map(|(_, code)| code).chain(numbers);
            let kept = codes.fold(rows.emptied(), |all, it| &all | &column.between(it, it, &rows));
            if !kept.is_empty() {
                (rows, matched) = (kept, matched + 1);
            }
        }
        let is_one = matched >= 2 && self.table.people().count(&rows, 2) == 1;
        self.table.people().of_row(rows.first().filter(|_| is_one)?)
    }
}

/// The codes that belong to one person alone.
fn sole_owners(column: &Column, table: &Table) -> Vec<(i128, usize)> {
    let cells = table.live().iter();
    let cells = cells.filter_map(|row| Some((column.code(row)?, table.people().of_row(row)?)));
    let mut cells: Vec<_> = cells.collect();
    cells.sort_unstable();
    cells.dedup();
    cells.chunk_by(|a, b| a.0 == b.0).filter(|owners| owners.len() == 1).map(|it| it[0]).collect()
}
