//! The `site` command.

use std::fs;
use std::path::PathBuf;

use super::{Terminal, Verdict, files};
use crate::base::diagnostic::Result;
use crate::base::wording::counted;
use crate::live::page;

/// Write the page and `embed.js` into a folder, for any static web server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  device-explorer site public/explorer")]
pub(super) struct Args {
    /// The folder to write; it is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(args: &Args, out: &mut Terminal) -> Result<Verdict> {
    let page = page::files()?;
    let placed = Vec::from_iter(page.iter().map(|file| (args.folder.join(&file.path), &*file.content)));
    for (path, _) in &placed {
        let folder = path.parent().unwrap_or(&args.folder);
        fs::create_dir_all(folder).map_err(|error| files::unwritable(folder, &error))?;
    }
    files::write_together(&placed)?;
    out.styled(super::terminal::BOLD, &format!("Wrote {} to {}.", counted(page.len(), "file"), args.folder.display()));
    out.line("Serve the folder over HTTP and open index.html, or put this in a page beside it:");
    out.line("");
    out.line(r#"  <script type="module" src="embed.js"></script>"#);
    out.line(r#"  <device-explorer source="v5p-128" view="topology"></device-explorer>"#);
    Ok(Verdict::Answered)
}
