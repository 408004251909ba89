//! An axiomatic scoped memory model, after the one in the PTX ISA. It shares no code with the oracle.
//!
//! An execution is one trace of each thread, the write that each read reads from, an order of the `seq_cst` fences, and
//! a coherence order of each location's writes. All of them are tried, and those that break no axiom count.
//!
//! Coherence is a total order here. In PTX it leaves racing writes unordered, which only a racy program can tell.

use super::Behaviour;
use super::thread::{Halt, Location, Thread, Word};
use super::traces::{Event, Trace, traces};
use itertools::Itertools;
use std::collections::BTreeSet;
use warpsat_ir::{Ordering, Scope};

/// For each event, the set of those that it precedes.
type Relation = Vec<u64>;

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(first)
    })
}

fn relates(relation: &[u64], a: usize, b: usize) -> bool {
    relation[a] >> b & 1 == 1
}

/// Adds a pair to a transitive relation, and keeps it transitive.
fn extend(relation: &mut [u64], a: usize, b: usize) {
    let after = relation[b] | 1 << b;
    for (event, set) in relation.iter_mut().enumerate() {
        if event == a || *set >> a & 1 == 1 {
            *set |= after;
        }
    }
}

fn has_cycle(transitive: &[u64]) -> bool {
    (0..transitive.len()).any(|event| relates(transitive, event, event))
}

/// All that these threads may do together. With `stop_at_fault`, the outcomes are incomplete if there is one.
pub fn behaviour(threads: &[Thread], stop_at_fault: bool) -> Result<Behaviour, String> {
    let traces = traces(threads);
    let mut behaviour = Behaviour::default();
    for combination in traces.iter().map(|traces| traces.iter()).multi_cartesian_product() {
        if let Some(candidate) = Candidate::new(threads, &combination)? {
            candidate.choose_writes(&mut Vec::new(), &mut behaviour);
        }
        if stop_at_fault && behaviour.fault.is_some() {
            break;
        }
    }
    Ok(behaviour)
}

/// One trace of each thread.
struct Candidate {
    /// Thread by thread, in program order. Accesses to a location that only one thread uses are left out.
    events: Vec<Event>,
    threads: Vec<usize>,
    /// The pairs that are morally strong: of one thread, or each within the other's scope.
    strong: Relation,
    /// Program order and barriers.
    order: Relation,
    /// Each contested location, with its events.
    locations: Vec<(Location, u64)>,
    /// The final values of the other locations.
    settled: Vec<(Location, Word)>,
    /// What is wrong with it, if it can happen.
    fault: Option<String>,
}

impl Candidate {
    /// `None` if some value that is read is never written.
    fn new(threads: &[Thread], traces: &[&Trace]) -> Result<Option<Self>, String> {
        let all =
            || traces.iter().enumerate().flat_map(|(thread, trace)| trace.events.iter().map(move |e| (thread, e)));
        let others = |thread, location| all().filter(move |other| other.0 != thread && other.1.location == location);
        let is_met = |(thread, read): (usize, &Event)| others(thread, read.location).any(|w| w.1.written == read.read);
        if !all().filter(|entry| entry.1.is_foreign).all(is_met) {
            return Ok(None);
        }
        let mut fault = None;
        for trace in traces {
            match &trace.halt {
                Some(Halt::Unknown(what)) => return Err(what.clone()),
                Some(Halt::Undefined(what)) => fault = Some(what.clone()),
                _ => {}
            }
        }
        let is_written = |location| all().any(|other| other.1.location == location && other.1.written.is_some());
        if let Some((_, load)) = all().find(|entry| entry.1.is_invariant && is_written(entry.1.location)) {
            fault = Some(format!("an invariant load of {}, which is written", load.location));
        }
        let (kept, private): (Vec<_>, Vec<_>) =
            all().partition(|&(thread, event)| !event.is_access() || others(thread, event.location).next().is_some());
        if kept.len() > 64 {
            return Err("more than 64 events".into());
        }
        let last_writes = private.iter().rev().filter_map(|(_, event)| Some((event.location, event.written?)));
        let settled = last_writes.unique_by(|write| write.0).collect();
        let (owners, events): (Vec<usize>, Vec<Event>) =
            kept.into_iter().map(|(thread, &event)| (thread, event)).unzip();

        let set = |holds: &dyn Fn(usize) -> bool| (0..events.len()).filter(|&e| holds(e)).map(|e| 1 << e).sum::<u64>();
        let distance = |a: usize, b: usize| threads[a].position.distance.max(threads[b].position.distance);
        let includes = |a: usize, b: usize| {
            events[a].ordering != Ordering::Plain && events[a].scope >= distance(owners[a], owners[b])
        };
        let strong = |a: usize| set(&|b| owners[a] == owners[b] || includes(a, b) && includes(b, a));
        let mut order = (0..events.len()).map(|a| set(&|b| owners[a] == owners[b] && a < b)).collect_vec();
        let barriers = |thread| members(set(&|e| owners[e] == thread && events[e].barrier.is_some()));
        for (one, other) in (0..threads.len()).cartesian_product(0..threads.len()) {
            if one == other || distance(one, other) > Scope::Block {
                continue;
            }
            if !barriers(one).map(|e| events[e].barrier).eq(barriers(other).map(|e| events[e].barrier)) {
                fault = fault.or(Some("a barrier that not all threads of the block reach".into()));
            }
            for (arrival, wait) in
                barriers(one).zip(barriers(other)).filter(|pair| owners.get(pair.1 + 1) == Some(&other))
            {
                extend(&mut order, arrival, wait + 1);
            }
        }
        let contested = events.iter().filter(|event| event.is_access()).map(|event| event.location).sorted().dedup();
        let locations = contested.map(|location| (location, set(&|e| events[e].location == location))).collect();
        let strong = (0..events.len()).map(strong).collect();
        Ok(Some(Self { events, threads: owners, strong, order, locations, settled, fault }))
    }

