"use strict";
// Draws the review from the JSON that page.py writes. Text goes into text nodes, never into markup.
// Only one file is in the document, and of that only the chunks of rows that are near the screen.

const [UNFOLDED, NEAR_ATTENTION, STOP, ATTENTION_STOP, ATTENTION, CHANGED] = [1, 2, 4, 8, 16, 32];
const CHUNK = 60; // items
const ROW_HEIGHT = 20; // pixels, as a guess for a chunk that was never drawn
const OUTCOMES = { match: "✓ matched", differ: "✗ differs", unchecked: "not confirmed" };
const SIGNS = { differ: "✗", match: "✓", unchecked: "?" };

const $ = (id) => document.getElementById(id);
const index = JSON.parse($("index").textContent);
const view = $("view");
const state = { file: null, selected: null, onlyAttention: false, unfolded: false };
const drawn = { chunks: [], chunkOf: new Map(), elements: new Map() };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const badge = (tone, text) => element("span", `badge ${tone}`, text);
const dim = (text) => text && element("span", "dim", text);

// ---- The data of a file

function load(file) {
  if (file.data) return file.data;
  file.data = JSON.parse($(`file-${index.files.indexOf(file)}`).textContent);
  for (const half of file.data.halves) {
    half.changes = half.changes.map(([reason, old, now]) => {
      const [rule, grade, note] = index.reasons[reason];
      return { rule, grade, note, old, now };
    });
    half.groups = grouped(half);
  }
  return file.data;
}

// The instances of one function share a place in the view, which shows one of them.
function grouped(half) {
  const groups = new Map();
  for (const block of half.blocks) {
    const key = block.copy?.group || block;
    if (!groups.has(key)) groups.set(key, { blocks: [] });
    Object.assign(block, { half, group: groups.get(key) }).group.blocks.push(block);
    block.rows = block.rows.map(([left, right, old, now, flags, extra]) => (
      { block, left, right, old, now, flags, changes: [], notices: [], ...extra }
    ));
    block.needsAttention = differs(block) || block.rows.some((row) => row.flags & ATTENTION);
  }
  for (const group of groups.values()) {
    const first = (test) => group.blocks.find(test);
    group.shown = first((block) => block.needsAttention) ?? first((block) => block.check?.outcome === "match") ?? group.blocks[0];
  }
  return [...groups.values()];
}

const differs = (block) => block.check?.outcome === "differ";
const blocksOf = (file) => load(file).halves.flatMap((half) => half.groups.flatMap((g) => g.blocks));
const blockOf = (stop) => stop.block ?? stop;
const isListed = (file) => file.matches !== false && (!state.onlyAttention || file.attention > 0);

// A stop is a row, or the heading of a kernel whose results differ. In the instances that are not
// shown, only what needs attention is one.
function isStop(each) {
  if (!each.block) return differs(each);
  const takesAll = !state.onlyAttention && each.block.group.shown === each.block;
  return each.flags & (takesAll ? STOP : ATTENTION_STOP);
}

const placesOf = (file) => blocksOf(file).flatMap((block) => [block, ...block.rows]);

// ---- What the view lists: headings, rows and folds

function itemsOf(half) {
  const items = [];
  let hadHeading = false;
  for (const group of half.groups) {
    if (state.onlyAttention && !group.shown.needsAttention && group.shown !== blockOf(state.selected ?? {})) {
      const other = group.blocks.find((block) => block.needsAttention);
      if (!other) continue;
      group.shown = other;
    }
    const block = group.shown;
    if (block.copy || block.source || hadHeading) items.push(block);
    hadHeading = Boolean(block.copy || block.source);
    for (const row of block.rows) {
      const isNear = row.flags & (state.onlyAttention ? NEAR_ATTENTION : UNFOLDED);
      if (isNear || state.unfolded || row.opened) items.push(row);
      else if (items.at(-1)?.folded) items.at(-1).folded.push(row);
      else items.push({ folded: [row] });
    }
  }
  return items;
}

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) (isIntersecting ? fill : empty)(target);
}, { root: view, rootMargin: "900px 0px" });

