//! The outputs in which two runs differ, and whether the first version leaves them open.

use super::Difference;
use crate::memory::{CONTESTED, POISON, WRITTEN, last_stored};
use crate::{Contents, Element, Outcome};
use std::ops::Range;

/// A float may be this many times further off than the first version's own variants are.
const TOLERANCE: f64 = 16.0;

/// One scalar that differs.
struct Mismatch {
    /// Which of the first outcome's pieces of memory.
    contents: usize,
    range: Range<usize>,
    element: Element,
    expected: u64,
    found: Option<u64>,
    /// How far the first version has moved from `expected` in its variants, if at all.
    spread: Option<f64>,
}

pub(super) struct Mismatches<'a> {
    expected: &'a Outcome,
    found: &'a Outcome,
    memory: Vec<Mismatch>,
    /// Whether the two differ in the effects outside memory, and the first version always has the same.
    effects_differ: bool,
}

/// What each thread printed, in its order.
fn by_thread(outcome: &Outcome) -> Vec<&(u64, String)> {
    let mut printed: Vec<_> = outcome.printed.iter().collect();
    printed.sort_by_key(|call| call.0);
    printed
}

fn effect_difference(first: &Outcome, second: &Outcome) -> Option<Difference> {
    let (ours, theirs) = (by_thread(first), by_thread(second));
    if let Some(index) = (0..ours.len().max(theirs.len())).find(|&index| ours.get(index) != theirs.get(index)) {
        let show = |call: Option<&&(u64, String)>| {
            call.map_or("missing".into(), |(thread, text)| format!("{text:?} by thread {thread}"))
        };
        return Some(Difference::Output {
            what: "a printed text".into(),
            first: show(ours.get(index)),
            second: show(theirs.get(index)),
        });
    }
    let counts = [
        ("the number of profiler events", first.counts.events, second.counts.events),
        ("the number of bytes in volatile accesses", first.counts.volatile_bytes, second.counts.volatile_bytes),
    ];
    let (what, first, second) = counts.into_iter().find(|count| count.1 != count.2)?;
    Some(Difference::Output { what: what.into(), first: first.to_string(), second: second.to_string() })
}

/// The scalar that holds a byte: the one that was stored there, or else the buffer's element.
fn scalar_at(contents: &Contents, byte: usize) -> (Element, Range<usize>) {
    let state = contents.states[byte];
    let stored = Some(last_stored(state)).filter(|stored| {
        state & WRITTEN != 0 && (matches!(stored, Element::Float(_)) || stored.bits() != contents.element.bits())
    });
    let element = stored.unwrap_or(contents.element);
    let (size, length) = (element.bytes() as usize, contents.bytes.len());
    let start = byte / size * size;
    let is_whole = start + size <= length
        && contents.states[start..start + size]
            .iter()
            .all(|other| other >> 4 == state >> 4 && other & (POISON | CONTESTED) == 0);
    if is_whole { (element, start..start + size) } else { (Element::Unsigned(8), byte..byte + 1) }
}

impl Mismatch {
    /// How far some bits are from the expected ones. Integers are never near, and all NaNs are one.
    fn distance(&self, bits: Option<u64>) -> f64 {
        let (Element::Float(format), Some(bits)) = (self.element, bits) else { return f64::INFINITY };
        match (format.widen(self.expected), format.widen(bits)) {
            (expected, value) if expected.is_nan() && value.is_nan() => 0.0,
            (expected, value) if expected.is_finite() && value.is_finite() => (expected - value).abs(),
            _ => f64::INFINITY,
        }
    }

    fn is_excused(&self) -> bool {
        // A result that has lost all its digits can be anything.
        let size = self.distance(Some(0));
        self.spread.is_some_and(|spread| {
            self.distance(self.found) <= spread * TOLERANCE || spread > 0.0 && spread * TOLERANCE >= size
        })
    }
}

impl<'a> Mismatches<'a> {
    pub fn between(expected: &'a Outcome, found: &'a Outcome) -> Self {
        let mut memory: Vec<Mismatch> = Vec::new();
        for (index, first) in expected.memory.iter().enumerate() {
            let same_place =
                |second: &&Contents| second.owner == first.owner && second.bytes.len() == first.bytes.len();
            let Some(second) = found.memory.iter().find(same_place) else { continue };
            let mut next = 0;
            for (byte, (ours, theirs)) in first.bytes.iter().zip(&second.bytes).enumerate() {
                let is_open = first.states[byte] & (POISON | CONTESTED) != 0;
                if (ours != theirs || second.states[byte] & POISON != 0) && !is_open && byte >= next {
                    let (element, range) = scalar_at(first, byte);
                    let (expected, found) = (first.bits(range.clone()).unwrap_or(0), second.bits(range.clone()));
                    next = range.end;
                    memory.push(Mismatch { contents: index, range, element, expected, found, spread: None });
                }
            }
        }
        Self { expected, found, memory, effects_differ: effect_difference(expected, found).is_some() }
    }

    pub fn are_excused(&self) -> bool {
        self.memory.is_empty() && !self.effects_differ
    }

    pub fn has_poison(&self) -> bool {
        self.memory.iter().any(|mismatch| mismatch.found.is_none())
    }

    /// Takes in another outcome that the first version may have.
    pub fn widen(&mut self, varied: &Outcome) {
        self.effects_differ &= effect_difference(self.expected, varied).is_none();
        self.memory.retain_mut(|mismatch| {
            let bits = varied.memory[mismatch.contents].bits(mismatch.range.clone());
            if bits != Some(mismatch.expected) {
                mismatch.spread = Some(mismatch.distance(bits).max(mismatch.spread.unwrap_or(0.0)));
            }
            !mismatch.is_excused()
        });
    }

    pub fn first(&self) -> Option<Difference> {
        let Some(Mismatch { contents, range, element, expected, found, .. }) = self.memory.first() else {
            return effect_difference(self.expected, self.found).filter(|_| self.effects_differ);
        };
        let what = format!("the {element} at offset {} of {}", range.start, self.expected.memory[*contents].owner);
        let look_alike = found.is_some_and(|bits| element.show(bits) == element.show(*expected));
        let show = |bits| if look_alike { format!("{} ({bits:#x})", element.show(bits)) } else { element.show(bits) };
        Some(Difference::Output { what, first: show(*expected), second: found.map_or("poison".into(), show) })
    }
}
