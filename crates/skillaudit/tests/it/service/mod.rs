//! The service, as real processes on real databases.

mod access;
mod api;
mod browser;
mod commands;
mod day;
mod desk;
mod faults;
mod harness;
mod lineage;
mod notice;
mod pages;
mod policy;
mod postgres;
mod released;
mod uploads;
