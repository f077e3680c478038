//! Parquet, a column at a time.

use std::fs::File;

use jiff::Timestamp;
use jiff::tz::Offset;
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use spillcheck_table::Decimal;

use crate::error::Fault;
use crate::hex;
use crate::limits::{self, Quota};
use crate::names::listed;
use crate::sheet::Sheet;

const BATCH: usize = 1024;
const SECOND: i128 = 1_000_000_000;

/// The library's own message may quote a cell.
fn damaged<E>(_: E) -> Fault {
    "the Parquet file is damaged, cut short or encrypted".into()
}

pub(super) fn read(file: File, quota: Quota) -> Result<Sheet, Fault> {
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let (metadata, mut sheet) = (reader.metadata(), Sheet::new("Parquet", "row", quota));
    let (mut kept, mut left_out) = (Vec::new(), Vec::new());
    for (index, column) in metadata.file_metadata().schema_descr().columns().iter().enumerate() {
        let half = matches!(column.logical_type_ref(), Some(LogicalType::Float16));
        // The last is the row number that pandas adds.
        if column.max_rep_level() > 0 || half || column.name() == "__index_level_0__" {
            left_out.extend(column.path().parts().first());
        } else {
            sheet.add_column(&column.path().string())?;
            kept.push((index, column));
        }
    }
    left_out.dedup();
    if !left_out.is_empty() {
        let names = listed(&left_out);
        sheet.notes.push(format!("left out {names}: lists, maps, half floats and row indexes"));
    }

    let (mut rows, mut pages, mut cells) = (0usize, quota, quota);
    for group in metadata.row_groups() {
        let own = usize::try_from(group.num_rows()).map_err(damaged)?;
        rows = rows.saturating_add(own);
        limits::check_rows(rows)?;
        cells.spend((own * kept.len()) as u64)?;
        for chunk in group.columns() {
            pages.spend(chunk.uncompressed_size().unsigned_abs())?;
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                return Err("Brotli and LZO are not read; save it with Snappy or Zstandard".into());
            }
        }
    }

    for group in 0..reader.num_row_groups() {
        let group = reader.get_row_group(group).map_err(damaged)?;
        for (position, (index, column)) in kept.iter().enumerate() {
            let source = group.get_column_reader(*index).map_err(damaged)?;
            ColumnCopier { sheet: &mut sheet, position, column, rows }.fill(source)?;
        }
    }
    if sheet.columns.iter().any(|cells| cells.len() != rows) {
        return Err(damaged(()));
    }
    sheet.lines = (1..=rows as u64).collect();
    Ok(sheet)
}

/// The column of the sheet that a column of the file goes to.
struct ColumnCopier<'a> {
    sheet: &'a mut Sheet,
    position: usize,
    column: &'a ColumnDescriptor,
    rows: usize,
}

