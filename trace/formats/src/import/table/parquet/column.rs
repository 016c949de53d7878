//! A batch of one column's values, as cells.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
    Int96, Int96Type,
};
use parquet::errors::Result;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::guard::refuse;
use crate::import::table::cell::Cell;

const MILLISECOND: i128 = 1_000_000;
const DAY: i128 = 86_400_000 * MILLISECOND;

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Plain,
    Unsigned,
    /// With so many digits after the point.
    Decimal(u8),
    /// In units of so many nanoseconds.
    Time(i128),
    Interval,
    Uuid,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), _) => {
                Self::Time(match time.unit {
                    TimeUnit::MILLIS => MILLISECOND,
                    TimeUnit::MICROS => 1_000,
                    TimeUnit::NANOS => 1,
                })
            }
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, DATE) => Self::Time(DAY),
            (_, TIMESTAMP_MILLIS | TIME_MILLIS) => Self::Time(MILLISECOND),
            (_, TIMESTAMP_MICROS | TIME_MICROS) => Self::Time(1_000),
            (_, UINT_32 | UINT_64) => Self::Unsigned,
            (_, DECIMAL) => Self::Decimal(column.type_scale().clamp(0, 255) as u8),
            (_, INTERVAL) => Self::Interval,
            _ => Self::Plain,
        }
    }

    fn integer(self, signed: i64, unsigned: u64) -> Cell<'static> {
        match self {
            Self::Unsigned => Cell::Whole(unsigned.into()),
            Self::Decimal(places) => Cell::Decimal(signed.into(), places),
            Self::Time(unit) => Cell::Time(unit * i128::from(signed)),
            Self::Plain | Self::Interval | Self::Uuid => Cell::Whole(signed.into()),
        }
    }

    fn bytes(self, bytes: &[u8]) -> Cell<'_> {
        match (self, bytes.as_chunks()) {
            (Self::Decimal(places), _) => {
                let sign = bytes.first().map_or(0, |&first| i128::from(first as i8 >> 7));
                let digits =
                    bytes.iter().try_fold(sign, |high, &low| Some(high.checked_mul(256)? | i128::from(low)));
                digits.map_or(Cell::Float(f64::INFINITY), |digits| Cell::Decimal(digits, places))
            }
            (Self::Uuid, _) if let Ok(bits) = bytes.try_into() => Cell::Uuid(u128::from_be_bytes(bits)),
            // Months come first, and have no fixed length.
            (Self::Interval, (&[[0, 0, 0, 0], days, millis], [])) => {
                let [days, millis] = [days, millis].map(|count| i128::from(u32::from_le_bytes(count)));
                Cell::Time(days * DAY + millis * MILLISECOND)
            }
            _ => Cell::Text(bytes),
        }
    }
}

/// To pandas, NaN is a missing value.
fn float(number: f64) -> Cell<'static> {
    if number.is_nan() { Cell::Null } else { Cell::Float(number) }
}

/// Spark's timestamp: the nanoseconds of a Julian day.
fn int96(time: &Int96) -> Cell<'static> {
    const DAY_OF_1970: i128 = 2_440_588;
    let word = |index: usize| i128::from(time.data()[index]);
    Cell::Time((word(2) - DAY_OF_1970) * DAY + (word(1) << 32 | word(0)))
}

/// The values that are not null, of whatever type.
trait Values: Send {
    fn cell(&self, index: usize, meaning: Meaning) -> Cell<'_>;
}

trait Reader: Send {
    /// With the number of rows that it found.
    fn read(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<(usize, Box<dyn Values>)>;
}

type ToCell<T> = for<'a> fn(&'a <T as DataType>::T, Meaning) -> Cell<'a>;

