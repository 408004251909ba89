//! Watches the pipeline, and turns the oracle's answers into entries.

use super::Entry;
use super::words::{Input, Words, by_origins};
use crate::Report;
use crate::optimize::{MARK, Settings};
use crate::study::Film;
use cranelift_entity::SecondaryMap;
use warpsat_egraph::{Answer, Certificate, Change, Facts, Id, Obstacle, Oracle, Proof, Role};
use warpsat_extract::{Costs, Extraction};
use warpsat_ir::analysis::Context;
use warpsat_ir::effects::Spaces;
use warpsat_ir::{Block, Body, Flags, Map, Op, Ordering, Scope, Set, Span, Value};
use warpsat_rewrites::shape::{BatchPlan, GuardPlan, StraightPlan};
use warpsat_rewrites::{Listener, Rule};

const GUARD: &str = "guard";

/// A rule's position, with the answer that it got.
type Heard = (usize, Answer);

pub(crate) struct Observer<'a> {
    input: &'a Input<'a>,
    costs: Costs<'a>,
    rules: &'a [Rule],
    /// This round's answers, by the instruction that they were about.
    heard: Vec<(Value, Heard)>,
    frequencies: SecondaryMap<Block, f64>,
    entries: Vec<Entry>,
    pub film: Option<Film>,
}

fn is_telling(obstacle: Obstacle) -> bool {
    !matches!(obstacle, Obstacle::Absent | Obstacle::AddressVaries)
}

impl Listener for Observer<'_> {
    fn hear(&mut self, rule: usize, subject: Value, answer: Answer) {
        self.heard.push((subject, (rule, answer)));
    }

    fn see_pass(&mut self, oracle: Oracle) {
        self.film.iter_mut().for_each(|film| film.rewritten(oracle));
    }
}

impl<'a> Observer<'a> {
    pub(super) fn new(input: &'a Input<'a>, settings: Settings<'a>, film: Option<Film>) -> Self {
        let (costs, rules) = (settings.costs, settings.rules.all());
        Self { input, costs, rules, heard: Vec::new(), frequencies: SecondaryMap::new(), entries: Vec::new(), film }
    }

    pub fn begin_round(&mut self, oracle: Oracle) {
        self.heard.clear();
        self.frequencies = oracle.facts.flow.loops.frequencies(oracle.body, &oracle.facts.flow.dominators);
        self.film.iter_mut().for_each(|film| film.encoded(oracle));
    }

