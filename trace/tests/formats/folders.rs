//! A folder that holds what was converted from it.

use std::fs;
use std::ops::Range;
use std::path::Path;

use tracescape_trace::{Progress, Trace, open, save, save_skepu};

use crate::{dump, golden, has_warning, read, saved};

const EXTENSIONS: [&str; 3] = ["tscape", "json", "parquet"];
const WHOLE: Range<i64> = 0..i64::MAX;

fn opened(path: impl AsRef<Path>) -> Trace {
    open(&[path], &Progress::default()).unwrap()
}

fn convert(from: &Path, to: &Path, time: Range<i64>) {
    save(&opened(from), to, time, &Progress::default()).unwrap();
}

/// With `skew` 0, the ranks have the very same events.
fn ranks(skew: usize) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for rank in 0..3 {
        let event =
            |step: usize| format!(r#"{{"ph":"X","name":"a","ts":{},"dur":{}}}"#, 10 * step, 1 + skew * rank);
        let text = Vec::from_iter((0..50).map(event)).join("\n");
        fs::write(folder.path().join(format!("rank-{rank}.trace")), text).unwrap();
    }
    folder
}

#[test]
fn an_export_of_any_format_beside_its_source_is_skipped() {
    for files in [
        &["sampler.json"][..],
        &["sampler.paje"],
        &["skepu.json"],
        &["perfetto/features.pftrace"],
        &["tables/pandas.csv"],
        &["version-1.tscape"],
        &["projections/run.sts", "projections/run.0.log", "projections/run.1.log"],
    ] {
        for extension in EXTENSIONS {
            let folder = tempfile::tempdir().unwrap();
            for file in files.iter().map(|file| golden(file)) {
                fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
            }
            let before = opened(&folder);
            convert(folder.path(), &folder.path().join(format!("all.{extension}")), WHOLE);
            let after = opened(&folder);
            assert_eq!(dump(&after), dump(&before), "{files:?} to {extension}");
            assert!(has_warning(&after, "it is a converted copy"));
        }
    }
}

#[test]
fn exports_of_all_ranks_of_one_or_of_a_range_are_skipped() {
    for skew in [0, 1] {
        let folder = ranks(skew);
        let (folder, before) = (folder.path(), opened(&folder));
        for extension in EXTENSIONS {
            let output = |name: &str| folder.join(format!("{name}.{extension}"));
            convert(folder, &output("all"), WHOLE);
            convert(folder, &output("middle"), 100_000..200_000);
            convert(&folder.join("rank-1.trace"), &output("rank-1"), WHOLE);
        }
        let after = opened(folder);
        assert_eq!((dump(&after), after.warnings().len()), (dump(&before), 9));
    }
}

#[test]
fn converted_ranks_open_whole_alone_beside_others_or_beside_their_sum() {
    for (skew, extension) in [0, 1].into_iter().flat_map(|skew| EXTENSIONS.map(|extension| (skew, extension)))
    {
        let folder = ranks(skew);
        for rank in 0..3 {
            let source = folder.path().join(format!("rank-{rank}.trace"));
            convert(&source, &source.with_extension(extension), WHOLE);
            fs::remove_file(source).unwrap();
            let trace = opened(&folder);
            assert_eq!((trace.slice_count(), trace.hosts().len(), trace.warnings()), (150, 3, &[][..]));
        }
        convert(folder.path(), &folder.path().join(format!("all.{extension}")), WHOLE);
        let trace = opened(&folder);
        assert!(
            trace.slice_count() == 150 && has_warning(&trace, &format!("all.{extension}: it is a converted"))
        );
    }
}

#[test]
fn an_export_of_which_some_sources_are_gone_doubles_none_of_the_others() {
    let folder = ranks(1);
    convert(folder.path(), &folder.path().join("all.tscape"), WHOLE);
    fs::remove_file(folder.path().join("rank-0.trace")).unwrap();
    let trace = opened(&folder);
    assert!(trace.slice_count() == 100 && has_warning(&trace, "hold some of its events"));
}

#[test]
fn an_export_for_skevu_is_skipped_too() {
    // As the runtime records, on the clock of the epoch.
    let call = |step: usize| {
        let args = r#""args":{"pattern":"Map","backend":"seq","elements":8,"writes":[1]}"#;
        format!(
            r#"{{"ph":"X","name":"square","cat":"skeleton","ts":17000000000000{step}0,"dur":2.00{step},{args}}}"#
        )
    };
    let recording = Vec::from_iter((1..9).map(call)).join("\n");
    for bytes in [fs::read(golden("skepu.json")).unwrap(), saved(&read(recording), "a.tscape")] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("run"), bytes).unwrap();
        let before = opened(&folder);
        save_skepu(&before, &folder.path().join("skevu.json"), WHOLE, &Progress::default()).unwrap();
        assert_eq!(dump(&opened(&folder)), dump(&before));
    }
}
