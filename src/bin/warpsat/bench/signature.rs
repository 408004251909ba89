//! The sizes of a kernel's parameters, from PTX of any compiler. The driver trusts its caller to know them.

/// In bytes, none of them 0. An error says what is wrong with the PTX.
pub fn parameter_sizes(ptx: &str, kernel: &str) -> Result<Vec<usize>, String> {
    let code = without_comments(ptx);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_$%".contains(c);
    let after_name = code
        .split(".entry")
        .skip(1)
        .find_map(|entry| entry.trim_start().strip_prefix(kernel).filter(|rest| !rest.starts_with(is_in_name)))
        .filter(|_| !kernel.is_empty() && kernel.chars().all(is_in_name))
        .ok_or("the PTX has no such `.entry`")?;
    let Some(list) = after_name.trim_start().strip_prefix('(') else { return Ok(Vec::new()) };
    let declarations = list.split(')').next().unwrap_or_default().split(',').map(str::trim);
    let size =
        |text: &str| size_of(text).ok_or_else(|| format!("cannot read the parameter `{:.80}`", text.escape_debug()));
    declarations.filter(|text| !text.is_empty()).map(size).collect()
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, after)) = text.split_once('/') {
        let skip = |end| after[1..].split_once(end).map_or("", |parts| parts.1);
        text = match after.as_bytes().first() {
            Some(b'/') => skip("\n"),
            Some(b'*') => skip("*/"),
            _ => after,
        };
        code.extend([before, " "]);
    }
    code + text
}

/// From such as `.param .u64 .ptr .align 1 name` or `.param .align 4 .b8 name[12]`.
fn size_of(declaration: &str) -> Option<usize> {
    let mut words =
        declaration.strip_prefix(".param")?.split('.').skip(1).filter_map(|part| part.split_whitespace().next());
    let bits: usize = words.find_map(|word| word.strip_prefix(['b', 's', 'u', 'f'])?.parse().ok())?;
    let count = match declaration.split_once('[') {
        Some((_, length)) => length.strip_suffix(']')?.trim().parse().ok()?,
        None => 1,
    };
    (bits / 8).checked_mul(count).filter(|&size| size > 0)
}

#[cfg(test)]
mod tests {
    use super::parameter_sizes;

    const PTX: &str = "// .entry k(.param .u8 no)
        .visible .entry k2 { ret; }
        .visible .entry k( /* a, (b) */ .param .u64 .ptr .global .align 1 f32, // .param .u8 no,
            .param.f32 b, .param .align 4 .b8 c[12]) { ret; }
        .entry none() { ret; }
        .entry odd(.param .texref t) { ret; }";

    #[test]
    fn sizes_come_from_the_named_entry_and_not_from_comments() {
        assert_eq!(parameter_sizes(PTX, "k"), Ok(vec![8, 4, 12]));
        assert_eq!(parameter_sizes(PTX, "k2"), Ok(vec![]));
        assert_eq!(parameter_sizes(PTX, "none"), Ok(vec![]));
        assert_eq!(parameter_sizes(PTX, "no"), Err("the PTX has no such `.entry`".into()));
        assert_eq!(parameter_sizes(PTX, "odd"), Err("cannot read the parameter `.param .texref t`".into()));
    }
}
