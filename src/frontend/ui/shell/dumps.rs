//! Finds XLA's dumps among dropped files. A dump has thousands, so it goes by their names and reads none.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use web_sys::File;

use crate::api::program::{files_to_read, is_dump_file};
use crate::base::wording::joined;
use crate::frontend::ui::browser;
use crate::frontend::ui::files::Files;

/// What to call a program, and its files.
pub(super) type Given = (String, Files);

/// Takes each dump out of `files`, and gives what is needed of it. Each dropped folder is one dump at most, and so are
/// the loose files. The rest of a dump's folder goes too, unless it `may_hold_logs`.
pub(super) fn take(files: &mut Vec<File>, may_hold_logs: bool) -> Vec<Given> {
    let mut folders = IndexMap::<String, Vec<(String, File)>, FxBuildHasher>::default();
    for file in files.drain(..) {
        let path = file.name();
        folders.entry(path.split_once('/').unwrap_or_default().0.to_owned()).or_default().push((path, file));
    }
    let mut dumps = Vec::new();
    for (folder, all) in folders {
        let needed = files_to_read(&Vec::from_iter(all.iter().map(|(path, file)| (&**path, file.size() as u64))));
        let Some(&compiled) = needed.first() else {
            files.extend(all.into_iter().map(|(_, file)| file));
            continue;
        };
        let name = match (&all[compiled].0, needed.len()) {
            _ if !folder.is_empty() => folder.clone(),
            (name, 1) => name.clone(),
            // The module's number and name.
            (name, _) => joined(name.split('.').take(2), "."),
        };
        let mut dump = Files::new();
        for (index, (path, file)) in all.into_iter().enumerate() {
            if needed.contains(&index) {
                dump.push((path, file.into()));
            } else if is_dump_file(&path) {
                // The other modules go by their names alone, so that the answer can say how many it left out.
                let is_module = !files_to_read(&[(&path, 0)]).is_empty();
                dump.extend(is_module.then(|| (path, browser::blob(&[]))));
            } else if folder.is_empty() || may_hold_logs {
                files.push(file);
            }
        }
        dumps.push((name, dump));
    }
    dumps
}
