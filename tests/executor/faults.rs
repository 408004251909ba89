use crate::{launch, module, run, twins, words};
use warpsat::exec::FaultKind::*;
use warpsat::exec::{Argument, Launch};

const EXCHANGE: &str = "
    %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %t
    store i32 %t, ptr addrspace(3) %slot
    BARRIER ; first
    %other = xor i32 %t, 1
    %theirs = getelementptr i32, ptr addrspace(3) @tile, i32 %other
    %v = load i32, ptr addrspace(3) %theirs
    BARRIER ; second
    store i32 %v, ptr addrspace(3) %slot";

/// Block 0 hands a word to block 1.
const MESSAGE: &str = r#"
    %sends = icmp eq i32 %b, 0
    br i1 %sends, label %send, label %wait
  send:
    store i32 7, ptr %p
    fence syncscope("device") release
    store atomic i32 1, ptr %q syncscope("device") monotonic, align 4
    ret void
  wait:
    %seen = load atomic i32, ptr %q syncscope("device") monotonic, align 4
    %unset = icmp eq i32 %seen, 0
    br i1 %unset, label %wait, label %take
  take:
    fence syncscope("device") acquire
    %v = load i32, ptr %p"#;

const LOCK: &str = "
    br label %try
  try:
    %old = cmpxchg ptr %q, i32 0, i32 1 acquire monotonic
    %won = extractvalue {i32, i1} %old, 1
    br i1 %won, label %held, label %try
  held:
    %count = load i32, ptr %p
    %more = add i32 %count, 1
    store i32 %more, ptr %p
    store atomic i32 0, ptr %q release, align 4";

#[test]
fn barriers_order_a_block() {
    twins(EXCHANGE, [2, 64], &[("BARRIER ; first", ""), ("BARRIER ; second", "")], Race);
    twins("store i32 1, ptr %own\n BARRIER\n %v = load i32, ptr %p", [1, 64], &[("BARRIER", "")], Race);
    assert_eq!(run("store i32 1, ptr %own\n BARRIER", &launch(2, 1)).unwrap_err().kind, Race);
}

#[test]
fn a_warp_barrier_orders_only_its_lanes_and_a_shuffle_none() {
    let body = EXCHANGE.replace("BARRIER", "call void @llvm.nvvm.bar.warp.sync(i32 -1)\n");
    let shuffle = "call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 0, i32 0, i32 31)";
    twins(&body, [1, 64], &[("%t, 1", "%t, 32"), ("call void @llvm.nvvm.bar.warp.sync(i32 -1)", shuffle)], Race);
}

