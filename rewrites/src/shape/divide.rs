//! Division by a loop's invariant as a multiplication, where a guard has shown that both operands fit 31 bits.
//!
//! With `s = ceil(log2 d)` and `m = floor(2^32 * (2^s - d) / d) + 1`, the quotient of `n` is `(mulhi(n, m) + n) >> s`
//! (Granlund and Montgomery). The sum cannot wrap, since `n < 2^31`.

use super::Cost;
use super::gate::Gate;
use super::terms::{Emitter, Term, Terms};
use crate::twins::Twins;
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::LoopView;
use warpsat_ir::{Body, Inst, Op, Opcode, Replacements, Set, Type, Value};

const LIMIT: i64 = 1 << 31;

struct Division {
    value: Value,
    dividend: Value,
    /// For each factor of the divisor that is divided by in turn: it, `m` and `s`, as `i32`.
    steps: Vec<[Term; 3]>,
}

pub(super) struct Divisions {
    all: Vec<Division>,
    /// The wide values that the test shows to fit 31 bits.
    narrow: Vec<Value>,
}

impl Divisions {
    pub fn plan(oracle: Oracle, view: LoopView, gate: &mut Gate) -> Self {
        let (body, mut small) = (oracle.body, Set::default());
        let (mut all, mut narrow) = (Vec::<Division>::new(), Vec::new());
        for value in view.insts() {
            let inst = &body[value];
            let (Op::Math(opcode), &[dividend, divisor]) = (inst.op, &inst.args[..]) else { continue };
            if !opcode.may_fault()
                || ![Type::I32, Type::I64].contains(&inst.ty)
                || body[divisor].op.is_constant()
                || !view.is_outside(divisor)
                || view.is_outside(dividend)
            {
                continue;
            }
            let is_small =
                small.contains(&dividend) || oracle.graph.data(oracle.graph.class(dividend)).bits.max() < LIMIT as u64;
            if !is_small && (gate.count.is_none() || gate.require_small(view, dividend).is_none()) {
                continue;
            }
            // The test follows a frozen value only where it is not poison.
            let is_frozen = !is_small && body[dividend].op == Opcode::Freeze.into();
            let dividend = if is_frozen { body[dividend].args[0] } else { dividend };
            // With `n / a` at hand, `n / (a * b)` is `n / a / b`. Two factors of 31 bits cannot wrap 64.
            let factors =
                Some(&body[divisor]).filter(|product| product.op == Opcode::Mul.into() && product.ty == Type::I64);
            let chained = factors.filter(|_| matches!(opcode, Opcode::UDiv | Opcode::SDiv)).and_then(|product| {
                let is_first = |first: Value| {
                    let is_like = |known: &&Division| known.dividend == dividend && body[known.value].args[1] == first;
                    all.iter().find(is_like)
                };
                [0, 1]
                    .into_iter()
                    .find_map(|side| Some((is_first(product.args[side])?.steps.clone(), product.args[1 - side])))
            });
            let (mut steps, last) = chained.unwrap_or((Vec::new(), divisor));
            for factor in [last, divisor] {
                let term = gate.terms.input(body, factor);
                let below = gate.terms.with(Opcode::Add, term, -1);
                gate.require(Opcode::Ult, below, LIMIT - 1);
            }
            let term = gate.terms.input(body, last);
            steps.push(constants(&mut gate.terms, term));
            narrow.extend((inst.ty == Type::I64 && !narrow.contains(&last)).then_some(last));
            all.push(Division { value, dividend, steps });
            small.insert(value);
        }
        Self { all, narrow }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// What the divisions save in each iteration, and what they take before the first.
    pub fn balance(&self, body: &Body, cost: Cost) -> (f64, f64) {
        let multiply = 4.0 * cost(Opcode::Mul.into(), Type::I32);
        // The hardware's own division already keeps the reciprocal of an invariant, which halves its cost.
        let saving = self
            .all
            .iter()
            .map(|division| cost(body[division.value].op, body[division.value].ty) / 2.0 - multiply)
            .sum();
        let divisors: Set<Term> = self.all.iter().flat_map(|division| &division.steps).map(|step| step[0]).collect();
        (saving, divisors.len() as f64 * cost(Opcode::UDiv.into(), Type::I64))
    }

    pub fn apply(&self, body: &mut Body, emitter: &mut Emitter, twins: &Twins, replacements: &mut Replacements) {
        use Opcode::*;
        for division in &self.all {
            let steps: Vec<[Value; 3]> =
                division.steps.iter().map(|step| step.map(|term| emitter.value(body, term))).collect();
            let (value, half) = (twins.copies.value(division.value), body.int(Type::I64, 32));
            let (model, mut added) = (body[value].clone(), Vec::new());
            let mut add = |opcode, ty, args: &[Value]| match body[args[0]].ty == ty && args.len() == 1 {
                true => args[0],
                false => *added.push_mut(body.values.push(Inst::new(opcode, ty, args).at(&model))),
            };
            let n = add(Trunc, Type::I32, &[twins.copies.value(division.dividend)]);
            let mut result = steps.iter().fold(n, |n, &[_, magic, shift]| {
                let factors = [n, magic].map(|factor| add(ZExt, Type::I64, &[factor]));
                let product = add(Mul, Type::I64, &factors);
                let high = add(LShr, Type::I64, &[product, half]);
                let high = add(Trunc, Type::I32, &[high]);
                let sum = add(Add, Type::I32, &[high, n]);
                add(LShr, Type::I32, &[sum, shift])
            });
            if matches!(model.op, Op::Math(URem | SRem)) {
                let whole = add(Mul, Type::I32, &[result, steps[0][0]]);
                result = add(Sub, Type::I32, &[n, whole]);
            }
            replacements.insert(value, add(ZExt, model.ty, &[result]));
            twins.insert_before(body, value, added);
        }
        // A product with a factor of 32 bits takes half the instructions.
        for &wide in &self.narrow {
            let low = emitter.push(body, Inst::new(Trunc, Type::I32, &[wide]));
            let narrow = emitter.push(body, Inst::new(ZExt, Type::I64, &[low]));
            for block in twins.blocks.iter().map(|&block| twins.copies.block(block)) {
                for user in body[block].insts.clone() {
                    let args = body[user].args.iter_mut().filter(|arg| **arg == wide);
                    args.for_each(|arg| *arg = narrow);
                }
            }
        }
    }
}

fn constants(terms: &mut Terms, divisor: Term) -> [Term; 3] {
    use Opcode::*;
    let divisor = terms.cast(Trunc, divisor, Type::I32);
    let (below, width, one) = (terms.with(Add, divisor, -1), terms.int(Type::I32, 32), terms.int(Type::I32, 1));
    let zeros = terms.apply(Ctlz, Type::I32, &[below]);
    let shift = terms.binary(Sub, width, zeros);
    let power = terms.binary(Shl, one, shift);
    let excess = terms.binary(Sub, power, divisor);
    let [excess, wide_divisor] = [excess, divisor].map(|term| terms.cast(ZExt, term, Type::I64));
    let scaled = terms.with(Shl, excess, 32);
    let quotient = terms.binary(UDiv, scaled, wide_divisor);
    let quotient = terms.cast(Trunc, quotient, Type::I32);
    [divisor, terms.with(Add, quotient, 1), shift]
}
