//! The PTX reader: what PTX means, and what reaches the output unread.

use super::common::{self, corpus};
use warpsat::exec::check::Options;
use warpsat::exec::{Launch, LaunchFile};
use warpsat::{Format, Module, Target, Verdict};

const CONSTRUCTS: &str = include_str!("input/constructs.ptx");
const UNMODELLED: &str = include_str!("input/unmodelled.ptx");
const HEADER: &str = ".version 8.0\n.target sm_90\n.address_size 64\n";
/// Its second load goes.
const GAINS: &str = ".visible .entry k(.param .u64 p)\n{\n.reg .b64 a; .reg .b32 x, y; ld.param.u64 a, [p];
    ld.u32 x, [a]; st.u32 [a+4], x; ld.u32 y, [a]; st.u32 [a+32], y;\n}\n";

pub fn read(text: &str) -> Module {
    warpsat::read(text).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, "input", text)))
}

fn optimized(text: &str) -> String {
    common::compile(text, &[]).stdout
}

fn words_after(ptx: &str, kernel: &str) -> Vec<i32> {
    let arguments = r#""small": {"grid": [1], "block": [1], "args": [{"type": "i32", "count": 4, "fill": "zero"}]}"#;
    let launch = LaunchFile::parse(&format!(r#"{{"kernel": "{kernel}", {arguments}}}"#)).unwrap().small.unwrap();
    let module = read(ptx);
    let outcome =
        warpsat::program(&module, kernel).unwrap().run(&launch).unwrap_or_else(|fault| panic!("{kernel}: {fault}"));
    outcome.memory[0].bytes.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)).collect()
}

#[test]
fn handwritten_kernels_compute_the_same_as_read_written_and_optimized() {
    let written = common::compile(CONSTRUCTS, &["-O0"]).stdout;
    assert!(!written.contains("again:") && written.contains("\t.loc 1 12 3\n"), "{written}");
    for ptx in [CONSTRUCTS, &written, &optimized(CONSTRUCTS)] {
        common::assemble(ptx);
        for (kernel, words) in [
            ("literals", [8, 5, 60, 0x3f80_0000]),
            ("variables", [4, 0, 3, -20]),
            ("scopes", [7, 1024, 5, 0]),
            ("vectors", [1, 0x3_0002, 3, 0x2_0003]),
            ("calls", [7, 12, 0, 0]),
            ("jumps", [20, 22, 1, 0]),
            ("hidden", [2, 41, 9, 0]),
            ("borrows", [-1, 2, 1, 8]),
            ("three_of_four", [7, 0, 0, 7]),
        ] {
            assert_eq!(words_after(ptx, kernel), words, "{kernel} in\n{ptx}");
        }
    }
}

#[test]
fn a_tied_operand_overwrites_only_what_is_not_needed() {
    let llvm = r#"target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr %out) {
entry:
  %zero = load i32, ptr %out
  %one = call i32 asm "add.s32 $0, $0, 1; add.s32 $0, $0, $2;", "=r,0,r"(i32 %zero, i32 %zero)
  br label %loop
loop:
  %sum = phi i32 [%one, %entry], [%next, %loop]
  %two = call i32 asm "add.s32 $0, $0, 1;", "=r,0"(i32 %one)
  %pair = call {i32, i32} asm "add.s32 $0, $0, $4; add.s32 $1, $1, 10;", "=r,=r,0,1,r"(i32 %sum, i32 %sum, i32 %two)
  %next = extractvalue {i32, i32} %pair, 0
  %again = icmp ult i32 %next, 6
  br i1 %again, label %loop, label %end
end:
  %other = extractvalue {i32, i32} %pair, 1
  %second = getelementptr i32, ptr %out, i32 1
  store i32 %next, ptr %out
  store i32 %other, ptr %second
  ret void
}"#;
    assert_eq!(words_after(&common::compile(llvm, &["-O0"]).stdout, "k"), [7, 15, 0, 0]);
}

