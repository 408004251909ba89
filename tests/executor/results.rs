use crate::{buffer, common, launch, run, words};
use warpsat::exec::{Argument, Element, Fill, Launch, Outcome, Traffic};
use warpsat::ir::Float;

/// What each thread gets for `%v`.
fn each(body: &str, threads: u32) -> Vec<i32> {
    let (body, rest) = body.split_once("---").unwrap_or((body, ""));
    words(&format!("{body}\n store i32 %v, ptr %own --- {rest}"), 1, threads)
}

fn by_thread(threads: i32, value: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..threads).map(value).collect()
}

#[test]
fn lanes_split_and_join_again() {
    let active = "call i32 @llvm.nvvm.activemask()";
    let arms = format!("%c = icmp ult i32 %t, 2\n br i1 %c, label %low, label %join\n low:\n %in = {active}\n br label %join
        join:\n %arm = phi i32 [%in, %low], [0, %entry]\n %after = {active}\n %high = shl i32 %after, 8\n %v = or i32 %high, %arm");
    assert_eq!(each(&arms, 4), [0xf03, 0xf03, 0xf00, 0xf00]);
    // Thread t makes t + 1 laps, and the odd ones take a longer way through each.
    let laps = format!("br label %lap\n lap:\n %i = phi i32 [0, %entry], [%n, %end]\n %odd = trunc i32 %t to i1
        br i1 %odd, label %detour, label %end\n detour:\n br label %end
        end:\n %v = {active}\n %n = add i32 %i, 1\n %more = icmp ule i32 %n, %t\n br i1 %more, label %lap, label %done\n done:");
    assert_eq!(each(&laps, 4), [0b1111, 0b1110, 0b1100, 0b1000]);
}

#[test]
fn irreducible_cycles_run_and_phis_change_at_once() {
    let body = "%odd = trunc i32 %t to i1\n br i1 %odd, label %one, label %two
        one:\n %a = phi i32 [%t, %entry], [%d, %two]\n %c = add i32 %a, 1\n br label %two
        two:\n %x = phi i32 [%t, %entry], [%c, %one]\n %d = mul i32 %x, 2\n %small = icmp ult i32 %d, 20\n br i1 %small, label %one, label %swap
        swap:\n %v = phi i32 [%d, %two], [%w, %swap]\n %w = phi i32 [0, %two], [%v, %swap]\n %k = phi i32 [0, %two], [%l, %swap]
        %l = add i32 %k, 1\n %again = icmp ult i32 %k, 2\n br i1 %again, label %swap, label %end\n end:";
    assert_eq!(each(body, 3), [30, 22, 22]);
}

#[test]
fn shuffles_follow_their_modes_and_segments() {
    let shuffle = |mode, by, clamp, threads| {
        each(&format!("%v = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %t, i32 {by}, i32 {clamp})"), threads)
    };
    assert_eq!(shuffle("bfly", 5, 31, 64), by_thread(64, |t| t ^ 5));
    assert_eq!(shuffle("up", 3, 0, 32), by_thread(32, |t| if t < 3 { t } else { t - 3 }));
    assert_eq!(shuffle("down", 3, 0x181f, 32), by_thread(32, |t| if t % 8 > 4 { t } else { t + 3 }));
    assert_eq!(shuffle("idx", 9, 0x181f, 32), by_thread(32, |t| t / 8 * 8 + 1));
    assert_eq!(shuffle("down", 1, 31, 2), [1, i32::MIN]);
}

#[test]
fn masked_operations_pair_across_arms() {
    let body = "%odd = trunc i32 %t to i1\n br i1 %odd, label %one, label %two
        one:\n %x = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 100, i32 1, i32 31)\n br label %join
        two:\n %y = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t, i32 1, i32 31)\n br label %join
        join:\n %v = phi i32 [%x, %one], [%y, %two]";
    assert_eq!(each(body, 4), [100, 0, 100, 2]);
}

