//! LLVM's target-independent intrinsics, other than those in the opcode table.

use super::super::code::{Address, State, Ty, Val, Vals, put};
use super::super::shape::lane_count;
use super::math::float_of;
use super::{Lowering, Result};
use smallvec::smallvec;
use warpsat_ir::Float::{self, Double, Half, Single};
use warpsat_ir::Opcode::{self, *};
use warpsat_ir::{Align, Flags, Scalar, Shape, Type};

/// Hints and promises, which need no instruction.
const SILENT: &[&str] = &[
    "assume",
    "lifetime.",
    "invariant.end",
    "dbg.",
    "donothing",
    "sideeffect",
    "pseudoprobe",
    "var.annotation",
    "experimental.noalias.scope.decl",
    "va_end",
    "prefetch",
    "fake.use",
];

/// Those that give their first argument.
const TRANSPARENT: &[&str] = &[
    "expect",
    "ssa.copy",
    "annotation",
    "ptr.annotation",
    "launder.invariant.group",
    "strip.invariant.group",
    "arithmetic.fence",
];

/// The name without the types that LLVM appends to it.
fn family(mut name: &str) -> &str {
    let is_type = |word: &str| {
        let digits = word.strip_prefix("bf").or(word.strip_prefix(['i', 'f', 'p', 'v']));
        digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
    };
    while let Some((shorter, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = shorter;
    }
    name
}

type LaneOperation<'a> = Box<dyn Fn(&[Val]) -> Vals + 'a>;

fn single<'a>(compute: impl Fn(&[Val]) -> Val + 'a) -> Option<LaneOperation<'a>> {
    Some(Box::new(move |x| smallvec![compute(x)]))
}

impl<'a> Lowering<'a> {
    /// `name` lacks the `llvm.`. Nothing has checked the call's types against it.
    pub(super) fn intrinsic(&mut self, name: &str) -> Result<Vals> {
        let (inst, family) = (self.inst(), family(name));
        let parts = match name.strip_prefix("nvvm.") {
            Some(name) => self.nvvm(name)?,
            None if SILENT.iter().any(|silent| name.starts_with(silent)) => Some(Vals::new()),
            None if TRANSPARENT.iter().any(|same| name.starts_with(same)) => inst.args.first().map(|&x| self.parts(x)),
            None => match self.special(family)? {
                None => self.reduction(family).or_else(|| self.by_lane(family)),
                done => done,
            },
        };
        let fits = |parts: &Vals| parts.iter().map(|part| part.bits).eq(self.shape(inst.ty).widths.iter().copied());
        parts.filter(fits).ok_or_else(|| self.unsupported(format_args!("this call of `llvm.{name}`")))
    }

    /// The address in an argument, as aligned as the call says.
    fn pointer_argument(&self, index: usize) -> Result<Address> {
        let stated = self.call_site().and_then(|site| site.arguments.get(index)?.number("align")).and_then(Align::new);
        Ok(self.address(self.inst().args[index])?.aligned(stated.unwrap_or_default()))
    }

    /// Those that touch memory or control, or whose answer is fixed.
    fn special(&self, name: &str) -> Result<Option<Vals>> {
        use Type::{Int, Ptr};
        let (inst, code) = (self.inst(), self.code);
        let (args, bits) = (&inst.args, self.bits(inst.ty));
        let types: Vec<_> = args.iter().map(|&arg| self.body[arg].ty).collect();
        let (length, is_set) = (|| code.fit(self.scalar(args[2]), 64), |i: usize| self.body.signed(args[i]) != Some(0));
        let target = || self.writable(self.pointer_argument(0)?);
        let pointer_slot = |at: Address| at.aligned(Align::new(8).unwrap_or_default());
        match (name, &types[..]) {
            ("memcpy" | "memcpy.inline" | "memmove", [Ptr(_), Ptr(_), Int(_), Int(1)]) => {
                code.copy(&target()?, &self.pointer_argument(1)?, length(), name == "memmove", is_set(3));
            }
            ("memset" | "memset.inline", [Ptr(_), Int(8), Int(_), Int(1)]) => {
                code.fill(&target()?, self.scalar(args[1]), length(), is_set(3));
            }
            ("trap" | "ubsantrap", _) => put!(code, "trap"),
            ("debugtrap", []) => put!(code, "brkpt"),
            ("va_start", [Ptr(_)]) if self.function.variadic => {
                code.store(&pointer_slot(target()?), "", &[self.unnamed_arguments()]);
            }
            ("va_copy", [Ptr(_), Ptr(_)]) => {
                code.store(
                    &pointer_slot(target()?),
                    "",
                    &code.load(&pointer_slot(self.address(args[1])?), "", "", &[64]),
                );
            }
            ("stackrestore", [Ptr(_)]) => {
                let saved = code.cast_pointer(self.scalar(args[0]), self.state_of(args[0])?, State::Local, 64);
                put!(code, "stackrestore.u64 {}", code.register(saved));
            }
            _ if bits == 0 => return Ok(None),
            _ => {
                let value = match (name, &types[..]) {
                    ("stacksave", []) => {
                        let top = code.op("stacksave", Ty::Unsigned(64), &[]);
                        code.cast_pointer(top, State::Local, self.state_of(self.current)?, bits)
                    }
                    ("readcyclecounter" | "readsteadycounter", []) => {
                        let register = if name == "readcyclecounter" { "clock64" } else { "globaltimer" };
                        return self.nvvm(&format!("read.ptx.sreg.{register}"));
                    }
                    ("objectsize", [Ptr(_), Int(1), ..]) => Val::int(bits, if is_set(1) { 0 } else { -1 }),
                    ("is.constant" | "invariant.start", _) => Val::int(bits, 0),
                    ("allow.runtime.check" | "allow.ubsan.check", _) => Val::int(bits, 1),
                    _ => return Ok(None),
                };
                return Ok(Some(smallvec![value]));
            }
        }
        Ok(Some(Vals::new()))
    }

