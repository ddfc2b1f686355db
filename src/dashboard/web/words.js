// Formats numbers, dates and the text of entries.

import { h } from "./dom.js";

/** @param {number} count @param {string} one */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/** @param {number} number */
export function compact(number) {
  return number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
}

/** @param {string} text @param {number} most */
export function clipped(text, most) {
  const characters = [...text.replaceAll("`", "")];
  return characters.slice(0, most).join("").trimEnd() + (characters.length > most ? "…" : "");
}

/** Renders `backticked` spans as code. @param {string} text */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** @param {string} time */
export function moment(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} date in UTC, as `2026-01-31` */
export function shortDate(date) {
  return new Date(date).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
}

/** The path of `path:line`. @param {string} file */
export function pathOf(file) {
  return file.replace(/(:[\d-]+)+$/, "");
}

/** A file's name, with its folder if one of `all` has the same name. @param {string} path @param {Set<string>} all */
export function shortName(path, all) {
  const parts = path.split("/");
  const isShared = [...all].some((other) => other !== path && other.endsWith(`/${parts.at(-1)}`));
  return parts.slice(isShared ? -2 : -1).join("/");
}

/** How often each key occurs, the most frequent first. @param {string[]} keys */
export function frequencies(keys) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
