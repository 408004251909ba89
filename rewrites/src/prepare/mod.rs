//! Steps that bring a body into the form that the rules work on, and back.

mod block_shape;
mod flatten;
mod forms;
mod inline;
mod offsets;
mod paths;
mod rotate;
mod spaces;
mod stack;
mod tidy;
mod twins;
mod waits;

pub use flatten::flatten;
pub use forms::{lay_out, open_edges};
pub use paths::use_path_facts;
pub use tidy::tidy;
pub use twins::merge_twin_phis;

use warpsat_ir::analysis::{Context, Dominators, known_bits};
use warpsat_ir::{Body, Flags, Op, Opcode, Value, Vendor};

/// Promoting a slot that holds a pointer can free the slot that it points to, so promotion is repeated.
const MAX_PROMOTIONS: usize = 4;

/// What [`prepare`] did that is worth telling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prepared {
    pub inlined_calls: usize,
    pub lifted_asms: usize,
    pub promoted_slots: usize,
}

pub fn prepare(context: Context, body: &mut Body) -> Prepared {
    tidy(body);
    let mut done = Prepared::default();
    inline::inline_calls(context, body, &mut done);
    for _ in 0..MAX_PROMOTIONS {
        tidy(body);
        match stack::promote_slots(context, body) {
            0 => break,
            slots => done.promoted_slots += slots,
        }
    }
    block_shape::use_block_shape(context, body);
    tidy(body);
    rotate::rotate_loops(context, body);
    make_sums(body);
    if context.effects.module.vendor == Vendor::Nvidia {
        offsets::split_offsets(context, body);
    }
    spaces::infer_spaces(context, body);
    body.remove_dead(context.effects);
    waits::mark_waits(context, body);
    done
}

/// Writes sums as `add` and differences as `sub`, the forms that counters and addresses are recognized in.
fn make_sums(body: &mut Body) {
    let known = known_bits(body, &Dominators::new(body));
    let insts: Vec<_> = body.insts().map(|(_, value)| value).collect();
    for value in insts {
        let inst = &body[value];
        let is_disjoint =
            |a: Value, b: Value| inst.flags.contains(Flags::DISJOINT) || known[a].max() & known[b].max() == 0;
        match (inst.op, &inst.args[..]) {
            (Op::Math(Opcode::Or), &[a, b]) if inst.ty.word_bits() > Some(1) && is_disjoint(a, b) => {
                (body[value].op, body[value].flags) = (Opcode::Add.into(), Flags::NSW | Flags::NUW);
            }
            // LLVM writes `n - 2 - j` for an even `j` with `j ^ -2`.
            (Op::Math(Opcode::Xor), &[a, b])
                if body.signed(b).is_some_and(|bits| bits < -1 && known[a].max() & !bits as u64 == 0) =>
            {
                (body[value].op, body[value].args) = (Opcode::Sub.into(), [b, a][..].into());
            }
            (Op::Math(Opcode::Sub), &[_, b]) => {
                let Some(amount) = body.signed(b) else { continue };
                let negated = body.int(inst.ty, amount.wrapping_neg());
                let inst = &mut body[value];
                // The smallest integer is its own negation, and adding it overflows where subtracting it does not.
                inst.flags &= if negated == b { Flags::empty() } else { Flags::NSW };
                (inst.op, inst.args[1]) = (Opcode::Add.into(), negated);
            }
            _ => {}
        }
    }
}
