//! `approx`'s traits for results that are a few numbers.

/// Makes two values approximately equal when each of the listed fields is.
macro_rules! approximately {
    ($type:ty: $($field:ident),+) => {
        impl approx::AbsDiffEq for $type {
            type Epsilon = f64;

            fn default_epsilon() -> f64 {
                f64::EPSILON
            }

            fn abs_diff_eq(&self, other: &Self, epsilon: f64) -> bool {
                approx::RelativeEq::relative_eq(self, other, epsilon, 0.0)
            }
        }

        impl approx::RelativeEq for $type {
            fn default_max_relative() -> f64 {
                f64::EPSILON
            }

            fn relative_eq(&self, other: &Self, epsilon: f64, max_relative: f64) -> bool {
                $((self.$field as f64).relative_eq(&(other.$field as f64), epsilon, max_relative))&&+
            }
        }
    };
}
