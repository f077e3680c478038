use crate::{Curve, Record, Summary};

pub struct Findings {
    pub summary: Summary,
    /// One winning game for each leak.
    pub evidence: Vec<Evidence>,
    pub curves: Vec<Curve>,
    /// How the tables were read. They hold no cell.
    pub notes: Vec<String>,
}

pub struct Evidence {
    /// The position of its result in the summary.
    pub result: usize,
    pub record: Record,
}
