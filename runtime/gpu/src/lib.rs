//! Myriad's GPU executor, on wgpu
