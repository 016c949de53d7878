//! The view and the three axes of aggregation, and what they show.

use egui::{Button, ComboBox, Label, RichText, Ui, vec2};
use tracescape_core::text;
use tracescape_scene::aggregation::{Aggregation, Grouping, Stack, TimeLevel};
use tracescape_scene::colouring::Colouring;
use tracescape_scene::relief::Height;
use tracescape_scene::view::{Preset, ViewAction, ViewRef};

use super::all_commands::panel_button;
use crate::actions::{Action, Asked, LogicalAction, Pane, Tab};
use crate::context::Run;
use crate::widgets::rows::{choose, command_button, command_toggle, is_pressed};

pub(super) fn show(ui: &mut Ui, run: Run, asked: &mut Asked) {
    let (view, is_logical) = (run.view, run.pane == Pane::Logical);
    let readout = run.painted.map(|painted| &painted.readout);
    ui.spacing_mut().interact_size.y = 22.0;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let mut bar = Bar { ui, asked };
        for (title, is_3d) in [("2D", false), ("3D", true)] {
            let is_current = view.rig.target.is_3d() == is_3d;
            let button = Button::selectable(is_current, title);
            if is_pressed(bar.ui, button, "Switch between 2D and 3D (V)") && !is_current {
                bar.asked.push(Action::View(ViewAction::SwitchView));
            }
        }

        if run.document.overview.communicates || is_logical {
            bar.divide();
            command_toggle(bar.ui, "Logical", is_logical, Action::Logical(LogicalAction::Toggle), bar.asked);
        }

        if run.document.is_live {
            bar.divide();
            bar.toggle("Follow", view.rig.follows, ViewAction::ToggleFollow);
        }

        if view.trace().flows().len() > 0 {
            bar.divide();
            bar.toggle("Flows", view.style.shows_flows, ViewAction::ToggleFlows);
        }

        if view.rig.target.is_3d() && !is_logical {
            bar.relief(run);
        }
        // A relief has no bins, stacks or slices' colours to choose.
        if readout.is_none_or(|readout| readout.relief.is_none()) {
            bar.slices(run);
        } else {
            bar.left_out(view, false);
        }

        if view.rig.target.is_3d() && bar.ui.available_width() > 300.0 {
            bar.section("Camera");
            for (title, preset) in
                [("Oblique", Preset::Oblique), ("Top", Preset::Top), ("Front", Preset::Front)]
            {
                bar.toggle(title, false, ViewAction::ViewFrom(preset));
            }
        }
        if let Some(readout) = readout {
            bar.divide();
            bar.ui.add(Label::new(readout.summary()).truncate());
        }
    });
}

struct Bar<'a> {
    ui: &'a mut Ui,
    asked: &'a mut Asked,
}

fn menu(salt: &str) -> ComboBox {
    ComboBox::from_id_salt(salt).width(70.0)
}

impl Bar<'_> {
    fn relief(&mut self, Run { view, document, .. }: Run) {
        self.section("Height");
        let is_possible =
            |own: &Height| own.lack(document.overview.has_ranks, view.marking.second.is_some()).is_none();
        let (tooltip, heights) = ("What height says (5 to 8)", Height::ALL.into_iter().filter(is_possible));
        let chosen =
            choose(self.ui, menu(tooltip), tooltip, view.style.height, heights, |own| own.title().to_owned());
        self.asked.extend(chosen.map(ViewAction::SetHeight).map(Action::View));
        self.toggle("Grid", view.rig.target.is_grid(), ViewAction::TogglePlacement);
        command_toggle(self.ui, "Tour", view.playback.tour.is_some(), Action::Tour, self.asked);
        if view.has_trail() {
            self.toggle("Ride", view.playback.ride.is_some(), ViewAction::ToggleRide);
        }
    }

    /// Says that tracks are not shown.
    fn left_out(&mut self, view: ViewRef, offers_isolation: bool) {
        let (is_isolated, hidden) =
            (view.layout().arrangement.isolated.is_some(), view.layout().arrangement.hidden.len() as u64);
        if is_isolated || offers_isolation {
            self.toggle("Isolate", is_isolated, ViewAction::ToggleIsolation);
        }
        if hidden > 0 {
            panel_button(
                self.ui,
                Button::new(format!("{} hidden", text::count(hidden))),
                Tab::TRACKS,
                self.asked,
            );
        }
    }

    fn slices(&mut self, Run { view, pane, painted, .. }: Run) {
        let Aggregation { time, grouping, stack } = view.aggregation();
        let (readout, is_logical) = (painted.map(|painted| &painted.readout), pane == Pane::Logical);
        self.section("Time");
        self.toggle("Auto", time == TimeLevel::Auto, ViewAction::SetTime(TimeLevel::Auto));
        self.toggle("Raw", time == TimeLevel::Raw, ViewAction::ToggleRaw);
        let bin = readout
            .filter(|_| time != TimeLevel::Raw)
            .map_or("events".to_owned(), |readout| format!("{} bins", readout.bin()));
        self.stepper(
            bin,
            76.0,
            matches!(time, TimeLevel::Fixed(_)),
            [ViewAction::Finer, ViewAction::Coarser],
        );

        self.section("Devices");
        let tooltip = "What one skyline stands for (G)";
        let chosen = choose(self.ui, menu(tooltip), tooltip, grouping, Grouping::ALL, |own| own.to_string());
        self.asked.extend(chosen.map(ViewAction::SetGrouping).map(Action::View));
        self.left_out(view, true);

        self.section("Stack");
        self.toggle("Auto", stack == Stack::Auto, ViewAction::SetStack(Stack::Auto));
        let depths = match stack {
            Stack::Folded(depth) => format!("to depth {depth}"),
            _ => "all depths".to_owned(),
        };
        self.stepper(depths, 68.0, stack != Stack::Auto, [ViewAction::Fold, ViewAction::Unfold]);

        self.section("Colour");
        let colourings = if is_logical {
            &[Colouring::Lateness, Colouring::Differential, Colouring::Name][..]
        } else {
            &Colouring::ALL
        };
        let (tooltip, title) = ("What a slice's colour says", |own: Colouring| own.title().to_owned());
        let chosen =
            choose(self.ui, menu(tooltip), tooltip, view.style.colouring, colourings.iter().copied(), title);
        self.asked.extend(chosen.map(ViewAction::ColourBy).map(Action::View));
    }

    fn divide(&mut self) {
        self.ui.add(egui::Separator::default().spacing(14.0));
    }

    fn section(&mut self, title: &str) {
        self.divide();
        self.ui.weak(title);
        self.ui.add_space(3.0);
    }

    fn toggle(&mut self, title: &str, is_on: bool, action: ViewAction) {
        command_toggle(self.ui, title, is_on, Action::View(action), self.asked);
    }

    /// The value is faint while it is automatic.
    fn stepper(&mut self, value: String, width: f32, by_hand: bool, [less, more]: [ViewAction; 2]) {
        command_button(self.ui, Button::new("−"), Action::View(less), self.asked);
        let value = if by_hand { RichText::new(value) } else { RichText::new(value).weak() };
        self.ui.add_sized(vec2(width, 18.0), Label::new(value).selectable(false));
        command_button(self.ui, Button::new("+"), Action::View(more), self.asked);
    }
}
