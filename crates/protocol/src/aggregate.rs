//! What each aggregate means. Every choice here names all aggregates, so a new one does not compile
//! until each has decided about it.

use spillcheck_table::{Decimal, RowSet, Table};

use crate::spelling::spelled;
use crate::{Name, statistic};

/// How many more decimal places a mean has than its column.
pub const MEAN_PLACES: u16 = 6;

/// A statistic of a group of rows. As in SQL, one of a column skips its missing cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Count(Option<Name>),
    Sum(Name),
    Mean(Name),
    Median(Name),
    /// With a share from 0 to 1. It interpolates, as `percentile_cont` does.
    Percentile(Name, Decimal),
    Min(Name),
    Max(Name),
    /// That of a sample.
    Variance(Name),
    Stddev(Name),
    CountDistinct(Name),
}

spelled! {
    /// An aggregate without its column.
    Function, "aggregate" {
        Sum = "sum",
        Count = "count",
        Mean = "mean",
        Median = "median",
        Percentile = "percentile",
        Min = "min",
        Max = "max",
        Variance = "variance",
        Stddev = "stddev",
        CountDistinct = "count_distinct",
    }
}

/// What the value of an aggregate says of the rows that take part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning<'a> {
    Linear(Linear<'a>),
    /// The value at this share of the way from their least to their greatest in this column.
    Order(&'a Name, Decimal),
    /// Their standard deviation in this column, to this power.
    Spread(&'a Name, u16),
    /// How many values they have in this column.
    Distinct(&'a Name),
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

const HALF: Decimal = Decimal::new(5, 1);

impl Function {
    /// Those that `thresholded_query` and `noisy_query` take.
    pub const LINEAR: &[Self] = &[Self::Sum, Self::Count, Self::Mean];

    /// This function of `column`, or of whole rows. `None` if it needs a column and has none.
    /// A percentile is the 50th.
    pub fn of(self, column: Option<Name>) -> Option<Aggregate> {
        match self {
            Function::Count => Some(Aggregate::Count(column)),
            Function::Sum => column.map(Aggregate::Sum),
            Function::Mean => column.map(Aggregate::Mean),
            Function::Median => column.map(Aggregate::Median),
            Function::Percentile => column.map(|name| Aggregate::Percentile(name, HALF)),
            Function::Min => column.map(Aggregate::Min),
            Function::Max => column.map(Aggregate::Max),
            Function::Variance => column.map(Aggregate::Variance),
            Function::Stddev => column.map(Aggregate::Stddev),
            Function::CountDistinct => column.map(Aggregate::CountDistinct),
        }
    }

    /// Whether its answer is a number of things, and not an amount.
    pub fn counts(self) -> bool {
        self.of(Some("".into())).is_some_and(|it| it.operand().is_none())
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
            Aggregate::Median(_) => Function::Median,
            Aggregate::Percentile(..) => Function::Percentile,
            Aggregate::Min(_) => Function::Min,
            Aggregate::Max(_) => Function::Max,
            Aggregate::Variance(_) => Function::Variance,
            Aggregate::Stddev(_) => Function::Stddev,
            Aggregate::CountDistinct(_) => Function::CountDistinct,
        }
    }

    pub fn meaning(&self) -> Meaning<'_> {
        match self {
            Aggregate::Count(_) => Meaning::Linear(Linear::Count),
            Aggregate::Sum(column) => Meaning::Linear(Linear::Sum(column)),
            Aggregate::Mean(column) => Meaning::Linear(Linear::Mean(column)),
            Aggregate::Median(column) => Meaning::Order(column, HALF),
            Aggregate::Percentile(column, share) => Meaning::Order(column, *share),
            Aggregate::Min(column) => Meaning::Order(column, 0.into()),
            Aggregate::Max(column) => Meaning::Order(column, 1.into()),
            Aggregate::Variance(column) => Meaning::Spread(column, 2),
            Aggregate::Stddev(column) => Meaning::Spread(column, 1),
            Aggregate::CountDistinct(column) => Meaning::Distinct(column),
        }
    }

    /// The column in which a row needs a value to take part.
    pub fn column(&self) -> Option<&Name> {
        match self {
            Aggregate::Count(column) => column.as_ref(),
            Aggregate::Sum(column)
            | Aggregate::Mean(column)
            | Aggregate::Median(column)
            | Aggregate::Percentile(column, _)
            | Aggregate::Min(column)
            | Aggregate::Max(column)
            | Aggregate::Variance(column)
            | Aggregate::Stddev(column)
            | Aggregate::CountDistinct(column) => Some(column),
        }
    }

    /// The numeric column of which the answer is an amount.
    pub fn operand(&self) -> Option<&Name> {
        match self.meaning() {
            Meaning::Linear(Linear::Count) | Meaning::Distinct(_) => None,
            Meaning::Linear(Linear::Sum(column) | Linear::Mean(column))
            | Meaning::Order(column, _)
            | Meaning::Spread(column, _) => Some(column),
        }
    }

    /// The column whose values the answer depends on.
    pub fn reads(&self) -> Option<&Name> {
        self.column().filter(|_| !self.is_count())
    }

    /// The share that a `percentile` names.
    pub fn share(&self) -> Option<Decimal> {
        match self {
            Aggregate::Percentile(_, share) => Some(*share),
            Aggregate::Count(_)
            | Aggregate::Sum(_)
            | Aggregate::Mean(_)
            | Aggregate::Median(_)
            | Aggregate::Min(_)
            | Aggregate::Max(_)
            | Aggregate::Variance(_)
            | Aggregate::Stddev(_)
            | Aggregate::CountDistinct(_) => None,
        }
    }

    /// For an order statistic, how far it lies from the least value to the greatest.
    pub fn order(&self) -> Option<Decimal> {
        match self.meaning() {
            Meaning::Order(_, share) => Some(share),
            Meaning::Linear(_) | Meaning::Spread(..) | Meaning::Distinct(_) => None,
        }
    }

    /// For a variance 2, and for a standard deviation 1.
    pub fn spread(&self) -> Option<u16> {
        match self.meaning() {
            Meaning::Spread(_, power) => Some(power),
            Meaning::Linear(_) | Meaning::Order(..) | Meaning::Distinct(_) => None,
        }
    }

    /// How many more decimal places an answer has than its units.
    pub fn extra_places(&self) -> u16 {
        match self {
            Aggregate::Count(_)
            | Aggregate::Sum(_)
            | Aggregate::Min(_)
            | Aggregate::Max(_)
            | Aggregate::CountDistinct(_) => 0,
            Aggregate::Mean(_)
            | Aggregate::Median(_)
            | Aggregate::Percentile(..)
            | Aggregate::Variance(_)
            | Aggregate::Stddev(_) => MEAN_PLACES,
        }
    }

    /// The total that an answer stands for; `None` for an aggregate that is not linear.
    pub fn linear(&self) -> Option<Linear<'_>> {
        match self.meaning() {
            Meaning::Linear(linear) => Some(linear),
            Meaning::Order(..) | Meaning::Spread(..) | Meaning::Distinct(_) => None,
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
        self.linear().and(self.operand())
    }

    /// Its true value over `rows`, which all take part. `None` where they are too few to have one.
    pub fn value(&self, rows: &RowSet, table: &Table) -> Option<Decimal> {
        let column = self.column().and_then(|name| table.column(name));
        let scale = || column?.kind().scale();
        let sum = || Some(Decimal::new(column?.sum(rows), scale()?));
        let codes = || column.map(|column| column.codes_of(rows)).unwrap_or_default();
        match self.meaning() {
            Meaning::Linear(Linear::Count) => Some((rows.len() as i128).into()),
            Meaning::Linear(Linear::Sum(_)) => sum(),
            Meaning::Linear(Linear::Mean(_)) => sum()?.divided(rows.len() as u64, MEAN_PLACES),
            Meaning::Order(_, share) => {
                let (places, exact) =
                    (scale()? + self.extra_places(), statistic::percentile(codes(), share)?);
                Some(Decimal::new(
                    Decimal::new(exact, scale()? + MEAN_PLACES).round_at(places),
                    places,
                ))
            }
            Meaning::Spread(_, power) => Some(Decimal::new(
                statistic::spread(&codes(), power)?,
                power * scale()? + MEAN_PLACES,
            )),
            Meaning::Distinct(_) => Some((statistic::distinct(codes()) as i128).into()),
        }
    }

    /// In PostgreSQL, over the rows of one group. `column` is its column, quoted. It has at least
    /// `places` decimal places.
    pub fn to_sql(&self, column: &str, places: u16) -> String {
        // Left alone, a quotient has only 16 digits.
        let fine = format!("round({column}::numeric, {})", places + 16);
        let percentile =
            |share| format!("percentile_cont({share}) WITHIN GROUP (ORDER BY {column})::numeric");
        match self {
            Aggregate::Count(None) => "count(*)".into(),
            Aggregate::Count(_) => format!("count({column})"),
            Aggregate::Sum(_) => format!("coalesce(sum({column}), 0)"),
            Aggregate::Mean(_) => format!("avg({fine})"),
            Aggregate::Median(_) => percentile(HALF),
            Aggregate::Percentile(_, share) => percentile(*share),
            Aggregate::Min(_) => format!("min({column})"),
            Aggregate::Max(_) => format!("max({column})"),
            Aggregate::Variance(_) => format!("var_samp({fine})"),
            Aggregate::Stddev(_) => format!("stddev_samp({fine})"),
            Aggregate::CountDistinct(_) => format!("count(DISTINCT {column})"),
        }
    }
}
