// No key votes by itself: it moves to a button, which Enter then presses.
const find = (selector) => document.querySelector(selector);

function move(step) {
  const links = [...document.querySelectorAll("li[data-seq] > a")];
  links[Math.max(0, links.indexOf(document.activeElement) + step)]?.focus();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  "/": () => find("input[type=search]")?.focus(),
  a: () => find("button[value=approve]")?.focus(),
  r: () => find("button[value=reject]")?.focus(),
  c: () => find("textarea[name=comment]")?.focus(),
  n: () => find("a[data-place=next]")?.click(),
  u: () => find("a[data-place=back]")?.click(),
};

function showHelp() {
  find("#keys").hidden = false;
  find("#keys input").checked = localStorage.getItem("keys") !== "off";
}

showHelp();
document.addEventListener("refreshed", showHelp);
document.addEventListener("change", ({ target }) => {
  if (target.matches("#keys input")) localStorage.setItem("keys", target.checked ? "on" : "off");
});

document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (!find("#keys input").checked || ctrlKey || metaKey || altKey || !KEYS[key]) return;
  if (target.matches("input, textarea, select")) return;
  event.preventDefault();
  KEYS[key]();
});
