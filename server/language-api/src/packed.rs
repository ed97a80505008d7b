//! Facts kept as bytes until they are needed, which keeps a large index small and quick to load.

use std::any::Any;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Name, Reference, ReferenceKind, Span};

#[derive(Serialize, Deserialize)]
pub(crate) struct Packed(#[serde(with = "serde_bytes")] Box<[u8]>);

impl Packed {
    pub fn new(value: &impl Serialize) -> Self {
        let mut plain = Vec::with_capacity(8 << 10);
        postcard::to_extend(value, &mut plain).expect("facts are plain data");
        Self(lz4_flex::block::compress_prepend_size(&plain).as_slice().into())
    }

    pub fn unpack<T: DeserializeOwned>(&self) -> T {
        let plain = lz4_flex::block::decompress_size_prepended(&self.0).expect("`new` compressed these bytes");
        postcard::from_bytes(&plain).expect("`new` encoded these bytes")
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

/// Unpacked on first use, and then kept.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Lazy<T> {
    pub packed: Packed,
    #[serde(skip)]
    value: OnceLock<T>,
}

/// A [`Lazy`] whose type only its language knows.
pub(crate) type LazyAny = Lazy<AnyValue>;

pub(crate) struct AnyValue(Box<dyn Any + Send + Sync>);

impl<T> Lazy<T> {
    pub fn is_unpacked(&self) -> bool {
        self.value.get().is_some()
    }
}

impl<T: Serialize + DeserializeOwned> Lazy<T> {
    pub fn new(value: T) -> Self {
        Self { packed: Packed::new(&value), value: value.into() }
    }

    #[inline]
    pub fn get(&self) -> &T {
        self.value.get_or_init(|| self.packed.unpack())
    }
}

impl LazyAny {
    pub fn from_any<T: Serialize + Send + Sync + 'static>(value: T) -> Self {
        Self { packed: Packed::new(&value), value: AnyValue(Box::new(value)).into() }
    }

    #[inline]
    pub fn downcast<T: DeserializeOwned + Send + Sync + 'static>(&self) -> &T {
        let value = self.value.get_or_init(|| AnyValue(Box::new(self.packed.unpack::<T>())));
        value.0.downcast_ref().expect("a language reads the type that it stored")
    }
}

/// A reference relative to the one before it, so that most numbers fit a byte.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ReferenceDelta {
    mention: u32,
    kind: ReferenceKind,
    shorthand: bool,
    length: u32,
    start: i32,
    line: i32,
    container: i32,
}

/// The start, line and container of a reference, as the numbers that deltas are taken between.
fn coordinates(reference: &Reference) -> [i32; 3] {
    [reference.span.start as i32, reference.line as i32, reference.container.map_or(-1, |index| index as i32)]
}

pub(crate) fn to_deltas(references: &[Reference], mention_of: impl Fn(Name) -> u32) -> Vec<ReferenceDelta> {
    let mut last = [0; 3];
    let delta = |reference: &Reference| {
        let (now, before) = (coordinates(reference), std::mem::replace(&mut last, coordinates(reference)));
        ReferenceDelta {
            mention: mention_of(reference.name),
            kind: reference.kind,
            shorthand: reference.shorthand,
            length: reference.span.end - reference.span.start,
            start: now[0] - before[0],
            line: now[1] - before[1],
            container: now[2] - before[2],
        }
    };
    references.iter().map(delta).collect()
}

pub(crate) fn from_deltas(deltas: Vec<ReferenceDelta>, mentions: &[Name]) -> Vec<Reference> {
    let [mut start, mut line, mut container] = [0; 3];
    let reference = |delta: ReferenceDelta| {
        [start, line, container] = [start + delta.start, line + delta.line, container + delta.container];
        Reference {
            name: mentions[delta.mention as usize],
            kind: delta.kind,
            span: Span { start: start as u32, end: start as u32 + delta.length },
            line: line as u32,
            container: container.try_into().ok(),
            shorthand: delta.shorthand,
        }
    };
    deltas.into_iter().map(reference).collect()
}
