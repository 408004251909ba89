//! Happens-before, summarized for a whole function: whose writes can a thread come to see, and where?
//!
//! A race-free read sees another thread's write only if a release follows that write and an acquire precedes the
//! read. The other thread runs this same kernel, unless an acquire wider than the block lets in code that we cannot
//! see. Every answer is by object alone, since two threads give the same name different values.

use super::idioms::{plain_flags, skipped_barrier};
use super::{Context, Flow, Object, Origin, Origins, Place, Places};
use crate::effects::{Effects, Lanes, Reach, Spaces};
use crate::{Body, Map, Op, Safeguard, Scope, Set, Space, Value};
use std::collections::BTreeMap;

/// NVPTX's address space for the shared memory of any block of the cluster.
const CLUSTER_SHARED: Space = Space(7);

/// Why memory may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clobber {
    /// This instruction writes it, in some thread.
    Write(Value),
    /// This instruction synchronizes with code outside the kernel.
    Foreign(Value),
    /// The function is no kernel, so its callers and their other threads are unknown.
    UnknownPeers,
}

/// An instruction, with enough of its position to tell what may run before what.
#[derive(Clone, Copy)]
struct Event {
    value: Value,
    place: Place,
    position: (u32, u32),
    /// The first position that it can reach: the start of its outermost loop.
    earliest: (u32, u32),
}

impl Event {
    fn new(flow: &Flow, value: Value, place: Place) -> Self {
        let position = (flow.dominators.rank(place.block), place.index);
        let earliest = match flow.loops.around(place.block).last() {
            _ if flow.loops.irreducible => (0, 0),
            Some(outermost) => (flow.dominators.rank(flow.loops[outermost].header), 0),
            None => position,
        };
        Self { value, place, position, earliest }
    }

    fn may_reach(&self, other: &Self) -> bool {
        self.earliest <= other.position
    }
}

struct Writes {
    origin: Origin,
    first: Event,
    /// Those that another thread may come to see.
    published: Vec<Event>,
}

pub struct Visibility {
    kernel: bool,
    writes: Vec<Writes>,
    acquires: BTreeMap<Value, Event>,
    first_acquire: Option<Event>,
    /// The acquires and the releases.
    synchronizing: Map<Value, Event>,
    /// Acquires that can observe other kernels or the host.
    wide_acquires: Set<Value>,
    /// One of those whose thread may pass on what it saw.
    relayed_acquire: Option<Value>,
    /// Any acquire or release that involves other kernels or the host.
    wide_sync: Option<Value>,
    /// Whether all threads pass the same barriers together, and nothing else synchronizes.
    only_aligned_barriers: bool,
    skipped_barrier: Option<Value>,
    unknown_operation: Option<Value>,
    /// An atomic or volatile access that may be to global memory.
    global_signal: Option<Value>,
    /// Each object in global memory that is polled, with one such read.
    polled: Vec<(Origin, Value)>,
    /// The first and the last write that may be to global memory.
    global_writes: Option<(Event, Event)>,
    /// `noalias readonly` parameters, which no code writes while the function runs.
    frozen: Set<Object>,
}

/// The plain reads before a fence that may be of a flag. That is a race, but it works, and is left working.
fn flags_before_fences(
    context: Context,
    body: &Body,
    flow: &Flow,
    places: &Places,
    origins: &Origins,
    events: &[(Event, Effects)],
) -> Vec<(Event, Origin)> {
    let fences = events
        .iter()
        .filter(|(event, effects)| matches!(body[event.value].op, Op::Fence(_)) && effects.sync.ordering.acquires());
    let fences = fences.map(|entry| entry.0);
    let Some((first, last)) = fences.clone().min_by_key(|fence| fence.earliest).zip(fences.clone().next_back()) else {
        return Vec::new();
    };
    let event = |value| Some(Event::new(flow, value, places.get(value)?));
    let flags = plain_flags(context, body, origins, |load| event(load).is_some_and(|load| first.may_reach(&load)));
    let with_origin =
        |flag: Event| Some((flag, origins.reached(body, flag.value, context.effects.of(body, flag.value).reads)?));
    flags.into_iter().filter_map(event).filter(|flag| flag.may_reach(&last)).filter_map(with_origin).collect()
}

