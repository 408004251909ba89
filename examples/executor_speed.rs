//! Measures the reference executor on one core, with race detection on as it always is.
//!
//! `cargo run --release --example executor_speed [INPUT LAUNCH]...` measures the small launches of these files, or
//! else three kernels that are heavy on global loads, on shared memory and barriers, and on contended atomics.

use std::error::Error;
use std::time::Instant;
use warpsat::exec::LaunchFile;

const RUNS: usize = 5;
const BUILT_IN: [(&str, &str); 3] = [
    (
        include_str!("gemm_naive.ll"),
        r#"{"kernel": "gemm_naive", "small": {"grid": [8, 8], "block": [16, 16], "args": [
            {"type": "i32", "value": 128}, {"type": "f32", "value": 1.5}, {"type": "f32", "value": 0.5},
            {"type": "f32", "count": 16384, "fill": "random", "low": 0, "high": 1},
            {"type": "f32", "count": 16384, "fill": "random", "low": 0, "high": 1},
            {"type": "f32", "count": 16384, "fill": "zero"}]}}"#,
    ),
    (
        include_str!("../tests/legality/cases/keep_barrier_before_reuse.ll"),
        r#"{"kernel": "kernel", "small": {"grid": [1], "block": [256], "args": [
            {"type": "i32", "count": 256, "fill": "zero"}, {"type": "i32", "value": 5000}]}}"#,
    ),
    (
        include_str!("../tests/legality/cases/fire_relaxed_adds_combined.ll"),
        r#"{"kernel": "kernel", "small": {"grid": [16], "block": [256], "args": [
            {"type": "i32", "count": 1, "fill": "zero"}, {"type": "i32", "value": 3}, {"type": "i32", "value": 500}]}}"#,
    ),
];

fn measure(input: &str, launch: &str) -> Result<(), Box<dyn Error>> {
    let (module, file) = (warpsat::read(input)?, LaunchFile::parse(launch)?);
    let (program, launch) = (warpsat::program(&module, &file.kernel)?, file.small.ok_or("no small launch")?);
    let (mut seconds, mut instructions) = (Vec::new(), 0);
    for _ in 0..RUNS {
        let start = Instant::now();
        instructions = program.run(&launch)?.counts.thread_instructions;
        seconds.push(start.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    let rate = instructions as f64 / seconds[RUNS / 2] / 1e6;
    println!("{}: {instructions} thread-instructions, {rate:.0} million a second", file.kernel);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let files = std::env::args().skip(1).map(std::fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    match files.len() {
        0 => BUILT_IN.iter().try_for_each(|(input, launch)| measure(input, launch)),
        count if count % 2 == 1 => Err("give a launch file after each input".into()),
        _ => files.chunks(2).try_for_each(|pair| measure(&pair[0], &pair[1])),
    }
}
