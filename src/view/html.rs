//! A document as static HTML for a notebook, which keeps it when it is exported. It takes its colours from its page.

use quick_xml::escape::escape;

use super::document::{Block, Document, Fact, Note};
use super::table::Table;
use crate::base::diagnostic::Severity;
use crate::base::wording::{counted, printable};

/// Where a picture belongs.
const PICTURE: &str = "<!--picture-->";
const QUIET: &str = "opacity:0.75";

impl Document {
    /// Jupyter's and MathJax's classes keep a `$` in a user's name from starting a formula.
    pub(crate) fn to_html(&self) -> String {
        let (headline, lead, body) = (rich(&self.sentence()), blocks(&self.lead), blocks(&self.body));
        format!(
            "<div class=\"device-explorer-report tex2jax_ignore mathjax_ignore\">\
             <p><strong>{headline}</strong></p>{lead}{PICTURE}{body}</div>"
        )
    }
}

fn blocks(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("<p><strong>{}</strong></p>", rich(text)),
        Block::Text(text) => format!("<p>{}</p>", rich(text)),
        Block::Aside(text) => format!("<p style=\"{QUIET}\">{}</p>", rich(text)),
        Block::Facts(all) => format!("<ul>{}</ul>", facts(all)),
        Block::Table(it) if it.rows.is_empty() => String::new(),
        Block::Table(it) => table(it),
        Block::Code(code) => format!("<pre>{}</pre>", String::from_iter(code.lines().map(|line| plain(line) + "\n"))),
        Block::Note(it) => note(it),
        Block::Folded(title, notes) => {
            format!(
                "<details><summary>{}</summary>{}</details>",
                rich(title),
                String::from_iter(notes.iter().map(note))
            )
        }
        Block::Sketch(inner) => blocks(inner),
    }
}

fn note(Note { diagnostic, facts: own, .. }: &Note) -> String {
    let colour = match diagnostic.severity {
        Severity::Error => "#d1453b",
        Severity::Warning => "#c98a00",
        Severity::Note => "#4a8fd1",
    };
    let subject = diagnostic.subject.as_ref().map(|subject| plain(subject) + ": ").unwrap_or_default();
    let hints = String::from_iter(diagnostic.hints.iter().map(|hint| format!("<li>{}</li>", rich(hint))));
    format!(
        "<div style=\"border-left:3px solid {colour};padding-left:0.6em;margin:0.6em 0\">\
         <strong>{}:</strong> {subject}{}<ul style=\"margin:0\">{hints}{}</ul></div>",
        diagnostic.severity.word(),
        rich(&diagnostic.message),
        facts(own)
    )
}

fn facts(facts: &[Fact]) -> String {
    let fact = |(name, value): &Fact| format!("<li>{name}: {}</li>", plain(value.as_deref().unwrap_or("unknown")));
    facts.iter().map(fact).collect()
}

fn table(table: &Table) -> String {
    let row = |tag: &str, texts: &mut dyn Iterator<Item = &String>| {
        let cells = texts.zip(&table.columns).map(|(text, column)| {
            format!(
                "<{tag} style=\"text-align:{}\">{}</{tag}>",
                if column.numeric { "right" } else { "left" },
                rich(text)
            )
        });
        format!("<tr>{}</tr>", String::from_iter(cells))
    };
    let head = row("th", &mut table.columns.iter().map(|column| &column.title));
    let rows = String::from_iter(table.rows.iter().map(|it| row("td", &mut it.cells.iter().map(|cell| &cell.text))));
    let rest =
        (table.left_out > 0).then(|| block(&Block::Aside(format!("… and {}", counted(table.left_out, "more row")))));
    format!(
        "<div style=\"overflow-x:auto\"><table style=\"margin-left:0\">\
         <caption style=\"caption-side:top;text-align:left;font-weight:bold\">{}</caption>\
         <thead>{head}</thead><tbody>{rows}</tbody></table></div>{}",
        plain(&table.title),
        rest.unwrap_or_default()
    )
}

/// What stands between backquotes is code.
fn rich(text: &str) -> String {
    let last = text.matches('`').count();
    let part = |(index, part): (usize, &str)| match index % 2 {
        1 if index < last => format!("<code>{}</code>", plain(part)),
        1 => format!("`{}", plain(part)),
        _ => plain(part),
    };
    text.split('`').enumerate().map(part).collect()
}

fn plain(text: &str) -> String {
    escape(printable(text)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::diagnostic::Diagnostic;
    use crate::view::table::{Cell, Row};

    #[test]
    fn a_users_text_stays_text_wherever_it_stands() {
        let bad = "<img src=x>`<b>` ` <!--picture-->";
        let note = Block::note(&Diagnostic::error("kind", bad).about(bad).hint(bad));
        let table = Block::Table(Table::new(bad, &[bad], [bad], 1, |it| Row::new([Cell::text(it)])));
        let others = [Block::Text, Block::Aside, Block::Heading, Block::Code].map(|block| block(bad.to_owned()));
        let lead = vec![note, table, Block::Facts(vec![("Name", Some(bad.to_owned()))])];
        let html = Document::new(bad, lead, others.into()).to_html();
        assert!(!html.contains("<img") && !html.contains("<b>") && html.matches(PICTURE).count() == 1, "{html}");
        assert_eq!(html.matches("&lt;img src=x&gt;").count(), 12);
        assert!(html.contains("<code>&lt;b&gt;</code> ` "));
    }
}
