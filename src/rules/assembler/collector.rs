//! Decides for each message whether it is a new finding, or one more place of an earlier one.

use std::collections::HashSet;

use super::causes::Causes;
use super::groups::{Cause, Groups};
use super::locate::token_length;
use super::{MAX_MESSAGES, far_branch, metadata};
use crate::asm::first_word;
use crate::asm::messages::{self, Message};
use crate::diagnostic::{Diagnostic, Severity};

const MISSING_INCLUDE: &str = "Could not find include file";

/// What the assembler says of the kernel in the wave size that it does not state.
struct OtherWaveSize {
    size: u32,
    messages: HashSet<Message>,
}

pub struct Collector<'a> {
    causes: Causes<'a>,
    groups: Groups,
    other_wave_size: Option<OtherWaveSize>,
    /// The group of the first include that is missing. Any later error may follow from that.
    missing_include: Option<usize>,
    /// Whether the latest message has a finding of its own, which the notes after it belong to.
    takes_notes: bool,
}

/// The causes that the message and its place tell without a look at the kernel's symbols.
fn plain_causes(diagnostic: &Diagnostic, message: &Message) -> Vec<Cause> {
    let text = message.text.clone();
    let written = diagnostic.real_line().unwrap_or(&diagnostic.location);
    let mut causes = vec![Cause::Line {
        file: written.file.clone(),
        line: written.line,
        text: text.clone(),
    }];
    if text.contains('\'') {
        causes.push(Cause::Words(text));
    } else if let Some(place) = &message.place
        && text != far_branch::LLVM_SAYS
    {
        causes.push(Cause::Use {
            text,
            statement: first_word(&place.text).to_owned(),
            token: place.rest()[..token_length(place.rest())].to_owned(),
        });
    }
    causes
}

/// LLVM's words without the names that they quote or suggest.
fn kind_of(message: &Message) -> String {
    let words = message.text.split(", did you mean").next();
    let unquoted = words.unwrap_or_default().split('\'').step_by(2);
    format!("{}: {}", message.severity, String::from_iter(unquoted))
}

impl<'a> Collector<'a> {
    pub fn new(causes: Causes<'a>, in_other_wave_size: Option<(u32, &str)>) -> Self {
        let other_wave_size = in_other_wave_size.map(|(size, output)| OtherWaveSize {
            size,
            messages: HashSet::from_iter(messages::from_assembler(output)),
        });
        Self {
            causes,
            groups: Groups::default(),
            other_wave_size,
            missing_include: None,
            takes_notes: false,
        }
    }

    /// `diagnostic` was made from `message`.
    pub fn add(&mut self, mut diagnostic: Diagnostic, message: &Message) {
        if message.severity == Severity::Note
            && let Some(last) = self.groups.last_finding()
        {
            if self.takes_notes {
                last.related(diagnostic.location, diagnostic.message);
            }
            return;
        }
        diagnostic.severity(message.severity);
        let findings = self.groups.len();
        if message.text.starts_with(MISSING_INCLUDE) {
            self.add_missing_include(diagnostic, message);
        } else if let Some(group) = self.missing_include
            && diagnostic.is_error()
        {
            self.groups.join(group, &diagnostic, Vec::new());
        } else if message.text == metadata::LLVM_SAYS {
            for fault in self.causes.metadata_faults(diagnostic) {
                self.groups.start(fault, Vec::new(), None);
            }
        } else if let Some(size) = self.wave_size_without(message) {
            let words = format!(": it assembles in wave{size}, which the kernel does not state");
            diagnostic.message += &words;
            self.join_or_start(diagnostic, vec![Cause::Words(words)], None);
        } else {
            self.add_by_cause(diagnostic, message);
        }
        self.takes_notes = self.groups.len() > findings;
    }

    fn add_missing_include(&mut self, mut diagnostic: Diagnostic, message: &Message) {
        diagnostic.help("name its folder with -I; the errors that follow are counted here");
        self.missing_include.get_or_insert(self.groups.len());
        self.join_or_start(diagnostic, vec![Cause::Words(message.text.clone())], None);
    }

    /// The other wave size, if the assembler does not give this message for it.
    fn wave_size_without(&self, message: &Message) -> Option<u32> {
        let other = self.other_wave_size.as_ref()?;
        let is_spared = !other.messages.contains(message);
        (is_spared && messages::may_be_about_wave_size(&message.text)).then_some(other.size)
    }

    fn add_by_cause(&mut self, mut diagnostic: Diagnostic, message: &Message) {
        let mut causes = plain_causes(&diagnostic, message);
        let name = self
            .causes
            .unset_name(message, diagnostic.location.span.start);
        let has_unset_name = name.is_some();
        causes.extend(name);
        // An explanation may search the whole file, so only a finding that can be shown gets one.
        let may_be_shown = self.groups.find(&causes).is_none() && self.groups.len() < MAX_MESSAGES;
        let is_far_branch = message.text == far_branch::LLVM_SAYS;
        if may_be_shown && let Some(words) = self.causes.explain(&mut diagnostic, message) {
            diagnostic.message += &words;
            // Each far branch keeps its finding, which later gets its own distance.
            if !is_far_branch {
                causes.push(Cause::Words(words));
            }
        }
        let stays_apart = is_far_branch || has_unset_name || diagnostic.fix.is_some();
        let kind = (!stays_apart).then(|| kind_of(message));
        self.join_or_start(diagnostic, causes, kind);
    }

    fn join_or_start(&mut self, diagnostic: Diagnostic, causes: Vec<Cause>, kind: Option<String>) {
        match self.groups.find(&causes) {
            Some(group) => self.groups.join(group, &diagnostic, causes),
            None => self.groups.start(diagnostic, causes, kind),
        }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.groups.finish()
    }
}
