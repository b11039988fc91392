//! The debugger and the profile in the workbench, driven through the real binary.

mod faults;
mod origins;
mod printing;
mod profile;
mod stepping;

use crate::project::{Project, line_of};
use crate::running::{Launch, kernel_with_arguments};
use crate::terminal::Terminal;
use crate::workbench::LARGE;

const ENTER: &str = "\r";
const BACKSPACE: &str = "\x7f";

/// On each trip two waves swap their values through LDS, and add 7.
const SWAPPING: &str = r"
    .set vgprValue, 3
    .set sgprTrips, 9
    .macro add_two number
    v_add_u32 v[\number], 1, v[\number] // in the macro
    v_add_u32 v[\number], 1, v[\number]
    .endm
    global_load_dword v[vgprValue], v1, s[4:5] // load
    s_mov_b32 s[sgprTrips], 0 // clear
    wait
    again:
    ds_write_b32 v1, v[vgprValue] // write
    wait
    s_barrier // first barrier
    v_xor_b32 v2, 256, v1 // other wave
    ds_read_b32 v[vgprValue], v2 // read
    wait
    barrier
    add_two vgprValue // two more
    s_call_b64 s[10:11], function // call
    s_add_u32 s[sgprTrips], s[sgprTrips], 1 // trip done
    s_cmp_lt_u32 s[sgprTrips], s8
    s_cbranch_scc1 again
    global_store_dword v1, v[vgprValue], s[6:7] // store
    s_endpgm
    function:
    v_add_u32 v[vgprValue], 5, v[vgprValue] // in the function
    s_setpc_b64 s[10:11]";

/// What a work-item of [`SWAPPING`] holds after some trips, where `src` counts up from 0.
fn swapped_value(item: u64, trips: u64) -> u64 {
    (item ^ (64 * (trips % 2))) + 7 * trips
}

/// A kernel `k.s`, open in the debugger.
struct Debugging {
    project: Project,
    terminal: Terminal,
}

impl Debugging {
    fn open(project: Project, line: &str) -> Self {
        let words: Vec<&str> = line.split_whitespace().collect();
        let terminal = Terminal::open(&project, &words, LARGE);
        Self { project, terminal }
    }

    fn of_body(body: &str, launch: &Launch) -> Self {
        let project = Project::new();
        let line = launch.prepare(&project, &kernel_with_arguments("gfx942", body));
        let mut debugging = Self::open(project, &line.replace("emulate", "debug"));
        debugging.sees("step 0 of");
        debugging
    }

    fn line(&self, part: &str) -> u64 {
        line_of(&self.project.text("k.s"), part)
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.terminal.press(keys);
        self
    }

    fn command(&mut self, text: &str) -> &mut Self {
        self.press(&format!(":{text}\r"))
    }

    /// Moves the cursor to the line that has `part`.
    fn go_to(&mut self, part: &str) -> &mut Self {
        self.command(&self.line(part).to_string())
    }

    #[track_caller]
    fn sees(&mut self, pattern: &str) -> &mut Self {
        self.terminal.sees(pattern);
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        self.sees(&regex::escape(text))
    }

    /// Returns the screen once all keys so far have had their effect. A complaint shows that.
    fn settled_screen(&mut self) -> String {
        self.command("focus")
            .shows("write it like")
            .command("show origin")
            .terminal
            .loses("write it like");
        self.terminal.screen().contents()
    }

    /// Waits until the wave in focus runs the line that has `part` next.
    #[track_caller]
    fn is_at(&mut self, part: &str) -> &mut Self {
        self.sees(&format!("Code.? ▶{} ", self.line(part)))
    }
}
