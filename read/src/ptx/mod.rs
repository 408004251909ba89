//! The reader of PTX. `docs/ptx-input.md` says what becomes of each construct.
//!
//! Any valid PTX has to go through, so there are three ways to give up on something. An instruction that the IR has no
//! operation for becomes inline asm. A function that cannot be lifted even so gets no body, and keeps its text. All that
//! stands outside the bodies is kept as text anyway, in the module's [`Listing`].

mod declarations;
mod floats;
mod fusion;
mod headings;
mod inline_asm;
mod lexicon;
mod lift;
mod pointers;
mod ranks;
mod syntax;
mod variables;

pub use inline_asm::lift_inline_asm;

use crate::Result;
use crate::cursor::{Cursor, defined_twice, quoted};
use crate::type_table::TypeTable;
use declarations::STATE_SPACES;
use headings::Heading;
use lexicon::Kind;
use warpsat_ir::{
    Asm, AsmId, Attribute, DataLayout, Definition, Diagnostic, FunctionId, Linkage, Listing, Map, MetadataId, Module,
    Referent, Set, Span, Text, validate,
};

type Tokens<'a> = Cursor<'a, Kind>;

/// Addresses in shared memory have 32 bits, in whatever register they are.
const LAYOUT: &str = "e-p3:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64";

/// What all of a module's functions share while they are read.
struct Unit<'a, 'm> {
    module: &'m mut Module,
    types: &'m mut TypeTable,
    /// `None` for what only the text has, such as a register outside any function.
    symbols: Map<&'a str, Option<Referent>>,
    /// The functions whose parameters the IR does not have.
    unmodelled_functions: Set<FunctionId>,
    unmodelled: Option<Span>,
    forbids_unrolling: bool,
    intrinsics: Map<String, FunctionId>,
    asms: Map<Asm, AsmId>,
    files: Map<u32, Text>,
    /// By file, line and column, and by the call that the place was inlined at.
    locations: Map<([u32; 3], Option<MetadataId>), MetadataId>,
}

impl<'m> Unit<'_, 'm> {
    fn new(module: &'m mut Module, types: &'m mut TypeTable) -> Self {
        Self {
            types,
            module,
            symbols: Map::default(),
            unmodelled_functions: Set::default(),
            unmodelled: None,
            forbids_unrolling: false,
            intrinsics: Map::default(),
            asms: Map::default(),
            files: Map::default(),
            locations: Map::default(),
        }
    }

    fn asm(&mut self, asm: Asm) -> AsmId {
        *self.asms.entry(asm).or_insert_with_key(|asm| self.module.asms.push(asm.clone()))
    }
}

/// Whether a text starts as PTX does: with a directive, after any comments.
pub fn is_ptx(text: &str) -> bool {
    <Kind as logos::Logos>::lexer(text).next() == Some(Ok(Kind::Directive))
}

fn is_emitters_name(name: &str) -> bool {
    name.starts_with("%w") || name.starts_with("$_L")
}

/// Reads PTX of any version.
pub fn read(text: &str) -> Result<Module> {
    let mut module = Module { layout: DataLayout::parse(LAYOUT).unwrap_or_default(), ..Module::default() };
    let mut types = TypeTable::default();
    let mut reader = Reader {
        tokens: Cursor::new(text)?,
        unit: Unit::new(&mut module, &mut types),
        listing: Listing::default(),
        bodies: Vec::new(),
    };
    reader.header()?;
    while reader.tokens.kind() != Kind::End {
        reader.item()?;
    }
    reader.look_for_own_names();
    for (id, heading, position) in std::mem::take(&mut reader.bodies) {
        reader.definition(id, &heading, position)?;
    }
    let Reader { listing, unit: Unit { files, unmodelled, .. }, .. } = reader;
    module.listing = Some(Listing { text: text.into(), files, unmodelled, ..listing });
    validate(&module)?;
    Ok(module)
}

