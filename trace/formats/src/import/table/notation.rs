//! How a table writes its numbers and dates. `1,234` and `04.03.2026` can each be read in two ways, so they
//! wait for a cell that can be read in only one.

use std::borrow::Cow;

use tracescape_core::Nanos;

use super::cell::{Cell, Site};
use super::date::date;
use super::duration::{duration, has_two_fields};
use super::number::{MARKS, is_rounded_for_display, plain};
use super::unit::Unit;
use crate::import::lines::number;

pub(super) enum Trouble {
    /// A later row may tell.
    Unsettled,
    NoUnit,
    /// A sentence that names the cell.
    Refused(String),
}

/// Which of two conventions the table follows.
struct Choice {
    /// What a cell has under each, and what to do if none tells.
    ways: [&'static str; 2],
    advice: &'static str,
    /// The first cell that only this way fits, and the first that both do.
    witnesses: [Option<String>; 2],
    doubt: Option<String>,
    is_awaited: bool,
}

impl Choice {
    fn new(ways: [&'static str; 2], advice: &'static str) -> Self {
        Self { ways, advice, witnesses: [None, None], doubt: None, is_awaited: false }
    }

    fn answer(&self) -> Option<usize> {
        match self.witnesses {
            [Some(_), None] => Some(0),
            [None, Some(_)] => Some(1),
            _ => None,
        }
    }

    /// None if neither way fits. `last_resort` is given once no further row can tell.
    fn choose<T: PartialEq>(
        &mut self,
        mut readings: [Option<T>; 2],
        site: Site,
        last_resort: Option<Option<usize>>,
    ) -> Result<Option<T>, Trouble> {
        let way = match &readings {
            [first, second] if first == second => return Ok(readings[0].take()),
            [Some(_), Some(_)] => {
                self.doubt.get_or_insert_with(|| site.to_string());
                self.answer()
            }
            [first, _] => {
                let way = usize::from(first.is_none());
                self.witnesses[way].get_or_insert_with(|| site.to_string());
                Some(way)
            }
        };
        let ([one, other], advice) = (self.ways, self.advice);
        if let ([Some(first), Some(second)], Some(doubt)) = (&self.witnesses, &self.doubt) {
            return Err(Trouble::Refused(format!(
                "{doubt} can be read in two ways, since {first} has {one} and {second} has {other}. {advice}"
            )));
        }
        match (way, last_resort) {
            (Some(way), _) | (None, Some(Some(way))) => Ok(readings[way].take()),
            (None, Some(None)) => Err(Trouble::Refused(format!(
                "{site} may have {one} or {other}, and no other cell tells which. {advice}"
            ))),
            (None, None) => {
                self.is_awaited = true;
                Err(Trouble::Unsettled)
            }
        }
    }
}

/// What a start or an end counts from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Zero,
    LocalDate,
    ZonedDate,
}

impl Origin {
    fn describe(self) -> &'static str {
        match self {
            Self::Zero => "no date",
            Self::LocalDate => "a date without a time zone",
            Self::ZonedDate => "a date with a time zone",
        }
    }
}

pub(super) struct Notation {
    mark: Choice,
    order: Choice,
    /// The decimal mark of programs that write such files.
    usual_mark: char,
    origin: Option<(Origin, String)>,
    /// All rows have been seen.
    pub is_final: bool,
}

impl Notation {
    pub fn new(usual_mark: char) -> Self {
        Self {
            mark: Choice::new(
                ["a decimal point", "a decimal comma"],
                "Save it with one kind of decimal mark and no thousands separators, and not with three decimals",
            ),
            order: Choice::new(["the day first", "the month first"], "Save its dates as 2026-03-14"),
            usual_mark,
            origin: None,
            is_final: false,
        }
    }

    /// Whether a cell waits for what no row has told yet.
    pub fn is_awaited(&self) -> bool {
        [&self.mark, &self.order].iter().any(|choice| choice.is_awaited && choice.answer().is_none())
    }

    /// A start or an end. `unit` is that of a bare number.
    pub fn moment(&mut self, site: Site, unit: Option<Unit>) -> Result<Nanos, Trouble> {
        let date = match site.cell {
            Cell::Time(_) => return self.length(site, unit),
            Cell::Text(text) if is_rounded_for_display(text) => {
                return Err(Trouble::Refused(format!(
                    "{site} has lost its last digits in a spreadsheet. Format the column as a number without decimals"
                )));
            }
            Cell::Text(text) if point_of(text).is_none() => str::from_utf8(text).ok().and_then(date),
            _ => None,
        };
        let (origin, time) = match date {
            None => (Origin::Zero, self.length(site, unit)?),
            Some(date) => {
                let time = self.order.choose(date.readings, site, self.is_final.then_some(None))?;
                let origin = if date.has_zone { Origin::ZonedDate } else { Origin::LocalDate };
                (origin, time.ok_or_else(|| out_of_range(site))?)
            }
        };
        match self.origin.get_or_insert_with(|| (origin, site.to_string())) {
            (first, _) if *first == origin => Ok(time),
            (first, witness) => Err(Trouble::Refused(format!(
                "{site} has {}, but {witness} has {}",
                origin.describe(),
                first.describe()
            ))),
        }
    }

