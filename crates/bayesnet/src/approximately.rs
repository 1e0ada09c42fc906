//! Approximate equality, through `approx`'s traits, for the numeric result types.

use faultwise_core::approximately;

use crate::{Joint, Marginals, Network, Posteriors, TestResult};

approximately!(Network, |a, b, epsilon, relative| {
    (&a.dag, &a.variables) == (&b.dag, &b.variables)
        && a.tables.iter().zip(&b.tables).all(|(a, b)| a[..].relative_eq(b, epsilon, relative))
});

approximately!(Marginals<'_>, |a, b, epsilon, relative| {
    a.0.len() == b.0.len()
        && a.iter().zip(b.iter()).all(|((variable_a, a), (variable_b, b))| {
            variable_a == variable_b && a.relative_eq(b, epsilon, relative)
        })
});

approximately!(Posteriors<'_>, |a, b, epsilon, relative| {
    a.ln_p_evidence.relative_eq(&b.ln_p_evidence, epsilon, relative)
        && a.marginals.relative_eq(&b.marginals, epsilon, relative)
});

approximately!(Joint<'_>, |a, b, epsilon, relative| {
    a.variables == b.variables
        && a.probabilities[..].relative_eq(&b.probabilities, epsilon, relative)
});

approximately!(TestResult, |a, b, epsilon, relative| {
    [a.statistic, a.df, a.ln_p][..].relative_eq(&[b.statistic, b.df, b.ln_p], epsilon, relative)
});
