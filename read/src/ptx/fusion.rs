//! Fixes the rounding of the products and sums that `ptxas` does not fuse in the input. Else it would, once a rewrite has
//! taken away the memory or the loop's edge between them, or the product's other use.

use super::Unit;
use warpsat_ir::{Asm, Body, Flags, Op, Opcode, Set, Value};

/// How many changes of sign or type may stand between a product and a sum.
const MOST_SIGNS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Product,
    Sum,
}

/// What an instruction that stays as written is, if it is float arithmetic that names no rounding.
fn part_of_text(text: &str) -> Option<Part> {
    let (name, modifiers) = text.split_once(' ')?.0.split_once('.')?;
    let is_open = modifiers
        .split('.')
        .all(|word| ["ftz", "sat"].contains(&word) || word.trim_start_matches('b').starts_with('f'));
    match name {
        "mul" if is_open => Some(Part::Product),
        "add" | "sub" if is_open => Some(Part::Sum),
        _ => None,
    }
}

impl Unit<'_, '_> {
    fn part(&self, body: &Body, value: Value) -> Option<Part> {
        match body[value].op {
            Op::Asm(id) => part_of_text(&self.module.asms[id].text),
            _ if !body[value].flags.contains(Flags::CONTRACT) => None,
            op => Some(if op == Opcode::FMul.into() { Part::Product } else { Part::Sum }),
        }
    }

    pub(super) fn keep_unfused(&mut self, body: &mut Body) {
        let inside = |&value: &Value| {
            matches!(body[value].op, Op::Math(Opcode::FNeg | Opcode::FAbs | Opcode::Bitcast))
                .then(|| body[value].args[0])
        };
        let insts: Vec<Value> = body.insts().map(|entry| entry.1).collect();
        let (mut pairs, mut needed_alone) = (Vec::new(), Set::default());
        for &user in insts.iter().filter(|user| inside(user).is_none()) {
            let operands =
                body[user].args.iter().flat_map(|&arg| std::iter::successors(Some(arg), inside).take(MOST_SIGNS));
            for product in operands.filter(|&operand| self.part(body, operand) == Some(Part::Product)) {
                match self.part(body, user) {
                    Some(Part::Sum) => pairs.push([product, user]),
                    _ => _ = needed_alone.insert(product),
                }
            }
        }
        let fusible: Set<Value> = pairs.into_iter().filter(|pair| !needed_alone.contains(&pair[0])).flatten().collect();
        for value in insts.into_iter().filter(|value| !fusible.contains(value)) {
            if let (Op::Asm(id), Some(_)) = (body[value].op, self.part(body, value)) {
                let asm = &self.module.asms[id];
                body[value].op =
                    Op::Asm(self.asm(Asm { text: asm.text.replacen('.', ".rn.", 1).into(), ..asm.clone() }));
            }
            body[value].flags -= Flags::CONTRACT;
        }
    }
}