/// The executor runs an asm from its text, with no code of the reader's.
#[test]
fn lifted_instructions_mean_what_the_executor_makes_of_their_text() {
    let integers = "add sub and or xor min max mul.lo".split(' ').flat_map(|name| {
        let is_logic = ["and", "or", "xor"].contains(&name);
        ["s16 h", "u32 r", "s32 r", "u64 l", "s64 l"]
            .map(|ty| (name, if is_logic { ty.replace(['s', 'u'], "b") } else { ty.into() }))
    });
    let floats = "add.rn sub.rn mul.rn div.rn min max copysign"
        .split(' ')
        .flat_map(|name| ["f32 r", "f64 l"].map(|ty| (name, ty.into())));
    let mut cases: Vec<(String, String)> = integers
        .chain(floats)
        .map(|(name, ty)| (format!("{name}.{} $0, $1, $2;", &ty[..3]), ty[4..].repeat(3)))
        .collect();
    let tests = [
        ("s32", "eq ne lt le gt ge"),
        ("u32", "lt le gt ge lo ls hi hs"),
        ("f32", "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"),
    ];
    for (ty, test) in tests.iter().flat_map(|(ty, tests)| tests.split(' ').map(move |test| (ty, test))) {
        cases.push((format!("{{ .reg .pred p; setp.{test}.{ty} p, $1, $2; selp.u32 $0, 1, 0, p; }}"), "rrr".into()));
    }
    let others = [
        ("mul.wide.s32 $0, $1, $2;", "lrr"),
        ("mul.wide.u16 $0, $1, $2;", "rhh"),
        ("mad.wide.u32 $0, $1, $1, $2;", "lrl"),
        ("mad.lo.s32 $0, $1, -3, $2;", "rrr"),
        ("fma.rn.f32 $0, $1, 0fC0400000, $2;", "rrr"),
        ("rcp.rn.f32 $0, $1;", "rr"),
        ("sqrt.rn.f64 $0, $1;", "ll"),
        ("{ abs.f32 $0, $1; neg.f32 $0, $0; }", "rr"),
        ("{ abs.s32 $0, $1; not.b32 $0, $0; neg.s32 $0, $0; brev.b32 $0, $0; }", "rr"),
        ("popc.b64 $0, $1;", "rl"),
        ("clz.b64 $0, $1;", "rl"),
        ("shr.s32 $0, $1, 31;", "rr"),
        ("{ shl.b64 $0, $1, 63; shr.u64 $0, $0, 5; }", "ll"),
        ("bfe.u32 $0, $1, 27, 5;", "rr"),
        ("cvt.s32.s8 $0, $1;", "rr"),
        ("cvt.s8.u32 $0, $1;", "rr"),
        ("cvt.u64.s32 $0, $1;", "lr"),
        ("cvt.s64.u16 $0, $1;", "lh"),
        ("cvt.rn.f32.u64 $0, $1;", "rl"),
        ("cvt.rn.f64.s32 $0, $1;", "lr"),
        ("cvt.rn.f32.f64 $0, $1;", "rl"),
        ("cvt.f64.f32 $0, $1;", "lr"),
        ("mov.b64 $0, {$1, $2};", "lrr"),
        ("mov.b64 {_, $0}, $1;", "rl"),
        (
            "{ .reg .pred p, q; setp.gt.s32 p, $1, 0; setp.lt.xor.s32 p|q, $2, 0, !p; mov.u32 $0, 0; @p add.u32 $0, $0, 1; @!q add.u32 $0, $0, 2; }",
            "rrr",
        ),
    ];
    cases.extend(others.map(|(text, letters)| (text.into(), letters.into())));

    for (text, letters) in cases {
        let types: Vec<_> = letters
            .chars()
            .map(|letter| [('h', "i16"), ('r', "i32"), ('l', "i64")].iter().find(|ty| ty.0 == letter).unwrap().1)
            .collect();
        let loads: String =
            (1..types.len()).map(|i| format!("(load {0} (ptradd %in{i} tid.x {0}))", types[i])).collect();
        let constraints = letters.chars().map(String::from).collect::<Vec<_>>().join(",");
        let kernel = format!(
            "(warpsat 1) (target sm_90) (kernel @k ((%out ptr) (%in1 ptr) (%in2 ptr))
               (store (ptradd %out tid.x {0}) (asm {0} \"{text}\" \"={constraints}\" {loads})))",
            types[0]
        );
        let (input, mut lifted) = (read(&kernel), read(&kernel));
        let report = warpsat::optimize(&mut lifted, &"sm_90".parse().unwrap()).remove(0).to_string();
        assert!(report.contains("1 inline asm lifted"), "{text}: {report}");
        let checked =
            warpsat::check(&input, &lifted, None, &Options { launches: 30, ..Options::default() }).unwrap().remove(0);
        assert_eq!(checked.verdict(), Verdict::Agree, "{text}: {checked}");
    }
}

#[test]
fn asm_is_not_lifted_where_llvm_ir_would_mean_something_else() {
    let is_lifted = |text: &str, attributes: &str| {
        let llvm = format!(
            "define ptx_kernel void @k(ptr %p, i32 %x) {attributes} {{
               %y = call i32 asm \"{text} $0, $1, $1;\", \"=r,r\"(i32 %x)
               store i32 %y, ptr %p
               ret void
             }}"
        );
        common::compile(&llvm, &[]).stderr.contains("lifted")
    };
    let flushes = r#""denormal-fp-math-f32"="preserve-sign""#;
    assert!(is_lifted("add.f32", "") && is_lifted("add.u32", flushes));
    assert!(!is_lifted("add.f32", flushes) && !is_lifted("div.u32", ""));
}

