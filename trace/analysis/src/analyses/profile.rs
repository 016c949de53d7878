//! `analyze profile`.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, Trace, text};

use crate::analysis::{Analysis, Needs, SheetOf, Subject};
use crate::calls::{self, Profile, sheets};
use crate::report::{LISTED, Report};

#[derive(Clone, PartialEq, clap::Args, BorshSerialize, BorshDeserialize)]
pub struct ProfileAnalysis;

impl Analysis for ProfileAnalysis {
    const NAME: &str = "profile";
    const ABOUT: &str = "Each name's count, total and self time, and percentiles";
    const NEEDS: Needs = Needs::Sums;
    const CSV: Option<SheetOf<Profile>> =
        Some(|profile, trace| sheets::of_profile(profile, trace.has_timeline()));

    type Answer = Profile;

    fn run(&self, subject: &Subject, progress: &Progress) -> Result<Profile, Error> {
        calls::profile(&subject.scope, progress)
    }

    fn report(&self, profile: &Profile, trace: &Trace) -> Report {
        let report = Report::default().sheet(LISTED, &sheets::of_profile(profile, trace.has_timeline()));
        match profile.percentile_error {
            0.0 => report,
            error => report.line(format!("Percentiles are within {}.", text::percent(error))),
        }
    }
}
