//! The skeletons against hand-written shaders.

use tracescape_examples::add;
use tracescape_runtime::{Backend, Edge, Map, MapOverlap, Reduce, Scan, synchronize};
use wgpu::util::DeviceExt;

use super::{LEN, SHAPE, axpy, blur, compare, inputs, race, timed};

pub fn measure() -> anyhow::Result<()> {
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
    let kernel = |name: &str, buffers: &[&wgpu::Buffer], groups: [usize; 2]| {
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
        (pipeline, bindings, groups.map(|side| side as u32))
    };
    let run = |kernels: &[(wgpu::ComputePipeline, wgpu::BindGroup, [u32; 2])]| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (pipeline, bindings, groups) in kernels {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(groups[0], groups[1], 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely()).expect("the GPU answers")
    };

    let [x, y, mut out] = inputs();
    let [plain_x, plain_y, plain_out] = [&x, &y, &out].map(|vector| buffer(vector.as_slice()));
    let map = [kernel("axpy", &[&plain_out, &plain_x, &plain_y], [LEN / 256, 1])];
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
    let sum =
        [kernel("sum", &[&partials, &plain_x], [LEN / 4096, 1]), kernel("sum", &[&total, &partials], [1, 1])];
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

    let (offsets, no_offset) = (buffer(&[0.0; LEN / 4096]), buffer(&[0.0]));
    let scan = [
        kernel("sum", &[&partials, &plain_x], [LEN / 4096, 1]),
        kernel("scan", &[&offsets, &partials, &no_offset], [1, 1]),
        kernel("scan", &[&plain_out, &plain_x, &offsets], [LEN / 4096, 1]),
    ];
    let scanning = Scan::new(add, 0.0).backend(Backend::Wgpu);
    let mut ours = || timed(|| scanning.inclusive(&mut out, &x).map(|()| synchronize()).expect("it runs"));
    compare(
        "Scan on wgpu, over a hand-written kernel",
        1.2,
        race(21, [&mut ours, &mut || timed(|| run(&scan))]),
    );

    let (x, mut out, size) = (x.reshape(SHAPE), out.reshape(SHAPE), buffer(&SHAPE.map(|side| side as f32)));
    let stencil = [kernel("blur", &[&plain_out, &plain_x, &size], [SHAPE[1] / 64, SHAPE[0] / 4])];
    let blurring = MapOverlap::new(blur, Edge::Duplicate).backend(Backend::Wgpu);
    let mut ours = || timed(|| blurring.run(&mut out, &x, ()).map(|()| synchronize()).expect("it runs"));
    compare(
        "Stencil on wgpu, over a hand-written kernel",
        1.2,
        race(21, [&mut ours, &mut || timed(|| run(&stencil))]),
    );
    println!("adapter: {}; rayon threads: {}", adapter.get_info().name, rayon::current_num_threads());
    Ok(())
}
