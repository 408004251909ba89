//! Doing a loop's stores or atomics once, at its exits. No path gains one: where none may have run, the exit asks.

use warpsat_egraph::{Certificate, Change, Deferred, Facts, Graph, Oracle};
use warpsat_ir::evaluate::mask;
use warpsat_ir::ssa::{Joins, Variable};
use warpsat_ir::{Block, Body, Inst, Op, Opcode, Type, Value};

pub(crate) fn to_loop_exits(
    graph: &Graph,
    facts: &mut Facts,
    body: &mut Body,
    joins: &Joins,
    effect: Value,
) -> Option<Change> {
    let oracle = Oracle { facts, body, graph };
    let (id, _) = oracle.steady_loop(effect).ok()?;
    let (dominators, loops) = (&facts.flow.dominators, &facts.flow.loops);
    let twins = oracle.twins_in_loop(id, effect);
    let sites: Vec<(Block, Value)> =
        twins.iter().map(|&twin| Some((facts.places.block(twin)?, twin))).collect::<Option<_>>()?;
    let (preheader, exits) = (loops.preheader(body, id)?, loops.exits(body, id));
    // Every exit needs the address, and any of the twins may be the one that ran.
    let pointer =
        twins.iter().map(|&twin| body[twin].args[0]).find(|&pointer| facts.view(body, id).is_outside(pointer))?;
    let mut model = body[effect].clone();
    twins.iter().for_each(|&twin| model.keep_promises_of(&body[twin].notes));
    if let Op::Store(access) = &mut model.op {
        access.align = twins.iter().filter_map(|&twin| body[twin].op.access()).map(|access| access.align).min()?;
        model.drop_local_promises();
    }

    let mut gathered = Gathered::new(body, joins, &model, preheader, &sites)?;
    let mut copies = Vec::new();
    for &(from, exit) in &exits {
        let value = gathered.value.at_end(body, from);
        let always = sites.iter().any(|site| dominators.dominates(site.0, from));
        let mut insts = Vec::new();
        let only_if = (!always).then(|| gathered.any(body, from, value, &model, &mut insts));
        insts.push(body.values.push(Inst { args: [pointer, value][..].into(), ..model.clone() }));
        copies.push(Deferred { effect: insts[insts.len() - 1], only_if });
        let top = body.phis(exit).len();
        body[exit].insts.splice(top..top, insts);
    }
    for block in loops[id].blocks.iter().copied().chain(exits.iter().map(|exit| exit.1)) {
        facts.places.renumber(body, block);
    }
    Some(Change::Deferred { twins, copies })
}

/// What the effects of a loop have come to so far.
struct Gathered<'a> {
    value: Variable<'a>,
    /// For stores, whether one has run. For atomics, the operand that changes nothing.
    progress: Result<Variable<'a>, Value>,
}

impl<'a> Gathered<'a> {
    /// `sites` are in the order of their blocks.
    fn new(
        body: &mut Body,
        joins: &'a Joins,
        model: &Inst,
        preheader: Block,
        sites: &[(Block, Value)],
    ) -> Option<Self> {
        let ty = body[model.args[1]].ty;
        let mut value = Variable::new(joins, ty);
        let Op::Atomic(update, _) = model.op else {
            let mut stored = Variable::new(joins, Type::BOOL);
            value.define(preheader, body.poison(ty));
            stored.define(preheader, body.int(Type::BOOL, 0));
            for &(block, store) in sites {
                value.define(block, body[store].args[1]);
                stored.define(block, body.int(Type::BOOL, 1));
            }
            return Some(Self { value, progress: Ok(stored) });
        };
        let (opcode, bits) = (update.accumulator()?, ty.word_bits()?);
        let neutral = body.int(
            ty,
            match opcode {
                Opcode::And | Opcode::UMin => -1,
                Opcode::SMin => mask(bits - 1) as i64,
                Opcode::SMax => !mask(bits - 1) as i64,
                _ => 0,
            },
        );
        value.define(preheader, neutral);
        let mut firsts = Vec::new();
        for run in sites.chunk_by(|a, b| a.0 == b.0) {
            let (block, mut total) = (run[0].0, neutral);
            for &(_, atomic) in run {
                let step = body.values.push(Inst::new(opcode, ty, &[total, body[atomic].args[1]]).at(&body[atomic]));
                let index = body[block].insts.iter().position(|&inst| inst == atomic)?;
                body[block].insts.insert(index, step);
                firsts.extend((total == neutral).then_some((block, step)));
                total = step;
            }
            value.define(block, total);
        }
        for (block, step) in firsts {
            body[step].args[0] = value.at_top(body, block);
        }
        Some(Self { value, progress: Err(neutral) })
    }

    /// Whether there is anything to do after `from`, where the value has come to `value`.
    fn any(&mut self, body: &mut Body, from: Block, value: Value, model: &Inst, insts: &mut Vec<Value>) -> Value {
        match &mut self.progress {
            Ok(stored) => stored.at_end(body, from),
            Err(neutral) => {
                let differs = body.values.push(Inst::new(Opcode::Ne, Type::BOOL, &[value, *neutral]).at(model));
                // Adding poison to memory is defined, and branching on it is not.
                let frozen = body.values.push(Inst::new(Opcode::Freeze, Type::BOOL, &[differs]).at(model));
                insts.extend([differs, frozen]);
                frozen
            }
        }
    }
}

/// Puts each deferred effect that has a condition behind a branch on it. This changes the CFG.
pub fn branch_around_deferred(body: &mut Body, facts: &Facts, certificates: &[Certificate]) {
    let mut conditional: Vec<_> = certificates
        .iter()
        .flat_map(Certificate::copies)
        .filter_map(|copy| Some((facts.places.get(copy.effect)?, copy.effect, copy.only_if?)))
        .collect();
    // From the last to the first, so that each is still in the block where it was.
    conditional.sort_by_key(|entry| std::cmp::Reverse((entry.0.block, entry.0.index)));
    for (place, effect, condition) in conditional {
        let rest = body.split_block(place.block, place.index as usize + 1);
        body[place.block].insts.pop();
        let (then, site) = (body.add_block(None), body[effect].clone());
        body[then].insts.push(effect);
        body.terminate(place.block, Inst::new(Op::Branch, Type::Void, &[condition]).at(&site), &[then, rest]);
        body.terminate(then, Inst::new(Op::Jump, Type::Void, &[]).at(&site), &[rest]);
    }
}