impl ColumnCopier<'_> {
    fn fill(&mut self, source: ColumnReader) -> Result<(), Fault> {
        use ColumnReader::*;
        let column = self.column;
        let is_text = matches!(source, ByteArrayColumnReader(_)) && !is_decimal(column);
        self.sheet.columns[self.position].native = !is_text;
        self.sheet.columns[self.position].strings = is_text;
        match source {
            BoolColumnReader(source) => self.copy(source, |flag| Some(flag.to_string())),
            Int32ColumnReader(source) => {
                self.copy(source, |&n| whole(column, n.into(), n.cast_unsigned().into()))
            }
            Int64ColumnReader(source) => {
                self.copy(source, |&n| whole(column, n, n.cast_unsigned()))
            }
            Int96ColumnReader(source) => {
                self.copy(source, |stamp| datetime(i128::from(stamp.to_micros()) * 1000))
            }
            FloatColumnReader(source) => self.copy(source, |number| Some(number.to_string())),
            DoubleColumnReader(source) => self.copy(source, |number| Some(number.to_string())),
            ByteArrayColumnReader(source) => self.copy(source, |cell| binary(column, cell.data())),
            FixedLenByteArrayColumnReader(source) => {
                self.copy(source, |cell| binary(column, cell.data()))
            }
        }
    }

    fn copy<T: DataType>(
        &mut self,
        mut source: ColumnReaderImpl<T>,
        spell: impl Fn(&T::T) -> Option<String>,
    ) -> Result<(), Fault> {
        loop {
            let (mut levels, mut values) = (Vec::new(), Vec::new());
            let read = source.read_records(BATCH, Some(&mut levels), None, &mut values);
            let (count, ..) = read.map_err(damaged)?;
            let above = self.sheet.columns[self.position].len();
            if count == 0 || above + count > self.rows {
                return if count == 0 { Ok(()) } else { Err(damaged(())) };
            }
            let mut values = values.iter();
            for at in 0..count {
                let row = (above + at + 1) as u64;
                let cell = match levels.get(at) {
                    Some(&level) if level < self.column.max_def_level() => Some(String::new()),
                    _ => values.next().and_then(&spell),
                };
                let cell = cell.ok_or_else(|| {
                    self.sheet.fault(row, format!("`{}` is out of range", self.column.name()))
                })?;
                self.sheet.add_cell(row, self.position, &cell)?;
            }
        }
    }
}

fn is_decimal(column: &ColumnDescriptor) -> bool {
    column.converted_type() == ConvertedType::DECIMAL
        || matches!(column.logical_type_ref(), Some(LogicalType::Decimal(_)))
}

fn decimal(column: &ColumnDescriptor, units: i128) -> Option<String> {
    Some(Decimal::new(units, column.type_scale().try_into().ok()?).to_string())
}

/// What a stored integer stands for. Older writers give only the converted type.
fn whole(column: &ColumnDescriptor, signed: i64, unsigned: u64) -> Option<String> {
    use ConvertedType::*;
    let number = i128::from(signed);
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => number * 1_000_000,
        TimeUnit::MICROS => number * 1000,
        TimeUnit::NANOS => number,
    };
    let part = |nanoseconds, index| Some(datetime(nanoseconds)?.split('T').nth(index)?.into());
    match (column.logical_type_ref(), column.converted_type()) {
        _ if is_decimal(column) => decimal(column, number),
        (Some(LogicalType::Timestamp(stamp)), _) => datetime(nanoseconds(&stamp.unit)),
        (Some(LogicalType::Time(time)), _) => part(nanoseconds(&time.unit), 1),
        (Some(LogicalType::Date), _) | (_, DATE) => part(number * 86_400 * SECOND, 0),
        (_, TIMESTAMP_MILLIS) => datetime(nanoseconds(&TimeUnit::MILLIS)),
        (_, TIMESTAMP_MICROS) => datetime(nanoseconds(&TimeUnit::MICROS)),
        (_, UINT_8 | UINT_16 | UINT_32 | UINT_64) => Some(unsigned.to_string()),
        _ => Some(signed.to_string()),
    }
}

/// Civil arithmetic, because 9999-12-31 is a common "never" and lies past the last `Timestamp`.
fn datetime(nanoseconds: i128) -> Option<String> {
    let seconds = i64::try_from(nanoseconds / SECOND).ok()?;
    let since = jiff::SignedDuration::new(seconds, (nanoseconds % SECOND) as i32);
    Some(Offset::UTC.to_datetime(Timestamp::UNIX_EPOCH).checked_add(since).ok()?.to_string())
}

fn binary(column: &ColumnDescriptor, bytes: &[u8]) -> Option<String> {
    if is_decimal(column) {
        let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
        let push = |units: i128, &byte: &u8| units.checked_mul(256)?.checked_add(byte.into());
        return decimal(column, bytes.iter().try_fold(sign, push)?);
    }
    let is_uuid = matches!(column.logical_type_ref(), Some(LogicalType::Uuid));
    let text = str::from_utf8(bytes).ok().filter(|_| !is_uuid);
    Some(text.map_or_else(|| format!("0x{}", hex(bytes)), String::from))
}
