//! Removes the moves that phis and tied asm operands need, by giving both ends one register where their lives allow it.
//! `ptxas` leaves some of them in loops otherwise.
//!
//! It works on the finished text. A register that a move sets is set by nothing else, except the asm that it is
//! tied to. Any other is set on the first line that names it, and every later line only reads it, except within a chunk
//! that has labels or inline asm: such a chunk counts as one instruction that writes before it has read everything.

use super::super::code::Register;
use super::Chunk;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use std::ops::Range;
use warpsat_ir::{Block, Body, Map};

/// How many blocks the search for lives may visit, at least and for each line. Past that, the remaining moves stay.
const VISITS: usize = 50_000;
const VISITS_PER_LINE: usize = 2;

/// A chunk that only sets one register of a phi or an asm.
#[derive(Clone, Copy)]
pub struct Move {
    pub to: Register,
    /// `None` for a constant, and for an undefined value, which has no text.
    pub from: Option<Register>,
    /// Whether it runs in every round of a loop.
    pub repeats: bool,
}

#[derive(Clone, Copy)]
struct Mention {
    block: Block,
    time: u32,
    writes: Option<Content>,
}

/// What a register holds. Two that hold the same at some time can be one then.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// The value of this register, which may be itself.
    Of(Register),
    /// The constant that is moved at this time.
    Constant(u32),
}

/// When a register is alive, by start: the end, and what it holds.
type Life = BTreeMap<u32, (u32, Content)>;

/// The new name of each register that has one.
#[derive(Default)]
pub struct Renaming(Map<Register, Register>);

impl Renaming {
    pub fn of(&self, mut register: Register) -> Register {
        while let Some(&next) = self.0.get(&register) {
            register = next;
        }
        register
    }

    pub fn append(&self, text: &str, out: &mut String) {
        let mut done = 0;
        for (place, register) in Register::all_in(text).filter(|found| self.0.contains_key(&found.1)) {
            out.push_str(&text[done..place.start]);
            out.push_str(&self.of(register).to_string());
            done = place.end;
        }
        out.push_str(&text[done..]);
    }
}

#[derive(Default)]
struct Timeline {
    blocks: SecondaryMap<Block, Range<u32>>,
    /// Of the registers that moves name.
    mentions: Map<Register, Vec<Mention>>,
    now: u32,
}

impl Timeline {
    fn record(&mut self, block: Block, chunk: &Chunk, text: &str) {
        self.now += 2;
        if let Some(Move { to, from, .. }) = chunk.copy {
            let content = from.map_or(Content::Constant(self.now), Content::Of);
            for (register, writes) in from.map(|from| (from, None)).into_iter().chain([(to, Some(content))]) {
                self.mentions.entry(register).or_default().push(Mention { block, time: self.now, writes });
            }
            return;
        }
        for &register in &chunk.tied {
            let mention = |writes| Mention { block, time: self.now, writes };
            self.mentions.entry(register).or_default().extend([None, Some(Content::Of(register))].map(mention));
        }
        let is_indivisible = !chunk.tied.is_empty() || text.contains(":\n") || text.contains("inline asm");
        for line in text.lines() {
            self.now += 2 * u32::from(!is_indivisible);
            for (_, register) in Register::all_in(line) {
                let Some(mentions) = self.mentions.get_mut(&register) else { continue };
                let writes = mentions.is_empty().then_some(Content::Of(register));
                let time = self.now + u32::from(is_indivisible && writes.is_none());
                mentions.push(Mention { block, time, writes });
            }
        }
    }

