// Story: issues, attempts, fixes, decisions and their files, as a graph.

import { legend, meter } from "../charts.js";
import { openEntry, openPath } from "../detail.js";
import { button, card, empty, fill, h, searchField, segments } from "../dom.js";
import { graph } from "../graph.js";
import { failuresByPath, issueOf, ownEntries, pathsOf } from "../heat.js";
import { clipped, counted, pathOf, shortName } from "../words.js";

const MAX_STORY_ENTRIES = 160;
const STORY_KINDS = ["issue", "attempt", "fix", "decision"];
const storyState = { words: "", state: "all" };

/** Groups each issue with its attempts and fixes, latest first. Other entries stand alone. @param {Memory} memory */
function threadsOf(memory) {
  /** @type {Map<string, Entry[]>} */
  const threads = new Map();
  for (const entry of ownEntries(memory).filter(({ kind }) => STORY_KINDS.includes(kind))) {
    const { id } = issueOf(memory, entry) ?? entry;
    threads.set(id, [...(threads.get(id) ?? []), entry]);
  }
  return [...threads.values()];
}

/** @param {Entry[]} thread */
function isWantedThread(thread) {
  const words = storyState.words.toLowerCase();
  return (
    (storyState.state === "all" || thread.some(({ state }) => state === storyState.state)) &&
    thread.some(({ text, files }) => `${text} ${files}`.toLowerCase().includes(words))
  );
}

/** @param {Entry} entry @returns {Vertex} */
function entryVertex(entry) {
  const isHollow = entry.state === "fixed" || (entry.kind === "attempt" && entry.outcome !== "failed");
  return {
    id: entry.id,
    label: clipped(entry.text, 28),
    title: `${[entry.outcome ?? entry.state, entry.kind].join(" ").trim()}: ${entry.text}`,
    tone: `${entry.kind} ${isHollow ? "outlined" : ""}`,
    radius: entry.kind === "issue" ? 8 : 5,
    priority: entry.state === "open" ? 3 : Number(entry.kind === "issue" || entry.kind === "decision"),
    open: () => openEntry(entry),
  };
}

/** @param {Memory} memory @param {Entry[]} entries @param {Map<string, Entry[]>} failures */
function storyGraph(memory, entries, failures) {
  /** @type {Edge[]} */
  const edges = [];
  /** @type {Set<string>} */
  const paths = new Set();
  for (const entry of entries) {
    const issue = issueOf(memory, entry);
    if (issue) edges.push([entry.id, issue.id]);
    // An attempt or a fix needs no edge to a file that its issue is already linked to.
    const own = pathsOf(memory, entry).filter((path) => !issue?.files.map(pathOf).includes(path));
    for (const path of own.slice(0, 3)) {
      paths.add(path);
      edges.push([entry.id, `/${path}`]);
    }
  }
  const hottest = Math.max(3, [...failures.values()][0]?.length ?? 0);
  const files = [...paths].map((path) => {
    const count = failures.get(path)?.length ?? 0;
    const [heat, note] = [count / hottest, counted(count, "failure")];
    const looks = {
      tone: "file",
      isSquare: true,
      isBold: true,
      radius: 6 + 9 * heat,
      heat,
      priority: 4 + heat,
    };
    return {
      id: `/${path}`,
      label: shortName(path, paths),
      title: `${path}: ${note}`,
      open: () => openPath(memory, path, note),
      ...looks,
    };
  });
  return graph("The story", [...files, ...entries.map(entryVertex)], edges);
}

/** @param {Memory} memory @param {Map<string, Entry[]>} failures */
function heatList(memory, failures) {
  const hottest = [...failures].slice(0, 12);
  const rows = hottest.map(([path, { length }]) => {
    const content = [h("code", {}, path), h("b", {}, length), meter(length / hottest[0][1].length, "hot")];
    return button(content, () => openPath(memory, path, counted(length, "failure")), {
      class: "quiet ranked",
    });
  });
  return card(
    "Failure heat",
    "issues and failed attempts",
    rows.length ? h("div", { class: "padded" }, rows) : empty("No file has failed yet."),
  );
}

/** @param {Memory} memory */
export async function storyView(memory) {
  const [threads, failures, canvas] = [threadsOf(memory), failuresByPath(memory), h("div")];
  if (!threads.length) {
    return card(
      "Story",
      null,
      empty(
        "No issue, attempt, fix or decision yet. Each one joins this graph, tied to its files.",
        "stacklore issue 'Requests time out' --file src/db.rs",
      ),
    );
  }
  const key = legend([
    { name: "open issue", tone: "issue" },
    { name: "fixed", tone: "issue hollow" },
    { name: "failed attempt", tone: "attempt" },
    { name: "other attempt", tone: "attempt hollow" },
    { name: "fix", tone: "fix" },
    { name: "decision", tone: "decision" },
    { name: "file", tone: "hot square" },
  ]);
  const draw = (/** @type {Partial<typeof storyState>} */ changed) => {
    Object.assign(storyState, changed);
    const wanted = threads.filter(isWantedThread);
    let room = MAX_STORY_ENTRIES;
    const entries = wanted
      .filter((thread, at) => (room -= thread.length) >= 0 || at === 0)
      .flat()
      .slice(-MAX_STORY_ENTRIES);
    const total = wanted.flat().length;
    const title =
      entries.length < total
        ? ["The latest ", entries.length, " of ", total]
        : counted(total, "entry", "entries");
    return fill(
      canvas,
      card(title, key, total ? storyGraph(memory, entries, failures) : empty("Nothing matches.")),
    );
  };
  const toolbar = h(
    "div",
    { class: "toolbar" },
    segments(
      "Issues",
      [
        ["all", "All"],
        ["open", "Open"],
        ["fixed", "Fixed"],
      ],
      storyState.state,
      (state) => draw({ state }),
    ),
    searchField("Filter by words or file", storyState.words, (words) => draw({ words })),
  );
  return [toolbar, h("div", { class: "split narrow" }, draw({}), heatList(memory, failures))];
}
