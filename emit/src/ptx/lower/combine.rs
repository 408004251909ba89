//! Neighbouring loads or stores of one block, whose alignment lets them be one vector access.
//!
//! Front ends write the copy of an aligned struct field by field, and `ptxas` cannot see the alignment. A group of
//! loads runs at its first member and a group of stores at its last, so no effect and no access that may overlap a
//! member can lie in between.

use super::super::code::{Address, State, Vals};
use super::super::shape::lane_count;
use super::access::cache;
use super::facts::has_effect;
use super::{Lowering, Result};
use warpsat_ir::{Align, Block, Flags, Op, Type, Value};

/// These bound the work for each access.
const MOST_OPEN_RUNS: usize = 16;
const MOST_MEMBERS: usize = 64;

#[derive(Clone, Copy)]
struct Member {
    inst: Value,
    position: usize,
    start: i64,
    end: i64,
    align: Align,
}

impl Member {
    fn overlaps(&self, other: &Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// Accesses at known distances from one pointer, any of which may be combined.
struct Run {
    root: Value,
    stores: bool,
    invariant: bool,
    members: Vec<Member>,
    /// The stores through the same pointer that a later load would have to pass: those since the first load, and
    /// those before it that may yet sink below it.
    passed: Vec<Member>,
}

/// Accesses with no gaps between them, by address.
pub struct Group {
    members: Vec<Value>,
    align: Align,
}

impl Lowering<'_> {
    fn accessed_type(&self, access: Value) -> Type {
        let inst = &self.body[access];
        inst.args.get(1).map_or(inst.ty, |&stored| self.body[stored].ty)
    }

    pub(super) fn combine_accesses(&mut self, block: Block) {
        let (mut open, mut closed) = (Vec::<Run>::new(), Vec::new());
        for (position, &value) in self.body[block].insts.iter().enumerate() {
            let inst = &self.body[value];
            let Some(access) = inst.op.access().filter(|_| inst.op.is_plain_load() || inst.op.is_plain_store()) else {
                if has_effect(inst.op) && !self.is_pure_intrinsic(inst.op) {
                    closed.append(&mut open);
                }
                continue;
            };
            let (ty, (root, start)) = (self.accessed_type(value), self.facts.origin(inst.args[0]));
            let size = self.unit.module.store_size(ty);
            let member = Member { inst: value, position, start, end: start + size as i64, align: access.align };
            let (stores, invariant) = (inst.op.is_plain_store(), inst.flags.contains(Flags::INVARIANT));
            let joins = |run: &Run| (run.root, run.stores, run.invariant) == (root, stores, invariant);
            closed.extend(open.extract_if(.., |run| {
                let overlaps = |others: &[Member]| others.iter().any(|other| other.overlaps(&member));
                if run.members.len() + run.passed.len() >= MOST_MEMBERS || joins(run) && overlaps(&run.passed) {
                    true
                } else if !run.stores && !stores || run.invariant || invariant {
                    false
                } else if run.root != root {
                    self.may_overlap(run.root, root)
                } else if run.stores {
                    overlaps(&run.members)
                } else {
                    run.passed.push(member);
                    false
                }
            }));
            if size == 0 || u64::from(self.bits(ty)) * lane_count(ty) as u64 != 8 * size {
                continue;
            }
            match open.iter_mut().find(|run| joins(run)) {
                Some(run) => run.members.push(member),
                None => {
                    let pending = open.iter().filter(|run| !stores && run.stores && run.root == root);
                    let passed = pending.flat_map(|run| run.members.iter().copied()).collect();
                    open.push(Run { root, stores, invariant, members: vec![member], passed });
                }
            }
            if open.len() > MOST_OPEN_RUNS {
                closed.push(open.remove(0));
            }
        }
        closed.into_iter().chain(open).filter(|run| run.members.len() > 1).for_each(|run| self.form_groups(run));
    }

    fn is_pure_intrinsic(&self, op: Op) -> bool {
        let Op::Call(callee) = op else { return false };
        let function = &self.unit.module.functions[callee];
        let (name, attributes) = (&function.symbol.name, &function.attributes);
        let touches_nothing = attributes.text("memory") == Some("none") || attributes.has("readnone");
        name.starts_with("llvm.") && touches_nothing && !attributes.has("convergent") || &**name == "llvm.assume"
    }

    fn may_overlap(&self, a: Value, b: Value) -> bool {
        let specific = |pointer| {
            let state = self.object_address(pointer).map(|at| at.state).or_else(|| self.state_of(pointer).ok());
            state.filter(|state| !matches!(state, State::Generic | State::ClusterShared))
        };
        if specific(a).zip(specific(b)).is_some_and(|(a, b)| a != b) {
            return false;
        }
        let (a, b) = (self.facts.object(a), self.facts.object(b));
        let is_param = |object: Value| matches!(self.body[object].op, Op::Param(_));
        let is_apart = |object: Value| match self.body[object].op {
            Op::Param(index) => {
                ["noalias", "byval"].iter().any(|a| self.function.params[index as usize].attributes.has(a))
            }
            op => matches!(op, Op::Alloca { .. }),
        };
        let is_variable = |object: Value| matches!(self.body[object].op, Op::Variable(_));
        let separate = |a, b| is_apart(a) && (is_apart(b) || is_param(b) || is_variable(b));
        a == b || !(separate(a, b) || separate(b, a))
    }

    fn form_groups(&mut self, mut run: Run) {
        run.members.sort_by_key(|member| member.start);
        let of_object = self.object_address(run.root).map(|at| (0, at.align));
        let best = run.members.iter().map(|member| (member.start, member.align)).chain(of_object).max_by_key(|at| at.1);
        let Some((anchor, anchor_align)) = best else { return };
        let mut rest = &run.members[..];
        while let Some(first) = rest.first() {
            let align = anchor_align.at_offset((first.start - anchor) as u64).max(first.align);
            let adjacent = 1 + rest.windows(2).take(16).take_while(|pair| pair[0].end == pair[1].start).count();
            let fills_an_access = |count: &usize| {
                let size = (rest[count - 1].end - first.start) as u64;
                (size.is_power_of_two() || size == 12 && !run.stores) && size <= align.bytes().min(16)
            };
            let (members, later) = rest.split_at((2..=adjacent).rev().find(fills_an_access).unwrap_or(1));
            rest = later;
            let order = |member: &&Member| if run.stores { usize::MAX - member.position } else { member.position };
            if let Some(leader) = members.iter().min_by_key(order).filter(|_| members.len() > 1) {
                let members: Vec<_> = members.iter().map(|member| member.inst).collect();
                self.absorbed
                    .extend(members.iter().filter(|&&inst| inst != leader.inst).map(|&inst| (inst, leader.inst)));
                self.groups.insert(leader.inst, Group { members, align });
            }
        }
    }

    fn group_address(&self, group: &Group) -> Result<Address> {
        Ok(self.address(self.body[group.members[0]].args[0])?.aligned(group.align))
    }

    /// Defines all members, and gives the parts of the current one.
    pub(super) fn load_group(&mut self, group: &Group) -> Result<Vals> {
        let shapes: Vec<_> = group.members.iter().map(|&member| self.shape(self.body[member].ty)).collect();
        let widths: Vec<_> = shapes.iter().flat_map(|shape| &shape.widths).copied().collect();
        let at = self.group_address(group)?;
        let mut loaded = self.code.load(&at, "", cache(&at, self.inst().flags), &widths).into_iter();
        for (&member, shape) in group.members.iter().zip(shapes) {
            self.parts[member] = loaded.by_ref().take(shape.widths.len()).collect();
        }
        Ok(self.parts[self.current].clone())
    }

    pub(super) fn store_group(&self, group: &Group) -> Result<()> {
        let values: Vals = group.members.iter().flat_map(|&member| self.parts(self.body[member].args[1])).collect();
        self.code.store(&self.writable(self.group_address(group)?)?, "", &values);
        Ok(())
    }
}
