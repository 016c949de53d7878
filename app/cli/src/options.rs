//! The options that several commands share, and the parsers of their values.

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use tracescape_analysis::clocks::ClockMode;
use tracescape_analysis::corrections::{Corrections, saved_rules};
use tracescape_analysis::filter::{Query, RoleRule, Scope};
use tracescape_common::demo::Demo;
use tracescape_common::origin::Origin;
use tracescape_core::{Nanos, Trace, swap, text};
use tracescape_formats::{Opener, TimeUnit};

use crate::terminal;

/// Exits with status 2.
pub fn bad_usage(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).exit()
}

#[derive(Args)]
#[command(next_help_heading = "Memory")]
pub struct Limits {
    /// The most to hold in memory. The rest is paged from disk
    #[arg(long, global = true, value_name = "SIZE", default_value = "4GiB", value_parser = text::parse_memory)]
    memory: u64,
    /// Read the whole trace into memory, and use no cache
    #[arg(long, global = true, conflicts_with = "memory")]
    in_core: bool,
    /// Neither read nor write a cached copy of a large import
    #[arg(long, global = true)]
    no_cache: bool,
    /// The unit of times in Paje, in Chrome JSON, and in tables that name none: s, ms, us or ns
    #[arg(long, global = true, value_name = "UNIT", help_heading = "Input")]
    time_unit: Option<TimeUnit>,
    /// Give the slices that a query keeps another role, such as 'wait:name=spin_lock'. It may be repeated
    #[arg(long, global = true, value_name = "ROLE:QUERY", help_heading = "Input")]
    role: Vec<RoleRule>,
    /// What to do where the ranks' clocks disagree
    #[arg(long, global = true, value_name = "MODE", default_value = "aligned", help_heading = "Input")]
    clocks: ClockMode,
}

impl Limits {
    pub fn corrections(&self) -> Corrections {
        Corrections {
            roles: saved_rules(|warning| terminal::warn(&warning))
                .into_iter()
                .chain(self.role.clone())
                .collect(),
            clocks: self.clocks,
        }
    }

    /// From here on the whole program keeps within the budget.
    pub fn opener(&self, corrections: &Corrections) -> Opener {
        let mut opener = self.opener_within((!self.in_core).then_some(self.memory));
        tracescape_remote::correct(&mut opener, corrections);
        opener
    }

    /// The same, with a budget that the command line may not have given.
    pub fn opener_within(&self, memory: Option<u64>) -> Opener {
        let folder = Opener::usual_folder();
        memory.into_iter().for_each(|budget| swap::start(budget, folder.clone()));
        Opener { memory, folder, uses_cache: !self.no_cache, time_unit: self.time_unit, ..Opener::default() }
    }
}

pub const LARGEST_SIDE: u32 = 8192;

pub fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=LARGEST_SIDE).contains(side));
    let size =
        text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("expected a size such as 1920x1080, each side from 1 to {LARGEST_SIDE}"))
}

#[derive(Args)]
pub struct Input {
    /// Trace files, or a folder of them, to open as one trace. They may be HOST:PATH or http(s):// addresses
    #[arg(value_name = "FILE", required_unless_present = "demo")]
    pub files: Vec<PathBuf>,
    /// Use a built-in run
    #[arg(long, value_enum, value_name = "NAME", conflicts_with = "files")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "cnn")]
    pub demo: Option<Demo>,
}

impl Input {
    pub fn origin(&self) -> Origin {
        self.demo.map_or_else(|| Origin::Files(self.files.clone()), Origin::Demo)
    }
}

#[derive(Args)]
pub struct TimeRange {
    /// From this time after the trace's start, such as 40ns, 250us, 1.5ms or 2s
    #[arg(long, value_name = "TIME", value_parser = text::parse_time)]
    pub from: Option<Nanos>,
    /// Up to this time; it may lie past the trace's end
    #[arg(long, value_name = "TIME", value_parser = text::parse_time)]
    pub to: Option<Nanos>,
}

impl TimeRange {
    pub fn is_given(&self) -> bool {
        self.from.or(self.to).is_some()
    }

    pub fn check(&self) {
        if self.to.is_some_and(|to| to <= self.from.unwrap_or(0)) {
            bad_usage("--to must be later than --from");
        }
    }

    /// Without `--to`, up to and including the trace's last nanosecond.
    pub fn within(&self, duration: Nanos) -> Range<Nanos> {
        let from = self.from.unwrap_or(0);
        from..self.to.unwrap_or(duration.max(from).saturating_add(1))
    }
}

/// The part of a trace that a command is about.
#[derive(Args)]
pub struct Narrowing {
    #[command(flatten)]
    pub range: TimeRange,
    /// Only the slices that this query keeps, such as 'cat=kernel dur>1ms'
    #[arg(long, value_name = "QUERY", value_parser = parse_query, allow_hyphen_values = true)]
    pub filter: Option<Query>,
}

impl Narrowing {
    pub fn scope(&self, trace: Trace) -> anyhow::Result<Scope> {
        let mut time = self.range.within(trace.duration());
        if !trace.has_timeline() && self.range.is_given() {
            terminal::warn("A profile has no timeline, so --from and --to leave it whole");
            time = 0..1;
        }
        let (trace, query) = (trace.into(), self.filter.clone().unwrap_or_default());
        terminal::answer_terms(&trace, &query)?;
        Ok(Scope::whole(trace).within(time).matching(&query))
    }
}

pub fn parse_query(text: &str) -> Result<Query, String> {
    let query = Query::parse(text);
    let query = query
        .map_err(|error| format!("column {}: {error}", text[..error.place.start].chars().count() + 1))?;
    query.sql().try_for_each(|sql| tracescape_sql::check(sql).map_err(|mistake| mistake.pointed(sql)))?;
    Ok(query)
}

pub fn path_ending_in(
    extensions: &[&'static str],
) -> impl Fn(&str) -> Result<PathBuf, String> + Clone + use<> {
    let extensions = extensions.to_vec();
    move |text: &str| {
        let path = PathBuf::from(text);
        let is_known = text::has_extension(&path, &extensions);
        if is_known { Ok(path) } else { Err(format!("the name must end in .{}", extensions.join(" or ."))) }
    }
}

/// It is written last, so a wrong folder should show first.
pub fn parse_recording(text: &str) -> Result<PathBuf, String> {
    let path = path_ending_in(&["tscape"])(text)?;
    let is_placed = path.parent().is_some_and(|folder| folder.as_os_str().is_empty() || folder.is_dir());
    if is_placed { Ok(path) } else { Err("its folder does not exist".to_owned()) }
}

/// A mistake within it is for the window to show.
pub fn parse_view_file(text: &str) -> Result<PathBuf, String> {
    tracescape_analysis::views::read_text(text.as_ref())
        .map(|_| text.into())
        .map_err(|error| format!("it cannot be read: {error}"))
}
