//! Blocks and instructions.

use super::constants::address_space;
use super::{Writer, attachments};
use crate::spelling::{LocalNames, joined, string, when, words};
use cranelift_entity::SecondaryMap;
use warpsat_ir::{
    Access, Block, Body, Diagnostic, Flags, Inst, Map, Named, Op, Opcode, Shape, Space, Spelling, Synchronization,
    Type, Value,
};

/// A body with the names of its values and blocks, each with its `%`.
pub struct Names<'a> {
    pub body: &'a Body,
    values: SecondaryMap<Value, String>,
    blocks: SecondaryMap<Block, String>,
    unique: LocalNames,
    /// Whole instructions that go before the one being written.
    pub before: Vec<String>,
}

impl<'a> Names<'a> {
    /// LLVM counts parameters, blocks and values together, in the order of the text.
    pub fn new(body: &'a Body) -> Self {
        let (mut values, mut blocks, mut unique) = (SecondaryMap::new(), SecondaryMap::new(), LocalNames::default());
        let mut fresh = |wanted: &Option<_>| format!("%{}", unique.fresh(wanted.as_ref()));
        for &param in &body.params {
            values[param] = fresh(&body[param].name);
        }
        for &block in &body.order {
            blocks[block] = fresh(&body[block].name);
            for &value in body[block].insts.iter().filter(|&&value| body[value].ty != Type::Void) {
                values[value] = fresh(&body[value].name);
            }
        }
        Self { body, values, blocks, unique, before: Vec::new() }
    }

    pub fn param(&self, index: usize) -> &str {
        &self.values[self.body.params[index]]
    }

    /// Puts an instruction before the one being written, and gives its name.
    pub fn helper(&mut self, name: &str, text: String) -> String {
        let name = format!("%{}", self.unique.fresh(Some(&name.into())));
        self.before.push(format!("{name} = {text}"));
        name
    }
}

/// The flags that stand after the instruction's first word.
pub fn flags(inst: &Inst) -> String {
    let mut flags = inst.flags & Flags::meaningful(inst.op, inst.ty);
    flags.remove(Flags::EDGE_IS_POISON);
    if flags.contains(Flags::INBOUNDS) {
        flags.remove(Flags::NUSW);
    }
    words(flags.words())
}

