//! Reads each column as a whole. A row goes on to the builder once all its cells can be read in only one way,
//! and a row that cannot be used refuses the table.

use super::cell::{Cell, Place, Site};
use super::heading::is_separator;
use super::held::Held;
use super::layout::Purpose;
use super::notation::{Notation, Trouble};
use super::rows::{Kind, Rows};
use super::unit::Unit;

const TIMES: [Purpose; 3] = [Purpose::Start, Purpose::Duration, Purpose::End];
/// How a spreadsheet's last row begins.
const TOTALS: [&str; 7] = ["total", "totals", "grand total", "sum", "summe", "summa", "gesamt"];

/// The years from 2000 to 2050, as spreadsheets count days.
const SERIAL_DATES: std::ops::Range<f64> = 36_526.0..54_789.0;

pub(super) struct Refused {
    /// That of the cell, if one of this row is the cause.
    pub column: Option<usize>,
    pub cause: String,
}

impl From<String> for Refused {
    fn from(cause: String) -> Self {
        Self { column: None, cause }
    }
}

pub(super) struct TableReader<'a> {
    pub rows: Rows<'a>,
    notation: Notation,
    /// Its cells have no types, so an argument may be a number with separators.
    is_text: bool,
    /// Of the bare numbers in each of [`TIMES`], and the sums of those columns so far.
    units: [Option<Unit>; 3],
    sums: [i128; 3],
    /// From the first row that had to wait.
    held: Option<Held>,
    /// What the cells of the current row stand for, by column.
    values: Vec<(usize, Cell<'static>)>,
}

impl<'a> TableReader<'a> {
    pub fn of_types(rows: Rows<'a>) -> Self {
        let (notation, units) = (Notation::new('.'), TIMES.map(|purpose| rows.layout.unit(purpose)));
        Self { rows, notation, is_text: false, units, sums: [0; 3], held: None, values: Vec::new() }
    }

    /// A spreadsheet parts fields with semicolons where the comma is the decimal mark.
    pub fn of_text(rows: Rows<'a>, delimiter: u8) -> Self {
        let notation = Notation::new(if delimiter == b';' { ',' } else { '.' });
        Self { notation, is_text: true, ..Self::of_types(rows) }
    }

    /// `row` has a cell for each column.
    pub fn push(&mut self, row: &mut [Cell], place: Place) -> Result<(), Refused> {
        if self.rows.kept == 0 && self.held.is_none() && self.take_units(row) {
            return Ok(());
        }
        let start = self.rows.layout.cell(row, Purpose::Start);
        if self.is_text && is_total(row[0]) && (start.is_null() || is_total(start)) {
            self.skip_totals(place);
            return Ok(());
        }
        if self.evaluate(row, place)? && self.held.is_none() {
            return self.report(row, place);
        }
        self.held.get_or_insert_with(Held::new).push(row, place)?;
        if !self.notation.is_awaited() {
            self.release()?;
        }
        Ok(())
    }

    /// Gives the number of rows that were kept.
    pub fn finish(mut self) -> Result<u64, String> {
        self.notation.is_final = true;
        self.release()?;
        Ok(self.rows.kept)
    }

    fn release(&mut self) -> Result<(), String> {
        let Some(held) = self.held.take() else { return Ok(()) };
        held.replay(|row, place| self.push(row, place).map_err(|refused| refused.cause))
    }

    /// Tells whether it is a row of units below the header.
    fn take_units(&mut self, row: &[Cell]) -> bool {
        let unit =
            |purpose| Unit::named(self.rows.layout.cell(row, purpose).text()?.trim_matches(is_separator));
        let units = TIMES.map(unit);
        let is_blank = |purpose| self.rows.layout.cell(row, purpose).text().is_none_or(|text| text == "-");
        let are_units = (units.iter().any(Option::is_some) || is_blank(Purpose::Name))
            && TIMES.into_iter().zip(units).all(|(purpose, unit)| unit.is_some() || is_blank(purpose));
        if are_units {
            self.units = std::array::from_fn(|index| units[index].or(self.units[index]));
        }
        are_units
    }

    fn skip_totals(&mut self, place: Place) {
        self.rows.builder.warnings.count("Rows of totals were skipped", || place.to_string());
    }