function draw() {
  observer.disconnect();
  Object.assign(drawn, { chunks: [], chunkOf: new Map(), elements: new Map() });
  const data = state.file ? load(state.file) : { halves: [], notices: [] };
  const halves = data.halves.map(drawHalf).filter(Boolean);
  const notices = [...index.notices, ...data.notices].map(drawNotice);
  const calm = index.attention ? "No line needs attention, but see the result of verify below." : "Nothing needs attention.";
  const nothing = state.onlyAttention ? calm : "There is nothing to show.";
  view.replaceChildren(...notices, ...halves);
  if (!view.firstChild) view.append(element("p", "empty", nothing));
  drawn.chunks.forEach((chunk) => observer.observe(chunk));
}

function drawHalf(half) {
  const items = itemsOf(half);
  if (!items.length && state.onlyAttention) return null;
  const section = element("section", "half", element("h2", "",
    drawName(state.file.path, "CUDA"),
    drawName(half.path, half.device ? "OpenCL kernels" : "host code"),
    dim("Rule")));
  for (let start = 0; start < items.length; start += CHUNK) {
    const chunk = Object.assign(element("div"), { items: items.slice(start, start + CHUNK) });
    chunk.style.height = `${chunk.items.length * ROW_HEIGHT}px`;
    chunk.items.forEach((item) => drawn.chunkOf.set(item, chunk));
    drawn.chunks.push(chunk);
    section.append(chunk);
  }
  return section;
}

const drawName = (path, kind) => Object.assign(element("span", "", path.split("/").at(-1), dim(kind)), { title: path });

function fill(chunk) {
  if (!chunk || chunk.firstChild) return;
  for (const item of chunk.items) {
    const made = item.folded ? drawFold(item) : item.block ? drawRow(item) : drawHeading(item);
    made.classList.toggle("selected", item === state.selected);
    drawn.elements.set(item, made);
    chunk.append(made, ...(item.notices ?? []).map(drawNotice));
  }
  chunk.style.height = "";
}

function empty(chunk) {
  if (!chunk.firstChild || chunk.contains(document.activeElement)) return;
  chunk.style.height = `${chunk.getBoundingClientRect().height}px`;
  chunk.replaceChildren();
  chunk.items.forEach((item) => drawn.elements.delete(item));
}

function elementOf(item) {
  const at = drawn.chunks.indexOf(drawn.chunkOf.get(item));
  if (at >= 0) [at - 1, at, at + 1].forEach((each) => fill(drawn.chunks[each]));
  return drawn.elements.get(item);
}

// Draws the view again, with `after` where `before` was on the screen.
function redraw(before, after) {
  const top = drawn.elements.get(before)?.getBoundingClientRect().top;
  draw();
  const now = elementOf(after);
  if (now && top !== undefined) view.scrollTop += now.getBoundingClientRect().top - top;
  return now;
}

// ---- The items

function drawFold(fold) {
  const isSame = fold.folded.every((row) => !(row.flags & CHANGED));
  return button("fold", () => {
    fold.folded.forEach((row) => { row.opened = true; });
    redraw(fold, fold.folded[0]);
    view.focus();
  }, `⋯ ${counted(fold.folded.length, isSame ? "unchanged line" : "line")}`);
}

function drawRow(row) {
  if (row.move) return button("move", () => follow(row.move[1], row.move[2]), `↗ ${row.move[0]}`);
  const changes = row.block.half.changes;
  const isChanged = row.flags & CHANGED;
  const side = (number, line, kind, tag) => {
    const tone = !number ? "absent" : isChanged ? kind : "";
    const segments = state.file.data.lines[line].map((each) => drawSegment(each, tag, changes));
    const code = element("code", tone, ...segments);
    code.style.setProperty("--hang", `min(${code.textContent.search(/\S|$/) + 2}ch, 8vw)`); // of a wrapped line
    return [element("span", `number ${tone}`, number || ""), code];
  };
  const made = element("div", "row",
    ...side(row.left, row.old, "old", "del"), ...side(row.right, row.now, "new", "ins"), drawRules(row));
  if (row.changes.length || row.notices.length) {
    made.classList.add("changed");
    made.addEventListener("click", () => select(row));
  }
  return made;
}