impl Visibility {
    pub fn new(context: Context, body: &Body, flow: &Flow, places: &Places, origins: &Origins) -> Self {
        let insts = flow.dominators.order().iter().flat_map(|&block| &body[block].insts);
        let events: Vec<_> = insts
            .map(|&value| (value, context.effects.of(body, value)))
            .filter(|(value, effects)| effects.touches_memory() && !body[*value].op.is_plain_load())
            .filter_map(|(value, effects)| Some((Event::new(flow, value, places.get(value)?), effects)))
            .collect();
        let last_release = events.iter().rfind(|(_, effects)| effects.sync.ordering.releases()).map(|entry| entry.0);
        let released = |event: &Event| last_release.is_some_and(|release| event.may_reach(&release));
        // A thread that writes and exits counts as arrived at the barriers that it missed, and real code relies on it.
        let after_releases = last_release.map(|release| body.reachable(&[release.place.block], None));
        let published = |event: &Event| {
            released(event)
                || after_releases
                    .as_ref()
                    .is_some_and(|blocks| Safeguard::ExitedWriter.stops(!blocks.contains(&event.place.block)))
        };
        let is_global = |event: &Event, reach| {
            origins.reached(body, event.value, reach).is_some_and(|origin| origin.spaces.contains(Spaces::GLOBAL))
        };
        let polls = || events.iter().filter(|(event, effects)| effects.polls() && is_global(event, effects.reads));
        let flags = flags_before_fences(context, body, flow, places, origins, &events);
        let global_flag = flags
            .iter()
            .filter(|flag| flag.1.spaces.contains(Spaces::GLOBAL))
            .map(|flag| flag.0)
            .min_by_key(|flag| flag.earliest);
        let first_poll = polls().map(|entry| entry.0).chain(global_flag).min_by_key(|poll| poll.earliest);
        let flags: Set<Origin> = flags.into_iter().map(|flag| flag.1).collect();

        let mut seen = Set::default();
        let polled = polls()
            .filter(|entry| entry.1.sync.scope > Scope::Block)
            .filter_map(|(poll, effects)| Some((origins.reached(body, poll.value, effects.reads)?, poll.value)));
        let polled = polled.filter(|entry| seen.insert(entry.0)).collect();
        let signals = |(event, effects): &&(Event, Effects)| {
            (effects.sync.is_atomic() || effects.sequenced)
                && (is_global(event, effects.reads) || is_global(event, effects.writes))
        };
        let global_writes =
            || events.iter().filter(|(event, effects)| is_global(event, effects.writes)).map(|entry| entry.0);

        let params = (0..).zip(&context.function.params);
        let frozen = params.filter(|(_, param)| param.attributes.has("noalias") && param.attributes.has("readonly"));
        let barriers = events.iter().filter(|entry| matches!(entry.1.lanes, Lanes::Barrier { .. }));
        let mut barriers: Vec<_> = barriers.map(|(event, _)| (event.place.block, event.value)).collect();
        barriers.dedup_by_key(|entry| entry.0);
        let skipped_barrier = skipped_barrier(context, body, flow, places, origins, &barriers);
        let mut all = Self {
            kernel: context.function.kernel,
            writes: Vec::new(),
            acquires: BTreeMap::new(),
            first_acquire: None,
            synchronizing: Map::default(),
            wide_acquires: Set::default(),
            relayed_acquire: None,
            wide_sync: None,
            only_aligned_barriers: skipped_barrier.is_none(),
            skipped_barrier,
            polled,
            unknown_operation: events
                .iter()
                .find(|entry| entry.1 == Effects::UNKNOWN)
                .map(|entry| entry.0.value)
                .or_else(|| {
                    body.values.iter().find(|entry| entry.1.ty.space() == Some(CLUSTER_SHARED)).map(|entry| entry.0)
                }),
            global_signal: events.iter().find(signals).map(|entry| entry.0).or(global_flag).map(|signal| signal.value),
            global_writes: global_writes().min_by_key(|write| write.earliest).zip(global_writes().next_back()),
            frozen: frozen.map(|(index, _)| Object::OwnParam(index)).collect(),
        };
        let mut by_origin = Map::<Origin, usize>::default();
        for &(event, effects) in &events {
            if let Some(origin) = origins.reached(body, event.value, effects.writes) {
                let index = *by_origin.entry(origin).or_insert(all.writes.len());
                if index == all.writes.len() {
                    all.writes.push(Writes { origin, first: event, published: Vec::new() });
                }
                let writes = &mut all.writes[index];
                if event.earliest < writes.first.earliest {
                    writes.first = event;
                }
                let is_flag = || flags.iter().any(|&flag| origins.may_alias(flag, origin));
                writes.published.extend(Some(event).filter(|event| published(event) || is_flag()));
            }
            if !effects.synchronizes() {
                continue;
            }
            all.synchronizing.insert(event.value, event);
            all.only_aligned_barriers &= effects.lanes == Lanes::Barrier { aligned: true };
            let is_fence = effects.reads == Reach::Nothing && effects.writes == Reach::Nothing;
            let wide = effects.sync.scope > Scope::Block
                && (is_fence || is_global(&event, effects.reads) || is_global(&event, effects.writes));
            all.wide_sync = all.wide_sync.or(wide.then_some(event.value));
            if effects.sync.ordering.acquires() {
                all.acquires.insert(event.value, event);
                all.first_acquire.get_or_insert(event);
                // A fence acquires through an earlier poll: its own thread's, or one that a barrier passes on.
                let polled = first_poll.is_some_and(|poll| poll.may_reach(&event) || released(&poll));
                if wide && (!is_fence || polled) {
                    all.wide_acquires.insert(event.value);
                    all.relayed_acquire = all.relayed_acquire.or(released(&event).then_some(event.value));
                }
            }
        }
        all
    }