    /// Adds an entry about `subject`, whose name starts the message. `rest` writes the remainder.
    fn add(
        &mut self,
        oracle: Oracle,
        fired: bool,
        rule: &str,
        subject: Value,
        rest: impl FnOnce(&mut Words) -> (String, Option<&'static str>),
    ) {
        let object = |access| oracle.origin(oracle.accessed(access)).object;
        let mut words = Words {
            input: self.input,
            context: oracle.facts.context,
            body: oracle.body,
            object: &object,
            sites: Vec::new(),
            subject: None,
        };
        let name = if oracle.body[subject].op.is_terminator() {
            format!("loop {}", words.at(subject))
        } else {
            words.name(subject)
        };
        let (rest, remedy) = rest(&mut words);
        let frequency = oracle.facts.places.block(subject).map_or(1.0, |block| self.frequencies[block]);
        let weight = frequency
            * self.costs.operation(
                oracle.body[subject].op,
                if oracle.body[subject].op.access().is_some() {
                    oracle.accessed_type(subject)
                } else {
                    oracle.body[subject].ty
                },
            );
        self.entries.push(Entry {
            fired,
            rule: rule.into(),
            message: format!("{name} {rest}"),
            remedy,
            weight,
            count: 1,
            sites: words.sites,
        });
    }

    /// The answers by class, and by whether they are about a load: one may equal a cross-lane operation's result.
    fn by_class(&self, oracle: Oracle) -> Map<(Id, bool), Vec<Heard>> {
        let mut classes = Map::<_, Vec<Heard>>::default();
        for &(subject, heard) in &self.heard {
            if let Some(class) = oracle.graph.try_class(subject) {
                classes.entry((class, self.rules[heard.0].is_about_loads())).or_default().push(heard);
            }
        }
        classes
    }

    /// Explains the loads and cross-lane operations that were replaced, while they are still in the body.
    pub fn extracted(&mut self, oracle: Oracle, extraction: &Extraction) {
        let (body, graph, rules) = (oracle.body, oracle.graph, self.rules);
        let classes = self.by_class(oracle);
        let made: Set<(Value, Value)> = extraction.added.iter().copied().collect();
        let is_told = |&value: &Value| {
            extraction.replacements.contains(value) && matches!(graph.role(value), Role::Load | Role::Convergent)
        };
        for old in body.insts().map(|entry| entry.1).filter(is_told) {
            let new = extraction.replacements.resolve(old);
            let (prefix, deed) = match body[new].op {
                Op::Load(_) if made.contains(&(new, old)) => ("load-hoist", "moves before its loop"),
                Op::Phi if made.contains(&(new, old)) => {
                    ("load-pre", "takes the value that each incoming path already has")
                }
                // A batch has made one of the two from the other.
                op if op == body[old].op && body[new].span == body[old].span => continue,
                op if op == body[old].op => ("", "reuses the one at"),
                _ if graph.role(old) == Role::Load => ("load-forward", "takes the value that was stored"),
                _ => ("lanes-agree", "becomes its operand"),
            };
            let heard = classes.get(&(graph.class(old), graph.role(old) == Role::Load)).into_iter().flatten();
            let granted: Vec<(&Rule, Proof)> =
                heard.filter_map(|&(rule, answer)| Some((&rules[rule], answer.ok()?))).collect();
            let own = granted.iter().rfind(|entry| !entry.0.is_built_in);
            let rule = own
                .or(granted.iter().rfind(|entry| entry.0.name.starts_with(prefix)))
                .map_or("same-node", |entry| &entry.0.name);
            let mut proofs: Vec<Proof> =
                granted.iter().map(|entry| entry.1).filter(|&proof| proof != Proof::Evident).collect();
            proofs.sort_by_key(|proof| format!("{proof:?}"));
            proofs.dedup();
            if proofs.len() > 1 {
                proofs.retain(|&proof| proof != Proof::Undisturbed);
            }
            self.add(oracle, true, rule, old, |words| {
                let deed = if prefix.is_empty() { format!("{deed} {}", words.at(new)) } else { deed.into() };
                let reasons: Vec<String> = proofs.into_iter().map(|proof| words.proof(proof)).collect();
                let evident = match (graph.role(old), prefix) {
                    (Role::Load, _) => "it has the same address, and no effect comes between",
                    (_, "") => "it has the same operands, and the same lanes take part",
                    _ => "all lanes give the same constant",
                };
                (format!("{deed}: {}", if reasons.is_empty() { evident.into() } else { reasons.join("; ") }), None)
            });
        }
    }

    pub fn certified(&mut self, oracle: Oracle, certificates: &[Certificate]) {
        let mut granted = Map::<Value, Vec<(usize, Proof)>>::default();
        for &(subject, (rule, answer)) in self.heard.iter().rev() {
            granted.entry(subject).or_default().extend(answer.ok().map(|proof| (rule, proof)));
        }
        for Certificate { effect, change } in certificates {
            let Some((rule, proof)) = granted.get_mut(effect).and_then(Vec::pop) else { continue };
            let deed = match change {
                Change::Removed => "is removed",
                Change::Resynchronized(_) if proof == Proof::Stronger => "takes on the next fence's ordering",
                Change::Resynchronized(_) => "narrows to the block",
                Change::Merged { .. } => "is merged",
                Change::Deferred { .. } => "runs once, after its loop",
            };
            self.add(oracle, true, &self.rules[rule].name, *effect, |words| {
                (format!("{deed}: {}", words.proof(proof)), None)
            });
        }
    }

    /// Explains what is left once the rules have nothing more to do, and the guards that are about to be added.
    pub fn settled(&mut self, oracle: Oracle, plans: &[GuardPlan]) {
        let (body, graph) = (oracle.body, oracle.graph);
        let classes = self.by_class(oracle);
        let chains: Map<Value, Heard> =
            self.heard.iter().filter(|entry| entry.1.1.is_err_and(is_telling)).copied().collect();
        for (_, value) in body.insts() {
            let heard = || {
                graph
                    .try_class(value)
                    .and_then(|class| classes.get(&(class, graph.role(value) == Role::Load)))
                    .into_iter()
                    .flatten()
                    .copied()
            };
            let in_steady_loop = || oracle.steady_loop(value).is_ok();
            let blocked = match (graph.role(value), body[value].op) {
                (Role::Load, _) => self.blocked_load(oracle, value, heard()),
                (Role::Convergent, _) => heard()
                    .rfind(|heard| heard.1.is_err_and(is_telling))
                    .map(|heard| (heard, "is not merged with one further out")),
                (_, Op::Barrier) => chains.get(&value).map(|&heard| (heard, "stays")),
                (_, Op::Store(_) | Op::Atomic(..)) if in_steady_loop() => {
                    self.blocked_in_loop(value).map(|heard| (heard, "stays in its loop"))
                }
                _ => None,
            };
            if let Some(((rule, Err(obstacle)), fate)) = blocked {
                self.add(oracle, false, &self.rules[rule].name, value, |words| {
                    let (why, remedy) = words.obstacle(obstacle);
                    (format!("{fate}: {why}"), remedy)
                });
            }
        }
        for plan in plans {
            self.add(oracle, true, GUARD, oracle.loop_branch(plan.header()), |_| {
                ("gets a second version, behind a run-time test".into(), None)
            });
        }
    }

    pub fn versioned(&mut self, oracle: Oracle, batches: &[BatchPlan], straights: &[StraightPlan]) {
        for plan in batches {
            let deed = format!(
                "runs in batches that keep {} registers of loads in flight: a run-time test counts its iterations and checks its addresses",
                plan.registers
            );
            self.add(oracle, true, "batch", oracle.loop_branch(plan.header()), |_| (deed, None));
        }
        for plan in straights {
            let deed =
                "and the accesses after it get a second version, behind a run-time test of overlap and alignment";
            self.add(oracle, true, GUARD, plan.first_access(), |_| (deed.into(), None));
        }
    }

    fn rule(&self, name: &str) -> Option<usize> {
        self.rules.iter().position(|rule| &*rule.name == name)
    }

    fn blocked_in_loop(&self, effect: Value) -> Option<Heard> {
        let is_deferring = |rule| [self.rule("store-sink"), self.rule("atomic-combine")].contains(&Some(rule));
        self.heard
            .iter()
            .find(|&&(subject, (rule, answer))| {
                subject == effect && is_deferring(rule) && answer.is_err_and(is_telling)
            })
            .map(|entry| entry.1)
    }

    /// What keeps a load where it is, if it would gain from moving or if another thread is the reason.
    fn blocked_load(
        &self,
        oracle: Oracle,
        load: Value,
        heard: impl DoubleEndedIterator<Item = Heard>,
    ) -> Option<(Heard, &'static str)> {
        let place = oracle.place(load).ok()?;
        let stop = heard.rev().find(|heard| {
            heard.1.is_err_and(|obstacle| is_telling(obstacle) && !matches!(obstacle, Obstacle::Written(_)))
        });
        if let Ok((id, _)) = oracle.steady_loop(load) {
            let header = oracle.facts.flow.loops[id].header;
            let answer =
                oracle.paths_keep(header, oracle.accessed(load)).and_then(|_| oracle.runs_anyway(header, place));
            return Some(((self.rule("load-hoist")?, answer), "stays in its loop"));
        }
        let precedes =
            |&other: &Value| oracle.place(other).is_ok_and(|other| oracle.facts.flow.dominators.precedes(other, place));
        let repeats = oracle.graph.data(oracle.graph.class(oracle.body[load].args[0])).accesses.iter().any(precedes);
        match stop? {
            heard if repeats => Some((heard, "reads its address again")),
            heard @ (_, Err(Obstacle::Import(..))) => Some((heard, "cannot move up")),
            _ => None,
        }
    }

    /// Explains the marks that loads got, and those that they could get.
    pub fn marked(&mut self, context: Context, body: &Body) {
        let facts = Facts::new(context, body);
        let (frequencies, object) =
            (facts.flow.loops.frequencies(body, &facts.flow.dominators), by_origins(body, &facts.origins));
        for (block, load) in body.insts().filter(|&(_, value)| body[value].op.is_plain_load()) {
            let mut words =
                Words { input: self.input, context, body, object: &object, sites: Vec::new(), subject: None };
            let (origin, name) = (facts.origins.of(body[load].args[0]), words.name(load));
            let fired = body[load].flags.intersects(Flags::INVARIANT | Flags::NOCLOBBER);
            let (message, remedy) = match facts.visibility.written_ever(&facts.origins, origin) {
                _ if origin.spaces != Spaces::GLOBAL => continue,
                None if fired => (format!("{name} is marked unclobbered: {}", words.proof(Proof::NeverWritten)), None),
                // Only the input can have given that mark to a load that something may clobber.
                _ if body[load].flags.contains(Flags::INVARIANT) => continue,
                _ if fired => (format!("{name} is marked unclobbered: no write to it can come before it"), None),
                Some(warpsat_ir::analysis::Clobber::Write(write))
                    if body[write].op.access().is_some() && object(write) == origin.object =>
                {
                    continue;
                }
                Some(clobber) if context.function.kernel => {
                    let (why, remedy) = words.obstacle(Obstacle::Written(clobber));
                    (format!("{name} is not marked unclobbered: {why}"), remedy)
                }
                _ => continue,
            };
            // A mark saves only a small part of a load's cost.
            let weight = frequencies[block] * self.costs.operation(body[load].op, body[load].ty) / 32.0;
            self.entries.push(Entry {
                fired,
                rule: MARK.into(),
                message,
                remedy,
                weight,
                count: 1,
                sites: words.sites,
            });
        }
    }

    pub(super) fn finish(mut self, context: Context, input: &Body, report: &Report) -> Vec<Entry> {
        // What a guard has lifted stays blocked only in the fallback, and in an unrolled loop's remainder.
        let key = |entry: &Entry| (entry.rule.clone(), entry.sites[0].file.clone(), entry.sites[0].line);
        let fired = || self.entries.iter().filter(|entry| entry.fired && entry.rule != MARK);
        let (lifted, lifted_lines): (Set<Span>, Set<_>) =
            fired().map(|entry| (entry.sites[0].span, key(entry))).unzip();
        self.entries.retain(|entry| {
            entry.fired || !lifted.contains(&entry.sites[0].span) && !lifted_lines.contains(&key(entry))
        });
        let mut merged = Vec::<Entry>::new();
        let mut seen = Map::<(bool, String, String), (usize, Set<Span>)>::default();
        for entry in self.entries {
            // Entries that differ only in their line numbers, such as the copies in an unrolled loop, are told once.
            let gist = entry.message.split(['(', ')']).step_by(2).collect();
            let (index, subjects) =
                seen.entry((entry.fired, entry.rule.clone(), gist)).or_insert_with(|| (merged.len(), Set::default()));
            match (subjects.insert(entry.sites[0].span), merged.get_mut(*index)) {
                (_, None) => merged.push(entry),
                (true, Some(first)) => (first.count, first.weight) = (first.count + 1, first.weight + entry.weight),
                (false, Some(_)) => {}
            }
        }
        merged.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let note = |rule: &str, message: String| Entry {
            fired: true,
            rule: rule.into(),
            message,
            remedy: None,
            weight: 0.0,
            count: 1,
            sites: Vec::new(),
        };
        let is_relaxed = |(_, value): (Block, Value)| matches!(input[value].op, Op::Atomic(_, access) if (access.sync.ordering, access.sync.scope) == (Ordering::Relaxed, Scope::Device));
        if context.effects.module.relaxed_clang_atomics && input.insts().any(is_relaxed) {
            merged.push(note(
                "cuda-atomics",
                "clang's unscoped `seq_cst` atomics are read as CUDA defines them: relaxed, at device scope".into(),
            ));
        }
        let is_algebra = |name: &str| self.rules.iter().any(|rule| &*rule.name == name && rule.is_algebra());
        let algebra: Vec<String> = report
            .fired_rules()
            .filter(|entry| is_algebra(entry.0))
            .map(|(name, count)| format!("{name} ({count})"))
            .collect();
        merged.extend(
            (!algebra.is_empty())
                .then(|| note("algebra", format!("equalities that hold for all operands: {}", algebra.join(", ")))),
        );
        merged
    }
}
