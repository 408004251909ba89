//! Using what a branch, a switch or an assumption has shown, in the code that it dominates.
//!
//! Such a fact holds on one path, and a union holds everywhere, so this is a directed step on uses and no rule. It is
//! about one thread's own values: a cross-lane operation still gets each lane's own operand.

use smallvec::SmallVec;
use warpsat_ir::analysis::{Context, Dominators, Place};
use warpsat_ir::evaluate::{evaluate, mask};
use warpsat_ir::{Block, Body, Map, Op, Opcode, Replacements, Type, Value};

/// How many of a value's latest facts are looked at.
const MAX_FACTS: usize = 16;
/// How deep a condition is taken apart.
const MAX_DEPTH: u32 = 6;

/// From `start` on, the comparison of a value with `other` holds.
#[derive(Clone, Copy)]
struct Fact {
    start: Place,
    holds: Opcode,
    other: Value,
}

struct Paths {
    dominators: Dominators,
    facts: Map<Value, SmallVec<[Fact; 2]>>,
}

/// Gives the number of operands and instructions that became simpler.
pub fn use_path_facts(context: Context, body: &mut Body) -> usize {
    let mut paths = Paths { dominators: Dominators::new(body), facts: Map::default() };
    let (mut replacements, mut count) = (Replacements::default(), 0);
    for block in paths.dominators.order().to_vec() {
        paths.enter(body, block);
        for index in 0..body[block].insts.len() {
            let (value, at) = (body[block].insts[index], Place { block, index: index as u32 + 1 });
            // A phi that lost its operand to a constant could no longer be a counter, or be merged with its twin.
            if matches!(body[value].op, Op::Phi | Op::Debug(_)) {
                continue;
            }
            for position in 0..body[value].args.len() {
                let arg = replacements.resolve(body[value].args[position]);
                let constant =
                    paths.known(arg, at).find(|fact| fact.holds == Opcode::Eq && body.signed(fact.other).is_some());
                count += usize::from(constant.is_some());
                body[value].args[position] = constant.map_or(arg, |fact| fact.other);
            }
            if let Some(simpler) = paths.simplify(body, value, at) {
                replacements.insert(value, simpler);
                count += 1;
            }
            if let (Op::Call(callee), &[condition]) = (body[value].op, &body[value].args[..])
                && &*context.effects.module.functions[callee].symbol.name == "llvm.assume"
            {
                paths.learn(body, condition, true, at, 0);
            }
        }
    }
    if count > 0 {
        body.replace(&replacements);
    }
    count
}

impl Paths {
    fn known(&self, value: Value, at: Place) -> impl Iterator<Item = &Fact> {
        let facts = self.facts.get(&value).into_iter().flatten().rev().take(MAX_FACTS);
        facts.filter(move |fact| self.dominators.precedes(fact.start, at))
    }

    fn enter(&mut self, body: &mut Body, block: Block) {
        let &[pred] = &body[block].preds[..] else { return };
        let mut edges = body[pred].succs.iter().enumerate().filter(|entry| *entry.1 == block).map(|entry| entry.0);
        let (Some(edge), None) = (edges.next(), edges.next()) else { return };
        let (branch, start) = (&body[body.terminator(pred)], Place { block, index: 0 });
        match branch.op {
            Op::Branch => self.learn(body, branch.args[0], edge == 0, start, 0),
            Op::Switch if edge > 0 => {
                self.record(body, branch.args[0], Fact { start, holds: Opcode::Eq, other: branch.args[edge] })
            }
            _ => {}
        }
    }

    fn record(&mut self, body: &Body, value: Value, fact: Fact) {
        // Equal pointers may still point into different objects.
        if !body[value].op.is_constant() && body[value].ty.word_bits().is_some() {
            self.facts.entry(value).or_default().push(fact);
        }
    }

