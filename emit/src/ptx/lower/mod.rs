//! One function's body.
//!
//! Each instruction is lowered once, dominators first, into a chunk of text. A lowering may look through its operands
//! and read theirs instead, as a sum does to make an `fma`. Reads are recorded, and the chunks that nothing with an
//! effect depends on are left out at the end, so no lowering has to know what the others fold.

mod access;
mod address;
mod asm;
mod call;
mod coalesce;
mod control;
mod facts;
mod frame;
mod intrinsic;
mod math;
mod nvvm;
mod values;

use super::code::{Address, Code, Label, Register, Vals, put};
use super::{Result, Unit, unsupported};
use crate::scalars::*;
use crate::shape::MOST_PARTS;
use cranelift_entity::{EntityRef, SecondaryMap};
use facts::Facts;
use std::cell::RefCell;
use std::fmt::{Display, Write};
use std::ops::Range;
use warpsat_ir::{Aggregate, Block, Body, Diagnostic, Function, FunctionId, Index, Map, Op, Set, Type, Value};

/// Text that is needed if its owner is.
struct Chunk {
    owner: Value,
    text: Range<usize>,
    copy: Option<coalesce::Move>,
    /// The registers that its inline asm both reads and sets.
    tied: Vec<Register>,
}

/// The values that each value's lowering has read, as linked lists.
#[derive(Default)]
struct Reads {
    last: SecondaryMap<Value, Option<u32>>,
    entries: Vec<(Value, Option<u32>)>,
}

struct Lowering<'a> {
    unit: &'a Unit<'a>,
    id: FunctionId,
    function: &'a Function,
    body: &'a Body,
    facts: &'a Facts,
    code: &'a Code,
    /// The owner of the chunk being written.
    current: Value,
    chunks: Vec<Chunk>,
    reads: RefCell<Reads>,
    parts: SecondaryMap<Value, Vals>,
    /// The lanes that a packed vector was made from.
    unpacked: Map<Value, Vals>,
    /// Where the edges into a loop's header put each phi's next value.
    incoming: Map<Value, Vals>,
    /// The memory behind stack slots and `byval` parameters.
    objects: Map<Value, Address>,
    /// Generic pointers whose registers hold an address among the kernel's parameters instead.
    into_params: Set<Value>,
    /// The `.local` declarations, by owner.
    frame: Vec<(Value, String)>,
    /// Instructions that another's chunk does, with that one.
    absorbed: Map<Value, Value>,
}

fn label(block: Block) -> Label {
    Label(block.index() as u32)
}

/// Appends what stands between the braces of a body.
pub(super) fn write_body(unit: &Unit<'_>, id: FunctionId, body: &Body, out: &mut String) -> Result<()> {
    let (function, facts) = (&unit.module.functions[id], &Facts::new(unit, body));
    let flushes =
        flushes_subnormals(&function.attributes)[0] || function.attributes.text("nvptx-f32ftz") == Some("true");
    let mut lowering = Lowering {
        unit,
        id,
        function,
        body,
        facts,
        code: &Code::new(unit.sm, flushes, unit.module.listing.is_some(), body.blocks.len() as u32),
        current: Value::default(),
        chunks: Vec::new(),
        reads: RefCell::default(),
        parts: SecondaryMap::with_capacity(body.values.len()),
        unpacked: Map::default(),
        incoming: Map::default(),
        objects: Map::default(),
        into_params: Set::default(),
        frame: Vec::new(),

        absorbed: Map::default(),
    };
    let mut chunks_of = SecondaryMap::<Block, Range<usize>>::new();
    lowering.check_types()?;
    lowering.allocate_phis();
    for &block in facts.dominators.order() {
        let first = lowering.chunks.len();
        lowering.block(block)?;
        chunks_of[block] = first..lowering.chunks.len();
    }
    unit.require_version(lowering.code.needs().ptx);
    lowering.assemble(&chunks_of, out);
    Ok(())
}

impl<'a> Lowering<'a> {
    fn unsupported(&self, what: impl Display) -> Diagnostic {
        unsupported(self.inst().span, what)
    }

    /// After this, every value that is lowered has a shape.
    fn check_types(&self) -> Result<()> {
        let check = |ty: Type, span| match ty {
            Type::Void | Type::Int(..=128) | Type::Float(_) | Type::Ptr(_) => Ok(()),
            _ if self.unit.shapes.of(ty).is_some() => Ok(()),
            Type::Aggregate(id) if let Aggregate::Opaque(name) = &self.unit.module.aggregates[id] => {
                Err(unsupported(span, format_args!("the type `{name}`")))
            }
            _ => Err(unsupported(span, format_args!("values with over {MOST_PARTS} parts, or a part over 128 bits"))),
        };
        self.function.params.iter().try_for_each(|param| check(param.ty, self.function.symbol.span))?;
        let insts = self.facts.insts(self.body).map(|value| &self.body[value]);
        insts.filter(|inst| !matches!(inst.op, Op::Debug(_) | Op::Opaque(_))).try_for_each(|inst| {
            inst.args.iter().map(|&arg| self.body[arg].ty).chain([inst.ty]).try_for_each(|ty| check(ty, inst.span))
        })
    }

    fn chunk<T>(&mut self, owner: Value, write: impl FnOnce(&mut Self) -> T) -> T {
        self.current = owner;
        let result = write(self);
        self.end_chunk(owner, None, Vec::new());
        result
    }

    /// Makes a chunk of the text since the last one.
    fn end_chunk(&mut self, owner: Value, copy: Option<coalesce::Move>, tied: Vec<Register>) {
        let text = self.chunks.last().map_or(0, |last| last.text.end)..self.code.position();
        if !text.is_empty() || copy.is_some() {
            self.chunks.push(Chunk { owner, text, copy, tied });
        }
    }

