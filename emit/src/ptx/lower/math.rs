//! The operations of the opcode table, and the pairs of them that one PTX instruction does.

use super::super::code::{Val, Vals};
use super::{Lowering, Result};
use crate::scalars::*;
use smallvec::{SmallVec, smallvec};
use warpsat_ir::Opcode::{self, *};
use warpsat_ir::{Flags, Float, Inst, Op, Shape, Type, Value};

impl<'a> Lowering<'a> {
    pub(super) fn math(&mut self, opcode: Opcode) -> Result<Vals> {
        let (inst, code) = (self.inst(), self.code);
        let (args, from) = (&inst.args[..], self.body[inst.args[0]].ty);
        let all_parts = || args.iter().map(|&arg| self.parts(arg)).collect::<SmallVec<[Vals; 3]>>();
        if let Some(fused) = self.fused(opcode) {
            return Ok(fused);
        }
        let lanes = match (opcode, opcode.shape(), float_of(from)) {
            (Select, ..) if let Type::Float(kind) = inst.ty => {
                self.lanewise(args, |x| code.select_float(kind, x[0], x[1], x[2]))
            }
            _ if let Some(parts) = self.on_parts(opcode) => return Ok(parts),
            (SpaceCast, ..) => self.space_cast()?,
            (_, Shape::Float(_), Some(kind)) => return Ok(self.float_parts(opcode, kind, &all_parts())),
            _ => self.on_lanes(opcode),
        };
        Ok(self.of_lanes(lanes))
    }

    /// Float arithmetic on parts of the current instruction's type, two packed lanes at once where PTX can.
    fn float_parts(&self, opcode: Opcode, kind: Float, operands: &[Vals]) -> Vals {
        let (Inst { ty, flags, .. }, code) = (self.inst(), self.code);
        if self.unit.shapes.is_packed(*ty) && code.has_float_instruction(opcode, kind) {
            return zip_lanes(operands, |x| code.float_instruction(opcode, kind, true, *flags, x));
        }
        let lanes: SmallVec<[Vals; 3]> = operands.iter().map(|parts| self.unpack(parts.clone(), *ty)).collect();
        self.pack(zip_lanes(&lanes, |x| code.float(opcode, kind, *flags, x)), *ty)
    }

    /// Whether a value is made in the current block. Folding in one from elsewhere could repeat its work in a loop,
    /// and would keep its operands alive.
    pub(super) fn is_nearby(&self, value: Value) -> bool {
        self.facts.block_of[value] == self.facts.block_of[self.current]
    }

    /// The instruction that makes `value`, if it is nearby and is `opcode` with `flags`.
    fn nearby(&self, value: Value, opcode: Opcode, flags: Flags) -> Option<&'a Inst> {
        let inst = &self.body[value];
        (self.is_nearby(value) && inst.op == Op::Math(opcode) && inst.flags.contains(flags)).then_some(inst)
    }

    fn fused(&self, opcode: Opcode) -> Option<Vals> {
        let inst = self.inst();
        match (opcode, inst.ty) {
            (FAdd | FSub, _) if inst.flags.contains(Flags::CONTRACT) && !self.code.is_lowered => {
                self.fused_multiply_add(opcode)
            }
            (FDiv, Type::Float(kind)) if inst.flags.contains(Flags::AFN) => {
                let root = self.nearby(inst.args[1], Sqrt, Flags::AFN)?;
                let is_one =
                    self.body[inst.args[0]].op.is_constant() && self.scalar(inst.args[0]) == Val::float(kind, 1.0);
                let inverse = (is_one || inst.flags.contains(Flags::ARCP))
                    .then(|| self.code.approximate("rsqrt", kind, self.scalar(root.args[0])))?;
                let times = || self.code.float(FMul, kind, inst.flags, &[self.scalar(inst.args[0]), inverse]);
                Some(smallvec![if is_one { inverse } else { times() }])
            }
            (Add, Type::I32) => [(0, 1), (1, 0)].into_iter().find_map(|(i, other)| {
                let product =
                    self.nearby(inst.args[i], Mul, Flags::empty()).filter(|_| self.facts.uses[inst.args[i]] == 1)?;
                let [a, b, c] = [product.args[0], product.args[1], inst.args[other]].map(|value| self.scalar(value));
                Some(smallvec![self.code.multiply_add(a, b, c)])
            }),
            (Mul, Type::I64) => self.widening_product(inst.args[0], inst.args[1]).map(|product| smallvec![product]),
            (Shl, Type::I64) => {
                let count = self.body.signed(inst.args[1]).filter(|count| (1..31).contains(count))?;
                self.widening_scale(inst.args[0], 1 << count).map(|product| smallvec![product])
            }
            _ => None,
        }
    }

    fn fused_multiply_add(&self, opcode: Opcode) -> Option<Vals> {
        let inst = self.inst();
        let kind = float_of(inst.ty).filter(|&kind| self.code.has_float_instruction(Fma, kind))?;
        // Of two products, the one with fewer uses is the likelier to disappear.
        let products = (0..2).filter_map(|i| Some((i, self.nearby(inst.args[i], FMul, Flags::CONTRACT)?)));
        let (side, product) = products.min_by_key(|&(i, _)| self.facts.uses[inst.args[i]])?;
        let mut operands = [product.args[0], product.args[1], inst.args[1 - side]].map(|value| self.parts(value));
        if opcode == FSub {
            let negated = if side == 0 { 2 } else { 0 };
            operands[negated] = self.float_parts(FNeg, kind, &operands[negated..=negated]);
        }
        Some(self.float_parts(Fma, kind, &operands))
    }

    /// The 32-bit value that a 64-bit one is extended from, and whether by its sign.
    fn narrow(&self, value: Value) -> Option<(Value, bool)> {
        let inst = &self.body[value];
        let Op::Math(opcode @ (SExt | ZExt)) = inst.op else { return None };
        (self.body[inst.args[0]].ty == Type::I32).then_some((inst.args[0], opcode == SExt))
    }

    /// `value * factor` in 64 bits by `mul.wide`, if both fit 32. A 32-bit value counts as signed.
    pub(super) fn widening_scale(&self, value: Value, factor: i64) -> Option<Val> {
        let (narrow, signed) = if self.body[value].ty == Type::I32 { (value, true) } else { self.narrow(value)? };
        let fits = if signed { i32::try_from(factor).is_ok() } else { u32::try_from(factor).is_ok() };
        fits.then(|| self.code.multiply_wide(signed, self.scalar(narrow), Val::int(32, factor.into())))
    }

    fn widening_product(&self, a: Value, b: Value) -> Option<Val> {
        if let Some(factor) = self.body.signed(b) {
            return self.widening_scale(a, factor);
        }
        let ((a, signed), (b, also_signed)) = (self.narrow(a)?, self.narrow(b)?);
        (signed == also_signed).then(|| self.code.multiply_wide(signed, self.scalar(a), self.scalar(b)))
    }
}
