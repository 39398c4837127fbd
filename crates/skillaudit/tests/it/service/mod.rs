//! The service, as real processes on real databases.

mod access;
mod api;
mod browser;
mod commands;
mod faults;
mod harness;
mod lineage;
mod pages;
mod postgres;
mod uploads;
