use rayon::prelude::*;
use tracescape_examples::add;
use tracescape_runtime::{Backend, Map, Reduce, Vector, function, synchronize};
use wgpu::util::DeviceExt;

use super::{race, report, timed};

const LEN: usize = 1 << 23;

#[function]
fn axpy(a: f32, x: f32, y: f32) -> f32 {
    a * x + y
}

fn inputs() -> [Vector<f32>; 3] {
    [3, 5, 7].map(|period| Vector::from_fn([LEN], |index| (index % period) as f32))
}

fn compare(what: &str, limit: f64, [ours, by_hand]: [f64; 2]) {
    report(what, ours / by_hand, "×", limit, format!("{:.2} ms against {:.2} ms", ours * 1e3, by_hand * 1e3));
}

pub fn on_rayon() {
    let ([x, y, mut out], mut plain_out) = (inputs(), vec![0.0_f32; LEN]);
    let (plain_x, plain_y) = (x.as_slice(), y.as_slice());
    let mut ours =
        || timed(|| Map::new(axpy).backend(Backend::Rayon).run(&mut out, (2.0, &x, &y)).expect("it runs"));
    let mut by_hand = || {
        timed(|| {
            plain_out.par_iter_mut().zip(plain_x).zip(plain_y).for_each(|((out, x), y)| *out = 2.0 * x + y)
        })
    };
    compare("Map on rayon, over hand-written", 1.1, race(101, [&mut ours, &mut by_hand]));

    let mut ours = || timed(|| Reduce::new(add, 0.0).backend(Backend::Rayon).run(&x).expect("it runs").get());
    compare(
        "Reduce on rayon, over hand-written",
        1.1,
        race(101, [&mut ours, &mut || timed(|| plain_x.par_iter().sum::<f32>())]),
    );
}

pub fn on_wgpu() -> anyhow::Result<()> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&options))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let module = device.create_shader_module(wgpu::include_wgsl!("by_hand.wgsl"));
    let buffer = |values: &[f32]| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(values),
            usage: wgpu::BufferUsages::STORAGE,
        })
    };
    let kernel = |name: &str, buffers: &[&wgpu::Buffer], groups: usize| {
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &module,
            entry_point: Some(name),
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        };
        let pipeline = device.create_compute_pipeline(&descriptor);
        let entries: Vec<_> = (0..)
            .zip(buffers)
            .map(|(binding, buffer)| wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() })
            .collect();
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        (pipeline, bindings, groups as u32)
    };
    let run = |kernels: &[(wgpu::ComputePipeline, wgpu::BindGroup, u32)]| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, bindings, groups) in kernels {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(*groups, 1, 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).expect("the GPU answers")
    };

    let [x, y, mut out] = inputs();
    let [plain_x, plain_y, plain_out] = [&x, &y, &out].map(|vector| buffer(vector.as_slice()));
    let map = [kernel("axpy", &[&plain_out, &plain_x, &plain_y], LEN / 256)];
    let mut ours = || {
        timed(|| {
            Map::new(axpy)
                .backend(Backend::Wgpu)
                .run(&mut out, (2.0, &x, &y))
                .map(|()| synchronize())
                .expect("it runs")
        })
    };
    compare(
        "Map on wgpu, over a hand-written kernel",
        1.2,
        race(21, [&mut ours, &mut || timed(|| run(&map))]),
    );

    let (partials, total) = (buffer(&[0.0; LEN / 4096]), buffer(&[0.0]));
    let sum = [kernel("sum", &[&partials, &plain_x], LEN / 4096), kernel("sum", &[&total, &partials], 1)];
    let mut ours = || {
        timed(|| {
            Reduce::new(add, 0.0).backend(Backend::Wgpu).run(&x).map(|_| synchronize()).expect("it runs")
        })
    };
    compare(
        "Reduce on wgpu, over a hand-written kernel",
        1.2,
        race(21, [&mut ours, &mut || timed(|| run(&sum))]),
    );
    println!("adapter: {}; rayon threads: {}", adapter.get_info().name, rayon::current_num_threads());
    Ok(())
}
