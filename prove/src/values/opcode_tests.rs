//! The SMT meaning of each opcode, held against the optimizer's constant folding on edge and random values.

use super::solver::{Answer, Solver, Z3};
use itertools::{Itertools, iproduct};
use warpsat_ir::evaluate::{evaluate, mask};
use warpsat_ir::smt::{Sort, meaning};
use warpsat_ir::{Float, Named, Opcode, Shape, Type};

const SAMPLES: usize = 24;

fn sample(ty: Type, random: &mut fastrand::Rng) -> u64 {
    let (bits, edges) = match ty {
        Type::Float(format) => {
            let small = f64::from(random.i32(-999..999)) / 8.0;
            let edges = [0.0, -0.0, 1.0, -1.0, -0.5, 128.0, -128.0, 256.0, f64::INFINITY, f64::NAN, small, small / 3.0];
            (format.bits(), edges.map(|value| format.narrow(value)).to_vec())
        }
        _ => {
            let bits = ty.word_bits().unwrap();
            let sign = 1 << (bits - 1);
            (bits, vec![0, 1, 2, u64::MAX, sign, sign - 1, bits.into(), u64::from(bits) - 1, random.u64(..64)])
        }
    };
    (if random.u8(..4) == 0 { random.u64(..) } else { edges[random.usize(..edges.len())] }) & mask(bits)
}

/// The operand and result types at which an opcode is tried.
fn signatures(opcode: Opcode) -> Vec<(Type, Type)> {
    use Opcode::*;
    let ints = [1, 7, 8, 16, 33, 64].map(Type::Int).to_vec();
    let floats = Float::NAMES.iter().map(|entry| Type::Float(entry.0)).collect_vec();
    let alike = |types: &[Type]| types.iter().map(|&ty| (ty, opcode.shape().result(ty))).collect();
    let pairs = |from: &[Type], to: &[Type]| iproduct!(from.iter().copied(), to.iter().copied()).collect_vec();
    match (opcode, opcode.shape()) {
        (Bswap, _) => alike(&[Type::I16, Type::Int(48), Type::I64]),
        (ZExt | SExt, _) => ints.iter().copied().tuple_combinations().collect(),
        (Trunc, _) => ints.iter().copied().rev().tuple_combinations().collect(),
        (FpExt, _) => [pairs(&floats[..2], &floats[2..]), vec![(Type::F32, Type::F64)]].concat(),
        (FpTrunc, _) => [pairs(&floats[2..], &floats[..2]), vec![(Type::F64, Type::F32)]].concat(),
        (FpToUi | FpToSi, _) => pairs(&floats, &[Type::I8, Type::I64]),
        (UiToFp | SiToFp, _) => pairs(&[Type::I8, Type::I64], &floats),
        (Bitcast, _) => vec![(Type::F32, Type::I32), (Type::I64, Type::F64)],
        (_, Shape::Float(_) | Shape::FloatCompare) => alike(&floats),
        _ => alike(&ints),
    }
}

/// With `loosely`, an integer lies in 64 bits, as it does in a query about every width.
fn sort(ty: Type, loosely: bool) -> Sort {
    match ty {
        Type::Float(format) => Sort::float(format),
        Type::Int(bits @ 2..) if loosely => Sort { width: Some(Sort::int(64).number(bits.into())), ..Sort::int(64) },
        _ => Sort::int(ty.word_bits().unwrap()),
    }
}

#[test]
fn smt_and_folding_agree() {
    use Opcode::*;
    let mut solver = Solver::start(&Z3::default()).expect("z3 runs; see scripts/install-tools");
    assert_eq!(solver.check(&[], "true").unwrap(), Answer::Satisfiable);
    let mut random = fastrand::Rng::with_seed(1);
    let mut untested = Vec::new();
    for &opcode in Opcode::ALL {
        let mut compared = 0;
        for ((from, to), loosely, _) in iproduct!(signatures(opcode), [false, true], 0..SAMPLES) {
            let operand = |index| if opcode == Select && index == 0 { Type::BOOL } else { from };
            let args = (0..opcode.shape().arity()).map(|index| sample(operand(index), &mut random)).collect_vec();
            let loosely = loosely && opcode != Bitcast;
            let terms = args.iter().enumerate().map(|(i, &arg)| sort(operand(i), loosely).number(arg.into()));
            let terms = terms.collect_vec();
            let terms = terms.iter().map(String::as_str).collect_vec();
            let Some(smt) = meaning(opcode, &sort(from, loosely), &sort(to, loosely), &terms) else { break };
            let expected = match (opcode, from) {
                // Folding leaves these to the GPU.
                (Sqrt, Type::F64) => Some(f64::from_bits(args[0]).sqrt()).filter(|x| !x.is_nan()).map(f64::to_bits),
                (PtrToInt, _) => Some(args[0]),
                _ => evaluate(opcode, from, to, &args),
            };
            // Folding also declines NaNs and subnormal numbers, which have a meaning.
            let is_subnormal = matches!(from, Type::Float(format) if args[0] & format.infinity() == 0);
            if expected.is_none()
                && (matches!(to, Type::Float(_)) || is_subnormal || opcode.shape() == Shape::FloatCompare)
            {
                continue;
            }
            let is_defined = solver.value(&format!("(or {} {})", smt.poison, smt.undefined)).unwrap() == 0;
            let actual = is_defined.then(|| solver.value(&smt.value).unwrap());
            assert_eq!(actual, expected.map(u128::from), "{opcode:?} {from:?} to {to:?} of {args:x?}, {loosely}");
            compared += 1;
        }
        untested.extend((compared < SAMPLES).then_some(opcode));
    }
    assert_eq!(untested, [FRem, FMulAdd, IntToPtr, SpaceCast]);
}
