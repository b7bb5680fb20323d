// Generated from schema.json by scripts/generate.

import type {Shape} from "./types.js";

/**
 * Where facts come from.
 */
export type Origin = "measured" | "imported" | "simulated";
export type Severity = "error" | "warning" | "note";
/**
 * nvidia-smi's classes of path, and AMD's XGMI.
 */
export type LinkClass = `NV${number}` | `XGMI${number}` | "PIX" | "PXB" | "PHB" | "NODE" | "SYS";
export type TopologyReport = Topology | Route;
export type MeshReport = MeshShapes | Mesh;
export type AxisKind = "crosses_slices" | "single" | "on_chip" | "ring" | "line" | "split" | "device_order";
/**
 * How far the groups of GPUs reach, from best to worst.
 */
export type Level = "across_rails" | "nvlink_domain" | "pcie" | "rail";
export type NetworkKind = "InfiniBand" | "RoCE" | "EFA" | "Slingshot" | "TCPX" | "TCPXO";
/**
 * What is wrong or different about a host.
 */
export type Aspect =
  | "no_answer"
  | "host_problem"
  | "device_problem"
  | "port_down"
  | "gpu_count"
  | "tpu_count"
  | "gpu_model"
  | "gpu_memory"
  | "gpu_links"
  | "pcie_width"
  | "pcie_generation"
  | "driver"
  | "nic_count"
  | "network_rate"
  | "host_memory";
export type Operation = "all-reduce" | "all-gather" | "reduce-scatter" | "all-to-all";
/**
 * What takes the most time.
 */
export type Limit = ("latency" | "network") | "gpu_link" | "tpu_link";
/**
 * The fastest in the model. NCCL has its own tuning, and may choose another.
 */
export type Algorithm = ("ring" | "tree") | "nvls" | "nvls_tree" | "send_recv";
/**
 * Why a node is on its device, in the terms that people filter and count by.
 */
export type Reason =
  | "requested"
  | "caller"
  | "argument"
  | "no_kernel"
  | "kernel_priority"
  | "host_only"
  | "colocated"
  | "soft_placement"
  | "follows_input"
  | "follows_consumer"
  | "default"
  | "unknown"
  | "failed";
export type FixChange =
  | "soft_placement"
  | {
      machine: string;
    };
/**
 * What a node is to the call that made it.
 */
export type Role = "body" | "input" | "output" | "control";
export type Policy = ("single_device" | "multi_device") | "default";
export type Cause =
  | "xla_gpu_only"
  | "no_gpu"
  | "no_such_job"
  | "no_such_index"
  | "dtype"
  | "ib_disabled"
  | "no_verbs_library"
  | "no_ib_device"
  | "no_gdr_support"
  | "distance"
  | "p2p_disabled"
  | "behind"
  | "mismatch"
  | "silent"
  | "application"
  | "hardware"
  | "follow_up"
  | "too_large"
  | "other_process"
  | "fragmentation"
  | "full";
/**
 * From the least to the worst.
 */
export type Flaw = "shared_memory" | "no_gdr" | "far_adapter" | "sockets" | "failed";
/**
 * What a program was compiled for.
 */
export type Backend = "cpu" | "gpu" | "tpu";
export type CollectiveKind =
  | "all-reduce"
  | "all-gather"
  | "reduce-scatter"
  | "all-to-all"
  | "ragged-all-to-all"
  | "collective-permute"
  | "collective-broadcast"
  | "collective-reduce"
  | "send"
  | "recv"
  | "infeed"
  | "outfeed";
export type CollectiveScope = ("devices" | "host") | "slices";
export type LinkKind = "tpu_link" | "gpu_link" | "network";
export type ChangeKind = ("added" | "grew" | "shrank" | "removed") | "regrouped" | "uncounted";

/**
 * What a name or a listing may leave unsaid.
 */
export interface MachineOptions {
  /**
   * The number of TPU slices.
   */
  slices?: number;
  /**
   * The TPU generation, such as `v5e`, for a listing that does not tell it.
   */
  generation?: string;
  /**
   * The number of GPU hosts. A system or a listing of one host is repeated; of many hosts, the first are taken.
   */
  hosts?: number;
  /**
   * The GPUs' network, or the part of it that differs, like `8x400Gb/s InfiniBand`.
   */
  network?: string;
  /**
   * The GPUs of a full NVLink domain, such as 72, where the source does not tell it.
   */
  nvlinkDomain?: number;
}
export interface DevicesOptions {}
export interface LinksOptions {
  /**
   * The host to show, counting from 0. Without it, the first.
   */
  host?: number;
  /**
   * Show one GPU's nearest NIC and CPUs, or the path between two.
   */
  gpu?: string;
  /**
   * Pick the best-connected set of this many GPUs.
   */
  best?: number;
  /**
   * Show which GPU is which to nvidia-smi, CUDA and TensorFlow.
   */
  numbering?: boolean;
  /**
   * Show the numbering under this value of CUDA_VISIBLE_DEVICES.
   */
  cudaVisibleDevices?: string;
  /**
   * Show the numbering under this value of CUDA_DEVICE_ORDER: FASTEST_FIRST or PCI_BUS_ID.
   */
  cudaDeviceOrder?: "FASTEST_FIRST" | "PCI_BUS_ID";
}
export interface TopologyOptions {
  /**
   * Show the route between two devices instead, given by their ids.
   */
  route?: string;
  /**
   * Estimate the time to send this much along the route, like 16MiB.
   */
  size?: number | string;
}
/**
 * The options of `mesh`.
 */
export interface MeshOptions {
  /**
   * The axes' sizes, like 4,8 or data=4,model=-1; the last carries the most traffic. Without it, shapes are ranked.
   */
  shape?: Shape;
  /**
   * How the axes run across slices (across hosts for GPUs); the shape is then that of one.
   */
  dcnShape?: Shape;
  /**
   * JAX's `allow_split_physical_axes`.
   */
  splitPhysicalAxes?: boolean;
  /**
   * JAX's `contiguous_submeshes`.
   */
  contiguousSubmeshes?: boolean;
  /**
   * Search for a better layout than JAX's: fewer hops on TPUs, and heavy axes within NVLink domains on GPUs.
   */
  optimize?: boolean;
  /**
   * On GPUs, the axes that carry most, heaviest first. Without it, one named like `model`, then from the last.
   */
  heaviest?: string | string[];
  /**
   * Estimate collectives for an array of this size, like 32MiB.
   */
  size?: number | string;
  /**
   * Show the shard that each device holds of this array, like `bf16[8192,4096]`.
   */
  array?: string;
  /**
   * The array's element type. Without it, the one before the array's brackets, or float32.
   */
  dtype?: string;
  /**
   * The array's PartitionSpec, like data,None or (data,fsdp),model.
   */
  spec?: string;
  /**
   * Rank only the shapes with this many axes. Without it, those with 1 to 3.
   */
  axes?: number;
}
/**
 * The options of `cluster`.
 */
