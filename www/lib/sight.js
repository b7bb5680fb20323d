// Keeps the user's place. The focus stays near a control that goes away, and what an action brings about is scrolled into view.

/** What an action may bring about, the most urgent first. */
const OUTCOMES = ["[role=alert] .diagnostic", ".change-answer", ".answer"];

/** @param {HTMLElement} root @param {Document | HTMLElement} area where drops and pastes count @param {AbortSignal} signal */
export function keepInSight(root, area, signal) {
  /** The element that has the focus, then those around it. @type {HTMLElement[]} */
  let focused = [];
  /** What each outcome said before the last action. There is none once the user has moved on. @type {string[][] | undefined} */
  let before;
  /** Whether the action was in a field, which must not be scrolled away for a new headline. */
  let isInField = false;

  const outcomes = () => OUTCOMES.map((selector) => [...root.querySelectorAll(selector)]);
  const said = () => outcomes().map((found) => found.map((outcome) => outcome.textContent ?? ""));
  /** @param {EventTarget} target @param {string[]} types @param {(event: Event) => void} listener */
  const on = (target, types, listener) => types.forEach((type) => target.addEventListener(type, listener, { signal, capture: true, passive: true }));

  on(root, ["focusin"], (event) => (focused = event.composedPath().filter((node) => node instanceof HTMLElement)));
  on(root, ["focusout"], ({ target }) => queueMicrotask(() => target === focused[0] && focused[0].isConnected && (focused = [])));
  on(root, ["click", "change", "submit"], ({ type, target }) => {
    isInField = type === "change";
    before = isInField || (target instanceof Element && target.closest("button, form")) ? said() : undefined;
  });
  on(area, ["drop", "paste"], () => ([before, isInField] = [said(), false]));
  on(window, ["wheel", "touchmove", "pointerdown", "popstate"], () => (before = undefined));

  const observer = new MutationObserver(() => {
    if (focused.length > 0 && !focused[0].isConnected && document.activeElement === document.body) {
      const nearest = focused.find((element) => element.isConnected && element.checkVisibility());
      if (nearest && !nearest.hasAttribute("tabindex")) nearest.tabIndex = -1;
      nearest?.focus({ preventScroll: true });
    }
    if (!before) return;
    const seen = before;
    const found = outcomes().slice(0, isInField ? -1 : undefined);
    const news = found.flatMap((kind, index) => kind.filter((outcome) => !seen[index].includes(outcome.textContent ?? "")));
    news[0]?.scrollIntoView({ block: "nearest" });
    if (news[0]) before = undefined;
  });
  observer.observe(root, { childList: true, characterData: true, subtree: true });
  signal.addEventListener("abort", () => observer.disconnect());
}
