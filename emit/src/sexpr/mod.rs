//! The writer of s-expression kernels: one instruction a line, in explicit blocks.
//!
//! Reading its output and writing that again gives the same text. Metadata, debug information, blocks that cannot run
//! and unused intrinsics are left out.

mod instructions;
mod literals;

use crate::spelling::{joined, name, string, when, words};
use std::cell::{Cell, RefCell};
use warpsat_ir::{
    AggregateId, Align, Attribute, Attributes, Diagnostic, Function, FunctionId, KERNEL_FORMAT_VERSION, Linkage, Map,
    Module, Named, Referent, Set, Span, Symbol, Target, Text, Variable,
};

/// Module flags that change the meaning of code. The others are about debug information and the host.
const KEPT_FLAGS: [&str; 3] = ["nvvm-reflect", "amdhsa", "amdgpu"];

/// Writes a valid module as an s-expression kernel for `target`.
pub fn write(module: &Module, target: &Target) -> Result<String, Diagnostic> {
    let mut module = module.clone();
    module.retarget(target);
    let comdats = module.comdats.iter().cloned().collect();
    let writer = Writer {
        module: &module,
        comdats,
        types: Default::default(),
        used: Default::default(),
        place: Cell::default(),
    };

    let mut header = vec![format!("(warpsat {KERNEL_FORMAT_VERSION})"), format!("(target {target})")];
    let texts = [("triple", &module.triple), ("layout", &module.layout.text)];
    let texts = texts.into_iter().filter_map(|(key, text)| Some((key, text.as_ref()?)));
    let texts = texts.chain(module.module_asm.iter().map(|line| ("module-asm", line)));
    header.extend(texts.map(|(key, text)| list([key, &string(&**text)])));
    let flags = module.metadata.flags.iter().filter(|flag| KEPT_FLAGS.iter().any(|kept| flag.0.starts_with(kept)));
    header.extend(flags.map(|(key, value)| format!("(flag {} {value})", string(&**key))));

    let mut data =
        module.variables.values().map(|variable| writer.variable(variable)).collect::<Result<Vec<_>, _>>()?;
    data.extend(module.aliases.iter().map(|alias| {
        list(["alias", &name("@", &alias.symbol.name), &writer.symbol(alias.of), &writer.symbol_options(&alias.symbol)])
    }));
    let defined = module.functions.values().filter(|function| function.body.is_some());
    let definitions = defined.map(|function| writer.function(function)).collect::<Result<Vec<_>, _>>()?;
    let declared = module.functions.iter().filter(|(id, function)| {
        function.body.is_none() && (!function.is_intrinsic() || writer.used.borrow().contains(id))
    });
    let declarations = declared.map(|(_, function)| writer.function(function)).collect::<Result<Vec<_>, _>>()?;

    let types = writer.types.take().1;
    let sections = [header, types, data].map(|lines| lines.join("\n")).into_iter().chain(definitions);
    Ok(joined(sections.chain([declarations.join("\n")]).filter(|section| !section.is_empty()), "\n\n") + "\n")
}

struct Writer<'a> {
    module: &'a Module,
    /// The selection kind of each comdat.
    comdats: Map<Text, Text>,
    /// The named types used so far, and their definitions in an order that can be read.
    types: RefCell<(Set<AggregateId>, Vec<String>)>,
    used: RefCell<Set<FunctionId>>,
    /// What is being written, for an error.
    place: Cell<Span>,
}

fn list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    format!("({})", words(items))
}

/// `:word`, or nothing for an empty word.
fn flag(word: &str) -> String {
    if word.is_empty() { String::new() } else { format!(":{word}") }
}

/// `(:word value)`, or nothing for an empty value.
fn setting(word: &str, value: impl AsRef<str>) -> String {
    if value.as_ref().is_empty() { String::new() } else { format!("(:{word} {})", value.as_ref()) }
}

fn alignment(align: Option<Align>) -> String {
    setting("align", align.map(|align| align.bytes().to_string()).unwrap_or_default())
}

