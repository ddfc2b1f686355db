// A month of work in `shop-api`, beside three other repos. It is seeded, and ends today.

import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { DECISIONS, FILES, ISSUES, LESSONS, NOTES, PROPOSALS, REPOS, TASKS } from "./shop.js";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const HERE = "shop-api";
const AGENTS = ["claude", "claude", "codex", "gemini"];
const BRANCHES = ["main", "main", "checkout-v2", "webhook-retries"];

class Month {
  seed = 7;
  lines = [];
  start = Math.floor(Date.now() / DAY) * DAY - 29 * DAY;

  constructor(machine) {
    this.machine = machine;
  }

  below(limit) {
    this.seed = (this.seed * 48271) % 2147483647;
    return this.seed % limit;
  }

  /** The first of the list are the likeliest. */
  pick(list) {
    return list[Math.min(this.below(list.length), this.below(list.length))];
  }

  /** A time on that day, or on the Friday before if it falls on a weekend. */
  during(day) {
    const date = this.start + Math.floor(day) * DAY;
    const back = [2, 0, 0, 0, 0, 0, 1][new Date(date).getUTCDay()];
    return Math.min(date - back * DAY + 8 * HOUR + this.below(7 * HOUR), Date.now() - 4 * HOUR);
  }

  add(at, by, set, layer = "private") {
    const id = Array.from({ length: 16 }, () => "0123456789abcdefghjkmnpqrstvwxyz"[this.below(32)]).join("");
    const event = { v: 1, entry: id, op: "add", at: new Date(at).toISOString(), by, set };
    this.lines.push({ id, layer, events: [event] });
    return id;
  }

  thread(day, [text, files, attempts, fix]) {
    const [by, branch] = [this.pick(["person", ...AGENTS]), this.pick(BRANCHES)];
    let at = this.during(day);
    const issue = this.add(at, by, { kind: "issue", text, files, branch });
    const step = (set) => this.add((at += this.below(HOUR)), by, { ...set, issue, branch });
    for (const attempt of attempts) step({ kind: "attempt", text: attempt, outcome: "failed" });
    if (fix) step({ kind: "fix", text: fix });
  }

  record() {
    const spread = (list, add) => list.forEach((item, at) => add(((at + 1) * 29) / list.length, item));
    spread(LESSONS, (day, [kind, scope, text]) =>
      this.add(this.during(day), "person", { kind, text, scopes: scope ? [scope] : [] }, "global"),
    );
    spread(ISSUES, (day, issue) => this.thread(day, issue));
    for (const [kind, list] of Object.entries({ decision: DECISIONS, note: NOTES })) {
      spread(list, (day, [text, file]) =>
        this.add(this.during(day - 1), "person", { kind, text, files: [file], branch: "main" }),
      );
    }
    spread([...TASKS, ...TASKS], (day, text) => {
      const set = { kind: "session", text, files: [this.pick(FILES)], branch: this.pick(BRANCHES) };
      this.add(this.during(day), this.pick(AGENTS), set);
    });
  }

  /** More of the same, up to `total` entries. */
  pad(total) {
    for (let n = 1; this.lines.length < total; n++) {
      const [[text, , attempts, fix], [kind, scope, lesson]] = [
        this.pick(ISSUES),
        LESSONS[n % LESSONS.length],
      ];
      this.thread(this.below(30), [`${text} (tenant ${n})`, [this.pick(FILES)], attempts, fix]);
      this.add(
        this.during(this.below(30)),
        "person",
        { kind, text: `${lesson} (case ${n})`, scopes: scope ? [scope] : [] },
        "global",
      );
    }
  }

  commit() {
    const file = (path, n) => `M 644 inline ${path}\ndata <<END\n// ${n}\nEND\n`;
    const commits = Array.from({ length: 90 }, (_, n) => {
      const seconds = Math.floor((this.start + n * 7 * HOUR) / 1000);
      const subject = n % 15 === 14 ? `fix: ${ISSUES[(n + 1) / 15][3] ?? "a typo"}` : `Change ${n}`;
      const files = (n ? [this.pick(FILES), this.pick(FILES.slice(0, 12))] : FILES).map((path) =>
        file(path, n),
      );
      return `commit refs/heads/main\ncommitter test <test@example.com> ${seconds} +0000\ndata <<END\n${subject}\nEND\n${files.join("")}`;
    });
    this.machine.program("git", HERE, ["fast-import", "--quiet"], { input: commits.join("") });
    this.machine.program("git", HERE, ["reset", "-q", "--hard"]);
  }

  /** One real delivery names the project, and its line is then repeated for earlier days. */
  deliver() {
    const start = {
      session_id: "a",
      cwd: join(this.machine.root, HERE),
      hook_event_name: "SessionStart",
      source: "startup",
    };
    this.machine.program(process.env.STACKLORE, HERE, ["hook", "claude"], { input: JSON.stringify(start) });
    const tally = join(this.machine.store, "tally");
    const real = JSON.parse(readFileSync(join(tally, readdirSync(tally)[0]), "utf8").split("\n")[0]);
    for (let n = 0; n < 80; n++) {
      const at = new Date(this.during(29 - Math.min(this.below(30), this.below(45)))).toISOString();
      const occasion = this.pick(["start", "prompt", "error", "warning", "search", "passed"]);
      const entries =
        occasion === "start" ? real.entries.slice(0, 8 + this.below(12)) : [this.pick(real.entries)];
      const count = { ...real, at, occasion, entries, tokens: 38 * entries.length };
      appendFileSync(join(tally, `${at.slice(0, 7)}.jsonl`), `${JSON.stringify(count)}\n`);
    }
  }
}

export function liveAMonth(machine, entries = 0) {
  const month = new Month(machine);
  for (const [name, dependencies] of Object.entries(REPOS)) {
    machine.repo(name, dependencies);
    if (name !== HERE) machine.run(name, ["note", "Deploys go out from main"]);
  }
  month.commit();
  month.record();
  month.pad(entries);
  machine.run(HERE, ["import"], { input: month.lines.map((line) => JSON.stringify(line)).join("\n") });
  machine.run(HERE, ["learn"]);
  for (const [repo, scope, text] of PROPOSALS) {
    machine.run(repo, ["add", text, "--scope", scope], { env: { CLAUDECODE: "1" } });
  }
  month.deliver();
  return HERE;
}
