//! The output formats.

use warpsat_ir::{Diagnostic, Module, Span, Target, Vendor};

/// What [`emit`] writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub enum Format {
    /// The target's own assembly.
    #[default]
    Assembly,
    /// NVIDIA's assembly.
    Ptx,
    /// AMD's assembly.
    Amdgcn,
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
        match (self, target.vendor()) {
            (Self::Assembly, Vendor::Amd) | (Self::Amdgcn, _) => warpsat_emit::check_amdgcn_target(target),
            (Self::Ptx, Vendor::Amd) => {
                let message = format!("PTX is for NVIDIA GPUs, and this is code for {target}");
                Err(match warpsat_emit::check_amdgcn_target(target) {
                    Ok(()) => Diagnostic::new(
                        Span::default(),
                        message,
                        "use `--emit amdgcn`, or an output file such as kernel.s",
                    ),
                    Err(error) => Diagnostic { message, ..error },
                })
            }
            _ => Ok(()),
        }
    }
}

/// Writes a module. LLVM IR names the GPU that the module names: see [`Module::move_to`].
pub fn emit(module: &Module, target: &Target, format: Format) -> Result<String, Diagnostic> {
    format.check(&Target::choose(module, Some(target))?)?;
    let (text, comment) = match format {
        Format::Llvm => (warpsat_emit::llvm(&*module.without_listing()?)?, ";"),
        Format::Assembly | Format::Amdgcn if target.vendor() == Vendor::Amd => {
            (warpsat_emit::amdgcn(module, target)?, ";")
        }
        Format::Assembly | Format::Amdgcn | Format::Ptx => (warpsat_emit::ptx(module, target)?, "//"),
        Format::Sexpr => (warpsat_emit::sexpr(&*module.without_listing()?, target)?, ";"),
    };
    if module.unproved_rules.is_empty() {
        return Ok(text);
    }
    // `ptxas` takes only ASCII, even in a comment.
    let names: Vec<String> = module.unproved_rules.iter().map(|name| format!("`{}`", name.escape_default())).collect();
    Ok(format!("{comment} UNPROVED: this code may be wrong, since nothing has checked {}.\n{text}", names.join(", ")))
}
