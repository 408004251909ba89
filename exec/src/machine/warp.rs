//! A warp: its registers, and the groups of lanes that run together.

use crate::code::{Pc, Reg, lanes};
use crate::races::Views;
use smallvec::SmallVec;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Nothing,
    /// It has let other warps go first, and now runs its step.
    Resumed,
    /// It has spun for long, and lets the warp's other lanes go first.
    Others,
    /// Its loop does the same again while memory has this version.
    Memory(u64),
    Barrier(u64),
    /// For the other lanes that its mask names.
    Lanes,
}

/// A call in progress.
pub(super) struct Frame {
    pub call: Pc,
    /// The caller's first register.
    pub base: usize,
    /// How many stack slots each lane had.
    pub slots: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Group {
    pub mask: u64,
    pub pc: Pc,
    /// Its frame's first register.
    pub base: usize,
    pub frames: SmallVec<[Rc<Frame>; 1]>,
    pub wait: Wait,
}

impl Group {
    /// The calls that led here, and the step. The group that is furthest behind has the least.
    pub fn position(&self) -> impl Iterator<Item = Pc> {
        self.frames.iter().map(|frame| frame.call).chain([self.pc])
    }

    pub fn can_run(&self, version: u64) -> bool {
        match self.wait {
            Wait::Nothing | Wait::Resumed | Wait::Others => true,
            Wait::Memory(seen) => seen != version,
            Wait::Barrier(_) | Wait::Lanes => false,
        }
    }

    pub fn first_lane(&self) -> usize {
        self.mask.trailing_zeros() as usize
    }

    /// Whether the two are at one place and can go on as one group.
    fn joins(&self, other: &Self) -> bool {
        self.wait == other.wait && self.pc == other.pc && self.position().eq(other.position())
    }
}

pub(super) struct Warp {
    pub id: u32,
    pub block: u32,
    /// The lanes that exist and have not ended.
    pub live: u64,
    /// Without the group that is running.
    pub groups: Vec<Group>,
    /// The running group's lanes, step and first register.
    pub active: u64,
    pub pc: Pc,
    pub base: usize,
    /// How many lanes exist.
    pub width: usize,
    /// By register, then lane.
    pub values: Vec<u64>,
    /// By register: the lanes in which it is poison.
    pub poisons: Vec<u64>,
    /// By lane: the objects of its stack slots.
    pub stacks: Vec<Vec<usize>>,
    pub views: Views,
    /// By lane: a digest of what it has learned of the schedule.
    pub observed: Vec<u64>,
    pub clock_reads: Vec<u64>,
    /// The lanes that have gone on while others were behind them. Who runs with them is up to the schedule.
    pub ran_ahead: u64,
    /// How many atomic reads it has run.
    pub polls: u64,
    /// By lane: the object and bytes of its last one, if that could see another kernel's store.
    pub polled: Vec<Option<(usize, std::ops::Range<usize>)>>,
    /// Counts what it did that neither its phis nor shared and global memory show.
    pub effects: u64,
    /// The last pass through the end of each loop that may be spinning.
    pub laps: Vec<Lap>,
    pub turn: u64,
    pub switches: u64,
    pub is_queued: bool,
}

pub(super) struct Lap {
    pub pc: Pc,
    pub polls: u64,
    /// A digest of all that decides what the next lap does, if the last one polled.
    pub state: Option<u64>,
    /// How many laps have polled.
    pub count: u32,
}

impl Warp {
    /// Where a register's lanes start in `values`.
    #[inline(always)]
    pub fn row(&self, register: Reg) -> usize {
        (self.base + register as usize) * self.width
    }

    #[inline(always)]
    pub fn get(&self, register: Reg, lane: usize) -> u64 {
        self.values[self.row(register) + lane]
    }

    #[inline(always)]
    pub fn poison(&self, register: Reg) -> u64 {
        self.poisons[self.base + register as usize]
    }

    /// `None` for poison.
    #[inline(always)]
    pub fn value(&self, register: Reg, lane: usize) -> Option<u64> {
        (self.poison(register) >> lane & 1 == 0).then(|| self.get(register, lane))
    }

    #[inline(always)]
    pub fn set(&mut self, register: Reg, lane: usize, value: Option<u64>) {
        let row = self.row(register);
        self.values[row + lane] = value.unwrap_or(0);
        let poison = &mut self.poisons[self.base + register as usize];
        *poison = *poison & !(1 << lane) | u64::from(value.is_none()) << lane;
    }

    /// Says which of the active lanes of a register are poison.
    #[inline(always)]
    pub fn set_poison(&mut self, register: Reg, mask: u64) {
        let poison = &mut self.poisons[self.base + register as usize];
        *poison = *poison & !self.active | mask & self.active;
    }

    /// Sets the active lanes of a register.
    #[inline(always)]
    pub fn fill(&mut self, register: Reg, poison: u64, mut value: impl FnMut(&Self, usize) -> u64) {
        let row = self.row(register);
        for lane in lanes(self.active) {
            self.values[row + lane] = value(self, lane);
        }
        self.set_poison(register, poison);
    }

    /// Copies the active lanes from a register of the frame at `base`.
    #[inline]
    pub fn copy(&mut self, to: Reg, base: usize, from: Reg) {
        let from = base + from as usize;
        self.fill(to, self.poisons[from], |warp, lane| warp.values[from * warp.width + lane]);
    }

    /// Takes out the group that runs next, joined with all that are at the same place.
    pub fn next_group(&mut self, version: u64) -> Option<Group> {
        let is_ready = |group: &Group| matches!(group.wait, Wait::Nothing | Wait::Resumed);
        for group in &mut self.groups {
            if matches!(group.wait, Wait::Memory(seen) if seen != version) {
                group.wait = Wait::Nothing;
            }
        }
        if !self.groups.iter().any(is_ready) {
            self.groups
                .iter_mut()
                .filter(|group| group.wait == Wait::Others)
                .for_each(|group| group.wait = Wait::Nothing);
        }
        let ready = self.groups.iter().enumerate().filter(|entry| is_ready(entry.1));
        let (index, _) = ready.min_by(|a, b| a.1.position().cmp(b.1.position()))?;
        let mut next = self.groups.swap_remove(index);
        let mut is_ahead = false;
        self.groups.retain(|group| {
            is_ahead |= !is_ready(group) && group.position().le(next.position());
            let joins = next.joins(group);
            if joins {
                next.merge_frames(group);
                next.mask |= group.mask;
            }
            !joins
        });
        if is_ahead {
            self.ran_ahead |= next.mask;
        }
        Some(next)
    }

    /// Lets some lanes of the groups that wait in this way go on with their next step.
    pub fn release(&mut self, wait: Wait, mask: u64) {
        for index in 0..self.groups.len() {
            let group = &mut self.groups[index];
            if group.wait == wait && group.mask & mask != 0 {
                let released =
                    Group { mask: group.mask & mask, pc: group.pc + 1, wait: Wait::Nothing, ..group.clone() };
                group.mask &= !mask;
                self.groups.push(released);
            }
        }
        self.groups.retain(|group| group.mask != 0);
    }
}

impl Group {
    /// Lanes that made the same calls at different times each know their own stacks only.
    fn merge_frames(&mut self, other: &Self) {
        for (frame, theirs) in self.frames.iter_mut().zip(&other.frames).filter(|pair| !Rc::ptr_eq(pair.0, pair.1)) {
            let mut slots = frame.slots.clone();
            lanes(other.mask).for_each(|lane| slots[lane] = theirs.slots[lane]);
            *frame = Rc::new(Frame { slots, ..**frame });
        }
    }
}
