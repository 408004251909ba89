//! A module: variables, functions, and the tables that their instructions refer to.

use crate::{
    Aggregate, AggregateId, Align, Attachment, Attributes, Body, DataLayout, Inst, Listing, Map, Op, Space, Span, Text,
    Type, Vendor,
};
use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableId(u32);
entity_impl!(VariableId, "variable");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AsmId(u32);
entity_impl!(AsmId, "asm");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TemplateId(u32);
entity_impl!(TemplateId, "template");

/// The number in `!12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MetadataId(pub u32);

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub vendor: Vendor,
    pub source_name: Option<Text>,
    pub triple: Option<Text>,
    pub layout: DataLayout,
    pub aggregates: PrimaryMap<AggregateId, Aggregate>,
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    /// Equal asm has one id, so that equal calls are one e-node.
    pub asms: PrimaryMap<AsmId, Asm>,
    pub templates: PrimaryMap<TemplateId, Template>,
    /// The lines of `module asm`.
    pub module_asm: Vec<Text>,
    pub metadata: Metadata,
    /// Each comdat's name and selection kind.
    pub comdats: Vec<(Text, Text)>,
    pub aliases: Vec<Alias>,
    /// Whether the reader took clang's unscoped `seq_cst` atomics as CUDA defines them: relaxed, at device scope.
    pub relaxed_clang_atomics: bool,
    /// The text of a module that was read from PTX.
    pub listing: Option<Listing>,
    /// The operations that an inline asm stands for, by the types of a call's operands and then of its result.
    pub asm_bodies: Map<(AsmId, Vec<Type>), Body>,
    /// The rules that it was optimized with although nothing has shown them to be right.
    pub unproved_rules: Vec<Text>,
}

/// A second name for a variable or function. Code in this module refers to the first.
#[derive(Clone, Debug)]
pub struct Alias {
    pub symbol: Symbol,
    pub of: Referent,
}

impl Module {
    pub fn symbol(&self, referent: Referent) -> &Symbol {
        match referent {
            Referent::Variable(id) => &self.variables[id].symbol,
            Referent::Function(id) => &self.functions[id].symbol,
        }
    }

    /// The operations that an instruction of `body` stands for, if it is an inline asm that the reader could lift.
    pub fn asm_body(&self, body: &Body, call: &Inst) -> Option<&Body> {
        let Op::Asm(id) = call.op else { return None };
        self.asm_bodies.get(&(id, call.args.iter().map(|&arg| body[arg].ty).chain([call.ty]).collect()))
    }

    /// The address space that a variable or function lives in.
    pub fn space_of(&self, referent: Referent) -> Space {
        match referent {
            Referent::Variable(id) => self.variables[id].space,
            Referent::Function(_) => Space::GENERIC,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Private,
    Internal,
    AvailableExternally,
    LinkOnce,
    LinkOnceOdr,
    Weak,
    WeakOdr,
    Common,
    Appending,
    ExternWeak,
}

impl Linkage {
    /// Whether the linker may put another definition, with another meaning, in its place.
    pub fn is_replaceable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }

    /// Whether no other module can refer to it.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }
}

/// What variables and functions have in common.
#[derive(Clone, Debug, Default)]
pub struct Symbol {
    /// Unquoted, without the `@`.
    pub name: Text,
    pub linkage: Linkage,
    /// The LLVM words that follow the linkage, such as `dso_local` and `protected`.
    pub qualifiers: Vec<Text>,
    /// `unnamed_addr` or `local_unnamed_addr`.
    pub unnamed_address: Option<Text>,
    pub section: Option<Text>,
    pub comdat: Option<Text>,
    pub attachments: Vec<Attachment>,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub symbol: Symbol,
    pub ty: Type,
    pub space: Space,
    pub align: Option<Align>,
    /// No code writes it.
    pub constant: bool,
    /// The host may set it before a launch, so the initializer is not its value.
    pub externally_initialized: bool,
    /// `None` for a declaration.
    pub initializer: Option<Initializer>,
    pub attributes: Attributes,
}

/// A variable's first value. Its type is the variable's, or that of its place in the enclosing initializer.
#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    Zeros,
    Undef,
    /// An integer, or a float's bits.
    Bits(u128),
    Bytes(Vec<u8>),
    /// Fields, elements or lanes.
    Parts(Vec<Initializer>),
    /// An address in `space`, plus a number of bytes.
    Address {
        of: Referent,
        space: Space,
        offset: i64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    Variable(VariableId),
    Function(FunctionId),
}

impl From<Referent> for Op {
    fn from(referent: Referent) -> Self {
        match referent {
            Referent::Variable(id) => Op::Variable(id),
            Referent::Function(id) => Op::Function(id),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub symbol: Symbol,
    /// Whether the host launches it.
    pub kernel: bool,
    /// A calling convention such as `fastcc`. `None` is the usual one for kernels, or for other functions.
    pub convention: Option<Text>,
    pub align: Option<Align>,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub result: Type,
    pub result_attributes: Attributes,
    /// Includes what `!nvvm.annotations` says, under the names of LLVM 22, such as `nvvm.maxntid`.
    pub attributes: Attributes,
    /// `None` for a declaration.
    pub body: Option<Body>,
}

impl Function {
    pub fn is_intrinsic(&self) -> bool {
        self.symbol.name.starts_with("llvm.")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Param {
    pub ty: Type,
    pub attributes: Attributes,
}

/// Inline assembly, with its escapes resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Asm {
    pub text: Text,
    pub constraints: Text,
    pub side_effect: bool,
}

/// The width of the register that an NVPTX constraint asks for.
pub fn register_bits(constraint: &str) -> Option<u32> {
    constraint.chars().find_map(|letter| match letter {
        'b' => Some(1),
        'c' | 'h' => Some(16),
        'r' | 'f' => Some(32),
        'l' | 'd' | 'N' => Some(64),
        'q' => Some(128),
        _ => None,
    })
}

/// The LLVM text of an instruction that only passes through: one operand goes between each two pieces.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Template {
    pub pieces: Vec<Text>,
}

#[derive(Clone, Debug, Default)]
pub struct Metadata {
    /// `!name = !{...}`
    pub named: Vec<(Text, Vec<MetadataId>)>,
    /// Each `!12 = ...`, with the text after the `=`.
    pub nodes: Vec<(MetadataId, Text)>,
    /// What the `!dbg` locations among the nodes mean.
    pub locations: Map<MetadataId, Location>,
    /// The integer entries of `!llvm.module.flags`.
    pub flags: Vec<(Text, i64)>,
}

/// A place in the source that the input was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: Text,
    pub line: u32,
    pub column: u32,
    /// The call that this place was inlined at.
    pub inlined_at: Option<MetadataId>,
}
