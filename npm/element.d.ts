// Importing "device-explorer/embed.js" defines <device-explorer>, which is steered by its attributes.

/** The `detail` of an `explorer-select` event. */
export interface Selection {
  /** Full device names, in the order picked. */
  devices: string[];
  /** The name of an op or a call. */
  node: string | null;
}

declare global {
  interface GlobalEventHandlersEventMap {
    "explorer-select": CustomEvent<Selection>;
  }
}
