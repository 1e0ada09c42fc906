//! A run as it is saved.

use faultwise_core::model_file::Stored;
use faultwise_core::{Generator, Space, Stop};
use rand::Rng;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::record::Record;
use super::seen::Seen;
use crate::Method;
use crate::domain::Domain;
use crate::method::Memory;
use crate::population::Brood;

/// All that a [`Run`](crate::Run) has done and drawn, at any moment, also between ask and tell. It
/// holds the space, but not the settings: those come from the optimizer that resumes it.
///
/// ```
/// use faultwise_evo::{Ga, Space, model_file};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.json");
/// let (space, cone) = (Space::cube(2, -5.0, 5.0)?, |x: &[f64]| x[0].hypot(x[1]));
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
pub struct State<M: Method>(pub(super) Parts<M::Memory>);

impl<M: Method> State<M> {
    /// The space that the run searches.
    pub fn space(&self) -> &Space {
        &self.0.space
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Parts<T> {
    pub(super) space: Space,
    pub(super) rng: Generator,
    pub(super) memory: T,
    pub(super) brood: Brood,
    /// How many of the brood's fresh members have their value.
    pub(super) told: usize,
    /// How many more were handed out by `ask`.
    pub(super) asked: usize,
    pub(super) generations: u64,
    /// Generations in a row that had no fresh member.
    pub(super) idle: u64,
    /// Why no budget can make the run go on.
    pub(super) ended: Option<Stop>,
    pub(super) record: Record,
    pub(super) seen: Seen,
}

impl<T: Memory> Parts<T> {
    pub(super) fn new(space: Space, rng: Generator, memory: T) -> Self {
        let (brood, record, seen) = Default::default();
        let (told, asked, generations, idle, ended) = Default::default();
        Self { space, rng, memory, brood, told, asked, generations, idle, ended, record, seen }
    }

    /// The first part that a run could not have left behind.
    fn damaged_part(&self) -> Option<&'static str> {
        let domain = Domain::new(&self.space);
        let Brood { members, fresh } = &self.brood;
        let pending = (self.told < fresh.len()).then_some(members.len());
        let fresh_exist = fresh.is_sorted_by(|a, b| a < b) && fresh.last() < Some(&members.len());
        let counts = [self.generations, self.idle, self.record.evaluations];
        let mut rng = self.rng.clone();
        let soundness = [
            // Only the state of all zeros, which never changes, gives nothing but zeros.
            ("rng", (0..8).any(|_| rng.next_u64() != 0)),
            ("brood", members.lies_in(&domain) && fresh_exist),
            ("told or asked", self.told.saturating_add(self.asked) <= fresh.len()),
            ("counts", counts.iter().all(|&count| count < 1 << 62)),
            ("memory", self.memory.is_sound(&domain, pending)),
            ("record", self.record.is_sound(&domain)),
            ("seen", self.seen.is_sound(&domain)),
        ];
        soundness.into_iter().find_map(|(part, sound)| (!sound).then_some(part))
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
        let parts = Parts::deserialize(deserializer)?;
        match parts.damaged_part() {
            Some(part) => Err(D::Error::custom(format_args!("the run is damaged in its {part}"))),
            None => Ok(Self(parts)),
        }
    }
}
