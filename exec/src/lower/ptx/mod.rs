//! PTX instructions, which come from inline assembly and from NVVM intrinsics alike.

mod floats;
mod integers;
mod machine;

pub(super) use machine::update;

use super::{Lowered, Lowering, parts_of};
use crate::code::{Action, Constant, Reg, Regs};
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Asm, Float, Inst, Map, Named, Op, Type, Vendor, nvvm};

/// A type's word, such as `s32` or `f16x2`.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    bits: u32,
    is_signed: bool,
    /// Of each number in it.
    format: Option<Float>,
}

impl Kind {
    const PREDICATE: Self = Self::unsigned(1);
    const U32: Self = Self::unsigned(32);

    const fn unsigned(bits: u32) -> Self {
        Self { bits, is_signed: false, format: None }
    }

    fn parse(word: &str) -> Option<Self> {
        let (number, count) = word.strip_suffix("x2").map_or((word, 1), |number| (number, 2));
        if let Some(format) = Float::from_word(number).filter(|format| format.bits() * count <= 64) {
            return Some(Self { bits: format.bits() * count, is_signed: true, format: Some(format) });
        }
        match word.split_at_checked(1)? {
            ("p", "red") => Some(Self::PREDICATE),
            (sign @ ("b" | "u" | "s"), bits @ ("8" | "16" | "32" | "64")) => {
                Some(Self { is_signed: sign == "s", ..Self::unsigned(bits.parse().ok()?) })
            }
            _ => None,
        }
    }

    fn ty(self) -> Type {
        self.format.filter(|format| format.bits() == self.bits).map_or(Type::Int(self.bits), Type::Float)
    }
}

/// One instruction, taken apart.
struct Statement<'t> {
    mnemonic: &'t str,
    name: &'t str,
    /// Without the types.
    modifiers: Vec<&'t str>,
    kinds: Vec<Kind>,
    operands: Vec<&'t str>,
}

impl Statement<'_> {
    fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// Whether it has no modifier but these, so that none is silently ignored.
    fn only(&self, known: &str) -> Option<()> {
        self.modifiers.iter().all(|modifier| known.split(' ').any(|known| known == *modifier)).then_some(())
    }
}

/// Splits at the commas outside braces.
fn split_operands(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let at_comma = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    text.split(at_comma).map(str::trim).filter(|operand| !operand.is_empty()).collect()
}

