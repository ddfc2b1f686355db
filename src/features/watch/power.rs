//! Whether the machine is on battery power. If that is unknown, mains power is assumed.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const CHECK_INTERVAL: Duration = Duration::from_secs(60);

pub struct Power {
    battery: bool,
    checked: Instant,
}

impl Power {
    pub fn now() -> Self {
        let battery = if cfg!(target_os = "macos") {
            let report = Command::new("/usr/bin/pmset").args(["-g", "batt"]).output();
            report.is_ok_and(|it| String::from_utf8_lossy(&it.stdout).contains("'Battery Power'"))
        } else {
            is_discharging(Path::new("/sys/class/power_supply"))
        };
        Self { battery, checked: Instant::now() }
    }

    pub fn is_battery(&mut self) -> bool {
        if self.checked.elapsed() > CHECK_INTERVAL {
            *self = Self::now();
        }
        self.battery
    }
}

fn is_discharging(supplies: &Path) -> bool {
    fs::read_dir(supplies).into_iter().flatten().flatten().any(|supply| {
        let says =
            |file, word| fs::read_to_string(supply.path().join(file)).is_ok_and(|it| it.trim() == word);
        // A wireless mouse has a battery too.
        says("status", "Discharging") && !says("scope", "Device")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_machines_own_battery_counts() {
        let supplies = tempfile::tempdir().unwrap();
        let after = |name: &str, status: &str, scope: &str| {
            let supply = supplies.path().join(name);
            fs::create_dir_all(&supply).unwrap();
            fs::write(supply.join("status"), status).and(fs::write(supply.join("scope"), scope)).unwrap();
            is_discharging(supplies.path())
        };
        assert!(!after("mouse", "Discharging\n", "Device\n") && !after("BAT0", "Charging\n", "System\n"));
        assert!(after("BAT0", "Discharging\n", "System\n"));
    }
}