#[test]
fn votes_matches_and_reductions() {
    let with = |call: &str| {
        each(
            &format!(
                "%c = icmp ult i32 %t, 2\n %h = lshr i32 %t, 1\n %m = sub i32 1, %t\n %v = call i32 @llvm.nvvm.{call}"
            ),
            4,
        )
    };
    assert_eq!(with("vote.ballot.sync(i32 -1, i1 %c)"), [3; 4]);
    assert_eq!(with("match.any.sync.i32(i32 15, i32 %h)"), [3, 3, 12, 12]);
    assert_eq!(with("redux.sync.add(i32 %t, i32 -1)"), [6; 4]);
    assert_eq!([with("redux.sync.min(i32 %m, i32 -1)"), with("redux.sync.umax(i32 %m, i32 -1)")], [[-2; 4], [-1; 4]]);
    assert_eq!(with("barrier0.popc(i32 %h)"), [2; 4]);
    for (vote, expected) in [("all", 0), ("any", 1), ("uni", 0)] {
        let body = format!(
            "%c = icmp ult i32 %t, 2\n %r = call i1 @llvm.nvvm.vote.{vote}.sync(i32 -1, i1 %c)\n %v = zext i1 %r to i32"
        );
        assert_eq!(each(&body, 4), [expected; 4], "{vote}");
    }
}

#[test]
fn amd_waves_have_64_lanes() {
    let with = |call: &str| each(&format!("%at = shl i32 %t, 3\n %v = call i32 @llvm.amdgcn.{call}"), 128);
    assert_eq!(with("readfirstlane.i32(i32 %t)"), by_thread(128, |t| t / 64 * 64));
    assert_eq!(with("readlane.i32(i32 %t, i32 40)"), by_thread(128, |t| t / 64 * 64 + 40));
    assert_eq!(with("wave.reduce.umax.i32(i32 %t, i32 0)"), by_thread(128, |t| t | 63));
    assert_eq!(with("ds.bpermute(i32 %at, i32 %t)"), by_thread(128, |t| t / 64 * 64 + 2 * t % 64));
    assert_eq!(with("mbcnt.hi(i32 -1, i32 5)"), by_thread(128, |t| 5 + (t % 64 - 32).max(0)));
    let size = "%all = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\n %at = getelementptr i8, ptr addrspace(4) %all, i64 12
        %size = load i16, ptr addrspace(4) %at\n %v = zext i16 %size to i32";
    assert_eq!(each(size, 3), [3; 3]);
}

#[test]
fn calls_recurse_copy_byval_and_go_through_pointers() {
    let factorial = "%v = call i32 @f(i32 %t) --- define i32 @f(i32 %n) {\n %z = icmp eq i32 %n, 0\n br i1 %z, label %one, label %more
        one:\n ret i32 1\n more:\n %m = sub i32 %n, 1\n %r = call i32 @f(i32 %m)\n %x = mul i32 %r, %n\n ret i32 %x\n}";
    assert_eq!(each(factorial, 6), [1, 1, 2, 6, 24, 120]);
    let indirect = "%slot = alloca i32\n store i32 5, ptr %slot\n %odd = trunc i32 %t to i1\n %callee = select i1 %odd, ptr @f, ptr @g
        %r = call i32 %callee(ptr byval(i32) %slot)\n %kept = load i32, ptr %slot\n %v = add i32 %r, %kept
        --- define i32 @f(ptr byval(i32) %x) {\n store i32 0, ptr %x\n ret i32 10\n}
        define i32 @g(ptr byval(i32) %x) {\n %y = load i32, ptr %x\n ret i32 %y\n}";
    assert_eq!(each(indirect, 2), [10, 15]);
}

