//! Some rows of a listing, as a table.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Arguments, Error, Layer, Progress, SliceId};

use super::order::number;
use super::{Field, Listing, Order};
use crate::procedure::Procedure;
use crate::sheet::{Column, Sheet, Value};

pub(crate) const ROWS: Procedure<(Order, Range<u64>, Vec<Field>), Rows> = Procedure {
    name: "rows",
    run: |scope, (order, rows, fields), cache, progress| {
        Listing::cached(scope, order, cache, progress)?.rows(rows, &fields, progress)
    },
};

const WRITTEN_AT_ONCE: u64 = 1 << 16;

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Rows {
    pub sheet: Sheet,
    pub slices: Vec<SliceId>,
    /// The keys of all their arguments.
    pub keys: BTreeSet<String>,
}

impl Field {
    pub const USUAL: [Self; 6] =
        [Self::Start, Self::Duration, Self::Name, Self::Category, Self::Track, Self::Depth];

    fn column(&self) -> Column {
        match self {
            Self::Start => Column::new("Start", "After the trace's start"),
            Self::Duration => Column::new("Duration", "The whole of it. A slice that never ended has none"),
            Self::Name => Column::new("Name", ""),
            Self::Category => Column::new("Category", ""),
            Self::Track => Column::new("Track", ""),
            Self::Depth => Column::new("Depth", "0 is outermost"),
            Self::Argument(key) => Column::new(key, format!("The argument {key}")),
        }
    }
}

impl Listing {
    pub fn rows(&self, rows: Range<u64>, fields: &[Field], progress: &Progress) -> Result<Rows, Error> {
        if let Some(answer) =
            ROWS.far(&self.scope, || (self.order().clone(), rows.clone(), fields.to_vec()), progress)
        {
            return answer;
        }
        let (trace, slices) = (&*self.scope.trace, self.slices(rows, progress)?);
        let (mut reader, mut keys) = (Arguments::default(), BTreeSet::new());
        let row = |&id: &SliceId| {
            let slice = trace.slice(id);
            let arguments = reader.all(trace, &slice);
            let value = |field: &Field| match (field, id.layer) {
                (Field::Start, _) => Value::Moment(slice.start),
                (Field::Duration, _) if slice.unfinished => Value::None,
                (Field::Duration, _) => Value::time(slice.duration()),
                (Field::Name, _) => Value::Name(trace.name(slice.label).to_owned()),
                (Field::Category, _) => Value::Text(trace.category(slice.label).to_owned()),
                (Field::Track, _) => Value::Text(trace.path(id.track).join(" / ")),
                (Field::Depth, Layer::Depth(depth)) => Value::Count(depth.into()),
                (Field::Depth, _) => Value::None,
                (Field::Argument(key), _) => match arguments.iter().find(|own| own.0 == *key) {
                    Some((_, value)) if number(value).is_some() => Value::Figure(value.clone()),
                    found => found.map_or(Value::None, |(_, value)| Value::Text(value.clone())),
                },
            };
            let row = fields.iter().map(value).collect();
            keys.extend(arguments.into_iter().map(|(key, _)| key));
            row
        };
        let sheet = Sheet {
            columns: fields.iter().map(Field::column).collect(),
            rows: slices.iter().map(row).collect(),
        };
        Ok(Rows { sheet, slices, keys })
    }

    /// All its rows.
    pub fn write_csv(&self, fields: &[Field], out: &mut dyn Write, progress: &Progress) -> io::Result<()> {
        for first in (0..self.count()).step_by(WRITTEN_AT_ONCE as usize) {
            let Rows { sheet, .. } =
                self.rows(first..first + WRITTEN_AT_ONCE, fields, progress).map_err(io::Error::other)?;
            progress.begin("Writing", self.count());
            progress.advance(first).map_err(io::Error::other)?;
            sheet.write_csv_part(first == 0, 0..sheet.rows.len(), out)?;
        }
        tracescape_core::paging::check(&self.scope.trace)
    }
}
