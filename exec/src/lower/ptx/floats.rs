//! PTX's floating-point instructions and conversions, with their rounding modes.

use super::{Assembler, Kind, Statement};
use crate::lower::intrinsics::{saturate, transcendental};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float as Ieee, FloatConvert, Round};
use warpsat_ir::evaluate::{apply, mask};
use warpsat_ir::{Flags, Float, Opcode, Type};

macro_rules! in_format {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format {
            Float::Half => $function::<Half> $arguments,
            Float::BFloat => $function::<BFloat> $arguments,
            Float::Single => $function::<Single> $arguments,
            Float::Double => $function::<Double> $arguments,
        }
    };
}

/// The modifiers that change a result.
#[derive(Clone, Copy)]
struct Mode {
    round: Round,
    flushes: bool,
    saturates: bool,
    rectifies: bool,
}

impl Mode {
    fn of(statement: &Statement) -> Self {
        let directed = [("rz", Round::TowardZero), ("rm", Round::TowardNegative), ("rp", Round::TowardPositive)];
        let round = directed.iter().find(|mode| statement.modifiers.iter().any(|word| word.starts_with(mode.0)));
        let round = round.map_or(Round::NearestTiesToEven, |mode| mode.1);
        Self { round, flushes: statement.has("ftz"), saturates: statement.has("sat"), rectifies: statement.has("relu") }
    }

    fn flush(self, format: Float, bits: u64) -> u64 {
        if self.flushes && format.is_subnormal(bits) { bits & format.sign_bit() } else { bits }
    }

    fn finish(self, format: Float, bits: u64) -> u64 {
        match format.widen(bits) {
            value if self.saturates => format.narrow(if value > 0.0 { value.min(1.0) } else { 0.0 }),
            value if value.is_nan() => format.quiet_nan(),
            value if self.rectifies && value < 0.0 => 0,
            _ => self.flush(format, bits),
        }
    }

    fn compute(self, opcode: Opcode, format: Float, args: [u64; 3]) -> u64 {
        let nearest = apply(opcode, Flags::empty(), Type::Float(format), Type::Float(format), args).unwrap_or(0);
        if self.round == Round::NearestTiesToEven {
            nearest
        } else {
            in_format!(format, directed(opcode, self.round, args, nearest))
        }
    }

    fn whole(self, value: f64) -> f64 {
        match self.round {
            Round::TowardZero => libm::trunc(value),
            Round::TowardNegative => libm::floor(value),
            Round::TowardPositive => libm::ceil(value),
            _ => libm::rint(value),
        }
    }
}

fn directed<F: Ieee>(opcode: Opcode, round: Round, args: [u64; 3], nearest: u64) -> u64 {
    let [a, b, c] = args.map(|bits| F::from_bits(bits.into()));
    let result = match opcode {
        Opcode::FAdd => a.add_r(b, round),
        Opcode::FSub => a.sub_r(b, round),
        Opcode::FMul => a.mul_r(b, round),
        Opcode::FDiv => a.div_r(b, round),
        Opcode::Fma => a.mul_add_r(b, c, round),
        Opcode::Sqrt => {
            let root = F::from_bits(nearest.into());
            let square = |round| root.mul_r(root, round).value;
            return match round {
                Round::TowardPositive => nearest + u64::from(square(Round::TowardNegative) < a),
                _ => nearest - u64::from(square(Round::TowardPositive) > a),
            };
        }
        _ => return nearest,
    };
    result.value.to_bits() as u64
}

fn from_integer<F: Ieee>(value: i128, round: Round) -> u64 {
    F::from_i128_r(value, round).value.to_bits() as u64
}

fn from_double<F: Ieee>(value: f64, round: Round) -> u64
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value.to_bits() as u64
}

impl Assembler<'_, '_> {
    pub(super) fn float(&mut self, statement: &Statement, kind: Kind) -> Option<()> {
        statement.only("rn rz rm rp approx full ftz sat relu NaN")?;
        let (format, mode, args) = (kind.format?, Mode::of(statement), self.sources(statement, kind)?);
        let (one, keeps_nan) = (format.narrow(1.0), statement.has("NaN"));
        let opcode = match statement.name {
            "mad" | "fma" => Some(Opcode::Fma),
            "sqrt" => Some(Opcode::Sqrt),
            "min" | "max" => Opcode::from_name(&format!("{}num", statement.name)),
            "add" | "sub" | "mul" | "div" | "neg" | "abs" => Opcode::from_name(&format!("f{}", statement.name)),
            _ => None,
        };
        let compute: Box<dyn Fn([u64; 3]) -> u64> = match (opcode, statement.name) {
            (Some(opcode), _) => Box::new(move |args| match args.iter().find(|&&arg| format.widen(arg).is_nan()) {
                Some(&nan) if keeps_nan => nan,
                _ => mode.compute(opcode, format, args),
            }),
            (None, "rcp") => Box::new(move |[a, ..]| mode.compute(Opcode::FDiv, format, [one, a, 0])),
            (None, "copysign") => {
                Box::new(move |[sign, size, _]| mode.compute(Opcode::CopySign, format, [size, sign, 0]))
            }
            (None, name) => {
                let function = transcendental(name)?;
                Box::new(move |[a, ..]| format.narrow(function(format.widen(a))))
            }
        };
        let inexact = (statement.has("approx") || statement.has("full")) && format.bits() == kind.bits;
        let sets_only_sign = matches!(statement.name, "neg" | "abs" | "copysign");
        let result = self.out.estimate(inexact.then_some(format), &args, move |[a, b, c, _]| {
            (0..kind.bits).step_by(format.bits() as usize).fold(0, |numbers, shift| {
                let args = [a, b, c].map(|bits| mode.flush(format, bits >> shift & mask(format.bits())));
                numbers | if sets_only_sign { compute(args) } else { mode.finish(format, compute(args)) } << shift
            })
        });
        self.assign(statement.operands[0], result, kind)
    }

    pub(super) fn conversion(&mut self, statement: &Statement) -> Option<()> {
        statement.only("rn rz rm rp rni rzi rmi rpi ftz sat relu")?;
        let ([to, from], mode) = (<[Kind; 2]>::try_from(&statement.kinds[..]).ok()?, Mode::of(statement));
        let to_whole = statement.modifiers.iter().any(|word| word.ends_with('i'));
        let convert = move |bits: u64| {
            let Some(source) = from.format else {
                return match to.format {
                    Some(format) => {
                        mode.finish(format, in_format!(format, from_integer(from.number(bits), mode.round)))
                    }
                    None if mode.saturates => saturate(from.number(bits), to.is_signed, to.bits),
                    None => from.number(bits) as u64 & mask(to.bits),
                };
            };
            let value = source.widen(mode.flush(source, bits));
            let value = if to_whole { mode.whole(value) } else { value };
            match to.format {
                Some(format) => mode.finish(format, in_format!(format, from_double(value, mode.round))),
                None => saturate(value as i128, to.is_signed, to.bits),
            }
        };
        let is_pair = |kind: Kind| kind.format.is_some_and(|format| format.bits() != kind.bits);
        let result = match self.sources(statement, from)?[..] {
            [only] if !is_pair(to) && !is_pair(from) => self.out.formula(&[only], move |[only, ..]| convert(only)),
            [high, low] if is_pair(to) && !is_pair(from) => {
                self.out.formula(&[high, low], move |[high, low, ..]| convert(high) << (to.bits / 2) | convert(low))
            }
            _ => return None,
        };
        self.assign(statement.operands[0], result, to)
    }
}
