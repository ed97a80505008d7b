//! Traversals of the call and reference graph.

mod edge;
mod entry;
mod export;
mod incoming;
mod links;
mod path;
mod traversal;
mod unresolved;

pub use edge::{Certainty, Edge, edges_from, edges_to};
pub(crate) use edge::{Follow, sites_of, user_around, user_of};
pub use entry::{EntryKind, EntryPoint};
pub(crate) use entry::{Start, create_entry_point, find_declared_entry, find_starts, is_in_test};
pub use export::{Call, calls_in};
pub(crate) use incoming::EdgeFinder;
pub use links::{Link, Links, callees, callers, refs};
pub(crate) use links::{create_direct_link, create_edge_link, implementation_links};
pub(crate) use path::create_hops;
pub use path::{Hop, Paths, paths};
pub(crate) use traversal::CallerTraversal;
pub(crate) use unresolved::Unresolved;
pub use unresolved::{UnresolvedReason, UnresolvedSite};
