//! From bytes to a module, with advice for the files that are given by mistake.

use warpsat_ir::{Diagnostic, Module, Span, Target};

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];
const FROM_CUDA: &str = "clang --cuda-device-only --cuda-gpu-arch=sm_90 -O3 -S -emit-llvm kernel.cu";

/// Whether a file is LLVM bitcode, which `llvm-dis` turns into text that [`read`] takes.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic))
}

/// The text of a file. `name` only goes into the advice for a file that is not text.
pub fn decode<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str, Diagnostic> {
    if is_bitcode(bytes) {
        let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        let name = if is_plain { name.into() } else { format!("'{}'", name.replace('\'', r"'\''")) };
        let help = format!("turn it into text first: `llvm-dis {name} -o kernel.ll`");
        return Err(Diagnostic::new(Span::default(), "this is LLVM bitcode, and warpsat reads LLVM IR as text", help));
    }
    // NVRTC ends its text with a zero byte.
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    if bytes.contains(&0) {
        let help = format!("give PTX or LLVM IR as UTF-8 text, such as from `{FROM_CUDA}`");
        return Err(Diagnostic::new(Span::default(), "this is a binary or UTF-16 file", help));
    }
    str::from_utf8(bytes).map_err(|error| {
        let start = u32::try_from(error.valid_up_to()).unwrap_or(0);
        Diagnostic::new(
            Span { start, end: start.saturating_add(1) },
            "this is not UTF-8 text",
            "save the file as UTF-8",
        )
    })
}

/// Reads and validates PTX, LLVM IR or an s-expression kernel, whichever the text is.
pub fn read(text: &str) -> Result<Module, Diagnostic> {
    if warpsat_read::is_ptx(text) {
        return warpsat_read::ptx(text);
    }
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim_start);
    let mut code = lines.filter(|line| !line.is_empty() && !line.starts_with(';')).peekable();
    if code.peek().is_some_and(|line| line.starts_with('(')) {
        return warpsat_read::sexpr(text);
    }
    warpsat_read::llvm(text).map_err(|error| {
        let is_source = |line: &str| {
            let word = line.split([' ', '\t', '<', '"']).next();
            matches!(word, Some("#include" | "__global__" | "__device__" | "__kernel" | "kernel" | "extern"))
        };
        if !code.any(is_source) {
            return error;
        }
        let help =
            format!("compile it with `nvcc -ptx` or `{FROM_CUDA}`; `warpsat` does that for a .cu, .hip or .cl file");
        Diagnostic::new(error.span, "this looks like source code", help)
    })
}

/// Like [`read`], and gives the GPU to compile for: `requested`, which the module then names, or else the input's own.
pub fn read_for(text: &str, requested: Option<&Target>) -> Result<(Module, Target), Diagnostic> {
    let mut module = read(text)?;
    requested.into_iter().try_for_each(|target| module.move_to(target))?;
    let target = Target::choose(&module, requested)?;
    Ok((module, target))
}
