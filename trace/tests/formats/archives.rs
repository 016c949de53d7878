//! An archive opens as the folder that it was made of.

use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use rawzip::{CompressionMethod, ZipArchiveWriter};
use tracescape_trace::{Progress, Trace, open};

use crate::chrome::gzip;
use crate::{SAMPLER, dump, golden, has_warning, paths, read, try_read};

type Files = Vec<(String, Vec<u8>)>;
type Pack = fn(&Files) -> Vec<u8>;

fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        // Directly, since the crate would not write a name that leaves the folder.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip_of<'a>(files: impl IntoIterator<Item = (&'a str, impl Read)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for (name, mut content) in files {
        let (mut entry, config) =
            archive.new_file(name).compression_method(CompressionMethod::DEFLATE).start().unwrap();
        let mut writer =
            config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::default()));
        io::copy(&mut content, &mut writer).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap().flush().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

pub fn zip(files: &Files) -> Vec<u8> {
    zip_of(files.iter().map(|(name, bytes)| (&**name, &bytes[..])))
}

const KINDS: [(&str, Pack); 5] = [
    ("zip", zip),
    ("tar", tar),
    ("tar.gz", |files| gzip(&tar(files))),
    ("tar.zst", |files| zstd::encode_all(&tar(files)[..], 1).unwrap()),
    ("tar.gz in zip", |files| zip(&vec![("run.tgz".into(), gzip(&tar(files)))])),
];

fn files_below(folder: &Path, prefix: &str) -> Files {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.flat_map(|entry| match format!("{prefix}{}", entry.file_name().display()) {
        name if entry.path().is_dir() => files_below(&entry.path(), &format!("{name}/")),
        name => vec![(name, fs::read(entry.path()).unwrap())],
    });
    files.collect()
}

fn rank(number: usize) -> Vec<u8> {
    let event =
        |step: usize| format!(r#"{{"ph":"X","name":"step {step}","ts":{},"dur":{number}}}"#, 10 * step);
    format!("[{}]", Vec::from_iter((0..200).map(event)).join(",\n")).into()
}

fn ranks() -> Files {
    vec![
        ("rank-10.json".into(), rank(10)),
        ("rank-2.json.gz".into(), gzip(&rank(2))),
        ("rank-3.json".into(), rank(3)),
    ]
}

fn folder_of(files: &Files) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, bytes)).unwrap();
    }
    folder
}

fn opened(path: impl AsRef<Path>) -> Trace {
    open(&[path], &Progress::default()).unwrap()
}

#[test]
fn an_archive_opens_as_its_folder_does_from_a_file_or_a_pipe() {
    let mut otf2 = files_below(&golden("otf2"), "");
    otf2.retain(|(name, _)| name.starts_with("mixed") && !name.ends_with(".txt"));
    let parts =
        ["device=a/0.csv", "device=b/0.csv"].map(|name| (name.into(), "name,start_s,end_s\na,1,2\n".into()));
    let (projections, spark) =
        (files_below(&golden("projections"), ""), files_below(&golden("tables/spark"), ""));
    for files in [ranks(), vec![("one.json".into(), SAMPLER.into())], otf2, projections, spark, parts.into()]
    {
        let expected = opened(folder_of(&files));
        for prefix in ["", "./", "my run/out/"] {
            let mut files = Files::from_iter(
                files.iter().map(|(name, bytes)| (format!("{prefix}{name}"), bytes.clone())),
            );
            let litter = ["__MACOSX/my run/._rank-3.json", ".DS_Store", "._my run"];
            files.extend(litter.map(|name| (name.into(), b"\0\x05\x16\x07".into())));
            files.push((".ipynb_checkpoints/old.json".into(), rank(1)));
            for (kind, pack) in KINDS {
                let folder = folder_of(&vec![("run".into(), pack(&files))]);
                for trace in [read(pack(&files)), opened(folder.path().join("run")), opened(&folder)] {
                    assert_eq!(dump(&trace), dump(&expected), "{kind} of {}", files[0].0);
                    assert_eq!(trace.warnings(), expected.warnings(), "{kind} of {}", files[0].0);
                }
            }
        }
    }
}

