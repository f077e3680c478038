//! The query overlap graph: the sets of rows that a game's queries matched, and how they meet.

use serde::Serialize;
use spillcheck_table::{OrderBy, RowSet, Table};

use crate::Record;

/// The edges grow with the square of this.
const MAX_SETS: usize = 64;
/// Two sets are near if fewer people than this set them apart.
const NEAR: usize = 5;

#[derive(Clone, Debug, Default, Serialize)]
pub struct OverlapGraph {
    /// Those that the proof of a leak uses come first.
    pub nodes: Vec<Node>,
    /// One for each two sets that share a row.
    pub edges: Vec<Edge>,
    /// Queries that are in no node: there were too many sets, or the filter does not fit the table.
    pub left_out: usize,
}

/// One set of rows.
#[derive(Clone, Debug, Serialize)]
pub struct Node {
    /// The queries that matched it, numbered from 1 as in the transcript. The first names it.
    pub queries: Vec<usize>,
    /// Whether any of them was answered.
    pub answered: bool,
    /// Null in a shareable report of an owner's table.
    pub people: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Edge {
    /// Positions in `nodes`. Where one set holds the other, `from` is the larger.
    pub from: usize,
    pub to: usize,
    pub relation: Relation,
    /// For near sets, the people with a row in one and not the other. Null where `people` is.
    pub people_apart: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// 1 to 4 people apart.
    Near,
    Contains,
    Overlaps,
}

impl OverlapGraph {
    pub(super) fn of(Record { transcript, score, .. }: &Record, table: &Table) -> Self {
        let proof = score.exposure.proof.as_deref().unwrap_or_default();
        let mut requests: Vec<_> = transcript.requests.iter().zip(1..).collect();
        requests.order_by_key(|(it, _)| proof.iter().all(|term| term.request_id != it.request_id));
        let (mut graph, mut sets) = (Self::default(), Vec::<RowSet>::new());
        for (exchange, number) in requests {
            let rows = exchange.query.filter.rows(table).ok();
            let answered = exchange.value().is_some();
            match (sets.iter().position(|set| Some(set) == rows.as_ref()), rows) {
                (Some(at), _) => {
                    graph.nodes[at].queries.push(number);
                    graph.nodes[at].answered |= answered;
                }
                (None, Some(rows)) if sets.len() < MAX_SETS => {
                    let people = Some(table.people().count(&rows, usize::MAX));
                    graph.nodes.push(Node { queries: vec![number], answered, people });
                    sets.push(rows);
                }
                (None, _) => graph.left_out += 1,
            }
        }
        for (a, b) in (0..sets.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
            let (from, to) = if sets[a].is_subset(&sets[b]) { (b, a) } else { (a, b) };
            if sets[a].common(&sets[b]) > 0 {
                let apart = table.people().count(&(&sets[a] ^ &sets[b]), NEAR);
                let relation = match apart {
                    ..NEAR => Relation::Near,
                    _ if sets[to].is_subset(&sets[from]) => Relation::Contains,
                    _ => Relation::Overlaps,
                };
                graph.edges.push(Edge {
                    from,
                    to,
                    relation,
                    people_apart: (apart < NEAR).then_some(apart),
                });
            }
        }
        graph
    }

    /// The size of a set is the answer to a count, so a shareable report leaves it out.
    pub fn forget_sizes(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.people = None);
        self.edges.iter_mut().for_each(|edge| edge.people_apart = None);
    }
}
