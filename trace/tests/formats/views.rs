use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use tracescape_analysis::filter::{Query, Scope};
use tracescape_analysis::views::{self, Inspector, View, ViewData, ViewFile};
use tracescape_trace::{Error, Layer, Progress, Slice, SliceId, Trace, TrackId};

use crate::paging::{opener, paged};
use crate::{read, saved};

fn file(fields: &str) -> String {
    format!("Views(version: 1, views: [View(title: \"t\",\n{fields})])")
}

fn view(fields: &str) -> View {
    ViewFile::parse(&file(fields))
        .unwrap_or_else(|error| panic!("{error}\n{}", error.excerpt))
        .views
        .remove(0)
}

fn answer(fields: &str, scope: &Scope) -> ViewData {
    view(fields).evaluate(scope, &Progress::default()).unwrap()
}

fn whole(json: impl AsRef<[u8]>) -> Scope {
    Scope::whole(read(json).into())
}

fn lines(data: &ViewData) -> Vec<String> {
    let line = |cell: &views::Cell| {
        let group: Vec<&str> = (0..data.axes.len()).map(|axis| &*data.tick(cell, axis).text).collect();
        let values = cell.values.iter().map(|value| value.map_or("-".to_owned(), |value| value.to_string()));
        format!("{}: {}", group.join(" | "), values.collect::<Vec<_>>().join(" "))
    };
    data.cells.iter().map(line).collect()
}

fn slice(name: &str, tid: usize, start: usize, length: usize) -> String {
    format!("{{\"ph\":\"X\",\"name\":\"{name}\",\"tid\":{tid},\"ts\":{start}e-3,\"dur\":{length}e-3}}\n")
}

#[test]
fn the_golden_views_of_version_1_give_the_answers_worked_out_by_hand() {
    let (scope, progress) = (whole(include_str!("../golden/views-1.json")), Progress::default());
    let (mut inspector, mut text) = (Inspector::new(scope.trace.clone()), String::new());
    for view in ViewFile::parse(include_str!("../golden/views-1.ron")).unwrap().views {
        assert_eq!(inspector.lack(&view, &progress).unwrap(), None);
        writeln!(
            text,
            "{}\n  {}",
            view.title,
            lines(&view.evaluate(&scope, &progress).unwrap()).join("\n  ")
        )
        .unwrap();
    }
    assert_eq!(text, include_str!("../golden/views-1.txt"));
}

#[test]
fn a_view_that_does_not_apply_says_what_the_trace_lacks() {
    let mut inspector = Inspector::new(read(slice("a", 1, 0, 5)).into());
    for (fields, lack) in [
        ("select: \"a dur=5ns\"", None),
        ("select: \"b\"", Some("slices that match b")),
        ("needs: [Has(\"a dur>5ns\")]", Some("slices that match a dur>5ns")),
        ("needs: [Tracks(2)]", Some("2 or more tracks")),
        ("of: Flows", Some("flows")),
        ("of: Dataflow", Some("skeleton calls")),
    ] {
        let view = view(&format!("{fields}, group: [Name], measure: [Count], mark: Table"));
        assert_eq!(inspector.lack(&view, &Progress::default()).unwrap().as_deref(), lack);
    }
    let mut of_samples = Inspector::new(crate::open(crate::golden("samples/firefox.json")).into());
    let any = view("group: [Name], measure: [Count], mark: Table");
    assert_eq!(of_samples.lack(&any, &Progress::default()).unwrap().as_deref(), Some("slices"));
}

