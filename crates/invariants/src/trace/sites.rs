//! The declared points, and where each one's records go: to itself, to its function's exit, and to
//! its object and class.

use foldhash::{HashMap, HashSet};

use super::batches::Batches;
use super::declarations::Declaration;
use crate::point::{ANY, Link, Point, Role, Variable};

/// Types that use each other can link a point to its ancestors in countless ways.
const MAX_LINKS: usize = 64;

/// What happens to each record of one declaration.
#[derive(Clone, Debug)]
pub(super) struct Route {
    /// The declaration of an exit's entry.
    pub(super) entry: Option<usize>,
    pub(super) links: Vec<Link>,
}

#[derive(Debug, Default)]
pub(super) struct Sites {
    pub(super) declarations: Vec<Declaration>,
    by_name: HashMap<String, usize>,
    /// Each function's return sites.
    returns: HashMap<String, Vec<usize>>,
    points: HashMap<String, usize>,
}

impl Sites {
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Adds a declaration, or says why it contradicts an earlier one.
    pub(super) fn declare(&mut self, declaration: Declaration) -> Result<(), String> {
        if let Some(earlier) = self.find(&declaration.name) {
            let shape =
                |v: &Variable| (v.name.clone(), v.kind, v.list, v.declared.constant.clone());
            let earlier = self.declarations[earlier].variables.iter().map(shape);
            return match earlier.eq(declaration.variables.iter().map(shape)) {
                true => Ok(()),
                false => {
                    Err(format!("{} was declared before, with other variables", declaration.name))
                }
            };
        }
        if declaration.role == Role::ReturnSite {
            let sites = self.returns.entry(declaration.function().to_owned()).or_default();
            sites.push(self.declarations.len());
        }
        self.by_name.insert(declaration.name.clone(), self.declarations.len());
        self.declarations.push(declaration);
        Ok(())
    }

    /// Settles the route of a declaration's records, when the first one comes.
    pub(super) fn route(&mut self, site: usize, batches: &mut Batches<'_>) -> Route {
        let own = self.point(site, batches);
        let mut parents = Vec::new();
        let all = (0..self.declarations[site].variables.len()).map(Some).collect::<Vec<_>>();
        self.link_ancestors(&mut vec![site], &all, &mut parents, batches);
        let mut fed = true;
        let declaration = &self.declarations[site];
        if declaration.role == Role::ReturnSite {
            let siblings = &self.returns[declaration.function()];
            fed = siblings.len() > 1 || batches.sink.wants_lone_return_sites();
            let name = format!("{}:::EXIT", declaration.function());
            let exit = *self.points.entry(name.clone()).or_insert_with(|| {
                let mut like = batches.points[own].clone();
                // Else the exit's variables would depend on which return a run takes first.
                for &sibling in siblings {
                    let theirs = &self.declarations[sibling].variables;
                    let names: HashSet<_> = theirs.iter().map(|v| &v.name).collect();
                    like.variables.retain(|v| v.name.orig || names.contains(&v.name));
                }
                let order = 3 * siblings[siblings.len() - 1] + 2;
                let (role, parents) = (Role::Exit, parents.clone());
                batches.add_point(Point { name, role, parents, order, ..like })
            });
            let (here, there) = (&batches.points[own].variables, &batches.points[exit].variables);
            let by_name: HashMap<_, _> = here.iter().map(|v| &v.name).zip(0..).collect();
            let sources = sources(here, there, |variable| by_name.get(&variable.name).copied());
            let alike = sources.iter().copied().eq((0..here.len()).map(Some));
            batches.points[exit].parents.retain(|link| alike && parents.contains(link));
            parents.push(Link { point: exit, sources });
        }
        let point = &mut batches.points[own];
        point.parents.clone_from(&parents);
        let sources = (0..point.variables.len()).map(Some).collect();
        parents.extend(fed.then_some(Link { point: own, sources }));
        Route { entry: self.entry(site), links: parents }
    }

