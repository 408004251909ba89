//! Whether two accesses of one thread can overlap.
//!
//! Addresses are compared modulo a power of two, where extending and wrapping do not matter, so no answer rests on an
//! `nsw` or `inbounds` flag: bytes that differ modulo `2^n` differ.

use super::{Answer, Obstacle, Oracle, Proof};
use crate::Kind;
use egg::Id;
use smallvec::SmallVec;
use std::rc::Rc;
use warpsat_ir::analysis::Origin;
use warpsat_ir::effects::{Reach, Spaces};
use warpsat_ir::evaluate::{mask, sign_extend};
use warpsat_ir::{Align, Block, Index, Op, Opcode, Safeguard, Set, Type, Value};

/// How many nodes of an address are taken apart.
const MAX_PARTS: u32 = 24;
/// Looking inside a narrower integer would lower the modulus too far to tell fields apart.
const MIN_INDEX_BITS: u32 = 32;

/// The memory that one access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footprint {
    At { pointer: Id, bytes: Option<u64> },
    Anywhere(Spaces),
}

/// What can lie between two accesses. A name in a loop means another value in each iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Across {
    /// One access dominates the other, and is its latest run: every name has one value.
    Nothing,
    /// Any code after this block may run again: only what it or its dominators define has one value.
    CodeBelow(Block),
}

/// `base + offset + Σ term * factor`, modulo `2^modulus`.
pub(super) struct Address {
    base: Id,
    terms: SmallVec<[(Id, u64); 4]>,
    offset: u64,
    modulus: u32,
    origin: Origin,
    tested: Option<Tested>,
}

/// The facts of an [`Op::Given`].
#[derive(Clone, Copy)]
struct Tested {
    guard: Id,
    group: u8,
    apart: u64,
    counted: bool,
}

