//! Building instructions, and the casts between a register's bits and what they stand for.

use super::super::syntax::Format;
use super::Lifter;
use warpsat_ir::{Inst, Op, Opcode, Type, Value};

impl Lifter<'_, '_, '_> {
    pub(super) fn inst(&self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Inst {
        Inst { span: self.span, location: self.location, ..Inst::new(op, ty, args) }
    }

    pub(super) fn push(&mut self, op: impl Into<Op>, ty: Type, args: &[Value]) -> Value {
        self.body.push(self.block, self.inst(op, ty, args))
    }

    /// An operation that is no cast.
    pub(super) fn math(&mut self, opcode: Opcode, args: &[Value]) -> Value {
        self.push(opcode, opcode.shape().result(self.body[args[args.len() - 1]].ty), args)
    }

    pub(super) fn with(&mut self, opcode: Opcode, value: Value, constant: i64) -> Value {
        let constant = self.body.int(self.body[value].ty, constant);
        self.math(opcode, &[value, constant])
    }

    /// The bits of a scalar or a vector, as an integer.
    pub(super) fn bits_of(&mut self, value: Value) -> Value {
        let bits = Type::Int(self.width(self.body[value].ty));
        match self.body[value].ty {
            Type::Ptr(_) => self.push(Opcode::PtrToInt, bits, &[value]),
            _ => self.bitcast(value, bits),
        }
    }

    /// The low bits of an integer, as a value of this type.
    pub(super) fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if let Type::Ptr(_) = ty {
            return self.push(Opcode::IntToPtr, ty, &[value]);
        }
        let value = self.resize(value, self.width(ty), false);
        self.bitcast(value, ty)
    }

    pub(super) fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        let inst = &self.body[value];
        match inst.op {
            _ if inst.ty == ty => value,
            Op::Math(Opcode::Bitcast) if self.body[inst.args[0]].ty == ty => inst.args[0],
            op @ Op::Bits(_) if !matches!(ty, Type::Vector(..)) => self.body.constant(op, ty, &[]),
            _ => self.push(Opcode::Bitcast, ty, &[value]),
        }
    }

    pub(super) fn width(&self, ty: Type) -> u32 {
        let module = &*self.unit.module;
        ty.lane().map_or(0, |lane| module.scalar_bits(lane)) * module.parts(ty).unwrap_or(1) as u32
    }

    pub(super) fn resize(&mut self, value: Value, bits: u32, is_signed: bool) -> Value {
        let (from, ty) = (self.width(self.body[value].ty), Type::Int(bits));
        match self.body[value].op {
            _ if from == bits => value,
            Op::Bits(_)
                if bits <= 64
                    && (is_signed || bits < from)
                    && let Some(constant) = self.body.signed(value) =>
            {
                self.body.int(ty, constant)
            }
            Op::Bits(constant) if bits <= 64 && bits > from => self.body.int(ty, constant as i64),
            _ if bits < from => self.push(Opcode::Trunc, ty, &[value]),
            _ => self.push(if is_signed { Opcode::SExt } else { Opcode::ZExt }, ty, &[value]),
        }
    }

    /// A vector of these scalars.
    pub(super) fn vector(&mut self, lanes: &[Value], format: Format) -> Option<Value> {
        let ty = Type::Vector(format.ty().lane()?, lanes.len() as u16);
        let empty = self.body.poison(ty);
        Some((0..).zip(lanes).fold(empty, |vector, (index, &lane)| {
            let index = self.body.int(Type::I32, index);
            self.push(Op::InsertLane, ty, &[vector, lane, index])
        }))
    }

    pub(super) fn lane(&mut self, vector: Value, index: usize, format: Format) -> Value {
        let index = self.body.int(Type::I32, index as i64);
        self.push(Op::ExtractLane, format.ty(), &[vector, index])
    }
}
