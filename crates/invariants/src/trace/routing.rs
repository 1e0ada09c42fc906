//! Deciding which points each record is a sample of.
//!
//! As in Daikon's hierarchy of program points, a record of a return statement is also a sample of its
//! function's exit, and a record of a method is also a sample of its object and its class. The [`Router`]
//! holds the declarations, creates a [`Point`] when one is first needed, and gives each declaration a
//! [`Route`]. An `id` here is the index of a declaration.

use foldhash::{HashMap, HashSet};

use super::batches::Batches;
use super::declarations::Declaration;
use crate::point::{ANY_CLASS, Link, Point, Role, Variable};

/// The maximum number of links from one point to its ancestors. Types that refer to each other
/// could otherwise link them along exponentially many paths.
const MAX_LINKS: usize = 64;

/// The `order` of a declared point. It leaves room for an object before it, and for an exit after it.
fn sort_key(id: usize) -> usize {
    3 * id + 1
}

/// Where the records of one declaration are sent.
#[derive(Clone, Debug)]
pub(super) struct Route {
    /// For an exit, the declaration of its entry.
    pub(super) entry: Option<usize>,
    pub(super) links: Vec<Link>,
}

#[derive(Debug, Default)]
pub(super) struct Router {
    pub(super) declarations: Vec<Declaration>,
    by_name: HashMap<String, usize>,
    /// The declarations of each function's return statements.
    return_sites: HashMap<String, Vec<usize>>,
    /// The index of each point that has been created, by name.
    points: HashMap<String, usize>,
}

impl Router {
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Adds a declaration, or says why it contradicts an earlier one.
    pub(super) fn declare(&mut self, declaration: Declaration) -> Result<(), String> {
        if let Some(earlier) = self.find(&declaration.name) {
            let shape = |variable: &Variable| {
                (
                    variable.name.clone(),
                    variable.kind,
                    variable.list,
                    variable.declared.constant.clone(),
                )
            };
            let earlier = self.declarations[earlier].variables.iter().map(shape);
            if earlier.eq(declaration.variables.iter().map(shape)) {
                return Ok(());
            }
            return Err(format!("{} was declared before, with other variables", declaration.name));
        }
        if declaration.role == Role::ReturnSite {
            let sites = self.return_sites.entry(declaration.function().to_owned()).or_default();
            sites.push(self.declarations.len());
        }
        self.by_name.insert(declaration.name.clone(), self.declarations.len());
        self.declarations.push(declaration);
        Ok(())
    }

    /// Computes the route of a declaration. It is called when the declaration's first record
    /// arrives.
    pub(super) fn route(&mut self, id: usize, batches: &mut Batches<'_>) -> Route {
        let own = self.point(id, batches);
        let mut parents = Vec::new();
        let all = (0..self.declarations[id].variables.len()).map(Some).collect::<Vec<_>>();
        self.link_ancestors(&mut vec![id], &all, &mut parents, batches);
        let mut has_own_samples = true;
        let declaration = &self.declarations[id];
        if declaration.role == Role::ReturnSite {
            let siblings = &self.return_sites[declaration.function()];
            has_own_samples = siblings.len() > 1 || batches.sink.wants_lone_return_sites();
            let name = format!("{}:::EXIT", declaration.function());
            let exit = *self.points.entry(name.clone()).or_insert_with(|| {
                let mut template = batches.points[own].clone();
                // The exit has only the variables that all return statements share. Otherwise its
                // variables would depend on which of them a run reaches first.
                for &sibling in siblings {
                    let sibling_variables = &self.declarations[sibling].variables;
                    let names: HashSet<_> =
                        sibling_variables.iter().map(|variable| &variable.name).collect();
                    template
                        .variables
                        .retain(|variable| variable.name.orig || names.contains(&variable.name));
                }
                let order = sort_key(siblings[siblings.len() - 1]) + 1;
                batches.add_point(Point {
                    name,
                    role: Role::Exit,
                    parents: parents.clone(),
                    order,
                    ..template
                })
            });
            let from = &batches.points[own].variables;
            let to = &batches.points[exit].variables;
            let by_name: HashMap<_, _> =
                from.iter().map(|variable| &variable.name).zip(0..).collect();
            let sources = sources(from, to, |variable| by_name.get(&variable.name).copied());
            let has_same_variables = sources.iter().copied().eq((0..from.len()).map(Some));
            batches.points[exit]
                .parents
                .retain(|link| has_same_variables && parents.contains(link));
            parents.push(Link { point: exit, sources });
        }
        let point = &mut batches.points[own];
        point.parents.clone_from(&parents);
        let sources = (0..point.variables.len()).map(Some).collect();
        if has_own_samples {
            parents.push(Link { point: own, sources });
        }
        Route { entry: self.entry(id), links: parents }
    }

    /// For the declaration of an exit, the declaration of the same function's entry.
    fn entry(&self, id: usize) -> Option<usize> {
        let declaration = &self.declarations[id];
        let is_exit = matches!(declaration.role, Role::Exit | Role::ReturnSite);
        if is_exit { self.find(&format!("{}:::ENTER", declaration.function())) } else { None }
    }

