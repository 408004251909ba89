//! Keeping loads in flight: a loop runs its iterations in batches, with no exit test inside a batch, so that all of a
//! batch's loads can be issued together and neighbours can be wide. The original loop runs what is left over.

use super::broadcast::{self, LANES};
use super::depth::{Room, SHALLOW_REGISTERS, Threads, Traits};
use super::gate::Gate;
use super::loops::{expected_iterations, innermost, loop_length};
use super::survey::Survey;
use super::terms::Term;
use super::{Cost, MAX_VERSIONS, Machine};
use warpsat_egraph::Oracle;
use warpsat_ir::analysis::LoopView;
use warpsat_ir::{Block, Value};

/// The most iterations in a batch, and in one that few threads run.
const MAX_FACTOR: u64 = 8;
const MAX_SPARSE_FACTOR: u64 = 32;
/// The largest batch, in instructions.
const MAX_BATCH: u64 = 800;

/// A loop over batches of one size.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub factor: u64,
    /// Whether the lanes share the loads of the uniform groups.
    pub broadcasts: bool,
}

pub struct BatchPlan {
    /// Which of the header's edges comes from outside. Another plan may split the block that it comes from.
    pub(super) entry_edge: usize,
    /// The header comes first, and the latch last.
    pub(super) blocks: Vec<Block>,
    pub(super) exit: (Block, Block),
    /// Whether nothing follows the exit test. Otherwise the original loop always runs the last iteration.
    pub(super) ends_in_test: bool,
    /// Those of them that every iteration runs.
    pub(super) always_run: Vec<Block>,
    pub(super) gate: Gate,
    /// For each phi of the header, the group whose pointer it is. Then it needs no registers of its own.
    pub(super) walkers: Vec<Option<usize>>,
    /// And its step, if it is an integer that counts by a constant.
    pub(super) steps: Vec<Option<i64>>,
    /// The deepest first. A shallower one takes what that leaves.
    pub(super) levels: Vec<Level>,
    /// The number of iterations that batches may take, as an `i32`.
    pub(super) count: Term,
    /// The groups that are written at a step that is not constant, and whose rows the test shows to be apart.
    pub(super) striding: Vec<usize>,
    /// The groups in which each lane reads its own row, from end to end.
    pub(super) streamed: Vec<usize>,
    /// The groups of loads whose addresses look the same in all lanes.
    pub(super) uniform: Vec<usize>,
    /// For each group, the numbers of like parts that the accesses of one iteration can be cut into.
    pub(super) repeats: Vec<Vec<u64>>,
    /// The loads that every iteration runs, and that can go to the top of a batch, each with its size.
    pub(super) early: Vec<(Value, u64)>,
    /// Whether the loads need more registers than `ptxas` takes unasked.
    pub is_deep: bool,
    /// How many registers a batch's loads take.
    pub registers: u64,
}

impl BatchPlan {
    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    /// Whether the lanes of a warp can share some of the loads.
    pub fn broadcasts(&self) -> bool {
        self.levels.iter().any(|level| level.broadcasts)
    }
}

/// Plans batches for innermost loops. `promoted` are the headers of guarded loops.
pub fn plan_batches(oracle: Oracle, machine: &Machine, cost: Cost, promoted: &[Block], room: Room) -> Vec<BatchPlan> {
    let plan = |(view, preheader): (LoopView, Block)| {
        let is_promoted = promoted.contains(&view.flow.loops[view.id].header);
        plan(oracle, machine, cost, (view, preheader), room, is_promoted)
    };
    innermost(oracle).filter_map(plan).take(MAX_VERSIONS).collect()
}

