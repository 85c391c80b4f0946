// What an article gains from script: copy buttons, sliders, animations and enlarged pictures.
// `setUp` runs again whenever a live preview has updated the page.

const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");
const readerWantsPlay = new WeakMap();

function addButton(parent, kind) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: `icon ${kind}` });
  return parent.querySelector(`:scope > .${kind}`) ?? parent.appendChild(button);
}

function label(button, string) {
  button.title = button.ariaLabel = document.body.dataset[string];
}

async function copy(button) {
  const code = button.parentElement.querySelector("pre code");
  try {
    await navigator.clipboard.writeText(code.textContent.replace(/\n$/, ""));
  } catch {
    // A site served over plain HTTP has no `navigator.clipboard`.
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return;
  }
  button.classList.add("done");
  label(button, "copied");
  setTimeout(() => {
    button.classList.remove("done");
    label(button, "copy");
  }, 1500);
}

// Frames come in product order: the last control varies fastest.
function showFrame(slider) {
  let index = 0;
  for (const input of slider.querySelectorAll(":scope > .slider-controls input")) {
    const values = JSON.parse(input.dataset.values);
    input.ariaValueText = input.previousElementSibling.textContent = values[input.value];
    index = index * values.length + input.valueAsNumber;
  }
  slider.querySelectorAll(":scope > .slider-frame").forEach((frame, place) => (frame.hidden = place !== index));
}

function fetchFrames({ target }) {
  const slider = target.closest(".slider-controls")?.parentElement;
  for (const image of slider?.querySelectorAll("img[loading=lazy]") ?? []) image.loading = "eager";
}

function showAnimation(animation) {
  const image = animation.querySelector("img");
  const isPlaying = readerWantsPlay.get(animation) ?? !prefersStillness.matches;
  animation.dataset.still ??= image.getAttribute("src");
  const source = isPlaying ? animation.dataset.src : animation.dataset.still;
  if (image.getAttribute("src") !== source) image.src = source;
  animation.classList.toggle("playing", isPlaying);
  label(addButton(animation, "play"), isPlaying ? "pause" : "play");
}

function toggleAnimation(animation) {
  readerWantsPlay.set(animation, !animation.classList.contains("playing"));
  showAnimation(animation);
}

const canEnlarge = (image) =>
  image.matches(".prose img:not(a *, .animation *)") && (image.matches(".plot") || image.naturalWidth > image.width);

function enlarge(image) {
  const dialog = Object.assign(document.createElement("dialog"), { className: "zoom", ariaLabel: image.alt });
  const large = Object.assign(new Image(), { src: image.src, alt: image.alt, className: image.className });
  // On a phone it grows past the screen, and scrolls.
  large.style.minWidth = `min(${image.naturalWidth || image.getAttribute("width")}px, 44rem)`;
  dialog.append(large);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
}

function setUp() {
  for (const listing of document.querySelectorAll("figure.code:has(> pre > code)")) {
    label(addButton(listing, "copy"), "copy");
  }
  document.querySelectorAll(".slider:has(> .slider-controls)").forEach(showFrame);
  document.querySelectorAll(".animation[data-src]").forEach(showAnimation);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".icon.copy")) copy(target);
  else if (target.matches(".icon.play")) toggleAnimation(target.parentElement);
  else if (canEnlarge(target)) enlarge(target);
});
document.addEventListener("input", ({ target }) => {
  if (target.matches(".slider-controls input")) showFrame(target.closest(".slider"));
});
document.addEventListener("pointerover", fetchFrames);
document.addEventListener("focusin", fetchFrames);
document.addEventListener("mlblog:update", setUp);
// Going back to a page restores its sliders' positions, after this script has run.
addEventListener("pageshow", setUp);
setUp();
