//! The near end of the line. It keeps each call until it is answered, and makes it again on a new link.

use std::collections::BTreeMap;
use std::process::Child;
use std::sync::mpsc::{self, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracescape_core::line::{Call, Line, LineState, Reply};
use tracescape_core::memory::locked;
use tracescape_core::remote::READ;
use tracescape_core::wire;

use crate::protocol::{self, OPENING, Opening, Order, Welcome};
use crate::ssh::{self, Failure, Link};

/// Between attempts, each twice as long as the last.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(30)];
/// With no window that watches the line, a call fails after so long without a link.
const PATIENCE: Duration = Duration::from_secs(30);
const GLANCE: Duration = Duration::from_millis(50);
/// A call that was under way whenever a link dropped may be what ends the far side's program.
const MAX_DROPS: u32 = 3;
/// Further ones wait on the far side.
const BUFFERED_PARTS: usize = 4;

struct Pending {
    order: Arc<[u8]>,
    replies: SyncSender<Reply>,
    /// How many more dropped links it outlasts.
    lives: u32,
    made: Instant,
}

struct State {
    line: LineState,
    watched: Option<Instant>,
    /// By number, which is their order.
    pending: BTreeMap<u64, Pending>,
    last_number: u64,
    /// While the trace is open on a link.
    orders: Option<Sender<Arc<[u8]>>>,
    ssh: Option<Child>,
    is_closed: bool,
}

struct Shared {
    host: String,
    state: Mutex<State>,
}

/// Dropping it ends the link.
pub struct Client(Arc<Shared>);

struct Ticket(Arc<Shared>, u64);

impl Client {
    /// With the call that gives a packed [`Welcome`].
    pub fn connect(host: &str, opening: Opening) -> (Self, Call) {
        let (pending, orders, ssh, watched) = Default::default();
        let state = State {
            line: LineState::Up,
            watched,
            pending,
            last_number: OPENING,
            orders,
            ssh,
            is_closed: false,
        };
        let shared = Arc::new(Shared { host: host.to_owned(), state: state.into() });
        let call = shared.expect(&mut locked(&shared.state), OPENING, Arc::default(), 0);
        let client = Self(shared.clone());
        std::thread::spawn(move || shared.keep_up(opening));
        (client, call)
    }
}

impl Line for Client {
    fn call(&self, procedure: &str, question: Vec<u8>) -> Call {
        let mut state = locked(&self.0.state);
        state.last_number += 1;
        let number = state.last_number;
        let order = protocol::frame(&Order::Call { number, procedure: procedure.to_owned(), question });
        let order: Arc<[u8]> = order.unwrap_or_default().into();
        state.orders.iter().for_each(|orders| _ = orders.send(order.clone()));
        let call =
            self.0.expect(&mut state, number, order, if procedure == READ { u32::MAX } else { MAX_DROPS });
        if let Some(cause) = state.end() {
            state.fail(&cause, |_| true);
        }
        call
    }

    fn state(&self) -> LineState {
        let mut state = locked(&self.0.state);
        state.watched = Some(Instant::now());
        state.line.clone()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let mut state = locked(&self.0.state);
        (state.is_closed, state.orders) = (true, None);
        state.ssh.iter_mut().for_each(|ssh| _ = ssh.kill());
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = locked(&self.0.state);
        if state.pending.remove(&self.1).is_some()
            && let (Some(orders), Ok(order)) = (&state.orders, protocol::frame(&Order::Cancel(self.1)))
        {
            let _ = orders.send(order.into());
        }
    }
}

impl State {
    /// Why there will be no more links.
    fn end(&self) -> Option<String> {
        match &self.line {
            LineState::Lost(cause) => Some(cause.clone()),
            LineState::Changed => Some("the trace has changed while the link was down".to_owned()),
            _ => None,
        }
    }

    fn fail(&mut self, cause: &str, mut is_given_up: impl FnMut(&mut Pending) -> bool) {
        for (_, call) in self.pending.extract_if(.., |_, call| is_given_up(call)) {
            let _ = call.replies.try_send(Reply::Last(Err(cause.to_owned())));
        }
    }

    fn is_watched(&self) -> bool {
        self.watched.is_some_and(|last| last.elapsed() < PATIENCE)
    }
}

impl Shared {
    fn expect(self: &Arc<Self>, state: &mut State, number: u64, order: Arc<[u8]>, lives: u32) -> Call {
        let (sender, replies) = mpsc::sync_channel(BUFFERED_PARTS);
        state.pending.insert(number, Pending { order, replies: sender, lives, made: Instant::now() });
        Call { host: self.host.clone(), replies, ticket: Box::new(Ticket(self.clone(), number)) }
    }

    fn keep_up(&self, mut opening: Opening) {
        let (mut pause, mut dropped) = (PAUSES[0], Instant::now());
        loop {
            let Failure { cause, is_lasting } = self.converse(&mut opening);
            let mut state = locked(&self.state);
            if state.orders.take().is_some() {
                (pause, dropped) = (PAUSES[0], Instant::now());
                state.fail(&cause, |call| call.lives.checked_sub(1).map(|left| call.lives = left).is_none());
            }
            state.line = match opening.known {
                _ if state.line == LineState::Changed => LineState::Changed,
                Some(_) if !is_lasting && !state.is_closed => LineState::Reconnecting(cause.clone()),
                _ => LineState::Lost(cause.clone()),
            };
            if let Some(cause) = state.end() {
                return state.fail(&cause, |_| true);
            }
            drop(state);
            let due = Instant::now() + pause;
            pause = (2 * pause).min(PAUSES[1]);
            loop {
                std::thread::sleep(GLANCE);
                let mut state = locked(&self.state);
                let is_watched = state.is_watched();
                state.fail(&cause, |call| !is_watched && call.made.max(dropped).elapsed() > PATIENCE);
                if state.is_closed {
                    return;
                } else if Instant::now() >= due && (is_watched || !state.pending.is_empty()) {
                    break;
                }
            }
        }
    }

    /// One link, until it ends.
    fn converse(&self, opening: &mut Opening) -> Failure {
        let (mut link, mut ssh) = match ssh::start(&self.host) {
            Ok(started) => started,
            Err(failure) => return failure,
        };
        match &mut *locked(&self.state) {
            State { is_closed: true, .. } => _ = ssh.kill(),
            _ => protocol::frame(&Order::Open(opening.clone()))
                .into_iter()
                .for_each(|own| _ = link.orders.send(own.into())),
        }
        locked(&self.state).ssh = Some(ssh);
        let greeted = link.is_greeted();
        let was_greeted = matches!(greeted, Ok(true));
        let refusal = if was_greeted { self.listen(&mut link, opening) } else { greeted.err() };
        let ssh = locked(&self.state).ssh.take();
        // Without a greeting its status tells why, and it is about to end.
        let is_ending = !was_greeted && refusal.is_none();
        let status = ssh.and_then(|ssh| end(ssh, if is_ending { 40 } else { 0 }));
        refusal.unwrap_or_else(|| link.failure(status, was_greeted))
    }

    /// None if the link drops.
    fn listen(&self, link: &mut Link, opening: &mut Opening) -> Option<Failure> {
        while let Ok((number, reply)) = protocol::read::<(u64, Reply)>(&mut link.replies) {
            let mut state = locked(&self.state);
            if let (OPENING, Reply::Last(outcome)) = (number, &reply) {
                let unpack = |packed| wire::unpack::<Welcome>(packed).map_err(|error| error.to_string());
                match outcome.as_deref().map_err(String::clone).and_then(unpack) {
                    Ok(Welcome { fingerprint, .. })
                        if *opening.known.get_or_insert(fingerprint) == fingerprint =>
                    {
                        let calls = state.pending.range(OPENING + 1..);
                        calls.for_each(|(_, call)| _ = link.orders.send(call.order.clone()));
                        (state.line, state.orders) = (LineState::Up, Some(link.orders.clone()));
                    }
                    Ok(_) => {
                        state.line = LineState::Changed;
                        return Some(Failure { cause: String::new(), is_lasting: true });
                    }
                    Err(cause) => return Some(Failure { cause, is_lasting: true }),
                }
            }
            let Some(call) = state.pending.get_mut(&number) else { continue };
            let replies = call.replies.clone();
            match reply {
                Reply::Progress(..) => {
                    let _ = replies.try_send(reply);
                    continue;
                }
                // Made again, it would repeat its rows.
                Reply::Part(_) => call.lives = 0,
                Reply::Last(_) => _ = state.pending.remove(&number),
            }
            drop(state);
            let _ = replies.send(reply);
        }
        None
    }
}

/// Gives it so many glances to end by itself, and then its status.
fn end(mut ssh: Child, glances: u32) -> Option<i32> {
    for _ in (0..glances).take_while(|_| ssh.try_wait().is_ok_and(|status| status.is_none())) {
        std::thread::sleep(GLANCE);
    }
    let _ = ssh.kill();
    ssh.wait().ok()?.code()
}
