// Keeps the stand-alone page and its address in step.

const TOKEN_KEY = "device-explorer-token";
/** Browsers refuse a page that rewrites its address too often, as typing or a held key would. */
const REPLACE_DELAY_MS = 150;

/** @type {{fragment: string, timer: ReturnType<typeof setTimeout>} | undefined} */
let pending;

/**
 * Shows what the fragment says, now and after Back. The bridge's token is taken out of the address once read.
 * @param {import("../device-explorer.js").Page} page
 * @param {AbortSignal} signal
 */
export function followLocation(page, signal) {
  const follow = () => {
    takePending();
    const params = new URLSearchParams(location.hash.slice(1));
    const token = rememberToken(params.get("token"));
    if (params.has("token")) {
      params.delete("token");
      history.replaceState(null, "", `#${params}`);
    }
    if (token) page.connect(location.origin, token);
    page.show(params.toString());
  };
  addEventListener("popstate", follow, { signal });
  follow();
}

/** @param {string} fragment @param {boolean} replace */
export function showInLocation(fragment, replace) {
  const overtaken = takePending();
  if (replace) {
    pending = { fragment, timer: setTimeout(() => history.replaceState(null, "", `#${takePending()}`), REPLACE_DELAY_MS) };
    return;
  }
  if (overtaken !== undefined) history.replaceState(null, "", `#${overtaken}`);
  if (location.hash !== `#${fragment}`) history.pushState(null, "", `#${fragment}`);
}

/** @returns {string | undefined} */
function takePending() {
  const taken = pending;
  pending = undefined;
  clearTimeout(taken?.timer);
  return taken?.fragment;
}

/** The tab keeps the token, so that a reload stays connected. @param {string | null} token @returns {string | null} */
function rememberToken(token) {
  try {
    if (token) sessionStorage.setItem(TOKEN_KEY, token);
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // Storage is switched off.
    return token;
  }
}
