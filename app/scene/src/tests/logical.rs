use tracescape_analysis::logical::staging::{STEP, Staging};
use tracescape_formats::Halo;

use super::*;
use crate::logical::{self, Lateness, Rows};

fn halo() -> (Arc<Trace>, Lateness) {
    let trace = Arc::new(Halo::new(36, 8, 1).trace(&Progress::default()).unwrap());
    (
        trace.clone(),
        Lateness::of(&tracescape_analysis::filter::Scope::whole(trace), &Progress::default()).unwrap(),
    )
}

#[test]
fn each_event_is_staged_at_its_step_in_the_colour_of_its_lateness() {
    let ((trace, lateness), progress, look) = (halo(), &Progress::default(), Look::default());
    let (structure, staging) = (&lateness.structure, lateness.staging(None, progress).unwrap());
    let document = logical::document(&staging, &trace, Origin::Demo(Default::default()), progress).unwrap();
    let (staged, mut view) = (document.trace.clone(), lateness.view(&staging, &document.trace, look, ROOM));
    assert_eq!(
        (staged.slice_count(), staged.flows().len()),
        (structure.events.len() as u64, structure.messages.len())
    );
    assert_eq!(view.marking.callout.take().map(|(id, _)| id), staging.slice_of(&staged, lateness.worst[0]));
    view.style.shows_flows = false;
    let picture = Studio::with(document, view).picture([]);
    let latest = structure.events.iter().map(|event| event.lateness).max().unwrap() as f32;
    for (index, event) in structure.events.iter().enumerate() {
        let id = staging.slice_of(&staged, index).unwrap();
        assert_eq!(
            (staging.event_of(&staged, id), staged.slice(id).start / STEP),
            (Some(index), event.step.into())
        );
        if !event.is_computation {
            assert_eq!(lateness.event_of(&trace, structure.slice(index)), Some(index));
        }
        let pixel =
            picture.at(picture.point(id.track.index(), 0, Nanos::from(event.step) * STEP + STEP / 2, 0.5));
        let expected = look.theme().lateness(event.lateness as f32 / latest);
        assert!(channels(pixel).distance(channels(expected)) < 40.0, "{index}: {pixel:?}, {expected:?}");
    }
}

#[test]
fn clusters_stand_for_every_rank_once_however_far_they_are_split() {
    let ((trace, lateness), progress) = (halo(), &Progress::default());
    let (worst, mut staging) = (lateness.worst[0], lateness.staging(Some(Rows::Clusters), progress).unwrap());
    let step = lateness.structure.events[worst].step;
    let shown = |staging: &Staging| {
        (0..).map_while(|row| staging.shown_at(TrackId::new(row), step)).collect::<Vec<_>>()
    };
    assert_eq!(shown(&staging).len(), 5);
    while let Some(row) = shown(&staging).iter().position(|&(_, size)| size > 1) {
        assert_eq!(shown(&staging).iter().map(|&(_, size)| size).sum::<usize>(), 36);
        staging = staging.expanded(TrackId::new(row), step).unwrap();
    }
    let mut timelines: Vec<usize> = shown(&staging).into_iter().map(|(timeline, _)| timeline).collect();
    timelines.sort();
    assert!(timelines.into_iter().eq(0..36));
    let staged = staging.trace(&trace, progress).unwrap();
    assert_eq!(staging.slice_of(&staged, worst).and_then(|id| staging.event_of(&staged, id)), Some(worst));
}
