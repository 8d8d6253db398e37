-- Such a password is erased by the first sign-in that uses it. An empty hash is no password.
ALTER TABLE users ADD COLUMN is_password_single_use INTEGER NOT NULL DEFAULT 0;
