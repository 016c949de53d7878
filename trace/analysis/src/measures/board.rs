//! Where each site stands in the machine's own shape: on the process grid, or else by host and device.

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Error, Progress, text};

use super::{Field, Measure, Site};
use crate::communication::Waits;
use crate::efficiency::process_grid;
use crate::procedure::Procedure;

pub(crate) const BOARD: Procedure<Vec<u32>, Board> = Procedure {
    name: "board",
    run: |scope, shown, _, progress| {
        Board::of(&Field::new(scope.trace.clone(), Measure::Load, None, progress)?, &shown, progress)
    },
};

/// One host's row may be this many times as long as there are hosts. A longer one is folded.
const LONGEST_ROW: usize = 4;

/// A rectangle of squares. A 3D grid has one for each layer, and a long list of hosts several.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Panel {
    /// Across and down, as are all pairs here.
    pub corner: [u32; 2],
    pub size: [u32; 2],
    /// Empty if there is only one.
    pub title: String,
}

#[derive(Clone, Debug, Default, BorshSerialize, BorshDeserialize)]
pub struct Board {
    /// `12 × 12 process grid`.
    pub title: String,
    pub size: [u32; 2],
    pub panels: Vec<Panel>,
    /// For each of the sites that it was made of. The threads of one rank share its square.
    pub squares: Vec<[u32; 2]>,
    /// Each row is one host.
    pub has_host_rows: bool,
}

impl Board {
    pub fn of(field: &Field, shown: &[u32], progress: &Progress) -> Result<Self, Error> {
        if let Some(answer) = BOARD.far_whole(&field.trace, || shown.to_vec(), progress) {
            return answer;
        }
        let sites: Vec<&Site> = shown.iter().map(|&site| &field.sites.all[site as usize]).collect();
        let ranks: Option<Vec<u32>> = sites.iter().map(|site| site.rank).collect();
        if let Some(ranks) = ranks.filter(|_| field.sites.communicate)
            && let Some(grid) = process_grid(&field.trace, &*Waits::of(&field.trace, progress)?)
            && let [.., rows, columns] = grid[..]
        {
            let title =
                format!("{} process grid", Vec::from_iter(grid.iter().map(u32::to_string)).join(" × "));
            let layers = grid.iter().product::<u32>() / (rows * columns);
            let places = ranks.into_iter().map(|rank| [rank % columns, rank / columns]);
            return Ok(Self::folded(title, [columns, rows], layers, places, |nth| format!("layer {nth}")));
        }
        let hosts: Vec<&[&Site]> = sites.chunk_by(|a, b| a.worker.host == b.worker.host).collect();
        let widest = hosts.iter().map(|own| own.len()).max().unwrap_or(0);
        if widest < 2 || hosts.len() < 2 || widest > LONGEST_ROW * hosts.len() {
            let count = sites.len().max(1) as u32;
            let columns = f64::from(count).sqrt().ceil() as u32;
            let places = (0..sites.len() as u32).map(|nth| [nth % columns, nth / columns]);
            let title = format!("in order, {} to a row", text::count(columns.into()));
            return Ok(Self::folded(title, [columns, count.div_ceil(columns)], 1, places, |_| String::new()));
        }
        let panels = (hosts.len() / widest).isqrt().max(1);
        let rows = hosts.len().div_ceil(panels);
        let places =
            (0..).zip(&hosts).flat_map(|(row, own)| (0..own.len() as u32).map(move |nth| [nth, row]));
        let name = |row: usize| field.trace.hosts()[hosts[row.min(hosts.len() - 1)][0].worker.host].name();
        let board = Self::folded(
            format!("a row for each of {}", text::counted(hosts.len() as u64, "host")),
            [widest as u32, rows as u32],
            hosts.len().div_ceil(rows) as u32,
            places,
            |nth| text::from_to(name(nth as usize * rows), name((nth as usize + 1) * rows - 1)),
        );
        Ok(Self { has_host_rows: true, ..board })
    }

    /// Cuts one long strip of rows into `count` panels, and lays them out in about a square.
    fn folded(
        title: String,
        size: [u32; 2],
        count: u32,
        places: impl Iterator<Item = [u32; 2]>,
        name: impl Fn(u32) -> String,
    ) -> Self {
        // Merged squares are aligned powers of two, and so never hold two panels' sites.
        let gap = (size[0].min(size[1]) / 4).max(1).next_power_of_two();
        let pitch = size.map(|side| side.next_multiple_of(gap) + gap);
        let across = (f64::from(count) * f64::from(pitch[1]) / f64::from(pitch[0])).sqrt().ceil() as u32;
        let corner = |nth: u32| [nth % across * pitch[0], nth / across * pitch[1]];
        let panel = |nth: u32| Panel {
            corner: corner(nth),
            size,
            title: if count > 1 { name(nth) } else { String::new() },
        };
        let panels: Vec<Panel> = (0..count).map(panel).collect();
        let square = |[column, row]: [u32; 2]| {
            let [left, top] = corner(row / size[1]);
            [left + column, top + row % size[1]]
        };
        let reach = |axis: usize| panels.iter().map(|own| own.corner[axis] + size[axis]).max().unwrap_or(1);
        Self {
            title,
            size: [0, 1].map(reach),
            squares: places.map(square).collect(),
            panels,
            has_host_rows: false,
        }
    }
}
