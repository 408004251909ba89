//! An equality-saturation optimizer for GPU kernels.
