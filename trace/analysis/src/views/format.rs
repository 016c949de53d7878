//! Version 1 of the view format. These names are stored in files, and never change their meaning.

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use super::reading::Filter;

pub(super) const VERSION: u32 = 1;
pub(super) const MAX_GROUPS: usize = 4;
pub(super) const MAX_ROWS: usize = 2_000;
pub(super) const MAX_COLUMNS: usize = 512;
const MAX_MEASURES: usize = 8;

#[derive(Clone, Debug)]
pub struct ViewFile {
    /// The kind of trace that its views are for, such as `PyTorch`. It may be empty.
    pub kind: String,
    pub views: Vec<View>,
}

#[derive(Clone, Debug, Deserialize, BorshSerialize, BorshDeserialize)]
#[serde(deny_unknown_fields)]
pub struct View {
    pub title: String,
    #[serde(default)]
    pub about: String,
    /// With those of its file.
    #[serde(default)]
    pub(super) needs: Vec<Need>,
    #[serde(default)]
    pub(super) of: Subject,
    #[serde(default)]
    pub(super) select: Filter,
    pub(super) group: Vec<Key>,
    pub(super) measure: Vec<Measure>,
    pub mark: Mark,
    #[serde(default)]
    pub(super) top: Option<usize>,
}

#[derive(Clone, Debug, Deserialize, BorshSerialize, BorshDeserialize)]
pub(super) enum Need {
    Has(Filter),
    Flows,
    Hosts(usize),
    Devices(usize),
    Tracks(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
pub(super) enum Subject {
    #[default]
    Slices,
    Flows,
    /// From the skeleton call that wrote a container to each that reads it.
    Dataflow,
}

#[derive(Clone, Debug, Deserialize, BorshSerialize, BorshDeserialize)]
pub(super) enum Key {
    Name,
    Category,
    Role,
    Host,
    Device,
    Track,
    Depth,
    Arg(String),
    Place,
    Skeleton,
    Backend,
    Iteration,
    TimeBins(usize),
    Cases(Vec<(String, Filter)>),
    Inside(Filter, Box<Key>),
    Outermost(Filter, Box<Key>),
    During(Filter, Box<Key>),
    Titled(String, Box<Key>),
}

impl Key {
    pub(super) fn tells_threads_apart(&self) -> bool {
        match self {
            Self::Titled(_, key) => key.tells_threads_apart(),
            own => matches!(own, Self::Device | Self::Track),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, BorshSerialize, BorshDeserialize)]
pub(super) enum Measure {
    Count,
    Time,
    SelfTime,
    NetTime,
    Mean,
    Max,
    SumOf(String),
    MeanOf(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, BorshSerialize, BorshDeserialize)]
#[serde(rename_all(serialize = "kebab-case"))]
pub enum Mark {
    Table,
    Stacked,
    Plot,
    HeatMap,
    Bundle,
}

impl Need {
    pub fn filter(&mut self) -> Option<&mut Filter> {
        if let Self::Has(filter) = self { Some(filter) } else { None }
    }
}

impl Key {
    pub fn title(&self) -> String {
        match self {
            Self::Arg(title) | Self::Titled(title, _) => title.clone(),
            Self::Backend => "Back end".to_owned(),
            Self::TimeBins(_) => "Time".to_owned(),
            Self::Cases(_) => "Case".to_owned(),
            Self::Inside(filter, _) | Self::Outermost(filter, _) => format!("Inside {}", filter.text),
            Self::During(filter, _) => format!("During {}", filter.text),
            plain => format!("{plain:?}"),
        }
    }

    pub fn bins(&self) -> Option<usize> {
        match self {
            Self::TimeBins(bins) => Some(*bins),
            Self::Titled(_, key) => key.bins(),
            _ => None,
        }
    }

    fn has_bins(&self) -> bool {
        match self {
            Self::Inside(_, key) | Self::Outermost(_, key) | Self::During(_, key) | Self::Titled(_, key) => {
                key.has_bins()
            }
            _ => self.bins().is_some(),
        }
    }

    fn filters(&mut self) -> Vec<&mut Filter> {
        match self {
            Self::Cases(cases) => cases.iter_mut().map(|(_, filter)| filter).collect(),
            Self::Inside(filter, key) | Self::Outermost(filter, key) | Self::During(filter, key) => {
                [filter].into_iter().chain(key.filters()).collect()
            }
            Self::Titled(_, key) => key.filters(),
            _ => Vec::new(),
        }
    }
}

impl View {
    pub(super) fn filters(&mut self) -> impl Iterator<Item = &mut Filter> {
        let needed = self.needs.iter_mut().filter_map(Need::filter);
        needed.chain([&mut self.select]).chain(self.group.iter_mut().flat_map(Key::filters))
    }

    pub(super) fn is_relation(&self) -> bool {
        self.of != Subject::Slices
    }

    /// The field at fault, and why, if the fields do not go together.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        let (groups, is_relation) = (self.group.len(), self.is_relation());
        let (wanted, shape) = match (self.mark, is_relation) {
            (Mark::Stacked | Mark::Plot, true) => {
                return Some(("mark", "a relation is drawn as a Bundle, a HeatMap or a Table".to_owned()));
            }
            (Mark::Bundle, false) => {
                return Some(("mark", "a Bundle needs `of: Flows` or `of: Dataflow`".to_owned()));
            }
            (Mark::Table | Mark::Bundle, _) => (1..=MAX_GROUPS, "this mark takes 1 to 4 groups"),
            (Mark::Stacked | Mark::Plot, _) => {
                (1..=2, "this mark takes the groups [columns] or [columns, series]")
            }
            (Mark::HeatMap, false) => (2..=2, "a HeatMap takes the groups [columns, rows]"),
            (Mark::HeatMap, true) => (1..=1, "a HeatMap of a relation takes one group, for both its ends"),
        };
        let is_wrongly_binned =
            |(at, key): (usize, &Key)| key.has_bins() && (at > 0 || is_relation || key.bins().is_none());
        let has = |measure: Measure| self.measure.contains(&measure);
        let (field, message) = if self.title.trim().is_empty() {
            ("title", "a view needs a title".to_owned())
        } else if !wanted.contains(&groups) {
            ("group", shape.to_owned())
        } else if self.group.iter().enumerate().any(is_wrongly_binned) {
            ("group", "TimeBins can only be the first group of a view of slices".to_owned())
        } else if self.group[0].bins().is_some_and(|bins| !(1..=MAX_COLUMNS).contains(&bins)) {
            ("group", format!("TimeBins takes 1 to {MAX_COLUMNS} bins"))
        } else if !(1..=MAX_MEASURES).contains(&self.measure.len()) {
            ("measure", format!("a view takes 1 to {MAX_MEASURES} measures"))
        } else if is_relation && (has(Measure::SelfTime) || has(Measure::NetTime)) {
            ("measure", "a relation has no SelfTime or NetTime".to_owned())
        } else if self.mark == Mark::Stacked
            && matches!(self.measure[0], Measure::Mean | Measure::Max | Measure::MeanOf(_))
        {
            ("measure", "a mean or a maximum does not add up in a stack: use a Plot".to_owned())
        } else if self.top.is_some_and(|top| !(1..=self.most_kept()).contains(&top)) {
            ("top", format!("this mark keeps 1 to {} values", self.most_kept()))
        } else {
            return None;
        };
        Some((field, message))
    }

    fn most_kept(&self) -> usize {
        if self.mark == Mark::Table { MAX_ROWS } else { 256 }
    }

    /// A table's rows, or the values of a picture's last group.
    pub(super) fn kept(&self) -> usize {
        self.top.unwrap_or(match self.mark {
            Mark::Table => 500,
            Mark::Stacked | Mark::Plot if self.group.len() == 1 => 256,
            Mark::Stacked => 12,
            Mark::Plot => 8,
            Mark::HeatMap | Mark::Bundle => 64,
        })
    }
}
