use tracescape_analysis::filter::Scope;
use tracescape_analysis::logical::Cluster;
use tracescape_formats::Halo;
use tracescape_trace::Progress;

use super::structure;

fn scope(halo: &Halo) -> Scope {
    Scope::whole(halo.trace(&Progress::default()).unwrap().into())
}

#[test]
fn the_generated_delay_is_found_and_spreads() {
    for (ranks, iterations) in [(2, 3), (7, 9), (64, 45)] {
        let halo = Halo::new(ranks, iterations, ranks.into());
        let (scope, (rank, iteration)) = (scope(&halo), halo.planted());
        let found = structure(&scope);
        assert_eq!(scope.trace.warnings(), [""; 0]);
        assert_eq!(found.messages.len() as u32, 4 * ranks * iterations);
        assert_eq!(found.steps, 4 * iterations + 2 * (iterations / 20));
        let worst = &found.report(&scope.trace, 1).worst[0];
        assert_eq!((worst.rank, worst.step), (Some(rank), 4 * iteration));
        assert!((worst.differential_ns - Halo::DELAY).abs() < Halo::DELAY / 20);
        let late =
            |step| found.events.iter().filter(|it| it.step == step && it.lateness > Halo::DELAY / 2).count();
        assert!(ranks < 64 || [0, 4, 8].map(|later| late(worst.step + later)) == [1, 5, 13]);
    }
}

#[test]
fn the_generated_trace_is_the_same_in_both_formats() {
    let (halo, folder) = (Halo::new(6, 21, 1), tempfile::tempdir().unwrap());
    let [native, chrome] = ["a.tscape", "a.json"].map(|name| {
        let path = folder.path().join(name);
        halo.save(&path, &Progress::default()).unwrap();
        let trace = tracescape_trace::open(&[path], &Progress::default()).unwrap();
        (
            trace.flows().map(|flow| (flow.from, flow.to)).collect::<Vec<_>>(),
            structure(&Scope::whole(trace.into())).events,
        )
    });
    assert_eq!(native, chrome);
}

#[test]
fn clusters_are_a_tree_of_all_ranks_that_sets_the_late_ones_apart() {
    for ranks in [20, 500] {
        let halo = Halo::new(ranks, 6, 3);
        let found = structure(&scope(&halo));
        let step = found.events[found.worst(1)[0]].step;
        let clusters = found.clusters(found.bands.iter().position(|band| band.contains(&step)).unwrap());
        let mut members: Vec<u32> = clusters.iter().flat_map(|cluster| cluster.members.clone()).collect();
        members.sort_unstable();
        assert!(members.into_iter().eq(0..ranks) && clusters.len() < 128);
        for (at, cluster) in clusters.iter().enumerate() {
            match cluster.parts {
                None => assert!(
                    cluster.members.contains(&(cluster.medoid as u32))
                        && cluster.size == cluster.members.len()
                ),
                Some(parts) => {
                    assert!(
                        parts.iter().all(|&part| part > at && clusters[part].distance <= cluster.distance)
                    );
                    assert_eq!(parts.map(|part| clusters[part].size).iter().sum::<usize>(), cluster.size);
                }
            }
        }
        let Cluster { members, mean_lateness, .. } = &clusters[clusters[0].parts.unwrap()[0]];
        assert!(*members == [halo.planted().0] && *mean_lateness > Halo::DELAY as f64 / 2.0);
    }
}
