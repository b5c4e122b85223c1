//! A composer's test as text, PGN and HTML.
