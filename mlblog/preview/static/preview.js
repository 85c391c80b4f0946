// Keeps an open page current. Only what the server changed is patched, so the scroll position, open
// folds, slider positions and all that the theme's script added stay as they are.
(() => {
  const panel = () => document.getElementById("mlblog-preview");
  const epoch = (revision) => revision.split("-")[0];

  // `served` is the page as the server last sent it; `live` leads from its nodes to those on screen.
  const live = new WeakMap();
  const pair = (served, shown) => {
    live.set(served, shown);
    for (let a = served.firstChild, b = shown.firstChild; a; a = a.nextSibling, b = b.nextSibling) pair(a, b);
  };
  const served = document.documentElement.cloneNode(true);
  pair(served, document.documentElement);

  class NeedsReload extends Error {}
  const CODE = "script:not([type$='json'])";
  const runsCode = (node) => node.matches?.(CODE) || node.querySelector?.(CODE);
  // A script redraws these, so their parts cannot be patched.
  const isOpaque = (node) => node.matches?.(".mermaid, .animation, .slider-controls");
  const isAlike = (a, b) => a.nodeName === b.nodeName && a.classList?.[0] === b.classList?.[0];

  function patch(old, next) {
    if (old.isEqualNode(next)) return;
    if (old.matches?.(CODE)) throw new NeedsReload();
    const shown = live.get(old);
    if (!old.attributes) return void (old.nodeValue = shown.nodeValue = next.nodeValue);
    // The theme's script sets attributes on the root before this one runs.
    if (old !== served) patchAttributes(old, next, shown);

    // Elements that are the same on both sides stay put; the runs between them are patched in pairs.
    const before = [...old.childNodes];
    const places = Map.groupBy(before.keys(), (index) => before[index].outerHTML);
    let start = 0;
    let run = [];
    for (const node of [...next.childNodes]) {
      const same = (node.outerHTML && places.get(node.outerHTML)) || [];
      if (same.length === 1 ? same[0] >= start : same.includes(start + run.length)) {
        const end = same.length === 1 ? same[0] : start + run.length;
        patchRun(old, before.slice(start, end), run, before[end]);
        [start, run] = [end + 1, []];
      } else run.push(node);
    }
    patchRun(old, before.slice(start), run, null);
  }

  function patchRun(parent, before, after, following) {
    for (const node of after) {
      const index = isOpaque(node) ? -1 : before.findIndex((there) => isAlike(there, node));
      // A line break between blocks is no reason to give up the blocks before it.
      if (index < 0 || (index > 0 && !node.attributes)) {
        insert(node, parent, before[0] ?? following);
        continue;
      }
      before.splice(0, index).forEach(remove);
      patch(before.shift(), node);
    }
    before.forEach(remove);
  }

  function patchAttributes(old, next, shown) {
    for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
      const value = next.getAttribute(name);
      if (value === old.getAttribute(name)) continue;
      for (const element of [old, shown]) {
        if (value === null) element.removeAttribute(name);
        else element.setAttribute(name, value);
      }
    }
  }

  function insert(node, parent, following) {
    if (runsCode(node)) throw new NeedsReload();
    const shown = document.importNode(node, true);
    pair(node, shown);
    if (following) live.get(following).before(shown);
    else live.get(parent).append(shown);
    parent.insertBefore(node, following);
  }

  function remove(node) {
    live.get(node).remove();
    node.remove();
  }

  let wanted = panel().dataset.revision;
  let isUpdating = false;

  async function update() {
    if (isUpdating) return;
    isUpdating = true;
    try {
      for (let asked; asked !== wanted && wanted !== panel().dataset.revision; ) {
        asked = wanted;
        if (epoch(asked) !== epoch(panel().dataset.revision)) throw new NeedsReload();
        const response = await fetch(location.pathname, { headers: { "mlblog-update": "1" } }).catch(() => null);
        if (!response) return;
        if (response.redirected) history.replaceState(null, "", response.url);
        const next = new DOMParser().parseFromString(await response.text(), "text/html");
        // The parser adds what follows this script, and reads <noscript> as if scripts were off.
        while (next.body.lastChild?.nodeType === Node.TEXT_NODE) next.body.lastChild.remove();
        for (const page of [served, next]) page.querySelectorAll("noscript").forEach((n) => n.replaceChildren());
        patch(served, next.documentElement);
        markCells();
        document.dispatchEvent(new Event("mlblog:update"));
      }
    } catch {
      location.reload();
    } finally {
      isUpdating = false;
    }
  }

  function markCells() {
    const { waitingFrom = Infinity, runningSince } = panel().dataset;
    const elapsed = runningSince && `${Math.max(Date.now() / 1000 - runningSince, 0).toFixed(1)} s`;
    const mark = (element, name, value) => (value ? (element.dataset[name] = value) : delete element.dataset[name]);
    for (const cell of document.querySelectorAll(".cell[data-cell]")) {
      const ahead = cell.dataset.cell - waitingFrom;
      const [first, later] = elapsed ? [`running ${elapsed}`, "waiting"] : ["failed", "not run"];
      mark(cell, "preview", ahead >= 0 && (ahead ? later : first));
    }
    panel().querySelectorAll(".mlblog-running").forEach((line) => mark(line, "elapsed", elapsed));
  }

  // A browser allows six connections to a host, so tabs out of sight give theirs up.
  let events;
  function listen() {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("/_mlblog/events");
    events.onmessage = ({ data }) => {
      wanted = data;
      update();
    };
  }

  document.addEventListener("visibilitychange", listen);
  listen();
  markCells();
  setInterval(() => panel().dataset.runningSince && markCells(), 100);
})();
