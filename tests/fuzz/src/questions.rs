//! Queries and view files, parsed and then asked of a small trace.

use std::hint::black_box;
use std::sync::LazyLock;

use libfuzzer_sys::Corpus;
use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::views::{Inspector, ViewFile};
use tracescape_core::Arguments;
use tracescape_trace::{Progress, SliceId};

static WHOLE: LazyLock<Scope> = LazyLock::new(|| {
    let json = include_bytes!("../../../trace/tests/golden/views-1.json");
    Scope::whole(tracescape_trace::read(&json[..], "sample", &Progress::default()).unwrap().into())
});

pub fn query(bytes: &[u8]) -> Corpus {
    let Ok(text) = str::from_utf8(bytes) else { return Corpus::Reject };
    match Query::parse(text) {
        Ok(query) => {
            let (scope, mut arguments) = (WHOLE.clone().matching(&query), Arguments::default());
            for &id in scope.tracks.iter() {
                let track = scope.trace.track(id);
                for layer in track.layers().filter(|&layer| !track.row(layer).is_empty()) {
                    black_box(scope.keeps(SliceId::new(id, layer, 0), &mut arguments));
                }
            }
        }
        Err(error) => assert!(text.get(error.place).is_some()),
    }
    assert_eq!(Query::parse(&Query::exactly("name", text)).unwrap().only_name(), Some(text));
    Corpus::Keep
}

pub fn views(bytes: &[u8]) -> Corpus {
    let Ok(text) = str::from_utf8(bytes) else { return Corpus::Reject };
    let (mut inspector, progress) = (Inspector::new(WHOLE.trace.clone()), Progress::default());
    for view in ViewFile::parse(text).into_iter().flat_map(|file| file.views) {
        black_box((inspector.lack(&view, &progress).ok(), view.evaluate(&WHOLE, &progress).ok()));
    }
    Corpus::Keep
}
