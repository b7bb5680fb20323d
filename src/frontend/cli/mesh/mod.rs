//! The `mesh` command.

mod picture;
mod print;

pub(super) use self::picture::PictureOptions;
use super::source::{self, SourceOptions};
use super::{Terminal, Verdict};
use crate::api::Session;
use crate::api::mesh::{LayMesh, RankShapes, ShardArray, device_memory, machine_of};
use crate::base::diagnostic::Result;

const EXAMPLES: &str = "\
Examples:
  device-explorer mesh v5p-128                                       rank the shapes that fit
  device-explorer mesh v5p-128 --shape data=4,model=-1 --size 32MiB  JAX's layout, and what it costs
  device-explorer mesh v6e-256 --shape 64,4 --optimize               a better one, with its Python
  device-explorer mesh v5e-16 --slices 2 --shape 4,4 --dcn-shape 2,1 --svg mesh.svg
  device-explorer mesh dgx-h100 --shape data=2,model=4 --array 'bf16[8192,4096]' --spec data,model";

/// Lay a JAX mesh on a machine: JAX's layout, what it costs, and a better one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A slice such as v5p-128, another built-in machine, `local`, or a listing (`-` for standard input)
    source: String,
    /// The axes' sizes, like 4,8 or data=4,model=-1; the last carries the most traffic. Without it, shapes are ranked
    #[arg(long, allow_hyphen_values = true)]
    shape: Option<String>,
    /// How the axes run across slices (across hosts for GPUs); --shape is then that of one
    #[arg(long, value_name = "SHAPE", requires = "shape", allow_hyphen_values = true)]
    dcn_shape: Option<String>,
    /// JAX's allow_split_physical_axes
    #[arg(long, requires = "shape")]
    split_physical_axes: bool,
    /// JAX's contiguous_submeshes
    #[arg(long, requires = "shape")]
    contiguous_submeshes: bool,
    /// Search for a layout with lower link loads and fewer hops than JAX's
    #[arg(long, alias = "optimise", requires = "shape")]
    optimize: bool,
    /// Estimate collectives for an array of this size, like 32MiB
    #[arg(long, requires = "shape")]
    size: Option<String>,
    /// Show the shard that each device holds of this array, like bf16[8192,4096]
    #[arg(long, requires = "shape")]
    array: Option<String>,
    /// The array's PartitionSpec, like data,None or (data,fsdp),model
    #[arg(long, requires = "array")]
    spec: Option<String>,
    /// Rank only the shapes with this many axes [default: 1 to 3]
    #[arg(long, value_name = "N", conflicts_with = "shape")]
    axes: Option<u32>,
    #[command(flatten)]
    machine: SourceOptions,
    #[command(flatten)]
    picture: PictureOptions,
    /// Print only the Python that builds the mesh
    #[arg(long, requires = "shape", conflicts_with = "json")]
    python: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    // Freeing a pod's thousands of hosts takes longer than laying a mesh on it.
    let snapshot = Box::leak(Box::new(source::open(&args.source, &args.machine, session)?));
    let machine = machine_of(snapshot);
    let Some(shape) = args.shape else {
        let ranking = session.ask(RankShapes { machine, axes: args.axes })?;
        args.picture.write(snapshot, None)?;
        if args.json {
            out.json(&ranking.json())
        } else {
            print::ranking(&ranking, out)
        }
        return Ok(Verdict::of(!ranking.shapes.is_empty()));
    };
    let answer = session.ask(LayMesh {
        machine,
        shape,
        dcn_shape: args.dcn_shape.unwrap_or_default(),
        split_physical_axes: args.split_physical_axes,
        contiguous_submeshes: args.contiguous_submeshes,
        optimize: args.optimize,
        size: args.size.unwrap_or_default(),
    })?;
    let sharding = args.array.filter(|_| answer.layout().is_some()).map(|array| {
        let (axes, spec) = (answer.axes.clone(), args.spec.unwrap_or_default());
        session.ask(ShardArray { axes, array, dtype: String::new(), spec, memory_bytes: device_memory(snapshot) })
    });
    let sharding = sharding.transpose()?;
    if answer.layout().is_some() {
        args.picture.write(snapshot, Some(&answer))?;
    }
    match (answer.layout(), &answer.refusal) {
        _ if args.json => out.json(&answer.json(sharding.as_ref())),
        (Some(layout), _) if args.python => out.lines(&layout.python),
        (None, Some(refusal)) if args.python => super::terminal::complain(&refusal.problem),
        _ => print::answer(&answer, sharding.as_ref(), out),
    }
    Ok(Verdict::of(answer.works(sharding.as_ref())))
}