#[test]
fn vectors_aggregates_and_wide_integers() {
    let cases = [
        (
            "%a = bitcast i32 67305985 to <4 x i8>\n %c = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>\n %v = bitcast <4 x i8> %c to i32",
            [0x01020304; 2],
        ),
        (
            "%a = insertelement <2 x i32> <i32 7, i32 8>, i32 1, i32 %t\n %v = extractelement <2 x i32> %a, i32 0",
            [1, 7],
        ),
        (
            "%s = alloca {i8, i32}\n store {i8, i32} {i8 1, i32 9}, ptr %s\n %at = getelementptr i8, ptr %s, i32 4\n %v = load i32, ptr %at",
            [9; 2],
        ),
        (
            "%a = sext i32 -3 to i128\n %m = mul i128 %a, 18446744073709551616\n %h = ashr i128 %m, 64\n %v = trunc i128 %h to i32",
            [-3; 2],
        ),
        (
            "%r = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 -1, i32 %t)\n %o = extractvalue {i32, i1} %r, 1\n %v = zext i1 %o to i32",
            [0, 1],
        ),
        ("%v = call i32 @llvm.ssub.sat.i32(i32 -2147483647, i32 %t)", [-2147483647, i32::MIN]),
        ("%v = load i32, ptr @third --- @third = constant [2 x i16] [i16 1, i16 2]", [0x20001; 2]),
    ];
    cases.iter().for_each(|(body, expected)| assert_eq!(each(body, 2), expected, "{body}"));
}

#[test]
fn inline_assembly() {
    let cases: [(&str, u32, u32, u32); 16] = [
        ("prmt.b32 $0, $1, $2, 0x8140;", 0x1122_3380, 0x55, 0xff33_5580),
        ("bfe.s32 $0, $1, $2, 4;", 0xa0, 4, -6i32 as u32),
        ("bfi.b32 $0, $1, $2, 8, 4;", 0x35, 0xffff, 0xf5ff),
        ("lop3.b32 $0, $1, $2, 15, 0x6a;", 0b1100, 0b1010, 0b0111),
        ("shf.l.wrap.b32 $0, $1, $2, 36;", 0xa000_0000, 1, 0x1a),
        ("shr.s32 $0, $1, $2;", 0x8000_0000, 99, u32::MAX),
        ("mul.hi.s32 $0, $1, $2;", -2i32 as u32, 3, u32::MAX),
        ("bfind.u32 $0, $1; // $2", 0x50, 0, 6),
        ("dp4a.s32.u32 $0, $1, $2, 1;", 0x02ff, 0xff03, 508),
        ("{ .reg .u32 low; add.cc.u32 low, $1, $2; addc.u32 $0, 4, 0; }", u32::MAX, 1, 5),
        (
            "{ .reg .pred p; setp.lt.s32 p, $1, $2; mov.u32 $0, 1; @p mov.u32 $0, 2; @!p mov.u32 $0, 3; }",
            u32::MAX,
            0,
            2,
        ),
        ("add.rp.f32 $0, $1, $2;", 0x3f80_0000, 1, 0x3f80_0001),
        ("add.rp.ftz.f32 $0, $1, $2;", 0x3f80_0000, 1, 0x3f80_0000),
        ("sqrt.rp.f32 $0, $1;", 0x4000_0000, 0, 0x3fb5_04f4),
        ("cvt.rmi.s32.f32 $0, $1;", (-2.5f32).to_bits(), 0, -3i32 as u32),
        ("add.f16x2 $0, $1, $2;", 0x3c00_4000, 0x3c00_4000, 0x4000_4400),
    ];
    for (text, a, b, expected) in cases {
        let body = format!("%v = call i32 asm \"{text}\", \"=r,r,r\"(i32 {}, i32 {})", a as i32, b as i32);
        assert_eq!(each(&body, 1), [expected as i32], "{text}");
    }
    let update = r#"call void asm sideeffect "red.global.add.u32 [$0+4], 7;", "l,~{memory}"(ptr %p)"#;
    assert_eq!(words(update, 2, 2), [0, 28]);
}

#[test]
fn printf_formats_as_c_does() {
    let format = "%5d|%-3u|%#x|%lld|%c|%s|%.2f|%e|%g|%05d%%";
    let body = format!(
        "%args = alloca {{i32, i32, i32, i64, i32, ptr, double, double, double, i32}}
        store {{i32, i32, i32, i64, i32, ptr, double, double, double, i32}}
          {{i32 -4, i32 7, i32 255, i64 -9, i32 65, ptr @word, double 2.5, double 1500.0, double 0.125, i32 -12}}, ptr %args
        %r = call i32 @vprintf(ptr @format, ptr %args)
        --- declare i32 @vprintf(ptr, ptr)\n @word = constant [3 x i8] c\"hi\\00\"\n @format = constant [{} x i8] c\"{format}\\00\"",
        format.len() + 1
    );
    assert_eq!(
        run(&body, &launch(1, 1)).unwrap().printed,
        [(0, "   -4|7  |0xff|-9|A|hi|2.50|1.500000e+03|0.125|-0012%".into())]
    );
}

