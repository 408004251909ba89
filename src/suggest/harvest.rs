//! The small expressions of an optimized body, with what each costs there.

use super::expression::{Expression, Form};
use cranelift_entity::SecondaryMap;
use warpsat_extract::Costs;
use warpsat_ir::analysis::{Flow, Places};
use warpsat_ir::{Body, Op, Opcode, Type, Value};

const MAX_OPERATIONS: usize = 3;

/// One place at which an expression is computed.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    /// The share of its function's cost that one cycle has there.
    pub weight: f64,
    /// The cycles that go if its root does. An operand with other users stays.
    pub removable: f64,
}

/// Instructions that hang together under the first.
type Cut = Vec<Value>;

fn opcode_of(body: &Body, value: Value) -> Option<Opcode> {
    let is_number = |&value: &Value| body[value].ty.word_bits().is_some() || matches!(body[value].ty, Type::Float(_));
    let Op::Math(opcode) = body[value].op else { return None };
    (opcode != Opcode::Freeze && body[value].args.iter().chain([&value]).all(is_number)).then_some(opcode)
}

fn cuts(body: &Body, root: Value) -> Vec<Cut> {
    let (mut cuts, mut next) = (vec![vec![root]], 0);
    while let Some(cut) = cuts.get(next).filter(|cut| cut.len() < MAX_OPERATIONS).cloned() {
        let operands = cut.iter().flat_map(|&value| body[value].args.iter().copied());
        for operand in operands.filter(|&operand| opcode_of(body, operand).is_some() && !cut.contains(&operand)) {
            let mut larger = [&cut[..], &[operand]].concat();
            larger[1..].sort_unstable();
            cuts.extend((!cuts.contains(&larger)).then_some(larger));
        }
        next += 1;
    }
    cuts
}

/// With `any_constant`, a constant is an input too.
fn expression(body: &Body, cut: &Cut, value: Value, any_constant: bool, inputs: &mut Vec<Value>) -> Expression {
    let form = match (body[value].op, opcode_of(body, value).filter(|_| cut.contains(&value))) {
        (_, Some(opcode)) => {
            let mut args = body[value].args.clone();
            if opcode.commutes() {
                args[..2].sort_by_key(|arg| {
                    (!cut.contains(arg), body[*arg].op.is_constant(), cut.contains(arg).then(|| body[*arg].op))
                });
            }
            Form::Operation(
                opcode,
                args.into_iter().map(|arg| expression(body, cut, arg, any_constant, inputs)).collect(),
            )
        }
        (Op::Bits(bits), _) if !any_constant => Form::Literal(bits),
        (op, _) => {
            inputs.extend((!inputs.contains(&value)).then_some(value));
            let number = inputs.iter().position(|&input| input == value).unwrap_or(0);
            Form::Input { number, is_constant: matches!(op, Op::Bits(_)) }
        }
    };
    Expression { ty: body[value].ty, form }
}

/// An expression with constants comes twice: with them, and with any constants in their places.
pub(super) fn harvest(body: &Body, costs: Costs) -> Vec<(Expression, Occurrence)> {
    let (Flow { dominators, loops }, places, total) = (Flow::new(body), Places::new(body), costs.estimate(body));
    let frequencies = loops.frequencies(body, &dominators);
    let frequency = |value| places.block(value).map_or(0.0, |block| frequencies[block]);
    let mut uses = SecondaryMap::<Value, usize>::new();
    let users = body.insts().map(|entry| &body[entry.1]).filter(|inst| !matches!(inst.op, Op::Debug(_)));
    users.flat_map(|inst| &inst.args).for_each(|&arg| uses[arg] += 1);
    let mut all = Vec::new();
    for (_, root) in body.insts().filter(|&(_, root)| opcode_of(body, root).is_some() && frequency(root) * total > 0.0)
    {
        for cut in cuts(body, root) {
            let mut going = vec![root];
            for _ in 1..cut.len() {
                let uses_among =
                    |value| going.iter().flat_map(|&user| &body[user].args).filter(|&&arg| arg == value).count();
                going.extend(
                    cut.iter().copied().find(|value| !going.contains(value) && uses_among(*value) == uses[*value]),
                );
            }
            let cycles: f64 = going.iter().map(|&value| frequency(value) * costs.instruction(body, value)).sum();
            let occurrence = Occurrence { weight: frequency(root) / total, removable: cycles / frequency(root) };
            let mut both =
                Vec::from([true, false].map(|any| (expression(body, &cut, root, any, &mut Vec::new()), occurrence)));
            both.dedup_by(|a, b| a.0 == b.0);
            all.extend(both);
        }
    }
    all
}
