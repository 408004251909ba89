//! The largest launches that the executor runs.

pub const BLOCK_THREADS: u64 = 1024;
pub const LAUNCH_THREADS: u64 = 1 << 22;
/// All buffers and global variables together. Race detection needs several times as much.
pub const MEMORY_BYTES: u64 = 128 << 20;
/// One variable in shared memory, or one stack slot.
pub const SLOT_BYTES: u64 = 512 << 10;
/// Variables in shared memory, or live stack slots of one thread.
pub const SLOTS: usize = 4000;
pub const CALL_DEPTH: usize = 256;
/// The scalars in one vector or aggregate value.
pub const VALUE_PARTS: u64 = 4096;
/// Accesses that race detection has to remember at one time, each by one warp to one word.
pub const REMEMBERED_ACCESSES: usize = 1 << 25;
pub const PRINTED_BYTES: usize = 16 << 20;
/// The steps of a launch, unless the caller allows more. A step is about one instruction of one warp.
pub const STEPS: u64 = 100_000_000;
