//! The files that commands read, and the way from each kind of input to a module.

use crate::tools::{self, Language};
use crate::{files, say};
use clap::Args;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use warpsat::ir::{Span, Vendor};
use warpsat::{Diagnostic, Module, Target};

/// The help of every command's input.
pub const INPUT: &str =
    "PTX, LLVM IR or bitcode, an s-expression kernel, or a .cu, .hip or .cl file; - is standard input";

/// A text file. Its errors are whole messages.
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, String> {
        let name = files::name(path, "<stdin>");
        Self::decode(&files::read(path).map_err(|error| warpsat::render(&error, &name, ""))?, name)
    }

    fn decode(bytes: &[u8], name: String) -> Result<Self, String> {
        match warpsat::decode(bytes, &name) {
            Ok(text) => Ok(Self { text: text.into(), name }),
            Err(error) => Err(warpsat::render(&error, &name, &String::from_utf8_lossy(bytes))),
        }
    }

    pub fn render(&self, error: &Diagnostic) -> String {
        warpsat::render(error, &self.name, &self.text)
    }

    pub fn complain(&self, message: &str, help: &str) -> String {
        self.render(&Diagnostic::new(Span::default(), message, help))
    }
}

/// A module, and the text that it points into.
pub struct Input {
    pub module: Module,
    pub source: Source,
    requested: Option<Target>,
}

impl Input {
    /// The GPU to optimize for.
    pub fn target(&self) -> Result<Target, String> {
        Target::choose(&self.module, self.requested.as_ref()).map_err(|error| self.source.render(&error))
    }
}

/// How an input becomes a module.
#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Reader {
    /// The GPU, from sm_70 to sm_121, or such as gfx942 [default: the input's]
    #[arg(long, value_name = "GPU", help_heading = "Input")]
    target: Option<String>,
    /// The nvcc or clang that compiles a source file [default: nvcc for CUDA, else the newest clang]
    #[arg(long, value_name = "PROGRAM", help_heading = "Input")]
    compiler: Option<PathBuf>,
    /// Where undefined `__nv_*` functions come from [default: the CUDA toolkit's libdevice.10.bc]
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    libdevice: Option<PathBuf>,
    /// Further flags for the compiler of a source file
    #[arg(last = true)]
    flags: Vec<OsString>,
}

impl Reader {
    /// The module in a file, on the requested GPU. An error is the whole message.
    pub fn read(&self, path: &Path) -> Result<Input, String> {
        self.read_with(path, false)
    }

    /// Like [`Self::read`]; a source file is compiled with its lines and names.
    pub fn read_with_lines(&self, path: &Path) -> Result<Input, String> {
        self.read_with(path, true)
    }

    fn read_with(&self, path: &Path, lines: bool) -> Result<Input, String> {
        let target = self.target.as_deref().map(str::parse::<Target>).transpose();
        let target = target.map_err(|error| warpsat::render(&error, "--target", ""))?;
        let source = match Language::of(path) {
            Some(language) => {
                let (compiler, flags) = (self.compiler.as_deref(), &self.flags);
                let job = tools::Compilation { path, language, target: target.as_ref(), compiler, flags, lines };
                let output = job.run().map_err(|error| warpsat::render(&error, &path.to_string_lossy(), ""))?;
                Source::decode(&output, format!("{} (compiled)", path.display()))?
            }
            None => {
                if !self.flags.is_empty() {
                    let name = files::name(path, "<stdin>");
                    say(&format!("warning: {name} is no source file, so the flags after -- do not apply to it"));
                }
                text_or_bitcode(path)?
            }
        };
        let mut module = warpsat::read(&source.text).map_err(|error| source.render(&error))?;
        target.iter().try_for_each(|target| module.move_to(target)).map_err(|error| source.render(&error))?;
        // PTX comes after the step that links libdevice.
        if module.vendor == Vendor::Nvidia
            && module.listing.is_none()
            && module.missing_from_libdevice().next().is_some()
        {
            self.link_libdevice(&mut module, &source)?;
        }
        Ok(Input { module, source, requested: target })
    }

    /// What stays undefined is only a warning, since a later step may link it.
    fn link_libdevice(&self, module: &mut Module, source: &Source) -> Result<(), String> {
        let why = match self.libdevice.clone().or_else(tools::find_libdevice) {
            None => "libdevice was not found; install the CUDA toolkit, set CUDA_HOME or pass --libdevice".into(),
            Some(path) => {
                let library = text_or_bitcode(&path)?;
                module.link_libdevice(&warpsat::read(&library.text).map_err(|error| library.render(&error))?);
                format!("{} has no such function", path.display())
            }
        };
        let names: Vec<_> =
            module.missing_from_libdevice().map(|symbol| format!("`{}`", symbol.name.escape_debug())).collect();
        if !names.is_empty() {
            say(&format!("warning: {} leaves {} undefined: {why}", source.name, names.join(", ")));
        }
        Ok(())
    }
}

fn text_or_bitcode(path: &Path) -> Result<Source, String> {
    let name = files::name(path, "<stdin>");
    let refuse = |error| warpsat::render(&error, &name, "");
    let bytes = files::read(path).map_err(refuse)?;
    if !warpsat::is_bitcode(&bytes) {
        return Source::decode(&bytes, name);
    }
    Source::decode(&tools::disassemble(&bytes).map_err(refuse)?, format!("{name} (disassembled)"))
}
