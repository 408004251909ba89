//! From the IR to the machine's code.
//!
//! A value gets one register for each of its scalars. What the executor does not know becomes a step that stops the
//! launch, so it matters only if a thread gets there.

mod amd;
mod build;
mod instructions;
mod intrinsics;
mod order;
mod ptx;
mod survey;

pub(crate) use survey::{first_element, holds_pointers, integers_in, parameters_behind, parts_of};

use crate::FaultKind;
use crate::code::{Action, Constant, Origin, Pc, Program, Reg, Regs, Routine, Source, Step};
use order::Item;
use warpsat_ir::{Block, Body, FunctionId, Initializer, Linkage, Map, Module, Op, Referent, Set, Space, Value};

/// The error names what the executor cannot run.
type Lowered<T = Regs> = Result<T, String>;

impl<'m> Program<'m> {
    /// Prepares a kernel of a valid module. `None` if the function has no body.
    pub fn new(module: &'m Module, kernel: FunctionId) -> Option<Self> {
        module.functions[kernel].body.as_ref()?;
        let warp_size = survey::warp_size(module, &module.functions[kernel]);
        let (steps, routines, variables) = Default::default();
        let mut program = Self { module, kernel, warp_size, steps, routines, variables };
        // The host can see these variables, whether or not the code uses them.
        let visible = module.variables.iter().filter(|(_, variable)| {
            let linkage = variable.symbol.linkage;
            !linkage.is_local()
                && linkage != Linkage::Appending
                && variable.space != Space::SHARED
                && !variable.constant
        });
        let mut pending: Vec<_> = visible.map(|(id, _)| Referent::Variable(id)).collect();
        pending.push(Referent::Function(kernel));
        let mut seen = Set::default();
        while let Some(referent) = pending.pop() {
            match referent {
                _ if !seen.insert(Op::from(referent)) => {}
                Referent::Variable(id) => {
                    program.variables.push(id);
                    module.variables[id]
                        .initializer
                        .iter()
                        .for_each(|initializer| referents(initializer, &mut pending));
                }
                Referent::Function(id) => {
                    let Some(body) = &module.functions[id].body else { continue };
                    let routine = Lowering::new(&mut program, id, body, &mut pending).function();
                    program.routines.insert(id, routine);
                }
            }
        }
        program
            .variables
            .sort_by_key(|&id| (module.variables[id].symbol.linkage.is_local(), &module.variables[id].symbol.name));
        Some(program)
    }

    /// The kernel of this name.
    pub fn named(module: &'m Module, name: &str) -> Option<Self> {
        let (id, _) =
            module.functions.iter().find(|(_, function)| function.kernel && *function.symbol.name == *name)?;
        Self::new(module, id)
    }
}

fn referents(initializer: &Initializer, found: &mut Vec<Referent>) {
    match initializer {
        Initializer::Address { of, .. } => found.push(*of),
        Initializer::Parts(parts) => parts.iter().for_each(|part| referents(part, found)),
        _ => {}
    }
}

struct Lowering<'a> {
    module: &'a Module,
    body: &'a Body,
    warp_size: u32,
    steps: &'a mut Vec<Step>,
    /// Gets the variables and functions that the code refers to.
    referents: &'a mut Vec<Referent>,
    routine: Routine,
    registers: Map<Value, Regs>,
    constants: Map<Constant, Reg>,
    used: Set<Value>,
    parameters: Map<Value, u32>,
    origin: Origin,
    /// The instructions that no step accounts for yet.
    uncounted: u32,
    /// PTX's carry flag, which passes from one piece of inline assembly to the next.
    carry: Reg,
    /// Where each block starts, and the jumps that wait for that.
    starts: Map<Block, Pc>,
    jumps: Vec<(Pc, Block, bool)>,
}

impl<'a> Lowering<'a> {
    fn new(program: &'a mut Program, function: FunctionId, body: &'a Body, referents: &'a mut Vec<Referent>) -> Self {
        let block = body.entry();
        Self {
            module: program.module,
            body,
            warp_size: program.warp_size,
            routine: Routine { entry: program.steps.len() as Pc, registers: 1, ..Routine::default() },
            steps: &mut program.steps,
            referents,
            registers: Map::default(),
            constants: Map::default(),
            used: survey::used_values(body),
            parameters: if function == program.kernel { parameters_behind(body) } else { Map::default() },
            origin: Origin { function, block, value: body[block].insts[0], is_irreducible: false },
            uncounted: 0,
            carry: 0,
            starts: Map::default(),
            jumps: Vec::new(),
        }
    }