fn plan(
    oracle: Oracle,
    machine: &Machine,
    cost: Cost,
    (view, preheader): (LoopView, Block),
    room: Room,
    is_promoted: bool,
) -> Option<BatchPlan> {
    let (body, loops) = (oracle.body, &view.flow.loops);
    let (blocks, is_inner) = (&loops[view.id].blocks, loops[view.id].parent.is_some());
    let (exit, latch) = (view.only_exit_test().map(|_| loops.exits(body, view.id)[0])?, *blocks.last()?);
    let gate = Gate::for_loop(oracle, view);

    let is_long = gate.count.as_ref().and_then(|count| gate.terms.constant(count.last)) >= Some(2 * MAX_FACTOR as i64);
    let stays_rolled = blocks.iter().any(|&block| machine.rolled_loops.closed_by(&body[body.terminator(block)]));
    if stays_rolled {
        return None;
    }
    let mut survey = Survey::new(oracle, view, machine, gate, preheader);
    // An inner loop that needed no guard is most often a short one, such as over a filter's taps. One along each lane's
    // own row is not, and wastes most of what it fetches.
    if is_inner && !is_promoted && !is_long && survey.rows().is_empty() {
        return None;
    }
    // A store that no guard has moved out keeps each iteration waiting for the one before.
    let stands_still =
        |(_, group): (Value, Option<usize>)| group.is_some_and(|group| survey.gate.constant_step(group) == Some(0));
    if survey.loads.is_empty() || survey.writes().filter(|write| body[write.0].op.is_plain_store()).any(stands_still) {
        return None;
    }
    let always_run: Vec<Block> =
        blocks.iter().copied().filter(|&block| survey.always_runs(body.terminator(block))).collect();
    let (is_straight, phis) = (always_run.len() == blocks.len(), body.phis(blocks[0]));
    let traits = Traits {
        room,
        is_sparse: room.threads == Threads::Few && is_straight && survey.loads.iter().all(|load| load.1.is_some()),
        is_promoted,
        stores_globally: survey.stores_globally(),
        is_inner,
        is_lean: phis.iter().filter(|&&phi| view.steps(phi).is_none()).count() <= 1,
        pointers: survey.gate.groups.len() as u64,
    };
    let longest = (MAX_BATCH / loop_length(view) as u64).min(expected_iterations(oracle, view) / 2);
    let main = main_level(&survey, &traits, longest)?;
    if !survey.settle_for(main.factor) && main.factor == 1 && is_straight {
        return None;
    }

    let uniform: Vec<usize> = (0..survey.gate.groups.len()).filter(|&group| survey.is_uniform(group)).collect();
    let may_broadcast = traits.is_sparse && survey.writes().next().is_none() && broadcast::is_possible(machine);
    let deeper = may_broadcast.then(|| survey.level(traits.registers(), LANES.min(longest), true, true)).flatten();
    let deeper = deeper.filter(|deeper| 2 * deeper.factor >= 3 * main.factor && !uniform.is_empty());
    // What a deep batch leaves would take the original loop longer than all the batches of a short run.
    let registers = survey.registers(main);
    let is_large = registers > SHALLOW_REGISTERS || main.factor > MAX_FACTOR;
    let shallow = survey.level(SHALLOW_REGISTERS / 2, main.factor / 4, false, false);
    let shallow = shallow.filter(|shallow| is_large && (shallow.factor > 1 || traits.stores_globally));
    let levels: Vec<Level> = [deeper, Some(main), shallow].into_iter().flatten().collect();

    let ends_in_test = body[latch].insts.len() == 1 && body[latch].preds[..] == [exit.0];
    let count = survey.require(&levels, ends_in_test)?;
    survey.gate.close(cost)?;
    let early = survey.loads.iter().filter(|&&(load, own)| own.is_some() && survey.always_runs(load));
    Some(BatchPlan {
        entry_edge: body.edge(preheader, blocks[0]),
        blocks: blocks.clone(),
        exit,
        ends_in_test,
        always_run,
        levels,
        count,
        uniform,
        repeats: (0..survey.gate.groups.len()).map(|group| survey.repeats(group)).collect(),
        is_deep: traits.may_be_deep() && registers > SHALLOW_REGISTERS,
        registers,
        early: early.map(|load| (load.0, survey.size(load.0))).collect(),
        streamed: if traits.is_sparse { survey.rows() } else { Vec::new() },
        walkers: phis.iter().map(|&phi| survey.gate.walked_by(view, phi)).collect(),
        steps: phis.iter().map(|&phi| body[phi].ty.word_bits().and(body.signed(view.counter(phi)?.step))).collect(),
        striding: survey.striding.into_iter().collect(),
        gate: survey.gate,
    })
}

/// The deepest level in which each lane does all its loads itself.
fn main_level(survey: &Survey, traits: &Traits, longest: u64) -> Option<Level> {
    let is_free = traits.is_sparse && traits.may_be_deep();
    let most = longest.min(if traits.is_sparse { MAX_SPARSE_FACTOR } else { MAX_FACTOR });
    let level = survey.level(traits.registers(), most, is_free, false)?;
    // Wide accesses are worth a few more registers.
    let aligned = survey.aligned_factor();
    let wider = (is_free && level.factor < aligned)
        .then(|| survey.level(traits.registers() * 5 / 4, most.min(aligned), false, false));
    wider.flatten().filter(|wider| wider.factor == aligned).or(Some(level))
}
