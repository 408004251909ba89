//! The reference executor: what it computes, and each fault that it finds beside a twin that has none.

#[path = "../common/mod.rs"]
mod common;
mod faults;
mod results;
mod tolerance;

use warpsat::Module;
use warpsat::exec::{Argument, Buffer, Element, Fault, FaultKind, Fill, Launch, Outcome};

const WORDS: u64 = 256;

/// A kernel of two pointers, `%p` and `%q`, in which `%t` is the thread, `%b` the block and `%own` is `p[t]`.
///
/// `BARRIER` stands for one, and intrinsics are declared as they are called. Text after `---` follows the kernel.
fn module(body: &str) -> Module {
    let (body, rest) = body.split_once("---").unwrap_or((body, ""));
    let (triple, convention, thread, block, processor) = if body.contains("amdgcn") {
        ("amdgcn-amd-amdhsa", "amdgpu_kernel", "amdgcn.workitem.id.x", "amdgcn.workgroup.id.x", "gfx90a")
    } else {
        ("nvptx64-nvidia-cuda", "ptx_kernel", "nvvm.read.ptx.sreg.tid.x", "nvvm.read.ptx.sreg.ctaid.x", "sm_90")
    };
    let text = format!(
        "target triple = \"{triple}\"
        @tile = internal addrspace(3) global [64 x i32] undef, align 4
        define {convention} void @kernel(ptr %p, ptr %q) \"target-cpu\"=\"{processor}\" {{
        entry:
          %t = call i32 @llvm.{thread}()
          %b = call i32 @llvm.{block}()
          %own = getelementptr i32, ptr %p, i32 %t
          {body}
          ret void
        }}
        {rest}\n"
    )
    .replace("BARRIER", "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)");
    let declarations = text.lines().filter_map(|line| {
        let (callee, args) =
            line.split_once("call ").filter(|_| line.contains("@llvm."))?.1.rsplit_once(')')?.0.rsplit_once('(')?;
        let types: Vec<_> = args.split(", ").map(|arg| arg.rsplit_once(' ').map_or("", |parts| parts.0)).collect();
        Some(format!("declare {callee}({})\n", types.join(", ")))
    });
    let text = text.clone() + &declarations.collect::<std::collections::BTreeSet<_>>().into_iter().collect::<String>();
    warpsat::read(&text).unwrap_or_else(|error| panic!("{}", warpsat::render(&error, "kernel", &text)))
}

fn buffer(element: Element, count: u64, fill: Fill) -> Argument {
    Argument::Buffer { buffer: Buffer { element, count, fill }, offset: 0 }
}

fn launch(blocks: u32, threads: u32) -> Launch {
    Launch::new([blocks, 1, 1], [threads, 1, 1], vec![buffer(Element::Signed(32), WORDS, Fill::Zero); 2])
}

fn run(body: &str, launch: &Launch) -> Result<Outcome, Box<Fault>> {
    warpsat::program(&module(body), "kernel").unwrap().run_for(launch, 1_000_000)
}

/// The first words of `%p` afterwards, one for each thread of a block. Poison is `i32::MIN`.
fn words(body: &str, blocks: u32, threads: u32) -> Vec<i32> {
    let outcome = run(body, &launch(blocks, threads)).unwrap();
    outcome.memory[0].elements().take(threads as usize).map(|bits| bits.map_or(i32::MIN, |bits| bits as i32)).collect()
}

/// Under each of several schedules, the kernel is sound, and has this fault once `old` is replaced by `new`.
#[track_caller]
fn twins(body: &str, [blocks, threads]: [u32; 2], edits: &[(&str, &str)], kind: FaultKind) {
    for seed in 0..8 {
        let launch = Launch { seed, ..launch(blocks, threads) };
        assert_eq!(run(body, &launch).err(), None, "seed {seed}");
        for (old, new) in edits {
            let fault = run(&body.replace(old, new), &launch).err();
            assert_eq!(fault.as_ref().map(|fault| fault.kind), Some(kind), "seed {seed}, {old} to {new}: {fault:?}");
        }
    }
}