#[test]
fn the_folders_of_an_archive_are_all_read() {
    let files = vec![
        ("run/b/t.json".into(), rank(1)),
        ("run/a/t.json".into(), rank(2)),
        ("run/README".into(), "Hello".into()),
    ];
    let trace = read(zip(&files));
    assert!(paths(&trace)[0].starts_with("a/t.json") && paths(&trace)[1].starts_with("b/t.json"));
    assert!(has_warning(&trace, "Skipped sample/run/README: not a trace"), "{:?}", trace.warnings());
    let message = try_read(tar(&files[2..].to_vec())).unwrap_err().to_string();
    assert!(message.starts_with("sample: the archive holds no trace (sample/run/README:"), "{message}");
}

#[test]
fn an_archive_beside_what_it_holds_stays_packed() {
    let mut files = ranks();
    files.push(("run.zip".into(), zip(&files)));
    let trace = opened(folder_of(&files));
    assert!(trace.slice_count() == 600 && has_warning(&trace, "run.zip: it is an archive among other files"));

    let each =
        Files::from_iter(ranks().into_iter().map(|file| (format!("{}.zip", file.0), zip(&vec![file]))));
    assert_eq!(opened(folder_of(&each)).slice_count(), 600);
}

#[test]
fn a_cut_archive_keeps_what_it_has_and_says_so() {
    for (kind, pack) in &KINDS[..3] {
        let (bytes, mut most) = (pack(&ranks()), 0);
        // Whole blocks of tar are among the lengths.
        for len in (512..bytes.len() - 1).step_by(64) {
            if let Ok(trace) = try_read(&bytes[..len]) {
                let is_told =
                    has_warning(&trace, "archive is cut off") || has_warning(&trace, "rest of the archive");
                assert!(
                    is_told || *kind == "tar" && len > bytes.len() - 512,
                    "{kind} at {len}: {:?}",
                    trace.warnings()
                );
                assert!(trace.slice_count() >= most, "{kind} at {len}");
                most = trace.slice_count();
            } else {
                assert!(most == 0 && len < bytes.len() / 2, "{kind} at {len}");
            }
        }
        assert!(most > 550, "{kind}: {most}");
    }
}

#[test]
fn damage_within_a_zip_is_never_silent() {
    let (bytes, mut random) = (zip(&ranks()), fastrand::Rng::with_seed(1));
    for _ in 0..200 {
        let (mut damaged, at) = (bytes.clone(), random.usize(..bytes.len()));
        damaged[at] ^= 1 << random.u8(..8);
        if let Some(trace) = try_read(damaged).ok().filter(|trace| trace.warnings().is_empty()) {
            let total: i64 = trace
                .tracks()
                .iter()
                .flat_map(|track| track.rows()[0].iter())
                .map(|slice| slice.duration())
                .sum();
            assert_eq!(total, 200 * 15_000, "byte {at}");
        }
    }
}

#[test]
fn no_member_is_written_outside_the_scratch_folder() {
    let outside = tempfile::Builder::new().prefix("outside").tempdir().unwrap();
    let (absolute, own) = (outside.path().display(), outside.path().file_name().unwrap().display());
    let mut archive = tar::Builder::new(Vec::new());
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    archive.append_link(&mut link, "link", outside.path()).unwrap();
    let names =
        [format!("{absolute}/a"), format!("../{own}/b"), format!("x\\..\\..\\{own}\\c"), "link/d".into()];
    let trace = read([&archive.get_ref()[..], &tar(&names.map(|name| (name, rank(1))).into())].concat());
    assert!(trace.slice_count() == 800 && has_warning(&trace, "Links in the archive were skipped: 1"));
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_layers_of_an_archive_share_one_limit() {
    let comment = zstd::encode_all(format!("{}\n", "#".repeat(1 << 20)).as_bytes(), 1).unwrap();
    let member =
        [zstd::encode_all(&include_bytes!("../golden/sampler.paje")[..], 1).unwrap(), comment.repeat(100)]
            .concat();
    assert!(try_read(&member).is_ok());
    let files = Files::from_iter((0..50).map(|number| (format!("{number}.paje.zst"), member.clone())));
    let message = try_read(zip(&files)).unwrap_err().to_string();
    assert!(message.contains("the limit of 1000 times as many"), "{message}");
}