export interface ClusterOptions {
  /**
   * A built-in system, such as `dgx-h100`. A host with other or fewer GPUs, fewer links or less network is faulty.
   */
  expect?: string;
}
/**
 * The options of `collective`.
 */
export interface CollectiveOptions {
  /**
   * all-reduce (the default), all-gather, reduce-scatter or all-to-all.
   */
  op?: string;
  /**
   * The size as nccl-tests gives it, like 256MiB. Without it, 1 GiB and a table of sizes.
   */
  bytes?: number | string;
  /**
   * How many GPUs of each host take part. Without it, all.
   */
  gpusPerHost?: number;
  /**
   * A built-in machine to compare with, by default with as many devices.
   */
  versus?: string;
  /**
   * The hosts of the machine to compare with, which may be this one.
   */
  versusHosts?: number;
}
export interface AssignOptions {
  /**
   * The block that one replica takes: chips along x, y and z, and cores of each. Without it, 1,1,1,1.
   */
  computationShape?: Shape;
  /**
   * The number of replicas. Without it, 1.
   */
  replicas?: number;
}
/**
 * The options of `place`.
 */
export interface PlaceOptions {
  /**
   * Open this version of a folder or zip that has TensorFlow Serving's version folders. Without it, the highest.
   */
  modelVersion?: number | string;
  /**
   * Place the function behind this signature. If nothing is chosen, it is `serving_default` where there is one.
   */
  signature?: string;
  /**
   * Place this function of the library, as a `tf.function` call does.
   */
  function?: string;
  /**
   * Place the main graph, as a Session does.
   */
  mainGraph?: boolean;
  /**
   * The device that a function is called on, such as `GPU:1`. Without it, the best local one.
   */
  defaultDevice?: string;
  /**
   * Fail where a request cannot be met, as a bare Session does.
   */
  noSoftPlacement?: boolean;
  /**
   * Give the whole chain of reasons for this node.
   */
  explain?: string;
  /**
   * Check that every op is on this type of device, or on this device, and that the first call will not fail or stray.
   */
  expectOn?: string;
  /**
   * Ops or node names that the check lets pass; `*` stands for any text.
   */
  allow?: string[];
  /**
   * Show what inlining did to this call, or its body if it was not inlined.
   */
  call?: string;
  /**
   * What if that call had this policy: default, single_device or multi_device.
   */
  policy?: Policy;
  /**
   * What if that call asked for this device; the empty text stands for none.
   */
  callerDevice?: string;
  /**
   * Leave out the lists of nodes and calls.
   */
  summary?: boolean;
}
export interface ListOptions {
  /**
   * As for `place`.
   */
  modelVersion?: number;
}
export interface DiagnoseOptions {}
/**
 * The options of `program`.
 */
