use super::Naming;
use crate::diagnostic::{Diagnostic, Rule, Severity};
use crate::gemm::name;
use crate::tensile::Problem;
use crate::text::Span;
use crate::yaml::Node;

pub static RULE: Rule = Rule {
    name: "logic-problem",
    severity: Severity::Error,
    summary: "A logic file promises another problem than its custom kernel computes.",
    explanation: "The host packs the arguments, and the library offers a bias, scales or an \
        activation, by the logic file's `ProblemType`. A kernel that lacks one of them ignores it, \
        or reads other arguments in its place. Types and transposes are compared with the kernel's \
        config, or else with its name. The rest is compared with its `.args` and with the keys \
        that its config states. Where those two disagree, the finding is a warning.",
};

const TYPES: [&str; 4] = ["DataType", "DataTypeA", "DataTypeB", "DestDataType"];
const TRANSPOSES: [&str; 2] = ["TransposeA", "TransposeB"];
/// Each key comes with the argument that shows it, if there is one.
const FEATURES: [(&str, Option<&str>); 13] = [
    ("UseBeta", Some("beta")),
    ("Batched", Some("SizesFree2")),
    ("UseBias", Some("bias")),
    ("UseScaleAB", Some("AddressScaleA")),
    ("UseScaleCD", Some("AddressScaleC")),
    ("UseScaleAlphaVec", Some("AddressScaleAlphaVec")),
    ("UseE", Some("E")),
    ("OutputAmaxD", Some("AddrAmaxOut")),
    ("Sparse", Some("MetaData")),
    ("Activation", None),
    ("Gradient", None),
    ("GroupedGemm", None),
    ("StridedBatched", None),
];

/// One part of the kernel's file that says something about a key.
struct Evidence {
    agrees: bool,
    /// This goes on from "but the kernel".
    words: String,
    span: Option<Span>,
}

struct Checker<'a> {
    naming: &'a Naming<'a>,
    promised: Problem<'a>,
    own: Option<Problem<'a>>,
    findings: &'a mut Vec<Diagnostic>,
}

pub fn check<'a>(naming: &'a Naming<'a>, findings: &'a mut Vec<Diagnostic>) {
    let config = naming.kernel.config();
    let mut checker = Checker {
        naming,
        promised: Problem::new(&naming.logic.problem, naming.table),
        own: config.and_then(|config| Problem::of(config, naming.table)),
        findings,
    };
    checker.check_types();
    checker.check_transposes();
    for (key, argument) in FEATURES {
        checker.check_feature(key, argument);
    }
}

