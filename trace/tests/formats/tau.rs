use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use tracescape_analysis::calls::{call_graph, call_tree, profile, top_down};
use tracescape_analysis::filter::{Query, Scope};
use tracescape_formats::{Opener, TimeUnit};
use tracescape_trace::analysis::summarise;
use tracescape_trace::{Progress, Trace};

/// With paths of two names, as TAU keeps by default. `leaf` has two callers, and a callee.
const FUNCTIONS: &str = r#"# Name Calls Subrs Excl Incl ProfileCalls # <metadata></metadata>
"main  " 1 2 10 100 0 GROUP="TAU_DEFAULT"
"say "hi"" 1 1 30 6.0E+01 0 GROUP="IO"
"leaf" 4 2 20 60 0 GROUP="MPI"
"wait" 2 0 40 40 0 GROUP="MPI"
"main   => say "hi"" 1 1 30 60 0 GROUP="TAU_CALLPATH|IO"
"main   => leaf" 3 1 10 30 0 GROUP="TAU_CALLPATH|MPI"
"say "hi" => leaf" 1 1 10 30 0 GROUP="TAU_CALLPATH|MPI"
"leaf => wait" 2 0 40 40 0 GROUP="TAU_CALLPATH|MPI"
0 aggregates
"#;

fn text(metric: &str) -> String {
    format!("8 templated_functions_MULTI_{metric}\n{FUNCTIONS}")
}

fn open(folder: &Path) -> Trace {
    tracescape_trace::open(&[folder], &Progress::default()).unwrap()
}

fn table(trace: Trace, query: &str) -> Vec<String> {
    let scope = Scope::whole(Arc::new(trace)).matching(&Query::parse(query).unwrap());
    let names = profile(&scope, &Progress::default()).unwrap().names.into_iter();
    names
        .map(|row| format!("{} {} {} {}", row.name, row.calls.count, row.calls.total_ns, row.calls.self_ns))
        .collect()
}

#[test]
fn a_folder_of_metrics_gives_the_time_of_every_rank() {
    let folder = tempfile::tempdir().unwrap();
    for metric in ["P_WALL_CLOCK_TIME", "PAPI_OPS"] {
        let own = folder.path().join(format!("MULTI__{metric}"));
        fs::create_dir(&own).unwrap();
        let text = if metric == "PAPI_OPS" { text(metric).replace("100", "999") } else { text(metric) };
        fs::write(own.join("profile.10.0.0"), format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        packed.write_all(text.as_bytes()).unwrap();
        fs::write(own.join("profile.2.0.1.gz"), packed.finish().unwrap()).unwrap();
    }
    let trace = open(folder.path());
    assert_eq!(crate::paths(&trace), ["rank 2 / thread 1", "rank 10 / thread 0"]);
    assert!(!trace.has_timeline() && trace.format() == "tau");
    assert!(matches!(trace.warnings(), [only] if only.contains("PAPI_OPS")), "{:?}", trace.warnings());
    assert_eq!(summarise(&trace).top[0].total_ns, 200_000);
    let counts = [folder.path().join("MULTI__PAPI_OPS")];
    let with_unit = |time_unit| {
        let opener = Opener { time_unit, uses_cache: false, ..Opener::default() };
        opener
            .open(&counts, None, &Progress::default())
            .map(|opened| summarise(&opened.trace).top[0].total_ns)
    };
    assert!(with_unit(None).unwrap_err().to_string().contains("PAPI_OPS is no time"));
    assert_eq!(with_unit(Some(TimeUnit::Nanoseconds)).unwrap(), 2 * 999);
    let out = folder.path().join("out.tscape");
    assert!(tracescape_trace::save(&trace, &out, 0..1, &Progress::default()).is_err() && !out.exists());
    assert_eq!(
        table(trace, ""),
        ["main 2 200000 20000", "leaf 8 120000 40000", "say \"hi\" 2 120000 60000", "wait 4 80000 80000"]
    );
    assert_eq!(
        table(open(folder.path()), "cat=MPI device=\"rank 2\""),
        ["leaf 4 60000 20000", "wait 2 40000 40000"]
    );
}

#[test]
fn short_paths_give_exact_edges_and_a_tree_that_shares_time_out() {
    let (scope, progress) = (Scope::whole(Arc::new(crate::read(text("TIME")))), Progress::default());
    let graph = call_graph(&scope, &progress).unwrap();
    assert_eq!(graph.hot_path, ["main", "say \"hi\"", "leaf", "wait"]);
    let edges =
        graph.edges.iter().map(|edge| format!("{}>{} {}", edge.caller, edge.callee, edge.calls.total_ns));
    assert_eq!(
        edges.collect::<Vec<_>>(),
        ["main>say \"hi\" 60000", "leaf>wait 40000", "main>leaf 30000", "say \"hi\">leaf 30000"]
    );
    let flame = top_down(&call_tree(&scope, &progress).unwrap());
    assert!(flame.is_estimated);
    assert_eq!(
        flame.frames.iter().map(|frame| frame.width / 1_000).collect::<Vec<_>>(),
        [100, 60, 30, 20, 30, 20]
    );
}

#[test]
fn a_profile_that_is_cut_anywhere_warns_or_is_refused() {
    let text = text("TIME");
    for len in 0..text.find("\"\n0 aggregates").unwrap() - "TAU_CALLPATH|MPI".len() - 1 {
        if let Ok(trace) = crate::try_read(&text[..len]) {
            assert!(
                trace.warnings().iter().any(|warning| warning.contains("of 8 functions")),
                "cut at {len}"
            );
            let graph = call_graph(&Scope::whole(Arc::new(trace)), &Progress::default()).unwrap();
            assert_eq!(graph.nodes[0].calls.total_ns, 100_000);
        }
    }
}

#[test]
fn profiles_beside_a_timeline_are_left_out_with_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("profile.0.0.0"), text("TIME")).unwrap();
    fs::write(folder.path().join("run.json"), r#"[{"ph":"X","name":"work","ts":5,"dur":2}]"#).unwrap();
    let trace = open(folder.path());
    assert!(trace.has_timeline() && trace.warnings()[0].contains("TAU") && trace.start_ns() == 5_000);
    assert_eq!(table(trace, ""), ["work 1 2000 2000"]);
}
