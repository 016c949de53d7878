//! Gives the crate a hash of its own source, so that no cached import outlives the importer that made it.
//! `tracescape-core` has the same script, since a published crate cannot read a file of another.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

fn hash(path: &Path, state: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(state));
    }
    let mut paths: Vec<_> = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, state))
}

fn main() -> io::Result<()> {
    let mut state = DefaultHasher::new();
    for path in ["src", "Cargo.toml"] {
        hash(path.as_ref(), &mut state)?;
        println!("cargo::rerun-if-changed={path}");
    }
    println!("cargo::rustc-env=SOURCE_HASH={:016x}", state.finish());
    Ok(())
}
