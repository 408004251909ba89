//! The instructions that compute exactly what some operations of the IR do.
//!
//! The others pass through as pure asm: shifts by a register, which clamp; conversions to integers, which saturate;
//! and all that flushes, saturates, approximates or rounds another way.

use super::super::syntax::{Class, Format, Literal, space};
use super::Lifter;
use super::operands::{Operand, Statement, elements};
use smallvec::SmallVec;
use warpsat_ir::Opcode::{self, *};
use warpsat_ir::{Flags, Float, Op, Space, Type, Value};

impl Lifter<'_, '_, '_> {
    pub(super) fn arithmetic(&mut self, statement: &Statement) -> Option<()> {
        let (to, from) = statement.operands.split_first()?;
        let value = match (statement.name, &statement.modifiers[..], &statement.formats[..]) {
            ("mov", [], &[format]) => return self.move_bits(to, from, format),
            ("setp", [test, join @ ..], &[format]) => return self.compare(to, from, (test, join), format),
            ("cvt", modifiers, &[result, source]) => {
                let value = self.convert(from, modifiers, result, source)?;
                return self.assign(to, value, result.is_signed());
            }
            ("cvta", [".to", state], &[format]) => self.cast_address(from, Space::GENERIC, space(state)?, format)?,
            ("cvta", [state], &[format]) => self.cast_address(from, space(state)?, Space::GENERIC, format)?,
            ("selp", [], &[format]) => {
                let [yes, no, condition] = self.sources(from, [format, format, Format::PREDICATE])?;
                self.math(Select, &[condition, yes, no])
            }
            (name, modifiers, &[format]) if format.class == Class::Float => {
                self.float(name, modifiers, from, format)?
            }
            (name, modifiers, &[format]) if format.is_integer() || format == Format::PREDICATE => {
                self.integer(name, modifiers, from, format)?
            }
            _ => return None,
        };
        self.assign(to, value, false)
    }

    /// `mov`, which also packs and unpacks.
    fn move_bits(&mut self, to: &Operand, from: &[Operand], format: Format) -> Option<()> {
        let ([from], to) = (from, elements(to)) else { return None };
        let part = |count: usize| {
            matches!(count, 2 | 4).then(|| Format::raw(format.bits / count as u32)).filter(|part| part.bits >= 8)
        };
        let whole = match elements(from) {
            [only] => self.source(only, format)?,
            parts => {
                let part = part(parts.len())?;
                let parts: SmallVec<[Value; 4]> =
                    parts.iter().map(|operand| self.source(operand, part)).collect::<Option<_>>()?;
                self.vector(&parts, part)?
            }
        };
        if let [only] = to {
            return self.assign(only, whole, false);
        }
        let part = part(to.len()).filter(|part| to.iter().all(|operand| self.can_take(operand, part.bits)))?;
        let vector = self.bitcast(whole, Type::Vector(part.ty().lane()?, to.len() as u16));
        to.iter().enumerate().try_for_each(|(index, operand)| {
            let lane = self.lane(vector, index, part);
            self.assign(operand, lane, false)
        })
    }

    fn cast_address(&mut self, from: &[Operand], source: Space, result: Space, format: Format) -> Option<Value> {
        let [address] = self.sources(from, [format]).filter(|_| format.is_integer() && format.bits == 64)?;
        let pointer = self.reinterpret(address, Type::Ptr(source));
        let pointer = self.push(SpaceCast, Type::Ptr(result), &[pointer]);
        // An address just below shared memory, as of an array that counts from 1, is a small negative number.
        let address = self.bits_of(pointer);
        Some(self.resize(address, 64, true))
    }

    fn integer(&mut self, name: &str, modifiers: &[&str], from: &[Operand], format: Format) -> Option<Value> {
        let by_sign = |signed, unsigned| if format.is_signed() { signed } else { unsigned };
        let opcode = match (name, modifiers, from) {
            ("add", [], _) => Add,
            ("sub", [], _) => Sub,
            ("and", [], _) => And,
            ("or", [], _) => Or,
            ("xor", [], _) => Xor,
            ("mul", [".lo"], _) => Mul,
            ("div", [], _) => by_sign(SDiv, UDiv),
            ("rem", [], _) => by_sign(SRem, URem),
            ("min", [], _) => by_sign(SMin, UMin),
            ("max", [], _) => by_sign(SMax, UMax),
            ("abs", [], _) => Abs,
            ("brev", [], _) => BitReverse,
            ("popc" | "clz", [], _) => {
                let count = self.apply(if name == "popc" { Ctpop } else { Ctlz }, from, format)?;
                return Some(self.resize(count, 32, false));
            }
            ("not", [], [only]) => return self.source(only, format).map(|value| self.with(Xor, value, -1)),
            ("neg", [], [only]) => {
                let args = [self.body.zero(format.ty()), self.source(only, format)?];
                return Some(self.math(Sub, &args));
            }
            ("mul", [".wide"], _) if format.bits <= 32 => {
                let factors = self
                    .sources(from, [format; 2])?
                    .map(|factor| self.resize(factor, 2 * format.bits, format.is_signed()));
                return Some(self.math(Mul, &factors));
            }
            ("mad", [".lo" | ".wide"], [factors @ .., summand]) => {
                let product = self.integer("mul", modifiers, factors, format)?;
                let summand = self.source(summand, Format::raw(self.width(self.body[product].ty)))?;
                return Some(self.math(Add, &[product, summand]));
            }
            ("shl" | "shr", [], [value, Operand::Literal(Literal::Integer(by))])
                if (0..format.bits.into()).contains(by) =>
            {
                let value = self.source(value, format)?;
                return Some(self.with(if name == "shl" { Shl } else { by_sign(AShr, LShr) }, value, *by));
            }
            (
                "bfe",
                [],
                [value, Operand::Literal(Literal::Integer(start)), Operand::Literal(Literal::Integer(length @ 1..32))],
            ) if !format.is_signed() && (0..=i64::from(format.bits) - length).contains(start) => {
                let value = self.source(value, format)?;
                let shifted = self.with(LShr, value, *start);
                return Some(self.with(And, shifted, (1 << length) - 1));
            }
            _ => return None,
        };
        self.apply(opcode, from, format)
    }

    fn apply(&mut self, opcode: Opcode, from: &[Operand], format: Format) -> Option<Value> {
        let args: SmallVec<[Value; 3]> =
            from.iter().map(|operand| self.source(operand, format)).collect::<Option<_>>()?;
        (args.len() == opcode.shape().arity()).then(|| self.math(opcode, &args))
    }

    fn float(&mut self, name: &str, modifiers: &[&str], from: &[Operand], format: Format) -> Option<Value> {
        let opcode = match (name, modifiers) {
            ("add", [] | [".rn"]) => FAdd,
            ("sub", [] | [".rn"]) => FSub,
            ("mul", [] | [".rn"]) => FMul,
            ("div", [".rn"]) => FDiv,
            ("sqrt", [".rn"]) => Sqrt,
            ("fma" | "mad", [".rn"]) => Fma,
            ("neg", []) => FNeg,
            ("abs", []) => FAbs,
            ("min", []) => MinNum,
            ("max", []) => MaxNum,
            ("copysign", []) => {
                return self.sources(from, [format; 2]).map(|[sign, size]| self.math(CopySign, &[size, sign]));
            }
            ("rcp", [".rn"]) => {
                let one = if format.bits == 32 { Float::Single } else { Float::Double }.narrow(1.0);
                let (one, [divisor]) =
                    (self.body.constant(Op::Bits(one), format.ty(), &[]), self.sources(from, [format])?);
                return Some(self.math(FDiv, &[one, divisor]));
            }
            _ => return None,
        };
        let value = self.apply(opcode, from, format)?;
        // `ptxas` may fuse those that name no rounding.
        if matches!(opcode, FAdd | FSub | FMul) && modifiers.is_empty() {
            self.body[value].flags = Flags::CONTRACT;
        }
        Some(value)
    }

    fn convert(&mut self, from: &[Operand], modifiers: &[&str], result: Format, source: Format) -> Option<Value> {
        let ([value], is_float) = (self.sources(from, [source])?, |format: Format| format.class == Class::Float);
        let opcode = match modifiers {
            [] if source.is_integer() && result.is_integer() => {
                return Some(self.resize(value, result.bits, source.is_signed()));
            }
            [".rn"] if source.is_integer() && is_float(result) => [UiToFp, SiToFp][usize::from(source.is_signed())],
            [] if is_float(source) && is_float(result) && source.bits < result.bits => FpExt,
            [".rn"] if is_float(source) && is_float(result) && source.bits > result.bits => FpTrunc,
            _ => return None,
        };
        Some(self.push(opcode, result.ty(), &[value]))
    }

    fn compare(&mut self, to: &Operand, from: &[Operand], (test, join): (&str, &[&str]), format: Format) -> Option<()> {
        let name = match (&test[1..], format.class) {
            ("num", Class::Float) => "ford".into(),
            ("nan", Class::Float) => "funo".into(),
            (test, Class::Float) => test.strip_suffix('u').map_or(format!("fo{test}"), |test| format!("fu{test}")),
            _ if !format.is_integer() => return None,
            (test @ ("eq" | "ne"), _) => test.into(),
            (test @ ("lt" | "le" | "gt" | "ge"), _) => format!("{}{test}", if format.is_signed() { 's' } else { 'u' }),
            (test, _) => [("lo", "ult"), ("ls", "ule"), ("hi", "ugt"), ("hs", "uge")]
                .iter()
                .find(|known| known.0 == test)?
                .1
                .into(),
        };
        let (compared, others) = from.split_at_checked(2)?;
        let holds = self.apply(Opcode::from_name(&name)?, compared, format)?;
        let other = match (join, others) {
            ([], []) => None,
            ([join @ (".and" | ".or" | ".xor")], [other]) => {
                Some((Opcode::from_name(&join[1..])?, self.source(other, Format::PREDICATE)?))
            }
            _ => return None,
        };
        let to = if let Operand::Pair(both) = to { &both[..] } else { std::slice::from_ref(to) };
        to.iter().all(|operand| self.can_take(operand, 1)).then_some(())?;
        for (index, operand) in to.iter().enumerate() {
            let answer = if index == 0 { holds } else { self.with(Xor, holds, 1) };
            let answer = other.map_or(answer, |(join, other)| self.math(join, &[answer, other]));
            self.assign(operand, answer, false)?;
        }
        Some(())
    }
}
