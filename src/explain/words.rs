//! Proofs and obstacles as sentences.

use super::Site;
use warpsat_egraph::{Obstacle, Proof};
use warpsat_ir::analysis::{Clobber, Context, Object, Origins};
use warpsat_ir::effects::Lanes;
use warpsat_ir::{Body, Op, Value};

const RESTRICT: &str = "declare the pointers `__restrict__` (`noalias`) if they never overlap";
const READ_ONLY: &str = "declare the pointer `const __restrict__` if nothing writes it during the launch";

pub(super) struct Input<'a> {
    name: &'a str,
    line_starts: Vec<u32>,
}

impl<'a> Input<'a> {
    pub fn new(name: &'a str, text: &str) -> Self {
        Self {
            name,
            line_starts: std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect(),
        }
    }
}

/// Writes one message, and collects the sites that it names.
pub(super) struct Words<'a> {
    pub input: &'a Input<'a>,
    pub context: Context<'a>,
    pub body: &'a Body,
    /// The object that an access goes to.
    pub object: &'a dyn Fn(Value) -> Option<Object>,
    pub sites: Vec<Site>,
    /// The object of the first access that the message names.
    pub subject: Option<Object>,
}

/// [`Words::object`] for a body whose origins are up to date.
pub(super) fn by_origins<'a>(body: &'a Body, origins: &'a Origins) -> impl Fn(Value) -> Option<Object> + 'a {
    |access| origins.of(body[access].args[0]).object
}

/// The last part of a C++ name.
fn plain_name(symbol: &str) -> String {
    let demangled = cpp_demangle::Symbol::new(symbol).ok().and_then(|symbol| symbol.demangle().ok());
    let name = demangled
        .as_deref()
        .map_or(symbol, |name| if name.ends_with(')') { name } else { name.rsplit("::").next().unwrap_or(name) });
    name.escape_debug().to_string()
}

