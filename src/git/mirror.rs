//! A bare repository of ours that holds the tip of one remote branch. It has no history of its own:
//! each commit is made on the tip just fetched, so nothing is ever merged.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};
use crate::gate::Gate;
use crate::model::{excerpt, one_line};

pub const BRANCH: &str = "stacklore";
/// Where a commit waits to be pushed.
const DRAFT: &str = "refs/draft";
/// What git says when two repositories name their objects by different hash functions.
const OTHER_HASH: [&str; 3] = ["mismatched algorithms", "hash algorithm", "object format"];

pub struct Mirror {
    folder: PathBuf,
}

/// A file of a commit.
#[derive(Debug, Clone)]
pub struct Blob {
    pub path: String,
    pub id: String,
    mode: String,
}

/// How a commit stands to the remote's tip.
#[derive(Clone, Copy)]
pub enum Ancestry<'a> {
    First,
    After(&'a str),
    /// It has no parent, and takes the place of the whole history up to that tip.
    Replaces(&'a str),
}

impl Mirror {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let mirror = Self { folder };
        if !mirror.folder.join("HEAD").exists() {
            mirror.init("sha1")?;
        }
        Ok(mirror)
    }

    fn init(&self, hash: &str) -> Result<()> {
        self.local(&["init", "--quiet", "--bare", "--template=", &format!("--object-format={hash}")], b"")
            .map(drop)
    }

    /// Starts anew with the other hash function, if git's `refusal` is that the remote has that one.
    /// Nothing else tells which an empty remote has.
    fn follow_hash(&self, refusal: &str) -> Result<()> {
        if !OTHER_HASH.iter().any(|words| refusal.contains(words)) {
            return Ok(());
        }
        let was_sha1 = self.local(&["rev-parse", "--show-object-format"], b"")?.trim_ascii() == b"sha1";
        std::fs::remove_dir_all(&self.folder).map_err(|cause| Error::io("delete", &self.folder, &cause))?;
        self.init(if was_sha1 { "sha256" } else { "sha1" })
    }

    /// The remote's tip, if it has the branch. The inner error is git's account of why it was not reached.
    pub fn fetch(&self, url: &str) -> Result<Result<Option<String>, String>> {
        self.fetch_within(url, 3)
    }

    fn fetch_within(&self, url: &str, tries: u8) -> Result<Result<Option<String>, String>> {
        let branch = format!("refs/heads/{BRANCH}");
        let fetch = ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--"];
        if let Err(refusal) = self.run(&[&fetch[..], &[url, &format!("+{branch}:{branch}")]].concat(), b"")? {
            return Ok(match self.run(&["ls-remote", "--", url, &branch], b"")? {
                Ok(listed) if listed.is_empty() => Ok(None),
                // Unless it is the hash, another machine has just made the branch, or replaced its history.
                Ok(_) if tries > 1 => {
                    self.follow_hash(&refusal)?;
                    return self.fetch_within(url, tries - 1);
                }
                _ => Err(refusal),
            });
        }
        let tip = self.local(&["rev-parse", "--verify", &branch], b"")?;
        Ok(Ok(Some(String::from_utf8_lossy(&tip).trim().to_owned())))
    }

    pub fn files(&self, commit: &str) -> Result<Vec<Blob>> {
        let blob = |row: &str| {
            let (about, path) = row.split_once('\t')?;
            let (mode, id) = about.split_once(" blob ")?;
            Some(Blob { path: path.to_owned(), id: id.to_owned(), mode: mode.to_owned() })
        };
        // An unusual path comes quoted, which is how `fast-import` takes it back.
        let listing = self.local(&["-c", "core.quotePath=true", "ls-tree", "-r", commit], b"")?;
        Ok(String::from_utf8_lossy(&listing).lines().filter_map(blob).collect())
    }

    pub fn read(&self, blobs: &[&Blob]) -> Result<Vec<Vec<u8>>> {
        let ids: String = blobs.iter().map(|blob| format!("{}\n", blob.id)).collect();
        let output = self.local(&["cat-file", "--batch=%(objectsize)"], ids.as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (size, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let (content, after) = after.split_at_checked(str::from_utf8(size).ok()?.trim().parse().ok()?)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        blobs.iter().map(|blob| next().ok_or_else(|| broken(&format!("{} is missing", blob.path)))).collect()
    }

    /// Drafts a commit of the `kept` files with the `written` ones over them, less the `dropped`, and gives its files.
    pub fn draft(
        &self,
        ancestry: Ancestry,
        kept: &[Blob],
        written: &[(String, Vec<u8>)],
        dropped: &[String],
    ) -> Result<Vec<Blob>> {
        let mut stream =
            format!("commit {DRAFT}\ncommitter stacklore <stacklore@localhost> now\ndata 5\nSync\n");
        if let Ancestry::After(tip) = ancestry {
            stream += &format!("from {tip}\n");
        } else {
            stream.extend(kept.iter().map(|Blob { path, id, mode }| format!("M {mode} {id} {path}\n")));
        }
        stream.extend(dropped.iter().map(|path| format!("D {path}\n")));
        let mut stream = stream.into_bytes();
        for (path, content) in written {
            stream.extend(format!("M 100644 inline {path}\ndata {}\n", content.len()).as_bytes());
            stream.extend(content.iter().chain(b"\n"));
        }
        stream.extend(b"done\n");
        self.local(&["fast-import", "--quiet", "--force", "--done", "--date-format=now"], &stream)?;
        self.files(DRAFT)
    }

    /// Pushes the draft, unless the remote's tip has moved. The inner error is git's account of a refusal.
    pub fn push(&self, url: &str, ancestry: Ancestry) -> Result<Result<(), String>> {
        let force = match ancestry {
            Ancestry::Replaces(tip) => format!("--force-with-lease=refs/heads/{BRANCH}:{tip}"),
            _ => "--no-force".to_owned(),
        };
        let target = format!("{DRAFT}:refs/heads/{BRANCH}");
        // The user's settings for pushing code ask for what this remote may not offer.
        let push = [
            "-c",
            "push.pushOption=",
            "push",
            "--quiet",
            "--no-verify",
            "--no-signed",
            "--recurse-submodules=no",
        ];
        let pushed = self.run(&[&push[..], &[&force, "--", url, &target]].concat(), b"")?;
        pushed.as_ref().err().map(|refusal| self.follow_hash(refusal)).transpose()?;
        Ok(pushed.map(drop))
    }

    fn local(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.run(args, input)?.map_err(|said| broken(&said))
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Result<Vec<u8>, String>> {
        let mut git = Command::new("git");
        git.arg("--git-dir").arg(&self.folder);
        git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "submodule.recurse=false"])
            .args(args);
        // A git hook that runs us has set these for its own repository.
        for name in ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            git.env_remove(name);
        }
        // Its refusals are read.
        git.env("LANGUAGE", "en");
        if !io::stdin().is_terminal() {
            git.env("GIT_TERMINAL_PROMPT", "0");
        }
        let cannot =
            |cause| Error::new(format!("cannot run git: {cause}")).with_hint("`sync` needs git on PATH");
        let mut child = git
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(cannot)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A git that stops reading says why on stderr.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(cannot)
        })?;
        if output.status.success() {
            return Ok(Ok(output.stdout));
        }
        let said = Gate::Redact.text(&String::from_utf8_lossy(&output.stderr));
        let lines =
            said.lines().filter(|line| !line.starts_with("hint:")).take_while(|line| !line.is_empty());
        Ok(Err(excerpt(&one_line(&lines.collect::<Vec<_>>().join(" ")).replace("fatal: ", ""), 600)))
    }
}

fn broken(cause: &str) -> Error {
    Error::new(format!("git failed on the cached copy of the remote: {cause}"))
        .with_hint("nothing is lost; run `stacklore sync` again, which starts from a new copy")
}
