// Each function resolves to what the command of the same name prints with `--json`. `null` means "not known".

/** Text, or the bytes of a file. */
export type Content = string | Uint8Array | ArrayBuffer | Blob;

/** A built-in name such as "v5p-128" or "cpu=1,gpu=2", a listing, or several listings about one machine. */
export type Source = Content | Content[];

/** Like "4,8", "data=4,model=-1" or [4, 8]. */
export type Shape = string | number | number[];

export interface Diagnostic {
  severity: Severity;
  kind: string;
  subject: string | null;
  message: string;
  hints: string[];
}

export type Severity = "error" | "warning" | "note";

/** What a call rejects with where the command line exits with status 2. "This cannot work" is an answer, with `ok: false`. */
export class InputError extends Error {
  constructor(diagnostic: Diagnostic);
  kind: string;
  hints: string[];
}

export interface MachineOptions {
  /** The number of TPU slices. */
  slices?: number;
  /** The TPU generation, for a listing that does not tell it. */
  generation?: string;
}

// devices

export function devices(source: Source, options?: MachineOptions): Promise<Devices>;

export type Origin = "measured" | "imported" | "simulated";

export interface Devices {
  title: string;
  origin: Origin;
  default_device: string | null;
  devices: Device[];
  /** Hosts that differ from the majority. */
  outliers: { host: string; differences: string[] }[];
  notes: Diagnostic[];
}

export interface Device {
  /** The full TensorFlow name. */
  name: string;
  type: string;
  memory_bytes: number | null;
  /** Like "9.0". */
  compute_capability: string | null;
  /** What a framework says that it may use. */
  usable_memory_bytes: number | null;
  model: string | null;
  host: string | null;
  bus_id: string | null;
  uuid: string | null;
  numa_node: number | null;
  origin: Origin;
  problem: string | null;
}

// links

export function links(source: Source, options?: LinksOptions): Promise<Links>;

export interface LinksOptions extends MachineOptions {
  host?: number;
  /** Pick the best-connected set of this many GPUs. */
  best?: number;
  numbering?: boolean;
  cudaVisibleDevices?: string;
  cudaDeviceOrder?: "FASTEST_FIRST" | "PCI_BUS_ID";
}

export type LinkClass = `NV${number}` | `XGMI${number}` | "PIX" | "PXB" | "PHB" | "NODE" | "SYS";

export interface Links {
  links: { a: number; b: number; class: LinkClass | null; switched: boolean | null; nominal_bytes_per_second: number | null }[];
  gpus: Gpu[];
  best?: { gpus: number[]; worst_class: LinkClass | null; proven: boolean; cuda_visible_devices: string };
  warnings?: Diagnostic[];
}

export interface Gpu {
  /** nvidia-smi's. */
  index: number;
  bus_id: string | null;
  numa_node: number | null;
  nearest_cpus: string | null;
  nearest_nics: string[] | null;
  /** These three come with `numbering` and the CUDA variables. */
  visible?: boolean | null;
  cuda_ordinal?: number | null;
  tensorflow_name?: string | null;
}

// topology

export function topology(source: Source, options?: MachineOptions): Promise<Topology>;

export type XYZ<T = number> = [x: T, y: T, z: T];

export interface Topology {
  /** libtpu's name of the chip. */
  kind: string | null;
  /** The chips of one slice. */
  bounds: XYZ;
  wrap: XYZ<boolean> | null;
  devices: { id: number; coords: XYZ; core_on_chip: number; process_index: number; slice_index: number }[];
}

// mesh

export function mesh(source: Source, options: MeshOptions): Promise<Mesh>;
/** Without a shape it ranks those that fit. */
export function mesh(source: Source, options?: MachineOptions): Promise<MeshShapes>;

export interface MeshOptions extends MachineOptions {
  shape: Shape;
  dcnShape?: Shape;
  splitPhysicalAxes?: boolean;
  contiguousSubmeshes?: boolean;
  optimize?: boolean;
  /** Estimate collectives for an array of this size: bytes, or like "32MiB". */
  size?: number | string;
  /** Shard this array, like "bf16[8192,4096]". */
  array?: string;
  /** Its PartitionSpec, like "data,None". */
  spec?: string;
}

export interface MeshLayout {
  ok: boolean;
  /** Flat, in row-major order of the mesh. */
  device_ids: number[];
  axes: MeshAxis[];
  python?: string;
  error?: Diagnostic | null;
  nearest_shapes?: string[] | null;
}

export interface Mesh extends MeshLayout {
  summary: string;
  notes: Diagnostic[];
  /** JAX's own layout, with `optimize`. */
  jax?: MeshLayout;
  sharding?: Sharding;
}

export interface MeshAxis {
  name?: string;
  size: number;
  max_hops: number | null;
  max_link_load: number | null;
  kind: "single" | "on_chip" | "ring" | "line" | "split" | "crosses_slices" | "device_order";
  /** These three are for GPUs and CPUs. */
  worst_link?: LinkClass | null;
  leaves_nvlink_domain?: boolean | null;
  leaves_host?: boolean;
  estimated_seconds?: Record<"all_gather" | "reduce_scatter" | "all_reduce" | "all_to_all", number | null> & { basis: string };
}