    fn reduction(&self, name: &str) -> Option<Vals> {
        let (inst, code, name) = (self.inst(), self.code, name.strip_prefix("vector.reduce.")?);
        let opcode = match name {
            "fmin" | "fminimum" => MinNum,
            "fmax" | "fmaximum" => MaxNum,
            _ => Opcode::from_name(name).filter(|opcode| opcode.commutes())?,
        };
        let lane =
            inst.ty.lane().filter(|&lane| inst.args.iter().all(|&arg| self.body[arg].ty.lane() == Some(lane)))?;
        let combine: &dyn Fn(Val, Val) -> Val = match (lane, opcode.shape()) {
            (Scalar::Int(_), Shape::Int(2)) => &|a, b| code.int(opcode, a, b),
            (Scalar::Float(kind), _) if name.ends_with("imum") => &move |a, b| code.extremum_or_nan(opcode, kind, a, b),
            (Scalar::Float(kind), Shape::Float(2)) => &move |a, b| code.float(opcode, kind, inst.flags, &[a, b]),
            _ => return None,
        };
        inst.args.iter().flat_map(|&arg| self.lanes(arg)).reduce(combine).map(|result| smallvec![result])
    }

    /// Arithmetic whose result, or each field of it, has a lane for each lane of the operands.
    fn by_lane(&self, name: &str) -> Option<Vals> {
        let inst = self.inst();
        let types: Vec<_> = inst.args.iter().map(|&arg| self.body[arg].ty.lane()).collect::<Option<_>>()?;
        let results: Vec<_> = match inst.ty {
            Type::Aggregate(_) => (0..).map_while(|i| self.unit.module.field(inst.ty, i)).collect(),
            ty => vec![ty],
        };
        let result = *results.first().filter(|ty| ty.lane().is_some())?;
        let operation = match *types.first()? {
            Scalar::Float(kind) => self.float_operation(name, kind, &types[1..], &results),
            _ => self.integer_operation(name, &types, result),
        }?;
        let lanes = self.lanewise(&inst.args, operation);
        let mut parts = Vals::new();
        for (i, &ty) in results.iter().enumerate() {
            let field: Vals = lanes.iter().map(|lane| lane.get(i).copied()).collect::<Option<_>>()?;
            parts.extend(self.pack((field.len() == lane_count(ty)).then_some(field)?, ty));
        }
        Some(parts)
    }

