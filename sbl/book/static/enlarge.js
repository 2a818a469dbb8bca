// Every figure can be opened over the whole window, and its slider comes with it.
// Needs scrolling.js. The theme's scripts overwrite short global names, such as `button`.

// A figure that is laid out wider than this has panels side by side.
const ONE_PANEL = 580;

function makeElement(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function makeButton(text, onclick) {
  return Object.assign(makeElement("button", "sbl-button", text), { onclick, type: "button" });
}

// The picture itself moves into the dialog and back, so its slider keeps its setting.
function enlarge(picture, opener) {
  const place = makeElement("div", "");
  place.style.height = `${picture.offsetHeight}px`;
  const fit = makeButton("Fit to screen", () => {
    fit.textContent = dialog.classList.toggle("sbl-fitted") ? "Zoom in" : "Fit to screen";
  });
  const close = makeButton("Close", () => dialog.close());
  const dialog = makeElement("dialog", "sbl-enlarged", makeElement("div", "sbl-bar", fit, close));
  dialog.ariaLabel = opener.ariaLabel;
  dialog.onclose = () => {
    place.replaceWith(picture);
    dialog.remove();
    opener.focus({ preventScroll: true });
  };
  picture.replaceWith(place);
  dialog.append(picture);
  document.body.append(dialog);
  dialog.showModal();
  const frames = picture.querySelector(".sbl-frames");
  fit.hidden = frames.scrollWidth <= frames.clientWidth && frames.scrollHeight <= frames.clientHeight;
  (picture.querySelector("input") ?? close).focus();
}

for (const figure of document.querySelectorAll(".sbl-figure:has(img):has(.caption-text)")) {
  const images = [...figure.querySelectorAll("img")];
  const width = parseInt(images[0].getAttribute("width") ?? images[0].style.width);
  let picture = figure.querySelector(".sbl-slider");
  if (!picture) {
    picture = makeElement("div", "");
    (images[0].closest("a") ?? images[0]).replaceWith(picture);
  }
  const frames = makeElement("div", "sbl-frames", ...images);
  picture.prepend(frames);
  picture.classList.add("sbl-picture");
  picture.classList.toggle("sbl-several", width > ONE_PANEL);
  picture.style.setProperty("--width", `${width}px`);
  images.forEach((image) => image.style.removeProperty("width"));
  frames.after(watchScrolling(frames, "Scroll for the rest"));

  const opener = makeButton("Enlarge", () => enlarge(picture, opener));
  const name = figure.querySelector(".caption-number")?.textContent.trim() ?? "the figure";
  opener.ariaLabel = `Enlarge ${name}`;
  figure.querySelector(".caption-text").after(" ", opener);
  frames.onclick = () => frames.closest("dialog") || opener.click();
}
