// WGSL has no 64-bit integers. A time is its low and its high word.
alias Time = vec2<u32>;

fn before(a: Time, b: Time) -> bool {
    return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x));
}

fn plus(a: Time, b: Time) -> Time {
    let low = a.x + b.x;
    return Time(low, a.y + b.y + u32(low < a.x));
}

fn minus(a: Time, b: Time) -> Time {
    return Time(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn earlier(a: Time, b: Time) -> Time {
    return select(b, a, before(a, b));
}

fn later(a: Time, b: Time) -> Time {
    return select(a, b, before(a, b));
}

fn shifted(value: u32, bits: u32) -> Time {
    let low = value << (bits & 31u);
    let high = (value >> 1u) >> (31u - (bits & 31u));
    return select(Time(low, high), Time(0u, low), bits >= 32u);
}

// Only differences become floats, so the error is relative to the difference.
fn distance_to(origin: Time, time: Time) -> f32 {
    let apart = minus(later(origin, time), earlier(origin, time));
    return select(1.0, -1.0, before(time, origin)) * length_of(apart);
}

fn length_of(duration: Time) -> f32 {
    return f32(duration.y) * 4294967296.0 + f32(duration.x);
}

fn bin_of(time: Time, level: u32) -> u32 {
    let low = (time.x >> (level & 31u)) | ((time.y << 1u) << (31u - (level & 31u)));
    return select(low, time.y >> (level & 31u), level >= 32u);
}