    fn integer_operation(&self, name: &str, types: &[Scalar], result: Type) -> Option<LaneOperation<'a>> {
        let (code, bits, signed) = (self.code, self.bits(result), name.starts_with('s'));
        let opcode = name.get(1..4).and_then(Opcode::from_name);
        match (name, types) {
            ("ptrmask", [Scalar::Ptr(_), Scalar::Int(_)]) => {
                single(move |x| code.int(And, x[0], code.not(code.fit(code.not(x[1]), x[0].bits))))
            }
            ("convert.from.fp16", [Scalar::Int(16)]) => {
                let to = float_of(result)?;
                single(move |x| code.convert_float(x[0], Half, to))
            }
            ("scmp" | "ucmp", [a, b]) if a == b => single(move |x| {
                let (less, greater) = if signed { (Slt, Sgt) } else { (Ult, Ugt) };
                code.select(
                    code.int(less, x[0], x[1]),
                    Val::int(bits, -1),
                    code.fit(code.int(greater, x[0], x[1]), bits),
                )
            }),
            (_, [a, b]) if a == b && name.starts_with(['s', 'u']) => match (opcode?, &name[4..]) {
                (op @ (Add | Sub | Shl), ".sat") => single(move |x| code.saturating(op, signed, x[0], x[1])),
                (op @ (Add | Sub | Mul), ".with.overflow") => {
                    Some(Box::new(move |x| <[Val; 2]>::from(code.overflowing(op, signed, x[0], x[1])).into()))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn float_operation(
        &self,
        name: &str,
        kind: Float,
        others: &[Scalar],
        results: &[Type],
    ) -> Option<LaneOperation<'a>> {
        let (inst, code, bits) = (self.inst(), self.code, self.bits(results[0]));
        let rounded = |mode| single(move |x| code.round_to_integer(mode, kind, x[0]));
        let extremum = if name.starts_with("min") { MinNum } else { MaxNum };
        match (name, others) {
            ("floor", []) => rounded("rmi"),
            ("ceil", []) => rounded("rpi"),
            ("trunc", []) => rounded("rzi"),
            ("rint" | "nearbyint" | "roundeven", []) => rounded("rni"),
            ("round", []) => single(move |x| code.round_half_away(kind, x[0])),
            ("lround" | "llround", []) => {
                single(move |x| code.float_to_int(true, code.round_half_away(kind, x[0]), kind, bits))
            }
            ("lrint" | "llrint", []) => {
                single(move |x| code.float_to_int(true, code.round_to_integer("rni", kind, x[0]), kind, bits))
            }
            ("fptosi.sat" | "fptoui.sat", []) if bits <= 64 => {
                let signed = name == "fptosi.sat";
                single(move |x| code.float_to_int_saturating(signed, x[0], kind, bits))
            }
            ("convert.to.fp16", []) => single(move |x| code.convert_float(x[0], kind, Half)),
            ("canonicalize", []) => {
                single(move |x| code.float(FMul, kind, Flags::empty(), &[x[0], Val::float(kind, 1.0)]))
            }
            ("minimum" | "maximum", &[other]) if other == Scalar::Float(kind) => {
                single(move |x| code.extremum_or_nan(extremum, kind, x[0], x[1]))
            }
            ("minimumnum" | "maximumnum", &[other]) if other == Scalar::Float(kind) => {
                single(move |x| code.float(extremum, kind, inst.flags, x))
            }
            ("is.fpclass", [Scalar::Int(32)]) => {
                let classes = self.body.signed(inst.args[1])? as u128;
                single(move |x| code.is_in_class(kind, x[0], classes))
            }
            ("powi", [Scalar::Int(_)]) => single(move |x| code.integer_power(kind, x[0], x[1])),
            ("ldexp", [Scalar::Int(32)]) => single(move |x| code.scale(kind, x[0], x[1])),
            ("frexp", []) => Some(Box::new(move |x| <[Val; 2]>::from(code.split_exponent(kind, x[0])).into())),
            // As exact as CUDA's own `exp2f`, which is this instruction.
            ("exp2", []) if kind != Double => single(move |x| code.approximate("ex2", kind, x[0])),
            _ if inst.flags.contains(Flags::AFN) => self.approximation(name, kind, others),
            _ => None,
        }
    }

    /// The library functions that `afn` lets the special function unit compute.
    fn approximation(&self, name: &str, kind: Float, others: &[Scalar]) -> Option<LaneOperation<'a>> {
        use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
        let code = self.code;
        let times = move |a, b| code.float(FMul, Single, Flags::CONTRACT, &[a, b]);
        let (ex2, lg2) = (move |x| code.approximate("ex2", Single, x), move |x| code.approximate("lg2", Single, x));
        let plain = |name| single(move |x| code.approximate(name, kind, x[0]));
        let exponential = |factor| single(move |x| ex2(times(x[0], Val::float(Single, factor))));
        let logarithm = |factor| single(move |x| times(lg2(x[0]), Val::float(Single, factor)));
        match (name, kind, others) {
            (_, Double, _) | (_, _, [_, ..]) => None,
            ("sin", ..) => plain("sin"),
            ("cos", ..) => plain("cos"),
            ("log2", ..) => plain("lg2"),
            ("tanh", ..) => {
                code.require(75, 0);
                plain("tanh")
            }
            ("exp", Single, _) => exponential(LOG2_E),
            ("exp10", Single, _) => exponential(LOG2_10),
            ("log", Single, _) => logarithm(LN_2),
            ("log10", Single, _) => logarithm(LOG10_2),
            _ => None,
        }
    }
}
