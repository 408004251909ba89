//! The PTX instructions that do more than compute: moves, memory, warps and barriers.

use super::{Assembler, Kind, Statement, elements, literal};
use crate::FaultKind;
use crate::code::{AccessKind, Action, Alignment, Barrier, ExchangeKind, Pointer, Reg, Regs, Special};
use crate::memory::space_of;
use warpsat_ir::evaluate::mask;
use warpsat_ir::{
    Access, Align, Axis, Flags, Index, Named, Opcode, Ordering, Scope, Space, Synchronization, Type, Update,
};

const U64: Kind = Kind::unsigned(64);
/// The modifiers of memory instructions, with those that only advise the caches.
const MEMORY_MODIFIERS: &str = "global shared shared::cta local const volatile weak relaxed acquire release acq_rel cta \
    cluster gpu sys v2 v4 nc ca cg cs lu cv wb wt noftz L1::no_allocate L1::evict_first L1::evict_last L2::64B L2::128B \
    L2::256B add and or xor exch cas inc dec min max";

/// The update that an `atom` names.
pub(in crate::lower) fn update(name: &str, ty: Type, is_signed: bool) -> Option<Update> {
    Some(match (name, matches!(ty, Type::Float(_))) {
        ("exch", _) => Update::Exchange,
        ("add", true) => Update::FAdd,
        ("inc", false) => Update::IncWrap,
        ("dec", false) => Update::DecWrap,
        ("min" | "max", false) if !is_signed => Update::from_word(&format!("u{name}"))?,
        ("add" | "and" | "or" | "xor" | "min" | "max", false) => Update::from_word(name)?,
        _ => return None,
    })
}

impl Statement<'_> {
    fn space(&self) -> Space {
        let space = |word: &&str| Space::from_word(&word.replace("::cta", "").replace("const", "constant"));
        self.modifiers.iter().find_map(space).unwrap_or_default()
    }

    fn synchronization(&self, usual: Ordering) -> Synchronization {
        let scopes = [("cta", Scope::Block), ("cluster", Scope::Cluster), ("sys", Scope::System)];
        let scope = scopes.iter().find(|scope| self.has(scope.0)).map_or(Scope::Device, |scope| scope.1);
        Synchronization::new(self.modifiers.iter().find_map(|word| Ordering::from_word(word)).unwrap_or(usual), scope)
    }
}

impl Assembler<'_, '_> {
    pub(super) fn instruction(&mut self, statement: &Statement) -> Option<()> {
        let (operands, kind) = (&statement.operands[..], statement.kinds.last().copied());
        match (statement.name, operands) {
            ("nanosleep" | "prefetch" | "prefetchu", _) => {}
            ("pmevent", _) => self.out.emit(Action::Event),
            ("exit", []) => self.out.emit(Action::Exit),
            ("trap", []) => self.out.stop(FaultKind::Trap, "the kernel traps"),
            ("membar" | "fence", []) => {
                statement.only("cta cluster gl gpu sys sc acq_rel acquire release")?;
                self.out.emit(Action::Fence(statement.synchronization(Ordering::SeqCst)));
            }
            ("bar" | "barrier", _) if !statement.has("warp") => self.barrier(statement)?,
            ("ld" | "ldu" | "st" | "atom" | "red", _) => self.memory(statement, kind?)?,
            ("bar" | "activemask" | "shfl" | "vote" | "match" | "redux" | "elect", _) => {
                self.across_lanes(statement)?
            }
            ("mov", &[to, from]) => {
                let (kind, to, from) = (kind?, elements(to), elements(from));
                let part = |parts: &[&str]| match parts.len() {
                    1 => Some(kind),
                    count @ (2 | 4) if kind.bits >= 16 => Some(Kind::unsigned(kind.bits / count as u32)),
                    _ => None,
                };
                let (source, result) = (part(&from)?, part(&to)?);
                let pieces: Vec<_> =
                    from.iter().map(|from| Some((self.source(from, source)?, source.bits))).collect::<Option<_>>()?;
                let values = self.out.repack(&pieces, to.iter().map(|_| result.bits));
                to.iter().zip(values).try_for_each(|(to, value)| self.assign(to, value, result))?;
            }
            ("cvta", &[to, from]) => {
                statement.only("to global shared local const")?;
                let spaces = if statement.has("to") {
                    (Space::GENERIC, statement.space())
                } else {
                    (statement.space(), Space::GENERIC)
                };
                let address = self.source(from, U64)?;
                let address = self.out.cast_space(address, spaces.0, spaces.1);
                self.assign(to, address, U64)?;
            }
            ("isspacep", &[to, from]) => {
                statement.only("global shared local")?;
                let (address, space) = (self.source(from, U64)?, statement.space());
                let answer = self.out.formula(&[address], move |[address, ..]| (space_of(address) == space).into());
                self.assign(to, answer, Kind::PREDICATE)?;
            }
            ("selp", &[to, first, second, condition]) => {
                let (first, second) = (self.source(first, kind?)?, self.source(second, kind?)?);
                let condition = self.source(condition, Kind::PREDICATE)?;
                let chosen = self.out.select(condition, first, second);
                self.assign(to, chosen, kind?)?;
            }
            ("setp", _) => self.comparison(statement, kind?)?,
            ("cvt", _) => self.conversion(statement)?,
            _ if kind?.format.is_some() => self.float(statement, kind?)?,
            _ => self.integer(statement, kind?)?,
        }
        Some(())
    }

