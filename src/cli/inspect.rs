use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{Status, print, print_json, tell};
use crate::inspect::{BuiltKernel, Content, Disassembly, Node, Part, View};
use crate::report;
use crate::text::{Page, Tone, bar, byte_size, count};
use crate::workspace::{Layer, Workspace, extract};

/// Levels of a master library that are printed. The workbench opens the rest.
const MASTER_DEPTH: usize = 2;
const MASTER_ROWS: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// An object, a code object, a bundle, an embedded .cpp, a master library, or a kernel to build first
    file: PathBuf,
    /// Only the kernels whose names hold this, each in full
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Print the instructions too
    #[arg(long)]
    disassemble: bool,
    /// Write every part into this folder or, with --kernel, the code of those kernels
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    tools: Tools,
}

pub async fn run(arguments: Arguments) -> Result<Status> {
    let workspace = arguments
        .tools
        .open(vec![arguments.file.clone()], Layer::default())
        .await?;
    let inspection = workspace.inspect(&arguments.file).await?;
    let (root, wanted) = (&inspection.root, arguments.kernel.as_deref());
    let is_selected = |kernel: &BuiltKernel| {
        kernel
            .target()
            .is_none_or(|target| workspace.settings().selects(target))
    };
    let mut parts = root.all();
    parts.retain(|part| {
        part.kernel().is_some_and(is_selected) && part.name.contains(wanted.unwrap_or(""))
    });
    parts.sort_by_key(|part| &part.name);
    ensure!(
        wanted.is_none() || !parts.is_empty(),
        "no kernel has {} in its name",
        wanted.unwrap_or_default()
    );
    let kernels: Vec<&BuiltKernel> = parts.iter().filter_map(|part| part.kernel()).collect();
    if let Some(folder) = &arguments.extract {
        let files = extract(
            &if wanted.is_some() {
                parts
            } else {
                root.children.iter().collect()
            },
            folder,
        )?;
        tell(&format!(
            "wrote {} into {}",
            count(files.len(), "file"),
            folder.display()
        ));
    }
    if arguments.format == Format::Json {
        let mut listed = Vec::new();
        for kernel in kernels {
            let fields = listed.push_mut(kernel.to_json());
            if arguments.disassemble {
                fields["instructions"] = instructions(&workspace.disassemble(kernel).await?);
            }
        }
        print_json(
            &json!({"kernels": listed, "tree": to_json(root), "diagnostics": report::json(&inspection.findings)}),
        )?;
    } else {
        if wanted.is_none() {
            let mut page = Page::default();
            add_tree(&mut page, Node::Part(root), root.size(), 0, MASTER_DEPTH);
            print(&report::page(&page))?;
        }
        let in_full = wanted.is_some() || kernels.len() == 1;
        for kernel in kernels
            .into_iter()
            .filter(|_| in_full || arguments.disassemble)
        {
            print_kernel(&workspace, kernel, in_full, arguments.disassemble).await?;
        }
        print(&report::annotated(&inspection.findings))?;
    }
    Ok(Status::of(!inspection.has_errors()))
}

fn to_json(part: &Part) -> Value {
    let mut fields = json!({"name": part.name, "kind": part.kind(), "bytes": part.size()});
    if let Some(item) = part.item.as_ref().filter(|item| item.name == part.name) {
        (fields["class"], fields["key"]) = (json!(item.class), json!(item.key));
    }
    match &part.content {
        Content::Bundle(compression) => fields["compression"] = json!(compression),
        Content::Object(object) => fields["target"] = json!(object.header.target),
        Content::Master(master) => {
            (fields["kernels"], fields["missing_kernels"]) =
                (json!(master.kernels), json!(master.missing))
        }
        _ => {}
    }
    fields["parts"] = part.children.iter().map(to_json).collect();
    fields
}

fn instructions(disassembly: &Disassembly) -> Value {
    let (program, labels) = (disassembly.code.program(), &disassembly.code.labels);
    let one = |index: usize| json!({"offset": program.offset(index), "label": labels.names.get(&index), "words": program.words(index), "text": labels.text(program, index)});
    (0..program.len()).map(one).collect()
}

/// A bar is of the largest among its neighbours.
fn add_tree(page: &mut Page, node: Node<'_>, largest: u64, depth: usize, data_levels: usize) {
    let (indent, mut shown) = ("  ".repeat(depth), node.child_count());
    match node {
        Node::Part(part) => {
            let remark = match (&part.content, part.remark()) {
                (Content::Section | Content::Kernel(_), _) => String::new(),
                (_, remark) if remark.is_empty() => format!("  ({})", part.kind()),
                (_, remark) => format!("  ({}: {remark})", part.kind()),
            };
            page.add(
                Tone::Plain,
                format!(
                    "{} {:>9}  {indent}{}{remark}",
                    bar(part.size(), largest, 10),
                    byte_size(part.size()),
                    part.name
                ),
            );
            if let Content::Master(master) = &part.content {
                page.lines.extend(
                    master
                        .missing
                        .iter()
                        .flatten()
                        .map(|name| (Tone::Removed, format!("{:22}{indent}  missing: {name}", ""))),
                );
            }
        }
        Node::Data(..) => {
            page.add(Tone::Faint, format!("{:22}{indent}{}", "", node.label()));
            shown = if data_levels > 1 && shown <= MASTER_ROWS {
                shown
            } else {
                0
            };
        }
        Node::View(..) => return,
    }
    let largest = if let Node::Part(part) = node {
        part.children.iter().map(Part::size).max().unwrap_or(0)
    } else {
        0
    };
    for child in (0..shown).filter_map(|index| node.child(index)) {
        add_tree(
            page,
            child,
            largest,
            depth + 1,
            data_levels - usize::from(matches!(node, Node::Data(..))),
        );
    }
}

async fn print_kernel(
    workspace: &Workspace,
    kernel: &BuiltKernel,
    in_full: bool,
    disassembles: bool,
) -> Result<()> {
    let mut page = Page::default();
    let target = kernel
        .target()
        .map(|target| format!("{target}, "))
        .unwrap_or_default();
    page.add(Tone::Plain, "");
    page.add(
        Tone::Heading,
        format!(
            "{} ({target}{})",
            kernel.name(),
            byte_size(kernel.entry().size)
        ),
    );
    for view in View::ALL.into_iter().filter(|_| in_full) {
        page.add_heading(view.name());
        view.add_to(&mut page, kernel);
    }
    if disassembles {
        let disassembly = workspace.disassemble(kernel).await?;
        let (program, labels) = (disassembly.code.program(), &disassembly.code.labels);
        page.add_heading("code");
        for index in 0..program.len() {
            page.lines.extend(
                labels
                    .names
                    .get(&index)
                    .map(|name| (Tone::Heading, format!("{name}:"))),
            );
            page.add(
                Tone::Assembly,
                format!(
                    "{}  {}",
                    disassembly.encoding(index),
                    labels.text(program, index)
                ),
            );
        }
    }
    print(&report::page(&page))
}
