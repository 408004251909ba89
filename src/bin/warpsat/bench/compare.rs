//! Whether two builds left the same contents in a buffer.

use warpsat::exec::{Element, read_bits};
use warpsat::ir::Float;

/// Compilers contract multiply-adds differently, so floats agree only within this.
const TOLERANCE: f64 = 1e-4;

/// How `got` differs, if it does. Integers have to be equal, and floats close.
pub fn difference(element: Element, got: &[u8], expected: &[u8]) -> Option<String> {
    if got == expected {
        return None;
    }
    let [got, expected] = [got, expected].map(|bytes| bytes.chunks_exact(element.bytes() as usize).map(read_bits));
    let floats = match element {
        Element::Float(format) => Some((format, mean_magnitude(expected.clone().map(|bits| format.widen(bits))))),
        _ => None,
    };
    let agree = |a, b| a == b || floats.is_some_and(|(format, scale)| are_close(format, a, b, scale));
    let count = expected.len();
    let mut wrong = got.zip(expected).enumerate().filter(|&(_, (a, b))| !agree(a, b));
    let (index, (a, b)) = wrong.next()?;
    let (a, b) = (element.show(a), element.show(b));
    Some(format!("{} of {count} elements, first at index {index}: {a} instead of {b}", wrong.count() + 1))
}

fn mean_magnitude(values: impl Iterator<Item = f64>) -> f64 {
    // A running mean, since a sum may overflow.
    let finite = values.filter(|value| value.is_finite());
    finite.zip(1u64..).fold(0.0, |mean, (value, count)| mean + (value.abs() - mean) / count as f64)
}

/// The buffer's `scale` allows for sums that cancel to nearly zero.
fn are_close(format: Float, got: u64, expected: u64, scale: f64) -> bool {
    let (got, expected) = (format.widen(got), format.widen(expected));
    // One rounding step of a 16-bit format is already more than the tolerance.
    let tolerance = TOLERANCE.max(0.5f64.powi(format.fraction_bits() as i32));
    got.is_nan() && expected.is_nan()
        || expected.is_finite() && (got - expected).abs() <= tolerance * expected.abs() + tolerance * scale
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agree(got: [f32; 2], expected: [f32; 2]) -> bool {
        let [got, expected] = [got, expected].map(|values| values.map(f32::to_le_bytes).concat());
        difference(Element::Float(Float::Single), &got, &expected).is_none()
    }

    #[test]
    fn floats_agree_within_the_tolerance() {
        assert!(agree([1.0001, -0.0], [1.0, 0.0]) && !agree([1.001, 0.0], [1.0, 0.0]));
        assert!(agree([1000.0, 0.01], [1000.0, 0.0]) && !agree([1.0, 0.01], [1.0, 0.0]));
        assert!(agree([-f32::NAN, f32::INFINITY], [f32::NAN, f32::INFINITY]));
        for odd in [f32::NAN, f32::INFINITY] {
            assert!(!agree([odd, 1.0], [1.0, 1.0]) && !agree([1.0, 1.0], [odd, 1.0]));
        }
    }
}
