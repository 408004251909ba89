//! LLVM's tools as judges.

mod mir;
mod waits;

pub use waits::missing_waits;

use crate::Result;
use std::io::Write;
use std::process::{Command, Stdio};

/// What a command that succeeds writes, given this input.
fn pipe(command: &mut Command, input: &str) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.map_err(|error| format!("cannot start {name}: {error}; run scripts/install-tools"))?;
    let mut stdin = child.stdin.take().expect("it is piped");
    let output = std::thread::scope(|scope| {
        // A command that fails may not read all of its input.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().map_err(|error| error.to_string())
    })?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    // The machine verifier prints the whole function before its complaint.
    let stderr =
        stderr[stderr.find("*** Bad machine code").unwrap_or(0)..].split("PLEASE submit").next().unwrap_or_default();
    if output.status.success() { Ok(stdout.into()) } else { Err(format!("{name} failed: {stderr:.2000}")) }
}

/// The assembly that `llc -O3` makes of LLVM IR.
pub fn compile(gpu: &str, module: &str, options: &[&str]) -> Result<String> {
    pipe(Command::new("llc-22").arg("-O3").args(options).arg(format!("-mcpu={gpu}")), module)
}
