//! The reader of textual LLVM IR.
//!
//! LLVM IR uses names before it defines them, so there are three passes: an index of what is defined where; everything
//! but the bodies; and the bodies.

mod attributes;
mod calls;
mod constants;
mod convergence;
mod instructions;
mod lexicon;
mod memory;
mod metadata;
mod pass_through;
mod symbols;
mod types;
mod upgrade;

use crate::Result;
use crate::builder::Builder;
use crate::cursor::{Cursor, Name, defined_twice, undefined};
use crate::type_table::TypeTable;
use lexicon::Kind;
use warpsat_ir::{
    Asm, AsmId, Attributes, Block, DataLayout, Diagnostic, Function, FunctionId, Map, MetadataId, Module, Op, Referent,
    Span, Template, TemplateId, Text, Variable, Vendor, validate,
};

/// Reads LLVM IR for NVPTX and AMDGPU, as clang 15 to 22, Triton, Numba and rustc write it.
pub fn read(text: &str) -> Result<Module> {
    let mut parser = Parser::new(text)?;
    parser.index()?;
    parser.guess_vendor();
    let bodies = parser.top_level()?;
    parser.interpret_metadata()?;
    parser.find_intrinsics();
    for body in &bodies {
        parser.body(body)?;
    }
    parser.name_processor();
    validate(&parser.module)?;
    crate::ptx::lift_inline_asm(&mut parser.module);
    Ok(parser.module)
}

struct Parser<'a> {
    tokens: Cursor<'a, Kind>,
    module: Module,
    types: TypeTable,
    named_types: Map<Name<'a>, types::NamedType>,
    /// How many types the parser is inside of.
    type_depth: u32,
    symbols: Map<Name<'a>, Referent>,
    /// Where each attribute group's `{` stands.
    group_positions: Map<&'a str, usize>,
    groups: Map<&'a str, Attributes>,
    /// Where the text after each `!12 =` starts.
    nodes: Map<MetadataId, usize>,
    /// A number above that of every node.
    next_node: u32,
    asms: Map<Asm, AsmId>,
    templates: Map<Template, TemplateId>,
    /// The intrinsics that are operations of their own.
    intrinsics: Map<FunctionId, Op>,
    /// Whether the producer is a clang that labels CUDA's relaxed atomics `seq_cst`.
    mislabels_atomics: bool,

    builder: Builder<'a>,
    /// The number of the next value or block that has no name.
    next_number: u64,
    /// Whether the current instruction holds something that only a template can keep.
    passes_through: bool,
    /// Whether that is a constant, for which poison stands in among the operands.
    lost_constant: bool,
    /// Whether the current function's convergence tokens pass through.
    keeps_tokens: bool,
    /// If not, the token of each of its calls, with the call's block.
    token_uses: Vec<(Name<'a>, Block)>,
}

/// A body that waits for the last pass.
struct PendingBody<'a> {
    function: FunctionId,
    params: Vec<(Option<Name<'a>>, Span)>,
    position: usize,
}

