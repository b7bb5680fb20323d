//! The mesh of a program, from the options or else from its text.

use super::{Program, ProgramOptions};
use crate::analysis::mesh::MeshAxis;
use crate::analysis::mesh::shape::Shape;
use crate::api::mesh::Target;
use crate::api::options::filled;
use crate::base::diagnostic::{Diagnostic, Result, option};
use crate::base::wording::{counted, joined, number};
use crate::machine::snapshot::Snapshot;

/// Also gives a warning if the two differ, or if the text has several.
pub(super) fn axes(
    options: &ProgramOptions,
    program: &Program,
    machine: Option<&Snapshot>,
) -> Result<(Option<Vec<MeshAxis>>, Vec<Diagnostic>)> {
    let mut dcn = filled(&options.dcn_shape).map(Shape::parse).transpose()?;
    let given = filled(&options.shape);
    // With one mesh's names, a collective of another would be said to run along the wrong axis.
    let own = program.meshes.first().filter(|_| program.meshes.len() == 1);
    let Some(mut shape) = given.map(Shape::parse).transpose()?.or(own.map(|axes| Shape::of(axes))) else {
        return dcn.map_or(Ok((None, several_meshes(program))), |_| {
            let problem = Diagnostic::usage("{} needs the shape of one slice", &[option("dcn_shape")]);
            Err(problem.hint_naming("state it with {}", &[option("shape")]))
        });
    };
    dcn.iter_mut().try_for_each(|dcn| shape.align(dcn))?;
    let parts = machine.map(Target::of).transpose()?.map_or(program.slices as usize, |it| it.part_sizes().len());
    let across = dcn.map(|dcn| dcn.nearest_sizes(parts)).unwrap_or_default();
    let (slices, all) = (product(&across), u64::from(program.device_count * program.slices));
    let mut sizes = shape.nearest_sizes((all / slices).max(1) as usize);
    if given.is_none() {
        // The text has the whole mesh, and a shape is that of one slice.
        sizes.iter_mut().zip(&across).for_each(|(size, slices)| *size = size.div_ceil(*slices));
    }
    let count = product(&sizes).saturating_mul(slices);
    if count != all && count != u64::from(program.device_count) {
        let mesh = if count == u64::MAX { "more than can be counted".to_owned() } else { number(count) };
        let message = format!("the program was compiled for {}, but the mesh has {mesh}", counted(all, "device"));
        let hint = own.map_or("give the shape of the mesh in the Python code".to_owned(), |own| {
            format!("the text tells its mesh, which is {}", spelled(own))
        });
        let problem = Diagnostic::error("mesh_device_count", message);
        return Err(match slices {
            1 => problem.hint(hint),
            _ => problem.hint_naming(
                "with {}, {} is that of one slice or host: divide the mesh's sizes by it",
                &["dcn_shape", "shape"].map(option),
            ),
        });
    }
    let [sizes, across] = [sizes, across].map(|sizes| Vec::from_iter(sizes.into_iter().map(|size| size as u32)));
    let mut axes = shape.axes(&sizes, (!across.is_empty()).then_some(&across));
    let Some(own) = own else { return Ok((Some(axes), several_meshes(program))) };
    if !shape.is_named() && MeshAxis::shape(own) == MeshAxis::shape(&axes) {
        axes.iter_mut().zip(own).for_each(|(axis, own)| axis.name.clone_from(&own.name));
    }
    let differs = (spelled(own) != spelled(&axes)).then(|| {
        let message = format!("it was compiled for the mesh {}, and its groups stay as they were", spelled(own));
        Diagnostic::warning("other_mesh", message).hint("compile it again to see what it would send on another mesh")
    });
    Ok((Some(axes), Vec::from_iter(differs)))
}

fn several_meshes(program: &Program) -> Vec<Diagnostic> {
    let [first, second, ..] = &program.meshes[..] else { return Vec::new() };
    let (count, first, second) = (program.meshes.len(), spelled(first), spelled(second));
    let message = format!("it uses {count} meshes, such as {first} and {second}, and axes can be named in only one");
    vec![Diagnostic::warning("several_meshes", message).hint_naming("{} says which", &[option("shape")])]
}

fn product(sizes: &[u64]) -> u64 {
    sizes.iter().fold(1, |product, &size| product.saturating_mul(size))
}

fn spelled(axes: &[MeshAxis]) -> String {
    joined(
        axes.iter().filter(|axis| axis.size > 1 || axes.len() == 1).map(|it| format!("{}={}", it.name, it.size)),
        ",",
    )
}
