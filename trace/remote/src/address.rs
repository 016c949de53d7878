//! What a path on the command line stands for.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address<'a> {
    Local(&'a Path),
    /// `host:path`, as `scp` takes it. The host may begin with `user@`.
    Ssh {
        host: &'a str,
        path: &'a [u8],
    },
    Web(&'a str),
}

impl<'a> Address<'a> {
    /// A path that exists is local, whatever it looks like.
    pub fn of(path: &'a Path) -> Self {
        Self::spelt(path).filter(|_| path.symlink_metadata().is_err()).unwrap_or(Self::Local(path))
    }

    fn spelt(path: &'a Path) -> Option<Self> {
        let bytes = path.as_os_str().as_encoded_bytes();
        let begins = |scheme: &str| {
            bytes.get(..scheme.len()).is_some_and(|own| own.eq_ignore_ascii_case(scheme.as_bytes()))
        };
        if begins("http://") || begins("https://") {
            return path.to_str().map(Self::Web);
        }
        let first = bytes.iter().position(|&byte| byte == b':')?;
        let colon = match bytes[..first].contains(&b'[') {
            true => bytes.windows(2).position(|pair| pair == b"]:")? + 1,
            false => first,
        };
        let (host, path) = (str::from_utf8(&bytes[..colon]).ok()?, &bytes[colon + 1..]);
        // `ssh` may put a host into the shell command of a proxy.
        let is_plain =
            host.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-@[]:".contains(letter));
        let is_drive = cfg!(windows) && host.len() == 1;
        let is_named = host.split('@').all(|part| !part.is_empty() && !part.starts_with(['-', '.']));
        (is_plain && is_named && !is_drive && !path.starts_with(b"//")).then_some(Self::Ssh { host, path })
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::Local(_))
    }

    /// A web address's password or query, which must not be stored unasked.
    pub fn may_hold_secret(&self) -> bool {
        matches!(*self, Self::Web(url) if public(url) != url)
    }

    pub fn host(&self) -> Option<&'a str> {
        if let Self::Ssh { host, .. } = *self { Some(host) } else { None }
    }

    /// That of its file. A web address loses its query, which may hold a secret.
    pub fn name(&self) -> String {
        match *self {
            Self::Local(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::Ssh { path, .. } => {
                let name =
                    path.rsplit(|&byte| byte == b'/').find(|part| !part.is_empty()).unwrap_or_default();
                String::from_utf8_lossy(name).into_owned()
            }
            Self::Web(url) => {
                let last =
                    public(url).rsplit('/').find(|part| !part.is_empty()).unwrap_or_default().to_owned();
                percent_encoding::percent_decode_str(&last).decode_utf8_lossy().into_owned()
            }
        }
    }
}

/// Without its password and query.
pub(crate) fn public(url: &str) -> String {
    let (scheme, rest) =
        url.split(['?', '#']).next().and_then(|own| own.split_once("://")).unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_host_before_a_colon_is_another_machine() {
        let of = |text: &'static str| Address::of(Path::new(text));
        assert_eq!(of("me@login.hpc:runs/a:b"), Address::Ssh { host: "me@login.hpc", path: b"runs/a:b" });
        assert_eq!(of("[::1]:/x"), Address::Ssh { host: "[::1]", path: b"/x" });
        for local in [
            "./a:b",
            "runs/12:30.json",
            "-oProxyCommand=x:y",
            "me@-o:y",
            "$(id):y",
            "a b:c",
            ":x",
            "s3://x/y",
        ] {
            assert!(of(local).is_local(), "{local}");
        }
    }

    #[test]
    fn a_web_address_is_named_without_its_secrets() {
        let url = "HTTPS://me:secret@example.org/runs/a%20b.json?token=secret";
        assert_eq!(Address::of(Path::new(url)).name(), "a b.json");
        assert_eq!(public(url), "HTTPS://example.org/runs/a%20b.json");
    }
}
