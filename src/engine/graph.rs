//! The order of work: a graph that can grow while it is walked. Nothing here recurses.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};

pub type NodeId = usize;

/// Of the nodes that are ready, the lowest goes first: its place in the catalog, then its place
/// among generated ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u64);

impl Rank {
    pub fn in_catalog(place: u32) -> Self {
        Self(u64::from(place) << 32)
    }

    pub fn generated(self, place: u32) -> Self {
        Self(self.0 >> 32 << 32 | u64::from(place))
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub refreshes: bool,
}

#[derive(Default)]
struct Node {
    rank: Rank,
    incoming: Vec<u32>,
    outgoing: Vec<u32>,
    /// Incoming edges whose source is not done.
    blockers: u32,
    taken: bool,
    done: bool,
}

#[derive(Default)]
pub struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// May hold nodes that have been blocked again since; [`Self::take_ready`] passes over those.
    ready: BinaryHeap<Reverse<(Rank, NodeId)>>,
    /// Nodes from here on are new, and may be ready.
    examined: usize,
}

impl Graph {
    pub fn add_node(&mut self, rank: Rank) -> NodeId {
        self.nodes.push(Node { rank, ..Node::default() });

        self.nodes.len() - 1
    }

    pub fn add_edge(&mut self, from: NodeId, to: NodeId, refreshes: bool) {
        let edge = self.edges.len() as u32;
        self.edges.push(Edge { from, to, refreshes });
        self.nodes[from].outgoing.push(edge);
        self.nodes[to].incoming.push(edge);
        self.nodes[to].blockers += u32::from(!self.nodes[from].done);
    }

    /// Makes the chosen dependents of `from` wait for `to` instead. Neither may be done.
    pub fn move_outgoing(
        &mut self,
        from: NodeId,
        to: NodeId,
        mut chosen: impl FnMut(NodeId) -> bool,
    ) {
        let moved: Vec<u32> = self.nodes[from]
            .outgoing
            .extract_if(.., |edge| chosen(self.edges[*edge as usize].to))
            .collect();
        moved.iter().for_each(|edge| self.edges[*edge as usize].from = to);
        self.nodes[to].outgoing.extend(moved);
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn rank(&self, node: NodeId) -> Rank {
        self.nodes[node].rank
    }

    pub fn is_taken(&self, node: NodeId) -> bool {
        self.nodes[node].taken
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn incoming(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.nodes[node].incoming.iter().map(|edge| self.edges[*edge as usize])
    }

    pub fn outgoing(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        self.nodes[node].outgoing.iter().map(|edge| self.edges[*edge as usize])
    }

    pub fn take_ready(&mut self) -> Option<NodeId> {
        for id in std::mem::replace(&mut self.examined, self.nodes.len())..self.nodes.len() {
            if self.nodes[id].blockers == 0 {
                self.put_back(id);
            }
        }
        loop {
            let Reverse((_, id)) = self.ready.pop()?;
            let node = &mut self.nodes[id];
            if node.blockers == 0 && !node.taken {
                node.taken = true;
                return Some(id);
            }
        }
    }

    pub fn put_back(&mut self, id: NodeId) {
        self.nodes[id].taken = false;
        self.ready.push(Reverse((self.nodes[id].rank, id)));
    }

    pub fn finish(&mut self, id: NodeId) {
        self.nodes[id].done = true;
        for at in 0..self.nodes[id].outgoing.len() {
            let next = self.edges[self.nodes[id].outgoing[at] as usize].to;
            self.nodes[next].blockers -= 1;
            if self.nodes[next].blockers == 0 {
                self.ready.push(Reverse((self.nodes[next].rank, next)));
            }
        }
    }

    /// Each group of nodes that depend on one another, by Kosaraju's two passes.
    pub fn cycles(&self) -> Vec<Vec<NodeId>> {
        let mut seen = vec![false; self.len()];
        let mut finished = Vec::with_capacity(self.len());
        let mut stack: Vec<(NodeId, usize)> = Vec::new();
        for start in 0..self.len() {
            stack.extend((!std::mem::replace(&mut seen[start], true)).then_some((start, 0)));
            while let Some((node, at)) = stack.pop() {
                let Some(edge) = self.nodes[node].outgoing.get(at) else {
                    finished.push(node);
                    continue;
                };
                let next = self.edges[*edge as usize].to;
                stack.push((node, at + 1));
                stack.extend((!std::mem::replace(&mut seen[next], true)).then_some((next, 0)));
            }
        }
        let mut cycles = Vec::new();
        let mut group = Vec::new();
        for start in finished.into_iter().rev() {
            group.clear();
            group.extend(std::mem::take(&mut seen[start]).then_some(start));
            let mut at = 0;
            while let Some(&node) = group.get(at) {
                group.extend(
                    self.incoming(node)
                        .map(|edge| edge.from)
                        .filter(|from| std::mem::take(&mut seen[*from])),
                );
                at += 1;
            }
            if group.len() > 1
                || (group.len() == 1 && self.outgoing(start).any(|edge| edge.to == start))
            {
                group.sort();
                cycles.push(group.clone());
            }
        }
        cycles
    }

    /// The shortest way from a cycle's first node back to itself. `cycle` is sorted.
    pub fn way_round(&self, cycle: &[NodeId]) -> Vec<NodeId> {
        let start = cycle[0];
        let mut came_from = HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front().filter(|_| !came_from.contains_key(&start)) {
            for next in self
                .outgoing(node)
                .map(|edge| edge.to)
                .filter(|next| cycle.binary_search(next).is_ok())
            {
                came_from.entry(next).or_insert_with(|| {
                    queue.push_back(next);
                    node
                });
            }
        }
        let back = std::iter::successors(came_from.get(&start), |node| came_from.get(*node))
            .take_while(|node| **node != start);
        let mut way: Vec<_> = [start].into_iter().chain(back.copied()).chain([start]).collect();
        way.reverse();
        way
    }
}
