//! Building SSA form for something that has several definitions.

use warpsat_ir::{Block, Body, Copies, Inst, Map, Op, Type, Value};

/// One variable. It gets a phi at every join on the way to a use; tidying removes the needless ones.
pub(crate) struct Variable {
    ty: Type,
    at_end: Map<Block, Value>,
    at_top: Map<Block, Value>,
}

impl Variable {
    pub fn new(ty: Type) -> Self {
        Self { ty, at_end: Map::default(), at_top: Map::default() }
    }

    /// Gives the value at the end of a block. All of these come before the first question.
    pub fn define(&mut self, block: Block, value: Value) {
        self.at_end.insert(block, value);
    }

    pub fn at_end(&mut self, body: &mut Body, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.at_top(body, block))
    }

    pub fn at_top(&mut self, body: &mut Body, block: Block) -> Value {
        let mut unfilled = Vec::new();
        let value = self.climb(body, block, &mut unfilled);
        while let Some((join, phi)) = unfilled.pop() {
            for pred in body[join].preds.clone() {
                let arg = self.at_end.get(&pred).copied().unwrap_or_else(|| self.climb(body, pred, &mut unfilled));
                body[phi].args.push(arg);
            }
        }
        value
    }

    /// Goes up through single predecessors to a definition, or to a join that gets a phi with no operands yet.
    fn climb(&mut self, body: &mut Body, mut block: Block, unfilled: &mut Vec<(Block, Value)>) -> Value {
        let mut passed = Vec::new();
        let value = loop {
            if let Some(&known) = self.at_top.get(&block) {
                break known;
            }
            passed.push(block);
            match body[block].preds[..] {
                [] => break body.constant(Op::Undef, self.ty, &[]),
                [pred] => match self.at_end.get(&pred) {
                    Some(&defined) => break defined,
                    None => block = pred,
                },
                _ => {
                    let phi = body.values.push(Inst::new(Op::Phi, self.ty, &[]));
                    body[block].insts.insert(0, phi);
                    unfilled.push((block, phi));
                    break phi;
                }
            }
        };
        self.at_top.extend(passed.into_iter().map(|block| (block, value)));
        value
    }
}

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
    let mut sets = Map::<Block, usize>::default();
    let mut variables = Map::<Value, (usize, Variable)>::default();
    for (set, Twins { blocks, copies }) in twins.iter().enumerate() {
        for &block in blocks {
            sets.insert(block, set);
            for &value in body[block].insts.iter().filter(|&&value| body[value].ty != Type::Void) {
                let mut variable = Variable::new(body[value].ty);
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
                body[user].args[index] =
                    if matches!(op, Op::Debug(_)) { body.poison(variable.ty) } else { variable.at_end(body, from) };
            }
        }
    }
}
