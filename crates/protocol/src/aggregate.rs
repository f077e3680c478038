//! What each aggregate means. Every choice here names all aggregates, so a new one does not compile
//! until each has decided about it.

use crate::Name;
use crate::spelling::spelled;

/// How many more decimal places a mean has than its column.
pub const MEAN_PLACES: u16 = 6;

/// A statistic of a group of rows. A count of a column counts its cells that are not missing, as
/// in SQL.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Count(Option<Name>),
    Sum(Name),
    Mean(Name),
}

spelled! {
    /// An aggregate without its column.
    Function, "aggregate" {
        Sum = "sum",
        Count = "count",
        Mean = "mean",
    }
}

impl Function {
    /// This function of `column`, or of whole rows. `None` if it needs a column and has none.
    pub fn of(self, column: Option<Name>) -> Option<Aggregate> {
        match self {
            Function::Count => Some(Aggregate::Count(column)),
            Function::Sum => column.map(Aggregate::Sum),
            Function::Mean => column.map(Aggregate::Mean),
        }
    }

    /// Its name in SQL.
    pub fn sql_name(self) -> &'static str {
        match self {
            Function::Count => "count",
            Function::Sum => "sum",
            Function::Mean => "avg",
        }
    }
}

impl Aggregate {
    /// The number of rows.
    pub const ROWS: Self = Self::Count(None);

    pub fn function(&self) -> Function {
        match self {
            Aggregate::Count(_) => Function::Count,
            Aggregate::Sum(_) => Function::Sum,
            Aggregate::Mean(_) => Function::Mean,
        }
    }

    /// The column in which a row needs a value to take part.
    pub fn column(&self) -> Option<&Name> {
        match self {
            Aggregate::Count(column) => column.as_ref(),
            Aggregate::Sum(column) | Aggregate::Mean(column) => Some(column),
        }
    }

    /// The numeric column whose values it is computed from. The answer is in that column's units.
    pub fn operand(&self) -> Option<&Name> {
        match self {
            Aggregate::Count(_) => None,
            Aggregate::Sum(column) | Aggregate::Mean(column) => Some(column),
        }
    }

    /// How many more decimal places an answer has than its operand, or than a whole number.
    pub fn extra_places(&self) -> u16 {
        match self {
            Aggregate::Count(_) | Aggregate::Sum(_) => 0,
            Aggregate::Mean(_) => MEAN_PLACES,
        }
    }

    /// The total that an answer stands for; `None` for an aggregate that is not linear.
    pub fn linear(&self) -> Option<Linear<'_>> {
        match self {
            Aggregate::Count(_) => Some(Linear::Count),
            Aggregate::Sum(column) => Some(Linear::Sum(column)),
            Aggregate::Mean(column) => Some(Linear::Mean(column)),
        }
    }

    /// Whether the answer is the number of rows that take part.
    pub fn is_count(&self) -> bool {
        self.linear() == Some(Linear::Count)
    }

    /// Whether the answer is a total divided by the number of rows that take part.
    pub fn is_mean(&self) -> bool {
        matches!(self.linear(), Some(Linear::Mean(_)))
    }

    /// The column whose total over a known set of rows follows from the answer.
    pub fn summed(&self) -> Option<&Name> {
        match self.linear()? {
            Linear::Count => None,
            Linear::Sum(column) | Linear::Mean(column) => Some(column),
        }
    }
}

/// An aggregate that gives a linear constraint on the rows that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linear<'a> {
    /// How many they are.
    Count,
    /// Their total in this column.
    Sum(&'a Name),
    /// That total, divided by how many they are.
    Mean(&'a Name),
}
