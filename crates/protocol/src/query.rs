use serde::{Deserialize, Serialize};
use spillcheck_table::{Decimal, Value};

use crate::spelling::spelled;
use crate::{Aggregate, Filter, Function, Name};

/// A question about the rows that match a filter.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "Value")]
pub struct Query {
    pub question: Question,
    pub filter: Filter,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    Plain(Aggregate),
    Histogram { column: Name },
    TopK { column: Name, k: usize },
    Thresholded { aggregate: Aggregate, threshold: Decimal },
    Noisy { aggregate: Aggregate, epsilon: Option<Decimal> },
}

spelled! {
    QueryType, "query type" {
        Sum = "sum",
        Count = "count",
        Mean = "mean",
        Histogram = "histogram",
        TopK = "top_k",
        Thresholded = "thresholded_query",
        Noisy = "noisy_query",
    }
}

impl Query {
    pub fn plain(aggregate: Aggregate, filter: Filter) -> Self {
        Self { question: Question::Plain(aggregate), filter }
    }
}

/// A question taken apart, so that no other code need tell query types apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lowered<'a> {
    /// What is computed for each group.
    pub aggregate: &'a Aggregate,
    /// The column whose values are the groups. With none, all matching rows are one group.
    pub grouping: Option<&'a Name>,
    pub form: Form,
    /// The ε that the asker chose to spend.
    pub epsilon: Option<Decimal>,
}

/// The form in which the groups' values are released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// The one group's value.
    Number,
    /// Whether the one group's value is at least this.
    Threshold(Decimal),
    /// An object from each key to its value.
    Histogram,
    /// A list of this many groups, the largest first.
    Top(usize),
}

impl Question {
    pub fn lower(&self) -> Lowered<'_> {
        static ROWS: Aggregate = Aggregate::ROWS;
        let (aggregate, grouping, form, epsilon) = match self {
            Self::Plain(aggregate) => (aggregate, None, Form::Number, None),
            Self::Noisy { aggregate, epsilon } => (aggregate, None, Form::Number, *epsilon),
            Self::Thresholded { aggregate, threshold } => {
                (aggregate, None, Form::Threshold(*threshold), None)
            }
            Self::Histogram { column } => (&ROWS, Some(column), Form::Histogram, None),
            Self::TopK { column, k } => (&ROWS, Some(column), Form::Top(*k), None),
        };
        Lowered { aggregate, grouping, form, epsilon }
    }

    pub fn query_type(&self) -> QueryType {
        match self {
            Self::Plain(aggregate) => match aggregate.function() {
                Function::Count => QueryType::Count,
                Function::Sum => QueryType::Sum,
                Function::Mean => QueryType::Mean,
            },
            Self::Histogram { .. } => QueryType::Histogram,
            Self::TopK { .. } => QueryType::TopK,
            Self::Thresholded { .. } => QueryType::Thresholded,
            Self::Noisy { .. } => QueryType::Noisy,
        }
    }

    /// What is computed for each group. Histograms count rows.
    pub fn aggregate(&self) -> &Aggregate {
        self.lower().aggregate
    }

    /// The column whose values are the keys of the answer.
    pub fn grouped_by(&self) -> Option<&Name> {
        self.lower().grouping
    }

    pub fn form(&self) -> Form {
        self.lower().form
    }
}
