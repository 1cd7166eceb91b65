//! A GPU-first, data-parallel ECS runtime that gives the same bits on any GPU or CPU
