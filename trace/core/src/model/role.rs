use std::fmt;
use std::str::FromStr;

use borsh::{BorshDeserialize, BorshSerialize};

/// What a slice means for the thread or stream that it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Role {
    /// A function, an operator or a kernel, and all that is not known to be anything else.
    Work,
    /// Hands work to a GPU.
    Launch,
    /// An MPI call, or a kernel of NCCL.
    Communication,
    /// A copy between host and GPU.
    Transfer,
    /// A synchronisation, or a declared idle state.
    Wait,
    /// Names a stretch of time. What is inside it says what happens.
    Annotation,
    /// Time that other slices already hold.
    Echo,
    /// The tracer's own.
    Scaffolding,
    /// A frame of sampled stacks, or the mark of one sample. Its time was not measured.
    Sample,
}

/// Where several streams of a GPU differ, the greatest is the GPU's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Idle,
    Communicating,
    Busy,
}

impl State {
    /// None for a role that says nothing of it.
    #[inline]
    pub fn of(role: Role) -> Option<Self> {
        match role {
            Role::Work | Role::Launch => Some(Self::Busy),
            Role::Communication | Role::Transfer => Some(Self::Communicating),
            Role::Wait => Some(Self::Idle),
            Role::Annotation | Role::Echo | Role::Scaffolding | Role::Sample => None,
        }
    }
}

impl Role {
    /// A `.tscape` file stores a role as its position here.
    pub const ALL: [Self; 9] = [
        Self::Work,
        Self::Launch,
        Self::Communication,
        Self::Transfer,
        Self::Wait,
        Self::Annotation,
        Self::Echo,
        Self::Scaffolding,
        Self::Sample,
    ];

    /// As queries, rules and tables spell it.
    pub fn name(self) -> &'static str {
        ["work", "launch", "communication", "transfer", "wait", "annotation", "echo", "scaffolding", "sample"]
            [self as usize]
    }

    /// Whether its time is the program's, and so counts in sums of work.
    #[inline]
    pub fn is_summed(self) -> bool {
        !matches!(self, Self::Echo | Self::Scaffolding | Self::Sample)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let role = Self::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(text.trim()));
        role.ok_or_else(|| format!("expected a role: {}", Self::ALL.map(Self::name).join(", ")))
    }
}
