//! Builds a body from text, where values and blocks have names and can be used before they are defined.

use crate::Result;
use crate::cursor::{Name, defined_twice, quoted, undefined};
use crate::type_table::is_number;
use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;
use warpsat_ir::{Block, BlockData, Body, Diagnostic, Flags, Inst, Map, Module, Op, Span, Text, Type, Value};

/// A use of a name that had no value yet.
struct Forward<'a> {
    placeholder: Value,
    name: Name<'a>,
    span: Span,
}

#[derive(Default)]
pub struct Builder<'a> {
    pub body: Body,
    /// The block that takes the next instruction; `None` after a terminator.
    pub current: Option<Block>,
    values: Map<Name<'a>, Value>,
    forwards: Vec<Forward<'a>>,
    labels: Map<Name<'a>, (Block, Span)>,
    started: EntitySet<Block>,
    /// Each phi with its block, and the source of each operand.
    phis: Vec<(Value, Block, Vec<Block>)>,
    /// The block in which the code of a labelled block ends, where that is another.
    pub exits: Map<Block, Block>,
    /// Instructions for the top of the entry block.
    prologue: Vec<Value>,
    expressions: Map<Expression, Value>,
}

type Expression = (Op, Type, Flags, SmallVec<[Value; 4]>);

/// Numbers only count the values, so they are not kept.
fn kept(name: &str) -> Option<Text> {
    (!is_number(name) && !name.is_empty()).then(|| name.into())
}

pub fn mistyped(module: &Module, span: Span, what: &str, has: Type, wanted: Type) -> Diagnostic {
    let (has, wanted) = (module.type_name(has), module.type_name(wanted));
    let message = format!("{} has type {has}, but is used as {wanted}", quoted(what));
    Diagnostic::new(span, message, "correct the type, or convert the value first")
}

impl<'a> Builder<'a> {
    pub fn new(params: impl IntoIterator<Item = Type>) -> Self {
        Self { body: Body::new(params), ..Self::default() }
    }

    pub fn define(&mut self, name: Name<'a>, value: Value, span: Span) -> Result<()> {
        if self.values.contains_key(&name) {
            return Err(defined_twice(span, &format!("%{name}")));
        }
        let inst = &mut self.body[value];
        if inst.name.is_none() && !inst.op.is_constant() {
            inst.name = kept(&name);
        }
        self.values.insert(name, value);
        Ok(())
    }

    pub fn forget(&mut self, name: &str) {
        self.values.remove(name);
    }

    pub fn lookup(&self, name: &str) -> Option<Value> {
        self.values.get(name).copied()
    }

    /// The value of this name, or a placeholder until the end of the function. `Type::Void` asks for any type.
    pub fn refer(&mut self, module: &Module, name: Name<'a>, ty: Type, span: Span) -> Result<Value> {
        if let Some(value) = self.lookup(&name) {
            return self.check(module, &name, value, ty, span);
        }
        let placeholder = self.body.values.push(Inst::new(Op::Poison, ty, &[]));
        self.forwards.push(Forward { placeholder, name, span });
        Ok(placeholder)
    }

    fn check(&self, module: &Module, name: &str, value: Value, ty: Type, span: Span) -> Result<Value> {
        match self.body[value].ty {
            has if ty == has || ty == Type::Void => Ok(value),
            has => Err(mistyped(module, span, &format!("%{name}"), has, ty)),
        }
    }

    /// A block with no place in the order yet.
    pub fn fresh_block(&mut self, name: &str) -> Block {
        self.body.blocks.push(BlockData { name: kept(name), ..BlockData::default() })
    }

    pub fn label(&mut self, name: Name<'a>, span: Span) -> Block {
        if let Some(&(block, _)) = self.labels.get(&name) {
            return block;
        }
        let block = self.fresh_block(&name);
        self.labels.insert(name, (block, span));
        block
    }

    pub fn start(&mut self, block: Block) {
        self.started.insert(block);
        self.body.order.push(block);
        self.current = Some(block);
    }

    pub fn start_label(&mut self, name: Name<'a>, span: Span) -> Result<Block> {
        if self.current.is_some() {
            return Err(unterminated(span));
        }
        let block = self.label(name.clone(), span);
        if self.started.contains(block) {
            return Err(defined_twice(span, &name));
        }
        self.start(block);
        Ok(block)
    }

    fn open_block(&self) -> Block {
        self.current.expect("the reader opens a block before each instruction")
    }

    pub fn push(&mut self, inst: Inst) -> Value {
        self.body.push(self.open_block(), inst)
    }

