//! The order of work: a graph that can grow while it is walked.
//!
//! A node is ready when all that it depends on is done. Nothing here recurses, so a chain of any
//! length is safe.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

pub type NodeId = usize;
type EdgeId = usize;

/// Of the nodes that are ready, the lowest goes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    in_catalog: usize,
    /// Zero for a node that was there from the start, which so comes before those that it makes.
    among_generated: usize,
}

impl Rank {
    pub fn in_catalog(place: usize) -> Self {
        Self { in_catalog: place, among_generated: 0 }
    }

    pub fn generated(self, place: usize) -> Self {
        Self { among_generated: place, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    /// Events pass along it.
    pub refreshes: bool,
}

#[derive(Default)]
struct Vertex {
    rank: Rank,
    incoming: Vec<EdgeId>,
    outgoing: Vec<EdgeId>,
    /// Incoming edges whose source is not done.
    blockers: u32,
    is_taken: bool,
    is_done: bool,
}

#[derive(Default)]
pub struct Graph {
    vertices: Vec<Vertex>,
    edges: Vec<Edge>,
    /// May hold nodes that have been blocked again since; [`Self::take_ready`] passes over those.
    ready: BinaryHeap<Reverse<(Rank, NodeId)>>,
    /// Nodes from here on have not been looked at, since their edges may still be coming.
    first_new: NodeId,
}

impl Graph {
    pub fn with_capacity(nodes: usize) -> Self {
        Self { vertices: Vec::with_capacity(nodes), ..Self::default() }
    }

    pub fn add_node(&mut self, rank: Rank) -> NodeId {
        self.vertices.push(Vertex { rank, ..Vertex::default() });
        self.vertices.len() - 1
    }

    pub fn add_edge(&mut self, from: NodeId, to: NodeId, refreshes: bool) {
        let edge = self.edges.len();
        self.edges.push(Edge { from, to, refreshes });
        self.vertices[from].outgoing.push(edge);
        self.vertices[to].incoming.push(edge);
        if !self.vertices[from].is_done {
            self.vertices[to].blockers += 1;
        }
    }

    /// Makes the chosen dependents of `from` wait for `to` instead. Neither may be done.
    pub fn move_outgoing(&mut self, from: NodeId, to: NodeId, is_chosen: impl Fn(NodeId) -> bool) {
        for edge in std::mem::take(&mut self.vertices[from].outgoing) {
            let source = if is_chosen(self.edges[edge].to) { to } else { from };
            self.edges[edge].from = source;
            self.vertices[source].outgoing.push(edge);
        }
    }

    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn rank(&self, node: NodeId) -> Rank {
        self.vertices[node].rank
    }

    pub fn is_taken(&self, node: NodeId) -> bool {
        self.vertices[node].is_taken
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn incoming(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.vertices[node].incoming.iter().map(|&edge| self.edges[edge])
    }

    pub fn outgoing(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.vertices[node].outgoing.iter().map(|&edge| self.edges[edge])
    }

    /// The next node to work on. Give it to [`Self::finish`] or [`Self::put_back`] afterwards.
    pub fn take_ready(&mut self) -> Option<NodeId> {
        for node in self.first_new..self.len() {
            if self.vertices[node].blockers == 0 {
                self.put_back(node);
            }
        }
        self.first_new = self.len();
        while let Some(Reverse((_, node))) = self.ready.pop() {
            let vertex = &mut self.vertices[node];
            if vertex.blockers == 0 && !vertex.is_taken {
                vertex.is_taken = true;
                return Some(node);
            }
        }
        None
    }

    pub fn preview(&self) -> Preview {
        Preview { ready: self.ready.clone(), lifted: HashMap::new() }
    }

    pub fn put_back(&mut self, node: NodeId) {
        self.vertices[node].is_taken = false;
        self.ready.push(Reverse((self.vertices[node].rank, node)));
    }

    /// The goals that would be ready if `done` were, and then each other node that becomes ready.
    pub fn freed_by(&self, mut done: Vec<NodeId>, is_goal: &dyn Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut lifted: HashMap<NodeId, u32> = HashMap::new();
        let mut goals = Vec::new();
        while let Some(node) = done.pop() {
            for Edge { to, .. } in self.outgoing(node) {
                let count = lifted.entry(to).or_default();
                *count += 1;
                if *count == self.vertices[to].blockers {
                    if is_goal(to) { goals.push(to) } else { done.push(to) }
                }
            }
        }
        goals
    }

    pub fn finish(&mut self, node: NodeId) {
        self.vertices[node].is_done = true;
        for index in 0..self.vertices[node].outgoing.len() {
            let next = self.edges[self.vertices[node].outgoing[index]].to;
            let dependent = &mut self.vertices[next];
            dependent.blockers -= 1;
            if dependent.blockers == 0 {
                self.ready.push(Reverse((dependent.rank, next)));
            }
        }
    }
}

/// The order in which [`Graph::take_ready`] will give nodes, if each is finished and none is added.
pub struct Preview {
    ready: BinaryHeap<Reverse<(Rank, NodeId)>>,
    /// How many blockers each node has lost.
    lifted: HashMap<NodeId, u32>,
}

impl Preview {
    pub fn finish(&mut self, node: NodeId, graph: &Graph) {
        for edge in graph.outgoing(node) {
            let lifted = self.lifted.entry(edge.to).or_default();
            *lifted += 1;
            if *lifted == graph.vertices[edge.to].blockers {
                self.ready.push(Reverse((graph.rank(edge.to), edge.to)));
            }
        }
    }

    /// `finished` is the node that is taken now, and from then on the last one that this gave.
    pub fn next_after(&mut self, finished: NodeId, graph: &Graph) -> Option<NodeId> {
        self.finish(finished, graph);
        while let Some(Reverse((_, node))) = self.ready.pop() {
            let vertex = &graph.vertices[node];
            let lifted = self.lifted.get(&node).copied().unwrap_or(0);
            // A node may be in the heap twice, and then comes out twice in a row.
            if vertex.blockers == lifted && !vertex.is_taken && node != finished {
                return Some(node);
            }
        }
        None
    }
}
