//! PTX's integer and bit instructions, and its comparisons.

use super::{Assembler, Kind, Statement};
use crate::code::{Action, Reg};
use crate::lower::intrinsics::saturate;
use warpsat_ir::Opcode;
use warpsat_ir::evaluate::{mask, sign_extend};

impl Kind {
    /// The number that the bits of an integer stand for.
    pub(super) fn number(self, bits: u64) -> i128 {
        if self.is_signed { sign_extend(bits, self.bits).into() } else { (bits & mask(self.bits)).into() }
    }

    fn signed_opcode(self, name: &str) -> Option<Opcode> {
        Opcode::from_name(&format!("{}{name}", if self.is_signed { 's' } else { 'u' }))
    }
}

impl Assembler<'_, '_> {
    pub(super) fn comparison(&mut self, statement: &Statement, kind: Kind) -> Option<()> {
        let (&test, rest) = statement.modifiers.split_first()?;
        let [to, a, b, ref others @ ..] = statement.operands[..] else { return None };
        let opcode = match (test, kind.format) {
            (_, Some(format)) if format.bits() != kind.bits => None,
            ("num", Some(_)) => Some(Opcode::FOrd),
            ("nan", Some(_)) => Some(Opcode::FUno),
            (_, Some(_)) => {
                Opcode::from_name(&test.strip_suffix('u').map_or(format!("fo{test}"), |test| format!("fu{test}")))
            }
            ("eq" | "ne", None) => Opcode::from_name(test),
            ("lt" | "le" | "gt" | "ge", None) => kind.signed_opcode(test),
            _ => [("lo", Opcode::Ult), ("ls", Opcode::Ule), ("hi", Opcode::Ugt), ("hs", Opcode::Uge)]
                .into_iter()
                .find_map(|(name, opcode)| (name == test).then_some(opcode)),
        };
        let args = [self.source(a, kind)?, self.source(b, kind)?];
        let holds = self.out.plain(opcode?, kind.ty(), &args);
        let mut answers = [holds, self.out.formula(&[holds], |[holds, ..]| holds ^ 1)];
        match (rest, others) {
            ([], []) => {}
            ([join @ ("and" | "or" | "xor")], [other]) => {
                let (join, other) = (Opcode::from_name(join)?, self.source(other, Kind::PREDICATE)?);
                answers = answers.map(|answer| self.out.plain(join, Kind::PREDICATE.ty(), &[answer, other]));
            }
            _ => return None,
        }
        self.assign_both(to, answers[0], Kind::PREDICATE, answers[1])
    }

    pub(super) fn integer(&mut self, statement: &Statement, kind: Kind) -> Option<()> {
        let (name, to) = (statement.name, *statement.operands.first()?);
        if matches!(name, "add" | "addc" | "sub" | "subc" | "mul" | "mad" | "madc" | "mul24" | "mad24") {
            return self.sum_or_product(statement, kind);
        }
        let opcode = match name {
            "and" | "or" | "xor" | "abs" => Opcode::from_name(name),
            "min" | "max" | "div" | "rem" => kind.signed_opcode(name),
            "popc" => Some(Opcode::Ctpop),
            "clz" => Some(Opcode::Ctlz),
            "brev" => Some(Opcode::BitReverse),
            _ => None,
        };
        let result = if let Some(opcode) = opcode {
            statement.only("")?;
            let args = self.sources(statement, kind)?;
            self.out.plain(opcode, kind.ty(), &args)
        } else {
            let args = self.sources(statement, Kind::unsigned(kind.bits.max(32)))?;
            self.bit_instruction(statement, kind, &args)?
        };
        self.assign(to, result, kind)
    }

