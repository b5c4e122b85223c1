//! A composer's test: keys, tries, threats, set play and duals.
