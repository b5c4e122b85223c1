//! The generator's large arrays.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use deepmate_board::Pages;

use crate::{material::Material, progress::BuildError};

/// Below this, asking the system for pages costs more than it saves.
const MAPPED_BYTES: usize = 1 << 20;

/// An array of zeros. A large one takes memory only as it is written, in huge pages where the
/// system has them, and returns it at once when dropped.
pub(super) enum Zeroed<T> {
    Small(Vec<T>),
    Large(Pages),
}

impl<T: Pod> Zeroed<T> {
    pub fn new(length: usize, material: Material) -> Result<Zeroed<T>, BuildError> {
        let bytes = length * size_of::<T>();
        if bytes < MAPPED_BYTES {
            return Ok(Zeroed::Small(vec![T::zeroed(); length]));
        }
        let map = Pages::new(bytes).map_err(|error| BuildError::Memory(material, error))?;
        map.prefer_huge(0..bytes);
        Ok(Zeroed::Large(map))
    }
}

impl<T: Pod> Deref for Zeroed<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Zeroed::Small(items) => items,
            Zeroed::Large(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for Zeroed<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Zeroed::Small(items) => items,
            Zeroed::Large(map) => bytemuck::cast_slice_mut(map),
        }
    }
}

impl<T: Pod> AsRef<[u8]> for Zeroed<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}
