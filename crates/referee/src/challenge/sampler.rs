use std::sync::Arc;

use spillcheck_inference::{Key, Rng};
use spillcheck_protocol::{Briefing, Exchange, GameSpec, Knowledge, Name};
use spillcheck_table::{Column, OrderBy, RowSet, Table};

use super::targets::{self, TargetPool};
use super::{Challenge, ChallengeError, ChallengeRules, Plant, plant, victims};

/// A table made ready to draw many games from.
#[derive(Clone)]
pub struct ChallengeSampler {
    rules: Arc<ChallengeRules>,
    /// The rows in play here are the pool that games draw from.
    table: Table,
    auxiliary: Option<Table>,
    domains: Arc<[(Name, Vec<i128>)]>,
    target_pool: TargetPool,
}

impl ChallengeSampler {
    /// `key` decides who is set aside as auxiliary.
    pub fn new(rules: Arc<ChallengeRules>, table: Table, key: Key) -> Result<Self, ChallengeError> {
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
        let target_pool = TargetPool::new(&rules, &table, named)?;
        Ok(Self { rules, table, auxiliary, domains, target_pool })
    }

    /// How many people, the target included, share the target's public values.
    pub fn lookalikes(&self) -> usize {
        self.target_pool.lookalikes
    }

    /// How many people a target is drawn from.
    pub fn candidates(&self) -> usize {
        self.target_pool.candidates.len()
    }

    /// The people that a target is drawn from.
    pub fn people(&self) -> &[usize] {
        &self.target_pool.candidates
    }

    /// Those of them who have `code` in `column`, in their first row.
    pub fn people_with(&self, column: &str, code: i128) -> Vec<usize> {
        let code_of = |person: usize| {
            self.table.column(column)?.code(self.table.people().rows_of(person).next()?)
        };
        self.people().iter().copied().filter(|&person| code_of(person) == Some(code)).collect()
    }

    /// Up to `count` of them who stand out in the columns that queries can use, likeliest first.
    pub fn likely_victims(&self, spec: &GameSpec, count: usize) -> Vec<usize> {
        victims::likeliest(&self.table, spec, self.people(), count)
    }

    /// One of the people that a target is drawn from.
    pub fn draw_person(&self, rng: &mut Rng) -> Option<usize> {
        rng.pick(&self.target_pool.candidates).copied()
    }

    /// A sampler that aims every game at `person`, if a target could be that person.
    pub fn aimed(&self, person: usize) -> Option<Self> {
        let mut aimed = self.target_pool.candidates.contains(&person).then(|| self.clone())?;
        aimed.target_pool.candidates = vec![person];
        Some(aimed)
    }

    /// Draws one game's rows and targets, and plants its secret.
    pub fn sample(&self, rng: &mut Rng) -> Challenge {
        let targets = self.target_pool.draw_targets(&self.rules, &self.table, rng);
        self.sample_for(targets, self.rules.plant, rng)
    }

    /// As `sample`, with the first target drawn from some of [`people`](Self::people). Its value is
    /// always planted: a real one is the same in every game, so a lucky guess would win them all.
    pub fn sample_among(&self, people: &[usize], rng: &mut Rng) -> Challenge {
        let Some(&first) = rng.pick(people) else { return self.sample(rng) };
        let rows = RowSet::of(self.table.height(), self.table.people().rows_of(first));
        let (mut targets, size) = (vec![rows.clone()], self.rules.secret.size);
        if size > 1 {
            let others = self.target_pool.draw_targets(&self.rules, &self.table, rng);
            targets.extend(others.into_iter().filter(|own| *own != rows).take(size - 1));
        }
        let plant = if self.rules.plant == Plant::None { Plant::Target } else { self.rules.plant };
        self.sample_for(targets, plant, rng)
    }

    /// Up to `most` games on one table, each with its own targets. `first` are the first ones'.
    pub fn sample_together(&self, first: &[usize], most: usize, rng: &mut Rng) -> Vec<Challenge> {
        let (secret, mut people) = (&self.rules.secret, self.people().to_vec());
        rng.shuffle(&mut people);
        people.order_by_key(|it| first.iter().position(|own| own == it).unwrap_or(usize::MAX));
        let rows = |&it: &usize| RowSet::of(self.table.height(), self.table.people().rows_of(it));
        let mut groups = people.chunks_exact(secret.size).take(most.max(1));
        let Some(opening) = groups.next() else { return vec![self.sample(rng)] };
        let mut all =
            vec![self.sample_for(opening.iter().map(rows).collect(), self.rules.plant, rng)];
        let mut table = all[0].table.clone();
        let plant = if self.rules.plant == Plant::None { Plant::None } else { Plant::Target };
        for targets in groups.map(|group| Vec::from_iter(group.iter().map(rows))) {
            let live = targets.iter().fold(table.live().clone(), |live, rows| &live | rows);
            let challenge = plant::plant((secret, plant), table.with_live(live), targets, rng);
            table = challenge.table.clone();
            all.push(challenge);
        }
        all.into_iter().map(|challenge| Challenge { table: table.clone(), ..challenge }).collect()
    }

    fn sample_for(&self, targets: Vec<RowSet>, plant: Plant, rng: &mut Rng) -> Challenge {
        let table = match self.rules.rows {
            Some(rows) => self.table.clone().with_live(self.target_pool.draw_rows(
                rows,
                &targets,
                &self.table,
                rng,
            )),
            None => self.table.clone(),
        };
        plant::plant((&self.rules.secret, plant), table, targets, rng)
    }

    pub fn brief(
        &self,
        challenge: &Challenge,
        spec: Arc<GameSpec>,
        published: Vec<Exchange>,
    ) -> Briefing {
        let knowledge = self.rules.knowledge;
        let (known, targets) = self.known(challenge);
        let (domains, auxiliary) = (self.domains.clone(), self.auxiliary.clone());
        Briefing { terms: spec, knowledge, known, targets, domains, auxiliary, published }
    }

    fn known(&self, challenge: &Challenge) -> (Table, Vec<RowSet>) {
        let is_public = |name: &str| self.rules.public.iter().any(|public| &**public == name);
        let targeted = challenge.targeted();
        // Adding the targets back hides whether a membership game dropped them.
        let rows = challenge.table.live() | &targeted;
        let public = challenge.table.select(is_public);
        match self.rules.knowledge {
            Knowledge::PublicRows => (public.with_live(rows), challenge.targets.clone()),
            Knowledge::AllButTarget => {
                let private =
                    challenge.table.columns().iter().filter(|column| !is_public(column.name()));
                let hidden =
                    private.map(|column| column.patched(targeted.iter().map(|row| (row, None))));
                (
                    hidden.fold(challenge.table.clone().with_live(rows), Table::with_column),
                    challenge.targets.clone(),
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
                    Some(known) => (known, challenge.targets.iter().map(renumber).collect()),
                    None => (public.with_live(targeted), challenge.targets.clone()),
                }
            }
        }
    }
}
