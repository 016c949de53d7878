# A made-up training loop in the shape of PyTorch's traces. Its GPU waits for the data loader.
# With -v items=N, each step also reads N values back from the GPU.
function slice(name, category, pid, tid, start, length_us) {
    printf "{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%d,\"dur\":%d}\n",
        name, category, pid, tid, start, length_us
}
function host(name, category, start) { slice(name, category, 1, 1, start, now - start) }
function operator(name, call, kernel, category, length_us, waits,    start) {
    start = now
    length_us = int(length_us * (0.85 + 0.3 * rand()))
    gpu = gpu > now + 70 ? gpu + 2 : now + 70
    printf "{\"ph\":\"s\",\"id\":%d,\"cat\":\"ac2g\",\"name\":\"ac2g\",\"pid\":1,\"tid\":1,\"ts\":%d}\n", ++flow, now + 40
    printf "{\"ph\":\"f\",\"id\":%d,\"cat\":\"ac2g\",\"name\":\"ac2g\",\"pid\":0,\"tid\":7,\"ts\":%d,\"bp\":\"e\"}\n", flow, gpu
    slice(kernel, category, 0, 7, gpu, length_us)
    gpu += length_us
    now = waits ? gpu + 10 : now + 60
    host(call, "cuda_runtime", start + 40)
    now += 25
    host(name, "cpu_op", start)
    now += 30
}
function launch(name, kernel, length_us) { operator(name, "cudaLaunchKernel", kernel, "kernel", length_us) }
function work(name, length_us) { now += int(length_us * (0.8 + 0.4 * rand())); host(name, "cpu_op", begun); begun = now }
BEGIN {
    srand(1)
    print "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"python\"}}"
    print "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":1,\"tid\":1,\"args\":{\"name\":\"main\"}}"
    print "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":0,\"args\":{\"name\":\"GPU 0\"}}"
    print "{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":0,\"tid\":7,\"args\":{\"name\":\"stream 7\"}}"
    for (step = 0; step < 5; step++) {
        first = begun = now
        for (image = 0; image < 6; image++) { work("decode_jpeg", 1300); work("aten::resize", 450) }
        host("DataLoader", "user_annotation", first)
        operator("aten::copy_", "cudaMemcpyAsync", "Memcpy HtoD", "gpu_memcpy", 600)
        start = now
        for (layer = 0; layer < 6; layer++) {
            launch("aten::conv2d", "conv_forward", 420); launch("aten::batch_norm", "norm_forward", 110); launch("aten::relu", "clamp", 40)
        }
        host("forward", "user_annotation", start)
        start = now
        for (layer = 0; layer < 6; layer++) {
            launch("aten::batch_norm_backward", "norm_backward", 150); launch("aten::conv_backward", "conv_weight_gradient", 760)
        }
        host("backward", "user_annotation", start)
        for (item = 0; item <= items; item++) operator("aten::item", "cudaMemcpyAsync", "Memcpy DtoH", "gpu_memcpy", 120, 1)
        host("ProfilerStep#" step, "user_annotation", first)
    }
}
