use std::sync::Arc;

use tracescape_analysis::filter::{Matcher, Query};
use tracescape_core::Arguments;
use tracescape_core::paging::{Part, RowView};
use tracescape_core::recast::{Classifier, Recast};
use tracescape_trace::{Generator, Layer, Progress, Slice, TrackId};

use super::read;

const EVENTS: &str = r#"
{"ph":"M","name":"process_name","pid":2,"args":{"name":"GPU 0"}}
{"ph":"M","name":"thread_name","pid":2,"tid":7,"args":{"name":"stream 7"}}
{"ph":"X","name":"aten::add","cat":"op","pid":1,"tid":1,"ts":0,"dur":2000,"args":{"Input Dims":"[4]","n":{"bytes":2e6}}}
{"ph":"X","name":"track::open","cat":"op","pid":1,"tid":1,"ts":1,"dur":1.5,"args":{"path":"/usr/Vector.h"}}
{"ph":"X","name":"fill<int> \"Größe\"","cat":"kernel","pid":2,"tid":7,"ts":5,"dur":1000,"args":{"n":{"bytes":12}}}
"#;

/// The first letter of each name that it keeps.
fn kept(query: &str) -> String {
    let trace = read(EVENTS);
    let (matcher, mut letters) = (Matcher::new(&trace, &Query::parse(query).unwrap()), String::new());
    for (id, track) in (0..).map(TrackId::new).zip(trace.tracks()) {
        let slices = track
            .layers()
            .filter(|&layer| matcher.accepts_row(id, layer))
            .flat_map(|layer| track.row(layer).iter());
        let slices = slices.filter(|slice| matcher.accepts(&trace, slice, &mut Arguments::default()));
        letters.extend(slices.flat_map(|slice| trace.name(slice.label).chars().next()));
    }
    letters
}

#[test]
fn each_kind_of_term_keeps_what_it_says() {
    let exact = Query::exactly("name", "fill<int> \"Größe\"");
    for (query, expected) in [
        ("", "atf"),
        ("ATEN::add", "a"),
        ("track::open", "t"),
        ("fill<int> GRÖ", "f"),
        (&exact, "f"),
        ("name=aten", ""),
        (r#"~"^\w+::(add|x)$""#, "a"),
        ("-\"::\"", "f"),
        ("cat=op -open", "a"),
        ("track:\"stream 7\"", "f"),
        ("track:gpu", "f"),
        ("device:stream", ""),
        ("dur>1ms", "a"),
        ("dur>=1ms", "af"),
        ("dur=1.5us", "t"),
        (&Query::lasting(&(1_500..1_000_000)), "t"),
        ("depth>0", "t"),
        ("arg.n.bytes>1e6", "a"),
        ("arg.n.bytes=2000000", "a"),
        ("arg.n.bytes=1.2e1", "f"),
        ("-arg.n.bytes<=12", "at"),
        (&Query::exactly("arg.Input Dims", "[4]"), "a"),
        ("arg:vector.h", "t"),
    ] {
        assert_eq!(kept(query), expected, "{query}");
    }
}

#[test]
fn a_bad_query_says_where_and_no_text_makes_the_parser_panic() {
    for (query, place, cause) in [
        ("ö dur>5", "5", "unit"),
        ("a name:\"b c", "\"b c", "quote"),
        ("~(a b", "(a", "unclosed group"),
        ("cat= x", "cat=", "value"),
        ("cat<5", "5", "text takes"),
        ("arg.a>b", "b", "number"),
        ("~a{999}{999}{999}", "a{999}{999}{999}", "size limit"),
    ] {
        let error = Query::parse(query).unwrap_err();
        assert_eq!((&query[error.place.clone()], error.message.contains(cause)), (place, true), "{error}");
    }
    let mut rng = fastrand::Rng::with_seed(3);
    let parts = ["-", "\"", " ", "ö", "arg.", "dur", "name", ":", "~", "<", "=", "1", "ms", "(", "\u{3000}"];
    for _ in 0..3_000 {
        let text: String = (0..rng.usize(..8)).map(|_| rng.choice(parts).unwrap()).collect();
        assert!(Query::parse(&text).err().is_none_or(|error| text.get(error.place).is_some()), "{text}");
        assert!(Query::parse(&Query::exactly(&format!("arg.{text}"), &text)).is_ok(), "{text}");
    }
}

#[derive(Clone, Copy)]
struct Thirds(bool);

const SHORT: i64 = 30_000;

impl Classifier for Thirds {
    fn looks_at_slices(&self) -> bool {
        self.0
    }

    fn is_hit(&self, class: u32) -> bool {
        class < 3
    }

    fn misses(&self, part: &Part) -> bool {
        self.0 && *part.durations().end() < SHORT
    }

    fn of_row(&self, track: TrackId, _: Layer, is_missed: bool) -> impl FnMut(&Slice, &mut Arguments) -> u32 {
        move |slice, _| match self.0 {
            true if is_missed || slice.duration() < SHORT => 3,
            true => (track.index() + slice.duration() as usize) as u32 % 3,
            false => (track.index() + slice.label.index()) as u32 % 3,
        }
    }
}

#[test]
fn recast_rows_have_each_slices_class_and_their_digests_each_classs_time() {
    for (slices, thirds) in [(90_000, Thirds(true)), (1_100_000, Thirds(true)), (1_100_000, Thirds(false))] {
        let mut generator = Generator::new(slices);
        generator.tracks = 3;
        let trace = Arc::new(generator.trace(&Progress::default()).unwrap());
        let (recast, mut digested, mut hits) =
            (Recast::of(&trace, thirds, &Progress::default()).unwrap(), 0, 0);
        for (id, (track, own)) in (0..).map(TrackId::new).zip(trace.tracks().iter().zip(&recast.tracks)) {
            for layer in track.layers() {
                let (mut class_of, mut times) = (thirds.of_row(id, layer, false), [0; 4]);
                assert_eq!(track.row(layer).len(), own.row(layer).len());
                for (slice, classed) in track.row(layer).iter().zip(own.row(layer).iter()) {
                    let class = class_of(&slice, &mut Arguments::default()) as usize;
                    assert_eq!(
                        (classed.start, classed.end, classed.label.index()),
                        (slice.start, slice.end, class)
                    );
                    times[class] += slice.duration();
                    hits += u64::from(class < 3);
                }
                RowView::new(own.row(layer), 40).parts(&(0..i64::MAX), |part| {
                    let part = part.read_through();
                    digested += part.packed().len();
                    (0..part.packed().len())
                        .map(|at| part.get(at))
                        .for_each(|work| times[work.label.index()] -= work.duration());
                });
                assert_eq!(times, [0; 4]);
            }
        }
        assert_eq!(recast.hits, thirds.0.then_some(hits));
        assert!(digested < slices as usize / 3, "{digested}");
    }
}
