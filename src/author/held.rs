//! Holds a case's file while it waits to be stored.
//!
//! A small one takes no descriptor, so any number of them can wait at once.

use std::io::{self, Read};

use crate::base::units::MIB;
use crate::sandbox::Blob;

const LARGEST_SMALL: u64 = 16 * MIB;

pub enum Held {
    Small(Vec<u8>),
    Large(Blob),
}

impl Held {
    pub fn new(content: Blob) -> io::Result<Self> {
        if content.len() > LARGEST_SMALL {
            return Ok(Self::Large(content));
        }
        content.to_vec().map(Self::Small)
    }

    pub fn into_blob(self) -> io::Result<Blob> {
        match self {
            Self::Small(bytes) => Blob::copy_of(&bytes[..]),
            Self::Large(blob) => Ok(blob),
        }
    }

    pub fn reader(&self) -> Box<dyn Read + '_> {
        match self {
            Self::Small(bytes) => Box::new(&bytes[..]),
            Self::Large(blob) => Box::new(blob.reader()),
        }
    }
}
