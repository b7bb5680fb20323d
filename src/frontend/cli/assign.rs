//! The `assign` command.

use super::source::{self, SourceOptions};
use super::{Terminal, Verdict};
use crate::api::Session;
use crate::api::mesh::AssignReplicas;
use crate::base::diagnostic::Result;
use crate::base::wording::joined;

const EXAMPLES: &str = "\
Examples:
  device-explorer assign v3-32 --computation-shape 1,1,1,2 --replicas 16
  device-explorer assign topology.pb --computation-shape 2,2,1,1 --replicas 4";

/// Assign replicas to TPU cores as TensorFlow's DeviceAssignment.build does
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A slice such as v3-32, a serialized TopologyProto, `local`, or a listing (`-` for standard input)
    source: String,
    /// The block that one replica takes: chips along x, y and z, and cores of each
    #[arg(long, value_name = "X,Y,Z,CORES", default_value = "1,1,1,1", allow_hyphen_values = true)]
    computation_shape: String,
    /// The number of replicas
    #[arg(long, value_name = "N", default_value_t = 1)]
    replicas: u64,
    #[command(flatten)]
    machine: SourceOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let machine = source::open(&args.source, &args.machine, session)?;
    let query = AssignReplicas { machine, computation_shape: args.computation_shape, replicas: args.replicas };
    let assignment = session.ask(query)?;
    if args.json {
        out.json(&assignment.json());
    } else if let Some(problem) = &assignment.refusal {
        out.headline(&assignment.summary);
        out.diagnostic(problem);
    } else {
        out.headline(&assignment.summary);
        out.blank();
        let rows = assignment.replicas.iter().enumerate().flat_map(|(replica, cores)| {
            cores.iter().enumerate().map(move |(logical, core)| {
                let [chip, on_chip] = [joined(core.coords, ","), core.core_on_chip.to_string()];
                vec![replica.to_string(), logical.to_string(), chip, on_chip, core.process_index.to_string()]
            })
        });
        out.table(&[">replica", ">logical core", "chip", ">core", ">task"], rows);
    }
    Ok(Verdict::of(assignment.refusal.is_none()))
}
