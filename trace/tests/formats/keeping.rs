//! Writing a file loses nothing and shows nothing to others.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use tracescape_core::paging;
use tracescape_formats::Opened;
use tracescape_trace::{Progress, save_skepu, write_whole};

use crate::paging::{opener, paged};
use crate::{read, saved};

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_link_stays_one() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    symlink("file", &link).unwrap();
    write_whole(&link, |out| out.write_all(b"first")).unwrap();
    for kept in [0o600, 0o664] {
        fs::set_permissions(&file, Permissions::from_mode(kept)).unwrap();
        write_whole(&link, |out| out.write_all(b"second")).unwrap();
        assert_eq!((mode(&file), link.is_symlink()), (kept, true));
    }
    assert!(
        write_whole(&link, |out| out.write_all(b"third").and(Err(std::io::Error::other("full")))).is_err()
    );
    assert_eq!((fs::read(&file).unwrap(), folder.path().read_dir().unwrap().count()), (b"second".into(), 2));
}

#[test]
fn the_cache_is_private_and_notices_a_change_that_keeps_size_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let (path, opener) = (folder.path().join("a.json"), opener(folder.path()));
    let open = || opener.open(std::slice::from_ref(&path), None, &Progress::default()).unwrap();
    let write = |name: &str| {
        let margin = " ".repeat(10_000);
        fs::write(&path, format!(r#"[{margin}{{"ph":"X","name":"{name}","ts":0,"dur":1}}{margin}]"#))
            .unwrap();
        File::options().write(true).open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    write("old");
    let Opened { trace, to_cache } = open();
    to_cache.unwrap().write(&trace, &Progress::default()).unwrap();
    assert!(open().to_cache.is_none());
    let cache = folder.path().join("cache");
    let entries: Vec<u32> = cache.read_dir().unwrap().map(|entry| mode(&entry.unwrap().path())).collect();
    assert_eq!((mode(&cache), entries), (0o700, vec![0o600]));
    // Past the tick of the file system's clock.
    std::thread::sleep(std::time::Duration::from_millis(20));
    write("new");
    let trace = open().trace;
    assert_eq!(trace.name(trace.tracks()[0].rows()[0].get(0).label), "new");
}

#[test]
fn damage_in_a_paged_file_is_found_by_a_check_and_fails_an_export() {
    let folder = tempfile::tempdir().unwrap();
    let call = |nth: i64| {
        format!(
            r#"{{"type":"skeleton_call","label":"a","pattern":"Map","outputs":[],"start":{nth},"end":{nth}.5}}"#
        )
    };
    let mut file = saved(&read(format!("[{}]", Vec::from_iter((0..9_000).map(call)).join(","))), "a.tscape");
    let (sound, _) = paged(folder.path(), &file);
    paging::verify(&sound, &Progress::default()).unwrap();
    assert!(paging::check(&sound).is_ok());

    let block =
        crate::native::frames(&file).into_iter().filter(|&at| &file[at + 4..at + 8] == b"BLOK").nth(1);
    file[block.unwrap() + 40] ^= 1;
    let (checked, _) = paged(folder.path(), &file);
    paging::verify(&checked, &Progress::default()).unwrap();
    assert!(paging::faults(&checked)[0].contains("damaged"));
    let (exported, _) = paged(folder.path(), &file);
    let out = folder.path().join("out.json");
    assert!(save_skepu(&exported, &out, 0..i64::MAX, &Progress::default()).is_err() && !out.exists());
    assert!(paging::has_skipped_damage(&read(&file)));
}
