//! Keeps what the program writes from replacing what it has read.

use std::path::{Path, PathBuf};

use same_file::Handle;
use tracescape_trace::paging::Opener;

/// Fails if `output` is one of the `inputs`, under whatever name or link.
pub fn spare_named(inputs: &[PathBuf], output: &Path) -> anyhow::Result<()> {
    // Opening a pipe would wait for its other end.
    let handle = |path: &Path| Handle::from_path(Some(path).filter(|path| path.is_file())?).ok();
    let Some(written) = handle(output) else { return Ok(()) };
    let read =
        |input: &PathBuf| handle(input).or_else(|| Handle::stdin().ok().filter(|_| input.as_os_str() == "-"));
    let is_input = inputs.iter().filter_map(read).any(|input| input == written);
    anyhow::ensure!(
        !is_input,
        "{}: not written, because it is an input. Choose another name",
        output.display()
    );
    Ok(())
}

/// The same for a trace, which may also be among the files of a folder.
pub fn spare_all(inputs: &[PathBuf], output: &Path) -> anyhow::Result<()> {
    spare_named(&Opener::sources(inputs)?, output)
}
