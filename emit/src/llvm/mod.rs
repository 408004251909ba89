//! The writer of textual LLVM IR. This file has the module's outline, its symbols and its metadata.

mod calls;
mod constants;
mod instructions;

use crate::spelling::{joined, name, string, when, words};
use warpsat_ir::{
    Aggregate, Alias, Align, Attachment, Attribute, Attributes, Diagnostic, Function, Linkage, Map, MetadataId, Module,
    Named, Referent, Set, Symbol, Text, Type, Variable, Vendor,
};

/// Writes a valid module as LLVM IR, with its attributes, metadata and line information.
pub fn write(module: &Module) -> Result<String, Diagnostic> {
    let mut writer = Writer::new(module);
    let mut sections = vec![
        writer.header(),
        lines(module.aggregates.values().filter_map(|aggregate| writer.type_definition(aggregate))),
        lines(module.comdats.iter().map(|(comdat, selection)| format!("{} = comdat {selection}", name("$", comdat)))),
        lines(module.variables.values().map(|variable| writer.variable(variable))),
        lines(module.aliases.iter().map(|alias| writer.alias(alias))),
    ];
    for function in module.functions.values() {
        sections.push(writer.function(function)?);
    }
    let named = writer.named_metadata();
    let nodes = module.metadata.nodes.iter().chain(&writer.new_nodes);
    let nodes = lines(nodes.map(|(id, text)| format!("!{} = {text}", id.0)));
    let groups = writer.groups.iter().enumerate().map(|(number, text)| format!("attributes #{number} = {{ {text} }}"));
    sections.extend([lines(writer.new_declarations), lines(groups), named, nodes]);
    sections.retain(|section| !section.is_empty());
    Ok(sections.join("\n"))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| line + "\n").collect()
}

