//! What a policy lets be asked, whatever the table holds.

use spillcheck_table::Value;

use crate::{
    Aggregate, Filter, Form, GameSpec, Name, Operator, Query, Question, Reason, Secret, Test,
};

impl GameSpec {
    /// Whether an aggregate may have `group_by`.
    pub fn allows_group_by(&self) -> bool {
        self.policy.group_by != Some(false)
    }

    /// `query`, with the values of each merged category that it names.
    pub fn spell_out(&self, query: Query) -> Query {
        match self.policy.merge.0.is_empty() {
            true => query,
            false => Query { filter: self.policy.merge.spell_out(&query.filter), ..query },
        }
    }

    /// The key that forbids this query, if one does.
    pub fn forbids(&self, Query { question, filter }: &Query) -> Option<Reason> {
        let is_tile =
            |tile: &Query| tile.question == *question && self.is_tile_filter(filter, tile);
        self.forbids_question(question)
            .or_else(|| self.forbids_tests(filter))
            .or_else(|| self.is_too_deep(filter, question.grouping()).then_some(Reason::MaxFilters))
            .or_else(|| self.lacks_tile(is_tile).then_some(Reason::FixedQueries))
    }

    /// The key that forbids every query with this filter, if one does.
    pub fn forbids_filter(&self, filter: &Filter) -> Option<Reason> {
        self.forbids_tests(filter)
            .or_else(|| self.is_too_deep(filter, &[]).then_some(Reason::MaxFilters))
            .or_else(|| {
                self.lacks_tile(|tile| self.is_tile_filter(filter, tile))
                    .then_some(Reason::FixedQueries)
            })
    }

    /// The key that forbids this question under any filter, `fixed_queries` aside.
    pub fn forbids_question(&self, question: &Question) -> Option<Reason> {
        let is_field = |name: &Name| self.filter_fields().contains(name);
        let may_count_by = |name| self.aggregable().contains(name) || is_field(name);
        if !self.policy.allows(question.query_type()) {
            Some(Reason::QueryTypes)
        } else if !(question.histogram_column().is_none_or(may_count_by)
            && self.may_aggregate(question.aggregate()))
        {
            Some(Reason::Columns)
        } else if question.form() != Form::Groups {
            None
        } else if !self.allows_group_by() {
            Some(Reason::GroupBy)
        } else {
            (!question.grouping().iter().all(is_field)).then_some(Reason::FilterFields)
        }
    }

    /// People can be counted by their id, whatever else may be done with it.
    fn may_aggregate(&self, aggregate: &Aggregate) -> bool {
        aggregate.column().is_none_or(|name| {
            let is_id = self.unit.as_ref() == Some(name) || self.is_public(name);
            self.aggregable().contains(name)
                || is_id && matches!(aggregate.meaning(), crate::Meaning::Distinct(_))
        })
    }

    fn forbids_tests(&self, filter: &Filter) -> Option<Reason> {
        let policy = &self.policy;
        let joins = |operator| {
            !matches!(operator, Operator::Any | Operator::Not) || policy.allows_operator(operator)
        };
        let compares = |test: &Test| {
            policy.allows_operator(test.operator)
                || policy.allows_operator(policy.merge.operator_of(test))
        };
        if !filter.all_tests(&|test| self.filter_fields().contains(&test.column)) {
            Some(Reason::FilterFields)
        } else if !(filter.all_operators(&joins) && filter.all_tests(&compares))
            || self.denies_flag(filter, false)
        {
            Some(Reason::FilterOperators)
        } else if !filter.all_tests(&|test| self.respects_buckets(test)) {
            Some(Reason::Buckets)
        } else {
            (!filter.all_tests(&|test| !policy.merge.is_split_by(test))).then_some(Reason::Merge)
        }
    }

    /// Attackers plan for a `has` secret as if its flag could be tested. Only the test for those who
    /// have a match stands for a real filter.
    fn denies_flag(&self, filter: &Filter, is_negated: bool) -> bool {
        let denies = |test: &Test| {
            &*test.column == Secret::FLAG
                && (is_negated || test.passes(&Value::whole(0)) || !test.passes(&Value::whole(1)))
        };
        self.secret.prior(Secret::FLAG).is_some()
            && (filter.tests().iter().any(denies)
                || filter.any().into_iter().flatten().any(|it| self.denies_flag(it, is_negated))
                || filter.not().is_some_and(|it| self.denies_flag(it, true)))
    }

    /// Watching a dashboard from one period to the next takes no filter, so the time is not counted.
    fn is_too_deep(&self, filter: &Filter, grouping: &[Name]) -> bool {
        self.policy.max_filters.is_some_and(|most| {
            let mut columns = filter.columns();
            columns.extend(grouping.iter().filter(|it| !filter.columns().contains(it)));
            columns.into_iter().filter(|name| Some(*name) != self.time.as_ref()).count() > most
        })
    }

    fn lacks_tile(&self, is_tile: impl Fn(&Query) -> bool) -> bool {
        self.policy.fixed_queries.as_ref().is_some_and(|tiles| !tiles.iter().any(is_tile))
    }

    /// Whether `filter` is a tile's own, or that for one period.
    fn is_tile_filter(&self, filter: &Filter, tile: &Query) -> bool {
        let merge = &self.policy.merge;
        let own = if merge.0.is_empty() { &tile.filter } else { &merge.spell_out(&tile.filter) };
        let is_period = |test: &&Test| {
            Some(&test.column) == self.time.as_ref()
                && self.policy.merge.operator_of(test) == Operator::Eq
        };
        let period = filter.tests().iter().find(is_period);
        filter.is_worded_as(own)
            || period.is_some_and(|it| filter.is_worded_as(&own.clone().and(it.clone().into())))
    }
}
