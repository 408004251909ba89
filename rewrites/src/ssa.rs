//! Building SSA form for something that has several definitions.

use cranelift_entity::SecondaryMap;
use warpsat_ir::analysis::Dominators;
use warpsat_ir::{Block, Body, Copies, Inst, Map, Op, Type, Value};

/// How many dominators are looked at for a definition, before the definitions are looked at for a dominator.
const MAX_CLIMB: usize = 16;

/// Where definitions in one CFG can meet.
pub(crate) struct Joins {
    dominators: Dominators,
    frontiers: SecondaryMap<Block, Vec<Block>>,
}

impl Joins {
    pub fn new(body: &Body) -> Self {
        let dominators = Dominators::new(body);
        Self { frontiers: dominators.frontiers(body), dominators }
    }
}

/// One variable. It gets a phi where its definitions meet, if a use needs one there.
pub(crate) struct Variable<'a> {
    joins: &'a Joins,
    ty: Type,
    at_end: Map<Block, Value>,
    /// The joins where definitions meet, each with its phi once it has one. Worked out at the first question.
    phis: Option<Map<Block, Option<Value>>>,
}

impl<'a> Variable<'a> {
    pub fn new(joins: &'a Joins, ty: Type) -> Self {
        Self { joins, ty, at_end: Map::default(), phis: None }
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

    /// The nearest definition above the top of a block. It may be a new phi, with no operands yet.
    fn climb(&mut self, body: &mut Body, block: Block, unfilled: &mut Vec<(Block, Value)>) -> Value {
        let (Joins { dominators, frontiers }, at_end) = (self.joins, &self.at_end);
        let phis = self.phis.get_or_insert_with(|| {
            let (mut phis, mut work) = (Map::default(), Vec::from_iter(at_end.keys().copied()));
            while let Some(block) = work.pop() {
                work.extend(frontiers[block].iter().filter(|&&join| phis.insert(join, None).is_none()));
            }
            phis
        });
        let defines = |&above: &Block| phis.contains_key(&above) || above != block && at_end.contains_key(&above);
        let mut path = std::iter::successors(Some(block), |&block| dominators.parent(block));
        let nearest = path.by_ref().take(MAX_CLIMB.max(phis.len())).find(defines).or_else(|| {
            let all = phis.keys().chain(at_end.keys()).copied();
            all.filter(|&above| dominators.strictly_dominates(above, block))
                .max_by_key(|&above| dominators.depth(above))
        });
        match nearest {
            None => body.constant(Op::Undef, self.ty, &[]),
            Some(above) if above != block && at_end.contains_key(&above) => at_end[&above],
            Some(join) => *phis.entry(join).or_default().get_or_insert_with(|| {
                let phi = body.values.push(Inst::new(Op::Phi, self.ty, &[]));
                body[join].insts.insert(0, phi);
                unfilled.push((join, phi));
                phi
            }),
        }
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
                body[user].args[index] =
                    if matches!(op, Op::Debug(_)) { body.poison(variable.ty) } else { variable.at_end(body, from) };
            }
        }
    }
}