    fn beside(&self, event: usize) -> impl Iterator<Item = usize> + Clone {
        let location = self.events[event].location;
        (0..self.events.len()).filter(move |&other| other != event && self.events[other].location == location)
    }

    /// Picks the write that each further event reads from. `None` is the initial value, or no read.
    fn choose_writes(&self, sources: &mut Vec<Option<usize>>, behaviour: &mut Behaviour) {
        let read = sources.len();
        let Some(event) = self.events.get(read) else { return self.synchronize(sources, behaviour) };
        let is_own = |&write: &usize| self.threads[write] == self.threads[read];
        let writes = self.beside(read).filter(|&write| event.read.is_some() && self.events[write].written.is_some());
        let own = writes.clone().filter(|write| is_own(write) && *write < read).last();
        let others = writes.filter(|write| !is_own(write) && self.events[*write].written == event.read);
        for source in (!event.is_foreign).then_some(own).into_iter().chain(others.map(Some)) {
            sources.push(source);
            self.choose_writes(sources, behaviour);
            sources.pop();
        }
    }

    /// Lets each release pattern synchronize with the acquire patterns that observe it.
    fn synchronize(&self, sources: &[Option<usize>], behaviour: &mut Behaviour) {
        let count = self.events.len();
        // A write is observed by the reads at the end of a chain of atomic updates.
        let mut observers = vec![0; count];
        for (read, write) in sources.iter().enumerate().filter_map(|(read, &write)| Some((read, write?))) {
            if relates(&self.strong, write, read) {
                extend(&mut observers, write, read);
            }
        }
        if has_cycle(&observers) {
            return;
        }
        let mut base = self.order.clone();
        let is_strong = |event: &usize| self.events[*event].ordering != Ordering::Plain;
        // The fences of an access's thread, and its accesses to that location.
        let pattern = |access: usize| {
            let fits = move |other: &Event| !other.is_access() || other.location == self.events[access].location;
            (0..count).filter(move |&other| self.threads[other] == self.threads[access] && fits(&self.events[other]))
        };
        for write in (0..count).filter(is_strong) {
            for read in members(observers[write]).filter(is_strong) {
                for first in pattern(write).filter(|&first| first <= write && self.events[first].ordering.releases()) {
                    let lasts = pattern(read).filter(|&last| last >= read && self.events[last].ordering.acquires());
                    for last in lasts.filter(|&last| self.threads[first] != self.threads[last]) {
                        if relates(&self.strong, first, last) {
                            extend(&mut base, first, last);
                        }
                    }
                }
            }
        }
        if !has_cycle(&base) {
            self.order_fences(base, &observers, sources, behaviour);
        }
    }

