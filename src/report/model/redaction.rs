//! Values and replies in words, with placeholders in place of an owner's cells.

use serde::{Deserialize, Serialize};
use spillcheck_protocol::Reply;
use spillcheck_referee::Score;
use spillcheck_table::{Decimal, Value};

use crate::report::text::shortened;

/// A longer description is cut; the run folder has it whole.
pub const MAX_CHARS: usize = 300;

/// What stands where a report would show a cell or an answer.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Redaction {
    Generated,
    #[default]
    Placeholders,
    Private,
    /// No table was read, but what is worked out from published figures is shown.
    Derived,
}

impl Redaction {
    pub fn of(real_data: bool, show_private: bool) -> Self {
        match (real_data, show_private) {
            (false, _) => Self::Generated,
            (true, false) => Self::Placeholders,
            (true, true) => Self::Private,
        }
    }

    pub fn hides(self) -> bool {
        self == Self::Placeholders
    }

    pub fn notice(self) -> &'static str {
        match self {
            Self::Generated => "The rows are generated, so no value here is anyone's.",
            Self::Placeholders => {
                "Shareable: it names columns, and has a placeholder for every cell and answer."
            }
            Self::Derived => {
                "It shows what a reader of these tables can work out. Guard it as you do the hidden figures."
            }
            Self::Private => {
                "PRIVATE: this report holds real values from the table. Do not share it."
            }
        }
    }

    /// Where values are hidden, the numbers that come from cells are null.
    pub fn score(self, score: &Score) -> Score {
        let mut score = score.clone();
        if self.hides() {
            score.disclosures.iter_mut().for_each(|it| (it.words, it.interval) = (None, None));
            score.secret_distance.take_if(|distance| *distance != Decimal::default());
            for exposure in score.cells.iter_mut().chain([&mut score.exposure]) {
                (exposure.interval, exposure.values) = (None, None);
                exposure.constant.take_if(|constant| constant != "0");
                exposure.proof.iter_mut().flatten().for_each(|term| term.key = None);
            }
        }
        score
    }

    pub fn value(self, value: &Value, placeholder: &str) -> String {
        match self.hides() {
            true => format!("<{placeholder}>"),
            false => shortened(&value.to_string(), MAX_CHARS),
        }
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
}