    pub fn terminate(&mut self, inst: Inst, targets: &[Block]) -> Value {
        let value = self.body.terminate(self.open_block(), inst, targets);
        self.current = None;
        value
    }

    /// A phi whose operands come from these blocks.
    pub fn phi(&mut self, inst: Inst, sources: Vec<Block>) -> Value {
        let phi = self.push(inst);
        self.phis.push((phi, self.open_block(), sources));
        phi
    }

    /// Puts an instruction at the top of the entry block.
    pub fn hoist(&mut self, inst: Inst) -> Value {
        let value = self.body.values.push(inst);
        self.prologue.push(value);
        value
    }

    /// The one instruction that computes this constant expression.
    pub fn expression(&mut self, inst: Inst) -> Value {
        let key = (inst.op, inst.ty, inst.flags, inst.args.clone());
        if let Some(&value) = self.expressions.get(&key) {
            return value;
        }
        let value = self.hoist(inst);
        self.expressions.insert(key, value);
        value
    }

    /// A vector or aggregate of constants and constant expressions.
    pub fn composite(&mut self, ty: Type, parts: &[Value], span: Span) -> Value {
        let mut fixed = parts.to_vec();
        for part in &mut fixed {
            if !self.body[*part].op.is_constant() {
                *part = self.body.constant(Op::Poison, self.body[*part].ty, &[]);
            }
        }
        let mut whole = self.body.constant(Op::Composite, ty, &fixed);
        for (index, &part) in parts.iter().enumerate().filter(|&(index, &part)| part != fixed[index]) {
            let inst = match ty {
                Type::Vector(..) => {
                    Inst::new(Op::InsertLane, ty, &[whole, part, self.body.int(Type::I32, index as i64)])
                }
                _ => Inst::new(Op::Insert(index as u32), ty, &[whole, part]),
            };
            whole = self.expression(Inst { span, ..inst });
        }
        whole
    }

    /// `end` is where the function's text ends.
    pub fn finish(mut self, module: &Module, end: Span) -> Result<Body> {
        if self.current.is_some() || self.body.order.is_empty() {
            return Err(unterminated(end));
        }
        let missing = self.labels.iter().filter(|label| !self.started.contains(label.1.0));
        if let Some((name, &(_, span))) = missing.min_by_key(|label| label.1.0) {
            return Err(Diagnostic::new(
                span,
                format!("there is no block {}", quoted(name)),
                "define it, or correct the name",
            ));
        }
        self.resolve_forwards(module)?;
        self.order_phis()?;
        let entry = self.body.entry();
        let is_fixed_slot = |&&value: &&Value| {
            let inst = &self.body[value];
            matches!(inst.op, Op::Alloca { .. }) && inst.args.iter().all(|&arg| self.body[arg].op.is_constant())
        };
        let top = self.body[entry].insts.iter().take_while(is_fixed_slot).count();
        self.body[entry].insts.splice(top..top, self.prologue);
        Ok(self.body)
    }

    fn resolve_forwards(&mut self, module: &Module) -> Result<()> {
        let mut resolved = SecondaryMap::<Value, Option<Value>>::new();
        for Forward { placeholder, name, span } in &self.forwards {
            let value = self.lookup(name).ok_or_else(|| undefined(*span, &format!("%{name}")))?;
            resolved[*placeholder] = Some(self.check(module, name, value, self.body[*placeholder].ty, *span)?);
        }
        for arg in self.body.values.values_mut().flat_map(|inst| &mut inst.args) {
            *arg = resolved[*arg].unwrap_or(*arg);
        }
        Ok(())
    }

    /// Puts each phi's operands in the order of its block's predecessors.
    fn order_phis(&mut self) -> Result<()> {
        for (phi, block, sources) in &self.phis {
            let (mut by_source, mut agree) = (Map::default(), true);
            for (source, &value) in sources.iter().zip(&self.body[*phi].args) {
                agree &= *by_source.entry(*self.exits.get(source).unwrap_or(source)).or_insert(value) == value;
            }
            let ordered: Option<_> = self.body[*block].preds.iter().map(|pred| by_source.remove(pred)).collect();
            match ordered {
                Some(args) if agree && by_source.is_empty() => self.body[*phi].args = args,
                _ => {
                    let help = "give it one value for each block that branches here, and for no other";
                    return Err(Diagnostic::new(
                        self.body[*phi].span,
                        "this phi does not match its block's predecessors",
                        help,
                    ));
                }
            }
        }
        Ok(())
    }
}

fn unterminated(span: Span) -> Diagnostic {
    Diagnostic::new(span, "the block before this has no terminator", "end it with a branch or a return")
}