    /// Orders every morally strong pair of `seq_cst` fences, in each way that causality allows.
    fn order_fences(&self, base: Relation, observers: &[u64], sources: &[Option<usize>], behaviour: &mut Behaviour) {
        let fences = (0..self.events.len()).filter(|&event| self.events[event].ordering == Ordering::SeqCst);
        let is_open = |&(a, b): &_| relates(&self.strong, a, b) && !relates(&base, a, b) && !relates(&base, b, a);
        let Some((a, b)) = fences.tuple_combinations().find(is_open) else {
            let causes = |event| members(observers[event]).fold(base[event], |set, observer| set | base[observer]);
            return self.judge(&(0..base.len()).map(causes).collect_vec(), sources, behaviour);
        };
        for (first, second) in [(a, b), (b, a)] {
            let mut base = base.clone();
            extend(&mut base, first, second);
            self.order_fences(base, observers, sources, behaviour);
        }
    }

    /// Given causality, the other axioms each speak of one location.
    fn judge(&self, causality: &[u64], sources: &[Option<usize>], behaviour: &mut Behaviour) {
        let mut finals = Vec::new();
        for &(location, accesses) in &self.locations {
            let writes = members(accesses).filter(|&event| self.events[event].written.is_some()).map(|e| 1 << e).sum();
            let mut values = BTreeSet::new();
            coherence_orders(&mut Vec::new(), writes, causality, &mut |order| {
                let last = order.last().map_or(location.initial(), |&last| self.events[last].written.flatten());
                if !values.contains(&(location, last)) && self.is_coherent(accesses, order, causality, sources) {
                    values.insert((location, last));
                }
            });
            if values.is_empty() {
                return;
            }
            finals.push(values);
        }
        if behaviour.fault.is_none() {
            behaviour.fault = self.fault.clone().or_else(|| self.race(causality));
        }
        for contested in finals.iter().map(|values| values.iter().copied()).multi_cartesian_product() {
            behaviour.add_outcome(contested.into_iter().chain(self.settled.iter().copied()));
        }
    }

    fn is_coherent(&self, accesses: u64, order: &[usize], causality: &[u64], sources: &[Option<usize>]) -> bool {
        let mut communication: Vec<(usize, usize)> = order.iter().copied().tuple_combinations().collect();
        for read in members(accesses).filter(|&event| self.events[event].read.is_some()) {
            let source = sources[read];
            let later = &order[order.iter().position(|&write| Some(write) == source).map_or(0, |at| at + 1)..];
            // Causality: a read sees no write that it causes, and misses none that causes it.
            if source.is_some_and(|write| relates(causality, read, write))
                || later.iter().any(|&write| write != read && relates(causality, write, read))
            {
                return false;
            }
            communication.extend(source.map(|write| (write, read)));
            communication.extend(later.iter().filter(|&&write| write != read).map(|&write| (read, write)));
        }
        // Sequential consistency per location. An update is one event, so this is also its atomicity.
        let program = members(accesses).collect_vec().into_iter().tuple_windows();
        let program = program.filter(|&(a, b)| self.threads[a] == self.threads[b]);
        let mut closure = vec![0; self.events.len()];
        for (a, b) in communication.into_iter().filter(|&(a, b)| relates(&self.strong, a, b)).chain(program) {
            extend(&mut closure, a, b);
        }
        !has_cycle(&closure)
    }

    fn race(&self, causality: &[u64]) -> Option<String> {
        let is_ordered = |a, b| relates(&self.strong, a, b) || relates(causality, a, b) || relates(causality, b, a);
        let writes = (0..self.events.len()).filter(|&event| self.events[event].written.is_some());
        let (a, b) = writes.flat_map(|a| self.beside(a).map(move |b| (a, b))).find(|&(a, b)| !is_ordered(a, b))?;
        let other = if self.events[b].written.is_some() { "write" } else { "read" };
        let (location, first, second) = (self.events[a].location, self.threads[a], self.threads[b]);
        Some(format!("a data race on {location}, between a write of thread {first} and a {other} of thread {second}"))
    }
}

/// Coherence: every order of the remaining writes in which none comes before one that causes it.
fn coherence_orders(order: &mut Vec<usize>, remaining: u64, causality: &[u64], visit: &mut dyn FnMut(&[usize])) {
    if remaining == 0 {
        return visit(order);
    }
    for next in members(remaining).filter(|&next| members(remaining).all(|other| !relates(causality, other, next))) {
        order.push(next);
        coherence_orders(order, remaining & !(1 << next), causality, visit);
        order.pop();
    }
}
