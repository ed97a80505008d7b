//! `use` trees, flattened.

use cairn_language_api::{Name, ReferenceKind};

use super::Lowerer;
use crate::syntax::header::Header;
use crate::syntax::ir::*;
use crate::syntax::tree::{Field, Kind, Node};

impl Lowerer<'_> {
    pub(super) fn import(&mut self, node: Node) {
        let header = Header::before(self.tokens, node.first_token());
        if node.kind() == Kind::Use {
            node.children().for_each(|tree| self.use_tree(tree, (Root::Scope, Vec::new()), &header));
        } else if let Some(name) = node.child(Field::Name) {
            let word = self.word(name.first_token(), ReferenceKind::Import);
            let alias = node.child(Field::Alias).map(|alias| self.word(alias.first_token(), ReferenceKind::Alias));
            self.leaf((Root::Global, vec![word]), Binds::Type(alias.unwrap_or(word)), &header);
        }
    }

    fn use_tree(&mut self, node: Node, mut prefix: (Root, Vec<Word>), header: &Header) {
        if self.tokens.text(node.first_token()) == "::" {
            prefix.0 = Root::Global;
        }
        let path = match node.kind() {
            Kind::UseList => return node.children().for_each(|tree| self.use_tree(tree, prefix.clone(), header)),
            Kind::ScopedUseList | Kind::UseAs => node.child(Field::Path),
            Kind::UseGlob => node.first(),
            Kind::Name | Kind::Scoped => Some(node),
            _ => return,
        };
        for token in
            path.into_iter().flat_map(|path| (path.first_token()..path.last_token() + 1).rev().step_by(2).rev())
        {
            prefix.1.push(self.word(token, ReferenceKind::Import));
        }
        match node.kind() {
            Kind::ScopedUseList => {
                let list = node.last().filter(|list| list.kind() == Kind::UseList);
                list.into_iter().for_each(|list| self.use_tree(list, prefix.clone(), header));
            }
            Kind::UseGlob => self.leaf(prefix, Binds::Glob, header),
            _ => {
                let is_self =
                    prefix.1.len() > 1 && prefix.1.pop_if(|last| *last == Word::Bare(Name::of("self"))).is_some();
                let alias = node.child(Field::Alias).map(|alias| self.word(alias.first_token(), ReferenceKind::Alias));
                if let Some(word) = alias.or(prefix.1.last().copied()) {
                    self.leaf(prefix, if is_self { Binds::Type(word) } else { Binds::Name(word) }, header);
                }
            }
        }
    }

    fn leaf(&mut self, (root, words): (Root, Vec<Word>), binds: Binds, header: &Header) {
        let segments = words.into_iter().map(Segment::bare).collect();
        self.declarations.imports.push(Import {
            scope: self.around.scope,
            path: Path { root, segments },
            binds,
            visibility: header.visibility(),
            condition: self.condition(header),
        });
    }
}
