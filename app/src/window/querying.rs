//! Has the views' SQL answered, and gives the first run its added tracks.

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_shaders::Gpu;
use tracescape_ui::actions::Pane;
use tracescape_ui::queries::Extended;
use tracescape_ui::shell::Shell;

use super::entities::Runs;
use super::parts::{Global, Step};

pub fn plugin(app: &mut App) {
    app.add_systems(Last, (add_tracks.in_set(Step::Load), answer_terms.in_set(Step::Work)));
}

fn answer_terms(mut runs: Runs) {
    runs.for_each(|mut run| run.insights.queries.answer_terms(&mut run.view));
}

fn add_tracks(
    mut runs: Runs,
    mut shell: ResMut<Global<Shell>>,
    gpu: Res<Global<Gpu>>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let Some(mut run) = runs.get(Pane::First) else { return };
    if let Some(Extended { source, overview, .. }) =
        run.insights.queries.extend(run.document, &mut run.view, &mut shell.notices)
    {
        run.view.take_tracks(source.trace().clone());
        run.document.take_tracks(source.trace().clone(), overview);
        run.styled.grow(&gpu, source, run.view.read().request(), false);
        run.painter.forget_document();
        *run.picture = default();
        redraw.write(RequestRedraw);
    }
}
