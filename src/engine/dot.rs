//! The graphs as Graphviz files, for `--graph`.

use super::graph::NodeId;
use super::plan::{Plan, Role};

pub struct DotFile {
    pub name: &'static str,
    pub content: String,
}

struct Digraph(String);

impl Digraph {
    fn new(name: &str) -> Self {
        Self(format!("digraph {name} {{\n"))
    }

    fn node(&mut self, label: &str) {
        self.0 += &format!("    {};\n", quoted(label));
    }

    fn edge(&mut self, from: &str, to: &str) {
        self.0 += &format!("    {} -> {};\n", quoted(from), quoted(to));
    }

    fn into_file(self, name: &'static str) -> DotFile {
        DotFile { name, content: self.0 + "}\n" }
    }
}

fn quoted(label: &str) -> String {
    format!("\"{}\"", label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

impl Plan<'_> {
    /// The three files that Puppet writes, by its names for them.
    pub fn dot_files(&self) -> [DotFile; 3] {
        let mut resources = Digraph::new("Resources");
        let mut relationships = Digraph::new("Relationships");
        let mut expanded = Digraph::new("Expanded_relationships");
        for declaration in self.catalog.all() {
            resources.node(&declaration.reference);
            relationships.node(&declaration.reference);
        }
        for node in 0..self.graph.len() {
            expanded.node(&self.label(node));
        }
        for membership in &self.catalog.memberships {
            let container = &self.catalog[membership.container];
            resources.edge(&container.reference, &self.catalog[membership.member].reference);
        }
        for edge in self.graph.edges() {
            expanded.edge(&self.label(edge.from), &self.label(edge.to));
            let is_containment =
                self.nodes[edge.from].role == Role::Entry || self.nodes[edge.to].role == Role::Exit;
            if !is_containment {
                let from = self.declaration_at(edge.from);
                relationships.edge(&from.reference, &self.declaration_at(edge.to).reference);
            }
        }
        [
            resources.into_file("resources.dot"),
            relationships.into_file("relationships.dot"),
            expanded.into_file("expanded_relationships.dot"),
        ]
    }

    /// Puppet calls a node that is no resource a whit.
    fn label(&self, node: NodeId) -> String {
        let reference = &self.declaration_at(node).reference;
        match self.nodes[node].role {
            Role::Resource => reference.to_string(),
            Role::Entry => format!("Whit[Admissible_{reference}]"),
            Role::Exit | Role::Sentinel => format!("Whit[Completed_{reference}]"),
        }
    }
}