    /// Records that the current chunk needs the value's.
    fn depend_on(&self, value: Value) {
        let reads = &mut *self.reads.borrow_mut();
        let previous = reads.last[self.current].replace(reads.entries.len() as u32);
        reads.entries.push((value, previous));
    }

    fn block(&mut self, block: Block) -> Result<()> {
        if block == self.body.entry() {
            self.enter()?;
        }

        for &value in &self.body[block].insts {
            match self.body[value].op {
                Op::Phi => self.take_incoming(value),
                Op::Jump | Op::Branch | Op::Switch => self.leave(block),
                _ => self.chunk(value, Self::instruction)?,
            }
        }
        Ok(())
    }

    fn instruction(&mut self) -> Result<()> {
        if let Some(&other) = self.absorbed.get(&self.current) {
            self.depend_on(other);
            return Ok(());
        }
        let parts = self.operation()?;
        self.parts[self.current] = parts;
        match self.code.needs().sm {
            needed if needed > self.unit.sm => {
                Err(self.unit.too_old(self.inst().span, "this operation", &format!("sm_{needed}")))
            }
            _ => Ok(()),
        }
    }

    fn operation(&mut self) -> Result<Vals> {
        let (inst, code) = (self.inst(), self.code);
        match inst.op {
            Op::Math(opcode) => return self.math(opcode),
            Op::PtrAdd { scale } => return Ok(self.pointer_add(scale)),
            Op::Extract(field) => return Ok(self.extract(field)),
            Op::Insert(field) => return Ok(self.insert(field)),
            Op::ExtractLane => return Ok(self.extract_lane()),
            Op::InsertLane => return Ok(self.of_lanes(self.insert_lane())),
            Op::PickLanes => return Ok(self.of_lanes(self.pick_lanes())),
            Op::Alloca { ty, align } => return self.alloca(ty, align),
            Op::Load(access) => return self.load(access),
            Op::Atomic(update, access) => return self.atomic_update(update, access),
            Op::CompareExchange { access, failure, .. } => return self.compare_exchange(access, failure),
            Op::Call(callee) => return self.call_named(callee),
            Op::CallIndirect => return self.call(None),
            Op::Asm(asm) => return self.asm(asm),
            Op::Index(index, axis) => {
                let name = match index {
                    Index::ThreadId => "tid",
                    Index::BlockDim => "ntid",
                    Index::BlockId => "ctaid",
                    Index::GridDim => "nctaid",
                };
                let result = code.fresh(32);
                put!(code, "mov.u32 {result}, %{name}.{}", ['x', 'y', 'z'][axis as usize]);
                return Ok([result].into_iter().collect());
            }
            Op::Store(access) => self.store(access)?,
            Op::Fence(sync) => code.fence(sync),
            Op::Barrier => put!(code, "bar.sync 0"),
            Op::Return => self.give_result()?,
            // Without an end, `ptxas` would see control fall into the next block, and misjudge what converges there.
            Op::Unreachable => put!(code, "exit"),
            Op::Debug(_) => {}
            Op::Opaque(template) => {
                let text = self.unit.module.templates[template].pieces.join("_");
                if !["@llvm.experimental.noalias.scope.decl(", "@llvm.assume("].iter().any(|hint| text.contains(hint)) {
                    return Err(self.unsupported(format_args!("`{}`", text.trim())));
                }
            }
            other => return Err(self.unsupported(format_args!("the operation {other:?}"))),
        }
        Ok(Vals::new())
    }

    fn needed(&self) -> SecondaryMap<Value, bool> {
        let (reads, mut needed) = (self.reads.borrow(), SecondaryMap::with_capacity(self.body.values.len()));
        let mut pending: Vec<_> = self.facts.insts(self.body).filter(|&v| facts::has_effect(self.body[v].op)).collect();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut needed[value], true) {
                let entry = |index: Option<u32>| index.map(|index| reads.entries[index as usize]);
                pending
                    .extend(std::iter::successors(entry(reads.last[value]), |read| entry(read.1)).map(|read| read.0));
            }
        }
        needed
    }

    fn assemble(&self, chunks_of: &SecondaryMap<Block, Range<usize>>, out: &mut String) {
        let (needed, text) = (self.needed(), self.code.take_text());
        let live = |block: Block| self.chunks[chunks_of[block].clone()].iter().filter(|chunk| needed[chunk.owner]);
        let blocks: Vec<_> =
            self.facts.dominators.order().iter().map(|&block| (block, live(block).collect())).collect();
        let renaming = coalesce::coalesce(self.body, &blocks, &text);
        let is_idle = |step: coalesce::Move| step.from.is_some_and(|from| renaming.of(from) == renaming.of(step.to));

        self.frame.iter().filter(|slot| needed[slot.0]).for_each(|slot| append!(out, "\t{};\n", slot.1));
        self.code.declare_registers(out);
        out.push('\n');
        for &block in &self.facts.layout {
            if block != self.body.entry() {
                append!(out, "{}:\n", label(block));
            }
            if self.stays_rolled(block) {
                out.push_str("\t.pragma \"nounroll\";\n");
            }
            let mut last = None;
            for chunk in live(block).filter(|chunk| !chunk.text.is_empty() && !chunk.copy.is_some_and(is_idle)) {
                self.unit.files.locate(self.unit.module, self.body[chunk.owner].location, &mut last, out);
                renaming.append(&text[chunk.text.clone()], out);
            }
        }
    }
}
