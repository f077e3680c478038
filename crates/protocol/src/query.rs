use std::slice::from_ref;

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
    Histogram {
        column: Name,
    },
    TopK {
        column: Name,
        k: usize,
    },
    Thresholded {
        aggregate: Aggregate,
        threshold: Decimal,
    },
    Noisy {
        aggregate: Aggregate,
        epsilon: Option<Decimal>,
    },
    /// One answer for each combination of the values of some columns.
    Grouped {
        aggregate: Aggregate,
        by: Vec<Name>,
    },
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
        Median = "median",
        Percentile = "percentile",
        Min = "min",
        Max = "max",
        Variance = "variance",
        Stddev = "stddev",
        CountDistinct = "count_distinct",
    }
}

impl QueryType {
    /// The type that asks for a function's plain value.
    pub fn of(function: Function) -> Self {
        match function {
            Function::Count => Self::Count,
            Function::Sum => Self::Sum,
            Function::Mean => Self::Mean,
            Function::Median => Self::Median,
            Function::Percentile => Self::Percentile,
            Function::Min => Self::Min,
            Function::Max => Self::Max,
            Function::Variance => Self::Variance,
            Function::Stddev => Self::Stddev,
            Function::CountDistinct => Self::CountDistinct,
        }
    }

    /// The function whose plain value it asks for, if it is such a type.
    pub fn function(self) -> Option<Function> {
        Function::ALL.iter().copied().find(|&function| Self::of(function) == self)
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
    /// The columns whose values are the groups. With none, all matching rows are one group.
    pub grouping: &'a [Name],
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
    /// A list of every key with its value.
    Groups,
}

impl Question {
    pub fn lower(&self) -> Lowered<'_> {
        static ROWS: Aggregate = Aggregate::ROWS;
        let (aggregate, grouping, form, epsilon): (_, &[Name], _, _) = match self {
            Self::Plain(aggregate) => (aggregate, &[], Form::Number, None),
            Self::Noisy { aggregate, epsilon } => (aggregate, &[], Form::Number, *epsilon),
            Self::Thresholded { aggregate, threshold } => {
                (aggregate, &[], Form::Threshold(*threshold), None)
            }
            Self::Histogram { column } => (&ROWS, from_ref(column), Form::Histogram, None),
            Self::TopK { column, k } => (&ROWS, from_ref(column), Form::Top(*k), None),
            Self::Grouped { aggregate, by } => (aggregate, by, Form::Groups, None),
        };
        Lowered { aggregate, grouping, form, epsilon }
    }

    pub fn query_type(&self) -> QueryType {
        match self {
            Self::Plain(aggregate) | Self::Grouped { aggregate, .. } => {
                QueryType::of(aggregate.function())
            }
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

    /// The columns whose values are the keys of the answer.
    pub fn grouping(&self) -> &[Name] {
        self.lower().grouping
    }

    /// The first of them.
    pub fn grouped_by(&self) -> Option<&Name> {
        self.grouping().first()
    }

    /// The column that a histogram or a ranking counts by.
    pub fn histogram_column(&self) -> Option<&Name> {
        self.grouped_by().filter(|_| self.form() != Form::Groups)
    }

    /// `aggregate` for each group of these columns, or with none, for all the rows.
    pub fn by(aggregate: Aggregate, by: Vec<Name>) -> Self {
        if by.is_empty() { Self::Plain(aggregate) } else { Self::Grouped { aggregate, by } }
    }

    pub fn form(&self) -> Form {
        self.lower().form
    }
}
