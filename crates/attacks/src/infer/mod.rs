//! From observations to the secret.
//!
//! There are two ways. A [`Session`] measures totals with a [`TotalQuery`], and solves them as
//! linear equations. [`bisect`] asks an [`Oracle`] yes-or-no questions, often with a
//! [`CountQuery`], and keeps a [`Posterior`]. Both take likelihoods from the [`NoiseModel`].
//! [`ReferenceRows`] predict a value with no query at all.

mod bisection;
mod count_query;
mod known_totals;
mod noise;
mod posterior;
mod reference;
mod row_model;
mod session;
mod total_query;
mod verification;

pub(crate) use bisection::{Claim, Oracle, Oracles, Round, bisect, boxed, questions_needed};
pub(crate) use count_query::CountQuery;
pub(crate) use noise::{NoiseModel, useful_asks};
pub(crate) use posterior::Posterior;
pub(crate) use reference::{ReferenceRows, blind_guess, densest};
pub(crate) use row_model::RowModel;
pub(crate) use session::Session;
pub(crate) use total_query::{NO_TOTAL, Total, TotalQuery};