impl Oracle<'_> {
    pub fn footprint(self, value: Value, reach: Reach) -> Option<Footprint> {
        match reach {
            Reach::Nothing => None,
            Reach::Operand { index, bytes } => {
                Some(Footprint::At { pointer: self.graph.class(self.body[value].args[usize::from(index)]), bytes })
            }
            Reach::Anywhere(spaces) => Some(Footprint::Anywhere(spaces)),
        }
    }

    /// What a load or store of `ty` touches.
    pub fn footprint_of(self, pointer: Id, ty: Type) -> Footprint {
        Footprint::At { pointer, bytes: Some(self.facts.context.effects.module.store_size(ty)) }
    }

    pub fn origin(self, footprint: Footprint) -> Origin {
        match footprint {
            Footprint::At { pointer, .. } => self.address(pointer).origin,
            Footprint::Anywhere(spaces) => Origin::unknown(spaces),
        }
    }

    /// Whether a class has one value for both accesses.
    pub fn is_stable(self, class: Id, across: Across) -> bool {
        match across {
            Across::Nothing => true,
            Across::CodeBelow(top) => self.facts.flow.dominators.dominates(self.graph.data(class).home, top),
        }
    }

    /// Whether what `other` reads or writes, by `reach`, is apart from `footprint`.
    pub fn misses(self, other: Value, reach: Reach, footprint: Footprint, across: Across) -> Answer {
        let Some(theirs) = self.footprint(other, reach) else { return Ok(Proof::NoAccess) };
        let obstacle = Obstacle::Overlap(other);
        let (Footprint::At { pointer: p, bytes: p_bytes }, Footprint::At { pointer: q, bytes: q_bytes }) =
            (footprint, theirs)
        else {
            let may_alias = self.facts.origins.may_alias(self.origin(footprint), self.origin(theirs));
            return if may_alias { Err(obstacle) } else { Ok(Proof::DistinctObjects) };
        };
        let (a, b) = (self.address(p), self.address(q));
        if !self.facts.origins.may_alias(a.origin, b.origin) {
            return Ok(Proof::DistinctObjects);
        }
        if let (Some(a), Some(b)) = (a.tested, b.tested)
            && a.guard == b.guard
            && !Safeguard::GuardedPair.stops(a.apart >> b.group & 1 == 0)
            && !Safeguard::GuardedRun.stops(!self.is_stable(a.guard, across))
            && let Some(guard) = self.graph.data(a.guard).value
        {
            return Ok(Proof::Guarded(guard));
        }
        let (distance, modulus) = self.distance(&a, &b, across).ok_or(obstacle)?;
        let gaps = (distance & mask(modulus), distance.wrapping_neg() & mask(modulus));
        let fits = |bytes: Option<u64>, gap: u64| {
            gap != 0 && !Safeguard::AccessSize.stops(bytes.is_none_or(|bytes| bytes > gap))
        };
        if fits(p_bytes, gaps.0) && fits(q_bytes, gaps.1) { Ok(Proof::DisjointOffsets) } else { Err(obstacle) }
    }

    /// Whether the address comes from a guard, just outside the code in question, that has counted its loop.
    pub(super) fn is_counted_by_guard(self, footprint: Footprint, across: Across) -> bool {
        let Footprint::At { pointer, .. } = footprint else { return false };
        self.address(pointer).tested.is_some_and(|tested| tested.counted && self.is_stable(tested.guard, across))
    }

    /// `b - a`, and the modulus up to which that is known.
    fn distance(self, a: &Address, b: &Address, across: Across) -> Option<(u64, u32)> {
        let cancels = |class| !Safeguard::Iterations.stops(!self.is_stable(class, across));
        if self.graph.find(a.base) != self.graph.find(b.base) || !cancels(a.base) {
            return None;
        }
        let factor =
            |address: &Address, term| address.terms.iter().find(|entry| entry.0 == term).map_or(0, |entry| entry.1);
        let mut modulus = a.modulus.min(b.modulus);
        for &(term, own) in a.terms.iter().chain(&b.terms) {
            // What does not cancel still leaves its low zero bits alone.
            let left = if cancels(term) { factor(b, term).wrapping_sub(factor(a, term)) } else { own };
            if left != 0 {
                modulus = modulus.min(left.trailing_zeros() + self.graph.data(term).bits.trailing_zeros());
            }
        }
        Some((b.offset.wrapping_sub(a.offset), modulus))
    }

    /// The base of a pointer, if the pointer is that plus this many bytes.
    pub fn constant_offset(self, pointer: Id) -> Option<(Id, i64)> {
        let address = self.address(pointer);
        let width = self.facts.context.effects.module.pointer_bits(self.graph.data(pointer).ty.space()?).min(64);
        (address.terms.is_empty() && address.modulus >= width)
            .then(|| (address.base, sign_extend(address.offset, width)))
    }

    /// How many low bits of an address only its base and its constant offset decide.
    fn fixed_bits(self, address: &Address) -> u32 {
        let terms = address
            .terms
            .iter()
            .map(|&(term, factor)| factor.trailing_zeros() + self.graph.data(term).bits.trailing_zeros());
        terms.fold(address.modulus, u32::min)
    }

    /// Whether each thread of a block is meant to have its own address: `tid` is a term of it, every axis that the
    /// function reads is in it, and nothing that is loaded.
    pub(super) fn is_indexed_by_thread(self, pointer: Id) -> bool {
        let is_thread = |term| matches!(self.graph.definition(term).kind, Kind::Pure(Op::Index(Index::ThreadId, _), _));
        let (mut work, mut seen, mut axes) = (vec![pointer], Set::default(), 0);
        while let Some(class) = work.pop() {
            let node = self.graph.definition(class);
            match node.kind {
                _ if seen.len() > 2 * super::MAX_ACCESSES => return false,
                Kind::Pure(Op::Index(Index::ThreadId, axis), _) => axes |= 1 << axis as u8,
                Kind::Pure(..) => work.extend(node.args.iter().filter(|&&arg| seen.insert(arg))),
                Kind::Opaque(value) if self.body[value].op == Op::Phi => {}
                _ => return false,
            }
        }
        axes == self.facts.thread_axes
            && self.address(pointer).terms.iter().any(|&(term, factor)| factor != 0 && is_thread(term))
    }

    /// Whether a pointer is a parameter or a variable plus a multiple of `bytes`.
    pub fn strides_by(self, pointer: Id, bytes: u64) -> bool {
        let address = self.address(pointer);
        let is_fixed =
            matches!(self.graph.definition(address.base).kind, Kind::Pure(Op::Param(_) | Op::Variable(_), _));
        is_fixed && self.fixed_bits(&address) >= bytes.trailing_zeros() && address.offset.is_multiple_of(bytes)
    }

    /// The size and the alignment of the object that a class points to the start of, where they are declared.
    pub(super) fn declared(self, base: Id) -> (Option<u64>, Option<Align>) {
        let (function, module) = (self.facts.context.function, self.facts.context.effects.module);
        match self.graph.definition(base).kind {
            Kind::Pure(Op::Param(index), _) => {
                let attributes = &function.params[index as usize].attributes;
                let size = attributes.number("dereferenceable").or(attributes.ty("byval").map(|ty| module.size(ty)));
                (size, attributes.number("align").and_then(Align::new))
            }
            Kind::Pure(Op::Variable(id), _) => {
                let variable = &module.variables[id];
                let is_final = variable.initializer.is_some() && !variable.symbol.linkage.is_replaceable();
                (is_final.then(|| module.size(variable.ty)), Some(variable.align.unwrap_or(module.align(variable.ty))))
            }
            _ => (None, None),
        }
    }

    /// The best alignment that is known for an access.
    pub fn alignment(self, access: Value) -> Align {
        let inst = &self.body[access];
        inst.op.access().unwrap_or_default().align.max(self.pointer_alignment(inst.args[0]))
    }

    /// The alignment that follows from the declaration of what a pointer points into.
    pub fn pointer_alignment(self, pointer: Value) -> Align {
        let address = self.address(self.graph.class(pointer));
        let varying = 1u64.checked_shl(self.fixed_bits(&address)).unwrap_or(0);
        self.declared(address.base).1.map(|align| align.at_offset(address.offset | varying)).unwrap_or_default()
    }

    fn address(self, pointer: Id) -> Rc<Address> {
        let mut addresses = self.facts.addresses.borrow_mut();
        addresses.entry(self.graph.find(pointer)).or_insert_with(|| Rc::new(self.take_apart(pointer))).clone()
    }

    fn take_apart(self, pointer: Id) -> Address {
        let mut address = Address {
            base: pointer,
            terms: SmallVec::new(),
            offset: 0,
            modulus: 64,
            origin: Origin::unknown(Spaces::all()),
            tested: None,
        };
        let mut origin: Option<Origin> = None;
        let mut budget = MAX_PARTS;
        for _ in 0..MAX_PARTS {
            let (data, node) = (self.graph.data(address.base), self.graph.definition(address.base));
            let space = data.ty.space().unwrap_or_default();
            address.modulus = address.modulus.min(self.facts.context.effects.module.pointer_bits(space));
            // A class may have been merged with one whose origin is vaguer, and then its base still knows better.
            let own = data.value.map(|value| self.facts.origins.of(value));
            origin = origin.zip(own).map(|(outer, inner)| outer.both(inner)).or(origin).or(own);
            address.base = match node.kind {
                Kind::Pure(Op::PtrAdd { scale }, _) => {
                    self.add_term(&mut address, node.args[1], scale, &mut budget);
                    node.args[0]
                }
                Kind::Pure(Op::Math(Opcode::SpaceCast), _) => node.args[0],
                Kind::Pure(Op::Given { group, apart, counted }, _) => {
                    address.tested.get_or_insert(Tested {
                        guard: self.graph.find(node.args[0]),
                        group,
                        apart,
                        counted,
                    });
                    node.args[1]
                }
                _ => break,
            };
        }
        address.origin = origin.unwrap_or(address.origin);
        address
    }

    fn add_term(self, address: &mut Address, class: Id, factor: u64, budget: &mut u32) {
        let (data, node) = (self.graph.data(class), self.graph.definition(class));
        let constant = |class| self.graph.data(class).constant;
        if let Some(value) = data.constant.filter(|_| data.bits.width != 0) {
            address.offset =
                address.offset.wrapping_add(factor.wrapping_mul(sign_extend(value, data.bits.width) as u64));
            return;
        }
        let is_wide = |class| self.graph.data(class).bits.width >= MIN_INDEX_BITS;
        let mut parts = SmallVec::<[(Id, u64); 2]>::new();
        if let (Kind::Pure(Op::Math(opcode), _), true) = (node.kind, *budget > 0 && is_wide(class)) {
            match (opcode, &node.args[..]) {
                (Opcode::Add, &[a, b]) => parts.extend([(a, factor), (b, factor)]),
                (Opcode::Sub, &[a, b]) => parts.extend([(a, factor), (b, factor.wrapping_neg())]),
                (Opcode::Mul, &[a, b]) => parts.extend(constant(b).map(|by| (a, factor.wrapping_mul(by)))),
                (Opcode::Shl, &[a, b]) => {
                    parts.extend(constant(b).filter(|&by| by < data.bits.width.into()).map(|by| (a, factor << by)));
                }
                (Opcode::SExt | Opcode::ZExt | Opcode::Trunc, &[a]) if is_wide(a) => parts.push((a, factor)),
                _ => {}
            }
        }
        // The parts add up to the whole only in the low bits that both have.
        for &(part, part_factor) in &parts {
            let width = data.bits.width.min(self.graph.data(part).bits.width);
            if Safeguard::Wraparound.stops(true) {
                address.modulus = address.modulus.min(width + factor.trailing_zeros());
            }
            *budget = budget.saturating_sub(1);
            self.add_term(address, part, part_factor, budget);
        }
        if parts.is_empty() {
            let class = self.graph.find(class);
            match address.terms.iter_mut().find(|entry| entry.0 == class) {
                Some(entry) => entry.1 = entry.1.wrapping_add(factor),
                None => address.terms.push((class, factor)),
            }
        }
    }
}
