//! Myriad's CPU executor: kernels compiled to SIMD by rustc, run with rayon
