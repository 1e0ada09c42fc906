//! Local optimizers for smooth functions.
//!
//! BFGS and L-BFGS differ only in how they store the inverse Hessian, and share the loop in
//! `quasi_newton`. That loop uses `line_search`, and checks an apparent minimum with
//! `newton_check`. Levenberg-Marquardt builds the normal equations in `squares`, and solves its
//! trust-region subproblem in `linearized`. All three keep their limits and history in a `Run`.

mod bfgs;
mod error;
mod lbfgs;
#[cfg(feature = "factor")]
mod levenberg;
mod line_search;
#[cfg(feature = "factor")]
mod linearized;
mod newton_check;
mod quasi_newton;
mod run;
#[cfg(feature = "factor")]
mod squares;

pub use self::bfgs::Bfgs;
pub use self::error::MinimizeError;
pub use self::lbfgs::Lbfgs;
#[cfg(feature = "factor")]
pub use self::levenberg::LevenbergMarquardt;
#[cfg(feature = "factor")]
pub use self::squares::{NormalEquations, ResidualFn, SumOfSquares};