#[test]
fn only_tritons_volatile_asm_is_lifted() {
    let llvm = r#"source_filename = "LLVMDialectModule"
        @global_smem = external addrspace(3) global [0 x i8]
        define ptx_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %out, i32 %n) {
          %on = icmp sgt i32 %n, 3
          %pair = call { i32, i32 } asm sideeffect "@$5 ld.global.v2.b32 { $0, $1 }, [ $4 + 0 ];", "=r,=r,0,1,l,b"(i32 7, i32 8, ptr addrspace(1) %p, i1 %on)
          %second = extractvalue { i32, i32 } %pair, 1
          call void asm sideeffect "st.global.b32 [ $1 + 0 ], { $0 };", "r,l"(i32 %second, ptr addrspace(1) %out)
          ret void
        }"#;
    let printed = common::compile(llvm, &[]);
    assert!(printed.stderr.contains("2 inline asms lifted") && !printed.stdout.contains("inline asm"), "{printed:?}");
    let checked = warpsat::check(&read(llvm), &read(&printed.stdout), None, &Options::default()).unwrap().remove(0);
    assert_eq!(checked.verdict(), Verdict::Agree, "{checked}");
    assert!(!common::compile(&llvm.replace("global_smem", "tile"), &[]).stderr.contains("lifted"));
}

#[test]
fn what_is_not_modelled_reaches_the_output() {
    let written = common::compile(UNMODELLED, &["-O0"]).stdout;
    common::assemble(&written);
    insta::assert_snapshot!(written + &common::compile(UNMODELLED, &[]).stderr);
    let module = read(UNMODELLED);
    let error = warpsat::emit(&module, &Target::choose(&module, None).unwrap(), Format::Llvm).unwrap_err();
    assert_eq!(&UNMODELLED[error.span.start as usize..error.span.end as usize], "managed");
}

#[test]
fn a_later_version_with_its_own_gpu_and_instructions_goes_through() {
    let text = format!(".version 9.9\n.target sm_150f\n.address_size 64\n.novel 3;\n{GAINS}")
        .replace("st.u32 [a+32], y;", "@@")
        .replace("@@", "mov.u32 x, %novel_id; transmute.sync.u32 x, y, [a+8]; st.u32 [a+32], x; st.u32 [a+64], y;");
    let written = optimized(&text);
    assert!(
        written.starts_with(".version 9.9\n.target sm_150f\n.address_size 64\n.novel 3;\n")
            && written.contains("%novel_id")
    );
    // It may read and write every register that it names, so the stores take those.
    let (before, after) = written.split_once("transmute.sync.u32 ").unwrap();
    let registers: Vec<_> = after.split(", ").take(2).collect();
    for (name, source) in registers.iter().zip(["%novel_id", "["]) {
        assert!(before.contains(&format!("{name}, {source}")) && after.contains(&format!("], {name};")), "{written}");
    }
    assert_eq!(written.matches("ld.global").count(), 1);
}