/// The operands in braces, or the one without them.
fn elements(operand: &str) -> Vec<&str> {
    split_operands(operand.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')).unwrap_or(operand))
}

fn without_comments(text: &str, vendor: Vendor) -> String {
    let mut pieces = text.split("/*");
    let first = pieces.next().unwrap_or_default();
    let text: String =
        [first].into_iter().chain(pieces.map(|piece| piece.split_once("*/").map_or("", |parts| parts.1))).collect();
    let marks: &[&str] = if vendor == Vendor::Amd { &["//", ";"] } else { &["//"] };
    let code = |line| marks.iter().fold(line, |line: &str, mark| line.split(mark).next().unwrap_or_default());
    text.lines().map(code).collect::<Vec<_>>().join(" ")
}

/// Lowers statements. Its methods give `None` for what they do not know.
struct Assembler<'l, 'a> {
    out: &'l mut Lowering<'a>,
    /// Each name's register and width.
    names: Map<String, (Reg, u32)>,
}

impl Lowering<'_> {
    /// `None` if the intrinsic is no instruction that the executor knows.
    pub(super) fn nvvm(&mut self, name: &str, inst: &Inst) -> Option<Lowered> {
        let (mut inputs, mut constants) = (Vec::new(), Vec::new());
        for &arg in &inst.args {
            inputs.push(self.packed(arg).ok()?);
            constants.push(if let Op::Bits(bits) = self.body[arg].op { Some(bits) } else { None });
        }
        let instruction = match name.split('.').collect::<Vec<_>>()[..] {
            // The shuffles from before sm_70 are those with masks, among the active lanes.
            ["shfl", mode @ ("idx" | "up" | "down" | "bfly"), ty] => {
                inputs.insert(0, (self.active_lanes(), 32));
                nvvm::instruction(&format!("shfl.sync.{mode}.{ty}"), &[None; 4])?
            }
            _ => nvvm::instruction(name, &constants)?,
        };
        let operands = instruction.operands.replace("#?", "#0").replace('?', "$");
        let inputs = (0..).zip(inputs).map(|(index, input)| (format!("${index}"), input)).collect();
        Some(self.statements(&format!("{} {operands}", instruction.mnemonic), inputs, '#', inst.ty))
    }

    pub(super) fn assembly(&mut self, asm: &Asm, inst: &Inst) -> Lowered {
        let text = without_comments(&asm.text, self.module.vendor);
        if self.module.vendor == Vendor::Amd && !text.trim().is_empty() {
            return Err("AMDGPU assembly".into());
        }
        let constraints: Vec<_> =
            asm.constraints.split(',').filter(|constraint| !constraint.starts_with('~')).collect();
        let outputs = constraints.iter().filter(|constraint| constraint.starts_with('=')).count();
        let mut names = Map::default();
        for ((index, constraint), &arg) in constraints.iter().enumerate().skip(outputs).zip(&inst.args) {
            // An input that is tied to an output is that output's first value.
            let index = constraint.parse().unwrap_or(index);
            // The text may assign to an input, which must not change the value that it came from.
            let (from, bits) = self.packed(arg)?;
            names.insert(format!("${index}"), (self.define(|to| Action::Copy { to, from }), bits));
        }
        let text = (0..constraints.len())
            .fold(text, |text, index| text.replace(&format!("${{{index}}}"), &format!("${index}")));
        self.statements(&text.replace("${:uid}", ""), names, '$', inst.ty)
    }

    /// A scalar or a short vector as one register.
    fn packed(&mut self, value: warpsat_ir::Value) -> Lowered<(Reg, u32)> {
        let pieces = self.pieces(value)?;
        match pieces.iter().map(|piece| piece.1).sum() {
            bits @ 1..=64 => Ok((self.repack(&pieces, [bits])[0], bits)),
            _ => Err("PTX with an operand of more than 64 bits".into()),
        }
    }

    /// Lowers a text in which the outputs are `sigil` with their numbers.
    fn statements(&mut self, text: &str, names: Map<String, (Reg, u32)>, sigil: char, result: Type) -> Lowered {
        let module = self.module;
        let outputs: Vec<Type> = match result {
            Type::Void => Vec::new(),
            Type::Aggregate(_) => (0..).map_while(|index| module.field(result, index)).collect(),
            _ => vec![result],
        };
        let mut assembler = Assembler { out: self, names };
        let mut results = Vec::new();
        for (index, ty) in outputs.into_iter().enumerate() {
            let widths: Vec<u32> = parts_of(module, ty)?.iter().map(|part| part.bits).collect();
            let bits @ 1..=64 = widths.iter().sum() else {
                return Err("PTX with a result of more than 64 bits".into());
            };
            results.push((assembler.declare(format!("{sigil}{index}"), bits), widths));
        }
        for statement in text.split(';').map(|statement| statement.trim_start_matches(['{', '}', ' ', '\t']).trim()) {
            if !statement.is_empty() {
                assembler.statement(statement).ok_or_else(|| format!("the PTX `{}`", statement.escape_debug()))?;
            }
        }
        Ok(results.into_iter().flat_map(|(output, widths)| self.repack(&[output], widths)).collect())
    }
}

impl Assembler<'_, '_> {
    /// A register that statements can assign to. It starts with the name's earlier value, if there is one.
    fn declare(&mut self, name: String, bits: u32) -> (Reg, u32) {
        let from = self.names.get(&name).map_or_else(|| self.out.constant(Constant::Undef(bits)), |input| input.0);
        let register = (self.out.define(|to| Action::Copy { to, from }), bits);
        self.names.insert(name, register);
        register
    }

