//! Paths relative to the workspace root.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::{Component, Path};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A path that is absolute or climbs above the workspace root.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is outside the workspace; give a path relative to the workspace root")]
pub struct OutsideWorkspace(pub String);

/// A path inside the workspace: `/`-separated, with no `.` or `..` left in it. The root is the empty path.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
pub struct RelPath(Arc<str>);

impl RelPath {
    pub fn root() -> Self {
        Self::default()
    }

    /// Normalizes a relative path; one that is absolute or climbs out of the root is an error.
    pub fn new(path: &str) -> Result<Self, OutsideWorkspace> {
        Self::root().join(path)
    }

    /// `None` when `path` is not under `root`, or is not UTF-8. Symlinks are not followed.
    pub fn from_absolute(root: &Path, path: &Path) -> Option<Self> {
        Self::new(path.strip_prefix(root).ok()?.to_str()?).ok()
    }

    /// Follows `relative`, which may hold `..`, from this directory.
    pub fn join(&self, relative: &str) -> Result<Self, OutsideWorkspace> {
        let mut joined = String::with_capacity(self.len() + 1 + relative.len());
        joined.push_str(self);
        for component in Path::new(relative).components() {
            match component {
                Component::CurDir => {}
                Component::Normal(name) => {
                    if !joined.is_empty() {
                        joined.push('/');
                    }
                    joined.push_str(&name.to_string_lossy());
                }
                Component::ParentDir if !joined.is_empty() => joined.truncate(joined.rfind('/').unwrap_or(0)),
                _ => return Err(OutsideWorkspace(relative.to_owned())),
            }
        }
        Ok(Self(joined.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The directory that holds this path; the root has none.
    pub fn parent(&self) -> Option<Self> {
        (!self.is_empty()).then(|| Self(self[..self.rfind('/').unwrap_or(0)].into()))
    }

    pub fn file_name(&self) -> &str {
        &self[self.rfind('/').map_or(0, |slash| slash + 1)..]
    }

    pub fn extension(&self) -> Option<&str> {
        self.file_name().rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
    }

    /// Whether this is `directory` itself or lies anywhere below it.
    pub fn is_within(&self, directory: &str) -> bool {
        directory.is_empty()
            || self.strip_prefix(directory).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The entries of a path-keyed map that lie below `directory`, in path order.
    pub fn below<'a, T>(
        map: &'a std::collections::BTreeMap<Self, T>,
        directory: &str,
    ) -> impl Iterator<Item = (&'a Self, &'a T)> + use<'a, T> {
        use std::ops::Bound::{Excluded, Unbounded};
        let prefix = if directory.is_empty() { String::new() } else { format!("{directory}/") };
        map.range::<str, _>((Excluded(prefix.as_str()), Unbounded))
            .take_while(move |(path, _)| path.starts_with(&prefix))
    }
}

impl Deref for RelPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<Path> for RelPath {
    fn as_ref(&self) -> &Path {
        Path::new(self.as_str())
    }
}

impl TryFrom<String> for RelPath {
    type Error = OutsideWorkspace;

    fn try_from(path: String) -> Result<Self, OutsideWorkspace> {
        Self::new(&path)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self)
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), formatter)
    }
}
