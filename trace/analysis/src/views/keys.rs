//! A group's value for a slice, as a number, and what that number stands for.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use tracescape_core::memory::locked;
use tracescape_core::model::{internals, rank_in};
use tracescape_core::{Arguments, Error, Progress, Role, SliceId, Trace, TrackId};

use super::enclosing::{Enclosers, Found, Periods, depth_of, matches};
use super::format::Key;
use crate::filter::{Matcher, Query, Scope};

pub(super) type Code = u32;

/// The slice has no such argument, or nothing of the kind is around it.
pub(super) const NONE: Code = Code::MAX;
/// Of one group, and of all together.
pub(super) const MAX_VALUES: usize = 1 << 20;

/// Numbers texts as threads meet them, so the numbers say nothing of their order.
#[derive(Default)]
struct Texts {
    codes: FxHashMap<Arc<str>, Code>,
    texts: Vec<Arc<str>>,
}

#[derive(Clone, Default)]
pub(super) struct SharedTexts(Arc<Mutex<Texts>>);

impl SharedTexts {
    /// Past the limit it gives a code too many, for which the tally fails.
    fn code(&self, text: &str) -> Code {
        let Texts { codes, texts } = &mut *locked(&self.0);
        codes.get(text).copied().unwrap_or_else(|| {
            let code = texts.len() as Code;
            if texts.len() <= MAX_VALUES {
                texts.push(text.into());
                codes.insert(texts[code as usize].clone(), code);
            }
            code
        })
    }

    fn text(&self, code: Code) -> String {
        locked(&self.0).texts.get(code as usize).map_or_else(String::new, |text| text.to_string())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    /// By the first measure, or by value if all are numbers.
    Weight,
    Code,
    /// By their first slices.
    Time,
}

#[derive(Clone)]
pub(super) enum Textual {
    Arg(String),
    Place,
    /// An iteration's name and index.
    Turn,
}

#[derive(Clone)]
pub(super) enum Around {
    Nearest(Enclosers),
    Farthest(Enclosers),
    During(Periods),
}

/// Each thread has a clone.
#[derive(Clone)]
pub(super) enum Keyer {
    Name,
    /// By label.
    Category(Arc<[Code]>, SharedTexts),
    Role,
    Host,
    Device,
    Track,
    Depth,
    Text(Textual, SharedTexts),
    /// The tally cuts slices into the bins.
    Bins,
    Cases(Arc<[(String, String, Matcher)]>),
    Around {
        around: Around,
        key: Box<Keyer>,
        last: Option<(SliceId, Code)>,
    },
}

impl Keyer {
    pub fn new(key: &Key, scope: &Scope, progress: &Progress) -> Result<Self, Error> {
        let trace = &*scope.trace;
        let text = |textual: Textual| Self::Text(textual, SharedTexts::default());
        let enclosers =
            |query: &Query| Enclosers::new(scope, vec![Arc::new(Matcher::new(trace, query))], progress);
        let around = |around: Around, key: Self| Self::Around { around, key: Box::new(key), last: None };
        let inner = |key: &Key| Self::new(key, scope, progress);
        Ok(match key {
            Key::Name => Self::Name,
            Key::Category => {
                let texts = SharedTexts::default();
                let code = |category: &str| if category.is_empty() { NONE } else { texts.code(category) };
                Self::Category(trace.labels().map(|label| code(trace.category(label))).collect(), texts)
            }
            Key::Role => Self::Role,
            Key::Host => Self::Host,
            Key::Device => Self::Device,
            Key::Track => Self::Track,
            Key::Depth => Self::Depth,
            Key::Arg(key) => text(Textual::Arg(key.clone())),
            Key::Place => text(Textual::Place),
            Key::Skeleton => text(Textual::Arg("pattern".to_owned())),
            Key::Backend => text(Textual::Arg("backend".to_owned())),
            Key::Iteration => {
                let iterations = Query::parse("cat=iteration").unwrap_or_default();
                around(Around::Farthest(enclosers(&iterations)?), text(Textual::Turn))
            }
            Key::TimeBins(_) => Self::Bins,
            Key::Cases(cases) => Self::Cases(
                (cases.iter())
                    .map(|(name, filter)| {
                        (name.clone(), filter.text.clone(), Matcher::new(trace, &filter.query))
                    })
                    .collect(),
            ),
            Key::Inside(filter, key) => around(Around::Nearest(enclosers(&filter.query)?), inner(key)?),
            Key::Outermost(filter, key) => around(Around::Farthest(enclosers(&filter.query)?), inner(key)?),
            Key::During(filter, key) => {
                let periods =
                    Periods::new(&Scope::whole(scope.trace.clone()).matching(&filter.query), progress)?;
                around(Around::During(periods), inner(key)?)
            }
            Key::Titled(_, key) => inner(key)?,
        })
    }