    /// The index of a declaration's point, which is created if it does not exist yet.
    fn point(&mut self, id: usize, batches: &mut Batches<'_>) -> usize {
        if let Some(&point) = self.points.get(&self.declarations[id].name) {
            return point;
        }
        let entry = self.entry(id).map(|entry| (entry, self.point(entry, batches)));
        let Declaration { name, role, variables: own, .. } = &self.declarations[id];
        let at_exit: HashMap<_, _> =
            own.iter().map(|variable| (&variable.name, variable)).collect();
        let at_entry = entry.iter().flat_map(|(entry, _)| &self.declarations[*entry].variables);
        let originals = at_entry.map(|variable| {
            // Each point numbers its comparability classes separately, so the exit's are used.
            let classes = at_exit
                .get(&variable.name)
                .map(|at_exit| (at_exit.comparability, at_exit.index_comparability));
            let (comparability, index_comparability) = classes.unwrap_or((ANY_CLASS, ANY_CLASS));
            let mut original = Variable { comparability, index_comparability, ..variable.clone() };
            original.name.orig = true;
            original
        });
        let point = batches.add_point(Point {
            name: name.clone(),
            role: *role,
            variables: own.iter().cloned().chain(originals).collect(),
            entry: entry.map(|(_, point)| point),
            parents: Vec::new(),
            order: sort_key(id),
        });
        self.points.insert(name.clone(), point);
        point
    }

    /// Adds links to all ancestors of the last declaration in `path`. `origins` maps that declaration's
    /// variables to those of the first one, whose records are being routed.
    fn link_ancestors(
        &mut self,
        path: &mut Vec<usize>,
        origins: &[Option<usize>],
        links: &mut Vec<Link>,
        batches: &mut Batches<'_>,
    ) {
        let child = path[path.len() - 1];
        for (parent, names) in self.parents(child) {
            let from = &self.declarations[child];
            let to = &self.declarations[parent];
            let direct = sources(&from.variables, &to.variables, |variable| {
                names.get(&variable.name.name).copied()
            });
            let sources: Vec<_> = direct.into_iter().map(|source| origins[source?]).collect();
            let is_useful = to.role == Role::Other && sources.iter().any(Option::is_some);
            if !is_useful || path.contains(&parent) || links.len() >= MAX_LINKS {
                continue;
            }
            let link = Link { point: self.point(parent, batches), sources };
            if !links.contains(&link) {
                // A parent may never have a record of its own, so its links are set up here.
                if batches.points[link.point].parents.is_empty() && path.len() == 1 {
                    let all: Vec<_> = (0..link.sources.len()).map(Some).collect();
                    let mut own = Vec::new();
                    self.link_ancestors(&mut vec![child, parent], &all, &mut own, batches);
                    batches.points[link.point].parents = own;
                }
                let order = &mut batches.points[link.point].order;
                *order = (sort_key(path[0]) - 1).min(*order);
                links.push(link.clone());
                path.push(parent);
                self.link_ancestors(path, &link.sources, links, batches);
                path.pop();
            }
        }
    }

    /// The parents of a declaration, each with a map from its variables' names to the child's variables.
    /// If none are declared, as in version 1 of the format, they are derived from the name.
    fn parents(&self, id: usize) -> Vec<(usize, HashMap<String, usize>)> {
        let declaration = &self.declarations[id];
        if !declaration.parents.is_empty() {
            let named = declaration.parents.iter().filter_map(|parent| {
                let names = parent.variables.iter().map(|(index, name)| (name.clone(), *index));
                Some((self.find(&parent.point)?, names.collect()))
            });
            return named.collect();
        }
        let names = declaration.variables.iter().map(|variable| variable.name.name.clone());
        let names: HashMap<String, usize> = names.zip(0..).collect();
        let function = declaration.function();
        let method = function.split('(').next().and_then(|method| method.rsplit_once('.'));
        let parent = match (declaration.role, method) {
            (Role::Other, _) if declaration.name.ends_with(":::OBJECT") => {
                format!("{function}:::CLASS")
            }
            (Role::Other, _) | (_, None) => return Vec::new(),
            (_, Some((class, _))) if names.contains_key("this") => format!("{class}:::OBJECT"),
            (_, Some((class, _))) => format!("{class}:::CLASS"),
        };
        self.find(&parent).map(|parent| (parent, names)).into_iter().collect()
    }
}

/// For each variable in `to`, the index in `from` that `find` gives, if the two have the same type.
fn sources(
    from: &[Variable],
    to: &[Variable],
    find: impl Fn(&Variable) -> Option<usize>,
) -> Vec<Option<usize>> {
    let source = |variable: &Variable| {
        find(variable)
            .filter(|&index| (from[index].kind, from[index].list) == (variable.kind, variable.list))
    };
    to.iter().map(source).collect()
}
