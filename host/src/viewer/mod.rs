//! The window of `myriad view`. It only reads: it shows the reports of a session, which has a thread
//! of its own, and sends it orders.

mod app;
mod branches;
mod canvas;
mod controls;
mod messages;
mod pace;
mod panels;
mod session;
#[cfg(test)]
mod tests;
mod window;

pub use window::Desktop;
