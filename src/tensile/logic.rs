//! A library-logic file, which says for one problem type which solution runs at which size.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::bytes::Regex;

use crate::isa::Target;
use crate::text::{Source, Span};
use crate::yaml::{self, Allowance, Node, Problem, Value};

/// A file is a list in the older form, and a mapping in the newer. These are the places in both.
const ARCHITECTURE: (usize, &str) = (2, "ArchitectureName");
const PROBLEM_TYPE: (usize, &str) = (4, "ProblemType");
const SOLUTIONS: (usize, &str) = (5, "Solutions");
const EXACT_SIZES: (usize, &str) = (7, "ExactLogic");

pub struct Logic {
    pub source: Source,
    pub target: Option<Target>,
    pub problem: Node,
    pub solutions: Vec<Solution>,
}

pub struct Solution {
    pub index: i64,
    node: Node,
    defaults: Option<Arc<Node>>,
    /// The file picks this solution for these sizes.
    pub sizes: Vec<ExactSize>,
}

#[derive(Clone, Copy)]
pub struct ExactSize {
    /// These are M, N, the batch count and K.
    pub lengths: [u64; 4],
    pub span: Span,
}

/// Tells a logic file from other YAML by its start. A benchmark's config has these keys too, but
/// never at the top level.
pub fn looks_like_logic(start: &[u8]) -> bool {
    static TOP_KEY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?m-u)^(\xEF\xBB\xBF)?(- +\{? *)?(MinimumRequiredVersion|ArchitectureName):";
        Regex::new(pattern).expect("it is valid")
    });
    TOP_KEY.is_match(start)
}

/// Most logic files name no custom kernel, and are too large to parse for nothing.
pub fn may_name_custom_kernel(text: &[u8]) -> bool {
    static NAMING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)CustomKernel(Name:\s*['"]?[^\s'"]|:)"#).expect("it is valid")
    });
    NAMING.is_match(text)
}

fn take(root: &mut Node, (index, key): (usize, &str)) -> Option<Node> {
    let node = match &mut root.value {
        Value::List(items) => items.get_mut(index)?,
        Value::Map(entries) => {
            let entry = entries
                .iter_mut()
                .find(|entry| entry.key.as_str() == Some(key));
            &mut entry?.value
        }
        _ => return None,
    };
    Some(Node {
        value: std::mem::replace(&mut node.value, Value::Null),
        span: node.span,
    })
}

impl Logic {
    pub fn read(source: Source) -> Result<Self, (Source, Problem)> {
        let mut allowance = Allowance::for_text_of(source.text().len());
        let document = yaml::parse_within(source.text(), &|offset| offset, &mut allowance);
        if let Some(problem) = document.problems.into_iter().next() {
            return Err((source, problem));
        }
        match document.root.and_then(Parts::of) {
            Some(parts) => Ok(parts.into_logic(source)),
            None => {
                let message = "a library-logic file needs a ProblemType and a list of solutions";
                let problem = Problem {
                    span: Span::default(),
                    message: message.to_owned(),
                };
                Err((source, problem))
            }
        }
    }
}

struct Parts {
    architecture: Option<Node>,
    problem: Node,
    solutions: Vec<Node>,
    defaults: Option<Node>,
    sizes: Option<Node>,
}

impl Parts {
    fn of(mut root: Node) -> Option<Self> {
        let Value::List(solutions) = take(&mut root, SOLUTIONS)?.value else {
            return None;
        };
        Some(Self {
            architecture: take(&mut root, ARCHITECTURE),
            problem: take(&mut root, PROBLEM_TYPE).filter(Node::is_map)?,
            solutions,
            defaults: root.get("DefaultSolution").cloned(),
            sizes: take(&mut root, EXACT_SIZES),
        })
    }

    fn into_logic(self, source: Source) -> Logic {
        let mut sizes: HashMap<i64, Vec<ExactSize>> = HashMap::new();
        for row in self
            .sizes
            .as_ref()
            .and_then(Node::as_list)
            .unwrap_or_default()
        {
            if let Some((index, size)) = exact_size(row) {
                sizes.entry(index).or_default().push(size);
            }
        }
        let defaults = self.defaults.map(Arc::new);
        let mut solutions = Vec::new();
        for (position, node) in self.solutions.into_iter().enumerate() {
            let stated = node.get("SolutionIndex").and_then(Node::as_int);
            let index = stated.unwrap_or(position as i64);
            solutions.push(Solution {
                index,
                node,
                defaults: defaults.clone(),
                sizes: sizes.remove(&index).unwrap_or_default(),
            });
        }
        let name = self
            .architecture
            .as_ref()
            .map(|node| node.get("Architecture").unwrap_or(node));
        Logic {
            source,
            target: name
                .and_then(Node::as_str)
                .and_then(|name| name.parse().ok()),
            problem: self.problem,
            solutions,
        }
    }
}

/// A row is a size, and then its solution's index with a speed.
fn exact_size(row: &Node) -> Option<(i64, ExactSize)> {
    let [size, choice] = row.as_list()? else {
        return None;
    };
    let lengths = *size.as_ints()?.first_chunk::<4>()?;
    let is_valid = lengths
        .iter()
        .all(|length| (1..=i32::MAX.into()).contains(length));
    let exact = ExactSize {
        lengths: lengths.map(i64::unsigned_abs),
        span: size.span,
    };
    Some((
        choice.as_list()?.first()?.as_int()?,
        is_valid.then_some(exact)?,
    ))
}

impl Solution {
    /// The support parameters count as keys of the solution.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let mut maps = [Some(&self.node), self.defaults.as_deref()]
            .into_iter()
            .flatten();
        maps.find_map(|map| {
            map.get(key)
                .or_else(|| map.get(super::SUPPORT_PARAMS)?.get(key))
        })
    }

    /// Gives the node that names its custom kernel, if it has one.
    pub fn custom_kernel(&self) -> Option<&Node> {
        let in_block = || {
            let block = self.get("CustomKernel")?;
            let is_generated = block.get("generated").is_some_and(Node::is_truthy);
            if is_generated {
                None
            } else {
                block.get("name")
            }
        };
        let is_name = |node: &&Node| node.as_str().is_some_and(|name| !name.is_empty());
        self.get("CustomKernelName")
            .filter(is_name)
            .or_else(in_block)
            .filter(is_name)
    }
}
