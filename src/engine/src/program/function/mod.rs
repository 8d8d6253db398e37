//! Makes drivers and starter code from a function's signature.