    fn entry(&self, site: usize) -> Option<usize> {
        let declaration = &self.declarations[site];
        let is_exit = matches!(declaration.role, Role::Exit | Role::ReturnSite);
        self.find(&format!("{}:::ENTER", declaration.function())).filter(|_| is_exit)
    }

    fn point(&mut self, site: usize, batches: &mut Batches<'_>) -> usize {
        if let Some(&point) = self.points.get(&self.declarations[site].name) {
            return point;
        }
        let entry = self.entry(site).map(|entry| (entry, self.point(entry, batches)));
        let Declaration { name, role, variables: own, .. } = &self.declarations[site];
        let now: HashMap<_, _> = own.iter().map(|variable| (&variable.name, variable)).collect();
        let before = entry.iter().flat_map(|(entry, _)| &self.declarations[*entry].variables);
        let originals = before.map(|variable| {
            // Classes of comparability are numbered anew at each point.
            let classes = now.get(&variable.name).map(|now| (now.class, now.index_class));
            let (class, index_class) = classes.unwrap_or((ANY, ANY));
            let mut original = Variable { class, index_class, ..variable.clone() };
            original.name.orig = true;
            original
        });
        let point = batches.add_point(Point {
            name: name.clone(),
            role: *role,
            variables: own.iter().cloned().chain(originals).collect(),
            entry: entry.map(|(_, point)| point),
            parents: Vec::new(),
            order: 3 * site + 1,
        });
        self.points.insert(name.clone(), point);
        point
    }

    /// Links to the parents of the last site of `path`, whose variables come from `origins`, and to
    /// their parents in turn.
    fn link_ancestors(
        &mut self,
        path: &mut Vec<usize>,
        origins: &[Option<usize>],
        links: &mut Vec<Link>,
        batches: &mut Batches<'_>,
    ) {
        let child = path[path.len() - 1];
        for (parent, names) in self.parents(child) {
            let (here, there) = (&self.declarations[child], &self.declarations[parent]);
            let direct = sources(&here.variables, &there.variables, |variable| {
                names.get(&variable.name.name).copied()
            });
            let sources: Vec<_> = direct.into_iter().map(|source| origins[source?]).collect();
            let useful = there.role == Role::Other && sources.iter().any(Option::is_some);
            if !useful || path.contains(&parent) || links.len() >= MAX_LINKS {
                continue;
            }
            let link = Link { point: self.point(parent, batches), sources };
            if !links.contains(&link) {
                // A parent may never have a record of its own, which would link it to its parents.
                if batches.points[link.point].parents.is_empty() && path.len() == 1 {
                    let all: Vec<_> = (0..link.sources.len()).map(Some).collect();
                    let mut own = Vec::new();
                    self.link_ancestors(&mut vec![child, parent], &all, &mut own, batches);
                    batches.points[link.point].parents = own;
                }
                let order = &mut batches.points[link.point].order;
                *order = (3 * path[0]).min(*order);
                links.push(link.clone());
                path.push(parent);
                self.link_ancestors(path, &link.sources, links, batches);
                path.pop();
            }
        }
    }

    /// A site's declared parents, or else those that its name suggests, each with the site's variables
    /// by their names there.
    fn parents(&self, site: usize) -> Vec<(usize, HashMap<String, usize>)> {
        let declaration = &self.declarations[site];
        if !declaration.parents.is_empty() {
            let named = declaration.parents.iter().filter_map(|parent| {
                let names = parent.variables.iter().map(|(at, name)| (name.clone(), *at));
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

/// For each variable `there`, the one `here` that `find` gives, if their types agree.
fn sources(
    here: &[Variable],
    there: &[Variable],
    find: impl Fn(&Variable) -> Option<usize>,
) -> Vec<Option<usize>> {
    let source = |variable: &Variable| {
        find(variable)
            .filter(|&at| (here[at].kind, here[at].list) == (variable.kind, variable.list))
    };
    there.iter().map(source).collect()
}