    /// A barrier that some warps may reach while others wait at another.
    pub fn skipped_barrier(&self) -> Option<Value> {
        self.skipped_barrier
    }

    pub fn unknown_operation(&self) -> Option<Value> {
        self.unknown_operation
    }

    /// An access through which a fence may reach threads of other blocks.
    pub fn global_signal(&self, fence: Value) -> Option<Value> {
        let at = self.synchronizing.get(&fence)?;
        // Old code publishes with a fence and a plain flag. That is a race, but it works, and is left working.
        let flag = self.global_writes.filter(|(first, last)| first.may_reach(at) && at.may_reach(last));
        self.global_signal.or(flag.map(|(_, last)| last.value))
    }

    /// Whether it is constant by declaration.
    fn is_frozen(&self, origin: Origin) -> bool {
        origin.spaces == Spaces::CONSTANT || self.kernel && origin.object.is_some_and(|o| self.frozen.contains(&o))
    }

    fn writes_to<'a>(&'a self, origins: &'a Origins, origin: Origin) -> impl Iterator<Item = &'a Writes> {
        self.writes.iter().filter(move |writes| origins.may_alias(writes.origin, origin))
    }

    /// Whether code outside the kernel can write it. A `noalias` parameter excludes that, unless the kernel itself
    /// writes through it: such code shares the parameter among its threads, and may with others.
    fn is_exposed(&self, origins: &Origins, origin: Origin) -> bool {
        let is_own = matches!(origin.object, Some(Object::OwnParam(_)));
        origin.spaces.contains(Spaces::GLOBAL)
            && (!is_own || Safeguard::SharedNoalias.stops(self.writes_to(origins, origin).next().is_some()))
    }

    /// Another thread's write to `origin` that may become visible at an acquire.
    pub fn imported_at(&self, flow: &Flow, origins: &Origins, acquire: Value, origin: Origin) -> Option<Clobber> {
        if origin.is_private() || self.is_frozen(origin) {
            return None;
        }
        if Safeguard::UnknownPeers.stops(!self.kernel) {
            return Some(Clobber::UnknownPeers);
        }
        let at = self.acquires.get(&acquire)?;
        // All threads pass an aligned barrier together, so what only follows it has not happened yet.
        let is_later = |write: &Event| {
            self.only_aligned_barriers && !write.may_reach(at) && flow.dominators.precedes(at.place, write.place)
        };
        // And what comes before all barriers has been visible since the first.
        let first = self
            .first_acquire
            .filter(|first| self.only_aligned_barriers && flow.dominators.precedes(first.place, at.place));
        let is_earlier = |write: &Event| first.is_some_and(|first| !first.may_reach(write) && write.may_reach(&first));
        let own = self
            .writes_to(origins, origin)
            .flat_map(|writes| &writes.published)
            .find(|write| !is_later(write) && !is_earlier(write));
        let foreign = if self.wide_acquires.contains(&acquire) {
            Safeguard::ForeignAcquire.finds(Some(acquire))
        } else {
            Safeguard::RelayedAcquire.finds(self.relayed_acquire)
        };
        Safeguard::PublishedWrite
            .finds(own)
            .map(|write| Clobber::Write(write.value))
            .or(foreign.filter(|_| self.is_exposed(origins, origin)).map(Clobber::Foreign))
    }

    /// A write to `origin` at any time while the kernel runs.
    pub fn written_ever(&self, origins: &Origins, origin: Origin) -> Option<Clobber> {
        if self.is_frozen(origin) {
            return None;
        }
        if Safeguard::UnknownPeers.stops(!self.kernel) {
            return Some(Clobber::UnknownPeers);
        }
        let own = self.writes_to(origins, origin).next().map(|writes| Clobber::Write(writes.first.value));
        // Who polls a word expects other code to write it.
        let poll = || self.polled.iter().find(|entry| origins.may_alias(entry.0, origin)).map(|entry| entry.1);
        Safeguard::WrittenEver.finds(own).or(Safeguard::WideSynchronization
            .finds(self.wide_sync.or_else(poll))
            .filter(|_| self.is_exposed(origins, origin))
            .map(Clobber::Foreign))
    }

    /// A write to `origin` that may happen between the kernel's start and a load.
    pub fn written_before(
        &self,
        flow: &Flow,
        origins: &Origins,
        load: Value,
        place: Place,
        origin: Origin,
    ) -> Option<Clobber> {
        let clobber = self.written_ever(origins, origin)?;
        if !self.kernel {
            return Some(clobber);
        }
        let at = Event::new(flow, load, place);
        let own = self.writes_to(origins, origin).find(|writes| writes.first.may_reach(&at));
        Safeguard::WrittenBefore.finds(own).map(|writes| Clobber::Write(writes.first.value)).or_else(|| {
            let mut earlier = self.acquires.values().filter(|acquire| acquire.may_reach(&at));
            earlier.find_map(|acquire| self.imported_at(flow, origins, acquire.value, origin))
        })
    }
}
