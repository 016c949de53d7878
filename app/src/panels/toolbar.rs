//! The view and the three axes of aggregation, and what they show.

use bevy_egui::egui::{Button, ComboBox, Label, RichText, Ui, vec2};

use super::{Asked, Tab, command_button};
use crate::actions::Action;
use crate::scene::aggregation::{Aggregation, Grouping, Stack, TimeLevel};
use crate::scene::colouring::Colouring;
use crate::scene::{Preset, ViewAction};
use crate::text;
use crate::window::logical_time::LogicalAction;
use crate::window::viewing::Open;

pub(super) fn show(ui: &mut Ui, open: &Open, asked: &mut Asked) {
    let viewer = &open.viewer;
    let Aggregation { time, grouping, stack } = viewer.aggregation();
    let readout = open.painted.as_ref().map(|painted| &painted.readout);
    ui.spacing_mut().interact_size.y = 22.0;
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        let mut bar = Bar { ui, asked };
        for (title, is_3d) in [("2D", false), ("3D", true)] {
            let is_current = viewer.target.is_3d() == is_3d;
            if bar
                .ui
                .add(Button::selectable(is_current, title))
                .on_hover_text("Switch between 2D and 3D (V)")
                .clicked()
                && !is_current
            {
                bar.asked.push(Action::View(ViewAction::SwitchView));
            }
        }

        if open.document.overview.communicates || open.staging.is_some() {
            bar.divide();
            command_button(
                bar.ui,
                Button::selectable(open.staging.is_some(), "Logical"),
                Action::Logical(LogicalAction::Toggle),
                bar.asked,
            );
        }

        if open.live.is_some() {
            bar.divide();
            bar.toggle("Follow", viewer.follows, ViewAction::ToggleFollow);
        }

        if viewer.trace.flows().len() > 0 {
            bar.divide();
            bar.toggle("Flows", viewer.shows_flows, ViewAction::ToggleFlows);
        }

        bar.section("Time");
        bar.toggle("Auto", time == TimeLevel::Auto, ViewAction::SetTime(TimeLevel::Auto));
        bar.toggle("Raw", time == TimeLevel::Raw, ViewAction::ToggleRaw);
        let bin = readout
            .filter(|_| time != TimeLevel::Raw)
            .map_or("events".to_owned(), |readout| format!("{} bins", readout.bin()));
        bar.stepper(bin, 76.0, matches!(time, TimeLevel::Fixed(_)), [ViewAction::Finer, ViewAction::Coarser]);

        bar.section("Devices");
        let groupings = Grouping::ALL.map(|choice| (choice.to_string(), ViewAction::SetGrouping(choice)));
        bar.choice("What one skyline stands for (G)", &grouping.to_string(), groupings);
        bar.toggle("Isolate", viewer.layout().arrangement.isolated.is_some(), ViewAction::ToggleIsolation);

        let hidden = viewer.layout().arrangement.hidden.len() as u64;
        if hidden > 0 {
            command_button(
                bar.ui,
                Button::new(format!("{} hidden", text::count(hidden))),
                Action::Toggle(Tab::Tracks),
                bar.asked,
            );
        }

        bar.section("Stack");
        bar.toggle("Auto", stack == Stack::Auto, ViewAction::SetStack(Stack::Auto));
        let depths = if let Stack::Folded(depth) = stack {
            format!("to depth {depth}")
        } else {
            "all depths".to_owned()
        };
        bar.stepper(depths, 68.0, stack != Stack::Auto, [ViewAction::Fold, ViewAction::Unfold]);

        bar.section("Colour");
        let colourings = if open.staging.is_some() {
            &[Colouring::Lateness, Colouring::Differential, Colouring::Name][..]
        } else {
            &Colouring::ALL
        };
        let colourings =
            colourings.iter().map(|&choice| (choice.title().to_owned(), ViewAction::ColourBy(choice)));
        bar.choice("What a slice's colour says", viewer.colouring.title(), colourings);

        if viewer.target.is_3d() && bar.ui.available_width() > 300.0 {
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

impl Bar<'_> {
    fn divide(&mut self) {
        self.ui.add(bevy_egui::egui::Separator::default().spacing(14.0));
    }

    fn section(&mut self, title: &str) {
        self.divide();
        self.ui.weak(title);
        self.ui.add_space(3.0);
    }

    fn toggle(&mut self, title: &str, is_on: bool, action: ViewAction) {
        command_button(self.ui, Button::selectable(is_on, title), Action::View(action), self.asked);
    }

    fn choice(
        &mut self,
        tooltip: &str,
        chosen: &str,
        choices: impl IntoIterator<Item = (String, ViewAction)>,
    ) {
        let list = ComboBox::from_id_salt(tooltip).width(70.0).selected_text(chosen).show_ui(self.ui, |ui| {
            let clicked = choices
                .into_iter()
                .filter(|(title, _)| ui.selectable_label(title == chosen, title).clicked());
            self.asked.extend(clicked.map(|(_, action)| Action::View(action)));
        });
        list.response.on_hover_text(tooltip);
    }

    /// The value is faint while it is automatic.
    fn stepper(&mut self, value: String, width: f32, by_hand: bool, [less, more]: [ViewAction; 2]) {
        command_button(self.ui, Button::new("−"), Action::View(less), self.asked);
        let value = if by_hand { RichText::new(value) } else { RichText::new(value).weak() };
        self.ui.add_sized(vec2(width, 18.0), Label::new(value).selectable(false));
        command_button(self.ui, Button::new("+"), Action::View(more), self.asked);
    }
}
