//! Tests of the real binary with real programs. One executable, so that it links once.

mod adding;
mod batching;
mod browser;
mod browsing;
mod building;
mod case_setups;
mod checking;
mod classics;
mod commands;
mod comparing;
mod compatibility;
mod debugging;
mod documenting;
mod driving;
mod explaining;
mod exporting;
mod hardening;
mod importing;
mod including;
mod interacting;
mod isolation;
mod languages;
mod layers;
mod lifetime;
mod listening;
mod live;
mod loose_stressing;
mod machine_faults;
mod marking;
mod more_languages;
mod placing;
#[cfg(feature = "server")]
mod queueing;
mod regenerating;
mod reporting;
mod running;
#[cfg(feature = "server")]
mod serving;
mod setting;
mod speeding;
mod stressing;
mod test_dir;
mod trying;
mod uploading;
mod verifying;
mod watching;