#[test]
fn a_mistake_is_named_at_its_line_and_column() {
    const REST: &str = "group: [Name], measure: [Count], mark: Table";
    // Each is at fault where its § stands.
    for (marked, words) in [
        (file(&format!("§colour: 3, {REST}")), "colour"),
        (file("group: [§Nam], measure: [Count], mark: Table"), "Nam"),
        (file("group: [Name] §measure: [Count], mark: Table"), "comma"),
        (file(&format!("select: \"é dur>§5\", {REST}")), "a time with a unit"),
        (file(&format!("select: \"name=\\\"\\u{{e9}}\\\" ~§(\", {REST}")), "unclosed group"),
        (file(&format!("select: /* \" */ r#\"name=\"a\" depth=§x\"#, {REST}")), "a depth"),
        (file(&format!("select: §5, {REST}")), "Expected string"),
        (file(&format!("select: \"~§\\\\w{{200}}\", {REST}")), "size limit"),
        (file(&format!("select: §\"{}\", {REST}", "a ".repeat(257))), "256 words"),
        (file("group: [Inside(\"§\\\"a\", Name)], measure: [Count], mark: Table"), "never closed"),
        (file("group: §[Name], measure: [Count], mark: HeatMap"), "[columns, rows]"),
        (file("group: §[Name, TimeBins(3)], measure: [Count], mark: Plot"), "first group"),
        (file("group: §[TimeBins(0)], measure: [Count], mark: Plot"), "1 to 512"),
        (file("group: [Name], measure: §[Mean], mark: Stacked"), "does not add up"),
        (file("group: [Name], measure: [Count], mark: §Bundle"), "of: Flows"),
        (file(&format!("{REST}, top: §0")), "1 to 2000"),
        ("Views(\n  scripts: {\"a\": Run(1)}, version: §2)".to_owned(), "version 2"),
        ("§Workspace(version: 1)".to_owned(), "Views"),
        (format!("§{}", " ".repeat(70_000)), "64 KiB"),
    ] {
        let before = marked.split('§').next().unwrap();
        let place = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
        let error = ViewFile::parse(&marked.replace('§', "")).unwrap_err();
        assert!((error.line, error.column) == place && error.message.contains(words), "{marked}\n{error}");
    }
    let error = ViewFile::parse(&file(&format!("\tselect: \"dur>5x\",\n{REST}"))).unwrap_err();
    assert_eq!(error.excerpt, "select: \"dur>5x\",\n             ^^");
    let nested = |depth| {
        file(&format!(
            "group: [{}Name{}], measure: [Count], mark: Table",
            "Inside(\"a\", ".repeat(depth),
            ")".repeat(depth)
        ))
    };
    assert!(ViewFile::parse(&nested(8)).is_ok());
    assert!(ViewFile::parse(&nested(2_000)).unwrap_err().message.contains("too deeply"));
}

#[test]
fn no_cut_or_changed_letter_makes_the_reader_panic() {
    let (sound, mut rng) = (include_str!("../golden/views-1.ron"), fastrand::Rng::with_seed(1));
    for at in (0..sound.trim_end().len()).step_by(3) {
        assert!(ViewFile::parse(&sound[..at]).is_err());
        let letter = rng.choice(["\"", "\\", "é", "(", "]", "\n", "r#", "/*", "~("]).unwrap();
        if let Err(error) = ViewFile::parse(&[&sound[..at], letter, &sound[at + 1..]].concat()) {
            assert!(error.line <= sound.lines().count() + 2 && error.excerpt.ends_with('^'));
        }
    }
}

