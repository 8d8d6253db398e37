//! Works out the limits in force from a problem, a language and the command line.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use crate::base::units::{MIB, Size, Time};
use crate::program::Bonus;
use crate::sandbox::Limits;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LimitsConfig {
    time: Option<Time>,
    wall: Option<Time>,
    memory: Option<Size>,
    output: Option<Size>,
    pub language_bonus: bool,
    pub language: BTreeMap<Spanned<String>, Overrides>,
}

/// Limits that are final: no bonus is added to them.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    pub time: Option<Time>,
    pub wall: Option<Time>,
    pub memory: Option<Size>,
    pub output: Option<Size>,
}

impl LimitsConfig {
    pub fn in_force(&self, language: &str, bonus: &Bonus, command_line: &Overrides) -> Limits {
        let own = self.language.iter().find(|(id, _)| id.get_ref().eq_ignore_ascii_case(language));
        let own = own.map(|(_, limits)| *limits).unwrap_or_default();
        let bonus = if self.language_bonus { bonus } else { &Bonus::NONE };
        let base_cpu = self.time.map_or(Duration::from_secs(2), |time| time.0);
        let cpu = command_line.time.or(own.time).map_or(bonus.time(base_cpu), |time| time.0);
        let base_memory = self.memory.map_or(256 * MIB, |size| size.0);
        // The problem's wall limit goes with its time limit, so it grows when that does.
        let stretched = self
            .wall
            .map(|wall| wall.0.mul_f64((cpu.as_secs_f64() / base_cpu.as_secs_f64()).max(1.0)));
        let own_wall = own.wall.filter(|wall| command_line.time.is_none() || wall.0 > cpu);
        let wall = command_line.wall.or(own_wall).map(|wall| wall.0).or(stretched);
        Limits {
            cpu,
            wall: wall.unwrap_or(cpu * 2 + Duration::from_secs(1)),
            memory: command_line
                .memory
                .or(own.memory)
                .map_or(bonus.memory(base_memory), |size| size.0),
            output: command_line
                .output
                .or(own.output)
                .or(self.output)
                .map_or(64 * MIB, |size| size.0),
        }
    }

    /// The limits of a native program.
    pub fn base(&self) -> Limits {
        self.in_force("", &Bonus::NONE, &Overrides::default())
    }
}
