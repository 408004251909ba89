//! What the optimizer did to one function.

use super::pipeline::MAX_NESTING;
use std::fmt;
use warpsat_egraph::{Certificate, Change, Graph};
use warpsat_extract::Tally;
use warpsat_extract::audit::Finding;
use warpsat_ir::{Body, Diagnostic, Function, Op};
use warpsat_rewrites::Rules;
use warpsat_rewrites::prepare::Prepared;

/// Why a function stays as it came.
#[derive(Clone, Debug)]
pub(super) enum Kept {
    FailedAudit(String),
    Contradiction,
    TooDeep,
    /// PTX that must not change, or that the reader could not lift.
    AsWritten(String),
    /// PTX in which only arithmetic changed. `ptxas` does that too, so the text is as good.
    NoGain,
}

impl From<Finding> for Kept {
    fn from(finding: Finding) -> Self {
        Self::FailedAudit(finding.to_string())
    }
}

impl From<Diagnostic> for Kept {
    fn from(invalid: Diagnostic) -> Self {
        Self::FailedAudit(invalid.message)
    }
}

/// What the optimizer did to one function. It displays as one line.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub name: String,
    pub kernel: bool,
    kept: Option<Kept>,
    pub(super) prepared: Prepared,
    pub(super) tally: Tally,
    pub(super) guarded_loops: usize,
    pub(super) guarded_nests: usize,
    pub(super) closed_loops: usize,
    pub(super) batched_loops: usize,
    pub(super) broadcasting_loops: usize,
    pub(super) early_loads: usize,
    pub(super) guarded_blocks: usize,
    pub(super) wide_accesses: usize,
    pub(super) reduced_ladders: usize,
    pub(super) narrowed_barriers: usize,
    pub(super) unscaled_calls: usize,
    pub(super) converted_branches: usize,
    /// The `.maxnreg` that the kernel gets.
    pub(super) register_limit: Option<u32>,
    pub(super) marked_loads: usize,
    pub(super) firings: Vec<u32>,
    rule_names: Vec<warpsat_ir::Text>,
    stores_removed: usize,
    stores_sunk: usize,
    atomics_combined: usize,
    barriers_removed: usize,
    fences_removed: usize,
    scopes_narrowed: usize,
    pub(super) path_facts: usize,
    /// Before and after.
    instructions: (usize, usize),
    rounds: usize,
    /// The nodes and classes of the largest e-graph.
    largest_graph: (usize, usize),
}

fn size(body: &Body) -> usize {
    body.insts().filter(|&(_, value)| !matches!(body[value].op, Op::Debug(_))).count()
}

impl Report {
    pub(super) fn new(function: &Function, input: &Body, rules: &Rules) -> Self {
        Self {
            name: function.symbol.name.to_string(),
            kernel: function.kernel,
            firings: vec![0; rules.all().len()],
            rule_names: rules.all().iter().map(|rule| rule.name.clone()).collect(),
            instructions: (size(input), size(input)),
            ..Self::default()
        }
    }

    pub(super) fn kept(self, why: Kept) -> Self {
        Self { kept: Some(why), ..self }
    }

    pub(super) fn as_written(function: &Function, why: &str) -> Self {
        Self { name: function.symbol.name.to_string(), kernel: function.kernel, ..Self::default() }
            .kept(Kept::AsWritten(why.into()))
    }

    pub(super) fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    /// Whether anything changed that `ptxas` would not change by itself.
    pub(super) fn beats_ptxas(&self) -> bool {
        let Tally { values_hoisted, values_simplified, .. } = self.tally;
        let routine = self.prepared.promoted_slots
            + self.path_facts
            + self.converted_branches
            + values_hoisted
            + values_simplified;
        self.changes().map(|change| change.0).sum::<usize>() > routine
    }

    pub(super) fn finish(&mut self, output: &Body) {
        self.instructions.1 = size(output);
    }

    pub(super) fn note_round(&mut self, graph: &Graph) {
        self.rounds += 1;
        self.largest_graph = self.largest_graph.max((graph.node_count(), graph.class_count()));
    }

    pub(super) fn note_certificates(&mut self, body: &Body, certificates: &[Certificate]) {
        for certificate in certificates {
            let counter = match (&certificate.change, body[certificate.effect].op) {
                (Change::Removed | Change::Merged { .. }, Op::Store(_)) => &mut self.stores_removed,
                (Change::Removed, Op::Barrier) => &mut self.barriers_removed,
                (Change::Removed, _) => &mut self.fences_removed,
                (Change::Deferred { .. }, Op::Store(_)) => &mut self.stores_sunk,
                (Change::Deferred { .. } | Change::Merged { .. }, _) => &mut self.atomics_combined,
                (Change::Resynchronized(before), Op::Fence(now)) if before.scope == now.scope => continue,
                (Change::Resynchronized(_), _) => &mut self.scopes_narrowed,
            };
            *counter += 1;
        }
    }

