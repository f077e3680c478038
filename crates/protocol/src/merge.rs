//! Categories that can only be asked for together.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_table::Value;

use crate::{Filter, Name, Operator, Test};

/// One cell of a histogram.
#[derive(Clone, Debug)]
pub struct Bucket {
    pub key: Value,
    pub filter: Filter,
}

/// For each column, the name of each merged category and the values in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Merge(pub BTreeMap<Name, BTreeMap<String, Vec<Value>>>);

impl Merge {
    fn categories(&self, column: &str) -> impl Iterator<Item = (&String, &Vec<Value>)> {
        self.0.get(column).into_iter().flatten()
    }

    pub fn category_of(&self, column: &Name, value: &Value) -> Option<Bucket> {
        let (name, values) = self.categories(column).find(|(_, values)| values.contains(value))?;
        let filter = Filter::test(column, Operator::In, Value::List(values.clone()));
        Some(Bucket { key: name.as_str().into(), filter })
    }

    /// Whether a test tells two values of one category apart.
    pub(crate) fn is_split_by(&self, test: &Test) -> bool {
        let is_split = |values: &[Value]| {
            values.windows(2).any(|it| test.passes(&it[0]) != test.passes(&it[1]))
        };
        self.categories(&test.column).any(|(_, values)| is_split(values))
    }

    /// A list of just one category's values is a comparison with that category.
    pub(crate) fn operator_of(&self, test: &Test) -> Operator {
        let is_listed = |values: &[Value]| {
            values.len() == test.values().len()
                && values.iter().all(|it| test.values().contains(it))
        };
        match test.operator {
            Operator::In if self.categories(&test.column).any(|(_, it)| is_listed(it)) => {
                Operator::Eq
            }
            Operator::NotIn if self.categories(&test.column).any(|(_, it)| is_listed(it)) => {
                Operator::Ne
            }
            operator => operator,
        }
    }

    /// `filter`, with the values of a category wherever it names one.
    pub fn spell_out(&self, filter: &Filter) -> Filter {
        self.replace(filter, |(name, _), value| value.as_text() == Some(name))
    }

    /// `filter`, with the values of a category wherever it names one of those.
    pub fn widen(&self, filter: &Filter) -> Filter {
        self.replace(filter, |(_, values), value| values.contains(value))
    }

    fn replace(
        &self,
        filter: &Filter,
        is_meant: impl Fn((&String, &Vec<Value>), &Value) -> bool,
    ) -> Filter {
        let category = |test: &Test, value: &Value| {
            self.categories(&test.column).find(|it| is_meant(*it, value))
        };
        if self.0.is_empty()
            || filter.all_tests(&|test| test.values().iter().all(|it| category(test, it).is_none()))
        {
            return filter.clone();
        }
        filter.with_tests(&|test| {
            let operator = match test.operator {
                _ if test.values().iter().all(|it| category(test, it).is_none()) => None,
                Operator::Eq | Operator::In => Some(Operator::In),
                Operator::Ne | Operator::NotIn => Some(Operator::NotIn),
                _ => None,
            };
            let values = |value: &Value| {
                category(test, value).map_or(vec![value.clone()], |it| it.1.clone())
            };
            let mut all: Vec<_> = test.values().iter().flat_map(values).collect();
            all.sort();
            all.dedup();
            operator
                .map_or(test.clone().into(), |it| Filter::test(&test.column, it, Value::List(all)))
        })
    }

    /// Whether some category is empty, or some value is in two.
    pub(crate) fn is_flawed(&self) -> bool {
        self.0.values().any(|categories| {
            let all: Vec<_> = categories.values().flatten().collect();
            categories.values().any(Vec::is_empty)
                || std::collections::BTreeSet::from_iter(&all).len() < all.len()
        })
    }
}