    fn learn(&mut self, body: &mut Body, condition: Value, truth: bool, start: Place, depth: u32) {
        let other = body.int(Type::BOOL, truth.into());
        self.record(body, condition, Fact { start, holds: Opcode::Eq, other });
        let (Op::Math(opcode), args) = (body[condition].op, body[condition].args.clone()) else { return };
        let is = |value, constant: bool| body.signed(value) == Some(-i64::from(constant));
        let parts: &[(Value, bool)] = match (opcode, &args[..], truth) {
            (Opcode::And, &[a, b], true) | (Opcode::Or, &[a, b], false) => &[(a, truth), (b, truth)],
            (Opcode::Select, &[a, b, no], true) if is(no, false) => &[(a, true), (b, true)],
            (Opcode::Select, &[a, yes, b], false) if is(yes, true) => &[(a, false), (b, false)],
            (Opcode::Xor, &[a, b], _) if is(b, true) => &[(a, !truth)],
            _ => &[],
        };
        for &(part, truth) in parts.iter().filter(|_| depth < MAX_DEPTH) {
            self.learn(body, part, truth, start, depth + 1);
        }
        let holds = opcode.negated().map(|negated| if truth { opcode } else { negated });
        if let (Some(holds), Some(mirrored)) = (holds, holds.and_then(Opcode::mirrored)) {
            self.record(body, args[0], Fact { start, holds, other: args[1] });
            self.record(body, args[1], Fact { start, holds: mirrored, other: args[0] });
        }
    }

    /// What an instruction comes to by the facts: another value, or itself once it has been made cheaper.
    fn simplify(&self, body: &mut Body, value: Value, at: Place) -> Option<Value> {
        use Opcode::*;
        let (Op::Math(opcode), &[a, b]) = (body[value].op, &body[value].args[..]) else { return None };
        self.known(a, at).chain(self.known(b, at)).next()?;
        let zero = body.int(body[a].ty, 0);
        let holds = |asked, left, right| self.decide(body, asked, left, right, at);
        let pick = |asked| holds(asked, a, b).map(|first| if first { a } else { b });
        let is_natural =
            |value| body.signed(value).map_or_else(|| holds(Sge, value, zero) == Some(true), |constant| constant >= 0);
        match opcode {
            UMin => pick(Ule),
            UMax => pick(Uge),
            SMin => pick(Sle),
            SMax => pick(Sge),
            And => body.signed(b).filter(|&mask| mask & mask.wrapping_add(1) == 0).and(holds(Ule, a, b))?.then_some(a),
            UDiv | URem => holds(Ult, a, b)?.then_some(if opcode == URem { a } else { zero }),
            SDiv | SRem if is_natural(a) && is_natural(b) => {
                body[value].op = if opcode == SDiv { UDiv } else { URem }.into();
                Some(value)
            }
            _ => holds(opcode, a, b).map(|answer| body.int(Type::BOOL, answer.into())),
        }
    }

    /// The answer of a comparison, if the facts give it.
    fn decide(&self, body: &Body, asked: Opcode, left: Value, right: Value, at: Place) -> Option<bool> {
        let sides = [(left, asked, right), (right, asked.mirrored()?, left)];
        sides.into_iter().find_map(|(value, asked, other)| {
            self.known(value, at).find_map(|fact| match (body[fact.other].op, body[other].op) {
                (Op::Bits(known), Op::Bits(bound)) => {
                    implied(body[value].ty, (fact.holds, known), (asked, bound), &[known, bound])
                }
                // Two bits are enough for all the ways in which two integers can compare, signed and unsigned.
                _ if fact.other == other => {
                    let answers = (0..4).map(|y| (y, implied(Type::Int(2), (fact.holds, y), (asked, y), &[y])));
                    let possible = answers.filter(|&(y, _)| {
                        (0..4).any(|x| evaluate(fact.holds, Type::Int(2), Type::BOOL, &[x, y]) == Some(1))
                    });
                    unanimous(possible.map(|entry| entry.1))?
                }
                _ => None,
            })
        })
    }
}

fn unanimous<T: PartialEq + Copy>(mut answers: impl Iterator<Item = T>) -> Option<T> {
    answers.next().filter(|&first| answers.all(|answer| answer == first))
}

/// The answer to `x asked bound` for every `x` with `x holds known`. Both change only at their constants and where
/// integers wrap, so the values around those stand for all.
fn implied(ty: Type, holds: (Opcode, u64), asked: (Opcode, u64), constants: &[u64]) -> Option<bool> {
    let bits = ty.word_bits()?;
    let edges = constants.iter().copied().chain([0, 1 << (bits - 1)]);
    let samples = edges.flat_map(|edge| [edge.wrapping_sub(1), edge, edge.wrapping_add(1)]).map(|x| x & mask(bits));
    let test = |(opcode, bound), x| evaluate(opcode, ty, Type::BOOL, &[x, bound]) == Some(1);
    unanimous(samples.filter(|&x| test(holds, x)).map(|x| test(asked, x)))
}
