//! Loads, stores and atomics, with all the checks on them.

use super::Machine;
use super::compute::updated;
use super::warp::Warp;
use crate::code::{AccessKind, MemoryAccess, Part, Pointer, Reg, Source, lanes};
use crate::fault::Result;
use crate::liberties::mix;
use crate::memory::{CONTESTED, INVARIANT, Object, POISON, WRITTEN, read_bits, slot_address, state_after, window};
use crate::races::{Accessor, Class, Obstacle, Reach, WORD};
use crate::{Fault, FaultKind, Owner, limits};
use smallvec::SmallVec;
use std::ops::Range;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Flags, Ordering, Space, Type, Update};

const SECTOR: u64 = 32;
const PLAIN_READ: Class = Class { update: None, reach: None, observes: false };
const PLAIN_WRITE: Class = Class { update: Some(Update::Exchange), ..PLAIN_READ };

/// Some bytes of an object, as one lane accesses them.
#[derive(Clone, Copy)]
pub(super) struct Target {
    lane: usize,
    pub object: usize,
    pub start: usize,
    size: usize,
    address: u64,
    parameter: Option<u32>,
}

impl Target {
    fn range(self) -> Range<usize> {
        self.start..self.start + self.size
    }

    fn part(self, part: &Part) -> Range<usize> {
        let start = self.start + part.offset as usize;
        start..start + part.bits.div_ceil(8) as usize
    }
}

impl MemoryAccess {
    /// Whether other warps may run before it. Not so for updates whose result is unused, since those may be combined.
    pub(super) fn shows_schedule(&self) -> bool {
        !self.access.is_plain() && (self.used || self.kind == AccessKind::Store)
    }
}

/// The pieces of memory that one request touches, by space.
#[derive(Default)]
struct Request {
    accesses: [u64; 4],
    sectors: SmallVec<[(u8, u64); 32]>,
}

impl Request {
    #[inline]
    fn add(&mut self, space: Space, target: Target) {
        let (space, address) = match space {
            Space::SHARED => (1, target.address),
            Space::CONSTANT => (2, target.address),
            // The words of a warp's stacks are interleaved.
            Space::LOCAL => (3, (target.address / 4 * 64 + target.lane as u64) * 4),
            _ => (0, target.address),
        };
        self.accesses[space as usize] += 1;
        for sector in address / SECTOR..(address + target.size as u64).div_ceil(SECTOR) {
            if self.sectors.last() != Some(&(space, sector)) {
                self.sectors.push((space, sector));
            }
        }
    }

    fn count(mut self, traffic: &mut [crate::Traffic; 4]) {
        self.sectors.sort_unstable();
        self.sectors.dedup();
        self.sectors.iter().for_each(|sector| traffic[sector.0 as usize].sectors += 1);
        for (traffic, accesses) in traffic.iter_mut().zip(self.accesses) {
            traffic.accesses += accesses;
            traffic.requests += u64::from(accesses > 0);
        }
    }
}

