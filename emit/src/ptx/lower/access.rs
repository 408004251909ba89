//! Loads, stores and atomics of whole values.

use super::super::code::{Address, Base, State, Ty, Val, Vals};
use super::{Lowering, Result};
use crate::scalars::*;
use crate::shape::lane_count;
use smallvec::smallvec;
use std::borrow::Cow;
use warpsat_ir::{Access, Diagnostic, Flags, Op, Opcode, Ordering, Scope, Synchronization, Type, Update};

/// The cache modifier of a load with these flags.
pub fn cache(at: &Address, flags: Flags) -> &'static str {
    if at.state == State::Global && flags.contains(Flags::INVARIANT) { ".nc" } else { "" }
}

/// A volatile atomic must be seen by everyone, whatever its scope.
fn synchronization(access: Access) -> Synchronization {
    Synchronization { scope: if access.volatile { Scope::System } else { access.sync.scope }, ..access.sync }
}

impl Lowering<'_> {
    pub(super) fn read(&self, at: &Address, ty: Type, volatile: bool, cache: &str) -> Vals {
        let shape = self.shape(ty);
        let run = |(offset, parts): &(u64, std::ops::Range<usize>)| {
            self.code.load(&at.plus(*offset as i64), at.volatility(volatile), cache, &shape.widths[parts.clone()])
        };
        shape.runs.iter().flat_map(run).collect()
    }

    pub(super) fn write(&self, at: &Address, ty: Type, volatile: bool, values: &[Val]) {
        for (offset, parts) in &self.shape(ty).runs {
            self.code.store(&at.plus(*offset as i64), at.volatility(volatile), &values[parts.clone()]);
        }
    }

    fn accessed(&self, access: Access) -> Result<Address> {
        Ok(self.address(self.inst().args[0])?.aligned(access.align))
    }

    pub(super) fn writable(&self, at: Address) -> Result<Address> {
        if matches!(at.state, State::Const | State::KernelParam) {
            // In PTX that `ptxas` takes, the store is generic, and may never run.
            if self.code.is_lowered {
                let pointer = self.code.cast_pointer(self.code.pointer(&at, 64), at.state, State::Generic, 64);
                return Ok(Address { state: State::Generic, base: Base::Register(pointer), offset: 0, ..at });
            }
            let message = "this writes to constant memory or to a grid constant";
            return Err(Diagnostic::new(self.inst().span, message, "only the host can: use a global variable instead"));
        }
        Ok(at)
    }

    /// The width of an atomic access, which PTX must be able to do in one instruction.
    fn atomic_bits(&self, at: &Address, ty: Type) -> Result<u32> {
        match self.bits(ty) * lane_count(ty) as u32 {
            bits @ (8 | 16 | 32 | 64 | 128) if u64::from(bits) <= 8 * at.align.bytes() => Ok(bits),
            bits => Err(self.unsupported(format_args!("an atomic of {bits} bits, {}-byte aligned", at.align.bytes()))),
        }
    }

    pub(super) fn load(&mut self, access: Access) -> Result<Vals> {
        let (inst, at) = (self.inst(), self.accessed(access)?);
        if access.sync.is_atomic() {
            let whole = self.code.atomic_load(&at, synchronization(access), self.atomic_bits(&at, inst.ty)?);
            return Ok(self.reshape(&[whole], inst.ty));
        }
        let cache = if access.volatile { "" } else { cache(&at, inst.flags) };
        let mut cache = Cow::from(cache);
        if inst.flags.contains(Flags::STREAMED) && at.state == State::Global && self.code.sm >= 80 {
            self.code.require(80, 74);
            cache += ".L2::256B";
        }
        let user = self.facts.user[self.current];
        if let (Type::Int(from @ (8 | 16)), Type::Int(to @ (32 | 64))) = (inst.ty, self.body[user].ty)
            && let Op::Math(extension @ (Opcode::ZExt | Opcode::SExt)) = self.body[user].op
            && self.facts.uses[self.current] == 1
            && !access.volatile
            && u64::from(from) <= 8 * at.align.bytes()
        {
            self.parts[user] =
                smallvec![self.code.load_extended(&at, &cache, Ty::int(extension == Opcode::SExt, from), to)];
            self.absorbed.insert(user, self.current);
            return Ok(Vals::new());
        }
        Ok(self.read(&at, inst.ty, access.volatile, &cache))
    }

    pub(super) fn store(&mut self, access: Access) -> Result<()> {
        let (value, at) = (self.inst().args[1], self.writable(self.accessed(access)?)?);
        let ty = self.body[value].ty;
        if access.sync.is_atomic() {
            self.atomic_bits(&at, ty)?;
            self.code.atomic_store(&at, synchronization(access), self.whole(value));
        } else {
            self.write(&at, ty, access.volatile, &self.parts(value));
        }
        Ok(())
    }

    pub(super) fn atomic_update(&self, update: Update, access: Access) -> Result<Vals> {
        let (inst, at) = (self.inst(), self.writable(self.accessed(access)?)?);
        self.atomic_bits(&at, inst.ty)?;
        if lane_count(inst.ty) > 1 && float_of(inst.ty).is_none() && update != Update::Exchange {
            return Err(self.unsupported("atomics on vectors of integers"));
        }
        // `red` is not a read, so no later fence, here or in a caller, can make an acquire of it.
        let reads = self.facts.uses[self.current] > 0 || self.facts.may_fence || !self.function.kernel;
        let operation = (update, float_of(inst.ty));
        let old = self.code.atomic_update(&at, synchronization(access), operation, self.whole(inst.args[1]), reads);
        Ok(self.reshape(&[old], inst.ty))
    }

    pub(super) fn compare_exchange(&self, access: Access, failure: Ordering) -> Result<Vals> {
        let (args, at) = (&self.inst().args, self.writable(self.accessed(access)?)?);
        let ty = self.body[args[1]].ty;
        self.atomic_bits(&at, ty)?;
        let ordering = match access.sync.ordering {
            _ if failure == Ordering::SeqCst => failure,
            Ordering::Release if failure.acquires() => Ordering::AcqRel,
            success if failure.acquires() && !success.acquires() => failure,
            success => success,
        };
        let (sync, expected) = (Synchronization { ordering, ..synchronization(access) }, self.whole(args[1]));
        let old = self.code.compare_exchange(&at, sync, expected, self.whole(args[2]));
        Ok(self.reshape(&[old], ty).into_iter().chain([self.code.int(Opcode::Eq, old, expected)]).collect())
    }
}