    /// Fills `values`, and tells whether they are all settled. Each cell is looked at, for what it tells.
    fn evaluate(&mut self, row: &[Cell], place: Place) -> Result<bool, Refused> {
        let Self {
            rows: Rows { layout, .. }, notation, units: [start_unit, duration_unit, end_unit], ..
        } = self;
        let (layout, values) = (*layout, &mut self.values);
        values.clear();
        let mut is_settled = true;
        let mut take = |column: usize, value: Result<Cell<'static>, Trouble>| {
            let site = Site { cell: row[column], column: &layout.columns[column].key, place };
            let cause = match value {
                Ok(value) => {
                    values.push((column, value));
                    return Ok(());
                }
                Err(Trouble::Unsettled) => {
                    is_settled = false;
                    return Ok(());
                }
                // A cut may cost a cell its unit, but not all cells above it.
                Err(Trouble::NoUnit) if self.sums == [0; 3] => return Err(Refused::from(no_unit(site))),
                Err(Trouble::NoUnit) => no_unit(site),
                Err(Trouble::Refused(cause)) => cause,
            };
            Err(Refused { column: Some(column), cause })
        };
        let given = |purpose| {
            let column = layout.index(purpose).filter(|&column| !row[column].is_null())?;
            Some((column, layout.site(row, purpose, place)))
        };
        let time = |nanos: i64| Cell::Time(nanos.into());
        let kind = Kind::of(layout.cell(row, Purpose::Kind));

        if let Some((column, start)) = given(Purpose::Start) {
            take(column, notation.moment(start, *start_unit).map(time))?;
        }
        if matches!(kind, Some(Kind::Slice | Kind::Flow)) {
            let duration = given(Purpose::Duration)
                .map(|(column, site)| (column, notation.length(site, *duration_unit)));
            match (duration, given(Purpose::End)) {
                (Some((column, Err(Trouble::NoUnit))), Some((end_column, end))) => {
                    take(column, Ok(Cell::Null))?;
                    take(end_column, notation.moment(end, *end_unit).map(time))?;
                }
                (Some((column, duration)), end) => {
                    take(column, duration.map(time))?;
                    if let Some((column, end)) = end
                        && let Ok(end) = notation.moment(end, *end_unit)
                    {
                        take(column, Ok(time(end)))?;
                    }
                }
                (None, Some((column, end))) => take(column, notation.moment(end, *end_unit).map(time))?,
                (None, None) => {}
            }
        }
        let sample = given(Purpose::Value).filter(|_| kind == Some(Kind::Counter));
        if let Some((column, site)) = sample
            && let Some(value) = notation.value(site).transpose()
        {
            take(column, value.map(Cell::Float))?;
        }
        for (index, column) in layout.columns.iter().enumerate().filter(|_| self.is_text) {
            let is_other_number =
                |purpose: Purpose| purpose.is_number() && !purpose.is_time() && sample.is_none();
            if column.purpose.is_none_or(is_other_number)
                && let Some(number) = notation.argument(row[index]).transpose()
            {
                take(index, number)?;
            }
        }
        Ok(is_settled)
    }

    fn report(&mut self, row: &mut [Cell], place: Place) -> Result<(), Refused> {
        let layout = self.rows.layout;
        let as_written = TIMES.map(|purpose| layout.cell(row, purpose));
        self.values.iter().for_each(|&(column, value)| row[column] = value);
        let times =
            TIMES.map(|purpose| if let Cell::Time(nanos) = layout.cell(row, purpose) { nanos } else { 0 });
        // A slice may be named so too, but does not start at the sum of all starts.
        let is_sum = |(time, sum): (&i128, &i128)| (time - sum).abs() <= sum.abs() / 1_000_000;
        if self.is_text
            && is_total(row[0])
            && self.rows.kept > 1
            && self.sums[0] != 0
            && times.iter().zip(&self.sums).all(is_sum)
        {
            self.skip_totals(place);
            return Ok(());
        }
        self.sums.iter_mut().zip(times).for_each(|(sum, time)| *sum += time);
        self.rows.read(row, place).map_err(|(purpose, flaw)| {
            let mut site = layout.site(row, purpose, place);
            site.cell =
                TIMES.iter().position(|&time| time == purpose).map_or(site.cell, |index| as_written[index]);
            Refused { column: layout.index(purpose), cause: format!("{site} {flaw}") }
        })
    }
}

fn is_total(cell: Cell) -> bool {
    let Cell::Text(text) = cell else { return false };
    TOTALS.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text.strip_suffix(b":").unwrap_or(text)))
}

fn no_unit(site: Site) -> String {
    let hint = match site.cell.float() {
        Some(days) if SERIAL_DATES.contains(&days) && days.fract() != 0.0 => {
            ". If it is a spreadsheet's number for a date, format the column as 2026-03-14 10:00:00"
        }
        _ => "",
    };
    format!("{site} has no unit. End the column's name in _s, _ms, _us or _ns, or give --time-unit{hint}")
}
