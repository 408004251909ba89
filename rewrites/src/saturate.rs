//! Applying the value rules until nothing changes or a budget is spent.
//!
//! Nodes are visited in the order of the program, and by default new nodes at once, so that operands are rewritten
//! before their users and one pass does nearly everything. Later passes visit only nodes whose operands have changed.

use crate::language::{Action, Builder, Term};
use crate::refinements::{Refinements, is_open};
use crate::{Journal, Outcome, Rule, Rules};
use warpsat_egraph::{Facts, Graph, Id, Kind, Node, Oracle};
use warpsat_ir::{Body, Named, Type};

/// A graph may have this many nodes beyond its [`Budget::growth`].
const SPARE_NODES: usize = 1000;
/// How often a rule may fire in one pass of [`Scheduler::Backoff`] before its first rest.
const BACKOFF_FIRINGS: u32 = 64;
/// How many rules apply in a row to a load on its way up.
const MAX_STEPS: usize = 256;
/// A rule that adds a node counts as this many steps.
const STEPS_PER_NODE: usize = 16;
/// The time of the last visit for a node that needs no more visits.
const RETIRED: u32 = u32::MAX;

/// The order in which rules meet nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheduler {
    /// A new node is visited at once.
    #[default]
    Eager,
    /// A new node waits for the next pass.
    Breadth,
    /// Like `Breadth`, but a rule that fires too often in one pass rests for the next ones, each time twice as long.
    Backoff,
    /// No saturation: in one pass, the first rule that fires on a node replaces it, and its result is visited next.
    Greedy,
}

impl Named for Scheduler {
    const NAMES: &[(Self, &str)] =
        &[(Self::Eager, "eager"), (Self::Breadth, "breadth"), (Self::Backoff, "backoff"), (Self::Greedy, "greedy")];
}

/// How far one saturation may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub passes: usize,
    /// The graph may grow to this many times its first size.
    pub growth: usize,
}

impl Budget {
    pub const DEFAULT: Self = Self { passes: 6, growth: 6 };
}

