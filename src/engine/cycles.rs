//! Dependency cycles: finding them, and naming a way round each so that a user can break it.

use std::collections::{HashMap, VecDeque};

use super::graph::{Graph, NodeId};
use super::plan::Plan;

const LONGEST_SHOWN: usize = 100;

/// Nodes that all depend on one another, sorted.
pub(super) type Cycle = Vec<NodeId>;

/// By Kosaraju's two passes.
pub(super) fn find(graph: &Graph) -> Vec<Cycle> {
    let mut is_grouped = vec![false; graph.len()];
    let mut cycles = Vec::new();
    let mut group = Vec::new();
    for start in finishing_order(graph).into_iter().rev() {
        if is_grouped[start] {
            continue;
        }
        is_grouped[start] = true;
        group.clear();
        group.push(start);
        let mut next = 0;
        while let Some(&node) = group.get(next) {
            for edge in graph.incoming(node) {
                if !is_grouped[edge.from] {
                    is_grouped[edge.from] = true;
                    group.push(edge.from);
                }
            }
            next += 1;
        }
        if group.len() > 1 || graph.outgoing(start).any(|edge| edge.to == start) {
            group.sort();
            cycles.push(group.clone());
        }
    }
    cycles
}

/// The order in which a depth-first search is done with the nodes.
fn finishing_order(graph: &Graph) -> Vec<NodeId> {
    let mut is_seen = vec![false; graph.len()];
    let mut finished = Vec::with_capacity(graph.len());
    let mut stack = Vec::new();
    for start in 0..graph.len() {
        if !is_seen[start] {
            is_seen[start] = true;
            stack.push((start, graph.outgoing(start)));
        }
        while let Some((node, edges)) = stack.last_mut() {
            match edges.find(|edge| !is_seen[edge.to]) {
                Some(edge) => {
                    is_seen[edge.to] = true;
                    stack.push((edge.to, graph.outgoing(edge.to)));
                }
                None => {
                    finished.push(*node);
                    stack.pop();
                }
            }
        }
    }
    finished
}

/// The shortest way from a cycle's first node back to itself.
fn way_round(graph: &Graph, cycle: &Cycle) -> Vec<NodeId> {
    let start = cycle[0];
    let mut came_from = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while !came_from.contains_key(&start)
        && let Some(node) = queue.pop_front()
    {
        for edge in graph.outgoing(node) {
            if cycle.binary_search(&edge.to).is_ok() && !came_from.contains_key(&edge.to) {
                came_from.insert(edge.to, node);
                queue.push_back(edge.to);
            }
        }
    }
    let mut way = vec![start];
    let mut node = came_from[&start];
    while node != start {
        way.push(node);
        node = came_from[&node];
    }
    way.push(start);
    way.reverse();
    way
}

pub(super) fn describe(plan: &Plan, cycles: &[Cycle]) -> String {
    let plural = if cycles.len() == 1 { "" } else { "s" };
    let mut message = format!("Found {} dependency cycle{plural}:\n", cycles.len());
    for cycle in cycles {
        let way = way_round(&plan.graph, cycle);
        let mut names: Vec<&str> =
            way.iter().map(|&node| &*plan.declaration_at(node).reference).collect();
        if names.len() > LONGEST_SHOWN {
            names.truncate(LONGEST_SHOWN);
            names.push("…");
        }
        message += &format!("({})\n", names.join(" => "));
    }
    message + "Remove one of the relationships on each path; --graph writes them all as dot files"
}