export interface ProgramOptions {
  /**
   * The mesh that it was compiled for, like data=2,model=4. A dump tells it.
   */
  shape?: Shape;
  /**
   * How the axes run across slices (across hosts for GPUs); the shape is then that of one.
   */
  dcnShape?: Shape;
  /**
   * JAX's `allow_split_physical_axes`.
   */
  splitPhysicalAxes?: boolean;
  /**
   * JAX's `contiguous_submeshes`.
   */
  contiguousSubmeshes?: boolean;
  /**
   * Search for the order of devices that is best for this program's traffic.
   */
  optimize?: boolean;
  /**
   * No collective may be of this kind, or of this kind along this axis, like all-gather:model or any:data.
   */
  forbid?: string[];
  /**
   * The most that a device may send in a step, like 2GiB.
   */
  maxBytes?: number | string;
}
export interface NameOptions {}
export interface ProbeOptions {
  /**
   * Buffer sizes, up to 256MiB. Without them, 4KiB,64KiB,1MiB,16MiB.
   */
  sizes?: string[];
}
export interface Devices {
  title: string;
  origin: Origin;
  /**
   * The platform that measured the machine, and why it was chosen.
   */
  platform?: ChosenPlatform;
  /**
   * `/job:J/replica:N/task:N/device:TYPE:N`, in which any part may be unset.
   */
  default_device: string | null;
  devices: Device[];
  network_cards?: NetworkCard[];
  /**
   * Hosts to which work cannot go as usual.
   */
  host_problems?: HostProblem[];
  /**
   * Hosts that differ from the majority.
   */
  outliers: Outlier[];
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
/**
 * Which platform the registry chose.
 */
export interface ChosenPlatform {
  name: string;
  /**
   * Follows "because".
   */
  reason: string;
}
export interface Device {
  /**
   * The full TensorFlow name.
   */
  name: string;
  type: string;
  /**
   * The device's size or, where only that is known, what a framework may use of it.
   */
  memory_bytes: number | null;
  /**
   * Like "9.0".
   */
  compute_capability: string | null;
  /**
   * What a framework says that it may use.
   */
  usable_memory_bytes: number | null;
  model: string | null;
  host: string | null;
  bus_id: string | null;
  uuid: string | null;
  numa_node: number | null;
  origin: Origin;
  problem: string | null;
  /**
   * Why a program would not get it.
   */
  hidden?: string;
  /**
   * What a program calls it, where that is not `name`.
   */
  program_name?: string;
  /**
   * GPUs that have the same cluster and clique are in one NVLink domain.
   */
  fabric_cluster_uuid?: string;
  fabric_clique_id?: number;
  /**
   * The rate of its NVLink-C2C to the CPU, one way.
   */
  c2c_bytes_per_second?: number;
}
export interface NetworkCard {
  name: string;
  host: string | null;
  bus_id: string | null;
  numa_node: number | null;
  problem: string | null;
}
export interface HostProblem {
  host: string;
  problem: string;
}
export interface Outlier {
  host: string;
  differences: string[];
}
/**
 * What went wrong, about what, and what to try next.
 */
export interface Diagnostic {
  severity: Severity;
  /**
   * A stable word for programs, such as `no_kernel`.
   */
  kind: string;
  /**
   * The node, device or file that it is about.
   */
  subject: string | null;
  /**
   * A short lower-case fact.
   */
  message: string;
  /**
   * Next steps, best first.
   */
  hints: string[];
}
/**
 * The lines of one file or paste that an answer uses.
 */
export interface LinesRead {
  /**
   * Set where there are several files.
   */
  file: string | null;
  /**
   * The first and the last line of each stretch that was used, counted from 1.
   */
  lines: [number, number][];
  /**
   * The number of other lines that are not blank.
   */
  unread: number;
}
export interface Links {
  /**
   * The host that is shown, counting from 0.
   */
  host: number;
  /**
   * One for each pair of GPUs.
   */
  links: Link[];
  gpus: Gpu[];
  nics: Nic[];
  best?: Best;
  /**
   * About the numbering, if that was asked for.
   */
  warnings?: Diagnostic[];
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
  /**
   * What is known of the GPU or the pair that the option `gpu` names, in words.
   */
  selection?: Description;
  /**
   * The GPU or the pair that the option `gpu` names.
   */
  selected?: Selected;
}
export interface Link {
  a: number;
  b: number;
  class: LinkClass | null;
  switched: boolean | null;
  /**
   * For XGMI: whether other GPUs forward the traffic. The class is then `XGMI0`.
   */
  indirect: boolean | null;
  peer_to_peer: boolean | null;
  nominal_bytes_per_second: number | null;
}
/**
 * These come with the numbering.
 */
export interface Gpu {
  /**
   * nvidia-smi's.
   */
  index: number;
  bus_id: string | null;
  numa_node: number | null;
  nearest_cpus: string | null;
  /**
   * Of those that have no problem.
   */
  nearest_nics: string[] | null;
  /**
   * The rate each way of its NVLink-C2C link to the CPU.
   */
  c2c_bytes_per_second: number | null;
  /**
   * Its NVLink fabric's cluster UUID and clique, with a dot between them.
   */
  nvlink_domain: string | null;
  problem: string | null;
  /**
   * Why a program started on the host would not get it.
   */
  hidden: string | null;
  visible?: boolean | null;
  cuda_ordinal?: number | null;
  /**
   * `/job:J/replica:N/task:N/device:TYPE:N`, in which any part may be unset.
   */
  tensorflow_name?: string | null;
}
export interface Nic {
  name: string;
  bus_id: string | null;
  problem: string | null;
}
export interface Best {
  /**
   * Ordinals, in order.
   */
  gpus: number[];
  /**
   * `None` if a link in the set is not known, or the set is one GPU.
   */
  worst_class: LinkClass | null;
  /**
   * False if the search stopped before it had ruled out every other set.
   */
  proven: boolean;
  /**
   * The value of `CUDA_VISIBLE_DEVICES`, which counts in PCI order, or for AMD GPUs in ROCm's.
   */
  cuda_visible_devices: string;
  /**
   * For AMD GPUs, what to put before a command.
   */
  rocm_environment?: string;
  /**
   * Which GPUs were left out and why, and what else bears on the choice.
   */
  remarks?: string[];
}
/**
 * A title and labelled facts.
 */
export interface Description {
  title: string;
  facts: [string, string][];
}
export interface Selected {
  gpus: number[];
  class?: LinkClass | null;
  /**
   * The steps from the first GPU to the second.
   */
  path?: string[] | null;
}
export interface Topology {
  /**
   * libtpu's name of the chip.
   */
  kind: string | null;
  /**
   * The chips of one slice.
   *
   * @minItems 3
   * @maxItems 3
   */
  bounds: [number, number, number];
  /**
   * @minItems 3
   * @maxItems 3
   */
  wrap: [boolean, boolean, boolean] | null;
  devices: TpuDevice[];
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
export interface TpuDevice {
  id: number;
  /**
   * @minItems 3
   * @maxItems 3
   */
  coords: [number, number, number];
  core_on_chip: number;
  process_index: number;
  slice_index: number;
}
export interface Route {
  /**
   * The ids of the two devices.
   *
   * @minItems 2
   * @maxItems 2
   */
  ends: [number, number];
  summary: string;
  /**
   * There are none between slices, or between GPUs.
   */
  hops: number | null;
  /**
   * Both ends are included.
   */
  chips: [number, number, number][];
  estimated_seconds: number | null;
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
/**
 * JAX's layouts of every shape of one slice that has no axis of size 1, best first.
 */
export interface MeshShapes {
  ok: boolean;
  shapes: RankedShape[];
  /**
   * How many slices the machine has.
   */
  slices: number;
  summary: string;
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
export interface RankedShape {
  shape: number[];
  /**
   * Whether JAX takes it only with `allow_split_physical_axes`.
   */
  needs_split: boolean;
  axes: MeshAxis[];
}
/**
 * The worst that the sends along one axis meet. `None` is what the source does not tell.
 */
export interface MeshAxis {
  /**
   * The axes of a ranked shape have none.
   */
  name?: string;
  size: number;
  kind: AxisKind;
  /**
   * The kind in words, such as "closed ring along x".
   */
  description: string;
  /**
   * The longest route within a slice. `None` where there is no torus.
   */
  max_hops: number | null;
  /**
   * The most routes on one directed link.
   */
  max_link_load: number | null;
  estimated_seconds?: Estimate;
  /**
   * For GPUs, where the source tells it: how far the worst group reaches.
   */
  level?: Level;
  /**
   * For GPUs, where the source tells it: the most NVLink domains that a group has GPUs in.
   */
  nvlink_domains?: number;
  /**
   * Whether any send stays within a host. If none does, there is no `worst_link` to know.
   */
  within_host?: boolean;
  worst_link?: LinkClass | null;
  /**
   * AMD's XGMI counts as NVLink.
   */
  leaves_nvlink_domain?: boolean | null;
  leaves_host?: boolean;
}
/**
 * Seconds for one mesh axis. `None` where there is no formula or no published rate.
 */
export interface Estimate {
  all_gather: number | null;
  reduce_scatter: number | null;
  all_reduce: number | null;
  all_to_all: number | null;
  /**
   * What the times rest on, or why they are unknown.
   */
  basis: string;
  /**
   * The factor by which they may be off, where measurements tell that. An all-to-all's may be larger.
   */
  may_be_off_by?: number;
}
/**
 * The layout that was asked for: JAX's, or with `optimize` ours.
 */
export interface Mesh {
  ok: boolean;
  /**
   * Flat, in row-major order of the mesh. GPUs and CPUs count through the hosts.
   */
  device_ids: number[];
  axes: MeshAxis[];
  python?: string;
  /**
   * For GPUs, the same layout as PyTorch's `DeviceMesh`.
   */
  pytorch?: string;
  error?: Diagnostic;
  /**
   * Shapes that JAX takes, nearest first, written as the one asked for was.
   */
  nearest_shapes?: string[];
  /**
   * The DCN shape that those need, where it is not the one asked for.
   */
  nearest_dcn_shape?: string;
  summary: string;
  /**
   * What was assumed, and what the figures do not say.
   */
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
  /**
   * JAX's own layout, beside an optimised one.
   */
  jax?: MeshLayout;
  /**
   * The size of the array that the estimates are for.
   */
  size_bytes?: number;
  sharding?: Sharding;
}
/**
 * A layout, or why there is none.
 */
export interface MeshLayout {
  ok: boolean;
  /**
   * Flat, in row-major order of the mesh. GPUs and CPUs count through the hosts.
   */
  device_ids: number[];
  axes: MeshAxis[];
  python?: string;
  /**
   * For GPUs, the same layout as PyTorch's `DeviceMesh`.
   */
  pytorch?: string;
  error?: Diagnostic;
  /**
   * Shapes that JAX takes, nearest first, written as the one asked for was.
   */
  nearest_shapes?: string[];
  /**
   * The DCN shape that those need, where it is not the one asked for.
   */
  nearest_dcn_shape?: string;
}
export interface Sharding {
  summary: string;
  /**
   * Why it cannot work: a dimension does not divide, or a shard is larger than a device's memory.
   */
  error: Diagnostic | null;
  dtype: string;
  shape: number[];
  shard_shape: number[];
  /**
   * Without the padding that XLA adds to fill its tiles.
   */
  shard_bytes: number;
  /**
   * What a program may use on the smallest device, if that is known for all of them.
   */
  memory_bytes: number | null;
  /**
   * For each shard, in the array's row-major order, its start and end in each dimension.
   */
  shards: [number, number][][];
  /**
   * The shard of each of `device_ids`.
   */
  device_shards: number[];
}
/**
 * The figures are those of a host of the commonest make. Rates are nominal and one way.
 */
export interface Cluster {
  /**
   * Whether no host is faulty or differs, as far as the source tells.
   */
  ok: boolean;
  title: string;
  origin: Origin;
  /**
   * Those that have GPUs, or all if none has.
   */
  hosts: number;
  gpus_per_host: number;
  gpu: string | null;
  /**
   * The GPUs of all hosts by their model, the commonest first.
   */
  models: ModelCount[];
  gpu_memory_bytes: number | null;
  /**
   * "NVLink" or "XGMI".
   */
  gpu_link: string | null;
  /**
   * All such links of one GPU together, where each GPU has the same.
   */
  gpu_link_bytes_per_second: number | null;
  /**
   * Whether they end on switches.
   */
  gpu_links_switched: boolean | null;
  /**
   * The GPUs of a full NVLink or XGMI domain. Of listed hosts, it is the largest that they show.
   */
  nvlink_domain: number | null;
  /**
   * The hosts of each domain, where any has several.
   */
  hosts_per_domain: number[];
  network: NetworkKind | null;
  /**
   * The adapters of the GPUs' network.
   */
  nics_per_host: number | null;
  nic_bytes_per_second: number | null;
  host_network_bytes_per_second: number | null;
  rails: number | null;
  /**
   * False where `rails` is assumed.
   */
  rails_stated: boolean;
  /**
   * All hosts, with those that have no GPU or gave no answer.
   */
  hosts_checked: number;
  /**
   * The hosts that are faulty or differ, and then those that gave no answer.
   */
  suspects: Suspect[];
  /**
   * Those to keep jobs off, as Slurm's `--exclude` takes them. It lacks any whose name the source does not tell.
   */
  exclude: string;
  /**
   * What the source does not tell of all hosts, or of some.
   */
  unchecked: string[];
  sources: Sources | null;
  /**
   * What the source does not tell, and what was assumed.
   */
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
export interface ModelCount {
  model: string | null;
  gpus: number;
}
export interface Suspect {
  host: string;
  /**
   * Its place among the machine's hosts. One that gave no answer has none.
   */
  index: number | null;
  /**
   * Its name in `exclude`.
   */
  node: string | null;
  /**
   * False if it only has more than the others.
   */
  is_worse: boolean;
  faults: HostFault[];
}
export interface HostFault {
  kind: Aspect;
  /**
   * Follows "has".
   */
  message: string;
  cost: string;
  fix: string;
}
/**
 * An address for each kind of fact.
 */
export interface Sources {
  /**
   * Their model and number.
   */
  gpus: string | null;
  memory: string | null;
  /**
   * NVLink or XGMI.
   */
  links: string | null;
  network: string | null;
}
/**
 * Every time is an estimate, for a collective alone on an idle machine.
 */
export interface Collective {
  op: Operation;
  title: string;
  /**
   * The hosts and the devices that take part.
   */
  hosts: number;
  devices: number;
  /**
   * "GPU" or "TPU".
   */
  device_type: string;
  /**
   * What the times rest on, or why they are unknown.
   */
  basis: string;
  bytes: number;
  seconds: number | null;
  /**
   * The size over the time.
   */
  algbw_bytes_per_second: number | null;
  /**
   * That, scaled as nccl-tests does.
   */
  busbw_bytes_per_second: number | null;
  limit: Limit | null;
  algorithm: Algorithm | null;
  /**
   * The factor by which the time may be off. Nothing is known of that for TPUs.
   */
  may_be_off_by: number | null;
  /**
   * The range that this gives. It stops at what the wires allow.
   *
   * @minItems 2
   * @maxItems 2
   */
  seconds_range: [number, number] | null;
  /**
   * From 1 KiB to 16 GiB. It is empty where times are unknown.
   */
  sweep: SizeEstimate[];
  versus?: Curve;
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
export interface SizeEstimate {
  bytes: number;
  seconds: number | null;
  /**
   * The size over the time.
   */
  algbw_bytes_per_second: number | null;
  /**
   * That, scaled as nccl-tests does.
   */
  busbw_bytes_per_second: number | null;
  limit: Limit | null;
  algorithm: Algorithm | null;
  /**
   * The factor by which the time may be off. Nothing is known of that for TPUs.
   */
  may_be_off_by: number | null;
  /**
   * The range that this gives. It stops at what the wires allow.
   *
   * @minItems 2
   * @maxItems 2
   */
  seconds_range: [number, number] | null;
}
/**
 * The estimates for one machine.
 */
export interface Curve {
  title: string;
  /**
   * The hosts and the devices that take part.
   */
  hosts: number;
  devices: number;
  /**
   * "GPU" or "TPU".
   */
  device_type: string;
  /**
   * What the times rest on, or why they are unknown.
   */
  basis: string;
  bytes: number;
  seconds: number | null;
  /**
   * The size over the time.
   */
  algbw_bytes_per_second: number | null;
  /**
   * That, scaled as nccl-tests does.
   */
  busbw_bytes_per_second: number | null;
  limit: Limit | null;
  algorithm: Algorithm | null;
  /**
   * The factor by which the time may be off. Nothing is known of that for TPUs.
   */
  may_be_off_by: number | null;
  /**
   * The range that this gives. It stops at what the wires allow.
   *
   * @minItems 2
   * @maxItems 2
   */
  seconds_range: [number, number] | null;
  /**
   * From 1 KiB to 16 GiB. It is empty where times are unknown.
   */
  sweep: SizeEstimate[];
}
export interface Assignment {
  ok: boolean;
  /**
   * By replica, then logical core: the chip's x, y and z, and the core on it.
   */
  core_assignment: [number, number, number, number][][];
  error: Diagnostic | null;
  summary: string;
  /**
   * The same cores as devices.
   */
  devices: TpuDevice[][];
  notes: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
}
export interface Placement {
  ok: boolean;
  headline: string;
  /**
   * What was placed.
   */
  entry: string;
  default_device: string | null;
  /**
   * An object of counts by name, in this order.
   */
  counts: {
    [k: string]: number;
  };
  unplaced: number;
  cpu_ops: CpuOps[];
  /**
   * The first is the one at which TensorFlow stops.
   */
  errors: Problem[];
  warnings: Problem[];
  /**
   * Which file of a folder or zip was opened, if there was a choice.
   */
  opened?: OpenedFile;
  /**
   * That choice in words, and what is doubtful about the machine.
   */
  notes?: Diagnostic[];
  /**
   * The lines that were used of each listing.
   */
  read?: LinesRead[];
  transfers: Transfers[];
  explain?: Step[];
  compare?: Comparison;
  expect_on?: Expected;
  call?: CallWithNodes;
  what_if?: Comparison;
  /**
   * The body of `call`, if it was not inlined.
   */
  body?: Placement;
  /**
   * So many items, and how to make each.
   */
  nodes?: PlacedNode[];
  /**
   * So many items, and how to make each.
   */
  calls?: Call[];
  /**
   * The functions of each `If`, `Case` and `While` that is not lowered, if there is any.
   */
  branches?: Call[];
}
export interface CpuOps {
  reason: Reason;
  count: number;
  /**
   * An object of counts by name, in this order.
   */
  ops: {
    [k: string]: number;
  };
}
export interface Problem {
  severity: Severity;
  kind: string;
  node: string | null;
  message: string;
  /**
   * Fixes, best first. Those that were tried say so.
   */
  hints: string[];
  /**
   * Those of the tried fixes that are a change of options.
   */
  fixes: Fix[];
  /**
   * The rest of the tried fixes.
   */
  other_fixes: OtherFix[];
  /**
   * How many nodes have this problem.
   */
  count: number;
  /**
   * A few more of them.
   */
  others: string[];
  /**
   * The member of a colocation group that causes a conflict.
   */
  culprit: string | null;
  /**
   * The nodes that lead to the culprit, each with what ties it to the next.
   */
  path: Step[];
}
/**
 * A fix that was tried, and that a user can try too.
 */
export interface Fix {
  /**
   * It is among the problem's hints too.
   */
  text: string;
  change: FixChange;
}
/**
 * A fix that was tried, and that changes a cluster or the model.
 */
export interface OtherFix {
  /**
   * It is among the problem's hints too.
   */
  text: string;
  /**
   * How many CPUs and GPUs each task must have at least.
   *
   * @minItems 2
   * @maxItems 2
   */
  each_task: [number, number] | null;
  /**
   * Code that makes the change to the model.
   */
  python: string | null;
}
/**
 * One link of a chain of reasons, or of the path to a culprit.
 */
export interface Step {
  /**
   * Its place in the list of nodes. A culprit's path has none, because it may lie inside a call.
   */
  node: number | null;
  name: string;
  /**
   * A short label, like `GPU:1`.
   */
  device: string | null;
  text: string;
}
/**
 * Which of several files was opened.
 */
export interface OpenedFile {
  /**
   * Its path in the folder or zip.
   */
  path: string;
  /**
   * The number of its version folder.
   */
  version: number | null;
  /**
   * Every version of that model, highest first.
   */
  versions: number[];
}
export interface Transfers {
  from: string;
  to: string;
  count: number;
  bytes: number;
  unsized: number;
  /**
   * So many items, and how to make each.
   */
  copies: Copy[];
}
export interface Copy {
  source: string;
  output: number;
  target: string;
  from: string;
  to: string;
  type: string;
  bytes: number | null;
  /**
   * False where an unknown dimension was counted as 1.
   */
  exact: boolean;
}
export interface Comparison {
  ok: boolean;
  headline: string;
  /**
   * An object of counts by name, in this order.
   */
  counts: {
    [k: string]: number;
  };
  /**
   * So many items, and how to make each.
   */
  moved: Moved[];
  /**
   * So many items, and how to make each.
   */
  added: PlacedNode[];
  /**
   * So many items, and how to make each.
   */
  new_copies: Copy[];
  gone_copies: number;
  new_errors: Problem[];
  fixed_errors: Problem[];
}
export interface Moved {
  name: string;
  op: string;
  from: string | null;
  to: string | null;
  reason: Reason;
  why: string;
}
export interface PlacedNode {
  name: string;
  op: string;
  device: string | null;
  reason: Reason;
  why: string;
  written_request?: string;
  /**
   * After the callers' policies.
   */
  request?: string;
  /**
   * An index into `calls`.
   */
  call?: number;
  role?: Role;
}
export interface Expected {
  met: boolean;
  device: string;
  /**
   * So many items, and how to make each.
   */
  offenders: PlacedNode[];
  /**
   * What would fail or stray at the first call.
   */
  hazards: Problem[];
  allowed: number;
  unused: string[];
}
export interface CallWithNodes {
  name: string;
  function: string;
  op: string;
  policy: Policy;
  /**
   * The fact that decided the policy.
   */
  policy_reason: string;
  inlined: boolean;
  not_inlined_reason: string | null;
  /**
   * The call's device in the file, and after its own callers' policies.
   */
  written_request: string;
  request: string;
  parent: number | null;
  /**
   * The call itself if it stayed, else its stand-in.
   */
  node: number | null;
  nodes: PlacedNode[];
}
export interface Call {
  name: string;
  function: string;
  op: string;
  policy: Policy;
  /**
   * The fact that decided the policy.
   */
  policy_reason: string;
  inlined: boolean;
  not_inlined_reason: string | null;
  /**
   * The call's device in the file, and after its own callers' policies.
   */
  written_request: string;
  request: string;
  parent: number | null;
  /**
   * The call itself if it stayed, else its stand-in.
   */
  node: number | null;
}
export interface ModelInfo {
  name: string;
  format: string;
  main_graph_nodes: number;
  signatures: SignatureInfo[];
  functions: FunctionInfo[];
  default_signature: string | null;
  /**
   * Which file of a folder or zip was opened, if there was a choice.
   */
  opened?: OpenedFile;
  /**
   * That choice in words.
   */
  notes?: Diagnostic[];
}
export interface SignatureInfo {
  key: string;
  /**
   * There is none where the signature stands for the main graph.
   */
  function: string | null;
}
export interface FunctionInfo {
  name: string;
  nodes: number;
}
/**
 * What a pasted error or log shows.
 */
export interface Diagnosis {
  /**
   * The problems. Errors come first, in the order of the text, and each is followed by those that follow from it.
   */
  findings: Finding[];
  /**
   * From a log of NCCL or RCCL, in the order in which they first appear.
   */
  communicators: Communicator[];
  /**
   * What a job's log covers.
   */
  job?: Coverage;
  /**
   * From a placement log: how many ops each device got.
   */
  placements: {
    [k: string]: number;
  };
  /**
   * From a placement log that names op types: each device's commonest, with how many it got of each.
   */
  commonest_ops: {
    [k: string]: [string, number][];
  };
  /**
   * How many messages went unread because the limit on different findings was reached.
   */
  omitted: number;
  /**
   * The same as `omitted`.
   */
  left_out: number;
  /**
   * How many lines of a placement log were not counted because the limit on devices was reached.
   */
  omitted_placements: number;
  /**
   * The lines that the answer rests on, for each text.
   */
  read: LinesRead[];
  /**
   * What is missing or cut short, and unread lines that look like errors or listings.
   */
  notes: Diagnostic[];
}
/**
 * One problem, with its repeats. What the text does not show is `null` or absent.
 */
export interface Finding {
  /**
   * A stable word for programs, such as `no_kernel`.
   */
  kind: string;
  /**
   * The node that the message blames.
   */
  node: string | null;
  /**
   * The device that could not be used, or XLA's, such as `XLA_GPU_JIT`, or a platform, such as `CUDA`.
   */
  requested: string | null;
  /**
   * The devices that the text lists as present; for `no_kernel`, their types.
   */
  available: string[] | null;
  /**
   * The op types that lack a kernel.
   */
  culprit_ops: string[];
  /**
   * The cause, for a person.
   */
  message: string;
  /**
   * Fixes, best first.
   */
  hints: string[];
  severity: Severity;
  /**
   * Which of the causes of its kind it has, where the text shows that.
   */
  cause: Cause | null;
  /**
   * The data type that has no kernel or cannot leave the host, such as `DT_INT32`.
   */
  dtype?: string;
  /**
   * The resource that an op cannot reach.
   */
  resource?: string;
  /**
   * The two devices that differ, in the order of the text.
   *
   * @minItems 2
   * @maxItems 2
   */
  devices?: [string, string];
  /**
   * The platforms that a module was exported for, or the compute capabilities that a build has code for.
   */
  built_for?: string[];
  /**
   * How many devices or slices the mesh was given, or how many dimensions an array has.
   */
  have?: number;
  /**
   * How many dimensions the names of a mesh, or a partition spec, call for.
   */
  needs?: number;
  /**
   * The mesh axis that a partition spec must not name as it does.
   */
  axis?: string;
  /**
   * The axes that the mesh has.
   */
  axes?: string[];
  /**
   * The size of the mesh axis that no physical axes multiply to.
   */
  axis_size?: number;
  /**
   * The mesh's shape, the physical axes that are left, the box around the chips, or an array's shape.
   */
  shape?: number[];
  /**
   * The empty places in the box around the chips.
   */
  missing?: [number, number, number][];
  /**
   * The two lists of device ids that differ.
   *
   * @minItems 2
   * @maxItems 2
   */
  ids?: [number[], number[]];
  /**
   * The first position, from 0, at which two orders of the same devices differ.
   */
  first_difference?: number;
  /**
   * How often the text has it.
   */
  count: number;
  /**
   * The line where it first is, from 1.
   */
  line: number;
  /**
   * The problem in a few words that need no subject.
   */
  summary: string;
  /**
   * Other nodes or resources that its repeats name; at most 20.
   */
  also_for?: string[];
  /**
   * Chips or a mesh on which the problem can be looked at.
   */
  target?: Target;
  /**
   * The text that `line` is in, where there are several.
   */
  file?: string;
  /**
   * The lines that show it best; at most 8.
   */
  evidence?: Evidence[];
  /**
   * The index of the finding that it probably follows from.
   */
  follows?: number;
  /**
   * The hosts that have it, or that report it.
   */
  hosts?: string[];
  /**
   * The ranks that have it, timed out or are absent, ascending.
   */
  ranks?: number[];
  /**
   * The launcher's tasks that printed it, where the text gives no rank.
   */
  tasks?: number[];
  /**
   * The ranks that are behind, differ or are silent, numbered as in their process group.
   */
  suspects?: number[];
  /**
   * The ranks to look at first, numbered as in the whole job. They leave out suspects that were only waiting too.
   */
  first_suspects?: number[];
  /**
   * The ranks that timed out, numbered as in the whole job, where that differs from `ranks`.
   */
  job_ranks?: number[];
  /**
   * The host to look at first.
   */
  suspect?: string;
  /**
   * Whether `ranks` and `suspects` count within a part of the job, so that they are not those of a communicator.
   */
  in_subgroup?: boolean;
  /**
   * The number and the kind of the collective that most ranks timed out in, or the one that a benchmark ran.
   */
  seq?: number;
  op?: string;
  /**
   * The addresses that could not be reached, and the hosts that printed one as their own.
   */
  peers?: string[];
  peer_hosts?: string[];
  interfaces?: string[];
  adapters?: string[];
  networks?: string[];
  versions?: string[];
  bus_ids?: string[];
  segment_bytes?: number;
  /**
   * The status of the first failed RDMA transfer.
   */
  status?: number;
  /**
   * How many ranks there should be or a benchmark lists, or the length of an array's dimension.
   */
  size?: number;
  joined?: number;
  /**
   * The number of a benchmark's rows, its best bus bandwidth and the mean that it prints, in GB/s.
   */
  rows?: number;
  peak_busbw?: number;
  peak_bytes?: number;
  avg_busbw?: number;
  /**
   * A benchmark's rows, by size.
   */
  measured?: Measured[];
  /**
   * The bus bandwidth at its largest size, over the estimate.
   */
  share_of_estimate?: number;
  runs?: number;
  wrong?: number;
  /**
   * The GPU's compute capability, such as "12.0".
   */
  capability?: string;
  /**
   * The newest CUDA that the driver serves.
   */
  driver_cuda?: string;
  kernel_version?: string;
  library_version?: string;
  libraries?: string[];
  /**
   * The number of an Xid.
   */
  code?: number;
  /**
   * The process that holds the TPU.
   */
  pid?: number;
  dimension?: number;
  divisor?: number;
  /**
   * "gpu", "hbm" or "vmem".
   */
  memory?: string;
  requested_bytes?: number;
  capacity_bytes?: number;
  free_bytes?: number;
  /**
   * In tensors.
   */
  allocated_bytes?: number;
  /**
   * Reserved by the allocator, but in no tensor.
   */
  cached_bytes?: number;
  /**
   * All that the process holds, with its CUDA context and NCCL's buffers.
   */
  process_bytes?: number;
}
/**
 * Hardware or a mesh that a text names, in the form that the other questions take.
 */
export interface Target {
  /**
   * What opening it does, for a person.
   */
  label: string;
  /**
   * A listing of devices.
   */
  listing: string | null;
  /**
   * The name of a built-in machine.
   */
  source: string | null;
  /**
   * The shape of a mesh, such as `2,64`.
   */
  mesh: string | null;
}
/**
 * A line, and what it shows.
 */
export interface Evidence {
  /**
   * Set where there are several texts.
   */
  file: string | null;
  line: number;
  fact: string;
}
/**
 * One size of a benchmark.
 */
export interface Measured {
  bytes: number;
  /**
   * In GB/s, the better of in place and out of place.
   */
  busbw: number;
  /**
   * The estimate for the machine that was given, in GB/s.
   */
  estimated_busbw: number | null;
}
/**
 * Ranks that run collectives together. What the text does not show is `null`.
 */
export interface Communicator {
  /**
   * NCCL's `commId`.
   */
  id: string | null;
  size: number | null;
  /**
   * How many ranks printed `Init COMPLETE`.
   */
  ready: number;
  /**
   * The library's version, if the text has only one.
   */
  version: string | null;
  /**
   * Such as "IB" or "Socket", if its ranks agree.
   */
  network: string | null;
  /**
   * Those that printed a line of their own, by rank.
   */
  ranks: Rank[];
  /**
   * One for each channel. One that the log cuts short is completed if its connections leave no doubt.
   */
  rings: number[][];
  /**
   * The channel of each ring.
   */
  channels: number[];
  /**
   * By `from`, `to` and `transport`.
   */
  connections: Connection[];
  /**
   * Whether the log gives no id to tell it from others of its size, so that its ranks were matched by their hosts.
   */
  is_guessed: boolean;
}
export interface Rank {
  rank: number;
  host: string | null;
  pid: number | null;
  bus_id: string | null;
  /**
   * nvidia-smi's number of its GPU.
   */
  gpu: number | null;
  /**
   * On the machine that was given: the index of its host, and the number of its GPU.
   *
   * @minItems 2
   * @maxItems 2
   */
  seat?: [number, number];
}
export interface Connection {
  from: number;
  to: number;
  /**
   * "P2P", "SHM", or "NET/" and the network's name.
   */
  transport: string;
  /**
   * For a network, whether either end uses GPUDirect RDMA.
   */
  gdr: boolean | null;
  /**
   * The adapters or interfaces of the sender and the receiver, as far as the log names them.
   *
   * @minItems 2
   * @maxItems 2
   */
  adapters?: [string | null, string | null];
  /**
   * What a finding holds against it.
   */
  flaw?: Flaw;
}
/**
 * How much of a job its log shows.
 */
export interface Coverage {
  /**
   * The hosts that NCCL's lines name.
   */
  hosts: number;
  /**
   * The ranks of the largest communicator that printed a line, and its size.
   */
  ranks: number;
  size: number | null;
}
/**
 * A compiled program. All bytes are those of one device, but for those of links.
 */
export interface ProgramReport {
  /**
   * False if it does not fit, if JAX refuses its mesh, or if a check is not met.
   */
  ok: boolean;
  summary: string;
  /**
   * The module's.
   */
  name: string;
  compiled_for: Backend | null;
  /**
   * Of one slice, for a program that a TPU's compiler made for several.
   */
  device_count: number;
  mesh: ProgramAxis[] | null;
  /**
   * The id of the device at each position of the mesh.
   */
  device_ids: number[] | null;
  /**
   * What a device sends to others in one run. A loop without a count is taken to run once.
   */
  sent_bytes: number;
  collectives: ProgramCollective[];
  parameters: ProgramParameter[];
  outputs: ProgramArray[];
  memory: ProgramMemory;
  /**
   * How it lands on the machine that was given.
   */
  layout: ProgramLayout | null;
  checks: ProgramCheck[];
  /**
   * From the program that it was compared with, the largest first.
   */
  changes: ProgramChange[] | null;
  /**
   * What looks wrong. Each is about a line of Python, where one is known.
   */
  findings: Diagnostic[];
  /**
   * What the text hides, and what was assumed.
   */
  notes: Diagnostic[];
}
export interface ProgramAxis {
  name: string;
  size: number;
}
/**
 * One instruction that communicates. All bytes are those of one device.
 */
export interface ProgramCollective {
  name: string;
  kind: CollectiveKind;
  scope: CollectiveScope;
  /**
   * Positions in the mesh, in row-major order.
   */
  groups: number[][] | null;
  /**
   * Each is a sender and a receiver.
   */
  pairs: number[][] | null;
  /**
   * The mesh axes along which its members differ.
   */
  axes: string[] | null;
  operand_bytes: number;
  result_bytes: number;
  /**
   * What a device sends to others in one execution, by a ring or a direct exchange.
   */
  sent_bytes: number;
  /**
   * In one run, with every branch taken. It is `null` in a loop whose count the text does not fix.
   */
  executions: number | null;
  in_loop: boolean;
  conditional: boolean;
  source: SourceLine | null;
  /**
   * JAX's path to the op that needed it.
   */
  op_name: string | null;
  /**
   * For one execution, on the machine that was given.
   */
  estimated_seconds: number | null;
}
/**
 * A line of Python.
 */
export interface SourceLine {
  file: string;
  line: number;
  /**
   * The text of older releases of JAX does not tell it.
   */
  function: string | null;
}
export interface ProgramParameter {
  /**
   * As JAX names the argument.
   */
  name: string | null;
  dtype: string;
  /**
   * What one device holds.
   */
  shard_shape: number[];
  /**
   * The whole array's.
   */
  shape: number[] | null;
  /**
   * For each dimension, the mesh axes that split it, major first.
   */
  spec: string[][] | null;
  /**
   * On one device, with the padding of its layout.
   */
  bytes: number;
  /**
   * Whether it is a parameter and an output in one buffer.
   */
  donated: boolean;
  /**
   * Whether it lies in the host's memory, and so counts for none of the device's.
   */
  on_host: boolean;
  /**
   * The first line that uses it.
   */
  source: SourceLine | null;
}
export interface ProgramArray {
  dtype: string;
  /**
   * What one device holds.
   */
  shard_shape: number[];
  /**
   * The whole array's.
   */
  shape: number[] | null;
  /**
   * For each dimension, the mesh axes that split it, major first.
   */
  spec: string[][] | null;
  /**
   * On one device, with the padding of its layout.
   */
  bytes: number;
  /**
   * Whether it is a parameter and an output in one buffer.
   */
  donated: boolean;
  /**
   * Whether it lies in the host's memory, and so counts for none of the device's.
   */
  on_host: boolean;
}
/**
 * Of one device.
 */
export interface ProgramMemory {
  argument_bytes: number;
  output_bytes: number;
  /**
   * The arguments whose buffers the outputs take over.
   */
  alias_bytes: number;
  /**
   * Only a dump tells it.
   */
  temp_bytes: number | null;
  /**
   * What a program may use on the machine's smallest device.
   */
  device_bytes: number | null;
  fits: boolean | null;
}
export interface ProgramLayout {
  /**
   * Such as `v5e:4x4` or `16 GPUs`.
   */
  machine: string;
  /**
   * Of all the collectives that have a time, one after another and with no overlap with computation.
   */
  estimated_seconds: number | null;
  /**
   * How many collectives have no time.
   */
  untimed: number;
  /**
   * Whether the order of the devices is ours rather than JAX's.
   */
  optimized: boolean;
  /**
   * The same time in JAX's order, beside an optimised one.
   */
  jax_estimated_seconds: number | null;
  /**
   * What each link carries in one run.
   */
  links: LinkTraffic[];
  /**
   * Builds the mesh in this order.
   */
  python: string | null;
}
/**
 * What one link carries in one direction.
 */
export interface LinkTraffic {
  kind: LinkKind;
  /**
   * A device's id. A chip goes by its first device.
   */
  from: number;
  /**
   * Only a TPU's link has one end.
   */
  to: number | null;
  bytes: number;
}
export interface ProgramCheck {
  /**
   * The option that asked for it.
   */
  option: string;
  met: boolean;
  message: string;
}
/**
 * The collectives of one kind that one line causes.
 */
export interface ProgramChange {
  change: ChangeKind;
  kind: CollectiveKind;
  /**
   * In the new program, or else in the old one.
   */
  source: SourceLine | null;
  /**
   * JAX's path to the op that causes most of them.
   */
  op_name: string | null;
  /**
   * What a device sends for them in one run.
   */
  old_bytes: number;
  new_bytes: number;
}
/**
 * A part that is not set is `null`.
 */
export interface Name {
  valid: boolean;
  job: string | null;
  replica: number | null;
  task: number | null;
  type: string | null;
  id: number | null;
  /**
   * `/job:J/replica:N/task:N/device:TYPE:N`, in which any part may be unset.
   */
  canonical: string | null;
  error: Diagnostic | null;
}
export interface Probes {
  /**
   * One for each device and size.
   */
  probes: Probe[];
  runtime_version: string;
  /**
   * The platform that made the probes, and why it was chosen.
   */
  platform: ChosenPlatform | null;
  /**
   * A warning for each device that cannot be probed, and an error for each whose probe failed.
   */
  problems: Diagnostic[];
}
export interface Probe {
  /**
   * `/job:J/replica:N/task:N/device:TYPE:N`, in which any part may be unset.
   */
  device: string;
  bytes: number;
  /**
   * Whether every buffer came back as it was sent.
   */
  verified: boolean;
  transfers: number;
  /**
   * Medians over bursts that fill the queue.
   */
  infeed_bytes_per_second: number;
  outfeed_bytes_per_second: number;
  /**
   * Medians for one buffer through an empty queue.
   */
  infeed_latency_seconds: number;
  outfeed_latency_seconds: number;
  link: string | null;
  nominal_bytes_per_second: number | null;
  method: string;
}