impl Writer<'_> {
    pub(super) fn body(&mut self, names: &mut Names) -> Result<String, Diagnostic> {
        let body = names.body;
        let (mut text, edges) = (String::new(), repeated_edges(body));
        for &block in &body.order {
            let is_entry = block == body.entry();
            if !is_entry || body[block].name.is_some() {
                text += &format!("{}{}:\n", when(!is_entry, "\n"), &names.blocks[block][1..]);
            }
            for &value in &body[block].insts {
                let inst = &body[value];
                let line = match inst.op {
                    Op::Phi => self.phi(names, inst, block, &edges),
                    _ => self.instruction(names, inst, block)?,
                };
                for helper in names.before.drain(..) {
                    text += &format!("  {helper}\n");
                }
                text += if line.starts_with('#') { "    " } else { "  " };
                if inst.ty != Type::Void {
                    text += &names.values[value];
                    text += " = ";
                }
                text += &line;
                if !line.starts_with('#') {
                    text.extend(self.metadata(inst).iter().flat_map(|attachment| [", ", attachment]));
                }
                text.push('\n');
            }
        }
        Ok(text)
    }

    fn metadata(&mut self, inst: &Inst) -> Vec<String> {
        let mut all: Vec<_> = inst.location.iter().map(|node| format!("!dbg !{}", node.0)).collect();
        all.extend(inst.notes.iter().flat_map(|notes| attachments(&notes.attachments)));
        for (flag, kind) in Flags::ATTACHMENTS {
            if matches!(inst.op, Op::Load(_)) && inst.flags.contains(flag) {
                all.push(format!("!{kind} !{}", self.empty_node().0));
            }
        }
        all
    }

    pub(super) fn value(&self, names: &Names, value: Value) -> String {
        if names.body[value].op.is_constant() { self.constant(names.body, value) } else { names.values[value].clone() }
    }

    pub(super) fn typed(&self, names: &Names, value: Value) -> String {
        format!("{} {}", self.ty(names.body[value].ty), self.value(names, value))
    }

    /// LLVM's phis name a predecessor once for each edge from it.
    fn phi(&self, names: &Names, inst: &Inst, block: Block, edges: &Map<(Block, Block), usize>) -> String {
        let entries = names.body[block].preds.iter().zip(&inst.args).flat_map(|(&pred, &arg)| {
            let entry = format!("[ {}, {} ]", self.value(names, arg), names.blocks[pred]);
            std::iter::repeat_n(entry, edges.get(&(pred, block)).copied().unwrap_or(1))
        });
        words(["phi", &flags(inst), &self.ty(inst.ty), &joined(entries, ", ")])
    }

    fn instruction(&mut self, names: &mut Names, inst: &Inst, block: Block) -> Result<String, Diagnostic> {
        let all = || joined(inst.args.iter().map(|&arg| self.typed(names, arg)), ", ");
        let label = |index: usize| format!("label {}", names.blocks[names.body[block].succs[index]]);
        Ok(match inst.op {
            Op::Math(opcode) if matches!(opcode.spelling(), Spelling::Intrinsic | Spelling::IntrinsicWithEdge) => {
                self.math_intrinsic(names, inst, opcode)
            }
            Op::Math(opcode) => self.math(names, inst, opcode),
            Op::PtrAdd { scale: 1 } => words(["getelementptr", &flags(inst), "i8,", &all()]),
            Op::PtrAdd { scale } => words(["getelementptr", &flags(inst), &format!("[{scale} x i8],"), &all()]),
            Op::Extract(index) => format!("extractvalue {}, {index}", all()),
            Op::Insert(index) => format!("insertvalue {}, {index}", all()),
            Op::ExtractLane => format!("extractelement {}", all()),
            Op::InsertLane => format!("insertelement {}", all()),
            Op::PickLanes => format!("shufflevector {}", all()),
            Op::Alloca { ty, align } => {
                let space = address_space(inst.ty.space().unwrap_or(Space::GENERIC));
                let parts = [self.ty(ty), all(), format!("align {}", align.bytes()), space];
                format!("alloca {}", joined(parts.into_iter().filter(|part| !part.is_empty()), ", "))
            }
            Op::Load(access) => {
                let operands = format!("{}, {}", self.ty(inst.ty), all());
                self.access(["load", when(access.sync.is_atomic(), "atomic")], &operands, access, "")
            }
            Op::Store(access) => {
                let operands = format!("{}, {}", self.typed(names, inst.args[1]), self.typed(names, inst.args[0]));
                self.access(["store", when(access.sync.is_atomic(), "atomic")], &operands, access, "")
            }
            Op::Atomic(update, access) => self.access(["atomicrmw", ""], &words([update.word(), &all()]), access, ""),
            Op::CompareExchange { access, failure, weak } => {
                self.access(["cmpxchg", when(weak, "weak")], &all(), access, failure.llvm_word())
            }
            Op::Fence(sync) => self.fence(sync),
            Op::Index(index, axis) => self.index(names, inst, index, axis),
            Op::Barrier => self.barrier(names, inst),
            Op::Call(_) | Op::CallIndirect | Op::Asm(_) => self.call(names, inst),
            Op::Opaque(id) | Op::Debug(id) => {
                let operands = inst.args.iter().map(|&arg| self.value(names, arg)).chain([String::new()]);
                self.module.templates[id]
                    .pieces
                    .iter()
                    .zip(operands)
                    .map(|(piece, value)| format!("{piece}{value}"))
                    .collect()
            }
            Op::Jump => format!("br {}", label(0)),
            Op::Branch => format!("br {}, {}, {}", all(), label(0), label(1)),
            Op::Switch => {
                let arm = |index: usize| format!("{}, {}", self.typed(names, inst.args[index]), label(index));
                let cases: String = (1..inst.args.len()).map(|index| format!("    {}\n", arm(index))).collect();
                format!("switch {} [\n{cases}  ]", arm(0))
            }
            Op::Return if inst.args.is_empty() => "ret void".into(),
            Op::Return => format!("ret {}", all()),
            Op::Unreachable => "unreachable".into(),
            _ => return Err(crate::spelling::leaked(inst)),
        })
    }

    fn math(&self, names: &Names, inst: &Inst, opcode: Opcode) -> String {
        let operand = |(index, &arg): (usize, &Value)| match index == 0 || opcode == Opcode::Select {
            true => self.typed(names, arg),
            false => self.value(names, arg),
        };
        let operands = joined(inst.args.iter().enumerate().map(operand), ", ");
        match (opcode.shape(), opcode.spelling()) {
            (Shape::IntCompare, Spelling::Predicate(test)) => words(["icmp", &flags(inst), test, &operands]),
            (_, Spelling::Predicate(test)) => words(["fcmp", &flags(inst), test, &operands]),
            (Shape::Cast, _) => words([opcode.name(), &flags(inst), &operands, "to", &self.ty(inst.ty)]),
            _ => words([opcode.name(), &flags(inst), &operands]),
        }
    }

    fn synchronization(&self, sync: Synchronization) -> String {
        let scope = sync.scope.llvm_word(self.module.vendor, sync.one_space);
        let scope =
            if scope.is_empty() || !sync.is_atomic() { String::new() } else { format!("syncscope({})", string(scope)) };
        words([&scope, sync.ordering.llvm_word()])
    }

    pub(super) fn fence(&self, sync: Synchronization) -> String {
        format!("fence {}", self.synchronization(sync))
    }

    fn access(&self, [word, kind]: [&str; 2], operands: &str, access: Access, failure: &str) -> String {
        let sync = self.synchronization(access.sync);
        let line = words([word, kind, when(access.volatile, "volatile"), operands, &sync, failure]);
        format!("{line}, align {}", access.align.bytes())
    }
}

/// How many edges lead from one block to another, where there are several.
fn repeated_edges(body: &Body) -> Map<(Block, Block), usize> {
    let mut counts = Map::default();
    for &from in body.order.iter().filter(|&&from| body[from].succs.len() > 1) {
        body[from].succs.iter().for_each(|&to| *counts.entry((from, to)).or_default() += 1);
    }
    counts.retain(|_, count| *count > 1);
    counts
}
