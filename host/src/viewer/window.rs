//! Opens the window, and keeps the device still while its surface is resized.

use std::cell::RefCell;

use eframe::egui_wgpu::{WgpuConfiguration, WgpuSetupExisting};
use eframe::{EframeWinitApplication, UserEvent, egui};
use myriad::{Code, Error, Handles, Result, Runtime, wgpu};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use super::app::App;
use super::session::{Gate, Session};
use crate::picture::Stage;
use crate::steering::Opened;

/// A connection to the display.
pub struct Desktop(EventLoop<UserEvent>);

fn no_display(why: &str) -> Error {
    Error::new(Code::NoDisplay, format!("no window can be opened: {why}"))
        .help("run it on a desktop, or over `ssh -X`; `myriad render MODEL --out DIR` draws without a display")
}

impl Desktop {
    pub fn connect() -> Result<Self> {
        // winit's own message begins with a place in its source.
        let why = |error: String| {
            no_display(
                error
                    .split_once(".rs:")
                    .and_then(|(_, rest)| rest.split_once(": "))
                    .map_or(&error, |(_, own)| own),
            )
        };
        // Where X11's keyboard library is missing, it panics.
        let connected = std::panic::catch_unwind(|| {
            EventLoop::with_user_event().build().map_err(|error| error.to_string())
        });
        connected
            .map_err(|_| {
                no_display("a library of the window system is missing")
                    .help("install `libxkbcommon-x11`")
            })?
            .map(Self)
            .map_err(why)
    }

    /// Shows a run until the window is closed.
    pub fn show(self, stage: &Stage, runtime: &Runtime, mut opened: Opened) -> Result<()> {
        let (title, gate) =
            (format!("{} - Myriad", opened.run.simulation().model().name()), Gate::default());
        let session = Session::new(stage, runtime, &gate, opened)?;
        let Handles { instance, adapter, device, queue } = stage.gpu.clone();
        let unable = Error::new(
            Code::NoDisplay,
            format!("`{}` cannot draw to this display", adapter.get_info().name),
        )
        .help("choose another `--adapter` from `myriad doctor`, or use `myriad render`");
        let options = eframe::NativeOptions {
            viewport: egui::ViewportBuilder::default()
                .with_title(title)
                .with_inner_size([1280.0, 760.0])
                .with_min_inner_size([820.0, 420.0]),
            wgpu_options: WgpuConfiguration {
                wgpu_setup: WgpuSetupExisting { instance, adapter, device: device.clone(), queue }
                    .into(),
                ..Default::default()
            },
            ..Default::default()
        };
        // eframe only logs why it could not start.
        let outcome = RefCell::new(Err(unable));
        let create = |made: &eframe::CreationContext| {
            let app = App::new(&made.egui_ctx, session, stage, made.wgpu_render_state.clone());
            *outcome.borrow_mut() = app.as_ref().map(drop).map_err(Error::clone);
            Ok(Box::new(app?) as Box<dyn eframe::App>)
        };
        let inner = eframe::create_native("myriad", options, Box::new(create), &self.0);
        let ran = self.0.run_app(&mut Resizer { inner, device, runtime, gate, size: None });
        ran.map_err(|error| no_display(&error.to_string())).and(outcome.into_inner())
    }
}

/// wgpu refuses to configure a surface while another thread submits work. A resize therefore holds
/// the session, within its tick. A frame may configure it too, unannounced; if that fails, a resize
/// repairs it.
struct Resizer<'a> {
    inner: EframeWinitApplication<'a>,
    device: wgpu::Device,
    runtime: &'a Runtime,
    gate: Gate,
    size: Option<(WindowId, PhysicalSize<u32>)>,
}

impl Resizer<'_> {
    fn pass_on(
        &mut self,
        events: &ActiveEventLoop,
        call: impl FnOnce(&mut EframeWinitApplication),
    ) {
        let scope = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        call(&mut self.inner);
        if let (Some(_), Some((window, size))) = (pollster::block_on(scope.pop()), self.size) {
            self.window_event(events, window, WindowEvent::Resized(size));
        }
    }
}

impl ApplicationHandler<UserEvent> for Resizer<'_> {
    fn window_event(&mut self, events: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        let WindowEvent::Resized(size) = event else {
            return self.pass_on(events, |inner| inner.window_event(events, window, event));
        };
        self.size = Some((window, size));
        let _still = self.gate.write();
        self.runtime.hold_gpu(|| self.inner.window_event(events, window, event));
    }

    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.pass_on(events, |inner| inner.resumed(events));
    }

    fn new_events(&mut self, events: &ActiveEventLoop, cause: StartCause) {
        self.pass_on(events, |inner| inner.new_events(events, cause));
    }

    fn user_event(&mut self, events: &ActiveEventLoop, event: UserEvent) {
        self.pass_on(events, |inner| inner.user_event(events, event));
    }

    fn device_event(&mut self, events: &ActiveEventLoop, device: DeviceId, event: DeviceEvent) {
        self.inner.device_event(events, device, event);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.inner.about_to_wait(events);
    }

    fn suspended(&mut self, events: &ActiveEventLoop) {
        self.inner.suspended(events);
    }

    fn exiting(&mut self, events: &ActiveEventLoop) {
        self.inner.exiting(events);
    }
}
