//! Bodies: their blocks, control flow, arithmetic, vectors and aggregates.

use super::convergence::TokenUse;
use super::{Kind, Parser, PendingBody, unsupported};
use crate::Result;
use crate::builder::Builder;
use crate::cursor::Name;
use std::sync::Arc;
use warpsat_ir::{Block, Body, Diagnostic, Flags, Inst, Named, Notes, Op, Opcode, Shape, Span, Spelling, Type, Value};

/// What the text of one instruction comes to.
pub enum Parsed {
    Inst(Inst),
    Phi(Inst, Vec<Block>),
    Terminator(Inst, Vec<Block>),
    /// A value that exists already.
    Same(Value),
    /// An instruction with this result that only passes through.
    Other(Type),
}

/// Whether the word starts an instruction from the table of opcodes.
pub fn is_math(word: &str) -> bool {
    matches!(word, "icmp" | "fcmp") || Opcode::from_name(word).is_some_and(|op| op.spelling() == Spelling::Instruction)
}

impl<'a> Parser<'a> {
    pub(super) fn body(&mut self, pending: &PendingBody<'a>) -> Result<()> {
        self.keeps_tokens = false;
        let (mut body, token_uses) = self.blocks(pending)?;
        if !self.drop_tokens(&mut body, &token_uses) {
            self.keeps_tokens = true;
            body = self.blocks(pending)?.0;
        }
        self.module.functions[pending.function].body = Some(body);
        Ok(())
    }

    fn blocks(&mut self, pending: &PendingBody<'a>) -> Result<(Body, Vec<TokenUse>)> {
        self.builder = Builder::new(self.module.functions[pending.function].params.iter().map(|param| param.ty));
        self.next_number = 0;
        for (index, (name, span)) in pending.params.iter().cloned().enumerate() {
            let name = self.numbered(name);
            self.builder.define(name, self.builder.body.params[index], span)?;
        }
        self.tokens.position = pending.position;
        while self.tokens.kind() != Kind::CloseCurly {
            let (span, is_label) = (self.tokens.span(), self.tokens.kind() == Kind::Label);
            if is_label || self.builder.current.is_none() {
                let name = is_label.then(|| self.label_definition()).transpose()?;
                let name = self.numbered(name);
                self.builder.start_label(name, span)?;
            } else {
                self.statement()?;
            }
        }
        let token_uses = self.take_token_uses();
        Ok((std::mem::take(&mut self.builder).finish(&self.module, self.tokens.span())?, token_uses))
    }

