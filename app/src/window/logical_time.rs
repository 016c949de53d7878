//! Gives the first run's logical time a viewport of its own.

use bevy::prelude::*;
use bevy::window::RequestRedraw;
use tracescape_shaders::Gpu;
use tracescape_ui::actions::Pane;
use tracescape_ui::logical_time::{LogicalTime, Times};
use tracescape_ui::shell::Shell;

use super::entities::{self, Content, Runs, Side};
use super::parts::{Global, Sent, Step};
use super::viewing::Pace;

pub fn plugin(app: &mut App) {
    app.init_resource::<Global<LogicalTime>>().add_systems(
        Last,
        (act.in_set(Step::Act), (forget_outdated, work_out, switch).chain().in_set(Step::Work)),
    );
}

fn times<'a>([physical, steps]: [Option<Side<'a>>; 2]) -> Option<Times<'a>> {
    Some(Times { physical: physical?.view, steps: steps.map(|side| side.view) })
}

const PANES: [Pane; 2] = [Pane::First, Pane::Logical];

fn act(mut actions: MessageReader<Sent>, mut logical: ResMut<Global<LogicalTime>>, mut runs: Runs) {
    for Sent(action) in actions.read() {
        times(runs.both(PANES)).iter_mut().for_each(|times| logical.act(action, times));
    }
}

fn forget_outdated(mut logical: ResMut<Global<LogicalTime>>, mut runs: Runs, mut commands: Commands) {
    let physical = runs.get(Pane::First);
    if logical.keep_to(physical.as_ref().map(|run| run.view.read())) {
        commands.queue(|world: &mut World| entities::close(world, Pane::Logical));
    }
}

fn work_out(
    mut logical: ResMut<Global<LogicalTime>>,
    mut runs: Runs,
    gpu: Res<Global<Gpu>>,
    mut shell: ResMut<Global<Shell>>,
    mut commands: Commands,
) {
    let sides = runs.both(PANES);
    let Some((physical, times)) = sides[0].as_ref().map(|side| side.document).zip(times(sides)) else {
        return;
    };
    if let Some((document, styled, view)) = logical.work_out(&gpu, physical, &times, &mut shell.notices) {
        commands.queue(|world: &mut World| {
            let content = Content::spawn(world, document, styled, view);
            entities::show(world, Pane::Logical, content);
        });
    }
}

fn switch(
    mut logical: ResMut<Global<LogicalTime>>,
    mut runs: Runs,
    mut pace: ResMut<Pace>,
    mut redraw: MessageWriter<RequestRedraw>,
) {
    let sides = runs.both(PANES);
    let [physical, steps] = sides.each_ref().map(|side| Some(&side.as_ref()?.painted?.visible));
    let Some(times) = &mut times(sides) else { return };
    logical.follow(times);
    if logical.is_switching() {
        pace.is_moving = true;
        redraw.write(RequestRedraw);
    }
    logical.switch_on(times, physical.zip(steps).map(Into::into), pace.seconds);
}
