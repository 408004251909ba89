//! What the optimizer did to one function.

use super::pipeline::MAX_NESTING;
use super::{Options, Statistics};
use std::fmt;
use warpsat_egraph::{Certificate, Change};
use warpsat_extract::Tally;
use warpsat_extract::audit::Finding;
use warpsat_ir::{Body, Diagnostic, Function, Op, Space, Type};
use warpsat_rewrites::prepare::Prepared;
use warpsat_rewrites::{Rules, Stop, Work};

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
    pub statistics: Statistics,
    kept: Option<Kept>,
    /// The rules of the user that had fired when the function was given up.
    suspects: Vec<String>,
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
    rule_names: Vec<warpsat_ir::Text>,
    stores_removed: usize,
    stores_sunk: usize,
    atomics_combined: usize,
    barriers_removed: usize,
    fences_removed: usize,
    scopes_narrowed: usize,
    /// Those of them that are of atomics in shared memory, where the hardware has only one scope.
    shared_scopes_narrowed: usize,
    pub(super) path_facts: usize,
}

fn size(body: &Body) -> usize {
    body.insts().filter(|&(_, value)| !matches!(body[value].op, Op::Debug(_))).count()
}

impl Report {
    pub(super) fn new(function: &Function, input: &Body, rules: &Rules) -> Self {
        Self {
            name: function.symbol.name.to_string(),
            kernel: function.kernel,
            statistics: Statistics {
                instructions: (size(input), size(input)),
                work: vec![Work::default(); rules.all().len()],
                ..Statistics::default()
            },
            rule_names: rules.all().iter().map(|rule| rule.name.clone()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn kept(self, why: Kept) -> Self {
        Self { kept: Some(why), ..self }
    }

    /// Notes the user's rules that fired in an attempt that is thrown away.
    pub(super) fn suspecting(self, attempt: &Self) -> Self {
        let own = attempt.fired_rules().filter(|fired| Rules::library().all(|rule| *rule.name != *fired.0));
        Self { suspects: own.map(|(name, _)| format!("`{}`", name.escape_debug())).collect(), ..self }
    }

    pub(super) fn as_written(function: &Function, why: &str) -> Self {
        Self { name: function.symbol.name.to_string(), kernel: function.kernel, ..Self::default() }
            .kept(Kept::AsWritten(why.into()))
    }

    /// Whether anything changed that `ptxas` would not change by itself. It knows nothing of a user's rules, costs and
    /// `--fast-math`.
    pub(super) fn beats_ptxas(&self, options: &Options) -> bool {
        let is_new = |(name, _): (&str, _)| Rules::built_in().all().iter().all(|rule| *rule.name != *name);
        let is_custom = options.costs.is_some() || options.extractor.is_some() || self.fired_rules().any(is_new);
        if options.fast_math || is_custom && self.tally.values_simplified > 0 {
            return true;
        }
        let Tally { values_hoisted, values_simplified, .. } = self.tally;
        let routine = self.shared_scopes_narrowed
            + self.prepared.promoted_slots
            + self.path_facts
            + self.converted_branches
            + values_hoisted
            + values_simplified;
        self.changes().map(|change| change.0).sum::<usize>() > routine
    }

    pub(super) fn finish(&mut self, output: &Body) {
        self.statistics.instructions.1 = size(output);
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
                (Change::Resynchronized(_), _) => {
                    let pointer = body[certificate.effect].args.first().map(|&pointer| body[pointer].ty);
                    self.shared_scopes_narrowed += usize::from(pointer == Some(Type::Ptr(Space::SHARED)));
                    &mut self.scopes_narrowed
                }
            };
            *counter += 1;
        }
    }

    /// Whether the result failed the audit, so that the function stays as it came. With the built-in rules, that is a
    /// bug in warpsat.
    pub fn audit_failed(&self) -> bool {
        self.audit_finding().is_some()
    }

    pub fn audit_finding(&self) -> Option<&str> {
        if let Some(Kept::FailedAudit(why)) = &self.kept { Some(why) } else { None }
    }

    /// Whether the rules have proved something false.
    pub fn is_contradictory(&self) -> bool {
        matches!(self.kept, Some(Kept::Contradiction))
    }

    /// Whether the function stays as it came, for any reason.
    pub fn is_kept(&self) -> bool {
        self.kept.is_some()
    }

    /// What each rule has done.
    pub fn rules(&self) -> impl Iterator<Item = (&str, Work)> {
        self.rule_names.iter().zip(&self.statistics.work).map(|(name, &work)| (&**name, work))
    }

    /// The rules that fired, each with how often.
    pub fn fired_rules(&self) -> impl Iterator<Item = (&str, u32)> {
        self.rules().map(|(name, work)| (name, work.firings)).filter(|entry| entry.1 > 0)
    }

    /// The budget that ended a saturation while it was growing, and the rule that had added the most nodes.
    pub fn stop(&self) -> Option<(Stop, &str)> {
        self.statistics.stop.map(|(stop, rule)| (stop, &*self.rule_names[rule]))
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
    pub fn details(&self) -> String {
        let ((before, after), (nodes, classes)) = (self.statistics.instructions, self.statistics.largest_graph());
        let mut text =
            format!("  instructions: {before} before, {after} after\n  rounds: {}\n", self.statistics.rounds.len());
        text += &format!("  largest e-graph: {nodes} nodes in {classes} classes\n");
        text.extend(self.fired_rules().map(|(name, count)| format!("  rule {name}: {count}\n")));
        text
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name.escape_debug(), self.outcome())
    }
}

impl Report {
    /// The one line, without the function's name.
    pub fn outcome(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_outcome(f))
    }

    fn write_outcome(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suspects = self.suspects.join(", ");
        match &self.kept {
            Some(Kept::FailedAudit(why)) if suspects.is_empty() => {
                return write!(f, "kept as it came: audit failed ({why}); this is a bug in warpsat");
            }
            Some(Kept::FailedAudit(why)) => {
                return write!(
                    f,
                    "kept as it came: audit failed ({why}) after your {suspects} fired; see docs/rules.md"
                );
            }
            Some(Kept::Contradiction) => {
                f.write_str("kept as it came: some path has undefined behaviour")?;
                return if suspects.is_empty() {
                    Ok(())
                } else {
                    write!(f, ", or your {suspects} proved something false")
                };
            }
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
        f.write_str(&if phrases.is_empty() { "no rewrite applied".into() } else { phrases.join(", ") })?;
        if let Some((stop, rule)) = self.stop() {
            let budget = match stop {
                Stop::Nodes(nodes) => format!("{nodes} nodes (--max-growth)"),
                Stop::Passes(passes) => format!("{passes} passes (--max-passes)"),
            };
            write!(f, "; saturation stopped at {budget}, with most growth from `{}`", rule.escape_debug())?;
        }
        if let Some(refinement) = self.statistics.refinement.filter(|refinement| refinement.greedy > 0.0) {
            write!(f, "; arithmetic costs {:.2}% of the greedy choice", 100.0 * refinement.chosen / refinement.greedy)?;
            refinement.gap().into_iter().try_for_each(|gap| write!(f, ", with a gap of {:.2}%", 100.0 * gap))?;
        }
        Ok(())
    }
}
