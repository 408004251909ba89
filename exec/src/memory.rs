//! Objects, and the addresses that lead to them.
//!
//! Every object lies alone in the middle of a wide range of addresses, so an access that misses it hits nothing else.
//! The top 24 bits of a generic address choose a global object, or the window of shared or of local memory. Inside a
//! window, which 32 bits span, the bits above the lowest 20 choose a slot of the block or thread.

use crate::code::Pc;
use crate::races::{Cell, Releases};
use crate::{Element, Owner};
use warpsat_ir::{Float, FunctionId, Map, Space, Type};

const RANGE_BITS: u32 = 40;
const SLOT_BITS: u32 = 20;
const SHARED_RANGE: u64 = 1;
const LOCAL_RANGE: u64 = 2;
const FUNCTION_RANGE: u64 = 3;
const FIRST_GLOBAL_RANGE: u64 = 16;
const GLOBAL_START: u64 = 1 << (RANGE_BITS - 1);
const SLOT_START: u64 = 1 << (SLOT_BITS - 2);

// The state of a byte. Its upper bits say what kind of scalar was last stored there.
pub(crate) const POISON: u8 = 1;
pub(crate) const WRITTEN: u8 = 2;
/// A load has promised that nothing writes it.
pub(crate) const INVARIANT: u8 = 4;
/// Atomic writes that do not commute have met here, so the value depends on the schedule.
pub(crate) const CONTESTED: u8 = 8;
const KINDS: [Element; 8] = [
    Element::Signed(8),
    Element::Signed(16),
    Element::Signed(32),
    Element::Signed(64),
    Element::Float(Float::Half),
    Element::Float(Float::BFloat),
    Element::Float(Float::Single),
    Element::Float(Float::Double),
];

/// The element that holds a scalar, or else bytes.
pub(crate) fn element_of(ty: Type) -> Element {
    match ty {
        Type::Float(format) => Element::Float(format),
        Type::Int(bits @ (16 | 32 | 64)) => Element::Signed(bits),
        _ => Element::Signed(8),
    }
}

/// The state of a byte after a store of this type.
pub(crate) fn state_after(ty: Type) -> u8 {
    let element = element_of(ty);
    (KINDS.iter().position(|&kind| kind == element).unwrap_or(0) as u8) << 4 | WRITTEN
}

pub(crate) fn last_stored(state: u8) -> Element {
    KINDS[usize::from(state >> 4)]
}

#[inline]
pub fn read_bits(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    }
}

#[derive(Default)]
pub(crate) struct Object {
    pub owner: Owner,
    pub space: Space,
    pub read_only: bool,
    /// How far it lies past the usual place, so that it is no better aligned than it has to be.
    pub skew: u64,
    pub bytes: Vec<u8>,
    pub states: Vec<u8>,
    /// One past the last byte that was accessed.
    pub used: u64,
    /// For each word, what race detection remembers. Empty until the first access.
    pub cells: Vec<Cell>,
    /// What the atomic at each offset hands to those that read it.
    pub releases: Map<usize, Releases>,
    /// The load that gave each `INVARIANT` byte its state, by the offset that it read from.
    pub promises: Vec<(std::ops::Range<usize>, Pc)>,
    /// For each byte, the parameters that it was accessed through. Empty unless a `noalias` one shares the object.
    pub accessed_through: Vec<u64>,
}

impl Object {
    pub fn new(owner: Owner, space: Space, bytes: Vec<u8>) -> Self {
        Self { owner, space, states: vec![0; bytes.len()], bytes, ..Self::default() }
    }
}

/// What is added to an address in this space to make it generic.
#[inline]
pub(crate) fn window(space: Space) -> u64 {
    match space {
        Space::SHARED => SHARED_RANGE << RANGE_BITS,
        Space::LOCAL => LOCAL_RANGE << RANGE_BITS,
        _ => 0,
    }
}

/// The space that a generic address lies in. Constant memory counts as global.
pub(crate) fn space_of(address: u64) -> Space {
    match address >> RANGE_BITS {
        SHARED_RANGE => Space::SHARED,
        LOCAL_RANGE => Space::LOCAL,
        _ => Space::GLOBAL,
    }
}

pub(crate) fn global_address(index: usize) -> u64 {
    ((FIRST_GLOBAL_RANGE + index as u64) << RANGE_BITS) + GLOBAL_START
}

/// A slot's address in its own space.
pub(crate) fn slot_address(slot: usize) -> u64 {
    ((slot as u64 + 1) << SLOT_BITS) + SLOT_START
}

pub(crate) fn function_address(function: FunctionId) -> u64 {
    FUNCTION_RANGE << RANGE_BITS | u64::from(function.as_u32()) << 4
}

pub(crate) fn function_at(address: u64) -> Option<FunctionId> {
    let function = FunctionId::from_u32((address >> 4) as u32 & (u32::MAX >> 1));
    (function_address(function) == address).then_some(function)
}

/// The global objects come first, in the order of their addresses.
#[derive(Default)]
pub(crate) struct Memory {
    pub objects: Vec<Object>,
    pub globals: usize,
    /// Of all objects together.
    pub size: u64,
    free: Vec<usize>,
}

impl Memory {
    pub fn add(&mut self, object: Object) -> usize {
        self.size += object.bytes.len() as u64;
        let index = self.free.pop().unwrap_or(self.objects.len());
        match self.objects.get_mut(index) {
            Some(place) => *place = object,
            None => self.objects.push(object),
        }
        index
    }

    pub fn remove(&mut self, index: usize) -> Object {
        self.free.push(index);
        self.size -= self.objects[index].bytes.len() as u64;
        std::mem::take(&mut self.objects[index])
    }

    /// The object whose range a generic address lies in, and the offset from its start.
    #[inline]
    pub fn locate(&self, address: u64, shared: &[usize], stack: &[usize]) -> Option<(usize, i64)> {
        let (range, inside) = (address >> RANGE_BITS, address & ((1 << RANGE_BITS) - 1));
        let in_slot = |slots: &[usize]| {
            let object = *slots.get(usize::try_from(inside >> SLOT_BITS).ok()?.checked_sub(1)?)?;
            Some((object, (inside & ((1 << SLOT_BITS) - 1)) as i64 - SLOT_START as i64))
        };
        let (object, offset) = match range {
            SHARED_RANGE => in_slot(shared)?,
            LOCAL_RANGE => in_slot(stack)?,
            _ => {
                let index = range.checked_sub(FIRST_GLOBAL_RANGE)? as usize;
                (index < self.globals).then_some((index, inside as i64 - GLOBAL_START as i64))?
            }
        };
        Some((object, offset - self.objects[object].skew as i64))
    }
}
