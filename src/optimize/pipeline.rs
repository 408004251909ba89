//! The way of one function: prepare, rounds of rewriting, guards, more rounds, marks.

use super::Settings;
use super::report::{Kept, Report};
use crate::explain::Observer;
use warpsat_egraph::{Facts, Graph, Oracle};
use warpsat_extract::audit::{self, Census, Skeleton};
use warpsat_extract::{Costs, extract};
use warpsat_ir::analysis::{Context, Places};
use warpsat_ir::{Body, Op, validate_body};
use warpsat_rewrites::prepare::{lay_out, open_edges, prepare, tidy, use_path_facts};
use warpsat_rewrites::shape::{Plan, add_guards, close_loops, forget_guards, plan_guards};
use warpsat_rewrites::{Journal, Rules, apply_chain_rules, branch_around_deferred, mark_loads, saturate};

/// A round can take a store out of one more loop of a nest. This many rounds may follow each other.
const MAX_ROUNDS: usize = 5;

struct Pipeline<'a, 'o> {
    context: Context<'a>,
    rules: &'a Rules,
    costs: &'a Costs,
    audited: bool,
    body: Body,
    report: Report,
    observer: Option<&'a mut Observer<'o>>,
}

/// The optimized body, unless the input is to stay.
pub(crate) fn run(
    context: Context,
    input: &Body,
    settings: Settings,
    observer: Option<&mut Observer>,
) -> (Option<Body>, Report) {
    let Settings { rules, costs, audited } = settings;
    let report = || Report::new(context.function, input, rules);
    let mut pipeline = Pipeline { context, rules, costs, audited, body: input.clone(), report: report(), observer };
    match pipeline.run() {
        Ok(()) => {
            pipeline.report.finish(&pipeline.body);
            (Some(pipeline.body), pipeline.report)
        }
        Err(why) => (None, report().kept(why)),
    }
}

impl Pipeline<'_, '_> {
    fn run(&mut self) -> Result<(), Kept> {
        let context = self.context;
        let asms = Census::of(context, &self.body, |op, effects| matches!(op, Op::Asm(_)) && effects.unique);
        self.report.prepared = prepare(context, &mut self.body);
        let plans = self.settle(true)?;
        if !plans.is_empty() {
            let singles = Census::of(context, &self.body, |_, effects| effects.unique || effects.is_convergent());
            add_guards(&mut self.body, &plans);
            singles.check(context, &self.body)?;
            self.report.guarded_loops = plans.len();
            self.settle(false)?;
            forget_guards(&mut self.body);
            self.settle(false)?;
        }
        tidy(&mut self.body);
        self.body.remove_dead(context.effects);
        lay_out(&mut self.body);
        self.report.marked_loads = mark_loads(context, &mut self.body);
        self.observer.iter_mut().for_each(|observer| observer.marked(context, &self.body));
        asms.check(context, &self.body)?;
        validate_body(context.effects.module, context.function, &self.body).map_err(Kept::from)
    }

    /// Runs rounds until one opens nothing new. With `plan`, gives the guards that would pay after that.
    fn settle(&mut self, plan: bool) -> Result<Vec<Plan>, Kept> {
        for _ in 0..MAX_ROUNDS {
            self.report.path_facts += use_path_facts(self.context, &mut self.body);
            tidy(&mut self.body);
            open_edges(&mut self.body);
            let closed = close_loops(self.context, &mut self.body);
            if closed > 0 {
                self.report.closed_loops += closed;
                tidy(&mut self.body);
                open_edges(&mut self.body);
            }
            let mut facts = Facts::new(self.context, &self.body);
            let mut graph = Graph::encode(&facts, &self.body);
            if !self.round(&mut facts, &mut graph)? {
                let oracle = Oracle { facts: &facts, body: &self.body, graph: &graph };
                let mut plans = Vec::new();
                if plan {
                    plans = plan_guards(oracle, &|op, ty| self.costs.operation(op, ty));
                    self.observer.iter_mut().for_each(|observer| observer.settled(oracle, &plans));
                }
                return Ok(plans);
            }
        }
        Ok(Vec::new())
    }

    /// Saturates, extracts, applies the chain rules and audits. Tells whether another round may find more.
    fn round(&mut self, facts: &mut Facts, graph: &mut Graph) -> Result<bool, Kept> {
        let Self { context, rules, costs, audited, body, report, observer } = self;
        observer.iter_mut().for_each(|observer| observer.begin_round(facts, body));
        let skeleton = Skeleton::of(*context, body);
        with_journal(report, observer, |journal| saturate(graph, facts, body, rules, journal));
        report.note_round(graph);
        if graph.is_contradictory() {
            return Err(Kept::Contradiction);
        }

        let moved = |report: &Report| report.tally.loads_hoisted + report.tally.loads_merged;
        let moved_before = moved(report);
        let extraction = extract(graph, facts, body, costs, &mut report.tally);
        if *audited {
            audit::check_values(Oracle { facts, body, graph }, &extraction)?;
        }
        observer.iter_mut().for_each(|observer| observer.extracted(Oracle { facts, body, graph }, &extraction));
        body.retain(|value| !extraction.replacements.contains(value));
        body.remove_dead(context.effects);

        let check =
            |oracle: Oracle, certificate: &_| if *audited { audit::check_chain(oracle, certificate) } else { Ok(()) };
        let certificates =
            with_journal(report, observer, |journal| apply_chain_rules(graph, facts, body, rules, journal, check))?;
        observer.iter_mut().for_each(|observer| observer.certified(Oracle { facts, body, graph }, &certificates));
        report.note_certificates(body, &certificates);
        if !certificates.is_empty() {
            body.retain(|value| !facts.removed.contains(&value));
            facts.places = Places::new(body);
        }
        skeleton.check(*context, body, &extraction, &certificates)?;
        if !certificates.is_empty() {
            branch_around_deferred(body, facts, &certificates);
            body.remove_dead(context.effects);
        }

        let is_decided =
            |&block| body[body.terminator(block)].args.first().is_some_and(|&arg| matches!(body[arg].op, Op::Bits(_)));
        let decides_branch = body.order.iter().filter(|&&block| body[block].succs.len() > 1).any(is_decided);
        Ok(moved(report) > moved_before || !certificates.is_empty() || decides_branch)
    }
}

fn with_journal<T>(
    report: &mut Report,
    observer: &mut Option<&mut Observer>,
    run: impl FnOnce(&mut Journal) -> T,
) -> T {
    let mut listener = observer.as_mut().map(|observer| |rule, subject, answer| observer.hear(rule, subject, answer));
    run(&mut Journal { firings: &mut report.firings, listener: listener.as_mut().map(|listener| listener as _) })
}
