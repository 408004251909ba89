//! The workbench for rules: user rules, searches, costs, exchange and experiments, through the command.

#[path = "../common/mod.rs"]
mod common;
mod exchange;
mod experiments;
#[path = "../../examples/own_cost_model.rs"]
mod own_cost_model;
#[path = "../../examples/own_extractor.rs"]
mod own_extractor;
mod rules;
mod search;
mod tutorial;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A folder to work in, which also holds the cache of checked rules.
struct Desk {
    folder: TempDir,
    has_z3: bool,
}

#[derive(Debug, PartialEq)]
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    fn new(files: &[(&str, &str)]) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), has_z3: true };
        files.iter().for_each(|(name, text)| desk.write(name, text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `warpsat` with the words of a line.
    fn run(&self, line: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warpsat"));
        command.current_dir(&self.folder).args(line.split_whitespace());
        command.env("XDG_CACHE_HOME", self.path("cache")).envs((!self.has_z3).then_some(("PATH", "")));
        let output = common::run(&mut command, b"");
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> Ran {
        let ran = self.run(line);
        assert_eq!(ran.status, 0, "warpsat {line}\n{}", ran.stderr);
        ran
    }

    /// The command has to fail with all of these in its message, and no other output.
    #[track_caller]
    fn refuse(&self, line: &str, parts: &[&str]) -> Ran {
        let ran = self.run(line);
        assert!(
            ran.status != 0 && ran.stdout.is_empty() && parts.iter().all(|part| ran.stderr.contains(part)),
            "{ran:#?}"
        );
        ran
    }
}

/// A kernel with these statements, and parameters of the usual types.
fn kernel(statements: &str) -> String {
    format!("(warpsat 1) (target sm_90)\n(kernel @k ((%out ptr) (%p ptr) (%x i32) (%y i32) (%f f32))\n{statements})")
}

/// The text as editors and people also save it. `comment` starts a comment.
fn spellings(text: &str, comment: &str) -> [String; 4] {
    [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace('\n', &format!(" {comment} a note (\n\n{comment} é\n")),
        text.replace(' ', " \t ").replace('\n', "\t\n  ").trim_end().into(),
    ]
}

#[test]
fn the_examples_of_the_traits_run() {
    own_cost_model::main().unwrap();
    own_extractor::main().unwrap();
}