function drawSegment(segment, tag, changes) {
  if (typeof segment === "string") {
    return segment[0] === "p" ? segment.slice(1) : element("span", segment[0], segment.slice(1));
  }
  const [number, ...parts] = segment;
  const { rule, grade } = changes[number];
  const made = element(tag, grade, ...parts.map((part) => drawSegment(part)));
  return Object.assign(made, { title: `${rule} (${grade})` });
}

function changesOf(row) {
  const all = row.changes.map((number) => row.block.half.changes[number]);
  const changes = [...new Map(all.map((change) => [JSON.stringify(change), change])).values()];
  return changes.sort((a, b) => (a.grade === "exact") - (b.grade === "exact"));
}

function drawRules(row) {
  const grades = new Map(row.flags & STOP ? changesOf(row).map((c) => [c.rule, c.grade]) : []);
  const names = [...grades].flatMap(([rule, grade]) => [", ", element("span", grade, rule)]);
  return element("span", "rules", ...names.slice(1));
}

function drawNotice({ severity, code, message, advice }) {
  const label = element("b", "", `${severity} ${code}`.trim());
  return element("p", `notice ${severity}`, label, " ", message, " ", dim(advice));
}

function drawHeading(block) {
  const { copy, source, check, group } = block;
  const made = element("div", "heading");
  if (copy) {
    const kind = `${copy.kernel ? "kernel" : "function"}${copy.form ? `, ${copy.form}` : ""}`;
    const renamed = copy.name !== copy.original && element("code", "", `→ ${copy.name}`);
    made.append(...[element("h3", "", copy.original), renamed, dim(kind)].filter(Boolean));
  }
  if (source || !copy) made.append(dim(source ? `from ${source}` : "outside functions"));
  if (check) made.append(element("span", "result", dim(check.text), " ", drawOutcome(check)));
  if (group.blocks.length > 1) made.append(drawInstances(group));
  return made;
}

const drawOutcome = (check) => badge(check.outcome, OUTCOMES[check.outcome]);

function drawInstances(group) {
  const varies = (field) => new Set(group.blocks.map((block) => block.copy[field])).size > 1;
  const tabs = group.blocks.map((block) => {
    const { original, spaces, form, name } = block.copy;
    const parts = [varies("original") && original.replace(/^[^<]*(?=<)/, ""), varies("spaces") && `(${spaces})`];
    if (!parts.some(Boolean)) parts.push(varies("name") || varies("form") ? name : `line ${block.rows.find((row) => row.right)?.right}`);
    const mark = block.needsAttention ? badge("warning", "!") : block.check?.outcome === "match" && "✓";
    const tab = button("", () => showInstance(block), [...parts, form].filter(Boolean).join(" "), mark && " ", mark);
    tab.setAttribute("aria-pressed", block === group.shown);
    return tab;
  });
  const made = element("div", "instances", dim(counted(tabs.length, "instance")), ...tabs);
  made.setAttribute("role", "group");
  made.setAttribute("aria-label", "Instances");
  return made;
}

function showInstance(block) {
  const before = block.group.shown;
  block.group.shown = state.selected = block;
  redraw(before, block)?.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
  drawDetails();
}

// ---- The selection

function drawDetails() {
  const { selected, file } = state;
  if (!selected) {
    const hint = element("p", "dim", "Press ", element("kbd", "", "j"), " for the next change, or click one, to see its rule and grade.");
    const checks = index.checks.map((check) => element("p", "", "Verify ", drawOutcome(check), " ", check.text));
    $("details").replaceChildren(...checks, hint);
    return;
  }
  const block = blockOf(selected);
  const row = selected.block ? selected : block.rows[0];
  const stops = placesOf(file).filter(isStop);
  const places = [row.left && `${block.source ?? file.path}:${row.left}`, row.right && `${block.half.path}:${row.right}`];
  const position = stops.includes(selected) && `${stops.indexOf(selected) + 1} of ${stops.length}`;
  const lines = selected.block ? [...row.notices.map(noticeCells), ...changesOf(row).map(changeCells)] : blockCells(block);
  $("details").replaceChildren(
    element("h2", "", places.filter(Boolean).join(" → "), dim(position)),
    element("table", "", ...lines.map((cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell))))));
}

