//! The output formats.

use warpsat_ir::{Diagnostic, Module, Span, Target, Vendor};

/// What [`emit`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The target's own assembly.
    Assembly,
    /// NVIDIA's assembly.
    Ptx,
    /// Textual LLVM IR.
    Llvm,
    /// An s-expression kernel.
    Sexpr,
}

impl Format {
    /// The format of files with this extension; for any other, the target's assembly.
    pub fn from_extension(extension: &str) -> Self {
        match extension.to_ascii_lowercase().as_str() {
            "ptx" => Self::Ptx,
            "ll" => Self::Llvm,
            "sexp" | "sexpr" => Self::Sexpr,
            _ => Self::Assembly,
        }
    }

    /// Whether [`emit`] can write this format for the target, which is worth knowing before optimizing.
    pub fn check(self, target: &Target) -> Result<(), Diagnostic> {
        let message = match (self, target.vendor()) {
            (Self::Assembly, Vendor::Amd) => "warpsat cannot write AMD assembly".into(),
            (Self::Ptx, Vendor::Amd) => format!("PTX is for NVIDIA GPUs, and this is code for {target}"),
            _ => return Ok(()),
        };
        let help = format!("let LLVM finish it: `warpsat opt INPUT --emit llvm | llc -mcpu={target} -o kernel.s`");
        Err(Diagnostic::new(Span::default(), message, help))
    }
}

/// Writes a module. LLVM IR names the GPU that the module names: see [`Module::retarget`].
pub fn emit(module: &Module, target: &Target, format: Format) -> Result<String, Diagnostic> {
    format.check(&Target::choose(module, Some(target))?)?;
    match format {
        Format::Llvm => warpsat_emit::llvm(module),
        Format::Assembly | Format::Ptx => warpsat_emit::ptx(module, target),
        Format::Sexpr => warpsat_emit::sexpr(module, target),
    }
}
