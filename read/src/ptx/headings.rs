//! Functions outside their bodies: names, parameters as the ABI passes them, and directives.

use super::declarations::Declared;
use super::lexicon::Kind;
use super::syntax::{Class, Format};
use super::{Tokens, Unit};
use crate::Result;
use warpsat_ir::{Aggregate, Align, Attribute, Attributes, Function, Linkage, Param, Space, Span, Symbol, Type};

/// The most registers that a struct is passed in.
const MOST_WORDS: u64 = 256;
/// The directives that promises and the optimizer may change, and then the others, each with its attribute.
const LAUNCH_BOUNDS: [(&str, &str); 4] = [
    (".maxntid", "nvvm.maxntid"),
    (".reqntid", "nvvm.reqntid"),
    (".minnctapersm", "nvvm.minctasm"),
    (".maxnreg", "nvvm.maxnreg"),
];
const CLUSTERS: [(&str, &str); 2] =
    [(".reqnctapercluster", "nvvm.cluster_dim"), (".maxclusterrank", "nvvm.maxclusterrank")];

pub struct Heading<'a> {
    pub function: Function,
    pub params: Vec<Declared<'a>>,
    pub results: Vec<Declared<'a>>,
    /// Whether `function` has the parameters, so that the emitter can write its body and calls of it.
    pub is_modelled: bool,
    pub launch_bounds: Vec<Span>,
    pub forbids_unrolling: bool,
}

/// How a device function takes a value: as `count` words, which form an array unless there is no count.
#[derive(Clone, Copy)]
pub struct Passing {
    pub word_bits: u32,
    pub count: Option<u64>,
    align: Align,
}

impl Passing {
    pub fn word(bits: u32) -> Self {
        Self { word_bits: bits, count: None, align: Align::default() }
    }

    pub fn of(declared: &Declared) -> Option<Self> {
        let (format, align) =
            (declared.format.filter(|_| declared.state == ".param" && !declared.is_unusual)?, declared.align());
        if declared.is_scalar() {
            let is_plain = matches!(format.bits, 32 | 64) && align.bytes() * 8 == u64::from(format.bits);
            return is_plain.then_some(Self::word(format.bits));
        }
        let size = declared.size().filter(|&size| size > 0 && format == Format::raw(8) && declared.lanes == 1)?;
        let word = align.at_offset(size | 4).bytes();
        (size / word <= MOST_WORDS).then_some(Self { word_bits: 8 * word as u32, count: Some(size / word), align })
    }
}

fn aligned(word: &str, align: Align) -> Attribute {
    Attribute::Word(word.into(), Some(align.bytes().to_string().into()))
}

