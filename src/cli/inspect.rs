use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::arguments::{Format, Tools};
use super::{Status, print, print_json, tell};
use crate::driver::extract;
use crate::inspect::{BuiltKernel, Content, Disassembly, Node, Part, View};
use crate::report;
use crate::settings::Layer;
use crate::text::{Page, Tone, bar, byte_size, count};
use crate::workspace::Workspace;

/// How many levels of a master library are printed. The workbench opens the rest.
const MASTER_DEPTH: usize = 2;
/// A node of a master library that has more children than this is printed without them.
const MASTER_ROWS: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// An object, a code object, a bundle, an embedded .cpp, a master library, or a kernel to build
    /// first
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
    let inspection = workspace.driver.inspect(&arguments.file).await?;
    let root = &inspection.root;
    let selected = select_kernels(&workspace, root, arguments.kernel.as_deref())?;
    let kernels: Vec<&BuiltKernel> = selected.iter().filter_map(|part| part.kernel()).collect();
    if let Some(folder) = &arguments.extract {
        let parts = match arguments.kernel {
            Some(_) => selected,
            None => root.children.iter().collect(),
        };
        let files = extract(&parts, folder)?;
        tell(&format!(
            "wrote {} into {}",
            count(files.len(), "file"),
            folder.display()
        ));
    }
    match arguments.format {
        Format::Json => print_json(&json!({
            "kernels": kernels_to_json(&workspace, &kernels, arguments.disassemble).await?,
            "tree": part_to_json(root),
            "diagnostics": report::json(&inspection.findings),
        }))?,
        Format::Human => {
            print_for_people(&workspace, root, &kernels, &arguments).await?;
            print(&report::annotated(&inspection.findings))?;
        }
    }
    Ok(Status::of(!inspection.has_errors()))
}

/// The kernels that `--arch` and `--kernel` select, sorted by name.
fn select_kernels<'a>(
    workspace: &Workspace,
    root: &'a Part,
    name: Option<&str>,
) -> Result<Vec<&'a Part>> {
    let mut selected = Vec::new();
    for part in root.all() {
        if let Some(kernel) = part.kernel()
            && kernel
                .target()
                .is_none_or(|target| workspace.settings().selects(target))
            && name.is_none_or(|name| part.name.contains(name))
        {
            selected.push(part);
        }
    }
    if let Some(name) = name
        && selected.is_empty()
    {
        bail!("no kernel has {name} in its name");
    }
    selected.sort_by_key(|part| &part.name);
    Ok(selected)
}

async fn kernels_to_json(
    workspace: &Workspace,
    kernels: &[&BuiltKernel],
    has_instructions: bool,
) -> Result<Vec<Value>> {
    let mut listed = Vec::new();
    for kernel in kernels {
        let mut fields = kernel.to_json();
        if has_instructions {
            fields["instructions"] = instructions_to_json(&disassemble(workspace, kernel).await?);
        }
        listed.push(fields);
    }
    Ok(listed)
}

fn part_to_json(part: &Part) -> Value {
    let mut fields = json!({"name": part.name, "kind": part.kind(), "bytes": part.size()});
    if let Some(item) = &part.item
        && item.name == part.name
    {
        fields["class"] = json!(item.class);
        fields["key"] = json!(item.key);
    }
    match &part.content {
        Content::Bundle(compression) => fields["compression"] = json!(compression),
        Content::Object(object) => fields["target"] = json!(object.header.target),
        Content::Master(master) => {
            fields["kernels"] = json!(master.kernels);
            fields["missing_kernels"] = json!(master.missing);
        }
        _ => {}
    }
    fields["parts"] = part.children.iter().map(part_to_json).collect();
    fields
}

fn instructions_to_json(disassembly: &Disassembly) -> Value {
    let program = disassembly.code.program();
    let labels = &disassembly.code.labels;
    let mut instructions = Vec::new();
    for index in 0..program.len() {
        instructions.push(json!({
            "offset": program.offset(index),
            "label": labels.names.get(&index),
            "words": program.words(index),
            "text": labels.text(program, index),
        }));
    }
    Value::Array(instructions)
}

