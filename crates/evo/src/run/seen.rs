//! The points already evaluated, kept for spaces without a continuous gene, where they recur.

use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};
use serde::{Deserialize, Serialize, Serializer};

use crate::domain::Domain;
use crate::population::{Brood, Population};

/// Past either limit, all is forgotten: about 20 MB.
const MAX_POINTS: usize = 1 << 17;
const MAX_NUMBERS: usize = 1 << 21;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Population")]
pub(super) struct Seen {
    known: Population,
    index: Index,
}

/// Finds a point among some that lie end to end.
#[derive(Clone, Debug, Default)]
struct Index {
    places: HashTable<usize>,
    hasher: DefaultHashBuilder,
}

impl Index {
    fn find(&self, points: &[f64], point: &[f64]) -> Option<usize> {
        let is_it = |&place: &usize| points[place * point.len()..].starts_with(point);
        self.places.find(hash(&self.hasher, point), is_it).copied()
    }

    /// Adds the point at `place`. Returns false if an equal one is there already.
    fn insert(&mut self, points: &[f64], place: usize, dimension: usize) -> bool {
        let point = |place: usize| &points[place * dimension..][..dimension];
        let hash = |&place: &usize| hash(&self.hasher, point(place));
        let entry = self.places.entry(hash(&place), |&other| point(other) == point(place), hash);
        *entry.or_insert(place).get() == place
    }
}

fn hash(builder: &DefaultHashBuilder, point: &[f64]) -> u64 {
    let mut hasher = builder.build_hasher();
    // Adding zero makes -0 hash as 0.
    point.iter().for_each(|x| hasher.write_u64((x + 0.0).to_bits()));
    hasher.finish()
}

impl Seen {
    pub(super) fn len(&self) -> usize {
        self.index.places.len()
    }

    /// Gives known points their values, and leaves as fresh only the first copy of each other one.
    pub(super) fn skip_known(&mut self, brood: &mut Brood, dimension: usize) {
        if self.len() > MAX_POINTS || self.known.points.len() > MAX_NUMBERS {
            *self = Self::default();
        }
        let Brood { members, fresh } = brood;
        let mut new = Index { places: HashTable::with_capacity(fresh.len()), ..Index::default() };
        fresh.retain(|&member| match self.value(members.point(member, dimension)) {
            Some(value) => {
                members.values[member] = value;
                false
            }
            None => new.insert(&members.points, member, dimension),
        });
    }

    /// Remembers the values of the fresh members, and hands them to their copies.
    pub(super) fn share_values(&mut self, brood: &mut Brood, dimension: usize) {
        let members = &mut brood.members;
        for &member in &brood.fresh {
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
        self.index.find(&self.known.points, point).map(|place| self.known.values[place])
    }

    pub(super) fn is_sound(&self, domain: &Domain) -> bool {
        self.known.lies_in(domain)
    }
}

impl From<Population> for Seen {
    fn from(known: Population) -> Self {
        let mut index = Index::default();
        for place in 0..known.len() {
            index.insert(&known.points, place, known.points.len() / known.len());
        }
        Self { known, index }
    }
}

impl Serialize for Seen {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known.serialize(serializer)
    }
}
