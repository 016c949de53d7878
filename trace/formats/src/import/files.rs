//! Which files the paths of one trace stand for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use tracescape_core::Error;

use super::format::Files;
use super::formats::FORMATS;

/// The files that the paths stand for, and whether each was named or merely lies in a folder.
pub(super) fn files_of(paths: &[impl AsRef<Path>]) -> Result<Files, Error> {
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() {
            files.extend(files_in(path)?.into_iter().map(|file| (file, false)));
        } else {
            files.push((path.to_owned(), true));
        }
    }
    // A link such as `latest.json`, or a path that is given twice, is no further rank.
    let mut seen = FxHashSet::default();
    files.retain(|(file, _)| {
        !file.is_file() || fs::canonicalize(file).ok().is_none_or(|real| seen.insert(real))
    });
    Ok(with_companions(files))
}

pub(super) fn with_companions(files: Files) -> Files {
    FORMATS.iter().fold(files, |files, format| (format.with_companions)(files))
}

/// As [`files_of`], with the further files that are read because of them.
pub(crate) fn sources_of(paths: &[impl AsRef<Path>]) -> Result<Files, Error> {
    let files = files_of(paths)?;
    let parts = files.iter().flat_map(|(file, _)| FORMATS.iter().flat_map(|format| (format.parts_of)(file)));
    Ok(files.iter().cloned().chain(parts.map(|part| (part, false))).collect())
}

pub(super) fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|cause| Error::read(folder.display().to_string(), cause))?;
    let mut files: Vec<PathBuf> = (entries.iter())
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(fs::DirEntry::path)
        .filter(|path| path.is_file())
        .collect();
    for entry in &entries {
        let name = entry.file_name();
        let is_part = FORMATS.iter().any(|format| (format.is_part_folder)(&name));
        if is_part && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_in(&entry.path())?);
        }
    }
    FORMATS.iter().for_each(|format| (format.select)(folder, &mut files));
    // Shorter first puts rank-2 before rank-10.
    files.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    Ok(files)
}

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-" && !path.exists()
}

pub(super) fn name_of(path: &Path) -> String {
    if is_standard_input(path) { "stdin".to_owned() } else { path.display().to_string() }
}

pub(super) fn stream_of(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}
