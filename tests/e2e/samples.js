// Inputs that several tests give.

import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { crc32, deflateRawSync } from "node:zlib";

import { BINARY, ROOT, folderOf } from "./harness.js";

export const example = (name) => readFileSync(path.join(ROOT, "www/examples", name));

export const CARDS = "GPU 0: Tesla T4 (UUID: GPU-1)\nGPU 1: Tesla T4 (UUID: GPU-2)\n";
export const MATRIX = "\tGPU0\tGPU1\nGPU0\t X \tPHB\nGPU1\tPHB\t X \n";
/** It contradicts both of those. */
export const THREE_GPUS = "\tGPU0\tGPU1\tGPU2\nGPU0\t X \tNV4\tSYS\nGPU1\tNV4\t X \tSYS\nGPU2\tSYS\tSYS\t X \n";
export const MESH_ERROR = "ValueError: Number of devices 4 must equal the product of mesh_shape (2, 4)\n";
export const JAX_DEVICES = `[${[0, 1, 2, 3].map((id) => `TpuDevice(id=${id}, process_index=0, coords=(${id % 2},${id >> 1},0), core_on_chip=0)`).join(", ")}]`;

/** What `pdsh nvidia-smi -L` prints, with UUIDs that do not compress. Host `short` lacks a GPU. */
export function cluster(hosts, short = -1) {
  const card = (host, gpu) => `node${host}: GPU ${gpu}: Tesla T4 (UUID: GPU-${hash("md5", `${host} ${gpu}`)})\n`;
  return Array.from({ length: hosts }, (_, host) => (host === short ? [0] : [0, 1]).map((gpu) => card(host, gpu)).join("")).join("");
}

/** A zip archive of deflated files. */
export function zip(files) {
  const numbers = (...sized) => Buffer.concat(sized.map(([size, value]) => Buffer.from(new Uint32Array([value]).buffer, 0, size)));
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const [name, content] of Object.entries(files)) {
    const data = deflateRawSync(content, { level: name.endsWith(".pb") ? 6 : 0 });
    const facts = numbers([2, 20], [2, 0], [2, 8], [4, 0], [4, crc32(content)], [4, data.length], [4, content.length], [4, name.length]);
    directory.push(numbers([4, 0x02014b50], [2, 20]), facts, Buffer.alloc(10), numbers([4, offset]), Buffer.from(name));
    parts.push(Buffer.concat([numbers([4, 0x04034b50]), facts, Buffer.from(name), data]));
    offset += parts.at(-1).length;
  }
  const [listing, count] = [Buffer.concat(directory), parts.length];
  return Buffer.concat([...parts, listing, numbers([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0])]);
}

/** The HTML file of each view, as the command line writes it, with what it must show. */
export function savedViews(t) {
  const markup = "</script><script>f=1</script>";
  const folder = folderOf(t, {
    "<b>cards.txt": CARDS.replaceAll("Tesla T4", markup),
    "error.txt": `Trying to access resource ${markup} located in device /cpu:0 from device /gpu:0\n`,
    "model.pb": example("saved_model.pb"),
    "step.gz": example("transformer-step.hlo.gz"),
  });
  const commands = [
    [["devices", "<b>cards.txt"], /2 GPUs.*<\/script><script>f=1/s],
    [["links", "dgx-1", "--best", "2"], /best-connected 2 GPUs/],
    [["mesh", "v5e:8x8", "--shape", "64", "--optimize"], /14 → 1/],
    [["assign", "v3-32", "--replicas", "4"], /4 replicas/],
    [["place", "model.pb", "--devices", "<b>cards.txt", "--compare", "cpu=1"], /of 91 ops.*On cpu=1/s],
    [["place", "model.pb", "--devices", "gpu=2", "--call", "StatefulPartitionedCall", "--policy", "single_device"], /calls are inlined.*Undo/s],
    [["program", "step.gz", "--devices", "v4-32", "--against", "step.gz", "--max-bytes", "1TiB"], /On v4:2x2x4.*older program.*Check met/s],
    [["diagnose", "error.txt"], /<\/script><script>f=1/],
  ];
  return commands.map(([args, shows], index) => {
    execFileSync(BINARY, [...args, "--html", `${index}.html`], { cwd: folder });
    return { file: path.join(folder, `${index}.html`), shows };
  });
}
