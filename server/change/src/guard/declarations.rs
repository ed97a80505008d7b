//! The rules about what may change inside a file: `symbols:`, `keep: signatures` and `changes:`.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::{Name, SymbolKind};
use cairn_workspace::RelPath;
use parking_lot::Mutex;

use super::Violation;
use super::statements::find_statement_changes;
use crate::FileChange;
use crate::outline::{Declaration, Export, Key, LooseStatement, Outline, get_path_and_key};
use crate::refactor::find_override_group;

type Declarations = BTreeSet<(RelPath, Key)>;

#[derive(Default)]
pub(super) struct DeclarationGuard {
    /// `symbols:` as written; empty if the step has none.
    listed: String,
    symbols: Declarations,
    /// `changes:`, with its users, overrides and implementers.
    changes: Declarations,
    /// The names that `symbols:` resolves to. An export list may drop them.
    symbol_names: HashSet<Name>,
    /// The names that `changes:` resolves to. A top-level statement that uses one may change.
    changed_names: HashSet<Name>,
    keep_signatures: bool,
    /// Each file as this guard first saw it, which is what "existing" means; `None` if the step created it.
    originals: Mutex<HashMap<RelPath, Option<Arc<Outline>>>>,
}

/// One edit of one file.
struct Comparison<'a> {
    guard: &'a DeclarationGuard,
    path: &'a RelPath,
    original: &'a Outline,
    before: &'a Outline,
    after: &'a Outline,
}

impl DeclarationGuard {
    pub fn new(snapshot: &Snapshot, symbols: &[&str], changes: &[&str], keep_signatures: bool) -> Self {
        let look_up = |names: &[&str]| -> Vec<SymbolId> {
            names.iter().flat_map(|name| snapshot.lookup_all(name).unwrap_or_default()).collect()
        };
        let get_keys =
            |symbols: &[SymbolId]| symbols.iter().map(|&symbol| get_path_and_key(snapshot, symbol)).collect();
        let get_names = |symbols: &[SymbolId]| symbols.iter().map(|&symbol| snapshot.symbol(symbol).name).collect();
        let listed_symbols = look_up(symbols);
        let mut changed: Vec<_> =
            look_up(changes).into_iter().flat_map(|symbol| find_override_group(snapshot, symbol)).collect();
        let changed_names = get_names(&changed);
        if !changed.is_empty() {
            let users = snapshot.uses_of(&changed).sites.into_iter().filter_map(|site| site.container());
            changed.extend(users.filter(|&user| snapshot.symbol(user).kind != SymbolKind::Module));
        }
        Self {
            listed: symbols.join(", "),
            symbols: get_keys(&listed_symbols),
            changes: get_keys(&changed),
            symbol_names: get_names(&listed_symbols),
            changed_names,
            keep_signatures,
            originals: Mutex::default(),
        }
    }

    pub fn expanded_changes(&self) -> Vec<String> {
        self.changes.iter().map(|(path, key)| format!("{path}::{}", key.join("::"))).collect()
    }

    pub fn check(&self, path: &RelPath, change: &FileChange, symbols: bool, signatures: bool) -> Vec<Violation> {
        let checks_symbols = symbols && !self.listed.is_empty();
        let checks_signatures = signatures && self.keep_signatures;
        if !checks_symbols && !checks_signatures {
            return Vec::new();
        }
        let before = Arc::new(Outline::parse(path, &change.before));
        let first_version = || change.before.exists().then(|| before.clone());
        let Some(original) = self.originals.lock().entry(path.clone()).or_insert_with(first_version).clone() else {
            return Vec::new();
        };
        let after = Outline::parse(path, &change.after);
        let comparison = Comparison { guard: self, path, original: &original, before: &before, after: &after };
        let mut violations = if checks_signatures { comparison.check_signatures() } else { Vec::new() };
        if checks_symbols {
            let create_violation =
                |what| Violation::NotInSymbols { path: path.clone(), what, allowed: self.listed.clone() };
            violations.extend(comparison.describe_unlisted_changes().into_iter().map(create_violation));
        }
        violations
    }
}

