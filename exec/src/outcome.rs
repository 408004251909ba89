//! What a launch leaves behind.

use crate::Element;
use crate::memory::{POISON, read_bits};
use crate::races::RacyReads;
use std::fmt;
use std::ops::Range;
use warpsat_ir::{Block, FunctionId, Text};

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The arguments' buffers, then the global variables that the host can read.
    pub memory: Vec<Contents>,
    /// Each call of `printf` as it happened, with the number of its thread in the launch.
    pub printed: Vec<(u64, String)>,
    pub counts: Counts,
    /// Whether another schedule may give another outcome, because some read was not ordered with a write.
    pub depends_on_schedule: bool,
    pub branches: Vec<BranchTaken>,
    /// How often each block was run to its end, once for all lanes that ran it together.
    pub blocks: Vec<(FunctionId, Block, u64)>,
    /// A digest of all that threads learned of the schedule. Runs that agree in it have to agree in their results.
    pub(crate) observations: u64,
    /// Whether there was anything to learn: a thread used what an atomic update returned, for example.
    pub(crate) observes: bool,
    pub(crate) racy_reads: RacyReads,
    pub(crate) steps: u64,
}

/// Which ways a two-way branch went: to its first target, and to its second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BranchTaken {
    pub function: FunctionId,
    pub block: Block,
    pub ways: [bool; 2],
}

/// What a piece of memory belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Owner {
    Argument(usize),
    Variable(Text),
    #[default]
    Stack,
    /// What AMDGPU kernels read their launch's shape from.
    Description,
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(index) => write!(f, "argument {index}"),
            Self::Variable(name) => write!(f, "@{}", name.escape_debug()),
            Self::Stack => f.write_str("a stack slot"),
            Self::Description => f.write_str("the description of the launch"),
        }
    }
}

/// A buffer or variable after the launch.
#[derive(Clone, Debug)]
pub struct Contents {
    pub owner: Owner,
    pub element: Element,
    pub bytes: Vec<u8>,
    pub written: bool,
    pub(crate) states: Vec<u8>,
    /// One past the last byte that was accessed.
    pub(crate) used: u64,
}

impl Contents {
    /// The bits of each element, or `None` for poison.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = Option<u64>> {
        let size = self.element.bytes() as usize;
        (0..self.bytes.len() / size).map(move |index| self.bits(index * size..(index + 1) * size))
    }

    pub(crate) fn bits(&self, range: Range<usize>) -> Option<u64> {
        self.states[range.clone()].iter().all(|state| state & POISON == 0).then(|| read_bits(&self.bytes[range]))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Instructions of the IR other than phis, once for each thread that ran them.
    pub thread_instructions: u64,
    /// The same, once for all lanes that ran them together.
    pub warp_instructions: u64,
    /// By space, in the order of [`Counts::SPACES`].
    pub loads: [Traffic; 4],
    pub stores: [Traffic; 4],
    pub atomics: [Traffic; 4],
    /// Once for each block and time that it passed one.
    pub barriers: u64,
    /// Once for each warp, like `exchanges` and `events`.
    pub fences: u64,
    /// Shuffles, votes and the other operations across lanes.
    pub exchanges: u64,
    /// Signals to a profiler.
    pub events: u64,
    /// Of volatile accesses outside the stack.
    pub volatile_bytes: u64,
}

impl Counts {
    pub const SPACES: [&str; 4] = ["global", "shared", "constant", "local"];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// One for each thread.
    pub accesses: u64,
    /// One for all lanes that access together.
    pub requests: u64,
    /// The aligned pieces of 32 bytes that each request touches.
    pub sectors: u64,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "instructions: {} by threads, {} by warps", self.thread_instructions, self.warp_instructions)?;
        for (index, space) in Self::SPACES.iter().enumerate() {
            for (kind, traffic) in [("loads", &self.loads), ("stores", &self.stores), ("atomics", &self.atomics)] {
                let Traffic { accesses, requests, sectors } = traffic[index];
                if accesses > 0 {
                    writeln!(f, "{space} {kind}: {accesses} by threads, {requests} requests, {sectors} sectors")?;
                }
            }
        }
        write!(f, "barriers: {}\nfences: {}\ncross-lane operations: {}", self.barriers, self.fences, self.exchanges)
    }
}
