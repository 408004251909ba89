//! The contexts, which are all the sentences of a small grammar.
//!
//! A production is `name = one | another`, and goes on over indented lines. In an alternative, `<name>` stands for each
//! of that production's alternatives. `<Name>`, with a capital, stands for the same one throughout a context.

use itertools::Itertools;
use std::collections::BTreeMap;

/// The production whose alternatives are the families of contexts.
const START: &str = "contexts";

struct Grammar(BTreeMap<String, Vec<String>>);

impl Grammar {
    fn parse(text: &str) -> Self {
        let code = text.lines().filter_map(|line| line.split(';').next()).join("\n").replace("\n ", " ");
        let productions = code.lines().filter_map(|line| line.split_once('='));
        let alternatives = |text: &str| text.split('|').map(|one| one.split_whitespace().join(" ")).collect();
        Self(productions.map(|(name, text)| (name.trim().to_owned(), alternatives(text))).collect())
    }

    /// The first place that is still open. Shared choices wait until all of their places are in the text.
    fn next_place(text: &str) -> Option<&str> {
        let places = || text.match_indices('<').filter_map(|(at, _)| text.get(at..=at + text[at..].find('>')?));
        places().find(|place| !place.contains(char::is_uppercase)).or_else(|| places().next())
    }

    fn expand(&self, text: &str, sentences: &mut Vec<String>) {
        let Some(place) = Self::next_place(text) else { return sentences.push(text.split_whitespace().join(" ")) };
        let alternatives = self.0.get(&place[1..place.len() - 1]).unwrap_or_else(|| panic!("no production {place}"));
        let places = if place.contains(char::is_uppercase) { usize::MAX } else { 1 };
        alternatives.iter().for_each(|one| self.expand(&text.replacen(place, one, places), sentences));
    }
}

/// Every sentence. The families take turns, each from short to long, so that a small counterexample comes early.
pub fn sentences(grammar: &str) -> Vec<String> {
    let grammar = Grammar::parse(grammar);
    let family = |start: &String| {
        let mut sentences = Vec::new();
        grammar.expand(start, &mut sentences);
        sentences.into_iter().sorted_by_key(String::len).enumerate()
    };
    grammar.0[START].iter().flat_map(family).sorted_by_key(|entry| entry.0).map(|entry| entry.1).unique().collect()
}

#[test]
fn capitals_choose_once() {
    let grammar = "contexts = <x><X>\n  | <y> ; comment\nx = a | b<X>\nX = 1 | 2\ny = | c";
    assert_eq!(sentences(grammar), ["a1", "", "a2", "c", "b11", "b22"]);
}
