//! Which lanes run together: a warp goes in lockstep, splits at a divergent branch, and meets again at the first block
//! that all paths from there pass. It shares no code with the optimizer's analysis of uniformity.

use super::Behaviour;
use super::thread::{Datum, Halt, Location, Step, Thread, Word};
use itertools::Itertools;
use std::collections::{BTreeMap, VecDeque};
use warpsat_ir::evaluate::evaluate;
use warpsat_ir::{Block, Body, Op, Opcode, Type, Value};

pub const LANES: u32 = 32;

/// The one thing that these lanes do.
pub fn behaviour(lanes: &[Thread]) -> Result<Behaviour, String> {
    let mut warp = Warp { lanes: lanes.to_vec(), memory: BTreeMap::new() };
    let mut behaviour = Behaviour::default();
    match warp.run(&(0..lanes.len()).collect_vec(), lanes[0].body.entry(), None) {
        Ok(()) => behaviour.add_outcome(warp.memory),
        Err(Halt::Undefined(what)) => behaviour.fault = Some(what),
        Err(Halt::Unknown(what)) => return Err(what),
        Err(Halt::TooManyIterations) => {}
    }
    Ok(behaviour)
}

/// The blocks that can follow `from` without passing `avoided`, nearest first.
fn following(body: &Body, from: Block, avoided: Option<Block>) -> Vec<Block> {
    let (mut seen, mut work) = (Vec::new(), VecDeque::from([from]));
    while let Some(block) = work.pop_front() {
        for &next in &body[block].succs {
            if Some(next) != avoided && !seen.contains(&next) {
                seen.push(next);
                work.push_back(next);
            }
        }
    }
    seen
}

fn meeting_point(body: &Body, branch: Block) -> Option<Block> {
    let can_end_without = |block| following(body, branch, Some(block)).iter().any(|&end| body[end].succs.is_empty());
    following(body, branch, None).into_iter().find(|&block| block != branch && !can_end_without(block))
}

struct Warp<'a> {
    lanes: Vec<Thread<'a>>,
    memory: BTreeMap<Location, Word>,
}

impl Warp<'_> {
    /// Runs lanes that are all in one block, until they enter `until` or return.
    fn run(&mut self, active: &[usize], mut block: Block, until: Option<Block>) -> Result<(), Halt> {
        while Some(block) != until {
            let (mut arms, mut effect) = (BTreeMap::<Block, Vec<usize>>::new(), None);
            for &lane in active {
                match self.lanes[lane].advance()? {
                    Step::Effect(value) => effect = Some(value),
                    Step::Entered(arm) => arms.entry(arm).or_default().push(lane),
                    Step::Returned => return Ok(()),
                }
            }
            match (effect, arms.keys().exactly_one()) {
                (Some(value), _) => self.effect(active, value)?,
                (_, Ok(&next)) => block = next,
                _ => {
                    let meeting = meeting_point(self.lanes[0].body, block);
                    arms.iter().try_for_each(|(&arm, lanes)| self.run(lanes, arm, meeting))?;
                    let Some(meeting) = meeting else { break };
                    block = meeting;
                }
            }
        }
        Ok(())
    }

    fn effect(&mut self, active: &[usize], value: Value) -> Result<(), Halt> {
        let (body, first) = (self.lanes[0].body, &self.lanes[active[0]]);
        let (inst, callee, unknown) = (&body[value], first.callee(&body[value]), first.unknown(&body[value]));
        let args: BTreeMap<usize, Vec<Datum>> =
            active.iter().map(|&lane| Ok((lane, self.lanes[lane].operands(inst)?))).try_collect()?;
        for (&lane, own) in &args {
            let result = match inst.op {
                Op::Load(_) if inst.ty == Type::I32 => {
                    let location = own[0].location(0)?;
                    Datum::default().with_word(0, self.memory.get(&location).copied().unwrap_or(location.initial()), 0)
                }
                Op::Store(_) if body[inst.args[1]].ty == Type::I32 => {
                    self.memory.insert(own[0].location(0)?, own[1].word(0));
                    continue;
                }
                _ => across_lanes(callee, lane, &args)?.ok_or_else(|| unknown.clone())?,
            };
            self.lanes[lane].define(value, result);
        }
        Ok(())
    }
}

/// One lane's result of an intrinsic, given the operands of all lanes that run it.
fn across_lanes(callee: &str, lane: usize, args: &BTreeMap<usize, Vec<Datum>>) -> Result<Option<Datum>, Halt> {
    let name = callee.split('.').skip(1).collect_vec();
    let own = |index: usize| args[&lane][index].bits as usize;
    let ballot = |index: usize| args.iter().map(|(lane, args)| (args[index].bits as u32) << lane).sum::<u32>();
    let active = args.keys().map(|lane| 1 << lane).sum::<u32>();
    let from = |lane, index: usize| args.get(&lane).map_or(Datum::POISON, |args| args[index]);
    let reduced = |operation| {
        let signed = [("min", Opcode::SMin), ("max", Opcode::SMax)].into_iter().find(|entry| entry.0 == operation);
        let opcode = signed.map(|entry| entry.1).or(Opcode::from_name(operation))?;
        let mut values = args.values().map(|args| args[0].bits as u64);
        let first = values.next()?;
        Some((values.try_fold(first, |a, b| evaluate(opcode, Type::I32, Type::I32, &[a, b]))? as u32).into())
    };
    // Lanes in other arms could still pair with it. This model leaves such runs out.
    if name.contains(&"sync") && own(usize::from(name[1] == "redux")) != active as usize {
        return Err(Halt::Undefined(format!("a `{callee}` whose mask is not the lanes that run it")));
    }
    Ok(match name[..] {
        ["nvvm", "activemask"] => Some(active.into()),
        ["nvvm", "vote", "ballot", "sync"] => Some(ballot(1).into()),
        ["nvvm", "vote", "any", "sync"] => Some(u32::from(ballot(1) != 0).into()),
        ["nvvm", "vote", "all", "sync"] => Some(u32::from(ballot(1) == active).into()),
        ["nvvm", "shfl", "sync", "idx", "i32"] if own(3) == 31 => Some(from(own(2) % 32, 1)),
        ["nvvm", "shfl", "sync", "bfly", "i32"] if own(3) == 31 => Some(from(lane ^ (own(2) % 32), 1)),
        ["nvvm", "shfl", "sync", "down", "i32"] if own(3) == 31 => {
            Some(from(Some(lane + own(2) % 32).filter(|&source| source < 32).unwrap_or(lane), 1))
        }
        ["nvvm", "redux", "sync", operation] | ["amdgcn", "wave", "reduce", operation, "i32"] => reduced(operation),
        ["amdgcn", "ballot", _] => Some(ballot(0).into()),
        ["amdgcn", "readfirstlane", ..] => Some(from(active.trailing_zeros() as usize, 0)),
        ["amdgcn", "readlane", ..] => Some(from(own(1), 0)),
        _ => None,
    })
}
