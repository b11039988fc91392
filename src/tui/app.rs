//! Holds the components together: it hands them actions and updates, lays them out and draws them.

use ratatui::Frame;

use super::actions::{Action, Motion};
use super::canvas::Canvas;
use super::component::{Component, Handled, Pane};
use super::context::{Context, Effect, Focus, Intent};
use super::features::vim::VimKeys;
use super::features::{
    self, Builds, Client, DataflowWatch, Files, Fixing, Moving, Questions, Replacing, Search,
    TextEditing, Transforms, Triaging,
};
use super::input::Input;
use super::layout::{self, Areas, inner};
use super::overlays::{Help, Overlays, Palette};
use super::panes::{self, CodePane, Footer, Header, KernelList, ProblemsPane};
use super::styles::Styles;
use super::tabs::Tabs;
use crate::workspace::live::Update;

pub struct App {
    pub(super) cx: Context,
    pub(super) components: Components,
    pub(super) overlays: Overlays,
    pub(super) input: Input,
    pub(super) areas: Areas,
    /// An update has come since [`Self::settle`] last ran.
    pub(super) is_unsettled: bool,
}

#[derive(Default)]
pub struct Components {
    header: Header,
    list: KernelList,
    config: CodePane,
    pub tabs: Tabs,
    problems: ProblemsPane,
    pub editing: TextEditing,
    pub vim: VimKeys,
    pub search: Search,
    pub moving: Moving,
    dataflow: DataflowWatch,
    files: Files,
    fixing: Fixing,
    triaging: Triaging,
    questions: Questions,
    replacing: Replacing,
    transforms: Transforms,
    builds: Builds,
    client: Client,
}

impl Components {
    /// Where two could handle an action, the earlier one gets it.
    fn all(&mut self) -> [&mut dyn Component; 18] {
        [
            &mut self.header,
            &mut self.problems,
            &mut self.list,
            &mut self.config,
            &mut self.tabs,
            &mut self.fixing,
            &mut self.triaging,
            &mut self.editing,
            &mut self.vim,
            &mut self.search,
            &mut self.moving,
            &mut self.dataflow,
            &mut self.files,
            &mut self.questions,
            &mut self.replacing,
            &mut self.transforms,
            &mut self.builds,
            &mut self.client,
        ]
    }

    fn pane(&self, focus: Focus) -> &dyn Pane {
        match focus {
            Focus::List => &self.list,
            Focus::Config => &self.config,
            Focus::Tabs => &self.tabs,
            Focus::Problems => &self.problems,
        }
    }

    pub fn pane_mut(&mut self, focus: Focus) -> &mut dyn Pane {
        match focus {
            Focus::List => &mut self.list,
            Focus::Config => &mut self.config,
            Focus::Tabs => &mut self.tabs,
            Focus::Problems => &mut self.problems,
        }
    }

    fn has_running_job(&self) -> bool {
        self.builds.is_running() || self.client.activity().is_some()
    }
}

impl App {
    pub fn new(title: String, cx: Context) -> Self {
        Self {
            cx,
            components: Components {
                header: Header::new(title),
                ..Components::default()
            },
            overlays: Overlays::default(),
            input: Input::default(),
            areas: Areas::default(),
            is_unsettled: false,
        }
    }

    /// Whether a spinner is on the screen.
    pub fn is_busy(&self) -> bool {
        self.components.has_running_job() || self.cx.kernels.progress().is_some()
    }

    pub fn on_update(&mut self, update: Update) {
        let may_end_waiting =
            matches!(update, Update::Listed(_) | Update::Opened(_)) || self.has_early_events();
        for component in self.components.all() {
            component.on_update(&update, &mut self.cx);
        }
        features::apply_update(update, &mut self.cx);
        self.is_unsettled = true;
        if may_end_waiting {
            self.settle();
            self.replay_early_events();
        }
    }

