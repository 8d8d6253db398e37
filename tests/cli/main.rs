//! Tests of the real binary with real programs. They form one executable, so that they are linked
//! only once.

mod adding;
mod batching;
mod browser;
mod browsing;
mod building;
mod case_setups;
mod checking;
mod child;
mod classics;
mod commands;
mod comparing;
mod compatibility;
mod deadlines;
mod debugging;
mod documenting;
mod doubting;
mod driving;
mod explaining;
mod exporting;
mod functions;
mod hardening;
mod hinting;
mod importing;
mod including;
mod interacting;
mod isolation;
mod languages;
mod large_inputs;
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
mod secrets;
#[cfg(feature = "server")]
mod serving;
mod setting;
mod speeding;
mod steering;
mod stressing;
mod test_dir;
mod trying;
mod uploading;
mod verifying;
mod watching;
