//! Query overlap graphs in Graphviz's language, one for each game.

use spillcheck_game::Relation;

use super::model::{Overlap, Report};
use super::tables::node_name;
use super::terminal::inert;

pub(super) const FILE: &str = "overlap.dot";

pub(super) fn graphs(report: &Report) -> String {
    let mut dot = String::new();
    for game in &report.games {
        let Some(Overlap { filters, graph }) = &game.overlap else { continue };
        let title = escaped(&format!("{} against {}", game.attacker, game.name));
        dot += &format!("graph overlap {{\n  label=\"{title}\\n{}\";\n", report.values.notice());
        for (at, (node, filter)) in graph.nodes.iter().zip(filters).enumerate() {
            let people = node.people.map_or(String::new(), |people| format!("\\npeople: {people}"));
            let label = format!("{}\\n{}{people}", node_name(graph, at), escaped(filter));
            let style = if node.answered { "solid" } else { "dashed" };
            dot += &format!("  n{at} [label=\"{label}\", shape=box, style={style}];\n");
        }
        for edge in &graph.edges {
            let look = match edge.relation {
                Relation::Near => "label=near, color=red, penwidth=2",
                Relation::Contains => "label=contains, dir=forward",
                Relation::Overlaps => "color=gray",
            };
            dot += &format!("  n{} -- n{} [{look}];\n", edge.from, edge.to);
        }
        dot += "}\n";
    }
    dot
}

/// In a label, Graphviz expands both backslashes and entities.
fn escaped(text: &str) -> String {
    inert(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