    /// What the event loop has to do for all that has happened since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        self.settle();
        let cx = &mut self.cx;
        // These come first, since unsaved text must be copied even if the next effect quits.
        let commands = cx.documents.take_commands();
        let mut effects: Vec<Effect> = commands.into_iter().map(Effect::Live).collect();
        effects.append(&mut cx.effects);
        effects.extend(cx.requests.cancel_abandoned().into_iter().map(Effect::Live));
        effects
    }

    /// Brings everything up to date that follows from the last changes.
    pub(super) fn settle(&mut self) {
        self.is_unsettled = false;
        loop {
            self.run_intents();
            self.components.list.arrange(&mut self.cx);
            features::follow_selection(&mut self.cx);
            for component in self.components.all() {
                component.settle(&mut self.cx);
            }
            self.overlays.settle(&mut self.cx);
            if self.cx.intents.is_empty() && !self.components.list.is_outdated(&self.cx) {
                break;
            }
        }
        self.areas = Areas::of(
            &self.cx,
            self.components.list.row_count(),
            self.components.builds.rows(),
        );
        self.cx.screen.cursor = None;
        for focus in Focus::ALL {
            let area = inner(self.areas.pane(focus));
            self.components.pane_mut(focus).fit(area, &mut self.cx);
        }
    }

    pub(super) fn run_intents(&mut self) {
        while let Some(intent) = self.cx.intents.pop_front() {
            match intent {
                Intent::Open(overlay) => self.overlays.open(overlay),
                Intent::Run { action, arguments } => {
                    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
                    self.dispatch(action, &arguments);
                }
            }
        }
    }

    fn dispatch(&mut self, action: Action, arguments: &[&str]) {
        let focused = self.components.pane_mut(self.cx.screen.focus);
        if focused.on_action(action, &mut self.cx) == Handled::Yes {
            return;
        }
        for component in self.components.all() {
            if component.on_command(action, arguments, &mut self.cx) == Handled::Yes {
                return;
            }
        }
        self.on_screen_action(action, arguments);
    }

    /// Handles what is about the screen as a whole.
    fn on_screen_action(&mut self, action: Action, arguments: &[&str]) {
        let cx = &mut self.cx;
        match action {
            Action::Move(Motion::Left) => cx.screen.focus = Focus::List,
            Action::Move(Motion::Right) => cx.run(Action::Open),
            Action::Move(motion) => self.move_in_pane(motion),
            Action::SelectTo(motion) => cx.run(Action::Move(motion)),
            Action::NextPane => self.cycle_focus(1),
            Action::PreviousPane => self.cycle_focus(Focus::ALL.len() - 1),
            Action::Back if cx.screen.is_zoomed => cx.screen.is_zoomed = false,
            Action::Back if cx.has_focus(Focus::List) => self.components.list.set_filter("", cx),
            Action::Back => cx.screen.focus = Focus::List,
            Action::Split => cx.screen.side_by_side = Some(!layout::is_side_by_side(cx)),
            Action::Resize(resizing) => {
                cx.screen
                    .sizes
                    .resize(resizing, cx.screen.focus, &self.areas)
            }
            Action::Hide => layout::hide(arguments.first().copied(), cx),
            Action::Zoom => cx.screen.is_zoomed = !cx.screen.is_zoomed,
            Action::Palette => cx.open(Palette::new("")),
            Action::Help => cx.open(Help::new(cx)),
            Action::Suspend => cx.effects.push(Effect::Suspend),
            Action::Cancel => {
                let quit = cx.key_for(Action::Quit);
                cx.inform(format!("no build is running; {quit} quits"));
            }
            _ => {}
        }
    }

    fn move_in_pane(&mut self, motion: Motion) {
        let focus = self.cx.screen.focus;
        let page = inner(self.areas.pane(focus))
            .height
            .saturating_sub(1)
            .max(1) as isize;
        let rows = match motion {
            Motion::LineStart => isize::MIN,
            Motion::LineEnd => isize::MAX,
            _ => motion.rows(page).unwrap_or(0),
        };
        self.components.pane_mut(focus).move_by(rows, &mut self.cx);
    }

    fn cycle_focus(&mut self, steps: usize) {
        let next = (self.cx.screen.focus as usize + steps) % Focus::ALL.len();
        self.cx.screen.focus = Focus::ALL[next];
        let lacks_config = self.cx.has_focus(Focus::Config) && !self.cx.has_config();
        if lacks_config || self.cx.screen.sizes.hides(self.cx.screen.focus) {
            self.cycle_focus(steps);
        }
    }

    pub fn draw(&self, frame: &mut Frame<'_>, styles: &Styles, spinner_step: usize) {
        let Self {
            cx,
            components,
            areas,
            ..
        } = self;
        // The terminal may have changed size since the last event.
        if frame.area() != cx.screen.area {
            return;
        }
        let search = cx.matches.as_ref().map(|matches| &matches.pattern);
        let mut canvas = Canvas::new(frame.buffer_mut(), styles, spinner_step, search);

        let activity = components.client.activity();
        components
            .header
            .draw(&mut canvas, areas.header, cx, &components.builds, activity);
        for focus in Focus::ALL {
            let pane = components.pane(focus);
            let title = pane.title(&canvas, cx);
            let inside = canvas.frame(
                areas.pane(focus),
                cx.has_focus(focus),
                title,
                &pane.corner(cx),
            );
            pane.draw(&mut canvas, inside, cx);
        }
        components.builds.draw(&mut canvas, areas.libraries, cx);
        panes::draw_resources(&mut canvas, areas.resources, cx);

        let leader = if self.input.has_leader { "\\" } else { "" };
        let pending_keys = [
            components.vim.pending_keys(),
            leader,
            &self.input.pending_keys,
        ]
        .concat();
        let footer = Footer {
            cx,
            tabs: &components.tabs,
            prompt: self.overlays.prompt_line(),
            pending_keys: &pending_keys,
            has_dialog: self.overlays.has_dialog(),
            has_running_job: components.has_running_job(),
            is_searching: components.search.is_on(),
        };
        let mut cursor = footer.draw(&mut canvas, areas.footer);
        if cursor.is_none()
            && let Some(in_text) = cx.screen.cursor
        {
            if cx.is_typing {
                cursor = Some(in_text.position);
            } else {
                canvas.block_cursor(in_text.position);
            }
        }
        self.overlays.draw(&mut canvas, cx);
        if let Some(position) = cursor
            && !self.overlays.has_dialog()
        {
            frame.set_cursor_position(position);
        }
    }
}
