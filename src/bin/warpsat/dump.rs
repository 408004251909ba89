//! `warpsat opt --dump-egraph`.

use crate::files;
use crate::source::Source;
use std::path::PathBuf;
use warpsat::{Module, Options, Target, exchange};

#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    is_json: bool,
}

pub fn file(path: &str) -> Result<File, &'static str> {
    let path = PathBuf::from(path);
    match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some(extension @ ("json" | "dot" | "gv")) => Ok(File { is_json: extension == "json", path }),
        _ => Err("the name has to end in .json or .dot"),
    }
}

impl File {
    /// An error is the whole message.
    pub fn write(&self, module: &Module, source: &Source, target: &Target, options: &Options) -> Result<(), String> {
        let graph = exchange::egraphs(module, target, options).map_err(|error| source.render(&error))?;
        let text = if self.is_json {
            serde_json::to_string(&graph).expect("its keys are strings") + "\n"
        } else {
            exchange::to_dot(&graph)
        };
        files::write(&self.path, &text).map_err(|error| warpsat::render(&error, &self.path.to_string_lossy(), ""))
    }
}
