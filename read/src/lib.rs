//! Readers that turn kernel text into the warpsat IR.
