//! egg's step-by-step proof that two values are equal.
//!
//! The optimizer's own graph sorts operands, folds constants and takes steps without storing them, so its proofs would
//! have gaps. A second graph, with explanations on, is told each rule's two sides as they matched. There the input's
//! values are leaves that are equal to their definitions, which keeps the terms short.

use crate::optimize::Settings;
use crate::study::label;
use crate::{Diagnostic, Module, Options, Target};
use egg::{EGraph, FlatTerm, Language, TreeTerm};

use std::rc::Rc;
use warpsat_egraph::{Facts, Graph, Id, Kind, Node, Oracle, Role};
use warpsat_ir::analysis::Context;
use warpsat_ir::{Body, Map, Op, Set, Span, Type, Value};
use warpsat_rewrites::language::{Action, Match, Term};
use warpsat_rewrites::prepare::{open_edges, prepare, tidy};
use warpsat_rewrites::{Journal, Listener, Outcome, Rule, Work, saturate};

const DEFINITION: &str = "definition";
const CONSTANTS: &str = "constants and known bits";
/// A term that rules have made deeper than this gets a name.
const MAX_DEPTH: usize = 3;
/// A longer proof lists each rewrite once, without the term around it.
const MAX_STEPS: usize = 500;
/// Looking for the shortest proof takes too long in a larger graph.
const MAX_SHORTENED: usize = 5000;

/// The proof that two values of one function are equal, or `None` if one saturation does not show it.
///
/// The names are the input's, such as `%sum` or `%12`, and `text` is the input. `function` is by default the first that
/// has both.
///
/// ```
/// let text = "(warpsat 1) (kernel @k ((%out ptr) (%x i32) (%y i32))
///     (let %sum (add %x %y)) (let %back (sub %sum %y)) (store %out %back))";
/// let module = warpsat::read(text)?;
/// let target = warpsat::Target::choose(&module, None)?;
/// let proof = warpsat::explain_equality(&module, &target, &Default::default(), text, None, ["%back", "%x"])?;
/// assert!(proof.unwrap().contains("by sub-cancel"));
/// # Ok::<(), warpsat::Diagnostic>(())
/// ```
pub fn explain_equality(
    module: &Module,
    target: &Target,
    options: &Options,
    text: &str,
    function: Option<&str>,
    names: [&str; 2],
) -> Result<Option<String>, Diagnostic> {
    let (mut module, names) = (module.clone(), names.map(|name| name.trim_start_matches('%')));
    options.declare(&mut module)?;
    let settings = Settings::new(target, options);
    let effects = settings.effects(&module);
    let functions = module.functions.values().filter(|own| function.is_none_or(|name| *name == *own.symbol.name));
    let mut bodies = functions.filter_map(|function| Some((function, function.body.as_ref()?)));
    let find = |body: &Body, name| values(body).find(|&value| name_of(body, text, value).as_deref() == Some(name));
    let (function, body) =
        bodies.find(|entry| names.iter().all(|name| find(entry.1, name).is_some())).ok_or_else(|| {
            let [a, b] = names.map(str::escape_debug);
            let place = function.map_or("no function".into(), |name| format!("no function `{}`", name.escape_debug()));
            let help =
                "name two parameters or results as the input does; `warpsat opt -O0 --emit llvm` shows a source file's";
            Diagnostic::new(Span::default(), format!("{place} has both `%{a}` and `%{b}`"), help)
        })?;
    // The instructions as they are written give the plainest proof. Some need inlining, or stack slots as registers.
    let attempt = |is_prepared| {
        let (context, mut body) = (Context { effects: &effects, function }, body.clone());
        if is_prepared {
            _ = prepare(context, &mut body)
        } else {
            _ = tidy(&mut body)
        }
        open_edges(&mut body);
        prove(context, &body, settings, text, [find(&body, names[0])?, find(&body, names[1])?])
    };
    Ok(attempt(false).or_else(|| attempt(true)))
}

fn values(body: &Body) -> impl Iterator<Item = Value> {
    body.params.iter().copied().chain(body.insts().map(|entry| entry.1)).filter(|&value| body[value].ty != Type::Void)
}

