//! The built-in rules, and the choice among them and a user's.

use super::{Rule, parse, suggest};
use std::sync::LazyLock;
use warpsat_egraph::{Head, Kind};
use warpsat_ir::{Diagnostic, Map, Span};

/// The word that names every rule.
const ALL: &str = "all";

/// A file of built-in rules.
pub struct Group {
    pub name: &'static str,
    pub is_on_by_default: bool,
    text: &'static str,
}

macro_rules! groups {
    ($($name:literal $on:literal,)*) => {
        &[$(Group { name: $name, is_on_by_default: $on, text: include_str!(concat!("../../rules/", $name, ".rules")) }),*]
    };
}

impl Group {
    pub const ALL: &[Self] = groups! {
        "integers" true,
        "floats" true,
        "choices" true,
        "aggregates" true,
        "memory" true,
        "lanes" true,
        "synchronization" true,
        "spare" false,
        "reassociation" false,
    };

    /// The comment that opens its file.
    pub fn purpose(&self) -> String {
        self.text.lines().map_while(|line| line.strip_prefix("; ")).collect::<Vec<_>>().join(" ")
    }

    fn rules(&self) -> impl Iterator<Item = Rule> {
        let rules = Rule::parse(self.name, self.text).unwrap_or_else(|error| panic!("{}.rules: {error}", self.name));
        rules.into_iter().map(|rule| Rule { is_built_in: true, is_trusted: true, ..rule })
    }
}

impl Rule {
    /// The rules of one file, none of them trusted yet.
    pub fn parse(group: &str, text: &str) -> Result<Vec<Self>, Diagnostic> {
        parse::rules(group, text)
    }

    /// Like [`Self::parse`], for rules that are to join the built-in ones and `earlier`.
    pub fn parse_beside(earlier: &[Self], group: &str, text: &str) -> Result<Vec<Self>, Diagnostic> {
        let rules = Self::parse(group, text)?;
        let is_taken = |rule: &&Self| Rules::library().chain(earlier).any(|other| other.name == rule.name);
        rules.iter().find(is_taken).map(Self::name_is_taken).map_or(Ok(rules), Err)
    }

    pub(super) fn name_is_taken(&self) -> Diagnostic {
        let message = format!("another rule is named `{}`", self.name.escape_debug());
        Diagnostic::new(self.span, message, "give this one a name that no built-in rule and none of yours has")
    }

    /// Whether a word is its name, its group's or `all`.
    pub fn answers_to(&self, word: &str) -> bool {
        self.names().contains(&word)
    }

    /// From the most particular to the least.
    fn names(&self) -> [&str; 3] {
        [&self.name, &self.group, ALL]
    }
}

/// The rules that the optimizer applies, in order.
#[derive(Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    by_head: Map<Head, Vec<usize>>,
}

impl FromIterator<Rule> for Rules {
    fn from_iter<I: IntoIterator<Item = Rule>>(rules: I) -> Self {
        let mut all = Self { rules: rules.into_iter().collect(), by_head: Map::default() };
        for (index, rule) in all.rules.iter().enumerate() {
            all.by_head.entry(rule.head()).or_default().push(index);
        }
        all
    }
}

impl Rules {
    /// The built-in rules that are on by default.
    pub fn built_in() -> &'static Self {
        static RULES: LazyLock<Rules> =
            LazyLock::new(|| Group::ALL.iter().filter(|group| group.is_on_by_default).flat_map(Group::rules).collect());
        &RULES
    }

    /// All built-in rules, with those that have to be enabled.
    pub fn library<'a>() -> impl Iterator<Item = &'a Rule> + Clone {
        static OPTIONAL: LazyLock<Vec<Rule>> = LazyLock::new(|| {
            Group::ALL.iter().filter(|group| !group.is_on_by_default).flat_map(Group::rules).collect()
        });
        Self::built_in().rules.iter().chain(OPTIONAL.iter())
    }

    /// `own` and then the built-in rules, as far as they are enabled. A word is the name of a rule or a group, or `all`.
    /// The most particular word about a rule decides, and between equals `enable` does.
    pub fn select(own: &[Rule], enable: &[String], disable: &[String]) -> Result<Self, Diagnostic> {
        let known = own.iter().chain(Self::library());
        enable.iter().chain(disable).try_for_each(|word| Self::find(known.clone(), word).map(drop))?;
        let default_count = own.len() + Self::built_in().rules.len();
        let is_on = |&(index, rule): &(usize, &Rule)| {
            let said = |name| {
                [(enable, true), (disable, false)].into_iter().find(|list| list.0.iter().any(|word| word == name))
            };
            rule.names().into_iter().find_map(said).map_or(index < default_count, |list| list.1)
        };
        Ok(known.enumerate().filter(is_on).map(|entry| entry.1.clone()).collect())
    }

    /// Those of the rules that answer to a word. It is an error if there is none.
    pub fn find<'a>(rules: impl Iterator<Item = &'a Rule> + Clone, word: &str) -> Result<Vec<&'a Rule>, Diagnostic> {
        let found: Vec<_> = rules.clone().filter(|rule| rule.answers_to(word)).collect();
        if found.is_empty() {
            let help = suggest(word, rules.flat_map(Rule::names), "`warpsat rules list` shows every name");
            let message = format!("there is no rule or group `{}`", word.escape_debug());
            return Err(Diagnostic::new(Span::default(), message, help));
        }
        Ok(found)
    }

    pub fn without(&self, name: &str) -> Self {
        self.rules.iter().filter(|rule| *rule.name != *name).cloned().collect()
    }

    pub fn unproved(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().filter(|rule| !rule.is_trusted)
    }

    pub fn all(&self) -> &[Rule] {
        &self.rules
    }

    /// The rules that may match a node, with their positions.
    pub(crate) fn matching(&self, kind: Kind) -> impl Iterator<Item = (usize, &Rule)> {
        self.by_head.get(&kind.head()).into_iter().flatten().map(|&index| (index, &self.rules[index]))
    }
}
