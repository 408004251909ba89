//! What each thread knows to have happened, and how fences, atomics and barriers hand that on.

use super::{Clock, Reach};
use crate::code::lanes;
use warpsat_ir::{Map, Ordering};

#[derive(Clone, Default)]
struct View {
    known: Clock,
    /// By reach: what the thread knew at its last release fence, and its warp's time then.
    released: [Option<(Clock, u32)>; 3],
    /// By reach: what relaxed reads have found, and an acquire fence will make known.
    pending: [Clock; 3],
}

/// What an atomic's value carries, for the readers in each warp, in each block and in the launch.
#[derive(Default)]
pub(crate) struct Releases(Map<(u8, u32), Clock>);

/// The views of one warp's threads.
pub(crate) struct Views {
    warp: u32,
    block: u32,
    /// Stamps accesses. It advances at everything that orders them.
    pub time: u32,
    views: Vec<View>,
}

impl Views {
    pub fn new(warp: u32, block: u32, threads: usize) -> Self {
        Self { warp, block, time: 1, views: vec![View::default(); threads] }
    }

    #[inline]
    pub fn known(&self, lane: usize) -> &Clock {
        &self.views[lane].known
    }

    fn audience(&self, reach: Reach) -> (u8, u32) {
        (reach as u8, [self.warp, self.block, 0][reach as usize])
    }

    /// Joins a clock into one clock of each lane. Neighbours that start out the same share the result.
    fn join_each(&mut self, mask: u64, pick: impl Fn(&mut View) -> (Clock, &mut Clock)) {
        let mut last: Option<[Clock; 3]> = None;
        for lane in lanes(mask) {
            let (added, clock) = pick(&mut self.views[lane]);
            match &last {
                _ if added.is_empty() => {}
                Some([old, other, joined]) if old.is(clock) && other.is(&added) => *clock = joined.clone(),
                _ => {
                    let old = clock.clone();
                    clock.join(&added);
                    last = Some([old, added, clock.clone()]);
                }
            }
        }
    }

    pub fn fence(&mut self, mask: u64, ordering: Ordering, reach: Reach) {
        if ordering.acquires() {
            for reach in reach.inward() {
                self.join_each(mask, |view| (std::mem::take(&mut view.pending[reach as usize]), &mut view.known));
            }
        }
        if ordering.releases() {
            for lane in lanes(mask) {
                let view = &mut self.views[lane];
                view.released[..=reach as usize].fill(Some((view.known.clone(), self.time)));
            }
        }
        self.time += 1;
    }

    /// An atomic read of a value that carries `releases`.
    pub fn read(&mut self, lane: usize, releases: &Releases, ordering: Ordering, reach: Reach) {
        for reach in reach.inward() {
            if let Some(clock) = releases.0.get(&self.audience(reach)) {
                let view = &mut self.views[lane];
                if ordering.acquires() { &mut view.known } else { &mut view.pending[reach as usize] }.join(clock);
            }
        }
    }

    /// Whether an atomic write by this lane would carry anything.
    pub fn has_released(&self, lane: usize) -> bool {
        self.views[lane].released[0].is_some()
    }

    /// Adds to `releases` what an atomic write by this lane carries.
    pub fn write(&self, lane: usize, releases: &mut Releases, ordering: Ordering, reach: Reach) {
        for reach in reach.inward() {
            let carried = self.offer(1 << lane, (!ordering.releases()).then_some(reach));
            releases.0.entry(self.audience(reach)).or_default().join(&carried);
        }
    }

    /// What these lanes know and have done; or only what their fences of some reach have released.
    pub fn offer(&self, mask: u64, fenced: Option<Reach>) -> Clock {
        let state = |lane: usize| match fenced {
            None => Some((&self.views[lane].known, self.time)),
            Some(reach) => self.views[lane].released[reach as usize].as_ref().map(|(clock, time)| (clock, *time)),
        };
        let mut offer = Clock::of_lanes(self.warp, mask, |lane| state(lane).map_or(0, |state| state.1));
        let mut last = &Clock::default();
        for (clock, _) in lanes(mask).filter_map(state) {
            if !std::mem::replace(&mut last, clock).is(clock) {
                offer.join(clock);
            }
        }
        offer
    }

    /// The other side of [`Self::offer`]. Unless `fenced`, the clock must include these lanes' own offer.
    pub fn accept(&mut self, mask: u64, clock: &Clock, fenced: Option<Reach>) {
        match fenced {
            None => lanes(mask).for_each(|lane| self.views[lane].known = clock.clone()),
            Some(reach) => self.join_each(mask, |view| (clock.clone(), &mut view.pending[reach as usize])),
        }
        self.time += 1;
    }
}
