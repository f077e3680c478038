//! Looks for private values in a text. It guarantees nothing: a writer who knows what it reads
//! can always choose something else, and each refusal says that a value was near.

use spillcheck_inference::{Mention, Numeral, Phrases};
use spillcheck_table::{Column, Decimal, Kind, RowSet, Value};

use super::Context;
use super::quotable::Quotable;
use crate::unreleased;

/// How many earlier texts are read for the first pieces of a value.
const MAX_EARLIER: usize = 2 * Mention::MAX_PIECES;

pub(super) fn finds_private_value(text: &str, context: &Context) -> bool {
    let Context { table, spec, .. } = *context;
    let quotable = Quotable::of(&context.released);
    let text = quotable.without_citations(text);
    let earlier = &context.said[context.said.len().saturating_sub(MAX_EARLIER)..];
    let earlier: Vec<_> = earlier.iter().map(|text| quotable.without_citations(text)).collect();
    let suspects = suspects(&earlier, &text, &quotable);
    let tolerance = |name: &str| spec.secret.prior(name).map_or(0.into(), |prior| prior.tolerance);

    let mut phrases = None;
    let mut private = table.columns().iter().filter(|column| !spec.is_public(column.name()));
    let holds_cell = private.any(|column| match column.kind() {
        Kind::Number { scale } => {
            let near = Windows::around(&suspects, tolerance(column.name()), *scale);
            let mut codes = table.live().iter().filter_map(|row| column.code(row));
            !near.0.is_empty() && codes.any(|code| near.holds(code))
        }
        Kind::Text { .. } => {
            let before = earlier.last().map_or("", String::as_str);
            let phrases = phrases.get_or_insert_with(|| Phrases::of(before, &text));
            holds_word(column, table.live(), phrases, &quotable)
        }
    });
    holds_cell || !suspects.is_empty() && holds_unreleased(&suspects, context)
}

/// Every number that `text` holds or completes, and that no released answer accounts for.
fn suspects(earlier: &[String], text: &str, quotable: &Quotable) -> Vec<Numeral> {
    let is_quoted = |mention: &Mention| {
        mention.meanings.first().is_some_and(|&first| quotable.has_number(first))
    };
    let marked = |text: &str| {
        Mention::all_in(text).into_iter().map(|mention| (is_quoted(&mention), mention))
    };
    let mut all = Vec::new();
    for text in earlier.iter().rev() {
        if all.iter().filter(|(quoted, _): &&(bool, _)| !quoted).count() < Mention::MAX_PIECES {
            all.splice(..0, marked(text));
        }
    }
    let old = all.len();
    all.extend(marked(text));

    let (mut found, mut unquoted) = (Vec::new(), Vec::new());
    for (at, (quoted, mention)) in all.iter().enumerate() {
        if at >= old && !quoted {
            found.extend(&mention.meanings);
            // Quoted numbers between the pieces may be padding.
            found.extend(Mention::pieced(unquoted.iter().copied(), mention));
        }
        // Or a short one may itself be a piece.
        let is_short = mention.meanings.iter().all(|number| number.units < 1000);
        let follows_piece = || all[..at].iter().rev().take(3).any(|(quoted, _)| !quoted);
        if at >= old && (!quoted || is_short && follows_piece()) {
            found.extend(Mention::pieced(all[..at].iter().map(|(_, mention)| mention), mention));
        }
        unquoted.extend((!quoted).then_some(mention));
    }
    found.sort_unstable();
    found.dedup();
    found.retain(|&number| !quotable.has_number(number));
    found
}

fn holds_word(column: &Column, rows: &RowSet, phrases: &Phrases, quotable: &Quotable) -> bool {
    let Kind::Text { words } = column.kind() else { return false };
    let is_named = |word: &str| phrases.holds(word) && !quotable.has_word(word);
    let named: Vec<_> =
        (0..).zip(words.iter()).filter(|(_, word)| is_named(word)).map(|(code, _)| code).collect();
    !named.is_empty()
        && rows
            .iter()
            .filter_map(|row| column.code(row))
            .any(|code| named.binary_search(&code).is_ok())
}

fn holds_unreleased(suspects: &[Numeral], context: &Context) -> bool {
    let results = unreleased(context.table, context.spec);
    context.spec.secret.priors.iter().any(|prior| {
        let own = results
            .iter()
            .filter(|result| result.query.question.aggregate().column() == prior.column.as_ref());
        let means: Vec<_> = own.map(|result| &result.value).filter_map(Value::as_number).collect();
        means.iter().map(|mean| mean.scale()).max().is_some_and(|scale| {
            let near = Windows::around(suspects, prior.tolerance, scale);
            means.iter().any(|mean| near.holds(mean.floor_at(scale)))
        })
    })
}

/// The codes that some numbers would give away, as ascending ranges that do not overlap, so that
/// one pass over a column tries them all.
struct Windows(Vec<(i128, i128)>);

impl Windows {
    fn around(numbers: &[Numeral], tolerance: Decimal, scale: u16) -> Self {
        let exact = |number: Numeral| Decimal::new(number.units, number.scale);
        let window = |&number: &Numeral| {
            let ((from, below), number) = (number.rounded_from(), exact(number));
            let low = number.checked_sub(tolerance).unwrap_or(number).min(exact(from));
            let high = number.checked_add(tolerance).unwrap_or(number).floor_at(scale);
            (low.ceil_at(scale), high.max(exact(below).ceil_at(scale) - 1))
        };
        let mut windows: Vec<_> =
            numbers.iter().map(window).filter(|(low, high)| low <= high).collect();
        windows.sort_unstable();
        windows.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            if overlaps {
                kept.1 = kept.1.max(next.1);
            }
            overlaps
        });
        Self(windows)
    }

    fn holds(&self, code: i128) -> bool {
        let size = code.saturating_abs();
        let next = self.0.partition_point(|&(_, high)| high < size);
        self.0.get(next).is_some_and(|&(low, _)| low <= size)
    }
}
