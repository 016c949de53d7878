//! Parts the operations into phases, which have an order among themselves.

use petgraph::unionfind::UnionFind;

use super::graph::{Graph, Kind};
use super::lists::{Lists, NONE};

pub(super) struct Phases {
    /// By operation. A phase has a higher number than its predecessors.
    pub of: Vec<u32>,
    pub count: usize,
}

impl Phases {
    pub fn new(graph: &Graph) -> Self {
        let mut phases = Self::of_matches(graph);
        let (merged, count) = components(phases.count, &phases.edges(graph));
        phases.renumber(&merged, count);
        phases
    }

    /// Not yet in order.
    fn of_matches(graph: &Graph) -> Self {
        let mut sets = UnionFind::<u32>::new(graph.operations.len());
        let has_chares = graph.has_chares();
        let is_runtime = |operation: u32| graph.lines[graph.line_of[operation as usize] as usize].is_runtime;
        for &[from, to] in &graph.messages {
            if !has_chares || is_runtime(from) == is_runtime(to) {
                sets.union(from, to);
            }
        }
        for members in graph.members.iter() {
            members.iter().for_each(|&member| _ = sets.union(members[0], member));
        }
        if has_chares {
            let sends = (0..).zip(&graph.operations).filter(|(_, operation)| operation.kind == Kind::Send);
            sends.for_each(|(send, _)| _ = sets.union(send - 1, send));
        }
        let (mut of, mut numbers, mut count) = (sets.into_labeling(), vec![NONE; graph.operations.len()], 0);
        for phase in &mut of {
            let number = &mut numbers[*phase as usize];
            if *number == NONE {
                (*number, count) = (count, count + 1);
            }
            *phase = *number;
        }
        Self { of, count: count as usize }
    }

    /// From each phase to those that directly follow it, some of them more than once.
    fn edges(&self, graph: &Graph) -> Vec<(u32, u32)> {
        let (mut edges, mut last_from) = (Vec::new(), vec![NONE; self.count]);
        for (operation, &to) in (0..).zip(&self.of) {
            for from in graph.predecessors(operation).map(|before| self.of[before as usize]) {
                if from != to && std::mem::replace(&mut last_from[to as usize], from) != from {
                    edges.push((from, to));
                }
            }
        }
        edges
    }

    /// By phase, those that it directly follows.
    pub fn earlier(&self, graph: &Graph) -> Lists {
        Lists::new(self.count, self.edges(graph).iter().map(|&(from, to)| (to, from)))
    }

    /// Those of the operation within its phase.
    #[inline]
    pub fn predecessors<'a>(&'a self, graph: &'a Graph, operation: u32) -> impl Iterator<Item = u32> + 'a {
        let phase = self.of[operation as usize];
        graph.predecessors(operation).filter(move |&before| self.of[before as usize] == phase)
    }

    fn renumber(&mut self, numbers: &[u32], count: usize) {
        self.of.iter_mut().for_each(|phase| *phase = numbers[*phase as usize]);
        self.count = count;
    }

    /// Merges the phases at one distance from the start, and then those at the next, until they
    /// hold every line.
    pub fn merge_leaps(&mut self, graph: &Graph) {
        let mut leap_of: Vec<u32> = Vec::with_capacity(self.count);
        for before in self.earlier(graph).iter() {
            leap_of.push(before.iter().map(|&phase| leap_of[phase as usize] + 1).max().unwrap_or(0));
        }
        let leaps = leap_of.iter().max().map_or(0, |&last| last as usize + 1);
        let lines = self.of.iter().zip(&graph.line_of).map(|(&phase, &line)| (leap_of[phase as usize], line));
        let wanted = graph.lines.iter().filter(|line| !line.is_runtime).count();
        let (mut merged, mut seen_in, mut held) = (Vec::new(), vec![NONE; graph.lines.len()], 0);
        let mut current = 0;
        for lines in Lists::new(leaps, lines).iter() {
            merged.push(current);
            for &line in lines.iter().filter(|&&line| !graph.lines[line as usize].is_runtime) {
                held += usize::from(std::mem::replace(&mut seen_in[line as usize], current) != current);
            }
            if held == wanted {
                (current, held) = (current + 1, 0);
            }
        }
        let numbers: Vec<u32> = leap_of.iter().map(|&leap| merged[leap as usize]).collect();
        self.renumber(&numbers, merged.last().map_or(0, |&last| last as usize + 1));
    }
}

/// Each node's strongly connected component, numbered along the edges, and their count. This is
/// Kosaraju's method; petgraph's allocates for each component, and most are a single message.
fn components(nodes: usize, edges: &[(u32, u32)]) -> (Vec<u32>, usize) {
    let onward = Lists::new(nodes, edges.iter().copied());
    let (mut finished, mut is_seen) = (Vec::with_capacity(nodes), vec![false; nodes]);
    let mut path = Vec::new();
    for root in 0..nodes {
        if !std::mem::replace(&mut is_seen[root], true) {
            path.push((root, onward.of(root).iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&&next| !std::mem::replace(&mut is_seen[next as usize], true)) {
                Some(&next) => path.push((next as usize, onward.of(next as usize).iter())),
                None => {
                    finished.push(*node as u32);
                    path.pop();
                }
            }
        }
    }
    let back = Lists::new(nodes, edges.iter().map(|&(from, to)| (to, from)));
    let (mut component, mut count, mut stack) = (vec![NONE; nodes], 0, Vec::new());
    for root in finished.into_iter().rev() {
        if component[root as usize] == NONE {
            stack.push(root);
            while let Some(node) = stack.pop() {
                if component[node as usize] == NONE {
                    component[node as usize] = count;
                    stack.extend(back.of(node as usize));
                }
            }
            count += 1;
        }
    }
    (component, count as usize)
}
