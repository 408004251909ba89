//! Turning the integers that serve as addresses into pointers, so that the analyses see what they point into.
//!
//! An address is taken apart as far as it is clear which summand is the pointer. From there on it stays a cast of an
//! integer, which may point anywhere.

use super::ranks::{Rank, Ranks};
use cranelift_entity::SecondaryMap;
use warpsat_ir::{Body, Followers, Inst, Map, Module, Op, Opcode, Replacements, Set, Space, Span, Type, Value};

struct Recovery<'m> {
    module: &'m Module,
    /// Whether a parameter can become a pointer, since no call passes an integer for it.
    is_kernel: bool,
    ranks: Ranks,
    pointers: Map<(Value, Space), Value>,
    /// Each integer whose arithmetic has been repeated on pointers, with the copies.
    copies: SecondaryMap<Value, Vec<Value>>,
    /// The integers that are cast as they are.
    cast: Set<Value>,
    /// The copies that still have integers for these operands.
    unfinished: Vec<(Value, std::ops::Range<usize>)>,
    followers: Followers,
}

pub fn recover(module: &Module, body: &mut Body, is_kernel: bool) {
    let insts: Vec<Value> = body.insts().map(|entry| entry.1).collect();
    let (pointers, copies, cast, unfinished, followers) = Default::default();
    let mut recovery =
        Recovery { module, is_kernel, ranks: Ranks::new(body), pointers, copies, cast, unfinished, followers };
    let mut replacements = Replacements::default();
    for &cast in &insts {
        if let (Op::Math(Opcode::IntToPtr), Some(space)) = (body[cast].op, body[cast].ty.space()) {
            replacements.insert(cast, recovery.finished(body, body[cast].args[0], space));
        }
    }
    for &value in &insts {
        recovery.compare_pointers(body, value);
    }
    // A loop would otherwise carry both an address and its pointer.
    for (address, copies) in recovery.copies.iter() {
        if let [pointer] = copies[..]
            && recovery.is_as_wide(body, address, pointer)
            && !recovery.cast.contains(&address)
        {
            let cast = Inst::new(Opcode::PtrToInt, body[address].ty, &[pointer]).at(&body[address]);
            replacements.insert(address, recovery.followers.add(body, pointer, cast));
        }
    }
    recovery.followers.insert(body);
    body.replace(&replacements);
}

