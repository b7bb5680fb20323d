// Reads the code blocks of a Markdown page, and runs them in a scratch folder as its reader would.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { BINARY, ROOT } from "./harness.js";

/** A comment on the line before a block may say `file: PATH` to save it, or `not run: REASON`. */
export function blocksOf(page) {
  const text = readFileSync(path.join(ROOT, page), "utf8");
  return [...text.matchAll(/(?:<!-- (file|not run): (.*?) -->\n)?^```(\w*)\n([^]*?)^```/gm)]
    .filter(([, mark]) => mark !== "not run")
    .map(([, , file, language, code]) => ({ file, language, code }));
}

/** Holds the samples, the example models and the npm package. */
export function scratchFolder(t) {
  const folder = mkdtempSync(path.join(tmpdir(), "device-explorer-"));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const inputs of ["docs/samples", "www/examples"]) cpSync(path.join(ROOT, inputs), folder, { recursive: true });
  mkdirSync(path.join(folder, "node_modules"));
  symlinkSync(path.join(ROOT, "pkg"), path.join(folder, "node_modules/device-explorer"));
  return folder;
}

export function runBlocks(blocks, folder) {
  for (const { file, language, code } of blocks) {
    if (file) {
      mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      writeFileSync(path.join(folder, file), code);
    } else if (language === "sh") {
      run(`set -e\n${code}`, folder);
    } else if (language === "console") {
      code.split(/^\$ /m).slice(1).forEach((exchange) => checkExchange(exchange, folder));
    } else if (language === "js") {
      checkScript(code, folder);
    } else {
      assert(["html", "text", "json"].includes(language), `a \`${language}\` block must say why it is not run:\n${code}`);
    }
  }
}

function run(script, cwd, expected = 0) {
  const env = { ...process.env, PATH: `${path.dirname(BINARY)}${path.delimiter}${process.env.PATH}` };
  const { status, stdout } = spawnSync("bash", ["-c", `exec 2>&1\n${script}`], { cwd, env, encoding: "utf8", timeout: 120_000, maxBuffer: 1 << 28 });
  assert.equal(status, expected, `status ${status}, not ${expected}, from:\n${script}\n${stdout}`);
  return stdout;
}

/** The lines shown must be printed, in order. A `…` stands for anything. A command that fails ends in `# exit status N`. */
function checkExchange(exchange, folder) {
  const [command, ...shown] = exchange.replaceAll("\\\n", " ").split("\n");
  const printed = run(command, folder, Number(command.match(/ # exit status (\d+)$/)?.[1] ?? 0));
  assertHolds(printed, shown.flatMap((line) => line.split("…")), command);
}

/** A comment that starts with `→` shows what is printed. */
function checkScript(code, folder) {
  writeFileSync(path.join(folder, "snippet.mjs"), code);
  assertHolds(run("node snippet.mjs", folder), [...code.matchAll(/\/\/ → (.*)/g)].map(([, shown]) => shown), code);
}

function assertHolds(printed, pieces, source) {
  let from = 0;
  for (const piece of pieces.map((piece) => piece.trim())) {
    from = printed.indexOf(piece, from);
    assert(from >= 0, `${source}\nshould print: ${piece}\nbut printed:\n${printed.slice(0, 4000)}`);
    from += piece.length;
  }
}