/// The budget that ended a saturation while it was still adding nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Nodes(usize),
    Passes(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Saturated {
    /// The graph's nodes and classes at first, and after each pass that changed it.
    pub sizes: Vec<(usize, usize)>,
    /// With the position of the rule that added the most nodes.
    pub stop: Option<(Stop, usize)>,
}

/// Where a rule stands with [`Scheduler::Backoff`].
#[derive(Clone, Copy, Default)]
struct Allowance {
    firings: u32,
    rests: u32,
    /// The pass in which its rest ends.
    resumes: usize,
}

struct Saturation<'a, 'j> {
    graph: &'a mut Graph,
    facts: &'a Facts<'a>,
    body: &'a Body,
    rules: &'a Rules,
    journal: &'a mut Journal<'j>,
    /// The graph's clock at each node's last visit.
    visited: Vec<Option<u32>>,
    /// How many steps have led to each node.
    travelled: Vec<usize>,
    scheduler: Scheduler,
    pass: usize,
    /// For each rule, or empty if none ever rests.
    allowances: Vec<Allowance>,
    refinements: Refinements,
}

pub fn saturate(
    graph: &mut Graph,
    facts: &Facts,
    body: &Body,
    rules: &Rules,
    (scheduler, budget): (Scheduler, Budget),
    journal: &mut Journal,
) -> Saturated {
    let limit = graph.node_count().saturating_mul(budget.growth).saturating_add(SPARE_NODES);
    let added_before: Vec<u32> = journal.work.iter().map(|work| work.nodes).collect();
    let allowances = vec![Allowance::default(); if scheduler == Scheduler::Backoff { rules.all().len() } else { 0 }];
    let (visited, travelled, refinements) = Default::default();
    let mut run = Saturation {
        graph,
        facts,
        body,
        rules,
        journal,
        visited,
        travelled,
        scheduler,
        pass: 0,
        allowances,
        refinements,
    };
    let (mut sizes, mut stop) = (vec![run.settle()], None);
    for pass in 0..budget.passes {
        let (start, old_nodes) = (run.graph.clock(), run.graph.node_count());
        run.sweep(pass, limit);
        let is_changed = run.graph.clock() != start && !run.graph.is_contradictory();
        let size = run.settle();
        if is_changed {
            sizes.push(size);
            run.journal
                .listener
                .iter_mut()
                .for_each(|listener| listener.see_pass(Oracle { facts, body, graph: run.graph }));
        }
        let is_resting = run.allowances.iter().any(|allowance| allowance.resumes > pass);
        let goes_on = (is_changed || is_resting) && scheduler != Scheduler::Greedy;
        let is_growing = goes_on && (size.0 > old_nodes || is_resting);
        stop =
            if size.0 >= limit { Some(Stop::Nodes(limit)) } else { is_growing.then_some(Stop::Passes(budget.passes)) };
        if size.0 >= limit || !goes_on {
            break;
        }
    }
    let busiest = (0..added_before.len()).max_by_key(|&rule| run.journal.work[rule].nodes - added_before[rule]);
    Saturated { sizes, stop: stop.zip(busiest) }
}

impl Saturation<'_, '_> {
    /// Makes the graph and the oracle ready for questions. Gives the numbers of nodes and classes.
    fn settle(&mut self) -> (usize, usize) {
        self.graph.rebuild();
        if self.refinements.conflict(self.graph) {
            self.graph.contradict();
        }
        self.facts.forget_addresses();
        (self.graph.node_count(), self.graph.class_count())
    }

    fn sweep(&mut self, pass: usize, limit: usize) {
        self.pass = pass;
        self.allowances.iter_mut().for_each(|allowance| allowance.firings = 0);
        if pass > 0 && self.allowances.iter().any(|allowance| allowance.resumes == pass) {
            // A rule that comes back from its rest has missed nodes that have not changed since.
            self.visited.iter_mut().for_each(|visit| *visit = visit.filter(|&time| time == RETIRED));
        }
        let is_eager = matches!(self.scheduler, Scheduler::Eager | Scheduler::Greedy);
        let old_nodes = self.graph.node_count();
        let mut next_new = old_nodes;
        for index in 0..old_nodes {
            if self.graph.node_count() < limit {
                self.visit(index);
            }
            while is_eager && next_new < self.graph.node_count() && self.graph.node_count() < limit {
                self.visit(next_new);
                next_new += 1;
            }
        }
    }

    fn visit(&mut self, index: usize) {
        self.visited.resize(self.graph.node_count(), None);
        self.travelled.resize(self.graph.node_count(), 0);
        let (id, node) = (Id::from(index), self.graph.node(index.into()));
        // A load also depends on what is known about other addresses.
        let has_news =
            |since| node.kind == Kind::Load || node.args.iter().any(|&arg| self.graph.data(arg).changed > since);
        let is_due = self.visited[index].is_none_or(|since| since != RETIRED && has_news(since));
        if !is_due || !node.kind.is_rewritable() || self.graph.data(id).constant.is_some() {
            return;
        }
        self.visited[index] = Some(self.graph.clock());
        let mut current = self.graph.canonical(node.clone());
        // Adding the node in its present form finds its twins without waiting for a rebuild.
        if current != *node && self.unite(id, current.clone()) {
            self.visited[index] = Some(RETIRED);
            return;
        }
        let start = self.travelled[index];
        let mut steps = start;
        while let Some(next) = (steps < MAX_STEPS).then(|| self.apply_rules(&current, id)).flatten() {
            self.visited[index] = Some(RETIRED);
            (current, steps) = (next, steps + 1);
            if self.graph.lookup(current.clone()).is_some() {
                break;
            }
        }
        let is_load = current.kind == Kind::Load;
        if steps > start {
            self.unite(id, current);
        }
        self.travelled.resize(self.graph.node_count(), if is_load { steps + STEPS_PER_NODE } else { 0 });
    }

    /// Whether no other access can meet a load further up, and no loop is there for it to leave.
    fn has_nothing_ahead(&self, load: &Node, class: Id) -> bool {
        let (graph, flow) = (&*self.graph, &self.facts.flow);
        let (state, address) = (graph.data(load.args[0]), graph.data(load.args[1]));
        let is_alone = |only| {
            let outermost = |block| flow.loops.around(block).last();
            let is_out = self
                .facts
                .places
                .block(only)
                .is_some_and(|block| outermost(block).is_none_or(|id| !flow.loops.contains(id, state.home)));
            graph.try_class(only) == Some(graph.find(class)) && is_out && self.body.phis(address.home).is_empty()
        };
        flow.dominators.strictly_dominates(state.home, address.home)
            || matches!(address.accesses[..], [only] if is_alone(only))
    }

    /// Puts a node in a class, and tells whether the node is new.
    fn unite(&mut self, class: Id, node: Node) -> bool {
        let before = self.graph.node_count();
        let other = self.graph.add(node);
        self.graph.union(class, other);
        self.graph.node_count() > before
    }

    /// Applies all rules to one node of a class, and gives the node that it steps to, if any.
    fn apply_rules(&mut self, node: &Node, class: Id) -> Option<Node> {
        if node.kind == Kind::Load && self.has_nothing_ahead(node, class) {
            return None;
        }
        // Constants that did not fold have no one right result, and two rules could choose two.
        if matches!(node.kind, Kind::Pure(..))
            && node.args.iter().all(|&arg| self.graph.data(arg).constant.is_some())
            && matches!(node.ty, Type::Float(_))
        {
            return None;
        }
        let (mut step, refined) = (None, self.refinements.0.len());
        for (index, rule) in self.rules.matching(node.kind) {
            if self.refinements.0.len() > refined {
                break;
            }
            let (result, step) = match &rule.action {
                _ if self.allowances.get(index).is_some_and(|allowance| allowance.resumes > self.pass) => continue,
                Action::Equal(result) => (result, None),
                Action::Step(result) if step.is_none() => (result, Some(&mut step)),
                _ => continue,
            };
            let (start, nodes) = (self.journal.start(), self.graph.node_count());
            let firings = self.apply((index, rule), result, node, class, step);
            self.journal.charge(index, start);
            if firings == 0 {
                continue;
            }
            self.journal.work[index].firings += firings;
            self.journal.work[index].nodes += (self.graph.node_count() - nodes) as u32;
            if let Some(allowance) = self.allowances.get_mut(index) {
                allowance.firings += firings;
                if allowance.firings > BACKOFF_FIRINGS << allowance.rests.min(16) {
                    allowance.resumes = self.pass + 1 + (1 << allowance.rests.min(16));
                    allowance.rests += 1;
                }
            }
            if self.scheduler == Scheduler::Greedy {
                // The audit needs a cross-lane operation's own node.
                if matches!(rule.action, Action::Equal(_)) && !matches!(node.kind, Kind::Convergent(_)) {
                    self.graph.forget(class, node);
                }
                break;
            }
        }
        step
    }

    /// Applies one rule in every way that it matches, and tells how often it fired. A step leaves its result in `step`.
    fn apply(
        &mut self,
        (index, rule): (usize, &Rule),
        result: &Term,
        node: &Node,
        class: Id,
        mut step: Option<&mut Option<Node>>,
    ) -> u32 {
        let mut firings = 0;
        for matched in rule.matches(self.graph, node, self.graph.find(class)) {
            self.journal.work[index].matches += 1;
            let oracle = Oracle { facts: self.facts, body: self.body, graph: self.graph };
            let mut answer = rule.permits(oracle, &matched);
            if let Some(subject) =
                self.graph.data(class).value.filter(|_| !matches!(node.kind, Kind::Pure(..) | Kind::Phi(_)))
            {
                answer = self.journal.tell(self.body, index, subject, answer);
            }
            if answer.is_err() {
                continue;
            }
            let mut builder = Builder { graph: self.graph, facts: self.facts, body: self.body, matched: &matched };
            // Nothing if the result cannot be built.
            let fired = match &mut step {
                Some(step) => {
                    **step = builder.node(result, node.ty, None);
                    for (listener, next) in self.journal.listener.iter_mut().zip(step.iter()) {
                        listener.see_equality(self.graph, rule, &matched, Outcome::Node(next));
                    }
                    step.is_some().then_some(true)
                }
                None => builder.class(result, node.ty, None).map(|equal| {
                    if let Some(listener) = &mut self.journal.listener {
                        listener.see_equality(self.graph, rule, &matched, Outcome::Class(equal));
                    }
                    self.graph.union(class, equal)
                }),
            };
            let Some(fired) = fired else { continue };
            firings += u32::from(fired);
            if is_open(node) {
                self.refinements.0.push((node.clone(), (!rule.is_built_in).then_some(index)));
                self.visited[usize::from(class)] = Some(RETIRED);
                break;
            }
            if fired && self.scheduler == Scheduler::Greedy {
                break;
            }
        }
        firings
    }
}