struct Reader<'a, 'm> {
    tokens: Tokens<'a>,
    unit: Unit<'a, 'm>,
    listing: Listing,
    /// They wait until all files are numbered, each with the position of its `{`.
    bodies: Vec<(FunctionId, Heading<'a>, usize)>,
}

impl<'a> Reader<'a, '_> {
    fn header(&mut self) -> Result<()> {
        let (tokens, listing) = (&mut self.tokens, &mut self.listing);
        tokens.expect(".version")?;
        let number = |text: &str| {
            let (major, minor) = text.split_once('.')?;
            Some(u32::from(major.parse::<u8>().ok()?) * 10 + minor.parse().ok().filter(|&minor: &u32| minor < 10)?)
        };
        let span = tokens.span();
        listing.version = (tokens.expect_with("a version, such as 8.0", number)?, span);
        tokens.expect(".target")?;
        loop {
            let (span, word) = (tokens.span(), tokens.expect_kind(Kind::Word, "a target, such as sm_90")?);
            match word.strip_prefix("sm_").or(word.strip_prefix("compute_")) {
                Some(model) => listing.target = (format!("sm_{model}").into(), span),
                None if word == "debug" => listing.frozen = Some("it was compiled for debugging"),
                None => self.unit.unmodelled = Some(span),
            }
            if !tokens.eat(",") {
                break;
            }
        }
        if listing.target.0.is_empty() {
            return Err(Diagnostic::new(
                tokens.span_at(tokens.position - 1),
                "`.target` names no GPU",
                "add one, such as sm_90",
            ));
        }
        if !(tokens.eat(".address_size") && tokens.take() == "64") {
            listing.frozen = Some("its addresses have 32 bits");
        }
        Ok(())
    }

    fn item(&mut self) -> Result<()> {
        let (start, linkage) = (self.tokens.position, self.tokens.linkage());
        match self.tokens.text() {
            ".entry" | ".func" => self.function(linkage)?,
            state if STATE_SPACES.contains(&state) => self.variables(linkage)?,
            ".file" => self.file()?,
            ".section" => {
                let name = self.tokens.text_at(start + 1);
                self.tokens.position += 2;
                (self.tokens.kind() == Kind::OpenCurly)
                    .then(|| self.tokens.skip())
                    .ok_or_else(|| self.tokens.expected("`{`"))?;
                // The strings are the names of inlined functions, which `.loc` directives refer to.
                let describes_code = name.starts_with(".debug_") && name != ".debug_str";
                self.listing.debug_sections.extend(describes_code.then(|| self.tokens.span_from(start)));
            }
            ".pragma" | ";" => self.unit.forbids_unrolling |= self.tokens.forbids_unrolling()?,
            _ => {
                self.unit.unmodelled.get_or_insert(self.tokens.span());
                self.tokens.expect_kind(Kind::Directive, "a directive, such as `.entry`")?;
                while !matches!(self.tokens.kind(), Kind::Directive | Kind::End) && !self.tokens.eat(";") {
                    self.tokens.skip();
                }
            }
        }
        Ok(())
    }

    fn file(&mut self) -> Result<()> {
        self.tokens.take();
        let (number, mut path) = (self.tokens.number("the file's number")?, Vec::new());
        while path.is_empty() || self.tokens.kind() == Kind::String {
            path.push(self.tokens.expect_kind(Kind::String, "the file's name")?.trim_matches('"'));
        }
        self.unit.files.insert(number, path.join("/").into());
        while self.tokens.eat(",") {
            self.tokens.expect_kind(Kind::Number, "the file's time or size")?;
        }
        Ok(())
    }

    fn variables(&mut self, linkage: Option<Linkage>) -> Result<()> {
        for declared in self.tokens.declaration()? {
            let Some(variable) = self.unit.variable(&self.tokens, &declared, linkage)? else {
                self.unit.unmodelled.get_or_insert(declared.span);
                self.unit.symbols.insert(declared.name, None);
                continue;
            };
            let variables = &mut self.unit.module.variables;
            match self.unit.symbols.get(declared.name) {
                None => _ = self.unit.symbols.insert(declared.name, Some(Referent::Variable(variables.push(variable)))),
                Some(&Some(Referent::Variable(id))) if variables[id].initializer.is_none() => variables[id] = variable,
                Some(Some(Referent::Variable(_))) if linkage.is_none() => {}
                Some(_) => return Err(defined_twice(declared.span, declared.name)),
            }
        }
        Ok(())
    }

