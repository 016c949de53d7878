//! Keeps what the program writes from replacing what it has read.

use std::path::{Path, PathBuf};

use same_file::Handle;
use tracescape_formats::Opener;
use tracescape_remote::Address;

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
    let local = Vec::from_iter(inputs.iter().filter(|input| Address::of(input).is_local()).cloned());
    if local.is_empty() { Ok(()) } else { spare_named(&Opener::sources(&local)?, output) }
}

/// A folder skips a copy of its own files. Fails where it would not know `output` for one, because of
/// its name, or since it `is_altered` beyond recognition.
pub fn spare_folder(inputs: &[PathBuf], output: &Path, is_altered: bool) -> anyhow::Result<()> {
    let beside = std::path::absolute(output)?.with_file_name("");
    for folder in inputs
        .iter()
        .filter(|input| input.is_dir() && same_file::is_same_file(input, &beside).unwrap_or(false))
    {
        anyhow::ensure!(
            !is_altered
                && !Opener::sources(std::slice::from_ref(folder))?
                    .iter()
                    .any(|file| tracescape_formats::are_ranks(file, output)),
            "{}: not written, because {} would then open with it as a further rank. Choose another folder",
            output.display(),
            folder.display()
        );
    }
    Ok(())
}
