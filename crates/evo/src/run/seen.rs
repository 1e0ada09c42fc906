//! The points already evaluated, kept for spaces without a continuous gene, where they recur.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize, Serializer};

use crate::domain::Domain;
use crate::population::{Brood, Population};

/// Past either limit, all is forgotten: about 20 MB.
const MOST_POINTS: usize = 1 << 17;
const MOST_NUMBERS: usize = 1 << 21;

type Key = Box<[u64]>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Population")]
pub(super) struct Seen {
    known: Population,
    places: HashMap<Key, usize>,
}

fn key(point: &[f64]) -> Key {
    point.iter().map(|x| (x + 0.0).to_bits()).collect()
}

impl Seen {
    pub(super) fn len(&self) -> usize {
        self.places.len()
    }

    /// Leaves as fresh only the first copy of each point that is not known.
    pub(super) fn skip_known(&mut self, brood: &mut Brood, dimension: usize) {
        if self.len() > MOST_POINTS || self.known.points.len() > MOST_NUMBERS {
            *self = Self::default();
        }
        let mut new = HashSet::with_capacity(brood.fresh.len());
        brood.fresh.retain(|&member| {
            let key = key(brood.members.point(member, dimension));
            !self.places.contains_key(&key) && new.insert(key)
        });
    }

    /// Remembers the values of the fresh members, and hands the skipped ones theirs.
    pub(super) fn share_values(&mut self, brood: &mut Brood, dimension: usize) {
        let members = &mut brood.members;
        for &member in &brood.fresh {
            let point = members.point(member, dimension);
            self.places.insert(key(point), self.known.len());
            self.known.points.extend_from_slice(point);
            self.known.values.push(members.values[member]);
        }
        for (point, value) in members.points.chunks_exact(dimension).zip(&mut members.values) {
            if value.is_nan()
                && let Some(&place) = self.places.get(&key(point))
            {
                *value = self.known.values[place];
            }
        }
    }

    pub(super) fn is_sound(&self, domain: &Domain) -> bool {
        self.known.lies_in(domain)
    }
}

impl From<Population> for Seen {
    fn from(known: Population) -> Self {
        let dimension = known.points.len().checked_div(known.len()).unwrap_or(0).max(1);
        let places = known.points.chunks_exact(dimension).map(key).zip(0..).collect();
        Self { known, places }
    }
}

impl Serialize for Seen {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.known.serialize(serializer)
    }
}