impl Machine<'_> {
    pub(super) fn allocate(&mut self, warp: &mut Warp, to: Reg, size: u64, count: Reg, align: u64) -> Result<()> {
        self.require_value(warp, count, "the size of a stack slot")?;
        for lane in lanes(warp.active) {
            let (size, slot) = (size.saturating_mul(warp.get(count, lane)), warp.stacks[lane].len());
            let object = self.new_slot(Owner::Stack, Space::LOCAL, slot, size, align);
            let object = object.map_err(|message| self.fault(warp, lane, FaultKind::CannotRun, message))?;
            warp.stacks[lane].push(object);
            warp.set(to, lane, Some(window(Space::LOCAL) + slot_address(slot) + self.memory.objects[object].skew));
        }
        Ok(())
    }

    /// An object of shared or local memory, which holds garbage.
    pub(super) fn new_slot(
        &mut self,
        owner: Owner,
        space: Space,
        slot: usize,
        size: u64,
        align: u64,
    ) -> std::result::Result<usize, String> {
        if size > limits::SLOT_BYTES {
            return Err(format!("{owner} has {size} bytes, and the limit is {}", limits::SLOT_BYTES));
        } else if slot >= limits::SLOTS || self.memory.size > 2 * limits::MEMORY_BYTES {
            return Err("the stack slots or the variables in shared memory are too many".into());
        }
        let mut bytes = vec![0; size.next_multiple_of(8) as usize];
        bytes.chunks_exact_mut(8).for_each(|chunk| chunk.copy_from_slice(&self.liberties.garbage().to_le_bytes()));
        bytes.truncate(size as usize);
        Ok(self.memory.add(Object { skew: self.skew(align), ..Object::new(owner, space, bytes) }))
    }

    /// Finds the bytes at an address in the pointer's space.
    #[inline]
    pub(super) fn target(&self, warp: &Warp, lane: usize, pointer: Pointer, address: u64, size: u64) -> Result<Target> {
        let address = address.wrapping_add(window(pointer.space));
        let found = self.memory.locate(address, &self.blocks[warp.block as usize].shared, &warp.stacks[lane]);
        if let Some((object, start @ 0..)) = found {
            let Object { space, ref bytes, .. } = self.memory.objects[object];
            let is_in_space = match pointer.space {
                Space::SHARED | Space::LOCAL => space == pointer.space,
                Space::GLOBAL | Space::CONSTANT => window(space) == 0,
                _ => true,
            };
            if is_in_space && size.saturating_add(start as u64) <= bytes.len() as u64 {
                let (start, size) = (start as usize, size as usize);
                return Ok(Target { lane, object, start, size, address, parameter: pointer.parameter });
            }
        }
        Err(self.miss(warp, lane, address, size, found))
    }

    #[cold]
    fn miss(&self, warp: &Warp, lane: usize, address: u64, size: u64, found: Option<(usize, i64)>) -> Box<Fault> {
        let Some((object, start)) = found else {
            let message = format!("{size} bytes at address {address:#x}, where there is no memory");
            return self.fault(warp, lane, FaultKind::OutOfBounds, message);
        };
        let Object { owner, bytes, .. } = &self.memory.objects[object];
        let message = if start >= 0 && size.saturating_add(start as u64) <= bytes.len() as u64 {
            format!("{owner} is accessed through a pointer into another address space")
        } else {
            format!("{size} bytes at offset {start} of {owner}, which has {} bytes", bytes.len())
        };
        let mut fault = self.fault(warp, lane, FaultKind::OutOfBounds, message);
        fault.missed = if let Owner::Argument(index) = *owner { Some((index, start)) } else { None };
        fault
    }

    /// The same for the address that the pointer's register holds.
    #[inline]
    fn aim(&self, warp: &Warp, lane: usize, pointer: Pointer, size: u64) -> Result<Target> {
        // An address is most often poison for being out of bounds, and then that says more.
        let target = self.target(warp, lane, pointer, warp.get(pointer.address, lane), size);
        if warp.value(pointer.address, lane).is_none() && (target.is_ok() || warp.get(pointer.address, lane) == 0) {
            return Err(self.fault(warp, lane, FaultKind::Undefined, "the address of an access is poison"));
        }
        target
    }

    fn describe(&self, target: Target) -> String {
        format!("offset {} of {}", target.start, self.memory.objects[target.object].owner)
    }

    pub(super) fn access(&mut self, warp: &mut Warp, access: &MemoryAccess) -> Result<()> {
        let mut request = Request::default();
        let (align, is_plain) = (access.access.align.bytes(), access.access.is_plain());
        // The order in which lanes take their turns at an atomic is part of the schedule.
        let turn = if is_plain { 0 } else { (mix(self.schedule_seed(), warp.switches) % warp.width as u64) as u32 };
        for lane in lanes(warp.active.rotate_right(turn)).map(|lane| (lane + turn as usize) % 64) {
            let target = self.aim(warp, lane, access.pointer, access.size)?;
            if target.address & (align - 1) != 0 {
                let message = format!("{} is not aligned to {align} bytes", self.describe(target));
                return Err(self.fault(warp, lane, FaultKind::Misaligned, message));
            }
            request.add(self.memory.objects[target.object].space, target);
            match access.kind {
                AccessKind::Load if is_plain => self.load(warp, access, target)?,
                AccessKind::Store if is_plain => {
                    self.record(warp, target, PLAIN_WRITE, true)?;
                    for (part, &operand) in access.parts.iter().zip(&access.operands) {
                        self.write(warp, target, part, warp.value(operand, lane), 0);
                    }
                }
                _ => self.atomic(warp, access, target)?,
            }
        }
        if !is_plain {
            warp.views.time += u32::from(access.access.sync.ordering > Ordering::Relaxed);
            warp.polls += u64::from(access.used);
        }
        request.count(match access.kind {
            AccessKind::Load => &mut self.counts.loads,
            AccessKind::Store => &mut self.counts.stores,
            _ => &mut self.counts.atomics,
        });
        Ok(())
    }

    #[inline]
    fn load(&mut self, warp: &mut Warp, access: &MemoryAccess, target: Target) -> Result<()> {
        self.record(warp, target, PLAIN_READ, false)?;
        if access.flags.intersects(Flags::INVARIANT | Flags::NOCLOBBER) {
            self.check_mark(warp, access.flags, target)?;
        }
        for (part, &result) in access.parts.iter().zip(&access.results) {
            let (value, state) = self.read(target, part);
            if state & CONTESTED != 0 {
                self.observe_contest(warp, target.lane, value.unwrap_or(0));
            }
            let address = target.address + part.offset;
            let is_racy = self.is_racy(warp, target.lane, address..address + u64::from(part.bits.div_ceil(8)));
            warp.set(result, target.lane, value.filter(|_| !is_racy));
        }
        Ok(())
    }

    fn observe_contest(&mut self, warp: &mut Warp, lane: usize, value: u64) {
        self.history.depends_on_schedule = true;
        warp.observed[lane] = mix(warp.observed[lane], value);
    }

    /// Whether an earlier run has found this plain read to race.
    #[inline]
    fn is_racy(&self, warp: &Warp, lane: usize, addresses: Range<u64>) -> bool {
        self.settings.racy_reads.is_some_and(|reads| {
            let mut words = addresses.start / WORD as u64..addresses.end.div_ceil(WORD as u64);
            !reads.is_empty() && words.any(|word| reads.contains(&(warp.id, lane, warp.views.time, word)))
        })
    }

    fn check_mark(&mut self, warp: &Warp, flags: Flags, target: Target) -> Result<()> {
        let object = &mut self.memory.objects[target.object];
        let states = &mut object.states[target.range()];
        if states.iter().any(|state| state & WRITTEN != 0) {
            let mark = if flags.contains(Flags::INVARIANT) { "invariant" } else { "unclobbered" };
            let message = format!("a load is marked as {mark}, but {} has been written", self.describe(target));
            return Err(self.fault(warp, target.lane, FaultKind::BrokenPromise, message));
        }
        if flags.contains(Flags::INVARIANT) && states.iter().any(|state| state & INVARIANT == 0) {
            states.iter_mut().for_each(|state| *state |= INVARIANT);
            match object.promises.last_mut() {
                Some((range, pc)) if range.end == target.start && *pc == warp.pc => range.end += target.size,
                _ => object.promises.push((target.range(), warp.pc)),
            }
        }
        Ok(())
    }

    /// A part's value, and the states of its bytes together.
    #[inline]
    fn read(&self, target: Target, part: &Part) -> (Option<u64>, u8) {
        let object = &self.memory.objects[target.object];
        let state = object.states[target.part(part)].iter().fold(0, |all, state| all | state);
        ((state & POISON == 0).then(|| read_bits(&object.bytes[target.part(part)]) & mask(part.bits)), state)
    }

    #[inline]
    fn write(&mut self, warp: &mut Warp, target: Target, part: &Part, value: Option<u64>, contested: u8) {
        let object = &mut self.memory.objects[target.object];
        let bytes = &mut object.bytes[target.part(part)];
        let progress = if object.space == Space::LOCAL { &mut warp.effects } else { &mut self.version };
        *progress += u64::from(Some(read_bits(bytes)) != value);
        bytes.iter_mut().zip(value.unwrap_or(0).to_le_bytes()).for_each(|(byte, new)| *byte = new);
        object.states[target.part(part)]
            .fill(state_after(part.ty) | contested | if value.is_none() { POISON } else { 0 });
    }

    /// An atomic or volatile access.
    fn atomic(&mut self, warp: &mut Warp, access: &MemoryAccess, target: Target) -> Result<()> {
        let lane = target.lane;
        let old: SmallVec<[_; 4]> = access.parts.iter().map(|part| self.read(target, part)).collect();
        let (update, ordering) = match (access.kind, access.access.sync.ordering) {
            (AccessKind::Load, ordering) => (None, ordering),
            (AccessKind::Store, ordering) => (Some(Update::Exchange), ordering),
            (AccessKind::Update(update), ordering) => (Some(update), ordering),
            (AccessKind::CompareExchange { expected, failure }, success) => {
                match (old[0].0, warp.value(expected, lane)) {
                    (Some(old), Some(expected)) if old != expected => (None, failure),
                    (Some(_), Some(_)) => (Some(Update::Exchange), success),
                    _ => {
                        return Err(self.fault(
                            warp,
                            lane,
                            FaultKind::Undefined,
                            "a compare-and-exchange compares poison",
                        ));
                    }
                }
            }
        };
        let mut new = SmallVec::<[Option<u64>; 4]>::new();
        for ((part, &operand), old) in access.parts.iter().zip(&access.operands).zip(&old) {
            new.extend(update.map(|update| self.updated(update, part.ty, old.0, warp.value(operand, lane))));
        }

        let space = self.memory.objects[target.object].space;
        let reach = Reach::of_access(access.access);
        // A block is all that can reach shared memory.
        let widest =
            reach.map(|reach| if space == Space::SHARED && reach == Reach::Block { Reach::Launch } else { reach });
        let observes = reach.is_some() && (access.used || matches!(access.kind, AccessKind::CompareExchange { .. }));
        let changes = new.iter().zip(&old).any(|(new, old)| *new != old.0);
        let contested = self.record(warp, target, Class { update, reach: widest, observes }, changes)?;
        if observes {
            warp.polled[lane] = (reach == Some(Reach::Launch)).then(|| (target.object, target.range()));
        }
        if access.access.volatile && space != Space::LOCAL {
            self.counts.volatile_bytes += access.size;
        }
        for (&result, old) in access.results.iter().zip(&old) {
            warp.set(result, lane, old.0);
            if observes && space != Space::LOCAL {
                self.history.depends_on_schedule |= old.1 & CONTESTED != 0;
                warp.observed[lane] = mix(warp.observed[lane], old.0.unwrap_or(0));
            }
        }
        for ((part, &new), old) in access.parts.iter().zip(&new).zip(&old) {
            self.write(warp, target, part, new, if contested { CONTESTED } else { old.1 & CONTESTED });
        }

        let Some(reach) = reach else { return Ok(()) };
        let releases = &mut self.memory.objects[target.object].releases;
        if access.kind == AccessKind::Store {
            releases.remove(&target.start);
        } else if let Some(carried) = releases.get(&target.start) {
            warp.views.read(lane, carried, ordering, reach);
        }
        if update.is_some() && (ordering.releases() || warp.views.has_released(lane)) {
            warp.views.write(lane, releases.entry(target.start).or_default(), ordering, reach);
        }
        Ok(())
    }

    fn updated(&mut self, update: Update, ty: Type, old: Option<u64>, operand: Option<u64>) -> Option<u64> {
        if update == Update::Exchange {
            return operand;
        }
        let (old, operand) = (old?, operand?);
        let new = updated(update, ty, old, operand);
        match (update, ty) {
            (Update::FAdd | Update::FSub, Type::Float(format)) if self.liberties.are_taken() => {
                let args = [format.widen(old), format.widen(operand), 0.0];
                self.liberties.vary(warpsat_ir::Opcode::FAdd, Flags::REASSOC, format, args, new)
            }
            _ => Some(new),
        }
    }

    /// Checks an access against the earlier ones. Tells whether it is an atomic write whose order with another matters.
    #[inline]
    fn record(&mut self, warp: &Warp, target: Target, class: Class, changes: bool) -> Result<bool> {
        if class.update.is_some() {
            self.check_writable(warp, target, class)?;
        }
        if !self.memory.objects[target.object].accessed_through.is_empty() {
            self.check_noalias(warp, target, class)?;
        }
        let object = &mut self.memory.objects[target.object];
        object.used = object.used.max(target.range().end as u64);
        if object.read_only || object.space == Space::LOCAL {
            return Ok(false);
        }
        if object.cells.is_empty() {
            object.cells.resize(object.bytes.len() / WORD + 2, Default::default());
        }
        let (lane, known) = (target.lane, warp.views.known(target.lane));
        let who = Accessor { warp: warp.id, lane, time: warp.views.time, pc: warp.pc, known, class, changes };
        let (first, mut contested) = (target.start + object.skew as usize % WORD, false);
        let end = first + target.size;
        for word in first / WORD..end.div_ceil(WORD) {
            let bytes = (1 << (end - word * WORD).min(WORD)) - (1 << first.saturating_sub(word * WORD));
            let address = target.address / WORD as u64 + (word - first / WORD) as u64;
            match self.history.access(&mut object.cells[word], address, bytes, &who) {
                Ok(met) => contested |= met,
                Err(obstacle) => return Err(self.explain(warp, target, class, obstacle)),
            }
        }
        Ok(contested)
    }

    #[cold]
    fn explain(&self, warp: &Warp, target: Target, class: Class, obstacle: Obstacle) -> Box<Fault> {
        let Obstacle::Race { warp: other, lane, pc, writes } = obstacle else {
            let message =
                format!("race detection would have to remember over {} accesses", limits::REMEMBERED_ACCESSES);
            return self.fault(warp, target.lane, FaultKind::CannotRun, message);
        };
        let verb = |writes| if writes { "writes" } else { "reads" };
        let earlier = self.place(pc, other, lane, verb(writes));
        let later = self.place(warp.pc, warp.id, target.lane, verb(class.update.is_some()));
        Fault::new(
            FaultKind::Race,
            format!("nothing orders two accesses to {}", self.describe(target)),
            vec![earlier, later],
        )
    }

    #[inline]
    fn check_writable(&mut self, warp: &Warp, target: Target, class: Class) -> Result<()> {
        let object = &mut self.memory.objects[target.object];
        if class.reach.is_none() && !object.releases.is_empty() {
            object.releases.remove(&target.start);
        }
        if object.read_only {
            let message = format!("a write to {}, which is constant", self.describe(target));
            return Err(self.fault(warp, target.lane, FaultKind::Undefined, message));
        }
        let Some(byte) = target.range().find(|&byte| object.states[byte] & INVARIANT != 0) else { return Ok(()) };
        let promise = object.promises.iter().find(|promise| promise.0.contains(&byte)).map(|promise| promise.1);
        let message = format!("a load is marked as invariant, but {} is written", self.describe(target));
        let load = promise.map(|pc| self.program.place(pc, "the marked load".into()));
        let places = load.into_iter().chain([self.place(warp.pc, warp.id, target.lane, "writes")]).collect();
        Err(Fault::new(FaultKind::BrokenPromise, message, places))
    }

    /// A byte that is written must not be reached both through a `noalias` parameter and through another.
    fn check_noalias(&mut self, warp: &Warp, target: Target, class: Class) -> Result<()> {
        let Some(parameter @ ..64) = target.parameter else { return Ok(()) };
        let object = &mut self.memory.objects[target.object];
        for byte in target.range() {
            object.accessed_through[byte] |= 1 << parameter;
            let through = object.accessed_through[byte];
            let is_written = class.update.is_some() || object.states[byte] & WRITTEN != 0;
            if is_written && through.count_ones() > 1 && through & self.layout.noalias != 0 {
                let (promised, place) = ((through & self.layout.noalias).trailing_zeros(), self.describe(target));
                let message =
                    format!("parameter {promised} is noalias, but another also reaches {place}, which is written");
                return Err(self.fault(warp, target.lane, FaultKind::BrokenPromise, message));
            }
        }
        Ok(())
    }

    /// Reads bytes for the executor's own use.
    pub(super) fn peek(&mut self, warp: &Warp, lane: usize, address: u64, size: u64) -> Result<u64> {
        let target =
            self.target(warp, lane, Pointer { address: 0, space: Space::GENERIC, parameter: None }, address, size)?;
        self.record(warp, target, PLAIN_READ, false)?;
        let (value, _) = self.read(target, &Part { offset: 0, ty: Type::I64, bits: size as u32 * 8 });
        value.ok_or_else(|| self.fault(warp, lane, FaultKind::Undefined, "poison is printed"))
    }

    pub(super) fn fill_memory(&mut self, warp: &mut Warp, to: Pointer, from: Source, size: Reg) -> Result<()> {
        self.require_value(warp, size, "the size of a copy")?;
        let (mut loads, mut stores) = (Request::default(), Request::default());
        for lane in lanes(warp.active) {
            let size @ 1.. = warp.get(size, lane) else { continue };
            let target = self.aim(warp, lane, to, size)?;
            let (bytes, states) = match from {
                Source::Byte(byte) => {
                    let state = if warp.value(byte, lane).is_some() { 0 } else { POISON };
                    (vec![warp.get(byte, lane) as u8; target.size], vec![state; target.size])
                }
                Source::Memory(from) => {
                    let source = self.aim(warp, lane, from, size)?;
                    self.record(warp, source, PLAIN_READ, false)?;
                    let object = &self.memory.objects[source.object];
                    loads.add(object.space, source);
                    let racy = |address| if self.is_racy(warp, lane, address..address + 1) { POISON } else { 0 };
                    let states = (source.address..).zip(&object.states[source.range()]);
                    (
                        object.bytes[source.range()].to_vec(),
                        states.map(|(address, state)| state | racy(address)).collect(),
                    )
                }
            };
            self.record(warp, target, PLAIN_WRITE, true)?;
            let object = &mut self.memory.objects[target.object];
            stores.add(object.space, target);
            let progress = if object.space == Space::LOCAL { &mut warp.effects } else { &mut self.version };
            *progress += u64::from(object.bytes[target.range()] != bytes);
            object.bytes[target.range()].copy_from_slice(&bytes);
            object.states[target.range()]
                .iter_mut()
                .zip(states)
                .for_each(|(state, new)| *state = new & !INVARIANT | WRITTEN);
            self.steps += size / 64;
        }
        loads.count(&mut self.counts.loads);
        stores.count(&mut self.counts.stores);
        Ok(())
    }
}
