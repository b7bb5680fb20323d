//! A table whose cells keep their values beside their text, and its exports.

#[cfg(any(target_arch = "wasm32", test))]
pub(crate) mod window;

use serde_json::Value;

use super::action::Action;
use crate::base::csv;
use crate::base::wording::{bytes, duration, number};
use crate::machine::device::DeviceName;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// How many more rows there are than these.
    pub left_out: usize,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Column {
    pub title: String,
    pub numeric: bool,
    /// Its width in pixels, unless its content needs more. Room that is spare or lacking is shared in proportion.
    pub width: u32,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Row {
    /// What the row stands for, such as a device's name.
    pub key: String,
    pub cells: Vec<Cell>,
    /// A heading has one cell, which spans the table, and cannot be selected.
    pub heading: bool,
    /// The last columns of an export, with their titles: what the table tells in another way than by a cell.
    pub more: Vec<(&'static str, Cell)>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Cell {
    pub text: String,
    pub meaning: Meaning,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Meaning {
    #[default]
    Text,
    /// It is exported as empty.
    Unknown,
    /// It is sorted and exported in place of the text.
    Number(f64),
    /// It is exported in place of a text that is abridged or adorned.
    Whole(String),
    /// It has the device's colour.
    Device(DeviceName),
    /// It is a link.
    Action(Action),
}

impl Table {
    /// The first `most` of `items`. A title that starts with `>` makes its column numeric.
    pub(crate) fn new<T>(
        title: &str,
        columns: &[&str],
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        most: usize,
        row: impl FnMut(T) -> Row,
    ) -> Self {
        let items = items.into_iter();
        let (left_out, rows) = (items.len().saturating_sub(most), Vec::from_iter(items.take(most).map(row)));
        let column = |(index, title): (usize, &&str)| {
            let texts = rows.iter().filter_map(|row| Some(&*row.cells.get(index)?.text));
            let longest = texts.chain([*title]).map(|text| text.chars().count()).max().unwrap_or(0);
            Column::new(title, (24 + 7 * longest as u32).min(420))
        };
        Self { title: title.to_owned(), columns: columns.iter().enumerate().map(column).collect(), rows, left_out }
    }

    /// Keeps the columns for which `keep` holds, given their titles and cells.
    pub(crate) fn retain_columns(mut self, keep: impl Fn(&str, &Cell) -> bool) -> Self {
        for index in (0..self.columns.len()).rev() {
            if !self.rows.iter().any(|row| keep(&self.columns[index].title, &row.cells[index])) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| _ = row.cells.remove(index));
            }
        }
        self
    }

    pub(crate) fn to_csv(&self) -> String {
        let value = |cell: &Cell| match cell.value() {
            Value::String(text) => text,
            Value::Null => String::new(),
            number => number.to_string(),
        };
        let titles = Vec::from_iter(self.titles().into_iter().map(str::to_owned));
        csv::write([titles].into_iter().chain(self.records().map(|row| row.exported().map(value).collect())))
    }

    #[cfg(any(target_arch = "wasm32", test))]
    pub(crate) fn to_json(&self) -> String {
        let titles = self.titles();
        let object = |row: &Row| Value::from_iter(titles.iter().copied().zip(row.exported().map(Cell::value)));
        Value::from_iter(self.records().map(object)).to_string()
    }

    fn titles(&self) -> Vec<&str> {
        let more = self.records().take(1).flat_map(|row| &row.more).map(|more| more.0);
        self.columns.iter().map(|column| &*column.title).chain(more).collect()
    }

    fn records(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| !row.heading)
    }
}

impl Column {
    /// A title that starts with `>` makes it numeric.
    pub(crate) fn new(title: &str, width: u32) -> Self {
        Self { title: title.trim_start_matches('>').to_owned(), numeric: title.starts_with('>'), width }
    }
}

/// Of an export.
#[cfg(any(target_arch = "wasm32", test))]
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) enum Format {
    Csv,
    Json,
}

#[cfg(any(target_arch = "wasm32", test))]
impl Format {
    pub(crate) fn write(self, table: &Table) -> String {
        match self {
            Self::Csv => table.to_csv(),
            Self::Json => table.to_json(),
        }
    }

    /// Adds the rows of `more` to what was written of the same table. Neither may be without rows.
    pub(crate) fn append(self, written: &mut String, more: &Table) {
        let text = self.write(more);
        match self {
            Self::Csv => *written += text.split_once('\n').unwrap_or_default().1,
            Self::Json => written.replace_range(written.len() - 1.., &text.replacen('[', ",", 1)),
        }
    }
}

