//! Running a registered command as its agent would, to see that it answers.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::Registered;
use crate::error::{Error, Result};
use crate::files::MIB;

const PATIENCE: Duration = Duration::from_secs(5);

impl Registered {
    /// Says what answered. It runs in an empty folder, where a relative path finds no repo's file.
    pub fn probe(&self) -> Result<String> {
        let folder =
            tempfile::tempdir().map_err(|cause| Error::io("write", &std::env::temp_dir(), &cause))?;
        let program = which::which_in(self.program(), std::env::var_os("PATH"), folder.path())
            .map_err(|_| Error::new("it is missing, or not executable"));
        let answer = program.and_then(|program| match self {
            Self::Server { arguments, .. } => {
                list_tools(Command::new(program).args(arguments), folder.path())
            }
            Self::Hook { line, .. } if cfg!(unix) => {
                ping(Command::new("/bin/sh").args(["-c", line]), folder.path())
            }
            Self::Hook { line, .. } => {
                ping(Command::new(program).args(shlex::Shlex::new(line).skip(1)), folder.path())
            }
        });
        answer.map_err(|error| error.at(self.program()))
    }
}

fn ping(hook: &mut Command, folder: &Path) -> Result<String> {
    let mut talk = Talk::start(hook, folder)?;
    talk.send(&json!({"hook_event_name": "StackloreDoctor"}));
    drop(talk.child.stdin.take());
    let answer = talk.receive()?;
    let version =
        answer["stacklore"].as_str().ok_or_else(|| Error::new("it does not answer as stacklore"))?;
    Ok(format!("stacklore {version} answers"))
}

fn list_tools(server: &mut Command, folder: &Path) -> Result<String> {
    let mut talk = Talk::start(server, folder)?;
    let client = json!({"name": "stacklore-doctor", "version": env!("CARGO_PKG_VERSION")});
    talk.call(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    )?;
    talk.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    match talk.call("tools/list", json!({}))?["tools"].as_array().map_or(0, Vec::len) {
        0 => Err(Error::new("it lists no tools")),
        tools => Ok(format!("it lists {tools} tools")),
    }
}

/// An exchange of JSON lines with a child process, which ends with it.
struct Talk {
    child: Child,
    lines: Receiver<String>,
    deadline: Instant,
}

impl Talk {
    fn start(command: &mut Command, folder: &Path) -> Result<Self> {
        command.current_dir(folder).env_remove("STACKLORE_OFF");
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = child.map_err(|cause| Error::new(format!("it does not start: {cause}")))?;
        let (sender, lines) = mpsc::channel();
        if let Some(stdout) = child.stdout.take() {
            let read = BufReader::new(stdout.take(MIB)).lines();
            std::thread::spawn(move || read.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        }
        Ok(Self { child, lines, deadline: Instant::now() + PATIENCE })
    }

    fn send(&mut self, message: &Value) {
        // A child that has stopped reading shows as one that does not answer.
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(format!("{message}\n").as_bytes()));
    }

    fn receive(&self) -> Result<Value> {
        match self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => serde_json::from_str(&line).map_err(|_| Error::new("its answer is not JSON")),
            Err(RecvTimeoutError::Disconnected) => Err(Error::new("it ends without an answer")),
            Err(RecvTimeoutError::Timeout) => {
                Err(Error::new(format!("it gives no answer in {} seconds", PATIENCE.as_secs())))
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}));
        loop {
            let message = self.receive()?;
            if message["id"] == method {
                return message
                    .get("result")
                    .cloned()
                    .ok_or_else(|| Error::new(format!("it refuses `{method}`")));
            }
        }
    }
}

impl Drop for Talk {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
