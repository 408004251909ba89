//! Remembers which rules have passed their check, so that a build of many files waits for it once.

use crate::prove::Z3;
use crate::rules::Rule;
use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

/// Differs between two builds of this program, even of one version.
pub fn build_identity() -> String {
    let file = std::env::current_exe().and_then(fs::metadata).ok();
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|file| (file.len(), file.modified().ok())))
}

/// What the check of each value rule has covered, by its name.
pub(super) type Widths = BTreeMap<String, u128>;

/// A file in the user's cache folder, which holds all that a verdict depends on, and then the [`Widths`].
pub(super) struct Record {
    path: Option<PathBuf>,
    text: String,
}

impl Record {
    pub fn of(rules: &[Rule], z3: Option<&Z3>) -> Self {
        let rules: String = rules.iter().map(|rule| format!("{rule}\n")).collect();
        let mut name = DefaultHasher::new();
        rules.hash(&mut name);
        let path = dirs::cache_dir().map(|cache| cache.join(format!("warpsat/passed/{:016x}", name.finish())));
        Self { path, text: format!("{}\n{z3:?}\n{rules}", build_identity()) }
    }

    /// Nothing unless the rules have passed.
    pub fn widths(&self) -> Option<Widths> {
        serde_json::from_str(fs::read_to_string(self.path.as_ref()?).ok()?.strip_prefix(&self.text)?).ok()
    }

    /// If that fails, the rules are only checked again.
    pub fn keep(&self, widths: &Widths) {
        if let Some((path, folder)) = self.path.as_ref().and_then(|path| Some((path, path.parent()?))) {
            _ = fs::create_dir_all(folder)
                .and_then(|()| fs::write(path, self.text.clone() + &serde_json::to_string(widths)?));
        }
    }
}
