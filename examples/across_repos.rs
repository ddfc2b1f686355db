//! A lesson learned in one repo reaches another on that version, and not a third on an older one.
//!
//! Everything happens in a scratch folder: `cargo run --example across_repos`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use stacklore::Stacklore;

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let lore = Stacklore::at(scratch.path().join("store"))?;
    let shop = repo_on_axum(scratch.path(), "shop-api", "0.8.1")?;
    let billing = repo_on_axum(scratch.path(), "billing", "0.8.4")?;
    let legacy = repo_on_axum(scratch.path(), "legacy", "0.7.9")?;

    let id = lore.add(&shop, "Path parameters are `/{id}`; `/:id` panics", &["cargo:axum@>=0.8"])?;

    println!("An agent in billing starts with:\n\n{}", lore.context(&billing, 2000)?.text);

    let withheld = lore.withheld(&legacy, 2000)?;
    let lesson = withheld.iter().find(|entry| entry.id == id).ok_or("legacy should not get the lesson")?;
    println!("In legacy it is withheld: {}.", lesson.reason);
    Ok(())
}

fn repo_on_axum(parent: &Path, name: &str, version: &str) -> std::io::Result<PathBuf> {
    let repo = parent.join(name);
    let package = format!("name = \"{name}\"\nversion = \"0.1.0\"");
    let axum =
        format!("name = \"axum\"\nversion = \"{version}\"\nsource = \"registry+https://registry.example\"");
    fs::create_dir(&repo)?;
    fs::write(
        repo.join("Cargo.toml"),
        format!("[package]\n{package}\n[dependencies]\naxum = \"{version}\"\n"),
    )?;
    let lock = format!("[[package]]\n{axum}\n\n[[package]]\n{package}\ndependencies = [\"axum\"]\n");
    fs::write(repo.join("Cargo.lock"), lock)?;
    Ok(repo)
}
