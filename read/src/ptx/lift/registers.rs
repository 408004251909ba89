//! Registers, and their way to SSA form.

use super::super::syntax::{Class, Format};
use super::Lifter;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;
use warpsat_ir::ssa::{Joins, Variable};
use warpsat_ir::{Block, Body, Inst, Map, Op, Opcode, Replacements, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register(u32);
entity_impl!(Register);

impl Register {
    /// One of those that were added together with this one.
    pub fn plus(self, index: usize) -> Self {
        Self::new(self.index() + index)
    }
}

struct History {
    format: Format,
    /// The last value in each block that writes it.
    writes: SmallVec<[(Block, Value); 1]>,
    /// Its value in the block that used it last.
    latest: Option<(Block, Value)>,
}

#[derive(Default)]
pub struct Registers {
    all: PrimaryMap<Register, History>,
    /// Stand-ins for the values that registers have at the tops of blocks.
    incoming: Vec<(Block, Register, Value)>,
}

impl Registers {
    /// Gives the first of `count` new registers.
    pub fn add(&mut self, format: Format, count: usize) -> Register {
        let first = self.all.next_key();
        (0..count).for_each(|_| _ = self.all.push(History { format, writes: SmallVec::new(), latest: None }));
        first
    }

    pub fn bits(&self, register: Register) -> u32 {
        self.all[register].format.bits
    }

    /// Whether `ptxas` converts the number when a load or store of this type names the register, and does not cut it.
    pub fn converts(&self, register: Register, access: Format) -> bool {
        let own = self.all[register].format;
        own.bits > access.bits && [own.class, access.class].contains(&Class::Float)
    }

    /// Replaces the stand-ins, once the CFG is whole and has no unreachable block.
    pub fn connect(&mut self, body: &mut Body) {
        let joins = Joins::new(body);
        self.incoming.retain(|read| joins.dominators.is_reachable(read.0));
        // In this order, a chain of moves resolves in one step.
        self.incoming.sort_by_key(|read| joins.dominators.rank(read.0));
        let (mut variables, mut replacements) = (Map::<Register, Variable>::default(), Replacements::default());
        for &(block, register, stand_in) in &self.incoming {
            let variable = variables.entry(register).or_insert_with(|| {
                let mut variable = Variable::new(&joins, body[stand_in].ty);
                let writes = self.all[register].writes.iter().filter(|write| joins.dominators.is_reachable(write.0));
                writes.for_each(|&(block, value)| variable.define(block, value));
                variable
            });
            replacements.insert(stand_in, variable.at_top(body, block));
        }
        body.replace_operands(&replacements);
    }
}

impl Lifter<'_, '_, '_> {
    pub(super) fn read(&mut self, register: Register) -> Value {
        let Registers { all, incoming } = &mut self.registers;
        let history = &mut all[register];
        if let Some((_, value)) = history.latest.filter(|latest| latest.0 == self.block) {
            return value;
        }
        let stand_in = self.body.values.push(Inst::new(Op::Phi, Type::Int(history.format.bits), &[]));
        incoming.push((self.block, register, stand_in));
        history.latest = Some((self.block, stand_in));
        stand_in
    }

    /// Writes an integer of the register's width, if the statement's predicate holds.
    pub(super) fn write(&mut self, register: Register, mut value: Value) {
        if let Some(guard) = self.guard {
            let old = self.read(register);
            value = self.math(Opcode::Select, &[guard, value, old]);
        }
        let history = &mut self.registers.all[register];
        history.latest = Some((self.block, value));
        match history.writes.last_mut().filter(|write| write.0 == self.block) {
            Some(write) => write.1 = value,
            None => history.writes.push((self.block, value)),
        }
    }
}
