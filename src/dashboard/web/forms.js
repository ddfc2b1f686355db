// The forms of the detail panel.

import { act } from "./actions.js";
import { button, fill, h, problem } from "./dom.js";

const SCOPES = "Scopes, one a line";
const SCOPE_EXAMPLE = "cargo:axum@>=0.8";

/** The lists that the edit form offers, each with its label and an example. */
const LISTS = /** @type {const} */ ([
  ["scopes", SCOPES, SCOPE_EXAMPLE],
  ["symbols", "Names at fault, one a line", "numpy.trapz"],
  ["matches", "Regular expressions for the wrong code", String.raw`\.route\("[^"]*/:`],
  ["paths", "Files to search for them, if not those that import the package", "*.css"],
]);

/** @param {string} text */
function linesOf(text) {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

/** @param {string} verb @param {Child} fields @param {() => Promise<unknown>} save @param {() => unknown} cancel */
function form(verb, fields, save, cancel) {
  const refusal = h("div");
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    save().catch((error) => fill(refusal, problem(error)));
  };
  const buttons = [h("button", { class: "primary" }, verb), button("Cancel", cancel)];
  return h("form", { submit }, fields, refusal, h("div", { class: "buttons" }, buttons));
}

/** Sends only the changed fields, so that a concurrent edit of another field is kept. @param {Entry} entry @param {() => unknown} cancel */
export function editForm(entry, cancel) {
  const text = h("textarea", { rows: 3, required: true }, entry.text);
  const body = h("textarea", { rows: 6 }, entry.body);
  const isChanged = (/** @type {HTMLTextAreaElement} */ field) => field.value !== field.defaultValue;
  const lists = LISTS.map(([name, label, placeholder]) => ({
    name,
    label,
    field: h("textarea", { rows: 2, placeholder }, entry[name].join("\n")),
  }));
  const errors = h("textarea", { rows: 2 }, entry.errors.join("\n---\n"));
  const save = () =>
    act(entry, "edit", {
      text: isChanged(text) ? text.value : null,
      body: isChanged(body) ? body.value : null,
      errors: isChanged(errors) ? errors.value.split(/^---$/m) : null,
      ...Object.fromEntries(
        lists.map(({ name, field }) => [name, isChanged(field) ? linesOf(field.value) : null]),
      ),
    });
  const fields = [
    h("label", {}, "Text", text),
    h("label", {}, "Body", body),
    lists.map(({ label, field }) => h("label", {}, label, field)),
    h("label", {}, "Other wordings of its error, with a line of --- between them", errors),
  ];
  return form("Save", fields, save, cancel);
}

/** Asks for the scopes that a lesson applies to. @param {Entry} entry @param {"promote" | "approve"} action @param {() => unknown} cancel */
export function promoteForm(entry, action, cancel) {
  const scopes = h("textarea", { rows: 2, placeholder: SCOPE_EXAMPLE }, entry.scopes.join("\n"));
  /** @type {HTMLInputElement} */
  const everywhere = h("input", { type: "checkbox", change: () => (scopes.disabled = everywhere.checked) });
  const fields = [
    h(
      "p",
      { class: "faint" },
      "It will reach every project whose lockfile matches. Left empty, the scopes are those that its text suggests.",
    ),
    h("label", {}, SCOPES, scopes),
    h("label", { class: "check" }, everywhere, "It holds in every project"),
  ];
  const save = () => act(entry, action, { scopes: linesOf(scopes.value), everywhere: everywhere.checked });
  return form(action === "promote" ? "Promote" : "Approve", fields, save, cancel);
}
