// The panel that shows one entry of any kind, or one file's entries.

import { actionButton } from "./actions.js";
import { button, empty, fill, h, loader, paged } from "./dom.js";
import { chips, entryRow, kindBadge, marksOf } from "./entry.js";
import { editForm, promoteForm } from "./forms.js";
import { byPath, ownEntries } from "./heat.js";
import { loadDetails, snapshot } from "./source.js";
import { counted, moment, prose } from "./words.js";

const WITHOUT_LESSON = ["attempt", "plan", "task", "bookmark", "branch", "session", "change"];

const panelBody = h("div", { class: "sheet" });
const loadPanel = loader(panelBody);
/** @type {HTMLDialogElement} */
export const panel = h(
  "dialog",
  {
    "aria-label": "Details",
    mousedown: (/** @type {Event} */ event) => event.target === panel && panel.close(),
  },
  button("✕", () => panel.close(), { class: "close quiet", "aria-label": "Close" }),
  panelBody,
);

/** @param {() => Promise<Child>} load */
async function showPanel(load) {
  if (!panel.open) fill(panelBody);
  if (!panel.open) panel.showModal();
  await loadPanel(load);
  panel.scrollTop = 0;
  (panel.querySelector("textarea") ?? panel.querySelector("button"))?.focus();
}

/** @param {string} title @param {Child} content */
function section(title, content) {
  return [h("h3", {}, title), content];
}

/** Only an http or https URL becomes a link. @param {string} link */
function linkTo(link) {
  return /^https?:\/\//i.test(link)
    ? h("a", { href: link, target: "_blank", rel: "noreferrer" }, link)
    : link;
}

/** A PDF is downloaded, not opened, because a viewer would learn this page's URL. @param {Attached} attached */
function attachment({ name, sha256, format, bytes, path }) {
  const [href, isImage] = [`file?${sha256}`, format !== "pdf"];
  const saved = name.toLowerCase().endsWith(".pdf") ? name : `${name}.pdf`;
  const how = isImage ? { href, target: "_blank" } : { href, download: saved };
  const about = ` · ${path ? `${Math.ceil(bytes / 1024).toLocaleString("en")} KiB` : "not on this machine"}`;
  return h(
    "figure",
    { class: "attachment" },
    path && isImage && h("img", { src: href, alt: name }),
    h("figcaption", {}, path ? h("a", how, name) : name, about),
  );
}

/** @param {Details} entry */
function factsOf(entry) {
  const versions = Object.entries(entry.versions).map((pair) => pair.join("@"));
  /** @type {[string, Child][]} */
  const facts = [
    ["Layer", entry.layer],
    ["Scopes", entry.scopes.length > 0 && chips(entry.scopes)],
    ["Learned on", versions.length > 0 && chips(versions)],
    ["Files", entry.files.length > 0 && chips(entry.files)],
    ["Tags", entry.tags.length > 0 && chips(entry.tags)],
    ["Progress", entry.progress?.replace("_", " ")],
    ["Link", entry.link && linkTo(entry.link)],
    ["Branch", entry.branch],
    ["Workspace", entry.workspace],
    ["Length", entry.minutes !== undefined && counted(entry.minutes, "minute")],
    ["Recorded", entry.layer !== "starter" && `${moment(entry.created)}, by ${entry.author}`],
    ["Confirmed", entry.confirmations > 0 && counted(entry.confirmations, "time")],
    ["Withheld", entry.withheld],
  ];
  return h(
    "dl",
    {},
    facts.map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {Details} entry */
function actionsOn(entry) {
  if (snapshot || entry.layer === "starter") return null;
  const isGlobal = entry.layer === "global";
  const hasLesson = entry.state !== "open" && !WITHOUT_LESSON.includes(entry.kind);
  return h(
    "div",
    { class: "buttons" },
    !isGlobal && hasLesson && button("Promote…", () => openForm(entry, "promote"), { class: "primary" }),
    button("Edit", () => openForm(entry, "edit")),
    isGlobal && entry.status === "active" && actionButton("Demote", entry, "demote"),
  );
}

/** @param {Entry} entry */
function heading(entry) {
  const id = h("span", { class: "chip" }, entry.id.slice(0, 8));
  return [h("div", { class: "facts" }, kindBadge(entry), marksOf(entry), id), h("h2", {}, prose(entry.text))];
}

/** @param {Entry} listed @returns {Promise<void>} */
export function openEntry(listed) {
  return showPanel(async () => {
    const entry = await loadDetails(listed);
    const events = entry.layer === "starter" ? [] : entry.history;
    const preformatted = (/** @type {string} */ text) => h("pre", {}, text);
    const history = events.map(({ op, at, by }) => h("li", {}, h("b", {}, op), ` by ${by}, ${moment(at)}`));
    return [
      heading(entry),
      entry.body && h("p", { class: "body" }, prose(entry.body)),
      actionsOn(entry),
      factsOf(entry),
      entry.attachments.length > 0 && section("Attachments", entry.attachments.map(attachment)),
      entry.error && section("The error", [entry.error, ...entry.errors].map(preformatted)),
      entry.symbols.length > 0 && section("Names at fault", preformatted(entry.symbols.join("\n"))),
      entry.matches.length > 0 && section("Wrong code matches", preformatted(entry.matches.join("\n"))),
      entry.paths.length > 0 && section("In the files", preformatted(entry.paths.join("\n"))),
      entry.related.length > 0 && section("Related", h("div", { class: "list" }, entryList(entry.related))),
      history.length > 0 && section("History", h("ol", { class: "history" }, history)),
    ];
  });
}

/** @param {Entry} entry @param {"edit" | "promote" | "approve"} action @returns {Promise<void>} */
export function openForm(entry, action) {
  const cancel = () => openEntry(entry);
  return showPanel(async () => [
    heading(entry),
    action === "edit" ? editForm(entry, cancel) : promoteForm(entry, action, cancel),
  ]);
}

/** Shows the entries for a file, or for all files in a folder. @param {Memory} memory @param {string} path @param {string} [note] */
export function openPath(memory, path, note) {
  const within = [...byPath(memory, ownEntries(memory))].filter(
    ([it]) => path === "." || `${it}/`.startsWith(`${path}/`),
  );
  const entries = [...new Set(within.flatMap(([, found]) => found))];
  entries.sort((a, b) => (a.created < b.created ? 1 : -1));
  return showPanel(async () => [
    h("h2", {}, h("code", {}, path)),
    h(
      "p",
      { class: "faint" },
      [counted(entries.length, "entry", "entries"), note].filter(Boolean).join(" · "),
    ),
    entries.length ? h("div", { class: "list" }, entryList(entries)) : empty("Nothing is recorded on it."),
  ]);
}

/** @param {Entry[]} entries */
export function entryList(entries, step = 30) {
  return paged(entries, step, (entry) => entryRow(entry, openEntry));
}
