//! Another machine, as far as `ssh` can tell: an `sshd` on loopback with a home of its own, behind a relay
//! that can be slow, counts what passes, and can be cut.

use std::fs;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{Process, succeed};

/// Its name for `ssh`.
pub const HOST: &str = "cluster";

#[derive(Clone, Copy)]
pub struct Link {
    pub round_trip: Duration,
    pub bits_a_second: f64,
}

impl Link {
    pub const FAST: Self = Self { round_trip: Duration::ZERO, bits_a_second: f64::INFINITY };
}

#[derive(Default)]
struct Relay {
    /// In both directions.
    bytes: AtomicU64,
    /// It cuts the link once, when it has passed so many.
    cut_at: Mutex<Option<u64>>,
    is_down: AtomicBool,
    links: AtomicU64,
    sockets: Mutex<Vec<TcpStream>>,
}

pub struct Cluster {
    _sshd: Process,
    root: TempDir,
    relay: Arc<Relay>,
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

impl Cluster {
    /// `program` is installed there as `tracescape-cli`.
    pub fn start(program: Option<&Path>, link: Link) -> Self {
        let (root, (_, port), (front, front_port)) = (tempfile::tempdir().unwrap(), listener(), listener());
        let (folder, home) = (root.path().display(), root.path().join("home"));
        fs::create_dir_all(home.join(".local/bin")).unwrap();
        #[cfg(unix)]
        program
            .into_iter()
            .for_each(|own| std::os::unix::fs::symlink(own, home.join(".local/bin/tracescape-cli")).unwrap());
        for key in ["host", "user"] {
            succeed(
                Command::new("ssh-keygen")
                    .args(["-q", "-t", "ed25519", "-N", "", "-f"])
                    .arg(root.path().join(key)),
            );
        }
        // As a cluster's login scripts do, it prints something first.
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\nPidFile none\n\
             StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nLogLevel ERROR\n\
             SetEnv HOME={folder}/home\nForceCommand cd && printf Welcome && eval \"$SSH_ORIGINAL_COMMAND\"\n"
        );
        let client = format!(
            "Host {HOST}\nHostName 127.0.0.1\nPort {front_port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n\
             BatchMode yes\nHostKeyAlias {HOST}\nUserKnownHostsFile {folder}/known\nGlobalKnownHostsFile none\n\
             Host * !{HOST}\nProxyCommand false\n"
        );
        let known = format!("{HOST} {}", fs::read_to_string(root.path().join("host.pub")).unwrap());
        for (name, text) in [("sshd_config", server), ("ssh_config", client), ("known", known)] {
            fs::write(root.path().join(name), text).unwrap();
        }
        // Only root's sshd needs it.
        let _ = fs::create_dir("/run/sshd");
        // It must be started by its whole path.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut places =
            std::env::split_paths(&path).chain(["/usr/sbin".into()]).map(|folder| folder.join("sshd"));
        let mut sshd = Command::new(places.find(|own| own.is_file()).expect("scripts/test fetches sshd"));
        sshd.args(["-D", "-e", "-f"]).arg(root.path().join("sshd_config")).stderr(Stdio::null());
        let (sshd, start) = (Process(sshd.spawn().unwrap()), Instant::now());
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            assert!(start.elapsed() < Duration::from_secs(30), "sshd does not listen");
            sleep(Duration::from_millis(10));
        }
        let relay = Arc::<Relay>::default();
        let shared = relay.clone();
        spawn(move || front.incoming().flatten().for_each(|near| shared.connect(near, port, link)));
        Self { _sshd: sshd, root, relay }
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// The command that reaches it, for `TRACESCAPE_SSH`.
    pub fn ssh(&self) -> String {
        format!("ssh -F {}/ssh_config", self.root.path().display())
    }

    pub fn bytes(&self) -> u64 {
        self.relay.bytes.load(SeqCst)
    }

    /// How many have been made so far.
    pub fn links(&self) -> u64 {
        self.relay.links.load(SeqCst)
    }

    pub fn cut_after(&self, more_bytes: u64) {
        *self.relay.cut_at.lock().unwrap() = Some(self.bytes() + more_bytes);
    }

    /// While it is down, every link ends at once.
    pub fn set_down(&self, is_down: bool) {
        self.relay.is_down.store(is_down, SeqCst);
        self.relay.cut();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.set_down(true);
    }
}

impl Relay {
    fn cut(&self) {
        self.sockets.lock().unwrap().drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
    }

    fn connect(self: &Arc<Self>, near: TcpStream, port: u16, link: Link) {
        let far = (!self.is_down.load(SeqCst)).then(|| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok());
        let Some(far) = far.flatten() else { return };
        self.links.fetch_add(1, SeqCst);
        let copy = |socket: &TcpStream| socket.try_clone().unwrap();
        self.sockets.lock().unwrap().extend([copy(&near), copy(&far)]);
        self.pass(copy(&near), copy(&far), link);
        self.pass(far, near, link);
    }

    fn pass(self: &Arc<Self>, mut from: TcpStream, mut to: TcpStream, link: Link) {
        let (relay, (sender, under_way)) = (self.clone(), mpsc::channel::<(Instant, Vec<u8>)>());
        to.set_nodelay(true).unwrap();
        spawn(move || {
            let (mut buffer, mut free) = (vec![0; 16 << 10], Instant::now());
            while let Ok(len @ 1..) = from.read(&mut buffer) {
                free =
                    free.max(Instant::now()) + Duration::from_secs_f64(8.0 * len as f64 / link.bits_a_second);
                let _ = sender.send((free + link.round_trip / 2, buffer[..len].to_vec()));
            }
        });
        spawn(move || {
            for (due, bytes) in under_way {
                sleep(due.saturating_duration_since(Instant::now()));
                let passed = relay.bytes.fetch_add(bytes.len() as u64, SeqCst);
                if relay.cut_at.lock().unwrap().take_if(|most| passed >= *most).is_some() {
                    relay.cut();
                }
                if to.write_all(&bytes).is_err() {
                    break;
                }
            }
            let _ = to.shutdown(Shutdown::Write);
        });
    }
}
