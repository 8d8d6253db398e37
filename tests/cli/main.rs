//! Tests of the real binary with real programs. One executable, so that it links once.

mod adding;
mod batching;
mod browsing;
mod building;
mod checking;
mod classics;
mod commands;
mod comparing;
mod compatibility;
mod documenting;
mod explaining;
mod importing;
mod interacting;
mod isolation;
mod languages;
mod layers;
mod lifetime;
mod machine_faults;
mod regenerating;
mod reporting;
mod running;
mod speeding;
mod stressing;
mod test_dir;
mod verifying;
