//! A cache of evaluated points. It is used only for spaces without a continuous gene, where points
//! recur.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};
use serde::{Deserialize, Serialize, Serializer};

use crate::domain::Domain;
use crate::population::{Offspring, Population};

/// The cache is cleared when it exceeds either of these limits, which keeps it to about 20 MB.
const MAX_POINTS: usize = 1 << 17;
const MAX_COORDINATES: usize = 1 << 21;

/// The points that have been evaluated, with their values.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Population")]
pub(super) struct EvaluationCache {
    known: Population,
    index: PointIndex,
}

/// A hash table of positions in a vector of concatenated points.
#[derive(Clone, Debug, Default)]
struct PointIndex {
    positions: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl PointIndex {
    fn find(&self, points: &[f64], point: &[f64]) -> Option<usize> {
        let is_match = |&position: &usize| points[position * point.len()..].starts_with(point);
        self.positions.find(hash(&self.hasher, point), is_match).copied()
    }

    /// Adds the point at `position`. Returns false if an equal point is already present.
    fn insert(&mut self, points: &[f64], position: usize, dimension: usize) -> bool {
        let point = |position: usize| &points[position * dimension..][..dimension];
        let hash = |&position: &usize| hash(&self.hasher, point(position));
        let entry =
            self.positions.entry(hash(&position), |&other| point(other) == point(position), hash);
        *entry.or_insert(position).get() == position
    }
}

fn hash(builder: &DefaultHashBuilder, point: &[f64]) -> u64 {
    let mut hasher = builder.build_hasher();
    // Adding zero makes -0 hash as 0.
    for x in point {
        hasher.write_u64((x + 0.0).to_bits());
    }
    hasher.finish()
}

impl EvaluationCache {
    pub(super) fn len(&self) -> usize {
        self.index.positions.len()
    }

    /// Gives cached points their values. Of the other points, only the first copy of each stays
    /// marked for evaluation.
    pub(super) fn skip_known(&mut self, offspring: &mut Offspring, dimension: usize) {
        if self.len() > MAX_POINTS || self.known.points.len() > MAX_COORDINATES {
            *self = Self::default();
        }
        let Offspring { members, to_evaluate } = offspring;
        let mut unknown = PointIndex {
            positions: HashTable::with_capacity(to_evaluate.len()),
            ..PointIndex::default()
        };
        to_evaluate.retain(|&member| match self.value(members.point(member, dimension)) {
            Some(value) => {
                members.values[member] = value;
                false
            }
            None => unknown.insert(&members.points, member, dimension),
        });
    }

    /// Caches the values of the newly evaluated members, and copies them to their duplicates.
    pub(super) fn share_values(&mut self, offspring: &mut Offspring, dimension: usize) {
        let members = &mut offspring.members;
        for &member in &offspring.to_evaluate {
            self.known.points.extend_from_slice(members.point(member, dimension));
            self.index.insert(&self.known.points, self.known.len(), dimension);
            self.known.values.push(members.values[member]);
        }
        for (point, value) in members.points.chunks_exact(dimension).zip(&mut members.values) {
            if value.is_nan() {
                *value = self.value(point).unwrap_or(f64::NAN);
            }
        }
    }

    fn value(&self, point: &[f64]) -> Option<f64> {
        self.index.find(&self.known.points, point).map(|position| self.known.values[position])
    }

    pub(super) fn is_valid(&self, domain: &Domain) -> bool {
        self.known.lies_in(domain)
    }
}

impl From<Population> for EvaluationCache {
    fn from(known: Population) -> Self {
        let mut index = PointIndex::default();
        for position in 0..known.len() {
            index.insert(&known.points, position, known.points.len() / known.len());
        }
        Self { known, index }
    }
}

impl Serialize for EvaluationCache {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known.serialize(serializer)
    }
}