async fn print_for_people(
    workspace: &Workspace,
    root: &Part,
    kernels: &[&BuiltKernel],
    arguments: &Arguments,
) -> Result<()> {
    if arguments.kernel.is_none() {
        let mut page = Page::default();
        add_tree(&mut page, Node::Part(root), root.size(), 0, MASTER_DEPTH);
        print(&report::page(&page))?;
    }
    let in_full = arguments.kernel.is_some() || kernels.len() == 1;
    if !in_full && !arguments.disassemble {
        return Ok(());
    }
    for kernel in kernels {
        let mut page = Page::default();
        page.add(Tone::Plain, "");
        page.add(Tone::Heading, kernel_heading(kernel));
        if in_full {
            for view in View::ALL {
                page.add_heading(view.name());
                view.add_to(&mut page, kernel);
            }
        }
        if arguments.disassemble {
            add_code(&mut page, &disassemble(workspace, kernel).await?);
        }
        print(&report::page(&page))?;
    }
    Ok(())
}

/// `largest` is the size of the largest among the node and its siblings, which gets a full bar.
/// `data_levels` counts the levels of a master library that are still to be printed.
fn add_tree(page: &mut Page, node: Node<'_>, largest: u64, depth: usize, mut data_levels: usize) {
    let indent = "  ".repeat(depth);
    let mut largest_child = 0;
    match node {
        Node::Part(part) => {
            add_part(page, part, largest, &indent);
            largest_child = part.children.iter().map(Part::size).max().unwrap_or(0);
        }
        Node::Data(..) => {
            page.add(Tone::Faint, format!("{:22}{indent}{}", "", node.label()));
            data_levels -= 1;
            if data_levels == 0 || node.child_count() > MASTER_ROWS {
                return;
            }
        }
        Node::View(..) => return,
    }
    for index in 0..node.child_count() {
        if let Some(child) = node.child(index) {
            add_tree(page, child, largest_child, depth + 1, data_levels);
        }
    }
}

fn add_part(page: &mut Page, part: &Part, largest: u64, indent: &str) {
    let size_bar = bar(part.size(), largest, 10);
    let size = byte_size(part.size());
    let mut line = format!("{size_bar} {size:>9}  {indent}{}", part.name);
    if !matches!(part.content, Content::Section | Content::Kernel(_)) {
        let remark = part.remark();
        if remark.is_empty() {
            line += &format!("  ({})", part.kind());
        } else {
            line += &format!("  ({}: {remark})", part.kind());
        }
    }
    page.add(Tone::Plain, line);
    if let Content::Master(master) = &part.content {
        for name in master.missing.iter().flatten() {
            page.add(Tone::Removed, format!("{:22}{indent}  missing: {name}", ""));
        }
    }
}

fn kernel_heading(kernel: &BuiltKernel) -> String {
    let size = byte_size(kernel.entry().size);
    match kernel.target() {
        Some(target) => format!("{} ({target}, {size})", kernel.name()),
        None => format!("{} ({size})", kernel.name()),
    }
}

fn add_code(page: &mut Page, disassembly: &Disassembly) {
    let program = disassembly.code.program();
    let labels = &disassembly.code.labels;
    page.add_heading("code");
    for index in 0..program.len() {
        if let Some(name) = labels.names.get(&index) {
            page.add(Tone::Heading, format!("{name}:"));
        }
        let text = labels.text(program, index);
        page.add(
            Tone::Assembly,
            format!("{}  {text}", disassembly.encoding(index)),
        );
    }
}

async fn disassemble(workspace: &Workspace, kernel: &BuiltKernel) -> Result<Disassembly> {
    let disassembly = workspace.driver.disassemble(kernel, None).await;
    disassembly.with_context(|| format!("cannot disassemble {}", kernel.name()))
}
