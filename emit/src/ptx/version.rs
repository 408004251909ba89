//! The PTX ISA version to declare, written without the dot. A driver refuses any version newer than itself.

use warpsat_ir::{Module, Target};

/// CUDA 11.8's, which has every instruction that does not ask for more.
const OLDEST: u32 = 78;
/// CUDA 12.8's, for inline asm whose producer does not say what it wrote for.
const FOR_UNKNOWN_ASM: u32 = 87;

/// The version that the target and the module's inline asm need.
pub fn initial(module: &Module, target: &Target) -> u32 {
    let features = module.functions.values().filter_map(|function| function.attributes.text("target-features"));
    let stated = features.flat_map(|list| list.split(',')).filter_map(|name| name.strip_prefix("+ptx")?.parse().ok());
    let has_asm = !module.asms.is_empty() && module.listing.is_none() || !module.module_asm.is_empty();
    let for_asm = if has_asm { stated.max().unwrap_or(FOR_UNKNOWN_ASM) } else { 0 };
    target.first_ptx_version().unwrap_or(0).max(OLDEST).max(for_asm)
}
