//! Myriad's authority: schema, tick plan, leases, digests and the reference executor
