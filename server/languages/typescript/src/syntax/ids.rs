//! Indices into a [`Module`]'s arenas.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::{Entity, Expr, Flow, Module, Shape, Signature, Table, Type};

/// A run of ids, stored with the module's other runs of that kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct List<T> {
    start: u32,
    length: u32,
    #[serde(skip)]
    holds: PhantomData<T>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { start: 0, length: 0, holds: PhantomData }
    }
}

impl<T> List<T> {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }
}

pub(super) trait Stored {
    type Id;
    fn store(self, module: &mut Module) -> Self::Id;
}

pub(super) trait Listed: Copy {
    fn pool(module: &mut Module) -> &mut Vec<Self>;
}

impl Module {
    pub(super) fn add<T: Stored>(&mut self, item: T) -> T::Id {
        item.store(self)
    }

    pub(super) fn list<T: Listed>(&mut self, items: &[T]) -> List<T> {
        let pool = T::pool(self);
        let start = if items.is_empty() { 0 } else { pool.len() as u32 };
        pool.extend_from_slice(items);
        List { start, length: items.len() as u32, holds: PhantomData }
    }
}

macro_rules! ids {
    ($($id:ident: $item:ident in $arena:ident $(, listed in $pool:ident)?;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(NonZeroU32);

        impl $id {
            #[inline]
            pub const fn at(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Index<$id> for Module {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$arena[id.index()]
            }
        }

        impl IndexMut<$id> for Module {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id.index()]
            }
        }

        impl Stored for $item {
            type Id = $id;

            #[inline]
            fn store(self, module: &mut Module) -> $id {
                module.$arena.push(self);
                $id::at(module.$arena.len() - 1)
            }
        }

        $(
            impl Index<List<$id>> for Module {
                type Output = [$id];

                #[inline]
                fn index(&self, list: List<$id>) -> &[$id] {
                    &self.$pool[list.start as usize..][..list.length as usize]
                }
            }

            impl Listed for $id {
                fn pool(module: &mut Module) -> &mut Vec<Self> {
                    &mut module.$pool
                }
            }
        )?
    )*};
}

ids! {
    EntityId: Entity in entities, listed in entity_lists;
    TypeId: Type in types, listed in type_lists;
    ExprId: Expr in exprs, listed in expr_lists;
    SignatureId: Signature in signatures, listed in signature_lists;
    ShapeId: Shape in shapes;
    TableId: Table in tables;
    FlowId: Flow in flows;
}
