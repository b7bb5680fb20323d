// The Web Worker's entry point.

import { answerOn } from "./handler.js";

self.onmessage = ({ data: module, ports: [port] }) => {
  answerOn(port, module).catch((error) => port.postMessage({ died: String(error) }));
};
