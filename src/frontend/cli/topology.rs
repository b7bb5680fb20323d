//! The `topology` command.

use super::mesh::PictureOptions;
use super::source::{self, SourceOptions};
use super::terminal::DIM;
use super::{Terminal, Verdict};
use crate::api::Session;
use crate::api::mesh::{FindRoute, slice_of, slice_summary, topology_json};
use crate::base::diagnostic::Result;
use crate::base::wording::{bytes, counted, joined, rate};
use crate::machine::interconnect::Wiring;
use crate::machine::topology::TpuTopology;

const MOST_HOSTS: usize = 32;

const EXAMPLES: &str = "\
Examples:
  device-explorer topology v5p-128 --svg slice.svg
  device-explorer topology v5e:4x4 --route 0,15 --size 16MiB
  python -c 'import jax; print(jax.devices())' | device-explorer topology - --generation v5e";

/// Show a TPU slice: its chips, hosts and wrap-around links
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[group(skip)]
pub(super) struct Args {
    /// A slice such as v5p-128 or v5e:4x4, `local`, or a listing (`-` for standard input)
    source: String,
    /// Show the route between two devices instead
    #[arg(long, value_name = "ID,ID")]
    route: Option<String>,
    /// Estimate the time to send this much along the route, like 16MiB
    #[arg(long, requires = "route")]
    size: Option<String>,
    #[command(flatten)]
    machine: SourceOptions,
    #[command(flatten)]
    picture: PictureOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, session: &mut Session, out: &mut Terminal) -> Result<Verdict> {
    let machine = source::open(&args.source, &args.machine, session)?;
    let has_gpus = machine.devices().any(|device| device.name.has_type("GPU"));
    if machine.tpu.is_none() && has_gpus && args.picture.svg.is_some() && args.route.is_none() {
        args.picture.write(&machine, None)?;
        if args.json {
            out.json(&topology_json(None))
        } else {
            out.headline(&Wiring::of(&machine, 0)?.headline())
        }
        return Ok(Verdict::Answered);
    }
    let topology = slice_of(&machine)?;
    args.picture.write(&machine, None)?;
    if let Some(between) = args.route {
        let route = session.ask(FindRoute { machine, between, size: args.size.unwrap_or_default() })?;
        if args.json {
            out.json(&route.json());
        } else {
            out.headline(&route.summary);
            out.lines(&joined(route.chips.iter().map(|chip| format!("({})", joined(chip, ","))), " → "));
            route.notes.iter().for_each(|note| out.diagnostic(note));
        }
    } else if args.json {
        out.json(&topology_json(Some(topology)));
    } else {
        print_slice(topology, out);
        machine.notes.iter().for_each(|note| out.diagnostic(note));
    }
    Ok(Verdict::Answered)
}

fn print_slice(topology: &TpuTopology, out: &mut Terminal) {
    out.headline(&slice_summary(topology));
    if let (Some(generation), Some(memory)) = (topology.generation, topology.usable_memory_bytes()) {
        let link = generation.spec().link_bytes_per_second;
        let link = link.map_or_else(
            || "no link rate is published".to_owned(),
            |link| format!("a link carries {} each way", rate(link)),
        );
        out.line(&format!(
            "A host has {}; a device may use {}; {link}.",
            counted(topology.chips_per_host(), "chip"),
            bytes(memory)
        ));
    }
    out.blank();
    let hosts = topology.hosts();
    let rows = hosts.iter().take(MOST_HOSTS).map(|host| {
        let [first, last] = [0, host.cores.len() - 1].map(|core| joined(host.cores[core].coords, ","));
        let ids = joined(host.cores.iter().map(|core| core.id), " ");
        vec![host.id.to_string(), host.slice_index.to_string(), format!("({first}) to ({last})"), ids]
    });
    out.table(&[">process", ">slice", "chips", "device ids"], rows);
    if hosts.len() > MOST_HOSTS {
        out.styled(DIM, &format!("… --json lists the devices of all {}", counted(hosts.len(), "host")));
    }
}
