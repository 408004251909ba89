//! CUDA's `vprintf`, whose arguments lie in memory, each aligned to its size.

use super::Machine;
use super::warp::Warp;
use crate::code::{Reg, lanes};
use crate::fault::Result;
use crate::{FaultKind, limits};
use warpsat_ir::evaluate::{mask, sign_extend};

/// Widths and precisions are cut to this.
const WIDEST: usize = 1000;

/// One conversion, such as `%-8.3lld`.
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    length: String,
    letter: char,
}

impl Machine<'_> {
    pub(super) fn print(&mut self, warp: &mut Warp, format: Reg, arguments: Reg) -> Result<()> {
        self.require_value(warp, format, "the format of printf")?;
        warp.effects += 1;
        for lane in lanes(warp.active) {
            let format = self.string(warp, lane, warp.get(format, lane), None)?;
            let text = self.format(warp, lane, &format, warp.get(arguments, lane))?;
            self.printed_bytes += text.len() + 1;
            if self.printed_bytes > limits::PRINTED_BYTES {
                let message = format!("the launch prints more than {} bytes", limits::PRINTED_BYTES);
                return Err(self.fault(warp, lane, FaultKind::CannotRun, message));
            }
            self.printed.push((self.thread_number(warp.id, lane), text));
        }
        Ok(())
    }

    fn string(&mut self, warp: &Warp, lane: usize, address: u64, limit: Option<usize>) -> Result<String> {
        let mut bytes = Vec::new();
        while Some(bytes.len()) != limit
            && let byte @ 1.. = self.peek(warp, lane, address.wrapping_add(bytes.len() as u64), 1)?
        {
            bytes.push(byte as u8);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn format(&mut self, warp: &Warp, lane: usize, format: &str, mut next: u64) -> Result<String> {
        let mut argument = |machine: &mut Self, size: u64| {
            let address = next.wrapping_add(size - 1) / size * size;
            next = address.wrapping_add(size);
            machine.peek(warp, lane, address, size)
        };
        let (mut text, mut rest) = (String::new(), format.chars().peekable());
        while let Some(character) = rest.next() {
            if character != '%' || rest.next_if_eq(&'%').is_some() {
                text.push(character);
                continue;
            }
            let mut take =
                |allowed: &str| std::iter::from_fn(|| rest.next_if(|&c| allowed.contains(c))).collect::<String>();
            let (mut flags, sizes, length) = (take("-+ #0"), take("0123456789.*"), take("hlzjt"));
            let mut numbers = Vec::new();
            for size in sizes.split('.') {
                numbers.push(if size == "*" { argument(self, 4)? as i32 } else { size.parse().unwrap_or(0) });
            }
            flags.extend((numbers[0] < 0).then_some('-'));
            let width = (numbers[0].unsigned_abs() as usize).min(WIDEST);
            let precision = numbers.get(1).and_then(|&digits| Some(usize::try_from(digits).ok()?.min(WIDEST)));
            let conversion = Conversion { flags, width, precision, length, letter: rest.next().unwrap_or('%') };
            let (sign, digits) = match conversion.letter.to_ascii_lowercase() {
                'd' | 'i' | 'u' | 'x' | 'o' => {
                    conversion.integer(argument(self, conversion.bits().max(32) as u64 / 8)?)
                }
                'f' | 'e' | 'g' => conversion.float(f64::from_bits(argument(self, 8)?)),
                'c' => ("", char::from(argument(self, 4)? as u8).into()),
                'p' => ("0x", format!("{:x}", argument(self, 8)?)),
                's' => {
                    let address = argument(self, 8)?;
                    ("", self.string(warp, lane, address, precision)?)
                }
                letter => {
                    return Err(self.fault(
                        warp,
                        lane,
                        FaultKind::CannotRun,
                        format!("printf's conversion {letter:?}"),
                    ));
                }
            };
            text += &conversion.pad(sign, &digits);
        }
        Ok(text)
    }
}

impl Conversion {
    fn bits(&self) -> u32 {
        match &*self.length {
            "" => 32,
            "h" => 16,
            "hh" => 8,
            _ => 64,
        }
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { ["+", " "].into_iter().find(|&flag| self.flags.contains(flag)).unwrap_or("") }
    }

    fn integer(&self, bits: u64) -> (&'static str, String) {
        let (unsigned, signed) = (bits & mask(self.bits()), sign_extend(bits, self.bits()));
        let prefix = |prefix| if self.flags.contains('#') && unsigned != 0 { prefix } else { "" };
        let digits = self.precision.unwrap_or(1);
        match self.letter {
            'd' | 'i' => (self.sign(signed < 0), format!("{:0digits$}", signed.unsigned_abs())),
            'x' | 'X' => (prefix("0x"), format!("{unsigned:0digits$x}")),
            'o' => (prefix("0"), format!("{unsigned:0digits$o}")),
            _ => ("", format!("{unsigned:0digits$}")),
        }
    }

    fn float(&self, value: f64) -> (&'static str, String) {
        let (size, digits) = (value.abs(), self.precision.unwrap_or(6));
        let scientific = |digits: usize| {
            let text = format!("{size:.digits$e}");
            let (fraction, exponent) = text.split_once('e').unwrap_or_default();
            (fraction.to_owned(), exponent.parse::<i32>().unwrap_or(0))
        };
        let (number, exponent) = match (self.letter.to_ascii_lowercase(), scientific(digits.max(1) - 1)) {
            _ if !value.is_finite() => (size.to_string().to_lowercase(), None),
            ('f', _) => (format!("{size:.digits$}"), None),
            ('e', _) => (scientific(digits).0, Some(scientific(digits).1)),
            (_, (_, exponent)) if (-4..digits.max(1) as i32).contains(&exponent) => {
                (format!("{size:.*}", (digits.max(1) as i32 - 1 - exponent) as usize), None)
            }
            (_, (fraction, exponent)) => (fraction, Some(exponent)),
        };
        let trims = self.letter.eq_ignore_ascii_case(&'g') && number.contains('.') && !self.flags.contains('#');
        let number = if trims { number.trim_end_matches('0').trim_end_matches('.') } else { &number };
        let exponent = exponent.map_or(String::new(), |exponent| format!("e{exponent:+03}"));
        (self.sign(value.is_sign_negative()), format!("{number}{exponent}"))
    }

    fn pad(&self, sign: &str, digits: &str) -> String {
        let (joined, width) = (format!("{sign}{digits}"), self.width);
        let text = match (self.flags.contains('-'), self.flags.contains('0')) {
            (true, _) => format!("{joined:<width$}"),
            (false, true) => format!("{sign}{digits:0>0$}", width.saturating_sub(sign.len())),
            (false, false) => format!("{joined:>width$}"),
        };
        if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text }
    }
}