/// A value that only has a number keeps that in the text alone.
fn name_of(body: &Body, text: &str, value: Value) -> Option<String> {
    let written = text.get(body[value].span.start as usize..body[value].span.end as usize).unwrap_or("");
    let number = written.strip_prefix('%').and_then(|rest| rest.split_once('=')).map(|entry| entry.0.trim());
    let position = if let Op::Param(index) = body[value].op { Some(index.to_string()) } else { None };
    body[value].name.as_deref().or(number).map(String::from).or(position)
}

fn prove(context: Context, body: &Body, settings: Settings, text: &str, subjects: [Value; 2]) -> Option<String> {
    let facts = Facts::new(context, body);
    let mut graph = Graph::encode(&facts, body);
    let (egraph, names) = (EGraph::default().with_explanations_enabled(), Map::default());
    let mut prover = Prover { facts: &facts, body, egraph, names, terms: Vec::new() };
    let name = |value| name_of(body, text, value).map(|name| format!("%{}", name.escape_debug()));
    for (class, name) in values(body).filter_map(|value| Some((graph.try_class(value)?, name(value)?))) {
        prover.names.entry(class).or_insert(name);
    }
    let classes = [graph.try_class(subjects[0])?, graph.try_class(subjects[1])?];
    let [a, b] = subjects.map(|value| prover.subject(&graph, value, name(value).unwrap_or_default()));
    let subjects = [(a, classes[0]), (b, classes[1])];
    prover.catch_up(&graph, subjects);
    let work = &mut vec![Work::default(); settings.rules.all().len()];
    let mut journal = Journal { work, is_timed: false, listener: Some(&mut prover), forced: None };
    saturate(&mut graph, &facts, body, settings.rules, settings.search(), &mut journal);
    if graph.find(classes[0]) != graph.find(classes[1]) || graph.is_contradictory() {
        return None;
    }
    prover.catch_up(&graph, subjects);
    let mut egraph = prover.egraph;
    if egraph.find(a) != egraph.find(b) {
        egraph.union_trusted(a, b, "steps that were not recorded");
    }
    if egraph.nodes().len() > MAX_SHORTENED {
        egraph = egraph.without_explanation_length_optimization();
    }
    let mut explanation = egraph.explain_id_equivalence(a, b);
    if length(&explanation.explanation_trees, &mut Map::default()) > MAX_STEPS {
        let mut text = String::new();
        list_lemmas(&explanation.explanation_trees, &mut Set::default(), &mut text);
        return Some(text);
    }
    let steps: Vec<_> = explanation.make_flat_explanation().iter().map(|step| (written(step), reason(step))).collect();
    let width = steps.iter().map(|step| step.0.len()).filter(|&width| width <= 80).max().unwrap_or(0);
    let line = |(term, reason): &(String, Option<String>)| match reason {
        Some(reason) => format!("= {term:width$}  by {reason}\n"),
        None => format!("  {term}\n"),
    };
    Some(steps.iter().map(line).collect())
}

/// How many steps a proof has once it is flat.
fn length(proof: &[Rc<TreeTerm<Word>>], known: &mut Map<*const TreeTerm<Word>, usize>) -> usize {
    proof.iter().fold(0, |sum: usize, term| {
        let own = known.get(&Rc::as_ptr(term)).copied().unwrap_or_else(|| {
            let steps = usize::from(term.forward_rule.or(term.backward_rule).is_some());
            term.child_proofs.iter().fold(steps, |sum, child| sum.saturating_add(length(child, known)))
        });
        known.insert(Rc::as_ptr(term), own);
        sum.saturating_add(own)
    })
}

fn list_lemmas(proof: &[Rc<TreeTerm<Word>>], seen: &mut Set<*const TreeTerm<Word>>, text: &mut String) {
    for (before, step) in proof.iter().zip(&proof[1..]) {
        if seen.insert(Rc::as_ptr(step)) {
            let (before, after) = (before.get_last_flat_term(), step.get_initial_flat_term());
            let is_rewrite = step.forward_rule.or(step.backward_rule).is_some();
            text.extend(
                reason(&after)
                    .filter(|_| is_rewrite)
                    .map(|reason| format!("{} = {}  by {reason}\n", written(&before), written(&after))),
            );
            step.child_proofs.iter().for_each(|child| list_lemmas(child, seen, text));
        }
    }
}

