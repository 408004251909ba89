//! Addresses, stack slots, loads, stores and atomics.

use super::instructions::Parsed;
use super::{Kind, Parser};
use crate::Result;
use warpsat_ir::{
    Access, Aggregate, Align, Diagnostic, Inst, Named, Op, Ordering, Scalar, Scope, Space, Span, Synchronization, Type,
    Update, Value,
};

/// One addition of a `getelementptr`.
#[derive(Clone, Copy)]
pub enum Step {
    Bytes(i64),
    /// The index at this position, times a size.
    Scaled(usize, u64),
}

impl Parser<'_> {
    /// The additions for these indices, of which the constant ones are known.
    ///
    /// Only neighbouring constants are summed. Each pointer on the way is then one that `inbounds` spoke of.
    pub(super) fn steps(&self, source: Type, indices: &[Option<i64>], span: Span) -> Result<Vec<Step>> {
        let (mut steps, mut ty) = (Vec::new(), source);
        for (position, &index) in indices.iter().enumerate() {
            let aggregate = if let Type::Aggregate(id) = ty { Some(&self.module.aggregates[id]) } else { None };
            let (part, offset) = match (aggregate, ty) {
                _ if position == 0 => (Some(ty), None),
                (Some(Aggregate::Array { element, .. }), _) => (Some(*element), None),
                (_, Type::Vector(lane, _)) => (Some(lane.into()), None),
                _ => {
                    let field = index.map_or(u64::MAX, |index| index as u64);
                    let part = self.module.field(ty, field);
                    (part, part.map(|_| self.module.field_offset(ty, field) as i64))
                }
            };
            ty = part.ok_or_else(|| {
                let message = format!("index {} selects no part of {}", position + 1, self.module.type_name(ty));
                Diagnostic::new(
                    span,
                    message,
                    "select a struct's field with a constant that is below the number of fields",
                )
            })?;
            let size = self.module.size(ty);
            match (offset.or(index.map(|index| index.wrapping_mul(size as i64))), steps.last_mut()) {
                (Some(bytes), Some(Step::Bytes(sum))) => *sum = sum.wrapping_add(bytes),
                (Some(bytes), _) => steps.push(Step::Bytes(bytes)),
                (None, _) => steps.push(Step::Scaled(position, size)),
            }
        }
        steps.retain(|step| !matches!(step, Step::Bytes(0) | Step::Scaled(_, 0)));
        Ok(steps)
    }

    pub(super) fn step(&mut self, pointer: Value, step: &Step, indices: &[Value]) -> Inst {
        let ty = self.type_of(pointer);
        let (index, scale) = match *step {
            Step::Scaled(position, scale) => (indices[position], scale),
            Step::Bytes(bytes) => {
                let is_narrow = ty.space().is_some_and(|space| self.module.pointer_bits(space) == 32);
                (self.builder.body.int(if is_narrow { Type::I32 } else { Type::I64 }, bytes), 1)
            }
        };
        Inst::new(Op::PtrAdd { scale }, ty, &[pointer, index])
    }

    pub(super) fn element_pointer(&mut self, start: usize) -> Result<Parsed> {
        let flags = self.flags();
        let source = self.ty()?;
        self.tokens.expect(",")?;
        let base = self.typed_operand()?;
        let mut indices = Vec::new();
        while self.more_operands() {
            indices.push(self.typed_operand()?);
        }
        let span = self.tokens.span_from(start);
        let mut types = indices.iter().map(|&index| self.type_of(index));
        let are_integers = types.clone().all(|ty| matches!(ty.lane(), Some(Scalar::Int(_))));
        let Some(lane @ Scalar::Ptr(_)) = self.type_of(base).lane().filter(|_| are_integers) else {
            return Err(Diagnostic::new(span, "ill-formed `getelementptr`", "give it a pointer, and integer indices"));
        };
        let is_vector = |ty: &Type| matches!(ty, Type::Vector(..));
        if let Some(vector) = Some(self.type_of(base)).filter(is_vector).or(types.find(is_vector)) {
            return Ok(Parsed::Other(vector.with_lane(lane)));
        }
        let known: Vec<_> = indices.iter().map(|&index| self.builder.body.signed(index)).collect();
        let mut steps = self.steps(source, &known, span)?;
        // The placeholder for a later value, which is poison for now, cannot take a second name.
        if steps.is_empty() && self.builder.body[base].op == Op::Poison {
            steps.push(Step::Bytes(0));
        }
        Ok(Parsed::Same(steps.iter().fold(base, |pointer, step| {
            let inst = self.step(pointer, step, &indices);
            self.builder.push(Inst { flags, ..inst })
        })))
    }

    /// Takes a comma if this word follows it.
    fn comma_before(&mut self, word: &str) -> bool {
        self.tokens.text_at(self.tokens.position + 1) == word && self.tokens.eat(",")
    }

    fn stated_alignment(&mut self) -> Result<Option<Align>> {
        (self.comma_before("align") && self.tokens.eat("align")).then(|| self.alignment()).transpose()
    }

    pub(super) fn alloca(&mut self) -> Result<Inst> {
        self.passes_through |= self.tokens.eat("inalloca") | self.tokens.eat("swifterror");
        let ty = self.ty()?;
        let has_count = !matches!(self.tokens.text_at(self.tokens.position + 1), "align" | "addrspace");
        let count = (has_count && self.more_operands()).then(|| self.typed_operand()).transpose()?;
        let count = count.filter(|&count| self.builder.body[count].op != Op::Bits(1));
        let align = self.stated_alignment()?.unwrap_or(self.module.align(ty));
        let space = if self.comma_before("addrspace") { self.address_space()? } else { Space::GENERIC };
        Ok(Inst::new(Op::Alloca { ty, align }, Type::Ptr(space), count.as_slice()))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.tokens.expect_with("an ordering, such as `monotonic`", |word| {
            Ordering::NAMES.iter().map(|entry| entry.0).find(|ordering| ordering.llvm_word() == word)
        })
    }

    /// An optional scope, and an ordering.
    pub(super) fn synchronization(&mut self) -> Result<Synchronization> {
        let mut sync = Synchronization::default();
        if self.tokens.eat("syncscope") {
            self.tokens.expect("(")?;
            let word = self.string()?;
            self.tokens.expect(")")?;
            // Where two scopes have one word, it means the wider.
            let mut scopes = Scope::NAMES.iter().rev().flat_map(|entry| [(entry.0, false), (entry.0, true)]);
            match scopes.find(|&(scope, one_space)| scope.llvm_word(self.module.vendor, one_space) == *word) {
                Some(found) => (sync.scope, sync.one_space) = found,
                None => self.passes_through = true,
            }
        }
        Ok(Synchronization { ordering: self.ordering()?, ..sync })
    }

    /// The alignment that ends an access of a `ty`.
    fn access(&mut self, ty: Type, volatile: bool, sync: Synchronization) -> Result<Access> {
        self.passes_through |= self.is_opaque(ty);
        Ok(Access { align: self.stated_alignment()?.unwrap_or(self.module.align(ty)), volatile, sync })
    }

    fn ordered_if(&mut self, is_atomic: bool) -> Result<Synchronization> {
        if is_atomic { self.synchronization() } else { Ok(Synchronization::default()) }
    }

    pub(super) fn load(&mut self) -> Result<Inst> {
        let (is_atomic, volatile) = (self.tokens.eat("atomic"), self.tokens.eat("volatile"));
        let ty = self.ty()?;
        self.tokens.expect(",")?;
        let (pointer, sync) = (self.typed_operand()?, self.ordered_if(is_atomic)?);
        Ok(Inst::new(Op::Load(self.access(ty, volatile, sync)?), ty, &[pointer]))
    }

    pub(super) fn store(&mut self) -> Result<Inst> {
        let (is_atomic, volatile) = (self.tokens.eat("atomic"), self.tokens.eat("volatile"));
        let ([value, pointer], sync) = (self.typed_operands()?, self.ordered_if(is_atomic)?);
        Ok(Inst::new(Op::Store(self.access(self.type_of(value), volatile, sync)?), Type::Void, &[pointer, value]))
    }

    pub(super) fn atomic(&mut self) -> Result<Inst> {
        let volatile = self.tokens.eat("volatile");
        let update = Update::from_word(self.tokens.expect_kind(Kind::Word, "an atomic operation")?);
        let (args @ [_, value], mut sync) = (self.typed_operands()?, self.synchronization()?);
        self.passes_through |= update.is_none();
        if self.mislabels_atomics
            && !self.passes_through
            && sync == Synchronization::new(Ordering::SeqCst, Scope::System)
        {
            sync = Synchronization::new(Ordering::Relaxed, Scope::Device);
            self.module.relaxed_clang_atomics = true;
        }
        let ty = self.type_of(value);
        Ok(Inst::new(Op::Atomic(update.unwrap_or(Update::Exchange), self.access(ty, volatile, sync)?), ty, &args))
    }

    pub(super) fn compare_exchange(&mut self, span: Span) -> Result<Inst> {
        let (weak, volatile) = (self.tokens.eat("weak"), self.tokens.eat("volatile"));
        let args @ [_, _, new] = self.typed_operands()?;
        let (sync, failure, ty) = (self.synchronization()?, self.ordering()?, self.type_of(new));
        let op = Op::CompareExchange { access: self.access(ty, volatile, sync)?, failure, weak };
        Ok(Inst::new(op, self.types.with_success(&mut self.module, ty, span)?, &args))
    }
}