#[test]
fn some_modules_stay_as_they_are_written() {
    let without_mask = format!("{GAINS}.func f() {{ .reg .b32 x; shfl.down.b32 x, x, 1, 31; }}\n");
    let old_matrices = format!(
        "{GAINS}.func f() {{ .reg .b32 x<4>; .reg .b64 p; wmma.store.d.sync.aligned.row.m16n16k16.f16 [p], {{x0, x1, x2, x3}}; }}\n"
    );
    for (header, code, why) in [
        (".version 8.0\n.target sm_90, debug\n.address_size 64\n", GAINS, "debugging"),
        (".version 8.0\n.target sm_52\n.address_size 64\n", GAINS, "before sm_70"),
        (".version 6.3\n.target sm_75\n", GAINS, "32 bits"),
        (".version 6.3\n.target sm_75\n.address_size 64\n", &without_mask, "no mask"),
        (".version 6.3\n.target sm_75\n.address_size 64\n", &old_matrices, "`wmma`"),
        (HEADER, &format!(".global .b32 %wr0;\n{GAINS}"), "one of its names"),
        (HEADER, &GAINS.replace("st.u32 [a+32], y", "st.f32 [a+32], a"), "another width"),
        (
            HEADER,
            &GAINS.replace("st.u32 [a+32], y;", "to: .branchtargets L<2>; brx.idx y, to; L0: L1: ret;"),
            "unusual target",
        ),
        (HEADER, ".func f(.param .align 8 .b32 x) { ret; }\n", "parameters"),
        (HEADER, &GAINS.replace("ld.u32 y, [a]", "add.u32 y, x, 0"), "nothing to gain"),
    ] {
        let text = format!("{header}{code}");
        let printed = common::compile(&text, &[]);
        assert!(printed.stdout == text && printed.stderr.contains(why), "{printed:?}");
    }
    let moved =
        common::compile(&format!(".version 6.0\n.target sm_52\n.address_size 64\n{GAINS}"), &["--target", "sm_90"])
            .stdout;
    assert!(moved.starts_with(".version 7.8\n.target sm_90\n") && moved.matches("ld.global").count() == 1, "{moved}");
    common::assemble(&moved);
}

#[test]
fn rare_forms_keep_their_meaning() {
    for (code, expected) in [
        ("add.u32 y, y, 7 % 4;", "7% 4"),
        ("add.u32 y, y, 1; st.global.u32 words[y], x;", "add.s32 %wr1, %wr0, 1;\n\tst.global.u32 words[%wr1], %wr0;"),
        ("{ .reg .b32 r<4>; mov.u32 r02, 55; add.u32 y, y, r2; }", ", 55;"),
        (
            "{ .reg .pred p; .reg .b64 c; setp.eq.u32 p, y, 0; cvta.const.u64 c, table; @p st.u32 [c], y; }",
            "cvta.const",
        ),
        ("{ .reg .b64 s; ld.u64 s, [a+8]; cvta.shared.u64 s, s; st.u64 [a+8], s; }", "cvt.s64.s32"),
        ("{ .reg .b64 s; ld.u64 s, [a+8]; cvta.to.shared.u64 s, s; st.u64 [a+8], s; }", "cvt.s64.s32"),
        // The mask goes, so the quotient has to be small for any divisor.
        ("and.b32 x, x, 255; div.u32 y, x, y; and.b32 y, y, 255;", "max.u32"),
    ] {
        let kernel = GAINS.replace("st.u32 [a+32], y;", &format!("{code} st.u32 [a+32], y;"));
        let written = optimized(&format!("{HEADER}.global .u32 words[8];\n.const .u32 table[8];\n{kernel}"));
        assert!(written.contains("Optimized by") && written.contains(expected), "{written}");
        common::assemble(&written);
    }
}

#[test]
fn a_product_and_a_sum_can_be_fused_only_where_they_could_in_the_input() {
    for kind in ["f32", "ftz.f32", "f16x2"] {
        for (between, is_fusible) in
            [("", true), ("st.b32 [a+8], x;", false), ("st.b32 [a+8], x; ld.b32 x, [a+8];", false)]
        {
            let code = format!("mul.{kind} x, x, y; {between} sub.{kind} y, y, x; st.u32 [a+32], y;");
            let written = optimized(&format!("{HEADER}{}", GAINS.replace("st.u32 [a+32], y;", &code)));
            let rounded = ["mul.rn.", "sub.rn."].map(|name| written.contains(name));
            assert!(written.contains("Optimized by") && rounded == [!is_fusible; 2], "{written}");
        }
    }
}

