//! Blocks and instructions.

use super::{Writer, alignment, flag, list, literals, setting};
use crate::spelling::{LocalNames, joined, leaked, string, when, words};
use cranelift_entity::SecondaryMap;
use warpsat_ir::analysis::Dominators;
use warpsat_ir::{
    Access, Align, Block, Body, CallSite, Diagnostic, Flags, Inst, Module, Named, Op, Opcode, Referent, Shape, Space,
    Synchronization, Type, Value,
};

/// The blocks and instructions to write, with their names.
pub struct Code<'a> {
    body: &'a Body,
    blocks: Vec<(Block, Vec<Value>)>,
    /// Each block's position and label; `None` if it cannot run.
    labels: SecondaryMap<Block, Option<(usize, String)>>,
    values: SecondaryMap<Value, String>,
}

/// Whether the instruction only speaks of metadata, which is left out.
fn is_annotation(module: &Module, inst: &Inst) -> bool {
    match inst.op {
        Op::Opaque(id) => module.templates[id].pieces[0].contains("@llvm.experimental.noalias.scope.decl("),
        op => matches!(op, Op::Debug(_)),
    }
}

/// The blocks that can run, in their order except that each waits for its dominator: names are defined before use.
fn definition_order(body: &Body) -> Vec<Block> {
    let dominators = Dominators::new(body);
    let mut is_placed = SecondaryMap::<Block, bool>::new();
    let mut waiting = SecondaryMap::<Block, Vec<Block>>::new();
    let mut order = Vec::new();
    for &block in body.order.iter().filter(|&&block| dominators.is_reachable(block)) {
        match dominators.parent(block) {
            Some(parent) if !is_placed[parent] => waiting[parent].push(block),
            _ => {
                let mut ready = vec![block];
                while let Some(block) = ready.pop() {
                    is_placed[block] = true;
                    order.push(block);
                    ready.extend(waiting[block].drain(..).rev());
                }
            }
        }
    }
    order
}

impl<'a> Code<'a> {
    pub fn new(module: &Module, body: &'a Body) -> Self {
        let mut code = Self { body, blocks: Vec::new(), labels: SecondaryMap::new(), values: SecondaryMap::new() };
        let (mut labels, mut values) = (LocalNames::default(), LocalNames::default());
        for (position, block) in definition_order(body).into_iter().enumerate() {
            code.labels[block] = Some((position, format!("^{}", labels.fresh(body[block].name.as_ref()))));
            let insts = body[block].insts.iter().copied().filter(|&value| !is_annotation(module, &body[value]));
            code.blocks.push((block, insts.collect()));
        }
        for &value in body.params.iter().chain(code.blocks.iter().flat_map(|block| &block.1)) {
            if body[value].ty != Type::Void {
                code.values[value] = format!("%{}", values.fresh(body[value].name.as_ref()));
            }
        }
        code
    }

    pub fn param(&self, index: usize) -> &str {
        &self.values[self.body.params[index]]
    }

    fn label(&self, block: Block) -> &str {
        self.labels[block].as_ref().map_or("", |label| &label.1)
    }

    fn is_constant(&self, value: Value) -> bool {
        self.body[value].op.is_constant()
    }
}

fn synchronization(sync: Synchronization) -> String {
    let parts = [sync.ordering.word(), sync.scope.word(), when(sync.one_space, "one-space")];
    if sync.is_atomic() { words(parts.map(flag)) } else { String::new() }
}

