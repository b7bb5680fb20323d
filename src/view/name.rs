//! What is said about a device name.

use super::document::{Block, Document, Say, Style};
use super::table::{Cell, Row, Table};
use crate::api::name::Name;

impl Say for Name {
    fn document(&self, _: Style) -> Document {
        let headline = match &self.canonical {
            None => {
                return Document::new(
                    "This is not a valid device name.",
                    self.error.iter().map(Block::note).collect(),
                    vec![],
                );
            }
            Some(name) if name.is_empty() => "A valid name that asks for nothing, so any device fits.".to_owned(),
            Some(name) if name.is_full() => format!("{name} is a valid name of one device."),
            Some(name) => format!("{name} is a valid partial name: TensorFlow chooses the parts that are not set."),
        };
        let number = |part: Option<i32>| part.map(|number| number.to_string());
        let parts = [self.job.clone(), number(self.replica), number(self.task), self.r#type.clone(), number(self.id)];
        let row = Row::new(parts.map(|part| Cell::text(part.as_deref().unwrap_or("any"))));
        let table = Table::new("", &["Job", "Replica", "Task", "Type", "Id"], [row], 1, |row| row);
        Document::new(headline, vec![], vec![Block::Table(table)])
    }
}
