//! Questions about addresses, prefetches, asynchronous copies and the barriers that they complete on.

use super::{Instruction, list, modifiers};

pub fn addresses(words: &[&str], _: &[Option<u64>]) -> Option<Instruction> {
    Some(match *words {
        ["isspacep", "global" | "shared" | "local" | "const"] => Instruction::function(words.join("."), 1),
        ["isspacep", "shared", "cluster"] => Instruction::function("isspacep.shared::cluster", 1).since(90, 0),
        ["mapa"] => Instruction::function("mapa.u64", 2).since(90, 0),
        ["mapa", "shared", "cluster"] => Instruction::function("mapa.shared::cluster.u64", 2).since(90, 0),
        ["getctarank"] => Instruction::function("getctarank.u64", 1).since(90, 0),
        ["getctarank", "shared", "cluster"] => Instruction::function("getctarank.shared::cluster.u64", 1).since(90, 0),
        ["prefetch" | "prefetchu", "L1" | "L2"] | ["prefetch", "global" | "local", "L1" | "L2"] => {
            Instruction::new(words.join("."), "[$0]")
        }
        ["prefetch", "global", "L2", "evict", priority @ ("last" | "normal")] => {
            Instruction::new(format!("prefetch.global.L2::evict_{priority}"), "[$0]").since(80, 0)
        }
        ["discard", "L2"] | ["discard", "global", "L2"] => Instruction::new(words.join("."), "[$0], $1").since(80, 0),
        _ => return None,
    })
}

pub fn asynchronous(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    let instruction = match *words {
        ["mbarrier", ref rest @ ..] => memory_barrier(rest, arguments.len())?,
        ["cp", "async", "bulk", ref rest @ ..] => bulk_copy(rest, arguments)?.since(90, 80),
        ["cp", "async", cache @ ("ca" | "cg"), "shared", "global", size @ ("4" | "8" | "16"), ref rest @ ..] => {
            let filled = if modifiers(rest, &["s"])?.is_empty() { "" } else { ", $2" };
            Instruction::new(format!("cp.async.{cache}.shared.global"), format!("[$0], [$1], {size}{filled}"))
        }
        ["cp", "async", "commit", "group"] => Instruction::new("cp.async.commit_group", ""),
        ["cp", "async", "wait", "all"] => Instruction::new("cp.async.wait_all", ""),
        ["cp", "async", "wait", "group"] => Instruction::new("cp.async.wait_group", "$0"),
        ["cp", "async", "mbarrier", "arrive", ref rest @ ..] => {
            Instruction::new(format!("cp.async.mbarrier.arrive{}.b64", modifiers(rest, &["noinc", "shared"])?), "[$0]")
        }
        _ => return None,
    };
    Some(instruction.since(80, 0))
}

fn memory_barrier(words: &[&str], arguments: usize) -> Option<Instruction> {
    let (action, result, rest) = match *words {
        ["pending", "count"] => return Some(Instruction::function("mbarrier.pending_count.b64", 1)),
        [action @ ("init" | "inval"), ref rest @ ..] => (action, "", rest),
        ["arrive", "drop", ref rest @ ..] => ("arrive_drop", "#0, ", rest),
        ["arrive", ref rest @ ..] => ("arrive", "#0, ", rest),
        ["test", "wait", ref rest @ ..] => ("test_wait", "#0, ", rest),
        _ => return None,
    };
    let mnemonic = format!("mbarrier.{action}{}.b64", modifiers(rest, &["noComplete", "shared"])?);
    Some(Instruction::new(
        mnemonic,
        format!("{result}[$0]{}{}", if arguments > 1 { ", " } else { "" }, list(1..arguments)),
    ))
}

fn bulk_copy(words: &[&str], arguments: &[Option<u64>]) -> Option<Instruction> {
    const FROM_GLOBAL: &str = "[$0], [$2], $3, [$1]";
    const SIGNALS: &str = "mbarrier::complete_tx::bytes";
    // Each optional operand is its modifier, its own position, and that of the flag that turns it on.
    let (multicast, hint) = (".multicast::cluster", ".L2::cache_hint");
    let (mut mnemonic, operands, optional, ptx): (_, _, &[(&str, usize, usize)], _) = match *words {
        ["commit", "group"] => ("commit_group".into(), "", &[], 0),
        ["wait", "group", ref rest @ ..] => (format!("wait_group{}", modifiers(rest, &["read"])?), "$0", &[], 0),
        ["prefetch", "L2"] => ("prefetch.L2.global".into(), "[$0], $1", &[(hint, 2, 3)], 0),
        ["global", "to", "shared", "cluster"] => {
            (format!("shared::cluster.global.{SIGNALS}"), FROM_GLOBAL, &[(multicast, 4, 6), (hint, 5, 7)], 0)
        }
        ["global", "to", "shared", "cta"] => {
            (format!("shared::cta.global.{SIGNALS}"), FROM_GLOBAL, &[(hint, 4, 5)], 86)
        }
        ["shared", "cta", "to", "cluster"] => (format!("shared::cluster.shared::cta.{SIGNALS}"), FROM_GLOBAL, &[], 0),
        ["shared", "cta", "to", "global"] => {
            ("global.shared::cta.bulk_group".into(), "[$0], [$1], $2", &[(hint, 3, 4)], 0)
        }
        _ => return None,
    };
    let mut operands = operands.to_owned();
    for &(modifier, operand, flag) in optional {
        if (*arguments.get(flag)?)? != 0 {
            mnemonic.push_str(modifier);
            operands.push_str(&format!(", ${operand}"));
        }
    }
    Some(Instruction::new(format!("cp.async.bulk.{mnemonic}"), operands).since(90, ptx))
}