    pub fn length(&mut self, site: Site, unit: Option<Unit>) -> Result<Nanos, Trouble> {
        let of_digits = |digits: &str| match unit {
            Some(unit) => unit.times(digits.as_bytes()).ok_or_else(|| out_of_range(site)),
            None if digits.parse() == Ok(0.0) => Ok(0),
            None => Err(Trouble::NoUnit),
        };
        match (site.cell, unit) {
            (Cell::Time(nanos), _) => nanos.try_into().map_err(|_| out_of_range(site)),
            (Cell::Whole(count), Some(unit)) => unit.times_whole(count).ok_or_else(|| out_of_range(site)),
            (Cell::Text(text), Some(unit)) if self.tells_nothing_new(text) => {
                unit.times(text).ok_or_else(|| out_of_range(site))
            }
            (Cell::Text(text), _) => {
                let text = String::from_utf8_lossy(text);
                if let Some(digits) = self.digits(&text, site)? {
                    return of_digits(&digits);
                }
                let readings = MARKS.map(|mark| duration(&text, mark));
                self.mark.choose(readings, site, self.last_mark(&text))?.ok_or_else(|| {
                    Trouble::Refused(match date(&text) {
                        _ if has_two_fields(&text) => {
                            format!(
                                "{site} may be hours and minutes, or minutes and seconds. Save it as h:mm:ss"
                            )
                        }
                        Some(_) => format!("{site} is a date, and no length of time"),
                        None => format!("{site} is no number, date or duration"),
                    })
                })
            }
            (Cell::Bool(_) | Cell::Uuid(_), _) => Err(Trouble::Refused(format!("{site} is no time"))),
            // By its digits, so that 0.1 s is 100 ms exactly.
            (cell, _) => of_digits(&cell.text().unwrap_or_default()),
        }
    }

    /// A counter's sample.
    pub fn value(&mut self, site: Site) -> Result<Option<f64>, Trouble> {
        let Cell::Text(text) = site.cell else { return Ok(site.cell.float()) };
        Ok(self.digits(&String::from_utf8_lossy(text), site)?.and_then(|digits| digits.parse().ok()))
    }

    /// The number that an argument in CSV is, if it has separators. It may be any text, such as a version,
    /// so it tells nothing of the table, and stays as it is where nothing else does.
    pub fn argument(&mut self, cell: Cell) -> Result<Option<Cell<'static>>, Trouble> {
        let expects_commas = self.mark.answer().map_or(self.usual_mark, |way| MARKS[way]) == ',';
        let text = match cell {
            Cell::Text([b'0'..=b'9' | b'-', ..]) => cell.text(),
            Cell::Float(_) if expects_commas => cell.text(),
            _ => None,
        };
        let Some(text) = text.filter(|text| text.contains(',') || expects_commas) else { return Ok(None) };
        let readings = MARKS.map(|mark| plain(&text, mark).filter(|digits| *digits != text));
        let way = match (self.mark.answer(), self.last_mark(&text)) {
            _ if readings == [None, None] => None,
            (Some(way), _) => Some(way),
            (None, Some(way)) => way,
            (None, None) => {
                self.mark.is_awaited = true;
                return Err(Trouble::Unsettled);
            }
        };
        Ok(way.and_then(|way| readings[way].as_ref()).and_then(|digits| {
            let whole = number::<i64>(digits.as_bytes()).map(|whole| Cell::Whole(whole.into()));
            whole.or_else(|| number(digits.as_bytes()).map(Cell::Float))
        }))
    }

    /// Whether it is digits with a point, in a table that is known to have those. Nearly all cells are.
    fn tells_nothing_new(&self, text: &[u8]) -> bool {
        let may_part_thousands = |at: usize| at <= 3 && text.len() == at + 4 && text[0] != b'0';
        self.mark.answer() == Some(0)
            && point_of(text).is_some_and(|at| self.mark.doubt.is_some() || !may_part_thousands(at))
    }

    fn digits<'t>(&mut self, text: &'t str, site: Site) -> Result<Option<Cow<'t, str>>, Trouble> {
        self.mark.choose(MARKS.map(|mark| plain(text, mark)), site, self.last_mark(text))
    }

    fn last_mark(&self, text: &str) -> Option<Option<usize>> {
        let usual = MARKS.iter().position(|&mark| mark == self.usual_mark && text.contains(mark));
        self.is_final.then_some(usual)
    }
}

/// Where the point is, if all else is digits.
fn point_of(text: &[u8]) -> Option<usize> {
    let at = text.iter().position(|byte| !byte.is_ascii_digit())?;
    matches!(&text[at..], [b'.', fraction @ ..] if !fraction.is_empty() && fraction.iter().all(u8::is_ascii_digit)).then_some(at)
}

fn out_of_range(site: Site) -> Trouble {
    Trouble::Refused(format!("{site} is beyond the range of a clock"))
}
