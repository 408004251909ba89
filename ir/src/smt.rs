//! The meaning of each opcode in SMT-LIB, for proving rules. The prover's tests hold it against [`evaluate`].
//!
//! Every value is a bit-vector, floats too, so that casts keep a NaN's payload. An integer's width may be a term: the
//! integer then lies zero-extended in a longer bit-vector, and one query speaks of every width.
//!
//! [`evaluate`]: crate::evaluate::evaluate

use crate::{Float, Opcode, Shape};

/// How a scalar is represented.
#[derive(Clone, Debug)]
pub struct Sort {
    /// The length of the bit-vector.
    pub bits: u32,
    /// How many of those bits an integer has, if not all: a term of this same sort.
    pub width: Option<String>,
    pub float: Option<Float>,
}

/// An operation's result, if no operand is poison, and the formulas for when it has none.
pub struct Meaning {
    pub value: String,
    pub poison: String,
    pub undefined: String,
}

impl From<String> for Meaning {
    fn from(value: String) -> Self {
        Self { value, poison: "false".into(), undefined: "false".into() }
    }
}

/// Cuts or zero-extends a bit-vector.
pub fn resize(value: &str, from: u32, to: u32) -> String {
    if to < from {
        format!("((_ extract {} 0) {value})", to - 1)
    } else {
        format!("((_ zero_extend {}) {value})", to - from)
    }
}

fn flag(formula: String) -> String {
    format!("(ite {formula} #b1 #b0)")
}

fn bit(value: &str, index: u32) -> String {
    format!("((_ extract {index} {index}) {value})")
}

impl Sort {
    pub fn int(bits: u32) -> Self {
        Self { bits, width: None, float: None }
    }

    pub fn float(format: Float) -> Self {
        Self { float: Some(format), ..Self::int(format.bits()) }
    }

    /// A number, wrapped to the length of the bit-vector.
    pub fn number(&self, value: u128) -> String {
        format!("(_ bv{} {})", value & u128::MAX >> 128_u32.saturating_sub(self.bits), self.bits)
    }

    pub fn width(&self) -> String {
        self.width.clone().unwrap_or_else(|| self.number(self.bits.into()))
    }

    /// Clears the bits beyond the width.
    pub fn wrap(&self, value: &str) -> String {
        match &self.width {
            Some(width) => format!("(bvand {value} (bvnot (bvshl (bvnot {}) {width})))", self.number(0)),
            None => value.into(),
        }
    }

    /// Fills the bits beyond the width with the sign.
    fn signed(&self, value: &str) -> String {
        if self.width.is_none() {
            return value.into();
        }
        format!("(bvor {value} (bvneg (bvand {value} {})))", self.smallest())
    }

    /// Sign-extends or cuts an integer to a bit-vector of this length.
    pub fn sign_extend(&self, value: &str, to: u32) -> String {
        match to.checked_sub(self.bits) {
            Some(more) => format!("((_ sign_extend {more}) {})", self.signed(value)),
            None => resize(&self.signed(value), self.bits, to),
        }
    }

    fn smallest(&self) -> String {
        format!("(bvshl {one} (bvsub {} {one}))", self.width(), one = self.number(1))
    }

    /// How many bits of the bit-vector lie beyond the width.
    fn spare(&self) -> String {
        format!("(bvsub {} {})", self.number(self.bits.into()), self.width())
    }

    /// The conversion to this float format, by its name.
    fn conversion(&self, name: &str) -> String {
        let precision = self.float.map_or(0, |format| format.fraction_bits() + 1);
        format!("(_ {name} {} {precision})", self.bits - precision)
    }

    /// The float that has these bits.
    pub fn to_float(&self, value: &str) -> String {
        format!("({} {value})", self.conversion("to_fp"))
    }
}

