//! A small kernel, and the launches on which it is compared with its optimized form.

use super::thread::{MAX_ITERATIONS, Position, Thread};
use super::{Behaviour, axioms, grammar, lockstep};
use itertools::{Itertools, iproduct};
use std::fmt;
use std::sync::LazyLock;
use warpsat_ir::{Module, Scope};

/// The threads of other kernels. Each has its name, and a word of the kernels that it can interact with.
const FOREIGN: [(&str, &str, &str); 5] = [
    ("writes x and d, then releases f", "@f", "WRITE (store @f 1 :release)"),
    ("reads x and d once it acquires g", "@g", "(when (ne (load i32 @g :acquire) 0) READ)"),
    (
        "reads and writes x and d once it acquires g, then releases f",
        "@g",
        "(when (ne (load i32 @g :acquire) 0) READ WRITE (store @f 1 :release))",
    ),
    (
        "stores to f, runs a seq_cst fence and loads g",
        "@g",
        "(store @f 1 :relaxed) (fence :seq_cst) (set %a (load i32 @g :relaxed))",
    ),
    ("adds to d with a relaxed atomic", "(atomic", "(set %a (atomic add @d 4 :relaxed))"),
];

static FOREIGN_KERNELS: LazyLock<Vec<Module>> = LazyLock::new(|| {
    let (read, write) = ("(set %a (add (mul (load i32 %x) 100) (load i32 @d)))", "(store %x 7) (store @d 7)");
    FOREIGN
        .iter()
        .map(|entry| Context::of_memory(&entry.2.replace("READ", read).replace("WRITE", write)).read())
        .collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Memory,
    Lanes,
}

impl Model {
    pub fn contexts(self) -> Vec<Context> {
        let grammar = match self {
            Self::Memory => include_str!("../../contexts/memory.grammar"),
            Self::Lanes => include_str!("../../contexts/lanes.grammar"),
        };
        grammar::sentences(grammar).into_iter().map(|statements| Context { model: self, statements }).collect()
    }

    pub fn bound(self) -> String {
        match self {
            Self::Memory => format!("3 threads and {MAX_ITERATIONS} iterations"),
            Self::Lanes => format!("{} lanes and {MAX_ITERATIONS} iterations", lockstep::LANES),
        }
    }
}

#[derive(Clone)]
pub struct Context {
    model: Model,
    statements: String,
}

#[derive(Clone, Copy)]
pub struct Launch {
    model: Model,
    /// How far away the kernel's second thread is, if it has one.
    peer: Option<Scope>,
    /// Which thread of another kernel runs, and how far away.
    foreign: Option<(usize, Scope)>,
    n: Option<u32>,
    y_is_x: bool,
}

impl Context {
    pub fn of_memory(statements: &str) -> Self {
        Self { model: Model::Memory, statements: statements.into() }
    }

    /// The whole kernel. `%me` numbers its threads, and each leaves what it has seen, `%a`, in `%o`.
    pub fn text(&self) -> String {
        let has = |word: &str| self.statements.contains(word);
        let mut text = format!("(warpsat 1)\n(target {})\n", if has("amdgcn") { "gfx942" } else { "sm_90" });
        for name in ["@d", "@f", "@g"].into_iter().filter(|name| has(name)) {
            text += &format!("(variable {name} (array 8 i32) zeros :externally_initialized (:align 16))\n");
        }
        for name in ["@s", "@h", "@k"].into_iter().filter(|name| has(name)) {
            text += &format!("(shared {name} (array 8 i32) (:align 16))\n");
        }
        text.extend(has("@wait").then_some("(declare @wait () void)\n"));
        text += "(kernel @context ((%x ptr) (%y ptr) (%z ptr :noalias) (%o ptr :noalias) (%n i32))\n";
        text += "  (let %me (add tid.x ctaid.x))\n  (var %a 0)\n  ";
        let mut depth = 0;
        for c in self.statements.chars() {
            depth += i32::from(c == '(') - i32::from(c == ')');
            if c == ' ' && depth == 0 { text += "\n  " } else { text.push(c) }
        }
        text + "\n  (store (ptradd %o %me i32) %a))\n"
    }

    pub fn read(&self) -> Module {
        warpsat_read::sexpr(&self.text()).unwrap_or_else(|error| panic!("{error}, in the context\n{}", self.text()))
    }

    pub fn size(&self) -> usize {
        self.statements.len()
    }

    /// The valid contexts that lack one list, or have a list in place of one around it.
    pub fn reductions(&self) -> Vec<Self> {
        let (text, mut open, mut lists) = (&self.statements, Vec::new(), Vec::new());
        for (at, parenthesis) in text.match_indices(['(', ')']) {
            if parenthesis == "(" { open.push(at) } else { lists.extend(open.pop().map(|start| start..at + 1)) }
        }
        let edits = lists.iter().flat_map(|outer| {
            let inner = lists.iter().filter(|inner| outer.start < inner.start && inner.end < outer.end);
            let parts = inner.map(|inner| &text[inner.clone()]).chain([""]);
            parts.map(|part| {
                [&text[..outer.start], part, &text[outer.end..]]
                    .concat()
                    .split_whitespace()
                    .join(" ")
                    .replace(" )", ")")
            })
        });
        let contexts = edits.unique().map(|statements| Self { model: self.model, statements });
        contexts.filter(|context| warpsat_read::sexpr(&context.text()).is_ok()).collect()
    }

    /// Every launch that the kernel can tell from the others.
    pub fn launches(&self) -> Vec<Launch> {
        let has = |word: &str| self.statements.contains(word);
        let counts = if has("%n") { (0..=MAX_ITERATIONS.into()).map(Some).collect() } else { vec![None] };
        let aliases = if has("%x") && has("%y") { vec![false, true] } else { vec![false] };
        let mut casts = vec![(None, None)];
        if self.model == Model::Memory {
            let peers = [(Scope::Warp, ":warp"), (Scope::Block, ""), (Scope::Cluster, ":cluster"), (Scope::Device, "")];
            casts.extend(peers.into_iter().filter(|peer| has(peer.1)).map(|peer| (Some(peer.0), None)));
            // A barrier can pass on what one thread has learned from outside.
            let peers = [None].into_iter().chain(has("(barrier)").then_some(Some(Scope::Block)));
            let distances = [Scope::Device].into_iter().chain(has(":system").then_some(Scope::System));
            let foreign =
                (0..FOREIGN.len()).filter(|&index| has(FOREIGN[index].1)).cartesian_product(distances.collect_vec());
            casts.extend(iproduct!(peers, foreign.map(Some)));
        }
        let launch = |((peer, foreign), n, y_is_x)| Launch { model: self.model, peer, foreign, n, y_is_x };
        // The longest loops are for a thread that runs alone.
        let is_small = |launch: &Launch| {
            launch.n < Some(MAX_ITERATIONS.into()) || launch.peer.is_none() && launch.foreign.is_none()
        };
        iproduct!(casts, counts, aliases).map(launch).filter(is_small).collect()
    }
}

impl Launch {
    /// An error names what the model has no meaning for.
    pub fn behaviour(&self, kernel: &Module, stop_at_fault: bool) -> Result<Behaviour, String> {
        let (n, y_is_x) = (self.n.unwrap_or(0), self.y_is_x);
        let start =
            |module, thread, block, distance| Thread::new(module, Position { thread, block, distance, n, y_is_x });
        if self.model == Model::Lanes {
            return lockstep::behaviour(
                &(0..lockstep::LANES).map(|lane| start(kernel, lane, 0, Scope::Warp)).collect_vec(),
            );
        }
        let mut threads = vec![start(kernel, 0, 0, Scope::Thread)];
        threads.extend(
            self.peer.map(|apart| start(kernel, (apart <= Scope::Block).into(), (apart > Scope::Block).into(), apart)),
        );
        threads.extend(self.foreign.map(|(index, distance)| start(&FOREIGN_KERNELS[index], 0, 2, distance)));
        axioms::behaviour(&threads, stop_at_fault)
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.model, self.peer) {
            (Model::Lanes, _) => "one warp",
            (_, None) => "one thread",
            (_, Some(Scope::Warp)) => "two threads of one warp",
            (_, Some(Scope::Block)) => "two threads in different warps of one block",
            (_, Some(Scope::Cluster)) => "two threads in different blocks of one cluster",
            _ => "two threads in different blocks",
        })?;
        self.n.iter().try_for_each(|n| write!(f, ", %n = {n}"))?;
        f.write_str(if self.y_is_x { ", %y = %x" } else { "" })?;
        self.foreign.iter().try_for_each(|&(index, distance)| {
            let device = if distance == Scope::System { " on another device" } else { "" };
            write!(f, ", and a thread of another kernel{device} that {}", FOREIGN[index].0)
        })
    }
}