impl Writer<'_> {
    fn lacking(&self, what: &str) -> Diagnostic {
        Diagnostic::new(self.place.get(), format!("s-expression kernels cannot express {what}"), "use --emit llvm")
    }

    fn symbol(&self, referent: Referent) -> String {
        if let Referent::Function(id) = referent {
            self.used.borrow_mut().insert(id);
        }
        name("@", &self.module.symbol(referent).name)
    }

    fn symbol_options(&self, symbol: &Symbol) -> String {
        let flags = symbol.qualifiers.iter().chain(&symbol.unnamed_address).map(|word| flag(word));
        let section = symbol.section.as_deref().map(string).unwrap_or_default();
        let comdat = symbol.comdat.as_ref().and_then(|name| self.comdats.get_key_value(name));
        let comdat = comdat.map(|(name, selection)| format!("{} {selection}", string(&**name))).unwrap_or_default();
        let linkage = flag(when(symbol.linkage != Linkage::External, symbol.linkage.word()));
        words([linkage, words(flags), setting("section", section), setting("comdat", comdat)])
    }

    fn variable(&self, variable: &Variable) -> Result<String, Diagnostic> {
        self.place.set(variable.symbol.span);
        Ok(list([
            "variable",
            &name("@", &variable.symbol.name),
            &self.ty(variable.ty)?,
            &variable.initializer.as_ref().map(|value| self.initializer(value, variable.ty)).unwrap_or_default(),
            &setting("space", literals::space(variable.space)),
            &alignment(variable.align),
            when(variable.constant, ":constant"),
            when(variable.externally_initialized, ":externally_initialized"),
            &self.symbol_options(&variable.symbol),
            &self.attributes(&variable.attributes, &[])?,
        ]))
    }

    fn function(&self, function: &Function) -> Result<String, Diagnostic> {
        self.place.set(function.symbol.span);
        let code = function.body.as_ref().map(|body| instructions::Code::new(self.module, body));
        let params = function.params.iter().enumerate().map(|(index, param)| {
            let name = code.as_ref().map_or_else(|| format!("%{index}"), |code| code.param(index).into());
            Ok(list([name, self.ty(param.ty)?, self.attributes(&param.attributes, &[])?]))
        });
        let params = list(params.collect::<Result<Vec<_>, Diagnostic>>()?);
        let (head, result) = match (&code, function.kernel) {
            (Some(_), true) => ("kernel", String::new()),
            (Some(_), false) => ("function", self.ty(function.result)?),
            (None, _) => ("declare", self.ty(function.result)?),
        };
        let header = words([head, &name("@", &function.symbol.name), &params, &result]);
        let options = words([
            when(function.kernel && code.is_none(), ":kernel"),
            when(function.variadic, ":variadic"),
            &self.symbol_options(&function.symbol),
            &setting("convention", function.convention.as_deref().unwrap_or_default()),
            &alignment(function.align),
            &setting("result", self.attributes(&function.result_attributes, &[])?),
            &self.code_attributes(&function.attributes, !function.is_intrinsic())?,
        ]);
        let Some(code) = code else { return Ok(list([header, options])) };
        let lines = [header, options].into_iter().filter(|line| !line.is_empty()).chain(self.blocks(&code)?);
        Ok(list([joined(lines, "\n  ")]))
    }

    /// `implied` names those that the reader adds by itself.
    fn attributes(&self, attributes: &Attributes, implied: &[&str]) -> Result<String, Diagnostic> {
        let argument = |text: &str| if text.parse::<u64>().is_ok() { text.into() } else { string(text) };
        let written = attributes.0.iter().filter(|attribute| !implied.contains(&attribute.name())).map(|attribute| {
            Ok(match attribute {
                Attribute::Word(word, text) if !Attribute::is_word(word) => {
                    list([":llvm", word, &text.as_deref().map(argument).unwrap_or_default()])
                }
                Attribute::Word(word, None) => flag(word),
                Attribute::Word(word, Some(text)) => setting(word, argument(text)),
                Attribute::Typed(word, ty) => setting(word, self.ty(*ty)?),
                Attribute::Quoted(key, value) => {
                    list([":attribute", &string(&**key), &value.as_deref().map(string).unwrap_or_default()])
                }
            })
        });
        Ok(words(written.collect::<Result<Vec<_>, Diagnostic>>()?))
    }

    fn code_attributes(&self, attributes: &Attributes, presumed_convergent: bool) -> Result<String, Diagnostic> {
        let written = self.attributes(attributes, &["target-cpu", when(presumed_convergent, "convergent")])?;
        Ok(words([when(presumed_convergent && !attributes.has("convergent"), ":not-convergent"), &written]))
    }
}
