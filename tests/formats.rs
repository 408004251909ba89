//! What the readers make of their input, as the writers show it.

mod common;

use warpsat::ir::{Op, Ordering, Scope, Synchronization};
use warpsat::{Format, Module, Target};

fn input(name: &str) -> String {
    std::fs::read_to_string(common::path(&format!("tests/inputs/{name}"))).unwrap()
}

fn write(module: &Module, format: Format) -> String {
    warpsat::emit(module, &Target::choose(module, None).unwrap(), format).unwrap()
}

fn as_llvm(text: &str) -> String {
    write(&warpsat::read(text).unwrap(), Format::Llvm)
}

#[test]
fn inputs_keep_their_meaning() {
    for name in ["constructs.ll", "llvm_only/pass_through.ll", "forms.sexp", "amd.sexp"] {
        if name.ends_with(".ll") {
            common::verify(&input(name));
        }
        insta::assert_snapshot!(name.replace('/', "_"), as_llvm(&input(name)));
    }
}

#[test]
fn crlf_and_a_bom_change_nothing() {
    for name in ["constructs.ll", "portable.clang19.ll", "forms.sexp"] {
        let text = input(name);
        assert_eq!(as_llvm(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), as_llvm(&text), "{name}");
    }
}

#[test]
fn names_can_be_escaped_or_not() {
    let kernel = |name| as_llvm(&format!("define ptx_kernel void @{name}(i32 %{name}) {{ ret void }}"));
    assert_eq!(kernel("größe"), kernel(r#""gr\C3\B6\C3\9Fe""#));
    assert_eq!(kernel("größe"), kernel("\"größe\""));
}

#[test]
fn debug_information_survives() {
    for name in ["portable.clang15.ll", "portable.clang16.ll", "portable.clang19.ll"] {
        let text = input(name);
        let module = warpsat::read(&text).unwrap();
        let output = write(&module, Format::Llvm);
        for word in ["#dbg_", "call void @llvm.dbg.", "!DILocation(", "!DILocalVariable(", "!llvm.loop", "comdat"] {
            assert_eq!(output.matches(word).count(), text.matches(word).count(), "{word} in {name}");
        }
        let kernel = module.functions.values().find(|function| function.kernel).unwrap();
        assert_eq!(kernel.attributes.text("nvvm.maxntid"), Some("256"));
        let barrier = kernel.body.as_ref().unwrap().values.values().find(|inst| inst.op == Op::Barrier).unwrap();
        let location = &module.metadata.locations[&barrier.location.unwrap()];
        assert_eq!((&*location.file, location.line, location.column), ("./portable.cu", 26, 3));
    }
}

#[test]
fn only_clangs_cuda_atomics_are_relaxed() {
    let read = |triple: &str, producer: &str| {
        let module = warpsat::read(&format!(
            r#"target triple = "{triple}"
            define void @f(ptr %p) {{ atomicrmw add ptr %p, i32 1 seq_cst  ret void }}
            !llvm.ident = !{{!0, !1}}  !0 = !{{!"{producer}"}}  !1 = !{{!"clang version 3.8.0"}}"#
        ))
        .unwrap();
        let body = module.functions.values().next().unwrap().body.as_ref().unwrap();
        (body.values.values().find_map(|inst| inst.op.access()).unwrap().sync, module.relaxed_clang_atomics)
    };
    let as_written = (Synchronization::new(Ordering::SeqCst, Scope::System), false);
    let relaxed = (Synchronization::new(Ordering::Relaxed, Scope::Device), true);
    assert_eq!(read("nvptx64-nvidia-cuda", "Debian clang version 22.1.8"), relaxed);
    assert_eq!(read("nvptx64-nvidia-cuda", "clang version 23.0.0"), as_written);
    assert_eq!(read("nvptx64-nvidia-cuda", "rustc version 1.96.0"), as_written);
    assert_eq!(read("amdgcn-amd-amdhsa", "clang version 22.1.8"), as_written);
}

/// LLVM's own folding says where each field lies.
#[test]
fn offsets_agree_with_llvm() {
    let types = [
        "{ i8, i128 }",
        "{ i8, <3 x float> }",
        "{ i8, i24, i65 }",
        "<{ i8, [3 x i1] }>",
        "{ i8, ptr addrspace(3) }",
        "{ i8, fp128 }",
    ];
    for header in [r#"target triple = "nvptx64-nvidia-cuda""#, r#"target triple = "amdgcn-amd-amdhsa""#] {
        for ty in types {
            let text = format!(
                r#"{header} define i64 @f() "target-cpu"="{}" {{
                  %p = getelementptr {ty}, ptr null, i64 3, i32 1  %n = ptrtoint ptr %p to i64  ret i64 %n }}"#,
                if header.contains("amd") { "gfx942" } else { "sm_90" }
            );
            let [theirs, ours] = [&text, &as_llvm(&text)].map(|text| {
                let folded =
                    common::succeed(std::process::Command::new("opt-22").args(["-S", "-passes=instcombine"]), text);
                folded.stdout.lines().find(|line| line.contains("ret i64")).unwrap().to_owned()
            });
            assert_eq!(ours, theirs, "{ty} with {header}");
        }
    }
}

/// Work that grew with the square of these sizes would take minutes.
#[test]
fn large_modules_take_linear_time() {
    const COUNT: usize = 60_000;
    let each = |line: &dyn Fn(usize) -> String| (0..COUNT).map(line).collect::<String>();
    let fields = each(&|_| "i32, ".into());
    let cases = each(&|n| format!("i32 {n}, label %b{n}\n"));
    let blocks = each(&|n| format!("b{n}: %x{n} = getelementptr %wide, ptr %p, i32 0, i32 {n}  br label %end\n"));
    let sources = each(&|n| format!(", [ %x{n}, %b{n} ]"));
    let text = format!(
        "%wide = type {{ {fields} i8 }}
        define ptr @f(ptr %p, i32 %n) {{
          start: switch i32 %n, label %end [ {cases} ] {blocks}
          end: %result = phi ptr [ null, %start ] {sources}  ret ptr %result
        }}"
    );
    let start = std::time::Instant::now();
    let module = warpsat::read(&write(&warpsat::read(&text).unwrap(), Format::Sexpr)).unwrap();
    assert!(write(&module, Format::Llvm).contains(&format!("i64 {}", 4 * (COUNT - 1))));
    assert!(start.elapsed().as_secs() < 30);
}

#[test]
fn the_examples_of_the_format_guide_are_valid() {
    let guide = std::fs::read_to_string(common::path("docs/kernel-format.md")).unwrap();
    let examples: Vec<_> = guide.split("```lisp\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(!examples.is_empty());
    examples.into_iter().for_each(|example| common::verify(&as_llvm(example)));
}