    fn label_definition(&mut self) -> Result<Name<'a>> {
        // An unquoted label has no sigil, even if it starts with `$`.
        match self.tokens.text().strip_suffix(':').filter(|name| name.starts_with('$')) {
            Some(name) => self.tokens.expect_with("a label", |_| Some(name.into())),
            None => self.tokens.name(Kind::Label, "a label"),
        }
    }

    /// The name, or the next number where none is written.
    fn numbered(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or_else(|| self.next_number.to_string().into());
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
        name
    }

    fn statement(&mut self) -> Result<()> {
        let (start, name_span) = (self.tokens.position, self.tokens.span());
        let name = (self.tokens.kind() == Kind::Local).then(|| self.tokens.name(Kind::Local, "a name")).transpose()?;
        if name.is_some() {
            self.tokens.expect("=")?;
        }
        let block = self.builder.current.unwrap_or_default();
        let (first, earlier) = (self.tokens.position, self.builder.body[block].insts.len());
        (self.passes_through, self.lost_constant) = (false, false);
        let value = match self.instruction()? {
            Parsed::Phi(..) | Parsed::Terminator(..) if self.lost_constant => {
                return Err(unsupported(self.tokens.span_from(start), "a constant of this kind in this instruction"));
            }
            Parsed::Phi(inst, sources) => self.builder.phi(inst, sources),
            Parsed::Terminator(inst, targets) => self.builder.terminate(inst, &targets),
            Parsed::Same(value) if !self.passes_through => value,
            Parsed::Inst(inst) if !self.passes_through => self.builder.push(inst),
            other => {
                self.builder.body[block].insts.truncate(earlier);
                let ty = match other {
                    Parsed::Same(value) => self.builder.body[value].ty,
                    Parsed::Inst(inst) | Parsed::Phi(inst, _) | Parsed::Terminator(inst, _) => inst.ty,
                    Parsed::Other(ty) => ty,
                };
                let inst = self.pass_through(first..self.tokens.position, ty)?;
                self.builder.push(inst)
            }
        };
        self.annotate_new(block, earlier, self.tokens.span_from(start))?;
        match (self.builder.body[value].ty, name) {
            (Type::Void, None) => Ok(()),
            (Type::Void, Some(_)) => Err(Diagnostic::new(
                name_span,
                "this instruction gives no value to name",
                "remove the name and the `=`",
            )),
            (_, name) => {
                let name = self.numbered(name);
                self.builder.define(name, value, name_span)
            }
        }
    }

    /// Reads the attachments. All new instructions get the location, and the last gets the rest.
    fn annotate_new(&mut self, block: Block, earlier: usize, span: Span) -> Result<()> {
        let (mut location, mut attachments) = (None, Vec::new());
        while self.tokens.eat(",") {
            let attachment = self.attachment()?;
            if &*attachment.kind == "dbg" { location = Some(attachment.node) } else { attachments.push(attachment) }
        }
        let body = &mut self.builder.body;
        let new = &body.blocks[block].insts[earlier..];
        for &value in new {
            let inst = &mut body.values[value];
            (inst.location, inst.span) = (location, span);
            inst.flags &= Flags::meaningful(inst.op, inst.ty);
        }
        let Some(inst) = new.last().map(|&last| &mut body.values[last]) else { return Ok(()) };
        for (flag, kind) in Flags::ATTACHMENTS {
            if matches!(inst.op, Op::Load(_)) && attachments.extract_if(.., |other| &*other.kind == kind).count() > 0 {
                inst.flags |= flag;
            }
        }
        if !attachments.is_empty() {
            Arc::<Notes>::make_mut(inst.notes.get_or_insert_default()).attachments = attachments;
        }
        Ok(())
    }

    pub(super) fn flags(&mut self) -> Flags {
        std::iter::from_fn(|| self.tokens.eat_with(Flags::from_word)).collect()
    }

    /// Takes a comma if another operand follows it.
    pub(super) fn more_operands(&mut self) -> bool {
        self.tokens.kind_at(self.tokens.position + 1) != Kind::MetadataName && self.tokens.eat(",")
    }

    /// `N` operands, each with its type.
    pub(super) fn typed_operands<const N: usize>(&mut self) -> Result<[Value; N]> {
        let mut values = [Value::default(); N];
        for (index, value) in values.iter_mut().enumerate() {
            if index > 0 {
                self.tokens.expect(",")?;
            }
            *value = self.typed_operand()?;
        }
        Ok(values)
    }

    pub(super) fn type_of(&self, value: Value) -> Type {
        self.builder.body[value].ty
    }

    fn instruction(&mut self) -> Result<Parsed> {
        let (start, span) = (self.tokens.position, self.tokens.span());
        if self.tokens.kind() == Kind::Record && self.tokens.kind_at(start + 1) == Kind::OpenRound {
            self.tokens.position = self.tokens.after(start + 1);
            return Ok(Parsed::Other(Type::Void));
        }
        let inst = match self.tokens.take() {
            word if is_math(word) => self.math(word)?,
            "getelementptr" => return self.element_pointer(start),
            "load" => self.load()?,
            "store" => self.store()?,
            "alloca" => self.alloca()?,
            "atomicrmw" => self.atomic()?,
            "cmpxchg" => self.compare_exchange(span)?,
            "fence" => Inst::new(Op::Fence(self.synchronization()?), Type::Void, &[]),
            "call" => self.call(None)?,
            tail @ ("tail" | "musttail" | "notail") => {
                self.tokens.expect("call").and_then(|()| self.call(Some(tail)))?
            }
            "extractvalue" => self.extract_value()?,
            "insertvalue" => self.insert_value()?,
            "extractelement" => {
                let args @ [vector, _] = self.typed_operands()?;
                Inst::new(Op::ExtractLane, self.type_of(vector).lane().map_or(Type::I32, Type::from), &args)
            }
            "insertelement" => {
                let args @ [vector, _, _] = self.typed_operands()?;
                Inst::new(Op::InsertLane, self.type_of(vector), &args)
            }
            "shufflevector" => {
                let args @ [first, _, mask] = self.typed_operands()?;
                let ty = self.type_of(first).lane().map_or(Type::I32, |lane| self.type_of(mask).with_lane(lane));
                Inst::new(Op::PickLanes, ty, &args)
            }
            word @ ("va_arg" | "ptrtoaddr") => {
                self.typed_operand()?;
                self.tokens.expect(if word == "va_arg" { "," } else { "to" })?;
                return Ok(Parsed::Other(self.ty()?));
            }
            "phi" => return self.phi(),
            word @ ("br" | "switch" | "ret" | "unreachable") => return self.terminator(word),
            word @ ("invoke" | "callbr" | "indirectbr" | "resume" | "landingpad" | "catchswitch" | "catchret"
            | "catchpad" | "cleanuppad" | "cleanupret") => return Err(unsupported(span, &format!("`{word}`"))),
            _ => {
                self.tokens.position = start;
                return Err(self.tokens.expected("an instruction"));
            }
        };
        Ok(Parsed::Inst(inst))
    }

    /// The opcode of a word that [`is_math`]; for a comparison, with the predicate that follows.
    pub(super) fn math_opcode(&mut self, word: &str) -> Result<Opcode> {
        if let Some(opcode) = Opcode::from_name(word) {
            return Ok(opcode);
        }
        let shape = if word == "icmp" { Shape::IntCompare } else { Shape::FloatCompare };
        self.tokens.expect_with("a comparison's predicate", |predicate| {
            let is_it =
                |op: &&Opcode| op.shape() == shape && matches!(op.spelling(), Spelling::Predicate(p) if p == predicate);
            Opcode::ALL.iter().find(is_it).copied()
        })
    }

    fn math(&mut self, word: &str) -> Result<Inst> {
        let flags = self.flags();
        let opcode = self.math_opcode(word)?;
        let mut ty = self.ty()?;
        let mut inst = Inst { flags, ..Inst::new(opcode, ty, &[self.operand(ty)?]) };
        for _ in 1..opcode.shape().arity() {
            self.tokens.expect(",")?;
            if opcode == Opcode::Select {
                ty = self.ty()?;
            }
            inst.args.push(self.operand(ty)?);
        }
        inst.ty = match opcode.shape() {
            Shape::Cast => self.tokens.expect("to").and_then(|()| self.ty())?,
            shape => shape.result(ty),
        };
        self.passes_through |= self.is_opaque(inst.ty);
        Ok(inst)
    }

    /// Extracts along the indices that follow, but for the last. Gives each aggregate on the way with its index.
    fn field_path(&mut self, mut whole: Value) -> Result<Vec<(Value, u32, Type)>> {
        let mut path = Vec::new();
        self.tokens.expect(",")?;
        loop {
            let ty = self.type_of(whole);
            let (index, field) = self.tokens.expect_with("the index of a field of this type", |text| {
                let index: u32 = text.parse().ok()?;
                Some((index, self.module.field(ty, index.into())?))
            })?;
            path.push((whole, index, field));
            if !self.more_operands() {
                return Ok(path);
            }
            whole = self.builder.push(Inst::new(Op::Extract(index), field, &[whole]));
        }
    }

    fn extract_value(&mut self) -> Result<Inst> {
        let whole = self.typed_operand()?;
        let path = self.field_path(whole)?;
        let (inner, index, field) = path[path.len() - 1];
        Ok(Inst::new(Op::Extract(index), field, &[inner]))
    }

    fn insert_value(&mut self) -> Result<Inst> {
        let [whole, mut part] = self.typed_operands()?;
        let path = self.field_path(whole)?;
        for &(inner, index, _) in path[1..].iter().rev() {
            part = self.builder.push(Inst::new(Op::Insert(index), self.type_of(inner), &[inner, part]));
        }
        Ok(Inst::new(Op::Insert(path[0].1), self.type_of(whole), &[whole, part]))
    }

    fn block_name(&mut self) -> Result<Block> {
        let span = self.tokens.span();
        Ok(self.builder.label(self.tokens.name(Kind::Local, "a block's name")?, span))
    }

    fn label(&mut self) -> Result<Block> {
        self.tokens.expect("label")?;
        self.block_name()
    }

    fn next_label(&mut self) -> Result<Block> {
        self.tokens.expect(",")?;
        self.label()
    }

    fn phi(&mut self) -> Result<Parsed> {
        let mut inst = Inst { flags: self.flags(), ..Inst::new(Op::Phi, Type::Void, &[]) };
        inst.ty = self.ty()?;
        let mut sources = Vec::new();
        while if sources.is_empty() { self.tokens.text() == "[" } else { self.more_operands() } {
            self.tokens.expect("[")?;
            inst.args.push(self.operand(inst.ty)?);
            self.tokens.expect(",")?;
            sources.push(self.block_name()?);
            self.tokens.expect("]")?;
        }
        Ok(Parsed::Phi(inst, sources))
    }

    fn terminator(&mut self, word: &str) -> Result<Parsed> {
        let (op, args, targets) = match word {
            "br" if self.tokens.text() == "label" => (Op::Jump, vec![], vec![self.label()?]),
            "br" => (Op::Branch, vec![self.typed_operand()?], vec![self.next_label()?, self.next_label()?]),
            "switch" => {
                let (mut args, mut targets) = (vec![self.typed_operand()?], vec![self.next_label()?]);
                self.tokens.expect("[")?;
                while !self.tokens.eat("]") {
                    args.push(self.typed_operand()?);
                    targets.push(self.next_label()?);
                }
                (Op::Switch, args, targets)
            }
            "ret" => match self.result_type()? {
                Type::Void => (Op::Return, vec![], vec![]),
                ty => (Op::Return, vec![self.operand(ty)?], vec![]),
            },
            _ => (Op::Unreachable, vec![], vec![]),
        };
        Ok(Parsed::Terminator(Inst::new(op, Type::Void, &args), targets))
    }
}