function changeCells({ rule, grade, note, old, now }, at, all) {
  const isExplained = all.slice(0, at).some((other) => other.note === note);
  const texts = [old && element("del", "", old), old && now && " → ", now && element("ins", "", now)];
  return [badge(grade, grade), rule, element("code", "", ...texts), !isExplained && dim(note)];
}

const noticeCells = ({ severity, code, message, advice }) => [badge(severity, severity), code, element("span", "", message), dim(advice)];

function blockCells({ copy, check }) {
  const own = copy ? [[badge("note", "instance"), copy.name, element("code", "", copy.original), dim(copy.spaces)]] : [];
  return check ? [[drawOutcome(check), "verify", check.text], ...own] : own;
}

function select(item) {
  drawn.elements.get(state.selected)?.classList.remove("selected");
  state.selected = item;
  const block = blockOf(item);
  if (!drawn.chunkOf.has(item)) {
    block.group.shown = block;
    item.opened = true;
    draw();
  }
  const made = elementOf(item);
  made.classList.add("selected");
  const [box, frame] = [made, view].map((each) => each.getBoundingClientRect());
  if (box.top < frame.top + 60 || box.bottom > frame.bottom - 60) {
    made.scrollIntoView({ block: box.height > frame.height - 120 ? "start" : "center" });
  }
  drawDetails();
}

function open(file) {
  state.file?.button.removeAttribute("aria-current");
  Object.assign(state, { file, selected: null });
  document.querySelector(".functions")?.remove();
  if (file) {
    file.button.setAttribute("aria-current", "true");
    file.button.after(drawKernels(file));
    for (let folder = file.button; (folder = folder.parentElement.closest("details"));) folder.open = true;
    file.button.scrollIntoView({ block: "nearest" });
    remember(file);
  }
  draw();
  view.scrollTop = 0;
  fill(drawn.chunks[0]);
  drawDetails();
}

function remember(file) {
  try {
    history.replaceState(null, "", `#${encodeURIComponent(file.path)}`);
  } catch { /* Browsers refuse this in some frames, and when it is done too often. */ }
}

function follow(path, line) {
  const file = index.files.find((each) => each.halves.includes(path));
  if (!file) return;
  if (file !== state.file) open(file);
  const half = file.data.halves.find((each) => each.path === path);
  const row = half.blocks.flatMap((block) => block.rows).find((each) => each.right >= line);
  if (row) select(row.block.copy ? row.block : row);
  view.focus();
}

function filesBeyond(direction) {
  const at = index.files.indexOf(state.file);
  return (direction > 0 ? index.files.slice(at + 1) : index.files.slice(0, Math.max(at, 0)).reverse()).filter(isListed);
}

function step(direction) {
  if (!state.file) return;
  const ahead = (file) => (direction > 0 ? placesOf(file) : placesOf(file).reverse());
  const places = ahead(state.file);
  const from = state.selected ? places.indexOf(state.selected) + 1 : direction > 0 ? 0 : places.length;
  const next = places.slice(from).find(isStop);
  if (next) return select(next);
  const file = filesBeyond(direction).find((each) => each.changes || each.attention);
  if (!file) return;
  open(file);
  const first = ahead(file).find(isStop);
  if (first) select(first);
}

function stepFile(direction) {
  const [file] = filesBeyond(direction);
  if (file) open(file);
}

function stepInstance() {
  if (!state.file) return;
  const own = state.selected && blockOf(state.selected).group;
  const group = own?.blocks.length > 1 ? own : blocksOf(state.file).find((b) => b.group.blocks.length > 1)?.group;
  if (group) select(group.blocks[(group.blocks.indexOf(group.shown) + 1) % group.blocks.length]);
}

// ---- The file tree

function drawTree() {
  const lists = new Map([["", $("tree")]]);
  const listOf = (parts) => {
    const path = parts.join("/");
    if (!lists.has(path)) {
      const folder = element("details", "", element("summary", "", parts.at(-1)), element("ul"));
      listOf(parts.slice(0, -1)).append(element("li", "folder", Object.assign(folder, { open: true })));
      lists.set(path, folder.lastChild);
    }
    return lists.get(path);
  };
  for (const file of index.files) {
    const parts = file.path.split("/");
    const attention = file.attention > 0 && badge("warning", `! ${file.attention}`);
    file.button = button("", () => open(file), element("span", "", parts.pop()), attention, element("small", "", file.changes || ""));
    file.button.title = `${counted(file.changes, "change")}, ${file.attention} needing attention`;
    listOf(parts).append(element("li", "file", file.button));
  }
}

