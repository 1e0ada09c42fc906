//! How a test ended.

/// How a test ended. Test histories store the variants by their position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The test exists, but did not run.
    Skipped,
    /// The test passed.
    Passed,
    /// The test passed when the runner retried it.
    Flaky,
    /// The test failed, crashed or timed out.
    Failed,
    /// The test both failed and passed, as in a job that was rerun, or on two platforms.
    Mixed,
}

impl Outcome {
    /// Combines two outcomes of one test in one build. Their order does not matter.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Passed | Self::Flaky, Self::Failed) => Self::Mixed,
            (_, worse) => worse,
        }
    }

    /// Whether this outcome makes the build fail.
    pub fn fails_build(self) -> bool {
        self >= Self::Failed
    }
}