struct Writer<'a> {
    module: &'a Module,
    /// The names of the module's functions, and of the intrinsics in `new_declarations`.
    declared: Set<Text>,
    new_declarations: Vec<String>,
    /// The text of each attribute group, by number, and the other way round.
    groups: Vec<String>,
    group_numbers: Map<String, usize>,
    new_nodes: Vec<(MetadataId, Text)>,
    next_node: u32,
    empty_node: Option<MetadataId>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module) -> Self {
        let nodes = &module.metadata.nodes;
        Self {
            module,
            declared: module.functions.values().map(|function| function.symbol.name.clone()).collect(),
            new_declarations: Vec::new(),
            groups: Vec::new(),
            group_numbers: Map::default(),
            new_nodes: Vec::new(),
            next_node: nodes.iter().map(|node| node.0.0 + 1).max().unwrap_or(0),
            empty_node: nodes.iter().find(|node| &*node.1 == "!{}").map(|node| node.0),
        }
    }

    fn header(&self) -> String {
        let module = self.module;
        let triple = module.triple.as_deref().unwrap_or(match module.vendor {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        });
        let settings = [
            ("source_filename =", module.source_name.as_deref()),
            ("target datalayout =", module.layout.text.as_deref()),
            ("target triple =", Some(triple)),
        ];
        let asm = module.module_asm.iter().map(|line| ("module asm", Some(&**line)));
        lines(settings.into_iter().chain(asm).filter_map(|(key, value)| Some(format!("{key} {}", string(value?)))))
    }

    fn type_definition(&self, aggregate: &Aggregate) -> Option<String> {
        match aggregate {
            Aggregate::Struct { name: Some(own), fields, packed } => {
                Some(format!("{} = type {}", name("%", own), self.struct_type(fields, *packed)))
            }
            Aggregate::Opaque(text) if text.starts_with('%') => Some(format!("{text} = type opaque")),
            _ => None,
        }
    }

    fn variable(&mut self, variable: &Variable) -> String {
        let symbol = &variable.symbol;
        let head = words([
            when(variable.initializer.is_none() && symbol.linkage == Linkage::External, "external"),
            &linkage(symbol),
            symbol.unnamed_address.as_deref().unwrap_or_default(),
            &constants::address_space(variable.space),
            when(variable.externally_initialized, "externally_initialized"),
            if variable.constant { "constant" } else { "global" },
            &self.ty(variable.ty),
            &variable.initializer.as_ref().map(|value| self.initializer(value, variable.ty)).unwrap_or_default(),
        ]);
        let parts = [head].into_iter().chain(placement(symbol, variable.align)).chain(attachments(&symbol.attachments));
        words([&name("@", &symbol.name), "=", &joined(parts, ", "), &self.group(&variable.attributes)])
    }

    fn alias(&self, Alias { symbol, of }: &Alias) -> String {
        let ty = match *of {
            Referent::Variable(id) => self.ty(self.module.variables[id].ty),
            Referent::Function(id) => {
                let function = &self.module.functions[id];
                self.function_type(function.result, function.params.iter().map(|param| param.ty), function.variadic)
            }
        };
        let target = format!("{ty}, {} {}", self.ty(Type::Ptr(self.module.space_of(*of))), self.symbol(*of));
        let unnamed_address = symbol.unnamed_address.as_deref().unwrap_or_default();
        words([&name("@", &symbol.name), "=", &linkage(symbol), unnamed_address, "alias", &target])
    }

    fn function(&mut self, function: &Function) -> Result<String, Diagnostic> {
        let symbol = &function.symbol;
        let mut names = function.body.as_ref().map(instructions::Names::new);
        let params = function.params.iter().enumerate().map(|(index, param)| {
            let name = names.as_ref().map_or("", |names| names.param(index));
            words([&self.ty(param.ty), &self.attributes(&param.attributes), name])
        });
        let params = joined(params.chain(function.variadic.then(|| "...".into())), ", ");
        let header = words([
            &linkage(symbol),
            self.convention(function),
            &self.attributes(&function.result_attributes),
            &self.ty(function.result),
            &format!("{}({params})", name("@", &symbol.name)),
            symbol.unnamed_address.as_deref().unwrap_or_default(),
            &self.group(&function.attributes),
            &words(placement(symbol, function.align)),
        ]);
        let attachments = words(attachments(&symbol.attachments));
        Ok(match &mut names {
            Some(names) => format!("{} {{\n{}}}\n", words(["define", &header, &attachments]), self.body(names)?),
            None => words(["declare", &attachments, &header]) + "\n",
        })
    }

    fn convention<'f>(&self, function: &'f Function) -> &'f str {
        function.convention.as_deref().unwrap_or(match self.module.vendor {
            _ if !function.kernel => "",
            Vendor::Nvidia => "ptx_kernel",
            Vendor::Amd => "amdgpu_kernel",
        })
    }

    fn attribute(&self, attribute: &Attribute, in_group: bool) -> String {
        match attribute {
            Attribute::Word(word, None) => word.to_string(),
            Attribute::Word(word, Some(argument)) => match &**word {
                "align" | "alignstack" if in_group => format!("{word}={argument}"),
                "align" => format!("align {argument}"),
                _ => format!("{word}({argument})"),
            },
            Attribute::Typed(word, ty) => format!("{word}({})", self.ty(*ty)),
            Attribute::Quoted(key, None) => string(&**key),
            Attribute::Quoted(key, Some(value)) => format!("{}={}", string(&**key), string(&**value)),
        }
    }

    fn attributes(&self, attributes: &Attributes) -> String {
        words(attributes.0.iter().map(|attribute| self.attribute(attribute, false)))
    }

    /// The `#0` that stands for these attributes.
    fn group(&mut self, attributes: &Attributes) -> String {
        if attributes.0.is_empty() {
            return String::new();
        }
        let text = words(attributes.0.iter().map(|attribute| self.attribute(attribute, true)));
        let number = self.group_numbers.entry(text).or_insert_with_key(|text| {
            self.groups.push(text.clone());
            self.groups.len() - 1
        });
        format!("#{number}")
    }

    fn new_node(&mut self, text: &str) -> MetadataId {
        let id = MetadataId(self.next_node);
        self.next_node += 1;
        self.new_nodes.push((id, text.into()));
        id
    }

    fn empty_node(&mut self) -> MetadataId {
        let id = self.empty_node.unwrap_or_else(|| self.new_node("!{}"));
        *self.empty_node.insert(id)
    }

    fn named_metadata(&mut self) -> String {
        const FLAGS: &str = "llvm.module.flags";
        let metadata = &self.module.metadata;
        let mut named = metadata.named.clone();
        // A module that did not come from LLVM IR has its flags without their nodes.
        if !metadata.flags.is_empty() && !named.iter().any(|named| &*named.0 == FLAGS) {
            let nodes = metadata.flags.iter().map(|(key, value)| {
                // What linking does when two modules differ, as clang has it: 4 overrides, 1 is an error.
                let on_conflict = if key.starts_with("nvvm") { 4 } else { 1 };
                self.new_node(&format!("!{{i32 {on_conflict}, !{}, i32 {value}}}", string(&**key)))
            });
            named.push((FLAGS.into(), nodes.collect()));
        }
        let list = |nodes: &[MetadataId]| joined(nodes.iter().map(|node| format!("!{}", node.0)), ", ");
        lines(named.iter().map(|(name, nodes)| format!("!{name} = !{{{}}}", list(nodes))))
    }
}

fn linkage(symbol: &Symbol) -> String {
    let linkage = when(symbol.linkage != Linkage::External, symbol.linkage.word());
    words([linkage].into_iter().chain(symbol.qualifiers.iter().map(|word| &**word)))
}

fn placement(symbol: &Symbol, align: Option<Align>) -> impl Iterator<Item = String> {
    let section = symbol.section.as_ref().map(|section| format!("section {}", string(&**section)));
    let comdat = symbol.comdat.as_ref().map(|comdat| match *comdat == symbol.name {
        true => "comdat".into(),
        false => format!("comdat({})", name("$", comdat)),
    });
    [section, comdat, align.map(|align| format!("align {}", align.bytes()))].into_iter().flatten()
}

fn attachments(attachments: &[Attachment]) -> impl Iterator<Item = String> {
    attachments.iter().map(|attachment| format!("!{} !{}", attachment.kind, attachment.node.0))
}
