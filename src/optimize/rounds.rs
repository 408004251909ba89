//! Rounds of encode, saturate, extract and audit.

use super::Settings;
use super::report::{Kept, Report};
use crate::explain::Observer;
use warpsat_egraph::{Facts, Graph, Oracle};
use warpsat_extract::audit::{self, Skeleton};
use warpsat_extract::{Extraction, extract, refine};
use warpsat_ir::analysis::{Context, Places};
use warpsat_ir::{Body, Op, validate_body};
use warpsat_rewrites::prepare::{open_edges, tidy, use_path_facts};
use warpsat_rewrites::shape::{close_loops, convert_branches};
use warpsat_rewrites::{Journal, apply_chain_rules, branch_around_deferred, saturate};

/// A round can take a store out of one more loop of a nest. By default, this many rounds may follow each other.
const MAX_ROUNDS: usize = 5;

/// One function, while it is being optimized.
pub(super) struct Rounds<'a, 'o> {
    pub context: Context<'a>,
    pub settings: Settings<'a>,
    pub body: Body,
    pub report: Report,
    pub observer: Option<&'a mut Observer<'o>>,
}

/// What the oracle needs for a body in which the rules have nothing more to do.
pub(super) struct Settled<'a> {
    facts: Facts<'a>,
    pub graph: Graph,
}

impl Settled<'_> {
    pub fn oracle<'s>(&'s self, body: &'s Body) -> Oracle<'s> {
        Oracle { facts: &self.facts, body, graph: &self.graph }
    }
}

impl<'a> Rounds<'a, '_> {
    /// Runs rounds until one opens nothing new.
    pub fn settle(&mut self) -> Result<Settled<'a>, Kept> {
        for round in 0.. {
            let Settled { mut facts, mut graph } = self.analyze();
            self.observer
                .iter_mut()
                .for_each(|observer| observer.begin_round(Oracle { facts: &facts, body: &self.body, graph: &graph }));
            if round == self.settings.options.max_rounds.map_or(MAX_ROUNDS, Into::into)
                || !self.round(&mut facts, &mut graph)?
            {
                return Ok(Settled { facts, graph });
            }
        }
        unreachable!("the last round returns")
    }

    /// Lets the oracle see the body, with no rule applied.
    pub fn analyze(&mut self) -> Settled<'a> {
        self.simplify_branches();
        let facts = Facts::new(self.context, &self.body);
        Settled { graph: Graph::encode(&facts, &self.body), facts }
    }

    /// Leaves the CFG tidy, with its edges open.
    fn simplify_branches(&mut self) {
        let Self { context, body, report, .. } = self;
        let reopen = |body: &mut Body| {
            tidy(body);
            open_edges(body);
        };
        report.path_facts += use_path_facts(*context, body);
        reopen(body);
        for (step, count) in
            [convert_branches, close_loops].into_iter().zip([&mut report.converted_branches, &mut report.closed_loops])
        {
            let changes = step(*context, body);
            if changes > 0 {
                *count += changes;
                reopen(body);
            }
        }
    }

    /// Saturates, extracts, applies the chain rules and audits. Tells whether another round may find more.
    fn round(&mut self, facts: &mut Facts, graph: &mut Graph) -> Result<bool, Kept> {
        let Self { context, settings, body, report, observer } = self;
        let (Settings { rules, costs, .. }, audited) = (*settings, settings.is_audited());
        let skeleton = Skeleton::of(*context, body);
        let saturated =
            saturate(graph, facts, body, rules, settings.search(), &mut journal(*settings, report, observer));
        report.statistics.note(saturated);
        settings.spectator.into_iter().for_each(|see| see(Oracle { facts, body, graph }));
        if graph.is_contradictory() {
            return Err(Kept::Contradiction);
        }

        let moved = |report: &Report| report.tally.loads_hoisted + report.tally.loads_merged;
        let moved_before = moved(report);
        let extraction = extract(graph, facts, body, costs, &mut report.tally);
        if audited {
            audit::check_values(Oracle { facts, body, graph }, &extraction)?;
        }
        observer.iter_mut().for_each(|observer| observer.extracted(Oracle { facts, body, graph }, &extraction));
        drop_replaced(*context, body, &extraction);
        if let Some(extractor) = settings.options.extractor.as_deref() {
            let refined =
                refine(graph, facts, body, (costs, extractor), report.statistics.refinement.get_or_insert_default())?;
            audit::check_values(Oracle { facts, body, graph }, &refined)?;
            report.tally.values_simplified +=
                body.insts().filter(|entry| refined.replacements.contains(entry.1)).count();
            drop_replaced(*context, body, &refined);
        }
        observer
            .iter_mut()
            .flat_map(|observer| &mut observer.film)
            .for_each(|film| film.extracted(Oracle { facts, body, graph }));

        let check =
            |oracle: Oracle, certificate: &_| if audited { audit::check_chain(oracle, certificate) } else { Ok(()) };
        let certificates =
            apply_chain_rules(graph, facts, body, rules, &mut journal(*settings, report, observer), check)?;
        observer.iter_mut().for_each(|observer| observer.certified(Oracle { facts, body, graph }, &certificates));
        report.note_certificates(body, &certificates);
        body.retain(|value| !facts.removed.contains(&value));
        skeleton.check(*context, body, &extraction, &certificates)?;
        if !certificates.is_empty() {
            facts.places = Places::new(body);
            branch_around_deferred(body, facts, &certificates);
            body.remove_dead(context.effects);
        }

        if !audited {
            validate_body(context.effects.module, context.function, body)?;
        }

        let is_decided =
            |&block| body[body.terminator(block)].args.first().is_some_and(|&arg| matches!(body[arg].op, Op::Bits(_)));
        let decides_branch = body.order.iter().filter(|&&block| body[block].succs.len() > 1).any(is_decided);
        Ok(moved(report) > moved_before || !certificates.is_empty() || decides_branch)
    }
}

fn drop_replaced(context: Context, body: &mut Body, extraction: &Extraction) {
    body.retain(|value| !extraction.replacements.contains(value));
    body.remove_dead(context.effects);
}

fn journal<'j>(settings: Settings, report: &'j mut Report, observer: &'j mut Option<&mut Observer>) -> Journal<'j> {
    let position = |name| settings.rules.all().iter().position(|rule| &*rule.name == name);
    Journal {
        work: &mut report.statistics.work,
        is_timed: settings.options.timed,
        listener: observer.as_mut().map(|observer| *observer as _),
        forced: settings.forced.and_then(|forced| Some((position(forced.rule)?, forced.at))),
    }
}
