// Makes an element's content like another's while keeping its nodes, so that no picture flickers
// and the focus stays. Children are matched by id, or else in order.

const SET_BY_SCRIPTS = new Set(["aria-busy", "data-current", "data-missing", "open", "style", "tabindex"]);

export function morph(old, fresh) {
  const named = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  const nameless = [...old.childNodes].filter((child) => !child.id);
  const wanted = [...fresh.childNodes].map((node) => {
    const at = node.id ? -1 : nameless.findIndex((other) => other.nodeName === node.nodeName);
    const match = node.id ? named.get(node.id) : at >= 0 && nameless.splice(at, 1)[0];
    if (!match || match.nodeName !== node.nodeName) return document.importNode(node, true);
    update(match, node);
    return match;
  });
  const staying = new Set(wanted);
  for (const child of [...old.childNodes]) if (!staying.has(child)) child.remove();
  wanted.forEach((node, at) => old.childNodes[at] !== node && old.insertBefore(node, old.childNodes[at] ?? null));
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-editing")) return; // it holds work that the server has yet to hear of
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (SET_BY_SCRIPTS.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  morph(old, fresh);
}