impl Row {
    pub(crate) fn new(cells: impl IntoIterator<Item = Cell>) -> Self {
        Self::keyed("", cells)
    }

    pub(crate) fn keyed(key: impl Into<String>, cells: impl IntoIterator<Item = Cell>) -> Self {
        Self { key: key.into(), cells: cells.into_iter().collect(), ..Self::default() }
    }

    /// Every row of a table must get the same titles.
    pub(crate) fn with(mut self, title: &'static str, cell: Cell) -> Self {
        self.more.push((title, cell));
        self
    }

    fn exported(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().chain(self.more.iter().map(|more| &more.1))
    }
}

impl Cell {
    pub(crate) fn text(text: impl ToString) -> Self {
        Self { text: text.to_string(), meaning: Meaning::Text }
    }

    pub(crate) fn standing_for(text: String, whole: String) -> Self {
        Self { text, meaning: Meaning::Whole(whole) }
    }

    pub(crate) fn unknown() -> Self {
        Self { text: "unknown".to_owned(), meaning: Meaning::Unknown }
    }

    /// The cell of a value that may be unknown.
    pub(crate) fn known<T>(value: Option<T>, cell: impl FnOnce(T) -> Self) -> Self {
        value.map_or_else(Self::unknown, cell)
    }

    pub(crate) fn number(value: f64, text: String) -> Self {
        Self { text, meaning: Meaning::Number(value) }
    }

    pub(crate) fn count(count: impl TryInto<u64>) -> Self {
        let count = count.try_into().unwrap_or(0);
        Self::number(count as f64, number(count))
    }

    /// A number that names something, and so has no separators.
    pub(crate) fn index(index: u32) -> Self {
        Self::number(index.into(), index.to_string())
    }

    pub(crate) fn bytes(size: u64) -> Self {
        Self::number(size as f64, bytes(size))
    }

    pub(crate) fn seconds(time: f64) -> Self {
        Self::number(time, duration(time))
    }

    pub(crate) fn rate(bytes_per_second: f64) -> Self {
        Self::number(bytes_per_second, crate::base::wording::rate(bytes_per_second))
    }

    pub(crate) fn yes_or_no(holds: bool) -> Self {
        Self::text(if holds { "yes" } else { "no" })
    }

    pub(crate) fn device(name: &DeviceName) -> Self {
        Self { text: name.label(), meaning: Meaning::Device(name.clone()) }
    }

    fn value(&self) -> Value {
        match self.meaning {
            Meaning::Number(number) if number.fract() == 0.0 => (number as i64).into(),
            Meaning::Number(number) => number.into(),
            Meaning::Unknown => Value::Null,
            Meaning::Whole(ref whole) => whole.as_str().into(),
            _ if self.text.is_empty() => Value::Null,
            _ => self.text.as_str().into(),
        }
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::base::testing::test;

    #[test]
    fn exports_hold_numbers_and_inert_text() {
        let row = |name| Row::new([Cell::text(name), Cell::bytes(1024), Cell::unknown()]);
        let table = Table::new("", &["Name", ">Memory", "Model"], ["=A1", "b"], 1, row);
        assert_eq!((table.to_csv().as_str(), table.left_out), ("Name,Memory,Model\n'=A1,1024,\n", 1));
        assert_eq!(table.to_json(), r#"[{"Name":"=A1","Memory":1024,"Model":null}]"#);
    }

    #[test]
    fn an_export_in_parts_equals_the_whole() {
        let table = |names: &[&str]| Table::new("", &["Name"], names.to_vec(), 9, |name| Row::new([Cell::text(name)]));
        for format in [Format::Csv, Format::Json] {
            let mut written = format.write(&table(&["a]"]));
            format.append(&mut written, &table(&["[b\n", "c"]));
            assert_eq!(written, format.write(&table(&["a]", "[b\n", "c"])));
        }
    }

    #[test]
    fn exports_hold_what_the_cells_leave_out() {
        let ids = Cell::standing_for("0 …".into(), "0 1".into());
        let table = Table::new("", &["Ids"], [Row::new([ids]).with("Host", Cell::text("a"))], 1, |row| row);
        assert_eq!((&*table.to_csv(), &*table.to_json()), ("Ids,Host\n0 1,a\n", r#"[{"Ids":"0 1","Host":"a"}]"#));
    }
}
