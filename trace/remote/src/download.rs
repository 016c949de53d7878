//! A trace on the web is downloaded to a private folder, which goes once it has been read.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracescape_core::{Error, Progress, Trace};
use tracescape_formats::{Opened, Opener};
use ureq::tls::{RootCerts, TlsConfig};

use crate::address::{Address, public};

/// For the connection, and then for the first byte.
const PATIENCE: Duration = Duration::from_secs(60);
const BUFFER_LEN: usize = 256 << 10;
const LONGEST_NAME: usize = 200;

pub(crate) fn open(
    opener: &Opener,
    addresses: &[Address],
    preview: Option<&(dyn Fn(Trace) + Sync)>,
    progress: &Progress,
) -> Result<Opened, Error> {
    let mut root = tempfile::Builder::new();
    #[cfg(unix)]
    root.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let root =
        root.prefix("tracescape-").tempdir().map_err(|cause| Error::write("a temporary folder", cause))?;
    let fetch = |(nth, address): (usize, &Address)| match *address {
        Address::Web(url) => {
            let path = root.path().join(nth.to_string()).join(file_name(&address.name()));
            download(url, &path, progress).map(|()| (path, public(url)))
        }
        Address::Local(path) => Ok((path.to_owned(), path.display().to_string())),
        Address::Ssh { .. } => unreachable!("those are opened where they lie"),
    };
    let (paths, names): (Vec<PathBuf>, Vec<String>) =
        addresses.iter().enumerate().map(fetch).collect::<Result<_, _>>()?;
    let opened = Opener { uses_cache: false, ..opener.clone() }.open(&paths, preview, progress);
    opened.map_err(|mut error| {
        if let Error::Read { file, .. } | Error::Unusable { file, .. } = &mut error {
            paths
                .iter()
                .zip(&names)
                .for_each(|(path, name)| *file = file.replace(&path.display().to_string(), name));
        }
        error
    })
}

/// Formats and ranks are told by it. It stays within its folder.
fn file_name(name: &str) -> String {
    let name = name.replace(|letter: char| letter.is_control() || r#"/\:*?"<>|"#.contains(letter), "_");
    let name =
        name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..].trim_start_matches('.');
    if name.is_empty() { "trace".to_owned() } else { name.to_owned() }
}

fn download(url: &str, path: &Path, progress: &Progress) -> Result<(), Error> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::unusable(&public(url), format!("it cannot be downloaded: {cause}"))
    };
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("tracescape/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(PATIENCE))
        .timeout_recv_response(Some(PATIENCE));
    progress.begin("Connecting", 0);
    let response = config.build().new_agent().get(url.replace(' ', "%20")).call();
    let body = response.map_err(|cause| failed(&cause))?.into_body();
    progress.begin("Downloading", body.content_length().unwrap_or(0));
    let unwritten = |cause| Error::write(path.display().to_string(), cause);
    let mut file =
        fs::create_dir(path.with_file_name("")).and_then(|()| File::create(path)).map_err(unwritten)?;
    let (mut body, mut buffer) = (body.into_reader(), vec![0; BUFFER_LEN]);
    loop {
        match body.read(&mut buffer).map_err(|cause| failed(&cause))? {
            0 => return Ok(()),
            len => file
                .write_all(&buffer[..len])
                .map_err(unwritten)
                .and_then(|()| progress.advance(len as u64))?,
        }
    }
}
