//! The choices that make a kernel. Smaller numbers make simpler code, and past its end a tape gives zeros.

use fastrand::Rng;
use std::ops::Range;

#[derive(Clone)]
pub struct Tape {
    pub(crate) choices: Vec<u32>,
    /// The choices of each statement and expression, with whether it is a statement.
    pub(crate) spans: Vec<(Range<usize>, bool)>,
    position: usize,
    /// Makes new choices, unless the tape is a replay.
    random: Option<Rng>,
    /// The kinds of statement that this kernel has, a bit each. Leaving most out lets the rest meet more often.
    kinds: u64,
}

impl Tape {
    pub fn random(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed).fork();
        let kinds = random.u64(..) & random.u64(..);
        Self { random: Some(random), kinds, ..Self::replay(Vec::new()) }
    }

    pub(crate) fn replay(choices: Vec<u32>) -> Self {
        Self { choices, spans: Vec::new(), position: 0, random: None, kinds: 0 }
    }

    /// Drops the choices that were not read.
    pub(crate) fn trim(&mut self) {
        self.choices.truncate(self.position);
    }

    fn choose(&mut self, count: u32, draw: impl FnOnce(&mut Rng) -> u32) -> u32 {
        if self.position == self.choices.len() {
            self.choices.push(self.random.as_mut().map_or(0, draw));
        }
        self.choices[self.position] %= count;
        self.position += 1;
        self.choices[self.position - 1]
    }

    pub(crate) fn below(&mut self, count: u32) -> u32 {
        self.choose(count, |random| random.u32(..count))
    }

    pub(crate) fn one_in(&mut self, chances: u32) -> bool {
        self.choose(2, |random| (random.u32(..chances) == 0).into()) == 1
    }

    /// Whether a list goes on, which it does if `wanted`, unless this is a replay.
    pub(crate) fn goes_on(&mut self, wanted: bool) -> bool {
        self.choose(2, |_| wanted.into()) == 1
    }

    /// A number that only steers new choices, and so is not recorded.
    pub(crate) fn aim(&mut self, range: Range<u32>) -> u32 {
        self.random.as_mut().map_or(0, |random| random.u32(range))
    }

    pub(crate) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    /// One of the last few.
    pub(crate) fn recent<T: Clone>(&mut self, options: &[T]) -> Option<T> {
        let back = self.below(4) as usize;
        options.iter().rev().cycle().nth(back).cloned()
    }

    /// An index by weight. The first `always` are in every kernel, and each other one in a quarter of them.
    pub(crate) fn weighted(&mut self, weights: &[u32], always: usize) -> usize {
        let kinds = self.kinds;
        self.choose(weights.len() as u32, |random| {
            let weight = |index: usize| if index < always || kinds >> index & 1 == 1 { weights[index] } else { 0 };
            let mut left = random.u32(..(0..weights.len()).map(weight).sum::<u32>());
            (0..weights.len())
                .position(|index| left.checked_sub(weight(index)).map(|rest| left = rest).is_none())
                .unwrap_or(0) as u32
        }) as usize
    }

    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn close(&mut self, start: usize, is_statement: bool) {
        self.spans.push((start..self.position, is_statement));
    }
}