function drawKernels(file) {
  const groups = load(file).halves.flatMap((half) => half.groups).filter((group) => group.shown.copy?.kernel);
  return element("ul", "functions", ...groups.map((group) => {
    const instances = group.blocks.filter((block) => !block.copy.form);
    const { original } = group.shown.copy;
    const name = instances.length > 1 ? original.split("<")[0] : original;
    const marks = Object.entries(SIGNS).map(([outcome, sign]) => {
      const number = instances.filter((block) => block.check?.outcome === outcome).length;
      const text = instances.length > 1 ? `${sign}${number}` : sign;
      return number > 0 && Object.assign(badge(outcome, text), { title: OUTCOMES[outcome] });
    });
    const show = () => select(instances.find(differs) ?? group.shown);
    return element("li", "", button("", show, element("span", "", name), ...marks));
  }));
}

function filterTree() {
  const wanted = $("search").value.toLowerCase();
  for (const file of index.files) {
    file.matches = [file.path, ...file.halves].some((path) => path.toLowerCase().includes(wanted));
    file.button.parentElement.hidden = !isListed(file);
  }
  for (const folder of document.querySelectorAll(".folder")) {
    folder.hidden = !folder.querySelector(".file:not([hidden])");
  }
}

// ---- The controls

function toggle(id, setting) {
  state[setting] = !state[setting];
  $(id).setAttribute("aria-pressed", state[setting]);
  filterTree();
  const { file, selected } = state;
  if (!file || (setting === "onlyAttention" && !isListed(file))) return open(index.files.find(isListed) ?? null);
  if (!selected || (state.onlyAttention && !isStop(selected))) return open(file);
  redraw(selected, selected);
  select(selected);
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
}

const KEYS = new Map(Object.entries({
  j: () => step(1),
  k: () => step(-1),
  n: () => step(1),
  p: () => step(-1),
  "]": () => stepFile(1),
  "[": () => stepFile(-1),
  i: stepInstance,
  a: () => toggle("attention", "onlyAttention"),
  f: () => toggle("unfold", "unfolded"),
  t: switchTheme,
  "/": () => $("search").focus(),
  "?": () => $("keys").showModal(),
}));

function onKey(event) {
  if (event.target === $("search")) {
    if (event.key === "Enter" && index.files.some(isListed)) open(index.files.find(isListed));
    if (event.key === "Enter" || event.key === "Escape") view.focus();
    return;
  }
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr counts as both
  if (isShortcut || $("keys").open || !KEYS.has(event.key)) return;
  event.preventDefault();
  KEYS.get(event.key)();
}

function openNamed() {
  const named = index.files.find((file) => `#${encodeURIComponent(file.path)}` === location.hash);
  const hasKernels = (file) => file.halves.length > 1;
  open(named ?? index.files.find(hasKernels) ?? index.files[0] ?? null);
}

function start() {
  const changes = index.files.reduce((total, file) => total + file.changes, 0);
  const verdicts = index.checks.map((check) => Object.assign(badge(check.outcome, `verify: ${OUTCOMES[check.outcome]}`), { title: check.text }));
  $("totals").append(`${counted(index.files.length, "file")} · ${counted(changes, "change")}`,
    ...(verdicts.length ? verdicts : [badge("unchecked", "not verified")]));
  $("attention").lastChild.append(badge(index.attention ? "warning" : "note", String(index.attention)));
  const controls = { next: "j", previous: "k", attention: "a", unfold: "f", theme: "t", help: "?" };
  for (const [id, key] of Object.entries(controls)) $(id).addEventListener("click", KEYS.get(key));
  $("search").addEventListener("input", filterTree);
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", openNamed);
  drawTree();
  openNamed();
  view.focus({ focusVisible: false });
}

start();
