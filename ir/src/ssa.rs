//! Building SSA form for something that has several definitions.

use crate::analysis::Dominators;
use crate::{Block, Body, Inst, Map, Op, Type, Value};
use cranelift_entity::SecondaryMap;

/// How many dominators are looked at for a definition, before the definitions are looked at for a dominator.
const MAX_CLIMB: usize = 16;

/// Where definitions in one CFG can meet.
pub struct Joins {
    pub dominators: Dominators,
    frontiers: SecondaryMap<Block, Vec<Block>>,
}

impl Joins {
    pub fn new(body: &Body) -> Self {
        let dominators = Dominators::new(body);
        Self { frontiers: dominators.frontiers(body), dominators }
    }
}

/// One variable. It gets a phi where its definitions meet, if a use needs one there.
pub struct Variable<'a> {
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
        if at_end.len() == 1
            && let Some((_, &only)) = at_end.iter().find(|entry| dominators.strictly_dominates(*entry.0, block))
        {
            return only;
        }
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