    pub(super) fn special_register(&mut self, name: &str) -> Option<Reg> {
        if let Some((index, axis)) = name.split_once('.') {
            return Some(self.out.special(Special::Index(Index::from_word(index)?, Axis::from_word(axis)?)));
        }
        let lanes: fn(u64) -> u64 = match name {
            "laneid" => return Some(self.out.special(Special::Lane)),
            "warpid" => return Some(self.out.special(Special::Warp)),
            "dynamic_smem_size" => return Some(self.out.special(Special::SharedBytes)),
            "clock" | "clock64" | "globaltimer" | "globaltimer_lo" => return Some(self.out.special(Special::Clock)),
            "smid" | "gridid" | "pm0" | "pm1" | "pm2" | "pm3" => return Some(self.out.bits(0)),
            "nsmid" => return Some(self.out.bits(1)),
            "nwarpid" => return Some(self.out.bits(64)),
            "lanemask_eq" => |own| own,
            "lanemask_lt" => |own| own - 1,
            "lanemask_le" => |own| 2 * own - 1,
            "lanemask_ge" => |own| !(own - 1),
            "lanemask_gt" => |own| !(2 * own - 1),
            _ => return None,
        };
        let lane = self.out.special(Special::Lane);
        Some(self.out.formula(&[lane], move |[lane, ..]| lanes(1 << lane) & mask(32)))
    }

    fn address(&mut self, operand: &str, space: Space) -> Option<Pointer> {
        let inside = operand.strip_prefix('[')?.strip_suffix(']')?;
        let (base, offset) = inside.split_once('+').unwrap_or((inside, "0"));
        let (base, offset) = (self.source(base.trim(), U64)?, literal(offset.trim(), U64)?);
        let address = self.out.formula(&[base], move |[base, ..]| base.wrapping_add(offset));
        Some(Pointer { address, space, parameter: None })
    }

    fn memory(&mut self, statement: &Statement, kind: Kind) -> Option<()> {
        statement.only(MEMORY_MODIFIERS)?;
        let atomic = || {
            statement.modifiers.iter().find_map(|name| update(name, kind.ty(), kind.is_signed)).map(AccessKind::Update)
        };
        let (what, to, address, from) = match (statement.name, &statement.operands[..]) {
            ("ld" | "ldu", &[to, address]) => (AccessKind::Load, to, address, ""),
            ("st", &[address, from]) => (AccessKind::Store, "", address, from),
            ("red", &[address, from]) => (atomic()?, "", address, from),
            ("atom", &[to, address, from]) => (atomic()?, to, address, from),
            ("atom", &[to, address, expected, from]) if statement.has("cas") => {
                let failure = statement.synchronization(Ordering::Relaxed).ordering;
                (AccessKind::CompareExchange { expected: self.source(expected, kind)?, failure }, to, address, from)
            }
            _ => return None,
        };
        let (to, from) = (elements(to), elements(from));
        let count = [("v2", 2), ("v4", 4)].iter().find(|vector| statement.has(vector.0)).map_or(1, |vector| vector.1);
        let is_update = !matches!(what, AccessKind::Load | AccessKind::Store);
        let is_pair = kind.format.is_some_and(|format| format.bits() != kind.bits);
        if to.len().max(from.len()) != count || is_update && (is_pair || from.len() != count) || kind.bits < 8 {
            return None;
        }
        let ty = if count == 1 { kind.ty() } else { Type::Vector(kind.ty().lane()?, count as u16) };
        let sync = statement.synchronization(if is_update { Ordering::Relaxed } else { Ordering::Plain });
        let access = Access {
            align: Align::new(u64::from(kind.bits / 8) * count as u64)?,
            volatile: statement.has("volatile"),
            sync,
        };
        let pointer = self.address(address, statement.space())?;
        let operands = from.iter().map(|from| self.source(from, kind)).collect::<Option<Regs>>()?;
        let results = self.out.access(what, pointer, access, ty, operands).ok()?;
        self.out.adjust_access(if statement.has("nc") { Flags::INVARIANT } else { Flags::empty() }, !to.is_empty());
        to.iter().zip(results).try_for_each(|(to, value)| self.assign(to, value, kind))
    }

