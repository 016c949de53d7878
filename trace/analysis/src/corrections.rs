//! What is done to each trace as it is opened.

use std::path::PathBuf;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::Deserialize;
use tracescape_core::native::Correction;
use tracescape_core::text_file;

use crate::clocks::ClockMode;
use crate::filter::RoleRule;

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Corrections {
    pub roles: Vec<RoleRule>,
    pub clocks: ClockMode,
}

/// Of the settings, which hold the user's own rules.
pub fn settings_path() -> Option<PathBuf> {
    Some(directories::ProjectDirs::from("", "", "tracescape")?.config_dir().join("settings.ron"))
}

/// They hold for commands and Python too, so that all give the window's figures.
pub fn saved_rules(mut warn: impl FnMut(String)) -> Vec<RoleRule> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Settings {
        roles: Vec<String>,
    }
    let Some(path) = settings_path().filter(|path| path.exists()) else { return Vec::new() };
    let text = text_file::read(&path, u64::MAX).map_err(|cause| cause.to_string());
    let settings = text.and_then(|text| ron::from_str::<Settings>(&text).map_err(|cause| cause.to_string()));
    let settings = settings
        .map_err(|cause| warn(format!("No rule of the settings is applied: {}: {cause}", path.display())));
    let rule = |text: &String| {
        let unusable = |cause| warn(format!("{}: the rule {text:?} is not applied: {cause}", path.display()));
        text.parse().map_err(unusable).ok()
    };
    settings.unwrap_or_default().roles.iter().filter_map(rule).collect()
}

impl Corrections {
    /// For whoever opens or follows a trace. Roles come first, since they tell what a collective is.
    pub fn hook(&self) -> Correction {
        let Self { roles, clocks } = self.clone();
        Arc::new(move |trace| {
            RoleRule::apply(&roles, trace);
            clocks.apply(trace);
        })
    }
}
