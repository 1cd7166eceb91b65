//! Every peer computes the same model as Myriad: exactly or within a float tolerance where the model
//! is deterministic, and otherwise within four standard errors over fixed seeds.

mod compute;
mod neighbours;
mod streaming;
mod support;
mod turnover;
mod wolf_sheep;