fn unsupported(span: Span, what: &str) -> Diagnostic {
    let help = "change the source so that it does not need this, or compile this module with LLVM alone";
    Diagnostic::new(span, format!("warpsat cannot read {what}"), help)
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Result<Self> {
        Ok(Self {
            tokens: Cursor::new(text)?,
            module: Module::default(),
            types: TypeTable::default(),
            named_types: Map::default(),
            type_depth: 0,
            symbols: Map::default(),
            group_positions: Map::default(),
            groups: Map::default(),
            nodes: Map::default(),
            next_node: 0,
            asms: Map::default(),
            templates: Map::default(),
            intrinsics: Map::default(),
            mislabels_atomics: false,
            builder: Builder::default(),
            next_number: 0,
            passes_through: false,
            lost_constant: false,
            keeps_tokens: false,
            token_uses: Vec::new(),
        })
    }

    /// The first pass. It also reads the target, on which the sizes of types depend.
    fn index(&mut self) -> Result<()> {
        let mut in_function_header = false;
        let mut aliases = Vec::new();
        while self.tokens.kind() != Kind::End {
            let (at, span, text) = (self.tokens.position, self.tokens.span(), self.tokens.text());
            let is_defined = self.tokens.text_at(at + 1) == "=";
            let is_new = match (self.tokens.kind(), text) {
                (Kind::Word, "target") if self.tokens.text_at(at + 2) == "=" => {
                    self.target()?;
                    continue;
                }
                (Kind::Word, "define" | "declare") => {
                    in_function_header = true;
                    true
                }
                (Kind::Global, _) if is_defined && self.is_alias(at + 2) => {
                    aliases.push(at);
                    true
                }
                (Kind::Global, _) if is_defined || in_function_header => {
                    let referent = match std::mem::take(&mut in_function_header) && !is_defined {
                        true => Referent::Function(self.module.functions.push(Function::default())),
                        false => Referent::Variable(self.module.variables.push(Variable::default())),
                    };
                    self.symbols.insert(self.tokens.name_at(at)?, referent).is_none()
                }
                (Kind::Local, _) if is_defined => {
                    self.named_types.insert(self.tokens.name_at(at)?, types::NamedType::At(at + 3)).is_none()
                }
                (Kind::Group, _) if is_defined => self.group_positions.insert(text, at + 2).is_none(),
                (Kind::Node, _) if is_defined => {
                    let id = self.node_id(at)?;
                    self.next_node = self.next_node.max(id.0 + 1);
                    self.nodes.insert(id, at + 2).is_none()
                }
                _ => true,
            };
            if !is_new {
                return Err(defined_twice(span, text));
            }
            self.tokens.skip();
        }
        aliases.into_iter().try_for_each(|at| self.index_alias(at))
    }

    /// A module with no triple is NVIDIA code, unless it has something that only AMD code has.
    fn guess_vendor(&mut self) {
        let mut words = (0..self.tokens.position).map(|position| self.tokens.text_at(position));
        let is_amd = |word: &str| ["amdgpu_", "@llvm.amdgcn.", "\"gfx"].iter().any(|start| word.starts_with(start));
        if self.module.triple.is_none() && words.any(|word| is_amd(word) && !word.ends_with(':')) {
            self.module.vendor = Vendor::Amd;
        }
    }

    /// From LLVM 23 on, the triple can name the GPU in the functions' stead: `amdgpu9.42` is gfx942.
    fn name_processor(&mut self) -> Option<()> {
        let version = self.module.triple.as_ref()?.split('-').next()?.strip_prefix("amdgpu")?;
        let name = match version.split_once('.') {
            Some((major, model)) if model.len() > 1 => format!("gfx{major}{model}"),
            _ => format!("gfx{}-generic", version.replace('.', "-")),
        };
        let target = name.parse().ok().filter(|_| self.module.stated_processor().is_none())?;
        self.module.retarget(&target);
        Some(())
    }

    fn target(&mut self) -> Result<()> {
        self.tokens.take();
        let is_triple = self.tokens.expect_with("`triple` or `datalayout`", |word| match word {
            "triple" | "datalayout" => Some(word == "triple"),
            _ => None,
        })?;
        self.tokens.take();
        let (span, text) = (self.tokens.span(), self.string()?);
        if !is_triple {
            let layout = DataLayout::parse(&text);
            self.module.layout =
                layout.ok_or_else(|| Diagnostic::new(span, "no GPU has this data layout", DEVICE_ONLY))?;
            return Ok(());
        }
        self.module.vendor = match text.split('-').next().unwrap_or_default() {
            "nvptx64" => Vendor::Nvidia,
            "nvptx" => return Err(Diagnostic::new(span, "this is 32-bit NVPTX code", "compile it for nvptx64")),
            arch if arch == "amdgcn" || arch.starts_with("amdgpu") => Vendor::Amd,
            _ => {
                return Err(Diagnostic::new(span, "this is host code, not code for an NVIDIA or AMD GPU", DEVICE_ONLY));
            }
        };
        self.module.triple = Some(text);
        Ok(())
    }

    /// The second pass.
    fn top_level(&mut self) -> Result<Vec<PendingBody<'a>>> {
        let mut bodies = Vec::new();
        self.tokens.position = 0;
        loop {
            match (self.tokens.kind(), self.tokens.text()) {
                (Kind::End, _) => break,
                (Kind::Word, "target") => self.target()?,
                (Kind::Word, "source_filename") => {
                    self.tokens.take();
                    self.tokens.expect("=")?;
                    let bytes = self.tokens.bytes_at(self.tokens.position);
                    self.tokens.expect_kind(Kind::String, "a file name")?;
                    self.module.source_name = Some(String::from_utf8_lossy(&bytes).into());
                }
                (Kind::Word, "module") => {
                    self.tokens.take();
                    self.tokens.expect("asm")?;
                    let line = self.string()?;
                    self.module.module_asm.push(line);
                }
                (Kind::Word, "attributes") => self.group_definition()?,
                (Kind::Word, "define" | "declare") => bodies.extend(self.function()?),
                (Kind::Local, _) => self.type_definition()?,
                (Kind::Global, _) => self.variable()?,
                (Kind::Comdat, _) => self.comdat()?,
                (Kind::Node, _) => self.node_definition()?,
                (Kind::MetadataName, _) => self.named_metadata()?,
                _ => return Err(self.tokens.expected("a definition or a declaration")),
            }
        }
        self.check_comdats()?;
        Ok(bodies)
    }

    fn string(&mut self) -> Result<Text> {
        Ok(self.tokens.name(Kind::String, "a string")?.into())
    }

    fn referent_at(&self, position: usize) -> Result<Referent> {
        let referent = self.symbols.get(&self.tokens.name_at(position)?).copied();
        referent.ok_or_else(|| undefined(self.tokens.span_at(position), self.tokens.text_at(position)))
    }

    /// Items between commas, up to and including the closing bracket.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(close) {
            if !items.is_empty() && !self.tokens.eat(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads something at another position, and comes back.
    fn at<T>(&mut self, position: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let resume = std::mem::replace(&mut self.tokens.position, position);
        let result = read(self);
        self.tokens.position = resume;
        result
    }
}

const DEVICE_ONLY: &str = "compile the device side alone: `clang --cuda-device-only -O3 -S -emit-llvm kernel.cu`";
