// Prints the TypeScript types of npm/schema.json.

import { readFileSync } from "node:fs";

import { compile } from "json-schema-to-typescript";

/** @type {{definitions: Record<string, {properties?: object}>}} */
const schema = JSON.parse(readFileSync(new URL("../npm/schema.json", import.meta.url), "utf8"));

/** @param {string} name @returns {string} */
const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

// Options are spelled the JavaScript way. Reports keep the keys of the command line's JSON.
for (const [name, type] of Object.entries(schema.definitions)) {
  if (!name.endsWith("Options")) continue;
  type.properties = Object.fromEntries(Object.entries(type.properties ?? {}).map(([key, value]) => [camelCase(key), value]));
}

const bannerComment = `// Generated from schema.json by scripts/generate.

import type { Shape } from "./types.js";`;
const options = { bannerComment, unreachableDefinitions: true, additionalProperties: false, style: { printWidth: 140 } };
const types = await compile({ ...schema, type: "object", description: undefined }, "Schema", options);
// The generator says of each type where in the schema it found it.
const remark = / \* This interface was referenced by.*\n \* via the.*\n/g;
process.stdout.write(types.replace(remark, "").replaceAll(" *\n */", " */").replaceAll("/**\n */\n", "").replace("export interface Schema {}\n", ""));
