//! A concurrent interner, which maps each distinct value to a dense id.
//!
//! Each value is stored once and never moves, so references to it are valid as long as the interner. The map
//! contains only hashes, and resolves collisions by linear probing. A direct-mapped cache of ids serves most
//! look-ups without a lock.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use dashmap::{DashMap, Entry};
use rustc_hash::FxBuildHasher;

const CACHE_SIZE: usize = 1024;
/// The number of values in the flat array, which is faster to index than the growable vector.
const FLAT_CAPACITY: usize = 512;

pub(crate) struct Interner<T> {
    flat_values: Box<[OnceLock<T>]>,
    value_count: AtomicUsize,
    overflow_values: boxcar::Vec<T>,
    ids: DashMap<u64, NonZeroU32, FxBuildHasher>,
    cache: Box<[AtomicU32; CACHE_SIZE]>,
}

impl<T> Interner<T> {
    pub(crate) fn new() -> Self {
        // Every shard costs start-up time.
        const SHARD_COUNT: usize = 4;
        Self {
            flat_values: (0..FLAT_CAPACITY).map(|_| OnceLock::new()).collect(),
            value_count: AtomicUsize::new(0),
            overflow_values: boxcar::Vec::new(),
            ids: DashMap::with_hasher_and_shard_amount(FxBuildHasher, SHARD_COUNT),
            cache: Box::new([const { AtomicU32::new(0) }; CACHE_SIZE]),
        }
    }

    /// The id of `key`, if it has one.
    #[inline]
    pub(crate) fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<NonZeroU32>
    where
        T: Borrow<Q>,
    {
        self.find_hashed(key, FxBuildHasher.hash_one(key))
    }

    #[inline]
    fn find_hashed<Q: Eq + ?Sized>(&self, key: &Q, hash: u64) -> Option<NonZeroU32>
    where
        T: Borrow<Q>,
    {
        let is_key = |&id: &NonZeroU32| self.get(id).borrow() == key;
        let cache = &self.cache[hash as usize % CACHE_SIZE];
        NonZeroU32::new(cache.load(Ordering::Acquire)).filter(is_key).or_else(|| {
            let mut candidates = (0..).map_while(|step| self.ids.get(&hash.wrapping_add(step)).map(|id| *id));
            candidates.find(is_key).inspect(|id| cache.store(id.get(), Ordering::Release))
        })
    }

    /// The id of `key`, which `to_owned` turns into a stored value if it is new.
    pub(crate) fn intern<Q, K>(&self, key: K, to_owned: impl FnOnce(K) -> T) -> NonZeroU32
    where
        Q: Hash + Eq + ?Sized,
        K: Borrow<Q>,
        T: Borrow<Q>,
    {
        let mut hash = FxBuildHasher.hash_one(key.borrow());
        if let Some(id) = self.find_hashed(key.borrow(), hash) {
            return id;
        }
        loop {
            match self.ids.entry(hash) {
                Entry::Vacant(slot) => return *slot.insert(id_at(self.push(to_owned(key)))),
                Entry::Occupied(slot) if self.get(*slot.get()).borrow() == key.borrow() => {
                    return *slot.get();
                }
                Entry::Occupied(_) => hash = hash.wrapping_add(1),
            }
        }
    }

    fn push(&self, value: T) -> usize {
        let index = self.value_count.fetch_add(1, Ordering::Relaxed);
        match self.flat_values.get(index) {
            Some(slot) => {
                slot.get_or_init(|| value);
                index
            }
            None => FLAT_CAPACITY + self.overflow_values.push(value),
        }
    }

    #[inline]
    pub(crate) fn get(&self, id: NonZeroU32) -> &T {
        let index = index_of(id);
        self.flat_values.get(index).and_then(OnceLock::get).unwrap_or_else(|| self.get_overflow_value(index))
    }

    #[inline(never)]
    fn get_overflow_value(&self, index: usize) -> &T {
        &self.overflow_values[index - FLAT_CAPACITY]
    }
}

/// The bits of an id from this one up are a tag, which the handle type defines.
pub(crate) const TAG_SHIFT: u32 = 30;

#[inline]
pub(crate) const fn index_of(id: NonZeroU32) -> usize {
    (id.get() & ((1 << TAG_SHIFT) - 1)) as usize - 1
}

/// The id of the value that was interned `index`th.
pub(crate) const fn id_at(index: usize) -> NonZeroU32 {
    assert!(index + 1 < 1 << TAG_SHIFT, "too many interned values");
    NonZeroU32::MIN.saturating_add(index as u32)
}

/// Declares a typed id of an interned value.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(crate) std::num::NonZeroU32);

        impl $name {
            /// A small dense number, for side tables. It depends on the order of interning, so output must not.
            #[inline]
            pub const fn index(self) -> usize {
                crate::interner::index_of(self.0)
            }
        }
    };
}
pub(crate) use handle;
