//! The barriers of a block. Threads that have ended count as arrived.

use super::Machine;
use super::warp::{Group, Wait, Warp};
use crate::code::{Action, Alignment, Barrier, Pc, lanes};
use crate::fault::Result;
use crate::races::{Clock, Reach};
use crate::{Fault, FaultKind};
use smallvec::SmallVec;

/// The threads that have arrived at one barrier.
pub(super) struct Gathering {
    id: u64,
    threads: Option<u64>,
    arrivals: Vec<Arrival>,
    clock: Clock,
    /// How many predicates are true and false, unless one is poison.
    tally: Option<[u64; 2]>,
}

struct Arrival {
    warp: u32,
    mask: u64,
    position: SmallVec<[Pc; 2]>,
    pc: Pc,
    alignment: Alignment,
}

impl Machine<'_> {
    pub(super) fn arrive(&mut self, warp: &mut Warp, group: &mut Group, barrier: Barrier) -> Result<()> {
        self.require_value(warp, barrier.id, "the number of a barrier")?;
        let first = group.first_lane();
        let (id, threads) = (warp.get(barrier.id, first), barrier.threads.map(|threads| warp.get(threads, first)));
        let (position, alignment) = (group.position().collect(), barrier.alignment);
        let arrival = Arrival { warp: warp.id, mask: group.mask, position, pc: group.pc, alignment };

        let gatherings = &self.blocks[warp.block as usize].gatherings;
        let index = gatherings.iter().position(|gathering| gathering.id == id).unwrap_or(gatherings.len());
        let misaligned = |other: &&Arrival| {
            let needed = if other.warp == warp.id { Alignment::Warp } else { Alignment::Block };
            alignment.min(other.alignment) >= needed && other.position != arrival.position
        };
        if let Some(other) = gatherings.get(index).and_then(|gathering| gathering.arrivals.iter().find(misaligned)) {
            let places =
                [other, &arrival].map(|at| self.place(at.pc, at.warp, at.mask.trailing_zeros() as usize, "waits"));
            let message = "threads that have to run one barrier together wait at two";
            return Err(Fault::new(FaultKind::DivergentBarrier, message, places.into()));
        }

        let gatherings = &mut self.blocks[warp.block as usize].gatherings;
        if index == gatherings.len() {
            gatherings.push(Gathering {
                id,
                threads,
                arrivals: Vec::new(),
                clock: Clock::default(),
                tally: Some([0; 2]),
            });
        }
        let gathering = &mut gatherings[index];
        gathering.arrivals.push(arrival);
        gathering.clock.join(&warp.views.offer(group.mask, barrier.needs_fences.then_some(Reach::Block)));
        if let Some((predicate, _)) = barrier.tally {
            for lane in lanes(group.mask) {
                let vote = gathering.tally.zip(warp.value(predicate, lane));
                gathering.tally = vote.map(|([yes, no], vote)| if vote != 0 { [yes + 1, no] } else { [yes, no + 1] });
            }
        }
        warp.views.time += 1;
        warp.effects += 1;
        if barrier.waits {
            group.wait = Wait::Barrier(id);
        } else {
            group.pc += 1;
        }
        Ok(())
    }

    /// Notes that the active lanes end. Each later barrier of the whole block comes after all that they did.
    pub(super) fn depart(&mut self, warp: &Warp) {
        if self.has_barriers {
            self.blocks[warp.block as usize].departed.join(&warp.views.offer(warp.active, None));
        }
    }

    /// Lets the threads go on from each barrier that has all its threads.
    pub(super) fn open_barriers(&mut self, block: u32) {
        let warps = block * self.warps_per_block..(block + 1) * self.warps_per_block;
        while let Some(index) = self.blocks[block as usize].gatherings.iter().position(|gathering| {
            let has_arrived = |&id: &u32| {
                let arrivals = gathering.arrivals.iter().filter(|arrival| arrival.warp == id);
                let arrived = arrivals.fold(0, |mask, arrival| mask | arrival.mask);
                let live = self.warps[id as usize].as_ref().map_or(0, |warp| warp.live);
                live & !arrived == 0 && (arrived != 0 || gathering.threads.is_none())
            };
            match gathering.threads {
                None => warps.clone().all(|id| has_arrived(&id)),
                // The hardware counts whole warps.
                Some(threads) => {
                    warps.clone().filter(has_arrived).count() as u64 * u64::from(self.program.warp_size) >= threads
                }
            }
        }) {
            let mut gathering = self.blocks[block as usize].gatherings.swap_remove(index);
            if gathering.threads.is_none() {
                gathering.clock.join(&self.blocks[block as usize].departed);
            }
            self.counts.barriers += 1;
            for id in warps.clone() {
                if let Some(warp) = &mut self.warps[id as usize] {
                    pass(self.program, warp, &gathering);
                    self.wake(id);
                }
            }
        }
    }
}

fn pass(program: &crate::Program, warp: &mut Warp, gathering: &Gathering) {
    let wait = Wait::Barrier(gathering.id);
    for index in 0..warp.groups.len() {
        let Group { mask, pc, base, wait: waits, .. } = warp.groups[index];
        let (true, Action::Barrier(barrier)) = (waits == wait, &program.steps[pc as usize].action) else { continue };
        warp.views.accept(mask, &gathering.clock, barrier.needs_fences.then_some(Reach::Block));
        (warp.active, warp.base) = (mask, base);
        for (side, &result) in barrier.tally.iter().flat_map(|tally| &tally.1).enumerate() {
            let poison = if gathering.tally.is_some() { 0 } else { mask };
            warp.fill(result, poison, |_, _| gathering.tally.unwrap_or_default()[side]);
        }
    }
    warp.release(wait, u64::MAX);
}
