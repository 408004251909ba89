//! Enumerating the expressions of up to two operations, for a cheaper one that gives the same on sample inputs.

use super::expression::{Expression, Form, operate};
use fastrand::Rng;
use std::collections::BTreeSet;
use warpsat_extract::Costs;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{Opcode, Opcode::*, Set, Shape, Type};
use warpsat_prove::{draw, edge_values};

/// Every candidate is run on the first few samples, and one that passes on all of them.
const FEW: usize = 24;
const SAMPLES: usize = 3000;
/// The extractor never adds a division, so none is tried.
const OPERATIONS: &[Opcode] = &[
    Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, SMin, SMax, UMin, UMax, Abs, Eq, Ne, Ult, Ule, Slt, Sle, Trunc, ZExt,
    SExt, FAdd, FSub, FMul, FNeg, FAbs, FOlt, FOle, FOeq, FUlt, FUle, FUne,
];
/// What makes new constants of the expression's own.
const FOLDED: &[Opcode] = &[Add, Sub, Mul, Shl, LShr, And, Or, Xor, Trunc, ZExt, SExt, FDiv, FMul, FNeg];

#[derive(Clone)]
struct Entry {
    expression: Expression,
    cost: f64,
    values: [Option<u64>; FEW],
    /// A bit for each input that is no constant and occurs in it.
    variables: u8,
}

struct Search<'a> {
    goal: &'a Expression,
    costs: Costs<'a>,
    /// Inputs on which the goal has a value, with that value.
    samples: Vec<(Vec<u64>, u64)>,
    types: BTreeSet<Type>,
    /// The bits of the variables that the goal really depends on.
    needed: u8,
    limit: f64,
    best: Option<Expression>,
}

/// The cheapest expression found that costs less than `limit` and seems equal to `goal`.
pub(super) fn cheaper_equal(goal: &Expression, costs: Costs, limit: f64) -> Option<Expression> {
    let (random, parts, inputs) = (&mut Rng::with_seed(0), goal.parts(), goal.inputs());
    let literals: Vec<i64> = parts
        .iter()
        .filter_map(|part| if let Form::Literal(bits) = part.form { Some(bits as i64) } else { None })
        .collect();
    let edges: Vec<_> = inputs.iter().map(|input| (input.ty, edge_values(input.ty, &literals))).collect();
    let sample = |_| {
        let values: Vec<u64> = edges.iter().map(|(ty, edges)| draw(random, *ty, edges)).collect();
        goal.evaluate(&values).map(|result| (values, result))
    };
    let mut samples: Vec<_> = (0..SAMPLES).filter_map(sample).collect();
    // A comparison may seldom be true, and the first samples should show both answers.
    let usual = samples.get(FEW)?.1;
    let unusual: Vec<usize> = (0..samples.len()).filter(|&index| samples[index].1 != usual).take(FEW / 2).collect();
    unusual.into_iter().enumerate().for_each(|(place, index)| samples.swap(place, index));
    let matters = |number: usize| {
        samples.windows(2).any(|pair| {
            let mut mixed = pair[0].0.clone();
            mixed[number] = pair[1].0[number];
            goal.evaluate(&mixed).is_some_and(|result| result != pair[0].1)
        })
    };
    let needed = (0..inputs.len())
        .filter(|&number| !inputs[number].is_constant() && matters(number))
        .map(|number| 1 << number)
        .sum();
    let types = parts.iter().map(|part| part.ty).chain([Type::BOOL]).collect();
    let mut search = Search { goal, costs, samples, types, needed, limit, best: None };
    search.run(parts.into_iter().filter(|part| part.args().is_empty()).cloned().collect());
    search.best
}

