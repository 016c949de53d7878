//! Gives the crate a hash of its own source, so that no cached import outlives the builder that made it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash(path: &Path, state: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        // A checkout on Windows may have other line ends.
        return fs::read_to_string(path).map(|text| text.lines().for_each(|line| line.hash(state)));
    }
    let mut paths: Vec<_> = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, state))
}

fn main() -> io::Result<()> {
    let mut state = DefaultHasher::new();
    for (path, variable) in [("src", "WIRE_HASH"), ("Cargo.toml", "SOURCE_HASH")] {
        hash(path.as_ref(), &mut state)?;
        println!("cargo::rerun-if-changed={path}");
        println!("cargo::rustc-env={variable}={:016x}", state.finish());
    }
    Ok(())
}
