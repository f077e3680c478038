//! Parquet, a column at a time.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;
use jiff::tz::Offset;
use num_bigint::{BigInt, Sign};
use parquet::basic::{Compression, ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::SerializedPageReader;
use parquet::schema::types::ColumnDescriptor;
use parquet_format_safe::FileMetaData;
use parquet_format_safe::thrift::protocol::{TCompactInputProtocol, TCompactOutputProtocol};

use crate::error::Fault;
use crate::hex;
use crate::limits::{self, Quota};
use crate::names::listed;
use crate::sheet::Sheet;

const BATCH: usize = 1024;
/// How many times its own size a footer may take in memory.
const FOOTER_GROWTH: usize = 16;
const MAX_DECIMAL_BYTES: usize = 64;
const SECOND: i128 = 1_000_000_000;

/// The library's own message may quote a cell.
fn damaged<E>(_: E) -> Fault {
    "the Parquet file is damaged, cut short or encrypted".into()
}

pub(super) fn read(file: Bytes, quota: Quota) -> Result<Sheet, Fault> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&file).ok();
    let metadata = metadata.or_else(|| older_footer(&file)).ok_or_else(|| damaged(()))?;
    let mut sheet = Sheet::new("Parquet", "row", quota);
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

    for group in metadata.row_groups() {
        for (position, (index, column)) in kept.iter().enumerate() {
            let source = column_reader(&file, group.column(*index), group.num_rows() as usize)
                .map_err(damaged)?;
            ColumnCopier { sheet: &mut sheet, position, column, rows }.fill(source)?;
        }
    }
    if sheet.columns.iter().any(|cells| cells.len() != rows) {
        return Err(damaged(()));
    }
    sheet.lines = (1..=rows as u64).collect();
    Ok(sheet)
}

/// The footer as version 2.9 of the format has it. Dremio wrote fields of its own under numbers that
/// the format has since given to others.
fn older_footer(file: &[u8]) -> Option<ParquetMetaData> {
    let (rest, length) = file.strip_suffix(b"PAR1")?.split_last_chunk()?;
    let footer = rest.get(rest.len().checked_sub(u32::from_le_bytes(*length) as usize)?..)?;
    let mut input = TCompactInputProtocol::new(footer, footer.len() * FOOTER_GROWTH);
    let (known, mut plain) = (FileMetaData::read_from_in_protocol(&mut input).ok()?, Vec::new());
    known.write_to_out_protocol(&mut TCompactOutputProtocol::new(&mut plain)).ok()?;
    ParquetMetaDataReader::decode_metadata(&plain).ok()
}

fn column_reader(
    file: &Bytes,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> parquet::errors::Result<ColumnReader> {
    // Some writers put 0 for "no dictionary", where the file's signature is.
    let dictionary = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
    let chunk = chunk.clone().into_builder().set_dictionary_page_offset(dictionary).build()?;
    let pages = SerializedPageReader::new(Arc::new(file.clone()), &chunk, rows, None)?;
    Ok(get_column_reader(chunk.column_descr_ptr(), Box::new(pages)))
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

/// Of any width. Digits past what a table can hold are dealt with when the column is typed.
fn decimal(column: &ColumnDescriptor, units: BigInt) -> Option<String> {
    let scale = usize::from(u8::try_from(column.type_scale()).ok()?);
    let digits = format!("{:0>width$}", units.magnitude().to_string(), width = scale + 1);
    let (whole, fraction) = digits.split_at(digits.len() - scale);
    let sign = if units.sign() == Sign::Minus { "-" } else { "" };
    Some(format!("{sign}{whole}{}{fraction}", if scale > 0 { "." } else { "" }))
}

/// Months, days and milliseconds, as an ISO 8601 duration.
fn interval(bytes: &[u8]) -> Option<String> {
    let (&[months, days, time], []) = bytes.as_chunks() else { return None };
    let [months, days, time] = [months, days, time].map(u32::from_le_bytes);
    Some(format!("P{months}M{days}DT{}.{:03}S", time / 1000, time % 1000))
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
        _ if is_decimal(column) => decimal(column, number.into()),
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
        return decimal(
            column,
            BigInt::from_signed_bytes_be(Some(bytes).filter(|it| it.len() <= MAX_DECIMAL_BYTES)?),
        );
    }
    if column.converted_type() == ConvertedType::INTERVAL {
        return interval(bytes);
    }
    let is_uuid = matches!(column.logical_type_ref(), Some(LogicalType::Uuid));
    let text = str::from_utf8(bytes).ok().filter(|_| !is_uuid);
    Some(text.map_or_else(|| format!("0x{}", hex(bytes)), String::from))
}
