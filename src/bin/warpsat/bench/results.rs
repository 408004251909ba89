//! What `warpsat bench` found, as a table or as JSON.

use super::Build;
use super::measure::Measurement;
use serde_json::{Map, Value, json};
use std::fmt;

pub struct Results<'a> {
    pub gpu: String,
    pub kernel: &'a str,
    pub repeats: u32,
    pub builds: &'a [Build],
    /// By build.
    pub registers: Vec<i32>,
    /// The name of each launch, the largest last, with a measurement for each build.
    pub launches: Vec<(&'static str, Vec<Measurement>)>,
    pub tuned: bool,
}

impl Results<'_> {
    fn agrees(&self, build: usize) -> bool {
        self.launches.iter().all(|(_, measurements)| measurements[build].differences.is_empty())
    }

    pub fn all_agree(&self) -> bool {
        (0..self.builds.len()).all(|build| self.agrees(build))
    }

    /// Against the fastest baseline that agrees. The first build is one.
    fn speedup(&self, measurements: &[Measurement], build: usize) -> f64 {
        let baselines = (0..self.builds.len()).filter(|&index| self.builds[index].is_baseline && self.agrees(index));
        let best = baselines.map(|index| measurements[index].microseconds).fold(f64::INFINITY, f64::min);
        best / measurements[build].microseconds
    }

    /// When tuning: our own build that agrees everywhere and is fastest in the largest launch.
    pub fn winner(&self) -> Option<&Build> {
        let (_, measurements) = self.launches.last().filter(|_| self.tuned)?;
        let candidates = (0..self.builds.len()).filter(|&index| self.builds[index].is_ours && self.agrees(index));
        let fastest = candidates.min_by(|&a, &b| measurements[a].microseconds.total_cmp(&measurements[b].microseconds));
        fastest.map(|index| &self.builds[index])
    }

    pub fn to_json(&self) -> Value {
        let build = |(index, build): (usize, &Build)| {
            let launch = |(size, measurements): &(&str, Vec<Measurement>)| {
                let Measurement { microseconds, differences } = &measurements[index];
                let speedup = self.speedup(measurements, index);
                (
                    size.to_string(),
                    json!({"microseconds": microseconds, "speedup": speedup, "differences": differences}),
                )
            };
            json!({
                "name": build.name,
                "baseline": build.is_baseline,
                "registers": self.registers[index],
                "agrees": self.agrees(index),
                "launches": self.launches.iter().map(launch).collect::<Map<_, _>>(),
            })
        };
        json!({
            "gpu": self.gpu,
            "kernel": self.kernel,
            "repeats": self.repeats,
            "builds": self.builds.iter().enumerate().map(build).collect::<Vec<_>>(),
            "fastest": self.winner().map(|build| &build.name),
        })
    }
}

impl fmt::Display for Results<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} on {}: the median of {} launches, from a cold L2 cache", self.kernel, self.gpu, self.repeats)?;
        let width = self.builds.iter().map(|build| build.name.chars().count()).max().unwrap_or(0);
        write!(f, "{:width$}  registers", "build")?;
        self.launches.iter().try_for_each(|(size, _)| write!(f, "  {size:>6} (µs)  speedup"))?;
        writeln!(f, "  results")?;
        for (index, build) in self.builds.iter().enumerate() {
            write!(f, "{:width$}  {:9}", build.name, self.registers[index])?;
            for (_, measurements) in &self.launches {
                write!(f, "  {:11.1}  {:6.2}x", measurements[index].microseconds, self.speedup(measurements, index))?;
            }
            let verdict = if self.agrees(index) { "agree" } else { "DIFFER" };
            writeln!(f, "  {}", if index == 0 { "expected" } else { verdict })?;
        }
        for (size, measurements) in &self.launches {
            for (build, Measurement { differences, .. }) in self.builds.iter().zip(measurements) {
                differences
                    .iter()
                    .try_for_each(|how| writeln!(f, "{} differs in the {size} launch, {how}", build.name))?;
            }
        }
        match self.winner() {
            Some(build) => writeln!(f, "fastest: {}", build.name),
            None if self.tuned => writeln!(f, "none of warpsat's builds agrees"),
            None => Ok(()),
        }
    }
}
