//! `warpsat rules list` and `warpsat rules show`.

use super::{Known, named};
use crate::run::print;
use clap::Args;
use warpsat::ir::Named;
use warpsat::rules::{Action, Condition, Edit, Group, Question, Rule};

const TYPE: [&str; 2] = ["(type ?x i32)", "it has that type, which is an integer's or a float's"];

#[derive(Args)]
pub struct List {
    /// Print the whole reference, as Markdown
    #[arg(long)]
    markdown: bool,
    #[command(flatten)]
    known: Known,
}

#[derive(Args)]
pub struct Show {
    /// A rule, or a group of rules
    name: String,
    #[command(flatten)]
    known: Known,
}

fn question(question: Question) -> [String; 2] {
    [format!("({} {})", question.word(), question.parameters()), question.meaning().into()]
}

fn questions() -> Vec<[String; 2]> {
    [TYPE.map(String::from)].into_iter().chain(Question::NAMES.iter().map(|entry| question(entry.0))).collect()
}

fn edit(edit: Edit) -> [String; 2] {
    let (heads, meaning) = edit.meaning();
    [edit.word().into(), format!("{meaning}; for `{}`", heads.join("`, `"))]
}

/// Two columns, the first as wide as its longest entry.
fn columns(indent: &str, rows: &[[String; 2]]) -> String {
    let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
    rows.iter().map(|[left, right]| format!("{indent}{left:width$}  {right}\n")).collect()
}

impl List {
    pub fn run(&self) -> Result<(), String> {
        let (rules, edits) = (self.known.all()?, Vec::from_iter(Edit::NAMES.iter().map(|entry| edit(entry.0))));
        let mut text = String::new();
        if self.markdown {
            text += "# Rule reference\n\n`warpsat rules list --markdown` prints this page. [rules.md](rules.md) describes the language.\n";
        }
        for group in rules.chunk_by(|a, b| a.group == b.group) {
            let built_in = Group::ALL.iter().find(|known| group[0].is_built_in && known.name == group[0].group);
            let (name, purpose) = (group[0].group.escape_debug(), built_in.map(Group::purpose).unwrap_or_default());
            let note = if built_in.is_some_and(|group| !group.is_on_by_default) { " (off unless enabled)" } else { "" };
            text += &if self.markdown {
                let rules: String = group.iter().map(|rule| format!("{rule:#}\n")).collect();
                format!("\n## {name}{note}\n\n{purpose}\n\n```lisp\n{rules}```\n")
            } else {
                let row = |rule: &Rule| [rule.name.escape_debug().to_string(), rule.clauses().concat()];
                format!("{name}{note}\n{}\n", columns("  ", &Vec::from_iter(group.iter().map(row))))
            };
        }
        for (title, heading, rows) in
            [("Questions", "Question | Holds when", questions()), ("Chain edits", "Edit | Does", edits)]
        {
            text += &if self.markdown {
                let rows: String = rows.iter().map(|[left, right]| format!("| `{left}` | {right} |\n")).collect();
                format!("\n## {title}\n\n| {heading} |\n|---|---|\n{rows}")
            } else {
                format!("{title}\n{}\n", columns("  ", &rows))
            };
        }
        print(&format!("{}\n", text.trim_end()))
    }
}

impl Show {
    /// What it prints is a rule file.
    pub fn run(&self) -> Result<(), String> {
        let show = |rule: &Rule| {
            let mut meanings =
                Vec::from_iter(if let Action::Chain(own) = rule.action { Some(edit(own)) } else { None });
            meanings.extend(rule.conditions.iter().filter_map(|condition| match condition {
                Condition::Question(own, _) => Some([rule.condition_text(condition), own.meaning().into()]),
                Condition::Holds(_) => {
                    Some([rule.condition_text(condition), "constants and known bits prove it".into()])
                }
                Condition::Type(..) => None,
            }));
            format!("{rule:#}\n; in the group {}\n{}", rule.group.escape_debug(), columns("; ", &meanings))
        };
        print(&named(&self.known.all()?, &self.name)?.into_iter().map(show).collect::<Vec<_>>().join("\n"))
    }
}
