//! The ignore rules as they would be with other ignore files.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::git::Repository;
use crate::rules::Rules;
use crate::{RelPath, Visibility};

type ReadFile<'a> = Box<dyn Fn(&RelPath) -> Option<Vec<u8>> + 'a>;

/// Classifies paths, which need not exist, by patterns alone: a cache directory counts only if a pattern matches it.
pub struct RulesPreview<'a> {
    repositories: BTreeMap<RelPath, Arc<Repository>>,
    read_ignore_file: ReadFile<'a>,
    rules_by_directory: HashMap<RelPath, Arc<Rules>>,
}

impl<'a> RulesPreview<'a> {
    pub(crate) fn new(repositories: BTreeMap<RelPath, Arc<Repository>>, read_ignore_file: ReadFile<'a>) -> Self {
        Self { repositories, read_ignore_file, rules_by_directory: HashMap::new() }
    }

    pub fn classify_path(&mut self, path: &RelPath, is_directory: bool) -> Visibility {
        path.parent().map_or(Visibility::Indexed, |parent| self.get_rules(&parent).classify_entry(path, is_directory))
    }

    /// Returns `true` if `directory` is a submodule, checked out or not.
    pub fn is_submodule(&mut self, directory: &RelPath) -> bool {
        directory.parent().is_some_and(|parent| self.get_rules(&parent).is_submodule(directory))
    }

    fn get_rules(&mut self, directory: &RelPath) -> Arc<Rules> {
        if let Some(rules) = self.rules_by_directory.get(directory) {
            return rules.clone();
        }
        let parent_rules = directory.parent().map_or_else(Rules::for_patterns_only, |parent| self.get_rules(&parent));
        let read_file = |name: &str| (self.read_ignore_file)(&directory.join(name).ok()?);
        let rules = parent_rules.enter_directory(directory, self.repositories.get(directory), false, read_file);
        self.rules_by_directory.insert(directory.clone(), rules.clone());
        rules
    }
}
