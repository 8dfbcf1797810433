//! The graphs as Graphviz files, for `--graph`.

use super::plan::{Plan, Role};

fn digraph(
    name: &str,
    nodes: impl Iterator<Item = String>,
    edges: impl Iterator<Item = (String, String)>,
) -> String {
    let quoted = |label: String| {
        format!("\"{}\"", label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let nodes = nodes.map(|node| format!("    {};\n", quoted(node)));
    let edges = edges.map(|(from, to)| format!("    {} -> {};\n", quoted(from), quoted(to)));
    format!("digraph {name} {{\n{}}}\n", nodes.chain(edges).collect::<String>())
}

impl Plan<'_> {
    /// Each of Puppet's three file names, with its content.
    pub fn dot_files(&self) -> [(&'static str, String); 3] {
        let item = |id: usize| self.catalog[id].reference.to_string();
        let items = || (0..self.items.len()).map(item);
        let node = |node: usize| match self.nodes[node] {
            (id, Role::Resource) => item(id),
            (id, Role::Entry) => format!("Whit[Admissible_{}]", item(id)),
            (id, _) => format!("Whit[Completed_{}]", item(id)),
        };
        let edges = || self.graph.edges().iter();
        let relationships = edges().filter(|edge| {
            self.nodes[edge.from].1 != Role::Entry && self.nodes[edge.to].1 != Role::Exit
        });
        [
            (
                "resources.dot",
                digraph(
                    "Resources",
                    items(),
                    self.containment.iter().map(|&(outer, inner)| (item(outer), item(inner))),
                ),
            ),
            (
                "relationships.dot",
                digraph(
                    "Relationships",
                    items(),
                    relationships
                        .map(|edge| (item(self.nodes[edge.from].0), item(self.nodes[edge.to].0))),
                ),
            ),
            (
                "expanded_relationships.dot",
                digraph(
                    "Expanded_relationships",
                    (0..self.graph.len()).map(node),
                    edges().map(|edge| (node(edge.from), node(edge.to))),
                ),
            ),
        ]
    }
}
