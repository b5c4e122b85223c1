//! Files and text: `read` makes problems of what people save, `write` puts answers into words and
//! files, and `resume` tells whether a result that was written answers a problem. Neither of the
//! first two imports the other.

pub mod instructions;
mod names;
pub mod notation;
pub mod read;
pub mod resume;
pub mod write;
