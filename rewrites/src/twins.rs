//! Copies of blocks, and the phis that join their values with those of the originals.

use warpsat_ir::ssa::{Joins, Variable};
use warpsat_ir::{Block, Body, Copies, Map, Op, Type, Value};

/// Blocks that were copied and wired in, so that either they or their copies run.
pub(crate) struct Twins {
    pub blocks: Vec<Block>,
    pub copies: Copies,
}

impl Twins {
    /// Copies blocks, and makes the blocks that they lead to successors of the copies too.
    pub fn new(body: &mut Body, blocks: Vec<Block>) -> Self {
        let copies = body.copy_blocks(&blocks);
        for &block in &blocks {
            for exit in body[block].succs.clone() {
                if copies.block(exit) == exit && !body[exit].preds.contains(&copies.block(block)) {
                    let edge = body.edge(block, exit);
                    body.add_pred(copies.block(block), exit, |body, phi| copies.value(body[phi].args[edge]));
                }
            }
        }
        Self { blocks, copies }
    }

    /// Inserts instructions before one of the copies.
    pub fn insert_before(&self, body: &mut Body, copy: Value, insts: Vec<Value>) {
        let mut blocks = self.blocks.iter().map(|&block| self.copies.block(block));
        let found = blocks.find_map(|block| Some((block, body[block].insts.iter().position(|&value| value == copy)?)));
        let (block, index) = found.expect("the instruction is in a copied block");
        body[block].insts.splice(index..index, insts);
    }
}

/// Makes each use of a copied value, outside its own set of blocks, take whichever of the two ran last.
pub(crate) fn join_twins(body: &mut Body, twins: &[Twins]) {
    if twins.is_empty() {
        return;
    }
    let joins = Joins::new(body);
    let mut sets = Map::<Block, usize>::default();
    let mut variables = Map::<Value, (usize, Variable)>::default();
    for (set, Twins { blocks, copies }) in twins.iter().enumerate() {
        for &block in blocks {
            sets.insert(block, set);
            for &value in body[block].insts.iter().filter(|&&value| body[value].ty != Type::Void) {
                let mut variable = Variable::new(&joins, body[value].ty);
                variable.define(block, value);
                variable.define(copies.block(block), copies.value(value));
                variables.insert(value, (set, variable));
            }
        }
    }
    let users: Vec<_> = body.insts().collect();
    for (block, user) in users {
        for index in 0..body[user].args.len() {
            let Some((set, variable)) = variables.get_mut(&body[user].args[index]) else { continue };
            let op = body[user].op;
            let from = if op == Op::Phi { body[block].preds[index] } else { block };
            if sets.get(&from) != Some(set) {
                // Debug records must not change the code, so they get no phi.
                body[user].args[index] = if matches!(op, Op::Debug(_)) {
                    body.poison(body[body[user].args[index]].ty)
                } else {
                    variable.at_end(body, from)
                };
            }
        }
    }
}