    fn function(mut self) -> Routine {
        self.attempt(Self::parameters);
        let mut repeats = Map::default();
        for item in order::arrange(self.body) {
            match item {
                Item::Block { block, is_irreducible } => {
                    self.starts.insert(block, self.here());
                    for &value in &self.body[block].insts {
                        self.origin = Origin { block, value, is_irreducible, ..self.origin };
                        self.uncounted += u32::from(!matches!(self.body[value].op, Op::Phi | Op::Debug(_)));
                        self.attempt(|this| this.statement(value));
                    }
                }
                Item::Repeat(header) => {
                    repeats.insert(header, self.here());
                    let carried =
                        self.body.phis(header).iter().flat_map(|&phi| self.get(phi).unwrap_or_default()).collect();
                    self.origin = Origin { block: header, value: self.body.terminator(header), ..self.origin };
                    self.emit(Action::Repeat { header: self.starts[&header], carried });
                }
            }
        }
        for (jump, target, goes_back) in self.jumps {
            self.steps[jump as usize].action =
                Action::Jump(if goes_back { repeats[&target] } else { self.starts[&target] });
        }
        self.routine
    }

    fn attempt(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) {
        if let Err(what) = lower(self) {
            self.stop(FaultKind::CannotRun, &format!("the executor does not know {what}"));
        }
    }

    fn parameters(&mut self) -> Lowered<()> {
        for (&value, param) in self.body.params.iter().zip(&self.module.functions[self.origin.function].params) {
            let registers = self.get(value)?;
            self.routine.params.push(registers.clone());
            let mut own = self.keep_in_range(registers, param.ty, param.attributes.text("range").map(survey::integers));
            if let Some(ty) = param.attributes.ty("byval") {
                let (from, one) = (self.pointer(value)?, self.bits(1));
                let align = param.attributes.number("align").unwrap_or(self.module.align(ty).bytes());
                own[0] = self.alloca(self.module.size(ty), one, align, from.space);
                let (to, size) = (crate::code::Pointer { address: own[0], ..from }, self.bits(self.module.size(ty)));
                self.emit(Action::Fill { to, from: Source::Memory(from), size });
            }
            self.registers.insert(value, own);
        }
        Ok(())
    }

    fn statement(&mut self, value: Value) -> Lowered<()> {
        let (inst, block) = (&self.body[value], self.origin.block);
        let targets = &self.body[block].succs;
        match inst.op {
            Op::Phi | Op::Debug(_) => {}
            Op::Jump => self.edge(targets[0])?,
            Op::Branch => self.switch(inst.args[0], &[(1, targets[0])], targets[1])?,
            Op::Switch => {
                let case = |(&case, &target): (&Value, &Block)| match self.body[case].op {
                    Op::Bits(bits) => Ok((bits, target)),
                    _ => Err("a switch on more than 64 bits"),
                };
                let cases = inst.args[1..].iter().zip(&targets[1..]).map(case).collect::<Result<Vec<_>, _>>()?;
                self.switch(inst.args[0], &cases, targets[0])?;
            }
            Op::Return => {
                let results = self.all(&inst.args)?;
                self.emit(Action::Return(results));
            }
            Op::Unreachable => self.stop(FaultKind::Undefined, "`unreachable` is reached"),
            _ => {
                let registers = self.instruction(value)?;
                let wanted = parts_of(self.module, inst.ty)?.len();
                if registers.len() != wanted {
                    return Err(format!("this operation with a result of type {}", self.module.type_name(inst.ty)));
                }
                let range = inst.notes.as_ref().and_then(|notes| {
                    let attached = notes.attachments.iter().find(|attachment| &*attachment.kind == "range");
                    let attached = attached.map(|attachment| integers_in(self.module, attachment.node));
                    attached.or(notes.call.result.text("range").map(survey::integers))
                });
                let registers = self.keep_in_range(registers, inst.ty, range);
                self.registers.insert(value, registers);
            }
        }
        Ok(())
    }

    fn switch(&mut self, value: Value, cases: &[(u64, Block)], default: Block) -> Lowered<()> {
        let (value, at) = (self.scalar(value)?, self.here());
        // Holds the place until the edges are laid out.
        self.emit(Action::Exit);
        let mut edges = Map::default();
        for target in cases.iter().map(|case| case.1).chain([default]) {
            if !edges.contains_key(&target) {
                edges.insert(target, self.here());
                self.attempt(|this| this.edge(target));
            }
        }
        let cases = cases.iter().map(|(case, target)| (*case, edges[target])).collect();
        self.steps[at as usize].action = Action::Switch { value, cases, default: edges[&default] };
        Ok(())
    }

    /// Sets the target's phis, all at once, and jumps there.
    fn edge(&mut self, target: Block) -> Lowered<()> {
        let (phis, edge) = (self.body.phis(target), self.body.edge(self.origin.block, target));
        let incoming: Vec<_> = phis.iter().map(|&phi| self.body[phi].args[edge]).collect();
        let (to, mut from) = (self.all(phis)?, self.all(&incoming)?);
        let written: Set<Reg> = to.iter().copied().collect();
        for (from, _) in from.iter_mut().zip(&to).filter(|(from, to)| from != to && written.contains(&**from)) {
            *from = self.define(|to| Action::Copy { to, from: *from });
        }
        for (to, from) in to.into_iter().zip(from).filter(|(to, from)| to != from) {
            self.emit(Action::Copy { to, from });
        }
        self.jumps.push((self.here(), target, self.starts.contains_key(&target)));
        self.emit(Action::Exit);
        Ok(())
    }
}