fn written(term: &FlatTerm<Word>) -> String {
    let operands: String = term.children.iter().map(|child| format!(" {}", written(child))).collect();
    if operands.is_empty() { term.node.label.clone() } else { format!("({}{operands})", term.node.label) }
}

fn reason(term: &FlatTerm<Word>) -> Option<String> {
    let is_rule = |name: &str| ![DEFINITION, CONSTANTS, "commutativity"].contains(&name);
    let backward =
        term.backward_rule.map(|name| format!("{name}{}", if is_rule(name.as_str()) { ", backwards" } else { "" }));
    term.forward_rule.map(|name| name.to_string()).or(backward).or_else(|| term.children.iter().find_map(reason))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Word {
    label: String,
    /// Labels repeat, so a word also has its node's kind and type, or the class that it names.
    identity: Result<(Kind, Type), Id>,
    args: Vec<Id>,
}

impl Language for Word {
    type Discriminant = String;

    fn discriminant(&self) -> String {
        self.label.clone()
    }

    fn matches(&self, other: &Self) -> bool {
        (&self.label, self.identity, self.args.len()) == (&other.label, other.identity, other.args.len())
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}

/// A node of the optimizer's graph, in the prover's.
#[derive(Clone, Copy)]
struct Mirror {
    whole: Id,
    /// Its name, or else the same as `whole`.
    short: Id,
    depth: usize,
}

struct Prover<'a> {
    facts: &'a Facts<'a>,
    body: &'a Body,
    egraph: EGraph<Word, ()>,
    names: Map<Id, String>,
    terms: Vec<Mirror>,
}

impl Prover<'_> {
    fn add(&mut self, graph: &Graph, node: &Node, args: Vec<Id>) -> Id {
        let label = label(Oracle { facts: self.facts, body: self.body, graph }, node);
        let mut word = Word { label, identity: Ok((node.kind, node.ty)), args };
        let term = self.egraph.add_uncanonical(word.clone());
        if matches!(node.kind, Kind::Pure(Op::Math(opcode), _) if opcode.commutes()) {
            word.args.swap(0, 1);
            let swapped = self.egraph.add_uncanonical(word);
            self.egraph.union_trusted(term, swapped, "commutativity");
        }
        term
    }

    fn define(&mut self, label: String, class: Id, term: Id) -> Id {
        let name = self.egraph.add_uncanonical(Word { label, identity: Err(class), args: Vec::new() });
        self.egraph.union_trusted(name, term, DEFINITION);
        name
    }

    fn mirror(&mut self, graph: &Graph, id: Id) -> Mirror {
        for id in (self.terms.len()..=id.into()).map(Id::from) {
            let node = graph.node(id);
            let args: Vec<Mirror> = node.args.iter().map(|&arg| self.terms[usize::from(arg)]).collect();
            let depth = 1 + args.iter().map(|arg| arg.depth).max().unwrap_or(0);
            let whole = self.add(graph, node, args.iter().map(|arg| arg.short).collect());
            let is_plain = matches!(node.kind, Kind::Pure(op, _) if op.is_constant() || matches!(op, Op::Param(_)));
            let is_long = depth > MAX_DEPTH || !node.kind.is_rewritable() && !args.is_empty();
            let made_up = || {
                is_long.then(|| format!("{}#{id}", self.egraph.id_to_node(whole).label.split(' ').next().unwrap_or("")))
            };
            let mirror = match self.names.get(&id).filter(|_| !is_plain).cloned().or_else(made_up) {
                Some(name) => Mirror { whole, short: self.define(name, id, whole), depth: 0 },
                None => Mirror { whole, short: whole, depth },
            };
            self.terms.push(mirror);
        }
        self.terms[usize::from(id)]
    }

    /// A value by its own name, which its node lacks if it has a twin or is folded.
    fn subject(&mut self, graph: &Graph, value: Value, name: String) -> Id {
        let (inst, class) = (&self.body[value], graph.class(value));
        let term = match graph.role(value) {
            _ if matches!(inst.op, Op::Param(_)) => return self.mirror(graph, class).short,
            Role::Pure => {
                let args = inst.args.iter().map(|&arg| self.mirror(graph, graph.class(arg)).short).collect();
                self.add(
                    graph,
                    &Node::new(Kind::Pure(inst.op, inst.flags & warpsat_ir::Flags::FAST), inst.ty, &[]),
                    args,
                )
            }
            _ => self.mirror(graph, class).whole,
        };
        self.define(name, class, term)
    }

    /// The one term that stands for a class in both sides of a rule.
    fn representative(&mut self, graph: &Graph, class: Id) -> Id {
        let data = graph.data(class);
        match data.constant {
            Some(bits) => self.add(graph, &Node::pure(Op::Bits(bits), data.ty, &[]), Vec::new()),
            None => self.mirror(graph, data.oldest).short,
        }
    }

    /// A part of a rule, with the nodes of the class that it has matched or made.
    fn instance(&mut self, graph: &Graph, matched: &Match, term: &Term, class: Id) -> Option<Id> {
        let data = graph.data(class);
        match term {
            Term::Named(_, inner) => self.instance(graph, matched, inner, class),
            Term::Variable(variable) if graph.find(matched.class(*variable)) != graph.find(class) => None,
            Term::Int(_) | Term::Float(_) if term.literal(data.ty) != data.constant => None,
            Term::Node { .. } if data.constant.is_none() => {
                graph.nodes(class).iter().find_map(|node| self.node_instance(graph, matched, term, node))
            }
            _ => Some(self.representative(graph, class)),
        }
    }

    fn node_instance(&mut self, graph: &Graph, matched: &Match, term: &Term, node: &Node) -> Option<Id> {
        let parts = match term {
            Term::Node { head, args, .. } if *head == node.kind.head() => &args[..],
            Term::Node { .. } => return None,
            _ => &[],
        };
        let commutes =
            matches!(node.kind, Kind::Phi(_)) || matches!(node.kind, Kind::Pure(Op::Math(op), _) if op.commutes());
        let args = (0..=usize::from(commutes)).find_map(|swap| {
            let part = |index: usize| parts.get(if index < 2 { index ^ swap } else { index }).unwrap_or(&Term::Any);
            node.args.iter().enumerate().map(|(index, &arg)| self.instance(graph, matched, part(index), arg)).collect()
        })?;
        Some(self.add(graph, node, args))
    }

    /// Adds the equalities that no rule has made: a loop's phi with its operands, and what comes to a constant.
    fn catch_up(&mut self, graph: &Graph, subjects: [(Id, Id); 2]) {
        let mut terms =
            Vec::from_iter((0..graph.node_count()).map(Id::from).map(|id| (self.mirror(graph, id).whole, id)));
        // Loads go last, since they are constant only by a rule, which may be waiting for an address.
        terms.sort_by_key(|&(_, id)| matches!(graph.node(id).kind, Kind::Load | Kind::Convergent(_)));
        for (term, class) in terms.into_iter().chain(subjects) {
            let other = self.representative(graph, class);
            if self.egraph.find(term) != self.egraph.find(other) {
                self.egraph.rebuild();
            }
            let is_constant = graph.data(class).constant.is_some();
            if self.egraph.find(term) != self.egraph.find(other)
                && (is_constant || matches!(graph.node(class).kind, Kind::Phi(_)))
            {
                self.egraph.union_trusted(term, other, if is_constant { CONSTANTS } else { DEFINITION });
            }
        }
        self.egraph.rebuild();
    }
}

impl Listener for Prover<'_> {
    fn see_equality(&mut self, graph: &Graph, rule: &Rule, matched: &Match, outcome: Outcome) {
        let (Action::Equal(result) | Action::Step(result)) = &rule.action else { return };
        let left = self.node_instance(graph, matched, &rule.pattern, matched.root);
        let right = match outcome {
            Outcome::Class(class) => self.instance(graph, matched, result, class),
            Outcome::Node(node) => self.node_instance(graph, matched, result, node),
        };
        left.zip(right).into_iter().for_each(|(left, right)| _ = self.egraph.union_trusted(left, right, &*rule.name));
    }
}
