// Failure heat: the issues and failed attempts on each file.

import { pathOf } from "./words.js";

/** @param {Entry} entry */
export function isFailure(entry) {
  return entry.kind === "issue" || (entry.kind === "attempt" && entry.outcome === "failed");
}

/** The project's own entries. @param {Memory} memory */
export function ownEntries(memory) {
  return memory.recorded.filter((entry) => entry.layer !== "global");
}

/** The issue of an attempt or a fix, or the copy that is shown in its place. @param {Memory} memory @param {Entry} entry */
export function issueOf(memory, entry) {
  const named = memory.byId.get(entry.issue ?? "");
  return memory.byId.get(named?.shown_as ?? "") ?? named;
}

/** An entry's own files, or else those of its issue. @param {Memory} memory @param {Entry} entry */
export function pathsOf(memory, entry) {
  const files = entry.files.length ? entry.files : (issueOf(memory, entry)?.files ?? []);
  return [...new Set(files.map(pathOf))];
}

/** @param {Memory} memory @param {Entry[]} entries */
export function byPath(memory, entries) {
  /** @type {Map<string, Entry[]>} */
  const paths = new Map();
  for (const entry of entries) {
    for (const path of pathsOf(memory, entry)) {
      const known = paths.get(path);
      if (known) known.push(entry);
      else paths.set(path, [entry]);
    }
  }
  return paths;
}

/** Each file's failures, the file with the most first. @param {Memory} memory */
export function failuresByPath(memory) {
  const failures = byPath(memory, ownEntries(memory).filter(isFailure));
  return new Map([...failures].sort((a, b) => b[1].length - a[1].length));
}
