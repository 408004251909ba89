//! Vector clocks. Threads mostly learn the same things together, so clocks share their parts.

use crate::code::lanes;
use std::rc::Rc;

/// For each thread, the time of its warp up to which its accesses are known to have happened.
#[derive(Clone, Default)]
pub(crate) struct Clock(Option<Rc<[(u32, Times)]>>);

/// By lane. Those past the end are 0.
type Times = Rc<[u32]>;

impl Clock {
    /// Sorted by warp.
    fn warps(&self) -> &[(u32, Times)] {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the two are one and the same. Others may still be equal.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.warps(), other.warps()) || self.is_empty() && other.is_empty()
    }

    /// A clock that knows these lanes of one warp up to the times that `time` gives.
    pub fn of_lanes(warp: u32, mask: u64, time: impl Fn(usize) -> u32) -> Self {
        let times =
            (0..64 - mask.leading_zeros() as usize).map(|lane| if mask >> lane & 1 == 1 { time(lane) } else { 0 });
        Self(Some(Rc::new([(warp, times.collect())])))
    }

    /// The first of these lanes whose accesses at `time` are not known.
    #[inline]
    pub fn first_unknown(&self, warp: u32, mask: u64, time: u32) -> Option<usize> {
        let warps = self.warps();
        let times = warps.binary_search_by_key(&warp, |entry| entry.0).map_or(&[][..], |index| &warps[index].1);
        lanes(mask).find(|&lane| times.get(lane).is_none_or(|&known| known < time))
    }

    pub fn join(&mut self, other: &Self) {
        if self.is_empty() || other.is_empty() || self.is(other) {
            self.0 = self.0.take().or_else(|| other.0.clone());
            return;
        }
        let mut joined = Vec::with_capacity(self.warps().len() + 1);
        let mut others = other.warps().iter().peekable();
        for (warp, times) in self.warps() {
            joined.extend(std::iter::from_fn(|| others.next_if(|entry| entry.0 < *warp)).cloned());
            let same_warp = others.next_if(|entry| entry.0 == *warp);
            joined.push((*warp, same_warp.map_or_else(|| times.clone(), |entry| latest(times, &entry.1))));
        }
        joined.extend(others.cloned());
        self.0 = Some(joined.into());
    }
}

fn latest(a: &Times, b: &Times) -> Times {
    let covers = |a: &Times, b: &Times| a.len() >= b.len() && a.iter().zip(b.iter()).all(|(a, b)| a >= b);
    if Rc::ptr_eq(a, b) || covers(a, b) {
        a.clone()
    } else if covers(b, a) {
        b.clone()
    } else {
        (0..a.len().max(b.len())).map(|lane| *a.get(lane).max(b.get(lane)).unwrap_or(&0)).collect()
    }
}
