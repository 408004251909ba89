//! What the lowerings need to know about a body, gathered in one walk over its reachable blocks.

use super::super::Unit;
use cranelift_entity::SecondaryMap;
use warpsat_ir::analysis::Dominators;
use warpsat_ir::{Block, Body, Op, Opcode, Space, Type, Value};

/// Instructions take a signed 32-bit displacement. The slack is for the offsets of a value's parts.
const MOST_DISPLACEMENT: u64 = (1 << 31) - (1 << 20);

pub struct Facts {
    pub dominators: Dominators,
    /// The reachable blocks, in the order to write them.
    pub layout: Vec<Block>,
    pub next: SecondaryMap<Block, Option<Block>>,
    /// A block's successors that have phis, each with the position of its operands in them.
    pub phi_edges: SecondaryMap<Block, Vec<(Block, usize)>>,
    pub block_of: SecondaryMap<Value, Option<Block>>,
    pub uses: SecondaryMap<Value, u32>,
    /// The constants that are addresses of variables, and are used.
    pub variables: Vec<Value>,
    /// One of the users.
    pub user: SecondaryMap<Value, Value>,
    /// Whether anything in the function could turn an earlier relaxed read into an acquire.
    pub may_fence: bool,
    origins: SecondaryMap<Value, Option<(Value, i64)>>,
    objects: SecondaryMap<Value, Option<Value>>,
}

/// Whether an instruction must run even if its value is unused.
pub fn has_effect(op: Op) -> bool {
    use Op::*;
    let computes = matches!(op, Phi | Math(_) | PtrAdd { .. } | Index(..) | Alloca { .. } | Debug(_));
    !(computes || op.is_plain_load() || matches!(op, Extract(_) | Insert(_) | ExtractLane | InsertLane | PickLanes))
}

impl Facts {
    pub fn new(unit: &Unit<'_>, body: &Body) -> Self {
        let dominators = Dominators::new(body);
        let mut facts = Self {
            layout: body.order.iter().copied().filter(|&block| dominators.is_reachable(block)).collect(),
            dominators,
            next: SecondaryMap::new(),
            phi_edges: SecondaryMap::new(),
            block_of: SecondaryMap::new(),
            uses: SecondaryMap::new(),
            variables: Vec::new(),
            user: SecondaryMap::new(),
            may_fence: false,
            origins: SecondaryMap::new(),
            objects: SecondaryMap::new(),
        };
        facts.layout.windows(2).for_each(|pair| facts.next[pair[0]] = Some(pair[1]));
        for block in facts.dominators.order().to_vec() {
            if !body.phis(block).is_empty() {
                body[block].preds.iter().enumerate().for_each(|(i, &pred)| facts.phi_edges[pred].push((block, i)));
            }
            for &value in body[block].insts.iter().filter(|&&value| !matches!(body[value].op, Op::Debug(_))) {
                facts.block_of[value] = Some(block);
                facts.count_uses(body, value);
                facts.trace_pointer(body, value);
                facts.may_fence |= may_fence(unit, body[value].op);
            }
        }
        facts
    }

    pub fn insts<'a>(&'a self, body: &'a Body) -> impl Iterator<Item = Value> + 'a {
        self.layout.iter().flat_map(|&block| body[block].insts.iter().copied())
    }

    /// A pointer as another one, which may be in a more specific address space, plus a displacement.
    pub fn origin(&self, pointer: Value) -> (Value, i64) {
        self.origins[pointer].unwrap_or((pointer, 0))
    }

    /// The pointer that this one is derived from by additions and casts alone.
    pub fn object(&self, pointer: Value) -> Value {
        self.objects[pointer].unwrap_or(pointer)
    }

    fn count_uses(&mut self, body: &Body, user: Value) {
        for &arg in &body[user].args {
            self.uses[arg] += 1;
            self.user[arg] = user;
            match body[arg].op {
                Op::Variable(_) if self.uses[arg] == 1 => self.variables.push(arg),
                Op::Composite if self.uses[arg] == 1 => self.count_uses(body, arg),
                _ => {}
            }
        }
    }

    fn trace_pointer(&mut self, body: &Body, value: Value) {
        let inst = &body[value];
        let (Op::PtrAdd { .. } | Op::Math(Opcode::SpaceCast | Opcode::Bitcast), Type::Ptr(space)) = (inst.op, inst.ty)
        else {
            return;
        };
        let (root, offset) = self.origin(inst.args[0]);
        self.objects[value] = Some(self.object(inst.args[0]));
        self.origins[value] = match inst.op {
            Op::PtrAdd { scale } => (|| {
                let total = body.signed(inst.args[1])?.checked_mul(scale.try_into().ok()?)?.checked_add(offset)?;
                (total.unsigned_abs() <= MOST_DISPLACEMENT).then_some((root, total))
            })(),
            _ => {
                let is_slot = matches!(body[root].op, Op::Alloca { .. }) && space == Space::LOCAL;
                (space == Space::GENERIC || body[root].ty == inst.ty || is_slot).then_some((root, offset))
            }
        };
    }
}

fn may_fence(unit: &Unit<'_>, op: Op) -> bool {
    match op {
        Op::Fence(_) | Op::CallIndirect | Op::Asm(_) => true,
        Op::Call(callee) => {
            let name = &unit.module.functions[callee].symbol.name;
            !name.starts_with("llvm.")
                || ["fence", "membar", "barrier.cluster", "mbarrier"].iter().any(|w| name.contains(w))
        }
        _ => op.access().is_some_and(|access| access.sync.ordering == warpsat_ir::Ordering::SeqCst),
    }
}
