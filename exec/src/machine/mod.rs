//! Runs a launch: starts blocks, and chooses which warp goes next.
//!
//! A warp runs until it blocks, or is about to use an atomic in a way that shows the schedule. Each such switch puts it
//! back by a delay that depends only on the seed, the warp and how often it has switched. Two versions of a kernel
//! therefore run under the same schedule, however their other instructions differ.

mod access;
mod barriers;
mod compute;
mod control;
mod exchange;
mod print;
mod setup;
mod warp;

use crate::code::{Pc, Program, lanes};
use crate::fault::Result;
use crate::liberties::{Liberties, mix};
use crate::memory::Memory;
use crate::races::{Clock, History, RacyReads};
use crate::{Counts, Fault, FaultKind, Launch, Outcome, Place, limits};
use barriers::Gathering;
use setup::Layout;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use warp::{Wait, Warp};

/// More blocks start only when others end, or seem to wait for them.
const RESIDENT_THREADS: u64 = 2048;
/// After this many switches, another block starts even if none has ended.
const SWITCHES_PER_EXTRA_BLOCK: u64 = 1 << 14;

/// How to run a launch.
#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub steps: u64,
    /// Added to the launch's seed for the schedule alone.
    pub schedule: u64,
    /// See [`Liberties`].
    pub variant: u64,
    /// If present, a plain read may race. Those that are listed give poison.
    pub racy_reads: Option<&'a RacyReads>,
}

impl Settings<'_> {
    pub fn new(steps: u64) -> Self {
        Self { steps, schedule: 0, variant: 0, racy_reads: None }
    }
}

impl Program<'_> {
    /// Runs a launch to its end or its first fault, for at most [`limits::STEPS`] steps.
    pub fn run(&self, launch: &Launch) -> Result<Outcome> {
        self.run_for(launch, limits::STEPS)
    }

    /// The same with another number of steps.
    pub fn run_for(&self, launch: &Launch, steps: u64) -> Result<Outcome> {
        self.run_with(launch, Settings::new(steps)).0
    }

    /// Also tells how many steps it took.
    pub(crate) fn run_with(&self, launch: &Launch, settings: Settings) -> (Result<Outcome>, u64) {
        let mut machine = match Machine::new(self, launch, settings) {
            Ok(machine) => machine,
            Err(fault) => return (Err(fault), 0),
        };
        let (result, steps) = (machine.run(), machine.steps);
        (result.map(|()| machine.finish()), steps)
    }
}

#[derive(Default)]
struct ThreadBlock {
    /// The objects of its shared memory.
    shared: Vec<usize>,
    live_warps: u32,
    gatherings: Vec<Gathering>,
    /// What the threads that have ended did and knew.
    departed: Clock,
}

struct Machine<'a> {
    program: &'a Program<'a>,
    launch: &'a Launch,
    settings: Settings<'a>,
    layout: Layout,
    memory: Memory,
    history: History,
    liberties: Liberties,
    warps_per_block: u32,
    has_barriers: bool,
    blocks: Vec<ThreadBlock>,
    /// `None` before a warp starts, while it runs, and after it ends.
    warps: Vec<Option<Box<Warp>>>,
    /// The warps that can run, by their turns.
    queue: BinaryHeap<Reverse<(u64, u32)>>,
    /// The warps that spin until memory changes.
    sleepers: Vec<u32>,
    started_blocks: u32,
    resident_blocks: u64,
    /// How often shared or global memory has changed.
    version: u64,
    steps: u64,
    /// The steps before the running warp's turn.
    turn_began: u64,
    counts: Counts,
    printed: Vec<(u64, String)>,
    printed_bytes: usize,
    observations: u64,
    observes: bool,
    /// For each step that branches, a bit for its first case and one for its default.
    taken: Vec<u8>,
    /// How often each step has run.
    runs: Vec<u64>,
}

