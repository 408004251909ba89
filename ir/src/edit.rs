//! Edits that keep a body's predecessors and phis in step.

use crate::analysis::Dominators;
use crate::{Block, Body, Inst, Map, Op, Type, Value};
use cranelift_entity::SecondaryMap;

/// Values that stand in for others. A stand-in may be replaced in its turn.
#[derive(Clone, Default)]
pub struct Replacements(SecondaryMap<Value, Option<Value>>);

impl Replacements {
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            self.0[old] = Some(new);
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.0[value].is_some()
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }
}

/// New instructions, each to stand right after the value that it follows.
#[derive(Default)]
pub struct Followers(SecondaryMap<Value, Vec<Value>>);

impl Followers {
    /// The leader may be a follower itself. Those of parameters and constants go to the top of the entry.
    pub fn add(&mut self, body: &mut Body, leader: Value, inst: Inst) -> Value {
        let value = body.values.push(inst);
        self.place(leader, value);
        value
    }

    /// Like [`Self::add`], for an instruction that the body has among its values, but in no block.
    pub fn place(&mut self, leader: Value, value: Value) {
        self.0[leader].push(value);
    }

    pub fn insert(self, body: &mut Body) {
        let placeless = body.values.iter().filter(|(_, inst)| inst.op.is_constant() || matches!(inst.op, Op::Param(_)));
        let mut first: Vec<Value> = placeless.flat_map(|(value, _)| &self.0[value]).copied().collect();
        for block in body.order.clone() {
            let mut pending: Vec<Value> = first.drain(..).chain(body[block].insts.drain(..)).rev().collect();
            let mut insts = Vec::with_capacity(pending.len());
            while let Some(value) = pending.pop() {
                insts.push(value);
                pending.extend(self.0[value].iter().rev());
            }
            insts.sort_by_key(|&value| body[value].op != Op::Phi);
            body[block].insts = insts;
        }
    }
}

impl Body {
    pub fn poison(&mut self, ty: Type) -> Value {
        self.constant(Op::Poison, ty, &[])
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.constant(
            if matches!(ty, Type::Vector(..) | Type::Aggregate(_)) { Op::Zeros } else { Op::Bits(0) },
            ty,
            &[],
        )
    }

    pub fn insert_before_terminator(&mut self, block: Block, inst: Inst) -> Value {
        let (value, index) = (self.values.push(inst), self[block].insts.len() - 1);
        self[block].insts.insert(index, value);
        value
    }

    /// Inserts after the block's phis, which is also where a new phi can go.
    pub fn insert_at_start(&mut self, block: Block, inst: Inst) -> Value {
        let (value, index) = (self.values.push(inst), self.phis(block).len());
        self[block].insts.insert(index, value);
        value
    }

    /// Points every operand at its stand-in. The replaced instructions stay.
    pub fn replace_operands(&mut self, replacements: &Replacements) {
        for &block in &self.order {
            for &value in &self.blocks[block].insts {
                self.values[value].args.iter_mut().for_each(|arg| *arg = replacements.resolve(*arg));
            }
        }
    }

    /// Points every operand at its stand-in, and drops the replaced instructions.
    pub fn replace(&mut self, replacements: &Replacements) {
        self.retain(|value| !replacements.contains(value));
        self.replace_operands(replacements);
    }

    pub fn retain(&mut self, keep: impl Fn(Value) -> bool) {
        for &block in &self.order {
            self.blocks[block].insts.retain(|&value| keep(value));
        }
    }

    pub fn remove_unreachable(&mut self) {
        let dominators = Dominators::new(self);
        if dominators.order().len() < self.order.len() {
            self.order.retain(|&block| dominators.is_reachable(block));
            for &block in dominators.order() {
                self.retain_preds(block, |pred| dominators.is_reachable(pred));
            }
        }
    }

    /// Makes `block` forget the predecessors that `keep` rejects. Their terminators are the caller's to change.
    pub fn retain_preds(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        let kept: Vec<bool> = self[block].preds.iter().map(|&pred| keep(pred)).collect();
        if kept.contains(&false) {
            for phi in self.phis(block).to_vec() {
                let mut kept = kept.iter();
                self[phi].args.retain(|_| kept.next() == Some(&true));
            }
            self[block].preds.retain(|pred| keep(*pred));
        }
    }