/// Nested and overlapping slices on three tracks, some of no length or no end, and flows between them.
fn tangle(rng: &mut fastrand::Rng) -> String {
    let mut json = String::new();
    for id in 0..rng.usize(1..120) {
        let (tid, start, name) = (rng.u8(..3), rng.i64(..).rem_euclid(400), rng.u8(..5));
        let longest = if rng.bool() { 12 } else { 200 };
        let length = if rng.u8(..40) == 0 { -1000 } else { rng.i64(0..longest) };
        let args = if rng.bool() { format!(r#","args":{{"n":{}}}"#, rng.i8(-3..4)) } else { String::new() };
        let place = format!(r#""pid":{},"tid":{tid},"ts":{start}e-3"#, tid / 2);
        let length = if length < 0 { String::new() } else { format!(r#","dur":{length}e-3"#) };
        writeln!(json, r#"{{"ph":"X","name":"n{name}","cat":"c{}",{place}{length}{args}}}"#, rng.u8(..2))
            .unwrap();
        let (phase, flow) = (["s", "f"][id % 2], id / 2);
        writeln!(json, r#"{{"ph":"{phase}","name":"f","id":{flow},"bp":"e",{place}}}"#).unwrap();
    }
    json
}

type Found = (SliceId, Slice);

/// The definitions of docs/views.md, by looking at every slice.
struct Oracle<'a> {
    trace: &'a Trace,
    all: Vec<Found>,
}

impl<'a> Oracle<'a> {
    const KEYS: [&'static str; 8] = [
        "Name",
        "Category",
        "Track",
        "Depth",
        "Arg(\"n\")",
        "Inside(\"n1\", Depth)",
        "Outermost(\"n1\", Arg(\"n\"))",
        "During(\"n1\", Track)",
    ];

    fn new(trace: &'a Trace) -> Self {
        let mut all = Vec::new();
        for (index, track) in trace.tracks().iter().enumerate() {
            for (depth, row) in (0..).zip(track.rows()) {
                let id = |at| SliceId::new(TrackId::new(index), Layer::Depth(depth), at);
                all.extend((0..).map(id).zip(row.iter()));
            }
        }
        Self { trace, all }
    }

    /// Outermost first.
    fn around(&self, (id, slice): Found) -> impl DoubleEndedIterator<Item = Found> {
        self.all.iter().copied().filter(move |(own, outer)| {
            own.track == id.track
                && own.layer < id.layer
                && outer.start <= slice.start
                && slice.start < outer.end
                && slice.end <= outer.end
        })
    }

    fn key(&self, key: usize, found @ (id, slice): Found) -> String {
        let trace = self.trace;
        let is_n1 = |found: &Found| trace.name(found.1.label) == "n1";
        let reaching = |id: SliceId| trace.flows().find(|flow| flow.to.slice == id && flow.from.slice != id);
        let origins = || {
            let origin =
                |found: &Found| reaching(found.0).map(|flow| (flow.from.slice, trace.slice(flow.from.slice)));
            std::iter::successors(Some(found), origin).take(9)
        };
        let text = match key {
            0 => Some(trace.name(slice.label).to_owned()),
            1 => Some(trace.category(slice.label).to_owned()),
            2 => Some(trace.path(id.track).join(" / ")),
            3 => Some(format!("{:?}", id.layer).replace(|letter: char| !letter.is_numeric(), "")),
            4 => trace.arguments(&slice).pop().map(|(_, value)| value),
            5 => origins()
                .enumerate()
                .find_map(|(hop, at)| self.around(at).chain((hop > 0).then_some(at)).rfind(is_n1))
                .map(|outer| self.key(3, outer)),
            6 => origins()
                .find_map(|at| self.around(at).chain([at]).find(is_n1))
                .map(|outer| self.key(4, outer)),
            _ => {
                let time = reaching(id).map_or(slice.start, |flow| flow.from.time);
                let under_way = self
                    .all
                    .iter()
                    .copied()
                    .filter(is_n1)
                    .filter(|(_, own)| (own.start..own.end).contains(&time));
                under_way.max_by_key(|&(id, own)| (own.start, id)).map(|period| self.key(2, period))
            }
        };
        text.unwrap_or("(none)".to_owned())
    }
}

#[test]
fn every_group_and_measure_equals_brute_force() {
    for seed in 0..150 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let trace: Arc<Trace> = read(tangle(rng)).into();
        let (oracle, keys) = (Oracle::new(&trace), [rng.usize(..8), rng.usize(..8)]);
        let (bins, left_out, least) = (rng.i64(1..6), format!("n{}", rng.u8(..7)), rng.i64(0..3));
        let from = rng.i64(0..=trace.duration() / 2);
        let scope = Scope::whole(trace.clone()).within(from..from + rng.i64(6..700));
        let scope = scope.matching(&Query::parse(&format!("dur>={least}ns")).unwrap());
        let (time, bins) = (scope.time.clone(), bins.min(scope.time.end - scope.time.start));
        let edge = |bin: i64| time.start + (time.end - time.start) * bin / bins;
        let is_selected =
            |(_, slice): &Found| trace.name(slice.label) != left_out && slice.duration() >= least;
        let overlap = |slice: &Slice, from: i64, to: i64| {
            if slice.unfinished { 0 } else { (slice.end.min(to) - slice.start.max(from)).max(0) }
        };

        // Count, time, self time, net time, max and the sum of n.
        let mut expected: BTreeMap<(usize, String, String), [i64; 6]> = BTreeMap::new();
        for &found @ (_, slice) in oracle.all.iter().filter(|found| is_selected(found)) {
            for bin in 0..bins {
                let (from, to) = (edge(bin), edge(bin + 1));
                if slice.start >= to || slice.end.max(slice.start + 1) <= from {
                    continue;
                }
                let inside = |counts: &dyn Fn(&Found) -> bool| -> i64 {
                    let is_own =
                        |inner: &&Found| counts(inner) && oracle.around(**inner).rfind(counts) == Some(found);
                    oracle
                        .all
                        .iter()
                        .filter(is_own)
                        .filter(|_| !slice.unfinished)
                        .map(|inner| overlap(&inner.1, from, to))
                        .sum()
                };
                let sums = expected
                    .entry((bin as usize, oracle.key(keys[0], found), oracle.key(keys[1], found)))
                    .or_default();
                let spent = overlap(&slice, from, to);
                sums[1] += spent;
                sums[2] += spent - inside(&|_| true);
                sums[3] += spent - inside(&is_selected);
                if slice.start.max(time.start) >= from {
                    sums[0] += 1;
                    sums[4] = sums[4].max(overlap(&slice, time.start, time.end));
                    sums[5] += oracle.key(4, found).parse().unwrap_or(0);
                }
            }
        }
        expected.values_mut().for_each(|sums| (sums[2], sums[3]) = (sums[2].max(0), sums[3].max(0)));

        let view = view(&format!(
            "select: \"-name={left_out}\", group: [TimeBins({bins}), {}, {}], mark: Table,
             measure: [Count, Time, SelfTime, NetTime, Max, SumOf(\"n\")]",
            Oracle::KEYS[keys[0]],
            Oracle::KEYS[keys[1]]
        ));
        let data = view.evaluate(&scope, &Progress::default()).unwrap();
        let entry = |cell: &views::Cell| {
            let key = (cell.at[0], data.tick(cell, 1).text.clone(), data.tick(cell, 2).text.clone());
            (key, std::array::from_fn(|at| cell.values[at].unwrap_or(0.0) as i64))
        };
        assert_eq!(data.cells.iter().map(entry).collect::<BTreeMap<_, _>>(), expected, "seed {seed}");
        assert_eq!(
            view.evaluate_with(0, &scope, &Progress::default()).unwrap(),
            data,
            "seed {seed}, in passes"
        );
    }
}

#[test]
fn relations_equal_brute_force() {
    for seed in 0..40 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let (scope, key) = (whole(tangle(rng)), rng.usize(..8));
        let (trace, oracle) = (&scope.trace, Oracle::new(&scope.trace));
        let mut expected: BTreeMap<String, (u64, i64)> = BTreeMap::new();
        for flow in trace.flows() {
            let ends = [flow.from, flow.to].map(|end| (end.slice, trace.slice(end.slice)));
            if ends.iter().all(|end| trace.name(end.1.label) != "n0") {
                let sums = expected.entry(ends.map(|end| oracle.key(key, end)).join(" | ")).or_default();
                *sums = (sums.0 + 1, sums.1 + (flow.to.time - flow.from.time).max(0));
            }
        }
        let fields = format!(
            "of: Flows, select: \"-n0\", group: [{}], measure: [Count, Time], mark: Bundle",
            Oracle::KEYS[key]
        );
        let data = answer(&fields, &scope);
        let mut expected: Vec<_> =
            expected.iter().map(|(ends, (count, time))| format!("{ends}: {count} {time}")).collect();
        let mut found = lines(&data);
        [&mut found, &mut expected].into_iter().for_each(|lines| lines.sort());
        assert_eq!(found, expected, "seed {seed}");
        assert_eq!(view(&fields).evaluate_with(0, &scope, &Progress::default()).unwrap(), data);
    }
}

#[test]
fn values_past_the_limit_are_joined_and_none_is_lost() {
    let scope =
        whole((0..3_000).map(|at| slice(&format!("n{at}"), at % 5, at * 4_000, at + 1)).collect::<String>());
    let table = answer("group: [Name], measure: [Time, Count], mark: Table, top: 2", &scope);
    assert_eq!(lines(&table), ["n2999: 3000 1", "n2998: 2999 1", "(2,998 more): 4495501 2998"]);
    assert_eq!(
        [0, 2].map(|row| table.query([(0, table.cells[row].at[0])])),
        [Some("name=n2999".to_owned()), None]
    );
    assert_eq!(table.cells[0].example.map(|id| scope.trace.slice(id).duration()), Some(3_000));

    let stack = answer("group: [TimeBins(1), Name], measure: [Count], mark: Stacked, top: 1", &scope);
    assert_eq!(lines(&stack), ["0 ns | n0: 1", "0 ns | (2,999 more): 2999"]);
    let map = answer("group: [Depth, Track], measure: [Count], mark: HeatMap, top: 2", &scope);
    let rows: Vec<_> = map.cells.iter().map(|cell| (map.tick(cell, 1).joined, cell.values[0])).collect();
    assert_eq!(rows, [(3, Some(1800.0)), (2, Some(1200.0))], "neighbouring tracks");
}

#[test]
fn a_deep_stack_and_an_empty_scope_are_answered_and_a_cancelled_view_is_not() {
    let depth = 10_000;
    let json: String =
        (0..depth).map(|at| slice(if at == 0 { "root" } else { "call" }, 1, at, 2 * (depth - at))).collect();
    let (scope, fields) =
        (whole(json), "group: [Inside(\"root\", Name)], measure: [SelfTime, NetTime], mark: Table");
    assert_eq!(lines(&answer(fields, &scope)), ["root: 19998 19998", "(none): 2 2"]);
    let binned = "group: [TimeBins(9), Name], measure: [SelfTime], mark: Stacked";
    assert!(answer(binned, &scope.clone().within(30_000..40_000)).cells.is_empty());
    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(matches!(view(fields).evaluate(&scope, &cancelled), Err(Error::Cancelled)));
}

#[test]
fn a_paged_trace_gives_the_same_answer() {
    let (folder, trace) = (tempfile::tempdir().unwrap(), crate::generator::generate(30_000, 3, 1));
    let on_disk = Scope::whole(paged(folder.path(), &saved(&trace, "a.tscape")).0.into());
    let fields = "group: [TimeBins(7), Inside(\"depth<2\", Name)], measure: [SelfTime, Count], mark: Stacked";
    let data = answer(fields, &on_disk);
    assert_eq!(data.cells.iter().filter_map(|cell| cell.values[1]).sum::<f64>(), 30_000.0);
    assert_eq!(data, answer(fields, &Scope::whole(trace.into())));
}

#[test]
fn embedded_views_survive_conversion_paging_and_the_cache() {
    // Put together from the specification. It has the same `VIEW` frame twice.
    let (bytes, folder) = (include_bytes!("../golden/version-1-views.tscape"), tempfile::tempdir().unwrap());
    let converted = saved(&read(bytes), "a.tscape");
    let (path, progress) = (folder.path().join("cut.tscape"), Progress::default());
    std::fs::write(&path, bytes).unwrap();
    let open = || opener(folder.path()).open(std::slice::from_ref(&path), None, &progress).unwrap();
    let first = open();
    first.to_cache.unwrap().write(&first.trace, &progress).unwrap();
    let cached = open();
    assert!(cached.to_cache.is_none());
    for trace in [read(bytes), read(&converted), paged(folder.path(), &converted).0, cached.trace] {
        let titles = tracescape_core::model::internals::views(&trace)
            .map(|text| ViewFile::parse(text).unwrap().views.remove(0).title);
        assert_eq!(titles.collect::<Vec<_>>(), ["Names"]);
    }
}
