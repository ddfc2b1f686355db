// The review queue.

import { actionButton } from "../actions.js";
import { openEntry, openForm } from "../detail.js";
import { button, card, empty, h, paged } from "../dom.js";
import { entryRow } from "../entry.js";
import { ask, snapshot } from "../source.js";

/** @param {Reviewed} item */
function reviewButtons(item) {
  const style = "primary";
  const edit = button("Edit", () => openForm(item, "edit"));
  if (item.concern === "stale") {
    return [
      actionButton("Still holds", item, "confirm", { style }),
      actionButton("Forget", item, "forget"),
      edit,
    ];
  }
  if (item.concern === "repeat") {
    const fields = { into: item.repeats };
    return [
      actionButton("Merge", item, "merge", { style, fields }),
      actionButton("Keep both", item, "keep"),
      edit,
    ];
  }
  const isProposal = item.concern === "proposal";
  const verb = isProposal ? "Approve" : "Promote";
  return [
    item.needs_scope
      ? button(`${verb}…`, () => openForm(item, isProposal ? "approve" : "promote"), { class: style })
      : actionButton(verb, item, "approve", { style }),
    isProposal && actionButton("Reject", item, "reject"),
    actionButton("Keep local", item, "keep"),
    edit,
  ];
}

export async function reviewQueue() {
  const { entries } = await ask("review");
  const draw = (/** @type {Reviewed} */ item) =>
    h(
      "article",
      {},
      entryRow(item, openEntry, item.reason),
      !snapshot && h("div", { class: "buttons" }, reviewButtons(item)),
    );
  return card(
    "Review",
    entries.length > 0 && [entries.length, " waiting"],
    entries.length
      ? h("div", { class: "queue list" }, paged(entries, 6, draw))
      : empty("Nothing is waiting. An agent's lesson comes here before it reaches another project."),
  );
}
