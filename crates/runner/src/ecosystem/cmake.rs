//! C and C++: `ctest`, on a build by gcc with `--coverage`.

mod ctest;
mod gcov;
mod output;

pub(super) use self::ctest::Ctest;
