//! From the names of NVVM intrinsics to PTX instructions, by the patterns that the names follow. Pure functions only.
//!
//! Every word of a mnemonic is checked or spelled out here, so a name cannot carry other text into the output.

mod arithmetic;
mod matrix;
mod memory;
mod texture;
mod threads;

use std::ops::Range;

/// The one instruction that an intrinsic is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// With all its modifiers, such as `fma.rn.ftz.f32`.
    pub mnemonic: String,
    /// The operands' text, in which these stand for registers:
    ///
    /// | | |
    /// |---|---|
    /// | `$2` | the third argument |
    /// | `?2` | whether that is not zero, as a predicate |
    /// | `#1` | the second result |
    /// | `#*` | all results, with commas between them |
    /// | `#?` | a predicate that gives the only result, 0 or 1 |
    pub operands: String,
    /// The oldest GPU that has it, as in `sm_80`; or 0.
    pub sm: u32,
    /// The oldest PTX ISA that has it, without the dot; or 0 if 7.8 does.
    pub ptx: u32,
    /// Whether it needs a target with a suffix, such as `sm_90a`.
    pub exclusive: bool,
}

impl Instruction {
    fn new(mnemonic: impl Into<String>, operands: impl Into<String>) -> Self {
        Self { mnemonic: mnemonic.into(), operands: operands.into(), sm: 0, ptx: 0, exclusive: false }
    }

    /// One result, then all the arguments in order.
    fn function(mnemonic: impl Into<String>, arguments: usize) -> Self {
        Self::new(mnemonic, if arguments == 0 { "#0".into() } else { format!("#0, {}", list(0..arguments)) })
    }

    fn since(self, sm: u32, ptx: u32) -> Self {
        Self { sm: self.sm.max(sm), ptx: self.ptx.max(ptx), ..self }
    }

    fn since_if(self, condition: bool, sm: u32, ptx: u32) -> Self {
        if condition { self.since(sm, ptx) } else { self }
    }

    fn only_on(self, sm: u32, ptx: u32) -> Self {
        Self { exclusive: true, ..self.since(sm, ptx) }
    }
}

fn list(arguments: impl IntoIterator<Item = usize>) -> String {
    arguments.into_iter().map(|index| format!("${index}")).collect::<Vec<_>>().join(", ")
}

fn braced(arguments: Range<usize>) -> String {
    format!("{{{}}}", list(arguments))
}

/// The words as modifiers, each with its dot, if all of them are among the allowed.
fn modifiers(words: &[&str], allowed: &[&str]) -> Option<String> {
    let spell = |word: &&str| allowed.contains(word).then(|| format!(".{}", if *word == "nan" { "NaN" } else { word }));
    words.iter().map(spell).collect()
}

/// The instruction for `llvm.nvvm.NAME`, under its name in any LLVM from 15 to 22.
///
/// `arguments` has the value of each argument that is a constant, since some select the instruction. A vector counts
/// as one argument for each 32 bits.
///
/// ```
/// let fma = warpsat_ir::nvvm::instruction("fma.rz.ftz.f", &[None; 3]).unwrap();
/// assert_eq!((&*fma.mnemonic, &*fma.operands), ("fma.rz.ftz.f32", "#0, $0, $1, $2"));
/// ```
pub fn instruction(name: &str, arguments: &[Option<u64>]) -> Option<Instruction> {
    let words: Vec<_> = name.split('.').collect();
    let families = [
        arithmetic::float,
        arithmetic::integer,
        arithmetic::conversion,
        threads::special_register,
        threads::warp,
        threads::synchronization,
        memory::addresses,
        memory::asynchronous,
        matrix::instruction,
        texture::instruction,
    ];
    families.iter().find_map(|family| family(&words, arguments))
}
