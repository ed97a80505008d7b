//! Edits that go to editors' buffers: applying them, and following them until the disk holds them.

pub mod lost;
pub mod overlay;
pub mod pending;
pub mod saving;
mod versions;
