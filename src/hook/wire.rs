//! What each agent sends and expects. Nothing past this file knows a payload's shape.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::agents::Agent;
use crate::features::hooks::{Access, Call, Ending, Moment, Opening, Reply};

/// Claude Code, Codex, Cursor and Copilot cut or drop what is past 10,000 characters or bytes.
const SMALL_CAP: usize = 9_500;
/// Cline allows 50 KB. Gemini CLI allows more, and lengthens what it escapes.
const LARGE_CAP: usize = 20_000;

const SHELL_TOOLS: [&str; 7] = [
    "bash",
    "shell",
    "powershell",
    "run_shell_command",
    "execute_command",
    "run_in_terminal",
    "runterminalcommand",
];
const READ_TOOLS: [&str; 4] = ["read", "read_file", "readfile", "view"];
const EDIT_TOOLS: [&str; 12] = [
    "edit",
    "multiedit",
    "write",
    "notebookedit",
    "apply_patch",
    "replace",
    "write_file",
    "create",
    "create_file",
    "write_to_file",
    "replace_in_file",
    "replace_string_in_file",
];

/// A family of payloads and answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Cline,
    Copilot,
}

/// An event that we may have something to say to.
pub struct Heard {
    pub call: Call,
    pub folder: Option<PathBuf>,
    dialect: Dialect,
    event: String,
}

impl Dialect {
    pub fn of(agent: Agent, payload: &Value) -> Option<Self> {
        match agent.name() {
            "cursor" => Some(Self::Cursor),
            // Cursor also runs Claude Code's hooks, and would hear everything twice.
            _ if payload.get("cursor_version").is_some() => None,
            "codex" => Some(Self::Codex),
            "gemini" => Some(Self::Gemini),
            "cline" => Some(Self::Cline),
            // In VS Code, Copilot speaks as Claude Code does.
            "copilot" if payload.get("hook_event_name").is_none() => Some(Self::Copilot),
            "claude" | "copilot" => Some(Self::Claude),
            _ => None,
        }
    }

    pub fn hear(self, agent: Agent, payload: &Value, named: Option<&str>) -> Option<Heard> {
        let event = text(payload, &["/hook_event_name", "/hookName"]).or(named)?;
        let moment = match event.to_ascii_lowercase().as_str() {
            "sessionstart" | "taskstart" => Moment::Start(match text(payload, &["/source"]) {
                Some("resume") => Opening::Resumed,
                Some("compact") => Opening::Compacted,
                _ => Opening::Fresh,
            }),
            "taskresume" => Moment::Start(Opening::Resumed),
            // Gemini CLI sends an automatic one on every turn, whether or not it then compresses.
            "precompress" if payload["trigger"] == "manual" => Moment::Compacting,
            "precompact" if self != Self::Claude && self != Self::Codex => Moment::Compacting,
            "userpromptsubmit" | "beforeagent" | "beforesubmitprompt" => Moment::Prompt(
                without_hook_context(text(payload, &["/prompt", "/userPromptSubmit/prompt"])?).to_owned(),
            ),
            // Before a tool, only these two pass context on to the model.
            "pretooluse" if matches!(self, Self::Claude | Self::Codex) => self.tool(payload, None)?,
            "posttooluse" | "aftertool" => self.tool(payload, Some(Ending::Unknown))?,
            "posttoolusefailure" if payload["is_interrupt"] != true => {
                self.tool(payload, Some(Ending::Failed))?
            }
            "sessionend" | "taskcomplete" => Moment::End,
            _ => return None,
        };
        let session =
            text(payload, &["/conversation_id", "/session_id", "/sessionId", "/taskId"]).map(str::to_owned);
        let bytes = if matches!(self, Self::Gemini | Self::Cline) { LARGE_CAP } else { SMALL_CAP };
        let folder = text(payload, &["/cwd", "/workspace_roots/0", "/workspaceRoots/0"]).map(PathBuf::from);
        let call = Call { agent, session, moment, bytes, can_tell_person: self.can_tell_person() };
        Some(Heard { call, folder, dialect: self, event: event.to_owned() })
    }

    fn can_tell_person(self) -> bool {
        matches!(self, Self::Claude | Self::Codex | Self::Gemini)
    }

    /// `ending` is `None` before the tool has run.
    fn tool(self, payload: &Value, ending: Option<Ending>) -> Option<Moment> {
        let name = text(payload, &["/tool_name", "/toolName", "/postToolUse/toolName"])?.to_ascii_lowercase();
        let input = unwrapped(
            ["/tool_input", "/toolArgs", "/postToolUse/parameters"]
                .iter()
                .find_map(|at| payload.pointer(at))?,
        );
        if SHELL_TOOLS.contains(&name.as_str()) {
            let (output, told) = self.outcome(payload);
            let ending = ending.map(|ending| if ending == Ending::Failed { ending } else { told })?;
            return Some(Moment::Command { line: text(&input, &["/command"])?.to_owned(), output, ending });
        }
        let access = match name.as_str() {
            name if READ_TOOLS.contains(&name) => Access::Read,
            name if EDIT_TOOLS.contains(&name) && ending != Some(Ending::Failed) => Access::Edit,
            _ => return None,
        };
        let written = text(
            &input,
            &["/content", "/new_string", "/file_text", "/new_str", "/diff", "/command", "/input"],
        );
        let path = text(&input, &["/file_path", "/filePath", "/absolute_path", "/notebook_path", "/path"]);
        let paths =
            path.map_or_else(|| patched_files(written.unwrap_or_default()), |path| vec![path.to_owned()]);
        Some(Moment::Files { paths, access, written: written.unwrap_or_default().to_owned() })
    }

