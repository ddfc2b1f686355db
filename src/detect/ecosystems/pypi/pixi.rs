//! `pixi.lock`.

use super::conda::pypi_name;
use super::lock::Lock;
use super::requirement::is_archive;
use crate::detect::scan::{ParseError, Parsed};

/// One item of the lockfile's `packages`.
#[derive(Default)]
struct Package<'t> {
    is_conda: bool,
    /// A URL or a path.
    location: &'t str,
    name: Option<&'t str>,
    version: Option<&'t str>,
    needs_python: bool,
}

/// Versions 4 and later. They run to megabytes of regular YAML, so they are read by line.
pub fn parse_lock(text: &str) -> Parsed<Lock> {
    let (mut packages, mut section) = (Vec::<Package>::new(), "");
    for (line, number) in text.lines().map(str::trim_end).zip(1..) {
        if !line.is_empty() && !line.starts_with([' ', '-', '#']) {
            section =
                line.split_once(':').ok_or(ParseError::new(number, "expected a key followed by `:`"))?.0;
        } else if section == "packages" {
            packages.extend(line.starts_with('-').then(Package::default));
            packages
                .last_mut()
                .zip(line.get(2..))
                .into_iter()
                .for_each(|(package, field)| package.add(field));
        }
    }
    let mut lock = Lock::default();
    packages.iter().for_each(|package| _ = package.add_to(&mut lock));
    Ok(lock)
}

impl<'t> Package<'t> {
    fn add(&mut self, field: &'t str) {
        match field.split_once(' ').map(|(key, value)| (key, value.trim_matches(['"', '\'']))) {
            Some(("kind:", kind)) => self.is_conda = kind == "conda",
            Some(("conda:", url)) => (self.is_conda, self.location) = (true, url),
            Some(("pypi:" | "url:" | "path:", location)) => self.location = location,
            Some(("name:", name)) => self.name = Some(name),
            Some(("version:", version)) => self.version = Some(version),
            Some(("-", item)) => {
                self.needs_python |= item.split(' ').next() == Some("python") || item.starts_with("pkg:pypi/")
            }
            _ => {}
        }
    }

    fn add_to(&self, lock: &mut Lock) -> Option<()> {
        // A Conda package's file is called `name-version-build.conda`.
        let mut parts = self.location.rsplit('/').next()?.rsplitn(3, '-').skip(1).filter(|_| self.is_conda);
        let (version, name) = (self.version.or(parts.next()), self.name.or(parts.next())?);
        if self.is_conda && name == "python" {
            lock.pythons.extend(version.map(str::to_owned));
        }
        let name = if self.is_conda { pypi_name(name)? } else { name };
        if self.is_conda && !self.needs_python {
            lock.leave_out_unless_locked(name);
        } else if self.location.contains("://") || is_archive(self.location) {
            lock.add(name, version, Vec::new());
        } else {
            lock.add_local(name);
        }
        Some(())
    }
}
