//! Loads, stores, atomics and fences. Those that advise the caches pass through, since the IR would lose the advice.

use super::super::syntax::{Class, Format, PARAMS, lanes, space};
use super::Lifter;
use super::operands::{Operand, Statement, elements};
use smallvec::SmallVec;
use warpsat_ir::{
    Access, Align, Flags, Named, Op, Opcode, Ordering, Scope, Space, Synchronization, Type, Update, Value,
};

/// What the modifiers of an instruction say.
#[derive(Default)]
struct Modifiers<'a> {
    space: Space,
    lanes: Option<u32>,
    volatile: bool,
    ordering: Option<Ordering>,
    scope: Option<Scope>,
    flags: Flags,
    operation: Option<&'a str>,
}

impl<'a> Modifiers<'a> {
    fn of(statement: &Statement<'a>) -> Option<Self> {
        let mut all = Self::default();
        for &modifier in &statement.modifiers {
            match &modifier[1..] {
                "weak" => {}
                "volatile" => all.volatile = true,
                "nc" => all.flags |= Flags::INVARIANT,
                "L2::256B" => all.flags |= Flags::STREAMED,
                "cta" => all.scope = Some(Scope::Block),
                "cluster" => all.scope = Some(Scope::Cluster),
                "gpu" | "gl" => all.scope = Some(Scope::Device),
                "sys" => all.scope = Some(Scope::System),
                "sc" => all.ordering = Some(Ordering::SeqCst),
                word @ ("relaxed" | "acquire" | "release" | "acq_rel") => all.ordering = Ordering::from_word(word),
                word @ ("add" | "and" | "or" | "xor" | "exch" | "cas" | "inc" | "dec" | "min" | "max") => {
                    all.operation = Some(word)
                }
                _ if let Some(lanes) = lanes(modifier) => all.lanes = Some(lanes),
                _ => all.space = space(modifier)?,
            }
        }
        Some(all)
    }

    fn synchronization(&self, usual: Ordering) -> Synchronization {
        match self.ordering.unwrap_or(usual) {
            Ordering::Plain => Synchronization::default(),
            ordering => Synchronization::new(ordering, self.scope.unwrap_or(Scope::Device)),
        }
    }
}

fn update(operation: &str, format: Format) -> Option<Update> {
    Some(match (operation, format.class, format.bits) {
        ("add", Class::Float, _) => Update::FAdd,
        _ if !format.is_integer() => return None,
        ("exch", ..) => Update::Exchange,
        ("inc", _, 32) => Update::IncWrap,
        ("dec", _, 32) => Update::DecWrap,
        ("min" | "max", Class::Unsigned, _) => Update::from_word(&format!("u{operation}"))?,
        _ => Update::from_word(operation)?,
    })
}

