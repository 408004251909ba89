//! The warpsat rule language, rule files and CFG steps.