export interface Sharding {
  dtype: string;
  shard_shape: number[];
  shard_bytes: number;
  memory_bytes: number | null;
  /** For each shard, its range in each dimension. */
  shards: [start: number, end: number][][];
  /** The shard of each of `device_ids`. */
  device_shards: number[];
  error: Diagnostic | null;
}

export interface MeshShapes {
  ok: boolean;
  shapes: { shape: number[]; needs_split: boolean; axes: MeshAxis[] }[];
}

// assign

export function assign(source: Source, options?: AssignOptions): Promise<Assignment>;

export interface AssignOptions extends MachineOptions {
  computationShape?: Shape;
  replicas?: number;
}

export interface Assignment {
  ok: boolean;
  /** By replica, then logical core. */
  core_assignment: [x: number, y: number, z: number, core: number][][];
  error: Diagnostic | null;
}

// place

export function place(model: Content, options: PlaceOptions & { summary?: false }): Promise<Placement>;
export function place(model: Content, options: PlaceOptions): Promise<PlacementSummary>;

export type Policy = "default" | "single_device" | "multi_device";

export type Reason =
  | "requested" | "caller" | "argument" | "no_kernel" | "kernel_priority" | "host_only" | "colocated" | "soft_placement"
  | "follows_input" | "follows_consumer" | "default" | "unknown" | "failed";

export interface PlaceOptions extends MachineOptions {
  devices: Source;
  signature?: string;
  function?: string;
  mainGraph?: boolean;
  defaultDevice?: string;
  noSoftPlacement?: boolean;
  /** Leave out `nodes` and `calls`. */
  summary?: boolean;
  /** A node's name. */
  explain?: string;
  compare?: Source;
  expectOn?: string;
  allow?: string[];
  /** A call's name. With `policy` or `callerDevice` it is a what-if. */
  call?: string;
  policy?: Policy;
  callerDevice?: string;
}

export interface PlacementSummary {
  ok: boolean;
  headline: string;
  entry: string;
  default_device: string | null;
  counts: Record<string, number>;
  unplaced: number;
  cpu_ops: { reason: Reason; count: number; ops: Record<string, number> }[];
  /** The first is the one at which TensorFlow stops. */
  errors: Problem[];
  warnings: Problem[];
  transfers: { from: string; to: string; count: number; bytes: number; unsized: number; copies: Copy[] }[];
  explain?: Step[];
  compare?: Comparison;
  expect_on?: { met: boolean; device: string; offenders: PlacedNode[]; allowed: number; unused: string[] };
  call?: Call & { nodes: PlacedNode[] };
  what_if?: Comparison;
  /** The body of `call`, if it was not inlined. */
  body?: PlacementSummary & Partial<Pick<Placement, "nodes" | "calls">>;
}

export interface Placement extends PlacementSummary {
  nodes: PlacedNode[];
  calls: Call[];
}

export interface PlacedNode {
  name: string;
  op: string;
  device: string | null;
  reason: Reason;
  why: string;
  written_request?: string;
  /** After the callers' policies. */
  request?: string;
  /** An index into `calls`. */
  call?: number;
  role?: "body" | "input" | "output" | "control";
}

export interface Call {
  name: string;
  function: string;
  op: string;
  policy: Policy;
  policy_reason: string;
  inlined: boolean;
  not_inlined_reason: string | null;
  written_request: string;
  request: string;
  /** Indices into `calls` and `nodes`. */
  parent: number | null;
  node: number | null;
}

export interface Problem {
  severity: Severity;
  kind: string;
  node: string | null;
  message: string;
  hints: string[];
  /** Changes that were tried, and work. */
  fixes: Fix[];
  /** How many alike were folded into this one, and a few of their nodes. */
  count: number;
  others: string[];
  culprit: string | null;
  path: Step[];
}

export interface Fix {
  text: string;
  change: "soft_placement" | { machine: string };
}

export interface Step {
  node: number | null;
  name: string;
  device: string | null;
  text: string;
}

export interface Copy {
  source: string;
  output: number;
  target: string;
  from: string;
  to: string;
  type: string;
  bytes: number | null;
  /** False where an unknown dimension was counted as 1. */
  exact: boolean;
}

export interface Comparison {
  ok: boolean;
  headline: string;
  counts: Record<string, number>;
  moved: { name: string; op: string; from: string | null; to: string | null; reason: Reason; why: string }[];
  added: PlacedNode[];
  new_copies: Copy[];
  gone_copies: number;
  new_errors: Problem[];
  fixed_errors: Problem[];
}

// diagnose

export function diagnose(text: Content): Promise<Diagnosis>;

export interface Diagnosis {
  findings: Finding[];
  /** From a placement log: how many ops each device got. */
  placements: Record<string, number>;
}

export interface Finding {
  kind: string;
  severity: Severity;
  node: string | null;
  requested: string | null;
  available: string[] | null;
  culprit_ops: string[];
  message: string;
  hints: string[];
  cause: "xla_gpu_only" | "no_gpu" | "no_such_job" | "no_such_index" | "dtype" | null;
  /** How often the text has it, and where first. */
  count: number;
  line: number;
  dtype?: string;
  resource?: string;
  devices?: [string, string];
  have?: number;
  axis_size?: number;
  shape?: number[];
  missing?: XYZ[];
  ids?: [number[], number[]];
  first_difference?: number;
}
