//! What the readers refuse, so that no input can exhaust the stack or overflow a size.

use warpsat_ir::{Diagnostic, Span};

/// Bytes of input.
pub const INPUT_BYTES: usize = 256 << 20;
/// Brackets inside brackets, and types inside types.
pub const NESTING: u32 = 128;
/// Bytes of one type.
pub const TYPE_BYTES: u64 = 1 << 40;
/// Fields of one type, counting those of its fields.
pub const TYPE_FIELDS: u64 = 1 << 16;
/// Bits of an integer.
pub const INTEGER_BITS: u32 = 8192;
/// Lanes of a vector.
pub const LANES: u16 = 4096;
/// Bytes of an alignment.
pub const ALIGNMENT: u64 = 1 << 32;

/// Refuses an input of more than [`INPUT_BYTES`].
pub fn check_size(bytes: usize) -> Result<(), Diagnostic> {
    if bytes <= INPUT_BYTES {
        return Ok(());
    }
    let message = format!("the input is larger than the limit of {} MiB", INPUT_BYTES >> 20);
    Err(Diagnostic::new(Span::default(), message, "split it into several modules"))
}
