//! Steps a warp: branches, loops and calls, and the hand-over to the other kinds of step.

use super::Machine;
use super::warp::{Frame, Group, Lap, Wait, Warp};
use crate::code::{Action, Constant, Pc, Reg, Routine, lanes};
use crate::fault::Result;
use crate::liberties::mix;
use crate::memory::function_at;
use crate::races::Reach;
use crate::{FaultKind, limits};
use std::rc::Rc;
use warpsat_ir::evaluate::mask;

/// After this many laps that poll, a loop lets the other lanes of its warp run.
const PATIENCE: u32 = 256;
/// After this many steps any loop lets others run, since it may wait on plain memory, and then has a race to show.
const LONGEST_TURN: u64 = 1 << 18;

/// What follows a step.
enum Next {
    /// The same group goes on.
    Step,
    /// The warp chooses a group again.
    Group,
    /// The scheduler chooses a warp again.
    Warp,
}

impl Machine<'_> {
    pub(super) fn run_warp(&mut self, warp: &mut Warp) -> Result<()> {
        self.turn_began = self.steps;
        if warp.values.is_empty() {
            self.enter_kernel(warp);
        }
        while let Some(mut group) = warp.next_group(self.version) {
            (warp.active, warp.base) = (group.mask, group.base);
            let threads = u64::from(group.mask.count_ones());
            let next = loop {
                warp.pc = group.pc;
                match self.step(warp, &mut group, threads)? {
                    Next::Step => {}
                    next => break next,
                }
            };
            let may_pair = group.mask == 0 || group.wait == Wait::Lanes;
            if group.mask != 0 {
                warp.groups.push(group);
            }
            if may_pair {
                self.pair_lanes(warp);
            }
            if matches!(next, Next::Warp) {
                break;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, warp: &mut Warp, group: &mut Group, threads: u64) -> Result<Next> {
        let step = &self.program.steps[group.pc as usize];
        if let Action::Access(access) = &step.action
            && access.shows_schedule()
            && std::mem::replace(&mut group.wait, Wait::Nothing) != Wait::Resumed
        {
            group.wait = Wait::Resumed;
            self.delay(warp);
            return Ok(Next::Warp);
        }
        self.steps += 1;
        self.runs[group.pc as usize] += 1;
        self.counts.warp_instructions += u64::from(step.instructions);
        self.counts.thread_instructions += u64::from(step.instructions) * threads;
        match step.action {
            Action::Math(to, math) => self.math(warp, to, math)?,
            Action::Select(to, args) => Self::select(warp, to, args),
            Action::Freeze { to, from, bits } => {
                for lane in lanes(warp.active) {
                    let value = warp.value(from, lane).unwrap_or_else(|| self.liberties.garbage() & mask(bits));
                    warp.set(to, lane, Some(value));
                }
            }
            Action::Copy { to, from } => warp.copy(to, warp.base, from),
            Action::Formula { to, args, ref formula, inexact } => self.formula(warp, to, args, formula, inexact),
            Action::Offset(to, offset) => self.offset(warp, to, offset),
            Action::Special(to, special) => self.special(warp, to, special),
            Action::Alloca { to, size, count, align } => self.allocate(warp, to, size, count, align)?,
            Action::Access(ref access) => self.access(warp, access)?,
            Action::Fill { to, from, size } => self.fill_memory(warp, to, from, size)?,
            Action::Fence(sync) => {
                self.counts.fences += 1;
                if let Some(reach) = Reach::of_scope(sync.scope) {
                    warp.views.fence(warp.active, sync.ordering, reach);
                }
            }
            Action::Print { format, arguments } => self.print(warp, format, arguments)?,
            Action::Event => {
                self.counts.events += 1;
                self.note_convergence(warp);
            }
            Action::Require { condition, kind, ref message } => {
                if let Some(lane) = lanes(warp.active).find(|&lane| warp.value(condition, lane) != Some(1)) {
                    return Err(self.fault(warp, lane, kind, &**message));
                }
            }
            Action::Exchange(ref exchange) => {
                if self.exchange(warp, exchange)? {
                    group.wait = Wait::Lanes;
                    return Ok(Next::Group);
                }
            }
            Action::Barrier(barrier) => return self.arrive(warp, group, barrier).map(|()| Next::Warp),
            Action::Call { callee, ref args, .. } => return self.call(warp, group, callee, args),
            Action::Jump(target) => return Ok(go(warp, group, target)),
            Action::Switch { value, ref cases, default } => return self.switch(warp, group, value, cases, default),
            Action::Repeat { header, ref carried } => return self.repeat(warp, group, header, carried),
            Action::Return(ref results) if !group.frames.is_empty() => return Ok(self.leave(warp, group, results)),
            Action::Return(_) | Action::Exit => {
                lanes(group.mask).for_each(|lane| self.pop_slots(warp, lane, 0));
                self.depart(warp);
                warp.live &= !std::mem::take(&mut group.mask);
                return Ok(Next::Group);
            }
        }
        group.pc += 1;
        Ok(Next::Step)
    }

    fn switch(
        &mut self,
        warp: &mut Warp,
        group: &mut Group,
        value: Reg,
        cases: &[(u64, Pc)],
        default: Pc,
    ) -> Result<Next> {
        self.require_value(warp, value, "the condition of a branch")?;
        let mut rest = group.mask;
        for &(case, target) in cases {
            let mask = lanes(rest).fold(0, |mask, lane| mask | u64::from(warp.get(value, lane) == case) << lane);
            self.taken[warp.pc as usize] |= u8::from(mask != 0);
            if mask == group.mask {
                return Ok(go(warp, group, target));
            } else if mask != 0 {
                warp.groups.push(Group { mask, pc: target, ..group.clone() });
                rest &= !mask;
            }
        }
        self.taken[warp.pc as usize] |= u8::from(rest != 0) << 1;
        group.mask = rest;
        Ok(go(warp, group, default))
    }

    fn check_steps(&self, warp: &Warp) -> Result<()> {
        if self.steps <= self.settings.steps {
            return Ok(());
        }
        let message = format!("the launch is still running after {} steps", self.settings.steps);
        Err(self.fault(warp, warp.active.trailing_zeros() as usize, FaultKind::Endless, message))
    }

    /// Starts a loop's next lap. A loop that polls lets others run: at once if it can learn nothing new.
    fn repeat(&mut self, warp: &mut Warp, group: &mut Group, header: Pc, carried: &[Reg]) -> Result<Next> {
        self.check_steps(warp)?;
        if self.steps - self.turn_began > LONGEST_TURN {
            (group.pc, group.wait) = (header, Wait::Others);
            warp.turn += LONGEST_TURN;
            return Ok(Next::Warp);
        }
        if warp.polls == 0 {
            return Ok(go(warp, group, header));
        }
        let (pc, polls) = (group.pc, warp.polls);
        warp.laps.retain(|lap| !(header..pc).contains(&lap.pc));
        let index = warp.laps.iter().position(|lap| lap.pc == pc).unwrap_or_else(|| {
            warp.laps.push(Lap { pc, polls: 0, state: None, count: 0 });
            warp.laps.len() - 1
        });
        let state = (warp.laps[index].polls != polls).then(|| {
            let values = carried.iter().flat_map(|&phi| lanes(group.mask).map(move |lane| (phi, lane)));
            values.map(|(phi, lane)| warp.get(phi, lane)).chain([warp.effects, self.version]).fold(group.mask, mix)
        });
        let lap = &mut warp.laps[index];
        lap.polls = polls;
        lap.count += u32::from(state.is_some());
        if std::mem::replace(&mut lap.state, state) == state && state.is_some() {
            group.wait = Wait::Memory(self.version);
        } else if state.is_some() && lap.count.is_multiple_of(PATIENCE) {
            group.wait = Wait::Others;
        }
        group.pc = header;
        Ok(Next::Group)
    }

    /// Makes room for a routine's registers at the warp's base, and sets its constants.
    pub(super) fn enter(&mut self, warp: &mut Warp, routine: &Routine) {
        let registers = (warp.base + routine.registers as usize).max(warp.poisons.len()).max(1);
        warp.poisons.resize(registers, 0);
        warp.values.resize(registers * warp.width, 0);
        for &(register, constant) in &routine.constants {
            match constant {
                Constant::Bits(bits) => warp.fill(register, 0, |_, _| bits),
                Constant::Poison => warp.fill(register, u64::MAX, |_, _| 0),
                Constant::Undef(bits) => warp.fill(register, 0, |_, _| self.liberties.garbage() & mask(bits)),
                Constant::Variable(variable) => {
                    let address = self.layout.variables[&variable];
                    warp.fill(register, 0, |_, _| address);
                }
            }
        }
    }

    fn call(&mut self, warp: &mut Warp, group: &mut Group, callee: Reg, args: &[Reg]) -> Result<Next> {
        self.check_steps(warp)?;
        self.require_value(warp, callee, "the address of the called function")?;
        let (first, program) = (group.first_lane(), self.program);
        let address = warp.get(callee, first);
        let others =
            lanes(group.mask).fold(0, |mask, lane| mask | u64::from(warp.get(callee, lane) != address) << lane);
        let routine = function_at(address).and_then(|function| program.routines.get(&function));
        let Some(routine) = routine.filter(|routine| routine.params.iter().flatten().count() == args.len()) else {
            return Err(self.fault(warp, first, FaultKind::Undefined, "the callee is no function of this type"));
        };
        if group.frames.len() >= limits::CALL_DEPTH {
            let message = format!("calls nest more than {} deep", limits::CALL_DEPTH);
            return Err(self.fault(warp, first, FaultKind::CannotRun, message));
        }
        if others != 0 {
            warp.groups.push(Group { mask: others, ..group.clone() });
            group.mask &= !others;
        }
        let caller = &program.routines[&program.steps[group.pc as usize].origin.function];
        let (base, slots) = (group.base, warp.stacks.iter().map(Vec::len).collect());
        group.frames.push(Rc::new(Frame { call: group.pc, base, slots }));
        (group.pc, group.base) = (routine.entry, base + caller.registers as usize);
        (warp.active, warp.base) = (group.mask, group.base);
        self.enter(warp, routine);
        routine.params.iter().flatten().zip(args).for_each(|(&param, &arg)| warp.copy(param, base, arg));
        Ok(Next::Group)
    }

    fn leave(&mut self, warp: &mut Warp, group: &mut Group, values: &[Reg]) -> Next {
        let frame = group.frames.pop().expect("a call to return from");
        lanes(group.mask).for_each(|lane| self.pop_slots(warp, lane, frame.slots[lane]));
        warp.base = frame.base;
        if let Action::Call { results, .. } = &self.program.steps[frame.call as usize].action {
            results.iter().zip(values).for_each(|(&result, &value)| warp.copy(result, group.base, value));
        }
        // The next call of this function starts its loops afresh.
        let function = |pc: Pc| self.program.steps[pc as usize].origin.function;
        warp.laps.retain(|lap| function(lap.pc) != function(group.pc));
        (group.pc, group.base) = (frame.call + 1, frame.base);
        Next::Group
    }

    fn pop_slots(&mut self, warp: &mut Warp, lane: usize, keep: usize) {
        warp.stacks[lane].drain(keep..).for_each(|object| _ = self.memory.remove(object));
    }
}

fn go(warp: &Warp, group: &mut Group, target: Pc) -> Next {
    group.pc = target;
    if warp.groups.is_empty() { Next::Step } else { Next::Group }
}