#[test]
fn a_promise_replaces_the_launch_bounds() {
    let text = format!("{HEADER}{}", GAINS.replacen("{", ".maxntid 256\n.pragma \"nounroll\";\n{", 1));
    let written = common::compile(&text, &["--block", "64"]).stdout;
    assert!(
        written.contains(".reqntid 64, 1, 1") && written.contains("nounroll") && !written.contains(".maxntid"),
        "{written}"
    );
    common::assemble(&written);
}

#[test]
fn a_division_by_zero_stays_harmless_in_llvm_ir() {
    let (_, kernel) = CONSTRUCTS.split_once(".visible .entry hidden").unwrap();
    for division in ["div.u32", "rem.s32"] {
        let llvm = common::compile(
            &format!("{HEADER}.entry hidden{}", kernel.replace("div.u32", division)),
            &["--emit", "llvm"],
        )
        .stdout;
        assert_eq!(words_after(&llvm, "hidden"), [2, 41, 9, 0]);
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let clean = optimized(CONSTRUCTS);
    for saved in [
        CONSTRUCTS.replace('\n', "\r\n"),
        format!("\u{feff}{CONSTRUCTS}"),
        format!("{CONSTRUCTS}\0"),
        CONSTRUCTS.trim_end().into(),
    ] {
        assert_eq!(optimized(&saved), clean);
    }
}

#[test]
fn mistakes_are_reported_at_their_place() {
    let bodies = [
        "add.u32 %r4, %r0, 1;",
        "add.u32 %r0, %r4, 1;",
        "ld.global.u32 %r0, [missing];",
        "@%r0 bra top;",
        "bra bottom;",
        "top: ret;",
        "ret",
        "mov.u32 %r0, `;",
        ".shared .align 3 .b8 odd[4];",
        ".local .b8 huge[2000000][2000000];",
    ];
    let texts = bodies.iter().map(|body| format!("{HEADER}.entry k()\n{{\n.reg .b32 %r<4>;\ntop:\n{body}\n}}\n"));
    let modules = [
        ".target sm_90\n".into(),
        ".version 8\n".into(),
        format!("{HEADER}{GAINS}{GAINS}"),
        format!("{HEADER}{}", &GAINS[..60]),
    ];
    let message = |text: String| {
        warpsat::render(&warpsat::read(&text).err().unwrap_or_else(|| panic!("{text}")), "input.ptx", &text)
    };
    insta::assert_snapshot!(texts.chain(modules).map(message).collect::<Vec<_>>().join("\n"));
}

fn global_requests(ptx: &str, kernel: &str, launch: &Launch) -> u64 {
    let module = read(ptx);
    let counts = warpsat::program(&module, kernel).unwrap().run(launch).unwrap().counts;
    [counts.loads, counts.stores, counts.atomics].iter().map(|traffic| traffic[0].requests).sum()
}

/// Each build is run as it is read back from the PTX that warpsat wrote.
#[test]
fn kernels_from_nvcc_agree_with_those_from_clang_and_gain_as_much() {
    let launches = ["everyday", "tuned"].map(|set| common::files(&format!("tests/kernels/{set}"), &["json"]));
    for (set, file) in
        ["everyday", "tuned"].iter().zip(&launches).flat_map(|(set, files)| files.iter().map(move |file| (set, file)))
    {
        let name = common::stem(file);
        let (ir, source) = (corpus::kernel(&format!("{set}/{name}")).text(), file.with_extension("cu"));
        let outputs = [optimized(&ir), optimized(&corpus::Sample::nvcc(&source, &[]).text())];
        let launch = |file| LaunchFile::parse(&std::fs::read_to_string(file).unwrap()).unwrap().small;
        for output in &outputs {
            let options = Options { launch: launch(file.clone()), launches: 10, seed: 0 };
            let checked = warpsat::check(&read(&ir), &read(output), Some(name), &options).unwrap().remove(0);
            assert!(checked.verdict() == Verdict::Agree && checked.findings.given_launch.is_none(), "{checked}");
        }
        if *set == "everyday" {
            let long = launch(common::path(&format!("benches/launches/{name}.json"))).unwrap();
            let [clang, nvcc] = outputs.map(|ptx| global_requests(&ptx, name, &long));
            assert!(10 * nvcc <= 11 * clang, "{name}: {nvcc} requests from nvcc's PTX, and {clang} from clang's IR");
        }
    }
}
