//! Replays the program, to find an order in which everything follows what it waits for.

use tracescape_core::{Error, Progress};

use super::graph::Graph;
use super::lists::NONE;

/// How far a line has come.
#[derive(Clone, Copy)]
struct Cursor {
    next: u32,
    end: u32,
    /// How many senders of its next operation it no longer waits for.
    heard: u32,
    is_at_collective: bool,
}

struct Replay<'a> {
    graph: &'a mut Graph,
    cursors: Vec<Cursor>,
    /// A stack, so that work stays among neighbouring lines, which are in the cache.
    ready: Vec<u32>,
    /// By collective: the members that have yet to come.
    missing: Vec<u32>,
    is_done: Vec<bool>,
    /// By operation, the head of its list among `waiters`, which are each a line and the next waiter.
    first_waiter: Vec<u32>,
    waiters: Vec<(u32, u32)>,
    order: Vec<u32>,
}

impl Replay<'_> {
    fn finish(&mut self, line: u32) {
        let cursor = &mut self.cursors[line as usize];
        let operation = cursor.next;
        *cursor = Cursor { next: operation + 1, end: cursor.end, heard: 0, is_at_collective: false };
        self.is_done[operation as usize] = true;
        self.order.push(operation);
        let mut waiter = self.first_waiter[operation as usize];
        while let Some(&(line, next)) = self.waiters.get(waiter as usize) {
            self.ready.push(line);
            waiter = next;
        }
    }

    /// Until the line has to wait.
    fn run(&mut self, line: u32) {
        loop {
            let cursor = &mut self.cursors[line as usize];
            if cursor.next == cursor.end || cursor.is_at_collective {
                return;
            }
            for &sender in &self.graph.senders.of(cursor.next as usize)[cursor.heard as usize..] {
                if !self.is_done[sender as usize] {
                    let head = &mut self.first_waiter[sender as usize];
                    self.waiters.push((line, *head));
                    *head = self.waiters.len() as u32 - 1;
                    return;
                }
                cursor.heard += 1;
            }
            let collective = self.graph.collective_of[cursor.next as usize];
            if collective == NONE {
                self.finish(line);
                continue;
            }
            cursor.is_at_collective = true;
            self.missing[collective as usize] -= 1;
            if self.missing[collective as usize] == 0 {
                self.release(collective);
            }
            return;
        }
    }

    fn release(&mut self, collective: u32) {
        for at in 0..self.graph.members.of(collective as usize).len() {
            let member = self.graph.members.of(collective as usize)[at] as usize;
            if self.graph.collective_of[member] == collective {
                self.finish(self.graph.line_of[member]);
                self.ready.push(self.graph.line_of[member]);
            }
        }
    }

    /// Lets a line go on without what it waits for. Tells whether that was a collective.
    fn force(&mut self, line: u32) -> bool {
        let cursor = &mut self.cursors[line as usize];
        let leaves_collective = cursor.is_at_collective;
        if leaves_collective {
            self.graph.collective_of[cursor.next as usize] = NONE;
            self.finish(line);
        } else {
            cursor.heard += 1;
        }
        self.ready.push(line);
        leaves_collective
    }
}

/// The members of a collective come one after another. Where operations wait for each other in a
/// circle, the one that ends first loses its tie to the rest; the count of those comes second.
pub(super) fn untangle(graph: &mut Graph, progress: &Progress) -> Result<(Vec<u32>, usize), Error> {
    let count = graph.operations.len();
    let cursors = graph.lines.iter().map(|line| Cursor {
        next: line.operations.start as u32,
        end: line.operations.end as u32,
        heard: 0,
        is_at_collective: false,
    });
    let mut replay = Replay {
        cursors: cursors.collect(),
        ready: (0..graph.lines.len() as u32).rev().collect(),
        missing: graph.members.iter().map(|members| members.len() as u32).collect(),
        is_done: vec![false; count],
        first_waiter: vec![NONE; count],
        waiters: Vec::new(),
        order: Vec::with_capacity(count),
        graph,
    };
    progress.begin("Replaying", count as u64);
    // Those that were left at the first deadlock, the one that ends first last.
    let mut stuck: Option<Vec<u32>> = None;
    let (mut cuts, mut reported) = (0, 0);
    while replay.order.len() < count {
        if let Some(line) = replay.ready.pop() {
            replay.run(line);
        } else {
            let is_left = |&operation: &u32| !replay.is_done[operation as usize];
            let stuck = stuck.get_or_insert_with(|| {
                let mut left: Vec<u32> = (0..count as u32).filter(is_left).collect();
                left.sort_by_key(|&operation| replay.graph.operations[operation as usize].end);
                left.reverse();
                left
            });
            stuck.truncate(stuck.iter().rposition(is_left).map_or(0, |last| last + 1));
            let Some(&first) = stuck.last() else { break };
            cuts += usize::from(replay.force(replay.graph.line_of[first as usize]));
        }
        if replay.order.len() - reported > 1 << 16 {
            progress.advance((replay.order.len() - reported) as u64)?;
            reported = replay.order.len();
        }
    }
    let order = replay.order;
    if stuck.is_some() {
        let mut position = vec![0; count];
        (0_u32..).zip(&order).for_each(|(at, &operation)| position[operation as usize] = at);
        let before = graph.messages.len();
        graph.messages.retain(|&[from, to]| position[from as usize] < position[to as usize]);
        cuts += before - graph.messages.len();
        graph.index();
    }
    Ok((order, cuts))
}
