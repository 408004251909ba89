//! Special registers, exchanges within a warp, barriers and fences.

use super::{Instruction, list, modifiers};

pub fn special_register(words: &[&str], _: &[Option<u64>]) -> Option<Instruction> {
    let read = |ty, name: &str| Instruction::new(format!("mov.{ty}"), format!("#0, %{name}"));
    let words = match words {
        ["is_explicit_cluster"] => return Some(read("pred", words[0]).since(90, 0)),
        _ => words.strip_prefix(&["read", "ptx", "sreg"])?,
    };
    let numbered = |name: &str, prefix, count| (0..count).any(|number| name == format!("{prefix}{number}"));
    Some(match *words {
        ["warpsize"] => Instruction::new("mov.u32", "#0, 32"),
        [name @ ("clock64" | "globaltimer")] => read("u64", name),
        [name @ ("laneid" | "warpid" | "nwarpid" | "smid" | "nsmid" | "gridid" | "clock")] => read("u32", name),
        [name @ ("dynamic_smem_size" | "total_smem_size")] => read("u32", name),
        [name @ "aggr_smem_size"] => read("u32", name).since(90, 81),
        [name] if numbered(name, "pm", 8) || numbered(name, "envreg", 32) => read("b32", name),
        ["lanemask", "eq" | "ge" | "gt" | "le" | "lt"] | ["globaltimer", "lo"] => read("u32", &words.join("_")),
        ["tid" | "ntid" | "ctaid" | "nctaid", "x" | "y" | "z" | "w"] => read("u32", &words.join(".")),
        ["clusterid" | "nclusterid", "x" | "y" | "z" | "w"] => read("u32", &words.join(".")).since(90, 0),
        ["cluster", "ctarank" | "nctarank"] | ["cluster", "ctaid" | "nctaid", "x" | "y" | "z" | "w"] => {
            read("u32", &format!("cluster_{}", words[1..].join("."))).since(90, 0)
        }
        _ => return None,
    })
}

pub fn warp(words: &[&str], _: &[Option<u64>]) -> Option<Instruction> {
    Some(match *words {
        ["activemask"] => Instruction::function("activemask.b32", 0),
        ["bar", "warp", "sync"] => Instruction::new("bar.warp.sync", "$0"),
        ["elect", "sync"] => Instruction::new("elect.sync", "#0|#1, $0").since(90, 80),
        ["shfl", "sync", mode @ ("idx" | "up" | "down" | "bfly"), ty @ ("i32" | "f32" | "i32p" | "f32p")] => {
            let results = if ty.ends_with('p') { "#0|#1" } else { "#0" };
            Instruction::new(format!("shfl.sync.{mode}.b32"), format!("{results}, $1, $2, $3, $0"))
        }
        ["vote", "ballot", "sync"] => Instruction::new("vote.sync.ballot.b32", "#0, ?1, $0"),
        ["vote", mode @ ("all" | "any" | "uni"), "sync"] => {
            Instruction::new(format!("vote.sync.{mode}.pred"), "#?, ?1, $0")
        }
        ["match", "any", "sync", ty @ ("i32" | "i64")] => {
            Instruction::new(format!("match.any.sync.b{}", &ty[1..]), "#0, $1, $0")
        }
        ["match", "all", "sync", ty @ ("i32p" | "i64p")] => {
            Instruction::new(format!("match.all.sync.b{}", &ty[1..3]), "#0|#1, $1, $0")
        }
        ["redux", "sync", name @ ("fmin" | "fmax"), ref flags @ ..] => {
            let flags = modifiers(flags, &["abs", "NaN"])?;
            Instruction::function(format!("redux.sync.{}{flags}.f32", &name[1..]), 2).only_on(100, 86)
        }
        ["redux", "sync", name] => {
            let operation = match name {
                "add" | "min" | "max" => format!("{name}.s32"),
                "umin" | "umax" => format!("{}.u32", &name[1..]),
                "and" | "or" | "xor" => format!("{name}.b32"),
                _ => return None,
            };
            Instruction::function(format!("redux.sync.{operation}"), 2).since(80, 0)
        }
        _ => return None,
    })
}

/// A barrier that also counts or combines the predicate in its last argument.
fn reducing_barrier(stem: &str, operation: &str, barrier: &str, last: usize) -> Instruction {
    let (ty, result) = if operation == "popc" { ("u32", "#0") } else { ("pred", "#?") };
    Instruction::new(format!("{stem}.red.{operation}.{ty}"), format!("{result}, {barrier}, ?{last}"))
}

pub fn synchronization(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let as_named = || Instruction::new(words.join("."), "");
    let all_arguments = |mnemonic: String| Instruction::new(mnemonic, list(0..arguments.len()));
    // `bar` is `barrier.aligned`.
    let stem = if words.contains(&"aligned") { "bar" } else { "barrier" };
    Some(match *words {
        ["barrier0"] => Instruction::new("bar.sync", "0"),
        ["barrier0", operation @ ("and" | "or" | "popc")] => reducing_barrier("bar", operation, "0", 0),
        ["barrier"] | ["barrier", "n"] | ["bar", "sync"] => all_arguments("bar.sync".into()),
        ["barrier", "sync"] | ["barrier", "sync", "cnt"] => all_arguments("barrier.sync".into()),
        ["barrier", "cta", action @ ("sync" | "arrive"), .., "all" | "count"] => {
            all_arguments(format!("{stem}.{action}"))
        }
        ["barrier", "cta", "red", operation @ ("and" | "or" | "popc"), .., "all" | "count"] => {
            let last = arguments.len().checked_sub(1)?;
            reducing_barrier(stem, operation, &list(0..last), last)
        }
        ["barrier", "cluster", "arrive" | "wait", ref flags @ ..] => {
            modifiers(flags, &["relaxed", "aligned"])?;
            as_named().since(90, 80)
        }
        ["membar", "cta" | "gl" | "sys"] | ["exit"] | ["fence", "proxy", "alias"] => as_named(),
        ["fence", "sc", "cluster"] | ["griddepcontrol", "wait"] => as_named().since(90, 0),
        ["griddepcontrol", "launch", "dependents"] => {
            Instruction::new("griddepcontrol.launch_dependents", "").since(90, 0)
        }
        ["fence", "proxy", "async"]
        | ["fence", "proxy", "async", "global"]
        | ["fence", "mbarrier_init", "release", "cluster"] => as_named().since(90, 80),
        ["fence", "proxy", "async", space @ ("shared_cta" | "shared_cluster")] => {
            Instruction::new(format!("fence.proxy.async.{}", space.replace('_', "::")), "").since(90, 80)
        }
        [
            "fence",
            "proxy",
            "tensormap_generic",
            side @ ("acquire" | "release"),
            scope @ ("cta" | "cluster" | "gpu" | "sys"),
        ] => {
            let operands = if side == "acquire" { "[$0], $1" } else { "" };
            Instruction::new(format!("fence.proxy.tensormap::generic.{side}.{scope}"), operands).since(90, 83)
        }
        ["nanosleep"] => Instruction::new("nanosleep.u32", "$0"),
        ["wgmma", "fence" | "commit_group" | "wait_group", "sync", "aligned"]
        | ["setmaxnreg", "inc" | "dec", "sync", "aligned", "u32"] => {
            let sm_90a = all_arguments(words.join(".")).only_on(90, 80);
            return arguments.iter().all(Option::is_some).then_some(sm_90a);
        }
        _ => return None,
    })
}
