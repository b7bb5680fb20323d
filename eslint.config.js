import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "dist", "pkg", "tools/fuzz"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "benches/**", "tools/**"], languageOptions: { globals: globals.node } },
];
