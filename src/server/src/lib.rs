//! The web site: its database, its operations, and their pages and API.

#![forbid(unsafe_code)]

pub mod service;
pub mod store;
pub mod web;
