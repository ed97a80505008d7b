//! The sites of large files, grouped by target. Without it, each level of a traversal would scan all the references
//! of a file again, and a long call chain in one file would take quadratic time.

use std::sync::Arc;

use cairn_language_api::Name;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FileId, Site, Snapshot, SymbolId, Target, Uses};

/// A file with fewer references is cheaper to scan than to group.
const MIN_REFERENCE_COUNT: usize = 256;
/// A file is grouped once it has been scanned this often.
const MAX_SCAN_COUNT: usize = 3;

/// Valid for one snapshot.
#[derive(Default)]
pub struct UseCache(Mutex<FxHashMap<FileId, Entry>>);

#[derive(Clone, Default)]
struct Entry {
    scan_count: usize,
    groups: Option<Arc<SiteGroups>>,
}

#[derive(Default)]
struct SiteGroups {
    by_target: FxHashMap<SymbolId, Vec<Site>>,
    /// The sites for which a symbol is a further target, as in [`Resolution::also`](crate::Resolution::also).
    by_further_target: FxHashMap<SymbolId, Vec<Site>>,
    implicit_by_target: FxHashMap<SymbolId, Vec<Site>>,
    unresolved_by_name: FxHashMap<Name, Vec<Site>>,
}

impl UseCache {
    /// Returns the uses of `symbols` and the unresolved uses of `names` in `file`, or `None` if it is to be scanned.
    pub(crate) fn find_uses(
        &self,
        snapshot: &Snapshot,
        file: FileId,
        symbols: &FxHashSet<SymbolId>,
        names: &FxHashSet<Name>,
    ) -> Option<Uses> {
        if snapshot.resolution(file).targets.len() < MIN_REFERENCE_COUNT.max(symbols.len()) {
            return None;
        }
        let groups = self.get_groups(snapshot, file)?;
        let mut sites: Vec<Site> =
            symbols.iter().filter_map(|symbol| groups.by_target.get(symbol)).flatten().copied().collect();
        let mut spans: FxHashSet<_> = sites.iter().map(|site| site.reference.span).collect();
        let mut further_sites: Vec<&Site> =
            symbols.iter().filter_map(|symbol| groups.by_further_target.get(symbol)).flatten().collect();
        further_sites.sort_by_key(|site| site.target.symbol().map(|id| (&snapshot.file(id.file).path, id.index)));
        sites.extend(further_sites.into_iter().filter(|site| spans.insert(site.reference.span)));
        let unresolved =
            names.iter().filter_map(|name| groups.unresolved_by_name.get(name)).flatten().copied().collect();
        let implicit =
            symbols.iter().filter_map(|symbol| groups.implicit_by_target.get(symbol)).flatten().copied().collect();
        Some(Uses { sites, unresolved, implicit })
    }

    fn get_groups(&self, snapshot: &Snapshot, file: FileId) -> Option<Arc<SiteGroups>> {
        let Entry { scan_count, groups } = {
            let mut entries = self.0.lock();
            let entry = entries.entry(file).or_default();
            entry.scan_count += 1;
            entry.clone()
        };
        if groups.is_some() || scan_count <= MAX_SCAN_COUNT {
            return groups;
        }
        let groups = Arc::new(SiteGroups::new(snapshot, file));
        self.0.lock().entry(file).or_default().groups = Some(groups.clone());
        Some(groups)
    }
}

impl SiteGroups {
    fn new(snapshot: &Snapshot, file: FileId) -> Self {
        let mut groups = Self::default();
        let references = snapshot.facts(file).map(|facts| facts.references()).unwrap_or_default();
        let resolution = snapshot.resolution(file);
        for (&reference, &target) in references.iter().zip(&resolution.targets) {
            let site = Site { file, reference, target };
            if let Some(symbol) = target.symbol() {
                groups.by_target.entry(symbol).or_default().push(site);
            } else if target == Target::Unresolved {
                groups.unresolved_by_name.entry(reference.name).or_default().push(site);
            }
        }
        for &(index, symbol) in &resolution.also {
            let site = Site { file, reference: references[index as usize], target: Target::certain(symbol) };
            groups.by_further_target.entry(symbol).or_default().push(site);
        }
        for site in snapshot.list_implicit_calls(file) {
            if let Some(symbol) = site.target.symbol() {
                groups.implicit_by_target.entry(symbol).or_default().push(site);
            }
        }
        groups
    }
}
