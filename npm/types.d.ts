// Each function resolves to what the command of the same name prints with `--json`. `null` means "not known".
// The options and the reports are in generated.d.ts.

import type * as Generated from "./generated.js";
import type { Assignment, Cluster, Collective, Devices, Diagnostic, Links, MachineOptions, Mesh, MeshShapes, Route, Topology } from "./generated.js";

export type {
  Assignment, Call, Cluster, Collective, Communicator, Comparison, Copy, Device, Devices, Diagnostic, Fix, Gpu, LinkClass, Links, MachineOptions, Mesh,
  MeshAxis, MeshLayout, MeshShapes, Origin, PlacedNode, Policy, Problem, Reason, Route, Severity, Sharding, Step, Topology,
} from "./generated.js";

/** Text, or the bytes of a file. */
export type Content = string | Uint8Array | ArrayBuffer | Blob;

/** A built-in name such as "v5p-128" or "cpu=1,gpu=2", a listing, or several listings about one machine. */
export type Source = Content | Content[];

/** Like "4,8", "data=4,model=-1" or [4, 8]. */
export type Shape = string | number | number[];

export type XYZ<T = number> = [x: T, y: T, z: T];

/** What a call rejects with where the command line exits with status 2. "This cannot work" is an answer, with `ok: false`. */
export class InputError extends Error {
  constructor(diagnostic: Diagnostic);
  kind: string;
  hints: string[];
}

export function devices(source: Source, options?: MachineOptions & Generated.DevicesOptions): Promise<Devices>;

export interface LinksOptions extends MachineOptions, Generated.LinksOptions {}

export function links(source: Source, options?: LinksOptions): Promise<Links>;

export function cluster(source: Source, options?: MachineOptions & Generated.ClusterOptions): Promise<Cluster>;

export function collective(source: Source, options?: MachineOptions & Generated.CollectiveOptions): Promise<Collective>;

export function topology(source: Source, options: MachineOptions & Generated.TopologyOptions & { route: string }): Promise<Route>;
export function topology(source: Source, options?: MachineOptions): Promise<Topology>;

export interface MeshOptions extends MachineOptions, Generated.MeshOptions {
  shape: Shape;
}

export function mesh(source: Source, options: MeshOptions): Promise<Mesh>;
/** Without a shape it ranks those that fit. */
export function mesh(source: Source, options?: MachineOptions & Pick<Generated.MeshOptions, "axes">): Promise<MeshShapes>;

export interface AssignOptions extends MachineOptions, Generated.AssignOptions {}

export function assign(source: Source, options?: AssignOptions): Promise<Assignment>;

export interface PlaceOptions extends MachineOptions, Generated.PlaceOptions {
  devices: Source;
  /** A second machine, to see what changes on it. */
  compare?: Source;
}

export interface PlacementSummary extends Omit<Generated.Placement, "nodes" | "calls"> {}

export interface Placement extends PlacementSummary, Required<Pick<Generated.Placement, "nodes" | "calls">> {}

export function place(model: Content, options: PlaceOptions & { summary?: false }): Promise<Placement>;
export function place(model: Content, options: PlaceOptions): Promise<PlacementSummary>;

/** The text of `compiled.as_text()`, or the files of a dump by their names. Each may be gzipped. */
export type ProgramFiles = Content | Record<string, Content>;

export interface ProgramOptions extends MachineOptions, Generated.ProgramOptions {
  /** The machine to lay it on. */
  devices?: Source;
  /** An older program, to see what changed. */
  against?: ProgramFiles;
}

export type ProgramReport = Generated.ProgramReport;

export function program(files: ProgramFiles, options?: ProgramOptions): Promise<ProgramReport>;

/** An answer whose type has every `cause`. */
export type JobDiagnosis = Generated.Diagnosis;
export type JobFinding = Generated.Finding;

/** The type of its `cause` names only TensorFlow's causes. A finding about a job, a GPU or memory has others: see JobFinding. */
export interface Finding extends Omit<JobFinding, "cause"> {
  cause: Extract<JobFinding["cause"], "xla_gpu_only" | "no_gpu" | "no_such_job" | "no_such_index" | "dtype" | null>;
}

export interface Diagnosis extends Omit<JobDiagnosis, "findings"> {
  findings: Finding[];
}

/** Several texts are read as one job, and each may be gzipped. `devices` is the machine that it ran on. */
export function diagnose(texts: Content | Content[], options: MachineOptions & { devices?: Source }): Promise<JobDiagnosis>;
export function diagnose(texts: Content | Content[]): Promise<Diagnosis>;