/// The meaning of an opcode with no flags, whose last operand is a `from`.
///
/// `None` for `frem`, which SMT-LIB lacks, `fmuladd`, which may round once or twice, and casts that make a pointer.
pub fn meaning(opcode: Opcode, from: &Sort, to: &Sort, args: &[&str]) -> Option<Meaning> {
    Some(match opcode.shape() {
        Shape::Int(_) => integer(opcode, from, args)?,
        Shape::IntCompare => flag(compare_integers(opcode, from, args[0], args[1])?).into(),
        Shape::Float(_) => float(opcode, from, args)?.into(),
        Shape::FloatCompare => flag(compare_floats(opcode, &from.to_float(args[0]), &from.to_float(args[1]))?).into(),
        Shape::Cast => cast(opcode, from, to, args[0])?,
        Shape::Select => format!("(ite (= {} #b1) {} {})", args[0], args[1], args[2]).into(),
        Shape::Any => args[0].to_owned().into(),
    })
}

fn integer(opcode: Opcode, sort: &Sort, args: &[&str]) -> Option<Meaning> {
    use Opcode::*;
    let (a, b) = (args[0], args.get(1).copied().unwrap_or_default());
    let (zero, width, bits) = (sort.number(0), sort.width(), sort.bits);
    let is_negative = |x| format!("(bvslt {} {zero})", sort.signed(x));
    let negated_if = |formula: &str, x: &str| format!("(ite {formula} {} {x})", sort.wrap(&format!("(bvneg {x})")));
    let magnitude = |x| negated_if(&is_negative(x), x);
    let of_magnitudes = |name| format!("({name} {} {})", magnitude(a), magnitude(b));
    let choose = |test| Some(format!("(ite {} {a} {b})", compare_integers(test, sort, a, b)?));
    // The count that belongs to the last set bit among these.
    let count = |counts: &mut dyn Iterator<Item = (u32, String)>| {
        counts.fold(width.clone(), |rest, (index, count)| format!("(ite (= {} #b1) {count} {rest})", bit(a, index)))
    };
    let reversed = |step: u32| {
        let part = |index: u32| format!("((_ extract {} {}) {a})", index * step + step - 1, index * step);
        let whole = (1..bits / step).fold(part(0), |high, index| format!("(concat {high} {})", part(index)));
        format!("(bvlshr {whole} {})", sort.spare())
    };
    let turn = || format!("(bvurem {} {width})", args[2]);
    let value = match opcode {
        Add | Sub | Mul | UDiv | URem | And | Or | Xor | Shl | LShr => format!("(bv{} {a} {b})", opcode.name()),
        // In terms of unsigned division, so that a solver sees what the two have in common.
        SDiv => negated_if(&format!("(xor {} {})", is_negative(a), is_negative(b)), &of_magnitudes("bvudiv")),
        SRem => negated_if(&is_negative(a), &of_magnitudes("bvurem")),
        AShr => format!("(bvashr {} {b})", sort.signed(a)),
        SMin => choose(Slt)?,
        SMax => choose(Sgt)?,
        UMin => choose(Ult)?,
        UMax => choose(Ugt)?,
        Abs => magnitude(a),
        Ctlz => count(&mut (0..bits).map(|i| (i, format!("(bvsub {width} {})", sort.number((i + 1).into()))))),
        Cttz => count(&mut (0..bits).rev().map(|i| (i, sort.number(i.into())))),
        Ctpop => {
            // A short sum is far easier on the solver.
            let short = bits.ilog2() + 1;
            let ones: Vec<_> = (0..bits).map(|index| resize(&bit(a, index), 1, short)).collect();
            resize(&format!("(bvadd (_ bv0 {short}) {})", ones.join(" ")), short, bits)
        }
        Bswap => reversed(8),
        BitReverse => reversed(1),
        Fshl => format!("(bvor (bvshl {a} {by}) (bvlshr {b} (bvsub {width} {by})))", by = turn()),
        Fshr => format!("(bvor (bvshl {a} (bvsub {width} {by})) (bvlshr {b} {by}))", by = turn()),
        _ => return None,
    };
    let mut meaning = Meaning::from(sort.wrap(&value));
    match opcode {
        Shl | LShr | AShr => meaning.poison = format!("(bvuge {b} {width})"),
        UDiv | URem => meaning.undefined = format!("(= {b} {zero})"),
        SDiv | SRem => {
            let overflows = format!("(and (= {a} {}) (= {} (bvnot {zero})))", sort.smallest(), sort.signed(b));
            meaning.undefined = format!("(or (= {b} {zero}) {overflows})");
        }
        _ => {}
    }
    Some(meaning)
}

