//! Myriad's compiler: WGSL to kernel IR, and on to WGSL, Rust or an interpreter