#[test]
fn the_amd_barrier_needs_its_fences() {
    let (release, acquire) = (r#"fence syncscope("workgroup") release"#, r#"fence syncscope("workgroup") acquire"#);
    let body = EXCHANGE.replace("BARRIER", &format!("{release}\n call void @llvm.amdgcn.s.barrier()\n {acquire}"));
    twins(&body, [1, 64], &[(release, ""), (acquire, "")], Race);
}

#[test]
fn a_thread_that_ends_counts_as_arrived() {
    let body = "store i32 1, ptr %own\n %ends = icmp eq i32 %t, 5\n br i1 %ends, label %end, label %stay
        end:\n ret void\n stay:\n BARRIER\n %at = getelementptr i32, ptr %p, i32 5\n %v = load i32, ptr %at";
    twins(body, [1, 40], &[("BARRIER", "")], Race);
}

#[test]
fn a_message_needs_a_release_and_an_acquire_of_enough_scope() {
    let edits = [
        (r#"fence syncscope("device") release"#, ""),
        (r#"fence syncscope("device") acquire"#, ""),
        (r#""device") release"#, r#""block") release"#),
        (r#""device") acquire"#, r#""block") acquire"#),
        (r#""device") release"#, r#""device") acquire"#),
        (r#""device") monotonic"#, r#""block") monotonic"#),
        ("store i32 7, ptr %p\n    fence syncscope(\"device\") release", "fence release\n store i32 7, ptr %p"),
    ];
    twins(MESSAGE, [2, 1], &edits, Race);
    let in_one_block = MESSAGE.replace("device", "block").replace("i32 %b", "i32 %t");
    twins(&in_one_block, [1, 40], &[(r#""block") acquire"#, r#""singlethread") acquire"#)], Race);
}

#[test]
fn volatile_accesses_are_relaxed() {
    let body = MESSAGE.replace("atomic", "volatile").replace(r#" syncscope("device") monotonic"#, "");
    twins(&body, [2, 1], &[("load volatile", "load"), (r#"fence syncscope("device") acquire"#, "")], Race);
}

#[test]
fn locks_make_progress_in_a_warp_and_between_blocks() {
    twins(LOCK, [3, 40], &[("acquire", "monotonic"), ("release", "monotonic")], Race);
    assert_eq!(words(LOCK, 3, 40)[0], 120);
    // With a counter, no lap repeats the last.
    let counting = LOCK.replace("try:", "try:\n %n = phi i32 [0, %entry], [%m, %try]\n %m = add i32 %n, 1");
    assert_eq!(words(&counting, 2, 8)[0], 16);
    twins(LOCK, [1, 2], &[("atomic i32 0", "atomic i32 1")], Deadlock);
}

#[test]
fn a_block_may_wait_for_one_that_has_not_started() {
    let body = MESSAGE.replace("eq i32 %b, 0", "eq i32 %b, 2999");
    assert_eq!(words(&body, 3000, 1), [7]);
}

#[test]
fn another_kernel_can_end_a_wait() {
    let body = MESSAGE.replace("eq i32 %b, 0", "eq i32 %b, 9");
    assert_eq!(run(&body, &launch(1, 1)).unwrap_err().kind, Deadlock);
    assert!(run(&body, &Launch { outside_store: Some(1), ..launch(1, 1) }).is_ok());
}

#[test]
fn races_are_found_by_the_byte() {
    twins(
        "%at = getelementptr i8, ptr %p, i32 %t\n store i8 1, ptr %at",
        [1, 8],
        &[("store i8 1, ptr %at", "store i16 1, ptr %at, align 1")],
        Race,
    );
    twins(
        "%old = atomicrmw add ptr %p, i32 1 monotonic",
        [2, 33],
        &[("monotonic", "monotonic\n %v = load i32, ptr %p")],
        Race,
    );
}

#[test]
fn an_early_reader_is_not_forgotten_among_later_ones() {
    // Both warps read, and then only the first meets the writer.
    let body = "%v = load i32, ptr %p\n call void @llvm.nvvm.bar.warp.sync(i32 -1)\n %w = load i32, ptr %p\n BARRIER
        %writes = icmp eq i32 %t, 0\n br i1 %writes, label %write, label %end\n write:\n store i32 1, ptr %p\n br label %end\n end:";
    twins(body, [1, 33], &[("BARRIER", "call void @llvm.nvvm.bar.warp.sync(i32 -1)")], Race);
}

#[test]
fn an_atomic_does_not_hide_the_plain_write_before_it() {
    let body = "%first = icmp eq i32 %t, 0\n br i1 %first, label %reset, label %draw\n reset:\n store i32 0, ptr %q
        %own.ticket = atomicrmw add ptr %q, i32 1 monotonic\n store i32 %own.ticket, ptr %own\n br label %draw
        draw:\n BARRIER\n %ticket = atomicrmw add ptr %q, i32 1 monotonic";
    twins(body, [1, 2], &[("BARRIER", "")], Race);
}

#[test]
fn a_race_names_both_source_lines() {
    let body = r#"%v = load i32, ptr %p, !dbg !1
        store i32 1, ptr %own, !dbg !2
        ---
        !0 = distinct !DISubprogram(name: "kernel", file: !3)
        !1 = !DILocation(line: 11, column: 1, scope: !0)
        !2 = !DILocation(line: 12, column: 1, scope: !0)
        !3 = !DIFile(filename: "k.cu", directory: "")"#;
    assert_eq!(
        run(body, &launch(1, 2)).unwrap_err().to_string(),
        "data race: nothing orders two accesses to offset 0 of argument 0; thread 1 of block 0 reads (k.cu:11); \
         thread 0 of block 0 writes (k.cu:12)"
    );
}

#[test]
fn threads_must_meet_at_one_barrier() {
    let body = "%c = icmp ult i32 %b, 1\n br i1 %c, label %one, label %two\n one:\n BARRIER\n br label %end\n two:\n BARRIER\n br label %end\n end:";
    twins(body, [2, 64], &[("%b, 1", "%t, 1"), ("%b, 1", "%t, 32")], DivergentBarrier);
    let unaligned =
        body.replace("%b, 1", "%t, 1").replace("BARRIER", "call void @llvm.nvvm.barrier.cta.sync.all(i32 0)");
    let shuffle = "two:\n call void @llvm.nvvm.bar.warp.sync(i32 -1)";
    twins(&unaligned, [1, 64], &[("two:", shuffle)], Deadlock);
}

#[test]
fn accesses_stay_in_bounds_and_aligned() {
    let body = "%at = getelementptr i8, ptr %p, i32 1020\n %v = load i32, ptr %at, align 4";
    twins(
        body,
        [1, 1],
        &[("1020", "1024"), ("1020", "-4"), ("ptr %p", "ptr null"), ("load i32", "load <2 x i32>")],
        OutOfBounds,
    );
    twins(body, [1, 1], &[("1020", "2"), ("align 4", "align 8")], Misaligned);
    let shared = "%at = getelementptr i32, ptr addrspace(3) @tile, i32 63\n store i32 0, ptr addrspace(3) %at";
    twins(shared, [2, 1], &[("63", "64"), ("addrspace(3) @tile", "addrspace(3) null")], OutOfBounds);
    twins(
        "%at = addrspacecast ptr %p to ptr addrspace(1)\n store i32 0, ptr addrspace(1) %at",
        [1, 1],
        &[("(1)", "(3)")],
        OutOfBounds,
    );
    let stack = "%at = call ptr @slot(ptr %p)\n %v = load i32, ptr %at --- define ptr @slot(ptr %x) {\n %y = alloca i32\n ret ptr %x\n}";
    twins(stack, [1, 1], &[("ret ptr %x", "ret ptr %y")], OutOfBounds);
}

#[test]
fn copies_are_checked_like_other_accesses() {
    let body = "%at = getelementptr i8, ptr %q, i32 16
        call void @llvm.memcpy.p0.p0.i64(ptr %own, ptr align 16 %at, i64 4, i1 false)";
    twins(body, [1, 4], &[("i32 16", "i32 4")], Misaligned);
    twins(body, [1, 4], &[("i64 4", "i64 5")], Race);
    twins(body, [1, 4], &[("i32 16", "i32 1024")], OutOfBounds);
}

#[test]
fn poison_must_not_decide_anything() {
    let sum = "%big = add i32 %t, 2147483647\n %x = add i32 %big, 1\n %y = and i32 %x, 1\n";
    let uses = [
        "%c = icmp eq i32 %y, 0\n br i1 %c, label %next, label %next\n next:",
        "%at = getelementptr i32, ptr %p, i32 %y\n %v = load i32, ptr %at",
        "%d = or i32 %y, 1\n %v = udiv i32 1, %d",
    ];
    uses.iter()
        .for_each(|used| twins(&format!("{sum}{used}"), [1, 1], &[("add i32 %big", "add nsw i32 %big")], Undefined));
    let far = "%far = getelementptr i32, ptr %p, i32 257\n %back = getelementptr i32, ptr %far, i32 -9\n %v = load i32, ptr %back";
    twins(far, [1, 1], &[("i32, ptr %p", "inbounds i32, ptr %p")], Undefined);
    twins("%v = sdiv i32 -2147483648, 1", [1, 1], &[(", 1", ", -1"), (", 1", ", %t")], Undefined);
    twins("call void @llvm.assume(i1 true)", [1, 1], &[("true", "false")], Undefined);
    twins("call void @llvm.nvvm.bar.warp.sync(i32 3)", [1, 2], &[("i32 3", "i32 1")], Undefined);
    twins("call void @llvm.donothing()", [1, 1], &[("donothing", "trap")], Trap);
}

#[test]
fn marks_on_loads_must_hold() {
    let body = "%v = load i32, ptr %p, !invariant.load !{}\n store i32 1, ptr %q";
    twins(body, [1, 1], &[("ptr %q", "ptr %p"), ("%v =", "store i32 1, ptr %p\n %v =")], BrokenPromise);
    let body = "%v = load i32, ptr %p, !amdgpu.noclobber !{}\n store i32 1, ptr %p";
    twins(body, [1, 1], &[("%v =", "store i32 1, ptr %p\n %v =")], BrokenPromise);
}

#[test]
fn noalias_separates_what_is_written() {
    let mut module = module("store i32 1, ptr %p\n %v = load i32, ptr %q");
    let kernel = module.functions.values_mut().find(|function| function.kernel).unwrap();
    kernel.params[0].attributes.set(warpsat::ir::Attribute::Word("noalias".into(), None));
    let fault = |offset| {
        let mut launch = launch(1, 1);
        launch.args[1] = Argument::Alias { of: 0, offset };
        warpsat::program(&module, "kernel").unwrap().run(&launch).err().map(|fault| fault.kind)
    };
    assert_eq!([fault(4), fault(0)], [None, Some(BrokenPromise)]);
}

#[test]
fn what_cannot_run_matters_only_where_it_is_reached() {
    let body = "br i1 false, label %odd, label %end\n odd:\n call void asm sideeffect \"tcgen05.fence::before_thread_sync;\", \"\"()\n br label %end\n end:";
    twins(body, [1, 1], &[("false", "true")], CannotRun);
    assert!(run(&body.replace("false", "true"), &launch(1, 1)).unwrap_err().message.contains("`tcgen05.fence"));
    twins(
        "br label %spin\n spin:\n br i1 false, label %spin, label %end\n end:",
        [1, 1],
        &[("false", "true")],
        Endless,
    );
    twins("call void @f() --- define void @f() {\n ret void\n}", [1, 1], &[("{\n", "{\n call void @f()\n")], CannotRun);
}
