// Map: the project's folders, with their churn and their failures.

import { legend, meter } from "../charts.js";
import { openPath } from "../detail.js";
import { button, card, empty, fill, h, paged, segments, set } from "../dom.js";
import { chips } from "../entry.js";
import { graph } from "../graph.js";
import { byPath, isFailure, ownEntries } from "../heat.js";
import { ask } from "../source.js";
import { counted, sum } from "../words.js";

/** @typedef {{name: string, path: string, children: Map<string, Limb>, churn: number, entries: Set<Entry>, stack: string[]}} Limb */

const MOST_IN_MAP = 200;
const mapState = { shape: "tree" };

/** @param {string} name @param {string} path @returns {Limb} */
function newLimb(name, path) {
  return { name, path, children: new Map(), churn: 0, entries: new Set(), stack: [] };
}

/** The limbs from the root to `path`, as far as they exist. @param {Limb} root @param {string} path */
function limbsTo(root, path, creates = false) {
  const limbs = [root];
  for (const name of path.split("/")) {
    const parent = limbs[limbs.length - 1];
    if (creates && !parent.children.has(name)) {
      parent.children.set(name, newLimb(name, parent === root ? name : `${parent.path}/${name}`));
    }
    const child = parent.children.get(name);
    if (!child) break;
    limbs.push(child);
  }
  return limbs;
}

/** @param {Memory} memory @param {Folders} folders */
function treeOf(memory, { files, members }) {
  const root = newLimb(memory.project, ".");
  for (const [path, { commits, edits }] of Object.entries(files)) {
    const churn = sum([...Object.values(commits), ...Object.values(edits)]);
    for (const limb of limbsTo(root, path, true)) limb.churn += churn;
  }
  for (const [path, entries] of byPath(memory, ownEntries(memory))) {
    for (const limb of limbsTo(root, path)) entries.forEach((entry) => limb.entries.add(entry));
  }
  for (const { path, stack } of members) {
    const limb = limbsTo(root, path).find((it) => it.path === path);
    limb?.stack.push(...stack.map(({ name, version }) => `${name} ${version ?? ""}`.trim()));
  }
  return root;
}

/** Folders first, and the busiest of each first. @param {Limb} limb */
function childrenOf(limb) {
  const isFolder = (/** @type {Limb} */ it) => Math.sign(it.children.size);
  return [...limb.children.values()].sort((a, b) => isFolder(b) - isFolder(a) || b.churn - a.churn);
}

/** @param {Limb} limb */
function failuresIn(limb) {
  return [...limb.entries].filter(isFailure).length;
}

/** @param {Memory} memory @param {Limb} limb */
function openLimb(memory, limb) {
  return openPath(
    memory,
    limb.path,
    `${counted(failuresIn(limb), "failure")} · ${counted(limb.churn, "change")}`,
  );
}

/** @param {Memory} memory @param {Limb} limb @param {Limb} root @param {number} depth @returns {HTMLElement} */
function limbRows(memory, limb, root, depth) {
  const [isFolder, failures, children] = [limb.children.size > 0, failuresIn(limb), h("div")];
  let isOpen = false;
  const toggle = () => {
    isOpen = !isOpen;
    set(name, { "aria-expanded": String(isOpen) });
    fill(
      children,
      isOpen && paged(childrenOf(limb), 25, (child) => limbRows(memory, child, root, depth + 1)),
    );
  };
  const open = () => openLimb(memory, limb);
  const name = button([h("span", {}, limb.name), chips(limb.stack, 4)], isFolder ? toggle : open, {
    class: isFolder ? "quiet fold" : "quiet leaf",
    "aria-expanded": isFolder && "false",
  });
  if (isFolder && (depth === 0 || (depth < 3 && limb.churn * 5 > root.churn))) toggle();
  const row = h(
    "div",
    { class: "limb", "--depth": depth },
    name,
    meter(limb.churn / root.churn),
    h("span", {}, limb.churn || ""),
    h("span", {}, failures > 0 && h("span", { class: "badge issue" }, failures)),
    h(
      "span",
      {},
      limb.entries.size > 0 &&
        button(limb.entries.size, open, { "aria-label": `${limb.entries.size} on ${limb.path}` }),
    ),
  );
  return h("div", {}, row, children);
}

/** The upper levels, as many as fit. @param {Memory} memory @param {Limb} root */
function mapGraph(memory, root) {
  /** @type {Edge[]} */
  const edges = [];
  const limbs = [root];
  for (const limb of limbs) {
    for (const child of childrenOf(limb).slice(0, Math.min(16, MOST_IN_MAP - limbs.length))) {
      limbs.push(child);
      edges.push([limb.path, child.path]);
    }
  }
  const files = limbs.filter((limb) => !limb.children.size);
  const [busiest, hottest] = [
    Math.max(1, ...files.map((it) => it.churn)),
    Math.max(3, ...files.map(failuresIn)),
  ];
  const vertices = limbs.map((limb) => {
    const [isFolder, share] = [limb.children.size > 0, Math.min(1, limb.churn / busiest)];
    return {
      id: limb.path,
      label: limb.name,
      title: `${limb.path}: ${counted(limb.churn, "change")}, ${counted(failuresIn(limb), "failure")}`,
      tone: isFolder ? "accent" : "file",
      isSquare: !isFolder,
      isBold: isFolder,
      radius: isFolder ? 7 : 4 + 10 * share,
      heat: isFolder ? 0 : failuresIn(limb) / hottest,
      priority: isFolder ? 6 : 1 + 4 * share,
      open: () => openLimb(memory, limb),
    };
  });
  return graph("The folders", vertices, edges);
}

/** @param {Memory} memory */
export async function mapView(memory) {
  const folders = await ask("folders");
  const [root, count, canvas] = [treeOf(memory, folders), Object.keys(folders.files).length, h("div")];
  if (!count) return card("Map", null, empty("No files of a project are here yet."));
  const title = `${folders.is_partial ? "The first " : ""}${counted(count, "file")}`;
  const draw = (/** @type {string} */ shape) => {
    mapState.shape = shape;
    if (shape === "graph") {
      const key = legend([
        { name: "folder", tone: "accent" },
        { name: "file, sized by churn", tone: "plain square" },
        { name: "has failed", tone: "hot square" },
      ]);
      const shown = count > MOST_IN_MAP ? `The upper levels of ${title.toLowerCase()}` : title;
      return fill(canvas, card(shown, key, mapGraph(memory, root)));
    }
    const head = h(
      "div",
      { class: "limb head" },
      ["Folder", "Churn", "", "Failures", "Entries"].map((name) => h("span", {}, name)),
    );
    const note = `churn is commits and watched edits, over ${folders.days} days`;
    return fill(
      canvas,
      card(title, note, h("div", { class: "tree" }, head, limbRows(memory, root, root, 0))),
    );
  };
  const shapes = segments(
    "Shape",
    [
      ["tree", "Tree"],
      ["graph", "Graph"],
    ],
    mapState.shape,
    draw,
  );
  return [h("div", { class: "toolbar" }, shapes), draw(mapState.shape)];
}
