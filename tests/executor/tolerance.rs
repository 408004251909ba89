//! What a comparison must let pass, beside what it must not.

use crate::{buffer, launch, module};
use warpsat::exec::check::{Comparison, compare};
use warpsat::exec::{Element, Fill, Launch};
use warpsat::ir::Float;

/// On how many of 20 launches the second version differs.
fn differences(first: &str, second: &str) -> usize {
    let modules = [first, second].map(module);
    let [first, second] = modules.each_ref().map(|module| warpsat::program(module, "kernel").unwrap());
    let differs = |&seed: &u64| {
        let mut launch = Launch { seed, ..launch(1, 48) };
        launch.args[0] = buffer(Element::Float(Float::Single), 64, Fill::Random { low: -1.0, high: 1.0 });
        let comparison = compare(&first, &second, &launch, 100_000);
        assert!(!matches!(comparison, Comparison::Skipped(_)), "{comparison:?}");
        matches!(comparison, Comparison::Differ(_))
    };
    (0..20).filter(differs).count()
}

#[track_caller]
fn judge(first: &str, legal: &[(&str, &str)], illegal: &[(&str, &str)]) {
    for (old, new) in legal {
        assert!(first.contains(old), "{old}");
        assert_eq!(differences(first, &first.replace(old, new)), 0, "{old} to {new}");
    }
    illegal
        .iter()
        .for_each(|(old, new)| assert_eq!(differences(first, &first.replace(old, new)), 20, "{old} to {new}"));
}

#[test]
fn only_flags_allow_contraction() {
    let fused = ("fadd contract float %square, -0.25", "call float @llvm.fma.f32(float %x, float %x, float -0.25)");
    let body = "%x = load float, ptr %own\n %square = fmul contract float %x, %x\n %v = fadd contract float %square, -0.25\n store float %v, ptr %own";
    judge(body, &[fused], &[("-0.25", "-0.25048828125")]);
    judge(&body.replace(" contract", ""), &[], &[("fadd float %square, -0.25", fused.1)]);
}

#[test]
fn float_atomics_may_round_in_any_order_but_all_count() {
    let body = "%x = load float, ptr %own\n %i = atomicrmw fadd ptr %q, float %x monotonic\n %j = atomicrmw fadd ptr %q, float 0.5 monotonic";
    let swapped = (
        "float %x monotonic\n %j = atomicrmw fadd ptr %q, float 0.5",
        "float 0.5 monotonic\n %j = atomicrmw fadd ptr %q, float %x",
    );
    judge(body, &[swapped], &[("0.5", "0.0")]);
}

#[test]
fn poison_and_undef_may_become_anything() {
    judge("store i32 poison, ptr %own", &[("poison", "7")], &[]);
    judge("%v = and i32 undef, 1\n store i32 %v, ptr %own", &[("undef", "0"), ("undef", "1")], &[]);
    judge("%v = and i32 undef, 0\n store i32 %v, ptr %own", &[("undef", "5")], &[("undef", "poison"), (", 0", ", -1")]);
}

#[test]
fn a_variable_may_lie_anywhere() {
    let body =
        "%x = load i8, ptr @a --- @a = internal global i8 0\n @b = internal global i8 0\n @pointer = global ptr @b";
    judge(body, &[("%x = load i8, ptr @a", "")], &[]);
}

#[test]
fn tickets_may_go_in_any_order_but_are_still_compared() {
    let body = "%odd = trunc i32 %t to i1\n br i1 %odd, label %one, label %two
        one:\n %x = atomicrmw add ptr %q, i32 1 monotonic\n br label %join\n two:\n %y = atomicrmw add ptr %q, i32 1 monotonic\n br label %join
        join:\n %ticket = phi i32 [%x, %one], [%y, %two]\n %v = add i32 %ticket, 0\n store i32 %v, ptr %own";
    judge(body, &[("label %one, label %two", "label %two, label %one")], &[("%ticket, 0", "%ticket, 1")]);
}

#[test]
fn the_last_of_unordered_stores_may_be_any() {
    let body = "%odd = trunc i32 %t to i1\n br i1 %odd, label %one, label %two
        one:\n store volatile i32 1, ptr %q\n ret void\n two:\n store volatile i32 2, ptr %q";
    judge(body, &[("label %one, label %two", "label %two, label %one")], &[("store volatile i32 2, ptr %q", "")]);
}

#[test]
fn an_added_load_may_race_if_its_value_is_not_used() {
    let body = "%v = add i32 0, 0\n store i32 %v, ptr %own";
    let load = |choice| {
        format!(
            "%x = load i32, ptr %p\n %first = icmp eq i32 %t, 0\n %y = and i32 %x, 0\n %v = select i1 %first, {choice}"
        )
    };
    judge(body, &[("%v = add i32 0, 0", &load("i32 %y, i32 0"))], &[("%v = add i32 0, 0", &load("i32 0, i32 %y"))]);
}
