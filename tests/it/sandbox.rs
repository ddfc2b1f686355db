//! A scratch home with a cleared environment, and projects in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_stacklore");

/// One user's machine.
pub struct Sandbox {
    scratch: Arc<TempDir>,
    pub root: PathBuf,
}

/// A folder in which commands run as the sandbox's user.
#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    env: Vec<(String, String)>,
    _scratch: Arc<TempDir>,
}

/// A finished command.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// A user who has turned the starter lessons off, so that a test sees only what it adds.
    pub fn new() -> Self {
        let sandbox = Self::fresh();
        sandbox.configure("");
        sandbox
    }

    /// A user who has never run stacklore.
    pub fn fresh() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        Self { scratch: Arc::new(scratch), root }
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    /// `STACKLORE_HOME`.
    pub fn store(&self) -> PathBuf {
        self.root.join("store")
    }

    pub fn data_file(&self) -> PathBuf {
        self.store().join("store/data.mdb")
    }

    pub fn configure(&self, config: &str) {
        fs::create_dir_all(self.store()).unwrap();
        fs::write(self.store().join("config.toml"), format!("starter = false\n{config}\n")).unwrap();
    }

    /// A folder without git, created if need be. An absolute `name` may lie in another sandbox.
    pub fn folder(&self, name: impl AsRef<Path>) -> Folder {
        let path = self.root.join(name);
        fs::create_dir_all(&path).unwrap();
        let env = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", self.home().display().to_string()),
            ("STACKLORE_HOME", self.store().display().to_string()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_DEFAULT_REF_FORMAT", std::env::var("GIT_DEFAULT_REF_FORMAT").unwrap_or("files".into())),
            ("GIT_AUTHOR_NAME", "test".into()),
            ("GIT_AUTHOR_EMAIL", "test@example.com".into()),
            ("GIT_COMMITTER_NAME", "test".into()),
            ("GIT_COMMITTER_EMAIL", "test@example.com".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        Folder { path, env, _scratch: self.scratch.clone() }
    }

    /// The binary under another path. A child process copies it, since a file that any thread of
    /// this one had open for writing during a fork cannot be run.
    pub fn copy_of_binary(&self, folder: &str) -> PathBuf {
        let folder = self.folder(folder);
        Run::of(folder.program("cp").args([BINARY, "stacklore"]), b"").ok();
        folder.path.join("stacklore")
    }

    /// An empty git repository on `main`.
    pub fn repo(&self, name: &str) -> Folder {
        let repo = self.folder(name);
        repo.git(&["init", "-q", "-b", "main"]);
        repo
    }

    /// A git repository with a Cargo package that has these locked dependencies.
    pub fn cargo_repo(&self, name: &str, dependencies: &[(&str, &str)]) -> Folder {
        let repo = self.repo(name);
        repo.lock_cargo(dependencies);
        repo
    }
}

impl Folder {
    /// A subfolder, created if need be.
    pub fn sub(&self, name: &str) -> Self {
        let path = self.path.join(name);
        fs::create_dir_all(&path).unwrap();
        Self { path, ..self.clone() }
    }

    /// The same folder with one more environment variable.
    pub fn with_env(&self, name: &str, value: impl ToString) -> Self {
        let mut folder = self.clone();
        folder.env.push((name.to_owned(), value.to_string()));
        folder
    }

    /// The same folder, where stacklore's clock is ahead by `minutes`, or behind if that is negative.
    pub fn with_clock_ahead(&self, minutes: i64) -> Self {
        self.with_env("STACKLORE_TEST_CLOCK_OFFSET", 60 * minutes)
    }

    /// Sends one event to an agent's hook, and gives what the model is told.
    #[track_caller]
    pub fn hook(&self, agent: &str, session: &str, mut event: Value) -> String {
        (event["session_id"], event["cwd"]) = (session.into(), serde_json::json!(self.path));
        let run = self.with_env("STACKLORE_DEBUG", 1).pipe(&["hook", agent], event.to_string()).ok();
        assert_eq!(run.stderr, "");
        let answer: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_program(&self, name: &str, script: &str) -> &Self {
        Run::of(self.write(name, script).program("chmod").args(["+x", name]), b"").ok();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// Writes a `Cargo.toml` and a `Cargo.lock` with these dependencies.
    pub fn lock_cargo(&self, dependencies: &[(&str, &str)]) {
        let mut manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\n\n[dependencies]\n".to_owned();
        let names: Vec<&str> = dependencies.iter().map(|(name, _)| *name).collect();
        let mut lock = format!(
            "version = 4\n\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = {names:?}\n"
        );
        for (name, version) in dependencies {
            manifest += &format!("{name} = \"{version}\"\n");
            lock += &format!(
                "\n[[package]]\nname = \"{name}\"\nversion = \"{version}\"\nsource = \"registry+https://registry.example\"\n"
            );
        }
        self.write("Cargo.toml", manifest).write("Cargo.lock", lock);
    }

    /// Any program, to be run here with the sandbox's environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.path).env_clear().envs(self.env.iter().cloned()).stdin(Stdio::null());
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        Run::of(self.program("git").args(args), b"").ok().stdout
    }

    /// Moves the refs to reftable, and returns whether this git can.
    pub fn migrates_to_reftable(&self) -> bool {
        self.has(".git/reftable")
            || Run::of(self.program("git").args(["refs", "migrate", "--ref-format=reftable"]), b"").code
                == Some(0)
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.pipe(args, "")
    }

    pub fn run_with(&self, binary: &Path, args: &[&str]) -> Run {
        Run::of(self.program(binary).args(args), b"")
    }

    pub fn pipe(&self, args: &[&str], stdin: impl AsRef<[u8]>) -> Run {
        Run::of(self.program(BINARY).args(args), stdin.as_ref())
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        self.run(args).ok().stdout
    }

    /// The standard error of a command that must fail without panicking.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> String {
        let run = self.run(args);
        assert!(matches!(run.code, Some(1 | 2)), "{args:?} should fail: {run:?}");
        run.stderr
    }

    /// The result of a command run with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], args].concat())).unwrap()
    }

    /// The status that a `doctor` command gives the store.
    #[track_caller]
    pub fn store_health(&self, args: &[&str]) -> String {
        let report: Value = serde_json::from_str(&self.run(&[&["--json"], args].concat()).stdout).unwrap();
        let store = report["checks"].as_array().unwrap().iter().find(|it| it["check"] == "store").unwrap();
        store["status"].as_str().unwrap().to_owned()
    }

    /// Imports plain entries.
    #[track_caller]
    pub fn import(&self, entries: impl IntoIterator<Item = Value>) -> Value {
        let lines: String = entries.into_iter().map(|entry| format!("{entry}\n")).collect();
        serde_json::from_str(&self.pipe(&["import", "--json"], lines).ok().stdout).unwrap()
    }

    /// The id of the entry that a command writes.
    #[track_caller]
    pub fn id(&self, args: &[&str]) -> String {
        self.json(args)["id"].as_str().unwrap().to_owned()
    }

    /// The text of each entry that a command gives.
    #[track_caller]
    pub fn texts(&self, args: &[&str]) -> Vec<String> {
        let result = self.json(args);
        result["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| entry["text"].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Run {
    pub fn of(command: &mut Command, stdin: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            // A command may end without reading its input.
            scope.spawn(move || pipe.write_all(stdin).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }
}

/// Every file below `folder`.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder).standard_filters(false).sort_by_file_path(Path::cmp).build();
    walk.flatten().filter(|item| item.path().is_file()).map(ignore::DirEntry::into_path).collect()
}

pub fn can_trace() -> bool {
    Command::new("strace").args(["-o", "/dev/null", "true"]).status().is_ok_and(|it| it.success())
}

/// The files below `folder` that hold `text` in any of their bytes.
pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| memchr::memmem::find(&fs::read(path).unwrap(), text.as_bytes()).is_some();
    files_in(folder).into_iter().filter(holds).collect()
}