impl Writer<'_> {
    pub(super) fn blocks(&self, code: &Code) -> Result<Vec<String>, Diagnostic> {
        let block = |(block, insts): &(Block, Vec<Value>)| {
            let mut lines = vec![format!("block {}", code.label(*block))];
            for &value in insts {
                self.place.set(code.body[value].span);
                let form = self.instruction(code, *block, &code.body[value])?;
                lines.push(if code.body[value].ty == Type::Void {
                    form
                } else {
                    list(["let", &code.values[value], &form])
                });
            }
            Ok(list([joined(lines, "\n    ")]))
        };
        code.blocks.iter().map(block).collect()
    }

    /// An operand in a place that gives it its type.
    fn bare(&self, code: &Code, value: Value) -> String {
        if code.is_constant(value) { self.literal(code.body, value) } else { code.values[value].clone() }
    }

    fn operands(&self, code: &Code, values: &[Value]) -> Result<String, Diagnostic> {
        let operand = |&value: &Value| match code.is_constant(value) {
            true => self.constant(code.body, value),
            false => Ok(code.values[value].clone()),
        };
        Ok(words(values.iter().map(operand).collect::<Result<Vec<_>, _>>()?))
    }

    fn instruction(&self, code: &Code, block: Block, inst: &Inst) -> Result<String, Diagnostic> {
        let args = &inst.args[..];
        let all = || self.operands(code, args);
        let targets = || code.body[block].succs.iter().map(|&target| code.label(target));
        let accessed = || args.get(1).map_or(inst.ty, |&value| code.body[value].ty);
        let form = match inst.op {
            Op::Index(index, axis) => return Ok(format!("{}.{}", index.word(), axis.word())),
            Op::Phi => {
                let sources = code.body[block].preds.iter().zip(args);
                let mut entries: Vec<_> =
                    sources.filter_map(|(&pred, &arg)| Some((code.labels[pred].as_ref()?, arg))).collect();
                entries.sort();
                let entries = entries.iter().map(|(label, arg)| list([&label.1, &self.bare(code, *arg)]));
                words(["phi", &self.ty(inst.ty)?, &words(entries)])
            }
            Op::Math(opcode) => self.math(code, inst, opcode)?,
            Op::PtrAdd { scale } => words(["ptradd", &all()?, when(scale != 1, &scale.to_string())]),
            Op::Extract(index) => format!("extract {} {index}", all()?),
            Op::Insert(index) => format!("insert {} {index}", all()?),
            Op::ExtractLane => format!("extract-lane {}", all()?),
            Op::InsertLane => format!("insert-lane {}", all()?),
            Op::PickLanes => format!("pick-lanes {}", all()?),
            Op::Alloca { ty, align } => {
                let space = inst.ty.space().filter(|&space| space != Space::of_stack(self.module.vendor));
                let space = setting("space", space.map(literals::space).unwrap_or_default());
                words(["alloca", &self.ty(ty)?, &all()?, &self.unusual_alignment(align, ty), &space])
            }
            Op::Load(access) => words(["load", &self.ty(inst.ty)?, &all()?, &self.access(access, inst.ty)]),
            Op::Store(access) => words(["store", &all()?, &self.access(access, accessed())]),
            Op::Atomic(update, access) => words(["atomic", update.word(), &all()?, &self.access(access, inst.ty)]),
            Op::CompareExchange { access, failure, weak } => {
                let failure = setting("failure", failure.word());
                words(["cmpxchg", &all()?, &self.access(access, accessed()), &failure, when(weak, ":weak")])
            }
            Op::Fence(sync) => words(["fence", &synchronization(sync)]),
            Op::Barrier => "barrier".into(),
            Op::Call(_) | Op::CallIndirect | Op::Asm(_) => self.call(code, inst)?,
            Op::Jump => words(["jump", &words(targets())]),
            Op::Branch => words(["branch", &all()?, &words(targets())]),
            Op::Switch => {
                let cases =
                    args.iter().zip(targets()).skip(1).map(|(&case, target)| list([&self.bare(code, case), target]));
                words(["switch", &self.operands(code, &args[..1])?, &words(targets().take(1)), &words(cases)])
            }
            Op::Return => words(["return", &all()?]),
            Op::Unreachable => "unreachable".into(),
            Op::Opaque(_) => return Err(self.lacking("this instruction")),
            _ => return Err(leaked(inst)),
        };
        Ok(list([form, words((inst.flags & Flags::meaningful(inst.op, inst.ty)).words().map(flag))]))
    }

    fn math(&self, code: &Code, inst: &Inst, opcode: Opcode) -> Result<String, Diagnostic> {
        let (first, alike) = inst.args.split_at(usize::from(opcode == Opcode::Select));
        let alike = match alike.iter().all(|&arg| code.is_constant(arg)) {
            true => self.operands(code, alike)?,
            false => words(alike.iter().map(|&arg| self.bare(code, arg))),
        };
        let first = if opcode.shape() == Shape::Cast { self.ty(inst.ty)? } else { self.operands(code, first)? };
        Ok(words([opcode.name(), &first, &alike]))
    }

    fn unusual_alignment(&self, align: Align, ty: Type) -> String {
        alignment(Some(align).filter(|&align| align != self.module.align(ty)))
    }

    fn access(&self, access: Access, ty: Type) -> String {
        words([
            &self.unusual_alignment(access.align, ty),
            when(access.volatile, ":volatile"),
            &synchronization(access.sync),
        ])
    }

    fn call(&self, code: &Code, inst: &Inst) -> Result<String, Diagnostic> {
        let plain = CallSite::default();
        let site = inst.notes.as_ref().map_or(&plain, |notes| &notes.call);
        let (mut args, mut convention) = (&inst.args[..], site.convention.as_ref());
        let head = match inst.op {
            Op::Call(id) => {
                convention = convention.filter(|&own| Some(own) != self.module.functions[id].convention.as_ref());
                words(["call", &self.symbol(Referent::Function(id))])
            }
            Op::Asm(id) => {
                let asm = &self.module.asms[id];
                let texts = [string(&*asm.text), string(&*asm.constraints)];
                words(["asm", &self.ty(inst.ty)?, &words(texts), when(asm.side_effect, ":sideeffect")])
            }
            _ => {
                let callee;
                (args, callee) = args.split_at(args.len() - 1);
                let fixed = setting("fixed", site.fixed.map(|fixed| fixed.to_string()).unwrap_or_default());
                words(["call-indirect", &self.ty(inst.ty)?, &self.operands(code, callee)?, &fixed])
            }
        };
        let mut parts =
            vec![head, self.operands(code, args)?, setting("convention", convention.map_or("", |word| word))];
        for (index, attributes) in site.arguments.iter().enumerate() {
            parts.push(setting(&format!("argument {index}"), self.attributes(attributes, &[])?));
        }
        parts.push(setting("result", self.attributes(&site.result, &[])?));
        parts.push(self.code_attributes(&site.attributes, !matches!(inst.op, Op::Call(_)))?);
        Ok(words(parts))
    }
}
