// Mends to the theme's behaviour.

// A drawer of contents closes after a choice, even one on the same page.
for (const drawer of document.querySelectorAll("dialog[id$='-sidebar-modal']")) {
  drawer.addEventListener("click", (event) => event.target.closest("a[href]") && drawer.close());
}

// Paper is white, so a page is printed in the light theme.
let screenTheme;
addEventListener("beforeprint", () => {
  screenTheme ??= document.documentElement.dataset.theme;
  document.documentElement.dataset.theme = "light";
});
addEventListener("afterprint", () => {
  if (screenTheme) document.documentElement.dataset.theme = screenTheme;
  screenTheme = undefined;
});

// A screen reader should say a fold's own words, and not "Toggle hidden content".
document.querySelectorAll("details.hide > summary").forEach((s) => s.removeAttribute("aria-label"));
