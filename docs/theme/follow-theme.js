// mdBook keeps its theme as a class of <html>; the elements follow it.
function followTheme() {
  const dark = document.documentElement.matches(".navy, .coal, .ayu");
  for (const element of document.querySelectorAll("device-explorer")) element.setAttribute("theme", dark ? "dark" : "light");
}

new MutationObserver(followTheme).observe(document.documentElement, { attributeFilter: ["class"] });
followTheme();