    /// Whether the result failed the audit, so that the function stays as it came. That is a bug in warpsat.
    pub fn audit_failed(&self) -> bool {
        matches!(self.kept, Some(Kept::FailedAudit(_)))
    }

    /// The rules that fired, each with how often.
    pub fn fired_rules(&self) -> impl Iterator<Item = (&str, u32)> {
        self.rule_names.iter().zip(&self.firings).filter(|entry| *entry.1 > 0).map(|(name, &count)| (&**name, count))
    }

    /// The kinds of change that were made, each as how many, of what, and what happened to them.
    pub fn changes(&self) -> impl Iterator<Item = (usize, &'static str, &'static str)> {
        let changes = [
            (self.prepared.inlined_calls, "call", "inlined"),
            (self.prepared.lifted_asms, "inline asm", "lifted"),
            (self.prepared.promoted_slots, "stack slot", "kept in registers"),
            (self.guarded_nests, "nest", "guarded"),
            (self.guarded_loops, "loop", "guarded"),
            (self.closed_loops, "loop", "replaced by a formula"),
            (self.stores_sunk, "store", "moved out of a loop"),
            (self.stores_removed, "store", "removed"),
            (self.atomics_combined, "atomic", "combined"),
            (self.barriers_removed, "barrier", "removed"),
            (self.narrowed_barriers, "barrier", "narrowed to a warp"),
            (self.fences_removed, "fence", "removed"),
            (self.scopes_narrowed, "scope", "narrowed"),
            (self.batched_loops, "loop", "batched"),
            (self.broadcasting_loops, "batch", "shared by a warp"),
            (self.early_loads, "load", "issued ahead of a branch"),
            (self.guarded_blocks, "block", "guarded"),
            (self.wide_accesses, "wide access", "made"),
            (self.reduced_ladders, "shuffle ladder", "reduced"),
            (self.tally.loads_hoisted, "load", "hoisted"),
            (self.tally.loads_merged, "load", "merged at a join"),
            (self.tally.loads_reused, "load", "reused"),
            (self.marked_loads, "load", "marked unclobbered"),
            (self.tally.convergent_merged, "cross-lane operation", "merged"),
            (self.unscaled_calls, "operand", "shown not to be subnormal"),
            (self.path_facts, "use", "decided by a branch"),
            (self.converted_branches, "branch", "turned into selects"),
            (self.tally.values_hoisted, "value", "hoisted"),
            (self.tally.values_simplified, "value", "simplified"),
        ];
        changes.into_iter().filter(|change| change.0 > 0)
    }

    /// More detail than the one line has, in indented lines.
    pub fn statistics(&self) -> String {
        let ((before, after), (nodes, classes)) = (self.instructions, self.largest_graph);
        let mut text = format!("  instructions: {before} before, {after} after\n  rounds: {}\n", self.rounds);
        text += &format!("  largest e-graph: {nodes} nodes in {classes} classes\n");
        text.extend(self.fired_rules().map(|(name, count)| format!("  rule {name}: {count}\n")));
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name.escape_debug())?;
        match &self.kept {
            Some(Kept::FailedAudit(why)) => {
                return write!(f, "kept as it came: audit failed ({why}); this is a bug in warpsat");
            }
            Some(Kept::Contradiction) => return f.write_str("kept as it came: some path has undefined behaviour"),
            Some(Kept::TooDeep) => return write!(f, "kept as it came: its loops nest more than {MAX_NESTING} deep"),
            Some(Kept::AsWritten(why)) => return write!(f, "kept as it came: {}", why.replace(char::is_control, " ")),
            Some(Kept::NoGain) => return f.write_str("nothing to gain over ptxas"),
            None => {}
        }
        let phrase = |(count, noun, verb): (usize, &str, &str)| {
            let plural = if noun.ends_with(['s', 'h']) { "es" } else { "s" };
            format!("{count} {noun}{} {verb}", if count == 1 { "" } else { plural })
        };
        let mut phrases: Vec<String> = self.changes().map(phrase).collect();
        phrases.extend(self.register_limit.map(|limit| format!("up to {limit} registers")));
        f.write_str(&if phrases.is_empty() { "no rewrite applied".into() } else { phrases.join(", ") })
    }
}
