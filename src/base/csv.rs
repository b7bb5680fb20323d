//! CSV that a spreadsheet opens as plain text.

use csv_core::WriterBuilder;

/// One line a row. A cell that a spreadsheet would run as a formula gets a leading `'`.
pub(crate) fn write<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> String {
    let mut csv = Vec::new();
    for row in rows {
        write_row(row.as_ref(), &mut csv);
    }
    String::from_utf8_lossy(&csv).into_owned()
}

fn write_row(cells: &[String], csv: &mut Vec<u8>) {
    let mut writer = WriterBuilder::new().build();
    let mut end = csv.len();
    // At worst every byte is doubled, and each cell adds two quotes, a `'` and a separator.
    csv.resize(end + cells.iter().map(|cell| 2 * cell.len() + 4).sum::<usize>() + 3, 0);
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            end += writer.delimiter(&mut csv[end..]).1;
        }
        let is_formula = cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']);
        let guard = if is_formula && cell.parse::<i64>().is_err() { "'" } else { "" };
        end += writer.field(format!("{guard}{cell}").as_bytes(), &mut csv[end..]).2;
    }
    end += writer.terminator(&mut csv[end..]).1;
    csv.truncate(end);
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_are_defused_and_separators_quoted() {
        let row = ["=1+1", "-3", "a,\"b\"", "", "@x\ny"].map(String::from);
        assert_eq!(super::write([row]), "'=1+1,-3,\"a,\"\"b\"\"\",,\"'@x\ny\"\n");
    }
}
