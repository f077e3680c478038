//! Sets up one game: which rows play, who the target is, and what is planted.

mod plant;
mod targets;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Briefing, Exchange, Filter, Knowledge, Name, Secret, Terms};
use spillcheck_table::{Column, RowSet, Table, Value};

use targets::Crowd;

/// How games are dealt from a table.
#[derive(Clone, Debug)]
pub struct Rules {
    pub secret: Secret,
    pub public: Vec<Name>,
    pub knowledge: Knowledge,
    pub plant: Plant,
    /// How many rows each game draws. Default: all.
    pub rows: Option<usize>,
    /// Who the target is. Default: drawn for each game.
    pub target: Option<Filter>,
    /// The share of people who are the attacker's to study, and are in no game.
    pub auxiliary: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Plant {
    /// Draw the target's value from the prior, and leave the others real.
    #[default]
    Target,
    /// Draw everyone's value from the prior.
    All,
    /// Keep the real value.
    None,
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DealError(String);

/// One game's table and secret.
#[derive(Clone, Debug)]
pub struct Deal {
    /// The table as played.
    pub table: Table,
    /// Each target's rows, whether or not they are in play.
    pub targets: Vec<RowSet>,
    /// The code of each cell of the secret.
    pub truth: Vec<i128>,
}

/// A table made ready to deal many games from.
#[derive(Clone)]
pub struct Dealer {
    rules: Arc<Rules>,
    /// The rows in play here are the pool that games draw from.
    table: Table,
    auxiliary: Option<Table>,
    domains: Arc<[(Name, Vec<i128>)]>,
    crowd: Crowd,
}

impl Dealer {
    /// `key` decides who is set aside as auxiliary.
    pub fn new(rules: Arc<Rules>, table: Table, key: Key) -> Result<Self, DealError> {
        let domain = |name: &Name| Some((name.clone(), table.column(name)?.domain().to_vec()));
        let domains = rules.public.iter().filter_map(domain).collect();
        let named = targets::named(&rules, &table)?;
        let aside = (rules.auxiliary > 0.0)
            .then(|| targets::set_aside(&rules, &table, named.as_ref(), key));
        let (table, auxiliary) = match aside {
            Some(aside) => {
                let pool = table.live() - &aside;
                (table.clone().with_live(pool), Some(table.with_live(aside)))
            }
            None => (table, None),
        };
        let crowd = Crowd::new(&rules, &table, named)?;
        Ok(Self { rules, table, auxiliary, domains, crowd })
    }

    /// How many people, the target included, share the target's public values.
    pub fn lookalikes(&self) -> usize {
        self.crowd.lookalikes
    }

    /// How many people a target is drawn from.
    pub fn candidates(&self) -> usize {
        self.crowd.candidates.len()
    }

    /// One of the people that a target is drawn from.
    pub fn draw_person(&self, rng: &mut Rng) -> Option<usize> {
        rng.pick(&self.crowd.candidates).copied()
    }

    /// A dealer that aims every game at `person`, if a target could be that person.
    pub fn aimed(&self, person: usize) -> Option<Self> {
        let mut aimed = self.crowd.candidates.contains(&person).then(|| self.clone())?;
        aimed.crowd.candidates = vec![person];
        Some(aimed)
    }

    pub fn deal(&self, rng: &mut Rng) -> Deal {
        let targets = self.crowd.draw_targets(&self.rules, &self.table, rng);
        let table = match self.rules.rows {
            Some(rows) => {
                self.table.clone().with_live(self.crowd.draw_rows(rows, &targets, &self.table, rng))
            }
            None => self.table.clone(),
        };
        plant::plant(&self.rules, table, targets, rng)
    }

    pub fn brief(&self, deal: &Deal, terms: Arc<Terms>, published: Vec<Exchange>) -> Briefing {
        let knowledge = self.rules.knowledge;
        let (known, targets) = self.known(deal);
        let (domains, auxiliary) = (self.domains.clone(), self.auxiliary.clone());
        Briefing { terms, knowledge, known, targets, domains, auxiliary, published }
    }

    fn known(&self, deal: &Deal) -> (Table, Vec<RowSet>) {
        let is_public = |name: &str| self.rules.public.iter().any(|public| &**public == name);
        let targeted = deal.targeted();
        // Adding the targets back hides whether a membership game dropped them.
        let rows = deal.table.live() | &targeted;
        let public = deal.table.select(is_public);
        match self.rules.knowledge {
            Knowledge::PublicRows => (public.with_live(rows), deal.targets.clone()),
            Knowledge::AllButTarget => {
                let private =
                    deal.table.columns().iter().filter(|column| !is_public(column.name()));
                let hidden =
                    private.map(|column| column.patched(targeted.iter().map(|row| (row, None))));
                (
                    hidden.fold(deal.table.clone().with_live(rows), Table::with_column),
                    deal.targets.clone(),
                )
            }
            Knowledge::Target => {
                let kept: Vec<_> = targeted.iter().collect();
                let copy = |column: &Column| {
                    Column::new(
                        column.name(),
                        column.kind().clone(),
                        kept.iter().map(|&row| column.code(row)),
                    )
                };
                let renumber = |rows: &RowSet| {
                    RowSet::of(kept.len(), (0..kept.len()).filter(|&at| rows.contains(kept[at])))
                };
                let known = Table::new(public.columns().iter().map(copy).collect());
                // With no public column there is nothing to copy, and nothing to hide.
                match known.filter(|known| known.height() == kept.len()) {
                    Some(known) => (known, deal.targets.iter().map(renumber).collect()),
                    None => (public.with_live(targeted), deal.targets.clone()),
                }
            }
        }
    }
}

impl Deal {
    /// The rows of all targets.
    pub fn targeted(&self) -> RowSet {
        self.targets.iter().fold(self.table.live().emptied(), |all, rows| &all | rows)
    }

    /// The secret, in the shape that a guess takes.
    pub fn value(&self, secret: &Secret) -> Value {
        let cells =
            secret.cells().zip(&self.truth).map(|((_, prior), &code)| prior.kind.value(code));
        secret.compose(cells.collect())
    }
}