impl Lifter<'_, '_, '_> {
    pub(super) fn memory(&mut self, statement: &Statement) -> Option<()> {
        let modifiers = Modifiers::of(statement)?;
        let (to, address, from) = match (statement.name, &statement.operands[..]) {
            ("membar" | "fence", []) => return self.fence(statement.name, &modifiers),
            ("ld" | "atom", [to, address, from @ ..]) => (elements(to), address, from),
            ("st" | "red", [address, from @ ..]) => (&[][..], address, from),
            _ => return None,
        };
        let (&[format], Operand::Address(base, offset)) = (&statement.formats[..], address) else { return None };
        let count = modifiers.lanes.unwrap_or(1) as usize;
        let is_update = matches!(statement.name, "atom" | "red");
        let fits = (to.is_empty() || to.len() == count) && to.iter().all(|operand| self.can_take(operand, format.bits));
        (fits && format.bits >= 8 && modifiers.operation.is_some() == is_update).then_some(())?;
        let values: SmallVec<[Value; 4]> =
            from.iter().flat_map(elements).map(|operand| self.source(operand, format)).collect::<Option<_>>()?;
        let wanted = match (statement.name, modifiers.operation) {
            ("ld", _) => 0,
            (_, Some("cas")) => 2,
            _ => count,
        };
        (values.len() == wanted).then_some(())?;
        if let Operand::Slot(slot) = **base {
            return self.access_slot(slot, (*offset).try_into().ok()?, format, to, &values).filter(|()| !is_update);
        }

        let sync = modifiers.synchronization(if is_update { Ordering::Relaxed } else { Ordering::Plain });
        let align = Align::new(count as u64 * u64::from(format.bits / 8)).filter(|align| align.bytes() <= 16)?;
        let access = Access { align, volatile: modifiers.volatile, sync };
        let op = match (statement.name, modifiers.operation, sync.ordering) {
            // Each element of a vector is atomic by itself.
            _ if sync.is_atomic() && (count > 1 || format.bits > 64) || sync.ordering == Ordering::SeqCst => {
                return None;
            }
            _ if !access.is_plain() && !modifiers.flags.is_empty() || is_update && format.bits < 32 => return None,
            ("ld", _, Ordering::Plain | Ordering::Relaxed | Ordering::Acquire) => Op::Load(access),
            _ if !modifiers.flags.is_empty() || [PARAMS, Space::CONSTANT].contains(&modifiers.space) => return None,
            ("st", _, Ordering::Plain | Ordering::Relaxed | Ordering::Release) => Op::Store(access),
            ("atom", Some("cas"), ordering) if format.is_integer() => {
                let failure = if ordering.acquires() { Ordering::Acquire } else { Ordering::Relaxed };
                Op::CompareExchange { access, failure, weak: false }
            }
            (_, operation, _) => Op::Atomic(update(operation?, format)?, access),
        };
        // A compiler reads three words as four, and says so. The fourth may belong to anything.
        let count = if self.used_bytes == Some(0xfff) && (count, format.bits) == (4, 32) && op.is_plain_load() {
            3
        } else {
            count
        };
        let ty = if count == 1 { format.ty() } else { Type::Vector(format.ty().lane()?, count as u16) };
        let mut args: SmallVec<[Value; 3]> = [self.pointer(base, *offset, modifiers.space)?][..].into();
        match op {
            Op::Store(_) if count > 1 => args.push(self.vector(&values, format)?),
            _ => args.extend(values),
        }
        let result = match op {
            Op::Store(_) => Type::Void,
            Op::CompareExchange { .. } => self.unit.types.with_success(self.unit.module, ty, self.span).ok()?,
            _ => ty,
        };
        self.when_guarded(|this| {
            let mut value = this.push(op, result, &args);
            this.body[value].flags = modifiers.flags;
            if let Op::CompareExchange { .. } = op {
                value = this.push(Op::Extract(0), ty, &[value]);
            }
            to.iter().take(count).enumerate().try_for_each(|(index, operand)| {
                let lane = if count == 1 { value } else { this.lane(value, index, format) };
                this.assign(operand, lane, format.is_signed())
            })
        })
    }

    fn fence(&mut self, name: &str, modifiers: &Modifiers) -> Option<()> {
        let sync = modifiers.synchronization(if name == "membar" { Ordering::SeqCst } else { Ordering::AcqRel });
        let is_plain = modifiers.scope.is_some() && modifiers.space == Space::GENERIC && modifiers.operation.is_none();
        (is_plain && matches!(sync.ordering, Ordering::SeqCst | Ordering::AcqRel)).then_some(())?;
        self.when_guarded(|this| this.push(Op::Fence(sync), Type::Void, &[]));
        Some(())
    }

    fn pointer(&mut self, base: &Operand, offset: i64, space: Space) -> Option<Value> {
        let ty = Type::Ptr(space);
        let base = match *base {
            Operand::Pointer(pointer, 0) if self.body[pointer].ty == ty => pointer,
            Operand::Pointer(pointer, 0) if space == Space::GENERIC => self.push(Opcode::SpaceCast, ty, &[pointer]),
            Operand::Register(register) if matches!(self.registers.bits(register), 32 | 64) => {
                let address = self.read(register);
                self.reinterpret(address, ty)
            }
            Operand::Literal(_) => self.source(base, Format::raw(64)).map(|address| self.reinterpret(address, ty))?,
            _ => return None,
        };
        Some(self.offset_by(base, offset))
    }
}
