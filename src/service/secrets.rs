//! Makes passwords and tokens, and the hashes that are stored in their place.

use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use unicode_normalization::UnicodeNormalization;

use crate::base::digest::{Digest, Hasher};
use crate::base::error::Result;

/// Thirty-two, none of which looks like another.
const LETTERS: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

fn random_letters<const COUNT: usize>() -> Result<String> {
    let mut bytes = [0; COUNT];
    getrandom::fill(&mut bytes)?;
    Ok(bytes.iter().map(|byte| char::from(LETTERS[usize::from(byte % 32)])).collect())
}

/// Of 80 bits, and fit to be copied from paper.
pub fn new_password() -> Result<String> {
    let groups = [(); 4].map(|()| random_letters::<4>());
    Ok(groups.into_iter().collect::<Result<Vec<_>>>()?.join("-"))
}

pub fn new_token() -> Result<String> {
    random_letters::<48>()
}

/// A token is too random to be guessed, so a quick hash will do.
pub fn token_hash(token: &str) -> String {
    Digest::of(token.as_bytes()).to_string()
}

/// What a session's forms carry, and a page of another site cannot know.
pub fn form_check(session: &str) -> String {
    Hasher::default().add("form").add(session).finish().short()
}

/// Keyboards differ in how they spell one letter.
fn normal(password: &str) -> String {
    password.nfkc().collect()
}

/// Argon2id with 19 MiB and two passes, and a salt of its own.
pub fn password_hash(password: &str) -> Result<String> {
    Ok(Argon2::default().hash_password(normal(password).as_bytes())?.to_string())
}

/// It takes as long without a hash, so its time does not tell which names exist.
pub fn is_password(password: &str, hash: Option<&str>) -> bool {
    let Some(hash) = hash else {
        std::hint::black_box(password_hash(password).is_ok());
        return false;
    };
    Argon2::default().verify_password(normal(password).as_bytes(), hash).is_ok()
}
