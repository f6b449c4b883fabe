"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const numbers = (text) => (text ? text.split(" ").map(Number) : []);

function unfoldForPrint() {
  let folded = [];
  addEventListener("beforeprint", () => {
    folded = all("details:not([open])");
    for (const details of folded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of folded) details.open = false;
  });
}

// The graph is read from the page's own list of steps, where each comes after its inputs.
const step = (number) => byId(`step-${number}`);
const inputs = (number) => numbers(step(number).dataset.inputs);

function ancestors(ends, allowed = () => true) {
  const found = new Set(ends);
  for (const number of found) inputs(number).filter(allowed).forEach((input) => found.add(input));
  return found;
}

// Where `models` are named, other fits are left out, and so is what comes only from those.
function pathTo(ends, models) {
  const whole = ancestors(ends);
  if (!models.length) return whole;
  const wanted = ancestors(models), own = new Set(models), foreign = new Set();
  for (const number of [...whole].sort((a, b) => a - b)) {
    if (wanted.has(number)) continue;
    const comesFrom = (steps) => inputs(number).some((input) => steps.has(input));
    if (comesFrom(own)) own.add(number);
    else if (step(number).dataset.kind === "fit" || comesFrom(foreign)) foreign.add(number);
  }
  return ancestors(ends, (number) => !foreign.has(number));
}

