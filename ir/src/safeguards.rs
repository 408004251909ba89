//! The conditions that keep rewrites legal, by name.
//!
//! With the feature `waivers`, which only tests turn on, one of them can be switched off, to show that some test
//! notices.

macro_rules! safeguards {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Safeguard { $($(#[$doc])* $name),* }

        impl Safeguard {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

safeguards! {
    /// Two pointers into one object may meet.
    SameObject,
    /// A plain parameter may point into any object of its space.
    PlainParameter,
    /// A pointer of unknown origin may point into any object that is not exclusive.
    UnknownPointer,
    /// Or into an exclusive one whose address has escaped.
    Escape,
    /// Offsets are apart only by at least the size of the access.
    AccessSize,
    /// An extended index is known only in its low bits.
    Wraparound,
    /// A name cancels only if it has one value for both accesses.
    Iterations,
    /// A guard speaks only of the groups that it compared.
    GuardedPair,
    /// And only of one run of its loop.
    GuardedRun,

    /// A device function has unknown peers.
    UnknownPeers,
    /// A barrier or acquire shows other threads' writes.
    PublishedWrite,
    /// Also those of a thread that exits before the barrier.
    ExitedWriter,
    /// A thread's own store is the latest only until the thread releases it.
    ReleasedStore,
    /// And only where the word is the thread's own.
    WinningStore,
    /// A wide acquire shows the writes of code that we cannot see.
    ForeignAcquire,
    /// A barrier passes on what any thread has acquired.
    RelayedAcquire,
    /// A `noalias` parameter is shared with other code once the kernel writes through it.
    SharedNoalias,
    /// Memory is read-only only if no thread writes it.
    WrittenEver,
    /// And if no other code can be told to.
    WideSynchronization,
    /// A load is unclobbered only if no write may come before it.
    WrittenBefore,

    /// A branch on a divergent value splits the lanes.
    DivergentBranch,
    /// A phi where divergent arms meet is divergent.
    DivergentJoin,
    /// So is a value after a loop that lanes leave at different times.
    DivergentExit,
    /// So is a load that may be from private memory.
    PrivateLoad,
    /// A barrier or masked operation may regroup the lanes.
    Regrouping,
    /// A masked operation may pair with one in another arm.
    MaskedPairs,

    /// An operation runs anyway only if no path goes around it.
    OtherPath,
    /// And no call before it can end the thread.
    DeadEnd,
    /// And no loop before it can run forever.
    EndlessLoop,
    ZeroDivisor,
    /// The smallest integer divided by -1 overflows.
    DivisionOverflow,
    PoisonDivisor,
    /// A speculated load stays inside its object.
    LoadBounds,
    LoadAlignment,

    /// A store that something may read stays.
    Reader,
    /// So does one that a release, a volatile access or a trap may show.
    Observer,
    /// Or that the end of the function shows.
    FinalValue,
    /// A store overwrites another only if it is at least as wide.
    PartialOverwrite,
    /// An effect leaves a loop only if its address is the same in every iteration.
    VaryingAddress,
    /// And nothing else in the loop may write there.
    OtherWriter,
    /// A store that an earlier one makes needless relies on that one.
    RemovedTwin,

    /// Atomics combine only if nothing uses their results.
    UsedResult,
    /// And the loop ends.
    EndlessAtomics,
    /// And it does not poll.
    Polling,
    /// And the other atomics on that word commute with them.
    OtherUpdate,

    /// A fence covers another only with at least its scope.
    FenceScope,
    /// And at least its ordering.
    FenceOrdering,
    /// And no access between them.
    FenceGap,
    /// A scope narrows only if no thread outside the block can observe it.
    WiderObserver,
    /// A barrier stays between accesses that conflict.
    BarrierConflict,
    /// And where it links this block's accesses with a fence or an atomic.
    BarrierRelay,
    /// And where a barrier in another arm may be waiting for it.
    SiblingBarrier,
    /// And where clocks or cross-lane operations depend on it.
    BarrierTiming,
}

#[cfg(feature = "waivers")]
thread_local! {
    static WAIVED: std::cell::Cell<Option<Safeguard>> = const { std::cell::Cell::new(None) };
}

impl Safeguard {
    /// Whether the safeguard stops a rewrite, given that what it looks for is `present`.
    #[inline]
    pub fn stops(self, present: bool) -> bool {
        #[cfg(feature = "waivers")]
        let present = present && WAIVED.get() != Some(self);
        present
    }

    /// The obstacle that the safeguard has found, if any.
    #[inline]
    pub fn finds<T>(self, obstacle: Option<T>) -> Option<T> {
        obstacle.filter(|_| self.stops(true))
    }

    /// Switches one safeguard off, or all on again, for this thread. The optimizer then miscompiles.
    #[cfg(feature = "waivers")]
    pub fn waive(safeguard: Option<Self>) {
        WAIVED.set(safeguard);
    }
}
