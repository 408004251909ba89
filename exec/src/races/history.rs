//! The earlier accesses to each word, against which a new one is checked.
//!
//! An access is forgotten only when a later one stands in for it: whatever would race with the first then races with
//! the second. So the first race of a run is never missed.

use super::{Clock, Reach};
use crate::code::{Pc, lanes};
use crate::limits;
use warpsat_ir::{Set, Update};

pub(crate) const WORD: usize = 4;
/// How many accesses of other kinds a new one looks past, for one that it repeats.
const LOOK_BACK: u32 = 8;

/// The heads of two lists of records, newest first. 0 ends a list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    writes: u32,
    reads: u32,
}

/// What kind of access it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Class {
    /// How it writes, if it does. A store exchanges.
    pub update: Option<Update>,
    /// `None` for a plain access.
    pub reach: Option<Reach>,
    /// Whether it is atomic and the thread uses the value that it reads.
    pub observes: bool,
}

pub(crate) struct Accessor<'a> {
    pub warp: u32,
    pub lane: usize,
    pub time: u32,
    pub pc: Pc,
    pub known: &'a Clock,
    pub class: Class,
    /// Whether it writes another value than memory holds.
    pub changes: bool,
}

/// The accesses of some lanes of a warp to some bytes of a word.
#[derive(Clone, Copy)]
struct Record {
    lanes: u64,
    warp: u32,
    time: u32,
    pc: Pc,
    next: u32,
    bytes: u8,
    class: Class,
    /// Whether the rest of the list has the same class and bytes.
    uniform: bool,
    /// Whether it and the rest of the list are all atomic with every thread, and use no value.
    blind: bool,
}

pub(crate) enum Obstacle {
    /// With this earlier access.
    Race {
        warp: u32,
        lane: usize,
        pc: Pc,
        writes: bool,
    },
    TooManyRecords,
}

/// Plain reads that race, each as its warp, lane, time and the address of its word.
pub(crate) type RacyReads = Set<(u32, usize, u32, u64)>;

pub(crate) struct History {
    records: Vec<Record>,
    free: Vec<u32>,
    warps_per_block: u32,
    /// If present, a race in which one side is a plain read is noted here instead of stopping the launch.
    pub racy_reads: Option<RacyReads>,
    /// Whether an atomic read that is used was not ordered with a write.
    pub depends_on_schedule: bool,
}

impl Class {
    fn is_plain_read(self) -> bool {
        self.update.is_none() && self.reach.is_none()
    }

    /// Whether two atomic updates leave the same value in either order. Sums of floats do, but for rounding.
    fn commutes_with(self, other: Self) -> bool {
        use Update::*;
        match (self.update, other.update) {
            (Some(Add | Sub), Some(Add | Sub)) | (Some(FAdd | FSub), Some(FAdd | FSub)) => true,
            (Some(Exchange | Nand | SubIfAbove | IncWrap | DecWrap), Some(_)) => false,
            (Some(first), Some(second)) => first == second,
            _ => true,
        }
    }
}

impl Record {
    fn is_atomic_with(&self, who: &Accessor, warps_per_block: u32) -> bool {
        self.class.reach.min(who.class.reach).is_some_and(|reach| match reach {
            Reach::Warp => self.warp == who.warp,
            Reach::Block => self.warp / warps_per_block == who.warp / warps_per_block,
            Reach::Launch => true,
        })
    }

    /// The first lane whose access does not happen before this one.
    #[inline]
    fn unordered_lane(&self, who: &Accessor) -> Option<usize> {
        let others = if self.warp == who.warp { self.lanes & !(1 << who.lane) } else { self.lanes };
        if others == 0 { None } else { who.known.first_unknown(self.warp, others, self.time) }
    }
}

impl History {
    pub fn new(warps_per_block: u32, tolerates_racy_reads: bool) -> Self {
        let class = Class { update: None, reach: None, observes: false };
        let end = Record { lanes: 0, warp: 0, time: 0, pc: 0, next: 0, bytes: 0, class, uniform: true, blind: true };
        let racy_reads = tolerates_racy_reads.then(Set::default);
        Self { records: vec![end], free: Vec::new(), warps_per_block, racy_reads, depends_on_schedule: false }
    }

    /// Checks and records an access to some bytes of the word at `address`. Tells whether it is an atomic write whose
    /// order with another one matters.
    #[inline]
    pub fn access(&mut self, cell: &mut Cell, address: u64, bytes: u8, who: &Accessor) -> Result<bool, Obstacle> {
        let contested = cell.writes != 0 && self.check(cell.writes, address, bytes, who)?;
        if who.class.update.is_none() {
            self.remember(&mut cell.reads, bytes, who)?;
            return Ok(false);
        }
        self.check(cell.reads, address, bytes, who)?;
        if who.class.reach.is_none() {
            self.forget(&mut cell.reads, bytes, |_| true);
            self.forget(&mut cell.writes, bytes, |_| true);
        } else if who.class.observes {
            // A thread that reads an atomic has seen all earlier writes to it, so its own stands in for its peers'.
            let warps = self.warps_per_block;
            let is_peer = |record: &Record| record.class.reach == who.class.reach && record.is_atomic_with(who, warps);
            self.forget(&mut cell.writes, bytes, is_peer);
        }
        self.remember(&mut cell.writes, bytes, who)?;
        Ok(contested)
    }