    fn sum_or_product(&mut self, statement: &Statement, kind: Kind) -> Option<()> {
        statement.only("lo hi wide cc sat")?;
        let (name, operands) = (statement.name, &statement.operands);
        let result = Kind { bits: kind.bits << u32::from(statement.has("wide")), ..kind };
        (result.bits <= 64).then_some(())?;
        let mut terms = [self.source(operands.get(1)?, kind)?, self.source(operands.get(2)?, kind)?];
        if name.starts_with('m') {
            let factor = if name.ends_with("24") { Kind { bits: 24, ..kind } } else { kind };
            let shift = if !statement.has("hi") {
                0
            } else if name.ends_with("24") {
                16
            } else {
                kind.bits
            };
            let product = move |[a, b, ..]: [u64; 4]| factor.number(a).wrapping_mul(factor.number(b));
            let product = self.out.formula(&terms, move |args| (product(args) >> shift) as u64 & mask(result.bits));
            terms = [product, self.source(operands.get(3).unwrap_or(&"0"), result)?];
        }
        let (sign, saturates) = (if name.starts_with("sub") { -1 } else { 1 }, statement.has("sat"));
        // The hardware subtracts by adding the complement, so its flag is set where there is no borrow.
        let inverts = u64::from(sign < 0);
        let carry = if name.ends_with('c') {
            self.out.formula(&[self.out.carry], move |[flag, ..]| flag ^ inverts)
        } else {
            self.out.bits(0)
        };
        let args = [terms[0], terms[1], carry];
        let total =
            move |kind: Kind, [a, b, carry, _]: [u64; 4]| kind.number(a) + sign * (kind.number(b) + i128::from(carry));
        let sum = self.out.formula(&args, move |args| match total(result, args) {
            total if saturates => saturate(total, result.is_signed, result.bits),
            total => total as u64 & mask(result.bits),
        });
        if statement.has("cc") {
            let from = self.out.formula(&args, move |args| {
                u64::from(total(Kind::unsigned(result.bits), args) >> result.bits != 0) ^ inverts
            });
            self.out.emit(Action::Copy { to: self.out.carry, from });
        }
        self.assign(operands[0], sum, result)
    }

    fn bit_instruction(&mut self, statement: &Statement, kind: Kind, args: &[Reg]) -> Option<Reg> {
        statement.only("l r wrap clamp shiftamt")?;
        let (bits, clamps, left, counts_down) =
            (kind.bits, statement.has("clamp"), statement.has("l"), statement.has("shiftamt"));
        let amount = move |amount: u64| if clamps { amount.min(32) } else { amount % 32 } as u32;
        let field = move |start: u64, length: u64| (u128::from(mask(length.min(64) as u32)) << start.min(64)) as u64;
        let first = statement.kinds[0];
        let formula: Box<dyn Fn([u64; 4]) -> u64> = match statement.name {
            "not" => Box::new(|[a, ..]| !a),
            "neg" => Box::new(|[a, ..]| a.wrapping_neg()),
            "cnot" => Box::new(|[a, ..]| (a == 0).into()),
            "shl" => Box::new(|[a, b, ..]| (u128::from(a) << b.min(64)) as u64),
            "shr" => Box::new(move |[a, b, ..]| (kind.number(a) >> b.min(64)) as u64),
            "shf" if left => Box::new(move |[low, high, by, _]| (high << 32 | low) << amount(by) >> 32),
            "shf" => Box::new(move |[low, high, by, _]| (high << 32 | low) >> amount(by)),
            "sad" => Box::new(move |[a, b, c, _]| c.wrapping_add(kind.number(a).abs_diff(kind.number(b)) as u64)),
            "bmsk" => Box::new(move |[start, length, ..]| field(amount(start).into(), amount(length).into())),
            "bfind" => Box::new(move |[a, ..]| match (kind.number(a).max(!kind.number(a)) as u64).checked_ilog2() {
                Some(position) => if counts_down { bits - 1 - position } else { position }.into(),
                None => u32::MAX.into(),
            }),
            "bfe" => Box::new(move |[a, start, length, _]| match (length & 255).min(64) as u32 {
                0 => 0,
                length => Kind { bits: length, ..kind }.number((kind.number(a) >> (start & 255).min(64)) as u64) as u64,
            }),
            "bfi" => Box::new(move |[new, old, start, length]| {
                let field = field(start & 255, length & 255);
                old & !field | new.unbounded_shl(start as u32 & 255) & field
            }),
            "prmt" => Box::new(|[low, high, choices, _]| {
                let byte = |choice: u64| match ((high << 32 | low) >> ((choice & 7) * 8)) as u8 {
                    byte if choice & 8 != 0 => (byte as i8 >> 7) as u8,
                    byte => byte,
                };
                u32::from_le_bytes([0, 4, 8, 12].map(|shift| byte(choices >> shift))).into()
            }),
            "lop3" => Box::new(|[a, b, c, table]| {
                let side = |input: u64, row: u64| if row & 1 == 1 { input } else { !input };
                (0..8)
                    .filter(|row| table >> row & 1 == 1)
                    .fold(0, |all, row| all | side(a, row >> 2) & side(b, row >> 1) & side(c, row))
            }),
            "dp4a" => Box::new(move |[a, b, c, _]| {
                let byte = |kind: Kind, word: u64, shift: u32| Kind { bits: 8, ..kind }.number(word >> shift);
                c.wrapping_add(
                    [0, 8, 16, 24].map(|shift| byte(first, a, shift) * byte(kind, b, shift)).iter().sum::<i128>()
                        as u64,
                )
            }),
            _ => return None,
        };
        Some(self.out.formula(args, move |args| formula(args) & mask(bits)))
    }
}
