//! CSV that a spreadsheet opens as plain text.

/// One line a row. A cell that a spreadsheet would run as a formula gets a leading `'`.
pub(crate) fn write<Row: AsRef<[String]>>(rows: impl IntoIterator<Item = Row>) -> String {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.as_ref().iter().map(|cell| defused(cell))).expect("memory takes any record");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes any record")).into_owned()
}

fn defused(cell: &str) -> String {
    let is_formula = cell.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula && cell.parse::<i64>().is_err() { format!("'{cell}") } else { cell.to_owned() }
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_are_defused_and_separators_quoted() {
        let row = ["=1+1", "-3", "a,\"b\"", "", "@x\ny"].map(String::from);
        assert_eq!(super::write([row]), "'=1+1,-3,\"a,\"\"b\"\"\",,\"'@x\ny\"\n");
    }
}
