// Mends to the theme's behaviour.

// A drawer of contents closes after a choice, even one on the same page.
for (const drawer of document.querySelectorAll("dialog[id$='-sidebar-modal']")) {
  drawer.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link) return;
    // On closing, the theme takes the keyboard's focus back to its button. Go to the choice again.
    if (link.getAttribute("href").startsWith("#")) {
      drawer.addEventListener("close", () => location.replace(link.href), { once: true });
    }
    drawer.close();
  });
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

// Sphinx highlights a search's words only on pages without its search script, and the theme loads
// that script on every page.
if (!document.getElementById("search-results")) window.addEventListener("load", () => SphinxHighlight.highlightSearchWords());
