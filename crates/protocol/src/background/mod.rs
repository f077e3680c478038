//! What attackers know of the population: the rough distribution of each private column, how it
//! goes with the public ones, and how steady it is within one person or small group.

mod cluster;
mod column;
mod factor;
mod histogram;
mod model;
mod proxy;
mod stratum;
mod tree;

pub use cluster::Cluster;
pub use column::ColumnModel;
pub use histogram::{Bin, Histogram};
pub use model::Background;
pub use proxy::Proxy;
pub use stratum::{Steadiness, Stratum};
