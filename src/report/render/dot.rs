//! Query overlap graphs in Graphviz's language, one for each game.

use spillcheck_game::Relation;

use crate::report::model::report::Report;
use crate::report::text::printable;

pub const FILE: &str = "overlap.dot";

pub fn graphs(report: &Report) -> String {
    let mut dot = String::new();
    for game in &report.games {
        let Some(overlap) = &game.overlap else { continue };
        let title = escaped(&format!("{} against {}", game.attacker, game.name));
        dot += &format!("graph overlap {{\n  label=\"{title}\\n{}\";\n", report.values.notice());
        for (at, (node, filter)) in overlap.graph.nodes.iter().zip(&overlap.filters).enumerate() {
            let people = node.people.map_or(String::new(), |people| format!("\\npeople: {people}"));
            let label = format!("{}\\n{}{people}", overlap.node_name(at), escaped(filter));
            let style = if node.answered { "solid" } else { "dashed" };
            dot += &format!("  n{at} [label=\"{label}\", shape=box, style={style}];\n");
        }
        for edge in &overlap.graph.edges {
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
    printable(text).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
}