    fn check(&mut self, head: u32, address: u64, bytes: u8, who: &Accessor) -> Result<bool, Obstacle> {
        let (mut index, mut contested) = (head, false);
        while index != 0 {
            let record = self.records[index as usize];
            index = record.next;
            let reach = record.class.reach.min(who.class.reach);
            let observes = record.class.observes || who.class.observes;
            let same_store = record.class.update == who.class.update && !who.changes;
            let commutes = record.bytes == bytes && (same_store || record.class.commutes_with(who.class));
            let nothing_to_learn = (commutes || contested) && (!observes || self.depends_on_schedule);
            if (record.uniform || record.blind && contested) && reach == Some(Reach::Launch) && nothing_to_learn {
                break;
            }
            let Some(lane) = (record.bytes & bytes != 0).then(|| record.unordered_lane(who)).flatten() else {
                continue;
            };
            match &mut self.racy_reads {
                _ if record.is_atomic_with(who, self.warps_per_block) => {
                    self.depends_on_schedule |= observes;
                    contested |= !commutes && record.class.update.is_some() && who.class.update.is_some();
                }
                Some(reads) if who.class.is_plain_read() => _ = reads.insert((who.warp, who.lane, who.time, address)),
                Some(reads) if record.class.is_plain_read() => {
                    let racing = |&lane: &usize| Record { lanes: 1 << lane, ..record }.unordered_lane(who).is_some();
                    reads.extend(
                        lanes(record.lanes).filter(racing).map(|lane| (record.warp, lane, record.time, address)),
                    );
                }
                _ => {
                    let writes = record.class.update.is_some();
                    return Err(Obstacle::Race { warp: record.warp, lane, pc: record.pc, writes });
                }
            }
        }
        Ok(contested)
    }

    #[inline]
    fn remember(&mut self, head: &mut u32, bytes: u8, who: &Accessor) -> Result<(), Obstacle> {
        let alike = |record: &Record| record.class == who.class && record.bytes == bytes;
        let (mut index, mut previous, mut passed) = (*head, None, 0);
        while index != 0 && passed < LOOK_BACK {
            let record = &mut self.records[index as usize];
            let (next, same_moment) = (record.next, record.warp == who.warp && record.time == who.time);
            let same_peers = record.warp == who.warp || matches!(who.class.reach, None | Some(Reach::Launch));
            if !alike(record) {
                (previous, passed) = (Some(index), passed + 1);
            } else if same_moment && (record.pc == who.pc || record.lanes >> who.lane & 1 == 1) {
                record.lanes |= 1 << who.lane;
                return Ok(());
            } else if same_peers && record.unordered_lane(who).is_none() {
                self.unlink(head, previous, index);
            } else {
                break;
            }
            index = next;
        }
        let older = &self.records[*head as usize];
        let uniform = *head == 0 || older.uniform && alike(older);
        let blind = older.blind && who.class.reach == Some(Reach::Launch) && !who.class.observes;
        let Accessor { warp, time, pc, class, .. } = *who;
        let record = Record { lanes: 1 << who.lane, warp, time, pc, next: *head, bytes, class, uniform, blind };
        *head = self.free.pop().unwrap_or(self.records.len() as u32);
        match self.records.get_mut(*head as usize) {
            Some(place) => *place = record,
            None if *head as usize >= limits::REMEMBERED_ACCESSES => return Err(Obstacle::TooManyRecords),
            None => self.records.push(record),
        }
        Ok(())
    }

    fn unlink(&mut self, head: &mut u32, previous: Option<u32>, index: u32) {
        let next = self.records[index as usize].next;
        *previous.map_or(head, |previous| &mut self.records[previous as usize].next) = next;
        self.free.push(index);
    }

    fn forget(&mut self, head: &mut u32, bytes: u8, applies: impl Fn(&Record) -> bool) {
        let (mut index, mut previous) = (*head, None);
        while index != 0 {
            let record = &mut self.records[index as usize];
            let next = record.next;
            if applies(record) {
                record.bytes &= !bytes;
                record.uniform = false;
            }
            if record.bytes == 0 {
                self.unlink(head, previous, index);
            } else {
                previous = Some(index);
            }
            index = next;
        }
    }

    /// Forgets the accesses to memory that no longer exists.
    pub fn discard(&mut self, cells: Vec<Cell>) {
        for mut cell in cells {
            self.forget(&mut cell.reads, u8::MAX, |_| true);
            self.forget(&mut cell.writes, u8::MAX, |_| true);
        }
    }
}
