//! Tests of the real binary. One program, so that they are linked once.

mod analyze;
mod as_saved;
mod build;
mod capital_s;
mod chains;
mod check;
mod client;
mod code;
mod debugging;
mod defsyms;
mod diff;
mod editing;
mod every_command;
#[cfg(feature = "external-tests")]
mod external;
#[cfg(feature = "external-tests")]
mod external_cmake;
#[cfg(feature = "external-tests")]
mod external_since;
#[cfg(feature = "external-tests")]
mod external_staged;
#[cfg(feature = "external-tests")]
mod external_tools;
#[cfg(feature = "external-tests")]
mod external_tutorial;
mod fat_binaries;
mod fixes;
mod forged_output;
mod fuzzing;
mod gate;
mod growth;
mod hip_output;
mod include_dirs;
mod includes;
mod inspect;
mod killing;
mod knowing;
mod layers;
mod letter_case;
mod limits;
mod logic;
mod lsp;
mod mishaps;
mod nothing_lost;
mod numeric_branches;
mod one_cause;
mod other_editors;
mod outputs;
mod project;
mod renaming;
mod review;
mod running;
mod scheduling;
mod settings;
mod snapshots;
mod starting;
mod tabs;
mod terminal;
mod transform;
mod vim;
mod workbench;