    fn barrier(&mut self, statement: &Statement) -> Option<()> {
        statement.only("cta sync arrive red popc and or aligned")?;
        let (result, numbers, predicate) = match statement.operands[..] {
            [result, ref numbers @ .., predicate] if statement.has("red") => {
                (result, numbers, Some(self.source(predicate, Kind::PREDICATE)?))
            }
            ref numbers => ("_", numbers, None),
        };
        let id = self.source(numbers.first()?, Kind::U32)?;
        let threads = if let Some(threads) = numbers.get(1) { Some(self.source(threads, Kind::U32)?) } else { None };
        let alignment = match (statement.name == "bar" || statement.has("aligned"), threads) {
            (false, _) => Alignment::None,
            (true, Some(_)) => Alignment::Warp,
            (true, None) => Alignment::Block,
        };
        let tally = predicate.map(|predicate| (predicate, [self.out.fresh(), self.out.fresh()]));
        let waits = !statement.has("arrive");
        self.out.emit(Action::Barrier(Barrier { id, threads, waits, alignment, needs_fences: false, tally }));
        let Some((_, counts)) = tally else { return Some(()) };
        let (all, any) = (statement.has("and"), statement.has("or"));
        let answer =
            self.out.formula(
                &counts,
                move |[yes, no, ..]| if all || any { (if all { no == 0 } else { yes > 0 }).into() } else { yes },
            );
        self.assign(result, answer, Kind::U32)
    }

    fn across_lanes(&mut self, statement: &Statement) -> Option<()> {
        let (name, kind) = (statement.mnemonic, statement.kinds.first().copied().unwrap_or(Kind::U32));
        let (&last, operands) = statement.operands.split_last()?;
        if statement.name == "activemask" {
            let active = self.out.active_lanes();
            return self.assign(last, active, Kind::U32);
        }
        statement.has("sync").then_some(())?;
        let named = self.source(last, Kind::U32)?;
        let mode = statement.modifiers.iter().copied().find(|&mode| mode != "sync").unwrap_or_default();
        let (what, value) = match (statement.name, operands) {
            ("bar", []) => (ExchangeKind::Synchronize { needs_fences: false }, named),
            ("elect", [_]) => (ExchangeKind::Ballot, named),
            ("vote", [_, vote]) => (ExchangeKind::Ballot, self.source(vote, Kind::PREDICATE)?),
            ("match", [_, value]) => (ExchangeKind::Match, self.source(value, kind)?),
            ("redux", [_, value]) if kind.format.is_none() => {
                let sign = if !matches!(mode, "min" | "max") {
                    ""
                } else if kind.is_signed {
                    "s"
                } else {
                    "u"
                };
                let opcode = Opcode::from_name(&format!("{sign}{mode}")).filter(|opcode| opcode.commutes())?;
                (ExchangeKind::Reduce(opcode, kind.ty()), self.source(value, kind)?)
            }
            ("shfl", &[to, value, lane, clamp]) => {
                let mode = ["up", "down", "bfly", "idx"].into_iter().find(|&known| known == mode)?;
                let args =
                    [self.out.special(Special::Lane), self.source(lane, Kind::U32)?, self.source(clamp, Kind::U32)?];
                let source = self.out.formula(&args, move |args| shuffle_source(mode, args).unwrap_or(args[0]));
                let in_range = self.out.formula(&args, move |args| shuffle_source(mode, args).is_some().into());
                let value = self.source(value, Kind::U32)?;
                let [result, _] = self.out.exchange(name, ExchangeKind::Read(source), Some(named), value);
                return self.assign_both(to, result, Kind::U32, in_range);
            }
            _ => return None,
        };
        let [result, members] = self.out.exchange(name, what, Some(named), value);
        let Some(to) = operands.first() else { return Some(()) };
        let all = self.out.plain(Opcode::Eq, Type::I64, &[result, members]);
        let (answer, predicate) = match (statement.name, mode) {
            ("vote", "all") => (all, all),
            ("vote", "any") => (self.out.formula(&[result], |[votes, ..]| (votes != 0).into()), all),
            ("vote", "uni") => (self.out.formula(&[result, all], |[votes, all, ..]| all | u64::from(votes == 0)), all),
            ("match", "all") => (self.out.formula(&[members, all], |[members, all, ..]| members * all), all),
            ("elect", _) => {
                let (first, lane) =
                    (self.out.plain(Opcode::Cttz, Type::I64, &[members]), self.out.special(Special::Lane));
                (first, self.out.plain(Opcode::Eq, Type::I64, &[first, lane]))
            }
            _ => (result, all),
        };
        self.assign_both(to, answer, Kind::U32, predicate)
    }
}

/// The lane that a shuffle reads, unless that is outside the lane's segment.
fn shuffle_source(mode: &str, [lane, operand, clamp, _]: [u64; 4]) -> Option<u64> {
    let (operand, segment) = (operand & 31, clamp >> 8 & 31);
    let bound = lane & segment | clamp & 31 & !segment;
    match mode {
        "up" => lane.checked_sub(operand).filter(|&source| source >= bound),
        "down" => Some(lane + operand).filter(|&source| source <= bound),
        "bfly" => Some(lane ^ operand).filter(|&source| source <= bound),
        _ => Some(lane & segment | operand & !segment).filter(|&source| source <= bound),
    }
}
