//! `--svg`, for `topology` and `mesh`.

use std::path::PathBuf;

use super::files;
use crate::api::links::LinksOptions;
use crate::api::mesh::Mesh;
use crate::api::{self, Session};
use crate::base::diagnostic::{Diagnostic, Result};
use crate::machine::snapshot::Snapshot;
use crate::view::{gpu, torus};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("drawn").args(["svg", "html"]).multiple(true))]
pub(super) struct PictureOptions {
    /// Write the page's picture to this file
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
    /// What the picture's colours show: host, or for a mesh axis:NAME or load:NAME
    #[arg(long, alias = "colour-by", value_name = "WHAT", requires = "drawn")]
    color_by: Option<String>,
    /// Draw a 3D slice in space rather than as planes side by side
    #[arg(long = "3d", requires = "drawn")]
    in_3d: bool,
}

/// The same, as the page's settings.
#[derive(serde::Serialize)]
pub(super) struct Look {
    color_by: Option<String>,
    projection: Option<&'static str>,
}

impl PictureOptions {
    pub(super) fn look(&self) -> Look {
        Look { color_by: self.color_by.clone(), projection: self.in_3d.then_some("3d") }
    }

    /// A machine without a TPU slice is drawn as the wiring of its first host.
    pub(super) fn write(&self, machine: &Snapshot, mesh: Option<&Mesh>) -> Result<()> {
        let Some(path) = &self.svg else { return Ok(()) };
        let svg = match &machine.tpu {
            Some(topology) => torus::svg(topology, mesh, self.color_by.as_deref().unwrap_or_default(), self.in_3d)?,
            None if self.in_3d || self.color_by.is_some() => {
                let problem = Diagnostic::error("usage", "`--color-by` and `--3d` are for pictures of TPU slices");
                return Err(problem.hint("leave them out"));
            }
            None => gpu::machine_picture(&api::run(&LinksOptions::default(), machine, &mut Session::default())?.wiring)
                .to_svg(false),
        };
        files::write(path, svg.as_bytes())
    }
}