    fn function(&mut self, linkage: Option<Linkage>) -> Result<()> {
        let mut heading = self.unit.heading(&mut self.tokens, linkage)?;
        let (functions, span) = (&mut self.unit.module.functions, heading.function.symbol.span);
        let name = &self.tokens.source()[span.start as usize..span.end as usize];
        let has_body = self.tokens.kind() == Kind::OpenCurly;
        let id = match *self
            .unit
            .symbols
            .entry(name)
            .or_insert_with(|| Some(Referent::Function(functions.push(Default::default()))))
        {
            Some(Referent::Function(id)) if !self.listing.definitions.contains_key(&id) => id,
            Some(Referent::Function(_)) if !has_body => return Ok(()),
            _ => return Err(defined_twice(span, name)),
        };
        if !heading.is_modelled {
            self.unit.unmodelled.get_or_insert(span);
            self.unit.unmodelled_functions.insert(id);
        }
        if !has_body {
            heading.function.symbol.linkage = Linkage::External;
            functions[id] = heading.function;
            return Ok(());
        }
        heading.function.attributes.set(Attribute::Quoted("target-cpu".into(), Some(self.listing.target.0.clone())));
        functions[id] = heading.function.clone();
        let position = self.tokens.position;
        self.tokens.skip();
        let definition = Definition {
            body: self.tokens.span_from(position),
            params: heading.params.iter().map(|param| param.name.into()).collect(),
            result: heading.results.first().map(|result| result.name.into()),
            attributes: heading.function.attributes.clone(),
            launch_bounds: std::mem::take(&mut heading.launch_bounds),
            ..Definition::default()
        };
        self.listing.definitions.insert(id, definition);
        self.bodies.push((id, heading, position));
        Ok(())
    }

    /// A new body's registers and labels would hide a variable or function of the same name.
    fn look_for_own_names(&mut self) {
        if self.unit.symbols.keys().any(|name| is_emitters_name(name)) {
            self.listing.frozen = Some("one of its names starts with `%w` or `$_L`, as warpsat's own do");
        }
    }

    fn definition(&mut self, id: FunctionId, heading: &Heading<'a>, position: usize) -> Result<()> {
        // Without their masks, these exist only in versions older than the emitter's.
        let lacks_mask = |at| {
            matches!(self.tokens.text_at(at), "shfl" | "vote")
                && !(at + 1..at + 4).any(|at| self.tokens.text_at(at) == ".sync")
        };
        if self.tokens.inside(position).any(|at| self.tokens.kind_at(at + 1) == Kind::Directive && lacks_mask(at)) {
            self.listing.frozen = Some("it has a shuffle or a vote with no mask of lanes");
        }
        let has_old_matrices = |at| self.listing.version.0 < 65 && self.tokens.text_at(at) == "wmma";
        if self.tokens.inside(position).any(has_old_matrices) {
            self.listing.frozen = Some("it has `wmma` as PTX before 6.5 writes it");
        }
        self.tokens.position = position;
        let definition = self.listing.definitions.entry(id).or_default();
        match lift::function(&mut self.tokens, &mut self.unit, heading) {
            Ok((body, declarations)) => {
                let function = &mut self.unit.module.functions[id];
                function.params.iter_mut().zip(&body.params).for_each(|(param, &value)| param.ty = body[value].ty);
                (function.body, definition.declarations) = (Some(body), declarations);
            }
            Err(lift::Stop::Invalid(error)) => return Err(error),
            Err(lift::Stop::Unmodelled(span, what)) => {
                let text = quoted(
                    self.tokens.source()[span.start as usize..span.end as usize].lines().next().unwrap_or_default(),
                );
                definition.unread =
                    Some(Diagnostic::new(span, format!("it has {what}: {text}"), "it stays as it is written"));
            }
        }
        Ok(())
    }
}