    #[inline]
    pub fn code(&mut self, trace: &Trace, found: &Found, arguments: &mut Arguments) -> Code {
        let (id, slice) = found;
        match self {
            Self::Name => trace.namesake(slice.label).index() as u32,
            Self::Category(codes, _) => codes[slice.label.index()],
            Self::Role => trace.role(slice.label) as Code,
            Self::Host => trace.devices()[trace.track(id.track).device()].host() as Code,
            Self::Device => trace.track(id.track).device() as Code,
            Self::Track => id.track.index() as Code,
            Self::Depth => depth_of(id.layer),
            Self::Bins => 0,
            Self::Text(textual, texts) => {
                let mut get = |key: &str| arguments.get(trace, slice, key);
                let text = match textual {
                    Textual::Arg(key) => get(key),
                    Textual::Place => {
                        get("file").zip(get("line")).map(|(file, line)| format!("{file}:{line}"))
                    }
                    Textual::Turn => {
                        let name = trace.name(slice.label);
                        Some(get("index").map_or(name.to_owned(), |index| format!("{name} {index}")))
                    }
                };
                text.map_or(NONE, |text| texts.code(&text))
            }
            Self::Cases(cases) => cases
                .iter()
                .position(|case| matches(&case.2, trace, found, arguments))
                .map_or(NONE, |at| at as Code),
            Self::Around { around, key, last } => {
                let outer = match around {
                    Around::Nearest(enclosers) => enclosers.through_flows(trace, found, false, arguments),
                    Around::Farthest(enclosers) => enclosers.through_flows(trace, found, true, arguments),
                    Around::During(periods) => periods.during(trace, found),
                };
                let Some(outer) = outer else { return NONE };
                last.take_if(|last| last.0 != outer.0);
                last.get_or_insert_with(|| (outer.0, key.code(trace, &outer, arguments))).1
            }
        }
    }

    pub fn has_too_many_texts(&self) -> bool {
        match self {
            Self::Category(_, texts) | Self::Text(_, texts) => locked(&texts.0).texts.len() > MAX_VALUES,
            Self::Around { key, .. } => key.has_too_many_texts(),
            _ => false,
        }
    }

    pub fn has_names(&self) -> bool {
        if let Self::Around { key, .. } = self { key.has_names() } else { matches!(self, Self::Name) }
    }

    pub fn order(&self) -> Order {
        match self {
            Self::Text(Textual::Turn, _) | Self::Around { around: Around::During(_), .. } => Order::Time,
            Self::Name | Self::Category(..) | Self::Text(..) => Order::Weight,
            Self::Around { key, .. } => key.order(),
            _ => Order::Code,
        }
    }

    /// The names of a host, a device or a track, outermost first.
    fn path<'t>(&self, trace: &'t Trace, code: Code) -> Vec<&'t str> {
        let of_host = |host: usize| Some(trace.hosts()[host].name()).filter(|name| !name.is_empty());
        match self {
            Self::Host => of_host(code as usize).into_iter().collect(),
            Self::Device => {
                let device = &trace.devices()[code as usize];
                of_host(device.host()).into_iter().chain([device.name()]).collect()
            }
            _ => trace.path(TrackId::new(code as usize)),
        }
    }

    pub fn text(&self, trace: &Trace, code: Code) -> String {
        match self {
            _ if code == NONE => "(none)".to_owned(),
            Self::Name => trace.name(internals::label_at(code as usize)).to_owned(),
            Self::Category(_, texts) | Self::Text(_, texts) => texts.text(code),
            Self::Host | Self::Device | Self::Track => {
                let path = self.path(trace, code);
                // A rank's number tells it from all others, whatever its machine.
                let is_rank = path.get(1).is_some_and(|device| rank_in(device).is_some());
                path[usize::from(is_rank && rank_in(path[0]).is_none())..].join(" / ")
            }
            Self::Role => Role::ALL[code as usize].to_string(),
            Self::Depth | Self::Bins => code.to_string(),
            Self::Cases(cases) => cases[code as usize].0.clone(),
            Self::Around { key, .. } => key.text(trace, code),
        }
    }

    /// The query for the slices that have the value, where the language can say it.
    pub fn query(&self, trace: &Trace, code: Code) -> Option<String> {
        let text = Some(code).filter(|&code| code != NONE).map(|code| self.text(trace, code))?;
        Some(match self {
            Self::Name => Query::exactly("name", &text),
            Self::Category(..) => Query::exactly("cat", &text),
            Self::Host | Self::Device | Self::Track => self
                .path(trace, code)
                .iter()
                .map(|part| Query::exactly("track", part))
                .collect::<Vec<_>>()
                .join(" "),
            Self::Role => Query::exactly("role", &text),
            Self::Depth => format!("depth={code}"),
            Self::Text(Textual::Arg(key), _) => Query::exactly(&format!("arg.{key}"), &text),
            Self::Text(Textual::Place, _) => {
                let (file, line) = text.rsplit_once(':')?;
                format!("{} {}", Query::exactly("arg.file", file), Query::exactly("arg.line", line))
            }
            // A later case has only what the earlier ones leave.
            Self::Cases(cases) if code == 0 => cases[0].1.clone(),
            _ => return None,
        })
    }
}
