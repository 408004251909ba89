//! What each function in ptxas's output needs of the GPU, and when more of that can break or slow a program.

use elf::ElfBytes;
use elf::endian::LittleEndian;
use std::collections::HashMap;
use std::path::Path;
use std::{fmt, fs};

/// With up to this many registers, every block size launches.
const FOR_ANY_BLOCK: u32 = 64;
/// With up to this many, registers never limit how many blocks are resident, and no launch bounds are missed.
const FOR_ANY_OCCUPANCY: u32 = 32;
const MOST_REGISTERS: u32 = 255;

// The attributes in `.nv.info` sections, as `cuobjdump -elf` shows them.
const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const REGISTER_COUNT: u8 = 0x2f;
/// The format of an attribute whose data follows its four bytes.
const WITH_DATA: u8 = 4;
/// The bit of `st_other` that marks a kernel.
const KERNEL: u8 = 0x10;

#[derive(Default)]
pub struct Function {
    name: String,
    is_kernel: bool,
    has_launch_bounds: bool,
    registers: u32,
    stack_bytes: u32,
}

/// Something of which a function needs too much more than before.
pub struct Loss {
    pub function: String,
    what: &'static str,
    old: u32,
    new: u32,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` would need {} {} instead of {}", self.function.escape_debug(), self.new, self.what, self.old)
    }
}

/// Each attribute of a section, with its data.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[format, attribute, low, high], rest) = bytes.split_first_chunk()?;
        let data;
        (data, bytes) =
            rest.split_at_checked(if format == WITH_DATA { u16::from_le_bytes([low, high]).into() } else { 0 })?;
        Some((attribute, data))
    })
}

pub fn functions(cubin: &Path) -> Option<Vec<Function>> {
    // Reading a pipe or a terminal would wait forever.
    let bytes = cubin.is_file().then(|| fs::read(cubin).ok())??;
    let file = ElfBytes::<LittleEndian>::minimal_parse(&bytes).ok()?;
    let (symbols, names) = file.symbol_table().ok()??;
    let section = |name: &str| Some(file.section_data(&file.section_header_by_name(name).ok()??).ok()?.0);
    let common = section(".nv.info")?;
    // Pairs of a symbol's index and a number.
    let numbers = |wanted| {
        attributes(common).filter(move |attribute| attribute.0 == wanted).filter_map(|(_, data)| {
            match data.as_chunks().0 {
                &[symbol, number] => Some((u32::from_le_bytes(symbol), u32::from_le_bytes(number))),
                _ => None,
            }
        })
    };
    let frames: HashMap<u32, u32> = numbers(FRAME_SIZE).collect();
    let function = |(index, registers)| {
        let symbol = symbols.get(index as usize).ok()?;
        let name = names.get(symbol.st_name as usize).ok()?;
        let mut own = attributes(section(&format!(".nv.info.{name}")).unwrap_or_default());
        Some(Function {
            name: name.into(),
            is_kernel: symbol.st_other & KERNEL != 0,
            has_launch_bounds: own.any(|attribute| [MAX_THREADS, REQUIRED_THREADS].contains(&attribute.0)),
            registers,
            stack_bytes: frames.get(&index).copied().unwrap_or(0),
        })
    };
    numbers(REGISTER_COUNT).map(function).collect()
}

/// How many threads fit a multiprocessor: each quarter of it has 512 registers a lane, and gives them out in eights.
fn resident_threads(registers: u32) -> u32 {
    512 / registers.next_multiple_of(8) * 4 * 32
}

impl Function {
    /// Up to this many registers do no harm. A device function's count for the kernels of other modules, whose
    /// launch bounds the linker checks.
    fn harmless_registers(&self, cooperative: bool) -> u32 {
        match self.is_kernel && !cooperative {
            true if self.has_launch_bounds => MOST_REGISTERS,
            true => FOR_ANY_BLOCK,
            false => FOR_ANY_OCCUPANCY,
        }
    }

    /// Whether it is worth assembling the original as well.
    pub fn may_have_lost(&self, cooperative: bool) -> bool {
        self.registers > self.harmless_registers(cooperative) || self.stack_bytes > 0
    }

    /// Compares it with its namesake among the originals.
    pub fn loss(&self, originals: &[Self], cooperative: bool) -> Option<Loss> {
        let old = originals.iter().find(|old| old.name == self.name)?;
        let threads = |function: &Self| resident_threads(function.registers.max(self.harmless_registers(cooperative)));
        let (what, old, new) = if threads(self) < threads(old) {
            ("registers", old.registers, self.registers)
        } else if self.stack_bytes > old.stack_bytes {
            ("bytes of stack", old.stack_bytes, self.stack_bytes)
        } else {
            return None;
        };
        Some(Loss { function: self.name.clone(), what, old, new })
    }
}

#[cfg(test)]
mod tests {
    use super::Function;

    #[test]
    fn more_registers_are_a_loss_only_where_a_launch_or_a_link_can_fail() {
        let is_loss = |is_kernel, has_launch_bounds, cooperative, [old, new]: [u32; 2]| {
            let [old, new] =
                [old, new].map(|registers| Function { is_kernel, has_launch_bounds, registers, ..Function::default() });
            new.may_have_lost(cooperative) && new.loss(&[old], cooperative).is_some()
        };
        assert!(is_loss(true, false, false, [64, 65]) && is_loss(true, false, false, [128, 130]));
        assert!(!is_loss(true, false, false, [20, 64]) && !is_loss(true, false, false, [65, 72]));
        assert!(!is_loss(true, true, false, [40, 200]));
        assert!(is_loss(true, true, true, [32, 40]) && is_loss(false, false, false, [32, 40]));
        assert!(!is_loss(true, false, true, [16, 32]) && !is_loss(true, false, true, [48, 40]));
    }
}
