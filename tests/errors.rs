//! Bad input gets a message with the file, the line, the text and what to do. `cargo insta review` updates them.

mod common;

use std::time::{Duration, Instant};

const KERNEL: &str = include_str!("../examples/gemm_naive.ll");
const AMD: &str = include_str!("inputs/amd.sexp");

/// What the command says of a file `input` with these bytes.
fn refusal(bytes: impl AsRef<[u8]>, arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input"), bytes).unwrap();
    let start = Instant::now();
    let output = common::run(common::opt(&["input", "-O0"]).args(arguments).current_dir(&folder), b"");
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(output.stdout.is_empty() && message.contains("help: ") && message.len() < 2000, "{message}");
    assert!(start.elapsed() < Duration::from_secs(10), "slow to refuse: {message}");
    message
}

fn refusals<T: AsRef<[u8]>>(inputs: impl IntoIterator<Item = T>) -> String {
    inputs.into_iter().map(|input| refusal(input, &[])).collect::<Vec<_>>().join("\n")
}

fn llvm(body: &str) -> String {
    format!("define ptx_kernel void @k(ptr %p, i32 %n, i1 %c) {{\n  {body}\n  ret void\n}}\n")
}

fn sexpr(body: &str) -> String {
    format!("(warpsat 1)\n(kernel @k ((%p ptr) (%n i32))\n  {body})\n")
}

#[test]
fn wrong_files() {
    let inputs: [&[u8]; _] = [
        b"",
        b" ; only a comment\n",
        b"\x7FELF\x02\x01\x01\0\0",
        b"source_filename = \"caf\xE9.cu\"\n",
        b"target triple = \"x86_64-pc-linux-gnu\"\ndefine i32 @main() { ret i32 0 }\n",
        include_bytes!("../examples/gemm_naive.cu"),
        b"hello\n",
    ];
    insta::assert_snapshot!(refusals(inputs));
}

#[test]
fn truncated() {
    let cuts = ["nvidia-cuda", "  ret void", "attributes #0", "!llvm.module.flags", "distinct !{!15"];
    insta::assert_snapshot!(refusals(cuts.map(|cut| &KERNEL[..KERNEL.find(cut).unwrap()])));
}

#[test]
fn ill_formed_llvm() {
    let bodies = [
        "%x = fadd float %n, 1.0",
        "%x = add float 1.0, 1.0",
        "%x = add i8 1, 300",
        "%x = zext i32 %n to i16",
        "%x = add i32 %y, 1\n  %y = add i32 %n, 1",
        "br i1 %c, label %a, label %b\na:\n  %x = add i32 %n, 1\n  br label %b\nb:\n  store i32 %x, ptr %p",
        "store i32 %größe, ptr %p",
        "%n = add i32 1, 1",
        "br label %nowhere\nnext:",
        "br label %a\na:\n  %x = phi i32 [ 0, %a ]",
        "%x = add i32 %n, 1\nnext:",
        "ret i32 %n",
        "call void @missing()",
        "%x = frobnicate i32 %n",
        "%x = load atomic i32, ptr %p release, align 4",
        "store i32 0, ptr %p, align 3",
        "%x = getelementptr { i32 }, ptr %p, i32 0, i32 1",
        "%x = call i32 asm \"\", \"=r,r\"()",
        "indirectbr ptr %p, []",
    ];
    insta::assert_snapshot!(refusals(bodies.map(llvm)));
}

#[test]
fn ill_formed_sexpr() {
    let bodies = [
        "(store %p (add %n 1.5))",
        "(store %p (add n 1))",
        "(store %p (add %n))",
        "(store %p (fadd %n %n))",
        "(store %p %n :nsw)",
        "(when (eq %n 0) (let %x 1)) (store %p %x)",
        "(set %n 1)",
        "(return) (barrier)",
        "(break)",
        "(let %x (barrier))",
        "(:memory \"none) nounwind (\")",
        "(load f32 %p",
    ];
    let headers = ["(kernel @k ())", "(warpsat 2)", "(warpsat 1) (target sm_91)"].map(String::from);
    insta::assert_snapshot!(refusals(bodies.map(sexpr).into_iter().chain(headers)));
}

#[test]
fn targets_and_formats() {
    let va_arg = llvm("%x = va_arg ptr %p, i32\n  store i32 %x, ptr %p");
    let cases = [
        (KERNEL, &["--target", "sm_91"][..]),
        (KERNEL, &["--target", "sm_80a"]),
        (&llvm("call void asm \"trap;\", \"\"()"), &["--target", "gfx942"]),
        ("define ptx_kernel void @k() \"target-cpu\"=\"sm_999\" { ret void }", &[]),
        ("define amdgpu_kernel void @k() { ret void }", &["--emit", "llvm"]),
        (
            "declare void @llvm.amdgcn.s.barrier()\ndefine amdgpu_kernel void @k() \"target-cpu\"=\"gfx942\" {\n  \
             call void @llvm.amdgcn.s.barrier()\n  ret void\n}",
            &["--target", "gfx1100"],
        ),
        (&AMD.replace("gfx942", "gfx90a"), &[]),
        (KERNEL, &["--emit", "amdgcn"]),
        (AMD, &["--emit", "ptx"]),
        (&va_arg, &["--emit", "ptx"]),
        (&va_arg, &["--emit", "sexpr"]),
        (KERNEL, &["-o", "missing/out.ptx"]),
    ];
    insta::assert_snapshot!(cases.map(|(input, arguments)| refusal(input, arguments)).join("\n"));
}

#[test]
fn missing_input() {
    let output = common::run(&mut common::opt(&["no-such-file.ll"]), b"");
    assert_eq!(output.status.code(), Some(1));
    insta::assert_snapshot!(String::from_utf8(output.stderr).unwrap());
}

#[test]
fn limits() {
    let chain = |count: usize, fields: &dyn Fn(usize) -> String| -> String {
        (0..count)
            .map(|n| format!("%t{n} = type {{ {} }}\n", fields(n + 1)))
            .chain([format!("%t{count} = type {{}}")])
            .collect()
    };
    let inputs = [
        format!("@g = external global {}i8{}", "[1 x ".repeat(100_000), "]".repeat(100_000)),
        sexpr(&format!("{}1{}", "(add 1 ".repeat(100_000), ")".repeat(100_000))),
        chain(100_000, &|next| format!("%t{next}")),
        chain(100, &|next| format!("%t{next}, %t{next}")),
        "%a = type { %b }\n%b = type { [2 x %a] }".into(),
        "@g = external global [4294967296 x [4294967296 x i64]]".into(),
        "@g = external global i99999999999".into(),
        "@g = external global <70000 x i8>".into(),
        " ".repeat(warpsat::limits::INPUT_BYTES + 1),
    ];
    insta::assert_snapshot!(refusals(inputs));
}

/// The deepest input that is allowed must fit the small stack of a test's thread.
#[test]
fn nesting_at_the_limit_is_read_and_written() {
    let depth = warpsat::limits::NESTING as usize - 2;
    let nested = |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let inputs = [
        format!("@g = external global {}", nested("[1 x ", "i8", "]")),
        llvm(&format!("store {}, ptr %p", nested("i64 add (", "i64 1", ", i64 1)"))),
        sexpr(&format!("(store %p {})", nested("(add 1 ", "%n", ")"))),
        sexpr(&nested("(when true ", "(barrier)", ")")),
    ];
    for input in inputs {
        let module = warpsat::read(&input).unwrap();
        common::verify(&warpsat::emit(&module, &warpsat::Target::OLDEST_NVIDIA, warpsat::Format::Llvm).unwrap());
    }
}
