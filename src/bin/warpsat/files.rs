//! Reading the input, and writing the output so that a failure leaves the old file whole.

use crate::tools::Language;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use warpsat::ir::Span;
use warpsat::{Diagnostic, limits};

/// The path that means standard input or output.
pub const STANDARD: &str = "-";
/// Where the names of files that are already open live. Replacing such a file would cut it off from its reader.
const OPEN_FILES: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
const LONGEST_LINK_CHAIN: usize = 40;

/// The path for messages.
pub fn name(path: &Path, standard: &str) -> String {
    if path == STANDARD { standard.into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::new();
    let mut fill = |source: &mut dyn Read| source.take(limits::INPUT_BYTES as u64 + 1).read_to_end(&mut bytes);
    let result =
        if path == STANDARD { fill(&mut io::stdin()) } else { File::open(path).and_then(|mut file| fill(&mut file)) };
    result.map_err(|error| {
        Diagnostic::new(
            Span::default(),
            format!("cannot read the input: {error}"),
            "give a file, or - for standard input",
        )
    })?;
    limits::check_size(bytes.len())?;
    Ok(bytes)
}

const BINARY_EXTENSIONS: [&str; 5] = ["bc", "cubin", "fatbin", "hsaco", "o"];

pub fn write(path: &Path, text: &(impl AsRef<[u8]> + ?Sized)) -> Result<(), Diagnostic> {
    let is_binary = |extension| BINARY_EXTENSIONS.iter().any(|&binary| extension == binary);
    if Language::of(path).is_some() || path.extension().is_some_and(is_binary) {
        let help = "give the output another name, such as kernel.ptx or kernel.ll; `warpsat nvcc` builds binaries";
        return Err(Diagnostic::new(Span::default(), "this command writes neither source files nor binaries", help));
    }
    let result = if path == STANDARD { write_all(io::stdout().lock(), text) } else { replace(path, text) };
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            let help = "give -o a file in a folder that exists, has room and can be written";
            Err(Diagnostic::new(Span::default(), format!("cannot write the output: {error}"), help))
        }
        _ => Ok(()),
    }
}

fn write_all(mut sink: impl Write, text: impl AsRef<[u8]>) -> io::Result<()> {
    sink.write_all(text.as_ref())?;
    sink.flush()
}

pub fn replace(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    // Opening it first refuses a file that may not be written, which a rename would replace all the same.
    let permissions = match OpenOptions::new().append(true).open(path) {
        Ok(old) if !old.metadata()?.is_file() || OPEN_FILES.iter().any(|prefix| path.starts_with(prefix)) => {
            return write_all(old, text);
        }
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let path = behind_links(path);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Made like any new file, so that the umask decides its permissions.
    let mut new = tempfile::Builder::new().prefix(".warpsat").make_in(folder, |path| File::create_new(path))?;
    permissions.into_iter().try_for_each(|permissions| new.as_file().set_permissions(permissions))?;
    write_all(new.as_file_mut(), text)?;
    new.persist(path).map(drop).map_err(|error| error.error)
}

/// The file that a path leads to, which need not exist.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(LONGEST_LINK_CHAIN).last().unwrap_or_default()
}
