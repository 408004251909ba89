//! Reading values, and taking vectors and aggregates apart. Most of that only renames registers.

use super::super::code::{State, Val, Vals, put};
use super::super::shape::{Shape, lane_count};
use super::Lowering;
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;
use warpsat_ir::{Op, Opcode, Type, Value};

impl Lowering<'_> {
    pub(super) fn shape(&self, ty: Type) -> Rc<Shape> {
        self.unit.shapes.of(ty).unwrap_or_default()
    }

    pub(super) fn bits(&self, ty: Type) -> u32 {
        self.unit.shapes.lane_bits(ty)
    }

    pub(super) fn fresh(&self, ty: Type) -> Vals {
        self.shape(ty).widths.iter().map(|&bits| self.code.fresh(bits)).collect()
    }

    /// Constants and the addresses of stack slots are made anew at each use, so they hold no register in between.
    pub(super) fn parts(&self, value: Value) -> Vals {
        let (inst, code) = (&self.body[value], self.code);
        match inst.op {
            Op::Bits(bits) => smallvec![Val::int(self.bits(inst.ty), bits.into())],
            Op::Zeros | Op::Undef | Op::Poison => self.shape(inst.ty).widths.iter().map(|&w| Val::int(w, 0)).collect(),
            Op::Composite => {
                let pieces: Vals = inst.args.iter().flat_map(|&arg| self.parts(arg)).collect();
                code.regroup(&pieces, self.shape(inst.ty).widths.iter().copied())
            }
            Op::Function(id) => {
                self.unit.used_functions.borrow_mut()[id] = true;
                let address = code.fresh(64);
                put!(code, "mov.u64 {address}, {}", self.unit.names.functions[id]);
                smallvec![address]
            }
            Op::Alloca { .. } | Op::Param(_) if let Some(at) = self.object_address(value) => {
                self.depend_on(value);
                let wanted = self.state_of(value).unwrap_or(State::Generic);
                smallvec![self.pointer_in(&at, wanted, self.bits(inst.ty))]
            }
            _ => {
                self.depend_on(value);
                self.parts[value].clone()
            }
        }
    }

    pub(super) fn scalar(&self, value: Value) -> Val {
        self.parts(value)[0]
    }

    /// All of a scalar or vector of at most 128 bits.
    pub(super) fn whole(&self, value: Value) -> Val {
        self.code.join(&self.parts(value))
    }

    /// A string of bits as the parts of a type.
    pub(super) fn reshape(&self, pieces: &[Val], ty: Type) -> Vals {
        self.code.regroup(pieces, self.shape(ty).widths.iter().copied())
    }

    pub(super) fn unpack(&self, parts: Vals, ty: Type) -> Vals {
        let bits = self.bits(ty);
        if self.unit.shapes.is_packed(ty) {
            self.code.regroup(&parts, (0..lane_count(ty)).map(|_| bits))
        } else {
            parts
        }
    }

    pub(super) fn pack(&self, lanes: Vals, ty: Type) -> Vals {
        if self.unit.shapes.is_packed(ty) { self.reshape(&lanes, ty) } else { lanes }
    }

    pub(super) fn lanes(&self, value: Value) -> Vals {
        let parts = self.parts(value);
        self.unpacked.get(&value).cloned().unwrap_or_else(|| self.unpack(parts, self.body[value].ty))
    }

    /// The current instruction's parts, from its lanes.
    pub(super) fn of_lanes(&mut self, lanes: Vals) -> Vals {
        if self.unit.shapes.is_packed(self.inst().ty) {
            self.unpacked.insert(self.current, lanes.clone());
        }
        self.pack(lanes, self.inst().ty)
    }

    /// Applies `compute` to the lanes of these scalars and vectors.
    pub(super) fn lanewise<T>(&self, values: &[Value], compute: impl Fn(&[Val]) -> T) -> SmallVec<[T; 2]> {
        let operands: SmallVec<[Vals; 3]> = values.iter().map(|&value| self.lanes(value)).collect();
        zip_lanes(&operands, compute)
    }

    pub(super) fn extract(&self, field: u32) -> Vals {
        let aggregate = self.inst().args[0];
        let range = self.shape(self.body[aggregate].ty).fields[field as usize].clone();
        if self.body[aggregate].op.is_constant() {
            return self.parts(aggregate)[range].into();
        }
        self.depend_on(aggregate);
        self.parts[aggregate][range].into()
    }

    pub(super) fn insert(&self, field: u32) -> Vals {
        let inst = self.inst();
        let mut parts = self.parts(inst.args[0]);
        parts[self.shape(inst.ty).fields[field as usize].clone()].copy_from_slice(&self.parts(inst.args[1]));
        parts
    }

    /// Whether an index names this lane.
    fn picks(&self, index: Val, lane: usize) -> Val {
        match index.constant() {
            Some(known) => Val::int(1, (known == lane as u128).into()),
            None => self.code.with(Opcode::Eq, index, lane as i128),
        }
    }

    fn lane_index(&self, value: Value) -> Val {
        self.code.fit(self.scalar(value), 32)
    }

    pub(super) fn extract_lane(&self) -> Vals {
        let args = &self.inst().args;
        let (lanes, index) = (self.lanes(args[0]), self.lane_index(args[1]));
        let choose = |chosen, (i, &lane)| self.code.select(self.picks(index, i), lane, chosen);
        smallvec![lanes.iter().enumerate().skip(1).fold(lanes[0], choose)]
    }

    pub(super) fn insert_lane(&mut self) -> Vals {
        let args = &self.inst().args;
        let (lanes, new, index) = (self.lanes(args[0]), self.scalar(args[1]), self.lane_index(args[2]));
        let lanes =
            lanes.iter().enumerate().map(|(i, &old)| self.code.select(self.picks(index, i), new, old)).collect();
        self.of_lanes(lanes)
    }

    pub(super) fn pick_lanes(&mut self) -> Vals {
        let args = &self.inst().args;
        let sources: Vals = self.lanes(args[0]).into_iter().chain(self.lanes(args[1])).collect();
        let pick = |index: Val| *index.constant().and_then(|index| sources.get(index as usize)).unwrap_or(&sources[0]);
        let lanes = self.lanes(args[2]).into_iter().map(pick).collect();
        self.of_lanes(lanes)
    }
}

/// Applies `compute` to the first of each list, then to the second, and so on. A list of one stands for all.
pub fn zip_lanes<T>(operands: &[Vals], compute: impl Fn(&[Val]) -> T) -> SmallVec<[T; 2]> {
    let count = operands.iter().map(SmallVec::len).max().unwrap_or(0);
    let lane = |i: usize| operands.iter().map(|lanes| lanes[i.min(lanes.len() - 1)]).collect::<SmallVec<[Val; 3]>>();
    (0..count).map(|i| compute(&lane(i))).collect()
}
