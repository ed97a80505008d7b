//! Revert and redo: three-way merges that keep what the user and other steps changed since.

mod exposure;
pub mod planning;
pub mod restoring;
