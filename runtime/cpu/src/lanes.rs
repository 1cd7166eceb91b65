//! The kinds of SIMD that kernels can be compiled for.

/// An instruction set for kernels. Every kind gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// AVX-512: the level x86-64-v4.
    Avx512,
    /// AVX2: the level x86-64-v3.
    Avx2,
    /// Whatever every CPU of this architecture has.
    Portable,
}

#[cfg(target_arch = "x86_64")]
macro_rules! has {
    ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! has {
    ($($feature:tt),*) => {
        false
    };
}

impl Lanes {
    /// The kinds that this CPU can run, the fastest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Portable].into_iter().filter(|lanes| lanes.is_supported())
    }

    /// Whether this CPU has everything that the compiler may use for this kind.
    pub fn is_supported(self) -> bool {
        match self {
            Self::Avx512 => {
                Self::Avx2.is_supported()
                    && has!("avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl")
            }
            Self::Avx2 => has!("avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "popcnt"),
            Self::Portable => true,
        }
    }

    /// What `rustc` is told. A named level, unlike `native`, keeps a cached library right for every
    /// CPU that shares it.
    pub(crate) fn flags(self) -> &'static [&'static str] {
        match self {
            // Tuned for `x86-64-v4`, LLVM copies a vector in halves, and loading it whole then stalls.
            Self::Avx512 => &[
                "-Ctarget-cpu=x86-64-v3",
                "-Ctarget-feature=+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl",
            ],
            Self::Avx2 => &["-Ctarget-cpu=x86-64-v3"],
            Self::Portable => &[],
        }
    }
}