impl<'a> Unit<'a, '_> {
    /// From `.entry` or `.func` up to the body or the `;`.
    pub fn heading(&mut self, tokens: &mut Tokens<'a>, linkage: Option<Linkage>) -> Result<Heading<'a>> {
        let kernel = tokens.take() == ".entry";
        if tokens.eat(".attribute") {
            self.unmodelled.get_or_insert(tokens.span());
            tokens.skip();
        }
        let results = tokens.parameters()?;
        let (span, name) = (tokens.span(), tokens.expect_kind(Kind::Word, "the function's name")?);
        let params = tokens.parameters()?;
        let symbol = Symbol { name: name.into(), linkage: linkage.unwrap_or_default(), span, ..Symbol::default() };
        let mut function = Function { symbol, kernel, ..Function::default() };
        let take = |declared| if kernel { self.kernel_param(declared) } else { self.passed(Passing::of(declared)?) };
        let taken: Option<Vec<Param>> = params.iter().chain(&results).map(take).collect();
        let is_modelled = taken.is_some() && results.len() <= usize::from(!kernel);
        if let Some(mut taken) = taken.filter(|_| is_modelled) {
            if let Some(result) = taken.split_off(params.len()).pop() {
                (function.result, function.result_attributes) = (result.ty, result.attributes);
            }
            function.params = taken;
        }
        // The producer has decided what to inline, and a body may name only what is declared above it.
        function.attributes.0.extend((!kernel).then(|| Attribute::Word("noinline".into(), None)));
        let mut heading = Heading {
            function,
            params,
            results,
            is_modelled,
            launch_bounds: Vec::new(),
            forbids_unrolling: self.forbids_unrolling,
        };
        while tokens.kind() == Kind::Directive && !starts_item(tokens.text()) {
            heading.directive(tokens)?;
        }
        Ok(heading)
    }

    /// A parameter or the result of a device function.
    pub fn passed(&mut self, Passing { word_bits, count, align }: Passing) -> Option<Param> {
        let element = Type::Int(word_bits);
        let Some(length) = count else { return Some(Param { ty: element, ..Param::default() }) };
        let ty = self.types.aggregate(self.module, Aggregate::Array { element, length }, Span::default()).ok()?;
        Some(Param { ty, attributes: Attributes(vec![aligned("alignstack", align)]) })
    }

    fn kernel_param(&mut self, declared: &Declared) -> Option<Param> {
        let format = declared.format.filter(|format| declared.state == ".param" && format.class != Class::Predicate)?;
        if !declared.is_scalar() || format.bits > 64 {
            let bytes = Aggregate::Array { element: Type::I8, length: declared.size()? };
            let by_value =
                Attribute::Typed("byval".into(), self.types.aggregate(self.module, bytes, declared.span).ok()?);
            // PTX cannot write a kernel's parameters, so none needs a copy.
            let constant = Attribute::Quoted("nvvm.grid_constant".into(), None);
            return Some(Param {
                ty: Type::PTR,
                attributes: Attributes(vec![by_value, aligned("align", declared.align()), constant]),
            });
        }
        let (ty, align) = match declared.pointee.filter(|_| format.bits == 64) {
            Some(("", align)) => (Type::PTR, align),
            Some((".global", align)) => (Type::Ptr(Space::GLOBAL), align),
            _ => (format.ty(), None),
        };
        let align = align.filter(|align| align.bytes() > 1).map(|align| aligned("align", align));
        Some(Param { ty, attributes: Attributes(align.into_iter().collect()) })
    }
}

impl Tokens<'_> {
    /// Takes the rest of a `.pragma`.
    pub fn forbids_unrolling(&mut self) -> Result<bool> {
        Ok(self.statement()?.any(|position| self.text_at(position) == "\"nounroll\""))
    }
}

/// A prototype needs no `;`.
fn starts_item(directive: &str) -> bool {
    super::declarations::STATE_SPACES.contains(&directive)
        || matches!(
            directive,
            ".entry" | ".func" | ".visible" | ".extern" | ".weak" | ".common" | ".file" | ".section" | ".alias"
        )
}

impl Heading<'_> {
    fn directive(&mut self, tokens: &mut Tokens) -> Result<()> {
        let (start, name) = (tokens.position, tokens.take());
        if name == ".pragma" {
            self.forbids_unrolling |= tokens.forbids_unrolling()?;
            return Ok(());
        }
        while tokens.kind() == Kind::Number || tokens.text() == "," {
            tokens.skip();
        }
        let numbers =
            tokens.split(start + 1..tokens.position, ",").into_iter().map(|run| Some(tokens.integer(run)?.to_string()));
        let text = numbers.collect::<Option<Vec<_>>>().map(|numbers| numbers.join(","));
        match (LAUNCH_BOUNDS.iter().chain(&CLUSTERS).find(|known| known.0 == name), text) {
            (Some(known), Some(text)) => {
                self.function.attributes.set(Attribute::Quoted(known.1.into(), Some(text.into())));
                self.launch_bounds.extend(LAUNCH_BOUNDS.contains(known).then(|| tokens.span_from(start)));
            }
            _ if name == ".noreturn" => self.function.attributes.set(Attribute::Word("noreturn".into(), None)),
            _ if name == ".blocksareclusters" => {
                self.function.attributes.set(Attribute::Quoted("nvvm.blocksareclusters".into(), None))
            }
            _ => {}
        }
        Ok(())
    }
}
