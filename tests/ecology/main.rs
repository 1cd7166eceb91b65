//! The parts of an ecology, each alone; lineages; and the bundled models that are built from them.

mod genesis;
mod lineage;
mod map_elites;
mod parts;
mod parts_of_descent;