    /// Makes `from` one more predecessor of `to`, whose phis get `operand(phi)` from it.
    pub fn add_pred(&mut self, from: Block, to: Block, mut operand: impl FnMut(&mut Self, Value) -> Value) {
        for phi in self.phis(to).to_vec() {
            let value = operand(self, phi);
            self[phi].args.push(value);
        }
        self[to].preds.push(from);
    }

    /// Changes where a terminator goes, and nothing else.
    pub fn retarget(&mut self, from: Block, old: Block, new: Block) {
        self[from].succs.iter_mut().filter(|succ| **succ == old).for_each(|succ| *succ = new);
    }

    /// Tells the successors of `new` that it has taken over the terminator of `old`.
    pub fn rename_pred(&mut self, old: Block, new: Block) {
        for succ in self[new].succs.clone() {
            self[succ].preds.iter_mut().filter(|pred| **pred == old).for_each(|pred| *pred = new);
        }
    }

    /// A new block with the instructions of `block` from `index` on. `block` is left with no terminator.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let rest = self.add_block(None);
        self[rest].insts = self[block].insts.split_off(index);
        self[rest].succs = std::mem::take(&mut self[block].succs);
        self.rename_pred(block, rest);
        rest
    }

    /// A new block that leads to `to`, in the place of `to`'s predecessor number `edge`.
    pub fn split_edge(&mut self, to: Block, edge: usize) -> Block {
        let (from, middle) = (self[to].preds[edge], self.add_block(None));
        self.push(middle, Inst::new(Op::Jump, Type::Void, &[]).at(&self[self.terminator(from)]));
        self[middle].preds.push(from);
        self[middle].succs.push(to);
        self[to].preds[edge] = middle;
        self.retarget(from, to, middle);
        middle
    }

    /// A new block through which those predecessors of `to` that `chosen` picks now reach it.
    pub fn funnel(&mut self, to: Block, chosen: impl Fn(Block) -> bool) -> Block {
        let edges: Vec<usize> = (0..self[to].preds.len()).filter(|&edge| chosen(self[to].preds[edge])).collect();
        if let [edge] = edges[..] {
            return self.split_edge(to, edge);
        }
        let middle = self.add_block(None);
        self[middle].preds = edges.iter().map(|&edge| self[to].preds[edge]).collect();
        self[middle].preds.clone().into_iter().for_each(|from| self.retarget(from, to, middle));
        self.add_pred(middle, to, |body, phi| {
            let args: Vec<Value> = edges.iter().map(|&edge| body[phi].args[edge]).collect();
            body.push(middle, Inst::new(Op::Phi, body[phi].ty, &args).at(&body[phi]))
        });
        self.retain_preds(to, |pred| pred == middle || !chosen(pred));
        self.push(middle, Inst::new(Op::Jump, Type::Void, &[]));
        self[middle].succs.push(to);
        middle
    }

    /// Copies blocks. Edges and operands among them lead to the copies; other blocks do not know the copies yet.
    pub fn copy_blocks(&mut self, blocks: &[Block]) -> Copies {
        let mut copies = Copies::default();
        for &block in blocks {
            let copy = self.add_block(None);
            self[copy] = self[block].clone();
            copies.blocks.insert(block, copy);
            for index in 0..self[copy].insts.len() {
                let original = self[copy].insts[index];
                self[copy].insts[index] = self.values.push(self[original].clone());
                copies.values.insert(original, self[copy].insts[index]);
            }
        }
        for &block in blocks {
            let data = &mut self.blocks[copies.block(block)];
            data.preds.iter_mut().chain(&mut data.succs).for_each(|block| *block = copies.block(*block));
            for &value in &data.insts {
                self.values[value].args.iter_mut().for_each(|arg| *arg = copies.value(*arg));
            }
        }
        copies
    }
}

/// From originals to their copies. What was not copied stands for itself.
#[derive(Default)]
pub struct Copies {
    blocks: Map<Block, Block>,
    values: Map<Value, Value>,
}

impl Copies {
    pub fn insert(&mut self, original: Value, copy: Value) {
        self.values.insert(original, copy);
    }

    pub fn insert_block(&mut self, original: Block, copy: Block) {
        self.blocks.insert(original, copy);
    }

    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}
