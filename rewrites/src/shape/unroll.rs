//! Building the batches of a loop, as a [`BatchPlan`] describes them.

use super::Machine;
use super::batch::{BatchPlan, Level};
use super::broadcast;
use super::gate::{Group, WIDEST, jump_in, offset_by, redirect};
use super::terms::Emitter;
use super::walk::{Position, Rows};
use crate::twins::Twins;
use std::collections::BTreeSet;
use warpsat_ir::{Block, Body, Copies, Flags, Inst, Map, Op, Opcode, Type, Value};

/// What goes from one batch to the next.
#[derive(Clone)]
struct Carried {
    /// For the phis of the loop's header.
    values: Vec<Value>,
    /// For each group, at its row 0.
    pointers: Vec<Value>,
}

impl Carried {
    fn all(&self) -> impl Iterator<Item = Value> {
        self.values.iter().chain(&self.pointers).copied()
    }

    fn for_phis(&self, plan: &BatchPlan) -> Vec<Value> {
        self.values
            .iter()
            .zip(&plan.walkers)
            .map(|(&own, group)| group.map_or(own, |group| self.pointers[group]))
            .collect()
    }

    fn map(&self, mut change: impl FnMut(Value) -> Value) -> Self {
        let [values, pointers] = [&self.values, &self.pointers].map(|list| list.iter().map(|&v| change(v)).collect());
        Self { values, pointers }
    }
}

struct Builder<'a> {
    plan: &'a BatchPlan,
    machine: &'a Machine,
    site: &'a Inst,
    /// Its block is the one that is being written.
    emitter: Emitter<'a>,
    units: Vec<Value>,
    phis: Vec<Value>,
    back_edge: usize,
}

pub(super) fn add_batch(body: &mut Body, machine: &Machine, plan: &BatchPlan) -> Twins {
    let (gate, header, (last, exit)) = (&plan.gate, plan.header(), plan.exit);
    let (entry_edge, phis) = (plan.entry_edge, body.phis(header).to_vec());
    let site = Inst { notes: None, ..body[body.terminator(last)].clone() };
    // Rows of a matrix may differ in their alignment.
    let voters = gate.tests_alignment.then_some(machine);
    let (arms, mut emitter) = gate.open(body, body[header].preds[entry_edge], &site, voters);
    let pointers = gate.groups.iter().map(|group| gate.first_pointer(body, &mut emitter, group)).collect();
    let units = gate.groups.iter().map(|group| emitter.value(body, group.walk.unit)).collect();
    let mut left = emitter.value(body, plan.count);

    let mut carried = Carried { values: phis.iter().map(|&phi| body[phi].args[entry_edge]).collect(), pointers };
    let mut builder = Builder { plan, machine, site: &site, emitter, units, phis, back_edge: 1 - entry_edge };
    let mut ends = Vec::new();
    for &level in &plan.levels {
        let rounds = builder.take_rounds(body, level, &mut left, &carried);
        carried = builder.level(body, level, rounds, carried, &mut ends);
    }
    let mut twins = Twins { blocks: Vec::new(), copies: Copies::default() };
    if plan.ends_in_test {
        twins = Twins { blocks: plan.blocks.clone(), copies: builder.last_values(body, &ends) };
        plan.blocks.iter().for_each(|&block| twins.copies.insert_block(block, builder.emitter.block));
        let has_rest = builder.is_positive(body, left);
        builder.branch(body, has_rest, [arms.slow, exit]);
    } else {
        builder.jump(body, arms.slow);
    }

    for (&phi, &next) in builder.phis.iter().zip(&carried.for_phis(plan)) {
        let mut args = vec![body[phi].args[entry_edge]; body[arms.slow].preds.len() - 1];
        args.push(next);
        body[phi].args[entry_edge] = body.push(arms.slow, Inst::new(Op::Phi, body[phi].ty, &args).at(&site));
    }
    jump_in(body, arms.slow, header, entry_edge, &site);
    if !gate.tests_alignment
        && gate.groups.iter().all(|group| group.apart == 0)
        && plan.levels.iter().any(|level| level.factor <= 8)
    {
        // Nothing but a short count sends a thread to the original loop.
        let branch = body.terminator(last);
        body[branch].flags |= Flags::ROLLED;
    }

    twins
}

impl BatchPlan {
    fn is_shared(&self, level: Level, group: usize) -> bool {
        level.broadcasts && self.uniform.contains(&group)
    }

    /// How many lanes share one iteration's loads of a group.
    fn parts(&self, level: Level, group: usize) -> u64 {
        let choices = self.repeats[group].iter().copied().filter(|parts| parts * level.factor <= broadcast::LANES);
        choices.filter(|_| self.is_shared(level, group)).max().unwrap_or(1)
    }

