// Shared by the widgets' scripts. Any HTML that they are sent was escaped by markup.py.

function make(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Keep plain keys for the control, and leave JupyterLab those that save or run a cell. */
function shareKeys(event) {
  if (!event.target.closest?.(".doomrot")) return;
  const isJupyters = event.ctrlKey || event.metaKey || event.altKey || event.shiftKey;
  event.target.toggleAttribute("data-lm-suppress-shortcuts", !isJupyters);
}

function frame(el, ...children) {
  const root = make("div", { class: "doomrot" }, ...children);
  if (!window.doomrotSharesKeys) window.addEventListener("keydown", shareKeys, true); // before JupyterLab's
  window.doomrotSharesKeys = true;
  el.replaceChildren(root);
  return root;
}

function drawTrail(root, points) {
  const trail = root.querySelector(".trail"), marine = root.querySelector(".marine");
  if (!trail || !points.length) return;
  trail.setAttribute("points", points.join(" "));
  marine.setAttribute("cx", points.at(-1)[0]);
  marine.setAttribute("cy", points.at(-1)[1]);
}
