//! Cost models, extraction with placement, and the audit for warpsat.