impl Comparison<'_> {
    /// Naming a type or a module includes its members.
    fn is_in(&self, set: &Declarations, key: &[String]) -> bool {
        (1..=key.len()).any(|length| set.contains(&(self.path.clone(), key[..length].into())))
    }

    fn is_listed(&self, key: &[String]) -> bool {
        self.is_in(&self.guard.symbols, key) || self.is_in(&self.guard.changes, key)
    }

    fn is_new(&self, key: &[String]) -> bool {
        !self.original.declarations.contains_key(key)
    }

    /// Returns `true` if `is_free` accepts `declaration`, or if it is an `impl` block that the step added or that has
    /// only free members, the last of which takes the block with it.
    fn may_remove(&self, key: &Key, declaration: &Declaration, is_free: impl Fn(&[String]) -> bool) -> bool {
        let is_original = |original: &Declaration| original.signature_hash == declaration.signature_hash;
        let mut member_keys = declaration.members.iter().map(|(name, _)| [key, std::slice::from_ref(name)].concat());
        let has_free_members = !declaration.members.is_empty() && member_keys.all(|member| is_free(&member));
        is_free(key)
            || declaration.kind == SymbolKind::Impl
                && (has_free_members || !self.original.get_declarations(key).iter().any(is_original))
    }

    fn check_signatures(&self) -> Vec<Violation> {
        let is_free = |key: &[String]| self.is_new(key) || self.is_in(&self.guard.changes, key);
        let create_violation = |line, signature: &str| Violation::Signature {
            path: self.path.clone(),
            line,
            signature: signature.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        let mut violations = Vec::new();
        for (key, old) in self.before.find_missing(self.after, keeps_interface) {
            if self.may_remove(key, old, is_free) {
                continue;
            }
            let same_signature =
                self.after.get_declarations(key).iter().find(|new| new.signature_hash == old.signature_hash);
            violations.push(match same_signature {
                None => create_violation(old.line, &old.signature),
                Some(_) => Violation::Attributes {
                    path: self.path.clone(),
                    line: old.line,
                    name: key.join("::"),
                    attributes: Some(old.attributes.texts.join(" "))
                        .filter(|texts| !texts.is_empty())
                        .unwrap_or("none".into()),
                },
            });
        }
        for (key, member) in self.list_new_required_members().filter(|(key, _)| !self.is_in(&self.guard.changes, key)) {
            violations.push(Violation::RequiredMember {
                path: self.path.clone(),
                line: member.line,
                name: key.join("::"),
            });
        }
        let is_changed = |export: &Export| {
            self.guard.changed_names.contains(&Name::new(&export.binding.name))
                || self.is_in(&self.guard.changes, &export.module)
        };
        let exports =
            self.list_lost_exports().into_iter().filter(|export| !export.is_side_effect && !is_changed(export));
        violations.extend(exports.map(|export| create_violation(export.line, &export.binding.canonical_text)));
        violations
    }

    /// Describes each change that `symbols:` does not allow.
    fn describe_unlisted_changes(&self) -> Vec<String> {
        let is_free = |key: &[String]| self.is_new(key) || self.is_listed(key);
        let has_same_content = |old: &Declaration, new: &Declaration| {
            old.content_hash == new.content_hash && old.parent_hash == new.parent_hash
        };
        let changed = self.before.find_missing(self.after, has_same_content);
        let changed =
            changed.filter(|&(key, old)| !self.may_remove(key, old, is_free) && !self.is_in_new_block(key, old));
        let mut keys: BTreeSet<&[String]> = changed.map(|(key, _)| &key[..]).collect();
        let extended = self.list_new_required_members().filter(|(key, _)| !self.is_listed(key));
        keys.extend(extended.map(|(key, _)| &key[..key.len() - 1]));
        let bound_keys = self.before.declarations.keys().filter(|key| !is_free(key));
        keys.extend(bound_keys.filter(|key| self.has_other_layout(key) || self.is_redeclared(key)).map(|key| &key[..]));

        let mut descriptions: Vec<String> = keys.into_iter().map(|key| format!("`{}`", key.join("::"))).collect();
        let is_listed_export = |export: &&Export| {
            let name = Name::new(&export.binding.name);
            self.guard.symbol_names.contains(&name)
                || self.guard.changed_names.contains(&name)
                || self.is_listed(&export.module)
        };
        let exports = self.list_lost_exports().into_iter().filter(|export| !is_listed_export(export));
        descriptions.extend(exports.map(|export| format!("`{}`", export.binding.canonical_text)));
        let is_free_statement = |statement: &LooseStatement| {
            self.is_listed(&statement.module)
                || statement.tokens.iter().any(|token| self.guard.changed_names.contains(token))
        };
        descriptions.extend(find_statement_changes(self.original, self.before, self.after, is_free_statement));
        descriptions
    }

    /// Returns `true` for a member of an `impl` block that the step added, which has the key of an existing member.
    fn is_in_new_block(&self, key: &Key, member: &Declaration) -> bool {
        !self.original.get_declarations(key).iter().any(|original| original.parent_hash == member.parent_hash)
    }

    /// Returns `true` if the fields or variants of a struct or an enum are no longer the same, in the same order.
    fn has_other_layout(&self, key: &Key) -> bool {
        let list_parts = |outline: &Outline| -> Vec<String> {
            let is_data = |owner: &&Declaration| {
                matches!(owner.kind, SymbolKind::Struct | SymbolKind::Enum | SymbolKind::Variant)
            };
            let members = outline.get_declarations(key).iter().filter(is_data).flat_map(|owner| &owner.members);
            let parts = members.filter(|(_, kind)| matches!(kind, SymbolKind::Field | SymbolKind::Variant));
            let is_bound = |name: &String| !self.is_listed(&[key, std::slice::from_ref(name)].concat());
            parts.map(|(name, _)| name.clone()).filter(is_bound).collect()
        };
        list_parts(self.before) != list_parts(self.after)
    }

    /// Returns `true` if `key` has a further declaration, which can replace or overload the existing one.
    fn is_redeclared(&self, key: &Key) -> bool {
        let get_identity = |declaration: &Declaration| (declaration.kind, declaration.parent_hash);
        let originals: HashSet<_> = self.original.get_declarations(key).iter().map(get_identity).collect();
        let count = |outline: &Outline| {
            let declarations =
                outline.get_declarations(key).iter().filter(|declaration| declaration.kind != SymbolKind::Impl);
            declarations.filter(|declaration| originals.contains(&get_identity(declaration))).count()
        };
        count(self.after) > count(self.before)
    }

    /// Returns the members of existing types that this edit makes required.
    fn list_new_required_members(&self) -> impl Iterator<Item = (&Key, &Declaration)> {
        self.after.declarations.iter().filter_map(|(key, declarations)| {
            let member = declarations.iter().find(|member| member.is_required)?;
            let was_required = self.before.get_declarations(key).iter().any(|member| member.is_required);
            let has_existing_owner =
                self.original.get_declarations(&key[..key.len() - 1]).iter().any(|owner| owner.kind.is_type());
            (!was_required && has_existing_owner).then_some((key, member))
        })
    }

    /// Returns the existing exports that this edit removes.
    fn list_lost_exports(&self) -> Vec<&Export> {
        fn get_identity(export: &Export) -> (&Key, &str) {
            (&export.module, &export.binding.canonical_text)
        }
        let original: HashSet<_> = self.original.exports.iter().map(get_identity).collect();
        let kept: HashSet<_> = self.after.exports.iter().map(get_identity).collect();
        let is_lost =
            |export: &&Export| original.contains(&get_identity(export)) && !kept.contains(&get_identity(export));
        self.before.exports.iter().filter(is_lost).collect()
    }
}

fn keeps_interface(old: &Declaration, new: &Declaration) -> bool {
    old.signature_hash == new.signature_hash
        && old.attributes.fixed == new.attributes.fixed
        && old.attributes.extensible.iter().all(|hash| new.attributes.extensible.contains(hash))
}