impl Recovery<'_> {
    fn is_as_wide(&self, body: &Body, address: Value, pointer: Value) -> bool {
        body[address].ty.word_bits() == body[pointer].ty.space().map(|space| self.module.pointer_bits(space))
    }

    /// A loop that counts by a pointer is recognized by a comparison of pointers.
    fn compare_pointers(&mut self, body: &mut Body, value: Value) {
        let (Op::Math(opcode), &[a, b]) = (body[value].op, &body[value].args[..]) else { return };
        let copy = [a, b]
            .into_iter()
            .find_map(|side| self.copies[side].first().filter(|&&copy| self.is_as_wide(body, side, copy)));
        if let Some(space) = copy.and_then(|&copy| body[copy].ty.space())
            && opcode.negated().is_some()
            && self.ranks.of(a).min(self.ranks.of(b)) >= Rank::Unknown
        {
            body[value].args = [a, b].map(|side| self.finished(body, side, space))[..].into();
        }
    }

    fn finished(&mut self, body: &mut Body, address: Value, space: Space) -> Value {
        let pointer = self.pointer(body, address, space);
        while let Some((copy, operands)) = self.unfinished.pop() {
            for index in operands {
                body[copy].args[index] = self.pointer(body, body[copy].args[index], space);
            }
        }
        pointer
    }

    fn pointer(&mut self, body: &mut Body, mut address: Value, space: Space) -> Value {
        let (ty, width) = (Type::Ptr(space), Some(self.module.pointer_bits(space)));
        // The bits above a pointer's own do not count.
        while let (Op::Math(Opcode::ZExt | Opcode::SExt | Opcode::Trunc), &[inner]) =
            (body[address].op, &body[address].args[..])
            && body[address].ty.word_bits().min(body[inner].ty.word_bits()) >= width
        {
            address = inner;
        }
        if let Some(&known) = self.pointers.get(&(address, space)) {
            return known;
        }
        let is_global = |space| space == Space::GENERIC || space == Space::GLOBAL;
        if matches!(body[address].op, Op::Param(_))
            && self.is_kernel
            && body[address].ty == Type::I64
            && is_global(space)
        {
            self.retype_parameter(body, address, ty);
        }
        let inst = body[address].clone();
        let copy = |this: &mut Self, body: &mut Body, leader, op, args: &[Value], operands| {
            let (mut args, mut operands) = (args.to_vec(), operands);
            // A cast may point anywhere, and a parameter that stays an integer gets no promises.
            if matches!(op, Op::PtrAdd { .. }) && this.ranks.is_guess(args[0], args[1]) {
                (args[0], operands) = (this.cast(body, args[0], ty), 0..0);
            }
            let copy = this.followers.add(body, leader, Inst::new(op, ty, &args).at(&inst));

            this.unfinished.push((copy, operands));
            this.copies[address].push(copy);
            copy
        };
        let leads = |base: Value, offset: Value| self.ranks.leads(address, base, offset);
        let pointer = match (inst.op, &inst.args[..]) {
            (Op::Undef, _) => Some(body.constant(Op::Undef, ty, &[])),
            _ if inst.ty.word_bits() < width => None,
            (Op::Math(Opcode::PtrToInt), &[pointer]) if body[pointer].ty == ty => Some(pointer),
            // A global address is its own generic one.
            (Op::Math(Opcode::PtrToInt), &[pointer])
                if is_global(space) && body[pointer].ty.space().is_some_and(is_global) =>
            {
                Some(self.followers.add(body, address, Inst::new(Opcode::SpaceCast, ty, &[pointer]).at(&inst)))
            }
            (Op::Math(Opcode::Add), &[a, b]) if leads(a, b) || leads(b, a) => {
                let args = if leads(a, b) { [a, b] } else { [b, a] };
                Some(copy(self, body, address, Op::PtrAdd { scale: 1 }, &args, 0..1))
            }
            (Op::Math(Opcode::Sub), &[a, b]) if leads(a, b) => {
                let negation = Inst::new(Opcode::Sub, inst.ty, &[body.zero(inst.ty), b]).at(&inst);
                let negation = self.followers.add(body, address, negation);
                Some(copy(self, body, negation, Op::PtrAdd { scale: 1 }, &[a, negation], 0..1))
            }
            (op @ (Op::Phi | Op::Math(Opcode::Select)), args) if self.ranks.of(address) >= Rank::Unknown => {
                Some(copy(self, body, address, op, args, usize::from(op != Op::Phi)..args.len()))
            }
            _ => None,
        };
        let pointer = pointer.unwrap_or_else(|| self.cast(body, address, ty));
        self.pointers.insert((address, space), pointer);
        pointer
    }

    fn cast(&mut self, body: &mut Body, address: Value, ty: Type) -> Value {
        self.cast.insert(address);
        let cast = Inst::new(Opcode::IntToPtr, ty, &[address]).at(&body[address]);
        self.followers.add(body, address, cast)
    }

    /// The parameter becomes a pointer, and its old value that pointer's address.
    fn retype_parameter(&mut self, body: &mut Body, address: Value, ty: Type) {
        let pointer = body.values.push(Inst { ty, ..body[address].clone() });
        body.params.iter_mut().filter(|param| **param == address).for_each(|param| *param = pointer);
        body[address] = Inst::new(Opcode::PtrToInt, Type::I64, &[pointer]);
        self.followers.place(pointer, address);
    }
}

/// Makes the pointers into a space generic. An error is the place where the difference would show.
pub fn leave_space(body: &mut Body, space: Space) -> Result<(), Span> {
    let (ty, mut replacements) = (Type::Ptr(space), Replacements::default());
    let involved = body
        .insts()
        .map(|entry| entry.1)
        .filter(|&value| body[value].ty == ty || body[value].args.iter().any(|&arg| body[arg].ty == ty));
    let involved: Vec<Value> = involved.collect();
    for &value in &involved {
        match body[value].op {
            Op::Math(Opcode::PtrToInt | Opcode::IntToPtr) => return Err(body[value].span),
            Op::Math(Opcode::SpaceCast) => replacements.insert(value, body[value].args[0]),
            _ if body[value].ty == ty => body[value].ty = Type::PTR,
            _ => {}
        }
    }
    if !involved.is_empty() {
        replacements.insert(body.constant(Op::Undef, ty, &[]), body.constant(Op::Undef, Type::PTR, &[]));
        body.replace(&replacements);
    }
    Ok(())
}