function explore() {
  const graph = document.querySelector(".graph"), chooser = byId("trail"), other = byId("other-trail");
  const arrows = all(".arrow");
  const boxes = all(".box").map((element) => ({
    element,
    face: element.querySelector("rect:last-of-type"),
    title: element.querySelector("title").textContent,
    steps: numbers(element.dataset.steps),
    lines: all(":scope > text", element).map((text) => [text, text.textContent]),
  }));
  const boxOf = new Map(boxes.flatMap((box) => box.steps.map((number) => [number, box.steps[0]])));
  const cells = all("a[data-cell]");
  let origin = null, shown = "";

  function markBox({ element, steps, lines }, path) {
    const here = steps.filter((number) => path.has(number));
    const single = steps.length > 1 && here.length === 1;
    element.classList.toggle("chosen", here.length > 0);
    element.classList.toggle("single", single);
    for (const [text, words] of lines) {
      text.textContent = single ? step(here[0]).dataset[text.classList[0]] ?? "" : words;
    }
    if (here.length > 1 && here.length < steps.length) {
      lines[0][0].textContent = `${here.length} of ${lines[0][1].split(" · ")[0]}`;
    }
    // A stack's findings need not concern the steps of it that are shown.
    element.classList.toggle("cleared", here.length > 0 && here.length < steps.length);
  }

  function markArrows(path) {
    const joins = new Set();
    for (const head of path) {
      for (const tail of inputs(head)) if (path.has(tail)) joins.add(`${boxOf.get(tail)} ${boxOf.get(head)}`);
    }
    for (const arrow of arrows) arrow.classList.toggle("chosen", joins.has(arrow.dataset.joins));
    byId("arrows").append(...arrows, ...arrows.filter((arrow) => joins.has(arrow.dataset.joins)));
  }

  function list(path) {
    const route = [...path].sort((a, b) => b - a);
    const position = new Map(route.map((number, index) => [number, index + 1]));
    const items = route.map((number) => {
      const item = document.createElement("li");
      const from = inputs(number).map((input) => position.get(input)).filter(Boolean).reverse();
      item.append(step(number).querySelector(".step").cloneNode(true));
      if (from.length) item.append(`, from step${from.length > 1 ? "s" : ""} ${from.join(", ")}`);
      item.append(...all(".change", step(number)).map((change) => change.cloneNode(true)));
      return item;
    });
    byId("route").replaceChildren(...items);
  }

  function show(facts) {
    const option = chooser.selectedOptions[0];
    const path = pathTo(numbers(option.dataset.ends), numbers(option.dataset.models));
    byId("drawing").classList.toggle("tracing", path.size > 0);
    for (const box of boxes) markBox(box, path);
    markArrows(path);
    list(path);
    const count = `${path.size} step${path.size === 1 ? "" : "s"}`;
    byId("route-title").textContent = path.size ? `${option.text}. ${count}, back to the sources:` : "";
    byId("route-facts").replaceChildren(...(facts ? facts.cloneNode(true).childNodes : []));
    byId("route-facts").hidden = !facts;
    byId("route").hidden = byId("clear").hidden = !path.size;
    byId("back").hidden = !origin;
    other.hidden = other.disabled = option !== other;
  }

  // The graph is scrolled to the middle of the path or, where it has no room for all, to its end.
  function reveal() {
    const faces = all(".box.chosen > rect:last-of-type").map((face) => face.getBoundingClientRect());
    if (!faces.length) return;
    const frame = graph.getBoundingClientRect(), end = faces.at(-1);
    const shift = (from, to, room) => {
      const low = Math.min(...faces.map((face) => face[from])), high = Math.max(...faces.map((face) => face[to]));
      const centred = (low + high - room) / 2;
      return Math.min(Math.max(centred, end[to] + 16 - room), end[from] - 16) - frame[from];
    };
    graph.scrollBy(shift("left", "right", graph.clientWidth), shift("top", "bottom", graph.clientHeight));
  }

  // A path's key is that of an option in the list, or "box-N" or "number-N" for the Nth of those.
  function choose(key) {
    const [, kind, index] = key.match(/^(box|number)-(\d+)$/) ?? [];
    const box = kind === "box" && boxes[index - 1], cell = kind === "number" && cells[index - 1];
    other.text = box ? box.title : cell ? cell.dataset.cell : "";
    other.dataset.ends = box ? box.steps.join(" ") : cell ? cell.hash.split("-")[1] : "";
    chooser.value = box || cell ? other.value : key;
    if (chooser.selectedIndex < 0) chooser.value = "";
    shown = chooser.value && key;
    show(cell && cell.querySelector(".trace"));
  }

  // The address names the path, and so does each later entry of the history, to be found on reload.
  const addressed = () => location.hash.match(/^#path-(.+)/)?.[1];

  function visit(key) {
    choose(key);
    history.replaceState(shown, "", shown ? `#path-${shown}` : "#provenance");
  }

  function bringIntoView() {
    reveal();
    byId("explorer").scrollIntoView();
  }

  function restore() {
    const key = addressed() ?? history.state ?? shown;
    if (key !== shown) choose(key);
    history.replaceState(shown, "");
    if (addressed() && shown) requestAnimationFrame(bringIntoView);
    else reveal();
  }

  function neighbour(box, [across, down]) {
    const from = box.face.getBoundingClientRect();
    const distance = ({ face }) => {
      const to = face.getBoundingClientRect(), x = to.x - from.x, y = to.y - from.y;
      if (across) return x * across > 9 ? 100 * Math.abs(x) + Math.abs(y) : Infinity;
      return Math.abs(x) < 9 && y * down > 9 ? Math.abs(y) : Infinity;
    };
    return boxes.reduce((best, each) => (distance(each) < distance(best) ? each : best), box);
  }

  // The boxes are one stop for Tab, and the arrow keys move among them.
  const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  graph.removeAttribute("tabindex");
  for (const [index, box] of boxes.entries()) {
    const pick = () => visit(`box-${index + 1}`);
    box.face.setAttribute("role", "button");
    box.face.setAttribute("aria-label", box.title);
    box.face.tabIndex = box === boxes[0] ? 0 : -1;
    box.element.onclick = (event) => event.target.closest("a") || pick();
    box.face.onkeydown = (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "Enter" || event.key === " ") pick();
      else if (event.key in directions) {
        const next = neighbour(box, directions[event.key]);
        for (const each of boxes) each.face.tabIndex = each === next ? 0 : -1;
        next.face.focus();
      } else return;
      event.preventDefault();
    };
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-trail], a[data-cell]");
    if (!link) return;
    event.preventDefault();
    origin = link;
    // Back must return to this link, and an address that names a path would lead to the graph.
    if (addressed()) history.pushState(shown, "", location.pathname);
    choose(link.dataset.trail ?? `number-${cells.indexOf(link) + 1}`);
    history.pushState(shown, "", `#path-${shown}`);
    bringIntoView();
    chooser.focus({ preventScroll: true });
  });
  chooser.onchange = () => {
    if (chooser.value !== other.value) visit(chooser.value);
    bringIntoView();
  };
  byId("clear").onclick = () => {
    visit("");
    chooser.focus();
  };
  byId("back").onclick = () => origin.focus();
  byId("explorer").onkeydown = (event) => {
    if (event.key !== "Escape") return;
    if (event.target.closest("#clear, #route")) chooser.focus();
    visit("");
  };
  addEventListener("popstate", restore);
  addEventListener("pageshow", () => {
    choose(shown);
    restore();
  });
  byId("chooser").hidden = false;
}

unfoldForPrint();
if (byId("explorer")) explore();
