// Sends a change to the server, and shows the result in a toast.

import { button, fill, h, set } from "./dom.js";
import { change } from "./source.js";
import { prose } from "./words.js";

export const toast = h("div", { class: "toast", popover: "manual", role: "status" });
let toastTimer = 0;

/** @param {string} text @param {string} tone */
function showToast(text, tone) {
  toast.hidePopover();
  set(fill(toast, prose(text)), { class: `toast ${tone}` }).showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.hidePopover(), 8000);
}

/** Rejects with the server's error if the change is refused. @param {Entry} entry @param {string} action */
export async function act(entry, action, fields = {}) {
  const { said } = await change({ id: entry.id, action, ...fields });
  document.querySelector("dialog")?.close();
  showToast(said.join(" "), "fix");
}

/** @param {string} label @param {Entry} entry @param {string} action @param {{fields?: object, style?: string}} more */
export function actionButton(label, entry, action, { fields, style } = {}) {
  const press = async () => {
    pressed.disabled = true;
    await act(entry, action, fields).catch((error) => showToast(error.message, "issue"));
    pressed.disabled = false;
  };
  const pressed = button(label, press, { class: style });
  return pressed;
}
