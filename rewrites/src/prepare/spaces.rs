//! Address-space inference: accesses through generic pointers whose space is known use pointers into that space.

use warpsat_ir::analysis::{Context, Dominators, Origins};
use warpsat_ir::effects::Spaces;
use warpsat_ir::{Body, Followers, Inst, Map, Op, Opcode, Replacements, Space, Type, Value};

pub(super) fn infer_spaces(context: Context, body: &mut Body) {
    let origins = Origins::new(context, body, &Dominators::new(body));
    let accesses = body.insts().filter_map(|(_, value)| {
        let (op, pointer) = (body[value].op, *body[value].args.first()?);
        let access = op.access().filter(|_| body[pointer].ty == Type::PTR)?;
        match origins.of(pointer).spaces {
            Spaces::GLOBAL => Some((value, Space::GLOBAL)),
            Spaces::SHARED => Some((value, Space::SHARED)),
            Spaces::CONSTANT if op.is_plain_load() => Some((value, Space::CONSTANT)),
            Spaces::LOCAL if access.is_plain() => Some((value, Space::LOCAL)),
            _ => None,
        }
    });
    let mut rewriter = Rewriter::default();
    for (access, space) in accesses.collect::<Vec<_>>() {
        body[access].args[0] = rewriter.specific(body, body[access].args[0], space);
        while let Some((copy, space)) = rewriter.unfinished.pop() {
            for index in 0..body[copy].args.len() {
                let arg = body[copy].args[index];
                if body[arg].ty == Type::PTR {
                    body[copy].args[index] = rewriter.specific(body, arg, space);
                }
            }
        }
    }
    rewriter.insert(body);
}

#[derive(Default)]
struct Rewriter {
    specific: Map<(Value, Space), Value>,
    /// Copies that still have generic operands.
    unfinished: Vec<(Value, Space)>,
    followers: Followers,
    /// Generic phis, and the casts of their copies that stand in for them.
    superseded: Vec<(Value, Value)>,
}

impl Rewriter {
    fn specific(&mut self, body: &mut Body, generic: Value, space: Space) -> Value {
        if let Some(&known) = self.specific.get(&(generic, space)) {
            return known;
        }
        let (inst, ty) = (&body[generic], Type::Ptr(space));
        let specific = match inst.op {
            Op::Math(Opcode::SpaceCast) if body[inst.args[0]].ty == ty => inst.args[0],
            op @ (Op::Undef | Op::Poison) => body.constant(op, ty, &[]),
            op @ (Op::PtrAdd { .. } | Op::Phi | Op::Math(Opcode::Select | Opcode::Freeze)) => {
                let copy = self.followers.add(body, generic, Inst { ty, ..inst.clone() });
                self.unfinished.push((copy, space));
                // The cast from global memory is free, and saves a loop from carrying both pointers.
                if op == Op::Phi && space == Space::GLOBAL {
                    let cast = Inst::new(Opcode::SpaceCast, Type::PTR, &[copy]).at(&body[generic]);
                    let cast = self.followers.add(body, generic, cast);
                    self.superseded.push((generic, cast));
                }
                copy
            }
            _ => self.followers.add(body, generic, Inst::new(Opcode::SpaceCast, ty, &[generic]).at(inst)),
        };
        self.specific.insert((generic, space), specific);
        specific
    }

    fn insert(self, body: &mut Body) {
        self.followers.insert(body);
        let mut replacements = Replacements::default();
        self.superseded.into_iter().for_each(|(phi, cast)| replacements.insert(phi, cast));
        body.replace(&replacements);
    }
}
