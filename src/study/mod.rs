//! Everything that an interactive tool shows of one kernel, as plain data: the output with its reasons, the graphs,
//! and a run of both versions. The playground is built on it.

mod blocks;
mod frames;
mod labels;
mod lines;
mod trial;

pub use blocks::{FlowBlock, FlowGraph};
pub use frames::{Class, Frame, GraphNode, Sort};
pub(crate) use frames::{Film, label};
pub use lines::Line;
pub use trial::{Buffer, Count, Note, Trial, Word, check};

use crate::explain::{Explained, explain_and_optimize};
use crate::optimize::{Forced, Settings};
use crate::{Diagnostic, Entry, Format, Module, Options, Target};
use serde::{Deserialize, Serialize};
use warpsat_ir::Span;
use warpsat_rewrites::{Rule, Rules};

/// Declares a type that crosses to JavaScript.
macro_rules! data {
    ($direction:ident $(#[$meta:meta])* pub $($item:tt)*) => {
        #[derive(Clone, Debug, $direction)]
        #[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
        #[serde(rename_all = "camelCase")]
        $(#[$meta])* pub $($item)*
    };
}
use data;

/// The bytes of the input from the first up to the second.
#[cfg_attr(feature = "typescript", tsify::declare)]
pub type Range = (u32, u32);

fn range(span: Span) -> Option<Range> {
    (span.start < span.end).then_some((span.start, span.end))
}

data! { Deserialize
    /// A blocked rewrite to apply all the same: the `rule` and the first site of its [`Reason`].
    pub struct Force { pub rule: String, pub at: Range }
}

data! { Deserialize
    /// A kernel, and how to optimize it. The flags are those of the command.
    #[derive(Default)]
    #[serde(default, deny_unknown_fields)]
    pub struct Request {
        /// LLVM IR or an s-expression kernel.
        pub text: String,
        /// A GPU such as `sm_90`; by default the input's.
        pub target: Option<String>,
        pub language: Format,
        pub assume_noalias: bool,
        pub assume_aligned: bool,
        pub fast_math: bool,
        pub no_guards: bool,
        /// The names of built-in rules to leave out. One that this release does not have is ignored.
        pub disabled: Vec<String>,
        /// More rules, in the language of rule files. Nothing proves them, and the output says so.
        pub rules: String,
        pub force: Option<Force>,
        /// A launch file, for [`check`].
        pub launch: String,
    }
}

data! { Serialize
    #[derive(Copy)]
    pub enum Part { Text, Rules, Launch }
}

data! { Serialize
    /// What is wrong with one part of a request.
    pub struct Problem { pub part: Part, pub message: String, pub help: String, pub at: Option<Range> }
}

impl Problem {
    fn new(part: Part, Diagnostic { message, span, help }: Diagnostic) -> Self {
        Self { part, message, help, at: range(span) }
    }
}

impl From<Diagnostic> for Problem {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::new(Part::Text, diagnostic)
    }
}

data! { Serialize
    /// An entry of [`explain`](crate::explain).
    pub struct Reason {
        pub fired: bool,
        pub rule: String,
        pub message: String,
        pub remedy: Option<String>,
        /// The cost model's estimate of what is at stake, in cycles for one thread.
        pub weight: f64,
        pub count: usize,
        pub sites: Vec<Range>,
    }
}

data! { Serialize
    pub struct Summary {
        pub name: String,
        /// The line that the command prints.
        pub summary: String,
        pub reasons: Vec<Reason>,
        /// How often each rule fired.
        pub firings: Vec<(String, u32)>,
    }
}

data! { Serialize
    pub struct Optimized {
        pub target: String,
        pub output: String,

        pub lines: Vec<Line>,
        pub functions: Vec<Summary>,
        /// Whether a forced rewrite has changed the output, which is then most likely wrong.
        pub is_forced: bool,
    }
}

data! { Serialize
    pub struct Graphs { pub name: String, pub frames: Vec<Frame>, pub before: FlowGraph, pub after: FlowGraph }
}

data! { Serialize
    pub struct RuleText { pub name: String, pub group: String, pub text: String }
}

/// A request with its texts read.
struct Study<'a> {
    request: &'a Request,
    input: Module,
    target: Target,
    options: Options,
}