#[test]
fn counts() {
    let body =
        "%v = load i32, ptr %own\n BARRIER\n %far = getelementptr [4 x i32], ptr %q, i32 %t\n store i32 %v, ptr %far
        %old = atomicrmw add ptr addrspace(3) @tile, i32 1 monotonic";
    let counts = run(body, &launch(1, 64)).unwrap().counts;
    assert_eq!((counts.thread_instructions, counts.warp_instructions, counts.barriers), (9 * 64, 9 * 2, 1));
    let traffic = |sectors| Traffic { accesses: 64, requests: 2, sectors };
    assert_eq!([counts.loads[0], counts.stores[0], counts.atomics[1]], [traffic(8), traffic(32), traffic(2)]);
}

#[test]
fn alternating_atomics_do_not_pile_up() {
    // If each were remembered and checked against all before it, this would not end in useful time.
    let body = "br label %lap\n lap:\n %i = phi i32 [0, %entry], [%n, %lap]\n %x = atomicrmw add ptr %p, i32 2 monotonic
        %y = atomicrmw xor ptr %p, i32 1 monotonic\n %n = add i32 %i, 1\n %more = icmp ult i32 %n, 5000\n br i1 %more, label %lap, label %end\n end:";
    assert_eq!(words(body, 1, 64)[0], 2 * 5000 * 64);
}

#[test]
fn the_seed_decides_the_schedule() {
    let tickets = |seed| {
        let outcome = run(
            "%v = atomicrmw add ptr %q, i32 1 monotonic\n store i32 %v, ptr %own",
            &Launch { seed, ..launch(1, 128) },
        )
        .unwrap();
        assert!(outcome.depends_on_schedule);
        outcome.memory[0].bytes.clone()
    };
    assert!(tickets(1) == tickets(1) && tickets(1) != tickets(2));
    assert!(!run("%unused = atomicrmw add ptr %q, i32 1 monotonic", &launch(1, 128)).unwrap().depends_on_schedule);
}

fn floats(outcome: &Outcome, buffer: usize) -> Vec<f64> {
    outcome.memory[buffer].elements().map(|bits| Float::Single.widen(bits.unwrap())).collect()
}

#[test]
fn compiled_kernels_compute_what_their_sources_say() {
    let run = |kernel: &str, launch: Launch| {
        let module = warpsat::read(&common::corpus::kernel(kernel).text()).unwrap();
        warpsat::program(&module, kernel.split('/').next_back().unwrap()).unwrap().run(&launch).unwrap()
    };
    let (int, f32) = (|value| Argument::Value(Element::Signed(32), value), Element::Float(Float::Single));
    let (random, zeros) =
        (|count| buffer(f32, count, Fill::Random { low: -4.0, high: 4.0 }), |count| buffer(f32, count, Fill::Zero));

    let outcome =
        run("everyday/softmax_rows", Launch::new([1; 3], [32, 1, 1], vec![int(1), int(50), random(50), zeros(50)]));
    let (input, total) = (floats(&outcome, 0), floats(&outcome, 0).iter().map(|x| x.exp()).sum::<f64>());
    input
        .iter()
        .zip(floats(&outcome, 1))
        .for_each(|(x, y)| assert!((y * total / x.exp() - 1.0).abs() < 1e-5, "{x} gives {y}"));

    let args = vec![int(5000), random(5000), zeros(4), buffer(Element::Signed(32), 1, Fill::Zero), zeros(1)];
    let outcome = run("tuned/sum_last_block", Launch::new([4, 1, 1], [256, 1, 1], args));
    assert!((floats(&outcome, 0).iter().sum::<f64>() - floats(&outcome, 3)[0]).abs() < 1e-2);
}
