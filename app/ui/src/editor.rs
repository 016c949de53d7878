//! Opens a source file in the user's editor.

use std::path::Path;

use tracescape_common::job::Job;
use tracescape_core::text::has_extension;

/// The desktop might run a file of any other kind.
const EDITABLE: [&str; 12] = ["rs", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "cu", "cuh"];

/// With `VISUAL` at the line, or else with what the desktop opens such files with. No shell is used.
pub fn open_in_editor(path: &Path, line: u32) -> anyhow::Result<()> {
    anyhow::ensure!(has_extension(path, &EDITABLE), "{} is no Rust or C++ file", path.display());
    let Some(visual) = std::env::var("VISUAL").ok().filter(|visual| !visual.trim().is_empty()) else {
        return Ok(open::that_detached(path)?);
    };
    // The command is split as a Unix shell would, to which a backslash is no separator.
    let visual = visual.replace(std::path::MAIN_SEPARATOR, "/");
    let editor = editor_command::EditorBuilder::new().string(Some(format!("{visual} +{line}"))).build()?;
    let mut editor = editor.open(path).spawn().map_err(|cause| anyhow::anyhow!("{visual}: {cause}"))?;
    Job::unawaited(move |_| Ok(editor.wait()?));
    Ok(())
}
