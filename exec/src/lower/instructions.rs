//! The IR's own operations.

use super::{Lowered, Lowering, parts_of};
use crate::code::{
    AccessKind, Action, Alignment, Barrier, Constant, MemoryAccess, Offset, Pointer, Reg, Regs, Special,
};
use crate::memory::function_address;
use smallvec::smallvec;
use std::ops::Range;
use warpsat_ir::evaluate::sign_extend;
use warpsat_ir::{Access, Flags, Inst, Op, Opcode, Referent, Scalar, Shape, Space, Type, Value};

impl Lowering<'_> {
    pub(super) fn instruction(&mut self, value: Value) -> Lowered {
        let inst = &self.body[value];
        let args = &inst.args[..];
        Ok(match inst.op {
            Op::Math(opcode) => self.arithmetic(opcode, inst)?,
            Op::PtrAdd { scale } => {
                let pointer = self.pointer(args[0])?;
                let (index, index_bits) = self.pieces(args[1])?[0];
                let pointer_bits = self.module.pointer_bits(pointer.space).min(64);
                let index_bits = index_bits.min(pointer_bits);
                let offset = Offset { pointer, pointer_bits, index, index_bits, scale, flags: inst.flags };
                smallvec![self.define(|to| Action::Offset(to, offset))]
            }
            Op::Extract(index) => self.get(args[0])?[self.field(args[0], index)?].into(),
            Op::Insert(index) => {
                let (mut registers, field) = (self.get(args[0])?, self.field(args[0], index)?);
                registers[field].copy_from_slice(&self.get(args[1])?);
                registers
            }
            Op::ExtractLane => {
                let lanes = self.lanes(args[0])?;
                smallvec![self.pick(&lanes, args[1])?]
            }
            Op::InsertLane => self.insert_lane(args[0], args[1], args[2])?,
            Op::PickLanes => {
                let lanes = [self.lanes(args[0])?, self.lanes(args[1])?].concat();
                let (choices, count) = (&self.body[args[2]], self.module.parts(inst.ty).unwrap_or(0) as usize);
                let choice = |index: usize| choices.args.get(index).copied().unwrap_or(args[2]);
                (0..count).map(|index| self.pick(&lanes, choice(index))).collect::<Lowered>()?
            }
            Op::Index(index, axis) => smallvec![self.special(Special::Index(index, axis))],
            Op::Alloca { ty, align } => {
                let count = args.first().map_or(Ok(self.bits(1)), |&count| self.scalar(count))?;
                smallvec![self.alloca(self.module.size(ty), count, align.bytes(), inst.ty.space().unwrap_or_default())]
            }
            Op::Load(access) => self.access_at(value, AccessKind::Load, access, None)?,
            Op::Store(access) => self.access_at(value, AccessKind::Store, access, Some(args[1]))?,
            Op::Atomic(update, access) => self.access_at(value, AccessKind::Update(update), access, Some(args[1]))?,
            Op::CompareExchange { access, failure, .. } => {
                let expected = self.scalar(args[1])?;
                let old =
                    self.access_at(value, AccessKind::CompareExchange { expected, failure }, access, Some(args[2]))?[0];
                smallvec![old, self.plain(Opcode::Eq, Type::I64, &[old, expected])]
            }
            Op::Fence(sync) => self.effect(Action::Fence(sync)),
            Op::Barrier => {
                let barrier = self.barrier(Alignment::Block);
                self.effect(Action::Barrier(barrier))
            }
            Op::Call(id) if self.module.functions[id].body.is_none() => {
                self.intrinsic(&self.module.functions[id].symbol.name, value)?
            }
            Op::Call(id) => {
                self.referents.push(Referent::Function(id));
                let callee = self.bits(function_address(id));
                let fixed = self.module.functions[id].params.len().min(args.len());
                self.call(callee, &args[..fixed], inst.ty)?
            }
            Op::CallIndirect => {
                let callee = self.scalar(args[args.len() - 1])?;
                self.call(callee, &args[..args.len() - 1], inst.ty)?
            }
            Op::Asm(id) => self.assembly(&self.module.asms[id], inst)?,
            Op::Opaque(id) => match self.module.templates[id].pieces.join("...") {
                text if text.contains("@llvm.experimental.noalias.scope.decl") => Regs::new(),
                text => return Err(format!("`{:.80}`", text.escape_debug().to_string())),
            },
            _ => return Err("this instruction".into()),
        })
    }

    /// Emits a step that has no result.
    pub(super) fn effect(&mut self, action: Action) -> Regs {
        self.emit(action);
        Regs::new()
    }

    /// Barrier 0, for the whole block.
    pub(super) fn barrier(&mut self, alignment: Alignment) -> Barrier {
        Barrier { id: self.bits(0), threads: None, waits: true, alignment, needs_fences: false, tally: None }
    }

    fn call(&mut self, callee: Reg, args: &[Value], result: Type) -> Lowered {
        let results: Regs = parts_of(self.module, result)?.iter().map(|_| self.fresh()).collect();
        let args = self.all(args)?;
        self.emit(Action::Call { callee, args, results: results.clone() });
        Ok(results)
    }

    /// Which of an aggregate's registers hold a field.
    fn field(&self, aggregate: Value, index: u32) -> Lowered<Range<usize>> {
        let mut range = 0..0;
        for field in (0..=index).filter_map(|index| self.module.field(self.body[aggregate].ty, index.into())) {
            range = range.end..range.end + parts_of(self.module, field)?.len();
        }
        Ok(range)
    }

    fn lanes(&mut self, vector: Value) -> Lowered {
        let lanes = self.get(vector)?;
        let is_narrow = self.module.parts(self.body[vector].ty) == Some(lanes.len() as u64);
        if is_narrow { Ok(lanes) } else { Err("vectors of integers wider than 64 bits".into()) }
    }

    fn pick(&mut self, lanes: &[Reg], index: Value) -> Lowered<Reg> {
        let poison = self.constant(Constant::Poison);
        Ok(match self.body[index].op {
            Op::Bits(index) => lanes.get(index as usize).copied().unwrap_or(poison),
            Op::Zeros => lanes[0],
            Op::Undef | Op::Poison => poison,
            _ => {
                let index = self.scalar(index)?;
                (0..).zip(lanes).fold(poison, |others, (number, &lane)| self.choose_if(index, number, lane, others))
            }
        })
    }

    fn choose_if(&mut self, index: Reg, number: u64, first: Reg, second: Reg) -> Reg {
        let is_chosen = self.formula(&[index], move |[index, ..]| (index == number).into());
        self.select(is_chosen, first, second)
    }

    fn insert_lane(&mut self, vector: Value, lane: Value, index: Value) -> Lowered {
        let (mut lanes, new) = (self.lanes(vector)?, self.scalar(lane)?);
        if let Op::Bits(index) = self.body[index].op
            && let Some(lane) = lanes.get_mut(index as usize)
        {
            *lane = new;
            return Ok(lanes);
        }
        let index = self.scalar(index)?;
        let index = self.keep_in_range(smallvec![index], Type::I64, Some(vec![0, lanes.len() as i64]))[0];
        Ok((0..).zip(lanes).map(|(number, old)| self.choose_if(index, number, new, old)).collect())
    }

    /// An access at the instruction's first operand, of the type of `operand` or else of the result.
    pub(super) fn access_at(
        &mut self,
        value: Value,
        kind: AccessKind,
        access: Access,
        operand: Option<Value>,
    ) -> Lowered {
        let inst = &self.body[value];
        let (pointer, operands) = (self.pointer(inst.args[0])?, self.all(operand.as_slice())?);
        let ty = self.body[operand.unwrap_or(value)].ty;
        let results = self.access(kind, pointer, access, ty, operands)?;
        self.adjust_access(inst.flags, self.used.contains(&value));
        Ok(results)
    }

    /// Gives the access that was just emitted its marks, and says whether its result is used.
    pub(super) fn adjust_access(&mut self, flags: Flags, used: bool) {
        if let Some(Action::Access(access)) = self.steps.last_mut().map(|step| &mut step.action) {
            access.flags |= flags;
            access.used &= used;
        }
    }

    /// An access whose result counts as used.
    pub(super) fn access(
        &mut self,
        kind: AccessKind,
        pointer: Pointer,
        access: Access,
        ty: Type,
        operands: Regs,
    ) -> Lowered {
        let (parts, size) = (parts_of(self.module, ty)?, self.module.store_size(ty));
        if matches!(ty, Type::Vector(Scalar::Int(bits), _) if !bits.is_multiple_of(8)) {
            return Err(format!("how {} lies in memory", self.module.type_name(ty)));
        } else if !matches!(pointer.space.0, 0 | 1 | 3..=5 | 101) {
            return Err(format!("address space {}", pointer.space.0));
        }
        let used = kind != AccessKind::Store;
        let results: Regs = parts.iter().filter(|_| used).map(|_| self.fresh()).collect();
        // Constant memory does not change during a launch, even if another pointer leads to it.
        let flags = if pointer.space == Space::CONSTANT { Flags::INVARIANT } else { Flags::empty() };
        let access =
            MemoryAccess { kind, pointer, access, flags, size, parts, operands, results: results.clone(), used };
        self.emit(Action::Access(Box::new(access)));
        Ok(results)
    }

    fn arithmetic(&mut self, opcode: Opcode, inst: &Inst) -> Lowered {
        let args = inst.args.iter().map(|&arg| self.get(arg)).collect::<Lowered<Vec<_>>>()?;
        let (from, parts) = (self.body[inst.args[0]].ty, parts_of(self.module, inst.ty)?);
        let (source, widths) = (self.pieces(inst.args[0])?, parts.iter().map(|part| part.bits));
        let space = |ty: Type| if let Some(Scalar::Ptr(space)) = ty.lane() { space } else { Space::GENERIC };
        let is_wide = |ty: Type| matches!(ty.lane(), Some(Scalar::Int(65..)));
        Ok(match opcode {
            Opcode::Select => {
                let condition = |index: usize| args[0][index * args[0].len() / parts.len()];
                (0..parts.len()).map(|index| self.select(condition(index), args[1][index], args[2][index])).collect()
            }
            Opcode::Freeze => {
                source.iter().map(|&(from, bits)| self.define(|to| Action::Freeze { to, from, bits })).collect()
            }
            Opcode::Bitcast => self.repack(&source, widths),
            Opcode::SpaceCast => {
                args[0].iter().map(|&lane| self.cast_space(lane, space(from), space(inst.ty))).collect()
            }
            _ if is_wide(from) || is_wide(inst.ty) => match (opcode, from) {
                (Opcode::ZExt | Opcode::Trunc, Type::Int(_)) => self.repack(&source, widths),
                (Opcode::SExt, Type::Int(_)) => {
                    let (top, bits) = source[source.len() - 1];
                    let sign = self.formula(&[top], move |[top, ..]| (sign_extend(top, bits) >> 63) as u64);
                    self.repack(&[source, vec![(sign, 64); parts.len()]].concat(), widths)
                }
                (_, Type::Int(bits @ ..=128)) if args.len() == 2 => self.wide(opcode, bits, &args.concat())?,
                _ => return Err(format!("`{}` on {}", opcode.name(), self.module.type_name(from))),
            },
            Opcode::PtrToInt | Opcode::IntToPtr => {
                source.iter().zip(widths).flat_map(|(&lane, bits)| self.repack(&[lane], [bits])).collect()
            }
            _ => {
                let from = parts_of(self.module, from)?[0].ty;
                let lane = |index: usize| args.iter().map(|arg| arg[index]).collect::<Regs>();
                parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| self.math(opcode, inst.flags, from, part.ty, &lane(index)))
                    .collect()
            }
        })
    }

    /// The usual operations on integers of 65 to 128 bits, without their flags.
    fn wide(&mut self, opcode: Opcode, bits: u32, args: &[Reg]) -> Lowered {
        use Opcode::*;
        // Operands are shifted to the top, where signs and carries work as they do at 128 bits.
        let compute: fn(u128, u128, u32) -> u128 = match opcode {
            Add => |a, b, _| a.wrapping_add(b),
            Sub => |a, b, _| a.wrapping_sub(b),
            Mul => |a, b, unused| a.wrapping_mul(b >> unused),
            And => |a, b, _| a & b,
            Or => |a, b, _| a | b,
            Xor => |a, b, _| a ^ b,
            Shl => |a, b, unused| a.wrapping_shl((b >> unused) as u32),
            LShr => |a, b, unused| a.wrapping_shr((b >> unused) as u32),
            AShr => |a, b, unused| (a as i128).wrapping_shr((b >> unused) as u32) as u128,
            _ if opcode.shape() == Shape::IntCompare => {
                let is_high_equal = self.plain(Eq, Type::I64, &[args[1], args[3]]);
                let unsigned =
                    [(Slt, Ult), (Sle, Ule), (Sgt, Ugt), (Sge, Uge)].into_iter().find(|pair| pair.0 == opcode);
                let low = self.plain(unsigned.map_or(opcode, |pair| pair.1), Type::I64, &[args[0], args[2]]);
                let high = self.plain(opcode, Type::Int(bits - 64), &[args[1], args[3]]);
                return Ok(smallvec![self.select(is_high_equal, low, high)]);
            }
            _ => return Err(format!("`{}` on i{bits}", opcode.name())),
        };
        let unused = 128 - bits;
        let join = move |low: u64, high: u64| (u128::from(high) << 64 | u128::from(low)) << unused;
        let half = |shift: u32| {
            move |[a, b, c, d]: [u64; 4]| (compute(join(a, b), join(c, d), unused) >> unused >> shift) as u64
        };
        Ok(smallvec![self.formula(args, half(0)), self.formula(args, half(64))])
    }
}