    /// For how many iterations of a batch a thread accesses a group.
    fn copies(&self, level: Level, group: usize) -> u64 {
        if self.is_shared(level, group) { 1 } else { level.factor }
    }
}

/// The block after a level, and the copies of its last iteration.
type LevelEnd = (Block, Copies);

impl Builder<'_> {
    fn branch(&self, body: &mut Body, condition: Value, targets: [Block; 2]) {
        body.terminate(self.emitter.block, Inst::new(Op::Branch, Type::Void, &[condition]).at(self.site), &targets);
    }

    fn jump(&mut self, body: &mut Body, to: Block) {
        let from = std::mem::replace(&mut self.emitter.block, to);
        body.terminate(from, Inst::new(Op::Jump, Type::Void, &[]).at(self.site), &[to]);
    }

    fn phi(&self, body: &mut Body, args: &[Value]) -> Value {
        self.emitter.push(body, Inst::new(Op::Phi, body[args[0]].ty, args))
    }

    fn is_positive(&self, body: &mut Body, count: Value) -> Value {
        let zero = body.int(Type::I32, 0);
        self.emitter.push(body, Inst::new(Opcode::Ne, Type::BOOL, &[count, zero]))
    }

    /// How many batches a level runs. Their iterations are taken off those that are `left`.
    fn take_rounds(&self, body: &mut Body, level: Level, left: &mut Value, carried: &Carried) -> Value {
        let math =
            |body: &mut Body, opcode: Opcode, a, b| self.emitter.push(body, Inst::new(opcode, Type::I32, &[a, b]));
        let factor = body.int(Type::I32, level.factor as i64);
        let mut rounds = math(body, Opcode::UDiv, *left, factor);
        if level.broadcasts {
            let walks = self.plan.uniform.iter().flat_map(|&group| [carried.pointers[group], self.units[group]]);
            let values: Vec<Value> = walks.filter(|&value| body.signed(value).is_none()).collect();
            rounds = broadcast::common_rounds(body, self.machine, &self.emitter, rounds, &values);
        }
        let taken = math(body, Opcode::Mul, rounds, factor);
        *left = math(body, Opcode::Sub, *left, taken);
        rounds
    }

    /// Writes a loop over `rounds` batches, and goes on after it. Where there are several levels, each may have none.
    fn level(
        &mut self,
        body: &mut Body,
        level: Level,
        rounds: Value,
        before: Carried,
        ends: &mut Vec<LevelEnd>,
    ) -> Carried {
        let (batch, done) = (body.add_block(Some("batch".into())), body.add_block(None));
        let own_bytes = |group| self.plan.is_shared(level, group).then(|| self.own_bytes(body, level, group));
        let own: Vec<Option<Value>> = (0..self.plan.gate.groups.len()).map(own_bytes).collect();
        let may_skip = self.plan.levels.len() > 1;
        if may_skip {
            let runs = self.is_positive(body, rounds);
            self.branch(body, runs, [batch, done]);
            self.emitter.block = batch;
        } else {
            self.jump(body, batch);
        }
        let (carried, left) = (before.map(|first| self.phi(body, &[first])), self.phi(body, &[rounds]));
        let (next, copies) = self.batch(body, level, &own, &carried);
        let minus_one = body.int(Type::I32, -1);
        let fewer = self.emitter.push(body, Inst::new(Opcode::Add, Type::I32, &[left, minus_one]));
        let more = self.is_positive(body, fewer);
        carried.all().chain([left]).zip(next.all().chain([fewer])).for_each(|(phi, next)| body[phi].args.push(next));
        self.branch(body, more, [batch, done]);
        let branch = body.terminator(self.emitter.block);
        // More of them would not fit the registers.
        body[branch].flags |= Flags::ROLLED;
        self.emitter.block = done;
        ends.push((done, copies));
        let mut skipped = before.all();
        next.map(|after| skipped.next().filter(|_| may_skip).map_or(after, |skipped| self.phi(body, &[skipped, after])))
    }

    /// How far into a batch this lane loads for a shared group.
    fn own_bytes(&self, body: &mut Body, level: Level, group: usize) -> Value {
        let parts = self.plan.parts(level, group);
        let own = broadcast::own_part(body, self.machine, &self.emitter, level.factor * parts);
        let stride = body.int(Type::I64, self.plan.gate.groups[group].walk.stride / parts as i64);
        let times = |bytes, by| self.emitter.push(body, Inst::new(Opcode::Mul, Type::I64, &[bytes, by]));
        [stride, self.units[group]].into_iter().fold(own, times)
    }

    /// For each value of the loop that its exit can see, the one from the last iteration that a batch ran.
    fn last_values(&self, body: &mut Body, ends: &[LevelEnd]) -> Copies {
        let mut last = Copies::default();
        let originals = self.plan.blocks.iter().flat_map(|&block| body[block].insts.iter().map(move |&v| (block, v)));
        let originals: Vec<_> = originals.filter(|&(_, value)| body[value].ty != Type::Void).collect();
        for (block, original) in originals {
            let mut value = body.poison(body[original].ty);
            for (done, copies) in ends.iter().filter(|_| self.plan.always_run.contains(&block)) {
                let (own, ty) = (copies.value(original), body[original].ty);
                value = match ends.len() {
                    1 => own,
                    _ => body.insert_at_start(*done, Inst::new(Op::Phi, ty, &[value, own]).at(self.site)),
                };
            }
            last.insert(original, value);
        }
        last
    }

    /// Writes one batch. Gives what the next one starts from, and the copies of its last iteration.
    /// `own` has [`Self::own_bytes`] for the groups that the lanes share.
    fn batch(&mut self, body: &mut Body, level: Level, own: &[Option<Value>], carried: &Carried) -> (Carried, Copies) {
        let (plan, gate, factor) = (self.plan, &self.plan.gate, level.factor);
        let (rows, pointers) = self.rows(body, level, own, &carried.pointers);
        let mut targets = Map::<(Value, u64), (Value, i64, usize)>::default();
        for (index, group) in gate.groups.iter().enumerate() {
            for (copy, &(access, at)) in
                (0..plan.copies(level, index)).flat_map(|copy| group.members.iter().map(move |m| (copy, m)))
            {
                let Position { row, offset } = group.walk.advance(&gate.terms, at, copy);
                targets.insert((access, copy), (rows[&(index, row)], offset, index));
            }
        }
        // Points a copy at its place in the batch, and gives the instruction that computes that.
        let aim = |body: &mut Body, value: Value, key: (Value, u64)| {
            let &(row, offset, group) = targets.get(&key)?;
            let travel = gate.constant_step(group).unwrap_or(0).wrapping_mul(plan.copies(level, group) as i64);
            let phase = gate.groups[group].phase.filter(|_| travel % WIDEST == 0);
            if plan.streamed.contains(&group) && body[value].op.is_plain_load() {
                body[value].flags |= Flags::STREAMED;
            }
            Some(redirect(body, value, row, offset, phase.map(|phase| phase + offset)))
        };

        // The rules replace the loads that have branches or shuffles in their way by these.
        let mut held = Map::default();
        let early = plan.early.iter().filter(|_| plan.always_run.len() < plan.blocks.len() || level.broadcasts);
        for (copy, &(original, bytes)) in (0..factor).flat_map(|copy| early.clone().map(move |load| (copy, load))) {
            let Some(&(_, offset, group)) = targets.get(&(original, copy)) else { continue };
            let (parts, Group { walk, extent, members, .. }) = (plan.parts(level, group), &gate.groups[group]);
            let period = walk.stride / parts as i64;
            if parts > 1 && offset >= extent.start + period {
                continue;
            }
            let load = body.values.push(body[original].clone());
            body[load].drop_local_promises();
            let address = aim(body, load, (original, copy));
            body[self.emitter.block].insts.extend(address.into_iter().chain([load]));
            if plan.is_shared(level, group) {
                // Else a narrow lane that is poison would spoil its whole word.
                let frozen = self.emitter.push(body, Inst::new(Opcode::Freeze, body[load].ty, &[load]));
                let words = self.emitter.push(body, Inst::new(Opcode::Bitcast, broadcast::words(bytes), &[frozen]));
                held.insert(original, ((words, bytes), parts, 0));
                for part in 1..parts {
                    let later = members.iter().filter(|member| member.1.offset == offset + part as i64 * period);
                    held.extend(later.map(|member| (member.0, ((words, bytes), parts, part))));
                }
            }
        }
        let (mut values, mut copies) = (carried.for_phis(plan), Copies::default());
        for copy in 0..factor {
            copies = body.copy_blocks(&plan.blocks);
            let [first, last] = [0, plan.blocks.len() - 1].map(|index| copies.block(plan.blocks[index]));
            for &block in &plan.blocks {
                let mut insts = Vec::new();
                for original in body[block].insts.clone() {
                    let value = copies.value(original);
                    // Alias scopes that are declared in the loop hold within one iteration only.
                    body[value].drop_local_promises();
                    match held.get(&original) {
                        Some(&(held, parts, part)) => insts.extend(broadcast::take_from_lane(
                            body,
                            self.machine,
                            value,
                            held,
                            copy * parts + part,
                        )),
                        None => insts.extend(aim(body, value, (original, copy))),
                    }
                    insts.push(value);
                }
                body[copies.block(block)].insts = insts;
            }
            self.phis.iter().zip(&values).for_each(|(&phi, &value)| body[copies.value(phi)].args = [value][..].into());
            values = self.phis.iter().map(|&phi| copies.value(body[phi].args[self.back_edge])).collect();
            let (exiting, test) = (copies.block(plan.exit.0), copies.value(body.terminator(plan.exit.0)));
            body[exiting].succs.retain(|succ| *succ != plan.exit.1);
            body[test] = Inst::new(Op::Jump, Type::Void, &[]).at(self.site);
            body[first].preds.clear();
            self.jump(body, first);
            body[last].insts.pop();
            self.emitter.block = last;
            // A chain of sums would have the rules try every pair of its links.
            for (index, step) in plan.steps.iter().enumerate().filter_map(|(index, step)| Some((index, (*step)?))) {
                let (first, ty) = (carried.values[index], body[values[index]].ty);
                let travel = body.int(ty, step.wrapping_mul(copy as i64 + 1));
                values[index] = self.emitter.push(body, Inst::new(Opcode::Add, ty, &[first, travel]));
            }
        }
        let advance = |(index, pointer): (usize, Value)| match gate.constant_step(index) {
            Some(step) => {
                let travel = body.int(Type::I64, step.wrapping_mul(factor as i64));
                self.emitter.push(body, offset_by(body, pointer, travel))
            }
            None => pointer,
        };
        let pointers = pointers.into_iter().enumerate().map(advance).collect();
        (Carried { values, pointers }, copies)
    }

    /// The pointer to each row of each group in a batch, with the facts of the test. Also each group's pointer after the
    /// rows, which is that for the next batch unless the step is constant.
    fn rows(
        &self,
        body: &mut Body,
        level: Level,
        own: &[Option<Value>],
        firsts: &[Value],
    ) -> (Map<(usize, i64), Value>, Vec<Value>) {
        let (gate, block) = (&self.plan.gate, self.emitter.block);
        let rows_of = |index: usize| {
            let group = &gate.groups[index];
            let row =
                |copy| group.members.iter().map(move |member| group.walk.advance(&gate.terms, member.1, copy).row);
            (0..self.plan.copies(level, index)).flat_map(row).collect::<BTreeSet<i64>>()
        };
        let rows: Vec<BTreeSet<i64>> = (0..gate.groups.len()).map(rows_of).collect();
        // Each row of a striding group has a number of its own, after those of the groups.
        let mut numbers: Vec<u64> = (0..rows.len()).map(|index| 1 << index).collect();
        self.plan.striding.iter().fold(rows.len(), |first, &index| {
            numbers[index] = (u64::MAX >> (64 - rows[index].len())) << first;
            first + rows[index].len()
        });
        // Inside the loop, so that the facts about one batch say nothing about the next.
        let guard = self.emitter.push(body, Inst::new(Op::Guard, Type::Void, &[]));
        let (mut givens, mut nexts) = (Map::default(), Vec::new());
        for (index, group) in gate.groups.iter().enumerate() {
            let others = (0..rows.len()).filter(|other| group.apart >> other & 1 == 1).map(|other| numbers[other]);
            let all = others.fold(numbers[index], |all, other| all | other);
            let mut walked = Rows::new(firsts[index], self.units[index]);
            let mut go_to = |body: &mut Body, row: i64| {
                let mut added = Vec::new();
                let pointer = walked.go_to(body, row, self.site, &mut added);
                body[block].insts.extend(added);
                pointer
            };
            let mut in_order = Vec::from_iter(rows[index].iter().copied());
            in_order.sort_by_key(|row| row * group.walk.stride.signum());
            for (position, row) in (0..).zip(in_order) {
                let number =
                    numbers[index].trailing_zeros() + position * u32::from(self.plan.striding.contains(&index));
                let mut pointer = go_to(body, row);
                pointer = own[index].map_or(pointer, |bytes| self.emitter.push(body, offset_by(body, pointer, bytes)));
                let op = Op::Given { group: number as u8, apart: all & !(1 << number), counted: false };
                givens
                    .insert((index, row), self.emitter.push(body, Inst::new(op, body[pointer].ty, &[guard, pointer])));
            }
            nexts.push(go_to(body, group.walk.advance(&gate.terms, Position::default(), level.factor).row));
        }
        (givens, nexts)
    }
}