impl Search<'_> {
    fn run(&mut self, mut own: Vec<Expression>) {
        for &ty in &self.types {
            let plain = match ty {
                Type::Float(format) => [0.0, 1.0, -1.0].map(|value| format.narrow(value)),
                _ => [0, 1, mask(ty.word_bits().unwrap_or(64))],
            };
            own.extend(plain.map(|bits| Expression { ty, form: Form::Literal(bits) }));
        }
        let mut seen = Set::default();
        let mut is_new = |entry: &Entry| {
            entry.values.iter().all(Option::is_some) && seen.insert((entry.expression.ty, entry.values))
        };
        let own: Vec<Entry> = own.into_iter().map(|leaf| self.entry(leaf)).filter(&mut is_new).collect();
        let (constants, variables): (Vec<Entry>, Vec<Entry>) =
            own.iter().cloned().partition(|entry| entry.variables == 0);
        let mut leaves = own.clone();
        leaves.extend(self.combine(FOLDED, &constants, &constants).into_iter().filter(&mut is_new));
        let mut single = self.combine(OPERATIONS, &variables, &leaves);
        single.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        single.retain(|entry| entry.cost < self.limit && is_new(entry));
        leaves
            .iter()
            .chain(&single)
            .for_each(|entry| self.consider(entry.cost, || entry.expression.clone(), |sample| entry.values[sample]));

        for inner in &single {
            let missing = self.needed & !inner.variables;
            for outer in leaves.iter().filter(|leaf| missing & !leaf.variables == 0) {
                self.each_use(OPERATIONS, inner, outer, |this, opcode, ty, args| this.try_root(opcode, ty, args));
            }
        }
        let arms = || own.iter().filter(|arm| arm.expression.ty == self.goal.ty);
        let arms: Vec<(&Entry, &Entry)> =
            arms().flat_map(|then| arms().map(move |otherwise| (then, otherwise))).collect();
        for condition in variables.iter().chain(&single).filter(|entry| entry.expression.ty == Type::BOOL) {
            arms.iter()
                .for_each(|&(then, otherwise)| self.try_root(Select, self.goal.ty, &[condition, then, otherwise]));
        }
    }

    fn entry(&self, expression: Expression) -> Entry {
        let variable = |part: &Expression| {
            if let Form::Input { number, is_constant: false } = part.form { 1 << number } else { 0 }
        };
        Entry {
            cost: expression.cost(self.costs),
            values: std::array::from_fn(|sample| expression.evaluate(&self.samples[sample].0)),
            variables: expression.parts().into_iter().fold(0, |all, part| all | variable(part)),
            expression,
        }
    }

    /// Every operation on one of `firsts`, alone or with one of `seconds`. Literals are folded.
    fn combine(&mut self, opcodes: &[Opcode], firsts: &[Entry], seconds: &[Entry]) -> Vec<Entry> {
        let mut all = Vec::new();
        for (first, second) in firsts.iter().flat_map(|first| seconds.iter().map(move |second| (first, second))) {
            self.each_use(opcodes, first, second, |this, opcode, ty, args| {
                let mut entry = this.entry(operation(opcode, ty, args));
                if args.iter().all(|arg| matches!(arg.expression.form, Form::Literal(_))) {
                    entry.expression.form = Form::Literal(entry.values[0].unwrap_or(0));
                }
                all.push(entry);
            });
        }
        all
    }

    /// Each well-typed operation on both entries. The literal 0 or 0.0 of `first`'s type also stands for no second operand.
    fn each_use(
        &mut self,
        opcodes: &[Opcode],
        first: &Entry,
        second: &Entry,
        mut then: impl FnMut(&mut Self, Opcode, Type, &[&Entry]),
    ) {
        let ty = first.expression.ty;
        if second.expression.ty != ty {
            return;
        }
        let is_alone = second.expression.form == Form::Literal(0);
        for &opcode in opcodes {
            match (opcode.shape(), ty) {
                (Shape::Cast, Type::Int(from)) if is_alone => {
                    let fits =
                        |to: &&Type| to.word_bits().is_some_and(|to| to != from && (to < from) == (opcode == Trunc));
                    Vec::from_iter(self.types.iter().filter(fits).copied())
                        .into_iter()
                        .for_each(|to| then(self, opcode, to, &[first]));
                }
                (Shape::Int(1), Type::Int(_)) | (Shape::Float(1), Type::Float(_)) if is_alone => {
                    then(self, opcode, ty, &[first])
                }
                (shape @ (Shape::Int(2) | Shape::IntCompare), Type::Int(_))
                | (shape @ (Shape::Float(2) | Shape::FloatCompare), Type::Float(_)) => {
                    then(self, opcode, shape.result(ty), &[first, second]);
                    if !opcode.commutes() {
                        then(self, opcode, shape.result(ty), &[second, first]);
                    }
                }
                _ => {}
            }
        }
    }

    fn try_root(&mut self, opcode: Opcode, ty: Type, args: &[&Entry]) {
        let value =
            |sample: usize| operate(opcode, args[0].expression.ty, ty, args.iter().map(|arg| arg.values[sample]));
        if ty == self.goal.ty && value(0) == Some(self.samples[0].1) {
            let cost = self.costs.operation(opcode.into(), ty) + args.iter().map(|arg| arg.cost).sum::<f64>();
            self.consider(cost, || operation(opcode, ty, args), value);
        }
    }

    fn consider(&mut self, cost: f64, expression: impl Fn() -> Expression, value: impl Fn(usize) -> Option<u64>) {
        if cost < self.limit && (0..FEW).all(|sample| value(sample) == Some(self.samples[sample].1)) {
            let expression = expression();
            if expression.ty == self.goal.ty
                && self.samples.iter().all(|(inputs, result)| expression.evaluate(inputs) == Some(*result))
            {
                (self.limit, self.best) = (cost, Some(expression));
            }
        }
    }
}

fn operation(opcode: Opcode, ty: Type, args: &[&Entry]) -> Expression {
    Expression { ty, form: Form::Operation(opcode, args.iter().map(|arg| arg.expression.clone()).collect()) }
}
