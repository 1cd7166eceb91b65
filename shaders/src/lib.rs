//! Myriad's WGSL: the kernel library, the engine passes and the bundled models
