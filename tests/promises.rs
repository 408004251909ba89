//! Metadata, marks and flags hold where they stand. Code that moves or stands in for a twin must not spread them.

mod common;

/// The optimized body of a kernel with the pointers `%p`, `%q` and `%out`, the `i1`s `%c` and `%d`, and more.
fn optimized(body: &str) -> String {
    let input = format!(
        "target triple = \"nvptx64-nvidia-cuda\"
        define ptx_kernel void @k(ptr addrspace(1) align 4 dereferenceable(4) %p, ptr addrspace(1) %q,
            ptr addrspace(1) %out, i1 %c, i1 %d, i32 %n, float %x, float %y) {{
        entry:\n{body}\n ret void\n}}
        !0 = !{{float 2.5}}\n!1 = !{{i32 0, i32 10}}\n!2 = !{{}}\n!3 = !{{!\"root\"}}
        !4 = !{{!\"int\", !3, i64 0}}\n!5 = !{{!4, !4, i64 0}}\n!6 = !{{!\"long\", !3, i64 0}}\n!7 = !{{!6, !6, i64 0}}"
    );
    let output = common::compile(&input, &["--emit", "llvm"]).stdout;
    common::verify(&output);
    output.split_once("\n}").unwrap().0.into()
}

#[test]
fn an_exact_division_does_not_become_an_inexact_one() {
    let body = optimized(
        "%a = fdiv float %x, %y, !fpmath !0\n store volatile float %a, ptr addrspace(1) %out
        %b = fdiv float %x, %y\n store volatile float %b, ptr addrspace(1) %out",
    );
    assert!(body.matches("fdiv").count() == 1 && !body.contains("!fpmath"), "{body}");
}

#[test]
fn merged_stores_keep_only_a_shared_tag() {
    for (other, is_kept) in [("!5", true), ("!7", false)] {
        let body = optimized(&format!(
            "br i1 %c, label %a, label %b
            a:\n store i32 1, ptr addrspace(1) %q, !tbaa !5\n br label %join
            b:\n store i32 2, ptr addrspace(1) %q, !tbaa {other}\n br label %join\n join:"
        ));
        assert!(body.matches("store").count() == 1 && body.contains("!tbaa") == is_kept, "{body}");
    }
}

#[test]
fn a_range_does_not_reach_a_plain_load_through_a_phi() {
    let body = optimized(
        "br i1 %c, label %arm, label %join
        arm:\n %a = load i32, ptr addrspace(1) %q, !range !1\n store volatile i32 0, ptr addrspace(3) null
        store volatile i32 %a, ptr addrspace(3) null\n br label %join
        join:\n %b = load i32, ptr addrspace(1) %q\n store i32 %b, ptr addrspace(1) %out",
    );
    assert!(body.contains("phi") && !body.contains("!range"), "{body}");
}

#[test]
fn a_load_does_not_become_a_phi_that_excludes_nans() {
    let body = optimized(
        "br i1 %c, label %a, label %b
        a:\n store float %x, ptr addrspace(1) %q\n store volatile i32 0, ptr addrspace(3) null\n br label %join
        b:\n store float %y, ptr addrspace(1) %q\n store volatile i32 1, ptr addrspace(3) null\n br label %join
        join:\n %fast = phi nnan float [ %x, %a ], [ %y, %b ]\n %read = load float, ptr addrspace(1) %q
        store volatile float %fast, ptr addrspace(3) null\n store float %read, ptr addrspace(1) %out",
    );
    assert!(body.contains("store float %read"), "{body}");
}

#[test]
fn a_speculated_load_loses_its_mark() {
    let body = optimized(
        "store i32 1, ptr addrspace(1) %q\n br label %loop
        loop:\n %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n br i1 %c, label %arm, label %latch
        arm:\n %a = load i32, ptr addrspace(1) %p, !invariant.load !2\n store volatile i32 %a, ptr addrspace(3) null\n br label %latch
        latch:\n %next = add i32 %i, 1\n %more = icmp ult i32 %next, %n\n br i1 %more, label %loop, label %done\n done:",
    );
    assert!(body.find("load") < body.find("loop:") && !body.contains("!invariant.load"), "{body}");
}

#[test]
fn a_combined_atomic_keeps_only_what_all_its_parts_promise() {
    let body = optimized(
        "br label %loop
        loop:\n %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n br i1 %c, label %arm, label %latch
        arm:\n %a = atomicrmw add ptr addrspace(1) %q, i32 1 monotonic, !amdgpu.no.remote.memory !2\n br label %latch
        latch:\n %b = atomicrmw add ptr addrspace(1) %q, i32 %i monotonic
        %next = add i32 %i, 1\n %more = icmp ult i32 %next, %n\n br i1 %more, label %loop, label %done\n done:",
    );
    assert!(body.matches("atomicrmw").count() == 1 && !body.contains("remote"), "{body}");
}