impl Words<'_> {
    /// `(file:line)`, in the user's own code where the instruction was inlined from a header.
    pub fn at(&mut self, value: Value) -> String {
        let (inst, locations) = (&self.body[value], &self.context.effects.module.metadata.locations);
        let chain = std::iter::successors(inst.location.and_then(|id| locations.get(&id)), |location| {
            locations.get(&location.inlined_at?)
        });
        let chain: Vec<_> = chain.take(locations.len()).collect();
        let own = chain.iter().find(|location| {
            Some(&location.file) == chain.last().map(|outermost| &outermost.file) && location.line != 0
        });
        let (file, line) = match own {
            Some(location) => (&*location.file, location.line),
            None => (self.input.name, self.input.line_starts.partition_point(|&start| start <= inst.span.start) as u32),
        };
        self.sites.push(Site { span: inst.span, file: file.into(), line });
        format!("({}:{line})", file.rsplit(['/', '\\']).next().unwrap_or(file).escape_debug())
    }

    /// Such as "load of `ticket` (k.cu:14)".
    pub fn name(&mut self, value: Value) -> String {
        let (inst, module) = (&self.body[value], self.context.effects.module);
        let effects = self.context.effects.of(self.body, value);
        if self.sites.is_empty() {
            self.subject = inst.op.access().and_then(|_| (self.object)(value));
        }
        let access = |noun: &str, preposition: &str| {
            let noun = if inst.op.access().is_some_and(|access| access.volatile) {
                format!("volatile {noun}")
            } else {
                noun.into()
            };
            let object = match (self.object)(value) {
                Some(Object::Variable(id)) => format!("`{}`", plain_name(&module.variables[id].symbol.name)),
                Some(Object::Param(index) | Object::OwnParam(index)) => {
                    // Compilers number the parameters in PTX, behind the whole mangled name.
                    let numbered = format!("{}_param_{index}", self.context.function.symbol.name);
                    match self.body[self.body.params[index as usize]].name.as_deref().filter(|&name| name != numbered) {
                        Some(name) => format!("`{}`", name.escape_debug()),
                        None => format!("parameter {index}"),
                    }
                }
                Some(Object::Alloca(_)) => "a local variable".into(),
                Some(Object::Extern) | None => return noun,
            };
            format!("{noun} {preposition} {object}")
        };
        let noun = match inst.op {
            Op::Load(_) if !effects.sync.is_atomic() => access("load", "of"),
            Op::Store(_) if !effects.sync.is_atomic() => access("store", "to"),
            op if op.access().is_some() => access("atomic", "on"),
            Op::Asm(_) => "asm".into(),
            Op::Branch | Op::Switch | Op::Jump => "branch".into(),
            Op::Return | Op::Unreachable => "exit".into(),
            _ if effects.synchronizes() && !effects.polls() => {
                if matches!(effects.lanes, Lanes::Barrier { .. }) { "barrier" } else { "fence" }.into()
            }
            Op::Call(id) => format!("call of `{}`", plain_name(&module.functions[id].symbol.name)),
            Op::Math(opcode) => format!("`{}`", opcode.name()),
            _ => "operation".into(),
        };
        format!("{noun} {}", self.at(value))
    }

    pub fn proof(&mut self, proof: Proof) -> String {
        match proof {
            Proof::Evident => "the addresses are equal",
            Proof::NoAccess | Proof::Undisturbed => "nothing on the way can change it or see it",
            Proof::DistinctObjects => "the writes on the way go to other objects",
            Proof::DisjointOffsets => "the writes on the way go to other offsets",
            Proof::Guarded(guard) => {
                return format!(
                    "the guard of the loop {} tests at run time that the accesses are apart",
                    self.at(guard)
                );
            }
            Proof::NeverWritten => "nothing writes it while the kernel runs",
            Proof::NoAcquire => "nothing on the way acquires",
            Proof::NothingImported => "no other thread's write to it can become visible on the way",
            Proof::SameLanes => "the branches on the way are uniform, so the same lanes take part",
            Proof::RunsAnyway => "it would run anyway",
            Proof::CannotFault => "it cannot fail",
            Proof::Overwritten(later) => {
                return format!("the {} overwrites it before anyone can look", self.name(later));
            }
            Proof::OwnStore(store) => {
                return format!("another thread's write before the barrier would race with the {}", self.name(store));
            }
            Proof::Partner(other) => return format!("nothing can tell it and the {} from one", self.name(other)),
            Proof::NeverRead => "nothing reads it",
            Proof::AlreadyHeld => "memory already holds that value",
            Proof::Covered(other) => return format!("the {} beside it orders at least as much", self.name(other)),
            Proof::Stronger => "to order more is always allowed",
            Proof::NoWiderObserver => "no thread outside the block can synchronize with it",
            Proof::OrdersNothing => "no two accesses on its two sides conflict",
        }
        .into()
    }

    /// The obstacle, and what would lift it.
    pub fn obstacle(&mut self, obstacle: Obstacle) -> (String, Option<&'static str>) {
        match obstacle {
            Obstacle::Overlap(other) if self.body[other].op.access().is_none() => (
                format!("the {} may access any memory", self.name(other)),
                Some("inline the call, or drop the asm's \"memory\" clobber if it has no need of it"),
            ),
            Obstacle::Overlap(other) => {
                (format!("the {} may touch the same bytes", self.name(other)), self.restrict(other))
            }
            Obstacle::Import(acquire, Clobber::Foreign(wide)) if wide == acquire => {
                (format!("the {} can show what another kernel or the host wrote", self.name(acquire)), Some(READ_ONLY))
            }
            Obstacle::Import(acquire, clobber) => {
                let acquire = self.name(acquire);
                let (write, remedy) = self.clobber(clobber);
                (format!("{write} can become visible at the {acquire}"), remedy)
            }
            Obstacle::Written(clobber) => {
                let (write, remedy) = self.clobber(clobber);
                (format!("{write} may change it"), remedy)
            }
            Obstacle::Observer(other) => (format!("the {} can tell the difference", self.name(other)), None),
            Obstacle::Orders(earlier, later) => {
                (format!("it orders one thread's {} before another's {}", self.name(earlier), self.name(later)), None)
            }
            Obstacle::Divergence(branch) => (
                format!("other lanes may take part after the {}", self.name(branch)),
                Some("branch on a value that is the same in all lanes, such as a parameter or the block's index"),
            ),
            Obstacle::MayNotRun(branch) => (
                format!("it could fail, and the {} may skip it", self.name(branch)),
                Some("do it once before the loop, if that is always valid"),
            ),
            Obstacle::MayNotEnd(branch) => (
                format!("the loop {} may run forever", self.at(branch)),
                Some("give the loop a counter with a constant step"),
            ),
            Obstacle::AddressVaries => ("its address changes in the loop".into(), None),
            Obstacle::ResultUsed => {
                ("its result is used".into(), Some("drop the use of the old value, if it can be done without"))
            }
            Obstacle::TooFar => {
                ("the code around it is larger than the oracle looks at".into(), Some("split the loop or the kernel"))
            }
            Obstacle::Absent => ("no rule applies".into(), None),
        }
    }

    /// The remedy for a possible overlap, unless both go to one object anyway.
    fn restrict(&self, other: Value) -> Option<&'static str> {
        let object = self.body[other].op.access().and_then(|_| (self.object)(other));
        (object.is_none() || object != self.subject).then_some(RESTRICT)
    }

    fn clobber(&mut self, clobber: Clobber) -> (String, Option<&'static str>) {
        match clobber {
            Clobber::Write(write) => (format!("another thread's {}", self.name(write)), self.restrict(write)),
            Clobber::Foreign(acquire) => {
                (format!("a write by another kernel or the host, through the {},", self.name(acquire)), Some(READ_ONLY))
            }
            Clobber::UnknownPeers => {
                ("a write by a thread of an unknown caller".into(), Some("inline the function into its kernels"))
            }
        }
    }
}
