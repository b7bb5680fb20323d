import { mesh, place } from "device-explorer";
import "device-explorer/embed.js";

const laid = await mesh("v5p-128", { shape: [8, 8] });
export const hops: number | null = laid.axes[0].max_hops;
// @ts-expect-error: the ids are numbers.
export const id: string = laid.device_ids[0];

const summary = await place(new Uint8Array(), { devices: "gpu=2", summary: true });
// @ts-expect-error: a summary has no nodes.
export const nodes = summary.nodes;

document.addEventListener("explorer-select", ({ detail }) => detail.devices.join());
