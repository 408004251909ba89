//! The e-class analysis: constants, known bits, and where a class is first defined.

use crate::{Kind, Node};
use cranelift_entity::SecondaryMap;
use egg::{Analysis, DidMerge, EGraph, Id};
use smallvec::SmallVec;
use warpsat_ir::analysis::{KnownBits, Places};
use warpsat_ir::evaluate::evaluate;
use warpsat_ir::{Block, Flags, Op, Opcode, Type, Value};

#[derive(Clone, Debug)]
pub struct ClassData {
    pub ty: Type,
    /// The bits of a scalar constant.
    pub constant: Option<u64>,
    pub bits: KnownBits,
    /// The first node. Its children are older still, so following it always ends.
    pub oldest: Id,
    /// The class depends on nothing that is defined below this block in the dominator tree.
    pub home: Block,
    /// The first of the input's values in the class.
    pub value: Option<Value>,
    /// The plain loads and stores that have the class as their address.
    pub accesses: SmallVec<[Value; 2]>,
    /// The [`Graph::clock`](crate::Graph::clock) when the class last gained a node or a fact.
    pub changed: u32,
    /// Whether the class has been through a union. Until then it has only its first node.
    pub(crate) is_merged: bool,
}

/// What egg holds for a class. It keeps classes in a hash table, which is slow to look into once the graph outgrows the cache.
#[derive(Debug)]
pub enum Entry {
    /// The data is in [`Classes::table`].
    At(Id),
    /// The data of a node that was computed again.
    Remade(Box<ClassData>),
}

pub struct Classes {
    /// By id. Only the data of a class's root is current.
    pub table: Vec<ClassData>,
    pub entry: Block,
    pub depths: SecondaryMap<Block, u32>,
    pub places: Places,
    /// What the whole body says about values that are opaque here.
    pub known: SecondaryMap<Value, KnownBits>,
    /// Whether one class got two constants. That takes undefined behaviour on a dead path, which must not spread.
    pub contradiction: bool,
    pub clock: u32,
}

pub(crate) fn data(egraph: &EGraph<Node, Classes>, class: Id) -> &ClassData {
    &egraph.analysis.table[usize::from(egraph.find(class))]
}

/// The constant that a node comes to, if its children are constants.
pub(crate) fn fold(egraph: &EGraph<Node, Classes>, node: &Node) -> Option<u64> {
    let Kind::Pure(Op::Math(opcode), flags) = node.kind else { return None };
    let args: SmallVec<[u64; 3]> = node.args.iter().map(|&arg| data(egraph, arg).constant).collect::<Option<_>>()?;
    let value = evaluate(opcode, data(egraph, node.args[0]).ty, node.ty, &args)?;
    // `nsz` allows either zero, and a rule may have chosen the other one.
    let is_zero = || evaluate(Opcode::FOeq, node.ty, Type::BOOL, &[value, 0]) == Some(1);
    (!flags.contains(Flags::NSZ) || !is_zero()).then_some(value)
}

fn analyze(egraph: &EGraph<Node, Classes>, node: &Node, oldest: Id) -> ClassData {
    let this = &egraph.analysis;
    let mut home = this.entry;
    let mut args = SmallVec::<[KnownBits; 4]>::new();
    for data in node.args.iter().map(|&arg| data(egraph, arg)) {
        args.push(data.bits);
        home = std::cmp::max_by_key(home, data.home, |&block| this.depths[block]);
    }
    let site = node.kind.site().and_then(|site| this.places.block(site));
    let (constant, bits) = match (node.kind, fold(egraph, node)) {
        (Kind::Pure(Op::Bits(value), _), _) | (_, Some(value)) => {
            (Some(value), KnownBits::of(Op::Bits(value), node.ty, &[]))
        }
        (Kind::Pure(op, _), _) => (None, KnownBits::of(op, node.ty, &args)),
        (Kind::Phi(_), _) => (None, KnownBits::of(Op::Phi, node.ty, &args)),
        (Kind::Opaque(value), _) => (None, KnownBits::unknown(node.ty).both(this.known[value])),
        _ => (None, KnownBits::unknown(node.ty)),
    };
    ClassData {
        ty: node.ty,
        constant: constant.or(bits.constant()),
        bits,
        oldest,
        home: site.or(node.kind.block()).unwrap_or(home),
        value: None,
        accesses: SmallVec::new(),
        changed: 0,
        is_merged: false,
    }
}

impl Analysis<Node> for Classes {
    type Data = Entry;

    fn make(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Entry {
        debug_assert_eq!(usize::from(id), egraph.analysis.table.len());
        let data = analyze(egraph, node, id);
        egraph.analysis.table.push(data);
        Entry::At(id)
    }

    fn remake(egraph: &mut EGraph<Node, Self>, node: &Node, id: Id) -> Entry {
        Entry::Remade(Box::new(analyze(egraph, node, data(egraph, id).oldest)))
    }

    fn merge(&mut self, root: &mut Entry, other: Entry) -> DidMerge {
        let Entry::At(root) = *root else { unreachable!("a class keeps the entry that it was made with") };
        let (b, is_union) = match other {
            Entry::At(id) => {
                let old = &mut self.table[usize::from(id)];
                (ClassData { accesses: std::mem::take(&mut old.accesses), ..*old }, true)
            }
            Entry::Remade(data) => (*data, false),
        };
        let a = &mut self.table[usize::from(root)];
        a.is_merged |= is_union;
        debug_assert_eq!(a.ty, b.ty);
        let summary = |data: &ClassData| (data.constant, data.bits, self.depths[data.home]);
        let (old_a, old_b) = (summary(a), summary(&b));
        a.bits = a.bits.both(b.bits);
        let differ = a.constant.zip(b.constant).is_some_and(|(a, b)| a != b);
        self.contradiction |= differ || a.bits.zeros & a.bits.ones != 0;
        a.constant = a.constant.or(b.constant).or(a.bits.constant());
        a.home = std::cmp::min_by_key(a.home, b.home, |&block| self.depths[block]);
        a.value = if b.oldest < a.oldest { b.value.or(a.value) } else { a.value.or(b.value) };
        a.oldest = a.oldest.min(b.oldest);
        a.accesses.extend(b.accesses);
        let new = summary(a);
        if is_union || new != old_a {
            self.clock += 1;
            a.changed = self.clock;
        }
        DidMerge(new != old_a && !self.contradiction, new != old_b && !self.contradiction)
    }

    fn modify(egraph: &mut EGraph<Node, Self>, id: Id) {
        let data = data(egraph, id);
        if let Some(value) = data.constant {
            let constant = egraph.add(Node::pure(Op::Bits(value), data.ty, &[]));
            if constant != egraph.find(id) {
                // On a tie egg makes the first the root. A new root each time would make a chain that every `find` walks.
                egraph.union(constant, id);
            }
        }
    }
}
