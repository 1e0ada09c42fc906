//! A macro that implements approximate equality for result types.

/// Implements [`approx`]'s `AbsDiffEq` and `RelativeEq` for a numeric result, with `f64` tolerances.
///
/// List the fields to compare, or write the comparison:
///
/// ```
/// use faultwise_core::{approx::assert_relative_eq, approximately};
///
/// #[derive(Debug, PartialEq)]
/// struct Line { slope: f64, intercept: f64 }
/// approximately!(Line: slope, intercept);
///
/// #[derive(Debug, PartialEq)]
/// struct Curve { name: char, heights: Vec<f64> }
/// approximately!(Curve, |a, b, epsilon, relative| {
///     a.name == b.name && a.heights[..].relative_eq(&b.heights, epsilon, relative)
/// });
///
/// assert_relative_eq!(Line { slope: 0.1 + 0.2, intercept: 1.0 }, Line { slope: 0.3, intercept: 1.0 });
/// assert_relative_eq!(Curve { name: 'f', heights: vec![0.1 + 0.2] }, Curve { name: 'f', heights: vec![0.3] });
/// ```
#[macro_export]
macro_rules! approximately {
    ($(#[$doc:meta])* $type:ty: $($field:ident),+) => {
        $crate::approximately!($(#[$doc])* $type, |a, b, epsilon, relative| {
            $((a.$field as f64).relative_eq(&(b.$field as f64), epsilon, relative))&&+
        });
    };
    ($(#[$doc:meta])* $type:ty, |$a:ident, $b:ident, $epsilon:ident, $relative:ident| $close:expr) => {
        $(#[$doc])*
        impl $crate::approx::AbsDiffEq for $type {
            type Epsilon = f64;

            fn default_epsilon() -> f64 {
                f64::EPSILON
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
                $crate::approx::RelativeEq::relative_eq(self, other, epsilon, 0.0)
            }
        }

        impl $crate::approx::RelativeEq for $type {
            fn default_max_relative() -> f64 {
                f64::EPSILON
            }

            fn relative_eq(&self, $b: &Self, $epsilon: f64, $relative: f64) -> bool {
                let $a = self;
                $close
            }
        }
    };
}
