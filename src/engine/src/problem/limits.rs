//! Works out the limits in force. The caller's come first, then the problem's for the language, and
//! then the problem's own with the language's bonus.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tribunal_base::toml_file::is_default;
use tribunal_base::units::{GIB, MIB, Size, Time};
use tribunal_sandbox::Limits;

use crate::program::{Bonus, Language};

/// How many times the limits a program gets that is built with its language's checks.
const CHECKED_TIME: u32 = 10;
const CHECKED_MEMORY: u64 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct LimitsConfig {
    pub time: Option<Time>,
    pub wall: Option<Time>,
    pub memory: Option<Size>,
    pub output: Option<Size>,
    #[serde(skip_serializing_if = "is_default")]
    pub language_bonus: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub language: BTreeMap<String, Overrides>,
}

/// Limits that are final: no bonus is added to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overrides {
    pub time: Option<Time>,
    pub wall: Option<Time>,
    pub memory: Option<Size>,
    pub output: Option<Size>,
}

impl LimitsConfig {
    pub fn in_force(&self, language: &Language, given: &Overrides) -> Limits {
        let own = self.language.iter().find(|(id, _)| id.eq_ignore_ascii_case(&language.id));
        let own = own.map(|(_, limits)| *limits).unwrap_or_default();
        let bonus = if self.language_bonus { language.bonus } else { Bonus::default() };

        let base_cpu = self.time.map_or(Duration::from_secs(2), |time| time.0);
        let cpu = own.time.map_or(bonus.time(base_cpu), |time| time.0);
        let is_slowed = language.is_debugging && language.has_checks();
        let cpu =
            given.time.map_or(if is_slowed { cpu * CHECKED_TIME } else { cpu }, |time| time.0);

        // The problem's wall limit goes with its time limit, so it grows when that does.
        let growth = cpu.div_duration_f64(base_cpu).max(1.0);
        let stretched = self.wall.map(|wall| wall.0.mul_f64(growth));
        let own_wall = own.wall.filter(|wall| (given.time.is_none() && !is_slowed) || wall.0 > cpu);
        let wall = given.wall.or(own_wall).map(|wall| wall.0).or(stretched);

        let base_memory = self.memory.map_or(256 * MIB, |size| size.0);
        let memory = own.memory.map_or(bonus.memory(base_memory), |size| size.0);
        let memory = if is_slowed { memory * CHECKED_MEMORY + 256 * MIB } else { memory };
        Limits {
            cpu,
            wall: wall.unwrap_or(cpu * 2 + Duration::from_secs(1)),
            memory: given.memory.map_or(memory, |size| size.0),
            output: given.output.or(own.output).or(self.output).map_or(64 * MIB, |size| size.0),
        }
    }

    /// Those of a case that has its own time limit. Every other time keeps its ratio to that.
    pub(crate) fn with_time(&self, time: Time) -> Self {
        let growth = time.0.div_duration_f64(self.base().cpu);
        let mut limits = Self { time: Some(time), ..self.clone() };

        let own = limits.language.values_mut().flat_map(|own| [&mut own.time, &mut own.wall]);
        for time in own.chain([&mut limits.wall]).flatten() {
            time.0 = time.0.mul_f64(growth);
        }
        limits
    }

    /// The limits of a native program.
    pub fn base(&self) -> Limits {
        self.in_force(&Language::default(), &Overrides::default())
    }

    /// For a checker or an interactor, which may state its own time.
    pub(crate) fn of_checker(&self, time: Option<Time>) -> Limits {
        let usual = (self.base().cpu * 2).max(Duration::from_secs(10));
        self.generous(time.map_or(usual, |time| time.0))
    }

    /// For a validator or a generator.
    pub(crate) fn of_tool(&self) -> Limits {
        self.generous(Duration::from_secs(60))
    }

    fn generous(&self, cpu: Duration) -> Limits {
        let base = self.base();
        let wall = cpu + Duration::from_secs(2);
        Limits { cpu, wall, memory: base.memory.max(2 * GIB), output: base.output.max(512 * MIB) }
    }
}