    fn statement(&mut self, text: &str) -> Option<()> {
        if let Some(declaration) = text.strip_prefix(".reg") {
            let (kind, names) = declaration.trim_start().strip_prefix('.')?.split_once(char::is_whitespace)?;
            let bits = Kind::parse(kind)?.bits;
            split_operands(names).into_iter().for_each(|name| _ = self.declare(name.into(), bits));
            return Some(());
        }
        if let Some(guarded) = text.strip_prefix('@') {
            let (guard, rest) = guarded.split_once(char::is_whitespace)?;
            let (value, skip) = (self.source(guard, Kind::PREDICATE)?, self.out.here());
            self.out.emit(Action::Jump(skip + 1));
            self.statement(rest.trim_start().strip_prefix('@').map_or(rest.trim_start(), |_| ""))?;
            let end = self.out.here() + 1;
            self.out.emit(Action::Jump(end));
            self.out.steps[skip as usize].action = Action::Switch { value, cases: vec![(0, end)], default: skip + 1 };
            return Some(());
        }
        let (mnemonic, operands) = text.split_at(text.find([' ', '\t', '{', '[']).unwrap_or(text.len()));
        let (name, words) = mnemonic.split_once('.').unwrap_or((mnemonic, ""));
        let words = words.split('.').filter(|word| !word.is_empty());
        let modifiers = words.clone().filter(|word| Kind::parse(word).is_none()).collect();
        let kinds = words.filter_map(Kind::parse).collect();
        self.instruction(&Statement { mnemonic, name, modifiers, kinds, operands: split_operands(operands) })
    }

    fn source(&mut self, operand: &str, kind: Kind) -> Option<Reg> {
        if let Some(negated) = operand.strip_prefix('!').filter(|rest| !rest.starts_with('!')) {
            let value = self.source(negated, kind)?;
            return Some(self.out.formula(&[value], |[value, ..]| (value == 0).into()));
        }
        let known =
            self.names.get(operand).copied().or_else(|| Some((self.special_register(operand.strip_prefix('%')?)?, 64)));
        let Some((register, bits)) = known else {
            return Some(self.out.bits(literal(operand, kind)? & mask(kind.bits)));
        };
        Some(match kind {
            Kind::PREDICATE if bits > 1 => self.out.formula(&[register], |[value, ..]| (value != 0).into()),
            _ => self.out.repack(&[(register, bits)], [kind.bits])[0],
        })
    }

    /// The operands after the first, all of one kind.
    fn sources(&mut self, statement: &Statement, kind: Kind) -> Option<Regs> {
        let sources: Regs =
            statement.operands.get(1..)?.iter().map(|operand| self.source(operand, kind)).collect::<Option<_>>()?;
        (1..=4).contains(&sources.len()).then_some(sources)
    }

    /// A narrower signed result is extended.
    fn assign(&mut self, operand: &str, value: Reg, kind: Kind) -> Option<()> {
        if operand == "_" {
            return Some(());
        }
        let (to, bits) = *self.names.get(operand)?;
        let from = if kind.is_signed && kind.format.is_none() && bits > kind.bits {
            self.out.math(warpsat_ir::Opcode::SExt, Default::default(), kind.ty(), Type::Int(bits), &[value])
        } else {
            self.out.repack(&[(value, kind.bits)], [bits])[0]
        };
        self.out.emit(Action::Copy { to, from });
        Some(())
    }

    /// Assigns to `value|predicate`, or to the value alone.
    fn assign_both(&mut self, operand: &str, value: Reg, kind: Kind, predicate: Reg) -> Option<()> {
        let (first, second) = operand.split_once('|').unwrap_or((operand, "_"));
        self.assign(first.trim(), value, kind)?;
        self.assign(second.trim(), predicate, Kind::PREDICATE)
    }
}

fn literal(text: &str, kind: Kind) -> Option<u64> {
    let (digits, is_negative) = text.strip_prefix('-').map_or((text, false), |digits| (digits, true));
    let digits = digits.trim_end_matches('U').to_ascii_lowercase();
    let bits = match (digits.split_at_checked(2), kind.format) {
        (Some(("0f", bits)), Some(format)) => {
            return Some(format.narrow(Float::Single.widen(u32::from_str_radix(bits, 16).ok()?.into())));
        }
        (Some(("0x" | "0f" | "0d", bits)), _) => u64::from_str_radix(bits, 16).ok()?,
        (_, Some(format)) => return format.parse_decimal(text),
        (Some(("0b", bits)), _) => u64::from_str_radix(bits, 2).ok()?,
        _ if digits == "warp_sz" => 32,
        _ => u64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok()?,
    };
    Some(if is_negative { bits.wrapping_neg() } else { bits })
}
