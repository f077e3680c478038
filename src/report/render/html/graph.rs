//! The query overlap graph, with its sets of rows on a ring.

use std::f64::consts::TAU;

use maud::{Markup, html};
use spillcheck_game::Relation;

use super::markup::table;
use crate::report::model::story::Overlap;
use crate::report::model::tables::sets;

/// More would not be legible.
const MAX_NODES: usize = 20;
const RADIUS: f64 = 120.0;
const LINES: [(Relation, &str, &str); 3] = [
    (Relation::Overlaps, "overlaps", "Share rows"),
    (Relation::Contains, "contains", "One holds the other"),
    (Relation::Near, "near", "Near: 1 to 4 people apart"),
];

pub fn overlap(overlap: &Overlap) -> Markup {
    let (graph, drawn) = (&overlap.graph, overlap.graph.nodes.len().min(MAX_NODES));
    let spot = |at: usize, margin: f64| {
        let (y, x) = (TAU * (0.5 + at as f64 / drawn as f64)).sin_cos();
        let radius = if drawn > 1 { RADIUS + margin } else { margin };
        // A name is wider than it is high.
        (((radius + margin / 3.0) * x).round() as i32, (radius * y).round() as i32)
    };
    let path = |relation: Relation| -> String {
        let edges = graph.edges.iter().filter(|edge| edge.from.max(edge.to) < drawn);
        (edges.filter(|edge| edge.relation == relation))
            .map(|edge| (spot(edge.from, 0.0), spot(edge.to, 0.0)))
            .map(|((x, y), (to_x, to_y))| format!("M{x} {y}L{to_x} {to_y}"))
            .collect()
    };
    // One or two sets lie on a line.
    let view = if drawn > 2 { "-190 -160 380 320" } else { "-190 -30 380 60" };
    html! {
        @if drawn > 0 {
            h3 { "Query overlap" }
            p.soft { (overlap.caption(drawn)) }
            figure {
                svg.ring role="img" aria-label="The query overlap graph. Its sets follow." viewBox=(view) {
                    @for (relation, class, _) in LINES {
                        @let lines = path(relation);
                        @if !lines.is_empty() { path class=(class) d=(lines) {} }
                    }
                    @for (at, node) in graph.nodes.iter().enumerate().take(drawn) {
                        @let ((x, y), (name_x, name_y)) = (spot(at, 0.0), spot(at, 19.0));
                        circle.hollow[!node.answered] cx=(x) cy=(y) r="6" {}
                        text x=(name_x) y=(name_y + 4) text-anchor="middle" { (overlap.node_name(at)) }
                    }
                }
                figcaption.key {
                    @for (_, class, name) in LINES.iter().rev() {
                        span { svg.wide aria-hidden="true" { path class=(class) d="M0 7h26" {} } (name) }
                    }
                }
            }
            details { summary { "The sets" } (table(&sets(overlap, MAX_NODES))) }
        }
    }
}