impl<'a> Checker<'a> {
    fn stated(&self, key: &str) -> Option<&'a Node> {
        self.own?.node.get(key)
    }

    fn check_types(&mut self) {
        let named = name::problem(&self.naming.kernel.name).map(|named| named.types);
        let named = named.map(|types| {
            let [a, b] = types.inputs;
            [types.multiplied, a, b, types.result]
        });
        for (index, key) in TYPES.into_iter().enumerate() {
            let Some(promised) = self.promised.data_type(key) else {
                continue;
            };
            let (actual, source) = match (self.own.and_then(|own| own.data_type(key)), &named) {
                (Some(own), _) => (&own.char, "config"),
                (None, Some(named)) => (&named[index], "name"),
                (None, None) => continue,
            };
            // Older files write F8 for the format that their target has.
            let agrees = actual.trim_end_matches('N') == promised.char.trim_end_matches('N');
            let evidence = Evidence {
                agrees,
                words: format!("has {actual} by its {source}"),
                span: self.stated(key).map(|node| node.span),
            };
            self.judge(key, &promised.char, vec![evidence]);
            // The other types default to this one, and would only repeat the finding.
            if !agrees && key == "DataType" {
                return;
            }
        }
        let promised = self.promised.compute_char();
        if let Some((promised, own)) = promised.zip(self.own.and_then(|own| own.compute_char())) {
            let evidence = Evidence {
                agrees: promised == own,
                words: format!("has {own} by its config"),
                span: self.stated("ComputeDataType").map(|node| node.span),
            };
            self.judge("ComputeDataType", promised, vec![evidence]);
        }
    }

    fn check_transposes(&mut self) {
        let named = name::problem(&self.naming.kernel.name);
        for (index, key) in TRANSPOSES.into_iter().enumerate() {
            let (actual, source) = match (self.stated(key), &named) {
                (Some(node), _) => (node.is_truthy(), "config"),
                (None, Some(named)) => (named.transposes[index], "name"),
                (None, None) => continue,
            };
            let promised = self.promised.is_on(key);
            let evidence = Evidence {
                agrees: promised == actual,
                words: format!("has {actual} by its {source}"),
                span: self.stated(key).map(|node| node.span),
            };
            self.judge(key, &promised.to_string(), vec![evidence]);
        }
    }

    fn check_feature(&mut self, key: &str, argument: Option<&str>) {
        let is_promised = self.promised.is_on(key);
        let mut evidence = Vec::new();
        if let Some(argument) = argument {
            evidence.extend(self.of_argument(argument, is_promised));
        } else if key == "Activation" {
            evidence.extend(self.of_activation());
        }
        if let Some(node) = self.stated(key) {
            evidence.push(Evidence {
                agrees: node.is_truthy() == is_promised && self.is_same_kind(key, node),
                words: format!("has {key}: {node} in its config"),
                span: Some(node.span),
            });
        } else if let Some(own) = self.own
            && evidence.is_empty()
        {
            evidence.push(Evidence {
                agrees: own.is_on(key) == is_promised,
                words: format!("leaves {key} out of its config"),
                span: None,
            });
        }
        let promised = match self.promised.node.get(key) {
            Some(node) => node.to_string(),
            None => is_promised.to_string(),
        };
        self.judge(key, &promised, evidence);
    }

    /// A bias can go along M or N, and scales can be scalars or vectors. Older files write `true`.
    fn is_same_kind(&self, key: &str, own: &Node) -> bool {
        let Some(promised) = self.promised.node.get(key) else {
            return true;
        };
        promised.python_type() != own.python_type() || promised.value == own.value
    }

    /// Arguments say nothing unless they have the generator's names.
    fn of_argument(&self, name: &str, is_promised: bool) -> Option<Evidence> {
        let kernel = self.naming.kernel;
        kernel.argument("SizesFree0")?;
        let declared = kernel.argument(name);
        let article = if declared.is_some() { "the" } else { "no" };
        Some(Evidence {
            agrees: declared.is_some() == is_promised,
            words: format!("takes {article} argument `{name}`"),
            span: declared.map(|node| node.span),
        })
    }

    /// One fixed function needs no argument, and one that is not fused has a kernel of its own.
    fn of_activation(&self) -> Option<Evidence> {
        let config = self.naming.kernel.config();
        let key = "ActivationFused";
        let fused = config
            .and_then(|config| config.get(key))
            .or(self.naming.solution.get(key));
        if fused.is_some_and(|node| !node.is_truthy()) {
            return None;
        }
        let kind = self
            .promised
            .node
            .get("ActivationType")
            .and_then(Node::as_str);
        let is_chosen_by_caller = match kind {
            _ if !self.promised.is_on("Activation") => false,
            Some("all" | "hipblaslt_all") => true,
            Some("none") => false,
            _ => return None,
        };
        self.of_argument("activationType", is_chosen_by_caller)
    }

    fn judge(&mut self, key: &str, promised: &str, evidence: Vec<Evidence>) {
        let Some(against) = evidence.iter().find(|one| !one.agrees) else {
            return;
        };
        let naming = self.naming;
        let message = format!(
            "this file has {key}: {promised}, but {} {}",
            naming.kernel.name, against.words
        );
        let name_location = naming.in_logic(naming.name.span);
        let mut finding = match self.promised.node.entry(key) {
            Some(entry) => {
                let mut finding = Diagnostic::new(&RULE, naming.in_logic(entry.span()), message);
                finding.related(name_location, "the solution that names it");
                finding
            }
            None => Diagnostic::new(&RULE, name_location, message),
        };
        for one in &evidence {
            if let Some(span) = one.span {
                finding.related(naming.in_kernel(span), format!("the kernel {}", one.words));
            }
            if one.agrees {
                finding.severity(Severity::Warning);
            }
        }
        self.findings.push(finding);
    }
}