impl Machine<'_> {
    fn run(&mut self) -> Result<()> {
        let mut now = 0;
        for switches in 1.. {
            let has_room = |machine: &Self| machine.resident_blocks * machine.launch.block_threads() < RESIDENT_THREADS;
            let mut is_overdue = self.queue.is_empty() || switches % SWITCHES_PER_EXTRA_BLOCK == 0;
            while (self.started_blocks as usize) < self.blocks.len()
                && (std::mem::take(&mut is_overdue) || has_room(self))
            {
                self.start_block(now)?;
            }
            if self.queue.is_empty() {
                self.store_from_outside();
            }
            let Some(Reverse((turn, id))) = self.queue.pop() else { break };
            now = turn;
            let mut warp = self.warps[id as usize].take().expect("a queued warp exists");
            let (version, block) = (self.version, warp.block);
            warp.is_queued = false;
            self.run_warp(&mut warp)?;
            if warp.live == 0 {
                self.end_warp(&warp);
            } else {
                if warp.groups.iter().any(|group| matches!(group.wait, Wait::Memory(_))) {
                    self.sleepers.push(id);
                }
                self.warps[id as usize] = Some(warp);
                self.wake(id);
            }
            self.open_barriers(block);
            if self.version != version {
                std::mem::take(&mut self.sleepers).into_iter().for_each(|id| self.wake(id));
            }
        }
        self.deadlock().map_or(Ok(()), Err)
    }

    /// Plays the other kernel that spinning threads may be waiting for.
    fn store_from_outside(&mut self) {
        let Some(value) = self.launch.outside_store else { return };
        for warp in self.warps.iter().flatten() {
            let spinning = warp.groups.iter().filter(|group| matches!(group.wait, Wait::Memory(_)));
            let flags = spinning.flat_map(|group| lanes(group.mask)).filter_map(|lane| warp.polled[lane].clone());
            for (object, range) in flags.filter(|flag| self.layout.exposed.contains(&flag.0)) {
                for (byte, new) in self.memory.objects[object].bytes[range].iter_mut().zip(value.to_le_bytes()) {
                    self.version += u64::from(std::mem::replace(byte, new) != new);
                }
            }
        }
        std::mem::take(&mut self.sleepers).into_iter().for_each(|id| self.wake(id));
    }

    /// Queues a warp if it can run.
    fn wake(&mut self, id: u32) {
        let Some(warp) = &mut self.warps[id as usize] else { return };
        if !warp.is_queued && warp.groups.iter().any(|group| group.can_run(self.version)) {
            warp.is_queued = true;
            self.queue.push(Reverse((warp.turn, id)));
        }
    }

    fn schedule_seed(&self) -> u64 {
        mix(self.launch.seed, self.settings.schedule)
    }

    /// Puts a warp back in the order of turns. The delays vary widely, so that some warps get far ahead.
    fn delay(&self, warp: &mut Warp) {
        warp.switches += 1;
        let random = mix(mix(self.schedule_seed(), warp.id.into()), warp.switches);
        warp.turn += 1 + (random >> 54 >> (random % 8));
    }

    fn start_block(&mut self, now: u64) -> Result<()> {
        let block = self.started_blocks;
        self.started_blocks += 1;
        self.resident_blocks += 1;
        let shared = self.shared_memory()?;
        self.blocks[block as usize] =
            ThreadBlock { shared, live_warps: self.warps_per_block, ..ThreadBlock::default() };
        for id in block * self.warps_per_block..(block + 1) * self.warps_per_block {
            let mut warp = self.new_warp(id, now);
            self.delay(&mut warp);
            self.warps[id as usize] = Some(warp);
            self.wake(id);
        }
        Ok(())
    }

    fn end_warp(&mut self, warp: &Warp) {
        for (lane, &observed) in warp.observed.iter().enumerate() {
            self.observations = self.observations.wrapping_add(mix(observed, self.thread_number(warp.id, lane)));
            self.observes |= observed != 0;
        }
        let block = &mut self.blocks[warp.block as usize];
        block.live_warps -= 1;
        if block.live_warps == 0 {
            self.resident_blocks -= 1;
            for object in std::mem::take(block).shared {
                self.history.discard(self.memory.remove(object).cells);
            }
        }
    }

    fn deadlock(&self) -> Option<Box<Fault>> {
        let mut places: Vec<(Pc, Place)> = Vec::new();
        for warp in self.warps.iter().flatten() {
            for group in &warp.groups {
                let action = match group.wait {
                    Wait::Barrier(_) => "waits at a barrier",
                    Wait::Lanes => "waits for other lanes",
                    _ => "spins on memory that no longer changes",
                };
                if places.len() < 4 && places.iter().all(|place| place.0 != group.pc) {
                    places.push((group.pc, self.place(group.pc, warp.id, group.first_lane(), action)));
                }
            }
        }
        let places: Vec<_> = places.into_iter().map(|place| place.1).collect();
        (!places.is_empty()).then(|| Fault::new(FaultKind::Deadlock, "no thread can go on", places))
    }

    /// The number of a thread within its block.
    fn rank(&self, warp: u32, lane: usize) -> u32 {
        warp % self.warps_per_block * self.program.warp_size + lane as u32
    }

    fn thread_number(&self, warp: u32, lane: usize) -> u64 {
        u64::from(warp / self.warps_per_block) * self.launch.block_threads() + u64::from(self.rank(warp, lane))
    }

    fn place(&self, pc: Pc, warp: u32, lane: usize, action: &str) -> Place {
        let name = |number: u32, sizes: [u32; 3]| match (coordinates(number, sizes), sizes) {
            ([x, ..], [_, 1, 1]) => x.to_string(),
            ([x, y, z], _) => format!("({x}, {y}, {z})"),
        };
        let thread = name(self.rank(warp, lane), self.launch.block);
        let block = name(warp / self.warps_per_block, self.launch.grid);
        self.program.place(pc, format!("thread {thread} of block {block} {action}"))
    }

    /// A fault of one lane in the step that the warp is running.
    #[cold]
    fn fault(&self, warp: &Warp, lane: usize, kind: FaultKind, message: impl Into<String>) -> Box<Fault> {
        Fault::new(kind, message, vec![self.place(warp.pc, warp.id, lane, "is here")])
    }

    /// Stops at the first active lane in which a register is poison.
    #[inline]
    fn require_value(&self, warp: &Warp, register: crate::code::Reg, what: &str) -> Result<()> {
        match warp.poison(register) & warp.active {
            0 => Ok(()),
            mask => {
                Err(self.fault(warp, mask.trailing_zeros() as usize, FaultKind::Undefined, format!("{what} is poison")))
            }
        }
    }
}

fn coordinates(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / x / y]
}
