//! The legality oracle. An answer is a [`Proof`] or the [`Obstacle`]; unknown means no.
//!
//! It assumes only that the input has no data race on plain memory and no other undefined behaviour.

mod addresses;
mod answers;
mod atomics;
mod barriers;
mod fences;
mod lanes;
mod loads;
mod progress;
mod stores;

pub use addresses::{Across, Footprint};
use answers::forbid;
pub use answers::{Answer, Certificate, Change, Deferred, Obstacle, Proof};

use crate::Graph;
use addresses::Address;
use egg::Id;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use warpsat_ir::analysis::{Context, Flow, LoopId, LoopView, Origin, Origins, Places, Uniformity, Visibility};
use warpsat_ir::effects::{Effects, Lanes};
use warpsat_ir::{Block, Body, Index, Map, Op, Set, Value};

/// How many blocks one question may look at.
const MAX_BLOCKS: usize = 256;
/// How many effects one question may look at.
const MAX_EFFECTS: usize = 1024;
/// How many of an address's accesses one question may look at.
const MAX_ACCESSES: usize = 32;

/// The blocks between a join and its immediate dominator. For a loop's header, that is the loop.
struct Region {
    top: Block,
    blocks: Set<Block>,
    /// The instructions that write or acquire.
    clobbers: Vec<Value>,
}

/// The analyses that the oracle draws on. They hold while the CFG and its effects stay as they are.
pub struct Facts<'m> {
    pub context: Context<'m>,
    pub flow: Flow,
    pub places: Places,
    pub origins: Origins,
    pub visibility: Visibility,
    /// The effects that chain rules have taken out. They stay in the body for the audit, and count as absent.
    pub removed: Set<Value>,
    /// Only computed if something depends on it.
    uniformity: Option<Uniformity>,
    /// The blocks that hold a masked intrinsic, unless other code may run one too.
    masked: Option<Set<Block>>,
    /// Each block that holds a barrier of any kind, with its first.
    barriers: Vec<(Block, Value)>,

    /// A bit for each axis of `tid` that the function reads.
    thread_axes: u8,
    /// The first instruction of each block that a thread may not get past.
    dead_ends: Map<Block, Value>,
    regions: RefCell<Map<Block, Option<Rc<Region>>>>,
    addresses: RefCell<Map<Id, Rc<Address>>>,
    arrivals: RefCell<Map<(Block, Block), Answer>>,
    finite_loops: RefCell<Map<LoopId, bool>>,
    /// Each object that is read, with a reader, and the atomics whose results are used. Only chain rules ask, so
    /// these leave out what extraction has removed.
    readers: OnceCell<Vec<(Origin, Value)>>,
    used_atomics: OnceCell<Set<Value>>,
}

impl<'m> Facts<'m> {
    pub fn new(context: Context<'m>, body: &Body) -> Self {
        let (flow, places) = (Flow::new(body), Places::new(body));
        let origins = Origins::new(context, body, &flow.dominators);
        let (mut dead_ends, mut barriers) = (Map::default(), Vec::<(Block, Value)>::new());
        let mut masked = (context.function.kernel && !flow.loops.irreducible).then(Set::default);
        let (mut has_cross_lane_values, mut thread_axes) = (false, 0);
        for (block, value) in body.insts() {
            let effects = context.effects.of(body, value);
            has_cross_lane_values |= effects.is_convergent() && !effects.touches_memory();
            if effects.unique && effects.is_convergent() {
                masked = None;
            } else if let (Some(masked), Lanes::Masked) = (&mut masked, effects.lanes) {
                masked.insert(block);
            }
            if matches!(effects.lanes, Lanes::Barrier { .. }) && barriers.last().is_none_or(|last| last.0 != block) {
                barriers.push((block, value));
            }
            if let Op::Index(Index::ThreadId, axis) = body[value].op {
                thread_axes |= 1 << axis as u8;
            }
            if effects.may_not_return {
                dead_ends.entry(block).or_insert(value);
            }
        }
        Self {
            visibility: Visibility::new(context, body, &flow, &places, &origins),
            uniformity: has_cross_lane_values.then(|| Uniformity::new(context, body, &flow, &places, &origins)),
            context,
            flow,
            places,
            origins,
            masked,
            barriers,

            thread_axes,
            dead_ends,
            removed: Set::default(),
            regions: RefCell::default(),
            addresses: RefCell::default(),
            arrivals: RefCell::default(),
            finite_loops: RefCell::default(),
            readers: OnceCell::new(),
            used_atomics: OnceCell::new(),
        }
    }

    /// Lets the next answers profit from the unions made since the last ones.
    pub fn forget_addresses(&self) {
        self.addresses.borrow_mut().clear();
    }

    pub fn view<'a>(&'a self, body: &'a Body, id: LoopId) -> LoopView<'a> {
        LoopView { body, flow: &self.flow, places: &self.places, id }
    }

    pub(crate) fn has_convergent_operations(&self) -> bool {
        self.uniformity.is_some()
    }

    /// Whether the lanes that a masked operation in this block waits for can only be at that same instruction.
    pub fn pairs_with_itself(&self, block: Block) -> bool {
        let Some(uniformity) = &self.uniformity else { return false };
        // The lanes that are elsewhere have no such operation ahead of them.
        let is_behind = |&other: &Block| {
            let Flow { dominators, loops } = &self.flow;
            other == block
                || uniformity.runs_whole_warps(other)
                    && dominators.dominates(other, block)
                    && loops.innermost(other).is_none()
        };
        let is_last =
            || self.masked.as_ref().is_some_and(|blocks| blocks.len() <= MAX_ACCESSES && blocks.iter().all(is_behind));
        uniformity.runs_whole_warps(block) || is_last()
    }
}

#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub facts: &'a Facts<'a>,
    pub body: &'a Body,
    pub graph: &'a Graph,
}

impl Oracle<'_> {
    pub fn effects(self, value: Value) -> Effects {
        self.facts.context.effects.of(self.body, value)
    }

    /// The branch that goes back to a loop's header. It has the loop's own place in the source, which the header's may not.
    pub fn loop_branch(self, header: Block) -> Value {
        let latch = self.body[header].preds.iter().copied().max_by_key(|&pred| self.facts.flow.dominators.rank(pred));
        self.body.terminator(latch.unwrap_or(header))
    }

    fn region(self, join: Block) -> Result<Rc<Region>, Obstacle> {
        let mut regions = self.facts.regions.borrow_mut();
        regions.entry(join).or_insert_with(|| self.find_region(join).map(Rc::new)).clone().ok_or(Obstacle::TooFar)
    }

    fn find_region(self, join: Block) -> Option<Region> {
        let top = self.facts.flow.dominators.parent(join)?;
        let mut region = Region { top, blocks: Set::default(), clobbers: Vec::new() };
        let mut work = self.body[join].preds.to_vec();
        while let Some(block) = work.pop() {
            if block != top && region.blocks.insert(block) {
                work.extend(&self.body[block].preds);
                region.clobbers.extend(self.graph.effects(block).iter().take(MAX_EFFECTS + 1).map(|entry| entry.0));
                if region.blocks.len() > MAX_BLOCKS || region.clobbers.len() > MAX_EFFECTS {
                    return None;
                }
            }
        }
        Some(region)
    }
}