    /// `None` once the budget is spent.
    fn life(&self, body: &Body, register: Register, budget: &mut usize) -> Option<Life> {
        let by_block: Map<_, _> =
            self.mentions[&register].chunk_by(|a, b| a.block == b.block).map(|m| (m[0].block, m)).collect();
        let is_written =
            |block| by_block.get(&block).is_some_and(|mentions| mentions.iter().any(|m| m.writes.is_some()));
        let mut entered: Vec<_> = by_block.values().filter(|m| m[0].writes.is_none()).map(|m| m[0].block).collect();
        let mut outlives: Map<Block, bool> = by_block.keys().map(|&block| (block, false)).collect();
        while let Some(block) = entered.pop() {
            for &pred in body[block].preds.iter().filter(|&&pred| !self.blocks[pred].is_empty()) {
                *budget = budget.checked_sub(1)?;
                if outlives.insert(pred, true) != Some(true) && !is_written(pred) {
                    entered.push(pred);
                }
            }
        }
        let mut life = Life::new();
        for (block, outlives) in outlives {
            let Range { mut start, end: block_end } = self.blocks[block];
            let (mut end, mut value) = (start, Content::Of(register));
            for mention in by_block.get(&block).copied().unwrap_or_default() {
                if let Some(written) = mention.writes {
                    life.extend((start < end).then_some((start, (end, value))));
                    (start, value) = (mention.time, written);
                }
                end = mention.time.max(start + 1);
            }
            life.insert(start, (if outlives { block_end } else { end }, value));
        }
        Some(life)
    }
}

fn overlapping(life: &Life, start: u32, end: u32) -> impl Iterator<Item = (u32, u32, Content)> {
    life.range(..end).rev().map(|(&start, &(end, value))| (start, end, value)).take_while(move |other| other.1 > start)
}

/// Adds `other` to `life`, unless they hold different values at some time.
fn unite(life: &mut Life, other: &Life) -> bool {
    if other.iter().any(|(&start, &(end, value))| overlapping(life, start, end).any(|found| found.2 != value)) {
        return false;
    }
    for (&start, &(end, value)) in other {
        let mut whole = start..end;
        for (start, end, _) in overlapping(life, start, end).collect::<Vec<_>>() {
            life.remove(&start);
            whole = whole.start.min(start)..whole.end.max(end);
        }
        life.insert(whole.start, (whole.end, value));
    }
    true
}

/// `blocks` has the chunks of each reachable block, dominators first.
pub fn coalesce(body: &Body, blocks: &[(Block, Vec<&Chunk>)], text: &str) -> Renaming {
    let all_moves = blocks.iter().flat_map(|block| &block.1).filter_map(|chunk| chunk.copy);
    let mut moves: Vec<_> = all_moves.filter_map(|step| Some((step.repeats, step.to, step.from?))).collect();
    let (mut renaming, mut timeline) = (Renaming::default(), Timeline::default());
    if moves.is_empty() {
        return renaming;
    }
    timeline.mentions.extend(moves.iter().flat_map(|&(_, to, from)| [(to, Vec::new()), (from, Vec::new())]));
    for (block, chunks) in blocks {
        let start = timeline.now;
        chunks.iter().for_each(|chunk| timeline.record(*block, chunk, &text[chunk.text.clone()]));
        timeline.now += 2;
        timeline.blocks[*block] = start..timeline.now;
    }

    moves.sort_by_key(|step| !step.0);
    let (mut lives, mut budget) =
        (Map::<Register, Life>::default(), VISITS + VISITS_PER_LINE * timeline.now as usize / 2);
    for (_, to, from) in moves {
        let (to, from) = (renaming.of(to), renaming.of(from));
        if to == from {
            continue;
        }
        let mut take = |name| Some((name, lives.remove(&name).or_else(|| timeline.life(body, name, &mut budget))?));
        let (Some(a), Some(b)) = (take(to), take(from)) else { break };
        let (mut longer, shorter) = if a.1.len() >= b.1.len() { (a, b) } else { (b, a) };
        if unite(&mut longer.1, &shorter.1) {
            renaming.0.insert(shorter.0, longer.0);
        } else {
            lives.insert(shorter.0, shorter.1);
        }
        lives.insert(longer.0, longer.1);
    }
    renaming
}