impl<T: DataType> Reader for (ColumnReaderImpl<T>, ToCell<T>) {
    fn read(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<(usize, Box<dyn Values>)> {
        let mut values = Vec::new();
        let found = self.0.read_records(rows, Some(levels), None, &mut values)?.0;
        Ok((found, Box::new(Typed::<T> { values, to_cell: self.1 })))
    }
}

struct Typed<T: DataType> {
    values: Vec<T::T>,
    to_cell: ToCell<T>,
}

impl<T: DataType> Values for Typed<T> {
    fn cell(&self, index: usize, meaning: Meaning) -> Cell<'_> {
        self.values.get(index).map_or(Cell::Null, |value| (self.to_cell)(value, meaning))
    }
}

fn typed<T: DataType>(
    column: ColumnDescPtr,
    pages: Box<dyn PageReader>,
    to_cell: ToCell<T>,
) -> Box<dyn Reader> {
    Box::new((ColumnReaderImpl::<T>::new(column, pages), to_cell))
}

pub(super) struct Column {
    description: ColumnDescPtr,
    meaning: Meaning,
    reader: Box<dyn Reader>,
}

pub(super) struct Batch {
    meaning: Meaning,
    values: Box<dyn Values>,
    /// A row has a value if its level is the greatest. There are none if the column is required.
    levels: Vec<i16>,
    greatest: i16,
}

impl Column {
    /// `unit` is in nanoseconds, for a duration: Parquet has no type for those.
    pub fn new(description: ColumnDescPtr, unit: Option<i128>, pages: Box<dyn PageReader>) -> Self {
        let it = description.clone();
        let reader = match it.physical_type() {
            Type::BOOLEAN => typed::<BoolType>(it, pages, |&truth, _| Cell::Bool(truth)),
            Type::INT32 => typed::<Int32Type>(it, pages, |&bits, meaning| {
                meaning.integer(bits.into(), bits.cast_unsigned().into())
            }),
            Type::INT64 => {
                typed::<Int64Type>(it, pages, |&bits, meaning| meaning.integer(bits, bits.cast_unsigned()))
            }
            Type::INT96 => typed::<Int96Type>(it, pages, |time, _| int96(time)),
            // By its digits, so that 0.1 stays 0.1.
            Type::FLOAT => typed::<FloatType>(it, pages, |number, _| {
                number.to_string().parse().map_or(Cell::Null, float)
            }),
            Type::DOUBLE => typed::<DoubleType>(it, pages, |&number, _| float(number)),
            Type::BYTE_ARRAY => {
                typed::<ByteArrayType>(it, pages, |bytes, meaning| meaning.bytes(bytes.data()))
            }
            Type::FIXED_LEN_BYTE_ARRAY => {
                typed::<FixedLenByteArrayType>(it, pages, |bytes, meaning| meaning.bytes(bytes.data()))
            }
        };
        let meaning = match (Meaning::of(&description), unit) {
            (Meaning::Plain, Some(unit)) => Meaning::Time(unit),
            (meaning, _) => meaning,
        };
        Self { description, meaning, reader }
    }

    pub fn name(&self) -> &str {
        self.description.name()
    }

    pub fn read(&mut self, rows: usize) -> Result<Batch> {
        let mut levels = Vec::new();
        let (found, values) = self.reader.read(rows, &mut levels)?;
        if found < rows {
            return refuse("it ends before its row group");
        }
        // A value that damage has left unset panics when it is looked at, which must happen here.
        if matches!(self.description.physical_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY) {
            (0..rows).for_each(|index| _ = values.cell(index, Meaning::Plain));
        }
        Ok(Batch { meaning: self.meaning, values, levels, greatest: self.description.max_def_level() })
    }
}

impl Batch {
    /// Each call gives the cell of the next row.
    pub fn cells<'a>(&'a self) -> impl FnMut() -> Cell<'a> {
        let Self { meaning, greatest, .. } = *self;
        let (mut levels, mut taken) = (self.levels.iter(), 0);
        move || {
            if levels.next().is_some_and(|&level| level != greatest) {
                return Cell::Null;
            }
            taken += 1;
            self.values.cell(taken - 1, meaning)
        }
    }
}
