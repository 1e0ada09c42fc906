//! The saved state of a run, and its validation on loading.

use faultwise_core::model_file::Stored;
use faultwise_core::{Generator, Space, Stop};
use rand::Rng;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::best::BestSoFar;
use super::cache::EvaluationCache;
use crate::Method;
use crate::domain::Domain;
use crate::method::MethodState;
use crate::population::Offspring;

/// A snapshot of a [`Run`](crate::Run), which can be taken at any moment, even between ask and
/// tell. It includes the space and the random generator, but not the settings, which come from the
/// optimizer that resumes it.
///
/// ```
/// use faultwise_evo::{Ga, Space, model_file};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.json");
/// let space = Space::cube(2, -5.0, 5.0)?;
/// let cone = |x: &[f64]| x[0].hypot(x[1]);
/// let mut run = Ga::new().evaluations(123).start(&space)?;
/// run.minimize(cone)?;
/// model_file::save(run.state(), &path)?;
///
/// let longer = Ga::new().evaluations(1000);
/// let resumed = longer.resume(model_file::load(&path)?)?.minimize(cone)?;
/// assert_eq!(resumed, longer.start(&space)?.minimize(cone)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct State<M: Method>(pub(super) RunState<M::MethodState>);

impl<M: Method> State<M> {
    /// The space that the run searches.
    pub fn space(&self) -> &Space {
        &self.0.space
    }
}

/// The fields of a [`State`]. The serialized names are those of version 1 of the format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RunState<T> {
    pub(super) space: Space,
    pub(super) rng: Generator,
    #[serde(rename = "memory")]
    pub(super) method_state: T,
    #[serde(rename = "brood")]
    pub(super) offspring: Offspring,
    /// How many of the members in `offspring.to_evaluate` have their value.
    pub(super) told: usize,
    /// How many further members `ask` has handed out.
    pub(super) asked: usize,
    pub(super) generations: u64,
    /// The number of consecutive generations that had nothing to evaluate.
    #[serde(rename = "idle")]
    pub(super) idle_generations: u64,
    /// Set once the run cannot continue, even with a larger budget.
    pub(super) ended: Option<Stop>,
    #[serde(rename = "record")]
    pub(super) best: BestSoFar,
    #[serde(rename = "seen")]
    pub(super) cache: EvaluationCache,
}

impl<T: MethodState> RunState<T> {
    pub(super) fn new(space: Space, rng: Generator, method_state: T) -> Self {
        Self {
            space,
            rng,
            method_state,
            offspring: Offspring::default(),
            told: 0,
            asked: 0,
            generations: 0,
            idle_generations: 0,
            ended: None,
            best: BestSoFar::default(),
            cache: EvaluationCache::default(),
        }
    }

    /// Returns the serialized name of the first field whose value a real run cannot have produced.
    fn invalid_field(&self) -> Option<&'static str> {
        let domain = Domain::new(&self.space);
        let Offspring { members, to_evaluate } = &self.offspring;
        let pending = (self.told < to_evaluate.len()).then_some(members.len());
        let indices_are_valid =
            to_evaluate.is_sorted_by(|a, b| a < b) && to_evaluate.last() < Some(&members.len());
        let counts = [self.generations, self.idle_generations, self.best.evaluations];
        let mut rng = self.rng.clone();
        let checks = [
            // A generator whose state is all zeros is stuck, and is the only one that returns only
            // zeros.
            ("rng", (0..8).any(|_| rng.next_u64() != 0)),
            ("brood", members.lies_in(&domain) && indices_are_valid),
            ("told or asked", self.told.saturating_add(self.asked) <= to_evaluate.len()),
            // Counts below this cannot overflow in any run that ends.
            ("counts", counts.iter().all(|&count| count < 1 << 62)),
            ("memory", self.method_state.is_valid(&domain, pending)),
            ("record", self.best.is_valid(&domain)),
            ("seen", self.cache.is_valid(&domain)),
        ];
        checks.into_iter().find_map(|(field, is_valid)| (!is_valid).then_some(field))
    }
}

impl<M: Method> Stored for State<M> {
    const KIND: &'static str = M::KIND;
    const VERSION: u32 = 1;
}

impl<M: Method> Serialize for State<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, M: Method> Deserialize<'de> for State<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let state = RunState::deserialize(deserializer)?;
        match state.invalid_field() {
            Some(field) => {
                Err(D::Error::custom(format_args!("the saved run is damaged: invalid {field}")))
            }
            None => Ok(Self(state)),
        }
    }
}
