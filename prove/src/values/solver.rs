//! z3, as a child process. Its budgets count its own steps, so that a verdict does not depend on the machine's load.

use easy_smt::{Context, ContextBuilder};
use std::io;
use std::path::{Path, PathBuf};

/// What a query costs at least, since reading it takes time too.
const LEAST_STEPS: u64 = 20_000;

/// How to run z3.
#[derive(Clone, Debug)]
pub struct Z3 {
    pub program: PathBuf,
    /// The millions of steps that one rule may take. One query may take half of them.
    pub budget: u16,
}

impl Default for Z3 {
    fn default() -> Self {
        Self { program: "z3".into(), budget: 200 }
    }
}

impl Z3 {
    /// A budget of a few seconds, for when someone waits for many rules.
    pub const QUICK: u16 = 10;

    /// The given program, or else the one on the `PATH`, if there is one.
    pub fn find(given: Option<&Path>) -> Option<Self> {
        let program = given.map(PathBuf::from).or_else(|| which::which(Self::default().program).ok())?;
        Some(Self { program, ..Self::default() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Satisfiable,
    Unsatisfiable,
    OutOfBudget,
}

pub struct Solver {
    context: Context,
    steps_left: u64,
    query_steps: u64,
}

impl Solver {
    pub fn start(z3: &Z3) -> io::Result<Self> {
        let context = ContextBuilder::new().solver(&z3.program).solver_args(["-smt2", "-in"]).build()?;
        let steps_left = u64::from(z3.budget) * 1_000_000;
        // z3 counts its limit in 32 bits.
        let mut solver = Self { context, steps_left, query_steps: (steps_left / 2).min(i32::MAX as u64) };
        solver.ask("(push)")?;
        Ok(solver)
    }

    fn ask(&mut self, command: &str) -> io::Result<String> {
        self.context.raw_send(self.context.atom(command))?;
        let reply = self.context.raw_recv()?;
        let reply = self.context.display(reply).to_string();
        if reply.starts_with("(error") { Err(io::Error::other(format!("z3 answered {reply}"))) } else { Ok(reply) }
    }

    fn steps_taken(&mut self) -> io::Result<u64> {
        let reply = self.ask("(get-info :rlimit)")?;
        reply.trim_matches(|c: char| !c.is_ascii_digit()).parse().map_err(io::Error::other)
    }

    /// Whether a formula can be true, given these declarations. It forgets the last query.
    pub fn check(&mut self, declarations: &[String], formula: &str) -> io::Result<Answer> {
        if self.steps_left == 0 {
            return Ok(Answer::OutOfBudget);
        }
        for command in ["(pop)", "(push)"].into_iter().chain(declarations.iter().map(String::as_str)) {
            self.ask(command)?;
        }
        self.ask(&format!("(assert {formula})"))?;
        let before = self.steps_taken()?;
        self.ask(&format!("(set-option :rlimit {})", self.steps_left.min(self.query_steps)))?;
        // After a `push`, a plain `check-sat` would skip the simplifications that most rules rest on.
        let reply = self.ask("(check-sat-using default)");
        self.ask("(set-option :rlimit 0)")?;
        let steps = self.steps_taken()?.saturating_sub(before);
        self.steps_left = self.steps_left.saturating_sub(steps.max(LEAST_STEPS));
        match reply {
            Ok(reply) if reply == "sat" => Ok(Answer::Satisfiable),
            Ok(reply) if reply == "unsat" => Ok(Answer::Unsatisfiable),
            Err(error) if !["limit", "canceled"].iter().any(|word| error.to_string().contains(word)) => Err(error),
            _ => Ok(Answer::OutOfBudget),
        }
    }

    /// A bit-vector of at most 128 bits, or a formula as 0 or 1, in the solution of the last query.
    pub fn value(&mut self, term: &str) -> io::Result<u128> {
        let reply = self.ask(&format!("(eval {term} :completion true)"))?;
        let value = match reply.split_at_checked(2) {
            Some(("#x", digits)) => u128::from_str_radix(digits, 16).ok(),
            Some(("#b", digits)) => u128::from_str_radix(digits, 2).ok(),
            _ => reply.parse::<bool>().ok().map(u128::from),
        };
        value.ok_or_else(|| io::Error::other(format!("z3 gave `{reply}` for a value")))
    }
}
