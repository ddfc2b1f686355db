// The real Prettier leaves what `init` writes alone. This is here because Prettier is installed here.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Machine } from "./machine.js";

const LESSONS = [
  { text: "Pass *args and **kwargs, not __init__ or np.float_, to src/**/*.ts" },
  { text: "Vec<String> and <div> are [not] a [link](x) when n < 2 * 3", body: "* one\n```\n*a*\n```\n# two" },
  { text: `A stray \` tick, \`\`a \` b\`\`, @types/node and 路由 ${"in a line that is long ".repeat(5)}` },
];
const FILES = {
  "AGENTS.md": "# App\n\n- Be brief.\n",
  ".windsurfrules": `---\ntrigger: always_on\n---\n\n${"A rule so far down that the block goes on top.\n\n".repeat(300)}End.\n`,
};
const NEW_FILES = ["GEMINI.md", ".cursor/rules/stacklore.mdc", ".clinerules/stacklore.md"];

for (const tokens of ["2000", "150"]) {
  test(`Prettier changes no byte of a block of up to ${tokens} tokens`, (context) => {
    const machine = new Machine();
    context.after(() => machine.remove());
    machine.repo("app", { gizmo: "2.3.0" });
    Object.entries(FILES).forEach(([name, text]) => machine.write(`app/${name}`, text));
    const lines = LESSONS.map((lesson) => JSON.stringify({ ...lesson, scopes: ["cargo:gizmo@>=2"] }));
    machine.run("app", ["import"], { input: lines.join("\n") });
    machine.run("app", ["init", "--agent", "gemini,cursor,cline"]);
    const { lessons, omitted } = machine.run("app", ["inject", "--tokens", tokens]);
    assert.ok(lessons > 0 && omitted > 0 === (tokens === "150"));

    for (const options of [[], ["--prose-wrap", "always"]]) {
      // The whole folder, which includes the overlay.
      machine.program("prettier", "app", [...options, "--check", "."]);
      for (const name of [...Object.keys(FILES), ...NEW_FILES]) {
        const written = readFileSync(join(machine.root, "app", name), "utf8");
        assert.match(written, /gizmo >=2/);
        assert.equal(machine.program("prettier", "app", [...options, "--parser", "markdown", name]), written);
      }
    }
  });
}