impl<'a> Study<'a> {
    fn new(request: &'a Request) -> Result<Self, Problem> {
        let Request { assume_noalias, assume_aligned, fast_math, no_guards, .. } = *request;
        let mut options = Options { assume_noalias, assume_aligned, fast_math, no_guards, ..Options::default() };
        let requested: Option<Target> = request.target.as_deref().map(str::parse).transpose()?;
        let (mut input, target) = crate::read_for(&request.text, requested.as_ref())?;
        options.declare(&mut input)?;
        if !request.rules.is_empty() || !request.disabled.is_empty() {
            let own =
                Rule::parse_beside(&[], "user", &request.rules).map_err(|error| Problem::new(Part::Rules, error))?;
            let is_enabled = |rule: &&Rule| !request.disabled.iter().any(|name| **name == *rule.name);
            let rules = own.into_iter().chain(Rules::built_in().all().iter().filter(is_enabled).cloned());
            options.rules = Some(Rules::from_iter(rules).into());
        }
        Ok(Self { request, input, target, options })
    }

    /// `filmed` names the function whose e-graph is recorded.
    fn run(&self, force: Option<&Force>, filmed: Option<&str>) -> (Module, Vec<Explained>) {
        let forced = force.map(|Force { rule, at }| Forced { rule, at: Span { start: at.0, end: at.1 } });
        let settings = Settings { forced, ..Settings::new(&self.target, &self.options) };
        let mut module = self.input.clone();
        let explained =
            explain_and_optimize(&mut module, &self.target, settings, ("input", &self.request.text), filmed);
        (module, explained)
    }
}

/// Optimizes a kernel as the command would, and explains the result.
///
/// ```
/// use warpsat::study::{Request, optimize};
///
/// let text = "(warpsat 1) (kernel @k ((%out ptr)) (store %out 1) (store %out 2))".into();
/// let optimized = optimize(&Request { text, ..Request::default() }).unwrap();
/// assert_eq!(optimized.output.matches("st.global").count(), 1);
/// assert_eq!(optimized.functions[0].reasons[0].rule, "store-overwritten");
/// ```
pub fn optimize(request: &Request) -> Result<Optimized, Problem> {
    let study = Study::new(request)?;
    let format = request.language;
    format.check(&study.target)?;
    let emit = |module: &Module| crate::emit(module, &study.target, format);
    // The reasons are always those of the honest run, so that the forced one stays among them.
    let (mut module, explained) = study.run(None, None);
    let (mut output, mut is_forced) = (emit(&module)?, false);
    if request.force.is_some() {
        module = study.run(request.force.as_ref(), None).0;
        is_forced = std::mem::replace(&mut output, emit(&module)?) != output;
    }
    Ok(Optimized {
        lines: lines::of(module, &study.target, format, &output),
        target: study.target.to_string(),

        functions: explained.into_iter().map(summary).collect(),
        output,
        is_forced,
    })
}

/// The input in the output's language, as `-O0` writes it.
pub fn unoptimized(request: &Request) -> Result<String, Problem> {
    let study = Study::new(request)?;
    Ok(crate::emit(&study.input, &study.target, request.language)?)
}

fn summary(Explained { report, entries, .. }: Explained) -> Summary {
    let reason = |Entry { fired, rule, message, remedy, weight, count, sites }| {
        let sites = sites.iter().filter_map(|site| range(site.span)).collect();
        Reason { fired, rule, message, remedy: remedy.map(String::from), weight, count, sites }
    };
    Summary {
        summary: report.to_string(),
        reasons: entries.into_iter().map(reason).collect(),
        firings: report.fired_rules().map(|(name, count)| (name.into(), count)).collect(),
        name: report.name,
    }
}

/// The e-graph of a function at each step, and its control flow before and after. By default it takes the first kernel.
pub fn graphs(request: &Request, function: Option<&str>) -> Result<Graphs, Problem> {
    let study = Study::new(request)?;
    let defined = study.input.functions.iter().filter(|(_, function)| function.body.is_some());
    let chosen = defined.min_by_key(|(_, own)| (Some(&*own.symbol.name) != function, !own.kernel));
    let (id, chosen) =
        chosen.ok_or_else(|| Diagnostic::new(Span::default(), "the input defines no function", "write a kernel"))?;
    let (module, explained) = study.run(request.force.as_ref(), Some(&chosen.symbol.name));
    Ok(Graphs {
        name: chosen.symbol.name.to_string(),
        frames: explained.into_iter().flat_map(|function| function.frames).collect(),
        before: FlowGraph::of(&study.input, id),
        after: FlowGraph::of(&module, id),
    })
}

/// The built-in rules, each with its text and the comment before it.
pub fn rules() -> Vec<RuleText> {
    let text =
        |rule: &Rule| RuleText { name: rule.name.to_string(), group: rule.group.clone(), text: format!("{rule:#}") };
    Rules::built_in().all().iter().map(text).collect()
}