fn compare_integers(opcode: Opcode, sort: &Sort, a: &str, b: &str) -> Option<String> {
    use Opcode::*;
    Some(match opcode {
        Eq => format!("(= {a} {b})"),
        Ne => format!("(distinct {a} {b})"),
        Ult | Ule | Ugt | Uge => format!("(bv{} {a} {b})", opcode.name()),
        Slt | Sle | Sgt | Sge => format!("(bv{} {} {})", opcode.name(), sort.signed(a), sort.signed(b)),
        _ => return None,
    })
}

/// The bits of a computed float. Those of a NaN are left open.
fn float_bits(float: String) -> String {
    format!("(fp.to_ieee_bv {float})")
}

fn float(opcode: Opcode, sort: &Sort, args: &[&str]) -> Option<String> {
    use Opcode::*;
    let sign = sort.smallest();
    let magnitude = format!("(bvand {} (bvnot {sign}))", args[0]);
    let operation = match opcode {
        FNeg => return Some(format!("(bvxor {} {sign})", args[0])),
        FAbs => return Some(magnitude),
        CopySign => return Some(format!("(bvor {magnitude} (bvand {} {sign}))", args[1])),
        FAdd => "fp.add RNE",
        FSub => "fp.sub RNE",
        FMul => "fp.mul RNE",
        FDiv => "fp.div RNE",
        Fma => "fp.fma RNE",
        Sqrt => "fp.sqrt RNE",
        MinNum => "fp.min",
        MaxNum => "fp.max",
        _ => return None,
    };
    let floats: Vec<_> = args.iter().map(|arg| sort.to_float(arg)).collect();
    Some(float_bits(format!("({operation} {})", floats.join(" "))))
}

fn compare_floats(opcode: Opcode, a: &str, b: &str) -> Option<String> {
    use Opcode::*;
    let test = |name| format!("(fp.{name} {a} {b})");
    let unless = |opposite| Some(format!("(not {})", compare_floats(opposite, a, b)?));
    match opcode {
        FFalse => Some("false".into()),
        FOeq => Some(test("eq")),
        FOgt => Some(test("gt")),
        FOge => Some(test("geq")),
        FOlt => Some(test("lt")),
        FOle => Some(test("leq")),
        FOne => Some(format!("(or {} {})", test("lt"), test("gt"))),
        FUno => Some(format!("(or (fp.isNaN {a}) (fp.isNaN {b}))")),
        FOrd => unless(FUno),
        FUeq => unless(FOne),
        FUgt => unless(FOle),
        FUge => unless(FOlt),
        FUlt => unless(FOge),
        FUle => unless(FOgt),
        FUne => unless(FOeq),
        FTrue => unless(FFalse),
        _ => None,
    }
}

fn cast(opcode: Opcode, from: &Sort, to: &Sort, a: &str) -> Option<Meaning> {
    use Opcode::*;
    let rounded = |name, value: &str| float_bits(format!("({} RNE {value})", to.conversion(name)));
    let value = match opcode {
        Trunc | ZExt | PtrToInt => to.wrap(&resize(a, from.bits, to.bits)),
        SExt => to.wrap(&from.sign_extend(a, to.bits)),
        Bitcast => a.into(),
        FpTrunc | FpExt => rounded("to_fp", &from.to_float(a)),
        UiToFp => rounded("to_fp_unsigned", a),
        SiToFp => rounded("to_fp", &from.signed(a)),
        FpToUi | FpToSi => {
            // One more bit holds every float below the limit. The result is poison unless it extends to that again.
            let (float, long) = (from.to_float(a), to.bits + 1);
            let limit = format!("({} RNE {:.1})", from.conversion("to_fp"), f64::from(to.bits).exp2());
            let whole = format!("((_ fp.to_sbv {long}) RTZ {float})");
            let value = to.wrap(&resize(&whole, long, to.bits));
            let back = if opcode == FpToSi { to.sign_extend(&value, long) } else { resize(&value, to.bits, long) };
            let poison = format!("(not (and (fp.lt (fp.abs {float}) {limit}) (= {whole} {back})))");
            return Some(Meaning { poison, ..value.into() });
        }
        _ => return None,
    };
    Some(value.into())
}