    /// A command's output, and how it ended as far as the payload tells.
    fn outcome(self, payload: &Value) -> (String, Ending) {
        let places = [
            "/error",
            "/error_message",
            "/tool_response",
            "/tool_output",
            "/toolResult",
            "/tool_result",
            "/postToolUse/result",
        ];
        let result = places
            .iter()
            .find_map(|at| payload.pointer(at).filter(|it| !it.is_null()))
            .unwrap_or(&Value::Null);
        let result =
            if self == Self::Cursor { unwrapped(result) } else { std::borrow::Cow::Borrowed(result) };
        let fields =
            ["", "/llmContent", "/textResultForLlm", "/text_result_for_llm", "/output", "/stdout", "/stderr"];
        let output =
            fields.iter().filter_map(|at| result.pointer(at)?.as_str()).collect::<Vec<_>>().join("\n");
        let by_code = |code: i64| if code == 0 { Ending::Passed } else { Ending::Failed };
        match self {
            Self::Claude if result["interrupted"] == true || result.get("backgroundTaskId").is_some() => {
                (String::new(), Ending::Unknown)
            }
            Self::Claude => match output.strip_prefix("Exit code ").and_then(|rest| rest.split_once('\n')) {
                Some((_, rest)) => (rest.to_owned(), Ending::Failed),
                None => (output, if result.is_object() { Ending::Passed } else { Ending::Unknown }),
            },
            Self::Codex => (output, codex_exit_code(payload).map_or(Ending::Unknown, by_code)),
            Self::Gemini => {
                let ours =
                    ["<untrusted_context>", "</untrusted_context>", "Exit Code: ", "Process Group PGID: "];
                let code = output
                    .lines()
                    .rev()
                    .take(4)
                    .find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
                let lines: Vec<&str> =
                    output.lines().filter(|line| !ours.iter().any(|it| line.starts_with(it))).collect();
                (lines.join("\n").trim_start_matches("Output: ").to_owned(), by_code(code.unwrap_or(0)))
            }
            _ if payload.pointer("/postToolUse/success") == Some(&Value::Bool(false)) => {
                (output, Ending::Failed)
            }
            _ => (output, result["exitCode"].as_i64().map_or(Ending::Unknown, by_code)),
        }
    }
}

impl Heard {
    /// `None` when there is nothing to say.
    pub fn answer(&self, Reply { for_model, for_person }: Reply) -> Option<Value> {
        let mut answer = Map::new();
        if !for_model.is_empty() {
            let (key, value) = match self.dialect {
                Dialect::Cursor => ("additional_context", for_model.into()),
                Dialect::Copilot => ("additionalContext", for_model.into()),
                Dialect::Cline => ("contextModification", for_model.into()),
                _ => (
                    "hookSpecificOutput",
                    json!({"hookEventName": self.event, "additionalContext": for_model}),
                ),
            };
            answer.extend((self.dialect == Dialect::Cline).then(|| ("cancel".to_owned(), false.into())));
            answer.insert(key.to_owned(), value);
        }
        answer.extend(for_person.map(|message| ("systemMessage".to_owned(), message.into())));
        (!answer.is_empty()).then_some(answer.into())
    }
}

/// The first of these places in `value` that holds any text.
fn text<'v>(value: &'v Value, places: &[&str]) -> Option<&'v str> {
    places.iter().find_map(|place| value.pointer(place)?.as_str().filter(|text| !text.is_empty()))
}

/// Some agents send an object as a string of JSON.
fn unwrapped(value: &Value) -> std::borrow::Cow<'_, Value> {
    let inner = value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    inner.map_or(std::borrow::Cow::Borrowed(value), std::borrow::Cow::Owned)
}

/// Headless, Gemini CLI puts what the start hooks said in front of the prompt.
fn without_hook_context(prompt: &str) -> &str {
    let after = prompt
        .trim_start()
        .strip_prefix("<hook_context>")
        .and_then(|rest| rest.split_once("</hook_context>"));
    after.map_or(prompt, |(_, rest)| without_hook_context(rest.trim_start()))
}

fn patched_files(patch: &str) -> Vec<String> {
    let headers = ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];
    patch
        .lines()
        .filter_map(|line| headers.iter().find_map(|it| line.strip_prefix(it)))
        .map(str::to_owned)
        .collect()
}

/// Codex leaves the status out of the payload. It is near the end of its transcript by now.
fn codex_exit_code(payload: &Value) -> Option<i64> {
    let (path, call) = (payload["transcript_path"].as_str()?, payload["tool_use_id"].as_str()?);
    let len = std::fs::metadata(path).ok().filter(|metadata| metadata.is_file())?.len();
    let (mut transcript, mut tail) = (File::open(path).ok()?, Vec::new());
    // The line repeats the output several times.
    let wanted = (32 << 10) + 4 * payload["tool_response"].as_str()?.len().min(64 << 10) as u64;
    transcript
        .seek(SeekFrom::Start(len.saturating_sub(wanted)))
        .and_then(|_| transcript.take(wanted).read_to_end(&mut tail))
        .ok()?;
    let is_ours = |line: &&[u8]| {
        ["CommandExecution", call].iter().all(|it| memchr::memmem::find(line, it.as_bytes()).is_some())
    };
    let line: Value = serde_json::from_slice(tail.rsplit(|&byte| byte == b'\n').find(is_ours)?).ok()?;
    line.pointer("/payload/item").filter(|item| item["id"] == call)?["exit_code"].as_i64()
}
