//! Lays out the editor's answers as pages and labels.

use crate::ide::{
    Access, AwaitedLoad, Effect, Expansion, Hover, InstructionInfo, LineInfo, ParameterInfo, Place,
    PlaceList, RegisterInfo, SymbolInfo, SymbolValue,
};
use crate::isa::{Class, Registers};
use crate::tensile::{Origin, Setting};
use crate::text::{Page, Tone, count};
use crate::yaml::flow_text;

pub fn hover_page(hover: &Hover) -> Page {
    match hover {
        Hover::Parameter(parameter) => parameter_page(parameter),
        Hover::Line(info) => line_page(info),
    }
}

fn parameter_page(parameter: &ParameterInfo) -> Page {
    let mut page = Page::new(&parameter.name);
    for (label, text) in &parameter.facts {
        if label.is_empty() {
            page.add(Tone::Prose, text);
        } else {
            page.add(Tone::Prose, format!("{label:9}{text}"));
        }
    }
    page
}

fn line_page(info: &LineInfo) -> Page {
    let mut page = Page::new(format!("Line {}", info.line));
    if let Some(symbol) = &info.symbol {
        add_symbol(&mut page, symbol);
    }
    if let Some(register) = &info.register {
        add_register(&mut page, register);
    }
    if let Some(description) = &info.description {
        page.add(Tone::Prose, description);
    }
    if let Some(instruction) = &info.instruction {
        add_instruction(&mut page, instruction);
    } else if info.instruction_count > 0 {
        let made = count(info.instruction_count, "instruction");
        page.add(Tone::Prose, format!("This line makes {made}."));
    }
    page
}

fn add_symbol(page: &mut Page, symbol: &SymbolInfo) {
    let name = &symbol.name;
    let heading = match symbol.value {
        SymbolValue::Known(value) => format!("{name} = {value} ({value:#x})"),
        SymbolValue::NotEvaluated => format!("{name} has no known value here"),
        SymbolValue::SetByMacro => format!("{name} is set by a macro, so its value is not known"),
        SymbolValue::NotSet => format!("no .set of {name} is known to hold here"),
    };
    page.add(Tone::Heading, heading);
    if let Some(assignment) = &symbol.assignment {
        let place = match &assignment.include {
            Some(path) => format!("{}:{}", path.display(), assignment.line),
            None => format!("line {}", assignment.line),
        };
        page.add(Tone::Assembly, format!("/* {place} */ {}", assignment.text));
    }
}

fn add_register(page: &mut Page, info: &RegisterInfo) {
    let text = if info.other_names.is_empty() {
        format!("{} has no other name here", info.register)
    } else {
        format!("{} is also {}", info.register, info.other_names.join(", "))
    };
    page.add(Tone::Prose, text);
}

fn add_instruction(page: &mut Page, info: &InstructionInfo) {
    page.add(Tone::Assembly, &info.text);
    if let Some(description) = &info.description {
        page.add(Tone::Prose, description);
    }
    let words = info.words.join(" ");
    let encoding = format!(
        "encoding {words}: {} bytes at offset {:#x}",
        info.size, info.offset
    );
    page.add(Tone::Plain, encoding);
    if info.class == Class::Invalid {
        return;
    }

    let mut class = format!("class    {}", info.class.name());
    if let Some(passes) = info.matrix_passes {
        class += &format!(", {passes} passes");
    }
    for counter in &info.counters {
        class += &format!(", counts in {counter}");
    }
    page.add(Tone::Plain, class);

    match &info.effect {
        Effect::Registers { reads, writes } => {
            page.add(Tone::Prose, format!("reads    {}", listed(reads)));
            page.add(Tone::Prose, format!("writes   {}", listed(writes)));
        }
        Effect::Wait { retired, pending } => {
            add_loads(page, "Retires", retired);
            add_loads(page, "May leave pending", pending);
        }
        Effect::UnreachedWait => {
            let text = "No known path reaches it, so its loads were not followed.";
            page.add(Tone::Prose, text);
        }
    }
}

fn listed(registers: &[Registers]) -> String {
    if registers.is_empty() {
        return "nothing".into();
    }
    let names: Vec<String> = registers.iter().map(Registers::to_string).collect();
    names.join(", ")
}

fn add_loads(page: &mut Page, verb: &str, loads: &[AwaitedLoad]) {
    let heading = format!("{verb} {}", count(loads.len(), "load"));
    page.add(Tone::Heading, heading);
    for load in loads {
        let remark = format!("line {}, {}({})", load.line, load.counter, load.count);
        page.add(Tone::Assembly, format!("/* {remark} */ {}", load.text));
    }
}

pub fn expansion_page(expansion: &Expansion) -> Page {
    let made = count(expansion.instructions.len(), "instruction");
    let mut page = Page::new(format!("Line {} makes {made}", expansion.line));
    for instruction in &expansion.instructions {
        page.add(Tone::Assembly, instruction);
    }
    page
}

pub fn effective_config_page(settings: &[Setting]) -> Page {
    let mut page = Page::new("Effective config");
    let name_lengths = settings.iter().map(|setting| setting.name.len());
    let width = name_lengths.max().unwrap_or(0);
    let groups = [
        (Origin::File, "In the file"),
        (Origin::Derived, "Derived"),
        (Origin::Default, "Defaults"),
    ];
    for (origin, heading) in groups {
        page.add(Tone::Heading, heading);
        for setting in settings.iter().filter(|setting| setting.origin == origin) {
            let value = flow_text(&setting.value);
            page.add(Tone::Plain, format!("{:width$}  {value}", setting.name));
        }
    }
    page
}

pub fn places_title(list: &PlaceList, length: usize) -> String {
    match list {
        PlaceList::Assignments(name) => format!("Which .set of {name} holds here is not known"),
        PlaceList::BranchTargets => "Targets".into(),
        PlaceList::Uses(name) => format!("{} of {name}", count(length, "use")),
        PlaceList::Outline => "Outline".into(),
    }
}

/// A line of assembly that stands for the place in a list.
pub fn place_label(place: &Place) -> String {
    let access = match place.access {
        None => return place.text.clone(),
        Some(Access::Read) => "read",
        Some(Access::Write) => "write",
        Some(Access::ReadWrite) => "both",
    };
    format!("/* {access:5} */ {}", place.text)
}
