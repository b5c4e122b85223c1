//! Takes subtrees from a coordinator and searches them.
