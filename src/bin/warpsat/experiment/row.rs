//! What is measured of one kernel in one configuration.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

macro_rules! metrics {
    ($($variant:ident $name:literal $meaning:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Metric { $(#[serde(rename = $name)] $variant),* }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),* }
            }
        }
    };
}

metrics! {
    GpuMicroseconds "gpu-microseconds" "the median time of the launch file's largest launch",
    ExecutedCost "executed-cost" "the built-in cost of the instructions that the executor's warps ran",
    WarpInstructions "warp-instructions" "the instructions that ran, once for the lanes that ran one together",
    GlobalRequests "global-requests" "loads, stores and atomics in global memory, once for the lanes that run one together",
    SharedRequests "shared-requests" "loads, stores and atomics in shared memory, once for the lanes that run one together",
    Synchronizations "synchronizations" "barriers that blocks passed, and fences that warps ran",
    EstimatedCost "estimated-cost" "the built-in cost of the code, if every loop repeats 16 times; unrolling raises it",
    Instructions "instructions" "the size of the code",
    ArithmeticGreedy "arithmetic-greedy" "what the greedy choice of pure values costs, over all rounds",
    ArithmeticChosen "arithmetic-chosen" "what another extractor's choice costs on the same problems",
    ArithmeticBound "arithmetic-bound" "what no choice of pure values goes below",
    Nodes "nodes" "the size of the largest e-graph",
    Rounds "rounds" "rounds of saturation and extraction",
    OptimizeMicroseconds "optimize-microseconds" "the optimizer's time, with the timing of its rules",
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct RuleWork {
    pub matches: u64,
    pub firings: u64,
    pub nodes: u64,
    pub microseconds: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Row {
    pub module: String,
    /// Empty if the whole module has failed.
    pub kernel: String,
    pub configuration: String,
    /// The rule that is left out of it.
    pub without: Option<String>,
    pub failure: Option<String>,
    /// What the executor says of the result, beside the input.
    pub check: String,
    /// The line that `warpsat opt` prints.
    pub summary: String,
    /// Equal for equal code.
    pub fingerprint: String,
    pub metrics: BTreeMap<Metric, f64>,
    /// For each round, the e-graph's nodes at first and after each pass.
    pub growth: Vec<Vec<usize>>,
    pub rules: BTreeMap<String, RuleWork>,
}

impl Row {
    /// Which kernel it is about.
    pub fn subject(&self) -> (&str, &str) {
        (&self.module, &self.kernel)
    }
}
