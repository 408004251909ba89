//! The model on the litmus tests of the PTX ISA's chapter on memory consistency, and on the classic ones beside them.
//!
//! The chapter's test of virtual aliases is left out: the IR has no proxies.

use super::axioms::behaviour;
use super::context::Context;
use super::thread::{Position, Thread};
use super::{Behaviour, describe};
use itertools::Itertools;
use warpsat_ir::Scope;

/// Each thread's `%a` ends up in `o`, at its number. Flags start at 0, and `d[0]` at 40.
fn run(apart: Scope, programs: &[&str]) -> Behaviour {
    let roles = programs.iter().enumerate().map(|(role, program)| format!("(when (eq %me {role}) {program})"));
    run_kernel(apart, programs.len() as u32, &roles.into_iter().join(" "))
}

fn run_kernel(apart: Scope, threads: u32, statements: &str) -> Behaviour {
    let module = Context::of_memory(statements).read();
    let position = |me| {
        let (thread, block) = if apart > Scope::Block { (0, me) } else { (me, 0) };
        Position { thread, block, distance: apart, n: 0, y_is_x: false }
    };
    behaviour(&(0..threads).map(|me| Thread::new(&module, position(me))).collect_vec(), false).unwrap()
}

impl Behaviour {
    /// The different outcomes in the words whose names start like this. Words that keep their value are left out.
    fn of(&self, prefix: &str) -> String {
        let part = |outcome: &Vec<_>| {
            describe(
                &outcome
                    .iter()
                    .copied()
                    .filter(|word: &(super::Location, _)| word.0.to_string().starts_with(prefix))
                    .collect_vec(),
            )
        };
        self.outcomes.iter().map(part).sorted().dedup().join(" ")
    }

    fn races(&self) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.starts_with("a data race"))
    }
}

#[test]
fn atomics_are_atomic_only_within_each_others_scope() {
    let wide = run(Scope::Device, &["(atomic add @f 1 :relaxed :system)"; 2]);
    assert_eq!((wide.of("f").as_str(), wide.races()), ("{f[0] = 2}", false));
    let mixed = ["(atomic add @f 1 :relaxed :block)", "(atomic add @f 1 :relaxed :device)"];
    let apart = run(Scope::Device, &mixed);
    assert_eq!((apart.of("f").as_str(), apart.races()), ("{f[0] = 1} {f[0] = 2}", true));
    assert_eq!(run(Scope::Block, &mixed).of("f"), "{f[0] = 2}");
}

#[test]
fn no_value_comes_out_of_thin_air() {
    assert_eq!(run(Scope::Device, &["(store @g (load i32 @f))", "(store @f (load i32 @g))"]).of(""), "{}");
    let guarded = ["(when (eq (load i32 @f) 1) (store @g 1))", "(when (eq (load i32 @g) 1) (store @f 1))"];
    assert_eq!(run(Scope::Device, &guarded).of(""), "{}");
}

#[test]
fn loads_are_buffered_without_dependencies() {
    let buffers = |fence: &str| {
        let side = |from, to| format!("(set %a (load i32 {from} :relaxed)) {fence} (store {to} 1 :relaxed)");
        run(Scope::Device, &[&side("@f", "@g"), &side("@g", "@f")]).of("o").contains("{o[0] = 1, o[1] = 1}")
    };
    assert_eq!([buffers(""), buffers("(fence :acq_rel)"), buffers("(fence :acq_rel :block)")], [true, false, true]);
}

#[test]
fn two_reads_of_one_location_are_coherent() {
    let reader = "(set %a (add (mul (load i32 @f :relaxed) 10) (load i32 @f :relaxed)))";
    assert_eq!(run(Scope::Device, &["(store @f 1 :relaxed)", reader]).of("o"), "{o[1] = 11} {o[1] = 1} {}");
}

#[test]
fn a_message_passes_through_morally_strong_fences() {
    let pass = |apart, send: &str, receive: &str| {
        let sender = format!("(store @d 1) {send} (store @f 1 :relaxed)");
        let receiver = format!("(when (eq (load i32 @f :relaxed) 1) {receive} (set %a (load i32 @d)))");
        let behaviour = run(apart, &[&sender, &receiver]);
        assert_eq!(behaviour.races(), behaviour.of("o") != "{o[1] = 1} {}");
        !behaviour.of("o").contains("40")
    };
    assert!(pass(Scope::System, "(fence :acq_rel)", "(fence :acq_rel)"));
    assert!(pass(Scope::Device, "(fence :release :device)", "(fence :acquire :system)"));
    assert!(pass(Scope::Block, "(fence :release :block)", "(fence :acquire :block)"));
    assert!(!pass(Scope::Device, "(fence :release :block)", "(fence :acquire :device)"));
    assert!(!pass(Scope::System, "(fence :release :device)", "(fence :acquire :system)"));
    assert!(!pass(Scope::Device, "(fence :acquire)", "(fence :release)"));
    assert!(!pass(Scope::Device, "(fence :seq_cst)", ""));
}

#[test]
fn only_seq_cst_fences_forbid_store_buffering() {
    let buffers = |fence: &str| {
        let side = |to, from| format!("(store {to} 1) {fence} (set %a (load i32 {from}))");
        run(Scope::Device, &[&side("@f", "@g"), &side("@g", "@f")]).of("o").contains("{}")
    };
    assert_eq!(["(fence :seq_cst)", "(fence :acq_rel)", "(fence :seq_cst :block)"].map(buffers), [false, true, true]);
}

#[test]
fn causality_is_cumulative() {
    let relay = |middle: &str| {
        let last = "(when (eq (load i32 @g :acquire) 1) (set %a (load i32 @d)))";
        run(Scope::Device, &["(store @d 1) (store @f 1 :release)", middle, last]).races()
    };
    assert!(!relay("(when (eq (load i32 @f :acquire) 1) (store @g 1 :release))"));
    assert!(relay("(when (eq (load i32 @f :relaxed) 1) (store @g 1 :release))"));
}

#[test]
fn only_atomic_updates_carry_a_release_on() {
    let carry = |middle: &str| {
        let last = "(when (eq (load i32 @f :acquire) 2) (set %a (load i32 @d)))";
        !run(Scope::Device, &["(store @d 1) (store @f 1 :release)", middle, last]).races()
    };
    assert!(carry("(atomic add @f 1 :relaxed)"));
    assert!(!carry("(when (eq (load i32 @f :relaxed) 1) (store @f 2 :relaxed))"));
}

#[test]
fn a_barrier_orders_its_own_block() {
    let kernel = "(when (eq %me 0) (store @d 1)) (barrier) (set %a (load i32 @d))";
    let together = run_kernel(Scope::Block, 2, kernel);
    assert_eq!((together.of("o").as_str(), together.fault), ("{o[0] = 1, o[1] = 1}", None));
    assert!(run_kernel(Scope::Device, 2, kernel).races());
    assert!(run(Scope::Block, &["(barrier)", ""]).fault.unwrap().contains("barrier"));
}
