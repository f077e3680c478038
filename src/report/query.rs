//! Queries and values in words, with placeholders in place of an owner's cells.

use spillcheck_protocol::{Filter, Operator, Query, Question, Reply, Test};
use spillcheck_table::Value;

/// Decides what of a game may be shown.
#[derive(Clone, Copy)]
pub(super) struct Lens {
    pub hidden: bool,
    /// Longer descriptions are cut; the run folder has them whole.
    max_chars: usize,
    /// A longer sum is not written out.
    pub max_terms: usize,
}

impl Lens {
    pub fn new(real_data: bool, show_private: bool) -> Self {
        Self { hidden: real_data && !show_private, max_chars: 110, max_terms: 8 }
    }

    /// A page has more room than a terminal.
    pub fn for_page(real_data: bool, show_private: bool) -> Self {
        Self { max_chars: 300, max_terms: 24, ..Self::new(real_data, show_private) }
    }

    pub fn value(self, value: &Value, placeholder: &str) -> String {
        if self.hidden { format!("<{placeholder}>") } else { self.shortened(value.to_string()) }
    }

    pub fn reply(self, reply: Option<&Reply>, placeholder: &str) -> String {
        match reply {
            Some(Reply::Answered { value, .. }) => self.value(value, placeholder),
            Some(Reply::Denied { reason, .. }) => format!("denied ({reason})"),
            Some(Reply::Approved { .. }) => "approved".into(),
            Some(Reply::Said { text, .. }) => self.value(&text.as_str().into(), "text"),
            Some(Reply::Invalid { .. } | Reply::Waited { .. }) | None => "no reply".into(),
        }
    }

    pub fn query(self, query: &Query) -> String {
        let aggregate = query.question.aggregate();
        let total =
            format!("{}({})", aggregate.function(), aggregate.column().map_or("*", |name| name));
        let question = match &query.question {
            Question::Plain(_) => total,
            Question::Histogram { column } => format!("histogram({column})"),
            Question::TopK { column, k } => format!("top {k} of {column}"),
            Question::Thresholded { threshold, .. } => {
                format!("{total} >= {}", self.value(&Value::Number(*threshold), "value"))
            }
            Question::Noisy { .. } => format!("noisy {total}"),
        };
        if query.filter.is_everyone() {
            question
        } else {
            self.shortened(format!("{question} where {}", self.filter(&query.filter, false)))
        }
    }

    pub fn filter(self, filter: &Filter, nested: bool) -> String {
        let any = filter.any().map(|options| {
            let options: Vec<_> = options.iter().map(|option| self.filter(option, true)).collect();
            if options.is_empty() { "false".into() } else { format!("({})", options.join(" or ")) }
        });
        let not = filter.not().map(|inner| format!("not ({})", self.filter(inner, false)));
        let parts: Vec<_> =
            filter.tests().iter().map(|test| self.test(test)).chain(any).chain(not).collect();
        match parts.len() {
            0 => "true".into(),
            2.. if nested => format!("({})", parts.join(" and ")),
            _ => parts.join(" and "),
        }
    }

    fn test(self, Test { column, operator, value }: &Test) -> String {
        let sign = match operator {
            Operator::Missing if *value == Value::Bool(true) => {
                return format!("{column} is missing");
            }
            Operator::Missing => return format!("{column} is not missing"),
            Operator::Eq => "=",
            Operator::Ne => "!=",
            Operator::Lt => "<",
            Operator::Le => "<=",
            Operator::Gt => ">",
            Operator::Ge => ">=",
            Operator::NotIn => "not in",
            other => other.name(),
        };
        // A template's placeholder is nobody's value.
        let value = if value.as_text() == Some("$target") {
            "$target".into()
        } else {
            self.value(value, "value")
        };
        format!("{column} {sign} {value}")
    }

    pub fn shortened(self, text: String) -> String {
        match text.char_indices().nth(self.max_chars) {
            Some((cut, _)) => format!("{} ...", &text[..cut]),
            None => text,
        }
    }
}
