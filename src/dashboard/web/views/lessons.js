// Lessons: packages against projects, search, and the review queue.

import { legend } from "../charts.js";
import { entryList, openEntry } from "../detail.js";
import { button, card, empty, fill, h, loader, paged, searchField, set } from "../dom.js";
import { toneOf } from "../entry.js";
import { ask, search } from "../source.js";
import { counted, prose } from "../words.js";
import { reviewQueue } from "./review.js";

const MAX_PIPS = 9;
/** @type {{words: string, unfolded?: Set<string>}} */
const lessonsState = { words: "" };

/** @param {Package} row @param {number} project */
function reachCell({ subject, versions, lessons }, project) {
  const reached = lessons.filter((lesson) => !lesson.withheld[project]).length;
  if (subject && !versions[project].length)
    return h("td", { class: "unused" }, h("span", { title: "Not used" }, "·"));
  const pips = lessons.map((lesson) => h("i", { class: lesson.withheld[project] ? "off" : "on" }));
  const title = `${reached} of ${counted(lessons.length, "lesson")} reach it`;
  const count = lessons.length > MAX_PIPS ? `${reached}/${lessons.length}` : pips;
  const version = versions[project].join(", ").replace(/^\*?$/, "any");
  const cell = h("div", { class: "cell", "--share": reached / lessons.length, title }, h("b", {}, version));
  cell.append(h("span", { class: "pips", role: "img", "aria-label": title }, count));
  return h("td", {}, cell);
}

/** @param {Memory} memory @param {Package} row @param {Package["lessons"][number]} lesson */
function lessonRow(memory, { subject }, { id, withheld }) {
  const entry = memory.byId.get(id);
  if (!entry) return null;
  const range = entry.scopes.find((scope) => scope.startsWith(`${subject}@`))?.slice(subject.length + 1);
  const text = h(
    "span",
    { class: "text" },
    range && h("span", { class: "chip" }, range),
    " ",
    prose(entry.text),
  );
  const verdicts = withheld.map((reason) => {
    const title = reason ? `Withheld: ${reason}` : "It reaches this project";
    return h(
      "td",
      {},
      h(
        "span",
        { class: reason ? "miss" : "hit", role: "img", title, "aria-label": title },
        reason ? "–" : "✓",
      ),
    );
  });
  const name = button(text, () => openEntry(entry), { class: `quiet ${toneOf(entry)}` });
  return h("tr", { class: "lesson" }, h("th", { scope: "row" }, name), verdicts);
}

/** @param {Memory} memory @param {Package} row @param {Set<string>} unfolded */
function packageRows(memory, row, unfolded) {
  const [group, ecosystem] = [h("tbody"), row.subject.split(":")[0]];
  const name = [
    h("b", {}, row.subject.slice(ecosystem.length + 1) || "Every project"),
    h("small", {}, ecosystem && `${ecosystem} · `, counted(row.lessons.length, "lesson")),
  ];
  const toggle = () => {
    if (!unfolded.delete(row.subject)) unfolded.add(row.subject);
    draw();
    opener.focus();
  };
  const opener = button(name, toggle, { class: "quiet fold" });
  const head = h(
    "tr",
    {},
    h("th", { scope: "rowgroup" }, opener),
    row.versions.map((_, at) => reachCell(row, at)),
  );
  const across = (/** @type {HTMLElement} */ more) =>
    h("tr", {}, h("td", { colspan: row.versions.length + 1 }, more));
  const draw = () => {
    const isOpen = unfolded.has(row.subject);
    set(opener, { "aria-expanded": String(isOpen) });
    return fill(
      group,
      head,
      isOpen && paged(row.lessons, 5, (lesson) => lessonRow(memory, row, lesson), across),
    );
  };
  return draw();
}

/** Sorts this project's packages first, then by how many lessons the user recorded. @param {Memory} memory @param {Package[]} packages */
function byInterest(memory, packages) {
  const weighed = packages.map((row) => {
    const own = row.lessons.filter(({ id }) => memory.byId.get(id)?.capture !== "starter").length;
    return { row, own, isUsed: Number(!row.subject || row.versions[0].length > 0) };
  });
  return weighed.sort((a, b) => b.isUsed - a.isUsed || b.own - a.own).map(({ row }) => row);
}

/** @param {Memory} memory */
async function reachMatrix(memory) {
  const { projects, packages } = await ask("reach");
  const title = "Which lesson reaches which repo";
  if (!packages.length) {
    const command = "stacklore add 'Path parameters are /{id}' --scope 'cargo:axum@>=0.8'";
    return card(
      title,
      null,
      empty("No lesson yet. Give one a scope, and it reaches every repo on that version.", command),
    );
  }
  const rows = byInterest(memory, packages);
  const unfolded = (lessonsState.unfolded ??= new Set([rows[0].subject]));
  const names = projects.map((name, at) =>
    h("th", { scope: "col" }, name, at === 0 && h("small", {}, "here")),
  );
  const across = (/** @type {HTMLElement} */ more) =>
    h("tbody", {}, h("tr", {}, h("td", { colspan: projects.length + 1 }, more)));
  const table = h(
    "table",
    { class: "matrix" },
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Package"), names)),
    paged(rows, 30, (row) => packageRows(memory, row, unfolded), across),
  );
  const key = legend([
    { name: "reaches", tone: "fix" },
    { name: "withheld", tone: "hollow" },
  ]);
  return card(title, key, h("div", { class: "scrolls" }, table));
}

/** @param {string} words */
async function searchResults(words) {
  const { entries, omitted } = await search(words);
  const list = entries.length
    ? h("div", { class: "list" }, entryList(entries))
    : empty(`No entry has “${words}”.`);
  return card("Search", counted(entries.length + omitted, "match", "matches"), list);
}

/** @param {Memory} memory */
export async function lessonsView(memory) {
  const [left, right] = [h("div"), h("div")];
  const load = loader(left);
  const show = (/** @type {string} */ words) => {
    lessonsState.words = words;
    return load(() => (words ? searchResults(words) : reachMatrix(memory)));
  };
  await show(lessonsState.words);
  loader(right)(reviewQueue);
  const field = searchField("Search every lesson and entry", lessonsState.words, show);
  return h("div", { class: "split" }, h("div", { class: "stack" }, field, left), right);
}
