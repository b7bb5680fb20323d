//! Questions about hardware.

use serde_json::{Value, json};

use super::attachment;
use crate::api::Session;
use crate::api::links::{self, LinksOptions};
use crate::api::machine::{Form, OpenMachine, WriteMachine};
use crate::api::mesh::{
    AssignReplicas, LayMesh, RankShapes, ShardArray, device_memory, machine_of, slice_of, topology_json,
};
use crate::base::diagnostic::Diagnostic;
use crate::machine::snapshot::Snapshot;

/// Hosts, their devices and their wiring: what the command line calls a SOURCE.
#[derive(Clone)]
pub struct Machine(pub(crate) Snapshot);

/// What a name or a listing may leave unsaid.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MachineOptions {
    /// The number of TPU slices.
    pub slices: Option<u32>,
    /// The TPU generation, such as `v5e`, which a list of JAX devices does not tell.
    pub generation: Option<String>,
}

/// The flags of `mesh`, under the same names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshOptions {
    /// Like `4,8` or `data=4,model=-1`. Without it, the shapes that fit are ranked.
    pub shape: Option<String>,
    /// How the axes run across slices; `shape` is then that of one slice.
    pub dcn_shape: Option<String>,
    /// JAX's `allow_split_physical_axes`.
    pub split_physical_axes: bool,
    /// JAX's `contiguous_submeshes`.
    pub contiguous_submeshes: bool,
    /// Search for a better layout than JAX's.
    pub optimize: bool,
    /// Estimate collectives for an array of this size, like `32MiB`.
    pub size: Option<String>,
    /// Shard this array, like `bf16[8192,4096]`.
    pub array: Option<String>,
    /// The array's `PartitionSpec`, like `data,None`.
    pub spec: Option<String>,
}

impl Machine {
    /// A built-in machine, such as `v5p-128`, `dgx-h100` or `cpu=1,gpu=2`.
    ///
    /// # Errors
    ///
    /// Fails if no machine has that name, or no slice that shape.
    pub fn built_in(name: &str, options: &MachineOptions) -> Result<Self, Diagnostic> {
        Session::default().ask(OpenMachine { name: Some(name.to_owned()), ..options.query() }).map(Self)
    }

    /// The machine that one or more listings describe. Each one's format is found from its content.
    ///
    /// # Errors
    ///
    /// Fails if a listing is of no known format or cut short, or if two contradict each other.
    ///
    /// # Example
    ///
    /// ```
    /// use device_explorer::{Machine, MachineOptions};
    ///
    /// let matrix = "     GPU0 GPU1\nGPU0  X   NV4\nGPU1 NV4   X\n";
    /// let machine = Machine::read(&[matrix.as_bytes()], &MachineOptions::default())?;
    /// assert_eq!(machine.links(0)?["links"][0]["class"], "NV4");
    /// # Ok::<(), device_explorer::Diagnostic>(())
    /// ```
    pub fn read(listings: &[&[u8]], options: &MachineOptions) -> Result<Self, Diagnostic> {
        let files = (1..=listings.len()).map(|number| format!("listing {number}")).collect();
        let attachments = listings.iter().map(|listing| attachment(listing.to_vec())).collect();
        Session::default().ask_with(OpenMachine { files, ..options.query() }, attachments).map(Self)
    }

    /// What `devices --json` prints.
    pub fn devices(&self) -> Value {
        let text = Session::default().ask(WriteMachine { snapshot: self.0.clone(), form: Form::Json });
        text.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// What `links --host N --json` prints.
    ///
    /// # Errors
    ///
    /// Fails if there is no such host.
    pub fn links(&self, host: usize) -> Result<Value, Diagnostic> {
        Ok(links::report(&self.0, &LinksOptions { host, ..LinksOptions::default() })?.json())
    }

    /// What `topology --json` prints.
    ///
    /// # Errors
    ///
    /// Fails if the machine is not a TPU slice.
    pub fn topology(&self) -> Result<Value, Diagnostic> {
        Ok(json!(topology_json(Some(slice_of(&self.0)?))))
    }

    /// What `mesh --json` prints. A mesh that JAX refuses is an answer, with `"ok": false`.
    ///
    /// # Errors
    ///
    /// Fails if an option cannot be read, or if the TPU generation is not known.
    ///
    /// # Example
    ///
    /// ```
    /// use device_explorer::{Machine, MachineOptions, MeshOptions};
    ///
    /// let slice = Machine::built_in("v5e:8x8", &MachineOptions::default())?;
    /// let mut options = MeshOptions::default();
    /// options.shape = Some("64".into());
    /// assert_eq!(slice.mesh(&options)?["axes"][0]["max_hops"], 14);
    /// options.optimize = true;
    /// assert_eq!(slice.mesh(&options)?["axes"][0]["max_hops"], 1);
    /// # Ok::<(), device_explorer::Diagnostic>(())
    /// ```
    pub fn mesh(&self, options: &MeshOptions) -> Result<Value, Diagnostic> {
        let (mut session, machine, options) = (Session::default(), machine_of(&self.0), options.clone());
        let Some(shape) = options.shape else { return Ok(session.ask(RankShapes { machine, axes: None })?.json()) };
        let answer = session.ask(LayMesh {
            machine,
            shape,
            dcn_shape: options.dcn_shape.unwrap_or_default(),
            split_physical_axes: options.split_physical_axes,
            contiguous_submeshes: options.contiguous_submeshes,
            optimize: options.optimize,
            size: options.size.unwrap_or_default(),
        })?;
        let sharding = options.array.filter(|_| answer.layout().is_some()).map(|array| {
            let (axes, spec) = (answer.axes.clone(), options.spec.unwrap_or_default());
            session.ask(ShardArray { axes, array, dtype: String::new(), spec, memory_bytes: device_memory(&self.0) })
        });
        Ok(answer.json(sharding.transpose()?.as_ref()))
    }

    /// What `assign --json` prints, for a computation shape like `1,1,1,2`.
    ///
    /// # Errors
    ///
    /// Fails if the machine is not a TPU slice, or the shape is not four numbers.
    pub fn assign(&self, computation_shape: &str, replicas: u64) -> Result<Value, Diagnostic> {
        let query =
            AssignReplicas { machine: self.0.clone(), computation_shape: computation_shape.to_owned(), replicas };
        Ok(Session::default().ask(query)?.json())
    }
}

impl MachineOptions {
    fn query(&self) -> OpenMachine {
        OpenMachine { slices: self.slices, generation: self.generation.clone(), ..OpenMachine::default() }
    }
}
