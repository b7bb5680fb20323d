//! The mesh that the options describe, once their text has been read.

use super::options::MeshOptions;
use crate::analysis::mesh::MeshAxis;
use crate::analysis::mesh::jax::Flags;
use crate::analysis::mesh::shape::Shape;
use crate::api::options::filled;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{counted, parse_size};

pub(super) struct Wanted<'a> {
    pub options: &'a MeshOptions,
    pub shape: Shape,
    pub dcn: Option<Shape>,
    pub flags: Flags,
    pub size: Option<u64>,
}

impl<'a> Wanted<'a> {
    pub(super) fn read(shape: &str, options: &'a MeshOptions) -> Result<Self> {
        let &MeshOptions { split_physical_axes, contiguous_submeshes, .. } = options;
        let mut shape = Shape::parse(shape)?;
        let mut dcn = filled(&options.dcn_shape).map(Shape::parse).transpose()?;
        if let Some(dcn) = &mut dcn {
            shape.align(dcn)?;
            if contiguous_submeshes {
                let problem = Diagnostic::error("usage", "`create_hybrid_device_mesh` has no contiguous submeshes");
                return Err(
                    problem.hint_naming("leave out {} or {}", &["contiguous_submeshes", "dcn_shape"].map(option))
                );
            }
        }
        let size = filled(&options.size).map(parse_size).transpose()?;
        Ok(Self { options, shape, dcn, flags: Flags { split_physical_axes, contiguous_submeshes }, size })
    }

    /// The axes of the whole mesh, on slices of these sizes.
    pub(super) fn axes(&self, slice_sizes: &[usize]) -> Result<Vec<MeshAxis>> {
        let Some(dcn) = &self.dcn else {
            return Ok(self.shape.axes(&self.shape.fill_devices(slice_sizes.iter().sum())?, None));
        };
        let dcn = dcn.fill_slices(slice_sizes.len())?;
        if let Some(&other) = slice_sizes.iter().find(|&&size| size != slice_sizes[0]) {
            let message = format!(
                "a hybrid mesh needs equal parts, but one has {} and another {other}",
                counted(slice_sizes[0], "device")
            );
            return Err(Diagnostic::error("mesh_uneven_slices", message).hint("list every device of the job"));
        }
        Ok(self.shape.axes(&self.shape.fill_devices(slice_sizes[0])?, Some(&dcn)))
    }
}
