//! A function's values and blocks.
//!
//! Invariants, which [`validate`](crate::validate) checks:
//! - A block is phis, then other instructions, then one terminator.
//! - `preds` names each predecessor once, even if it has several edges here, and a phi's operands follow that order.
//! - The entry block has no predecessor.
//! - Blocks outside `order`, and instructions outside those blocks, are garbage that nothing refers to.

use crate::{Inst, Map, Op, Text, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub name: Option<Text>,
    pub insts: Vec<Value>,
    pub preds: SmallVec<[Block; 4]>,
    /// The terminator's targets, in its order. A block can appear more than once.
    pub succs: SmallVec<[Block; 4]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub params: Vec<Value>,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in the order to write them, the entry first.
    pub order: Vec<Block>,
    constants: Map<(Op, Type, SmallVec<[Value; 4]>), Value>,
}

impl Body {
    /// A body with these parameters and no blocks.
    pub fn new(params: impl IntoIterator<Item = Type>) -> Self {
        let mut body = Self::default();
        body.params = (0..).zip(params).map(|(i, ty)| body.values.push(Inst::new(Op::Param(i), ty, &[]))).collect();
        body
    }

    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// A new, empty block at the end of the order.
    pub fn add_block(&mut self, name: Option<Text>) -> Block {
        let block = self.blocks.push(BlockData { name, ..BlockData::default() });
        self.order.push(block);
        block
    }

    /// The one value that stands for this constant.
    pub fn constant(&mut self, op: Op, ty: Type, parts: &[Value]) -> Value {
        debug_assert!(op.is_constant());
        *self.constants.entry((op, ty, parts.into())).or_insert_with(|| self.values.push(Inst::new(op, ty, parts)))
    }

    /// Changes every value in place, constants too. Those that differ must stay different.
    pub(crate) fn rewrite(&mut self, change: impl FnMut(&mut Inst)) {
        self.values.values_mut().for_each(change);
        let key = |inst: &Inst| (inst.op, inst.ty, inst.args.clone());
        self.constants = self.constants.values().map(|&value| (key(&self.values[value]), value)).collect();
    }

    /// An integer constant of at most 64 bits, truncated to its type.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        let unused = 64 - ty.word_bits().expect("an integer of at most 64 bits");
        self.constant(Op::Bits((value as u64) << unused >> unused), ty, &[])
    }

    /// The value of an integer constant of at most 64 bits, sign-extended.
    pub fn signed(&self, value: Value) -> Option<i64> {
        let Op::Bits(bits) = self[value].op else { return None };
        let unused = 64 - self[value].ty.word_bits()?;
        Some((bits << unused) as i64 >> unused)
    }

    /// Appends an instruction to a block that has no terminator yet.
    pub fn push(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.values.push(inst);
        self[block].insts.push(value);
        value
    }

    /// Ends a block. It becomes the last predecessor of each target; their phis are the caller's to extend.
    pub fn terminate(&mut self, block: Block, terminator: Inst, targets: &[Block]) -> Value {
        self[block].succs = targets.into();
        for &target in targets {
            if self[target].preds.last() != Some(&block) {
                self[target].preds.push(block);
            }
        }
        self.push(block, terminator)
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&value| self[value].op == Op::Phi).count()]
    }

    /// Which operand of `to`'s phis belongs to the edge from `from`.
    pub fn edge(&self, from: Block, to: Block) -> usize {
        self[to].preds.iter().position(|&pred| pred == from).expect("an edge between the blocks")
    }

    /// The condition of the branch that alone leads to a block, and its value on the way there.
    pub fn branch_into(&self, arm: Block) -> Option<(Value, bool)> {
        let &[fork] = &self[arm].preds[..] else { return None };
        let (branch, targets) = (&self[self.terminator(fork)], &self[fork].succs);
        (branch.op == Op::Branch && targets[0] != targets[1]).then(|| (branch.args[0], targets[0] == arm))
    }

    /// Every instruction with its block, in order.
    pub fn insts(&self) -> impl Iterator<Item = (Block, Value)> + '_ {
        self.order.iter().flat_map(|&block| self[block].insts.iter().map(move |&value| (block, value)))
    }
}

macro_rules! index_by {
    ($key:ty, $field:ident, $output:ty) => {
        impl Index<$key> for Body {
            type Output = $output;
            fn index(&self, key: $key) -> &$output {
                &self.$field[key]
            }
        }
        impl IndexMut<$key> for Body {
            fn index_mut(&mut self, key: $key) -> &mut $output {
                &mut self.$field[key]
            }
        }
    };
}
index_by!(Value, values, Inst);
index_by!(Block, blocks, BlockData);
