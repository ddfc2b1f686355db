//! What is known of each agent. To add one, add a row.

use super::Agent;

pub struct Row {
    pub name: &'static str,
    pub title: &'static str,
    pub aliases: &'static [&'static str],
    /// Set by the agent for the commands it runs, and by no person or editor terminal.
    pub shell_variables: &'static [&'static str],
    /// Its executables; the first that is installed runs.
    pub programs: &'static [&'static str],
    /// First arguments that start no conversation.
    pub other_commands: &'static [&'static str],
    pub handover: Handover,
    /// Its own instruction files. The first that exists takes the block.
    pub files: &'static [InstructionFile],
    /// The file that is made for it when it has none.
    pub new_file: InstructionFile,
    pub reads_shared: ReadsShared,
    pub imports: Imports,
}

/// How an agent is given a packet at launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handover {
    SystemPromptFile,
    DeveloperInstructions,
    IncludedFolder,
    Prompt,
    ReadOnlyFile,
    InlineConfig,
    InstructionsFolder,
    /// It has no way to take one.
    None,
}

/// When an agent reads `AGENTS.md`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReadsShared {
    Always,
    /// Any file of its own hides `AGENTS.md`, as do these personal ones.
    AsFallback(&'static [&'static str]),
    /// If `context.fileName` in this settings file names it.
    IfNamedIn(&'static str),
    /// Only after the user has taken this step.
    After(&'static str),
}

/// Whether an agent follows `@path` in its instruction files, and where the path ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Imports {
    None,
    UpToSpace,
    UpToPunctuation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstructionFile {
    pub path: &'static str,
    /// For a file of ours in an agent's folder of rules: what it must open with to be always read.
    pub front_matter: Option<&'static str>,
    pub cut: Option<Cut>,
}

/// Where an agent stops reading a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    Bytes { agent: &'static str, at: usize },
    Characters { agent: &'static str, at: usize },
}

const fn file(path: &'static str) -> InstructionFile {
    InstructionFile { path, front_matter: None, cut: None }
}

const fn rule(path: &'static str, front_matter: &'static str) -> InstructionFile {
    InstructionFile { front_matter: Some(front_matter), ..file(path) }
}

impl InstructionFile {
    const fn cut(self, cut: Cut) -> Self {
        Self { cut: Some(cut), ..self }
    }
}

const CODEX_CUT: Cut = Cut::Bytes { agent: "Codex", at: 32 * 1024 };
const WINDSURF_CUT: Cut = Cut::Characters { agent: "Windsurf", at: 12_000 };
const ALWAYS_ON: &str = "---\ntrigger: always_on\n---\n";
const ALWAYS_APPLY: &str = "---\ndescription: Lessons for this project's stack\nalwaysApply: true\n---\n";

/// The file that most agents read.
pub const SHARED: InstructionFile = file("AGENTS.md").cut(CODEX_CUT);
const CLAUDE: InstructionFile = file("CLAUDE.md");
const GEMINI: InstructionFile = file("GEMINI.md");
const CURSOR: InstructionFile = rule(".cursor/rules/stacklore.mdc", ALWAYS_APPLY);
const WINDSURF: InstructionFile = rule(".windsurf/rules/stacklore.md", ALWAYS_ON).cut(WINDSURF_CUT);
const CLINE: InstructionFile = rule(".clinerules/stacklore.md", "");
const COPILOT: InstructionFile = file(".github/copilot-instructions.md");

const USUAL: Row = Row {
    name: "",
    title: "",
    aliases: &[],
    shell_variables: &[],
    programs: &[],
    other_commands: &[],
    handover: Handover::None,
    files: &[],
    new_file: SHARED,
    reads_shared: ReadsShared::Always,
    imports: Imports::None,
};

impl Agent {
    #[rustfmt::skip]
    pub const ALL: [Self; 9] = [
        Self(&Row {
            name: "claude",
            title: "Claude Code",
            aliases: &["claude-code", "claudecode"],
            shell_variables: &["CLAUDECODE"],
            programs: &["claude"],
            other_commands: &[
                "accept-program", "agents", "attach", "auth", "auto-mode", "doctor", "gateway", "import",
                "install", "kill", "logs", "mcp", "plugin", "plugins", "purge", "respawn", "rm",
                "setup-token", "stop", "ultrareview", "update", "upgrade",
            ],
            handover: Handover::SystemPromptFile,
            files: &[CLAUDE, file(".claude/CLAUDE.md")],
            new_file: CLAUDE,
            reads_shared: ReadsShared::AsFallback(&["CLAUDE.local.md"]),
            imports: Imports::UpToPunctuation,
        }),
        Self(&Row {
            name: "codex",
            title: "Codex",
            aliases: &["codex-cli", "openai-codex"],
            shell_variables: &["CODEX_THREAD_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
            programs: &["codex"],
            other_commands: &[
                "archive", "completion", "delete", "doctor", "features", "help", "login", "logout", "mcp",
                "plugin", "queue", "sandbox", "unarchive", "update",
            ],
            handover: Handover::DeveloperInstructions,
            files: &[file("AGENTS.override.md").cut(CODEX_CUT)],
            reads_shared: ReadsShared::AsFallback(&[]),
            ..USUAL
        }),
        Self(&Row {
            name: "gemini",
            title: "Gemini CLI",
            aliases: &["gemini-cli"],
            shell_variables: &["GEMINI_CLI"],
            programs: &["gemini"],
            other_commands: &["extension", "extensions", "gemma", "hook", "hooks", "mcp", "models", "skill", "skills"],
            handover: Handover::IncludedFolder,
            files: &[GEMINI],
            new_file: GEMINI,
            reads_shared: ReadsShared::IfNamedIn(".gemini/settings.json"),
            imports: Imports::UpToSpace,
        }),
        Self(&Row {
            name: "cursor",
            title: "Cursor",
            aliases: &["cursor-agent", "cursor-cli"],
            shell_variables: &["CURSOR_AGENT"],
            programs: &["cursor-agent", "agent"],
            other_commands: &[
                "about", "acp", "create-chat", "generate-rule", "help", "install-shell-integration", "login",
                "logout", "ls", "mcp", "models", "resume", "rule", "sandbox", "status",
                "uninstall-shell-integration", "update", "whoami", "worker",
            ],
            handover: Handover::Prompt,
            files: &[CURSOR, file(".cursorrules")],
            new_file: CURSOR,
            ..USUAL
        }),
        Self(&Row {
            name: "windsurf",
            title: "Windsurf",
            aliases: &["devin-desktop", "cascade"],
            programs: &["windsurf"],
            files: &[
                rule(".devin/rules/stacklore.md", ALWAYS_ON).cut(WINDSURF_CUT),
                WINDSURF,
                file(".windsurfrules").cut(WINDSURF_CUT),
            ],
            new_file: WINDSURF,
            ..USUAL
        }),
        Self(&Row {
            name: "cline",
            title: "Cline",
            shell_variables: &["CLINE_ACTIVE"],
            programs: &["cline"],
            files: &[CLINE, file(".clinerules")],
            new_file: CLINE,
            ..USUAL
        }),
        Self(&Row {
            name: "copilot",
            title: "GitHub Copilot",
            aliases: &["github-copilot", "copilot-cli"],
            shell_variables: &["COPILOT_CLI", "COPILOT_AGENT"],
            programs: &["copilot"],
            handover: Handover::InstructionsFolder,
            files: &[COPILOT],
            new_file: COPILOT,
            ..USUAL
        }),
        Self(&Row {
            name: "aider",
            title: "Aider",
            aliases: &["aider-chat"],
            programs: &["aider"],
            handover: Handover::ReadOnlyFile,
            reads_shared: ReadsShared::After("add `read: AGENTS.md` to .aider.conf.yml"),
            ..USUAL
        }),
        Self(&Row {
            name: "opencode",
            title: "opencode",
            aliases: &["open-code"],
            shell_variables: &["OPENCODE"],
            programs: &["opencode"],
            handover: Handover::InlineConfig,
            ..USUAL
        }),
    ];
}
