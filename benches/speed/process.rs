//! Runs a process and measures its time and memory.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;
use wait4::Wait4;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub enum Input {
    Text(String),
    /// An MCP client's first requests. Timing stops when the tool list arrives.
    Handshake,
}

pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// Runs a step that is not measured.
pub fn run(command: &mut Command) -> Result {
    let status = command.stdout(Stdio::null()).status().map_err(|cause| format!("{command:?}: {cause}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?}: {status}").into()) }
}

/// Measures a process from spawn to exit, and returns its stdout too.
pub fn time(command: &mut Command, input: &Input) -> Result<(Cost, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let (mut output, start) = (String::new(), Instant::now());
    let mut child = command.spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or("no pipes")?;
    let mut stdout = BufReader::new(stdout);
    let listed = match input {
        Input::Text(text) => stdin.write_all(text.as_bytes()).map(|()| None)?,
        Input::Handshake => {
            output = list_tools(&mut stdin, &mut stdout)?;
            Some(start.elapsed())
        }
    };
    drop(stdin);
    stdout.read_to_string(&mut output)?;
    let (used, wall) = (child.wait4()?, listed.unwrap_or_else(|| start.elapsed()));
    if !used.status.success() {
        return Err(format!("{command:?}: {}", used.status).into());
    }
    Ok((Cost { wall, cpu: used.rusage.utime + used.rusage.stime, peak_bytes: used.rusage.maxrss }, output))
}

fn list_tools(server: &mut impl Write, replies: &mut impl BufRead) -> Result<String> {
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let list = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"});
    let mut reply = String::new();
    for request in [format!("{initialize}\n"), format!("{initialized}\n{list}\n")] {
        server.write_all(request.as_bytes())?;
        reply.clear();
        replies.read_line(&mut reply)?;
    }
    Ok(reply)
}
